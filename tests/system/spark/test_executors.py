"""The executors land, link, match and expire, and find what one process finds."""

from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import pytest
from support.arrivals import DAYS, Arrivals
from support.harness import Pipeline

from netlift.common.clock import today
from netlift.common.errors import InputError
from netlift.facts.personal_covariates import personal_covariates
from netlift.facts.plan import Plan
from netlift.ingest.parsing import parse
from netlift.lake.delegation import delegated
from netlift.lake.run import Run
from netlift.lake.spark.sharing import one_application
from netlift.lake.store import PSEUDONYM_KEY
from netlift.lake.tables import SESSIONS
from netlift.lake.workers import spread


@contextmanager
def on_the_executors():
    """The workers are other processes, which these patches do not reach."""
    steps = ["ingest.landing.fault_of", "ingest.reading.linked_index", "facts.matching.Matching.__init__"]
    with ExitStack() as stack:
        for step in steps:
            stack.enter_context(mock.patch(f"netlift.{step}", side_effect=AssertionError("done by the driver")))
        yield


@pytest.mark.slow
def test_a_lake_of_many_files_is_linked_and_matched_as_by_one_process(spark_defaults, monkeypatch):
    from netlift.lake.spark.session import application
    from netlift.lake.spark.steps import deal_out

    monkeypatch.setattr("netlift.lake.parts.PART_ROWS", 12)
    monkeypatch.setattr("netlift.lake.workers.MANY_FILES", 2)
    monkeypatch.setattr("netlift.ingest.bulk_landing.MANY_FILES", 1)
    arrivals, alone = Arrivals(".", seed=1), Pipeline(Path("alone"), None)
    on_spark = Pipeline(Path("spark"), None, engine="spark")
    for pipeline in (alone, on_spark):
        pipeline.lake.put(PSEUDONYM_KEY, b"one key for both")

    def ingest(pipeline):
        receipt = pipeline.ingest(arrivals.logs, assignments=[str(arrivals.assignments)])
        plan = Plan(pipeline.lake, pipeline.settings, "1")
        return receipt, plan.fingerprints, personal_covariates(pipeline.lake)

    with one_application():
        for steps in ([arrivals.begin, *[arrivals.step] * 8], [arrivals.step] * 2):
            for step in steps:
                step()
            expected = ingest(alone)
            with on_the_executors():
                assert ingest(on_spark) == expected
        with mock.patch.object(Plan, "dirty_days", return_value=set()):  # as if every day had been built
            for pipeline in (alone, on_spark):
                pipeline.settings.retention_days = (today() - DAYS[3]).days
            days = alone.expire()
            with on_the_executors():
                assert on_spark.expire() == days > 0
        assert ingest(on_spark)[0]["sessions_in_lake"] == ingest(alone)[0]["sessions_in_lake"]
        with pytest.raises(InputError, match=r"^The lake at .* has no fct_sessions yet"):
            delegated(lambda run: run.lake.read(SESSIONS), Run(on_spark.settings))
        # A step spreads its own tasks, such as the files of a cut trace, over its executor's cores.
        parsed = delegated(lambda run: [*spread(parse, run.settings, [[]] * 4)], Run(on_spark.settings))
        assert [part.index.num_rows for part in parsed] == [0] * 4
        with application(on_spark.settings) as spark:
            tasks = deal_out(lambda run: [("kind", 1), ("kind", 2)], Run(on_spark.settings))
            assert tasks("kind").glom().collect() == [[1], [2]]
            for kept in spark.sparkContext._jsc.getPersistentRDDs().values():
                kept.unpersist(True)  # as when its executor is lost
            with pytest.raises(Exception, match="lost its turn"):
                tasks("kind").collect()
    assert not any(Path("spark").rglob("work-*"))
