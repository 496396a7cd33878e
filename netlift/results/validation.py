"""Whether the score is any good for this team: it and each signal, against the team's own outcome."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netlift.common.errors import InputError
from netlift.lake.delta import Lake
from netlift.lake.tables import SESSIONS, SIGNALS, TEXT
from netlift.measures.formats import counted
from netlift.measures.metrics import Direction
from netlift.measures.outcomes import FROM_GIT, KEPT_SHARE, WORK_KEPT
from netlift.measures.score import PARTS, VERSION, score, score_sql
from netlift.measures.signals import SIGNALS as SIGNAL_TYPES
from netlift.results.outcomes import Outcome, read_outcomes, settled_values
from netlift.results.stored import results_of
from netlift.settings.schema import Settings
from netlift.stats.result import Contrast, ExperimentResult, plain
from netlift.stats.validation import MIN_OF_A_KIND, MIN_SESSIONS, Agreement, agreement

MOST_SESSIONS = 20_000
"""The latest. More would narrow no interval that matters."""
NEGLIGIBLE, WEAK, GOOD = 0.1, 0.3, 0.5


@dataclass(frozen=True, kw_only=True)
class Validation(Agreement):
    outcome: str
    better: Direction | None
    signals: dict[str, Agreement]
    """Of whether a session has that signal at all."""
    same_order: bool | None
    """Whether the score and the outcome order the arms alike. None until both show a clear difference."""
    trust: str
    order: str

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self))


def validate(lake: Lake, settings: Settings, name: str | None) -> Validation:
    """Against the named outcome, or else the leading one, or else the one that most sessions have."""
    with lake.locked():
        outcomes, result = read_outcomes(lake, settings), next(iter(results_of(lake)), None)
        stored_lead = result.outcome if result and result.outcome in outcomes else None
        name = name or settings.outcome or stored_lead or next(iter(worth_validating(outcomes)), None)
        if name is None:
            raise InputError(
                "The lake has no outcome to hold the score against. Give `netlift run` --outcomes or --repo."
            )
        return validation(lake, settings, name, outcomes, result)


def worth_validating(outcomes: dict[str, Outcome]) -> list[str]:
    """A team's own come first, the best recorded of them first of all."""
    names = [name for name, outcome in outcomes.items() if outcome.recorded]
    own = sorted((name for name in names if name not in FROM_GIT), key=lambda name: -outcomes[name].recorded.known)
    return own + [name for name in (KEPT_SHARE.name, WORK_KEPT.name) if name in names]


def validation(
    lake: Lake, settings: Settings, name: str, outcomes: dict[str, Outcome], result: ExperimentResult | None
) -> Validation:
    values, days = settled_values(lake, outcomes, name, MOST_SESSIONS)
    is_scored = (pc.field("score_version") == VERSION) | ~pc.field("has_transcript")
    stored = lake.scan(SESSIONS, days=days)
    columns = [column for column in ("session_id", "user_id", "day", *PARTS) if column in stored.schema.names]
    sessions = stored.to_table(columns, is_scored)
    sessions = sessions.filter(pc.is_in(sessions["session_id"], pa.array(values.index, TEXT)))
    sessions = sessions.sort_by([("day", "descending"), ("session_id", "ascending")])
    rows = sessions[:MOST_SESSIONS].to_pandas().reindex(columns=["session_id", "user_id", "day", *PARTS])
    outcome, users = rows["session_id"].map(values).to_numpy(float), pd.factorize(rows["user_id"])[0]
    scores = score(rows, score_sql(settings.weights)) if len(rows) else pd.Series()
    found, better = (
        agreement(scores.to_numpy(float, na_value=float("nan")), outcome, users),
        outcomes[name].metric.direction,
    )
    signals = {kind: agreement(flags.to_numpy(float), outcome, users) for kind, flags in _signals(lake, rows).items()}
    same_order, order = _order(result, name)
    return Validation(
        **vars(found),
        outcome=name,
        better=better,
        signals=signals,
        same_order=same_order,
        trust=_trust(found, name, better),
        order=order,
    )


