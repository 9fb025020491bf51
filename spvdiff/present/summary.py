"""What is said of a comparison as a whole: its verdict, counts, interface changes and notes.

The notes say what was folded, what is no change, and how far to trust the size of the diff.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from spvdiff.align.by_key import bucket
from spvdiff.align.correspondence import OLD
from spvdiff.base.options import Options
from spvdiff.base.text import one_line, plural
from spvdiff.compare.causes import Cause
from spvdiff.compare.documents import DocumentDiff
from spvdiff.compare.members import Shift
from spvdiff.compare.module_diff import ModuleDiff, both_state_differently
from spvdiff.interface import find_changes
from spvdiff.present.listing import Listing
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Header

if TYPE_CHECKING:
    from spvdiff.interface.validity import Validator
    from spvdiff.results.interface import InterfaceChange

# The causes whose rows are folded, with what to call one such row.
FOLDED = {
    Cause.LINE_TABLE: "changed line record",
    Cause.MEMBER_MOVE: "shifted member reference",
    Cause.CONTINUATION: "source continuation",
}
_MOST_NAMED = 3  # misplaced instructions in a note


class Summary(NamedTuple):
    verdict: Verdict
    removed: int
    added: int
    interface: tuple[InterfaceChange, ...]
    warnings: tuple[str, ...]


def summarize(
    diff: DocumentDiff, options: Options, known: tuple[InterfaceChange, ...] | None = None
) -> Summary:
    """Sums a comparison up. `known` are its interface changes, if they were found before."""
    changes = find_changes(diff, load_grammar(options.grammar)) if known is None else known
    warnings = [*diff.old.warnings, *diff.new.warnings]
    if options.validate:
        from spvdiff.results.interface import finished

        invalid, faults = validator(options).compare(diff)
        changes = finished([*invalid, *changes]) if known is None else known
        warnings += faults
    distinct = tuple(dict.fromkeys(map(one_line, warnings)))
    verdict = Verdict.INTERFACE if changes else diff.verdict
    return Summary(verdict, diff.removed, diff.added, changes, distinct)


def validator(options: Options) -> Validator:
    from spvdiff.interface.validity import Validator

    return Validator(options.target_env, load_grammar(options.grammar))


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
        rest = instructions[_MOST_NAMED:]
        more = f" and {len(rest):,} more" if rest else ""
        which = "old" if side == OLD else "new"
        yield f"only the {which} module breaks a layout rule: {rule} ({', '.join(shown)}{more})"
    shifts = diff.space.members.shifts() if diff.space.members else ()
    for struct, in_struct in bucket((shift.struct, shift) for shift in shifts).items():
        yield f"in {listing.names.spelled[struct]}, {'; '.join(map(_shift_note, in_struct))}"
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
