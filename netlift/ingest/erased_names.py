"""Keeps erased people out of what is said about runs. A path can name a person or a session in any way."""

import json
import re
import uuid
from functools import cache
from pathlib import PurePosixPath

from netlift.ingest.erasures import Erasures
from netlift.ingest.source_problems import PROBLEMS
from netlift.lake.delta import Lake
from netlift.lake.receipt import RECEIPTS, counts_of
from netlift.lake.run import Run

LAST_ERASURE = "restricted/last_erasure"


def forget_names(lake: Lake) -> None:
    """Leave only the counts of earlier runs. Each home's Dagster follows when it sees the new stamp."""
    lake.remove([PROBLEMS])
    for name in lake.own_files(RECEIPTS):
        if not name.endswith(".json"):  # a stopped run's draft
            lake.remove([name])
            continue
        receipt = json.loads(lake.get(name))
        counts = counts_of(receipt)
        if any(receipt[part] for part in receipt.keys() - counts.keys()):
            lake.put(name, json.dumps(counts, indent=1).encode())
    lake.put(LAST_ERASURE, uuid.uuid4().hex.encode())
    lake.outdate_copies()  # the report names the files that could not be read


def erasure_stamp(lake: Lake) -> str:
    """Changes with each request to erase. It is empty if there has been none."""
    if lake.exists(LAST_ERASURE):
        return lake.get(LAST_ERASURE).decode()
    return "unstamped" if Erasures(lake).has_erased else ""


def hide_erased_paths(run: Run) -> None:
    """An erased person's files can stay among the sources, where each run finds them again."""
    if not (run.receipt.set_aside and (erasures := Erasures(run.lake))):
        return

    @cache
    def shown(part: str) -> str:
        names = [name for name in {part, PurePosixPath(part).stem, *re.split(r"[-_. ]", part)} if name]
        return "[ERASED]" if any(map(erasures.is_erased_name, names)) else part

    run.receipt.set_aside = [
        ("/".join(map(shown, path.split("/"))), line, reason) for path, line, reason in run.receipt.set_aside
    ]
