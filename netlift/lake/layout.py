"""Which files of a lake are netlift's own, and who may read a lake that is a folder."""

import re
from pathlib import Path

from netlift.common.folders import ignore, is_ignored, keep_private, other_entries
from netlift.lake.tables import PUBLISHED
from netlift.settings.home import restrict
from netlift.settings.schema import Settings

ZONES = ("restricted", "published", "receipts")
MARKER, PSEUDONYM_KEY = "netlift.json", "restricted/pseudonym.key"
INBOX, LEASES, EXPORT = "restricted/inbox", "restricted/leases", "published/export"
SUMS = "restricted/sums"
LOAN = "restricted/unfinished/loan"
"""Names the Spark task that may write under the lock of its driver."""
VERSIONS = "published/versions.json"
"""Delta's commits are atomic per table. This names the versions that belong together, and netlift reads those."""
COPIES_STAMP = "published/copies.stamp"
"""Changes whenever what was copied from the lake before may show what the lake no longer has."""
LOST_DAYS = "_lost_days.json"
"""In a fact table's folder: the expired days that it was begun again without."""
MARKER_COPY, VERSIONS_COPY = f"restricted/{MARKER}", "restricted/versions.json"
MATCHED = "restricted/matched"
MATCHED_DAYS = f"{MATCHED}/days.json"
RESTORED = "restricted/unfinished/restore"
"""Exists from when fact tables are found to be of another time than the restricted zone, until they are in step."""

_IN_TABLE = rf"""
    _delta_log/[^/]+ | {LOST_DAYS}
    | (day=[\d-]+/)? ([0-9a-f]{{32}}-\d+ | part-\d+-[0-9a-f-]{{36}}[\w.-]*) \.parquet (\#\d+)?
"""
_OWN = re.compile(
    rf"""
    (restricted/\w+ | published/({"|".join(PUBLISHED)})) / ({_IN_TABLE})
    | restricted/raw/[0-9a-f]{{2}}/[0-9a-f]+-\w+\.zst
    | {INBOX}/\d+_[^/]+_\d+_[0-9a-f]+\.zst
    | restricted/unfinished/\w+
    | {SUMS}/(frame | outcomes | days-\w+ | block-[0-9a-f]+-[\w-]+)\.parquet
    | restricted/(\w+\.digest | source_problems\.json | screening\.json | last_erasure)
    | receipts/[\dT-]+Z-[0-9a-f]+\.json
    | (.+/)?\.[0-9a-f]{{32}}\.draft
    | {MARKER} | {MARKER_COPY} | {PSEUDONYM_KEY} | {VERSIONS} | {VERSIONS_COPY} | {COPIES_STAMP} | {MATCHED_DAYS}
    """,
    re.VERBOSE,
)


def is_own(name: str) -> bool:
    """Whether netlift gives its files such a name. The export's names are common ones, so its manifest tells."""
    return bool(_OWN.fullmatch(name))


def protect_folder(root: Path, settings: Settings) -> None:
    """Git passes over netlift's files, and only the accounts that the settings name get past its folders."""
    published = [*PUBLISHED, *(Path(name).name for name in (VERSIONS, COPIES_STAMP, EXPORT))]
    for zone, names in zip(ZONES, (["*"], published, ["*Z-*.json"]), strict=True):
        if not is_ignored(root / zone):
            (root / zone).mkdir(mode=0o700, parents=True, exist_ok=True)
            ignore(root / zone, names if other_entries(root / zone, names) else None)
    ignore(root, [MARKER])
    restrict(settings, root / "restricted")
    for zone in ("published", "receipts"):
        keep_private(root / zone, settings.folder_mode)
