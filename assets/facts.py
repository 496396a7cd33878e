"""The dbt models as daily assets."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

import dagster as dg

from netlift.alerts.health import check_held_back_text
from netlift.assets.days import days_of, record_days, rows_by_day
from netlift.assets.privacy import NO_SECRETS, as_evaluation
from netlift.common.errors import NetliftError
from netlift.erase.superseded import remove_superseded_text
from netlift.facts.building import build_facts
from netlift.facts.publish import PrivateTables
from netlift.lake.run import Run
from netlift.lake.tables import PUBLISHED, SESSIONS

FEW_EVENTS = 200_000
"""A smaller build loads what comes next beside dbt, which saves seconds. A larger one needs that memory."""


class DbtProject(Protocol):
    version: str

    def specs(self) -> tuple[list[dg.AssetSpec], list[dg.AssetCheckSpec]]:
        """The models and their tests."""

    def build(
        self, folder: Path, on_node: Callable[[int, int], None], *, tables: PrivateTables
    ) -> tuple[list[dg.AssetCheckEvaluation], str | None]:
        """Build and test every model in `folder`. Returns the tests' results, and the failure if there was one."""


def fact_assets(project: DbtProject, days: dg.PartitionsDefinition) -> dg.AssetsDefinition:
    models, data_tests = project.specs()

    @dg.multi_asset(
        name="build_facts",
        specs=models,
        check_specs=[*data_tests, NO_SECRETS],
        can_subset=True,
        partitions_def=days,
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
    def facts(context: dg.AssetExecutionContext, run: dg.ResourceParam[Run]) -> Iterator[Any]:
        """Builds the run's days and every dirty day. A day's tables are always built and published together."""
        tests: list[dg.AssetCheckEvaluation] = []

        def run_dbt(folder: Path, tables: PrivateTables, events: int) -> str | None:
            with ThreadPoolExecutor() as meanwhile:
                if events < FEW_EVENTS:
                    charts = ["matplotlib.figure"] if run.lake.has(SESSIONS) else []  # a first day has none
                    meanwhile.submit(lambda: [*map(import_module, ["netlift.expectations.suites", *charts])])
                results, failure = project.build(
                    folder, lambda *steps: run.progress("Building tables", *steps), tables=tables
                )
            tests.extend(results)
            if not failure:
                run.progress("Publishing tables", 0, 0)
            return failure

        build = build_facts(run, project.version, days_of(context), run_dbt)
        if build.secrets is not None:
            tests.append(as_evaluation(build.secrets))
        if not build.failure:
            remove_superseded_text(run)
            is_held_back = bool(build.secrets and build.secrets.failure())
            if is_held_back or any(build.row_counts[SESSIONS.name].values()):
                check_held_back_text(run, is_held_back)
            for key in _parents_first(models):
                rows = dict.fromkeys(build.days, 0) | build.row_counts[key.path[-1]]
                if table := PUBLISHED.get(key.path[-1]):
                    rows |= rows_by_day(run.lake, table, days_of(context) - build.days)  # expired days keep theirs
                # An unpublished model exists for the run's days only, so it has no total.
                yield from record_days(context, key, rows, run.lake.count(table) if table else None)
        for test in tests:
            if test.asset_check_key in context.selected_asset_check_keys:
                yield dg.AssetCheckResult(
                    passed=test.passed, asset_key=test.asset_key, check_name=test.check_name, metadata=test.metadata
                )
            elif not test.passed:
                context.instance.report_runless_asset_event(test)  # its table was rebuilt, though it was not selected
        if build.failure:
            raise NetliftError(build.failure)

    return facts


def _parents_first(models: list[dg.AssetSpec]) -> list[dg.AssetKey]:
    """So that Dagster takes no table for older than its inputs."""
    parents = {model.key: [parent.asset_key for parent in model.deps] for model in models}
    return [key for key in TopologicalSorter(parents).static_order() if key in parents]
