"""Runs jobs for the command line, in this process, on the instance that the UI shows."""

import os
from importlib.resources import files
from pathlib import Path

import dagster as dg
import yaml
from filelock import FileLock

from netlift.assets.history import catch_up
from netlift.common.clock import today
from netlift.common.errors import NetliftError
from netlift.common.storage import reaching
from netlift.facts.building import is_build_due
from netlift.lake.run import Run
from netlift.lake.spark.sharing import one_application
from netlift.orchestration.event_log import OpenEventLog
from netlift.orchestration.failed_runs import after_run
from netlift.orchestration.ingest import ingest_definitions
from netlift.orchestration.jobs import BUILD, CONCLUDE, INGEST
from netlift.orchestration.project import ParsedProject
from netlift.settings.schema import Settings

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def open_instance(settings: Settings) -> dg.DagsterInstance:
    home = instance_home(settings)
    with reaching(str(settings.home)):
        home.mkdir(parents=True, exist_ok=True)
    # Two processes that both find no tables would both create them.
    with FileLock(home / "setup.lock"):
        if not (home / "dagster.yaml").exists():
            (home / "dagster.yaml").write_bytes(files("netlift.orchestration").joinpath("dagster.yaml").read_bytes())
        return dg.DagsterInstance.local_temp(os.fspath(home), overrides=_quicker_storage(home))


def _quicker_storage(home: Path) -> dict[str, object]:
    """Nothing, if the team has chosen where Dagster keeps its history."""
    chosen = yaml.safe_load((home / "dagster.yaml").read_bytes()) or {}
    if any(name.endswith("storage") or name == "instance_class" for name in chosen):
        return {}
    place = {"base_dir": os.fspath(home / "history" / "runs")}
    return {"event_log_storage": {"module": OpenEventLog.__module__, "class": OpenEventLog.__name__, "config": place}}


def instance_home(settings: Settings) -> Path:
    return settings.home / "dagster"


def update_history(settings: Settings) -> None:
    """Bring this home's Dagster history, if it has one, up to date with an erasure or a new lake."""
    if instance_home(settings).exists():
        with open_instance(settings) as instance:
            catch_up(instance, Run(settings))


def ingest(run: Run) -> None:
    _execute(run, ingest_definitions(_resource(run)), INGEST.name, {})


def build(run: Run, project: ParsedProject) -> None:
    """Build the dirty days and the run's backfill days, then estimate and report."""
    run.progress("Preparing dbt", 0, 0)
    from netlift.orchestration.pipeline import pipeline_definitions

    with run.lake.locked():
        has_work = run.backfill_days or run.receipt.files_read or run.receipt.assignments_read
        job = BUILD if has_work or is_build_due(run, project.version) else CONCLUDE
    tags = {"dagster/partition": str(today())}
    if run.backfill_days:
        tags["netlift/backfill"] = f"{min(run.backfill_days)} to {max(run.backfill_days)}"
    _execute(run, pipeline_definitions(run.settings, project, _resource(run)), job.name, tags)


def _resource(run: Run) -> dg.ResourceDefinition:
    """Sources and flags go in by reference: run config would put them in Dagster's database."""
    return dg.ResourceDefinition.hardcoded_resource(run)


def _execute(run: Run, definitions: dg.Definitions, job: str, tags: dict[str, str]) -> None:
    with open_instance(run.settings) as instance:
        try:
            with one_application():
                definitions.resolve_job_def(job).execute_in_process(_QUIET, instance=instance, tags=tags)
        except dg.DagsterExecutionInterruptedError:
            raise NetliftError("Stopped. Nothing is lost: run the command again to go on.") from None
        finally:
            undelivered = after_run(instance, run)
            run.receipt.warnings += undelivered if job != INGEST.name else []  # or they would show twice
