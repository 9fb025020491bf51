"""What the indexes of an instruction select: which member of which struct, or which element."""

from collections.abc import Iterator
from typing import NamedTuple

from spvdiff.spirv.annotations import is_about_member
from spvdiff.spirv.instruction import Instruction, Literal, Operand
from spvdiff.spirv.module import Module
from spvdiff.spirv.types import Array, Matrix, Struct, Vector


class _Positions(NamedTuple):
    """Where an instruction's base and indexes are. Positions count from the result's type."""

    base: int
    first_index: int
    stated_type: int | None = None  # of what an untyped pointer points to


_INDEXING = {
    "OpAccessChain": _Positions(1, 2),
    "OpInBoundsAccessChain": _Positions(1, 2),
    "OpPtrAccessChain": _Positions(1, 3),
    "OpInBoundsPtrAccessChain": _Positions(1, 3),
    "OpUntypedAccessChainKHR": _Positions(2, 3, 1),
    "OpUntypedInBoundsAccessChainKHR": _Positions(2, 3, 1),
    "OpUntypedPtrAccessChainKHR": _Positions(2, 4, 1),
    "OpUntypedInBoundsPtrAccessChainKHR": _Positions(2, 4, 1),
    "OpCompositeExtract": _Positions(1, 2),
    "OpCompositeInsert": _Positions(2, 3),
    "OpArrayLength": _Positions(1, 2),
    "OpUntypedArrayLengthKHR": _Positions(2, 3, 1),
}
_CONSTRUCTS = ("OpCompositeConstruct", "OpConstantComposite", "OpSpecConstantComposite")


class IndexStep(NamedTuple):
    at: int  # the place of the index among the operands
    container: int  # the type that it indexes into; 0 if that is not known
    number: int | None  # None for an index that is computed


class Path(NamedTuple):
    base: int  # the id that is indexed
    steps: list[IndexStep]


def index_path(module: Module, instruction: Instruction) -> Path | None:
    """What each index of an instruction selects, or None if it indexes into nothing."""
    form, shift = instruction.form, 0
    name = form.name
    if name == "OpSpecConstantOp" and not form.unknown:
        name, shift = "Op" + instruction.literals[0], 1
    places = _INDEXING.get(name)
    if not places or form.unknown:
        return None
    operands = instruction.typed_operands
    base = instruction.ids[places.base]
    if places.stated_type:
        type_ = instruction.ids[places.stated_type]
    else:
        type_ = module.type_of(base)
        type_ = module.types.pointee(type_) or type_
    steps = []
    for at in range(places.first_index + shift, len(operands)):
        steps.append(IndexStep(at, type_, _number(module, operands[at])))
        type_ = selected_type(module, steps[-1])
    return Path(base, steps)


def selected_type(module: Module, step: IndexStep) -> int:
    match module.types[step.container]:
        case Struct(members):
            is_member = step.number is not None and 0 <= step.number < len(members)
            return members[step.number or 0] if is_member else 0
        case Array(element) | Vector(element) | Matrix(element):
            return element
    return 0


def member_steps(module: Module, instruction: Instruction) -> list[IndexStep]:
    """Each operand that is the index of a struct member, in code or in an annotation."""
    steps = _all_steps(module, instruction)
    return [s for s in steps if s.number is not None and s.container in module.types.structs]


def constructed_struct(module: Module, instruction: Instruction) -> int | None:
    """The struct whose members are the operands after the type, if there is one."""
    is_construct = instruction.form.name in _CONSTRUCTS
    return (
        instruction.ids[0] if is_construct and instruction.ids[0] in module.types.structs else None
    )


def _all_steps(module: Module, instruction: Instruction) -> Iterator[IndexStep]:
    form = instruction.form
    if is_about_member(form) or form.name == "OpGroupMemberDecorate":
        operands = instruction.typed_operands
        places = [1] if is_about_member(form) else range(2, len(operands), 2)
        for at in places:
            if isinstance(struct := operands[at - 1], int):
                yield IndexStep(at, struct, _number(module, operands[at]))
    elif path := index_path(module, instruction):
        yield from path.steps


def _number(module: Module, index: Operand) -> int | None:
    if isinstance(index, Literal):
        return index.value if isinstance(index.value, int) else None
    return module.constants.integer(index)
