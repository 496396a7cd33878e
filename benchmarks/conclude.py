"""What a new day costs from the facts to the report, on histories of several lengths.

netlift run DAY && python -m benchmarks.conclude DIR [DAYS ...]

The lake's last day of facts is copied to each of so many days (0, 365 and 3,650 by default) in lakes under DIR, which
is far quicker than building them. Each lake is concluded once, gets one more day, and is concluded again. Every such
pass is a new process, and its imports are not timed.
"""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa

from netlift.alerts.checks import raise_alerts
from netlift.alerts.degradation import check_degradation
from netlift.alerts.health import check_guards
from netlift.assets.conclusions import CheckedFrame
from netlift.common.clock import today
from netlift.diagnostics.overview import overview
from netlift.diagnostics.publish import publish_failures
from netlift.expectations import suites  # noqa: F401  (so that its import is not timed)
from netlift.lake.database import connect
from netlift.lake.delta import Lake, Staged
from netlift.lake.run import Run
from netlift.lake.tables import FACTS, SESSIONS
from netlift.report.page import write_report
from netlift.results.comparisons import publish_comparisons
from netlift.results.decisions import publish_decisions
from netlift.results.frame import publish_frame
from netlift.results.models import publish_models
from netlift.results.outcomes import update_outcomes
from netlift.results.stored import latest_result
from netlift.settings.loading import load_settings
from netlift.settings.schema import Settings

HISTORIES, DAYS_AT_ONCE = (0, 365, 3650), 30
ARM = "if(hash(session_id, copy) % 2 = 0, 'a', 'b')"
"""Drawn anew, or the day's chance imbalance would add up until a guard withheld the result."""
COPIED = {
    "session_id": "session_id || '-' || copy",
    "assignment_id": "assignment_id || '-' || copy",
    "assignment_ids": "[assignment_ids[1] || '-' || copy]",
    "model_id": ARM,
    "first_served_model": ARM,
    "day": "copy",
    "started_at": "started_at + to_days((copy - day)::int)",
    "assigned_at": "assigned_at + to_days((copy - day)::int)",
}


def copy_day(source: Lake, lake: Lake, days: list[date]) -> None:
    lake.create()
    staged = {}
    for table in FACTS:
        rows, files = source.scan(table, days=[source.last_day(SESSIONS) or today()]).to_table(), []
        changes = ", ".join(f"{value} as {name}" for name, value in COPIED.items() if name in rows.column_names)
        for start in range(0, len(days), DAYS_AT_ONCE):
            with connect() as work:
                work.register("one", rows)
                work.register("copies", pa.table({"copy": days[start : start + DAYS_AT_ONCE]}))
                copies = work.sql(f"select one.* replace ({changes}) from one, copies order by copy").to_arrow_table()
            files += (part := lake.stage(table, copies)).files
        staged[table] = Staged(part.schema, files)
    lake.commit_together(staged, days)


def steps(run: Run) -> dict[str, Callable[[], object]]:
    """What the assets of the group `conclude` call, and the command after them."""
    lake, settings, frame = run.lake, run.settings, CheckedFrame(run)
    return {
        "outcomes": lambda: update_outcomes(run),
        "frame": lambda: (publish_frame(lake), publish_models(lake, settings)),
        "checks": frame.all_checks,
        "estimates": lambda: frame.estimate({today()}),
        "decisions": lambda: (publish_decisions(run, {today()}), raise_alerts(run, check_degradation, check_guards)),
        "comparisons": lambda: publish_comparisons(lake, settings),
        "themes": lambda: publish_failures(run),
        "report": lambda: (write_report(lake, settings.report_path), overview(lake, latest_result(lake))),
    }


def conclude(home: Path) -> dict[str, float]:
    """CPU-seconds by step and in all, the seconds by the clock, and the peak memory."""
    found, began = {}, time.perf_counter()
    for name, step in steps(Run(Settings(home=home, feedback="rules"))).items():
        start = time.process_time()
        step()
        found[name] = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return found | {"CPU-seconds": sum(found.values()), "seconds": time.perf_counter() - began, "peak MB": megabytes}


def apart(*arguments: object) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.conclude", *map(str, arguments)]
    return dict(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))


def main(folder: Path, histories: list[int]) -> None:
    new_day, columns = today() - timedelta(2), {}
    for days in histories:
        home = folder / str(days)
        home.mkdir(parents=True)
        if days:
            apart("--copy", home, new_day - timedelta(days), days)
            columns[f"{days:,} at once"] = apart("--conclude", home)
        apart("--copy", home, new_day, 1)
        columns[f"{days:,} + 1"] = apart("--conclude", home)
    print(f"{'Days':12}" + "".join(f"{name:>15}" for name in columns))
    for row in next(iter(columns.values())):
        print(f"{row:12}" + "".join(f"{own[row]:15,.2f}" for own in columns.values()))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--conclude", home]:
            print(json.dumps(conclude(Path(home))))
        case ["--copy", home, first, count]:  # apart, since a new process starts with its parent's peak memory
            days = [date.fromisoformat(first) + timedelta(day) for day in range(int(count))]
            copy_day(Lake(load_settings()), Lake(Settings(home=Path(home))), days)
            print("{}")
        case [folder, *histories]:
            main(Path(folder), [*map(int, histories)] or [*HISTORIES])
        case _:
            sys.exit(__doc__)
