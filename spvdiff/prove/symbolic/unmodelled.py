"""Instructions that a proof has no model for, such as texture reads, atomics and ray queries.

Each is an unknown function of its operands, and of whatever else its effects say that it rests on.
"""

from collections.abc import Sequence
from functools import partial
from itertools import count

from spvdiff.analysis.effects import (
    CHANGES_INVOCATIONS,
    CONVERGENT,
    MAY_BE_UNDEFINED,
    VOLATILE,
    Effects,
)
from spvdiff.prove.layouts import Layout, Repeated
from spvdiff.prove.symbolic.composites import DEVICE, Local, Shared, mapped, numbered, terms_of
from spvdiff.prove.symbolic.cursor import Cursor
from spvdiff.prove.symbolic.runs import INVOCATIONS, WORLD
from spvdiff.prove.symbolic.terms import BOOL, OPAQUE, UNKNOWN, Term
from spvdiff.prove.values import Doubt, Stop, Value
from spvdiff.spirv.instruction import Instruction

_IMAGES = ("images",)  # the region of texel pointers, which only atomics use
_ONLY_ADDRESSES = ("OpPtrEqual", "OpPtrNotEqual")


def without_model(
    at: Cursor, instruction: Instruction, ids: Sequence[int], *, is_ordered: bool = False
) -> Value:
    """Evaluate an instruction as an unknown function of these operands. Returns any result."""
    form, terms, side, variables = instruction.form, at.terms, at.side, at.state.variables
    effects = side.program.effects.of(instruction)
    places = {id_: at.place(id_) for id_ in ids if _is_followed(at, id_, form.name)}
    args = [x for id_ in ids for x in _arguments(at, instruction, id_, places.get(id_), effects)]
    args += [side.declarations.type(type_) for type_ in instruction.ids[: form.has_type]]
    regions = tuple(place.region for place in map(places.get, ids) if isinstance(place, Shared))
    qualifiers = side.declarations.qualifiers(instruction.result)
    data = form.key, form.extended and form.extended.set_name, qualifiers, regions
    if form.name == "OpImageTexelPointer":
        layout = side.program.layouts.pointee(instruction.ids[0])
        return Shared(_IMAGES, terms.term(UNKNOWN, OPAQUE, args, data), layout)
    writes_outside = effects.writes and (regions or not places)
    if is_ordered or writes_outside or effects.traits & (VOLATILE | CHANGES_INVOCATIONS):
        whole = at.event(instruction, args, data)
        if effects.traits & CHANGES_INVOCATIONS:
            variables[INVOCATIONS] = whole
    else:
        if form.name not in _ONLY_ADDRESSES:
            args += [at.accesses.memory(variables, region) for region in regions]
        if effects.reads and not places:  # an image, which may be a view of a buffer
            args += [variables[WORLD], variables[DEVICE]]
        is_convergent = effects.traits & CONVERGENT
        whole = at.point(args, data) if is_convergent else terms.term(UNKNOWN, OPAQUE, args, data)
        if effects.traits & MAY_BE_UNDEFINED or places:
            at.note_hazards(terms.term("invalid", BOOL, (whole,)))
    for number, id_ in enumerate(ids):
        if effects.writes and isinstance(place := places.get(id_), Local):
            _overwrite(at, place, whole, number)
            at.note_write(instruction, place)
    if not form.has_type or side.module.types.opcode(instruction.ids[0]) == "OpTypeVoid":
        return None
    return numbered(side.declarations.layout(instruction.ids[0]), partial(terms.part, whole))


def _is_followed(at: Cursor, id_: int, opcode: str) -> bool:
    """Whether an operand is a pointer that the instruction may go through."""
    module = at.side.module
    if "Pointer" not in module.types.opcode(module.type_of(id_)):
        return False
    return type(at.value(id_)) is not Term or not opcode.startswith(("OpConvert", "OpBitcast"))


def _arguments(
    at: Cursor, instruction: Instruction, id_: int, place: Local | Shared | None, effects: Effects
) -> list[Term]:
    """An operand as terms, with its type. A pointer to a variable gives what that holds."""
    module, type_term = at.side.module, at.side.declarations.type
    form, type_ = module.definitions[id_].form, module.type_of(id_)
    if form.name.startswith("OpType"):
        return [type_term(id_)]
    if form.name == "OpString":
        return [at.terms.symbol(OPAQUE, form.key)]
    if not type_ or form.name == "OpFunction":
        raise Stop(Doubt.NOT_MODELLED, instruction.form.operation)
    if place is None:
        return [type_term(type_), *terms_of(at.operand(id_))]
    described = [type_term(type_), type_term(module.types.pointee(type_))]
    if isinstance(place, Shared):
        return [*described, place.address, at.terms.symbol(OPAQUE, _strides(place.layout))]
    if not effects.reads:
        raise Stop(Doubt.NOT_MODELLED, "a pointer that is used as a value")
    at.note_read(instruction, place)
    return [*described, *terms_of(at.accesses.load(at.state.variables, place))]


def _overwrite(at: Cursor, place: Local, whole: Term, operand: int) -> None:
    """Fills a variable with more results of the instruction."""
    numbers, old = count(), at.accesses.load(at.state.variables, place)
    new = mapped(lambda x: at.terms.part(whole, x.width, (operand, next(numbers))), old)
    at.accesses.store(at.state.variables, place, new)


def _strides(layout: Layout) -> tuple[int, ...]:
    """The layout of a matrix, which its type does not tell."""
    return (layout.stride, *_strides(layout.element)) if isinstance(layout, Repeated) else ()
