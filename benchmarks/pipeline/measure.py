"""Times a real `netlift run` from outside, and splits it into stages by Dagster's own record."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from json import loads
from pathlib import Path

import psutil

KEYWORDS = re.compile(r"wrong|redo|incorrect|undo|not like that|correct|confirmed|no problem|continue", re.IGNORECASE)
SAMPLE_SECONDS = 0.25


@dataclass
class Measured:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    stages: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Each stage's seconds and peak megabytes."""


def baseline(folder: Path) -> float:
    """The seconds that a team's first script takes: `json.loads` on each line, and a regex on user text."""
    start = time.perf_counter()
    for path in folder.rglob("*.jsonl"):
        with path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, AttributeError):
                    row = loads(line)
                    message = row.get("message") or row.get("payload") or {}
                    if message.get("role") == "user" and isinstance(text := message.get("content"), str):
                        KEYWORDS.search(text)
    return time.perf_counter() - start


def command(arguments: list[str], **variables: str) -> tuple[Measured, list[tuple[float, float]]]:
    """Also returns samples of the time and of the memory that the whole process tree takes."""
    start, before, samples = time.time(), os.times(), []
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(arguments, env=os.environ | variables, stdout=subprocess.DEVNULL, stderr=errors) as process,
    ):
        while process.poll() is None:
            samples.append((time.time(), _megabytes(process.pid)))
            with suppress(subprocess.TimeoutExpired):
                process.wait(SAMPLE_SECONDS)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{' '.join(arguments)} failed:\n{errors.read()}")
    cpu_seconds = sum(os.times()[2:4]) - sum(before[2:4])
    return Measured(time.time() - start, cpu_seconds, max(memory for _, memory in samples)), samples


def netlift(home: Path, *arguments: object) -> Measured:
    import dagster

    measured, samples = command([sys.executable, "-m", "netlift", *map(str, arguments)], NETLIFT_HOME=str(home))
    with dagster.DagsterInstance.from_config(str(home / "dagster")) as instance:
        steps = [step for run in instance.get_runs(limit=2) for step in instance.get_run_step_stats(run.run_id)]
    for step in sorted(steps, key=lambda step: step.start_time or 0):
        if step.start_time and step.end_time and step.start_time >= samples[0][0]:
            during = [
                memory
                for at, memory in samples
                if 0 <= at - step.start_time <= step.end_time - step.start_time + SAMPLE_SECONDS
            ]
            measured.stages[step.step_key] = step.end_time - step.start_time, max(during, default=0)
    return measured


def show(title: str, run: Measured, plain: float | None = None) -> None:
    print(f"\n{title}\n{'':24}{'Seconds':>9}{'x baseline' if plain else '':>12}{'Peak MB':>9}")
    for name, (seconds, megabytes) in (run.stages | {"all": (run.seconds, run.peak_megabytes)}).items():
        if seconds >= 0.5:
            print(f"{name:24}{seconds:9.1f}{f'{seconds / plain:.1f}' if plain else '':>12}{megabytes:9.0f}", flush=True)
    print(f"{'CPU-seconds':24}{run.cpu_seconds:9.1f}")


def _megabytes(pid: int) -> float:
    total = 0
    with suppress(psutil.Error):
        for process in (root := psutil.Process(pid), *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total / 1e6
