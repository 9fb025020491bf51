"""The output formats by name, and the `View` that says how any of them should look.

A format's code is loaded only when it is asked for.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from spvdiff.base.text import one_line
from spvdiff.results.diff import Diff
from spvdiff.results.gate import Gate

if TYPE_CHECKING:
    from spvdiff.results.report import Report
    from spvdiff.results.steps import Series

DEFAULT_WIDTH = 160  # columns, where no terminal says
DEFAULT_MAX_LENGTH = 65_536  # characters in a GitHub comment

TERMINAL_FORMATS = ("unified", "side-by-side")
# Each format has a function in this package, given as `module:function`.
DIFF_FORMATS = {
    "unified": "terminal.unified:render",
    "side-by-side": "terminal.side_by_side:render",
    "json": "json_output:render_diff",
    "html": "html.page:render_diff",
    "markdown": "markdown.diff_comment:render",
}
REPORT_FORMATS = {
    "unified": "terminal.report_text:render",
    "side-by-side": "terminal.report_text:render_side_by_side",
    "json": "json_output:render_report",
    "html": "html.report_page:render",
    "markdown": "markdown.report_comment:render",
    "junit": "report_junit:render",
}
STEPS_FORMATS = {
    "unified": "terminal.steps_text:render",
    "side-by-side": "terminal.steps_text:render_side_by_side",
    "json": "json_output:render_steps",
    "html": "html.page:render_steps",
    "markdown": "markdown.steps_comment:render",
}
_FAILURE_FORMATS = {
    "json": "json_output:render_failure",
    "html": "html.page:render_failure",
    "markdown": "markdown.diff_comment:render_failure",
    "junit": "report_junit:render_failure",
}


class View(NamedTuple):
    color: bool = False
    width: int = DEFAULT_WIDTH
    indent: bool = True
    stat: bool = False  # a row for each function in place of the hunks
    with_id_map: bool = False
    cost: bool = False
    max_length: int = DEFAULT_MAX_LENGTH  # of markdown
    gate: Gate = Gate()  # JUnit tells passes from failures


def render_diff(diff: Diff, format_name: str, view: View) -> str:
    return _load(DIFF_FORMATS[format_name])(diff, view)


def render_report(report: "Report", format_name: str, view: View) -> str:
    return _load(REPORT_FORMATS[format_name])(report, view)


def render_steps(series: "Series", format_name: str, view: View) -> str:
    return _load(STEPS_FORMATS[format_name])(series, view)


def render_failure(message: str, format_name: str) -> str:
    """What stands in place of a report when the command failed. Other formats get plain text."""
    if format_name in _FAILURE_FORMATS:
        return _load(_FAILURE_FORMATS[format_name])(one_line(message))
    return f"error: {one_line(message)}\n"


def _load(name: str) -> Callable[..., str]:
    module, function = name.split(":")
    render: Callable[..., str] = getattr(import_module(f"spvdiff.render.{module}"), function)
    return render
