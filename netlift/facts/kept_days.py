"""The outcomes from git, of only those days that new sessions or commits can change.

A session's outcomes depend on its lines, on the branches up to its seventh day, and on whose checkout its folder is.
Every session of a folder has a say in the last, so the sums of their signs are kept by day.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from netlift.common.values import digest
from netlift.facts.kept_work import WAIT, Signs, Tally, kept_work, no_signs, ranking, tally
from netlift.facts.main_branch import MainBranch, main_branches
from netlift.facts.written_lines import update_written_lines
from netlift.ingest.related import flat, has_any
from netlift.lake.days import Days
from netlift.lake.run import Run
from netlift.lake.tables import SESSIONS, WRITTEN_LINES
from netlift.lake.workers import scan_each

Row = dict[str, Any]
Sums = list[tuple[int, str, int, int]]
"""A folder, a repository, and the two counts of `Signs`."""
ByDay = dict[date, tuple[Sums, Sums]]
"""As `tally` gives them."""


@dataclass
class Judged:
    """What the outcomes from git were made from."""

    basis: str = ""
    commits: dict[str, tuple[int, str]] = field(default_factory=dict)
    """By repository, how many were read, and a digest of them."""
    signs: ByDay = field(default_factory=dict)


def judge_again(run: Run, judged: Judged, changed: set[date]) -> dict[date, list[Row]]:
    """Brings `judged` up to date. Returns the rows of each day that may have others now, the `changed` among them."""
    update_written_lines(run, changed)
    branches, written = [*main_branches(run.lake)], Days(run.lake, WRITTEN_LINES)
    sessions_on = partial(_sessions_on, written, Days(run.lake, SESSIONS))
    days, before = changed | _reached_by_commits(run, judged, branches, written), dict(judged.signs)
    for day in days:
        known_before, own = tally(sessions_on(day), branches)
        judged.signs[day] = _listed(known_before), _listed(own)
    overall = _total(own for _, own in judged.signs.values())
    days |= _reached_by_folders(before, judged.signs, overall, branches)

    earlier, found = no_signs(), dict[date, list[Row]]()
    for day in sorted(judged.signs):
        if day in days:
            run.progress("Following lines in git", len(found), len(days))
            found[day] = [*_rows(kept_work(sessions_on(day), branches, earlier, overall))]
        _add(earlier, judged.signs[day][0])
    judged.basis, judged.commits = _basis(branches), {one.name: (one.size, one.digest(one.size)) for one in branches}
    return found


def _sessions_on(written: Days, sessions: Days, day: date) -> list[Row]:
    """The day's rows of `written_lines` whose session is published, with its `asks_for_code`."""
    published = sessions.scan([day]).to_table(["session_id", "asks_for_code"])
    asks = dict(zip(*(column.to_pylist() for column in published.columns), strict=True))
    rows = written.scan([day]).to_table().to_pylist()
    return [row | {"asks_for_code": asks[row["session_id"]]} for row in rows if row["session_id"] in asks]


def _rows(outcomes: Iterator[tuple[Row, dict[str, float]]]) -> Iterator[Row]:
    for session, values in outcomes:
        shared = {"session_id": session["session_id"], "source": "git", "recorded_at": session["started_at"] + WAIT}
        yield from (shared | {"name": name, "value": value} for name, value in values.items())


def _basis(branches: list[MainBranch]) -> str:
    return digest([(branch.name, sorted(branch.names)) for branch in branches])


def _reached_by_commits(run: Run, judged: Judged, branches: list[MainBranch], written: Days) -> set[date]:
    """The days whose seventh day a new commit can fall before, and those that wrote what such a commit first has."""
    if judged.basis != _basis(branches) or any(
        branch.digest(size) != known for branch in branches for size, known in [judged.commits[branch.name]]
    ):
        return {*written.days, *judged.signs}
    grown = [(branch, size) for branch in branches if (size := judged.commits[branch.name][0]) < branch.size]
    if not grown:
        return set()
    since = min(branch.time_of(size - 1) for branch, size in grown) - WAIT
    new = pa.array(np.concatenate([branch.first_seen_after(size) for branch, size in grown]))
    parts = [*map(written.scan, written.batches(written.days))]
    return set().union(*scan_each(partial(_days_with, since, new), run.settings, parts))


def _days_with(since: datetime, hashes: pa.Array, written: ds.Dataset) -> set[date]:
    """A session that began since then, or one of these hashes."""
    rows = written.to_table(["day", "started_at", "edits"]).combine_chunks()
    days, edits = rows["day"], flat(rows["edits"])
    is_touched = np.asarray(pc.is_in(edits.field("path"), hashes))
    for lists in (pa.chunked_array([edits.field(name)]) for name in ("added", "replaced", "wholes")):
        is_touched = is_touched | has_any(lists, pc.is_in(flat(lists), hashes))
    is_reached = has_any(rows["edits"], pa.array(is_touched)) | np.asarray(pc.greater_equal(rows["started_at"], since))
    return {*days.filter(is_reached).unique().to_pylist()}


def _reached_by_folders(before: ByDay, now: ByDay, overall: Tally, branches: list[MainBranch]) -> set[date]:
    """The days of a folder whose owner may be another now, and those after a day that says something else of it."""
    was = _total(own for _, own in before.values())
    doubted = {folder for folder in was if ranking(branches, was[folder]) != ranking(branches, overall[folder])}
    days = set()
    for day in sorted(now):
        if any(folder in doubted for folder, *_ in now[day][0]):
            days.add(day)
        doubted.update(folder for folder, _, *counts in {*now[day][0]} ^ {*before.get(day, [()])[0]} if any(counts))
    return days


def _listed(signs: Tally) -> Sums:
    return [(folder, name, own.of_it, own.of_another) for folder in signs for name, own in signs[folder].items()]


def _add(total: Tally, sums: Sums) -> None:
    for folder, name, *counts in sums:
        total[folder][name] += Signs(*counts)


def _total(parts: Iterable[Sums]) -> Tally:
    total = no_signs()
    for sums in parts:
        _add(total, sums)
    return total
