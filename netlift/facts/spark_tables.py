"""The tables that dbt builds on Spark. They stay in the executors' memory and disks until they are published."""

import pickle
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack
from datetime import date
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.functions import arrow_udf
from pyspark.sql.pandas.types import to_arrow_schema

from netlift.facts.plan import Plan
from netlift.facts.publish import stage_facts
from netlift.facts.spark_sources import open_sources
from netlift.lake.delta import Lake, Staged
from netlift.lake.spark.session import application, cause_of, portable
from netlift.lake.tables import Table
from netlift.privacy.redaction import redact_columns
from netlift.privacy.screening import Withheld
from netlift.settings.schema import Settings

Result = TypeVar("Result")


class SparkTables:
    """The `PrivateTables` of the engine spark. They last as long as `stack`."""

    def __init__(self, settings: Settings, stack: ExitStack) -> None:
        self._settings, self._stack = portable(settings), stack
        self._counts: dict[str, dict[date, int]] = {}

    def load(self, plan: Plan, days: Collection[date]) -> None:
        self._spark = self._stack.enter_context(application(self._settings))
        self._spark.udf.register("redact", _redactor(self._settings))
        open_sources(self._spark, self._settings, days)

    def keep(self, name: str) -> None:
        """Compute a model's view and store its rows.

        With `cache table` every query would carry the plans of all its ancestors, which grow past any memory. Rows
        that stand for themselves do not, and Spark can still compute again what a lost executor held.
        """
        query: Any = self._view(name)._jdf
        rows = self._spark._jsparkSession.createDataFrame(query.rdd(), query.schema().asNullable())
        kept = DataFrame(rows, self._spark).persist()
        kept.createOrReplaceGlobalTempView(name)
        if "day" in kept.columns:
            self._counts[name] = {row["day"]: row["count"] for row in kept.groupBy("day").count().collect()}

    def cause_of(self, failure: str) -> str:
        return cause_of(failure, self._settings)

    def row_counts(self) -> dict[str, dict[date, int]]:
        return self._counts

    def examine(self, name: str, work: Callable[[pa.RecordBatchReader], Result]) -> list[Result]:
        return _per_partition(self._view(name), work)

    def stage(self, table: Table, days: list[date], withheld: Withheld) -> Staged:
        rows, settings = self._view(table.name), self._settings
        # Without this, each partition would write a file to each day.
        by_day = rows.where(rows["day"].isin(days)).hint("rebalance", "day").sortWithinPartitions("day")
        parts = _per_partition(by_day, partial(stage_facts, settings, table, withheld))
        schema = Lake(settings).stage(table, to_arrow_schema(rows.schema, timezone="UTC").empty_table()).schema
        return Staged(schema, [file for part in parts for file in part.files])

    def _view(self, name: str) -> DataFrame:
        return self._spark.table(f"global_temp.{name}")


def _redactor(settings: Settings) -> Any:
    """Takes a struct of texts and the names of those that are JSON, and gives the list of the safe texts."""

    def redact(texts: pa.Array, json_columns: pa.Array) -> pa.Array:
        safe = redact_columns(pa.Table.from_struct_array(texts), json_columns[0].as_py(), settings.privacy)
        cells = pa.concat_arrays([column.combine_chunks().cast(pa.string()) for column in safe.columns])
        by_row = cells.take(np.arange(len(cells)).reshape(safe.num_columns, -1).T.ravel())
        return pa.ListArray.from_arrays(np.arange(0, len(cells) + 1, safe.num_columns), by_row)

    return arrow_udf(redact, "array<string>")


def _per_partition(rows: DataFrame, work: Callable[[pa.RecordBatchReader], Result]) -> list[Result]:
    """What `work` returns for each partition that has rows. Only that comes to the driver."""

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rest = iter(batches)
        if (first := next(rest, None)) is not None:
            result = work(pa.RecordBatchReader.from_batches(first.schema, chain([first], rest)))
            yield pa.record_batch({"result": [pickle.dumps(result)]})

    return [pickle.loads(result) for (result,) in rows.mapInArrow(run, "result binary").collect()]
