"""Finds the sessions that the ids in outcome files stand for.

Ids that could be taken for each other have one *key*. So the days that have a key are all that decide its rows.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from netlift.common.identity import without_suffix
from netlift.ingest.erasures import expired_days
from netlift.ingest.layouts import INDEX, OUTCOME_PARTS
from netlift.ingest.related import flat, has_any, stems
from netlift.lake.database import scratch
from netlift.lake.days import Days
from netlift.lake.parts import Parts
from netlift.lake.run import Run
from netlift.lake.store import PSEUDONYM_KEY
from netlift.lake.tables import DAY, SESSIONS, TEXT
from netlift.lake.workers import scan_each
from netlift.privacy.names import with_published_ids
from netlift.privacy.pseudonyms import is_stand_in, stand_in

_ALIASES = pa.schema({"id": TEXT, "session_id": TEXT, "day": DAY})

# An id that several sessions have is matched to none. A spreadsheet may have changed an id's letter case.
_ONLY_FIT = "case when min(owner) = max(owner) and count(owner) = count(*) then min(owner) end as fit, min(day) as day"
_MATCHED = f"""
    with exact as (select id, {_ONLY_FIT} from aliases where id in (select session_id from logged) group by id),
    loose as (
        select lower(id) as id, {_ONLY_FIT} from aliases
        where lower(id) in (select lower(session_id) from logged anti join exact on id = session_id) group by 1
    )
    select
        if(exact.id is null, loose.fit, exact.fit) as session_id, name, value, 'file' as source, recorded_at,
        coalesce(exact.day, loose.day) as day, logged.session_id as logged_id
    from logged
    left join exact on exact.id = logged.session_id
    left join loose on loose.id = lower(logged.session_id)
    order by place
"""
_CONTESTED = """
    select distinct day from aliases
    where key in (select key from aliases semi join logged using (key) group by key having min(owner) < max(owner))
"""


@dataclass(frozen=True)
class Matches:
    rows: pa.Table
    """The files' rows that fit a session, with its published id."""
    ids_by_day: dict[date, int]
    """How many different ids those have."""
    contested_days: set[date]
    """Those that have a logged key which several sessions have."""


