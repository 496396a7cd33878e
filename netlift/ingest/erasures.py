"""The erasure list: keyed hashes of the users and sessions that must never be stored again, and the expired days.

Another session can have an erased one's id. So beside each name the list keeps witnesses, from which the rules of
identity tell whether a later record is of the same session.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

from netlift.common.identity import STEP_CHARS, Record, are_different, best_fits, without_suffix
from netlift.common.values import to_time
from netlift.ingest.evidence import Row, assignment_record, names_of, record_of
from netlift.ingest.marks import MARK_BYTES, Marks
from netlift.ingest.marks import Reason as Reason
from netlift.ingest.witnesses import Namesakes, as_text
from netlift.lake.delta import Lake
from netlift.lake.store import PSEUDONYM_KEY
from netlift.lake.tables import EXPIRED_DAYS
from netlift.privacy.pseudonyms import pseudonym, pseudonyms_of, stand_in

UNFINISHED = "restricted/unfinished/erasure"
"""Exists from when the list grows until all that it names has been removed. If nothing but the expiry of some
days is under way, it names those days, and otherwise it is empty."""
ASSIGNMENT_REACH = timedelta(days=1)
"""An assignment and a session that are further apart than this only share an id."""


class Erasures:
    """Use it under the lake's lock. What is added counts at once, and is kept by `save`.

    A record that is passed in names its person by pseudonym, as those from `record` do.
    """

    def __init__(self, lake: Lake) -> None:
        self._lake, self._marks = lake, Marks(lake)
        self._names_more = False
        self._parsed: dict[str, Namesakes] = {}

    def __bool__(self) -> bool:
        return bool(self._marks.strongest)

    @cached_property
    def _expired_days(self) -> set[date]:
        return expired_days(self._lake)

    @cached_property
    def key(self) -> bytes:
        return self._lake.get(PSEUDONYM_KEY)

    @property
    def has_erased(self) -> bool:
        return self._marks.strongest == "erased"

    @property
    def has_grown(self) -> bool:
        """Since it was read or saved."""
        return bool(self._marks.added)

    def pseudonym(self, user_id: str | None) -> str | None:
        """An address that was erased under its own letter case is erased in every other from here on."""
        if not user_id:
            return None
        name = pseudonym(user_id, self.key)
        if "@" in user_id and self.is_erased_user(user_id):
            self.add_user(name)
        return name

    def record(self, row: Row) -> Record:
        """Of a row of the session index."""
        return replace(record_of(row), names=names_of(row), person=self.pseudonym(row["user_id"]))

    def has_user(self, pseudonym: str | None) -> bool:
        return bool(pseudonym and self._marks.reason(self._mark("user", pseudonym)))

    def is_erased_user(self, user_id: str) -> bool:
        return any(map(self.has_user, pseudonyms_of(user_id, self.key)))

    def add_user(self, pseudonym: str) -> None:
        self._names_more |= self._add("erased", self._mark("user", pseudonym))

    def reason_for(self, session_id: str) -> Reason | None:
        """By the session's own id, as the index or the published tables have it."""
        return self._marks.reason(self._session(session_id))

    def add_session(
        self, reason: Reason, session_id: str, records: Iterable[Record] = (), ended_at: datetime | None = None
    ) -> None:
        session = self._session(session_id)
        self._names_more |= self._add(reason, session)
        self._end(session, ended_at)
        for record in records:
            if record.kind == "part" and without_suffix(session_id) == session_id:
                # With no namesake, one witness does for all the requests of a session.
                record = Record(record.names, person=record.person)
            self._names_more |= self._witness(session, record)

    def keep(self, record: Record) -> None:
        """Tell a record that stays from a namesake that is gone, if it has one."""
        if self and self._namesakes(record):
            self._witness(self._mark("kept", repr(self._masked(record))), record)

    def was_erased_in_format_1(self, session_id: str) -> bool:
        return self._marks.reason(self._mark("session", session_id)) == "erased"

    def reason_of_name(self, name: str) -> Reason | None:
        """Why some session that was logged under this id or link is gone."""
        mark = self._mark("session", name)
        return _strongest(map(self._marks.reason, [mark, *self._under(mark).sessions]))

    def has_used(self, session_id: str) -> bool:
        """Whether a session that is gone had this id. No other gets it, so published rows never change owner."""
        return bool(self) and bool(self.reason_of_name(session_id) or self.reason_for(session_id))

    def is_erased_name(self, name: str) -> bool:
        """Whether it is the id of an erased user or session."""
        return self.reason_of_name(name) == "erased" or self.is_erased_user(name)

    def judge(self, records: Sequence[Record]) -> Reason | None:
        """Why the session of these records must go, if it must."""
        return self._verdict(records)[0]

    def claim(self, record: Record) -> Reason | None:
        """As `judge`. A record that must go is listed, since its session's other files may share just its names."""
        reason, session, person = self._verdict([record])
        if not reason:
            self.keep(record)
        elif record.names:
            session = session or self._mark("claimed", f"{record.person} {record.names[0]}")
            self._add(reason, session)
            self._names_more |= self._witness(session, record, masked_person=person)
        return reason

    def expired_until(self, record: Record) -> datetime | None:
        """For a record of an expired session, the moment after which it holds nothing that was published."""
        masked, namesakes = self._masked(record), self._namesakes(record)
        fits = (session for session in namesakes if not any(are_different(masked, one) for one in namesakes[session]))
        return max(filter(None, map(self._end_of, fits)), default=None)

    def claim_assignment(self, row: Row) -> Reason | None:
        """An expired session's assignment expires by its own day."""
        record, mark = replace(assignment_record(row), person=self.pseudonym(row.get("user_id"))), self._assignment(row)
        at, is_theirs = _assigned_at(row), self.has_user(record.person)
        if self._marks.reason(mark) or (self._has(mark, "is_kept") and not is_theirs):
            return "erased" if is_theirs else self._marks.reason(mark)
        if is_theirs:
            if record.names:  # its log may come later, and name no user
                self._names_more |= self._add("erased", session := self._mark("assigned", mark))
                self._end(session, at and at + ASSIGNMENT_REACH, is_closed=True)
                self._witness(session, record)
            return "erased"
        namesakes = self._namesakes(record)
        near = [one for one in namesakes if not (at and (end := self._end_of(one)) and at > end + ASSIGNMENT_REACH)]
        fits = best_fits(self._masked(record), [namesakes[session] for session in near])
        reasons = {self._marks.reason(near[place]) for place in fits} or {self._unwitnessed(record)}
        return "erased" if reasons == {"erased"} else None

    def add_assignment(self, reason: Reason, row: Row) -> None:
        self._names_more |= self._add(reason, self._assignment(row))

    def keep_assignment(self, row: Row) -> None:
        """For one that belongs to a session that stays, though its id may be an erased session's too."""
        has_namesake = self._under(self._mark("session", row["session_id"]))
        if has_namesake and not self._has(mark := self._assignment(row), "is_kept"):
            self._marks.add(mark, is_kept=True)

    def has_file(self, path: str, stamp: str) -> bool:
        """Whether the file, as it is now, is known to hold nothing that may be stored."""
        return bool(self and self._marks.reason(self._mark("file", f"{stamp} {path}")))

    def add_file(self, path: str, stamp: str) -> None:
        self._add("expired", self._mark("file", f"{stamp} {path}"))

    def save(self) -> None:
        if self._names_more:
            self._lake.put(UNFINISHED, b"")
        self._marks.save()
        self._names_more = False

    def _verdict(self, records: Sequence[Record]) -> tuple[Reason | None, str | None, str | None]:
        """The reason, and where witnesses gave it, their session's mark and its person."""
        if any(self.has_user(record.person) for record in records):
            return "erased", None, None
        namesakes: dict[str, list[Record]] = {}
        for record in records:
            namesakes |= self._namesakes(record)
        fits = list(namesakes)
        for masked in map(self._masked, records) if namesakes else ():
            # An export may correct an erased row's outcome, so outcomes tell sessions apart only in exact copies.
            copies = [session for session in fits if any(_is_copy(masked, one) for one in namesakes[session])]
            fits = copies or [
                fits[place] for place in best_fits(replace(masked, outcome=None), [namesakes[one] for one in fits])
            ]
        if reason := _strongest(map(self._marks.reason, fits)):
            session = next(session for session in fits if self._marks.reason(session) == reason)
            person = next((one.person for one in namesakes[session] if one.person), None)
            return reason, session, person
        return _strongest(map(self._unwitnessed, records)), None, None

    def _unwitnessed(self, record: Record) -> Reason | None:
        """Lakes of format 1 list names alone."""
        reason = _strongest(self._marks.reason(self._mark("session", name)) for name in record.names)
        is_of_a_kept_day = record.kind != "part" and record.start and record.start.date() not in self._expired_days
        return None if reason == "expired" and is_of_a_kept_day else reason

    def _namesakes(self, record: Record) -> dict[str, list[Record]]:
        """Not those that were over before it began. An erased session never is, since it may go on."""
        listed = [*filter(None, (self._under(self._mark("session", name)) for name in record.names))]
        masked, found = self._masked(record) if listed else record, defaultdict[str, list[Record]](list)
        for session, witnesses in (near for namesakes in listed for near in namesakes.near(masked)):
            can_end = self._has(session, "is_closed") or self._marks.reason(session) == "expired"
            if not (can_end and record.start and (end := self._end_of(session)) and record.start > end):
                found[session] += witnesses
        return found

    def _under(self, mark: str) -> Namesakes:
        """The witnesses under a name's mark. A session that has no reason is kept."""
        if mark not in self._parsed and (rows := [row for row in self._marks.details(mark) if row.get("witness")]):
            self._parsed[mark] = Namesakes(sorted((row["session"], row["witness"]) for row in rows))
        return self._parsed.get(mark) or Namesakes(())

    def _witness(self, session: str, record: Record, masked_person: str | None = None) -> bool:
        """Returns whether the session has a new name."""
        masked, has_new_name = self._masked(record), False
        witness = replace(masked, person=masked.person or masked_person)
        for mark in (self._mark("session", name) for name in record.names):
            namesakes = self._parsed[mark] = self._under(mark)
            has_new_name |= session not in namesakes.sessions
            if namesakes.add(session, witness):
                self._marks.add(mark, session=session, witness=as_text(witness))
        return has_new_name

    def _masked(self, record: Record) -> Record:
        """Equal where the records are equal, and of no use to anybody without the key."""

        def hashed(value: object) -> Any:
            return None if value is None else self._mark("stated", str(value))[:12]

        trail = record.trail or ""
        steps = (trail[start : start + STEP_CHARS] for start in range(0, len(trail), STEP_CHARS))
        return Record(
            names=tuple(map(hashed, record.names[:1])),
            kind=record.kind,
            person=hashed(record.person),
            model=hashed(record.model and record.model.casefold()),
            start=hashed(record.start and record.start.timestamp()),
            task=hashed(record.task),
            outcome=hashed(record.outcome),
            trail="".join(step[0] + hashed(step)[: STEP_CHARS - 1] for step in steps) or None,
            details=hashed(record.details),
        )

    def _add(self, reason: Reason, mark: str) -> bool:
        if is_new := self._marks.reason(mark) not in (reason, "erased"):
            self._marks.add(mark, reason=reason)
        return is_new

    def _end(self, session: str, ended_at: datetime | None, *, is_closed: bool = False) -> None:
        """A closed session is known from an assignment alone, and takes in nothing that starts after its end."""
        if ended_at and not self._end_of(session):
            self._marks.add(session, ended_at=ended_at, is_closed=is_closed or None)

    def _end_of(self, session: str) -> datetime | None:
        """Its last known moment."""
        return next(filter(None, (row.get("ended_at") for row in self._marks.details(session))), None)

    def _has(self, mark: str, flag: str) -> bool:
        return any(row.get(flag) for row in self._marks.details(mark))

    def _session(self, session_id: str) -> str:
        return self._mark("published", stand_in(session_id, self.key))

    def _assignment(self, row: Row) -> str:
        at = _assigned_at(row)
        stated = [row.get(name) or None for name in ("experiment", "session_id", "user_id", "model_id")]
        return self._mark("assignment", json.dumps([*stated, at and at.timestamp()], default=str))

    def _mark(self, kind: str, name: str | None) -> str:
        text = f"{kind} {name}".encode(errors="replace")
        return hashlib.blake2b(text, key=self.key, digest_size=MARK_BYTES).hexdigest()


def expired_days(lake: Lake) -> set[date]:
    """The days whose raw data is gone, so that their published facts must stay as they are."""
    return {*lake.read(EXPIRED_DAYS)["day"].to_pylist()}


def expiring_days(lake: Lake) -> set[date]:
    """Those that `UNFINISHED` names."""
    return {*map(date.fromisoformat, lake.get(UNFINISHED).decode().split())}


def may_reach_any_row(lake: Lake) -> bool:
    """Whether the list has gained names, and it is not known whose."""
    return lake.exists(UNFINISHED) and not expiring_days(lake)


def _assigned_at(row: Row) -> datetime | None:
    """A line of the router's own files may have any damage."""
    if isinstance(at := row.get("assigned_at"), datetime):
        return at
    try:
        return to_time(at)
    except ValueError:
        return None


def _strongest(reasons: Iterable[Reason | None]) -> Reason | None:
    found: Reason | None = None
    for reason in reasons:
        if reason == "erased":
            return reason
        found = found or reason
    return found


def _is_copy(record: Record, witness: Record) -> bool:
    """Or an earlier state of it."""
    is_beginning = (witness.trail or "").startswith(record.trail or "")
    return record.kind != "part" and is_beginning and replace(record, trail=witness.trail) == witness
