"""Pointers, and the loads, stores and atomics that go through them."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from spvdiff.prove.ir.code import (
    ANYWHERE,
    BINDING,
    DEVICE,
    INPUTS,
    Access,
    Address,
    ImageType,
    Index,
    Storage,
    Trait,
    Value,
    Variable,
)
from spvdiff.prove.ir.layouts import DESCRIPTOR_STRIDE, Record, Repeated, Scalar, leaves
from spvdiff.prove.ir.types import BOOL, I8, I32, Malformed, Obstacle, OverBudget
from spvdiff.prove.lower import built_ins, matrices, qualifiers
from spvdiff.prove.lower.builder import Scalars
from spvdiff.prove.lower.composites import bitcast, pick
from spvdiff.prove.lower.context import Context, Descriptor, Handler, Item, Pointer, Site, require
from spvdiff.prove.lower.declarations import Decorations
from spvdiff.prove.lower.variables import built_in_at
from spvdiff.spirv import types
from spvdiff.spirv.instruction import Literal, Operand

_BYTES = Repeated(Scalar(I8), 0, 1, is_array=True)
_IN_DEVICE_MEMORY = Variable(DEVICE, Storage.BUFFER, _BYTES, may_alias=True)
_ANYWHERE = Variable(ANYWHERE, Storage.BUFFER, _BYTES, may_alias=True)
_SHARED = (Storage.BUFFER, Storage.IMAGE)
_WITH_OPERANDS = ("Alignment", "MaxByteOffset", "FuncParamAttr", "InputAttachmentIndex")
_ORDERING = 0x1E | 0xE000  # the bits of memory semantics that order, and that make volatile
_LONGEST_COPY = 1 << 12  # bytes


class Atomic(NamedTuple):
    """The details of the intrinsic `atomic`."""

    operation: str
    order: Hashable  # its scope and semantics
    image: ImageType | None


def qualified(context: Context, pointer: Pointer, decorations: Decorations) -> Pointer:
    """A pointer with the qualifiers of a variable, a parameter, a member or a result."""
    added = set[Hashable](decorations.keys() & qualifiers.OF_MEMORY)
    for name in _WITH_OPERANDS:
        if name in decorations:
            added.add((name, *map(context.source.declarations.operand_key, decorations[name])))
    if "Restrict" in added:  # which holds within one function
        added.add(("Restrict", context.function))
    return pointer._replace(qualifiers=pointer.qualifiers | added) if added else pointer


def to_variable(context: Context, variable: Variable, id_: int) -> Pointer:
    """The pointer that a variable's id is."""
    declarations = context.source.declarations
    held = context.source.module.types.pointee(context.type_of(id_))
    pointer = Pointer(Address(variable, variable.offset), variable.layout, held)
    allowed = qualifiers.OF_MEMORY | qualifiers.OF_PLACES | qualifiers.OF_INTERFACES | {"Offset"}
    return qualified(context, pointer, declarations.decorations(id_, allowed))


def from_address(context: Context, address: Value, type_: int) -> Pointer:
    """The pointer of a type that a number stands for."""
    pointer = context.source.module.types[type_]
    require(isinstance(pointer, types.Pointer))
    assert isinstance(pointer, types.Pointer)
    variable = _IN_DEVICE_MEMORY if pointer.storage == "PhysicalStorageBuffer" else _ANYWHERE
    layout = context.source.declarations.layout(pointer.pointee)
    return Pointer(Address(variable, 0, (Index(address, 1),)), layout, pointer.pointee)


def pointer_at(site: Site, id_: int) -> Pointer:
    item = site.context.item(id_)
    if isinstance(item, Pointer):
        return item
    return from_address(site.context, site.context.scalar(id_), site.context.type_of(id_))


def _storage(site: Site, pointer_type: int) -> str:
    pointer = site.source.module.types[pointer_type]
    return pointer.storage if isinstance(pointer, types.Pointer) else ""


def _indexed(pointer: Pointer, index: Value, stride: int, count: int) -> Address:
    address = pointer.address
    if index.bits is not None:
        return address._replace(offset=address.offset + index.type.signed(index.bits) * stride)
    return address._replace(indexes=(*address.indexes, Index(index, stride, count)))


def _access_chain(site: Site) -> Pointer:
    context, (base, *indexes) = site.context, site.ids
    pointer = pointer_at(site, base)
    if "Ptr" in site.name:
        require(indexes)
        element = context.scalar(indexes.pop(0), "int")
        if element.bits != 0:
            if not site.source.is_kernel and pointer.address.variable.region != DEVICE:
                raise Obstacle("OpPtrAccessChain on a variable pointer")
            stride = site.source.declarations.pointer_stride(context.type_of(base))
            pointer = pointer._replace(address=_indexed(pointer, element, stride, 0))
    for id_ in indexes:
        pointer = _step(site, pointer, id_)
    require(site.source.module.types.pointee(site.type) == pointer.type)
    require(_storage(site, site.type) == _storage(site, context.type_of(base)))
    return pointer


