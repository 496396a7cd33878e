"""The estimates, and the two tables that are written with them."""

import json
from collections.abc import Collection, Iterator
from datetime import date
from typing import Any

import dagster as dg

from netlift.assets.conclusions import GROUP, CheckedFrame, experiment_frame
from netlift.assets.days import days_of, record_days, rows_by_day
from netlift.common.clock import today
from netlift.lake.delta import Lake
from netlift.lake.run import Run
from netlift.lake.tables import DAILY_ESTIMATES, ESTIMATES, RESULTS
from netlift.report.plot import history_markdown
from netlift.results.stored import load_result
from netlift.results.trends import nir_history

DESCRIPTIONS = {
    ESTIMATES: "Each model's Net Improvement Rate and interval as of a day. Every guard is applied again here, "
    "so that one that failed withholds the verdict in any later run. Today's are always brought up to date.",
    RESULTS: "Each experiment's whole result as of a day, as JSON. Decisions and the report are made from it.",
    DAILY_ESTIMATES: "Estimates from one day's sessions alone, once they have all settled.",
}
SHOWN_COLUMNS = {"model_id": "string", "sessions": "int"} | dict.fromkeys(("mean", "nir", "ci_low", "ci_high"), "float")


def estimates_asset(days: dg.PartitionsDefinition) -> dg.AssetsDefinition:
    # A backfill hands its days down only from one partitioned asset to the next, and the frame has no partitions.
    deps = [experiment_frame.key, dg.AssetKey("fct_sessions")]

    @dg.multi_asset(
        specs=[
            dg.AssetSpec(table.name, deps=deps, description=text, group_name=GROUP, kinds={"pandas", "deltalake"})
            for table, text in DESCRIPTIONS.items()
        ],
        can_subset=True,
        partitions_def=days,
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
    def estimates(
        context: dg.AssetExecutionContext, run: dg.ResourceParam[Run], frame: dg.ResourceParam[CheckedFrame]
    ) -> Iterator[dg.MaterializeResult]:
        yield from estimate(context, run, frame, days_of(context) | run.backfill_days | {today()})

    return estimates


def estimate(
    context: dg.AssetExecutionContext, run: Run, frame: CheckedFrame, days: Collection[date]
) -> list[dg.MaterializeResult]:
    """Write the three tables as of these days, and record them."""
    lake = run.lake
    daily_before = rows_by_day(lake, DAILY_ESTIMATES)
    rows = frame.estimate(days)
    daily = rows_by_day(lake, DAILY_ESTIMATES)
    daily_days = {*days, *(daily - daily_before), *(daily_before - daily)}
    written = {
        RESULTS: (rows_by_day(lake, RESULTS, days), None),
        DAILY_ESTIMATES: ({day: daily[day] for day in daily_days}, None),
        ESTIMATES: (rows, _figures(lake, days)),
    }
    return [
        result
        for table, (counts, shown) in written.items()
        for result in record_days(context, dg.AssetKey(table.name), counts, lake.count(table), shown)
    ]


def _figures(lake: Lake, days: Collection[date]) -> dict[date, dict[str, Any]]:
    """Each day's own table. The last day also has the plot up to then, since Dagster stores a copy for each."""
    schema = dg.TableSchema([dg.TableColumn(name, kind) for name, kind in SHOWN_COLUMNS.items()])
    figures: dict[date, dict[str, Any]] = {}
    for row in lake.scan(RESULTS, days=days).to_table().to_pylist():
        if not row["is_current"]:
            continue
        day, result = row["day"], load_result(json.loads(row["result"]))
        models = [
            dg.TableRecord({name: _rounded(getattr(model, name)) for name in SHOWN_COLUMNS}) for model in result.models
        ]
        figures[day] = {"status": result.status, "as_of": str(day), "table": dg.MetadataValue.table(models, schema)}
        if day == max(days):
            title, history = nir_history(lake, result.experiment, result.lead)
            figures[day][title] = dg.MetadataValue.md(
                history_markdown(history[history["day"] <= day], result.metric(result.lead).unit)
            )
    return figures


def _rounded(value: Any) -> Any:
    return round(value, 4) if isinstance(value, float) else value
