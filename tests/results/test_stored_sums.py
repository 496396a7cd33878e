"""A lake that was brought up to date step by step gives what its sessions give when they are all read again."""

import json
import shutil
from contextlib import suppress
from datetime import timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support.traffic import DESIGNS, START, publish, traffic

from netlift.expectations.suites import check_integrity
from netlift.facts.day_counts import day_counts
from netlift.lake import sums
from netlift.lake.days import remove_rows
from netlift.lake.delta import Lake
from netlift.lake.tables import EXPERIMENT_FRAME
from netlift.results import blocks, whole
from netlift.results.blocks import Frame, drop_stale_sums
from netlift.results.fitting import Results
from netlift.results.frame import publish_frame, read_frame
from netlift.results.outcomes import read_outcomes
from netlift.results.study import Experiments
from netlift.settings.schema import Settings
from netlift.stats import pooling
from netlift.stats.analysis import Analysis
from netlift.stats.comparison import Comparison
from netlift.stats.study import Study
from netlift.stats.units import numbered

SIZE, DAYS, USERS = 1300, 9, 300
BEFORE_A_RELEASE = [pytest.mark.slow, pytest.mark.exhaustive]
RULES = {"minutes": {"better": "lower", "wait_days": 2}}


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "MOST_UNSUMMED_ROWS", 0)
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 500)
    monkeypatch.setattr(pooling, "FEWEST_SESSIONS", 5)


@pytest.fixture
def lake(tmp_path):
    lake = Lake(Settings(home=tmp_path / "home", outcomes=RULES))
    lake.create()
    return lake


def day(number):
    return (START + timedelta(int(number))).date()


def refresh(lake, settings, days_in):
    experiments = Experiments(Frame(lake), settings, read_outcomes(lake, settings))
    experiments["trial"].at((START + timedelta(days_in)).to_pydatetime())
    experiments.drop_unused_sums()


def found(lake, settings, days_in, frame=None):
    """Every figure and sentence of the result, and of the single days."""
    now = (START + timedelta(days_in)).to_pydatetime()
    experiments = Experiments(Frame(lake) if frame is None else frame, settings, read_outcomes(lake, settings))
    result = Results(experiments["trial"], []).at(now).to_dict()
    days = experiments["trial"].single_days(now).set_index(["day", "metric", "model_id"])
    return dict(leaves([result, {str(key): row for key, row in days.to_dict("index").items()}]))


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            # Rounding decides the order of two models that are level.
            yield from leaves(inner, (*path, inner["model_id"] if path[-1:] == ("models",) else key))
    else:
        yield path, value


def differences(one, other, tolerance=1e-9):
    def is_same(a, b):
        return (pd.isna(a) and pd.isna(b)) or a == b or (isinstance(a, float) and abs(a - b) <= tolerance)

    return {key: pair for key in {*one, *other} if not is_same(*(pair := (one.get(key, "-"), other.get(key, "-"))))}


