"""A run looks only at what new data can touch, and finds what it would have found by looking at everything."""

import os
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from pathlib import Path
from unittest import mock

import pyarrow.compute as pc
import pytest
from support.arrivals import DAYS, USERS, Arrivals
from support.harness import Pipeline
from support.leaks import files_holding
from support.logs import session, write

from netlift.common.clock import today
from netlift.common.errors import InputError
from netlift.facts.matching import Matching
from netlift.facts.plan import Plan
from netlift.facts.scope import Scope
from netlift.ingest import reading
from netlift.ingest.related import Related
from netlift.lake.delta import Lake
from netlift.lake.layout import MATCHED_DAYS, PSEUDONYM_KEY
from netlift.lake.tables import ASSIGNMENT_LOG, ERASURES, EVENTS, EXPIRED_ASSIGNMENTS, LEDGER, SESSION_INDEX

SEEDS = range(*map(int, os.environ.get("TEST_SEEDS", "1 2").split()))


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def small_files(monkeypatch):
    monkeypatch.setattr("netlift.lake.parts.PART_ROWS", 12)
    monkeypatch.setattr("netlift.lake.parts.MOST_SMALL_PARTS", 2)
    monkeypatch.setattr("netlift.facts.plan.with_published_ids", lambda rows, *_: rows)  # slow to plan


@contextmanager
def killed_after(writes):
    left = iter(range(writes))

    def dying(write):
        def die_or_write(*arguments, **how):
            if next(left, None) is None:
                raise Killed
            return write(*arguments, **how)

        return die_or_write

    with mock.patch.multiple(Lake, put=dying(Lake.put), _commit=dying(Lake._commit)), suppress(Killed):
        yield


def linking_everything():
    def take(related, rows, paths):
        return related._index.take_all()

    return mock.patch.object(Related, "take", take)


def from_scratch():
    return mock.patch.multiple("netlift.facts.matched_days", _stored=lambda *_: {}, _store=lambda *_: None)


def rows_of(table, *differing):
    return sorted(map(repr, table.drop_columns([*differing]).to_pylist()))


def assert_matched_as_from_scratch(pipeline, days):
    plan = Plan(pipeline.lake, pipeline.settings, "1")
    with from_scratch():
        whole = Plan(pipeline.lake, pipeline.settings, "1")
    assert (plan.fingerprints, plan.ambiguous_ids()) == (whole.fingerprints, whole.ambiguous_ids())
    assert plan._matched.days == whole._matched.days
    found, expected = plan.rows_of(days), whole.rows_of(days)
    assert {name: rows_of(found[name]) for name in found} == {name: rows_of(expected[name]) for name in expected}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_any_history_leaves_the_index_the_fingerprints_and_dbts_inputs_of_a_full_recomputation(seed):
    arrivals, pipeline, twin = Arrivals(".", seed), Pipeline(Path("home"), None), Pipeline(Path("twin"), None)
    chance, key = arrivals.chance, b"one key for both"
    for one in (pipeline, twin):
        one.lake.put(PSEUDONYM_KEY, key)

    def ingest(one):
        return one.ingest(arrivals.logs, assignments=[str(arrivals.assignments)])

    for step in range(8):
        for _ in range(chance.randint(1, 2)):
            arrivals.step() if step else arrivals.begin()
        if is_killed := chance.random() < 0.3:
            with killed_after(chance.randrange(8)):
                ingest(pipeline)
                Plan(pipeline.lake, pipeline.settings, "1")
        receipt = ingest(pipeline)
        with linking_everything():
            expected = ingest(twin)
        assert receipt["sessions_in_lake"] == expected["sessions_in_lake"]
        assert is_killed or sorted(receipt["warnings"]) == sorted(expected["warnings"])
        if step and chance.random() < 0.1:
            erased = chance.choice(USERS)
            for one in (pipeline, twin):
                with suppress(InputError):  # nothing of theirs has landed
                    one.erase(user=erased)
        indexes = [rows_of(one.lake.read(SESSION_INDEX), "read_id", "read_as") for one in (pipeline, twin)]
        assert indexes[0] == indexes[1]
        events = [one.lake.read(EVENTS)["read_id"].to_pylist() for one in (pipeline, twin)]
        indexed = {*pipeline.lake.read(SESSION_INDEX)["read_id"].to_pylist()}
        assert sum(read_id in indexed for read_id in events[0]) == len(events[1])
        if chance.random() < 0.8:
            assert_matched_as_from_scratch(pipeline, chance.sample(DAYS, 2))


