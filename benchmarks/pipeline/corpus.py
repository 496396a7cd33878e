"""Makes many sessions out of a few real logs, so that no copy can be merged with another or reuse its work."""

import itertools
import re
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from random import Random
from typing import Any

import orjson

from netlift.common.clock import today

UUID = re.compile(rb"[0-9a-f]{8}(?=-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12})")
DATE = re.compile(rb'(?<=")(20\d\d-\d\d-\d\d)(?=T\d\d:)')
MARK = "NETLIFTCOPY"
LONG, LAST_BREAK = 200, re.compile(r"\A(.*[^\\])(\n|\\n)", re.DOTALL)
PROSE_KEYS = ("text", "message", "content")
DAYS, SESSIONS_A_DAY = 30, 2000


def multiply(samples: Path, folder: Path, size: int) -> int:
    """Write copies of the JSON Lines files under `samples` until there are `size` bytes. Returns the bytes."""
    originals = {path.relative_to(samples): _marked(path.read_bytes()) for path in sorted(samples.rglob("*.jsonl"))}
    written = 0
    for copy in itertools.count():
        for name, data in originals.items():
            path = folder / str(copy) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            written += path.write_bytes(_copy(data, copy))
        if written >= size:
            break
    return written


def _marked(data: bytes) -> bytes:
    """Each message and long text gets a mark, where each copy puts its own number."""

    def lines() -> Iterator[bytes]:
        for line in data.splitlines():
            try:
                yield orjson.dumps(_with_marks(orjson.loads(line)))
            except orjson.JSONDecodeError:
                yield line

    return b"\n".join(lines()) + b"\n"


def _with_marks(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _with_marks(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [_with_marks(inner) for inner in value]
    is_prose = isinstance(value, str) and key in PROSE_KEYS and value.strip()[-1:] not in ("", ">", "]", "}")
    if is_prose:
        return f"{value.rstrip()} {MARK}"
    is_long = isinstance(value, str) and len(value) > LONG
    return LAST_BREAK.sub(rf"\1 {MARK}\2", value, count=1) if is_long else value


def _copy(data: bytes, copy: int) -> bytes:
    first = DATE.search(data)
    start = today() - timedelta(100 + copy % DAYS)
    shift = start - date.fromisoformat(first[0].decode()) if first else timedelta()
    data = DATE.sub(lambda day: str(date.fromisoformat(day[0].decode()) + shift).encode(), data)
    return UUID.sub(lambda part: b"%08x" % ((int(part[0], 16) + copy) % 2**32), data).replace(
        MARK.encode(), b"%d" % copy
    )


def write_day(folder: Path, day: date, sessions: int) -> None:
    """A day of short, randomized sessions in netlift's own form, with their assignments and real outcomes."""
    chance, logs, draws = Random(day.toordinal()), [], ["session_id,user_id,model_id,probability,assigned_at"]
    outcomes = ["session_id,resolved,rating"]
    for number in range(sessions):
        name, user, model = f"{day}-{number}", f"user{chance.randrange(5000)}", chance.choice("ab")
        at, is_success = f"{day}T{number % 24:02}:{number % 60:02}:00Z", chance.random() < 0.6
        messages = [
            {"role": "user", "content": f"Fix test {number} in the {chance.choice(['billing', 'search'])} module."},
            {
                "role": "tool",
                "tool_name": "shell",
                "content": "done",
                "metadata": {"exit_code": chance.choice([0, 0, 1])},
            },
            {"role": "assistant", "content": "I have made the change."},
            {"role": "user", "content": "That works." if is_success else "It still fails."},
        ]
        logs.append({"session_id": name, "user_id": user, "model_id": model, "started_at": at, "messages": messages})
        draws.append(f"{name},{user},{model},0.5,{at}")
        outcomes.append(f"{name},{is_success},{chance.randint(1, 5) if chance.random() < 0.3 else ''}")
    for name, text in {
        f"logs/{day}.jsonl": b"\n".join(map(orjson.dumps, logs)),
        f"assignments/{day}.csv": "\n".join(draws).encode(),
        f"outcomes/{day}.csv": "\n".join(outcomes).encode(),
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text + b"\n")


def inputs_in(folder: Path) -> list[object]:
    """The arguments of `netlift run` for all that the folder has."""
    flags = [(f"--{name}", folder / name) for name in ("assignments", "outcomes") if (folder / name).exists()]
    return [folder / "logs", *itertools.chain(*flags)]
