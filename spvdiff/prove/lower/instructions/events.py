"""The instructions whose effects are results in an order, and those that have no model."""

from collections.abc import Hashable

from spvdiff.analysis.effects import (
    CHANGES_INVOCATIONS,
    CONVERGENT,
    MAY_BE_UNDEFINED,
    VOLATILE,
)
from spvdiff.prove.ir.code import Access, Address, Label, Storage, Trait, Value
from spvdiff.prove.ir.layouts import Layout, Repeated, leaves
from spvdiff.prove.ir.types import BOOL, I32, Malformed, Obstacle
from spvdiff.prove.lower.builder import Scalars
from spvdiff.prove.lower.context import Descriptor, Handler, PointerValue, Site, require
from spvdiff.prove.lower.instructions.images import token
from spvdiff.prove.lower.instructions.memory import load, store
from spvdiff.prove.lower.instructions.pointers import pointer_at, use_descriptor
from spvdiff.prove.lower.interface import live_outputs

VERTEX, END_OF_PRIMITIVE = "vertex", "end of primitive"
_TRACE = "structure flags mask offset stride miss origin tmin direction tmax payload"
# Each with its title, and the names of its operands.
_EVENTS = {
    "OpTraceRayKHR": ("trace", _TRACE),
    "OpExecuteCallableKHR": ("call of a callable shader", "index data"),
    "OpReportIntersectionKHR": ("report of an intersection", "t kind"),
    "OpIgnoreIntersectionKHR": ("intersection ignored", ""),
    "OpTerminateRayKHR": ("ray terminated", ""),
    "OpEmitMeshTasksEXT": ("launch of mesh shaders", "x y z"),
    "OpSetMeshOutputsEXT": ("size of the mesh", "vertices primitives"),
}
_MEANINGFUL_BITS = {"mask": 0xFF, "offset": 0xF, "stride": 0xF, "miss": 0xFFFF}
_REGROUPING = Trait.ORDERED | Trait.REGROUPS
# They use variables that no operand points to.
_WITH_HIDDEN_OPERANDS = ("OpTraceNV", "OpTraceMotionNV", "OpExecuteCallableNV")
_ONLY_WRITING = ("OpRayQueryInitializeKHR",)
# They make up a function's structure, and may not stand among the other code of a block.
_STRUCTURAL = (
    *("OpFunction", "OpFunctionParameter", "OpFunctionEnd", "OpLabel", "OpPhi", "OpVariable"),
    *("OpSelectionMerge", "OpLoopMerge", "OpBranch", "OpBranchConditional", "OpSwitch"),
    *("OpReturn", "OpReturnValue"),
)


def _labelled(name: str, scalars: Scalars) -> list[str]:
    return [f"{name}[{n}]" for n in range(len(scalars))] if scalars[1:] else [name]


def _event(site: Site) -> Scalars:
    """Lower an event. A payload is handed to another shader, which fills it anew."""
    b, (title, names) = site.b, _EVENTS[site.name]
    args, labels, payload = list[Value](), list[str](), None
    for name, id_ in zip(names.split(), site.ids, strict=False):
        item = site.context.item(id_)
        if name in ("payload", "data"):
            payload = pointer_at(site, id_)
            scalars = load(site, payload)
        elif isinstance(item, Descriptor):
            scalars = [token(site, item, id_)]
        else:
            scalars = site.vector(id_)
        if name in _MEANINGFUL_BITS:
            scalars = [b.both(scalars[0], _MEANINGFUL_BITS[name])]
        args += scalars
        labels += _labelled(name, scalars)
    has_payload = len(site.ids) > len(names.split())
    returned = [scalar.type for _, scalar in leaves(payload.layout)] if payload else site.types
    traits = Trait.ORDERED if site.name == "OpSetMeshOutputsEXT" else _REGROUPING
    title += " with a payload" if has_payload else ""
    results = b.intrinsic("event", returned, args, title, traits, labels=labels)
    if payload:
        store(site, payload, results)
        return []
    return results


def _emit(site: Site) -> None:
    """Lower the emit of a vertex, which takes the outputs and leaves them undefined."""
    b, outputs = site.b, sorted(live_outputs(site.source), key=lambda slot: slot.offset)
    args = [*map(site.context.scalar, site.ids)]
    labels: list[Label] = ["stream"] * len(args)
    for slot in outputs:
        address, type_ = Address(slot.variable, slot.offset), slot.scalar.type
        args.append(b.load(type_, address))
        b.emit(Access(b.origin, (), [b.undefined(type_)], [0], address=address))
        labels.append(slot.offset)
    b.intrinsic("event", (), args, VERTEX, Trait.ORDERED, labels=labels)


def _end_primitive(site: Site) -> None:
    if "OutputPoints" not in site.source.modes:  # where each vertex is a primitive anyway
        args, labels = [*map(site.context.scalar, site.ids)], ["stream"] * len(site.ids)
        site.b.intrinsic("event", (), args, END_OF_PRIMITIVE, Trait.ORDERED, labels=labels)


def print_values(site: Site) -> None:
    require(site.ids and site.ids[0] in site.source.module.declarations)
    text = site.source.module.declarations[site.ids[0]].form.key.partition(" OpString ")[2]
    args, labels = list[Value](), list[str]()
    for n, id_ in enumerate(site.ids[1:], 1):
        scalars = site.vector(id_)
        args += scalars
        labels += _labelled(f"argument {n}", scalars)
    site.b.intrinsic("event", (), args, f"print of {text}", Trait.ORDERED, labels=labels)


