"""A `Diff` as a comment: the verdict, interface changes, the hunks, then changed functions."""

from dataclasses import replace

from spvdiff.base.text import plural
from spvdiff.render import cost, summary
from spvdiff.render.interface import sections
from spvdiff.render.markdown import blocks
from spvdiff.render.markdown.fitting import Limits, fit
from spvdiff.render.markdown.literal import cell, code, diff_line
from spvdiff.render.paint import painter
from spvdiff.render.unified import shown_hunks
from spvdiff.render.view import View
from spvdiff.results.diff import Diff, FunctionChange
from spvdiff.results.verdict import MEANINGS, Verdict

# What gives way, in order, and down to how many items.
_STEPS = (
    ("ids", 0),
    ("instructions", 0),
    ("notes", 3),
    ("functions", 20),
    ("lines", 40),
    ("functions", 0),
    ("cost", 0),
    ("interface", 20),
    ("lines", 0),
    ("notes", 0),
    ("interface", 0),
    ("proofs", 0),
    ("names", 0),
)
_HEAD = "| Function | Change | Removed | Added |\n|---|---|--:|--:|"
_SHORT_DIFF, _SHORT_STATEMENTS = 30, 60  # lines: shown unfolded


def render(diff: Diff, view: View) -> str:
    headline = f"**SPIR-V: {MEANINGS[diff.verdict]}**{blocks.counts(diff.removed, diff.added)}"
    headline += blocks.outcome(diff.proof)
    proofs = [blocks.proof_item(diff.proof)] if diff.proof else []
    names = f"From {code(diff.old_name)} to {code(diff.new_name)}"
    interface = [
        s._replace(items=[*map(code, s.items)]) for s in sections(diff.interface, view.gate)
    ]
    functions = [_row(function) for function in diff.functions]
    shown = shown_hunks(diff)
    lines = blocks.diff_lines(shown, view)
    instructions = blocks.diff_lines(diff.hunks if diff.statements else (), view)
    notes = blocks.notes(diff)
    only_ids = replace(diff, interface=(), notes=(), cost=None, proof=None)
    ids = [*map(diff_line, summary.preamble(only_ids, view, painter(False)))]
    longest_open = _SHORT_STATEMENTS if diff.statements else _SHORT_DIFF

    def draw(most: Limits) -> list[str]:
        hunks = blocks.diff_block(lines, most["lines"])
        if lines and most["lines"]:
            title = f"The diff: {plural(len(shown), 'hunk')}"
            hunks = blocks.details(title, hunks, is_open=len(lines) <= longest_open)
        id_map = blocks.diff_block(ids, most["ids"])
        return [
            *([names] if most["names"] else []),
            *blocks.proofs(proofs, most["proofs"]),
            *blocks.interface(interface, most["interface"]),
            *hunks,
            *blocks.instructions_below(instructions, most["instructions"]),
            *blocks.table(_HEAD, functions, most["functions"], "function"),
            *blocks.cost(diff.cost and cost.table(diff.cost), most["cost"]),
            *blocks.bullets("Notes:", notes, most["notes"], "note"),
            *(blocks.details("The id map", id_map) if ids else []),
        ]

    return fit(headline, draw, _STEPS, view.max_length, diff.verdict != Verdict.IDENTICAL)


def _row(function: FunctionChange) -> str:
    was = f", was {cell(function.old_name)}" if function.old_name else ""
    name = cell(summary.in_module(function.module, function.name))
    return blocks.row(name, function.status + was, f"{function.removed:,}", f"{function.added:,}")
