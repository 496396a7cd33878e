"""Finds all that the lake holds of what the erasure list names. It changes nothing but the list in memory."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import reduce
from operator import or_
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from netlift.common.identity import Record, without_suffix
from netlift.facts.matching import Matching
from netlift.ingest.erasures import Erasures, Reason
from netlift.ingest.evidence import EVIDENCE
from netlift.ingest.ledger import Ledger, contents_of
from netlift.ingest.outcome_log import erased_outcome_ids
from netlift.lake.delta import Lake
from netlift.lake.run import Run
from netlift.lake.tables import ASSIGNMENTS, SESSION_INDEX, SESSIONS, TEXT, Table
from netlift.privacy.pseudonyms import stand_in

Row = dict[str, Any]
_PLACE = ["source_id", "version", "transcript", "corrected_in", "corrected_by"]
_DRAWS = """
    select
        source_id, experiment, logged_id as session_id, logged_user as user_id, model_id, assigned_at,
        user_id as pseudonym, draws.session_id as kept_id, matched, day, standing_id
    from draws left join (select row, assignment_id as standing_id from standing) using (row)
"""


@dataclass
class Found:
    sessions: set[str] = field(default_factory=set)
    """The stand-ins of the erased sessions, by which the index and the published tables agree."""
    assignments: int = 0
    sources: dict[str, bool] = field(default_factory=dict)
    """For each landed file that holds something erased or expired, whether it holds anything else."""
    assignment_ids: set[str] = field(default_factory=set)
    outcome_ids: list[str] = field(default_factory=list)
    published_sessions: set[str] = field(default_factory=set)
    published_users: set[str] = field(default_factory=set)
    published_days: set[date] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.sessions or self.assignments or self.sources or self.published_days or self.outcome_ids)

    def is_in(self, table: Table) -> pc.Expression:
        """Picks a table's erased rows."""
        erased = {
            "session_id": self.published_sessions,
            "assignment_id": self.assignment_ids,
            "user_id": self.published_users,
        }
        return reduce(or_, (pc.field(key).isin(pa.array([*erased[key]], TEXT)) for key in table.erasure_keys))


@dataclass
class Stored:
    """A session's rows in the index, or one row that is part of no session."""

    name: str
    rows: list[Row] = field(default_factory=list)
    drafts: list[Row] = field(default_factory=list)
    """The rows that these have corrected."""

    _records: list[Record] | None = None

    def records(self, erasures: Erasures) -> list[Record]:
        """Of `rows`. Hashing them is most of a survey's time."""
        if self._records is None:
            self._records = [*map(erasures.record, self.rows)]
        return self._records

    @property
    def day(self) -> date:
        return self.rows[0]["day"]

    @property
    def is_in_doubt(self) -> bool:
        return any(row["doubt"] for row in self.rows) or not self.rows[0]["session_id"]

    @property
    def ended_at(self) -> datetime:
        return max(row["ended_at"] for row in (*self.rows, *self.drafts))

    def list_as(self, reason: Reason, erasures: Erasures, *others: Record) -> None:
        erasures.add_session(reason, self.name, [*self.records(erasures), *others], self.ended_at)
        for draft in self.drafts:
            erasures.add_session(reason, _place_of(draft), [erasures.record(draft)], self.ended_at)


def stored_sessions(index: ds.Dataset) -> list[Stored]:
    """Of the session index, or of some of its rows with all that are related to them."""
    rows = index.to_table(["session_id", "day", "ended_at", "doubt", *_PLACE, *EVIDENCE]).to_pylist()
    by_place, stored = {(row["path"], row["version"], row["transcript"]): row for row in rows}, dict[str, Stored]()
    for row in rows:
        latest = row
        while correcting := by_place.get((latest["path"], latest["corrected_in"], latest["corrected_by"])):
            latest = correcting
        name = latest["session_id"] or _place_of(latest)
        session = stored.setdefault(name, Stored(name))
        (session.rows if latest is row else session.drafts).append(row)
    return [*stored.values()]


def survey(run: Run, erasures: Erasures) -> Found:
    """Of the whole lake."""
    lake, matching = run.lake, Matching(run.lake, run.settings)
    sessions, draws = stored_sessions(lake.scan(SESSION_INDEX)), draws_of(matching)
    found, erased, claimed = claim(sessions, draws, matching.expired, erasures)
    if erasures.has_erased:
        current = {stand_in(session.name, erasures.key) for session in sessions}
        names = {name for session in erased for row in (*session.rows, *session.drafts) for name in row["ids"]}
        names.update(
            draw["kept_id"] for draw in draws if draw["kept_id"] and draw["standing_id"] in found.assignment_ids
        )
        current.update(draw["standing_id"] for draw in draws)
        _claim_published(lake, erasures, found, matching.expired, current, names)
        found.outcome_ids = erased_outcome_ids(lake, erasures)
    expired_ids = {draw["standing_id"] for draw in draws if not draw["source_id"]}
    found.assignments += len(expired_ids & found.assignment_ids)
    held = Counter(row["source_id"] for session in sessions for row in (*session.rows, *session.drafts))
    held.update(draw["source_id"] for draw in draws)
    for entry in Ledger(lake).entries:
        is_unattributed = not entry.reduced_as and (entry.has_unread_parts or not held[entry.source_id])
        if claimed[entry.source_id] or (is_unattributed and contents_of(lake, entry).may_hide_erased(erasures)):
            found.sources[entry.source_id] = claimed[entry.source_id] < held[entry.source_id]
    return found


def draws_of(matching: Matching) -> list[Row]:
    """The assignment logs' rows as they were logged. An expired one has no `source_id`, `session_id` or `user_id`."""
    return list(matching.db.sql(_DRAWS).to_arrow_table().to_pylist())


