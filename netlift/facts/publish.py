"""Moves the tables that dbt built and tested, in private, into the lake."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import Protocol, TypeVar

import duckdb
import pyarrow as pa

from netlift.facts.expired import with_stored_rows
from netlift.facts.personal_covariates import personal_covariates
from netlift.facts.plan import Plan
from netlift.ingest.erasures import expired_days
from netlift.lake.database import connect
from netlift.lake.delegation import delegated
from netlift.lake.delta import Lake, Staged
from netlift.lake.run import Run
from netlift.lake.store import PSEUDONYM_KEY
from netlift.lake.tables import BUILT_DAYS, FACTS, Table
from netlift.privacy.check import Findings
from netlift.privacy.screening import Screen, Withheld
from netlift.settings.schema import Settings

Result = TypeVar("Result")
BATCH_ROWS, SLICE_BYTES = 4096, 100_000_000


class PrivateTables(Protocol):
    """Where an engine holds a build's sources and models."""

    def load(self, plan: Plan, days: Collection[date]) -> None:
        """Provide dbt's sources. Call it under the lake's lock."""

    def examine(self, name: str, work: Callable[[pa.RecordBatchReader], Result]) -> list[Result]:
        """What `work` returns for each part of a table, where that part is. It must return little."""

    def stage(self, table: Table, days: list[date], withheld: Withheld) -> Staged: ...

    def row_counts(self) -> dict[str, dict[date, int]]:
        """Each built table's rows by day."""


class DuckTables:
    def __init__(self, settings: Settings, folder: Path, resources: ExitStack) -> None:
        self._settings, self._inputs, self._database = settings, folder / "inputs", folder / "work.duckdb"
        self._resources = resources

    def load(self, plan: Plan, days: Collection[date]) -> None:
        plan.write_inputs(days, self._inputs)
        pa.default_memory_pool().release_unused()  # dbt needs it, in its own process

    def examine(self, name: str, work: Callable[[pa.RecordBatchReader], Result]) -> list[Result]:
        return [work(self._built.table(name).to_arrow_reader(BATCH_ROWS))]

    def stage(self, table: Table, days: list[date], withheld: Withheld) -> Staged:
        rows = self._built.table(table.name)
        schema = rows.limit(0).to_arrow_reader().schema
        by_day = pa.RecordBatchReader.from_batches(schema, _by_day(rows, days))
        return stage_facts(self._settings, table, withheld, by_day)

    def row_counts(self) -> dict[str, dict[date, int]]:
        names = [name for (name,) in self._built.sql("select table_name from duckdb_tables()").fetchall()]
        return {name: dict(self._built.table(name).aggregate("day, count(*)", "day").fetchall()) for name in names}

    @cached_property
    def _built(self) -> duckdb.DuckDBPyConnection:
        """Opened only once dbt has let go of the file."""
        connection = self._resources.enter_context(connect(self._database))
        connection.execute("set memory_limit = '500MB'; set threads = 2")
        return connection


def _by_day(rows: duckdb.DuckDBPyRelation, days: Collection[date]) -> Iterator[pa.RecordBatch]:
    """These days' rows in the order of days, or row groups would come out tiny. No sort is larger than a slice."""
    lengths = [
        f"coalesce(strlen({name}), 0)" if kind == "VARCHAR" else "8"
        for name, kind in zip(rows.columns, rows.types, strict=True)
    ]
    sizes = dict(rows.aggregate(f"day, sum({' + '.join(lengths)})", "day").fetchall())
    slices: list[list[date]] = []
    room = 0
    for day in sorted(sizes.keys() & days):
        if sizes[day] > room:
            slices.append([])
            room = SLICE_BYTES
        slices[-1].append(day)
        room -= sizes[day]
    for chosen in slices:
        part = rows.filter(f"day in ({', '.join(repr(str(day)) for day in chosen)})")
        yield from (part.order("day") if len(chosen) > 1 else part).to_arrow_reader(BATCH_ROWS)


def stage_facts(settings: Settings, table: Table, withheld: Withheld, rows: pa.RecordBatchReader) -> Staged:
    """Every row reaches the published zone this way, so that no file there ever holds what is withheld."""
    lake = Lake(settings)
    screen = Screen(table.text, settings.privacy, lake.get(PSEUDONYM_KEY), withheld)
    return lake.stage(table, pa.RecordBatchReader.from_batches(rows.schema, map(screen.apply, rows)))


def commit(
    lake: Lake,
    plan: Plan,
    days: Collection[date],
    stage: Callable[[Table, list[date], Withheld], Staged],
    found: Findings | None = None,
) -> Withheld:
    """Replace these days in every fact table at once, but for those that another run has built from newer data.

    An expired day keeps the sessions and assignments that were not built again. `found` is what the search
    of these tables found.
    """
    with lake.locked():
        built, now = {row["day"]: row for row in lake.read(BUILT_DAYS).to_pylist()}, datetime.now(UTC)
        overtaken = {day for day, row in built.items() if plan.made_at < row["planned_at"] < now}
        chosen = sorted({*days} - overtaken)
        for day in chosen:
            built[day] = {"day": day, "fingerprint": plan.fingerprints.get(day), "planned_at": plan.made_at}
        personal = delegated(lambda run: personal_covariates(run.lake), Run(lake.settings))
        withheld = Withheld(personal, found.secrets if found else ())
        of_these = replace(withheld, is_clean=bool(found and not found.counts))
        staged = {table: stage(table, chosen, of_these) for table in FACTS}
        staged = with_stored_rows(lake, staged, expired_days(lake) & {*chosen})
        staged[BUILT_DAYS] = lake.stage(BUILT_DAYS, pa.Table.from_pylist([*built.values()], BUILT_DAYS.schema))
        lake.commit_together(staged, chosen)
    return withheld
