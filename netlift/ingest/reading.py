"""Reads landed bytes into events, the session index and the assignment log."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from netlift.ingest.cut_traces import with_traces_joined
from netlift.ingest.erasures import Erasures, expired_days, may_reach_any_row
from netlift.ingest.index import describe
from netlift.ingest.layouts import INDEX, LOG
from netlift.ingest.ledger import Entry, Ledger, contents_of, is_unread
from netlift.ingest.linking import linked_index
from netlift.ingest.parsing import Outcome, Parsed, parse, tasks_of
from netlift.ingest.related import Related, unseen
from netlift.ingest.revisions import with_first_times
from netlift.lake.delegation import gathered
from netlift.lake.delta import Lake
from netlift.lake.parts import Parts
from netlift.lake.run import Run
from netlift.lake.tables import ASSIGNMENT_LOG, DAY, EVENTS, LEDGER, SESSION_INDEX, SESSIONS, TEXT
from netlift.readers.files.records import Refused
from netlift.readers.log_file import Notes
from netlift.settings.schema import Settings


def read_logs(run: Run) -> None:
    """Read each landed log that changed. New events are added before the index names them,
    and old ones removed after, so a run that is killed midway leaves the last state whole."""
    with run.lake.locked():
        gathered(parse, [*tasks_of(Ledger(run.lake, is_unread("log")).entries)], _enter_logs, run, "Reading logs")


def read_assignment_logs(run: Run) -> None:
    with run.lake.locked():
        tasks = [*tasks_of(Ledger(run.lake, is_unread("assignments")).entries)]
        gathered(_read_assignments, tasks, _enter_assignments, run, "Reading assignments")


def _enter_logs(run: Run, results: Iterable[Parsed]) -> None:
    lake, rows, staged, outcomes = run.lake, [], [], dict[str, Outcome]()
    for parsed in results:
        rows.append(parsed.index)
        staged += parsed.events
        outcomes |= parsed.outcomes
    ledger, warnings = Ledger(lake, _is_of(outcomes)), Counter[str]()
    _account(run, ledger, outcomes)
    for outcome in outcomes.values():
        warnings += Counter() if outcome.refusal else outcome.warnings
    read = {entry.source_id: entry.path for entry in ledger.entries if not entry.refusal}
    index = Parts(lake, INDEX)
    index.renew()
    if outcomes:
        lake.commit_added(EVENTS, staged)
        days = _link(run, index, pa.concat_tables(rows), read)
        _drop_unindexed_events(lake, index, days | {file.day for part in staged for file in part.files})
        ledger.save()
    run.receipt.files_read = max(0, run.receipt.files_read - (len(outcomes) - len(read)))
    run.receipt.warnings += [f"{warning} ({count:,} found)" for warning, count in warnings.items()]
    describe(index, read, run.receipt)
    if expired := expired_days(lake):
        run.receipt.sessions_in_lake += _expired_sessions(lake, index, expired)


def _enter_assignments(run: Run, results: Iterable[dict[str, tuple[pa.Table, Outcome]]]) -> None:
    read = {source: result for some in results for source, result in some.items()}
    ledger, log = Ledger(run.lake, _is_of(read)), Parts(run.lake, LOG)
    _account(run, ledger, {source: outcome for source, (_, outcome) in read.items()})
    found = {source: rows for source, (rows, outcome) in read.items() if not outcome.refusal}
    log.renew()
    if read:
        log.take(_is_of(found))
        log.replace_taken(pa.concat_tables([ASSIGNMENT_LOG.schema.empty_table(), *found.values()]))
        ledger.save()
    run.receipt.assignments_read += sum(rows.num_rows for rows in found.values())
    run.receipt.assignment_files = max(0, run.receipt.assignment_files - (len(read) - len(found)))


def mark_unread(lake: Lake, first: date, last: date) -> None:
    """Have the next ingest read again the landed logs behind these days' sessions."""
    with lake.locked():
        index = lake.scan(SESSION_INDEX).to_table(["source_id"], (pc.field("day") >= first) & (pc.field("day") <= last))
        ledger = Ledger(lake, _is_of(index["source_id"].unique().to_pylist()))
        for entry in ledger.entries:
            entry.read_as = None
        if ledger.entries:
            ledger.save()


