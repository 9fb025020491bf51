"""The output formats, by name. A format's module is loaded only when it is asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

from spvdiff.render.view import View
from spvdiff.results.diff import Diff

if TYPE_CHECKING:
    from spvdiff.results.report import Report
    from spvdiff.results.steps import Series

TERMINAL_FORMATS = ("unified", "side-by-side")
# Each module has `render(diff, view) -> str`.
DIFF_FORMATS = {
    "unified": "terminal.unified",
    "side-by-side": "terminal.side_by_side",
    "json": "diff_json",
    "html": "html.diff_page",
    "markdown": "markdown.diff_comment",
}
# Each module has `render(report, view) -> str`.
REPORT_FORMATS = {
    "unified": "terminal.report_text",
    "side-by-side": "terminal.report_side_by_side",
    "json": "report_json",
    "html": "html.report_page",
    "markdown": "markdown.report_comment",
    "junit": "report_junit",
}
# Each module has `render(series, view) -> str`.
STEPS_FORMATS = {
    "unified": "terminal.steps_text",
    "side-by-side": "terminal.steps_side_by_side",
    "json": "steps_json",
    "html": "html.steps_page",
    "markdown": "markdown.steps_comment",
}


def render_diff(diff: Diff, format_name: str, view: View) -> str:
    text: str = import_module(f"spvdiff.render.{DIFF_FORMATS[format_name]}").render(diff, view)
    return text


def render_report(report: "Report", format_name: str, view: View) -> str:
    text: str = import_module(f"spvdiff.render.{REPORT_FORMATS[format_name]}").render(report, view)
    return text


def render_steps(series: "Series", format_name: str, view: View) -> str:
    text: str = import_module(f"spvdiff.render.{STEPS_FORMATS[format_name]}").render(series, view)
    return text
