"""A `Series` for a terminal, with its diffs in two columns."""

from spvdiff.render.terminal import side_by_side, steps_text
from spvdiff.render.view import View
from spvdiff.results.steps import Series


def render(series: Series, view: View) -> str:
    return steps_text.render(series, view, side_by_side.render)
