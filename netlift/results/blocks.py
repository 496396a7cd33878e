"""The frame as runs of days. A large one is read a block at a time, and each block's sums are stored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache, cached_property
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from netlift.common.values import digest
from netlift.lake import sums
from netlift.lake.days import Days
from netlift.lake.delta import Lake
from netlift.lake.tables import EXPERIMENT_FRAME
from netlift.results.frame import in_order_of_time
from netlift.results.snapshot import SETTLING_TIME, Design
from netlift.stats.study import Codes
from netlift.stats.units import numbered

MOST_UNSUMMED_ROWS, BLOCK_ROWS = 50_000, 20_000
"""A smaller frame is quicker to read whole. The sums of fewer rows would be nearly as large as the rows."""
BLOCKS_AT_ONCE = 32
CHOICES = "choices"
"""Begins the names of what is stored with the first block, but comes from all."""
_OF_BLOCKS = "block-"
_ENTERED_AT = "case when has_times then started_at else assigned_at end"
_DAYS = f"""
    select
        day,
        experiment,
        lower(model_id) as model,
        cast(coalesce({_ENTERED_AT}, started_at) as date) as begun_on,
        cast(assigned_at as date) as assigned_on,
        count(*) as rows,
        count(*) filter (has_log) as sessions,
        min(assigned_at) as first_assigned_at,
        max(assigned_at) as last_assigned_at,
        min({_ENTERED_AT}) as first_entered_at,
        max({_ENTERED_AT}) as last_entered_at,
        min(least(assigned_at, started_at)) as first_at,
        max(greatest(assigned_at, started_at)) as last_at
    from experiment_frame group by all
"""


@dataclass(frozen=True)
class Block:
    days: tuple[date, ...]
    fingerprint: str
    """Of its rows and all earlier ones, since a session is adjusted for its user's past."""
    first_at: datetime
    last_at: datetime
    """Of any start or assignment in it."""
    rows: int

    def state(self, design: Design, now: datetime) -> str:
        """What its sums depend on besides its rows and the method. Empty while the clock does."""
        if self.last_at.date() >= (now - SETTLING_TIME).date():
            return ""
        values = {}
        for name, outcome in design.outcomes.items():
            if self.last_at.date() < outcome.last_start(now).date():
                values[name] = outcome.recorded.stamp(self.days)
            elif self.first_at <= outcome.last_start(now):
                return ""
        return digest(values)


def frame_days(lake: Lake) -> tuple[Days, pd.DataFrame]:
    """The frame, and its counts and times by day, experiment and model."""
    with lake.locked():
        stored = Days(lake, EXPERIMENT_FRAME)
        return stored, sums.day_sums(lake, "frame", _DAYS, [stored]).to_pandas()


