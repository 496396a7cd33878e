"""The dbt project's sources as Spark views. One executor matches the days, and deals their rows out to the others."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
from pyspark import RDD
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from netlift.facts.inputs import current_labels, price_events
from netlift.facts.plan import Plan
from netlift.lake.run import Run
from netlift.lake.spark.steps import deal_out
from netlift.lake.tables import EVENTS, FEEDBACK_LABELS
from netlift.lake.workers import scan_each
from netlift.settings.schema import Settings

FILES_PER_TASK, BATCH_ROWS, TASK_ROWS = 16, 2000, 50_000
_MATCHED = ("sessions", "assignments")


def open_sources(spark: SparkSession, settings: Settings, days: Collection[date]) -> None:
    """Call it under the lake's lock, which the views then no longer need."""
    cores = spark.sparkContext.defaultParallelism
    tasks = deal_out(partial(_tasks, days, cores), Run(settings))
    schemas, labels = tasks("schemas").collect()[0], partial(ds.Dataset.to_batches, filter=current_labels(settings))
    readers = {"events": partial(_events, settings), "feedback_labels": labels} | dict.fromkeys(_MATCHED, _batches)
    for name, read in readers.items():
        _frame(spark, schemas[name], read, tasks(name)).createOrReplaceGlobalTempView(name)


def _tasks(days: Collection[date], cores: int, run: Run) -> Iterator[tuple[str, Any]]:
    """By the source that they read, and the sources' schemas."""
    lake, rows = run.lake, Plan(run.lake, run.settings, "").rows_of(days)
    transcripts = rows["transcripts"].combine_chunks()
    with price_events(lake.scan(EVENTS, days=()), transcripts[:0], run.settings) as nothing:
        schemas = {"events": nothing.view("events").to_arrow_table().schema, "feedback_labels": FEEDBACK_LABELS.schema}
    yield "schemas", schemas | {name: rows[name].schema for name in _MATCHED}
    for name in _MATCHED:
        for first in range(0, rows[name].num_rows, TASK_ROWS):
            yield name, rows[name].take(pa.arange(first, min(first + TASK_ROWS, rows[name].num_rows)))
    yield from (("feedback_labels", part) for part in _parts_of(lake.scan(FEEDBACK_LABELS), cores))
    stored = _parts_of(lake.scan(EVENTS, days=transcripts["events_day"].unique().to_pylist()), cores)
    places = defaultdict(list)
    for place, read_id in enumerate(transcripts["read_id"].to_pylist()):
        places[read_id].append(place)
    for part, read_ids in zip(stored, scan_each(_read_ids, run.settings, stored), strict=True):
        if chosen := [place for read_id in read_ids for place in places.get(read_id, ())]:
            yield "events", (part, transcripts.take(chosen))


def _parts_of(table: ds.Dataset, cores: int) -> list[ds.Dataset]:
    """A table's files in groups, each of which a task can take along and read."""
    files = list(table.get_fragments()) if isinstance(table, ds.FileSystemDataset) else []
    size = min(len(files) // cores + 1, FILES_PER_TASK)
    return [
        ds.FileSystemDataset(files[first : first + size], table.schema, table.format, table.filesystem)
        for first in range(0, len(files), size)
    ]


def _frame(
    spark: SparkSession, schema: pa.Schema, read: Callable[[Any], Iterable[pa.RecordBatch]], tasks: RDD
) -> DataFrame:
    """One partition for each task."""

    def rows(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for task in batch["task"].to_pylist():
                yield from read(pickle.loads(task))

    pickled = tasks.map(lambda task: (pickle.dumps(task),))
    return spark.createDataFrame(pickled, "task binary").mapInArrow(rows, from_arrow_schema(schema))


def _batches(rows: pa.Table) -> list[pa.RecordBatch]:
    return list(rows.to_batches(BATCH_ROWS))


def _read_ids(stored: ds.Dataset) -> list[str]:
    return list(stored.to_table(["read_id"])["read_id"].unique().to_pylist())


def _events(settings: Settings, task: tuple[ds.Dataset, pa.Table]) -> Iterator[pa.RecordBatch]:
    with price_events(*task, settings) as connection:
        yield from connection.view("events").to_arrow_reader(BATCH_ROWS)