def _step(site: Site, pointer: Pointer, id_: int) -> Pointer:
    """The pointer to the part of a composite that an index selects."""
    context, declarations, layout = site.context, site.source.declarations, pointer.layout
    index = context.scalar(id_, "int")
    if matrices.is_matrix(site, pointer.type):
        element = site.source.module.declarations[pointer.type].ids[0]
        return pointer._replace(component=(index, pointer.type), type=element)
    require(not isinstance(layout, Scalar))
    if isinstance(layout, Record):
        number = site.source.module.constants.integer(id_)
        member = declarations.part(pointer.type, -1 if number is None else number)
        offset, part = layout.part(number or 0)
        address = pointer.address._replace(offset=pointer.address.offset + offset)
        stated = declarations.decorations((pointer.type, number or 0))
        return qualified(
            context, pointer._replace(address=address, layout=part, type=member), stated
        )
    assert isinstance(layout, Repeated)
    if layout.stride == DESCRIPTOR_STRIDE:
        pointer = pointer._replace(element=site.b.resize(index, I32))
        stated = declarations.decorations(id_)
        pointer = qualified(context, pointer, {n: stated[n] for n in stated if n == "NonUniform"})
    if pointer.address.variable.region not in (DEVICE, ANYWHERE) and not (
        site.source.is_kernel and pointer.address.variable.storage is not Storage.LOCAL
    ):
        pointer = pointer._replace(bounds=(*pointer.bounds, (index, _count(site, pointer, layout))))
    return pointer._replace(
        address=_indexed(pointer, index, layout.stride, layout.count),
        layout=layout.element,
        type=declarations.part(pointer.type, 0),
    )


def _count(site: Site, pointer: Pointer, array: Repeated) -> Value:
    """How many elements the array that a pointer points to has."""
    if array.count:
        return site.b.number(I32, array.count)
    if array.length:
        return site.context.scalar(array.length, "int")
    return site.b.intrinsic("length", [I32], details=array.stride, address=pointer.address)[0]


def _array_length(site: Site) -> Scalars:
    pointer = pointer_at(site, site.operands(1)[0])
    require(
        isinstance(pointer.layout, Record) and int(site.literals[0]) == pointer.layout.count - 1
    )
    assert isinstance(pointer.layout, Record)
    offset, array = pointer.layout.part(-1)
    require(isinstance(array, Repeated) and not array.count and not array.length)
    assert isinstance(array, Repeated)
    site.context.check_bounds(pointer)
    use_descriptor(site, pointer.address.variable, pointer.element, pointer.qualifiers, site.ids[0])
    start = pointer._replace(
        address=pointer.address._replace(offset=pointer.address.offset + offset)
    )
    b, count = site.b, _count(site, start, array)
    if array.stride > 1:  # a binding's range is at most 4 GiB
        count = b.both(count, I32.sign - 1)
    return [b.resize(count, b.result)]


def use_descriptor(
    site: Site, variable: Variable, element: Value | None, stated: frozenset[Hashable], id_: int
) -> None:
    """State what the use of a descriptor relies on. `id_` is the operand that leads to it."""
    if not element:
        return
    b, name = site.b, variable.name
    b.assume(f"the descriptor {name} is bound", [element], ("bound", variable.region))
    if element.bits is None and "NonUniform" not in site.source.declarations.decorations(id_):
        reason = f"the index into {name}, which lacks NonUniform, is uniform"
        b.assume(reason, [element], ("uniform", variable.region), is_convergent=True)
        # Drivers also heed a NonUniform that stands earlier than the specification asks.
        if "NonUniform" not in stated:
            b.assume(reason, [element], ("unmarked", variable.region), is_convergent=True)


def memory_order(site: Site, operands: Sequence[Operand]) -> tuple[Hashable, int]:
    """What memory operands say of an access: how it is ordered, if it is, and its alignment."""
    words = [operand.text for operand in operands if isinstance(operand, Literal)]
    numbers = [int(word) for word in words if word.isdigit()]
    names = [name for word in words if not word.isdigit() for name in word.split("|")]
    ordering = [name for name in qualifiers.MEMORY_OPERANDS.known(names) if name != "Aligned"]
    scopes = [site.source.declarations.operand_key(x) for x in operands if isinstance(x, int)]
    require(all(number.bit_count() == 1 for number in numbers))
    return (*ordering, *scopes) or None, max(numbers, default=0)


