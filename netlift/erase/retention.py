"""Retention: old days leave the restricted zone, and their published facts stay for good."""

from datetime import date, timedelta
from functools import partial

import pyarrow as pa

from netlift.common.clock import today
from netlift.erase.reach import Reach
from netlift.erase.removal import finish_erasure
from netlift.facts.plan import Plan
from netlift.ingest.erasures import UNFINISHED, Erasures, expired_days
from netlift.ingest.ledger import Ledger
from netlift.lake.database import scratch
from netlift.lake.delegation import delegated
from netlift.lake.delta import Lake
from netlift.lake.run import Run
from netlift.lake.tables import ASSIGNMENT_LOG, EXPIRED_ASSIGNMENTS, EXPIRED_DAYS, SESSION_INDEX, TEXT
from netlift.routing.log import expire_draws, expire_requests

_RAW_DAYS = """
    select day from session_index where corrected_in is null
    group by day, coalesce(session_id, read_id) having max(ended_at)::date < $active_since
    union select cast(assigned_at as date) from assignment_log
"""
_EXPIRED_ASSIGNMENTS = f"""
    select
        coalesce(is_spent or row in (from outlived) or matched in (from expiring), false) as is_spent,
        {", ".join(name for name in EXPIRED_ASSIGNMENTS.schema.names if name != "is_spent")}
    from standing
    where (is_expired and assignment_id in (select assignment_id from taken)) or list_contains($due, day)
"""


def expire(run: Run, rules_version: str) -> int:
    """Expire the days that are past the setting and whose facts are up to date. Returns how many are newly expired.

    What came late for an expired day follows it once it is published, whatever the setting is by then. A session that
    is still in use stays until its last turn is past the setting too.
    """
    lake, kept_days = run.lake, run.settings.retention_days
    if not (kept_days or expired_days(lake)):
        return 0
    limit = today() - timedelta(kept_days) if kept_days else date.min
    expire_requests(run.settings, before=limit)
    with lake.locked():
        expired = expired_days(lake)
        is_alone, active_since = not lake.exists(UNFINISHED), limit if kept_days else date.max
        raw = delegated(partial(_days_with_raw_data, active_since), run)
        due = {day for day in raw if day < limit or day in expired}
        due -= Plan(lake, run.settings, rules_version).dirty_days() if due else set()
        if due:
            lake.replace(EXPIRED_DAYS, pa.table([sorted(expired | due)], EXPIRED_DAYS.schema))
            delegated(partial(_list_as_expired, due, active_since), run)
        erasures = Erasures(lake)
        _drop_files_with_no_rows(lake, limit, erasures)
        if due and is_alone:
            lake.put(UNFINISHED, " ".join(map(str, due)).encode())
        expire_draws(run.settings, limit, lambda row: erasures.claim_assignment(row) == "expired")
    finish_erasure(run)
    return len(due - expired)


def _days_with_raw_data(active_since: date, run: Run) -> set[date]:
    with scratch() as connection:
        for table in (SESSION_INDEX, ASSIGNMENT_LOG):
            connection.register(table.name, run.lake.scan(table))
        return {day for (day,) in connection.sql(_RAW_DAYS, params={"active_since": active_since}).fetchall()}


def _list_as_expired(due: set[date], active_since: date, run: Run) -> None:
    """What later days need of the assignments is stored before the list names them."""
    reach, erasures, schema = Reach(run, due), Erasures(run.lake), EXPIRED_ASSIGNMENTS.schema
    sessions = [one for one in reach.sessions if one.day in due and one.ended_at.date() < active_since]
    names, db = {session.name for session in sessions}, reach.matching.db
    db.register("expiring", pa.table({"session_id": pa.array([*names], TEXT)}))
    db.register("taken", reach.expired_draws.taken)
    kept = db.sql(_EXPIRED_ASSIGNMENTS, params={"due": [*due]}).to_arrow_table()
    reach.expired_draws.replace_taken(kept.select(schema.names).cast(schema))
    for session in sessions:
        session.list_as("expired", erasures)
    for draw in reach.draws:
        is_spare = not draw["standing_id"] and draw["matched"] in names
        if draw["source_id"] and (draw["day"] in due or is_spare):
            erasures.add_assignment("expired", draw)
    run.lake.put(UNFINISHED, b"")
    erasures.save()


def _drop_files_with_no_rows(lake: Lake, limit: date, erasures: Erasures) -> None:
    """No day would ever take them along."""
    parts = (part for table in (SESSION_INDEX, ASSIGNMENT_LOG) for part in lake.scan(table).to_batches(["source_id"]))
    with_rows, ledger = {source for part in parts for source in part["source_id"].unique().to_pylist()}, Ledger(lake)
    old = [entry for entry in ledger.entries if entry.read_as == entry.reading and entry.modified_at.date() < limit]
    if empty := [entry for entry in old if entry.source_id not in with_rows]:
        lake.put(UNFINISHED, b"")
        for entry in empty:
            ledger.reduce(entry, iter(()))
            erasures.add_file(entry.path, entry.stamp)
        erasures.save()
        ledger.save()
