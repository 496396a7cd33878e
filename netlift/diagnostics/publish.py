"""Publishes the failure themes and the recurring failures, and keeps them in step with erasures."""

from collections.abc import Callable
from dataclasses import asdict

import pyarrow as pa
from duckdb import DuckDBPyConnection

from netlift.diagnostics.findings import Group, complaints_in, logged_faults, ordinary_turns
from netlift.diagnostics.grouping import group_as_before, group_complaints
from netlift.diagnostics.recent import READ_TABLES, recent_facts
from netlift.diagnostics.recurring_failures import recurring_failures
from netlift.diagnostics.theme_figures import themes_of
from netlift.diagnostics.themes import load_themes
from netlift.lake.run import Run
from netlift.lake.tables import RECURRING_FAILURES, THEMES

TABLES = (THEMES, RECURRING_FAILURES)


def publish_failures(run: Run) -> dict[str, int]:
    """Returns each table's number of rows."""
    # Locked throughout: what was read before an erasure must not be published after it.
    with run.lake.locked():
        earlier = load_themes(run.lake)
        return _publish(
            run, lambda facts: group_complaints(complaints_in(facts), ordinary_turns(facts), run.settings, earlier)
        )


def refresh_failures(run: Run) -> None:
    """Make the tables again from the facts that remain, if they exist, and leave no older copy of them."""
    lake = run.lake
    with lake.locked():
        if any(map(lake.has, TABLES)):
            earlier = load_themes(lake)
            _publish(run, lambda facts: group_as_before(complaints_in(facts), earlier))
            for table in TABLES:
                lake.purge(table)


def _publish(run: Run, group: Callable[[DuckDBPyConnection], list[Group]]) -> dict[str, int]:
    lake = run.lake
    if all(map(lake.has, READ_TABLES)):
        with recent_facts(lake) as facts:
            groups = [*group(facts), *logged_faults(facts)]
            themes = themes_of(groups, facts.sql("from chosen order by session_id").df())
            rows = {
                THEMES: pa.Table.from_pylist([*map(asdict, themes)], THEMES.schema),
                RECURRING_FAILURES: recurring_failures(facts, run.settings.export.min_confidence),
            }
    else:  # until a build has made the tables that are missing
        rows = {table: table.schema.empty_table() for table in TABLES if lake.has(table)}
    for table, of_table in rows.items():
        lake.replace(table, of_table)
    return {table.name: len(rows.get(table, ())) for table in TABLES}
