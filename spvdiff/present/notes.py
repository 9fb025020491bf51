"""Remarks on a comparison: what was folded, what is no change, and how far to trust its size."""

from collections.abc import Iterator

from spvdiff.base.text import plural
from spvdiff.compare.causes import Cause
from spvdiff.compare.documents import DocumentDiff
from spvdiff.compare.module_diff import both_state_differently
from spvdiff.spirv.module import Header

# The causes whose rows are folded, with what to call one such row.
FOLDED = {Cause.LINE_TABLE: "changed line record"}


def comparison_notes(diff: DocumentDiff) -> Iterator[str]:
    for part in diff.parts:
        old, new = part.modules.old.header, part.modules.new.header
        if both_state_differently(old.generator, new.generator):
            yield _generator_note(old, new)
        if part.modules.space.doubtful:
            yield "ids were renumbered, so instructions with unknown operands are shown as changed"
    order = [part.new_index or 0 for part in diff.parts if part.is_paired]
    if order != sorted(order):
        yield "the modules are in another order"


def fold_notes(diff: DocumentDiff) -> Iterator[str]:
    for cause, noun in FOLDED.items():
        if count := sum(len(part.modules.caused_by(cause)) for part in diff.parts):
            yield f"{plural(count, noun)} folded (--full shows all)"


def budget_notes(diff: DocumentDiff) -> Iterator[str]:
    if diff.is_cut_short and any(part.modules.changed for part in diff.parts):
        yield "matching was cut short: this diff is true, but may not be the smallest"


def _generator_note(old: Header, new: Header) -> str:
    before, after = (str(h.generator).replace("; ", " version ") for h in (old, new))
    tool = after.rpartition(" version ")[0]
    now = after.removeprefix(tool + " ") if before.startswith(tool + " version ") else after
    return f"the generator was {before}, and is now {now}"
