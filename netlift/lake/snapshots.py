"""A Delta table at one version. A run asks for most tables many times, so each version's log is replayed once."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable


@dataclass(frozen=True)
class DataFile:
    name: str
    size: int
    rows: int

    @cached_property
    def day(self) -> date:
        return day_of(self.name)


def day_of(path: str) -> date:
    """Of a file of a table that is stored by day."""
    return date.fromisoformat(path.split("/")[-2].removeprefix("day="))


@dataclass(frozen=True)
class Snapshot:
    version: int
    schema: pa.Schema
    files: tuple[DataFile, ...]


_last_seen: dict[str, tuple[Snapshot, bytes]] = {}
"""By a table's folder, with a hash of the commit. A table that was put back or made again has another."""


def snapshot_of(
    filesystem: Any, folder: str, open_latest: Callable[[], DeltaTable | None], version: int | None = None
) -> Snapshot | None:
    """At that version, or at the latest if that is earlier. None if there is no table."""

    def commit(number: int) -> bytes | None:
        with suppress(FileNotFoundError):
            return hashlib.sha256(filesystem.cat_file(f"{folder}/_delta_log/{number:020}.json")).digest()
        return None

    if last := _last_seen.get(folder):
        seen, its_commit = last
        is_earlier = version is None or seen.version < version
        is_wanted = commit(seen.version + 1) is None if is_earlier else seen.version == version
        if is_wanted and commit(seen.version) == its_commit:
            return seen
    if (delta := open_latest()) is None:
        return None
    if version is not None and delta.version() > version:
        delta.load_as_version(version)
    snapshot = Snapshot(delta.version(), pa.schema(delta.schema().to_arrow()), files_of(delta))
    if own_commit := commit(snapshot.version):
        _last_seen[folder] = snapshot, own_commit
    return snapshot


def files_of(delta: DeltaTable) -> tuple[DataFile, ...]:
    added = pa.table(delta.get_add_actions())
    return tuple(map(DataFile, *(added[name].to_pylist() for name in ("path", "size_bytes", "num_records"))))
