"""The experiment frame: sessions joined to assignments, with the unmatched rows of both.

A session's rows are under its day, and an assignment that has no session under its own.
"""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from datetime import date, timedelta

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from netlift.common.values import digest
from netlift.facts.day_counts import latest_days
from netlift.facts.old_scores import days_with_old_scores
from netlift.lake import sums
from netlift.lake.database import scratch
from netlift.lake.days import Days, fingerprint
from netlift.lake.delta import DataFile, Lake, Staged
from netlift.lake.tables import ASSIGNMENTS, DAY, EXPERIMENT_FRAME, FLAG, REQUESTS, SESSIONS, TEXT
from netlift.measures.metrics import DIMENSIONS
from netlift.measures.score import PARTS, SUMS, VERSION

LENGTH_SAMPLE_SESSIONS = 5000
IN_ORDER = [(name, "ascending") for name in ("assigned_at", "started_at", "assignment_id", "session_id")]

_ASKED = "select day, unnest(assignment_ids) as assignment_id from {} where not is_orphan"
_FRAME = f"""
    with sessions as (
        select * exclude (assignment_ids), unnest(coalesce(assignment_ids, [null])) as assignment_id
        from fct_sessions
        where not is_orphan
    ),
    assignments as (
        from fct_assignments
        where assignment_id in (select assignment_id from sessions)
            or (list_contains($days::date[], day) and assignment_id not in (from taken))
    )
    select
        assignments.experiment,
        assignment_id,
        coalesce(sessions.session_id, assignments.session_id) as session_id,
        coalesce(assignments.user_id, sessions.user_id) as user_id,
        coalesce(assignments.model_id, sessions.model_id) as model_id,
        assignments.probability,
        assignments.weights,
        assignments.period,
        assignments.stratum,
        assignments.assigned_at,
        assignments.until,
        assignments.randomized_by,
        assignments.planned_model,
        assignments.assignment_id is not null and assignments.session_id is null as is_users_assignment,
        assignments.covariates as assignment_covariates,
        sessions.session_id is not null as has_log,
        sessions.started_at,
        coalesce(sessions.has_times, false) as has_times,
        sessions.first_served_model,
        sessions.source_format,
        sessions.started_at + to_milliseconds(cast(sessions.duration_minutes * 60000 as bigint)) as ended_at,
        sessions.client_version,
        sessions.tool_latency_ms,
        sessions.task_type,
        sessions.difficulty,
        sessions.first_request_length,
        sessions.covariates as session_covariates,
        {", ".join(f"sessions.{part}" for part in (*PARTS, *DIMENSIONS))},
        sessions.cost_usd,
        sessions.score,
        coalesce(sessions.day, assignments.day) as day
    from assignments
    full join sessions using (assignment_id)
    -- A day with an older score goes whole, with the draws of its sessions, so that no arm loses more than another.
    where case
        when sessions.session_id is null and assignments.session_id is null then true
        else not list_contains($old_days::date[], coalesce(sessions.day, assignments.day))
    end
"""
_LENGTH_ITEMS = f"""
    with sessions as (
        select session_id, day from fct_sessions where requests > 0 and score is not null
        order by day desc, session_id
        limit {LENGTH_SAMPLE_SESSIONS}
    )
    select session_id, value, {", ".join(SUMS.values())}
    from fct_requests join sessions using (session_id, day)
    where value is not null
    order by session_id, request
"""
_RECORD = "frame"
_RECORD_SCHEMA = pa.schema(
    {"day": DAY, "facts": TEXT, "files": TEXT, "joins": pa.list_(DAY)} | dict.fromkeys(("has_lost", "has_spare"), FLAG)
)


@dataclass(frozen=True)
class _Day:
    """How a day of the frame was made."""

    facts: str
    files: str = ""
    joins: Collection[date] = ()
    """The days of its sessions' assignments."""
    has_lost: bool = False
    """Whether a session names an assignment that no day has."""
    has_spare: bool = True
    """Whether it may have an assignment with no session."""


def publish_frame(lake: Lake) -> int:
    """Rewrites the days that changed facts can reach. Returns the number of rows in all."""
    with lake.locked(), scratch() as facts:
        _Publisher(lake, facts).publish()
    return lake.count(EXPERIMENT_FRAME)


