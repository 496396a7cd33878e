"""The experiments of a frame, each as of any moment: from its rows or, where those are many, from its stored sums."""

from collections.abc import Mapping
from datetime import datetime
from typing import Protocol

import pandas as pd

from netlift.common.errors import InputError
from netlift.results.blocks import Frame
from netlift.results.outcomes import Outcome
from netlift.results.snapshot import Design, Snapshot
from netlift.results.summed import SummedExperiment
from netlift.results.whole import RecentSessions, WholeExperiment
from netlift.settings.schema import Settings


class Experiment(Protocol):
    def at(self, now: datetime) -> Snapshot: ...

    def single_days(self, now: datetime) -> pd.DataFrame:
        """Rows of `daily_estimates`, as if no guard withheld."""


class Experiments:
    """The name None stands for all sessions, while no assignment is on record."""

    def __init__(self, frame: Frame | pd.DataFrame, settings: Settings, outcomes: Mapping[str, Outcome] = {}) -> None:
        """Rows that are given as they are must be in order of time."""
        self._frame, self._settings, self._outcomes = frame, settings, outcomes
        if isinstance(frame, Frame):
            spans = frame.days[["experiment", "first_assigned_at", "last_assigned_at"]]
        else:
            spans = frame[["experiment", "assigned_at", "assigned_at"]]
        self._assigned = dict(iter(spans.set_axis(["name", "first", "last"], axis=1).groupby("name")))
        self._prepared: dict[str | None, Experiment] = {}
        if settings.experiment and settings.experiment not in self._assigned:
            names = ", ".join(self._assigned) or "none"
            raise InputError(f"No assignment names the experiment {settings.experiment!r}. The lake has: {names}.")

    def names(self, now: datetime) -> list[str | None]:
        """Those begun by then, the current one first: the one chosen in the settings, or the last to assign."""
        begun = {name: spans["last"][spans["first"] <= now] for name, spans in self._assigned.items()}
        last = {
            name: (name == self._settings.experiment, min(ends.max(), now)) for name, ends in begun.items() if len(ends)
        }
        return [*sorted(last, key=last.__getitem__, reverse=True)] or [None]

    def current(self, now: datetime) -> Snapshot:
        return self[self.names(now)[0]].at(now)

    def __getitem__(self, name: str | None) -> Experiment:
        if name not in self._prepared:
            frame, design = self._frame, Design.of(name, self._settings, self._outcomes)
            if isinstance(frame, Frame) and frame.blocks:
                self._prepared[name] = (SummedExperiment if name else RecentSessions)(frame, design)
            else:
                self._prepared[name] = WholeExperiment(frame.whole if isinstance(frame, Frame) else frame, design)
        return self._prepared[name]

    def drop_unused_sums(self) -> None:
        """Call it once the present has been asked for."""
        if isinstance(self._frame, Frame) and self._frame.names:
            summed = [one for one in self._prepared.values() if isinstance(one, SummedExperiment | RecentSessions)]
            self._frame.drop_unused({one.owner: one.used for one in summed})
