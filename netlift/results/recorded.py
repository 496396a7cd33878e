"""The values of real outcomes. Their counts are kept by day, and the values are read only for the days asked for."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from netlift.common.values import digest
from netlift.facts.outcomes import store_outcomes_by_day
from netlift.lake.database import scratch
from netlift.lake.days import Days
from netlift.lake.delta import Lake
from netlift.lake.sums import day_sums
from netlift.lake.tables import OUTCOMES, REQUESTS, SESSIONS
from netlift.measures.metrics import SUCCESS
from netlift.stats.study import Floats

SAMPLE_VALUES = 20_000
_last_samples: dict[str, tuple[str, Floats]] = {}
"""By name, with the stamp of their days. A run asks for each several times."""

_BY_DAY = """
    select
        day, name, count(*) as rows, count(value) as known, min(value) as lowest, max(value) as highest,
        bool_or(source = 'log') as is_logged, max(recorded_at) as last_at,
        cast(sum(md5_number_lower(concat_ws(' ', session_id, value))) as text) as stamp
    from ({}) group by all
"""
# `fct_sessions` also has the success that netlift reads from a session's requests.
_STATED_SUCCESS = f"""
    select day, session_id, '{SUCCESS.name}' as name, success::double as value, 'log' as source,
        null::timestamptz as recorded_at
    from fct_sessions where success is not null and (requests = 0 {{}})
"""
_OR_IN_A_REQUEST = "or session_id in (select session_id from fct_requests where evidence = 'stated')"


@dataclass(frozen=True)
class Recorded:
    """One outcome's rows. A row with no value stands for a cell that could not be read."""

    name: str
    tables: Sequence[Days]
    source: str
    """A query of those tables, with the columns of `fct_outcomes`."""
    days: pd.DataFrame

    def __len__(self) -> int:
        return int(self.days["rows"].sum())

    @property
    def query(self) -> str:
        return f"select day, session_id, value from ({self.source}) where name = {duckdb.ConstantExpression(self.name)}"

    @property
    def known(self) -> int:
        return int(self.days["known"].sum())

    @property
    def extremes(self) -> set[float]:
        return {self.days["lowest"].min(), self.days["highest"].max()} if self.known else set()

    @property
    def is_logged(self) -> bool:
        """Whether any comes from the logs themselves."""
        return bool(self.days["is_logged"].any())

    @property
    def last_at(self) -> datetime:
        return self.days["last_at"].max().to_pydatetime()

    def stamp(self, days: Iterable[date]) -> str:
        return digest([self._stamps.get(day) for day in days])

    def of(self, session_ids: pa.Array, days: Collection[date]) -> pa.Table:
        """The rows of these sessions, which are of these days."""
        with self._opened(days) as connection:
            connection.register("asked", pa.table({"session_id": session_ids}))
            return connection.sql(f"from ({self.query}) where session_id in (from asked)").to_arrow_table()

    def sample(self) -> Floats:
        """All of the values or, if they are many, those of days that are drawn at random."""
        drawn = self.days.sort_values("day", key=lambda days: days.map(digest))
        days = drawn["day"][drawn["known"].cumsum() - drawn["known"] < SAMPLE_VALUES]
        if _last_samples.get(self.name, [None])[0] != (stamp := self.stamp(days)):
            with self._opened(days) as connection:
                query = f"{self.query} and value is not null order by hash(session_id) limit {SAMPLE_VALUES}"
                _last_samples[self.name] = stamp, np.asarray(connection.sql(query).to_arrow_table()["value"], float)
        return _last_samples[self.name][1]

    @cached_property
    def _stamps(self) -> dict[date, str]:
        return dict(zip(self.days["day"], self.days["stamp"], strict=True))

    def _opened(self, days: Iterable[date]) -> duckdb.DuckDBPyConnection:
        connection, days = scratch(), self._stamps.keys() & {*days}
        for table in self.tables:
            connection.register(table.table.name, table.scan(days))
        return connection


class Recordings:
    """Every outcome of one source, by name."""

    def __init__(self, lake: Lake, sums_name: str, tables: Sequence[Days], source: str) -> None:
        self._tables, self._source = tables, source
        self._days = day_sums(lake, sums_name, _BY_DAY.format(source), tables).to_pandas()
        self.names: list[str] = self._days["name"].unique().tolist()

    def __getitem__(self, name: str) -> Recorded:
        return Recorded(name, self._tables, self._source, self._days[self._days["name"] == name])


def published_outcomes(lake: Lake) -> Recordings:
    with lake.locked():
        store_outcomes_by_day(lake)
        return Recordings(lake, "outcomes", [Days(lake, OUTCOMES)], "from fct_outcomes")


def stated_success(lake: Lake) -> Recorded:
    """As the logs state it."""
    with lake.locked():
        tables = [Days(lake, table) for table in (SESSIONS, REQUESTS) if lake.has(table)]
        source = _STATED_SUCCESS.format(_OR_IN_A_REQUEST if lake.has(REQUESTS) else "")
        return Recordings(lake, "success", tables, source)[SUCCESS.name]