def _plain(name: str, traits: Trait) -> Handler:
    return lambda site: site.b.intrinsic(name, site.types, traits=traits)


def without_model(site: Site) -> Scalars:
    """Lower an instruction to an intrinsic that has all the effects which it may have."""
    b, source, instruction = site.b, site.source, site.instruction
    if site.name in _WITH_HIDDEN_OPERANDS or source.module.types.pointee(site.type):
        raise Obstacle(site.name)
    effects, form = source.effects.of(instruction), instruction.form
    details: list[Hashable] = [form.key, form.extended and form.extended.set_name, b.mode]
    if site.type:
        details.append(source.declarations.digest(site.type))
    details += sorted(site.decorations.keys() - {"NonUniform", "RelaxedPrecision"})
    args, variables, is_outside = list[Value](), list[PointerValue](), False
    for id_ in site.ids:
        operand, shape, pointer = _operand(site, id_)
        args += operand
        details.append(shape)
        if pointer and pointer.address.variable.storage is Storage.LOCAL:
            variables.append(pointer)
        else:
            is_outside = is_outside or bool(pointer)
    traits = Trait.NONE
    if effects.traits & VOLATILE or (effects.writes and (is_outside or not variables)):
        traits |= Trait.ORDERED
    elif is_outside or (effects.reads and not variables):
        traits |= Trait.READS_ANYTHING
    if effects.traits & CHANGES_INVOCATIONS:
        traits |= _REGROUPING
    if effects.traits & CONVERGENT:
        traits |= Trait.CONVERGENT
    written = variables if effects.writes else []
    kinds = [[scalar.type for _, scalar in leaves(pointer.layout)] for pointer in written]
    # The last result stands for the instruction itself.
    types = [*site.types, *(type_ for each in kinds for type_ in each), I32]
    *results, whole = b.intrinsic(site.name, types, args, tuple(details), traits)
    if effects.traits & MAY_BE_UNDEFINED or variables or is_outside:
        b.assume(f"{site.name} is defined", [whole], "defined")
    start = len(site.types)
    for pointer, each in zip(written, kinds, strict=True):
        store(site, pointer, results[start : start + len(each)])
        start += len(each)
    return results[: len(site.types)]


def _operand(site: Site, id_: int) -> tuple[Scalars, Hashable, PointerValue | None]:
    """An operand as arguments, with what else describes it, and the pointer if it is one.

    A pointer to a local variable gives what that holds.
    """
    module, digest = site.source.module, site.source.declarations.digest
    form = module.definitions[id_].form
    if form.name.startswith("OpType") or form.name == "OpString":
        return [], digest(id_), None
    if not form.has_type or form.name == "OpFunction":
        raise Obstacle(site.name)
    item, type_ = site.context.item(id_), module.type_of(id_)
    if isinstance(item, Descriptor):
        return [token(site, item, id_)], digest(type_), None
    if not module.types.pointee(type_):
        return site.context.scalars(id_), digest(type_), None
    pointer = pointer_at(site, id_)
    address = pointer.address
    if address.variable.storage is Storage.OUTPUT or pointer.texel or pointer.component:
        raise Obstacle(f"{site.name} through a pointer")
    if address.variable.storage is Storage.LOCAL:
        return [] if site.name in _ONLY_WRITING else load(site, pointer), digest(type_), pointer
    site.context.check_bounds(pointer)
    use_descriptor(site, address.variable, pointer.element, pointer.qualifiers, id_)
    place = site.b.intrinsic("place", [I32], address=address)
    return place, (digest(type_), _strides(pointer.layout), pointer.qualifiers), pointer


def _strides(layout: Layout) -> tuple[int, ...]:
    """The layout of a matrix, which its type does not tell."""
    return (layout.stride, *_strides(layout.element)) if isinstance(layout, Repeated) else ()


def _assume_true(site: Site) -> None:
    condition = site.context.scalar(site.ids[0], "bool")
    site.b.check(site.b.negate(condition), "an assumption that fails")


def _unreachable(site: Site) -> None:
    site.b.check(site.b.number(BOOL, 1), "unreachable code")


def _misplaced(site: Site) -> None:
    raise Malformed("it is out of place")


EVENTS: dict[str, Handler] = {
    **dict.fromkeys(_EVENTS, _event),
    **dict.fromkeys(("OpEmitVertex", "OpEmitStreamVertex"), _emit),
    **dict.fromkeys(("OpEndPrimitive", "OpEndStreamPrimitive"), _end_primitive),
    **dict.fromkeys(("OpKill", "OpTerminateInvocation"), _plain("discard", _REGROUPING)),
    "OpDemoteToHelperInvocation": _plain("demote", _REGROUPING),
    "OpIsHelperInvocationEXT": _plain("is helper", Trait.ORDERED),
    "OpBeginInvocationInterlockEXT": _plain("begin interlock", Trait.ORDERED | Trait.CONVERGENT),
    "OpEndInvocationInterlockEXT": _plain("end interlock", Trait.ORDERED | Trait.CONVERGENT),
    "OpAssumeTrueKHR": _assume_true,
    "OpUnreachable": _unreachable,
    "OpNop": lambda site: None,
    **dict.fromkeys(_STRUCTURAL, _misplaced),
}