def expire_before(pipeline, day):
    """As if every day had been built."""
    pipeline.settings.retention_days = (today() - day).days
    with mock.patch.object(Plan, "dirty_days", return_value=set()):
        pipeline.expire()


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_any_history_with_expired_days_is_matched_as_a_full_recomputation_would(seed):
    arrivals, pipeline = Arrivals(".", seed), Pipeline(Path("home"), None)
    chance = arrivals.chance
    arrivals.begin()
    for _ in range(12):
        arrivals.step()
    arrivals.first_assigned = 2
    for step in range(5):
        pipeline.ingest(arrivals.logs, assignments=[str(arrivals.assignments)])
        if not step:
            expire_before(pipeline, DAYS[arrivals.first_assigned])
        assert_matched_as_from_scratch(pipeline, chance.sample(DAYS, 2))
        assert step or pipeline.lake.exists(MATCHED_DAYS)
        arrivals.first_assigned = 2 if step < 3 else 0
        arrivals.step()


def expiring_everywhere():
    def add(scope, days):
        scope.is_whole = True

    whole = mock.patch.object(Scope, "add", add), mock.patch("netlift.erase.removal.expiring_days", return_value=set())
    stack = ExitStack()
    for patch in (*whole, linking_everything(), mock.patch.object(reading, "may_reach_any_row", return_value=True)):
        stack.enter_context(patch)
    return stack


def what_expiry_leaves(lake):
    # A whole survey also marks the kept assignments of other days, as an erasure does for itself before it judges any.
    marks = lake.read(ERASURES).filter(pc.field("is_kept").is_null())
    return {
        "index": rows_of(lake.read(SESSION_INDEX), "read_id", "read_as"),
        "files": sorted((row["path"], row["version"]) for row in lake.read(LEDGER).to_pylist()),
        "events": lake.count(EVENTS),
        "list": {*rows_of(marks)},
    } | {table.name: rows_of(lake.read(table)) for table in (ASSIGNMENT_LOG, EXPIRED_ASSIGNMENTS)}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_days_that_expire_one_by_one_leave_what_a_survey_of_the_whole_lake_would(seed):
    arrivals, pipeline, twin = Arrivals(".", seed), Pipeline(Path("home"), None), Pipeline(Path("twin"), None)
    for one in (pipeline, twin):
        one.lake.put(PSEUDONYM_KEY, b"one key for both")
    arrivals.begin()
    for day in DAYS[1:6]:
        for _ in range(3):
            arrivals.step()
        for one in (pipeline, twin):
            one.ingest(arrivals.logs, assignments=[str(arrivals.assignments)])
        Plan(pipeline.lake, pipeline.settings, "1")
        expire_before(pipeline, day)
        with expiring_everywhere():
            expire_before(twin, day)
        found, expected = what_expiry_leaves(pipeline.lake), what_expiry_leaves(twin.lake)
        for name in found:
            assert found[name] == expected[name], name
        assert_matched_as_from_scratch(pipeline, arrivals.chance.sample(DAYS, 2))


def draw(day, session_id, user_id, arm="a", probability=0.5):
    return {"session_id": session_id, "user_id": user_id, "model_id": arm, "probability": probability} | {
        "assigned_at": f"2026-03-0{day}T08:00Z"
    }


def land(pipeline, name, sessions=(), draws=()):
    logs = [session(unit, at=f"2026-03-0{day}T09:00Z", user_id=user) for day, unit, user in sessions]
    assignments = [str(write(f"{name}-draws.jsonl", draws))] if draws else []
    pipeline.ingest(*([write(f"{name}.jsonl", logs)] if logs else []), assignments=assignments)
    return Plan(pipeline.lake, pipeline.settings, "1")


def test_a_new_day_links_and_matches_its_own_rows_and_rewrites_no_full_file():
    pipeline, old = Pipeline(Path("home"), None), [(day, f"{day}-{n}", f"u{n}") for day in (1, 2, 3) for n in range(8)]
    draws = [draw(*one, "ab"[place % 2]) for place, one in enumerate(old)]
    land(pipeline, "old", old, [*draws, draw(1, None, "u1"), draw(2, None, "u1", "b"), draw(2, None, "u2")])
    files = {*pipeline.lake.data_files(SESSION_INDEX)}
    with (
        mock.patch.object(reading, "linked_index", wraps=reading.linked_index) as linking,
        mock.patch.object(Scope, "rows", autospec=True, side_effect=Scope.rows) as scopes,
    ):
        plan = land(pipeline, "new", [(4, "new", "u1"), (4, "other", "u3")], [draw(4, "other", "u3")])
        sessions = plan.rows_of([date(2026, 3, 4)])["sessions"].to_pylist()
        Plan(pipeline.lake, pipeline.settings, "2")
    assert {row["session_id"]: row["assigned_model"] for row in sessions} == {"new": "b", "other": "a"}
    assert [call.args[0].num_rows for call in linking.call_args_list] == [2]
    assert [[rows.count_rows() for rows in call.args[0].rows()] for call in scopes.call_args_list] == [[2, 2, 0]]
    assert files < {*pipeline.lake.data_files(SESSION_INDEX)}


