"""The lake's real outcomes, with what the settings say of each: who counts, with which value, and from when."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netlift.common.errors import InputError
from netlift.facts.day_counts import days_with
from netlift.facts.outcomes import publish_outcomes
from netlift.lake.days import Days
from netlift.lake.delta import Lake
from netlift.lake.run import Run
from netlift.lake.tables import OUTCOME_FILES, OUTCOME_SCALES, SESSIONS, TEXT
from netlift.measures.formats import listed
from netlift.measures.metrics import SUCCESS, Metric
from netlift.measures.outcomes import FROM_GIT, is_share, outcome_metric, scale_of
from netlift.readers.outcomes import MOST_OUTCOMES
from netlift.results.recorded import Recorded, published_outcomes, stated_success
from netlift.settings.outcomes import OutcomeRule
from netlift.settings.schema import Settings
from netlift.stats.sample import MIN_SESSIONS

NEVER = datetime(2000, 1, 1, tzinfo=UTC)
MOST_SHRINKAGE = 3
"""A frozen scale that is this many times too large came from bad data, and would make every margin too wide."""


@dataclass(frozen=True)
class Outcome:
    metric: Metric
    rule: OutcomeRule
    scale: float | None
    """None for a share."""
    recorded: Recorded
    complete_until: datetime | None
    """Where a missing row means the default, the last time that a file was seen to be sound. It says nothing of what
    came after."""
    is_unmatched: bool = False
    """Whether files have values of it, and none of those fits a session."""

    def of(self, sessions: pd.DataFrame) -> pd.Series:
        """By `session_id` and `day`. NaN where there is no value, or a cell that could not be read."""
        ids, default = pa.array(sessions["session_id"], TEXT), self.rule.default
        recorded = self.recorded.of(ids, pd.DatetimeIndex(sessions["day"].unique()).date)
        # The last value is for the sessions that have no row.
        values = np.append(recorded["value"].to_numpy(), np.nan if default is None else default)
        places = pc.index_in(ids, recorded["session_id"].combine_chunks()).fill_null(-1)
        return pd.Series(values[np.asarray(places)], sessions.index)

    def last_start(self, now: datetime) -> datetime:
        """A session that started later is pending, with a value or without: early values are not typical ones."""
        return min(now, self.complete_until or now) - timedelta(self.rule.wait_days)


def read_outcomes(lake: Lake, settings: Settings) -> dict[str, Outcome]:
    """Those that have values, the leading one and the guardrails, in order of name."""
    published = published_outcomes(lake)
    by_name = {name: published[name] for name in published.names}
    # In a lake of session tables, the score is their success already.
    if settings.outcome == SUCCESS.name and SUCCESS.name not in by_name and days_with(lake, "transcripts"):
        by_name[SUCCESS.name] = stated_success(lake)
    files = lake.read(OUTCOME_FILES).group_by("name").aggregate([("modified_at", "max")]).to_pylist()
    filed_at = {row["name"]: row["modified_at_max"] for row in files if row["name"]}
    frozen = {row["name"]: row["scale"] for row in lake.read(OUTCOME_SCALES).to_pylist()}
    commonest = sorted(by_name, key=lambda name: (name not in settings.outcomes, -len(by_name[name]), name))
    names = {*commonest[:MOST_OUTCOMES], *(filed_at.keys() & settings.outcomes.keys())}
    names |= {name for name, rule in settings.outcomes.items() if rule.margin is not None}
    if settings.outcome and (settings.outcome != SUCCESS.name or SUCCESS.name in by_name):
        names.add(settings.outcome)
    outcomes = {}
    for name in sorted(names):
        own, rule = by_name.get(name, published[name]), settings.outcome_rule(name)
        until = None
        if rule.default is not None and not own.is_logged:
            # An export that is empty, or whose ids fit no session, is no sign that nothing happened.
            is_sound = len(own) and filed_at.get(name)
            until = min(filed_at[name], own.last_at) if is_sound else NEVER
            rule = rule if is_sound else rule.model_copy(update={"default": None})
        scale = _scale(own, rule.default, lake)
        if scale and name in frozen and frozen[name] <= MOST_SHRINKAGE * scale:
            scale = frozen[name]
        metric = outcome_metric(name, rule.better, scale)
        outcomes[name] = Outcome(metric, rule, scale, own, until, is_unmatched=not own and name in filed_at)
    return outcomes


def update_outcomes(run: Run) -> int:
    """Publishes them, and returns the number of rows."""
    published = publish_outcomes(run)
    run.receipt.outcomes_unmatched = published.unmatched
    if published.rows:
        _freeze_scales(run.lake, run.settings)
    return published.rows


def _freeze_scales(lake: Lake, settings: Settings) -> None:
    """An anytime interval holds only if what tunes it stays the same, so the first sound estimate of a spread stays."""
    with lake.locked():
        frozen = {row["name"]: row["scale"] for row in lake.read(OUTCOME_SCALES).to_pylist()}
        scales = frozen | {
            name: outcome.scale
            for name, outcome in read_outcomes(lake, settings).items()
            if outcome.scale and outcome.recorded.known >= MIN_SESSIONS and len(outcome.recorded.extremes) > 1
        }
        if scales != frozen:
            lake.replace(OUTCOME_SCALES, pa.table([[*scales], [*scales.values()]], OUTCOME_SCALES.schema))


def settled_values(lake: Lake, outcomes: dict[str, Outcome], name: str, enough: int) -> tuple[pd.Series, list[date]]:
    """By session, for those that have a value and are not pending, on the latest days that have so many."""
    if name not in outcomes or (not outcomes[name].recorded and outcomes[name].rule.default is None):
        raise InputError(no_such_outcome(name, outcomes))
    outcome = outcomes[name]
    last_start = outcome.last_start(datetime.now(UTC))
    is_settled = ~pc.field("is_orphan") & (~pc.field("has_times") | (pc.field("started_at") <= last_start))
    sessions, found, days = Days(lake, SESSIONS), [], list[date]()
    for batch in sessions.batches(sessions.days, is_backwards=True) if sessions.days else [[]]:
        rows, days = sessions.scan(batch).to_table(["session_id", "day"], is_settled).to_pandas(), days + batch
        found.append(outcome.of(rows).set_axis(pd.Index(rows["session_id"])).dropna())
        if sum(map(len, found)) >= enough:
            break
    return pd.concat(found), days


def no_such_outcome(name: str, outcomes: Mapping[str, Outcome]) -> str:
    if name in FROM_GIT:
        return (
            f"No session has {name} yet. It needs --repo, sessions that ran in a checkout of that repository, "
            "and a main branch that goes on for a week after them."
        )
    if name in outcomes and outcomes[name].is_unmatched:
        return f"No row of {name} fits a session. Check that the file has rows, and that its ids are those in the logs."
    known = [other for other, outcome in outcomes.items() if outcome.recorded]
    return f"No session has the outcome {name}. " + (
        f"The lake has: {listed(known)}."
        if known
        else "Give outcomes with `netlift run --outcomes FILE` or --repo PATH."
    )


def _scale(recorded: Recorded, default: float | None, lake: Lake) -> float | None:
    if is_share(recorded.name, [*recorded.extremes, *([] if default is None else [default])]):
        return None
    values, others = recorded.sample(), 0 if default is None else max(lake.count(SESSIONS) - recorded.known, 0)
    defaults = np.full(round(others * len(values) / max(recorded.known, 1)), default, float)
    if not len(everyone := np.concatenate([values, defaults])):
        return scale_of(0)
    # One mistyped cell must not set it.
    return scale_of(
        float(everyone.clip(*np.quantile(everyone, (0.02, 0.98), method="nearest")).std() or everyone.std())
    )
