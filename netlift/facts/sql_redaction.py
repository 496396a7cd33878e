"""The SQL function `redact` for DuckDB, with which dbt's staging models call the rules."""

import os
from array import array
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import accumulate
from threading import Lock
from typing import Any

import duckdb
import pyarrow as pa
from duckdb.func import PythonUDFType
from duckdb.sqltypes import BOOLEAN, VARCHAR

from netlift.common.errors import NetliftError
from netlift.privacy.redaction import changes_to, encoded

MOST_HELPERS = 3
FEW_BYTES = 50_000_000
"""A helper takes two seconds to get up to speed, so this much is done without one."""


def define_redact(connection: duckdb.DuckDBPyConnection) -> None:
    """It takes a text, whether that must stay valid JSON, and the team's `own_rules`."""
    connection.create_function(
        "redact", _Redactor().redact, [VARCHAR, BOOLEAN, VARCHAR], VARCHAR, type=PythonUDFType.ARROW
    )


class _Redactor:
    """DuckDB's threads cannot run Python side by side. So one works here, and the others hand over to processes."""

    def __init__(self) -> None:
        self._turn, self._counting = Lock(), Lock()
        self._bytes = 0
        self._helpers: ProcessPoolExecutor | None = None

    def redact(self, texts: pa.ChunkedArray, is_json: pa.ChunkedArray, team: pa.ChunkedArray) -> pa.Array:
        cells = encoded(texts)
        if cells:
            for place, safe in self._changes(texts.nbytes, cells, is_json[0].as_py(), team[0].as_py()).items():
                cells[place] = safe
        return _array(cells)

    def _changes(self, size: int, *task: Any) -> dict[int, bytes]:
        helpers = self._helpers_after(size)
        if not self._turn.acquire(blocking=helpers is None):
            assert helpers
            try:
                return helpers.submit(changes_to, *task).result()
            except BrokenProcessPool:
                from netlift.lake.workers import WORKER_KILLED

                raise NetliftError(WORKER_KILLED) from None
        try:
            return changes_to(*task)
        finally:
            self._turn.release()

    def _helpers_after(self, size: int) -> ProcessPoolExecutor | None:
        with self._counting:
            self._bytes += size
            if not self._helpers and self._bytes > FEW_BYTES and (spare_cores := (os.cpu_count() or 1) - 1):
                from netlift.lake.workers import process_pool

                self._helpers = process_pool(min(spare_cores, MOST_HELPERS))
            return self._helpers


def _array(texts: list[bytes]) -> pa.Array:
    """`pa.array` would load pandas, which dbt's process has no other use for. DuckDB passes no nulls."""
    ends = array("q", accumulate(map(len, texts), initial=0))
    return pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(ends), pa.py_buffer(b"".join(texts)))
