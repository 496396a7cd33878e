"""Publishes `fct_outcomes`, from files, logs and git. It is not built by dbt, so a late outcome rebuilds no day.

A record says what each day's rows were made from. A run makes again only the days that new sessions or values reach.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter, ValidationError

from netlift.common.values import digest
from netlift.facts import written_lines
from netlift.facts.kept_days import Judged, judge_again
from netlift.facts.outcome_ids import OutcomeIds
from netlift.facts.republish import privacy_version
from netlift.ingest.erasures import expired_days
from netlift.ingest.layouts import INDEX
from netlift.lake import sums
from netlift.lake.database import scratch
from netlift.lake.days import Days, fingerprint
from netlift.lake.delta import Lake
from netlift.lake.parts import Parts
from netlift.lake.run import Run
from netlift.lake.store import PSEUDONYM_KEY
from netlift.lake.tables import DAY, GIT_HISTORY, NUMBER, OUTCOME_LOG, OUTCOMES, SESSIONS, TEXT, WRITTEN_LINES
from netlift.measures.outcomes import KEPT_SHARE, own_name
from netlift.privacy.names import published_names
from netlift.readers.outcomes import LONGEST_NAME

Row = dict[str, Any]
VERSION = 1
"""Raise it when the same sessions and values would give other rows."""
_RECORD = "outcomes"
_IS_RATED = pc.field("ratings").is_valid() & pc.field("corrected_in").is_null()

_LATEST = """
    select candidates.* exclude (place) replace (sessions.day as day) from candidates join sessions using (session_id)
    qualify row_number() over (partition by session_id, name order by recorded_at desc, place desc) = 1
    order by sessions.day, session_id, name
"""


@dataclass(frozen=True)
class Published:
    rows: int
    unmatched: int
    """Ids in outcome files, and scores in logs, that fit no session yet."""


@dataclass
class _Made:
    """What the table was made from."""

    basis: str
    stamps: dict[date, str] = field(default_factory=dict)
    landings: set[int] = field(default_factory=set)
    logged_ids: int = 0
    matched_ids: dict[date, int] = field(default_factory=dict)
    contested_days: set[date] = field(default_factory=set)
    git_version: int | None = None
    from_git: Judged = field(default_factory=Judged)


_MADE = TypeAdapter(_Made)


def publish_outcomes(run: Run) -> Published:
    lake = run.lake
    with lake.locked():
        store_outcomes_by_day(lake)
        rated = Parts(lake, INDEX).summary("ratings").to_pylist()
        has_any = lake.count(OUTCOMES) or lake.has(GIT_HISTORY) or lake.count(OUTCOME_LOG)
        if not lake.has(SESSIONS) or not (has_any or any(part["rated"] for part in rated)):
            if not lake.has(OUTCOMES):
                lake.replace(OUTCOMES, OUTCOMES.schema.empty_table())
            return Published(0, 0)
        made = _made_from(run)
        _update(run, made)
        unmatched = made.logged_ids - sum(made.matched_ids.values()) + sum(part["unmatched"] for part in rated)
        return Published(lake.count(OUTCOMES), unmatched)


def store_outcomes_by_day(lake: Lake) -> None:
    """Migrates a table that has no days. It can hold the only copy of an expired session's values."""
    if lake.lacks_column(OUTCOMES, "day"):
        rows = lake.scan_files(OUTCOMES, [file.name for file in lake.data_files(OUTCOMES)]).to_table()
        sessions = lake.scan(SESSIONS).to_table(["session_id", "day"]) if rows.num_rows else rows
        lake.replace(OUTCOMES, _latest(rows, sessions))


def forget_what_was_matched(lake: Lake) -> None:
    """Call it before anything is erased. No stamp shows a row that left the outcome log, and the record has folders."""
    sums.remove(lake, [_RECORD])


def _made_from(run: Run) -> _Made:
    versions = VERSION, written_lines.VERSION, privacy_version(run.settings.privacy)
    basis = digest(versions, run.lake.has(GIT_HISTORY), run.lake.get(PSEUDONYM_KEY))
    if (stored := sums.load(run.lake, _RECORD)) is not None:
        with suppress(ValidationError):
            if (made := _MADE.validate_json(stored["made"][0].as_py())).basis == basis:
                return made
    return _Made(basis)


def _update(run: Run, made: _Made) -> None:
    """The record is stored last, so the next run repeats what was stopped."""
    lake, ids, stamps = run.lake, OutcomeIds(run), _stamps(run.lake)
    every = stamps.keys() | made.stamps.keys()
    changed = {day for day in every if stamps.get(day) != made.stamps.get(day)}
    landed, git_version = ids.landings() - made.landings, lake.version(GIT_HISTORY)
    if not (changed or landed or git_version != made.git_version):
        return
    from_git = {} if git_version is None else judge_again(run, made.from_git, changed)
    days = changed | (from_git.keys() & every)
    if days != every:
        reached = ids.days_reached(changed, landed)
        days = every if reached is None else days | reached
    if days & made.contested_days:  # a session that is gone can no longer show who its rivals were
        days |= made.contested_days

    matches = ids.match(days)
    _replace(run, ids, days, matches.rows, from_git)
    if landed:
        made.logged_ids = ids.count()
    made.matched_ids = {day: count for day, count in made.matched_ids.items() if day not in days} | matches.ids_by_day
    made.contested_days = (made.contested_days - days) | matches.contested_days
    made.stamps, made.landings, made.git_version = _stamps(lake), ids.landings(), git_version
    sums.store(lake, _RECORD, pa.table({"made": [_MADE.dump_json(made)]}))


