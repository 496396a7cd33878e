"""An experiment as it stood at a moment, in the estimator's terms."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netlift.common.values import digest
from netlift.measures.metrics import DIMENSIONS
from netlift.measures.score import PROFILES, score_sql
from netlift.results.outcomes import Outcome
from netlift.settings.schema import Settings
from netlift.stats.comparison import Comparison
from netlift.stats.selection import Tally
from netlift.stats.study import Floats, Study
from netlift.stats.units import Unit

SETTLING_TIME = timedelta(hours=24)
"""A session is counted whole, so it waits this long: otherwise the quick ones would be over-represented."""
MEASURES = (*DIMENSIONS, "cost_usd", "success")
SCORE_OF, VALUE_OF, IS_DUE = "score:", "value:", "due:"
"""Begin the names of the columns of a profile's score, a real outcome, and whether that is past its wait."""
Times = NDArray[np.datetime64]


@dataclass(frozen=True)
class Design:
    """What is estimated. The name None stands for all sessions, while no assignment is on record."""

    name: str | None
    profile: str
    formulas: dict[str, str]
    """The score of each profile."""
    outcomes: Mapping[str, Outcome]
    lead: str | None

    @classmethod
    def of(cls, name: str | None, settings: Settings, outcomes: Mapping[str, Outcome]) -> "Design":
        profiles = (*PROFILES, *settings.profiles)
        formulas = {one: score_sql(settings.model_copy(update={"profile": one}).weights) for one in profiles}
        return cls(
            name, settings.profile, formulas, outcomes, settings.outcome if settings.outcome in outcomes else None
        )

    @property
    def method(self) -> str:
        """Names the settings that stored sums depend on."""
        rules = {
            name: (one.rule.default, one.metric.direction, one.metric.is_causal) for name, one in self.outcomes.items()
        }
        return digest(self.profile, [*self.formulas.items()], rules)

    @property
    def columns(self) -> list[str]:
        """Those that are averaged."""
        return [*MEASURES, *(SCORE_OF + name for name in self.formulas), *(VALUE_OF + name for name in self.outcomes)]


class Counts(dict[str, Counter[str]]):
    """Counts of rows, by what is counted and then by a name, such as the arm. Those of more rows are the sum."""

    def __missing__(self, what: str) -> Counter[str]:
        return Counter()

    def __add__(self, other: "Counts") -> "Counts":
        return Counts({what: self[what] + other[what] for what in {*self, *other}})

    def of(self, what: str) -> int:
        return int(self[what].total())


class Sessions:
    """The rows that have begun: one for each session, or cells of them with `tallies` of the values that those hide."""

    def __init__(self, rows: pd.DataFrame, design: Design, tallies: pd.DataFrame | None = None) -> None:
        self.rows, self._design, self._tallies = rows, design, tallies
        named = rows.assign(
            outcome=rows[SCORE_OF + design.profile], unit=rows["cluster"], is_randomized=bool(design.name)
        )
        self.comparison = Comparison(replace(Study.of(named), is_randomized=bool(design.name)))

    def __getitem__(self, column: str) -> Floats:
        return np.asarray(self.rows[column].to_numpy(float))

    @cached_property
    def of_outcomes(self) -> dict[str, Comparison]:
        """Each real outcome has its own sessions."""
        study = self.comparison.study
        return {
            name: Comparison(
                replace(study, outcome=self[VALUE_OF + name], is_exposed=study.is_exposed & (self[IS_DUE + name] > 0))
            )
            for name in self._design.outcomes
        }

    def tallies(self, names: Mapping[str, str]) -> dict[str, Tally]:
        """Under each name, that of its column."""
        found: dict[str, dict[str, Any]] = {column: {} for column in names.values()}
        for (column, arm), own in () if self._tallies is None else self._tallies.groupby(["column", "arm"]):
            found.get(column, {})[arm] = own["value"].to_numpy(), own["sessions"].to_numpy()
        return {name: found[column] for name, column in names.items()}


class LastSessions:
    """Gives the same object again if nothing has begun or settled since, so that nothing is fitted again."""

    def __init__(self) -> None:
        self._last: tuple[object, Sessions] | None = None

    def unless_changed(self, choices: object, counts: Counts, make: Callable[[], Sessions]) -> Sessions:
        state = choices, [+counts[what] for what in ("begun", "exposed", "pending", "due")]
        if not self._last or self._last[0] != state:
            self._last = state, make()
        return self._last[1]


@dataclass(frozen=True, eq=False)
class Snapshot:
    design: Design
    sessions: Sessions
    unit: Unit
    """What is taken as independent."""
    counts: Counts
    first_draws: pd.DataFrame
    """Among others, each user's first in each arm."""
    since: date | None = None
    """The first day, if earlier sessions are left out."""

    @property
    def comparison(self) -> Comparison:
        return self.sessions.comparison

    @property
    def study(self) -> Study:
        return self.comparison.study

    @property
    def pending(self) -> int:
        return self.counts.of("pending")

    @property
    def refused(self) -> list[str]:
        """Stated covariates that the model causes."""
        return sorted(self.counts["refused"])


def times(column: pd.Series) -> Times:
    return column.dt.tz_convert(None).to_numpy("datetime64[us]")


def moment(time: datetime) -> np.datetime64:
    """`time` is in UTC."""
    return np.datetime64(time.replace(tzinfo=None), "us")
