"""A `Series` as a comment: a table of the steps that changed something, then their diffs."""

from spvdiff.render import cost, steps_summary
from spvdiff.render.formats import View
from spvdiff.render.markdown import blocks
from spvdiff.render.markdown.fitting import Limits, fit
from spvdiff.render.markdown.literal import cell, code, html_code
from spvdiff.render.proof import label
from spvdiff.render.terminal.unified import shown_hunks
from spvdiff.results.proof import differs
from spvdiff.results.steps import Series, Step
from spvdiff.results.verdict import Verdict

# What gives way, in order, and down to how many items.
_STEPS = (
    ("lines", 20),
    ("diffs", 0),
    ("cost", 0),
    ("notes", 3),
    ("proofs", 1),
    ("rows", 0),
    ("notes", 0),
    ("proofs", 0),
)
_HEAD = "| Step | Name | Verdict | Removed | Added | Main edit |\n|--:|---|---|--:|--:|---|"


def render(series: Series, view: View) -> str:
    steps = steps_summary.rows(series)
    rows = [*map(_row, steps)]
    notes = [*map(code, (*steps_summary.sides(series), *series.notes, *series.warnings))]
    diffs = [(f"{s.number}: {html_code(s.name)}", s.diff) for s in steps if s.diff]
    proofs = [
        blocks.proof_item(s.proof, f"step {s.number}, {code(s.name)}")
        for s in steps
        if s.proof and differs(s.proof)
    ]
    proof = series.parting.diff.proof if series.parting else None
    if proof:
        proofs.append(blocks.proof_item(proof))
    if series.parting:
        diffs.append(("The diff", series.parting.diff))
    folded = [(title, blocks.diff_lines(shown_hunks(diff), view)) for title, diff in diffs]
    counts = series.parting.diff.cost if series.parting else series.cost

    def draw(most: Limits) -> list[str]:
        parts = blocks.proofs(proofs, most["proofs"])
        parts += blocks.table(_HEAD, rows, most["rows"], "step")
        parts += blocks.bullets("Notes:", notes, most["notes"], "note")
        parts += blocks.cost(counts and cost.table(counts), most["cost"])
        for title, lines in folded[: most["diffs"]]:
            parts += blocks.details(
                title, blocks.diff_block(lines, most["lines"]), len(folded) == 1
            )
        return parts + blocks.left_out(len(folded) - most["diffs"], "diff")

    has_news = series.verdict > Verdict.EQUIVALENT or bool(notes)
    headline = f"**SPIR-V: {steps_summary.headline(series)}**{blocks.outcome(proof)}"
    return fit(headline, draw, _STEPS, view.max_length, has_news)


def _row(step: Step) -> str:
    counts = f"{step.removed:,}", f"{step.added:,}"
    edits = cell(steps_summary.edits(step))
    verdict = f"{step.verdict}; {label(step.proof)}" if step.proof else step.verdict
    return blocks.row(str(step.number), cell(step.name), verdict, *counts, edits)
