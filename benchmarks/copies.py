"""Makes a large lake out of a small one's rows, which is far quicker than building it from logs."""

from collections.abc import Mapping

import pyarrow as pa

from netlift.lake.database import connect

NEW_IDS = {name: f"{name} || '-' || copy" for name in ("session_id", "assignment_id")} | {
    name: f"case when len({name}) > 0 then [{name}[1] || '-' || copy] end" for name in ("assignment_ids", "ids")
}


def copied(rows: pa.Table, copies: range, changes: Mapping[str, str]) -> pa.Table:
    """The rows once for each number `copy`, with ids of their own. `changes` has SQL for other columns."""
    changes = NEW_IDS | dict(changes)
    replaced = ", ".join(f"{value} as {name}" for name, value in changes.items() if name in rows.column_names)
    numbers = f"range({copies.start}, {copies.stop}) as copies (copy)"
    with connect() as work:
        work.register("one", rows)
        query = f"select one.* replace ({replaced}) from one, {numbers} order by copy"
        return work.sql(query).to_arrow_table().cast(rows.schema)
