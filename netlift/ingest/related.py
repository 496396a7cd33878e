"""Finds the rows of the session index that new ones can change: those with a path or a name in common, and so on.

No rule of linking looks further, so linking these alone gives what linking the whole index would.
"""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from netlift.common.identity import SUFFIX
from netlift.lake.parts import Parts
from netlift.lake.tables import TEXT
from netlift.readers.step_reader import TRACE_LINK

_NAMED_IN = ("ids", "links")


class Related:
    def __init__(self, index: Parts) -> None:
        self._index = index
        self._names = self._paths = pa.array([], TEXT)

    def take(self, rows: pa.Table, paths: pa.Array) -> pa.Table:
        """Those not yet taken, of the rows that are related to these or come from a file with such a path."""
        found, paths = [self._index.taken.slice(0, 0)], unseen(paths, self._paths)
        self._paths = pa.concat_arrays([self._paths, paths])
        while True:
            names = unseen(pa.concat_arrays([stems(flat(rows[column])) for column in _NAMED_IN]), self._names)
            if not (len(names) or len(paths)):
                return pa.concat_tables(found)
            self._names = pa.concat_arrays([self._names, names])
            rows, paths = self._index.take(partial(_is_related, names, paths)), paths[:0]
            found.append(rows)


def unseen(values: Any, seen: pa.Array) -> pa.Array:
    distinct = pc.unique(values).drop_null()
    return distinct.filter(pc.invert(pc.is_in(distinct, seen)))


def flat(lists: pa.ChunkedArray) -> pa.Array:
    return pc.list_flatten(lists).combine_chunks()


def has_any(lists: pa.ChunkedArray, is_wanted: pa.Array) -> np.ndarray:
    """For each list, whether one of its items is wanted. `is_wanted` follows the items of `flat`."""
    found = np.zeros(len(lists), bool)
    if is_wanted.true_count:
        found[np.asarray(pc.list_parent_indices(lists).filter(is_wanted))] = True
    return found


def with_their_sessions(part: ds.Dataset, is_picked: np.ndarray) -> np.ndarray:
    """A session's rows are in one file."""
    if not is_picked.any():
        return is_picked
    sessions = part.to_table(["session_id"])["session_id"]
    return is_picked | np.asarray(pc.is_in(sessions, sessions.filter(is_picked).drop_null().combine_chunks()))


def _is_related(names: pa.Array, paths: pa.Array, part: ds.Dataset) -> np.ndarray:
    rows = part.to_table({name: pc.field(name) for name in _NAMED_IN} | {"is_of_path": pc.field("path").isin(paths)})
    is_picked = np.asarray(rows["is_of_path"])
    for column in _NAMED_IN:
        is_picked = is_picked | has_any(rows[column], pc.is_in(stems(flat(rows[column])), names))
    return with_their_sessions(part, is_picked)


def stems(names: pa.Array) -> pa.Array:
    """The links to one trace are one name, and so are ids that a namesake's suffix could make equal."""
    for sign, pattern, stem in (("-of-trace:", TRACE_LINK, r"trace:\1"), ("~", f"(?:{SUFFIX})+$", "")):
        if sign.encode() in bytes(names.buffers()[2] or b""):  # far quicker than the pattern, which few names need
            names = pc.replace_substring_regex(names, pattern, stem)
    return names
