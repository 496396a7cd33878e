"""Tables that a run searches and changes one file at a time, so that it holds only the rows that it is after.

Each file's footer has a summary of its rows. It is written and removed with them, so it cannot be out of date.
"""

import base64
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from netlift.common.storage import reaching
from netlift.common.values import digest
from netlift.lake.database import scratch
from netlift.lake.delta import Lake
from netlift.lake.snapshots import DataFile
from netlift.lake.tables import Table
from netlift.lake.workers import scan_each

Result = TypeVar("Result")
Picker = Callable[[ds.Dataset], Any]
"""Takes one file, and gives a flag for each of its rows. It may be sent to an executor."""
Summary = dict[str, pa.Table]

PART_ROWS = 2**16
MOST_SMALL_PARTS = 8

_summaries_read: dict[str, dict[str, Summary]] = {}
"""By table and file. A file never changes, and no other gets its name."""


@dataclass(frozen=True)
class Layout:
    table: Table
    order: tuple[str, ...]
    """What the rows are sorted by. Those that have one value in the last of these columns stay in one file."""
    summaries: Mapping[str, str] = field(default_factory=dict)
    """Queries of one file's `rows`, by name."""

    def summarise(self, rows: pa.Table | ds.Dataset) -> Summary:
        with scratch() as connection:
            connection.register("rows", rows)
            return {name: connection.sql(query).to_arrow_table() for name, query in self.summaries.items()}

    def footer_key(self, name: str) -> bytes:
        """A summary that another query made is not found."""
        return f"netlift.{name}.{digest(self.summaries[name])}".encode()


