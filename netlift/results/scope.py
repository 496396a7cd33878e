"""Whom a result speaks for: which part of the traffic it covers, and where logs and assignments fail to match."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np
import pandas as pd

from netlift.measures.formats import listed
from netlift.results.snapshot import Counts, Snapshot
from netlift.stats.overlap import tool_warnings
from netlift.stats.result import Arm, Note, Traffic
from netlift.stats.units import sessions_per_unit, sessions_per_unit_note


def describe(snapshot: Snapshot, now: datetime) -> tuple[list[Note], Traffic | None, list[Arm]]:
    notes = [*map(Note, _notes(snapshot))]
    if not snapshot.design.name:
        tools = pd.Categorical(snapshot.sessions.rows["tool"])
        return [*tool_warnings(snapshot.comparison.observed, tools), *notes], None, []
    traffic = _traffic(snapshot.counts)
    if others := snapshot.counts.of("others by day"):
        segments = f" ({listed(traffic.segments)})" if traffic.segments else ""
        share = f", {traffic.share:.0%} of those logged while it ran" if traffic.share else ""
        notes.append(
            Note(
                f"The result speaks for the {traffic.sessions:,} sessions assigned in this experiment{segments}"
                f"{share}. It does not speak for the {others:,} that have no assignment in it."
            )
        )
    rates = sessions_per_unit(snapshot.study) if snapshot.unit == "user" else {}
    if rates:
        notes.append(Note(sessions_per_unit_note(rates, "user")))
    arms = [Arm(arm, **counts, sessions_per_user=rates.get(arm)) for arm, counts in _mismatches(snapshot, now).items()]
    return notes, traffic, arms


def _notes(snapshot: Snapshot) -> Iterator[str]:
    counts = snapshot.counts
    if snapshot.since:
        yield (
            f"The result speaks for the sessions since {snapshot.since}: with no assignments, a long history is not "
            "pooled. `netlift compare` reaches further back."
        )
    if snapshot.pending:
        yield f"Sessions that are pending until 24 hours after their start: {snapshot.pending:,}."
    if nameless := counts.of("nameless"):
        yield f"Sessions left out because they name no model: {nameless:,}. Name it with --model."
    if counts.of("from tables") and counts.of("transcripts"):
        yield "Rows of session tables, scored by success alone, are mixed with scored transcripts."
    if snapshot.design.name and (late := counts.of("assigned late")):
        yield (
            f"Sessions assigned over an hour after they started: {late:,}. "
            "The result is causal only if their models were drawn beforehand and merely logged late."
        )
    if snapshot.refused:
        yield f"Not used as covariates, since the model causes them: {', '.join(snapshot.refused)}."


def _traffic(counts: Counts) -> Traffic:
    if not (sessions := counts.of("logged by day")):
        return Traffic(0, None, [])
    first, last = min(counts["logged by day"]), max(counts["logged by day"])
    meanwhile = sum(count for day, count in counts["others by day"].items() if not day or first <= day <= last)
    return Traffic(sessions, sessions / (sessions + meanwhile), sorted(counts["logged by segment"]))


def _mismatches(snapshot: Snapshot, now: datetime) -> dict[str, dict[str, int]]:
    study, firsts = snapshot.study, snapshot.first_draws.drop_duplicates(["user", "arm"])
    is_new_unit = ~pd.Index(study.unit * len(study.arms) + study.arm).duplicated()
    assigned = np.bincount(study.arm[is_new_unit], study.units_in(is_new_unit)).astype(int).tolist()
    firsts = firsts[(firsts["begun_at"] <= now) | (firsts["assigned_at"] <= now)]
    counts = {
        "assigned": dict(zip(study.arms, assigned, strict=False)),
        "assigned_with_no_log": snapshot.counts["with no log"],
        "logged_with_no_assignment": snapshot.counts["others by model"],
        "served_by_another_model": snapshot.counts["served by another"],
        "users_in_several_arms": firsts["arm"][firsts["user"].duplicated(keep=False)].value_counts().to_dict(),
    }
    arms = sorted({arm for by_name in counts.values() for arm, count in by_name.items() if count})
    return {arm: {name: by_name.get(arm, 0) for name, by_name in counts.items()} for arm in arms}
