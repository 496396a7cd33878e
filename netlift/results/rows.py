"""An experiment's part of some days of the frame: prepared once, and then cut off at any moment."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from netlift.common.values import common_spellings
from netlift.measures.score import scores
from netlift.results.carried import DRAW_COLUMNS, Carried, joined, telling
from netlift.results.covariates import HISTORY, Stated, is_text, of_request, of_unit, past_of
from netlift.results.snapshot import IS_DUE, MEASURES, SCORE_OF, SETTLING_TIME, VALUE_OF, Counts, Design, moment, times
from netlift.stats.study import PREFIX, Codes, Flags, Floats
from netlift.stats.units import ObservationalUnits, RandomizedUnits, Unit, numbered, unit_shown

CLOCK_SKEW = timedelta(hours=1)


@dataclass(frozen=True)
class Choices:
    """What is settled over all of an experiment's rows, and must be known before any can be summed."""

    unit: Unit = "session"
    arms: dict[str, str] = field(default_factory=dict)
    task_types: dict[str, str] = field(default_factory=dict)
    """The spellings that give way to a commoner one."""
    texts: list[str] = field(default_factory=list)
    """The stated covariates that are not numbers."""

    @classmethod
    def shown_by(cls, counts: Counts) -> "Choices":
        """The counts depend on the choices that they were made under, but each choice only on those before it."""
        texts = [name for name, values in (+counts["values"]).items() if is_text(values, counts["numbers"][name])]
        return cls(unit_shown(counts["unit"]), _rarer(counts["arms"]), _rarer(counts["task types"]), sorted(texts))


def settled(guess: Choices, counts_under: Callable[[Choices], Counts]) -> tuple[Choices, Counts]:
    """The choices that their own counts bear out, with those counts."""
    while (shown := Choices.shown_by(counts := counts_under(guess))) != guess:
        guess = shown
    return guess, counts


