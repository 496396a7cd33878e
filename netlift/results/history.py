"""Reads the dated sessions for results that need no experiment: only the days asked for, and only so many rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Any

import duckdb
import pandas as pd
import pyarrow.dataset as ds

from netlift.common.clock import today
from netlift.common.errors import InputError
from netlift.common.values import keyword
from netlift.lake.database import scratch
from netlift.lake.days import Days
from netlift.lake.delta import Lake
from netlift.lake.sums import day_sums
from netlift.lake.tables import SESSIONS
from netlift.measures.formats import USD
from netlift.measures.metrics import DIMENSIONS, SCORE, SUCCESS, Metric, causal_dimensions
from netlift.measures.outcomes import FROM_GIT
from netlift.measures.score import VERSION, score_sql
from netlift.results.carried import joined
from netlift.results.outcomes import no_such_outcome, read_outcomes
from netlift.results.snapshot import SETTLING_TIME
from netlift.settings.schema import Settings

RECENT_DAYS, TREND_DAYS = 180, 90
MOST_SESSIONS, MANY_USERS = 100_000, 5000
"""Of one side. Past it, the days' own ups and downs outweigh chance, so a sample loses next to nothing."""
COST = Metric("cost_usd", "Cost", "What a session cost", USD, "lower")
LABELS = ("model_id", "client_version", "source_format", "project", "task_type")

_DATED = "has_times and not is_orphan"
_DATED_BY_DAY = (
    f"select day, model_id, client_version, count(*) as sessions from fct_sessions where {_DATED} group by all"
)
_SCORED = f"{_DATED} and (score_version = {VERSION} or not has_transcript)"
_SETTLED = f"{_SCORED} and started_at <= $settled"
_STATED = "json_extract_string(case when json_valid(covariates) then covariates end, {})"

Span = tuple[date, date]
"""The first day and the last."""


@dataclass(frozen=True)
class DailyMean:
    day: date
    mean: float
    sessions: int


@dataclass(frozen=True)
class Split:
    """Two sides, by the values of a column or a covariate."""

    by: str
    control: list[str]
    candidate: list[str]


@dataclass(frozen=True)
class Sessions:
    rows: pd.DataFrame
    values: pd.DataFrame
    """A column for each metric."""
    sampled_from: int | None
    """How many there were, if these are a sample."""
    has_whole_users: bool


