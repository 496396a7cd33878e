"""What matching found for each day. It is kept, so that a run matches only the days that new data can touch.

A day's record has stamps of the rows that it was found from. What has changed since is worked out from those, so there
is no mark that a crash could lose, and without the records every day is matched again.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

import duckdb
import pyarrow as pa
from pydantic import TypeAdapter, ValidationError

from netlift.common.storage import reaching
from netlift.common.values import digest
from netlift.facts.known_users import KnownUsers
from netlift.facts.matching import VERSION, Matching
from netlift.facts.periods import Draw, Period, Periods
from netlift.facts.scope import Scope
from netlift.ingest.erasures import expired_days
from netlift.lake.days import by_day
from netlift.lake.delta import Lake
from netlift.lake.layout import MATCHED, MATCHED_DAYS, PSEUDONYM_KEY
from netlift.settings.schema import Settings


@dataclass
class MatchedDay:
    stamp: str
    """Of the day's rows in the session index, the assignment log and the expired assignments."""
    users_stamp: str
    """Of its assignments that name only a user, and so can reach any later day."""
    known_stamp: str | None = None
    """From `KnownUsers`, if an assignment and its session name different users."""
    neighbours: list[date] = field(default_factory=list)
    """The other days that have one of its ids."""
    arms: dict[str, int] = field(default_factory=dict)
    turns: list[Draw] = field(default_factory=list)
    looks_back: bool = False
    ambiguous_ids: list[str] = field(default_factory=list)
    fingerprint: str | None = None
    """Of all that the day is built from. None if that is nothing."""


Days = dict[date, MatchedDay]
_EMPTY = MatchedDay("0", "0")
_STORED = TypeAdapter(tuple[str, Days])

# The columns of `MatchedDay`, by day.
_FOUND = {
    "neighbours": """
        with named as (
            select id, day from logged_ids join sessions using (session_id)
            union select session_id, day from draws where session_id is not null
        ),
        shared as (select distinct list(day order by day) as days from named group by id having count(*) > 1),
        pairs as (select day, unnest(days) as other from (select unnest(days) as day, days from shared))
        select day, list(distinct other order by other) from pairs where other != day group by day
    """,
    "ambiguous_ids": """
        select day, list(distinct logged_id order by logged_id) from standing
        where is_ambiguous and not is_expired group by day
    """,
    "fingerprint": """
        select day, cast(sum(part) as text)
        from (
            select day, fingerprint as part from sessions
            union all
            select day, md5_number_lower(concat_ws(' ', session_id, assignment_id, model_id, is_users)) from matches
            union all
            select day, md5_number_lower(concat_ws('|', *columns(*))) from assignments where not is_frozen
        )
        group by day
    """,
}


class MatchedDays:
    """Make and use it under the lake's lock. Making it brings `days` up to date."""

    def __init__(self, lake: Lake, settings: Settings) -> None:
        self._lake, self._settings = lake, settings
        self._scope, self._known = Scope(lake), KnownUsers(lake)
        self._matching: Matching | None = None
        self._covered: set[date] = set()
        self._is_kept = _can_be_kept(self._scope, expired_days(lake))
        self._stamps = _stamps(self._scope)
        self.days: Days = _stored(lake, settings) if self._is_kept else {}
        if stale := self._stale_days():
            self._match(stale)
            if self._is_kept:
                _store(lake, settings, self.days)

    def matching_of(self, days: Collection[date]) -> Matching:
        """Its tables are right for these days, and may have other days' rows that are not."""
        if self._matching is None or not {*days} & self.days.keys() <= self._covered:
            self._match({*days})
        assert self._matching
        return self._matching

    def _stale_days(self) -> set[date]:
        before = self.days
        every = before.keys() | self._stamps.keys()
        changed = _changed(before, self._stamps)
        if changed == every:
            return every
        if changed:
            in_doubt = [day for day, found in before.items() if found.known_stamp]
            changed |= {day for day, stamp in self._known.stamps(in_doubt).items() if stamp != before[day].known_stamp}
        # A row that is gone can no longer show what it was linked with.
        self._scope.add(changed.union(*(before.get(day, _EMPTY).neighbours for day in changed)))
        reassigned = (
            day for day in changed if before.get(day, _EMPTY).users_stamp != self._stamps.get(day, _EMPTY).users_stamp
        )
        since = min(reassigned, default=date.max)
        return changed | self._scope.days_reached() | {day for day in every if day >= since}

    def _match(self, days: set[date]) -> None:
        """These days, or else the whole lake."""
        if self._is_kept and not days >= self._stamps.keys():
            self._scope.add(days)
            if not self._scope.is_whole and self._match_beside({d: v for d, v in self.days.items() if d not in days}):
                return
        self._scope.is_whole = True
        self._match_beside({})

    def _match_beside(self, kept: Days) -> bool:
        """Matches all other days, and returns whether that leaves these as they are. If not, it changes nothing."""
        matching, names = (
            Matching(self._lake, self._settings, self._scope.rows(), self._known),
            self._settings.model_names,
        )
        draws = matching.in_time_order()
        of_day = by_day(draws)
        days = (self._stamps.keys() | of_day.keys()) - kept.keys()
        stamps = {day: self._stamps.get(day, _EMPTY) for day in days}
        found = {day: MatchedDay(one.stamp, one.users_stamp) for day, one in stamps.items()}
        for day in days & of_day.keys():
            found[day].arms = dict(Counter(of_day[day]["model_id"].to_pylist()))
        periods, placed = Periods(_arms([*kept.values(), *found.values()]), names), list[Period | None]()
        for day in sorted(kept.keys() | of_day.keys()):
            if day in found:
                today = periods.place(_draws(of_day[day]))
                found[day].turns, found[day].looks_back = today.turns, today.looks_back
                placed += today.periods
            else:
                periods.replay(kept[day].turns if day in kept else ())
                placed += [None] * len(of_day.get(day, ()))
        if kept and not _leaves_alone(kept, self.days, found, periods, names):
            return False
        matching.assign(draws, placed, periods.arm_named)
        _fill_in(found, matching.db)
        for day, stamp in self._known.stamps(matching.days_in_doubt() & days).items():
            found[day].known_stamp = stamp
        self.days, self._matching, self._covered = dict(sorted((kept | found).items())), matching, {*days}
        return True