class Rows:
    """`frame` is in order of time. `carried` has what the days before it left."""

    def __init__(self, frame: pd.DataFrame, design: Design, carried: Carried | None = None) -> None:
        self._design = design
        entered_at = frame["started_at"].where(frame["has_times"], frame["assigned_at"])
        frame = frame.assign(
            entered_at=entered_at,
            begun_at=entered_at.fillna(frame["started_at"]),
            session=pd.factorize(frame["session_id"])[0],
            user=np.where(frame["user_id"].isna(), -1, numbered(frame["user_id"])),
        )
        is_logged = frame["has_log"] & ~frame["session"].duplicated()
        is_own = frame["experiment"] == design.name if design.name else is_logged
        is_named = frame["model_id"].notna()
        self._nameless = times(frame["begun_at"][is_own & ~is_named])
        others = frame.loc[
            is_logged & ~frame["session"].isin(frame["session"][is_own]),
            ["begun_at", "has_times", "first_served_model"],
        ]
        self._others_began, self._others_model = (
            times(others["begun_at"]),
            pd.Categorical(others["first_served_model"].fillna("unknown")),
        )
        self._others_day = _days(others["begun_at"].where(others["has_times"]))
        rows = frame if (is_own & is_named).all() else frame[is_own & is_named].reset_index(drop=True)
        self._rows = rows = rows.assign(draw=numbered(rows["assignment_id"]) if design.name else -1)
        self.past, self._carried = past_of(frame), carried and carried.of(rows["user"])
        self._start = len(self._carried.draws) if self._carried else 0
        self._assigned_at, self._begun_at, self._entered_at = (
            times(rows[name]) for name in ("assigned_at", "begun_at", "entered_at")
        )
        self._has_log, self._day = rows["has_log"].to_numpy(bool), _days(rows["begun_at"])
        self._is_users, self._segment = rows["is_users_assignment"].to_numpy(bool), pd.Categorical(rows["stratum"])
        self._is_late = (rows["has_times"] & (rows["assigned_at"] > rows["started_at"] + CLOCK_SKEW)).to_numpy(bool)
        self._has_transcript = _floats(rows["has_transcript"])
        self._spellings = {
            what: Counter[str](rows[column].value_counts().to_dict())
            for what, column in (("arms", "model_id"), ("task types", "task_type"))
        }
        self._measures = {name: _floats(rows[name]) for name in MEASURES}
        self._measures |= {SCORE_OF + name: _floats(values) for name, values in scores(rows, design.formulas).items()}
        for name, outcome in design.outcomes.items():
            self._measures[VALUE_OF + name] = _floats(outcome.of(rows).where(rows["has_log"]))
        self._spelled: _Spelled | None = None
        self._columns: tuple[Choices, pd.DataFrame, pd.DataFrame] | None = None

    def first_guess(self) -> Choices:
        return Choices.shown_by(Counts(self._spellings))

    def counts(self, now: datetime, choices: Choices) -> Counts:
        is_begun, is_exposed, is_due = self._state(now)
        spelled, has_started = self._spelled_as(choices), self._has_log & (self._begun_at <= moment(now))
        is_other, stated = self._others_began <= moment(now), spelled.stated(choices.unit)
        is_observed = is_exposed & ~np.isnan(self._measures[SCORE_OF + self._design.profile])
        totals = {
            "begun": is_begun,
            "exposed": is_exposed,
            "pending": has_started & ~is_exposed,
            "nameless": self._nameless <= moment(now),
            "from tables": is_begun & (self._has_transcript == 0),
            "transcripts": is_begun & (self._has_transcript == 1),
            "assigned late": is_begun & self._is_late,
        }
        return Counts(
            self._spellings
            | {what: Counter({"": int(flags.sum())}) for what, flags in totals.items()}
            | dict(zip(("values", "numbers"), stated.kinds(self._start), strict=True))
            | {
                "unit": spelled.units.evidence(np.concatenate([np.zeros(self._start, bool), is_begun])),
                "refused": Counter(stated.refused),
                "due": Counter({name: int((is_exposed & due).sum()) for name, due in is_due.items()}),
                "waiting": Counter(
                    {name: int((is_begun & self._has_log & ~(is_exposed & due)).sum()) for name, due in is_due.items()}
                ),
                "observed by day": _by(self._day, is_observed),
                "logged by day": _by(self._day, has_started),
                "logged by segment": _by(self._segment, has_started),
                "others by day": _by(self._others_day, is_other),
                "others by model": _by(self._others_model, is_other),
                "with no log": _by(spelled.arm, is_exposed & ~self._has_log),
                "served by another": _by(spelled.arm, is_begun & spelled.is_served_by_another),
            }
        )

    def begun(self, now: datetime, choices: Choices) -> pd.DataFrame:
        """As `Sessions` takes them. A cluster or a stratum has the same number in every block."""
        is_begun, is_exposed, is_due = self._state(now)
        rows = self._prepared(choices)[0].assign(
            is_exposed=is_exposed, **{IS_DUE + name: due for name, due in is_due.items()}
        )
        return rows if is_begun.all() else rows[is_begun].reset_index(drop=True)

    def draws(self, choices: Choices) -> pd.DataFrame:
        """Those to carry on."""
        return self._prepared(choices)[1]

    def _state(self, now: datetime) -> tuple[Flags, Flags, dict[str, Flags]]:
        """Which rows have begun, which are settled sessions, and which are past each outcome's wait."""
        is_begun = (self._begun_at <= moment(now)) | (bool(self._design.name) & (self._assigned_at <= moment(now)))
        # A log with no times is a finished record, with nothing to wait for.
        is_settled = is_begun & ~(self._entered_at > moment(now - SETTLING_TIME))
        outcomes = self._design.outcomes
        is_due = {name: ~(self._entered_at > moment(one.last_start(now))) for name, one in outcomes.items()}
        return is_begun, is_settled & (self._has_log | ~self._is_users), is_due

    def _spelled_as(self, choices: Choices) -> "_Spelled":
        if not self._spelled or self._spelled.spellings != choices.arms:
            self._spelled = _Spelled(self._rows, choices.arms, self._carried, is_randomized=bool(self._design.name))
        return self._spelled

    def _prepared(self, choices: Choices) -> tuple[pd.DataFrame, pd.DataFrame]:
        if not self._columns or self._columns[0] != choices:
            self._columns = choices, *self._prepare(choices)
        return self._columns[1:]

    def _prepare(self, choices: Choices) -> tuple[pd.DataFrame, pd.DataFrame]:
        spelled, start, carried, is_randomized = (
            self._spelled_as(choices),
            self._start,
            self._carried,
            bool(self._design.name),
        )
        draws, clusters = spelled.draws, spelled.units.of(choices.unit)
        units = pd.factorize(clusters)[0]
        rows = self._rows.assign(task_type=_respelled(self._rows["task_type"], choices.task_types))
        known = of_unit(
            draws, units, joined(carried.past, self.past) if carried else self.past, carried and carried.draws
        )
        stated = {
            name: values.array[start:] for name, values in spelled.stated(choices.unit).columns(choices.texts).items()
        }
        covariates = stated | of_request(rows) | {name: values.array[start:] for name, values in known.items()}
        columns = {
            "arm": spelled.arm,
            "task_type": rows["task_type"].astype("category"),
            "stratum": self._strata(draws, units)[start:],
            "cluster": clusters[start:],
            "weights": rows["weights"].astype("category") if is_randomized else None,
            "entered_at": rows["entered_at"],
        }
        if is_randomized:
            columns["is_alone"] = ~self._is_users & ((choices.unit == "session") | (rows["user"] < 0))
        else:
            columns["tool"] = rows["source_format"].astype("category")
        columns |= self._measures | {PREFIX + name: values for name, values in covariates.items()}
        kept = telling(draws) if is_randomized else draws.index[:0]
        kept = kept[kept >= start]
        return pd.DataFrame(columns, rows.index, copy=False), draws.loc[kept].join(known.loc[kept, HISTORY])

    def _strata(self, draws: pd.DataFrame, units: Codes) -> Codes:
        if not self._design.name:
            # Weeks begin on Monday, and day 0 was a Thursday.
            weeks = (self._begun_at.astype("datetime64[D]").astype(np.int64) + 3) // 7
            return np.where(draws["has_times"], weeks, 0) * 2 + (self._has_transcript == 1)
        now = numbered(draws["period"], draws["stratum"])
        # A user who keeps an arm was drawn with the shares of their first period, whatever they are now.
        return numbered(now[~pd.Index(units).duplicated()][units], now)


