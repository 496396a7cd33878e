"""Runs netlift's own functions on the executors."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from pyspark import RDD
from pyspark.sql import SparkSession

Task = TypeVar("Task")
Result = TypeVar("Result")
TASKS_PER_CORE = 16
"""Results come back in waves, which shows progress and keeps each below Spark's limit on a result's size."""


def on_executors(spark: SparkSession, work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    return in_waves(spark.sparkContext.parallelize(tasks, len(tasks)).map(work))


def in_waves(results: RDD) -> Iterator[Any]:
    partitions, size = range(results.getNumPartitions()), TASKS_PER_CORE * results.context.defaultParallelism
    for first in partitions[::size]:
        yield from results.context.runJob(results, iter, [*partitions[first : first + size]])
