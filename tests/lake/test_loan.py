"""A task on Spark writes under its driver's lock, and only for as long as that is its own turn."""

from contextlib import ExitStack

import pyarrow as pa
import pytest

from netlift.common.errors import NetliftError
from netlift.lake import store
from netlift.lake.delta import Lake
from netlift.lake.layout import LOAN
from netlift.lake.tables import OUTCOME_SCALES
from netlift.settings.schema import Settings

ROWS = pa.table([["csat"], [1.0]], OUTCOME_SCALES.schema)


@pytest.fixture
def lake(tmp_path):
    lake = Lake(Settings(home=tmp_path / "home"))
    lake.create()
    return lake


def elsewhere(monkeypatch):
    """Within it, this is a process that has borrowed nothing."""
    stack = ExitStack()
    stack.enter_context(monkeypatch.context()).setattr(store, "_borrowed", {})
    return stack


@pytest.mark.parametrize("what_happens", ["the loan ends", "another attempt starts", "another run takes the lock"])
def test_a_task_that_has_lost_its_turn_writes_nothing(lake, monkeypatch, what_happens):
    with lake.lent() as token:
        pass
    lake.put(LOAN, token.encode())  # as a driver that was killed leaves it
    with lake.borrowed(token), lake.locked():
        lake.append(OUTCOME_SCALES, ROWS)
        with elsewhere(monkeypatch):
            turns = {"the loan ends": lake.lent, "another attempt starts": lambda: lake.borrowed(token)}
            with turns.get(what_happens, lake.locked)():
                pass
        with pytest.raises(NetliftError, match="lost its turn"):
            lake.append(OUTCOME_SCALES, ROWS)
    assert lake.count(OUTCOME_SCALES) == 1


def test_a_task_that_starts_after_its_loan_is_refused(lake):
    with lake.lent() as token:
        pass
    with pytest.raises(NetliftError, match="lost its turn"), lake.borrowed(token):
        pass
    assert not lake.exists(LOAN)
