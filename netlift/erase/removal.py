"""Removes what the erasure list names. Every step can be repeated, so the next run finishes one that was stopped."""

from collections.abc import Collection
from datetime import date
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from netlift.erase.copies import remove_stale_copies
from netlift.erase.reach import Reach
from netlift.erase.survey import Found, claim, survey
from netlift.facts.matched_days import forget_ambiguous_ids
from netlift.facts.outcomes import forget_what_was_matched, store_outcomes_by_day
from netlift.ingest.contents import is_erased_assignment
from netlift.ingest.erasures import UNFINISHED, Erasures, expiring_days
from netlift.ingest.layouts import EXPIRED
from netlift.ingest.ledger import Ledger, contents_of, remove_unlisted
from netlift.ingest.outcome_log import forget_outcomes
from netlift.ingest.reading import drop_unlanded, read_assignment_logs, read_logs
from netlift.lake.days import remove_rows
from netlift.lake.delegation import delegated
from netlift.lake.delta import Lake
from netlift.lake.layout import MATCHED
from netlift.lake.parts import Parts
from netlift.lake.run import Run
from netlift.lake.tables import (
    ASSIGNMENT_LOG,
    EVENTS,
    EXPERIMENT_FRAME,
    EXPIRED_ASSIGNMENTS,
    FACTS,
    FEEDBACK_LABELS,
    LEDGER,
    OUTCOMES,
    SESSION_INDEX,
    WRITTEN_LINES,
)
from netlift.readers.log_file import Notes
from netlift.routing.log import forget

STALE_COPIES = "restricted/unfinished/copies"
"""Exists while the report, the exports or replaced files may still show what was erased."""


def finish_erasure(run: Run) -> None:
    lake = run.lake
    if not lake.exists(UNFINISHED):
        return
    with lake.idle():  # a build that is under way would publish again what it read before
        if not lake.exists(UNFINISHED):  # another run has finished it meanwhile
            return
        run.progress("Erasing", 0, 0)
        is_done = delegated(partial(_remove_expired, days), run) if (days := expiring_days(lake)) else False
        if not is_done:
            _remove_all_listed(run)
        lake.remove([STALE_COPIES, UNFINISHED])


def _remove_expired(days: set[date], run: Run) -> bool:
    """False if something there turns out to be erased, which can be anywhere else too."""
    reach, erasures = Reach(run, days), Erasures(run.lake)
    erased, _, sources = claim(reach.sessions, reach.draws, reach.matching.expired, erasures)
    if erased:
        run.lake.put(UNFINISHED, b"")
        return False
    erasures.save()
    forget_ambiguous_ids(run.lake, run.settings, days)
    _remove_restricted(run, erasures, sources)
    return True


def _remove_all_listed(run: Run) -> None:
    lake, erasures = run.lake, Erasures(run.lake)
    found = survey(run, erasures)
    erasures.save()
    forget(run.settings, lambda row: is_erased_assignment(row, erasures))
    if found.outcome_ids or found.published_days:
        forget_what_was_matched(lake)
    # The restricted zone goes last, since it tells which other rows belong to what is erased.
    if found.assignment_ids:
        _remove_expired_assignments(lake, found)
    if found.published_days:
        lake.put(STALE_COPIES, b"")
        _remove_published(lake, found)
    forget_outcomes(lake, found.outcome_ids)
    _remove_restricted(run, erasures, found.sources)
    lake.remove(lake.own_files(MATCHED))  # it can name a session or a stratum
    if lake.exists(STALE_COPIES):
        remove_stale_copies(run)


def _remove_restricted(run: Run, erasures: Erasures, sources: Collection[str]) -> None:
    lake, ledger = run.lake, Ledger(run.lake)
    for done, entry in enumerate([entry for entry in ledger.entries if entry.source_id in sources]):
        run.progress("Erasing", done, len(sources))
        if not ledger.reduce(entry, contents_of(lake, entry).reduced(erasures, Notes(is_limited=False))):
            erasures.add_file(entry.path, entry.stamp)
    erasures.save()
    ledger.save()
    rereading = Run(run.settings, run.progress)  # its receipt is of no interest
    read_assignment_logs(rereading)
    read_logs(rereading)
    drop_unlanded(lake)
    remove_unlisted(lake)
    labels = lake.read(FEEDBACK_LABELS)
    in_use = pa.array(lake.scan(EVENTS).to_table(["label_key"], pc.field("label_key").is_valid())["label_key"].unique())
    if (kept := labels.filter(pc.field("label_key").isin(in_use))).num_rows < labels.num_rows:
        lake.replace(FEEDBACK_LABELS, kept)
    for table in (LEDGER, EVENTS, SESSION_INDEX, ASSIGNMENT_LOG, EXPIRED_ASSIGNMENTS, FEEDBACK_LABELS):
        lake.purge(table)


def _remove_expired_assignments(lake: Lake, found: Found) -> None:
    parts = Parts(lake, EXPIRED)
    if parts.take(found.is_in(EXPIRED_ASSIGNMENTS)).num_rows:
        parts.replace_taken(EXPIRED_ASSIGNMENTS.schema.empty_table())


def _remove_published(lake: Lake, found: Found) -> None:
    """Rows are replaced, not deleted, since Delta would keep a deletion's ids in its log."""
    store_outcomes_by_day(lake)
    for table in filter(lake.has, (EXPERIMENT_FRAME, OUTCOMES, WRITTEN_LINES)):
        remove_rows(lake, table, found.is_in(table))
    kept = {
        table: lake.stage(
            table, lake.scan(table, days=found.published_days).scanner(filter=~found.is_in(table)).to_reader()
        )
        for table in filter(lake.has, FACTS)
    }
    lake.commit_together(kept, found.published_days)