def _prepare(site: Site, pointer: Pointer, id_: int, *, writes: bool) -> list[frozenset[Hashable]]:
    """State when an access is undefined. Returns the qualifiers of each of its scalars."""
    b, variable, scalars = site.b, pointer.address.variable, leaves(pointer.layout)
    site.context.check_bounds(pointer)
    use_descriptor(site, variable, pointer.element, pointer.qualifiers, id_)
    if writes and variable.storage is Storage.CONSTANT:
        raise Malformed("a store to read-only memory")
    inner = site.source.declarations.member_qualifiers(pointer.type) if pointer.type else ()
    stated = [pointer.qualifiers | names for names in inner] or [pointer.qualifiers] * len(scalars)
    forbidden = ("NonWritable", "Constant") if writes else ("NonReadable",)
    for name in forbidden:
        if any(name in names for names in set(stated)):
            b.check(b.number(BOOL, 1), f"an access to memory that is declared {name}")
    may_be_coherent = site.source.setting.has_coherence and variable.storage in _SHARED
    for (offset, scalar), names in (
        zip(scalars, stated, strict=True) if variable.may_alias or may_be_coherent else ()
    ):
        address = pointer.address._replace(offset=pointer.address.offset + offset)
        if may_be_coherent and names.isdisjoint(("Coherent", "Volatile")):
            reason = f"{variable.name or 'a buffer reference'} need not be coherent"
            b.assume(reason, key="incoherent", address=address)
        if variable.may_alias and (variable.region[0] != BINDING):
            b.assume("a pointer points to memory", key=("valid", scalar.extent), address=address)
        for promise in names if variable.may_alias else ():
            if isinstance(promise, tuple):
                b.assume(f"what {promise[0]} promises holds", key=promise, address=address)
    return stated


def _order(
    site: Site, id_: int, stated: Iterable[frozenset[Hashable]], order: Hashable
) -> Hashable:
    is_volatile = any("Volatile" in names for names in set(stated))
    if not order and (is_volatile or (id_ and site.source.effects.memory.is_volatile(id_))):
        return ("Volatile",)
    return order


def _relaxed(site: Site, scalars: Scalars, stated: Sequence[frozenset[Hashable]]) -> Scalars:
    pairs = zip(scalars, stated, strict=True)
    return [site.context.relaxed([x])[0] if "RelaxedPrecision" in q else x for x, q in pairs]


def load(site: Site, pointer: Pointer, id_: int = 0, order: Hashable = None) -> Scalars:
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
    results, offsets = [b.value(scalar.type) for _, scalar in scalars], [at for at, _ in scalars]
    if results:
        b.emit(Access(b.origin, results, (), offsets, order, address=address))
    if (given := site.source.setting.given) and not address.indexes:
        places = ((address.variable.region, address.offset + at) for at in offsets)
        if address.variable.storage is Storage.CONSTANT:
            pairs = zip(results, places, strict=True)
            results = [b.bits(x.type, given[place]) if place in given else x for x, place in pairs]
    return _relaxed(site, results, stated)


