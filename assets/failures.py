"""What goes wrong again and again."""

from collections.abc import Iterator

import dagster as dg

from netlift.assets.conclusions import GROUP
from netlift.diagnostics.publish import publish_failures
from netlift.diagnostics.recent import READ_TABLES
from netlift.lake.delegation import delegated
from netlift.lake.run import Run
from netlift.lake.tables import RECURRING_FAILURES, THEMES

DESCRIPTIONS = {
    THEMES: "Complaints, conduct and tool errors, grouped by what went wrong, with trends and each model's rate.",
    RECURRING_FAILURES: "Failures that more than one session had, ranked by how many, with example sessions.",
}


@dg.multi_asset(
    specs=[
        dg.AssetSpec(
            table.name,
            deps=[fact.name for fact in READ_TABLES],
            description=text,
            group_name=GROUP,
            kinds={"duckdb", "deltalake"},
        )
        for table, text in DESCRIPTIONS.items()
    ],
    can_subset=True,
)
def failures(context: dg.AssetExecutionContext, run: dg.ResourceParam[Run]) -> Iterator[dg.MaterializeResult]:
    """Both tables are made from one reading of the recent sessions."""
    run.progress("Finding themes", 0, 0)
    for name, rows in delegated(publish_failures, run).items():
        if dg.AssetKey(name) in context.selected_asset_keys:
            yield dg.MaterializeResult(asset_key=name, metadata={"dagster/row_count": rows})
