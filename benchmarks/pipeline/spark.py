"""What a further gigabyte and a further session cost on local Spark, and how the driver grows with the lake.

python -m benchmarks.pipeline.spark [LOGS] [--days 8]

With LOGS, a folder of Claude Code or Codex logs, each cost is the difference between a small run and a larger one.
Without it, the same day is added to a lake of some days and to one of ten times as many.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import dagster
import numpy as np
import psutil

from benchmarks.pipeline.corpus import SESSIONS_A_DAY, inputs_in, multiply, write_day
from benchmarks.pipeline.measure import SAMPLE_SECONDS, netlift
from netlift.common.clock import today
from netlift.lake.delta import Lake
from netlift.lake.tables import SESSIONS
from netlift.settings.schema import Settings

PEAK, TASK_PEAK = "driver's peak MB", "peak MB of the largest Python task"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("logs", type=Path, nargs="?")
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--sessions", type=int, default=100_000)
    parser.add_argument("--days", type=int, default=8, help=f"in the smaller lake, of {SESSIONS_A_DAY:,} sessions each")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if arguments.logs:
            unit_costs(Path(name), arguments.logs, arguments.megabytes, arguments.sessions)
        else:
            growth(Path(name), arguments.days)


def unit_costs(scratch: Path, logs: Path, megabytes: int, sessions: int) -> None:
    yesterday = today() - timedelta(1)
    write_day(scratch / "few", yesterday, 500)
    write_day(scratch / "many", yesterday, sessions)
    multiply(logs, scratch / "long" / "logs", megabytes * 10**6)
    small = costs(scratch / "few", scratch / "few" / "home")
    show("The smallest run", small)
    for title, folder in (("Long sessions", "long"), ("Short sessions with assignments", "many")):
        larger = costs(scratch / folder, scratch / folder / "home")
        show(f"{title}, less the smallest run", {name: larger[name] - small[name] for name in larger})


def growth(scratch: Path, days: int) -> None:
    """DuckDB loads the history, which is quicker and gives the same lake."""
    last, old, home, peaks = today() - timedelta(2), scratch / "old", scratch / "home", []
    write_day(scratch / "new", last, SESSIONS_A_DAY)
    for done, count in ((0, days), (days, 10 * days)):
        for age in range(done, count):
            write_day(old, last - timedelta(age + 1), SESSIONS_A_DAY)
        netlift(home, "run", *inputs_in(old))
        found = costs(scratch / "new", shutil.copytree(home, scratch / f"with-{count}-days"))
        show(f"A new day on {count * SESSIONS_A_DAY:,} sessions", found)
        peaks.append(found[PEAK])
    print(f"\nTen times the sessions take {peaks[1] / peaks[0]:.2f} times the driver's peak memory.")


def costs(folder: Path, home: Path) -> Counter[str]:
    """The driver is netlift's own process. Local Spark's Java process is its executor too, and counts as Spark."""
    found, began = Counter[str](), time.time()
    command = [sys.executable, "-m", "netlift", "run", *inputs_in(folder)]
    variables = os.environ | {"NETLIFT_HOME": str(home), "NETLIFT_ENGINE": "spark"}
    samples, seconds = [], {}
    with psutil.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as driver:
        while driver.poll() is None:
            with suppress(psutil.Error):
                for process in (driver, *driver.children(recursive=True)):
                    seconds[process.pid] = sum(process.cpu_times()[:2])
                    if process is not driver and process.name().startswith("python"):
                        found[TASK_PEAK] = max(found[TASK_PEAK], process.memory_info().rss / 1e6)
                found[PEAK] = max(found[PEAK], driver.memory_info().rss / 1e6)
                samples.append((time.time(), seconds[driver.pid], sum(seconds.values()) - seconds[driver.pid]))
            time.sleep(SAMPLE_SECONDS)
    if driver.returncode:
        sys.exit("netlift run failed")
    times, *used = np.array(samples).T
    with dagster.DagsterInstance.from_config(str(home / "dagster")) as instance:
        steps = [step for run in instance.get_runs() for step in instance.get_run_step_stats(run.run_id)]
    steps = [step for step in steps if step.start_time >= began]
    for where, so_far in zip(("driver", "Spark"), used, strict=True):
        found[f"CPU-seconds, {where}, all"] = so_far[-1]
        for step in steps:
            first, last = np.interp([step.start_time, step.end_time], times, so_far)
            found[f"CPU-seconds, {where}, {step.step_key}"] += last - first
    for name, path in {"logs": folder / "logs", **{zone.name: zone for zone in (home / "lake").glob("*/")}}.items():
        found[f"MB of {name}"] = sum(file.stat().st_size for file in path.rglob("*") if file.is_file()) / 1e6
    found["sessions"] = Lake(Settings(home=home)).count(SESSIONS)
    return found


def show(title: str, figures: dict[str, float]) -> None:
    print(f"\n{title}")
    for name, figure in figures.items():
        if abs(figure) >= 0.5:
            print(f"{name:56}{figure:10,.1f}", flush=True)


if __name__ == "__main__":
    main()
