"""How the session index, the assignments and the outcome log are kept in files, and what each file says of its rows."""

from netlift.lake.parts import Layout
from netlift.lake.tables import ASSIGNMENT_LOG, EXPIRED_ASSIGNMENTS, OUTCOME_LOG, SESSION_INDEX

# A day's stamp is a sum of hashes, so it is the same however its rows are spread over files.
_INDEX_DAYS = """
    select
        day,
        count(*) filter (precedence = 1 and not is_replaced) as sessions,
        min(started_at) filter (has_times) as first_start,
        cast(sum(md5_number_lower(cast(
            (session_id, precedence, is_replaced, read_as, transcript, ids, user_id, first_model, epoch_us(started_at))
            as text
        ))) filter (session_id is not null) as text) as stamp
    from rows group by day
"""
_LOG_DAYS = """
    select
        cast(assigned_at as date) as day,
        cast(sum(hash) as text) as stamp,
        cast(sum(hash) filter (session_id is null) as text) as users_stamp
    from (select assigned_at, session_id, md5_number_lower(cast(rows as text)) as hash from rows)
    group by day
"""
_ODD_SESSIONS = """
    select min(started_at) as started_at, count(distinct success) > 1 as is_disputed
    from rows where not is_replaced
    group by session_id having is_disputed or min(started_at) > now()
"""
_NAMELESS_TABLES = """
    select distinct source_id from rows where not (has_transcript or is_id_stated or is_replaced or len(links) > 0)
"""
_VERSIONS = """
    select
        source_format, client_version, count(*) as sessions,
        count(*) filter (has_user_turns) as with_user_turns, count(*) filter (has_tool_results) as with_tool_results
    from rows
    where has_transcript and not (is_subagent or is_replaced or is_name_only) and coalesce(len(unrecorded), 0) = 0
    group by all
"""
_WEEKS = """
    select
        source_format, client_version, cast(date_trunc('week', events_day) as date) as week, min(started_at) as began,
        cast(sum(event_count) as bigint) as events, cast(sum(unfamiliar_count) as bigint) as unknown,
        list_distinct(flatten(list(unfamiliar))) as names
    from rows where event_count > 0 and not is_replaced group by all
"""
_COVARIATES = "select count(covariates) as stated from rows"
_RATINGS = """
    select count(*) as rated, count(*) - count(session_id) as unmatched
    from rows where ratings is not null and corrected_in is null
"""
_LANDINGS = "select distinct epoch_us(recorded_at) as landing from rows"

INDEX = Layout(
    SESSION_INDEX,
    ("day", "session_id"),
    {
        "days": _INDEX_DAYS,
        "event_days": "select distinct events_day, case when not is_replaced then day end as day from rows",
        "odd_sessions": _ODD_SESSIONS,
        "doubts": "select distinct doubt, ids[1] as id from rows where doubt is not null",
        "nameless_tables": _NAMELESS_TABLES,
        "covariates": _COVARIATES,
        "ratings": _RATINGS,
        "versions": _VERSIONS,
        "weeks": _WEEKS,
    },
)
LOG = Layout(ASSIGNMENT_LOG, ("assigned_at", "source_id", "place"), {"days": _LOG_DAYS, "covariates": _COVARIATES})
EXPIRED = Layout(EXPIRED_ASSIGNMENTS, ("assigned_at", "assignment_id"), {"days": _LOG_DAYS})
# A file's rows keep their order, since the last one wins.
OUTCOME_PARTS = Layout(OUTCOME_LOG, ("file",), {"landings": _LANDINGS})