class OutcomeIds:
    """Make and use it under the lake's lock."""

    def __init__(self, run: Run) -> None:
        self._run, self._log = run, Parts(run.lake, OUTCOME_PARTS)
        self._index, self._sessions = Parts(run.lake, INDEX), Days(run.lake, SESSIONS)
        self._searched: tuple[set[date], pa.Table, pa.Table] | None = None

    def landings(self) -> set[int]:
        """The times at which the files' values were recorded. Each reading of a file has its own."""
        return {*self._log.summary("landings")["landing"].to_pylist()}

    def count(self) -> int:
        """Of different ids."""
        with scratch() as connection:
            connection.register("logged", self._log.whole())
            return int(connection.sql("select count(distinct hash(session_id)) from logged").fetchall()[0][0])

    def days_reached(self, days: Collection[date], landings: Collection[int]) -> set[date] | None:
        """Those that have the key of a row from these landings, or a logged key of these days. None stands for all."""
        times = pa.array(landings, pa.int64())
        is_new = pc.field("recorded_at").cast(pa.int64()).isin(times)
        among = self._log.having("landings", pc.field("landing").isin(times))
        new = self._log.each(partial(_logged_keys, is_new), among)
        keys = pa.chunked_array([*new, _keys_of(self._rows_of(days)[1]["session_id"])], TEXT).unique()
        if not len(keys):
            return set()
        if any(map(is_stand_in, keys.filter(pc.starts_with(keys, "id_")).to_pylist())):  # it cannot be traced back
            return None
        expired = [*map(self._sessions.scan, self._sessions.batches(expired_days(self._run.lake)))]
        find = partial(_days_with, keys)
        return set().union(*self._index.each(find), *scan_each(find, self._run.settings, expired))

    def match(self, days: Collection[date]) -> Matches:
        """The days must include all that they reach."""
        aliases, logged = self._rows_of(days)
        owners = aliases["session_id"].combine_chunks().dictionary_encode()  # numbers are far cheaper to group
        with scratch() as connection:
            numbered = {"id": aliases["id"], "owner": owners.indices, "day": aliases["day"]}
            connection.register("aliases", pa.table(numbered | {"key": _keys_of(aliases["id"])}))
            placed = logged.append_column("place", pa.arange(0, logged.num_rows))
            connection.register("logged", placed.append_column("key", _keys_of(logged["session_id"])))
            rows = connection.sql(_MATCHED).to_arrow_table().filter(pc.field("session_id").is_valid())
            contested = {day for (day,) in connection.sql(_CONTESTED).fetchall()}
        counts = rows.group_by("day").aggregate([("logged_id", "count_distinct")])
        return Matches(
            rows.set_column(0, "session_id", owners.dictionary.take(rows["session_id"])),
            dict(zip(counts["day"].to_pylist(), counts["logged_id_count_distinct"].to_pylist(), strict=True)),
            contested,
        )

    def transcripts(self, days: Collection[date], columns: list[str], condition: pc.Expression) -> pa.Table:
        """These days' rows of the session index, with each `session_id` as it is published."""
        is_wanted = pc.field("day").isin(pa.array(days, DAY))
        rows = self._run.lake.scan_files(INDEX.table, self._index.having("days", is_wanted))
        return self.as_published(rows.to_table(["session_id", "day", *columns], is_wanted & condition), days)

    def as_published(self, rows: pa.Table, days: Collection[date]) -> pa.Table:
        """Redacting is slow, and an id that is published as it is on one of these days has been through it."""
        ids, run = rows["session_id"], self._run
        known = self._sessions.scan(days if rows.num_rows else ()).to_table(["session_id"])["session_id"]
        unknown = ids.filter(pc.invert(pc.is_in(ids, known.combine_chunks()))).unique()
        if not len(unknown):
            return rows
        safe = with_published_ids(pa.table({"session_id": unknown}), run.settings.privacy, run.lake.get(PSEUDONYM_KEY))
        published = pc.coalesce(safe["session_id"].take(pc.index_in(ids, unknown)), ids)
        return rows.set_column(rows.schema.get_field_index("session_id"), "session_id", published)

    def _aliases(self, days: Collection[date]) -> pa.Table:
        """Each id by which a team may know a session of these days, with the id under which it is published."""
        if not (days and self.landings()):
            return _ALIASES.empty_table()
        key, index = self._run.lake.get(PSEUDONYM_KEY), self.transcripts(days, ["ids"], ~pc.field("is_replaced"))
        owners = index.select(["session_id", "day"]).take(pc.list_parent_indices(index["ids"]))
        logged = pa.table([pc.list_flatten(index["ids"]), *owners.columns], _ALIASES)
        addresses = logged.filter(pc.match_substring(pc.field("id"), "@"))
        published = self._sessions.scan(days).to_table(["session_id", "day"])
        suffixed = published.filter(pc.match_substring(pc.field("session_id"), "~"))
        others = [
            [[stand_in(name, key) for name in addresses["id"].to_pylist()], *addresses.columns[1:]],
            [published["session_id"], *published.columns],
            [[*map(without_suffix, suffixed["session_id"].to_pylist())], *suffixed.columns],
        ]
        return pa.concat_tables([logged, *(pa.table(columns, _ALIASES) for columns in others)])

    def _rows_of(self, days: Collection[date]) -> tuple[pa.Table, pa.Table]:
        """Their aliases, and in their files' order the logged rows that have the key of one."""
        if self._searched is None or self._searched[0] != {*days}:
            aliases, log = self._aliases(days), Parts(self._run.lake, OUTCOME_PARTS)
            has_key = partial(_has_key, _keys_of(aliases["id"]).unique())
            self._searched = {*days}, aliases, log.take(has_key, None if aliases.num_rows else ())
        return self._searched[1:]


def _keys_of(ids: pa.Array | pa.ChunkedArray) -> pa.Array:
    return stems(pc.utf8_lower(ids.combine_chunks() if isinstance(ids, pa.ChunkedArray) else ids))


def _logged_keys(condition: pc.Expression, part: ds.Dataset) -> pa.Array:
    return _keys_of(part.to_table(["session_id"], condition)["session_id"]).unique()


def _has_key(keys: pa.Array, part: ds.Dataset) -> pa.Array:
    return pc.is_in(_keys_of(part.to_table(["session_id"])["session_id"]), keys)


def _days_with(keys: pa.Array, part: ds.Dataset) -> list[date]:
    """Of a part of the session index, or of the published sessions."""
    rows = part.to_table([name for name in ("session_id", "day", "ids") if name in part.schema.names])
    is_found = np.asarray(pc.is_in(_keys_of(rows["session_id"]), keys))
    if "ids" in rows.column_names:
        is_found = is_found | has_any(rows["ids"], pc.is_in(_keys_of(flat(rows["ids"])), keys))
    return list(rows["day"].filter(is_found).unique().drop_null().to_pylist())