def test_a_new_day_takes_only_the_expired_assignments_that_can_reach_it():
    pipeline, old = Pipeline(Path("home"), None), [(day, f"{day}-{n}", f"u{n}") for day in (1, 2, 3) for n in range(4)]
    draws = [draw(*one, "ab"[place % 2]) for place, one in enumerate(old)]
    land(pipeline, "old", old, [*draws, draw(1, None, "u1", "b"), draw(1, None, "u2"), draw(2, "late", "u3")])
    expire_before(pipeline, date(2026, 3, 3))
    Plan(pipeline.lake, pipeline.settings, "1")
    with mock.patch.object(Scope, "rows", autospec=True, side_effect=Scope.rows) as scopes:
        sessions = land(pipeline, "new", [(4, "new", "u1")]).rows_of([date(2026, 3, 4)])["sessions"]
    assert sessions["assigned_model"].to_pylist() == ["b"]
    assert [[rows.count_rows() for rows in call.args[0].rows()] for call in scopes.call_args_list] == [[1, 0, 1]]
    sessions = land(pipeline, "late", [(5, "late", "u3")]).rows_of([date(2026, 3, 5)])["sessions"]
    assert sessions["assigned_model"].to_pylist() == ["a"]


def test_a_day_that_expires_links_and_matches_no_other_days_rows():
    pipeline = Pipeline(Path("home"), None)
    for day in (1, 2, 3):
        own = [(day, f"{day}-{n}", f"u{n}") for n in range(4)]
        land(pipeline, f"day-{day}", own, [draw(*one, "ab"[place % 2]) for place, one in enumerate(own)])
    expire_before(pipeline, date(2026, 3, 2))
    with (
        mock.patch.object(reading, "linked_index", wraps=reading.linked_index) as linking,
        mock.patch("netlift.facts.matched_days.Matching", wraps=Matching) as matching,
        mock.patch("netlift.erase.reach.Matching", matching),
        mock.patch("netlift.erase.survey.Matching", None),
    ):
        expire_before(pipeline, date(2026, 3, 3))
        Plan(pipeline.lake, pipeline.settings, "1")
    assert [call.args[0].num_rows for call in linking.call_args_list] == [0]
    assert [sum(rows.count_rows() for rows in call.args[2]) for call in matching.call_args_list] == [4, 8, 12, 4]
    assert sorted(pipeline.lake.read(SESSION_INDEX)["session_id"].to_pylist()) == [f"3-{n}" for n in range(4)]


@pytest.mark.parametrize("has_expired", [False, True])
def test_an_assigned_user_whose_first_session_comes_is_parted_from_a_strangers(has_expired):
    pipeline, second = Pipeline(Path("home"), None), [date(2026, 3, 2)]
    land(pipeline, "old", [(3, "t", None)], [draw(1, "s", "bob"), draw(1, "x", None, "b")])
    if has_expired:
        expire_before(pipeline, second[0])
    before = land(pipeline, "next", [(2, "s", "ann")])
    assert before.rows_of(second)["sessions"]["assigned_model"].to_pylist() == ["a"]
    after = land(pipeline, "new", [(5, "later", "bob")])
    assert after.fingerprints[second[0]] != before.fingerprints[second[0]]


def test_a_user_who_becomes_known_on_another_day_parts_a_session_from_a_strangers_assignment():
    pipeline, first = Pipeline(Path("home"), None), [date(2026, 3, 1)]
    before = land(
        pipeline, "old", [(1, "s", "ann"), (2, "t", None)], [draw(1, "s", "router-1"), draw(1, "x", None, "b")]
    )
    assert before.rows_of(first)["sessions"]["assigned_model"].to_pylist() == ["a"]
    after = land(pipeline, "new", draws=[draw(5, "later", "ann")])
    assert after.fingerprints[first[0]] != before.fingerprints[first[0]]
    assert after.rows_of(first)["sessions"]["assigned_model"].to_pylist() == [None]


def test_erasure_reaches_what_was_kept_of_matching_and_a_damaged_record_is_made_again():
    pipeline = Pipeline(Path("home"), None)
    plan = land(pipeline, "all", [(1, "s", "bob")], [draw(1, "t", "ann") | {"stratum": "ANNMARK"}, draw(2, "s", "bob")])
    assert b"ANNMARK" in pipeline.lake.get(MATCHED_DAYS)
    pipeline.lake.put(MATCHED_DAYS, b"[")
    assert Plan(pipeline.lake, pipeline.settings, "1").fingerprints == plan.fingerprints
    pipeline.erase(user="ann")
    assert files_holding(pipeline.settings.home, "ANNMARK") == []
