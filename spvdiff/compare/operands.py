"""The operands in which a changed instruction differs from its old self."""

from collections.abc import Hashable
from typing import NamedTuple

from spvdiff.align.sequences import differences
from spvdiff.compare.space import CommonSpace
from spvdiff.spirv.instruction import Instruction

RESULT, OPCODE, FIRST_OPERAND = range(3)  # an instruction's fields; the type is an operand


class OperandDiff(NamedTuple):
    old: Instruction
    new: Instruction  # with any operands whose order is free in the old one's order
    differing: list[tuple[range, range]]  # fields of each; one range of a pair may be empty


def compare_operands(space: CommonSpace, old: Instruction, new: Instruction) -> OperandDiff:
    """Find the operands in which two instructions differ.

    An index that means another member differs, even if it reads the same.
    """
    steps = space.members.renumbered_steps(new) if space.members else []
    new = in_old_order(old, new)
    before, after = _fields(old), _fields(new)
    for step in steps:
        at = FIRST_OPERAND + step.at
        if before[at : at + 1] == [after[at]]:
            after[at] = step
    return OperandDiff(old, new, differences(before, after))


def in_old_order(old: Instruction, new: Instruction) -> Instruction:
    width = new.form.group_width
    if not width or width != old.form.group_width:
        return new
    places = {id_: n for n, id_ in enumerate(old.ids[width::width])}  # a phi's go by their block
    groups = [new.ids[n : n + width] for n in range(1, len(new.ids), width)]
    groups.sort(key=lambda group: places.get(group[-1], len(places)))
    ids = (new.ids[0], *(id_ for group in groups for id_ in group))
    return Instruction(new.form, new.result, ids, new.line)


def _fields(instruction: Instruction) -> list[Hashable]:
    form, ids = instruction.form, instruction.ids
    operands = [ids[part] if isinstance(part, int) else part.text for part in form.parts]
    return [instruction.result, form.name, *operands]
