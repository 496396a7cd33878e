"""One build: plan the days, have dbt make their tables in private, check them, and publish them."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from pathlib import Path

from netlift.facts.old_scores import mark_first_version
from netlift.facts.plan import Plan, days_built_as_they_are
from netlift.facts.publish import DuckTables, PrivateTables, commit
from netlift.facts.republish import has_outdated_days, is_published_under, republish
from netlift.feedback.labels import classifier_version, label_turns
from netlift.ingest.index import event_days
from netlift.lake.delta import Lake
from netlift.lake.layout import RESTORED
from netlift.lake.run import Run
from netlift.lake.spark.requirements import require_spark
from netlift.lake.spark.sharing import end_application, one_application
from netlift.lake.tables import ASSIGNMENTS, EVENTS, FACTS, SESSIONS
from netlift.privacy.check import Findings, search
from netlift.privacy.names import is_redacted
from netlift.settings.privacy import Privacy

AMBIGUOUS_ASSIGNMENTS = (
    "These assignments fit several sessions, so they are matched to none until they name a user or a model that tells"
)
RowCounts = dict[str, dict[date, int]]
RunDbt = Callable[[Path, PrivateTables, int], str | None]
"""Takes the work folder, its tables and the number of events. Returns the failure, if there was one."""


@dataclass(frozen=True)
class Build:
    """Nothing was published if there is a `failure`. `secrets` hold back only the text that has them."""

    days: set[date]
    failure: str | None
    row_counts: RowCounts = field(default_factory=dict)
    secrets: Findings | None = None
    """None if dbt failed, so that there was nothing to search."""


def is_build_due(run: Run, rules_version: str) -> bool:
    """Whether a day is dirty, or what is published may not meet the privacy settings. Call it under the lake's lock."""
    lake, privacy = run.lake, run.settings.privacy
    if lake.exists(RESTORED) or not is_published_under(lake, privacy) or has_outdated_days(lake, privacy):
        return True
    return bool(Plan(lake, run.settings, rules_version).dirty_days())


def label_new_days(run: Run, rules_version: str) -> int:
    """Returns how many turns were classified. A day that was built has all of its labels."""
    if classifier_version(run.settings) is None:
        return 0
    with run.lake.locked():
        built = days_built_as_they_are(run.lake, run.settings, rules_version)
        return label_turns(run, {one for day, some in event_days(run.lake).items() if day not in built for one in some})


def build_facts(run: Run, rules_version: str, partitions: set[date], run_dbt: RunDbt) -> Build:
    """Builds these days and every dirty day. A day's tables are always built and published together."""
    run.progress("Building tables", 0, 0)
    run.lake.create()
    with run.lake.work_folder() as folder, one_application(), ExitStack() as engine:
        engine.callback(end_application)  # what it holds is not redacted
        tables = _private_tables(run, folder, engine)
        with run.lake.locked():
            plan = Plan(run.lake, run.settings, rules_version)
            days = plan.days_to_build(partitions, run.backfill_days)
            if ambiguous := plan.ambiguous_ids():
                run.receipt.name(AMBIGUOUS_ASSIGNMENTS, ambiguous)
            stored_under = {one for day, some in event_days(run.lake).items() if day in days for one in some}
            events = run.lake.count(EVENTS, days=stored_under)
            label_turns(run, stored_under)  # none are left, unless dbt alone was selected
            tables.load(plan, days)
        if failure := run_dbt(folder, tables, events):
            return Build(days, f"dbt could not build the tables, so nothing was published. {failure}")
        secrets = _search_tables(tables, run.settings.privacy)
        withheld = commit(run.lake, plan, days, tables.stage, secrets)
        with run.lake.locked():
            mark_first_version(run.lake)
        secrets += republish(run, withheld)
        run.receipt.warnings += filter(None, [secrets.failure(), _redacted_names(run.lake, days)])
        return Build(days, None, tables.row_counts(), secrets)


def _private_tables(run: Run, folder: Path, engine: ExitStack) -> PrivateTables:
    if run.settings.engine == "duckdb":
        return DuckTables(run.settings, folder, engine)
    require_spark()
    from netlift.facts.spark_tables import SparkTables

    return SparkTables(run.settings, engine)


def _search_tables(tables: PrivateTables, privacy: Privacy) -> Findings:
    found = Findings()
    for table in FACTS:
        if columns := table.text.searched(publish_text=privacy.publish_text):
            work = partial(search, table=table.name, columns=columns, accept=privacy.accept)
            found = sum(tables.examine(table.name, work), found)
    return found


def _redacted_names(lake: Lake, days: set[date]) -> str | None:
    """Settings and commands that give such a name as it was logged no longer find it."""
    names = {
        name
        for table, column in ((ASSIGNMENTS, "experiment"), (ASSIGNMENTS, "model_id"), (SESSIONS, "model_id"))
        for batch in lake.scan(table, days=days).to_batches([column])
        for name in batch[column].unique().drop_null().to_pylist()
        if is_redacted(name)
    }
    if not names:
        return None
    return (
        f"These models or experiments are published under a redacted name: {', '.join(sorted(names)[:10])}. "
        "Use that name in commands and settings, or list the logged name in `accept` under [privacy] to publish it."
    )
