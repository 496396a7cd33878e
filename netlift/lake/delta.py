"""The lake's Delta tables."""

import json
import os
import time
import uuid
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.fs
import pyarrow.parquet as pq
from deltalake import DeltaTable, Schema, write_deltalake
from deltalake.exceptions import TableNotFoundError
from deltalake.transaction import AddAction, CommitProperties, RemoveAction, create_table_with_add_actions

from netlift.common.errors import InputError, NetliftError
from netlift.common.storage import is_local, reaching
from netlift.lake.database import connect
from netlift.lake.layout import LOST_DAYS, RESTORED, VERSIONS, VERSIONS_COPY, is_own
from netlift.lake.snapshots import DataFile as DataFile
from netlift.lake.snapshots import Snapshot, files_of, snapshot_of
from netlift.lake.store import Store
from netlift.lake.tables import BUILT_DAYS, DAY, EXPIRED_DAYS, FACTS, PUBLISHED, SESSIONS, Table

_TOGETHER = {table.name for table in (*FACTS, BUILT_DAYS)}
_BY_DAY = ds.partitioning(pa.schema({"day": DAY}), flavor="hive")
# By default the Delta log would keep each column's smallest and largest value, text included.
_TABLE_PROPERTIES = {"delta.dataSkippingNumIndexedCols": "0"}
# Delta would add files on top of a commit by the lock's next holder, which may have added the same rows.
_UNLESS_OVERTAKEN = CommitProperties(max_commit_retries=0)
_FEW_FILES, _COMMITS_PER_VACUUM = 100, 7


@dataclass(frozen=True)
class Staged:
    """Files in a table's folder that no reader sees until they are committed."""

    schema: pa.Schema
    files: list[DataFile]