def _signals(lake: Lake, sessions: pd.DataFrame) -> dict[str, pd.Series]:
    """A type that can go either way counts where it is the model's error, or a task that was done."""
    is_counted = ~pc.field("type").isin([name for name, kind in SIGNAL_TYPES.items() if kind.polarity is None])
    is_counted |= pc.field("polarity") == pc.if_else(pc.field("type") == "completion", "positive", "negative")
    found = lake.scan(SIGNALS, days={*sessions["day"]}).to_table(["session_id", "type"], is_counted)
    found = found.append_column("row", pc.index_in(found["session_id"], pa.array(sessions["session_id"], TEXT)))
    found, has_transcript = found.drop_null(), sessions["has_transcript"].astype(bool)

    def has(name: str) -> pd.Series:
        rows = found["row"].filter(pc.equal(found["type"], name)).to_numpy()
        return pd.Series(np.bincount(rows, minlength=len(sessions)) > 0).astype(float).where(has_transcript)

    return {name: has(name) for name in SIGNAL_TYPES}


def _trust(found: Agreement, name: str, better: Direction | None) -> str:
    if found.correlation is None or found.correlation_ci_low is None or found.correlation_ci_high is None:
        return (
            f"The score cannot be held against {name} yet: {counted(found.sessions, 'session')} "
            f"{'has' if found.sessions == 1 else 'have'} both. It takes {MIN_SESSIONS}, "
            f"of which {MIN_OF_A_KIND} differ from the rest in each."
        )
    sign = -1 if better == "lower" or (better is None and found.correlation < 0) else 1
    low, high = sorted(sign * end for end in (found.correlation_ci_low, found.correlation_ci_high))
    if high < 0 and sign * found.correlation <= -NEGLIGIBLE:
        return f"The score runs against {name} here: sessions that score higher turn out worse. Do not decide on it."
    if low <= 0:
        if high < GOOD:
            return f"The score tracks {name} weakly at best here. Read it as friction, and decide on a real outcome."
        return f"There are too few sessions to tell whether the score tracks {name}, so do not rely on it yet."
    if better is None:
        way = "higher" if sign > 0 else "lower"
        return f"Sessions that score higher have {way} {name}. Set `better` in [outcomes.{name}] to judge that."
    if sign * found.correlation < WEAK:
        return f"The score tracks {name} only weakly here. It helps to find bad sessions, but decide on a real outcome."
    if low < GOOD:
        return f"The score tracks {name} fairly well here. It is an early sign, and {name} should confirm it."
    return f"The score tracks {name} well here, so it is a useful stand-in while {name} is pending."


def _order(result: ExperimentResult | None, name: str) -> tuple[bool | None, str]:
    estimate = result.outcomes.get(name) if result else None
    if not (result and estimate and estimate.contrasts and result.score.contrasts):
        return None, f"The models cannot be compared on both the score and {name}, so their orders cannot be either."
    if estimate.better is None:
        return None, f"The models have no order by {name} until the settings say which way is better."
    by_score = {(pair.a, pair.b): pair for pair in result.score.contrasts if _is_clear(pair)}
    sign = -1 if estimate.better == "lower" else 1
    both = [
        (by_score[pair.a, pair.b], pair)
        for pair in estimate.contrasts
        if _is_clear(pair) and (pair.a, pair.b) in by_score
    ]
    for scored, real in both:
        if scored.diff * real.diff * sign < 0:
            ahead, behind = (scored.b, scored.a) if scored.diff > 0 else (scored.a, scored.b)
            return False, f"The score puts {ahead} ahead of {behind}, and {name} puts it behind. Go by {name}."
    if not both:
        return None, f"No two models differ clearly in both the score and {name}, so it is too early to compare orders."
    return True, f"The score orders the models as {name} does, in {counted(len(both), 'pair')} where both are clear."


def _is_clear(pair: Contrast) -> bool:
    return (pair.ci_low or 0) > 0 or (pair.ci_high or 0) < 0
