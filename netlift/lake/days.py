"""A table's days, as they are at one moment."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from netlift.common.values import digest
from netlift.lake.delta import Lake
from netlift.lake.snapshots import day_of
from netlift.lake.tables import DAY, Table

UNDATED = date(1970, 1, 1)
"""The day of all the rows of a table that an earlier release did not store by day."""
BATCH_ROWS = 50_000
_rows_by_fingerprint: dict[str, int] = {}


class Days:
    """Files are never changed and their names never used again, so a day's names are a fingerprint of its rows."""

    def __init__(self, lake: Lake, table: Table) -> None:
        self.table, self._stored = table, lake.scan(table)
        schema = self._stored.schema
        self.is_dated = "day" in schema.names
        self.schema = schema if self.is_dated else schema.append(pa.field("day", DAY))
        self._paths: dict[date, list[str]] = defaultdict(list)
        for path in self._stored.files if isinstance(self._stored, ds.FileSystemDataset) else ():
            self._paths[day_of(path) if self.is_dated else UNDATED].append(path)
        self.days = sorted(self._paths)

    def fingerprint(self, day: date) -> str:
        return " ".join(path.rpartition("/")[2] for path in self._paths.get(day, ()))

    def scan(self, days: Iterable[date]) -> ds.Dataset:
        files = [(path, day) for day in sorted({*days}) for path in self._paths.get(day, ())]
        if not files:
            return ds.dataset(self.schema.empty_table())
        return ds.FileSystemDataset.from_paths(
            [path for path, _ in files],
            self.schema,
            self._stored.format,
            self._stored.filesystem,
            [ds.field("day") == pa.scalar(day, DAY) for _, day in files],
        )

    def differing(self, rows: pa.Table, days: Iterable[date]) -> list[date]:
        """Those of these days whose stored rows are not these, which are in the order of their days."""
        given, nothing = by_day(rows), rows.slice(0, 0)
        return [
            day
            for day in sorted(days)
            if not (stored := self.scan([day]).to_table()).equals(given.get(day, nothing).cast(stored.schema))
        ]

    def batches(self, days: Iterable[date], *, is_backwards: bool = False) -> Iterator[list[date]]:
        """In order, so many at a time that memory does not follow the length of the history."""
        batch, rows = list[date](), 0
        for day in sorted(days, reverse=is_backwards):
            if batch and (rows := rows + self._rows_of(batch[-1])) >= BATCH_ROWS:
                yield batch
                batch, rows = [], 0
            batch.append(day)
        if batch:
            yield batch

    def _rows_of(self, day: date) -> int:
        if (files := self.fingerprint(day)) not in _rows_by_fingerprint:
            _rows_by_fingerprint[files] = self.scan([day]).count_rows()
        return _rows_by_fingerprint[files]


def remove_rows(lake: Lake, table: Table, is_removed: pc.Expression) -> None:
    """Rewrites only the days that have such a row. Call it under the lake's lock."""
    stored = Days(lake, table)
    if days := stored.scan(stored.days).to_table(["day"], is_removed)["day"].unique().to_pylist():
        kept = stored.scan(days).scanner(filter=~is_removed).to_reader()
        lake.replace(table, kept, days=days if stored.is_dated else None)


def by_day(rows: pa.Table) -> dict[date, pa.Table]:
    """Of rows that are in the order of their days."""
    slices, start = {}, 0
    for day, count in sorted((row["values"], row["counts"]) for row in pc.value_counts(rows["day"]).to_pylist()):
        slices[day], start = rows.slice(start, count), start + count
    return slices


def fingerprint(tables: Sequence[Days], day: date) -> str:
    return digest([table.fingerprint(day) for table in tables])