def unchanged_days(lake: Lake, settings: Settings) -> Days:
    """Without matching anything: the records of the days whose own rows are still those that were matched."""
    stamps = _stamps(Scope(lake))
    return {day: one for day, one in _stored(lake, settings).items() if one.stamp == stamps.get(day, _EMPTY).stamp}


def current_days(lake: Lake, settings: Settings) -> Days | None:
    """Every day's record, unless some day has to be matched again."""
    scope, stored = Scope(lake), _stored(lake, settings)
    is_current = _can_be_kept(scope, expired_days(lake)) and not _changed(stored, _stamps(scope))
    return stored if is_current else None


def forget_ambiguous_ids(lake: Lake, settings: Settings, days: Collection[date]) -> None:
    """They are as they were logged, and so must expire with their days. Those are then matched again."""
    stored = _stored(lake, settings)
    lake.remove(lake.own_files(MATCHED))
    for day in stored.keys() & days:
        stored[day].ambiguous_ids, stored[day].stamp = [], ""
    _store(lake, settings, stored)


def _can_be_kept(scope: Scope, expired: set[date]) -> bool:
    # What came late for an expired day depends on what is published and on the erasure list, which have no stamps.
    has_late_draws = not expired.isdisjoint(scope.log.summary("days")["day"].to_pylist())
    return scope.index.is_summarised and scope.log.is_summarised and not has_late_draws


def _changed(before: Days, now: Days) -> set[date]:
    return {day for day in before.keys() | now.keys() if before.get(day, _EMPTY).stamp != now.get(day, _EMPTY).stamp}


def _basis(lake: Lake, settings: Settings) -> str:
    return digest(VERSION, settings.model_names, lake.get(PSEUDONYM_KEY))


def _stored(lake: Lake, settings: Settings) -> Days:
    with reaching(lake.url), suppress(FileNotFoundError, ValidationError):
        basis, days = _STORED.validate_json(lake.get(MATCHED_DAYS))
        return days if basis == _basis(lake, settings) else {}
    return {}


def _store(lake: Lake, settings: Settings, days: Days) -> None:
    with lake.locked():
        lake.put(MATCHED_DAYS, _STORED.dump_json((_basis(lake, settings), days)))


def _stamps(scope: Scope) -> Days:
    """A record with nothing but the stamps, for each day that has rows."""
    rows, users = Counter[date](), Counter[date]()
    for row in (row for table in (scope.index, *scope.draws) for row in table.summary("days").to_pylist()):
        if row["stamp"]:
            rows[row["day"]] += int(row["stamp"])
            users[row["day"]] += int(row.get("users_stamp") or 0)
    return {day: MatchedDay(str(rows[day]), str(users[day])) for day in rows}


def _leaves_alone(kept: Days, before: Days, found: Days, periods: Periods, names: Mapping[str, str]) -> bool:
    """Whether the kept days' periods and arms are what they were, and the others' could be told without them."""
    if any(day.looks_back for day in found.values()):
        return False
    last_kept, last_looking_back = max(kept), max((day for day in kept if kept[day].looks_back), default=date.min)
    for day in (before.keys() | found.keys()) - kept.keys():
        turns_before, turns = (days[day].turns if day in days else [] for days in (before, found))
        if day < last_looking_back or (day < last_kept and turns != turns_before):
            return False
    earlier = Periods(_arms(before.values()), names)
    earlier.replay(turn for day in sorted(before) for turn in before[day].turns)
    return earlier.outline() <= periods.outline()


def _arms(days: Iterable[MatchedDay]) -> Counter[str]:
    arms = Counter[str]()
    for day in days:
        arms.update(day.arms)
    return arms


def _draws(rows: pa.Table) -> Iterator[tuple[str, Draw]]:
    for batch in rows.to_batches(2**16):
        users, *texts, weights = (
            batch[name].fill_null("").to_pylist()
            for name in ("user_id", "experiment", "stratum", "period", "model_id", "weights")
        )
        yield from zip(users, zip(*texts, batch["probability"].to_pylist(), weights, strict=True), strict=True)


def _fill_in(found: Days, db: duckdb.DuckDBPyConnection) -> None:
    for name, query in _FOUND.items():
        for day, value in db.sql(query).fetchall():
            if day in found:
                setattr(found[day], name, value)
