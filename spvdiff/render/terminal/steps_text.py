"""A `Series` for a terminal: a row for each step that changed something, with any diffs."""

from collections.abc import Callable, Iterator

from spvdiff.render import cost, proof, steps_summary
from spvdiff.render.formats import View
from spvdiff.render.terminal import side_by_side, unified
from spvdiff.render.terminal.paint import FILE, NOTE, Painter, outcome_style, painter
from spvdiff.results.diff import Diff
from spvdiff.results.proof import differs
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
        f"{row}\n{render_diff(step.diff, view)}\n" if step.diff else f"{row}\n{_difference(step)}"
        for step, row in zip(steps, _rows(steps, paint), strict=True)
    ]
    counts = cost.lines(cost.table(series.cost)) if series.cost and not has_diffs else ()
    return "".join(texts) + "".join(line + "\n" for line in [*counts, *notes, headline])


def render_side_by_side(series: Series, view: View) -> str:
    return render(series, view, side_by_side.render)


def _rows(steps: list[Step], paint: Painter) -> Iterator[str]:
    cells = [
        (str(s.number), s.name, str(s.verdict), f"-{s.removed}", f"+{s.added}", _growth(s))
        for s in steps
    ]
    outcome_width = max((len(proof.label(s.proof)) for s in steps if s.proof), default=0)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for step, (number, name, verdict, removed, added, growth) in zip(steps, cells, strict=True):
        start = paint(f"{number:>{widths[0]}}  {name:<{widths[1]}}", FILE)
        counts = (
            f"{paint(removed.rjust(widths[3]), 'red')} {paint(added.rjust(widths[4]), 'green')}"
        )
        size = f"  {growth:>{widths[5]}}" if widths[5] else ""
        verdict = verdict.ljust(widths[2])
        if step.proof:
            outcome = proof.label(step.proof).ljust(outcome_width)
            verdict += f"  {paint(outcome, outcome_style(step.proof.outcome))}"
        yield f"{start}  {verdict}  {counts}{size}  {steps_summary.edits(step)}"


def _difference(step: Step) -> str:
    """The lines below the row of a step that differs."""
    lines = proof.lines(step.proof) if step.proof and differs(step.proof) else ()
    return "".join(f"    {line}\n" for line in lines)


def _growth(step: Step) -> str:
    return f"{step.cost.growth[1]:+,} words" if step.cost else ""
