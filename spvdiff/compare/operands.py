"""The operands in which a changed instruction differs from its old self."""

from collections.abc import Hashable
from typing import NamedTuple

from spvdiff.align.sequences import differences
from spvdiff.spirv.instruction import Instruction

RESULT, OPCODE, FIRST_OPERAND = range(3)  # an instruction's fields; the type is an operand


class OperandDiff(NamedTuple):
    old: Instruction
    new: Instruction  # with any operands whose order is free in the old one's order
    differing: list[tuple[range, range]]  # fields of each; one range of a pair may be empty


def compare_operands(old: Instruction, new: Instruction) -> OperandDiff:
    new = in_old_order(old, new)
    return OperandDiff(old, new, differences(_fields(old), _fields(new)))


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
