"""Which instructions moved past something, and were not only rearranged."""

from collections.abc import Iterator

from spvdiff.align.correspondence import NEW, OLD
from spvdiff.analysis.effects import PURE
from spvdiff.spirv.instruction import Instruction
from spvdiff.triage.edits.code_changes import CodeChanges
from spvdiff.triage.edits.constructs import labels_of

_FARTHEST = 200  # rows; a longer move is not looked into


def moved_code(changes: CodeChanges) -> list[Instruction]:
    """The new side's instructions that moved, without branches and labels."""
    in_one_row = {row[:2] for row in changes.diff.changed}
    pairs = (pair for pair in (*changes.moved, *changes.altered) if pair not in in_one_row)
    moved = [new for old, new in pairs if _has_moved(changes, old, new)]
    moved += _passed_by_labels(changes)
    return [i for i in dict.fromkeys(moved) if not labels_of(i) and i.form.name != "OpLabel"]


def _passed_by_labels(changes: CodeChanges) -> Iterator[Instruction]:
    """The instructions that changed blocks because a label moved past them.

    If much code went to another block, the rows show it as unchanged, and a label as moved.
    """
    labels = {new.result for _, new in changes.moved if new.form.name == "OpLabel"}
    before, after = (trees.positions for trees in changes.trees)
    for old, new, _ in changes.diff.rows if labels else ():
        if old in before and new in after and old and new and not new.form.is_debug:
            blocks = {before[old].label, after[new].label}
            if len(blocks) > 1 and not labels.isdisjoint(blocks):
                yield new


def _has_moved(changes: CodeChanges, old: Instruction, new: Instruction) -> bool:
    """Whether an instruction changed blocks, or passed an effect whose order may matter."""
    trees, numbers = changes.trees[OLD], changes.row_numbers
    was, now = trees.positions.get(old), changes.trees[NEW].positions.get(new)
    if not was or not now or not was.label or numbers[old] == numbers[new]:
        return False
    if old.form.is_reorderable:
        return was.function.id != now.function.id
    effects, is_in_its_block = trees.effects(old), was.label == now.label
    if is_in_its_block and effects is PURE:
        return False
    first, last = sorted((numbers[old], numbers[new]))
    if last - first > _FARTHEST:
        return True
    rows = changes.diff.rows[first + 1 : last]
    if not is_in_its_block and any(i.form.name == "OpLabel" for row in rows for i in row.sides):
        return True
    partners = {a: b for a, b, same in rows if same and a and b}
    partners |= {a: changes.partners[a] for a, _, _ in rows if a and a in changes.partners}
    passed = [
        other
        for other, partner in partners.items()
        if (there := trees.positions.get(other))
        and there.code is was.code
        and (numbers[other] < numbers[old]) != (numbers[partner] < numbers[new])
    ]
    is_reordered = effects.is_observable and any(trees.effects(i).is_observable for i in passed)
    return is_reordered or trees.conflicts(effects, passed)
