"""Which lines a repository's main branch held at any time."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from netlift.common.values import digest
from netlift.lake.delta import Lake
from netlift.lake.tables import GIT_HISTORY

Hashes = NDArray[np.int64]
Flags = NDArray[np.bool_]
STILL = timedelta(30)


class MainBranch:
    def __init__(self, commits: pa.Table) -> None:
        self._commits = commits = commits.sort_by("position")
        self.name: str = commits["repository"][0].as_py()
        self.size = commits.num_rows
        self._times = commits["committed_at"].cast(pa.int64()).to_numpy()
        self.begins_at, self.ends_at = self.time_of(0), self.time_of(-1)
        self.names: set[int] = {*pc.list_flatten(commits["names"]).unique().to_pylist()}
        paths, rows = _flat(commits["paths"])
        self._first_seen = dict(zip(paths[::-1].tolist(), self._times[rows[::-1]].tolist(), strict=True))

        added, removed = (_flat(commits[name]) for name in ("added", "removed"))
        self._lines, line = np.unique(np.concatenate([added[0], removed[0]]), return_inverse=True)
        # One number for a line and a commit, so that one search finds the line's last change up to that commit.
        keys = line * len(self._times) + np.concatenate([added[1], removed[1]])
        order = np.argsort(keys, kind="stable")
        self._keys = keys[order]
        self._copies = np.concatenate([[0], np.where(order < len(added[0]), 1, -1).cumsum()])

        (wholes, rows), parts = _flat(commits["wholes"]), _flat(commits["parts"])[0]
        order = np.argsort(wholes, kind="stable")
        self._wholes, self._parts = wholes[order], parts[order]
        self._wrapped_in = rows[order]

    def time_of(self, commit: int) -> datetime:
        return self._commits["committed_at"][commit].as_py()

    def digest(self, commits: int) -> str:
        """Of the first so many."""
        return digest(self._commits["commit"][:commits].to_pylist())

    def first_seen_after(self, commits: int) -> Hashes:
        """The lines and paths that the first so many lack, and what the others wrapped. No other has another past."""
        old, new = self._commits[:commits], self._commits[commits:]

        def unseen(*columns: str) -> Hashes:
            now, before = (np.concatenate([_flat(part[name])[0] for name in columns]) for part in (new, old))
            return np.setdiff1d(now, before)

        return np.concatenate([unseen("added", "removed"), unseen("paths"), _flat(new["wholes"])[0]])

    def has_had(self, path: int | None, by: datetime) -> bool:
        return self._first_seen.get(path, math.inf) <= by.timestamp() * 1e6

    def ever_held(self, lines: ArrayLike) -> Flags:
        return _places(self._lines, np.asarray(lines, np.int64))[1]

    def holds(self, lines: Hashes, at: datetime) -> Flags:
        """As they are, or spread over several lines by a formatter."""
        commit = int(np.searchsorted(self._times, at.timestamp() * 1e6, side="right")) - 1
        is_held = self._holds(lines, commit)
        starts, is_wrapped = _places(self._wholes, lines)
        for place in np.flatnonzero(is_wrapped & ~is_held):
            end = np.searchsorted(self._wholes, lines[place], side="right")
            # Each commit may have wrapped it in another way.
            has_part, ways = (
                self._holds(self._parts[starts[place] : end], commit),
                self._wrapped_in[starts[place] : end],
            )
            is_held[place] = bool({*ways.tolist()} - {*ways[~has_part].tolist()})
        return is_held

    def _holds(self, lines: Hashes, commit: int) -> Flags:
        line, is_known = _places(self._lines, lines)
        first = line * len(self._times)
        start, end = np.searchsorted(self._keys, first), np.searchsorted(self._keys, first + commit, side="right")
        return is_known & (self._copies[end] > self._copies[start])


def main_branches(lake: Lake) -> Iterator[MainBranch]:
    """Of every repository that was ever read. The first wins a tie, so those that have long been still come last."""
    history = lake.read(GIT_HISTORY)
    names = history["repository"].unique().to_pylist()
    branches = [MainBranch(history.filter(pc.field("repository") == name)) for name in sorted(names)]
    yield from sorted(branches, key=lambda branch: max(one.ends_at for one in branches) - branch.ends_at > STILL)


def _flat(lists: pa.ChunkedArray) -> tuple[Hashes, Hashes]:
    """Every hash, and the row that it is in."""
    rows = np.repeat(np.arange(len(lists)), pc.list_value_length(lists).to_numpy())
    return np.asarray(pc.list_flatten(lists).to_numpy(), np.int64), rows


def _places(among: Hashes, wanted: Hashes) -> tuple[Hashes, Flags]:
    """Where each first is in a sorted array, and whether it is there at all."""
    places = np.searchsorted(among, wanted)
    return places, places < np.searchsorted(among, wanted, side="right")