class History:
    """Make it with `history_of`. `lead` is the metric that was asked for, or else the settings' or the score."""

    def __init__(self, lake: Lake, settings: Settings, facts: duckdb.DuckDBPyConnection, outcome: str | None) -> None:
        self.lake, self.settings, self._facts, self._now = lake, settings, facts, datetime.now(UTC)
        self._stored = Days(lake, SESSIONS)
        self._days = [day for day in self._stored.days if day <= today()]
        self._asked, score = outcome and keyword(outcome), score_sql(settings.weights)
        # A row of a table that states no success has no score, and says nothing of completion either.
        self._columns = {name: f"case when ({score}) is not null then {name} end" for name in DIMENSIONS}
        self._columns |= {SCORE.name: score, SUCCESS.name: self._columns["task_completion"], COST.name: COST.name}
        is_real = self._asked and self._asked not in (SCORE.name, *DIMENSIONS)
        self.outcomes = read_outcomes(
            lake, settings.model_copy(update={"outcome": self._asked}) if is_real else settings
        )

    @cached_property
    def lead(self) -> Metric:
        name = self._asked or self.settings.outcome or SCORE.name
        own = {metric.name: metric for metric in (SCORE, SUCCESS, COST)} | DIMENSIONS
        outcome = self.outcomes.get(name)
        if outcome and (outcome.recorded or outcome.rule.default is not None):
            metric = outcome.metric
        elif name in own:
            self.outcomes.pop(name, None)
            metric = own[name]
        elif self._asked or not outcome:
            raise InputError(no_such_outcome(name, self.outcomes))
        else:
            metric = outcome.metric
        if not metric.is_causal:
            raise InputError(f"{name} exists only after something that the model brings about, so it cannot lead.")
        return metric

    @property
    def metrics(self) -> list[Metric]:
        """The leading one first."""
        real = [outcome.metric for outcome in self.outcomes.values() if outcome.metric.is_causal]
        others = [SCORE, *(DIMENSIONS[name] for name in causal_dimensions()), COST, *real]
        return list(({self.lead.name: self.lead} | {metric.name: metric for metric in others}).values())

    def is_asked(self, name: str) -> bool:
        """Whether a session may leave it unanswered."""
        return name in self.outcomes and name not in FROM_GIT and self.outcomes[name].rule.default is None

    def recent(self, days: int = RECENT_DAYS) -> Span:
        """The latest so many days that have sessions."""
        latest = self._days[-days:] or [today()]
        return latest[0], latest[-1]

    def days_in(self, span: Span) -> int:
        return sum(span[0] <= day <= span[1] for day in self._days)

    def daily_counts(self, columns: Sequence[str], span: Span) -> pd.DataFrame:
        """`sessions` by day and by the values of `model_id`, `client_version` or both, pending ones too."""
        query = f"select day, {', '.join(columns)}, sum(sessions)::bigint as sessions from days"
        self._facts.register("days", day_sums(self.lake, "dated", _DATED_BY_DAY, [self._stored]))
        return self._facts.execute(f"{query} where day between ? and ? group by all", span).df()

    def values_of(self, by: str, span: Span) -> list[str]:
        """The commonest first."""
        query = f"""
            select {_column(by)} as value from fct_sessions where {_SETTLED} and value is not null
            group by value order by count(*) desc, value
        """
        return list(self._read(query, span, path=_path(by))["value"])

    def daily_means(self) -> list[DailyMean]:
        span, last_start = self.recent(), self._now - SETTLING_TIME
        tables, rows, value = {SESSIONS: self._stored}, "fct_sessions", self._columns.get(self.lead.name)
        if outcome := self.outcomes.get(self.lead.name):
            tables |= {days.table: days for days in outcome.recorded.tables}
            recorded = f"select session_id, value, true as has_row from ({outcome.recorded.query})"
            rows += f" left join ({recorded}) using (session_id)"
            value = "value" if outcome.rule.default is None else f"if(has_row, value, {outcome.rule.default!r}::double)"
            last_start = min(last_start, outcome.last_start(self._now))

        def means(condition: str) -> str:
            sums = f"avg({value}) as mean, count({value}) as sessions"
            return f"select day, {sums} from {rows} where {condition} group by day"

        # A session starts on its day, so all of the days before this one are settled.
        waiting = last_start.date()
        whole = day_sums(self.lake, "means", means(_SCORED), [*tables.values()]).to_pandas(date_as_object=False)
        whole = whole[whole["day"].between(pd.Timestamp(span[0]), pd.Timestamp(min(span[1], waiting - timedelta(1))))]
        last = [waiting] if span[0] <= waiting <= span[1] else []
        for table, stored in tables.items():
            self._facts.register(table.name, stored.scan(last))
        days = joined(whole, self._facts.execute(means(_SETTLED), {"settled": last_start}).df())
        found = sorted((day.date(), mean, int(sessions)) for day, mean, sessions in days.to_numpy() if sessions)
        return [DailyMean(*day) for day in found[-TREND_DAYS:]]

    def sessions(
        self, span: Span, sides: date | Split, metrics: Sequence[Metric], *, with_pending: bool = False
    ) -> Sessions:
        """In a fixed random order. A date starts the second side."""
        side, given = "day >= $at", dict[str, Any](at=sides)
        if isinstance(sides, Split):
            value = _column(sides.by)
            side = f"case when {value} in $candidate then true when {value} in $control then false end"
            given = {"control": sides.control, "candidate": sides.candidate, "path": _path(sides.by)}
        if with_pending:
            given["settled"] = self._now
        elif lead := self.outcomes.get(self.lead.name):
            given["settled"] = min(lead.last_start(self._now), self._now - SETTLING_TIME)
        chosen = f"from (select *, {side} as is_after from fct_sessions where {_SETTLED}) where is_after is not null"
        counts = "count(*) filter (not is_after), count(*) filter (is_after), approx_count_distinct(user_id)"
        before = after = users = 0
        if self._of_days(span).count_rows() > MOST_SESSIONS:
            before, after, users = map(int, self._read(f"select {counts} {chosen}", span, **given).iloc[0])
        if is_sampled := max(before, after) > MOST_SESSIONS:
            # Whole users where there are many, so that each can still be compared with themselves.
            unit = "coalesce(user_id, session_id)" if users > MANY_USERS else "session_id"
            chosen += f" and hash({unit}) / pow(2, 64) * if(is_after, {after}, {before}) < {MOST_SESSIONS}"
        own = [metric.name for metric in metrics if metric.name not in self.outcomes]
        rows = self._read(
            f"""
            select day, is_after, session_id, started_at, user_id, {", ".join(LABELS)}, covariates,
                difficulty::double as difficulty, {_STATED.format("'$.difficulty'")} as stated_difficulty,
                {"".join(f"({self._columns[name]})::double as {name}, " for name in own)}
            {chosen} order by hash(session_id)
            """,
            span,
            **given,
        )
        real = {metric.name: self._real(metric.name, rows) for metric in metrics if metric.name in self.outcomes}
        values = pd.DataFrame({name: rows.pop(name) for name in own} | real)
        return Sessions(rows, values, before + after if is_sampled else None, not is_sampled or users > MANY_USERS)

    def is_due(self, name: str, rows: pd.DataFrame) -> pd.Series:
        """Whether each session has waited for as long as that metric takes."""
        return rows["started_at"] <= (self.outcomes[name].last_start(self._now) if name in self.outcomes else self._now)

    def _real(self, name: str, rows: pd.DataFrame) -> pd.Series:
        return self.outcomes[name].of(rows).where(self.is_due(name, rows))

    def _of_days(self, span: Span) -> ds.Dataset:
        return self._stored.scan(day for day in self._stored.days if span[0] <= day <= span[1])

    def _read(self, query: str, span: Span, **given: Any) -> pd.DataFrame:
        self._facts.register(SESSIONS.name, self._of_days(span))
        given = {"settled": self._now - SETTLING_TIME} | given
        return self._facts.execute(query, {name: value for name, value in given.items() if f"${name}" in query}).df()


@contextmanager
def history_of(lake: Lake, settings: Settings, outcome: str | None = None) -> Iterator[History]:
    lake.scan(SESSIONS, days=())  # says so if there is no lake, before the lock would begin one
    with lake.locked(), scratch() as facts:
        yield History(lake, settings, facts, outcome)


def daily_means(lake: Lake, settings: Settings) -> tuple[Metric, list[DailyMean]]:
    """The leading metric, and its raw mean on each of the last 90 days that have it."""
    with history_of(lake, settings) as history:
        return history.lead, history.daily_means()


def _column(by: str) -> str:
    return by if by in LABELS else _STATED.format("$path")


def _path(covariate: str) -> str:
    return f'$."{keyword(covariate)}"'
