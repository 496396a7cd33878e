"""What the session index shows of the lake: its first day, its sessions, and what looks wrong with them."""

import math
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, date, datetime, time

import pyarrow as pa
import pyarrow.compute as pc

from netlift.ingest.erasures import expired_days
from netlift.ingest.layouts import INDEX, LOG
from netlift.ingest.linking import AMBIGUOUS, DOUBTFUL
from netlift.lake.database import scratch
from netlift.lake.delta import Lake
from netlift.lake.parts import Parts
from netlift.lake.receipt import Receipt

DRIFT_CHANCE = 0.05
# Unknown rows, envelopes and usage fields have jumped when they pass all three.
LEAST_UNFAMILIAR, LEAST_SHARE, LEAST_RISE = 10, 0.02, 3
RECENT_DAYS = 28

_JUMPS = f"""
    with weeks as (
        select
            source_format, client_version, week, min(began) as began, sum(events) as events, sum(unknown) as unknown,
            list_sort(list_distinct(flatten(list(names)))) as names
        from weeks_by_file group by all
    ),
    compared as (
        select
            *, unknown / greatest(events, unknown) as share,
            sum(unknown) over earlier / sum(greatest(events, unknown)) over earlier as earlier_share,
            max(week) over (partition by source_format) - week as age
        from weeks
        window earlier as (
            partition by source_format order by began, client_version rows between unbounded preceding and 1 preceding
        )
    )
    select source_format, client_version, week, share, earlier_share, names[:5]
    from compared
    where unknown >= {LEAST_UNFAMILIAR} and share >= greatest({LEAST_SHARE}, {LEAST_RISE} * earlier_share)
        and earlier_share is not null and age <= {RECENT_DAYS}
    qualify row_number() over (partition by source_format, names order by began, client_version) = 1
    order by all
"""

_DOUBTS = {
    "Sessions with no user turn, started by a command or logged in an unfamiliar layout": (
        "sessions where not has_user_turns and not is_orphan"
    ),
    "Sub-agents whose parent has not landed, left out of the estimates": "sessions where is_orphan",
    "Sessions whose records disagree on the outcome, which is therefore unknown": "odd_sessions where is_disputed",
    "Sessions that start in the future, left out of the estimates until then": (
        "odd_sessions where started_at > now() + interval 1 hour"
    ),
    "Tables whose rows have no session_id and cannot be told from another table's, so that all are counted": """(
        select count(*) over () as tables from nameless_tables group by source_id
    ) where tables > 1 and exists (from sessions where source_format = 'table')""",
    "Sessions corrected by a newer version of their file": """
        transcripts
        where (path, corrected_in) in (select (path, version) from transcripts semi join files using (source_id))
    """,
}
_NAMED_DOUBTS = {
    "Ids that several sessions were logged under, each of which is now published with a suffix": """
        (select ids[1] as id, session_id from transcripts semi join files using (source_id))
        where session_id != id and starts_with(session_id, id || '~')
    """,
    "Ids whose records may or may not be of one session, and were all kept": f"doubts where doubt = '{DOUBTFUL}'",
    "Ids of table rows that fit several sessions, and are left out until they name a user or a model that tells": (
        f"doubts where doubt = '{AMBIGUOUS}'"
    ),
}


def first_day(lake: Lake) -> date | None:
    """The earliest day that has a session or an assignment."""
    firsts = [pc.min(Parts(lake, layout).summary("days")["day"]).as_py() for layout in (INDEX, LOG)]
    return min(filter(None, [*firsts, *expired_days(lake)]), default=None)


def event_days(lake: Lake) -> dict[date, set[date]]:
    """By the sessions' day, the days under which their events are stored."""
    found = defaultdict(set)
    for row in Parts(lake, INDEX).summary("event_days").drop_null().to_pylist():
        found[row["day"]].add(row["events_day"])
    return found


def first_start(lake: Lake) -> datetime | None:
    """Of the transcripts that state their time."""
    return pc.min(Parts(lake, INDEX).summary("days")["first_start"]).as_py()