def drop_unlanded(lake: Lake) -> None:
    """Remove all that was read from files that have left the ledger."""
    is_landed = _is_of(lake.scan(LEDGER).to_table(["source_id"])["source_id"].to_pylist())
    log, index = Parts(lake, LOG), Parts(lake, INDEX)
    if log.take(~is_landed).num_rows:
        log.replace_taken(ASSIGNMENT_LOG.schema.empty_table())
    if may_reach_any_row(lake):
        index.take_all()
    gone = index.take(~is_landed)
    Related(index).take(gone, gone["path"])
    rows = index.taken
    if not (linked := linked_index(rows.filter(is_landed), Erasures(lake))).equals(rows):
        index.replace_taken(linked)
    _drop_unindexed_events(lake, index, None)


def _expired_sessions(lake: Lake, index: Parts, days: set[date]) -> int:
    """How many are published on these days, and are in the index no longer."""
    is_late = pc.field("day").isin(pa.array(days, DAY))
    late = lake.scan_files(SESSION_INDEX, index.having("days", is_late)).to_table(["session_id", "day"], is_late)
    if not (late.num_rows and lake.has(SESSIONS)):
        return lake.count(SESSIONS, days=days)
    is_indexed = pc.field("session_id").isin(late["session_id"].drop_null().unique())
    both = lake.scan(SESSIONS, days=late["day"].unique().to_pylist()).count_rows(is_indexed)
    return lake.count(SESSIONS, days=days) - both


def _link(run: Run, index: Parts, new: pa.Table, read: Mapping[str, str]) -> set[date]:
    """Puts the rows of the files that were read in the index. Returns the days of the events that they replace."""
    if may_reach_any_row(run.lake):
        index.take_all()
    related = Related(index)
    related.take(new, pa.array(read.values(), TEXT))
    earlier = index.taken.filter(_is_of(read))
    rows = pa.concat_tables([index.taken.filter(~_is_of(read)), with_first_times(new, earlier)])
    rows, days = with_traces_joined(run, rows, read)
    unlinked = rows.select(["ids", "links", "path"]).filter(rows["precedence"].is_null())
    rows = pa.concat_tables([rows, related.take(unlinked, unlinked["path"])])
    index.replace_taken(linked_index(rows, Erasures(run.lake)))
    return days | {*earlier["events_day"].unique().to_pylist()}


def _read_assignments(settings: Settings, entries: list[Entry]) -> dict[str, tuple[pa.Table, Outcome]]:
    lake, results = Lake(settings), {}
    for entry in entries:
        rows, outcome = ASSIGNMENT_LOG.schema.empty_table(), Outcome(Notes())
        try:
            rows = _assignments(lake, entry, outcome.notes)
        except Refused as refusal:
            outcome.refusal = refusal.reason, refusal.line
        results[entry.source_id] = rows, outcome
    return results


def _assignments(lake: Lake, entry: Entry, notes: Notes) -> pa.Table:
    rows = list(contents_of(lake, entry).assignments(notes))
    if not rows:
        line, reason = notes.set_aside[0] if notes.set_aside else (None, "it has only a header")
        raise Refused(f"no row can be used: {reason}", line)
    origin = entry.origin
    return pa.Table.from_pylist(
        [row | origin | {"place": place} for place, row in enumerate(rows)], ASSIGNMENT_LOG.schema
    )


def _account(run: Run, ledger: Ledger, outcomes: Mapping[str, Outcome]) -> None:
    """Puts what each file's reading left out on the receipt. A refused file keeps the rows that it gave before."""
    entries = {entry.source_id: entry for entry in ledger.entries}
    for source, outcome in outcomes.items():
        entry = entries[source]
        entry.refusal, entry.refusal_line = outcome.refusal or (None, None)
        entry.read_as = entry.reading
        entry.has_unread_parts = bool(outcome.refusal) or outcome.notes.has_unread_parts
        if outcome.refusal:
            run.receipt.leave_out(entry.path, *outcome.refusal)
        else:
            run.receipt.set_aside += [(entry.path, line, reason) for line, reason in outcome.notes.set_aside]
            run.receipt.unknown_rows += outcome.notes.unknown_rows


def _is_of(sources: Collection[str]) -> pc.Expression:
    return pc.field("source_id").isin(pa.array(list(sources), TEXT))


def _drop_unindexed_events(lake: Lake, index: Parts, days: set[date] | None) -> None:
    stale = _read_ids(lake.scan(EVENTS, days=days))
    among = None if days is None else index.having("event_days", pc.field("events_day").isin(pa.array(days, DAY)))
    for indexed in index.each(_read_ids, among):
        stale = unseen(stale, indexed)
    if len(stale):
        lake.delete(EVENTS, read_id=stale.to_pylist(), **({} if days is None else {"day": days}))


def _read_ids(rows: ds.Dataset) -> pa.Array:
    return pa.chunked_array([batch["read_id"].unique() for batch in rows.to_batches(["read_id"])], TEXT).unique()
