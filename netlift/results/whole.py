"""An experiment that is estimated from its sessions themselves."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import pandas as pd
import pyarrow as pa

from netlift.common.values import digest
from netlift.lake.tables import DAILY_ESTIMATES
from netlift.results.blocks import Block, Frame
from netlift.results.carried import joined
from netlift.results.rows import Rows, settled
from netlift.results.snapshot import Design, LastSessions, Sessions, Snapshot
from netlift.results.trends import single_days

OBSERVED_DAYS, OBSERVED_ROWS = 60, 100_000


class WholeExperiment:
    def __init__(self, frame: pd.DataFrame, design: Design) -> None:
        self._design, self._rows, self._last = design, Rows(frame, design), LastSessions()
        self._choices = self._rows.first_guess()

    def at(self, now: datetime) -> Snapshot:
        rows, design = self._rows, self._design
        self._choices, counts = settled(self._choices, lambda choices: rows.counts(now, choices))
        choices = self._choices
        sessions = self._last.unless_changed(choices, counts, lambda: Sessions(rows.begun(now, choices), design))
        return Snapshot(design, sessions, choices.unit, counts, rows.draws(choices))

    def single_days(self, now: datetime) -> pd.DataFrame:
        return single_days(self._design, self.at(now).sessions, now)


class RecentSessions:
    """A large lake with no assignments. Each session is judged by a model of all the others, so none can be summed.

    The estimate therefore rests on the latest blocks, and a single day's on its own block.
    """

    owner = "observed"

    def __init__(self, frame: Frame, design: Design) -> None:
        self._frame, self._design = frame, design
        self.used: set[tuple[Block, str]] = set()
        self._recent: tuple[Sequence[Block], WholeExperiment] | None = None

    def at(self, now: datetime) -> Snapshot:
        blocks = _latest(self._frame.begun_by(now), now)
        if not self._recent or self._recent[0] != blocks:
            self._recent = blocks, WholeExperiment(self._frame.rows_of(blocks), self._design)
        snapshot = self._recent[1].at(now)
        return snapshot if blocks[0] == self._frame.blocks[0] else replace(snapshot, since=blocks[0].days[0])

    def single_days(self, now: datetime) -> pd.DataFrame:
        self.used = set()
        return joined(*(self._days_of(block, now) for block in self._frame.begun_by(now)))

    def _days_of(self, block: Block, now: datetime) -> pd.DataFrame:
        frame, design, state = self._frame, self._design, block.state(self._design, now)
        name = f"{self.owner}-{digest(design.method, state)}"
        self.used.add((block, name))
        if state and (stored := frame.load(block, name)) is not None:
            return stored.to_pandas()
        days = WholeExperiment(frame.rows(block), design).single_days(now)
        if state:
            frame.store(block, name, pa.Table.from_pandas(days, DAILY_ESTIMATES.schema, preserve_index=False))
        return days


def _latest(blocks: Sequence[Block], now: datetime) -> Sequence[Block]:
    """The fewest that have so many days and so many rows by then."""
    rows, since = 0, min(blocks[-1].days[-1], now.date()) - timedelta(OBSERVED_DAYS)
    for first in reversed(range(1, len(blocks))):
        rows += blocks[first].rows if blocks[first].last_at <= now else 0
        if rows >= OBSERVED_ROWS and blocks[first - 1].days[-1] <= since:
            return blocks[first:]
    return blocks
