"""The HTML report."""

import dagster as dg

from netlift.lake.delegation import delegated
from netlift.lake.run import Run
from netlift.report.page import latest_page, write_report


@dg.asset(
    deps=["results", "daily_estimates", "decisions", "alerts", "dim_models", "comparisons", "themes"],
    group_name="conclude",
    kinds={"matplotlib"},
)
def report(run: dg.ResourceParam[Run]) -> dg.MaterializeResult:
    """One self-contained HTML page with the latest result, at report/index.html in netlift's home."""
    run.progress("Writing the report", 0, 0)
    path = run.settings.report_path
    result = write_report(run.lake, path, lambda _: delegated(lambda own: latest_page(own.lake), run))
    return dg.MaterializeResult(metadata={"status": result.status, "as_of": str(result.as_of)})
