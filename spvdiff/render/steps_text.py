"""A `Series` for a terminal: a row for each step that changed something, with any diffs."""

from collections.abc import Callable, Iterator

from spvdiff.render import cost, steps_summary, unified
from spvdiff.render.paint import FILE, NOTE, Painter, painter
from spvdiff.render.view import View
from spvdiff.results.diff import Diff
from spvdiff.results.steps import Series, Step


def render(
    series: Series, view: View, render_diff: Callable[[Diff, View], str] = unified.render
) -> str:
    paint = painter(view.color)
    headline = paint(steps_summary.headline(series), FILE)
    notes = [paint(note, NOTE) for note in series.notes]
    if series.is_against:
        lines = [*notes, headline, *(f"  {side}" for side in steps_summary.sides(series))]
        diff = render_diff(series.parting.diff, view) if series.parting else ""
        return "".join(line + "\n" for line in lines) + diff
    steps = steps_summary.rows(series)
    has_diffs = any(step.diff for step in steps)
    texts = [
        f"{row}\n{render_diff(step.diff, view)}\n" if step.diff else f"{row}\n"
        for step, row in zip(steps, _rows(steps, paint), strict=True)
    ]
    counts = cost.lines(cost.table(series.cost)) if series.cost and not has_diffs else ()
    return "".join(texts) + "".join(line + "\n" for line in [*counts, *notes, headline])


def _rows(steps: list[Step], paint: Painter) -> Iterator[str]:
    cells = [
        (str(s.number), s.name, str(s.verdict), f"-{s.removed}", f"+{s.added}", _growth(s))
        for s in steps
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for step, (number, name, verdict, removed, added, growth) in zip(steps, cells, strict=True):
        start = paint(f"{number:>{widths[0]}}  {name:<{widths[1]}}", FILE)
        counts = (
            f"{paint(removed.rjust(widths[3]), 'red')} {paint(added.rjust(widths[4]), 'green')}"
        )
        size = f"  {growth:>{widths[5]}}" * bool(widths[5])
        yield f"{start}  {verdict:<{widths[2]}}  {counts}{size}  {steps_summary.edits(step)}"


def _growth(step: Step) -> str:
    return f"{step.cost.growth[1]:+,} words" if step.cost else ""
