"""How much of each session's work a main branch held a week later."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from netlift.facts.main_branch import MainBranch
from netlift.facts.written_lines import INSIDE, SCRATCH
from netlift.measures.outcomes import KEPT_AFTER_DAYS, KEPT_LINES, KEPT_SHARE, MOST_KEPT_LINES, WORK_KEPT

Row = dict[str, Any]

MIN_LINES = 5
"""The share of fewer says little."""
WAIT = timedelta(KEPT_AFTER_DAYS)


@dataclass
class Signs:
    """How many edits suggest that a place is a checkout of a repository, and how many that it is not."""

    of_it: int = 0
    of_another: int = 0

    def __add__(self, other: "Signs") -> "Signs":
        return Signs(self.of_it + other.of_it, self.of_another + other.of_another)

    def weight(self, has_its_name: bool) -> float:
        """Over 0 if the place is the repository's. Work on a branch that was never merged looks like another's."""
        if has_its_name:
            return self.of_it + 0.5 if self.of_it or self.of_another < 3 else 0
        return self.of_it if 2 * self.of_it >= self.of_another else 0


Tally = dict[int, dict[str, Signs]]
"""By folder and repository."""


def no_signs() -> Tally:
    return defaultdict(lambda: defaultdict(Signs))


def tally(sessions: Iterable[Row], branches: list[MainBranch]) -> tuple[Tally, Tally]:
    """What these rows of `written_lines` say of their folders: by what the branches had before each, and by now."""
    known_before, own = no_signs(), no_signs()
    for session in sessions:
        inside = _inside(session, branches)
        for branch in branches if session["folder"] else ():
            known_before[session["folder"]][branch.name] += _signs(inside, branch, session["started_at"])
            own[session["folder"]][branch.name] += _signs(inside, branch, branch.ends_at, counts_added=True)
    return known_before, own


def kept_work(
    sessions: Iterable[Row], branches: list[MainBranch], earlier: Tally, overall: Tally
) -> Iterator[tuple[Row, dict[str, float]]]:
    """Each of some rows of `written_lines`, with those of its outcomes that are known.

    `earlier` is the first part of the tally of the sessions before these, and `overall` the second part of all.
    """
    so_far: Tally = {}
    for session in sorted(sessions, key=lambda session: (session["started_at"], session["session_id"])):
        folder, inside, started_in = session["folder"], _inside(session, branches), None
        own = {branch.name: _signs(inside, branch, branch.ends_at, counts_added=True) for branch in branches}
        if folder:
            # What a model does must not decide whether its session counts, nor whether the next one does. So only
            # earlier sessions may tell, and only by what the repository had before them.
            before = so_far.setdefault(folder, defaultdict(Signs, earlier[folder]))
            started_in = _owner(branches, before, session["names"])
            for branch in branches:
                before[branch.name] += _signs(inside, branch, session["started_at"])
        named = session["names"] or [name for edit in inside for name in edit["names"]]
        owner = _owner(branches, overall[folder] if folder else own, named) or started_in
        # A folder that is not named after the repository may hold another one this time.
        if owner and own[owner.name].of_another and not own[owner.name].of_it and owner.names.isdisjoint(named[-1:]):
            owner = None
        by_branch = _by_branch(session["edits"], branches, {id(edit): owner for edit in inside})
        yield session, dict(_outcomes(session, by_branch, started_in if session["asks_for_code"] else None))


def ranking(branches: list[MainBranch], signs: dict[str, Signs]) -> list[tuple[int, bool]]:
    """Signs that have the same give every session the same owner, whichever repositories its folder is named after."""
    weights = [
        (-signs[branch.name].weight(has_its_name), place, has_its_name)
        for place, branch in enumerate(branches)
        for has_its_name in (False, True)
    ]
    return [(place, has_its_name) for weight, place, has_its_name in sorted(weights) if weight]


def _inside(session: Row, branches: list[MainBranch]) -> list[Row]:
    """The edits to the starting folder's own checkout. A folder that holds checkouts has none."""
    inside, depth = [edit for edit in session["edits"] if edit["place"] == INSIDE], len(session["names"])
    unnamed = [branch for branch in branches if branch.names.isdisjoint(session["names"])]
    tops = {name for edit in inside for name in edit["names"][depth : depth + 1]} if session["folder"] else set()
    return [] if len(unnamed) == len(branches) and any(branch.names & tops for branch in unnamed) else inside


def _outcomes(
    session: Row, by_branch: dict[MainBranch | None, list[Row]], counted_in: MainBranch | None
) -> Iterator[tuple[str, float]]:
    due, written, kept = session["started_at"] + WAIT, 0, 0
    elsewhere = by_branch.pop(None, [])
    # The starting folder's repository alone decides when `work_kept` is known, or idle sessions would be known first.
    is_due = {branch: branch.begins_at <= due <= branch.ends_at for branch in filter(None, [*by_branch, counted_in])}
    for branch, edits in by_branch.items():
        if branch and is_due[branch]:
            lines = np.unique(np.array([line for edit in edits for line in edit["added"]], np.int64))
            new = lines[~branch.holds(lines, session["started_at"])]
            wholes, parts = (
                np.array([one for edit in edits for one in edit[name]], np.int64) for name in ("wholes", "parts")
            )
            is_kept = branch.holds(new, due) | np.isin(new, parts[branch.holds(wholes, due)])
            written, kept = written + len(new), kept + int(is_kept.sum())
    if written >= MIN_LINES and all(is_due.values()) and not any(edit["added"] for edit in elsewhere):
        yield KEPT_SHARE.name, kept / written
    if counted_in and is_due[counted_in]:
        yield WORK_KEPT.name, float(written > 0 and 2 * kept >= written)
        yield KEPT_LINES.name, float(min(kept, MOST_KEPT_LINES))


def _by_branch(
    edits: list[Row], branches: list[MainBranch], owners: dict[int, MainBranch | None]
) -> dict[MainBranch | None, list[Row]]:
    """Under None are the edits to other repositories. Those whose identity is not in `owners` are judged one by one."""
    found = defaultdict(list)
    for edit in edits:
        if id(edit) in owners:
            found[owners[id(edit)]].append(edit)
        else:
            signs = {branch.name: _signs([edit], branch, branch.ends_at, counts_added=True) for branch in branches}
            owner = _owner(branches, signs, [] if edit["place"] == SCRATCH else edit["names"])
            if owner or edit["place"] != SCRATCH:
                found[owner].append(edit)
    return found


def _owner(branches: list[MainBranch], signs: dict[str, Signs], names: list[int]) -> MainBranch | None:
    weights = [signs[branch.name].weight(not branch.names.isdisjoint(names)) for branch in branches]
    return branches[weights.index(max(weights))] if max(weights) > 0 else None


def _signs(edits: list[Row], branch: MainBranch, by: datetime, *, counts_added: bool = False) -> Signs:
    """From the files that the branch had by then and the lines that were replaced, and perhaps from those added."""
    signs, own = Signs(), set[int]()
    for edit in edits:
        replaced = [line for line in edit["replaced"] if line not in own]
        own.update(edit["added"])
        known = branch.ever_held(replaced) if counts_added else branch.holds(np.array(replaced, np.int64), by)
        if len(replaced) >= 2 and not known.any():
            signs.of_another += counts_added
        elif (
            branch.has_had(edit["path"], by)
            or known.sum() >= max(3, len(replaced) / 2)
            or (counts_added and branch.ever_held(edit["added"]).sum() >= max(MIN_LINES, len(edit["added"]) / 2))
        ):
            signs.of_it += 1
    return signs