class Lake(Store):
    @cached_property
    def _arrow_fs(self) -> pyarrow.fs.FileSystem:
        """Arrow's own: its threads abort the process if they still hold a Python file system at exit."""
        if is_local(self._fs):
            return pyarrow.fs.LocalFileSystem()
        endpoint = os.environ.get("AWS_ENDPOINT_URL")
        region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
        region = region or ("us-east-1" if endpoint else pyarrow.fs.resolve_s3_region(self._root.partition("/")[0]))
        return pyarrow.fs.S3FileSystem(endpoint_override=endpoint, region=region)

    @cached_property
    def _options(self) -> dict[str, str] | None:
        is_plain_http = os.environ.get("AWS_ENDPOINT_URL", "").startswith("http://")
        return {"AWS_ALLOW_HTTP": "true"} if is_plain_http and not is_local(self._fs) else None

    def has(self, table: Table) -> bool:
        return self._current(table) is not None

    def lacks_column(self, table: Table, name: str) -> bool:
        """Whether it is stored, and without that column."""
        return bool((stored := self._current(table)) and name not in stored.schema.names)

    def scan(self, table: Table, *, days: Collection[date] | None = None) -> ds.Dataset:
        """The table, or some of its days, as it is now, for Arrow, pandas or DuckDB."""
        if table is BUILT_DAYS and not self._is_in_step() and (latest := self._snapshot(table)):
            # The facts may be of any time, so every day that was ever built is dirty.
            rows = self._dataset(table, latest, None).to_table()
            unknown = pa.array(["unknown"] * rows.num_rows, pa.string())
            return ds.dataset(rows.set_column(rows.schema.get_field_index("fingerprint"), "fingerprint", unknown))
        stored = self._current(table)
        if stored is None:
            if table.schema is None:
                raise InputError(f"The lake at {self.url} has no {table.name} yet. Start with `netlift run PATH`.")
            return ds.dataset(table.schema.empty_table())
        return self._dataset(table, stored, days)

    def data_files(self, table: Table) -> tuple[DataFile, ...]:
        stored = self._current(table)
        return stored.files if stored else ()

    def scan_files(self, table: Table, names: Iterable[str]) -> ds.Dataset:
        """Some files of a table that has a fixed schema and no days."""
        paths = [f"{self._folder(table)}/{name}" for name in names]
        return ds.FileSystemDataset.from_paths(paths, table.schema, ds.ParquetFileFormat(), self._arrow_fs)

    def read(self, table: Table) -> pa.Table:
        return self.scan(table).to_table()

    def version(self, table: Table) -> int | None:
        stored = self._current(table)
        return stored.version if stored else None

    def last_day(self, table: Table) -> date | None:
        """The latest day that has rows, from the Delta log alone."""
        return max((file.day for file in self.data_files(table) if file.rows), default=None)

    def count(self, table: Table, *, days: Collection[date] | None = None) -> int:
        """The number of rows, from the Delta log alone."""
        return sum(file.rows for file in self.data_files(table) if days is None or file.day in days)

    def losses(self) -> list[str]:
        """A sentence for people if the lake is not whole: expired days can come back only from a backup."""
        lost = self._unrecorded_losses()
        for table in FACTS:
            with reaching(self.url), suppress(FileNotFoundError):
                lost.setdefault(table.name, json.loads(self.get(f"{table.zone}/{table.name}/{LOST_DAYS}")))
        if not (days := sorted({day for of_table in lost.values() for day in of_table})):
            return []
        return [
            f"The lake is not whole. Expired days ({len(days):,}, from {days[0]} to {days[-1]}) are missing from "
            f"{', '.join(lost)}, and cannot be rebuilt. To bring them back, replace published/ with a backup's."
        ]

    def replace(self, table: Table, rows: Any, *, days: Collection[date] | None = None) -> None:
        """In one commit, replace the given days, or the whole table. A day given no rows is emptied."""
        if table.name in _TOGETHER:
            with self.locked():
                self.commit_together({table: self.stage(table, rows)}, days)
            return
        predicate = None if days is None else _is_in("day", days)
        self._write(table, rows, mode="overwrite", predicate=predicate, schema_mode="merge" if days else "overwrite")
        self._vacuum(table)

    def append(self, table: Table, rows: pa.Table) -> None:
        self._write(table, rows, mode="append", schema_mode="merge")

    def commit_days(self, table: Table, staged: Staged, days: Collection[date] | None) -> None:
        """As `replace`, with staged files, for a table that is published on its own."""
        self._commit(table, self._latest(table), staged, "overwrite", days)
        self._vacuum(table)

    def stage(self, table: Table, rows: pa.Table | pa.RecordBatchReader) -> Staged:
        """Write rows as the table's files. Any process may, while the one that will commit them holds the lock."""
        schema, folder, files = pa.schema(Schema.from_arrow(rows.schema).to_arrow()), self._folder(table), []

        def note(file: Any) -> None:
            files.append(DataFile(file.path.removeprefix(f"{folder}/"), file.size, file.metadata.num_rows))

        with reaching(self.url):
            ds.write_dataset(
                (batch.cast(schema) for batch in (rows.to_batches() if isinstance(rows, pa.Table) else rows)),
                folder,
                schema=schema,
                format="parquet",
                file_options=ds.ParquetFileFormat().make_write_options(compression="zstd", compression_level=1),
                partitioning=_BY_DAY if table.is_by_day else None,
                max_partitions=2**16,
                basename_template=f"{uuid.uuid4().hex}-{{i}}.parquet",
                filesystem=self._arrow_fs,
                file_visitor=note,
                existing_data_behavior="overwrite_or_ignore",
                create_dir=is_local(self._fs),
            )
        return Staged(schema, files)

    def stage_file(self, table: Table, rows: pa.Table, footer: Mapping[bytes, bytes]) -> DataFile:
        """As `stage`, for one file of a table that has a fixed schema and no days."""
        name, folder = f"{uuid.uuid4().hex}-0.parquet", self._folder(table)
        with reaching(self.url):
            self._before_writing()
            if is_local(self._fs):
                self._arrow_fs.create_dir(folder)
            with self._arrow_fs.open_output_stream(f"{folder}/{name}") as stream:
                with pq.ParquetWriter(stream, table.schema, compression="zstd", compression_level=1) as writer:
                    writer.write_table(rows.cast(table.schema))
                    writer.add_key_value_metadata(footer)
                return DataFile(name, stream.tell(), rows.num_rows)

    def exchange_files(self, table: Table, old: Collection[DataFile], new: list[DataFile]) -> None:
        """In one commit, put staged files in the place of some of the table's."""
        delta = self._latest(table)
        if not {*old} <= {*(files_of(delta) if delta else ())}:
            raise NetliftError(f"Another run changed {self._url(table)} meanwhile. Nothing is lost: run again.")
        if old or new or delta is None:
            self._commit(table, delta, Staged(table.schema, new), "append", None, removed=old)
            self._vacuum(table)

    def commit_added(self, table: Table, staged: Iterable[Staged]) -> None:
        """Add staged files to a table that has a fixed schema, in one commit."""
        if files := [file for part in staged for file in part.files]:
            self._commit(table, self._latest(table), Staged(table.schema, files), "append", None)

    def commit_together(self, staged: Mapping[Table, Staged], days: Collection[date] | None) -> None:
        """Replace these days in several fact tables, and a table that has no days whole. All change, or none."""
        with self.locked(), reaching(self.url):
            versions = self._mended_versions()
            publish = self.guarded_put(VERSIONS)
            for table, files in staged.items():
                delta, version = self._latest(table), versions.get(table.name)
                if delta and version is not None and delta.version() > version and table.is_by_day:
                    self._confirm()
                    delta.restore(version)  # a run was stopped between two tables
                own_days = days if table.is_by_day and version is not None else None
                versions[table.name] = self._commit(table, delta, files, "overwrite", own_days)
            publish(json.dumps(versions).encode())
            self.put(VERSIONS_COPY, json.dumps(versions).encode())
            for table in staged:
                self._vacuum(table)

    def delete(self, table: Table, **values: Collection[object]) -> None:
        """Remove the rows in which every named column has one of its given values."""
        with reaching(self.url):
            if delta := self._latest(table):
                self._before_writing()
                delta.delete(" and ".join(_is_in(column, chosen) for column, chosen in values.items()))
                self._vacuum(table)

    def purge(self, table: Table) -> None:
        """Remove at once every file that the table no longer uses. A reader that is midway may have to start again."""
        with self.locked(), reaching(self.url):
            current, latest = self._current(table), self._snapshot(table)
            if current and latest and latest.version > current.version:
                self.commit_together({table: Staged(current.schema, [])}, ())
            folder = f"{table.zone}/{table.name}"
            used = {f"{folder}/{file.name}" for file in self.data_files(table)}
            self.remove(
                [
                    name
                    for name in self.own_files(folder)
                    if name not in used and ".parquet" in name and "/_delta_log/" not in name
                ]
            )

    def connect(self) -> duckdb.DuckDBPyConnection:
        """DuckDB over the published tables. It can reach no file, so neither can a user's query."""
        connection, versions = connect(), self._versions()
        for name, table in PUBLISHED.items():
            if stored := self._current(table, versions):
                connection.register(name, self._dataset(table, stored, None))
        connection.execute("set enable_external_access = false; set lock_configuration = true")
        return connection

    def _dataset(self, table: Table, stored: Snapshot, days: Collection[date] | None) -> ds.Dataset:
        """`ds.dataset` would ask the store about each file."""
        folder, wanted = self._folder(table), None if days is None else {*days}
        paths = sorted(f"{folder}/{file.name}" for file in stored.files if wanted is None or file.day in wanted)
        options = ds.FileSystemFactoryOptions(folder, _BY_DAY if table.is_by_day else None)
        factory = ds.FileSystemDatasetFactory(self._arrow_fs, paths, ds.ParquetFileFormat(), options)
        return factory.finish(table.schema or pa.unify_schemas([stored.schema, pa.schema(table.added)]))

    def _commit(
        self,
        table: Table,
        delta: DeltaTable | None,
        staged: Staged,
        mode: str,
        days: Collection[date] | None,
        removed: Iterable[DataFile] = (),
    ) -> int:
        """Returns the table's new version."""
        schema, by, now = Schema.from_arrow(staged.schema), ["day"] if table.is_by_day else [], int(time.time() * 1000)
        added: list[Any] = [
            AddAction(
                file.name, file.size, {name: str(file.day) for name in by}, now, True, f'{{"numRecords":{file.rows}}}'
            )
            for file in staged.files
        ]
        with reaching(self.url):
            self._before_writing()
            if delta is None:
                create_table_with_add_actions(
                    self._url(table),
                    schema,
                    added,
                    partition_by=by,
                    configuration=_TABLE_PROPERTIES,
                    storage_options=self._options,
                )
                return 0
            if mode == "append" or days is not None:  # the other files keep their columns
                known = {field.name for field in delta.schema().fields}
                if new := [field for field in schema.fields if field.name not in known]:
                    delta.alter.add_columns(new)
                schema = delta.schema()
            if days is None or days:
                chosen: Any = None if days is None else [("day", "in", [str(day) for day in days])]
                actions = [*added, *(RemoveAction(file.name, True, now, file.size) for file in removed)]
                delta.create_write_transaction(actions, mode, schema, by, chosen, commit_properties=_UNLESS_OVERTAKEN)
            delta.update_incremental()
            return delta.version()

    def _write(self, table: Table, rows: Any, **how: Any) -> None:
        with reaching(self.url):
            delta = self._latest(table)  # first, so that a commit by the lock's next holder conflicts with this one
            self._before_writing()
            write_deltalake(
                delta or self._url(table),
                rows,
                partition_by=["day"] if table.is_by_day else None,
                configuration=_TABLE_PROPERTIES,
                storage_options=self._options,
                **how,
            )

    def _vacuum(self, table: Table) -> None:
        """Replaced files and those of stopped runs stay for Delta's week at least, so that no reader loses them."""
        with reaching(self.url):
            # Listing the files takes ever longer, so a large table's are listed only now and then.
            if (now := self._snapshot(table)) and len(now.files) > _FEW_FILES and now.version % _COMMITS_PER_VACUUM:
                return
            # Delta's own removal adds commits, which would pass for those of a stopped run.
            unused = DeltaTable(self._url(table), storage_options=self._options).vacuum(dry_run=True, full=True)
            self.remove(list(filter(is_own, (f"{table.zone}/{table.name}/{name}" for name in unused))))

    def _folder(self, table: Table) -> str:
        return f"{self._root}/{table.zone}/{table.name}"

    def _url(self, table: Table) -> str:
        return f"{self.url}/{table.zone}/{table.name}"

    def _stated_versions(self, name: str = VERSIONS) -> dict[str, int] | None:
        with reaching(self.url):
            try:
                return dict(json.loads(self.get(name)))
            except FileNotFoundError:
                return None
            except (ValueError, TypeError):
                raise NetliftError(
                    f"{self.url}/{name} is damaged. Delete it, and the next run makes it again."
                ) from None

    def _versions(self) -> dict[str, int]:
        """The file is written before the first table, so where it is missing, tables that are there were published."""
        if (stated := self._stated_versions()) is not None:
            return stated
        found = {table.name: latest.version for table in FACTS if (latest := self._snapshot(table))}
        return found if (stated := self._stated_versions()) is None else stated

    def _is_in_step(self) -> bool:
        """Whether the published facts are those that the restricted zone last published, and none from a backup."""
        stated, latest = self._stated_versions(), self._snapshot(BUILT_DAYS)
        if stated is None:
            return latest is None
        if latest and BUILT_DAYS.name not in stated:
            return False
        return self._stated_versions(VERSIONS_COPY) in (None, stated)

    def _unrecorded_losses(self) -> dict[str, list[str]]:
        """The expired days, for each fact table that is gone. A table that is new to netlift never had them."""
        if not (expired := sorted(map(str, self.read(EXPIRED_DAYS)["day"].to_pylist()))):
            return {}
        gone = [table.name for table in FACTS if not self.has(table)]
        known = self._versions() | (self._stated_versions(VERSIONS_COPY) or {})
        return {name: expired for name in gone if name in known or SESSIONS.name in gone}

    def _mended_versions(self) -> dict[str, int]:
        """The versions without those of tables that are gone. What went with them is put on record first."""
        stated, versions = self._stated_versions(), self._versions()
        for name, days in self._unrecorded_losses().items():
            self.put(f"published/{name}/{LOST_DAYS}", json.dumps(days).encode())
        gone = {table.name for table in FACTS if self._current(table, versions) is None}
        versions = {name: version for name, version in versions.items() if name not in gone}
        if not self._is_in_step():
            self.put(RESTORED, b"")
            versions.pop(BUILT_DAYS.name, None)
        if versions != stated:
            self.put(VERSIONS, json.dumps(versions).encode())
        return versions

    def _current(self, table: Table, versions: Mapping[str, int] | None = None) -> Snapshot | None:
        if table.name not in _TOGETHER:
            return self._snapshot(table)
        version = (self._versions() if versions is None else versions).get(table.name)
        return None if version is None else self._snapshot(table, version)

    def _snapshot(self, table: Table, version: int | None = None) -> Snapshot | None:
        with reaching(self.url):
            return snapshot_of(self._fs, self._folder(table), partial(self._latest, table), version)

    def _latest(self, table: Table) -> DeltaTable | None:
        with reaching(self.url):
            if self._fs.exists(f"{self._folder(table)}/_delta_log"):
                with suppress(TableNotFoundError):
                    return DeltaTable(self._url(table), storage_options=self._options)
        return None


def _is_in(column: str, values: Collection[object]) -> str:
    quoted = ("'" + str(value).replace("'", "''") + "'" for value in sorted(values, key=str))
    return f"{column} in ({', '.join(quoted)})"
