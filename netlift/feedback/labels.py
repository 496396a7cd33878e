"""Classifies each turn once per version of the classifier. The labels are kept, and hold no text."""

from collections.abc import Collection
from datetime import date
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from netlift.common.errors import NetliftError
from netlift.feedback import classifier
from netlift.lake.database import connect
from netlift.lake.delegation import planned
from netlift.lake.delta import Lake
from netlift.lake.run import Run
from netlift.lake.spark.sharing import one_application
from netlift.lake.tables import DAY, EVENTS, FEEDBACK_LABELS, SESSION_INDEX
from netlift.settings.schema import Settings

BATCH = 256
TURNS_PER_COMMIT = 4096

# A session's opening request follows no work, so it holds no feedback.
_TO_LABEL = """
    select label_key, min(__filename) as file
    from turns join transcripts using (read_id, transcript)
    where not is_replaced and (follows_work or precedence > 1)
    group by label_key
    order by file
"""


def classifier_version(settings: Settings) -> str | None:
    """None when the settings ask for rules only."""
    return classifier.version() if settings.feedback == "classifier" else None


@cache
def load_classifier(weights: Path | None) -> classifier.Classifier:
    try:
        return classifier.Classifier(weights)
    except classifier.WeightsUnavailable as error:
        raise NetliftError(
            f"The feedback classifier's pretrained weights cannot be had: {error}\n"
            "Name a folder that holds them in NETLIFT_CLASSIFIER_WEIGHTS (see docs/signals.md), "
            "or set NETLIFT_FEEDBACK=rules to use the rules only, which find less."
        ) from None


def label_turns(run: Run, days: Collection[date] | None = None) -> int:
    """Label the turns that lack a label, among the events stored under `days` or all. Returns how many."""
    version, lake = classifier_version(run.settings), run.lake
    if version is None or (days is not None and not days):
        return 0
    with lake.locked(), one_application():
        total, results = planned(lambda own: _tasks(own.lake, days, version), _label, lambda task: len(task[1]), run)
        done, unstored = 0, []
        for labels in results:
            unstored.append(labels)
            done += len(labels)
            run.progress("Classifying turns", done, total)
            if sum(map(len, unstored)) >= TURNS_PER_COMMIT or done == total:
                lake.append(FEEDBACK_LABELS, pa.concat_tables(unstored))
                unstored = []
    load_classifier.cache_clear()  # dbt needs its memory
    return total


def _tasks(lake: Lake, days: Collection[date] | None, version: str) -> list[tuple[ds.Dataset, list[str]]]:
    """The keys of unlabelled turns, with the files that hold their text."""
    events, columns = lake.scan(EVENTS, days=days), ["label_key", "read_id", "transcript", "follows_work", "__filename"]
    is_of_days = pc.scalar(True) if days is None else pc.field("events_day").isin(pa.array(days, DAY))
    with connect() as connection:
        connection.register("turns", events.scanner(columns, pc.field("label_key").is_valid()).to_reader())
        connection.register("transcripts", lake.scan(SESSION_INDEX).filter(is_of_days))
        turns = connection.sql(_TO_LABEL).to_arrow_table()
    is_wanted = (pc.field("classifier") == version) & pc.field("label_key").isin(turns["label_key"].combine_chunks())
    labelled = lake.scan(FEEDBACK_LABELS).to_table(["label_key"], is_wanted)["label_key"]
    unlabelled = turns.filter(pc.invert(pc.is_in(turns["label_key"], labelled.combine_chunks())))
    files = {file.path: file for file in events.get_fragments()} if len(unlabelled) else {}
    return [
        (
            ds.FileSystemDataset(
                [files[path] for path in turns["file"].unique().to_pylist()],
                EVENTS.schema,
                events.format,
                events.filesystem,
            ),
            turns["label_key"].to_pylist(),
        )
        for turns in unlabelled.combine_chunks().to_batches(BATCH)
    ]


def _label(settings: Settings, task: tuple[ds.Dataset, list[str]]) -> pa.Table:
    events, keys = task
    columns, is_wanted = ["label_key", "refusal_text", "text", "previous_text"], pc.field("label_key").isin(keys)
    turns = {
        row["label_key"]: classifier.clip(row["refusal_text"] or row["text"], row["previous_text"])
        for batch in events.to_batches(columns, is_wanted)
        for row in batch.to_pylist()
    }
    found = load_classifier(settings.classifier_weights).label([*turns.values()])
    rows = [
        {"label_key": key, "classifier": classifier.version()} | labels
        for key, labels in zip(turns, found, strict=True)
    ]
    return pa.Table.from_pylist(rows, FEEDBACK_LABELS.schema)