def _stamps(lake: Lake) -> dict[date, str]:
    """Of each day's transcripts, its published sessions and its outcomes."""
    indexed, expired, tables = Counter[date](), expired_days(lake), [Days(lake, SESSIONS), Days(lake, OUTCOMES)]
    for row in Parts(lake, INDEX).summary("days").to_pylist():
        indexed[row["day"]] += int(row["stamp"] or 0)
    days = {*+indexed, *tables[0].days, *tables[1].days, *Days(lake, WRITTEN_LINES).days}
    return {day: digest(str(indexed[day]), day in expired, fingerprint(tables, day)) for day in days}


def _replace(run: Run, ids: OutcomeIds, days: set[date], from_files: pa.Table, from_git: dict[date, list[Row]]) -> None:
    """A day whose rows are the same keeps its files, and so its sums."""
    lake, stored = run.lake, Days(run.lake, OUTCOMES)
    sessions = lake.scan(SESSIONS, days=days).to_table(["session_id", "day", "kept_share"])
    # An expired session's log is gone, and so are the other ids that it was known by.
    expired = days & expired_days(lake)
    parts = [
        ids.as_published(stored.scan(expired).to_table(filter=pc.field("source") != "git"), expired),
        pa.Table.from_pylist([*_from_logs(ids, days)], OUTCOMES.schema),
        from_files.select(OUTCOMES.schema.names).cast(OUTCOMES.schema),
        stored.scan(days - from_git.keys()).to_table(filter=pc.field("source") == "git"),
        pa.Table.from_pylist([row for rows in from_git.values() for row in rows], OUTCOMES.schema),
    ]
    rows = _latest(_with_published_names(run, pa.concat_tables(parts)), sessions)
    differing = stored.differing(rows, days)
    if differing or not lake.has(OUTCOMES):
        staged = lake.stage(OUTCOMES, rows.filter(pc.field("day").isin(pa.array(differing, DAY))))
        lake.commit_days(OUTCOMES, staged, differing)
    _fill_kept_shares(lake, sessions, rows)


def _from_logs(ids: OutcomeIds, days: Collection[date]) -> Iterator[Row]:
    rated = ids.transcripts(days, ["ratings", "ended_at", "precedence"], _IS_RATED)
    for row in rated.drop_null().sort_by("precedence").to_pylist():
        for name, value, seconds in orjson.loads(row["ratings"]):
            recorded_at = datetime.fromtimestamp(seconds, UTC) if seconds else row["ended_at"]
            yield row | {
                "name": own_name(name)[:LONGEST_NAME],
                "value": value,
                "source": "log",
                "recorded_at": recorded_at,
            }


def _with_published_names(run: Run, rows: pa.Table) -> pa.Table:
    names = published_names(rows["name"].unique().to_pylist(), run.settings.privacy, run.lake.get(PSEUDONYM_KEY))
    if all(name == published for name, published in names.items()):
        return rows
    return rows.set_column(1, "name", pa.array(map(names.get, rows["name"].to_pylist()), TEXT))


def _latest(candidates: pa.Table, sessions: pa.Table) -> pa.Table:
    with scratch() as connection:
        connection.register("candidates", candidates.append_column("place", pa.arange(0, candidates.num_rows)))
        connection.register("sessions", sessions.select(["session_id", "day"]))
        return connection.sql(_LATEST).to_arrow_table().cast(OUTCOMES.schema)


def _fill_kept_shares(lake: Lake, sessions: pa.Table, outcomes: pa.Table) -> None:
    """Only this column of `fct_sessions` changes, and only on the days where it differs."""
    shares = outcomes.filter(pc.field("name") == KEPT_SHARE.name)

    def shares_of(rows: pa.Table) -> pa.ChunkedArray:
        return shares["value"].take(pc.index_in(rows["session_id"], shares["session_id"].combine_chunks()))

    differs = pc.not_equal(shares_of(sessions).fill_null(-1), sessions["kept_share"].cast(NUMBER).fill_null(-1))
    if days := sessions["day"].filter(differs).unique().to_pylist():
        rows = lake.scan(SESSIONS, days=days).to_table()
        place = rows.schema.get_field_index(KEPT_SHARE.name)
        lake.replace(SESSIONS, rows.set_column(place, KEPT_SHARE.name, shares_of(rows)), days=days)
