"""A `Diff` as a comment: the verdict, what broke, the proof, other changes, then the hunks."""

from spvdiff.base.text import in_module
from spvdiff.render import cost
from spvdiff.render.formats import View
from spvdiff.render.hunks import without_repeated_source
from spvdiff.render.interface import sections
from spvdiff.render.markdown import blocks
from spvdiff.render.markdown.fitting import CHANGES, Limits, fit
from spvdiff.render.markdown.literal import cell, code, diff_line
from spvdiff.render.terminal.unified import id_map_lines, shown_hunks
from spvdiff.results.diff import Diff, FunctionChange
from spvdiff.results.verdict import MEANINGS, Verdict

# What gives way, in order, and down to how many items.
_STEPS = (
    ("ids", 0),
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


def render(diff: Diff, view: View) -> str:
    headline = f"**SPIR-V: {MEANINGS[diff.verdict]}**{blocks.counts(diff.removed, diff.added)}"
    headline += blocks.outcome(diff.proof)
    proofs = [blocks.proof_item(diff.proof)] if diff.proof else []
    names = f"From {code(diff.old_name)} to {code(diff.new_name)}"
    interface = [
        s._replace(items=[*map(code, s.items)]) for s in sections(diff.interface, view.gate)
    ]
    lines = blocks.diff_lines(shown_hunks(without_repeated_source(diff)), view)
    # A diff that is in view names its functions itself.
    needs_table = view.stat or blocks.is_long(lines)
    functions = [*map(_row, diff.functions)] if needs_table else []
    notes = blocks.notes(diff)
    ids = [*map(diff_line, id_map_lines(diff))] if view.with_id_map else []

    def draw(most: Limits) -> list[str]:
        breaking, compatible = blocks.interface(interface, most["interface"])
        id_map = blocks.diff_block(ids, most["ids"])
        return [
            *([names] if most["names"] else []),
            *breaking,
            *blocks.proofs(proofs, most["proofs"]),
            *compatible,
            *blocks.table(_HEAD, functions, most["functions"], "function"),
            *blocks.diff_or_fold(lines, most["lines"]),
            *blocks.cost(diff.cost and cost.table(diff.cost), most["cost"]),
            *blocks.bullets("Notes:", notes, most["notes"], "note"),
            *(blocks.details("The id map", id_map) if ids else []),
        ]

    return fit(headline, draw, _STEPS, view.max_length, diff.verdict != Verdict.IDENTICAL)


def render_failure(message: str) -> str:
    return f"{CHANGES}\n\n**SPIR-V: the comparison failed**\n\nError: {code(message)}\n"


def _row(function: FunctionChange) -> str:
    was = f", was {cell(function.old_name)}" if function.old_name else ""
    name = cell(in_module(function.module, function.name))
    return blocks.row(name, function.status + was, f"{function.removed:,}", f"{function.added:,}")