class Frame:
    """The lake's, as it is when this is made. It has `blocks` only if it is large."""

    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        with lake.locked():
            self._stored, self.days = frame_days(lake)
            self._version, self.size = lake.version(EXPERIMENT_FRAME), int(self.days["rows"].sum())
            self.blocks = [*self._blocks()] if self.size > MOST_UNSUMMED_ROWS else []
            self.names = {name for name in sums.stored_names(lake) if name.startswith(_OF_BLOCKS)}
        self._read: dict[Block, pd.DataFrame] = {}

    @cached_property
    def whole(self) -> pd.DataFrame:
        return in_order_of_time(self._stored.scan(self._stored.days).to_table())

    def begun_by(self, now: datetime) -> list[Block]:
        """The first at least."""
        last = max((place for place, block in enumerate(self.blocks) if block.first_at <= now), default=0)
        return self.blocks[: last + 1]

    def rows_of(self, blocks: Sequence[Block]) -> pd.DataFrame:
        return in_order_of_time(self._stored.scan(day for block in blocks for day in block.days).to_table())

    def rows(self, block: Block) -> pd.DataFrame:
        if block not in self._read:
            self._read = dict([*self._read.items()][-1:])
            self._read[block] = self.rows_of([block])
        return self._read[block]

    def _session_numbers(self, block: Block) -> Codes:
        """Its sessions' ids as `numbered` gives them, in rising order."""
        if (stored := self.load(block, "sessions")) is not None:
            return np.asarray(stored["session"].to_numpy())
        numbers = np.unique(numbered(self._sessions(block)["session_id"]))
        self.store(block, "sessions", pa.table({"session": numbers}))
        return numbers

    def repeated_sessions(self, blocks: Sequence[Block]) -> Iterator[tuple[Block, int]]:
        """Each of these blocks, with how many of its sessions an earlier block has too, in the same experiment."""
        for start in range(0, len(blocks), BLOCKS_AT_ONCE):
            own = {block: self._session_numbers(block) for block in blocks[start : start + BLOCKS_AT_ONCE]}
            repeats = dict.fromkeys(own, 0)
            for earlier in self.blocks[: self.blocks.index([*own][-1])]:
                known = own[earlier] if earlier in own else self._session_numbers(earlier)
                for block, numbers in own.items():
                    # Two ids can have one number, so only the ids themselves count.
                    if (
                        earlier.days < block.days
                        and (np.searchsorted(known, numbers) != np.searchsorted(known, numbers, "right")).any()
                    ):
                        repeats[block] += len(self._sessions(block).merge(self._sessions(earlier)))
            yield from repeats.items()

    def has(self, block: Block, name: str) -> bool:
        return _name(block, name) in self.names

    def load(self, block: Block, name: str) -> pa.Table | None:
        return sums.load(self._lake, _name(block, name)) if self.has(block, name) else None

    def store(self, block: Block, name: str, rows: pa.Table) -> None:
        with self._lake.locked():
            if self._lake.version(EXPERIMENT_FRAME) == self._version:  # or it may hold someone who was erased since
                sums.store(self._lake, _name(block, name), rows)
                self.names.add(_name(block, name))

    def drop_unused(self, used: Mapping[str, set[tuple[Block, str]]]) -> None:
        """Removes the sums of blocks that are gone and, of those whose names start with a key of `used`, all others."""
        kept, current = (
            {_name(*one) for own in used.values() for one in own},
            {block.fingerprint for block in self.blocks},
        )
        unused = {
            name
            for name in self.names - kept
            for fingerprint, _, own in [name.removeprefix(_OF_BLOCKS).partition("-")]
            if fingerprint not in current or own.startswith(tuple(used))
        }
        with self._lake.locked():
            if self._lake.version(EXPERIMENT_FRAME) == self._version:
                sums.remove(self._lake, sorted(unused))
                self.names -= unused

    def _sessions(self, block: Block) -> pd.DataFrame:
        rows = self._stored.scan(block.days).to_table(["session_id", "experiment"]).to_pandas()
        return rows.dropna(subset="session_id").drop_duplicates()

    def _blocks(self) -> Iterator[Block]:
        days = self.days.groupby("day").agg(
            rows=("rows", "sum"),
            **{name: (name, "min") for name in ("first_at", "first_entered_at")},
            **{name: (name, "max") for name in ("last_at", "last_entered_at")},
        )
        # A log with no times is stored under the day that it landed, and no block may begin before the last has ended.
        so_far = days["last_entered_at"].cummax().ffill().dt.floor("D")
        to_come = days["first_entered_at"][::-1].cummin().ffill()[::-1].shift(-1).dt.floor("D")
        may_end, start, before, fingerprint = (~(to_come <= so_far)).tolist(), 0, 0, _method()
        for place, rows in enumerate(accumulate(days["rows"].tolist())):
            if (rows - before >= BLOCK_ROWS and may_end[place]) or place == len(days) - 1:
                own = days[start : place + 1]
                fingerprint = digest(fingerprint, [*map(self._stored.fingerprint, own.index)])
                yield Block(tuple(own.index), fingerprint, own["first_at"].min(), own["last_at"].max(), rows - before)
                start, before = place + 1, rows


def drop_stale_sums(lake: Lake) -> None:
    """Leave no sums of rows that the lake no longer has. Call it under the lake's lock."""
    sums.drop_stale_days(lake)
    if names := [name for name in sums.stored_names(lake) if name.startswith(_OF_BLOCKS)]:
        if lake.has(EXPERIMENT_FRAME):
            Frame(lake).drop_unused({CHOICES: set()})
        else:
            sums.remove(lake, names)


def _name(block: Block, name: str) -> str:
    return f"{_OF_BLOCKS}{block.fingerprint}-{name}"


@cache
def _method() -> str:
    """The code itself, so that no change to it can meet the sums of another version."""
    package, folders = Path(__file__).parents[1], ("common", "measures", "stats", "results", "expectations")
    paths = [path for folder in folders for path in sorted((package / folder).glob("*.py"))]
    return digest([path.read_text(encoding="utf-8") for path in paths], version("pandas"))