class Parts:
    """A table's files as they are now, and the rows that were taken from them. Hold the lake's lock to replace any."""

    def __init__(self, lake: Lake, layout: Layout) -> None:
        self._lake, self._layout = lake, layout
        self._files = {file.name: file for file in lake.data_files(layout.table)}
        self._places: dict[str, np.ndarray] = {}
        self.taken = layout.table.schema.empty_table()

    @property
    def is_summarised(self) -> bool:
        """Not if an earlier release wrote a file."""
        return self._stored_summaries.keys() == self._files.keys()

    def whole(self) -> ds.Dataset:
        return self._lake.scan_files(self._layout.table, self._files)

    def summary(self, name: str) -> pa.Table:
        """The files' summaries, one after the other."""
        found = [summary[name] for summary in self._summaries.values()]
        return pa.concat_tables(found) if found else self._layout.summarise(self.taken.slice(0, 0))[name]

    def having(self, name: str, condition: pc.Expression) -> list[str]:
        """The files whose summary has such a row."""
        return [file for file, summary in self._summaries.items() if summary[name].filter(condition).num_rows]

    def each(self, work: Callable[[ds.Dataset], Result], among: Collection[str] | None = None) -> Iterator[Result]:
        """What `work` returns for each file, or each of some."""
        parts = [self._part(name) for name in (self._files if among is None else among)]
        with reaching(self._lake.url):
            yield from scan_each(work, self._lake.settings, parts)

    def take(self, picker: Picker | pc.Expression, among: Collection[str] | None = None) -> pa.Table:
        """Adds the picked rows to `taken`, and returns those that are new there."""
        picker = partial(flags, picker) if isinstance(picker, pc.Expression) else picker
        names = [name for name in (self._files if among is None else among) if not self._is_all_taken(name)]
        found = [self.taken.slice(0, 0)]
        for name, (places, rows) in zip(names, self.each(partial(_picked, picker), names), strict=True):
            if len(places):
                before = self._places.get(name, places[:0])
                found.append(rows.filter(~np.isin(places, before)) if len(before) else rows)
                self._places[name] = np.union1d(before, places)
        self.taken = pa.concat_tables([self.taken, *found[1:]])
        return pa.concat_tables(found)

    def take_all(self) -> pa.Table:
        return self.take(pc.scalar(True))

    def replace_taken(self, rows: pa.Table) -> None:
        """In one commit. They are then the taken rows."""
        lake, layout = self._lake, self._layout
        small = [name for name, file in self._files.items() if not is_full(file)]
        merged = small if len(small) > MOST_SMALL_PARTS else []
        rests = [merged, *([name] for name in self._places if name not in merged)]
        kept = [file for names in rests for file in self._write(self._untaken(names))]
        written, removed = [*self._write(rows)], {*merged, *self._places}
        lake.exchange_files(layout.table, [self._files[name] for name in removed], [*kept, *written])
        files = [*(file for name, file in self._files.items() if name not in removed), *kept, *written]
        self._files = {file.name: file for file in files}
        self._places, self.taken = {file.name: np.arange(file.rows) for file in written}, rows
        for name in ("_summaries", "_stored_summaries"):
            vars(self).pop(name, None)

    def renew(self) -> None:
        """Write again, in this layout, a table that an earlier release wrote."""
        if not self.is_summarised:
            self.take_all()
            self.replace_taken(self.taken)
            self._places, self.taken = {}, self._layout.table.schema.empty_table()

    def _part(self, name: str) -> ds.Dataset:
        return self._lake.scan_files(self._layout.table, [name])

    def _is_all_taken(self, name: str) -> bool:
        return len(self._places.get(name, ())) == self._files[name].rows

    def _untaken(self, names: list[str]) -> pa.Table:
        rests = [self.taken.slice(0, 0)]
        for name in (name for name in names if not self._is_all_taken(name)):
            with reaching(self._lake.url):
                rows = self._part(name).to_table()
            rests.append(rows.filter(~np.isin(np.arange(rows.num_rows), self._places.get(name, []))))
        return pa.concat_tables(rests)

    def _write(self, rows: pa.Table) -> Iterator[DataFile]:
        layout, rows, start = self._layout, rows.combine_chunks(), 0
        order = pc.sort_indices(rows, [(name, "ascending") for name in layout.order])
        together = rows[layout.order[-1]].take(order)
        while start < len(order):
            end = min(start + PART_ROWS, len(order))
            while end < len(order) and together[end].is_valid and together[end] == together[end - 1]:
                end += 1
            part, start = rows.take(order[start:end]), end
            footer = {layout.footer_key(name): _packed(summary) for name, summary in layout.summarise(part).items()}
            yield self._lake.stage_file(layout.table, part, footer)

    @cached_property
    def _stored_summaries(self) -> dict[str, Summary]:
        place = f"{self._lake.url} {self._layout.table.name}"
        keys, known = (
            {name: self._layout.footer_key(name) for name in self._layout.summaries},
            _summaries_read.get(place, {}),
        )
        unread = [file for file in self._files if file not in known]
        known = known | dict(zip(unread, self.each(partial(_summary_in_footer, keys), unread), strict=True))
        stored = _summaries_read[place] = {file: known[file] for file in self._files if known[file]}
        return stored

    @cached_property
    def _summaries(self) -> dict[str, Summary]:
        stored = self._stored_summaries
        return {name: stored.get(name) or self._layout.summarise(self._part(name)) for name in self._files}


def is_full(file: DataFile) -> bool:
    """The others are merged once there are several."""
    return 2 * file.rows >= PART_ROWS


def flags(condition: pc.Expression, part: ds.Dataset) -> pa.ChunkedArray:
    return part.to_table({"is_picked": condition})["is_picked"].fill_null(False)


def _picked(picker: Picker, part: ds.Dataset) -> tuple[np.ndarray, Any]:
    is_picked = np.asarray(picker(part))
    if not is_picked.any():
        return np.flatnonzero(is_picked), None
    return np.flatnonzero(is_picked), part.to_table() if is_picked.all() else part.to_table().filter(is_picked)


def _summary_in_footer(keys: Mapping[str, bytes], part: ds.Dataset) -> Summary:
    """Empty if any of it is missing."""
    footer = next(iter(part.get_fragments())).metadata.metadata or {}
    return {name: _unpacked(footer[key]) for name, key in keys.items()} if footer.keys() >= {*keys.values()} else {}


def _packed(rows: pa.Table) -> bytes:
    """A footer holds text."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    return base64.b64encode(sink.getvalue())


def _unpacked(text: bytes) -> pa.Table:
    return pa.ipc.open_stream(base64.b64decode(text)).read_all()
