"""The lines that each session's successful edits wrote, as hashes. They outlast the session's raw text."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from netlift.common.projects import HASHED, checkout_of, folder_names, is_absolute, is_within, plain_path
from netlift.ingest.erasures import expired_days
from netlift.lake.database import scratch
from netlift.lake.delta import Lake
from netlift.lake.run import Run
from netlift.lake.store import PSEUDONYM_KEY
from netlift.lake.tables import DAY, EVENTS, SESSION_INDEX, SESSIONS, WRITTEN_LINES
from netlift.measures.outcomes import KEPT_AFTER_DAYS
from netlift.privacy.names import with_published_ids
from netlift.readers.code_lines import Hasher, is_telling
from netlift.readers.edits import EDIT_COMMAND_MARKS, EDIT_TOOL_WORDS, Edit, edits_of

Row = dict[str, Any]

VERSION = 1
"""Raise it when the same edit would give other rows."""
INSIDE, OUTSIDE, SCRATCH = "inside", "outside", "scratch"
"""Where an edit is, seen from the session's starting folder."""
DAYS_AT_ONCE = 7

# Temporary files, and what agent tools keep in the home folder, such as plans.
_SCRATCH = re.compile(
    r"(?i)(?:/private)?/(?:tmp|var/folders|var/tmp|dev)/|.*/AppData/|[$%]|(?:~|/root|.*/(?:users|home)/[^/]+)/(?:\.|[^/]+$)"
)

_SESSIONS = f"""
    select
        session_id, day, min(started_at) as started_at, arg_min(folder, precedence) as folder,
        md5('{VERSION}' || sum(md5_number_lower(concat_ws(' ', read_as, transcript)))) as fingerprint
    from transcripts
    where has_times and has_transcript
    group by session_id, day
"""

# A call that several files hold counts once, and not at all if any copy says that it failed.
# Cursor logs no results, so its edits are taken as made.
_CALLS = """
    select session_id, any_value(tool_name), any_value(tool_input), any_value(command)
    from calls join transcripts using (read_id, transcript) join chosen using (session_id)
    group by session_id, key
    having bool_or(is_answered or source_format = 'cursor') and not bool_or(failed)
        and not coalesce(min("at") > any_value(chosen.started_at) + to_days($days), false)
    order by session_id, min("at"), min(place)
"""


def update_written_lines(run: Run, among: Collection[date]) -> None:
    """Reads the edits of these days' sessions that are new or have changed. Call it under the lake's lock."""
    lake, expired, is_among = run.lake, expired_days(run.lake), pc.field("day").isin(pa.array(among, DAY))
    with scratch() as connection:
        connection.register("transcripts", lake.scan(SESSION_INDEX).filter(is_among & ~pc.field("is_replaced")))
        sessions = connection.sql(_SESSIONS).to_arrow_table()
    published = with_published_ids(sessions, run.settings.privacy, lake.get(PSEUDONYM_KEY))["session_id"]
    built = {*lake.scan(SESSIONS, days=among).to_table(["session_id"])["session_id"].to_pylist()}
    stored = lake.scan(WRITTEN_LINES, days=among).to_table(["day", "session_id", "fingerprint"])
    known = set(zip(*(column.to_pylist() for column in stored.columns), strict=True))
    current = {
        (row["day"], name, row["fingerprint"]): row | {"published_id": name}
        for row, name in zip(sessions.to_pylist(), published.to_pylist(), strict=True)
        if name in built  # erasure finds a row by its published session
    }
    days = sorted(
        {day for day, _, _ in current.keys() - known} | {day for day, _, _ in known - current.keys()} - expired
    )
    for done in range(0, len(days), DAYS_AT_ONCE):
        run.progress("Reading edits", done, len(days))
        chosen = days[done : done + DAYS_AT_ONCE]
        new = [session for key, session in current.items() if key[0] in chosen and key not in known]
        unchanged = [key[1] for key in known if key[0] in chosen and (key in current or key[0] in expired)]
        is_kept = pc.field("session_id").isin(
            pa.array({*unchanged} - {row["published_id"] for row in new}, pa.string())
        )
        kept = lake.scan(WRITTEN_LINES, days=chosen).to_table(filter=is_kept)
        rows = pa.Table.from_pylist([*_rows(lake, new)], WRITTEN_LINES.schema)
        lake.replace(WRITTEN_LINES, pa.concat_tables([kept, rows]), days=chosen)


