"""Opens and closes the incidents of a failed guard, stale data, a missing source and text that was held back."""

import json
from datetime import UTC, datetime, timedelta

import pyarrow.compute as pc

from netlift.alerts.incidents import FAILED_GUARD, HELD_BACK_TEXT, MISSING_SOURCE, STALE_DATA, firing, update
from netlift.common.clock import today
from netlift.common.values import digest
from netlift.ingest.index import last_activity
from netlift.lake.run import Run
from netlift.lake.tables import LEDGER
from netlift.results.activity import RECENT, Activity
from netlift.results.stored import results_of
from netlift.stats.canary import broken_guards
from netlift.stats.result import Check, ExperimentResult
from netlift.stats.sample import MIN_SESSIONS


def check_guards(run: Run) -> None:
    """One incident for a running experiment, however many of its guards fail."""
    lake, activity = run.lake, Activity(run.lake)
    results = {result.experiment: result for result in results_of(lake) if result.experiment}
    alerted = {json.loads(alert["evidence"])["experiment"] for alert in firing(lake, FAILED_GUARD).values()}
    for name in sorted(results.keys() | alerted):
        failed = broken_guards(results[name]) if name in results else []
        if name in results and not failed:
            is_firing, title, body = False, f"All clear: the guards of experiment {name} pass", "No guard fails now."
        elif name not in results or activity.has_ended(name, activity.last_day(today())):
            is_firing, title = False, f"Closed: experiment {name} has ended"
            body = f"It has had no session for {RECENT.days} days. Its guards did not pass."
        elif _is_urgent(results[name], failed) and not activity.has_ended(name, today()):
            is_firing, title = True, f"A guard failed in experiment {name}"
            lines = [f"{check.name}: {check.detail}" for check in failed]
            body = "\n".join(["Its results are withheld, and its canary decisions invalid.", *lines])
        else:
            continue
        update(
            lake,
            f"{FAILED_GUARD} {name}",
            kind=FAILED_GUARD,
            model_id=None,
            is_firing=is_firing,
            title=title,
            body=body,
            evidence={"experiment": name, "guards": [check.name for check in failed]},
            privacy=run.settings.privacy,
        )


def check_freshness(run: Run) -> None:
    """Of what has landed, built or not: a build that fails is an incident of its own."""
    lake, now, limit = run.lake, datetime.now(UTC), timedelta(run.settings.alerts.stale_after_days)
    # A clock that is set years ahead must not make the lake look fresh for years.
    last = last_activity(lake, before=now + timedelta(1))
    if last is None:
        return
    is_stale = now - last > limit
    first_landed = pc.min(lake.scan(LEDGER).to_table(columns=["landed_at"])["landed_at"]).as_py()
    if is_stale and (first_landed is None or first_landed - last > limit):
        return  # an archive, which was already old when it came
    seen = f"The last session that landed is from {last:%Y-%m-%d %H:%M} UTC."
    update(
        lake,
        STALE_DATA,
        kind=STALE_DATA,
        model_id=None,
        is_firing=is_stale,
        title=f"No new sessions for {(now - last) / timedelta(1):.1f} days"
        if is_stale
        else "All clear: data are fresh",
        body=f"{seen} Check that logs still reach the sources, and that the pipeline runs." if is_stale else seen,
    )


def check_sources(run: Run, missing: list[str]) -> None:
    """Each home has sources of its own, and so an incident of its own. A run that was given none cannot tell."""
    settings = run.settings
    if not settings.has_inputs or not run.lake.marker():
        return
    # Alerts are published and sent on, and a path can name a person.
    fault = f"Sources that were not found: {len(missing)}. The report and the check sources_found name them."
    update(
        run.lake,
        f"{MISSING_SOURCE} {digest(str(settings.home))}",
        kind=MISSING_SOURCE,
        model_id=None,
        is_firing=bool(missing),
        title="A source is missing" if missing else "All clear: every source was found",
        body=f"{fault}\nResults lack whatever they hold that is new." if missing else "No source is missing now.",
    )


def check_held_back_text(run: Run, is_held_back: bool) -> None:
    """Call it after a build that had sessions. The alert names none, since it outlasts an erasure."""
    update(
        run.lake,
        HELD_BACK_TEXT,
        kind=HELD_BACK_TEXT,
        model_id=None,
        is_firing=is_held_back,
        title="Text that seems to hold secrets was held back"
        if is_held_back
        else "All clear: the latest build held back no text",
        body="The rest was published. The run's output and the check no_secrets_in_text say where, and what to do."
        if is_held_back
        else "Text that was held back before stays so.",
    )


def _is_urgent(result: ExperimentResult, failed: list[Check]) -> bool:
    """In a young experiment, one lost log in five is over the limit on missing outcomes, and wakes nobody."""
    is_small = any(check.name == "small_sample" and not check.passed for check in result.checks)
    is_few_missing = sum(arm.assigned_with_no_log for arm in result.arms) < MIN_SESSIONS
    return not (is_small and is_few_missing and [check.name for check in failed] == ["missing_outcomes"])
