"""The days whose facts are out of date, and the rows that build them.

Each day's inputs have a fingerprint. A day is dirty while that differs from the one it was last
published with, so no mark can be lost to a crash, and a new rule or price list dirties every day.
"""

from collections.abc import Collection
from datetime import UTC, date, datetime
from functools import cached_property
from hashlib import md5
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from netlift.common.clock import today
from netlift.common.values import digest
from netlift.facts.inputs import open_events
from netlift.facts.matched_days import Days, MatchedDays, current_days, unchanged_days
from netlift.feedback.labels import classifier_version
from netlift.ingest.erasures import expired_days
from netlift.lake.delegation import delegated, delegates
from netlift.lake.delta import Lake
from netlift.lake.run import Run
from netlift.lake.store import PSEUDONYM_KEY
from netlift.lake.tables import BUILT_DAYS, FACTS
from netlift.privacy.names import with_published_ids
from netlift.settings.schema import Settings

_EARLIEST = ("source_format", "client_version", "started_at", "has_times", "project", "task_id", "task_type", "model")
_LATEST = ("session_length", "user_confirmed", "correction_count", "command_error")

_LACKS = """coalesce(
    bool_and(list_contains(coalesce(unrecorded, []), '{}')) filter (has_transcript and is_name_only is not true), false
)"""

_SESSION_INPUT = f"""
    with merged as (
        select
            session_id,
            {", ".join(f"arg_min({name}, precedence) as {name}" for name in (*_EARLIEST, "covariates"))},
            {", ".join(f"arg_max({name}, precedence) as {name}" for name in _LATEST)},
            case when count(distinct success) = 1 then any_value(success) end as success,
            bool_and(is_subagent) as is_orphan,
            max(ended_at) filter (has_times) as ended_at,
            bool_or(has_transcript) as has_transcript,
            {_LACKS.format("failures")} as lacks_failures,
            {_LACKS.format("prompts")} as lacks_prompts,
            coalesce(bool_or(has_tool_calls), false) as has_tool_calls,
            coalesce(bool_or(has_content), true) as has_content
        from chosen_transcripts
        group by session_id
    ),
    assigned as (
        select
            session_id,
            list(assignment_id order by assignment_id) as assignment_ids,
            first(model_id order by is_users, assigned_at desc, experiment) as assigned_model
        from matches
        where day in (from chosen)
        group by session_id
    )
    select merged.* replace (named(model) as model), day, user_id, assignment_ids, assigned_model
    from merged join sessions using (session_id) left join assigned using (session_id)
"""
_ASSIGNMENT_INPUT = """
    select * exclude (is_matched, is_frozen) from assignments where not is_frozen and day in (from chosen)
"""


class Plan:
    """Make and use it under the lake's lock. `rules_version` names the dbt project that will build."""

    def __init__(self, lake: Lake, settings: Settings, rules_version: str) -> None:
        self._lake, self._settings, self.made_at = lake, settings, datetime.now(UTC)
        self._days = self._matched_elsewhere() if delegates(settings) else self._matched.days
        self.fingerprints = _fingerprints(self._days, settings, rules_version)
        self._frozen_days = expired_days(lake) - self.fingerprints.keys()

    @cached_property
    def _matched(self) -> MatchedDays:
        return MatchedDays(self._lake, self._settings)

    def _matched_elsewhere(self) -> Days:
        if (days := current_days(self._lake, self._settings)) is not None:
            return days
        return delegated(lambda run: MatchedDays(run.lake, run.settings).days, Run(self._settings))

    def ambiguous_ids(self) -> set[str]:
        """Of the assignments that fit several sessions."""
        return {name for found in self._days.values() for name in found.ambiguous_ids}

    def dirty_days(self) -> set[date]:
        built = _built(self._lake)
        days = (built.keys() | self.fingerprints.keys()) - self._frozen_days
        if not all(self._lake.has(table) for table in FACTS):
            return days
        return {day for day in days if built.get(day) != self.fingerprints.get(day)}

    def days_to_build(self, partitions: set[date], backfill: Collection[date]) -> set[date]:
        """The dirty days and those asked for, or else today. An expired day is built only for what came late."""
        days = (partitions | self.dirty_days() | ({*backfill} & self.fingerprints.keys())) - self._frozen_days
        return days or {today()}

    def rows_of(self, days: Collection[date]) -> dict[str, pa.Table]:
        """These days' `sessions` and `assignments`, as dbt takes them, and the `transcripts` that name their events."""
        matching = self._matched.matching_of(days)
        db = matching.db
        db.register("chosen", pa.table({"day": pa.array(days, pa.date32())}))
        db.register(
            "chosen_transcripts", matching.index.to_table(filter=pc.field("day").isin(pa.array(days, pa.date32())))
        )
        columns = "session_id, day, precedence, position, model, read_id, transcript, events_day"
        queries = {
            "sessions": _SESSION_INPUT,
            "assignments": _ASSIGNMENT_INPUT,
            "transcripts": f"select {columns} from chosen_transcripts",
        }
        key, privacy = self._lake.get(PSEUDONYM_KEY), self._settings.privacy
        return {
            name: with_published_ids(db.sql(query).to_arrow_table(), privacy, key) for name, query in queries.items()
        }

    def write_inputs(self, days: Collection[date], folder: Path) -> None:
        """Write the sources of the dbt project, for these days, as Parquet files."""
        folder.mkdir()
        rows = self.rows_of(days)
        with open_events(self._lake, self._settings, rows.pop("transcripts")) as connection:
            for name in ("events", "feedback_labels"):
                connection.table(name).write_parquet(str(folder / f"{name}.parquet"), row_group_size=16_384)
        for name, table in rows.items():
            pq.write_table(table, folder / f"{name}.parquet")


def days_built_as_they_are(lake: Lake, settings: Settings, rules_version: str) -> set[date]:
    """Those that were built from the transcripts that they have now, and under today's rules. It matches nothing."""
    built, fingerprints = _built(lake), _fingerprints(unchanged_days(lake, settings), settings, rules_version)
    return {day for day, fingerprint in fingerprints.items() if built.get(day) == fingerprint}


def _built(lake: Lake) -> dict[date, str | None]:
    return {row["day"]: row["fingerprint"] for row in lake.read(BUILT_DAYS).to_pylist()}


def _fingerprints(days: Days, settings: Settings, rules_version: str) -> dict[date, str]:
    prices = {name: model.price and model.price.model_dump() for name, model in settings.models.items()}
    rules = digest(rules_version, settings.model_names, prices, version("genai-prices"), classifier_version(settings))
    return {
        day: md5(f"{rules}{found.fingerprint}".encode(), usedforsecurity=False).hexdigest()
        for day, found in days.items()
        if found.fingerprint
    }
