"""The report: one HTML file that needs no network and runs no script."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from netlift.common.errors import InputError
from netlift.common.storage import reaching, write_atomically
from netlift.lake.delta import Lake
from netlift.measures import formats
from netlift.measures.metrics import SCORE
from netlift.report import captions, cost, downloads, outcomes, standings, tables, wording
from netlift.report.answers import answers, first_day_headline, theme_title
from netlift.report.controls import visible
from netlift.report.evidence import MOST_CASES, Evidence, read_evidence
from netlift.report.timeline import marked_changes, timeline_charts
from netlift.report.trends import trends
from netlift.results import comparison_wording, decision_wording, plan_wording
from netlift.results.stored import latest_result
from netlift.stats.result import ExperimentResult, Result
from netlift.stats.sample import MIN_SESSIONS


def latest_page(lake: Lake) -> tuple[ExperimentResult, str]:
    result = latest_result(lake)
    return result, render(result, read_evidence(lake, result))


def write_report(
    lake: Lake, path: Path, make: Callable[[Lake], tuple[ExperimentResult, str]] = latest_page
) -> ExperimentResult:
    """Write the latest result's page, and return that result."""
    with lake.locked():  # or a page that was begun before an erasure could be saved after it
        result, page = make(lake)
        _save(page, path, lake.settings.file_mode)
    return result


def write_result(result: Result, path: Path) -> None:
    """Write the page of a result that has no lake behind it, as `analyze` gives."""
    _save(render(result, Evidence()), path, None)


def render(result: Result, evidence: Evidence) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("netlift.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    costs = cost.cost_rows(result, evidence.models)
    templates.globals.update(captions=captions, downloads=downloads, standings=standings, wording=wording)
    templates.globals.update(
        formats=formats,
        tables=tables,
        outcome_tables=outcomes,
        decision_wording=decision_wording,
        theme_title=theme_title,
    )
    templates.globals.update(
        result=result,
        evidence=evidence,
        costs=costs,
        is_from_lake=isinstance(result, ExperimentResult),
        unit=wording.unit_of(result),
        numbered=points if len(points := cost.drawn(costs)) > cost.FEW else [],
        few_points=cost.FEW,
        cost_charts=cost.cost_charts(result, costs),
        profiles=standings.profiles(result),
        dimensions=standings.dimension_grid(result),
        tasks=standings.task_grid(result),
        trends=trends(result, evidence),
        fewest_sessions=MIN_SESSIONS,
    )
    templates.globals.update(
        _first_day(result, evidence), comparison_wording=comparison_wording, plan_wording=plan_wording
    )
    return templates.get_template("page.html").render()


def _first_day(result: Result, evidence: Evidence) -> dict[str, Any]:
    if not (isinstance(result, ExperimentResult) and evidence.overview):
        return {"answers": [], "timeline": {}, "first_day_headline": None}
    is_first_day = not result.randomized and result.status == "withheld"
    has_values = any(model.sessions for model in result.models)
    return {
        "answers": answers(result, evidence),
        "timeline": timeline_charts(result.metric(result.outcome) if has_values else SCORE, evidence),
        "marked_changes": marked_changes(evidence),
        "first_day_headline": first_day_headline(result, evidence) if is_first_day else None,
        "most_cases": MOST_CASES,
    }


def _shown(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _save(page: str, path: Path, mode: int | None) -> None:
    """A reader sees the old page or the new one, never a part."""
    with reaching(str(path)):
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a folder or a device. Name a file, such as report.html.")
        write_atomically(path.resolve(), page.encode(), mode)  # a link stays a link
