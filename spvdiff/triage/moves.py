"""Whether an instruction that stands elsewhere was only rearranged, or moved past something."""

from spvdiff.align.sides import NEW, OLD
from spvdiff.analysis.effects import PURE
from spvdiff.spirv.instruction import Instruction
from spvdiff.triage.code_changes import CodeChanges

_FARTHEST = 200  # rows; a longer move is not looked into


def has_moved(changes: CodeChanges, old: Instruction, new: Instruction) -> bool:
    """Whether it went to another block, or past an effect whose order with it may matter."""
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
