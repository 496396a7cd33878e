"""A large experiment, from the stored sums of its blocks. Only a block whose sums are missing is read."""

import json
from dataclasses import asdict, replace
from datetime import datetime
from itertools import accumulate, takewhile

import pandas as pd
import pyarrow as pa

from netlift.common.values import digest
from netlift.results.blocks import CHOICES, Block, Frame
from netlift.results.carried import joined
from netlift.results.rows import Choices, Rows, settled
from netlift.results.snapshot import Counts, Design, LastSessions, Sessions, Snapshot
from netlift.results.sums import Sums
from netlift.results.trends import single_days

KEPT_TOTALS = 4
"""Totals up to each of the last few blocks are kept, since outcomes mostly come late by days and not by months."""


class SummedExperiment:
    def __init__(self, frame: Frame, design: Design) -> None:
        self._frame, self._design, self._last = frame, design, LastSessions()
        self.owner = f"of-{digest(design.name)}"
        self.used: set[tuple[Block, str]] = set()
        """The stored sums that the last moment rests on."""
        self._choices: Choices | None = None
        self._total: tuple[str, Sums] | None = None
        self._sums: Sums
        self._open: dict[tuple[Block, str], Rows] = {}
        """The blocks in which some sessions are still waiting."""

    def at(self, now: datetime) -> Snapshot:
        frame, design, name = self._frame, self._design, f"{CHOICES}-{self.owner}"
        guess = self._choices or self._first_guess(name, now)
        choices, counts = settled(guess, lambda choices: self._summed(now, choices))
        if choices != guess or not frame.has(frame.blocks[0], name):
            frame.store(frame.blocks[0], name, pa.table({"choices": [json.dumps(asdict(choices))]}))
        self._choices, sums = choices, self._sums
        sessions = self._last.unless_changed(choices, counts, lambda: sums.sessions(design))
        return Snapshot(design, sessions, choices.unit, counts, sums.carried.draws)

    def single_days(self, now: datetime) -> pd.DataFrame:
        self.at(now)
        return joined(
            self._sums.days, *(self._days_of(rows, now, self._choices or Choices()) for rows in self._open.values())
        )

    def _first_guess(self, name: str, now: datetime) -> Choices:
        """A wrong one costs a pass over every block."""
        first = self._frame.blocks[0]
        if (stored := self._frame.load(first, name)) is not None:
            return Choices(**json.loads(stored["choices"][0].as_py()))
        rows = Rows(self._frame.rows(self._frame.blocks[-1]), self._design)
        return settled(rows.first_guess(), lambda choices: rows.counts(now, choices))[0]

    def _summed(self, now: datetime, choices: Choices) -> Counts:
        frame, design = self._frame, self._design
        blocks, method = frame.begun_by(now), digest(design.method, asdict(choices))
        states = [block.state(design, now) for block in blocks]
        names = [state and f"{self.owner}-{digest(method, state)}" for state in states]
        # The last block may still grow, so no total includes it.
        closed = [*takewhile(bool, names[: len(frame.blocks) - 1])]
        totals = [*accumulate(closed, lambda total, name: f"{self.owner}-total-{digest(total, name)}", initial="")][1:]
        total_blocks = [*zip(blocks, totals, strict=False)]
        self.used = {(block, name) for block, name in zip(blocks, names, strict=True) if name} | {
            *total_blocks[-KEPT_TOTALS:]
        }

        done, total = self._longest_total(total_blocks)
        was_open, self._open, size = self._open, {}, len(total.cells) if total else 0
        for place in range(done, len(blocks)):
            block, name = blocks[place], names[place]
            if name and (stored := frame.load(block, name)) is not None:
                sums = Sums.from_arrow(stored)
            else:
                rows = was_open.get((block, method)) or Rows(
                    frame.rows(block), design, total.carried if total else None
                )
                sums = Sums.of(rows, design, choices, now, block.days[-1])
                if name:
                    sums = replace(sums, days=self._days_of(rows, now, choices))
                    frame.store(block, name, sums.to_arrow())
                else:
                    self._open[block, method] = rows
            total = total + sums if total else sums
            is_kept = len(totals) - KEPT_TOTALS <= place < len(totals)
            if is_kept or (place < len(totals) and len(total.cells) > 2 * size):
                total = total.pooled(design)
                size = len(total.cells)
            if is_kept:
                frame.store(block, totals[place], total.to_arrow())
                self._total = block.fingerprint + totals[place], total
        assert total
        self._sums = total
        return total.counts

    def _longest_total(self, totals: list[tuple[Block, str]]) -> tuple[int, Sums | None]:
        """How many blocks it covers, and their sums."""
        for place, (block, name) in reversed([*enumerate(totals, 1)]):
            if self._total and self._total[0] == block.fingerprint + name:
                return place, self._total[1]
            if (stored := self._frame.load(block, name)) is not None:
                self._total = block.fingerprint + name, Sums.from_arrow(stored)
                return place, self._total[1]
        return 0, None

    def _days_of(self, rows: Rows, now: datetime, choices: Choices) -> pd.DataFrame:
        return single_days(self._design, Sessions(rows.begun(now, choices), self._design), now)