def last_activity(lake: Lake, before: datetime) -> datetime | None:
    """The latest end of a transcript. As a rule, only the files that have one since the latest day are read."""
    index, at = Parts(lake, INDEX), pc.coalesce(pc.field("ended_at"), pc.field("started_at"))
    days = [day for day in index.summary("days")["day"].drop_null().to_pylist() if day < before.date()]
    for since in (max(days, default=date.min), date.min):
        start = datetime.combine(since, time(), UTC)
        is_wanted = ((pc.field("ended_at") >= start) | (pc.field("started_at") >= start)) & (at < before)
        batches = index.whole().to_batches({"at": at}, is_wanted)
        if found := [pc.max(rows["at"]).as_py() for rows in batches if len(rows)]:
            return max(found)
    return None


def describe(index: Parts, paths_read: Mapping[str, str], receipt: Receipt) -> None:
    """Put on the receipt the sessions of the files that were read, and what looks wrong. Their rows are `taken`."""
    with scratch() as connection:
        connection.register("transcripts", index.taken)
        connection.register("files", pa.table({"source_id": pa.array(list(paths_read), pa.string())}))
        for name in ("odd_sessions", "nameless_tables", "doubts"):
            connection.register(name, index.summary(name))
        connection.execute("""
            create temporary table sessions as
            select
                arg_min(source_format, precedence) as source_format,
                bool_or(has_user_turns or not has_transcript) as has_user_turns,
                bool_and(is_subagent) as is_orphan
            from transcripts where not is_replaced
            group by session_id having bool_or(source_id in (select source_id from files))
        """)

        def count(query: str) -> int:
            return int(connection.execute(f"select count(*) from {query}").fetchall()[0][0])

        formats = "select source_format, count(*) from sessions group by all order by all"
        receipt.sessions_by_format = dict(connection.execute(formats).fetchall())
        receipt.sessions_in_lake = sum(index.summary("days")["sessions"].to_pylist())
        empty = connection.execute("select source_id from files anti join transcripts using (source_id)").fetchall()
        if empty:
            example = min(paths_read[source_id] for (source_id,) in empty)
            receipt.warnings.append(
                f"Files of a known format that yielded no turns: {len(empty):,}, such as {example}."
            )
        receipt.warnings += [f"{doubt}: {found:,}." for doubt, query in _DOUBTS.items() if (found := count(query))]
        for doubt, query in _NAMED_DOUBTS.items():
            if ids := connection.execute(f"select distinct id from {query}").fetchall():
                receipt.name(doubt, [name for (name,) in ids])


def drift(lake: Lake) -> list[str]:
    """Signs of a changed layout: logs that lack what the format's others have, or hold more that is unknown."""
    with scratch() as connection:
        index = Parts(lake, INDEX)
        for name in ("versions", "weeks"):
            connection.register(f"{name}_by_file", index.summary(name))
        versions = connection.execute("""
            with versions as (
                select
                    source_format, client_version, sum(sessions) as sessions,
                    sum(with_user_turns) as "user turns", sum(with_tool_results) as "tool results"
                from versions_by_file group by all
            )
            select
                source_format, client_version, lacking, sessions, found,
                sum(found) over format as found_in_format, sum(sessions) over format - sessions as others
            from (unpivot versions on "user turns", "tool results" into name lacking value found)
            window format as (partition by source_format, lacking)
            order by all
        """).fetchall()
        jumps = [_jump(*found) for found in connection.execute(_JUMPS).fetchall()]
    return jumps + [
        f"{source_format} {version} gave no {lacking} in any of its {sessions:,} sessions, unlike other versions. "
        "Its log layout may have changed, so its counts may be wrong."
        for source_format, version, lacking, sessions, found, found_elsewhere, others in versions
        if version and not found and found_elsewhere
        and (source_format, lacking) != ("inspect", "tool results")  # many of its tasks offer no tools
        and sessions * math.log(1 - (found_elsewhere + 1) / (others + 2)) < math.log(DRIFT_CHANCE)
    ]  # fmt: skip


def _jump(source_format: str, version: str | None, week: date, share: float, earlier: float, names: list[str]) -> str:
    client = " ".join(filter(None, (source_format, version)))
    named = ", ".join(name.partition(": ")[2][:60] for name in names)
    return (
        f"{client} logs more that netlift does not know: {share:.0%} of its events in the week of {week}, up from "
        f"{earlier:.0%} ({named}). Its log layout may have changed, so its counts and costs may be incomplete."
    )
