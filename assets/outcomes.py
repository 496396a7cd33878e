"""Real outcomes. They have no partitions, since one may come weeks after its session."""

import dagster as dg

from netlift.lake.delegation import delegated
from netlift.lake.run import Run
from netlift.results.outcomes import update_outcomes


@dg.asset(
    deps=["fct_sessions", "outcome_log", "git_history", "session_index", "events"],
    group_name="conclude",
    kinds={"duckdb", "deltalake"},
)
def fct_outcomes(run: dg.ResourceParam[Run]) -> dg.MaterializeResult:
    """Each session's latest value of each outcome, from files, logs and git. It also fills fct_sessions.kept_share."""
    rows = delegated(update_outcomes, run)
    return dg.MaterializeResult(metadata={"dagster/row_count": rows, "unmatched": run.receipt.outcomes_unmatched})
