"""Each stage's time and peak memory, beside the script that a team would write first.

    python -m benchmarks.pipeline LOGS [--megabytes 300 3000] [--year] [--against CHECKOUT]

LOGS is a folder of Claude Code or Codex logs, which is multiplied to each size. CHECKOUT is another version of
netlift, such as a git worktree, whose smallest run is timed in turn with this one's.
"""

import argparse
import shutil
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from benchmarks.pipeline.corpus import SESSIONS_A_DAY, inputs_in, multiply, write_day
from benchmarks.pipeline.measure import Measured, baseline, command, netlift, show
from benchmarks.pipeline.start import side_by_side, smallest_log
from netlift.common.clock import today

YEAR = 365


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("logs", type=Path)
    parser.add_argument("--megabytes", type=int, nargs="*", default=[300, 3000])
    parser.add_argument("--year", action="store_true", help="also time loading a year, a new day and a backfill")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="compare the smallest run with that version's")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        if arguments.against:
            side_by_side(smallest_log(arguments.logs), arguments.against, Path(scratch))
        else:
            bench.smallest(smallest_log(arguments.logs))
        bench.sizes(arguments.logs, sorted(arguments.megabytes))
        if arguments.year:
            bench.year()


class Bench:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._home, self._logs = scratch, scratch / "home", scratch / "logs"

    def smallest(self, log: Path) -> None:
        show("The smallest run, the first in its home", netlift(self._home, "run", log))
        show("The same with dbt's parse cached", self._on_empty_lake(log))
        show("Nothing new", netlift(self._home, "run", log))

    def sizes(self, samples: Path, megabytes: list[int]) -> None:
        rows = []
        for size in megabytes:
            shutil.rmtree(self._logs, ignore_errors=True)
            written = multiply(samples, self._logs, size * 10**6) / 10**6
            plain, run = min(baseline(self._logs) for _ in range(2)), self._on_empty_lake(self._logs)
            show(f"{written:,.0f} MB, for which the baseline takes {plain:.1f} s", run, plain)
            rows.append((written, plain, run.seconds))
            if size == megabytes[0]:
                self._peer()
        if len(rows) > 1:
            more, baseline_more, run_more = (last - first for first, last in zip(rows[0], rows[-1], strict=True))
            print(f"\nEach further gigabyte: {run_more / more * 1000:.0f} s, {run_more / baseline_more:.1f} baselines.")
            print(f"{rows[-1][0] / rows[0][0]:.1f} times the data took {rows[-1][2] / rows[0][2]:.1f} times as long.")

    def year(self) -> None:
        last = today() - timedelta(2)
        first, new, old = last - timedelta(YEAR), self._scratch / "new", self._scratch / "old"
        for count in range(YEAR + 1):
            write_day(new if count == YEAR else old, first + timedelta(count), SESSIONS_A_DAY)
        alone = self._on_empty_lake(*inputs_in(new))
        show("One day on an empty lake", alone)
        show(f"{YEAR} days", self._on_empty_lake(*inputs_in(old)))
        added = netlift(self._home, "run", *inputs_in(new))
        show(f"That day on {YEAR} others: {added.seconds / alone.seconds:.2f} times as long", added)
        show("Nothing new", netlift(self._home, "run", *inputs_in(new)))
        shutil.rmtree(old)
        for count in range(YEAR):  # a few sessions a day, so that what remains is overhead
            write_day(old, first + timedelta(count), 6)
        self._on_empty_lake(*inputs_in(old))
        show(f"A backfill of {YEAR} light days", netlift(self._home, "backfill", "--from", first, "--to", last))

    def _on_empty_lake(self, *arguments: object) -> Measured:
        shutil.rmtree(self._home / "lake", ignore_errors=True)
        return netlift(self._home, "run", *arguments)

    def _peer(self) -> None:
        if not shutil.which("scout"):
            print("\ninspect-scout is left out: put its `scout` on PATH for its row.")
            return
        projects, imported = self._scratch / "projects", self._scratch / "scout"
        for log in self._logs.rglob("*.jsonl"):
            if b'"parentUuid"' in log.read_bytes():  # it reads Claude Code's logs, and only one folder down
                project = projects / "-".join(log.parent.relative_to(self._logs).parts)
                project.mkdir(parents=True, exist_ok=True)
                (project / log.name).hardlink_to(log)
        run, _ = command(["scout", "import", "claude_code", "-P", f"path={projects}", "--transcripts", str(imported)])
        if not any(imported.rglob("*.parquet")):
            sys.exit("inspect-scout imported nothing")
        show("inspect-scout's import of the Claude Code logs alone, beside their baseline", run, baseline(projects))


if __name__ == "__main__":
    main()
