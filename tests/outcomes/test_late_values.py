"""Outcomes that were matched bit by bit are those that matching everything at once would give."""

import os
from datetime import date
from itertools import count
from random import Random
from unittest import mock

import pyarrow as pa
import pytest
from deltalake import write_deltalake
from support.logs import session, write, write_csv
from support.repositories import START, Repo, code, edit, outcomes, run, worked, wrote

from netlift.facts import kept_days
from netlift.facts.outcome_ids import OutcomeIds
from netlift.facts.outcomes import forget_what_was_matched
from netlift.lake.tables import OUTCOMES, WRITTEN_LINES
from netlift.results.outcomes import read_outcomes

pytestmark = pytest.mark.only_counts
SEEDS = range(*map(int, os.environ.get("TEST_SEEDS", "1 2").split()))
IDS = ["ab", "AB", "Ab", "c", "d", "e", "f"]


def on(day, name, user=None):
    return session(name, f"Task of {user}", "Ok", at=f"2026-03-0{day}T09:00Z", user_id=user)


def values(pipeline):
    return pipeline.sql("select session_id, name, value, day from fct_outcomes order by all")


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_any_history_gives_the_outcomes_of_a_full_matching(pipeline, seed):
    chance, logs, filed = Random(seed), {}, {}
    pipeline.run(write("logs/base.jsonl", [on(day, f"base-{day}") for day in range(1, 7)]))
    ids = [*IDS, *(["who@acme-corp.com"] if seed % 3 == 0 else [])]
    for _ in range(9):
        if chance.random() < 0.6:
            new = on(chance.randint(1, 6), chance.choice(ids), chance.choice(["ann", "bob", "cy"]))
            logs.setdefault(path := f"logs/{chance.choice('xy')}.jsonl", []).append(new)
            write(path, logs[path])
        if chance.random() < 0.7 or not filed:
            rows = filed.setdefault(path := f"outcomes/{chance.choice('xy')}.jsonl", [])
            rows += [{"session_id": chance.choice([*ids, "base-2"]), "csat": chance.randint(1, 5)} for _ in "12"]
            write(path, rows)
        pipeline.run("logs", outcome_files=["outcomes"])
        if logs and chance.random() < 0.2:
            pipeline.erase(user=chance.choice(chance.choice([*logs.values()]))["user_id"])
            pipeline.build()
        found = pipeline.update_outcomes(), values(pipeline)
        forget_what_was_matched(pipeline.lake)
        assert found == (pipeline.update_outcomes(), values(pipeline))


def test_a_late_value_or_a_namesake_matches_only_the_days_that_have_its_id(pipeline):
    numbers = count()

    def matched(logs=(), rows=()):
        files = [write_csv(f"{next(numbers)}.csv", rows)] if rows else []
        with mock.patch.object(OutcomeIds, "match", autospec=True, side_effect=OutcomeIds.match) as match:
            pipeline.run(*([write(f"{next(numbers)}.jsonl", logs)] if logs else []), outcome_files=files)
        return sorted(day.day for call in match.call_args_list for day in call.args[1])

    first = [{"session_id": name, "csat": 1} for name in ("a", "b", "later")]
    assert matched([on(1, "a", "ann"), on(2, "b"), on(3, "c")], first) == [1, 2, 3]
    files = {*pipeline.lake.data_files(OUTCOMES)}
    assert (matched(), pipeline.update_outcomes()) == ([], 1)
    assert matched(rows=[{"session_id": "C", "csat": 3}]) == [3]
    assert (matched([on(4, "later")]), pipeline.update_outcomes()) == ([4], 0)
    assert files < {*pipeline.lake.data_files(OUTCOMES)}
    assert (matched([on(5, "a", "bob")]), pipeline.update_outcomes()) == ([1, 5], 1)
    assert values(pipeline) == [
        (name, "csat", value, date(2026, 3, day)) for name, value, day in [("b", 1, 2), ("c", 3, 3), ("later", 1, 4)]
    ]
    pipeline.erase(user="bob")
    pipeline.build()
    assert pipeline.update_outcomes() == 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_any_history_of_sessions_and_commits_gives_the_outcomes_of_a_full_reading(pipeline, seed):
    chance, repos, unmerged = Random(seed), [Repo(name).commit(-1, base=code(name)) for name in ("till", "shop")], []
    for step in range(7):
        sessions = []
        for name in (f"s{step}{letter}" for letter in "abc"):
            folder, known = chance.choice(["/home/ana/till", "/work/one", "/work/two"]), chance.choice(["till", "shop"])
            path, old = chance.choice([(name, ()), ("base", code(known, 4)), ("other", code("unknown", 4))])
            day = 5 * step - chance.choice([0, 0, 3, 5 * step]) + chance.random() / 2
            sessions.append(worked(name, edit(f"{folder}/pay/{path}.py", code(name), old), folder=folder, day=day))
            unmerged.append(name)
        for repo in chance.sample(repos, chance.randint(1, 2)):
            name = unmerged.pop(chance.choice([0, -1]))
            repo.commit(5 * step + 1, **{name: code(name)})
        pipeline.run(write(f"{step}.jsonl", sessions), repos=[str(repo.folder) for repo in repos])
        found = values(pipeline)
        forget_what_was_matched(pipeline.lake)
        pipeline.update_outcomes()
        assert found == values(pipeline)
    assert {value for _, name, value, _ in found if name == "work_kept"}


