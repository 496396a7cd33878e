"""The report's size and cost at a million sessions, on 36 models with long names over 98 days.

netlift demo && python -m benchmarks.report DIR

The demo's facts are copied into a lake in DIR, dealt out to the models and estimated. A second run reuses that lake.
"""

import sys
import time
from pathlib import Path

from benchmarks.copies import copied
from netlift.common.clock import today
from netlift.diagnostics.publish import publish_failures
from netlift.lake.delta import Lake
from netlift.lake.run import Run
from netlift.lake.tables import FACTS, RESULTS
from netlift.report.page import write_report
from netlift.results.blocks import Frame
from netlift.results.decisions import publish_decisions
from netlift.results.estimates import publish_estimates
from netlift.results.frame import publish_frame
from netlift.results.study import Experiments
from netlift.settings.loading import load_settings
from netlift.settings.schema import Settings

SESSIONS, MOST_BYTES = 1_000_000, 10_000_000
EARLIER = "to_days((copy % 7 * 14)::int)"
COPIED = {
    "model_id": "'bedrock/us.provider.model-' || hash(session_id || copy) % 36 || '-20260301-v1:0'",
    "weights": "null::text",
    "cost_usd": "cost_usd * (1 + hash(session_id || copy) % 12)",
    "day": f"(day - {EARLIER})::date",
    "started_at": f"started_at - {EARLIER}",
    "assigned_at": f"assigned_at - {EARLIER}",
}


def enlarge(demo: Lake, run: Run) -> None:
    copies = -(-SESSIONS // demo.count(FACTS[-2]))
    run.lake.create()
    for table in FACTS:
        run.lake.replace(table, copied(demo.read(table), range(copies), COPIED))
    publish_frame(run.lake)
    publish_estimates(run, Experiments(Frame(run.lake), run.settings), {today()}, [])
    publish_decisions(run, {today()})
    publish_failures(run)


def main(home: Path) -> bool:
    run = Run(Settings(home=home))
    if not run.lake.has(RESULTS):
        enlarge(Lake(load_settings()), run)
    start = time.process_time()
    result = write_report(run.lake, run.settings.report_path)
    size = run.settings.report_path.stat().st_size
    print(f"{run.lake.count(FACTS[-2]):,} sessions, {len(result.models)} models, {result.status}")
    print(f"{size / 1e6:.2f} MB in {time.process_time() - start:.1f} CPU-s")
    return size < MOST_BYTES and result.status == "causal"  # a withheld page has no charts


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])))
