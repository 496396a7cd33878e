"""The erasure list's rows, by their marks.

Under retention the list grows with every session, and nearly nothing that a run asks about is on it. So only the marks
and their reasons are held, as arrays, and a file's other rows are read when one of them is wanted.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, Literal, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from netlift.common.storage import reaching
from netlift.lake import parts
from netlift.lake.delta import Lake
from netlift.lake.tables import ERASURES

Reason = Literal["expired", "erased"]
"""What has expired leaves the restricted zone only. The later reason outweighs the earlier."""
Row = dict[str, Any]
_REASONS: tuple[Reason | None, ...] = (None, *get_args(Reason))
_LAYOUT = parts.Layout(ERASURES, ("mark",))
_MARK = np.dtype([("head", ">u8"), ("tail", ">u4")])
MARK_BYTES = _MARK.itemsize


class Marks:
    """The list as it is when it is first asked about. What is added counts at once, and is kept by `save`."""

    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        self.added: list[Row] = []
        self._reasons: dict[str, int] = {}
        self._details: dict[str, list[Row]] = defaultdict(list)
        self._read: set[str] = set()
        self._strongest = 0
        self._stored = lru_cache(maxsize=64)(self._find)  # a verdict asks about each mark several times

    @property
    def strongest(self) -> Reason | None:
        """Of all reasons on the list."""
        return _REASONS[max(self._strongest, *(index.strongest for index in self._indexes))]

    def reason(self, mark: str) -> Reason | None:
        stored = (rank for rank, _ in self._stored(mark))
        return _REASONS[max([self._reasons.get(mark, 0), *stored])]

    def details(self, mark: str) -> Sequence[Row]:
        """Its rows that give no reason."""
        for name in {name for rank, name in self._stored(mark) if not rank} - self._read:
            self._read.add(name)
            with reaching(self._lake.url):
                rows = self._lake.scan_files(ERASURES, [name]).to_table(filter=pc.field("reason").is_null())
            for row in rows.to_pylist():
                self._details[row["mark"]].append(row)
        return self._details.get(mark, ())

    def add(self, mark: str, **row: Any) -> None:
        self.added.append(row := row | {"mark": mark})
        if rank := _REASONS.index(row.get("reason")):
            self._reasons[mark], self._strongest = max(rank, self._reasons.get(mark, 0)), max(rank, self._strongest)
        else:
            self._details[mark].append(row)

    def save(self) -> None:
        if self.added:
            parts.Parts(self._lake, _LAYOUT).replace_taken(pa.Table.from_pylist(self.added, ERASURES.schema))
        self.added = []

    def _find(self, mark: str) -> list[tuple[int, str]]:
        return [found for index in self._indexes for found in index.find(mark)]

    @cached_property
    def _indexes(self) -> list["_Index"]:
        """The full files seldom change, so their index serves for the whole run."""
        files = self._lake.data_files(ERASURES)
        full = sorted(file.name for file in files if parts.is_full(file))
        if full != _of_full_files.get("names"):
            _of_full_files.update(names=full, index=_Index(self._lake, full))
        return [_of_full_files["index"], _Index(self._lake, [file.name for file in files if not parts.is_full(file)])]


_of_full_files: dict[str, Any] = {}


class _Index:
    def __init__(self, lake: Lake, names: Sequence[str]) -> None:
        with reaching(lake.url):
            found = [_marks_and_ranks(lake.scan_files(ERASURES, [name])) for name in names]
        marks = np.concatenate([np.empty(0, _MARK), *(marks for marks, _ in found)])
        ranks = np.concatenate([np.empty(0, np.int8), *(ranks for _, ranks in found)])
        files = np.repeat(np.arange(len(names), dtype=np.int32), [len(ranks) for _, ranks in found])
        order = np.argsort(heads := marks["head"].astype(np.uint64))
        self._heads, self._tails = heads[order], marks["tail"][order]
        self._ranks, self._files = ranks[order], files[order]
        self._names, self.strongest = names, int(ranks.max(initial=0))

    def find(self, mark: str) -> Iterator[tuple[int, str]]:
        """The rank of the reason, and the file, of each row that has it."""
        if not self._names:
            return
        head = np.uint64(int(mark[:16], 16))
        place = int(self._heads.searchsorted(head))
        while place < len(self._heads) and self._heads[place] == head:
            if self._tails[place] == int(mark[16:], 16):
                yield int(self._ranks[place]), self._names[self._files[place]]
            place += 1


def _marks_and_ranks(file: ds.Dataset) -> tuple[np.ndarray, np.ndarray]:
    rows = file.to_table(["mark", "reason"])
    digits = pc.binary_join(pa.ListArray.from_arrays([0, rows.num_rows], rows["mark"].combine_chunks()), "")[0].as_py()
    ranks = pc.index_in(rows["reason"], pa.array(_REASONS, pa.string()))
    return np.frombuffer(bytes.fromhex(digits), _MARK), np.asarray(ranks, np.int8)
