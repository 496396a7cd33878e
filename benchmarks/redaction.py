"""How fast the rules redact the text of some logs, and how their time grows with the length of one line.

python benchmarks/redaction.py LOGS
"""

import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa

from netlift.ingest.landing import land_logs
from netlift.ingest.reading import read_logs
from netlift.lake.run import Run
from netlift.lake.tables import EVENTS
from netlift.privacy import redaction
from netlift.settings.schema import Settings

LINES = {
    "prose": "the build failed again, so ",
    "letters": "a",
    "digits": "4111 ",
    "base64": "Zm9vYmFyQmF6UXV4MTIz+/9k",
    "assignments": 'password="',
    "addresses": "a.b@c.",
    "paths": "/home/ann ",
    "minified": 'function(e){return e.token||t["key"]},',
}


def rows_of(logs: str) -> pa.Table:
    with tempfile.TemporaryDirectory() as home:
        run = Run(Settings(home=Path(home), sources=[logs]))
        land_logs(run)
        read_logs(run)
        return run.lake.read(EVENTS).select(["text", "tool_input"])


def cpu_seconds(rows: pa.Table) -> float:
    redaction._redactor.cache_clear()  # it remembers the texts
    start = time.process_time()
    redaction.redact_columns(rows, [], None)
    return time.process_time() - start


def main(logs: str) -> None:
    rows = rows_of(logs)
    # A text that comes again is not redacted again, so it does not count.
    size = sum(len(text.encode()) for column in rows.columns for text in column.drop_null().unique().to_pylist()) / 1e6
    first, later = cpu_seconds(rows), min(cpu_seconds(rows) for _ in range(3))
    print(f"{size:.1f} MB of distinct text: {size / later:.1f} MB per CPU-second, and {first - later:.1f} s to start")
    print(f"{'One line of':<14}{'1 MB':>8}{'4 MB':>8}{'ratio':>8}")
    for name, piece in LINES.items():
        short, long = (cpu_seconds(pa.table({"text": [piece * (size // len(piece))]})) for size in (10**6, 4 * 10**6))
        print(f"{name:<14}{short:>8.2f}{long:>8.2f}{long / short:>8.1f}")


if __name__ == "__main__":
    main(sys.argv[1])
