"""Lands outcome files. Only their ids and numbers are stored, so a comment or a customer's name never is."""

from datetime import UTC, datetime, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from netlift.common.identity import is_address
from netlift.common.storage import is_storage_failure
from netlift.common.values import digest
from netlift.ingest.erasures import Erasures
from netlift.ingest.landing import find_outcome_files, make_ready
from netlift.ingest.layouts import OUTCOME_PARTS
from netlift.ingest.ledger import time_of
from netlift.ingest.sources import SourceFile
from netlift.lake.delta import Lake
from netlift.lake.parts import Parts
from netlift.lake.run import Run
from netlift.lake.tables import OUTCOME_FILES, OUTCOME_LOG, TEXT
from netlift.measures.formats import listed
from netlift.measures.outcomes import OWN_PREFIX, own_name
from netlift.privacy.pseudonyms import stand_in
from netlift.readers.files.records import Refused, check_size
from netlift.readers.log_file import Notes
from netlift.readers.outcomes import OutcomeTable, read_outcomes
from netlift.readers.registry import VERSION

Row = dict[str, Any]


def land_outcomes(run: Run) -> None:
    with run.receipt.expecting_outcomes():
        files = sorted(find_outcome_files(run), key=lambda file: (file.modified_at, file.path))
        if not files:
            return
        with run.lake.locked():
            stamps = {row["file"]: row["stamp"] for row in run.lake.read(OUTCOME_FILES).to_pylist()}
            read = [(file, *_read(run, file)) for file in files if stamps.get(_name(file)) != _stamp(run, file)]
            if usable := [(file, table, is_whole) for file, table, is_whole in read if table]:
                make_ready(run, usable[0][0].path)
                _store(run, usable)


def erased_outcome_ids(lake: Lake, erasures: Erasures) -> list[str]:
    ids = lake.scan(OUTCOME_LOG).to_table(["session_id"])["session_id"].unique().to_pylist()
    return [name for name in ids if _is_erased(name, erasures)]


def forget_outcomes(lake: Lake, ids: list[str]) -> None:
    if ids:
        log = Parts(lake, OUTCOME_PARTS)
        log.take(pc.field("session_id").isin(ids))
        log.replace_taken(OUTCOME_LOG.schema.empty_table())
    lake.purge(OUTCOME_LOG)


def _read(run: Run, file: SourceFile) -> tuple[OutcomeTable | None, bool]:
    """The table, and whether all of it could be read."""
    notes, receipt = Notes(), run.receipt
    try:
        with file.open() as stream:
            check_size(stream, file.size)
        with file.open() as stream:
            table = read_outcomes(stream, notes.bad_line, run.settings.outcomes)
    except Refused as refusal:
        receipt.leave_out(file.path, refusal.reason, refusal.line)
        return None, False
    except Exception as error:
        if not is_storage_failure(error):
            raise
        receipt.leave_out(file.path, f"cannot be read: {getattr(error, 'strerror', None) or error}")
        return None, False
    receipt.set_aside += [(file.path, line, reason) for line, reason in notes.set_aside]
    if table.passed_over:
        receipt.warnings.append(
            f"Columns of {file.path} that hold text or ids, and are no outcomes: {listed(table.passed_over)}."
        )
    receipt.warnings += [
        f"netlift has a metric called {column}, so that column of {file.path} is the outcome {name}."
        for name in table.names
        if (column := name.removeprefix(OWN_PREFIX)) != name and own_name(column) == name
    ]
    return table, not notes.set_aside


def _store(run: Run, files: list[tuple[SourceFile, OutcomeTable, bool]]) -> None:
    """A value that a file has had all along keeps its time, so it never replaces a later one from another file."""
    lake, erasures, now = run.lake, Erasures(run.lake), datetime.now(UTC)
    is_read = pc.field("file").isin(pa.array([_name(file) for file, _, _ in files], TEXT))
    log = Parts(lake, OUTCOME_PARTS)
    rows = {(row["file"], row["session_id"], row["name"]): row for row in log.take(is_read).to_pylist()}
    marks: list[Row] = []
    for place, (file, table, is_whole) in enumerate(files):
        name, recorded_at = _name(file), now + timedelta(microseconds=place)
        for (logged, outcome), value in table.values.items():
            if erasures and _is_erased(logged, erasures):
                continue
            key = name, stand_in(logged, erasures.key) if is_address(logged) else logged, outcome
            if key not in rows or rows[key]["value"] != value:
                rows[key] = dict(zip(OUTCOME_LOG.schema.names, (*key, value, recorded_at), strict=True))
                run.receipt.outcomes_read += value is not None
        mark = {"file": name, "stamp": _stamp(run, file) if is_whole else None, "modified_at": time_of(file)}
        if table.has_lost_rows:  # so that no default stands in for those
            mark["modified_at"] = None
        marks += [mark | {"name": outcome} for outcome in table.names or [None]]  # type: ignore[list-item]
    log.replace_taken(pa.Table.from_pylist([*rows.values()], OUTCOME_LOG.schema))
    others = lake.read(OUTCOME_FILES).filter(~is_read)
    lake.replace(OUTCOME_FILES, pa.concat_tables([others, pa.Table.from_pylist(marks, OUTCOME_FILES.schema)]))


def _is_erased(session_id: str, erasures: Erasures) -> bool:
    """A spreadsheet may have changed its letter case."""
    spellings = {session_id, session_id.lower(), session_id.upper()}
    return any(erasures.is_erased_name(name) or erasures.reason_for(name) == "erased" for name in spellings)


def _name(file: SourceFile) -> str:
    """A path can name a person."""
    return digest(file.path)


def _stamp(run: Run, file: SourceFile) -> str:
    return digest(file.stamp, VERSION, sorted(run.settings.outcomes))
