"""The tables of real outcomes. They hold no text but ids and names, and of code only keyed hashes."""

import pyarrow as pa

from netlift.lake.tables.base import COUNT, DAY, NUMBER, TEXT, TIME, Table
from netlift.privacy.columns import TextColumns

_HASHES = pa.list_(COUNT)

OUTCOMES = Table(
    "published",
    "fct_outcomes",
    is_by_day=True,
    schema=pa.schema(
        {"session_id": TEXT, "name": TEXT, "value": NUMBER, "source": TEXT, "recorded_at": TIME, "day": DAY}
    ),
    text=TextColumns(names=("name",), safe=("session_id", "source")),
    erasure_keys=("session_id",),
)

# The latest value of each logged id and name, in each file. A null value is a cell that could not be read.
OUTCOME_LOG = Table(
    "restricted",
    "outcome_log",
    schema=pa.schema({"file": TEXT, "session_id": TEXT, "name": TEXT, "value": NUMBER, "recorded_at": TIME}),
)

# One row per file and outcome. `file` is a digest of its path, and `stamp` is null until all of it has been read.
OUTCOME_FILES = Table(
    "restricted", "outcome_files", schema=pa.schema({"file": TEXT, "stamp": TEXT, "name": TEXT, "modified_at": TIME})
)

OUTCOME_SCALES = Table("restricted", "outcome_scales", schema=pa.schema({"name": TEXT, "scale": NUMBER}))

# One row per commit of a main branch. The first of a repository holds all that the branch had by then.
GIT_HISTORY = Table(
    "restricted",
    "git_history",
    schema=pa.schema(
        {
            "repository": TEXT,
            "position": COUNT,
            "commit": TEXT,
            "committed_at": TIME,
            **dict.fromkeys(("added", "removed", "wholes", "parts", "paths", "names"), _HASHES),
        }
    ),
)

_EDIT = pa.struct(
    {"place": TEXT, "path": COUNT} | dict.fromkeys(("names", "added", "replaced", "wholes", "parts"), _HASHES)
)

# One row per session with times, whether or not it wrote anything.
WRITTEN_LINES = Table(
    "restricted",
    "written_lines",
    is_by_day=True,
    schema=pa.schema(
        {
            "day": DAY,
            "session_id": TEXT,
            "fingerprint": TEXT,
            "started_at": TIME,
            "folder": COUNT,
            "names": _HASHES,
            "edits": pa.list_(_EDIT),
        }
    ),
    erasure_keys=("session_id",),
)
