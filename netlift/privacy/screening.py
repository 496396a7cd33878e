"""The last step before a fact table's rows are published, on every engine and for expired days too."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from netlift.privacy.check import rows_with_secrets
from netlift.privacy.columns import TextColumns
from netlift.privacy.names import published_names
from netlift.privacy.people import is_id_of, is_telling
from netlift.privacy.team import Team

HELD_BACK = "[HELD BACK] […] "
"""It ends in the mark of shortened text, by which the export knows not to train on it."""
MAX_LABEL_CHARS = 40
_MAY_BE_THE_USER = ("project", "task_id", "task_type", "stratum")
# What stands beside such a placeholder is mostly the person's name.
_PERSONAL_PLACEHOLDER = re.compile(r"\[(?:EMAIL|PHONE|IP|NATIONAL_ID|CARD|IBAN|ACCOUNT)\]")


@dataclass(frozen=True)
class Withheld:
    """What no single row shows."""

    covariates: Collection[str] = ()
    """The names of those that identify people."""
    secrets: Sequence[str] = field(default=(), repr=False)
    """Values that the search found somewhere."""
    is_clean: bool = False
    """Whether the search went through these very rows, and found nothing."""


class Screen:
    """Takes from one table's redacted rows the secrets that the rules missed, and all that identifies a person."""

    def __init__(self, text: TextColumns, privacy: Team, key: bytes, withheld: Withheld) -> None:
        self._text, self._privacy, self._key, self._withheld = text, privacy, key, withheld
        self._accepted = {name.casefold() for name in privacy.accept}
        self._names: dict[str, str] = {}

    def apply(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """The same rows and columns."""
        searched = self._text.searched(publish_text=self._privacy.publish_text)
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        for name, cells in columns.items():
            if name in _MAY_BE_THE_USER:
                cells = _mapped(self._label, cells, batch["user_id"])
            if name == "covariates":
                cells = _mapped(self._covariates, cells, batch["user_id"], self._has_secret(cells, batch))
            elif name in searched:
                if (has_secret := self._has_secret(cells, batch)).true_count:
                    cells = pc.if_else(has_secret, pa.scalar(HELD_BACK, cells.type), cells)
            elif name in self._text.transcript:
                cells = pa.nulls(len(cells), cells.type)
            elif name in self._text.names:
                cells = self._renamed_arms(cells) if name == "weights" else self._renamed(cells)
            columns[name] = cells
        return pa.record_batch([*columns.values()], schema=batch.schema)

    def _has_secret(self, texts: pa.Array, batch: pa.RecordBatch) -> pa.Array:
        has_secret = np.zeros(len(texts), bool)
        for row in () if self._withheld.is_clean else rows_with_secrets(texts, self._withheld.secrets, self._accepted):
            has_secret[row] = (batch["session_id"][row].as_py() or "").casefold() not in self._accepted
        return pa.array(has_secret)

    def _is_the_user(self, value: object, user: str | None) -> bool:
        return bool(user and isinstance(value, str) and is_telling(value) and is_id_of(value, user, self._key))

    def _label(self, label: str, user: str | None) -> str | None:
        return user if self._is_the_user(label, user) else label

    def _covariates(self, cell: str, user: str | None, has_secret: bool) -> str | None:
        try:
            stated = dict(json.loads(cell))
        except (ValueError, TypeError):  # a team's pattern took a quote, and nothing can tell the names apart
            return None
        kept = {name: value for name, value in stated.items() if not self._is_withheld(name, value, user)}
        if has_secret:
            entries = pa.array([f"{name} {value}" for name, value in kept.items()], pa.string())
            rows = rows_with_secrets(entries, self._withheld.secrets, self._accepted)
            kept = dict(entry for row, entry in enumerate(kept.items()) if row not in rows)
        if len(kept) == len(stated):
            return cell
        return json.dumps(kept, ensure_ascii=False) if kept else None

    def _is_withheld(self, name: str, value: object, user: str | None) -> bool:
        if not self._privacy.publish_text and len(str(value)) > MAX_LABEL_CHARS:
            return True
        return name.casefold() not in self._accepted and (
            name in self._withheld.covariates
            or bool(_PERSONAL_PLACEHOLDER.search(str(value)))
            or self._is_the_user(value, user)
        )

    def _renamed(self, cells: pa.Array) -> pa.Array:
        """Each cell is a name, or a list of names."""
        is_list = pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type)
        if not self._changes_any((cells.flatten() if is_list else cells).unique().drop_null().to_pylist()):
            return cells
        return _mapped(
            (lambda names: sorted(map(self._names.__getitem__, names))) if is_list else self._names.get, cells
        )

    def _renamed_arms(self, cells: pa.Array) -> pa.Array:
        shares = {cell: json.loads(cell) for cell in cells.unique().drop_null().to_pylist()}
        if not self._changes_any({arm for arms in shares.values() for arm in arms}):
            return cells
        renamed = {
            cell: json.dumps(
                {self._names[arm]: share for arm, share in arms.items()}, sort_keys=True, ensure_ascii=False
            )
            for cell, arms in shares.items()
        }
        return _mapped(renamed.get, cells)

    def _changes_any(self, names: Collection[str]) -> bool:
        if new := [name for name in names if name not in self._names]:
            self._names |= published_names(new, self._privacy, self._key)
        return any(self._names[name] != name for name in names)


def _mapped(change: Callable[..., Any], cells: pa.Array, *beside: pa.Array) -> pa.Array:
    """`change` takes each cell that is not null, and the cells beside it."""
    if cells.null_count == len(cells):
        return cells
    rows = zip(*(column.to_pylist() for column in (cells, *beside)), strict=True)
    return pa.array([None if row[0] is None else change(*row) for row in rows], cells.type)