def store(
    site: Site, pointer: Pointer, scalars: Scalars, id_: int = 0, order: Hashable = None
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


def _accessed(site: Site, number: int, first_operand: int) -> tuple[Pointer, int, Hashable]:
    """The pointer that is one of the operands, with its id and the order of the access."""
    id_ = site.ids[number]
    pointer = pointer_at(site, id_)
    order, alignment = memory_order(site, site.instruction.typed_operands[first_operand:])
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
    require(pointer.type == site.context.type_of(site.ids[1]))
    store(site, pointer, site.context.scalars(site.ids[1]), id_, order)


def _copy(site: Site) -> None:
    is_sized = site.name.endswith("Sized")
    (target, target_id, order), (source, source_id, _) = (
        _accessed(site, n, 2 + is_sized) for n in (0, 1)
    )
    if is_sized:
        size = site.context.scalar(site.ids[2], "int").bits
        if size is None:
            raise Obstacle("a copy of a size that is not constant")
        if size > _LONGEST_COPY:
            raise OverBudget(f"a copy of {size:,} bytes")
        data = Repeated(Scalar(I8), size, 1, is_array=True)
        target, source = (pointer._replace(layout=data, type=0) for pointer in (target, source))
    require(target.type == source.type)
    store(site, target, load(site, source, source_id, order), target_id, order)


def _matrix_access(site: Site) -> Scalars:
    pointer, id_, order = _accessed(site, 0, 4)
    stated = _prepare(site, pointer, id_, writes=not site.type)
    order = _order(site, id_, stated, order)
    return matrices.access(site, pointer.address, pointer.layout.extent, order)


def _cast(site: Site) -> Item:
    """Lower a conversion that may be from or to a pointer."""
    context, (id_,) = site.context, site.operands(1)
    item, pointee = context.item(id_), site.source.module.types.pointee(site.type)
    if pointee and isinstance(item, Pointer):
        if not site.source.is_kernel and item.address.variable.region != DEVICE:
            raise Obstacle("a cast of a logical pointer")
        return item._replace(layout=site.source.declarations.layout(pointee), type=pointee)
    if site.name == "OpBitcast":
        return bitcast(site)
    return [site.b.resize(context.scalar(id_, "int"), site.b.result)]


def _compare_pointers(site: Site) -> Scalars:
    are_equal = site.b.equal(*map(site.context.scalar, site.operands(2)))
    return [are_equal if site.name == "OpPtrEqual" else site.b.negate(are_equal)]


_ATOMICS = {
    **{
        f"OpAtomic{n}": n.lower()
        for n in ["Load", "Store", "Exchange", "And", "Or", "Xor", "SMin", "UMin", "SMax", "UMax"]
    },
    **{f"OpAtomic{name}EXT": name.lower() for name in ("FAdd", "FMin", "FMax")},
    **{f"OpAtomicI{name}": "add" for name in ("Add", "Sub", "Increment", "Decrement")},
    "OpAtomicCompareExchange": "compare and exchange",
}


def _atomic(site: Site) -> Scalars:
    b, context, (id_, scope, *rest) = site.b, site.context, site.ids
    count = 2 if "Compare" in site.name else 1
    semantics, operands = rest[:count], rest[count:]
    pointer = pointer_at(site, id_)
    if not isinstance(pointer.layout, Scalar) or pointer.component:
        raise Obstacle(f"{site.name} of something else than a scalar")
    type_ = pointer.layout.type
    require(
        site.type in (0, pointer.type) and all(context.type_of(x) == pointer.type for x in operands)
    )
    is_generic = site.name in ("OpAtomicLoad", "OpAtomicStore", "OpAtomicExchange")
    require(type_.kind == ("float" if site.name.endswith("EXT") else "int") or is_generic)
    values = [context.scalar(operand) for operand in operands]
    if site.name.endswith("crement"):
        values = [b.number(type_, 1)]
    if site.name.endswith(("Sub", "Decrement")):
        values = [b.sub(0, values[0])]
    coherent = pointer._replace(qualifiers=pointer.qualifiers | {"Coherent"})
    stated = _prepare(site, coherent, id_, writes=site.name != "OpAtomicLoad")
    masks = [context.scalar(mask, "int").bits for mask in semantics]
    reach = context.scalar(scope, "int").bits
    if reach is None or None in masks:
        raise Obstacle("a scope or memory semantics that are not constant")
    if pointer.address.variable.storage is Storage.WORKGROUP and reach in (1, 5):
        reach = 2  # none but the workgroup can see it
    is_relaxed = not any((mask or 0) & _ORDERING for mask in masks) and "Volatile" not in stated[0]
    texel = pointer.texel
    details = Atomic(
        _ATOMICS[site.name], (reach, *(() if is_relaxed else masks)), texel and texel.image
    )
    traits = Trait.READS | Trait.WRITES if is_relaxed else Trait.ORDERED
    labels = [*(texel.labels if texel else ()), *["value"] * len(values)]
    args = [*(texel.args if texel else ()), *values]
    results = b.intrinsic(
        "atomic", [type_], args, details, traits, labels=labels, address=pointer.address
    )
    return results if site.type else []


MEMORY: dict[str, Handler] = {
    "OpLoad": _load,
    "OpStore": _store,
    **dict.fromkeys(("OpCopyMemory", "OpCopyMemorySized"), _copy),
    **{f"Op{a}{b}AccessChain": _access_chain for a in ("", "InBounds") for b in ("", "Ptr")},
    "OpArrayLength": _array_length,
    **dict.fromkeys(("OpPtrEqual", "OpPtrNotEqual"), _compare_pointers),
    **dict.fromkeys(("OpBitcast", "OpConvertUToPtr", "OpConvertPtrToU"), _cast),
    **dict.fromkeys(("OpPtrCastToGeneric", "OpGenericCastToPtr"), _cast),
    **dict.fromkeys(_ATOMICS, _atomic),
    **dict.fromkeys(("OpCooperativeMatrixLoadKHR", "OpCooperativeMatrixStoreKHR"), _matrix_access),
    "OpCooperativeMatrixLengthKHR": matrices.length,
}
