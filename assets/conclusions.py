"""From the facts to a verdict. No check blocks: a failed one must lead to a stored, withheld result."""

from collections.abc import Callable, Collection, Iterator
from datetime import UTC, date, datetime
from functools import cached_property
from typing import TypeVar

import dagster as dg

from netlift.lake.delegation import delegated, delegates
from netlift.lake.run import Run
from netlift.measures.score import score_sql
from netlift.results.blocks import Frame
from netlift.results.estimates import publish_estimates
from netlift.results.frame import length_items, publish_frame
from netlift.results.models import publish_models
from netlift.results.outcomes import read_outcomes
from netlift.results.study import Experiments
from netlift.stats.length import NAME as LENGTH_GUARD
from netlift.stats.result import Check

Result = TypeVar("Result")
GROUP = "conclude"
CHECKS = {
    "integrity": "Each session appears once, with its arm, and values are in range.",
    "sample_ratio": "The randomized units are split as planned.",
    "covariate_balance": "The arms got the same kinds of work.",
    "missing_outcomes": "Few assigned sessions lack a log, and no arm lacks more than another.",
    "small_sample": "At least two models have enough sessions and independent units.",
    LENGTH_GUARD: "The score does not depend on a session's length alone.",
}
WARNINGS = ("small_sample", LENGTH_GUARD)


class CheckedFrame:
    """A resource, so that the frame is read and checked once in a Dagster run, and never taken from another."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @cached_property
    def _read(self) -> tuple[Experiments, list[Check]]:
        from netlift.expectations.suites import check_integrity, check_length  # takes seconds

        lake, settings = self._run.lake, self._run.settings
        frame = Frame(lake)
        checks = [check_length(length_items(lake), score_sql(settings.weights)), check_integrity(frame)]
        return Experiments(frame, settings, read_outcomes(lake, settings)), checks

    def all_checks(self) -> list[Check]:
        return self._where_the_rows_are(CheckedFrame._all_checks)

    def estimate(self, days: Collection[date]) -> dict[date, int]:
        """Returns the rows of `estimates` by day."""
        self._run.progress("Estimating", 0, 0)
        return self._where_the_rows_are(lambda frame: frame._estimate(days))

    def _where_the_rows_are(self, step: Callable[["CheckedFrame"], Result]) -> Result:
        if delegates(self._run.settings):
            return delegated(lambda run: step(CheckedFrame(run)), self._run)
        return step(self)

    def _all_checks(self) -> list[Check]:
        from netlift.expectations.suites import check_guards

        experiments, checks = self._read
        return [*checks, *check_guards(experiments.current(datetime.now(UTC)).study.to_frame())]

    def _estimate(self, days: Collection[date]) -> dict[date, int]:
        experiments, checks = self._read
        return publish_estimates(self._run, experiments, days, checks)


@dg.asset(
    deps=["fct_sessions", "fct_requests", "fct_assignments", "fct_outcomes"],
    group_name=GROUP,
    kinds={"duckdb", "deltalake"},
)
def experiment_frame(run: dg.ResourceParam[Run]) -> dg.MaterializeResult:
    """Sessions joined to assignments, with the parts of each score. Great Expectations guards it."""
    return dg.MaterializeResult(metadata={"dagster/row_count": delegated(lambda run: publish_frame(run.lake), run)})


@dg.asset(deps=["fct_sessions"], group_name=GROUP, kinds={"duckdb", "deltalake"})
def dim_models(run: dg.ResourceParam[Run]) -> dg.MaterializeResult:
    """Every model seen, with its aliases, release date and whether its weights are open, as the settings give them."""
    rows = delegated(lambda run: publish_models(run.lake, run.settings), run)
    return dg.MaterializeResult(metadata={"dagster/row_count": rows})


@dg.multi_asset_check(
    specs=[dg.AssetCheckSpec(name, asset=experiment_frame, description=text) for name, text in CHECKS.items()],
    can_subset=True,
)
def experiment_guards(
    context: dg.AssetCheckExecutionContext, run: dg.ResourceParam[Run], frame: dg.ResourceParam[CheckedFrame]
) -> Iterator[dg.AssetCheckResult]:
    run.progress("Checking the experiment", 0, 0)
    selected = {key.name for key in context.selected_asset_check_keys}
    yield from (_as_result(check) for check in frame.all_checks() if check.name in selected)


def _as_result(check: Check) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=check.name,
        passed=check.passed,
        description=check.detail,
        severity=dg.AssetCheckSeverity.WARN if check.name in WARNINGS else dg.AssetCheckSeverity.ERROR,
        metadata={"detail": check.detail, "checked": check.checked},
    )
