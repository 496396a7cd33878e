"""Parses landed logs into event files and index rows. It runs in worker processes, or on Spark's executors."""

import json
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field, fields, replace
from datetime import datetime
from operator import attrgetter
from typing import Any

import pyarrow as pa

from netlift.common.projects import project_of
from netlift.common.values import digest
from netlift.ingest.evidence import evidence_of
from netlift.ingest.ledger import LIVE, Entry, contents_of
from netlift.lake.delta import Lake, Staged
from netlift.lake.tables import EVENTS, SESSION_INDEX
from netlift.readers.events import Event, Transcript
from netlift.readers.files.records import MIB, Refused
from netlift.readers.log_file import Notes
from netlift.settings.schema import Settings

TASK_BYTES, TASK_FILES = 16 * MIB, 2000
BATCH_BYTES = 32 * MIB
PREVIOUS_CHARS = 1000
MOST_NAMES = 5
_OWN_FIELDS = [field.name for field in fields(Event) if field.name not in ("at", "billed_beside", "unfamiliar")]
_COLUMNS = [*_OWN_FIELDS, "day", "read_id", "transcript", "place", "at", "label_key", "previous_text", "follows_work"]


@dataclass
class Outcome:
    """What a file's reading left out."""

    notes: Notes
    refusal: tuple[str, int | None] | None = None
    warnings: Counter[str] = field(default_factory=Counter)


@dataclass
class Parsed:
    """`outcomes` is by `source_id`. `index` has the rows of the files that were not refused."""

    outcomes: dict[str, Outcome]
    index: pa.Table
    events: list[Staged]


def tasks_of(entries: list[Entry]) -> Iterator[list[Entry]]:
    """Files of about the same age go together, so that a task writes to few days."""
    task: list[Entry] = []
    size = 0
    for entry in sorted(entries, key=attrgetter("modified_at")):
        task.append(entry)
        size += entry.size
        if size >= TASK_BYTES or len(task) == TASK_FILES:
            yield task
            task, size = [], 0
    if task:
        yield task


def parse(settings: Settings, entries: list[Entry]) -> Parsed:
    lake = Lake(settings)
    events, outcomes, index = EventWriter(lake), {}, []
    for entry in entries:
        outcome, rows = Outcome(Notes(is_limited=not entry.path.startswith(LIVE))), []
        contents = contents_of(lake, entry)
        shared = entry.origin | {"read_as": entry.reading, "read_id": uuid.uuid4().hex}
        unfamiliar: Counter[str] = Counter()
        try:
            for number, transcript in enumerate(contents.transcripts(outcome.notes)):
                rows.append(shared | index_row(entry, contents.options, transcript) | {"transcript": number})
                events.add(transcript.events, rows[-1])
                outcome.warnings.update(set(transcript.warnings))
                unfamiliar += _unfamiliar(transcript)
        except Refused as refusal:
            outcome.refusal = refusal.reason, refusal.line
        else:
            if rows and (skipped := outcome.notes.unknown_rows):
                rows[0]["unfamiliar_count"] += skipped.total()
                rows[0]["unfamiliar"] += [name for name, _ in skipped.most_common(MOST_NAMES)]
            outcome.notes.unknown_rows += unfamiliar
            index += rows
        outcomes[entry.source_id] = outcome
    events.flush()
    return Parsed(outcomes, pa.Table.from_pylist(index, SESSION_INDEX.schema), events.staged)