def test_a_new_commit_has_only_the_recent_days_and_those_with_its_lines_judged_again(pipeline):
    repo = Repo("till").commit(-1).commit(30, recent=code("recent"))
    run(pipeline, repo, wrote("late", day=0), wrote("lost", day=2), wrote("recent", day=25))
    repo.commit(33, late=code("late"))
    with mock.patch.object(kept_days, "kept_work", wraps=kept_days.kept_work) as judging:
        pipeline.run()
    assert [one["session_id"] for call in judging.call_args_list for one in call.args[0]] == ["late", "recent"]
    assert outcomes(pipeline, "kept_share") == {"late": 0, "lost": 0, "recent": 1}


def test_a_transcript_that_began_days_after_its_sessions_row_gets_its_outcomes_when_they_are_due(pipeline):
    repo = Repo("till").commit(-1).commit(4.5, s=code("s")).commit(10.5)
    row = write_csv("table.csv", [{"session_id": "s", "model_id": "a", "started_at": START.isoformat(), "success": 1}])
    pipeline.run(row, write("log.jsonl", [wrote("s", day=4)]), repos=[str(repo.folder)])
    assert values(pipeline) == []
    repo.commit(12)
    pipeline.run()
    assert outcomes(pipeline, "kept_share") == {"s": 1}


def test_a_session_that_is_erased_before_it_is_built_leaves_no_lines(pipeline):
    run(pipeline, Repo("till").commit(-1).commit(30), wrote("one", user_id="bob"), wrote("other", day=1, user_id="ann"))
    pipeline.ingest(write("more.jsonl", [wrote("two", day=3, user_id="bob")]))
    pipeline.update_outcomes()
    pipeline.erase(user="bob")
    assert pipeline.lake.read(WRITTEN_LINES)["session_id"].to_pylist() == ["other"]


@pytest.mark.parametrize("size", [0, 1])
def test_a_table_with_no_days_keeps_its_values(pipeline, size):
    pipeline.run(write("log.jsonl", [on(2, "a")]))
    row = {"session_id": "a", "name": "csat", "value": 4.0, "source": "log"}
    schema = OUTCOMES.schema.remove(OUTCOMES.schema.get_field_index("day"))
    write_deltalake(f"{pipeline.lake.url}/published/{OUTCOMES.name}", pa.Table.from_pylist([row] * size, schema))
    assert [*read_outcomes(pipeline.lake, pipeline.settings)] == ["csat"] * size
    assert values(pipeline) == [("a", "csat", 4, date(2026, 3, 2))] * size
    pipeline.run(outcome_files=[write_csv("more.csv", [{"session_id": "a", "csat": 5}])])
    assert values(pipeline) == [("a", "csat", 5, date(2026, 3, 2))]