def claim(
    sessions: list[Stored], draws: list[Row], expired: set[date], erasures: Erasures
) -> tuple[Found, list[Stored], Counter[str]]:
    """Judges each. Returns what is erased of them, the erased sessions, and how many rows must go of each file."""
    found, going, claimed = Found(), dict(_judged(sessions, draws, expired, erasures)), Counter[str]()
    for draw in draws:
        if reason := _judge_draw(draw, going.get(draw["matched"]), erasures):
            claimed[draw["source_id"]] += 1
        if reason == "erased":
            found.assignments += bool(draw["source_id"])
            found.assignment_ids.update(filter(None, [draw["standing_id"]]))
    for session in sessions:
        if session.name in going:
            claimed.update(row["source_id"] for row in (*session.rows, *session.drafts))
        else:
            for record in (*session.records(erasures), *map(erasures.record, session.drafts)):
                erasures.keep(record)
    erased = [session for session in sessions if going.get(session.name) == "erased"]
    found.sessions = {stand_in(session.name, erasures.key) for session in erased if session.rows[0]["session_id"]}
    return found, erased, claimed


def _judged(
    sessions: list[Stored], draws: list[Row], expired: set[date], erasures: Erasures
) -> Iterator[tuple[str, Reason]]:
    """The sessions that must go. They join the list once all are judged, so that none decides for a namesake."""
    assigned_users = {draw["matched"]: draw["pseudonym"] for draw in draws if draw["matched"] and draw["pseudonym"]}
    verdicts: list[tuple[Stored, Reason, list[Record]]] = []
    for session in sessions:
        records = session.records(erasures)
        users = {erasures.pseudonym(row["user_id"]) for row in (*session.rows, *session.drafts)} - {None}
        # A log may name no user where its assignment does.
        assigned = (
            []
            if users or session.name not in assigned_users
            else [Record(records[0].names, person=assigned_users[session.name])]
        )
        reasons = {erasures.reason_for(session.name), erasures.judge([*assigned, *records])}
        if "erased" in reasons or any(map(erasures.has_user, users)):
            verdicts.append((session, "erased", assigned))
        elif "expired" in reasons and session.day in expired:
            verdicts.append((session, "expired", assigned))
    for session, reason, assigned in verdicts:
        session.list_as(reason, erasures, *assigned)
        yield session.name, reason
    # What fits an erased session as well as it fits a namesake would otherwise pass to the namesake.
    if any(reason == "erased" for _, reason, _ in verdicts):
        for session in (
            session for session in sessions if session.is_in_doubt and not erasures.reason_for(session.name)
        ):
            if erasures.judge(session.records(erasures)) == "erased":
                session.list_as("erased", erasures)
                yield session.name, "erased"


def _judge_draw(draw: Row, of_session: Reason | None, erasures: Erasures) -> Reason | None:
    is_erased = of_session == "erased" or erasures.has_user(draw["pseudonym"])
    if not draw["source_id"]:
        return "erased" if is_erased else None
    if draw["matched"] and is_erased:
        erasures.add_assignment("erased", draw)
    elif draw["matched"]:
        erasures.keep_assignment(draw)
    if reason := erasures.claim_assignment(draw):
        erasures.add_assignment(reason, draw)
    return reason


def _claim_published(
    lake: Lake, erasures: Erasures, found: Found, expired: set[date], current: set[str], names: set[str]
) -> None:
    """Published rows are all that is left of an expired day. Those of other days can still have a session's former id.

    `current` has the stand-ins of today's sessions and the ids of today's assignments. `names` are the ids under
    which erased sessions were logged.
    """
    key = erasures.key
    names = {stand_in(name, key) for name in names}

    def had_erased_id(row: Row) -> bool:
        return row["day"] not in expired and stand_in(without_suffix(row["session_id"]), key) in names

    assignments = _rows(lake, ASSIGNMENTS, ["assignment_id", "session_id", "user_id", "day"])
    of_sessions = {row["assignment_id"]: row["user_id"] for row in assignments if row["session_id"]}
    for row in _rows(lake, SESSIONS, ["session_id", "user_id", "assignment_ids", "day"]):
        name, assigned = row["session_id"], [one for one in row["assignment_ids"] or () if one in of_sessions]
        is_current = stand_in(name, key) in current
        users = [row["user_id"]] if row["user_id"] or is_current else [of_sessions[one] for one in assigned]
        is_listed = erasures.reason_for(name) == "erased" or erasures.was_erased_in_format_1(name)
        if is_listed or any(map(erasures.has_user, users)) or (not is_current and had_erased_id(row)):
            found.published_sessions.add(name)
            found.published_days.add(row["day"])
            if row["day"] in expired:
                erasures.add_session("erased", name)
                found.sessions.add(stand_in(name, key))
            found.assignment_ids.update(one for one in assigned if row["day"] in expired or one not in current)
    for row in assignments:
        is_former = row["session_id"] and row["assignment_id"] not in current and had_erased_id(row)
        if erasures.has_user(row["user_id"]):
            found.published_users.add(row["user_id"])
        if row["assignment_id"] in found.assignment_ids or row["user_id"] in found.published_users or is_former:
            found.assignment_ids.add(row["assignment_id"])
            found.published_days.add(row["day"])


def _place_of(row: Row) -> str:
    return f"{row['source_id']} {row['transcript']} {row['trail']} {row['ids'][0]}"


def _rows(lake: Lake, table: Table, columns: list[str]) -> list[Row]:
    return list(lake.scan(table).to_table(columns).to_pylist()) if lake.has(table) else []
