"""Random published facts with all that makes a history awkward, written straight into a lake."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa

from netlift.lake.tables import ASSIGNMENTS, OUTCOMES, SESSIONS
from netlift.measures.metrics import DIMENSIONS
from netlift.measures.score import PROFILES, SUMS, VERSION, score, score_sql

START = pd.Timestamp("2026-03-01", tz="UTC").as_unit("us")
DESIGNS = ("session", "user_day", "user", "one row a user")
SHARES = ({"a": 0.8, "b": 0.2}, {"a": 0.4, "b": 0.3, "c": 0.3})


def traffic(seed, design, size, days, users):
    """Sessions, assignments and outcomes. A third arm joins halfway, and the unit is left for netlift to infer."""
    random = np.random.default_rng(seed)
    at = START + pd.to_timedelta(np.sort(random.choice(days * 86_400, size, replace=False)), "s")
    at, user, names = pd.Series(at.as_unit("us")), random.integers(users, size=size), pd.RangeIndex(size).astype("str")
    day, is_named = (at - START).dt.days.to_numpy(), random.random(size) < 0.97
    unit = {"session": np.arange(size), "user_day": user * days + day}.get(design, user)
    unit = pd.factorize(np.where(is_named, unit, -1 - np.arange(size)))[0]
    first = np.unique(unit, return_index=True)[1][unit]
    period = (day >= days // 2).astype(int)
    draws = [random.choice([*shares], size, p=[*shares.values()]) for shares in SHARES]
    arm, size_of_task = np.choose(period, draws)[first], random.normal(size=size)

    def known(values, share):
        return pd.Series(values).where(random.random(size) < share)

    quality = 0.55 + 0.04 * (arm == "b") + 0.08 * size_of_task.clip(-2, 2) + random.uniform(-0.2, 0.2, users)[user]
    success, errors = random.random(size) < quality, random.binomial(6, 0.5 - quality / 2)
    stated = [
        json.dumps(
            {"size": 1e6 + task, "region": "xyz"[own % 3], "duration": 1} | ({"tier": f"t{own % 2}"} if late else {})
        )
        for task, own, late in zip(size_of_task.tolist(), user.tolist(), day > 0.7 * days, strict=True)
    ]
    user_id, is_users = pd.Series([f"u{own}" for own in user]).where(is_named), is_named & (design == "one row a user")
    draw, is_assigned = np.where(is_users, first, np.arange(size)), (random.random(size) < 0.95) | is_users
    sessions = pd.DataFrame(
        dict.fromkeys(DIMENSIONS, np.nan)
        | dict.fromkeys(SUMS, 0.0)
        | {
            "session_id": "s" + names,
            "assignment_ids": [[f"d{own}"] if has else None for own, has in zip(draw, is_assigned, strict=True)],
            "user_id": user_id,
            "model_id": arm,
            "first_served_model": np.where(random.random(size) < 0.01, "a", arm),
            "served_models": [[own] for own in arm],
            "source_format": "netlift",
            "client_version": known((day * 3 // days).astype(str), 0.9),
            "started_at": at,
            "duration_minutes": random.lognormal(3, 1.5, size),
            "has_times": True,
            "has_transcript": True,
            "is_orphan": False,
            "covariates": known(stated, 0.95),
            "task_type": random.choice(
                ["coding", "Coding", "chat", "shell", "files"], size, p=[0.5, 0.1, 0.2, 0.15, 0.05]
            ),
            "difficulty": known(random.integers(1, 4, size) + (size_of_task > 0), 0.9),
            "first_request_length": random.integers(500, size=size),
            "tool_latency_ms": known(random.lognormal(5, 1, size), 0.7),
            "session_length": 4,
            "requests": 1,
            "success": known(success, 0.9).astype("boolean"),
            "completion": known(2.0 * success - 1, 0.99),
            "error_sum": errors / 6,
            "task_completion": 1.0 * success,
            "conduct": 1.0 * (random.random(size) > 2 / size),
            "execution_reliability": known(1 - errors / 6, 0.6 + 0.1 * (arm == "b")),
            "error_recovery": known(random.random(size), 0.3),
            "cost_usd": known(random.lognormal(-2, 1, size), 0.8),
            "score_version": VERSION,
            "day": at.dt.date,
        }
    )
    sessions["score"] = score(sessions, score_sql(PROFILES["balanced"]))
    # Some are assigned on the day before their session starts.
    assigned_at = at - pd.to_timedelta(random.integers(600, size=size) * (design == "session"), "s")
    nothing = pd.array([None] * size, "str")
    assignments = pd.DataFrame(
        dict.fromkeys(("randomized_by", "planned_model", "covariates"), nothing)
        | {
            "assignment_id": "d" + names,
            "experiment": "trial",
            "session_id": sessions["session_id"].mask(is_users),
            "user_id": user_id,
            "model_id": arm,
            "probability": [SHARES[own][name] for own, name in zip(period[first], arm, strict=True)],
            "weights": np.array([*map(json.dumps, SHARES)])[period],
            "period": period.astype(str),
            "stratum": np.where(user % 4 == 0, "paid", "free"),
            "assigned_at": assigned_at,
            "until": at.where([False] * size),
            "day": assigned_at.dt.date,
        }
    )[is_assigned & (draw == np.arange(size))]
    outcomes = pd.concat(
        pd.DataFrame(
            {"session_id": "s" + names, "name": name, "value": values, "source": "file", "recorded_at": at}
        ).dropna()
        for name, values in {
            "resolved": known(1.0 * (random.random(size) < quality), 0.9),
            "minutes": known(random.lognormal(2 - quality, 0.5), 0.4),
        }.items()
    )
    return sessions[random.random(size) < 0.98], assignments, outcomes


def publish(lake, sessions, assignments, outcomes, days=None):
    """These days of the facts, or all, and every outcome."""
    staged = {}
    for table, rows in ((SESSIONS, sessions), (ASSIGNMENTS, assignments)):
        whole = pa.Table.from_pandas(rows, preserve_index=False).replace_schema_metadata()
        staged[table] = lake.stage(table, whole if days is None else whole.filter(rows["day"].isin(days).to_numpy()))
    lake.commit_together(staged, days)
    outcomes = outcomes.merge(sessions[["session_id", "day"]])
    lake.replace(OUTCOMES, pa.Table.from_pandas(outcomes, OUTCOMES.schema, preserve_index=False))
