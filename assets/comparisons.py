"""What came with the latest changes, for teams that have no experiment."""

import dagster as dg

from netlift.assets.conclusions import GROUP
from netlift.lake.delegation import delegated
from netlift.lake.run import Run
from netlift.results import comparison_wording as wording
from netlift.results.comparisons import publish_comparisons


@dg.asset(deps=["fct_sessions", "fct_outcomes"], group_name=GROUP, kinds={"duckdb", "deltalake"})
def comparisons(run: dg.ResourceParam[Run]) -> dg.MaterializeResult:
    """Before and after the latest change of model, of client version and of what the settings name. It is
    observational, and no decision rests on it."""
    found = delegated(lambda run: publish_comparisons(run.lake, run.settings), run)
    shown = {wording.title(observed): [wording.headline(observed), *wording.cautions(observed)] for observed in found}
    return dg.MaterializeResult(metadata={"dagster/row_count": len(found), "found": dg.MetadataValue.json(shown)})
