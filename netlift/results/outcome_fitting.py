"""Each real outcome's estimate. It has its own sessions, and so its own guards."""

from collections.abc import Iterator, Sequence

from netlift.measures.outcomes import FROM_GIT, WORK_KEPT
from netlift.results.decision_wording import direction_unknown
from netlift.results.outcomes import NEVER, Outcome, no_such_outcome
from netlift.results.snapshot import VALUE_OF, Snapshot
from netlift.stats.analysis import Analysis
from netlift.stats.descriptive import described
from netlift.stats.guards import covariate_balance, small_sample
from netlift.stats.length import NAME as LENGTH_GUARD
from netlift.stats.response import response_rate, responses
from netlift.stats.result import Check, Note, OutcomeEstimate

ASSUMPTION = "Equal response rates do not prove that the same kind of people answered, and the estimate assumes it."
_OWN_GUARDS = (covariate_balance, response_rate, small_sample)
_REPLACED = {"missing_outcomes", LENGTH_GUARD, *(guard.__name__ for guard in _OWN_GUARDS)}


def outcome_analyses(snapshot: Snapshot, checks: Sequence[Check]) -> dict[str, Analysis]:
    """`checks` are the score's. Those about the experiment as a whole hold for every outcome."""
    shared, analyses = [check for check in checks if check.name not in _REPLACED], {}
    for name, comparison in snapshot.sessions.of_outcomes.items():
        metric = snapshot.design.outcomes[name].metric
        # Which sessions have a descriptive outcome is the model's own doing, and it claims nothing.
        guards = _OWN_GUARDS if metric.is_causal else (small_sample,)
        found = [*shared, *(guard(comparison) for guard in guards)]
        analyses[name] = Analysis(
            comparison,
            found,
            is_daily=True,
            better=metric.direction,
            tau=metric.unit.notable,
            is_survey=name not in FROM_GIT,
            tallies=snapshot.sessions.tallies({name: VALUE_OF + name}),
        )
    return analyses


def outcome_estimate(name: str, snapshot: Snapshot, analysis: Analysis) -> OutcomeEstimate:
    outcome, result = snapshot.design.outcomes[name], analysis.result(name)
    estimate = result if outcome.metric.is_causal else described(result)
    pending = snapshot.counts["waiting"][name]
    return OutcomeEstimate(
        estimate.status,
        estimate.models,
        estimate.contrasts,
        better=outcome.metric.direction,
        scale=outcome.scale,
        wait_days=outcome.rule.wait_days,
        pending=pending,
        responses=responses(analysis.comparison),
        checks=analysis.checks,
        notes=[*result.notes, *_notes(name, outcome, snapshot, analysis, pending)],
    )


def _notes(name: str, outcome: Outcome, snapshot: Snapshot, analysis: Analysis, pending: int) -> Iterator[Note]:
    exposed, observed = analysis.comparison.exposed, analysis.comparison.observed
    if not outcome.recorded and outcome.rule.default is None:
        yield Note(no_such_outcome(name, snapshot.design.outcomes), "warning")
    elif outcome.metric.direction is None:
        yield Note(direction_unknown(name))
    if name == WORK_KEPT.name and len(observed):
        yield Note("Work kept counts the sessions that asked for code in a checkout of a listed repository.")
    elif name not in FROM_GIT and 0 < len(observed) < len(exposed):
        yield Note(f"Of {len(exposed):,} sessions, {len(observed):,} have a value of {name}. {ASSUMPTION}")
    if outcome.complete_until == NEVER and outcome.recorded:
        yield Note(f"Every session's {name} is pending until all the rows of its file can be read.", "warning")
    elif pending > snapshot.pending and outcome.recorded:
        since = (
            f", counted back from its latest values, of {outcome.complete_until:%F}" if outcome.complete_until else ""
        )
        yield Note(f"Sessions whose {name} is pending: {pending:,} (wait_days is {outcome.rule.wait_days}{since}).")
