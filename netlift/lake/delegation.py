"""On Spark, an executor takes each step that holds a row for every session, and the driver only waits for it.

The driver lends the step its turn at the lake. With DuckDB, each of these functions just calls the step.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from netlift.lake.run import Run
from netlift.lake.spark.requirements import require_spark
from netlift.lake.workers import spread
from netlift.settings.schema import Settings

Task = TypeVar("Task")
Part = TypeVar("Part")
Result = TypeVar("Result")


def delegates(settings: Settings) -> bool:
    if settings.engine == "spark":
        require_spark()
    return settings.engine == "spark"


def delegated(step: Callable[[Run], Result], run: Run) -> Result:
    """The step may write to the lake and to the receipt, but not to netlift's home. It must return little."""
    if not delegates(run.settings):
        return step(run)
    from netlift.lake.spark.steps import gather

    return gather(lambda *_: None, [], lambda own, _: step(own), run, "")


def gathered(
    work: Callable[[Settings, Task], Part],
    tasks: Sequence[Task],
    step: Callable[[Run, Iterable[Part]], Result],
    run: Run,
    stage: str,
) -> Result:
    """As `delegated`, for a step that takes what `work` returns for each of the tasks, in their order."""
    if tasks and delegates(run.settings):
        from netlift.lake.spark.steps import gather

        return gather(work, tasks, step, run, stage)

    def parts() -> Iterator[Part]:
        for done, part in enumerate(spread(work, run.settings, tasks), 1):
            run.progress(stage, done, len(tasks))
            yield part

    return step(run, parts())


def planned(
    plan: Callable[[Run], Sequence[Task]], work: Callable[[Settings, Task], Part], size: Callable[[Task], int], run: Run
) -> tuple[int, Iterator[Part]]:
    """For a step that finds tasks, whose `work` has threads of its own. Gives their total size and their results."""
    if delegates(run.settings):
        from netlift.lake.spark.steps import plan_and_work

        return plan_and_work(plan, work, size, run)
    tasks = plan(run)
    return sum(map(size, tasks)), spread(work, run.settings, tasks, has_threads=True)
