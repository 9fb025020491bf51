"""A `Report` for a terminal, with its examples in two columns."""

from spvdiff.render.terminal import report_text, side_by_side
from spvdiff.render.view import View
from spvdiff.results.report import Report


def render(report: Report, view: View) -> str:
    return report_text.render(report, view, side_by_side.render)
