"""A whole run for a new day on a long history, beside that day on an empty lake.

python -m benchmarks.pipeline.history DIR [DAYS ...] [--no-assignments]

The history is one real day's rows, copied to the following days in every table but the raw bytes. It is kept in DIR,
and a second call on the same day uses it again.
"""

import argparse
import os
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import pyarrow as pa

from benchmarks.copies import copied
from benchmarks.pipeline.corpus import SESSIONS_A_DAY, inputs_in, write_day
from benchmarks.pipeline.measure import Measured, netlift, show
from netlift.common.clock import today
from netlift.facts.plan import Plan
from netlift.ingest.layouts import INDEX, LOG, OUTCOME_PARTS
from netlift.lake.parts import Parts
from netlift.lake.run import Run
from netlift.lake.tables import BUILT_DAYS, EVENTS, FACTS
from netlift.orchestration.project import ParsedProject
from netlift.results.outcomes import update_outcomes
from netlift.settings.schema import Settings

ROUNDS, DAYS_AT_ONCE = 3, 100
ARM = "if(hash(session_id, copy) % 2 = 0, 'a', 'b')"
"""Drawn anew, or the day's chance imbalance would add up until a guard withheld the result."""
CHANGES = (
    dict.fromkeys(("model_id", "first_served_model"), ARM)
    | {name: f"{name} || '-' || copy" for name in ("path", "source_id", "read_id", "file")}
    | {name: f"{name} + copy::int" for name in ("day", "events_day")}
    | {name: f"{name} + to_days(copy::int)" for name in ("started_at", "ended_at", "assigned_at")}
    | {"recorded_at": "recorded_at - to_microseconds(copy)"}
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("days", type=int, nargs="*", default=[365, 3650])
    parser.add_argument("--no-assignments", action="store_true")
    arguments = parser.parse_args()
    for days in arguments.days:
        Bench(arguments.folder / f"{days}-{today()}", days, has_assignments=not arguments.no_assignments).measure()


class Bench:
    def __init__(self, folder: Path, days: int, *, has_assignments: bool) -> None:
        self._folder = folder / ("randomized" if has_assignments else "observed")
        self._days, self._has_assignments = days, has_assignments
        self._first = today() - timedelta(days + ROUNDS + 1)

    def measure(self) -> None:
        history, long, empty = (self._folder / name for name in ("history", "long", "empty"))
        if not history.exists():
            self._make(history)
        netlift(history, "run", *self._day(0))  # makes the sums
        shutil.rmtree(long, ignore_errors=True)
        shutil.copytree(history, long, copy_function=_linked)
        shutil.copytree(history / "cache", empty / "cache", dirs_exist_ok=True)
        pairs = []
        for number in range(ROUNDS):
            shutil.rmtree(empty / "lake", ignore_errors=True)
            pairs.append([netlift(home, "run", *self._day(self._days + number)) for home in (empty, long)])
        alone, added = (_middle(runs) for runs in zip(*pairs, strict=True))
        show("One day on an empty lake", alone)
        show(f"That day on {self._days:,} others", added)
        time = median(b.seconds / a.seconds for a, b in pairs)
        memory = median(b.peak_megabytes / a.peak_megabytes for a, b in pairs)
        print(f"As the median of {ROUNDS} pairs: {time:.2f} times as long, and {memory:.2f} times the memory.")

    def _day(self, number: int) -> list[object]:
        if not (folder := self._folder / f"day-{number}").exists():
            write_day(folder, self._first + timedelta(number), SESSIONS_A_DAY)
            if not self._has_assignments:
                shutil.rmtree(folder / "assignments")
        return inputs_in(folder)

    def _make(self, home: Path) -> None:
        netlift(home, "run", *self._day(0))
        run = Run(Settings(home=home))
        lake, rules, layouts = run.lake, ParsedProject(run.settings).version, (INDEX, LOG, OUTCOME_PARTS)
        first = {table: lake.read(table) for table in (*FACTS, EVENTS, *(layout.table for layout in layouts))}
        with lake.locked():
            for start in range(1, self._days, DAYS_AT_ONCE):
                copies = range(start, min(start + DAYS_AT_ONCE, self._days))
                for layout in layouts:
                    Parts(lake, layout).replace_taken(copied(first[layout.table], copies, CHANGES))
                lake.commit_added(EVENTS, [lake.stage(EVENTS, copied(first[EVENTS], copies, CHANGES))])
                staged = {table: lake.stage(table, copied(first[table], copies, CHANGES)) for table in FACTS}
                built = [
                    {"day": day, "fingerprint": fingerprint, "planned_at": datetime.now(UTC)}
                    for day, fingerprint in Plan(lake, run.settings, rules).fingerprints.items()
                ]
                staged[BUILT_DAYS] = lake.stage(BUILT_DAYS, pa.Table.from_pylist(built, BUILT_DAYS.schema))
                lake.commit_together(staged, [self._first + timedelta(copy) for copy in copies])
                update_outcomes(run)


def _linked(source: str, target: str) -> None:
    """A data file is never edited."""
    (os.link if source.endswith(".parquet") else shutil.copy2)(source, target)


def _middle(runs: tuple[Measured, ...]) -> Measured:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


if __name__ == "__main__":
    main()
