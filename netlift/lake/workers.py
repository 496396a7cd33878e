"""Spreads independent tasks over this machine's cores, or over Spark's executors."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import TypeVar

from netlift.common.errors import NetliftError
from netlift.common.startup import collect_garbage_rarely
from netlift.lake.spark.requirements import require_spark
from netlift.settings.schema import Settings

Task = TypeVar("Task")
Result = TypeVar("Result")
MOST_WORKERS = 8
TASKS_PER_WORKER = 2
"""A process takes a second to start, so a few tasks are done in this one."""
MANY_TASKS = MANY_FILES = 16
FEW_FILES = 4
WORKER_KILLED = "A worker was killed, perhaps for lack of memory. Nothing is lost: run again."


def spread(
    work: Callable[[Settings, Task], Result], settings: Settings, tasks: Sequence[Task], *, has_threads: bool = False
) -> Iterator[Result]:
    """The results in the tasks' order. `work` is a module's function, and returns little: it writes to the lake.

    Work that `has_threads` uses this machine's cores by itself. Much of it gets one process, whose memory goes with it.
    """
    if settings.engine == "spark" and tasks:
        return _on_spark(work, settings, tasks)
    if has_threads and len(tasks) >= MANY_TASKS:
        return _in_processes(partial(work, settings), tasks, 1)
    count = 1 if has_threads else min(os.cpu_count() or 1, MOST_WORKERS, len(tasks) // TASKS_PER_WORKER)
    if count > 1:
        return _in_processes(partial(work, settings), tasks, count)
    return (work(settings, task) for task in tasks)


def scan_each(work: Callable[[Task], Result], settings: Settings, files: Sequence[Task]) -> Iterator[Result]:
    """As `spread`, for work that takes milliseconds a file. No process is worth starting, nor a job for a few."""
    if settings.engine == "spark" and len(files) >= MANY_FILES:
        return _on_spark(lambda _, file: work(file), settings, files)
    return map(work, files) if len(files) < FEW_FILES else _in_threads(work, files)


def _in_threads(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """For work that Arrow or DuckDB does. It goes in waves, so that few results wait in memory."""
    count = min(os.cpu_count() or 1, MOST_WORKERS)
    with ThreadPoolExecutor(count) as pool:
        for first in range(0, len(tasks), 4 * count):
            yield from pool.map(work, tasks[first : first + 4 * count])


def _on_spark(work: Callable[[Settings, Task], Result], settings: Settings, tasks: Sequence[Task]) -> Iterator[Result]:
    require_spark()
    from netlift.lake.spark.session import application, portable
    from netlift.lake.spark.tasks import on_executors

    with application(settings) as spark:
        yield from on_executors(spark, partial(work, portable(settings)), tasks)


def process_pool(count: int) -> ProcessPoolExecutor:
    # Delta's threads do not survive a fork.
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)


def _in_processes(work: Callable[[Task], Result], tasks: Sequence[Task], count: int) -> Iterator[Result]:
    pool = process_pool(count)
    try:
        yield from pool.map(work, tasks)
    except BrokenProcessPool:
        raise NetliftError(WORKER_KILLED) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """The parent answers Ctrl-C, and a worker must not outlive one that is killed."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    collect_garbage_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