def _rows(lake: Lake, sessions: list[Row]) -> Iterator[Row]:
    hasher, edits = Hasher(lake.get(PSEUDONYM_KEY)), _edits(lake, sessions) if sessions else {}
    for session in sessions:
        folder = plain_path(session["folder"]) if session["folder"] else ""
        yield session | {
            "session_id": session["published_id"],
            "folder": hasher.name(checkout_of(folder)) if folder else None,
            "names": [] if folder.startswith(HASHED) else [*map(hasher.name, folder_names(checkout_of(folder)))],
            "edits": [_hashed(edit, folder, hasher) for edit in edits.get(session["session_id"], ())],
        }


def _edits(lake: Lake, sessions: list[Row]) -> dict[str, list[Edit]]:
    chosen = pa.Table.from_pylist(sessions).select(["session_id", "started_at"])
    columns = ["session_id", "read_id", "transcript", "events_day", "source_format"]
    transcripts = lake.scan(SESSION_INDEX).to_table(columns, pc.field("session_id").isin(chosen["session_id"]))
    days: list[date] = transcripts["events_day"].unique().to_pylist()
    may_edit = (pc.field("kind") == "tool") & (
        pc.match_substring_regex(pc.field("tool_name"), EDIT_TOOL_WORDS, ignore_case=True)
        | pc.match_substring_regex(pc.field("tool_input"), EDIT_COMMAND_MARKS)
    )
    columns = [
        "read_id",
        "transcript",
        "key",
        "at",
        "place",
        "tool_name",
        "tool_input",
        "command",
        "is_answered",
        "failed",
    ]
    edits: dict[str, list[Edit]] = defaultdict(list)
    with scratch() as connection:
        connection.register("chosen", chosen)
        connection.register("transcripts", transcripts)
        connection.register("calls", lake.scan(EVENTS, days=days).to_table(columns, may_edit))
        for session_id, *call in connection.execute(_CALLS, {"days": KEPT_AFTER_DAYS}).fetchall():
            edits[session_id] += edits_of(*call)
    return edits


def _hashed(edit: Edit, folder: str, hasher: Hasher) -> Row:
    path = plain_path(edit.path)
    if is_absolute(folder) and not is_absolute(path) and not _SCRATCH.match(path):
        path = plain_path(posixpath.join(folder, path))
    can_tell = is_absolute(folder) or (folder.startswith(HASHED) and is_absolute(path))
    is_below = can_tell and is_within(path, folder)
    # A checkout may itself be in such a place.
    if _SCRATCH.match(path) and not (is_below and (folder.startswith(HASHED) or _SCRATCH.match(f"{folder}/a/b"))):
        place = SCRATCH
    else:
        place = OUTSIDE if can_tell and not is_below else INSIDE
    old, new = edit.old.split("\n"), edit.new.split("\n")
    replaced = {hasher.text(line) for line in old if is_telling(line)}
    hashes = [*map(hasher.text, new)]
    wrapped = [*hasher.wrapped([line.encode(errors="replace") for line in new], hashes)]
    return {
        "place": place,
        "path": hasher.path(path),
        "names": [*map(hasher.name, folder_names(posixpath.dirname(path)))] if is_absolute(path) else [],
        "added": sorted({hashed for line, hashed in zip(new, hashes, strict=True) if is_telling(line)} - replaced),
        "replaced": sorted(replaced),
        "wholes": [whole for whole, parts in wrapped for _ in parts],
        "parts": [part for _, parts in wrapped for part in parts],
    }