def index_row(entry: Entry, options: dict[str, Any], transcript: Transcript) -> dict[str, Any]:
    events, row = transcript.events, evidence_of(transcript, entry.path, options)
    if not row["has_times"]:
        row["started_at"] = row["ended_at"] = entry.grown_at or entry.modified_at
        if transcript.totals:
            row["started_at"] = row["ended_at"] = max(row["started_at"], entry.landed_at)
        elif not transcript.is_whole:
            row["position"] += entry.version - 1  # what follows a truncation comes later
    covariates = json.dumps(transcript.covariates, sort_keys=True, ensure_ascii=False)
    ratings = [astuple(rating) for rating in transcript.ratings]
    unfamiliar = _unfamiliar(transcript)
    return row | {
        "is_name_only": transcript.is_name_only,
        "source_format": transcript.source_format,
        "client_version": transcript.client_version,
        "folder": transcript.folder,
        "project": project_of(transcript.folder),
        "ratings": json.dumps(ratings, default=datetime.timestamp) if ratings else None,
        "events_day": row["started_at"].date(),
        "has_transcript": transcript.totals is None,
        "is_subagent": bool(events) and all(event.is_subagent for event in events),
        "has_user_turns": any(event.kind == "user" for event in events),
        "has_tool_calls": any(event.kind == "tool" for event in events),
        "has_content": any(
            event.kind in ("user", "tool") or (event.kind == "assistant" and event.text) for event in events
        ),
        "unrecorded": transcript.unrecorded,
        "event_count": len(events),
        "unfamiliar_count": unfamiliar.total(),
        "unfamiliar": [name for name, _ in unfamiliar.most_common(MOST_NAMES)],
        "has_tool_results": any(event.kind == "tool" and event.is_answered for event in events),
        "model": transcript.model or options.get("model"),
        "covariates": covariates if transcript.covariates else None,
    }


def _unfamiliar(transcript: Transcript) -> Counter[str]:
    events = _with_those_billed_beside(transcript.events)
    return Counter(f"{transcript.source_format}: {name}" for event in events for name in event.unfamiliar)


def _with_those_billed_beside(events: list[Event]) -> Iterator[Event]:
    """An advisor is a helper, and never the session's model. A cost that the log states covers it."""
    for event in events:
        yield event
        for number, usage in enumerate(event.billed_beside):
            yield replace(
                usage,
                key=f"{event.key}/usage:{number}",
                at=event.at,
                model=usage.model or event.model,
                is_subagent=True,
                cost_usd=None if event.cost_usd is None else 0,
            )


class EventWriter:
    """Writes events in batches of bounded size."""

    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        self._rows: list[tuple[Any, ...]] = []
        self._size = 0
        self.staged: list[Staged] = []

    def add(self, events: list[Event], index_row: dict[str, Any]) -> None:
        shared, fields_of = (
            (index_row["events_day"], index_row["read_id"], index_row["transcript"]),
            attrgetter(*_OWN_FIELDS),
        )
        events = list(_with_those_billed_beside(events))
        at = index_row["started_at"] if index_row["has_times"] else None
        for place, (event, asked) in enumerate(zip(events, _for_the_classifier(events), strict=True)):
            # A file's own order holds, even where its clock steps back.
            at = max(at, event.at) if at and event.at else at
            self._rows.append((*fields_of(event), *shared, place, at, *asked))
            self._size += 500 + len(event.text) + len(event.tool_input or "")
            if self._size > BATCH_BYTES:
                self.flush()

    def flush(self) -> None:
        if self._rows:
            columns = dict(zip(_COLUMNS, zip(*self._rows, strict=True), strict=True))
            self.staged.append(self._lake.stage(EVENTS, pa.table(columns, EVENTS.schema)))
        self._rows, self._size = [], 0


def _for_the_classifier(events: list[Event]) -> Iterator[tuple[Any, Any, Any]]:
    """For each event that holds a person's words: a key for them with the agent's last message, that message,
    and whether any work came before."""
    previous, follows_work = "", False
    for event in events:
        follows_work = follows_work or event.kind in ("assistant", "tool")
        if event.kind == "assistant" and event.text and not event.is_subagent:
            previous = event.text[-PREVIOUS_CHARS:]
        words = event.text if event.kind == "user" else event.refusal_text
        yield (digest(words, previous), previous, follows_work) if words else (None, None, None)
