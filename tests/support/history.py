"""A lake that holds only sessions, written directly, for the results that need no experiment."""

import numpy as np
import pandas as pd
import pyarrow as pa

from netlift.lake.delta import Lake
from netlift.lake.tables import OUTCOMES, SESSIONS
from netlift.measures.metrics import DIMENSIONS
from netlift.measures.score import SUMS, VERSION
from netlift.settings.loading import load_settings

START = pd.Timestamp("2026-01-01", tz="UTC")
_TEXTS = ("session_id", "user_id", "project", "model_id", "client_version", "source_format", "task_type", "covariates")


def sessions(days, per_day, users=8):
    """Each has the score 0.5 plus 0.175 times its `completion`. `age` is its day, from 0."""
    age = np.repeat(np.arange(days), per_day)
    return pd.DataFrame(
        {"age": age, "session_id": [f"s{row}" for row in range(len(age))]}
        | {"user_id": [f"u{row % users}" for row in range(len(age))], "project": None, "covariates": None}
        | {"model_id": "old", "client_version": "2.0.1", "source_format": "messages", "task_type": "coding"}
        | {"has_times": True, "has_transcript": True, "is_orphan": False, "success": False, "score_version": VERSION}
        | dict.fromkeys([*DIMENSIONS, "cost_usd", "difficulty"], np.nan)
        | dict.fromkeys(SUMS, 0.0)
        | {"requests": 1, "completion": np.random.default_rng(0).normal(0, 0.3, len(age))}
    )


def store(rows, **outcomes):
    """In the working folder's lake. Each outcome has a value, or NaN, for each row."""
    lake, started_at = Lake(load_settings()), START + pd.to_timedelta(rows["age"], "D")
    rows = rows.assign(started_at=started_at.dt.as_unit("us"), day=started_at.dt.date).astype(
        dict.fromkeys(_TEXTS, "str")
    )
    with lake.locked():
        lake.replace(SESSIONS, pa.Table.from_pandas(rows, preserve_index=False))
        answers = [
            {"session_id": session_id, "name": name, "value": value, "source": "log", "day": day}
            for name, values in outcomes.items()
            for session_id, day, value in zip(rows["session_id"], rows["day"], values, strict=True)
            if not np.isnan(value)
        ]
        lake.replace(OUTCOMES, pa.Table.from_pylist(answers, OUTCOMES.schema))
    return lake