class _Publisher:
    def __init__(self, lake: Lake, facts: DuckDBPyConnection) -> None:
        self._lake, self._db, self._old_days = lake, facts, [*days_with_old_scores(lake)]
        self._sessions, self._assignments = Days(lake, SESSIONS), Days(lake, ASSIGNMENTS)
        stored = sums.load(lake, _RECORD)
        self._before = {row.pop("day"): _Day(**row) for row in ([] if stored is None else stored.to_pylist())}
        self._days: dict[date, _Day] = {}

    def publish(self) -> None:
        lake, before, schema = self._lake, self._before, None
        frame = Days(lake, EXPERIMENT_FRAME) if lake.has(EXPERIMENT_FRAME) else None
        if frame is None or not frame.is_dated:
            lake.replace(EXPERIMENT_FRAME, self._rows([]))
            frame = Days(lake, EXPERIMENT_FRAME)
        method, tables = digest(_FRAME, VERSION), [self._sessions, self._assignments]
        now = {day: digest(method, fingerprint(tables, day)) for day in {*tables[0].days, *tables[1].days}}
        self._days = {
            day: before[day]
            for day in now.keys() & before.keys()
            if (before[day].facts, before[day].files) == (now[day], frame.fingerprint(day))
        }
        if not (changed := {*now, *before, *frame.days} - self._days.keys()):
            return
        joining = {day for day, own in self._days.items() if own.has_lost or changed.intersection(own.joins)}
        for days in self._sessions.batches((changed | joining) & now.keys()):
            self._days |= self._joined(days, now)
        # An assignment can have lost its last session, or found its first.
        reached = {day for own in changed & before.keys() for day in before[own].joins}
        sought = {day for own in (changed | joining) & now.keys() for day in self._days[own].joins}
        reached |= {day for day in sought if self._days[day].has_spare}
        written, files = changed - now.keys(), list[DataFile]()
        for days in self._sessions.batches((changed | joining | reached) & now.keys()):
            rows = self._rows(days)
            spare = {*rows["day"].filter(pc.invert(rows["has_log"])).unique().to_pylist()}
            self._days |= {day: replace(self._days[day], has_spare=day in spare) for day in days}
            # A day that is left alone keeps its fingerprint, and so its sums.
            differing = [*changed.intersection(days), *frame.differing(rows, {*days} - changed)]
            staged = lake.stage(EXPERIMENT_FRAME, rows.filter(pc.is_in(rows["day"], pa.array(differing, DAY))))
            written, files, schema = written | {*differing}, files + staged.files, staged.schema
        is_whole = written >= {*frame.days} and schema is not None
        lake.commit_days(EXPERIMENT_FRAME, Staged(schema or frame.schema, files), None if is_whole else written)
        frame = Days(lake, EXPERIMENT_FRAME)
        record = [asdict(own) | {"day": day, "files": frame.fingerprint(day)} for day, own in self._days.items()]
        sums.store(lake, _RECORD, pa.Table.from_pylist(record, _RECORD_SCHEMA))

    def _joined(self, days: list[date], facts: dict[date, str]) -> dict[date, _Day]:
        """Nearly every assignment is from its session's day or the one before, so the rest are read only if need be."""
        db, joins = self._db, {day: set[date]() for day in days}
        db.register("fct_sessions", self._sessions.scan(days))
        db.execute(f"create or replace temporary table asked as {_ASKED.format('fct_sessions')}")
        near = {day - timedelta(back) for day in days for back in (0, 1)}
        for searched in (near, {*self._assignments.days} - near):
            if db.sql("from asked limit 1").fetchall():
                db.register("searched", self._assignments.scan(searched))
                db.execute(
                    "create or replace temporary table found as "
                    "select assignment_id, day from searched semi join asked using (assignment_id)"
                )
                for day, other in db.sql(
                    "select distinct asked.day, found.day from asked join found using (assignment_id)"
                ).fetchall():
                    joins[day].add(other)
                db.execute("delete from asked where assignment_id in (select assignment_id from found)")
        lost = {day for (day,) in db.sql("select distinct day from asked").fetchall()}
        return {day: _Day(facts[day], joins=sorted(joins[day]), has_lost=day in lost) for day in days}

    def _rows(self, days: list[date]) -> pa.Table:
        db, own = self._db, {*days}
        takers = [day for day, made in self._days.items() if day not in own and own.intersection(made.joins)]
        db.register("fct_sessions", self._sessions.scan(days))
        db.register("takers", self._sessions.scan(takers))
        db.register("fct_assignments", self._assignments.scan(own.union(*(self._days[day].joins for day in days))))
        taken = f"select distinct assignment_id from ({_ASKED.format('takers')}) where assignment_id is not null"
        db.execute(f"create or replace temporary table taken as {taken}")
        rows = db.sql(_FRAME, params={"days": days, "old_days": self._old_days}).to_arrow_table()
        return rows.sort_by([("day", "ascending"), *IN_ORDER])


def read_frame(lake: Lake) -> pd.DataFrame:
    """All of it."""
    return in_order_of_time(lake.read(EXPERIMENT_FRAME))


def in_order_of_time(rows: pa.Table) -> pd.DataFrame:
    return rows.sort_by(IN_ORDER).to_pandas(self_destruct=True, split_blocks=True, date_as_object=False)


def length_items(lake: Lake) -> pd.DataFrame:
    """The latest sessions' requests, for the length guard."""
    lake.scan(REQUESTS, days=())  # says so if an older lake was not built again yet
    with lake.locked(), scratch() as facts:
        days = latest_days(lake, "scored_with_requests", LENGTH_SAMPLE_SESSIONS)
        for table in (SESSIONS, REQUESTS):
            facts.register(table.name, lake.scan(table, days=days))
        return facts.sql(_LENGTH_ITEMS).df()
