"""Loads, stores, copies and atomics."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from spvdiff.prove.ir.code import (
    BINDING,
    INPUTS,
    WORKGROUP,
    Access,
    ImageType,
    Storage,
    Trait,
    Value,
)
from spvdiff.prove.ir.layouts import Record, Repeated, ScalarLayout, leaves
from spvdiff.prove.ir.types import BOOL, I8, I32, Malformed, Obstacle, OverBudget
from spvdiff.prove.lower import qualifiers
from spvdiff.prove.lower.builder import Scalars
from spvdiff.prove.lower.context import (
    Descriptor,
    Handler,
    Item,
    PointerValue,
    Site,
    expect,
    require,
)
from spvdiff.prove.lower.instructions import built_ins, matrices
from spvdiff.prove.lower.instructions.composites import pick
from spvdiff.prove.lower.instructions.pointers import (
    element_count,
    from_address,
    pointer_at,
    qualified,
    use_descriptor,
)
from spvdiff.prove.lower.variables import built_in_at
from spvdiff.spirv import types
from spvdiff.spirv.instruction import Literal, Operand
from spvdiff.spirv.opcodes import COOPERATIVE_MATRIX_ACCESSES, MEMORY_COPIES

_SHARED = (Storage.BUFFER, Storage.IMAGE)
_ORDERING = 0x1E | 0xE000  # the bits of memory semantics that order, and that make volatile
_LONGEST_COPY = 1 << 12  # bytes


class Atomic(NamedTuple):
    """The details of the intrinsic `atomic`."""

    operation: str
    order: Hashable  # its scope and semantics
    image: ImageType | None


def _array_length(site: Site) -> Scalars:
    pointer = pointer_at(site, site.operands(1)[0])
    block = expect(Record, pointer.layout)
    require(int(site.literals[0]) == block.count - 1)
    offset, last = block.part(-1)
    array = expect(Repeated, last)
    require(not array.count and not array.length)
    site.context.check_bounds(pointer)
    use_descriptor(site, pointer.address.variable, pointer.element, pointer.qualifiers, site.ids[0])
    start = pointer._replace(address=pointer.address.moved(offset))
    b, count = site.b, element_count(site, start, array)
    if array.stride > 1:  # a binding's range is at most 4 GiB
        count = b.both(count, I32.sign - 1)
    return [b.resize(count, b.result)]


def _memory_order(site: Site, operands: Sequence[Operand]) -> tuple[Hashable, int]:
    """What memory operands say of an access: how it is ordered, if it is, and its alignment."""
    words = [operand.text for operand in operands if isinstance(operand, Literal)]
    numbers = [int(word) for word in words if word.isdigit()]
    names = [name for word in words if not word.isdigit() for name in word.split("|")]
    ordering = [name for name in qualifiers.MEMORY_OPERANDS.known(names) if name != "Aligned"]
    scopes = [site.source.declarations.operand_key(x) for x in operands if isinstance(x, int)]
    require(all(number.bit_count() == 1 for number in numbers))
    return (*ordering, *scopes) or None, max(numbers, default=0)


def _prepare(
    site: Site, pointer: PointerValue, id_: int, *, writes: bool
) -> list[frozenset[Hashable]]:
    """State when an access is undefined. Returns the qualifiers of each of its scalars."""
    b, variable, scalars = site.b, pointer.address.variable, leaves(pointer.layout)
    site.context.check_bounds(pointer)
    use_descriptor(site, variable, pointer.element, pointer.qualifiers, id_)
    if writes and variable.storage is Storage.CONSTANT:
        raise Malformed("a store to read-only memory")
    stated = [pointer.qualifiers] * len(scalars)
    if inner := pointer.type and site.source.declarations.member_qualifiers(pointer.type):
        stated = [pointer.qualifiers | names for names in inner]
    forbidden: tuple[str, ...] = ("NonWritable", "Constant") if writes else ("NonReadable",)
    if variable.storage is Storage.LOCAL and not site.source.is_kernel:
        forbidden = ()  # spirv-opt turns the initializer of such a variable into a store
    for name in forbidden:
        if _any_has(stated, name):
            b.check(b.number(BOOL, 1), f"an access to memory that is declared {name}")
    if variable.storage is Storage.LOCAL and site.source.is_kernel and not _is_bounded(pointer):
        extents = "inside", variable.layout.extent, pointer.layout.extent
        b.assume("a pointer stays within its variable", key=extents, address=pointer.address)
    may_be_coherent = site.source.setting.has_coherence and variable.storage in _SHARED
    if not may_be_coherent and not variable.may_alias:
        return stated
    for (offset, scalar), names in zip(scalars, stated, strict=True):
        address = pointer.address.moved(offset)
        if may_be_coherent and names.isdisjoint(("Coherent", "Volatile")):
            reason = f"{variable.name or 'a buffer reference'} need not be coherent"
            b.assume(reason, key="incoherent", address=address, is_ordered=True)
        if variable.may_alias:
            site.context.rely_on_promises(names, address)
            if variable.region[0] != BINDING:
                key = "valid", scalar.extent
                b.assume("a pointer points to memory", key=key, address=address)
    return stated


def _is_bounded(pointer: PointerValue) -> bool:
    """Whether its indexes are checked, and the rest of its address is within its variable."""
    variable, offset, indexes = pointer.address
    last = offset + sum((count - 1) * stride for _, stride, count in indexes)
    is_inside = offset >= 0 and last + pointer.layout.extent <= variable.layout.extent
    return is_inside and all(index.count_ for index in indexes)


def _order(
    site: Site, id_: int, stated: Sequence[frozenset[Hashable]], order: Hashable
) -> Hashable:
    if order:
        return order
    if _any_has(stated, "Volatile") or (id_ and site.source.effects.memory.is_volatile(id_)):
        return ("Volatile",)
    return None


def _any_has(stated: Sequence[frozenset[Hashable]], name: str) -> bool:
    return any(stated) and any(name in names for names in set(stated))


def _relaxed(site: Site, scalars: Scalars, stated: Sequence[frozenset[Hashable]]) -> Scalars:
    if not _any_has(stated, "RelaxedPrecision"):
        return scalars
    pairs = zip(scalars, stated, strict=True)
    return [site.context.relaxed([x])[0] if "RelaxedPrecision" in q else x for x, q in pairs]


def load(site: Site, pointer: PointerValue, id_: int = 0, order: Hashable = None) -> Scalars:
    b, address = site.b, pointer.address
    if pointer.texel or address.variable.storage is Storage.IMAGE:
        raise Obstacle("a load of descriptors or texels as values")
    if pointer.component:
        whole = load(site, pointer._replace(component=None, type=0), id_, order)
        return [matrices.component(site, whole[0], *pointer.component)]
    stated, scalars = _prepare(site, pointer, id_, writes=False), leaves(pointer.layout)
    order = _order(site, id_, stated, order)
    if address.variable.region == INPUTS and not site.source.is_kernel and not order:
        name, within = built_in_at(address.offset)
        if formula := built_ins.FORMULAS.get(name or ""):
            type_ = scalars[0][1].type
            if address.indexes:
                (index, _, count), *_ = address.indexes
                return [pick(b, [formula(site, type_, n) for n in range(count)], index)]
            return [formula(site, type_, (within + at) // type_.size) for at, _ in scalars]
    given = {} if address.indexes or order else site.source.setting.given
    results, loaded, offsets = list[Value](), list[Value](), list[int]()
    for at, scalar in scalars:
        fixed = given.get((address.variable.region, address.offset + at)) if given else None
        if fixed and fixed[0] is scalar.type:
            results.append(b.bits(*fixed))
        else:
            results.append(b.value(scalar.type))
            loaded.append(results[-1])
            offsets.append(at)
    if loaded:
        b.emit(Access(b.origin, loaded, (), offsets, order, address=address))
    return _relaxed(site, results, stated)


def store(
    site: Site, pointer: PointerValue, scalars: Scalars, id_: int = 0, order: Hashable = None
) -> None:
    if pointer.texel or pointer.address.variable.storage is Storage.IMAGE:
        raise Obstacle("a store of descriptors or texels as values")
    if pointer.component:
        whole = pointer._replace(component=None, type=0)
        matrix = matrices.with_component(site, load(site, whole)[0], scalars[0], *pointer.component)
        return store(site, whole, [matrix], id_, order)
    stated, places = _prepare(site, pointer, id_, writes=True), leaves(pointer.layout)
    require([scalar.type for _, scalar in places] == [value.type for value in scalars])
    values, offsets = _relaxed(site, scalars, stated), [offset for offset, _ in places]
    order = _order(site, id_, stated, order)
    if values:
        site.b.emit(Access(site.b.origin, (), values, offsets, order, address=pointer.address))
    return None


def _accessed(site: Site, number: int, first_operand: int) -> tuple[PointerValue, int, Hashable]:
    """The pointer that is one of the operands, with its id and the order of the access."""
    id_ = site.ids[number]
    pointer = pointer_at(site, id_)
    if len(site.instruction.form.parts) <= first_operand:
        return pointer, id_, None
    order, alignment = _memory_order(site, site.instruction.typed_operands[first_operand:])
    if pointer.address.variable.may_alias:
        for power in range(1, alignment.bit_length()):
            site.b.assume("a pointer is aligned", key=("aligned", power), address=pointer.address)
    return pointer, id_, order


def _load(site: Site) -> Item:
    pointer, id_, order = _accessed(site, 0, 2)
    require(pointer.type == site.type)
    variable = pointer.address.variable
    if site.source.module.types.opcode(site.type) in qualifiers.DESCRIPTOR_TYPES:
        if variable.storage is not Storage.IMAGE:
            raise Obstacle("an image or a sampler that is kept in a variable")
        site.context.check_bounds(pointer)
        own = Descriptor(variable, pointer.element or site.b.number(I32, 0), pointer.qualifiers)
        is_combined = isinstance(site.source.module.types[site.type], types.SampledImage)
        return own._replace(sampler=own) if is_combined else own
    scalars = load(site, pointer, id_, order)
    if "RestrictPointer" in pointer.qualifiers and site.source.module.types.pointee(site.type):
        loaded = from_address(site.context, scalars[0], site.type)
        return qualified(site.context, loaded, {"Restrict": ()})
    return scalars


def _store(site: Site) -> None:
    pointer, id_, order = _accessed(site, 0, 2)
    require(site.source.may_stand_for(site.context.type_of(site.ids[1]), pointer.type))
    store(site, pointer, site.context.scalars(site.ids[1]), id_, order)


def _copy(site: Site) -> None:
    is_sized = site.name.endswith("Sized")
    first_operand = 3 if is_sized else 2
    target, target_id, order = _accessed(site, 0, first_operand)
    source, source_id, _ = _accessed(site, 1, first_operand)
    if is_sized:
        size = site.context.scalar(site.ids[2], "int").bits
        if size is None:
            raise Obstacle("a copy of a size that is not constant")
        if size > _LONGEST_COPY:
            raise OverBudget(f"a copy of {size:,} bytes")
        data = Repeated(ScalarLayout(I8), size, 1, is_array=True)
        target, source = (pointer._replace(layout=data, type=0) for pointer in (target, source))
    require(target.type == source.type)
    store(site, target, load(site, source, source_id, order), target_id, order)


def _matrix_access(site: Site) -> Scalars:
    pointer, id_, order = _accessed(site, 0, 4)
    stated = _prepare(site, pointer, id_, writes=not site.type)
    order = _order(site, id_, stated, order)
    return matrices.access(site, pointer.address, pointer.layout.extent, order)


_ATOMICS = {
    **{f"OpAtomic{name}": name.lower() for name in ("Load", "Store", "Exchange")},
    **{f"OpAtomic{name}": name.lower() for name in ("And", "Or", "Xor")},
    **{f"OpAtomic{name}": name.lower() for name in ("SMin", "UMin", "SMax", "UMax")},
    **{f"OpAtomic{name}EXT": name.lower() for name in ("FAdd", "FMin", "FMax")},
    **{f"OpAtomicI{name}": "add" for name in ("Add", "Sub", "Increment", "Decrement")},
    "OpAtomicCompareExchange": "compare and exchange",
}


def scopes_and_semantics(site: Site, ids: Sequence[int]) -> tuple[int, ...]:
    """The values of such operands."""
    values = [site.context.scalar(id_, "int") for id_ in ids]
    require(all(value.type is I32 for value in values))
    if any(value.bits is None for value in values):
        raise Obstacle("a scope or memory semantics that are not constant")
    return tuple(value.bits or 0 for value in values)


def _atomic(site: Site) -> Scalars:
    b, context, (id_, scope, *rest) = site.b, site.context, site.ids
    count = 2 if "Compare" in site.name else 1
    semantics, operands = rest[:count], rest[count:]
    pointer = pointer_at(site, id_)
    if not isinstance(pointer.layout, ScalarLayout) or pointer.component:
        raise Obstacle(f"{site.name} of something else than a scalar")
    type_ = pointer.layout.type
    require(site.type in (0, pointer.type))
    require(all(context.type_of(operand) == pointer.type for operand in operands))
    is_generic = site.name in ("OpAtomicLoad", "OpAtomicStore", "OpAtomicExchange")
    require(type_.kind == ("float" if site.name.endswith("EXT") else "int") or is_generic)
    values = [context.scalar(operand) for operand in operands]
    if site.name.endswith("crement"):
        values = [b.number(type_, 1)]
    if site.name.endswith(("Sub", "Decrement")):
        values = [b.sub(0, values[0])]
    coherent = pointer._replace(qualifiers=pointer.qualifiers | {"Coherent"})
    stated = _prepare(site, coherent, id_, writes=site.name != "OpAtomicLoad")
    reach, *masks = scopes_and_semantics(site, [scope, *semantics])
    if pointer.address.variable.storage is Storage.WORKGROUP and reach in (1, 5):
        reach = WORKGROUP  # none but the workgroup can see it
    is_relaxed = not any(mask & _ORDERING for mask in masks) and "Volatile" not in stated[0]
    texel = pointer.texel
    order = (reach,) if is_relaxed else (reach, *masks)
    details = Atomic(_ATOMICS[site.name], order, texel and texel.image)
    # The texels of images that may alias have no addresses in common.
    is_apart = not (texel and pointer.address.variable.may_alias)
    traits = Trait.ORDERED
    if is_relaxed and is_apart:
        traits = Trait.READS | Trait.WRITES | Trait.SIGNALS
    labels = [*(texel.labels if texel else ()), *["value"] * len(values)]
    args = [*(texel.args if texel else ()), *values]
    results = b.intrinsic(
        "atomic", [type_], args, details, traits, labels=labels, address=pointer.address
    )
    return results if site.type else []


MEMORY: dict[str, Handler] = {
    "OpLoad": _load,
    "OpStore": _store,
    **dict.fromkeys(MEMORY_COPIES, _copy),
    "OpArrayLength": _array_length,
    **dict.fromkeys(_ATOMICS, _atomic),
    **dict.fromkeys(COOPERATIVE_MATRIX_ACCESSES, _matrix_access),
    "OpCooperativeMatrixLengthKHR": matrices.length,
}
