"""What `workspace.yaml` and `netlift ui` load."""

from collections.abc import Iterator

import dagster as dg

from netlift.assets.history import catch_up
from netlift.ingest.demo import follow_lake
from netlift.lake.run import Run
from netlift.lake.spark.sharing import one_application
from netlift.orchestration.pipeline import pipeline_definitions
from netlift.orchestration.project import ParsedProject
from netlift.settings.loading import load_settings


@dg.resource(description="The settings, the lake and the run's receipt.")
def run_resource(context: dg.InitResourceContext) -> Iterator[Run]:
    run = follow_lake(Run(load_settings(), expects_logs=True))
    if context.run and context.instance:
        catch_up(context.instance, run)
    with one_application():
        yield run


@dg.definitions
def defs() -> dg.Definitions:
    settings = load_settings()
    return pipeline_definitions(settings, ParsedProject(settings), run_resource, is_for_ui=True)