def afresh(lake, folder):
    """A lake with the same facts, and nothing that was derived from them."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(lake.url, folder / "lake", ignore=shutil.ignore_patterns("sums", EXPERIMENT_FRAME.name))
    other = Lake(Settings(home=folder))
    publish_frame(other)
    return other


@pytest.mark.parametrize(
    "design", ["session", "user", *(pytest.param(own, marks=BEFORE_A_RELEASE) for own in DESIGNS[1::2])]
)
def test_sums_give_the_estimates_of_the_sessions_themselves(lake, design):
    publish(lake, *traffic(0, design, SIZE, DAYS, USERS))
    publish_frame(lake)
    summed, unsummed = (found(lake, lake.settings, DAYS - 0.4, frame) for frame in (None, read_frame(lake)))
    assert (summed[0, "status"], summed[0, "unit"]) == (
        "causal",
        {"session": "session", "user_day": "user and day"}.get(design, "user"),
    )
    apart = differences(summed, unsummed)
    # Only the sandwich cannot be summed exactly.
    assert {key[-1].removeprefix("relative_") for key in apart} <= {"se", "ci_low", "ci_high", "shrunk_nir"}
    assert [a / b for key, (a, b) in apart.items() if key[-1] == "se" and abs(a / b - 1) > 0.03] == []
    assert not [key for key in apart if key[0] == 1]


@pytest.mark.parametrize(
    ("seed", "design"),
    [(2, "one row a user"), *(pytest.param(*own, marks=BEFORE_A_RELEASE) for own in enumerate(DESIGNS * 2))],
)
def test_any_history_gives_what_a_full_recomputation_does(lake, tmp_path, monkeypatch, seed, design):
    random, settings = np.random.default_rng(seed), lake.settings
    sessions, assignments, outcomes = traffic(seed, design, SIZE, DAYS, USERS)
    has_session, has_draw = (rows["day"] < day(7) for rows in (sessions, assignments))
    has_session &= (sessions["day"] != day(random.integers(1, 4))) | (random.random(len(sessions)) < 0.8)
    has_outcome = random.random(len(outcomes)) < 0.9
    published = sessions[has_session], assignments[has_draw]
    publish(lake, *published, outcomes[has_outcome])
    publish_frame(lake)
    refresh(lake, settings, 7.5)
    erased = set()
    for event in random.permutation(["new days", "late logs", "late outcomes", "erasure", "settings", "backfill"]):
        match event:
            case "new days":
                has_session, has_draw = has_session | (sessions["day"] >= day(7)), has_draw | True
            case "late logs":
                has_session |= sessions["day"] < day(7)
            case "late outcomes":
                has_outcome |= (outcomes["recorded_at"].dt.date == day(random.integers(5))).to_numpy()
            case "erasure":
                erased.add(f"u{random.integers(USERS)}")
            case "settings":
                settings = settings.model_copy(update={"profile": "automation", "outcome": "resolved"})
        facts = [
            rows[has & ~rows["user_id"].isin(erased)]
            for rows, has in ((sessions, has_session), (assignments, has_draw))
        ]
        changed = {
            own
            for old, new in zip(published, facts, strict=True)
            for own in pd.concat([old, new]).pipe(lambda rows: rows["day"][~rows.index.duplicated(keep=False)])
        }
        publish(lake, *facts, outcomes[has_outcome], changed)
        published = facts
        if random.random() < 0.4:
            with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
                patch.setattr(sums, "store", killed_after(random.integers(3)))
                publish_frame(lake)
                refresh(lake, settings, DAYS + 5)
        publish_frame(lake)
        refresh(lake, settings, random.uniform(3, 6) if event == "backfill" else DAYS - 0.4)
    assert read_frame(lake).equals(read_frame(other := afresh(lake, tmp_path / "afresh")))
    assert differences(found(lake, settings, DAYS - 0.4), found(other, settings, DAYS - 0.4)) == {}
    assert day_counts(lake).drop_columns("models") == day_counts(other).drop_columns("models")


def killed_after(writes, store=sums.store):
    left = iter(range(writes))

    def stopping(*arguments):
        if next(left, None) is None:
            raise KeyboardInterrupt
        store(*arguments)

    return stopping


def test_a_new_day_or_a_late_outcome_reads_only_its_own_block(lake, monkeypatch):
    sessions, assignments, outcomes = traffic(3, "session", SIZE, DAYS, USERS)
    outcomes, last = outcomes[outcomes["name"] == "resolved"], day(DAYS - 1)
    settings, read, rows = Settings(), [], Frame.rows
    monkeypatch.setattr(
        Frame, "rows", lambda frame, block: read.append(frame.blocks.index(block)) or rows(frame, block)
    )

    def blocks_read(outcomes, days):
        publish(lake, sessions, assignments, outcomes, days)
        publish_frame(lake)
        read.clear()
        refresh(lake, settings, DAYS + 30)
        return {*read}

    assert blocks_read(outcomes[1:], {*assignments["day"]} - {last}) == {0, 1}
    assert blocks_read(outcomes[1:], [last]) == {2}
    assert blocks_read(outcomes, []) == {0}
    assert blocks_read(outcomes, []) == set()


def test_a_long_history_with_no_assignments_is_estimated_from_its_latest_blocks(lake, monkeypatch):
    sessions, assignments, outcomes = traffic(3, "session", 2 * SIZE, DAYS, USERS)
    sessions["assignment_ids"] = pd.array([None] * len(sessions), pd.ArrowDtype(pa.list_(pa.string())))
    publish(lake, sessions, assignments[:0], outcomes)
    publish_frame(lake)
    monkeypatch.setattr(whole, "OBSERVED_DAYS", 3)
    monkeypatch.setattr(whole, "OBSERVED_ROWS", 0)
    now, real = (START + timedelta(DAYS + 30)).to_pydatetime(), read_outcomes(lake, lake.settings)

    def observed(frame):
        experiment = Experiments(frame, lake.settings, real)[None]
        return Results(experiment, []).at(now), experiment.single_days(now)

    (result, days), rows = observed(Frame(lake)), read_frame(lake)
    assert f"The result speaks for the sessions since {day(6)}" in " ".join(note.text for note in result.notes)
    assert result.status == "observational"
    assert result.models == observed(rows[rows["day"].dt.date >= day(6)].reset_index(drop=True))[0].models
    assert sorted({*days["day"]}) == [*map(day, range(DAYS))]
    monkeypatch.setattr(Frame, "rows", None)  # every block's single days are stored
    assert observed(Frame(lake))[1].equals(days)


def test_a_session_on_two_days_far_apart_fails_the_integrity_check(lake):
    sessions, assignments, outcomes = traffic(4, "session", SIZE, DAYS, USERS)
    sessions.loc[sessions.index[-1], "session_id"] = sessions["session_id"].iloc[0]
    publish(lake, sessions, assignments, outcomes)
    publish_frame(lake)
    for _ in ("checked", "stored"):
        assert "a session appears more than once (2 rows)" in check_integrity(Frame(lake)).detail


def test_no_sums_keep_an_erased_user(lake):
    sessions, assignments, outcomes = traffic(5, "user", SIZE, DAYS, USERS)
    user = sessions.groupby("user_id")["day"].min().idxmax()
    publish(lake, sessions, assignments, outcomes)
    publish_frame(lake)
    refresh(lake, lake.settings, DAYS + 30)

    def holding():
        stored = {name: json.dumps(sums.load(lake, name).to_pylist(), default=str) for name in sums.stored_names(lake)}
        return [name for name, text in stored.items() if str(numbered(pd.Series([user], dtype="str"))[0]) in text]

    assert holding()
    with lake.locked():
        remove_rows(lake, EXPERIMENT_FRAME, pc.field("user_id").isin([user]))
        drop_stale_sums(lake)
    assert not holding()
    assert Frame(lake).names, "the blocks before the user's first keep their sums"


def test_a_session_that_another_experiment_assigns_days_later_is_sound(lake):
    sessions, assignments, outcomes = traffic(4, "session", SIZE, DAYS, USERS)
    again = assignments[-1:].assign(assignment_id="again", experiment="next", session_id="s0")
    publish(lake, sessions, pd.concat([assignments, again]), outcomes)
    publish_frame(lake)
    assert check_integrity(read_frame(lake)).passed
    assert check_integrity(Frame(lake)).passed


@pytest.mark.parametrize("users", [None, 1500])
def test_a_skewed_covariate_leaves_a_small_arms_error_as_it_is(users):
    random, size = np.random.default_rng(0), 20_000
    size_of_task, unit = (
        random.lognormal(0, 3, size),
        random.integers(users, size=size) if users else np.arange(size),
    )
    rows = pd.DataFrame(
        {
            "arm": np.where(random.random(size) < 0.1, "b", "a")[unit],
            "outcome": np.sqrt(size_of_task) * random.lognormal(0, 0.7, size),
            "x:size": size_of_task,
            "cluster": unit,
        }
    ).assign(stratum=0, weights=None, is_exposed=True, is_randomized=True)
    cells = pooling.pooled(rows.assign(count=1.0, is_pooled=not users, cluster=unit * bool(users)), ["outcome"])

    def error(rows):
        study = Study.of(rows.assign(unit=rows["cluster"]))
        return Analysis(Comparison(study), [], is_daily=True).result("outcome").contrasts[0].se

    assert len(cells) < size / 10
    assert error(pooling.apart(cells)) == pytest.approx(error(rows), rel=0.02)
