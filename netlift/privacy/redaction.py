"""Redaction, for dbt's staging models on either engine and for text that bypasses dbt."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import sha256
from typing import Any

import orjson
import pyarrow as pa

from netlift.common.values import digest
from netlift.privacy.matcher import CompiledRule, Matcher
from netlift.privacy.rules import RULES
from netlift.privacy.team import Team, team_rules

VERSION = 2
"""Raise it with any change to how the rules are applied, to value_tests.py, or to what screening.py withholds."""
REMEMBERED_BYTES, _ENTRY_BYTES = 40_000_000, 120
_STRING_OR_PLACEHOLDER = re.compile(r'("(?:[^"\\]|\\.)*+")|(?<![-0-9.])[-0-9.]*+(\[[A-Z_]+\])[-+0-9.eE]*')


def redact(texts: Sequence[str], privacy: Team | None = None) -> list[str]:
    """The texts with every rule applied, and the team's own if `privacy` is given."""
    # A file's name may hold bytes that are not UTF-8.
    cells = [text.encode(errors="replace") for text in texts]
    return [cell.decode() for cell in _with_changes(cells, True, own_rules(privacy))]


def redact_columns(rows: pa.Table, json_columns: Sequence[str], privacy: Team | None) -> pa.Table:
    """The same rows, in order, with the rules applied to every column. `json_columns` stay valid JSON."""
    team = own_rules(privacy)
    return pa.table(
        {
            name: pa.array(_with_changes(encoded(rows[name]), name in json_columns, team), pa.string())
            for name in rows.column_names
        }
    )


def encoded(texts: pa.ChunkedArray) -> list[Any]:
    """The rules read UTF-8, so a text is never decoded on its way through them."""
    return list(texts.cast(pa.large_binary()).to_pylist())


def changes_to(cells: Sequence[bytes | None], is_json: bool, team: str) -> dict[int, bytes]:
    """By place, the safe form of each text that has something to remove. `team` comes from `own_rules`."""
    safe_form = _redactor(is_json, team).safe_form
    return {place: safe for place, text in enumerate(cells) if text and (safe := safe_form(text)) is not None}


def own_rules(privacy: Team | None) -> str:
    """A team's terms and patterns as one word, in which nothing means anything to SQL or to Jinja."""
    is_set = privacy and (privacy.terms or privacy.patterns)
    return orjson.dumps([[*privacy.terms], [*privacy.patterns]]).hex() if privacy and is_set else ""


def dbt_vars(privacy: Team | None) -> dict[str, Any]:
    return {
        "team_rules": own_rules(privacy),
        # No model reads it. It is here so that every day is built again when it changes.
        "redaction": digest(VERSION, RULES, sorted(privacy.accept) if privacy else []),
    }


def _with_changes(cells: Sequence[Any], is_json: bool, team: str) -> list[Any]:
    changes = changes_to(cells, is_json, team)
    return [changes.get(place, cell) for place, cell in enumerate(cells)]


class _Redactor:
    """Redacts each distinct text once. Agents read the same files and instructions again and again."""

    def __init__(self, is_json: bool, team: Sequence[CompiledRule]) -> None:
        self._is_json, self._team = is_json, team
        self._known: dict[bytes, bytes | None] = {}
        self._size = 0

    def safe_form(self, text: bytes) -> bytes | None:
        """None if it is safe as it is."""
        mark = sha256(text).digest()
        with suppress(KeyError):
            return self._known[mark]
        if self._size > REMEMBERED_BYTES:
            self._known, self._size = {}, 0
        safe = self._known[mark] = self._redacted(text)
        self._size += _ENTRY_BYTES + len(safe or b"")
        return safe

    def _redacted(self, text: bytes) -> bytes | None:
        safe = _matcher().apply(text)
        for rule in self._team:  # its patterns have no hints, so they see the whole text
            safe = rule.apply(safe)
        if safe == text:
            return None
        redacted = safe.decode(errors="replace")
        if self._is_json and not _is_json(redacted) and _is_json(text):
            # A placeholder that took a number's place gets quotes.
            redacted = _STRING_OR_PLACEHOLDER.sub(lambda found: found[1] or f'"{found[2]}"', redacted)
        return redacted.encode()


def _is_json(text: str | bytes) -> bool:
    try:
        orjson.loads(text)
    except orjson.JSONDecodeError:
        return False
    return True


@cache
def _matcher() -> Matcher:
    return Matcher(RULES)


@lru_cache(maxsize=4)
def _redactor(is_json: bool, team: str) -> _Redactor:
    rules = team_rules(*orjson.loads(bytes.fromhex(team))) if team else ()
    return _Redactor(is_json, [*map(CompiledRule, rules)])
