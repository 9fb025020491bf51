"""What a step did, in a few words."""

from collections import Counter

from spvdiff.compare.documents import DocumentDiff
from spvdiff.triage.edits.kinds import EditKind, Edits, told_apart
from spvdiff.triage.groups.tallies import Wording

_MANY_EDITS = 8
_LEAST_SHARE = 4  # one in this many, for an edit to stand for a step that has many
_MOST_OPCODES = 4


def headline(edits: Edits, diff: DocumentDiff) -> tuple[str, int]:
    """Returns a step's main edit in words, and the number of its other edits.

    The main edit is the longest instance of the commonest edit in code.

    One that is longer than all the others together goes first. Where no edit stands out among
    many, it is the change in the counts of opcodes.
    """
    if not edits:
        return "", 0
    in_code = [edit for edit in edits if any(o.is_in_code for o in edits[edit])]
    lengths = {edit: sum(len(o.value) * n for o, n in edits[edit].items()) for edit in edits}
    half = sum(lengths[edit] for edit in in_code) / 2

    def rank(edit: EditKind) -> tuple[bool, bool, int, int, str]:
        is_most = bool(in_code) and lengths[edit] > half
        return edit.debug, not is_most, -edits[edit].total(), -lengths[edit], edit.words

    main = min(in_code or edits, key=rank)
    count = sum(edits[edit].total() for edit in in_code)
    is_rare = count >= _MANY_EDITS and edits[main].total() * _LEAST_SHARE < count
    is_minor = is_rare and lengths[main] <= half
    total = sum(occurrences.total() for occurrences in edits.values())
    if is_minor and (opcodes := _opcode_changes(diff)):
        return opcodes, total
    wording = Wording(main)
    wording.add([max(edits[main], key=lambda occurrence: len(occurrence.value))])
    return told_apart(wording.filled()).removesuffix(";"), total - 1


def _opcode_changes(diff: DocumentDiff) -> str:
    """As in `-12 OpLoad, +3 OpPhi`."""
    change: Counter[str] = Counter()
    for old, new, _ in (row for part in diff.parts for row in part.modules.changed):
        for instruction, sign in ((old, -1), (new, 1)):
            if instruction and not instruction.form.is_debug:
                change[instruction.form.operation] += sign
    largest = sorted(change.items(), key=lambda item: (-abs(item[1]), item[0]))
    return ", ".join(f"{n:+,} {name}" for name, n in largest[:_MOST_OPCODES] if n)
