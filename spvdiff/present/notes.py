"""Remarks on a comparison: what was folded, what is no change, and how far to trust its size."""

from collections.abc import Iterator

from spvdiff.align.by_key import bucket
from spvdiff.align.correspondence import OLD
from spvdiff.base.text import plural
from spvdiff.compare.causes import Cause
from spvdiff.compare.documents import DocumentDiff
from spvdiff.compare.members import Shift
from spvdiff.compare.module_diff import ModuleDiff, both_state_differently
from spvdiff.present.listing import Listing
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Header

# The causes whose rows are folded, with what to call one such row.
FOLDED = {
    Cause.LINE_TABLE: "changed line record",
    Cause.MEMBER_MOVE: "shifted member reference",
    Cause.CONTINUATION: "source continuation",
}
_MOST_NAMED = 3  # misplaced instructions in a note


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


def module_notes(diff: ModuleDiff, listing: Listing) -> Iterator[str]:
    for side, rule, instructions in diff.broken_rules:
        shown = (_mention(instruction, listing) for instruction in instructions[:_MOST_NAMED])
        more = f" and {len(instructions) - _MOST_NAMED:,} more" * (len(instructions) > _MOST_NAMED)
        which = "old" if side == OLD else "new"
        yield f"only the {which} module breaks a layout rule: {rule} ({', '.join(shown)}{more})"
    shifts = diff.space.members.shifts() if diff.space.members else ()
    for struct, found in bucket((shift.struct, shift) for shift in shifts).items():
        yield f"in {listing.names.spelled[struct]}, {'; '.join(map(_shift_note, found))}"
    for source, target, moved in diff.moves_between_functions:
        names = listing.function_names
        yield f"{plural(len(moved), 'instruction')} moved from {names[source]} to {names[target]}"


def _mention(instruction: Instruction, listing: Listing) -> str:
    ids = (instruction.result,) if instruction.result else instruction.ids[:1]
    return " ".join([instruction.form.name, *(listing.names.spelled[id_] for id_ in ids)])


def _shift_note(shift: Shift) -> str:
    _, old, new, length, bytes_ = shift
    text = f"member {old} is now {new}"
    if length > 1:
        text = f"members {old} to {old + length - 1} are now {new} to {new + length - 1}"
    if bytes_:
        text += f", {plural(abs(bytes_), 'byte')} {'earlier' if bytes_ < 0 else 'later'}"
    return text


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