class _Spelled:
    """The draws, after those that were carried, with one spelling for each arm."""

    def __init__(
        self, rows: pd.DataFrame, spellings: dict[str, str], carried: Carried | None, *, is_randomized: bool
    ) -> None:
        self.spellings, self._is_randomized, self._stated = spellings, is_randomized, dict[Unit, Stated]()
        arm = _respelled(rows["model_id"], spellings)
        self.arm, self.draws = pd.Categorical(arm), rows.assign(arm=arm)[DRAW_COLUMNS]
        if carried:
            self.draws = joined(self.draws[:0], carried.draws[DRAW_COLUMNS], self.draws)
        served, planned = rows["first_served_model"], rows["planned_model"].astype("str").fillna(arm)
        self.is_served_by_another = (served.notna() & (served.str.lower() != planned.str.lower())).to_numpy(bool)

    @cached_property
    def units(self) -> RandomizedUnits | ObservationalUnits:
        return RandomizedUnits(self.draws) if self._is_randomized else ObservationalUnits(self.draws)

    def stated(self, unit: Unit) -> Stated:
        # People pick a model for each session, by what that session is like.
        unit = unit if self._is_randomized else "session"
        if unit not in self._stated:
            self._stated[unit] = Stated(self.draws, pd.factorize(self.units.of(unit))[0])
        return self._stated[unit]


def _rarer(counts: Counter[str]) -> dict[str, str]:
    return {name: commonest for name, commonest in common_spellings(counts).items() if name != commonest}


def _respelled(names: pd.Series, spellings: dict[str, str]) -> pd.Series:
    return (names.map(spellings).fillna(names) if spellings else names).astype("str")


def _days(moments: pd.Series) -> pd.Categorical:
    """Where there is no time, the day's name is empty."""
    codes, days = pd.factorize(moments.dt.floor("D"), use_na_sentinel=False)
    return pd.Categorical.from_codes(codes, ["" if pd.isna(day) else str(day.date()) for day in days])


def _by(names: pd.Categorical, is_counted: Flags) -> Counter[str]:
    counts = np.bincount(names.codes[is_counted & (names.codes >= 0)]).tolist()
    return Counter({name: count for name, count in zip(names.categories.tolist(), counts, strict=False) if count})


def _floats(column: pd.Series) -> Floats:
    return column.to_numpy(float, na_value=np.nan)
