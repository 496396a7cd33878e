"""Runs a step of netlift in one task, and keeps what it takes and makes among the executors."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, TypeVar

from pyspark import RDD, StorageLevel

from netlift.common.errors import NetliftError
from netlift.lake.run import Run
from netlift.lake.spark.session import application, portable
from netlift.lake.spark.tasks import in_waves

Result = TypeVar("Result")
Attempt = Callable[..., tuple[Any, Any]]


def gather(work: Callable[..., Any], tasks: Sequence[Any], step: Callable[..., Result], run: Run, stage: str) -> Result:
    with application(run.settings) as spark:
        settings, numbered = portable(run.settings), spark.sparkContext.parallelize(enumerate(tasks), len(tasks) or 1)
        parts = numbered.mapValues(lambda task: work(settings, task)).persist(StorageLevel.DISK_ONLY)
        for done, _ in enumerate(in_waves(parts.keys()) if tasks else (), 1):
            run.progress(stage, done, len(tasks))
        with _lent(step, run) as attempt:
            whole = parts.coalesce(1).mapPartitions(lambda found: [attempt([part for _, part in sorted(found)])])
            result, receipt = whole.collect()[0]
        parts.unpersist()
    if isinstance(result, NetliftError):
        raise result
    vars(run.receipt).update(vars(receipt))
    return result


def deal_out(plan: Callable[[Run], Iterable[tuple[str, Any]]], run: Run) -> Callable[[str], RDD]:
    """`plan` gives tasks, each with its kind. Returns a function for those of a kind, with a partition for each.

    Call it in an application, with which they go.
    """

    def numbered(own: Run) -> list[tuple[str, tuple[int, Any]]]:
        numbers = defaultdict[str, Iterator[int]](count)
        return [(kind, (next(numbers[kind]), task)) for kind, task in plan(own)]

    def found(attempt: Attempt, _: object) -> Any:
        """If an executor is lost, Spark calls it again after the loan. That must fail, and not give no tasks."""
        if isinstance(tasks := attempt()[0], NetliftError):
            raise tasks
        return tasks

    with application(run.settings) as spark, _lent(numbered, run) as attempt:
        tasks = spark.sparkContext.parallelize([0], 1).flatMap(partial(found, attempt)).persist(StorageLevel.DISK_ONLY)
        counts = tasks.keys().countByValue()
    return lambda kind: tasks.filter(lambda task: task[0] == kind).values().partitionBy(counts[kind] or 1, int).values()


def plan_and_work(
    plan: Callable[[Run], Iterable[Any]], work: Callable[..., Result], size: Callable[[Any], int], run: Run
) -> tuple[int, Iterator[Result]]:
    """Call it within `one_application`."""
    settings = portable(run.settings)
    with application(settings):
        tasks = deal_out(lambda own: (("task", task) for task in plan(own)), run)("task")
        total = sum(tasks.map(size).collect())

    def results() -> Iterator[Result]:
        with application(settings):
            yield from in_waves(tasks.map(partial(work, settings))) if total else ()

    return total, results()


@contextmanager
def _lent(step: Callable[..., Any], run: Run) -> Iterator[Attempt]:
    """Gives what an executor calls. That returns the step's result or its plain failure, and the receipt."""
    alone = portable(run.settings).model_copy(update={"engine": "duckdb"})
    with run.lake.lent() as token:
        yield partial(_attempt, step, replace(run, settings=alone, progress=lambda *_: None), token)


def _attempt(step: Callable[..., Any], run: Run, token: str, *arguments: Any) -> tuple[Any, Any]:
    try:
        with run.lake.borrowed(token):
            return step(run, *arguments), run.receipt
    except NetliftError as error:
        return error, run.receipt
