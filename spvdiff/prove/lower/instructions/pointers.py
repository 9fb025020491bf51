"""Pointers: those of variables, access chains and casts, and the qualifiers that they carry."""

from collections.abc import Hashable

from spvdiff.prove.ir.code import (
    ANYWHERE,
    DEVICE,
    Address,
    Index,
    Storage,
    Value,
    Variable,
)
from spvdiff.prove.ir.layouts import DESCRIPTOR_STRIDE, Record, Repeated, ScalarLayout
from spvdiff.prove.ir.types import I8, I32, Obstacle
from spvdiff.prove.lower import qualifiers
from spvdiff.prove.lower.builder import Scalars
from spvdiff.prove.lower.context import Context, Handler, Item, PointerValue, Site, expect, require
from spvdiff.prove.lower.declarations import Decorations
from spvdiff.prove.lower.instructions import matrices
from spvdiff.prove.lower.instructions.composites import bitcast
from spvdiff.spirv import types
from spvdiff.spirv.opcodes import TYPED_ACCESS_CHAINS

_BYTES = Repeated(ScalarLayout(I8), 0, 1, is_array=True)
_IN_DEVICE_MEMORY = Variable(DEVICE, Storage.BUFFER, _BYTES, may_alias=True)
_ANYWHERE = Variable(ANYWHERE, Storage.BUFFER, _BYTES, may_alias=True)
_WITH_OPERANDS = ("Alignment", "MaxByteOffset", "FuncParamAttr", "InputAttachmentIndex")


def qualified(context: Context, pointer: PointerValue, decorations: Decorations) -> PointerValue:
    """A pointer with the qualifiers of a variable, a parameter, a member or a result."""
    added = set[Hashable](decorations.keys() & qualifiers.OF_MEMORY)
    for name in _WITH_OPERANDS:
        if name in decorations:
            added.add((name, *map(context.source.declarations.operand_key, decorations[name])))
    if "Restrict" in added:  # which holds within one function
        added.add(("Restrict", context.function))
    return pointer._replace(qualifiers=pointer.qualifiers | added) if added else pointer


def to_variable(context: Context, variable: Variable, id_: int) -> PointerValue:
    """The pointer that a variable's id is."""
    declarations = context.source.declarations
    held = context.source.module.types.pointee(context.type_of(id_))
    pointer = PointerValue(Address(variable, variable.offset), variable.layout, held)
    allowed = qualifiers.OF_MEMORY | qualifiers.OF_PLACES | qualifiers.OF_INTERFACES | {"Offset"}
    return qualified(context, pointer, declarations.decorations(id_, allowed))


def from_address(context: Context, address: Value, type_: int) -> PointerValue:
    """The pointer of a type that a number stands for."""
    pointer = expect(types.Pointer, context.source.module.types[type_])
    variable = _IN_DEVICE_MEMORY if pointer.storage == "PhysicalStorageBuffer" else _ANYWHERE
    layout = context.source.declarations.layout(pointer.pointee)
    return PointerValue(Address(variable, 0, (Index(address, 1),)), layout, pointer.pointee)


def pointer_at(site: Site, id_: int) -> PointerValue:
    item = site.context.item(id_)
    if isinstance(item, PointerValue):
        return item
    return from_address(site.context, site.context.scalar(id_), site.context.type_of(id_))


def _storage(site: Site, pointer_type: int) -> str:
    pointer = site.source.module.types[pointer_type]
    return pointer.storage if isinstance(pointer, types.Pointer) else ""


def _indexed(pointer: PointerValue, index: Value, stride: int, count: int) -> Address:
    address = pointer.address
    if index.bits is not None:
        return address.moved(index.type.signed(index.bits) * stride)
    return address._replace(indexes=(*address.indexes, Index(index, stride, count)))


def _access_chain(site: Site) -> PointerValue:
    context, (base, *indexes) = site.context, site.ids
    pointer = pointer_at(site, base)
    if "Ptr" in site.name:
        require(indexes)
        element = context.scalar(indexes.pop(0), "int")
        if element.bits != 0:
            if not site.source.is_kernel and pointer.address.variable.region != DEVICE:
                raise Obstacle("OpPtrAccessChain on a variable pointer")
            stride = site.source.declarations.pointer_stride(context.type_of(base))
            pointer = unbounded(pointer)
            pointer = pointer._replace(address=_indexed(pointer, element, stride, 0))
    for id_ in indexes:
        pointer = _step(site, pointer, id_)
    require(site.source.module.types.pointee(site.type) == pointer.type)
    require(_storage(site, site.type) == _storage(site, context.type_of(base)))
    return pointer


def _step(site: Site, pointer: PointerValue, id_: int) -> PointerValue:
    """The pointer to the part of a composite that an index selects."""
    context, declarations, layout = site.context, site.source.declarations, pointer.layout
    index = context.scalar(id_, "int")
    if matrices.is_matrix(site, pointer.type):
        element = site.source.module.declarations[pointer.type].ids[0]
        return pointer._replace(component=(index, pointer.type), type=element)
    if isinstance(layout, Record):
        number = expect(int, site.source.module.constants.integer(id_))
        type_ = declarations.part(pointer.type, number)
        offset, part = layout.part(number)
        member = pointer._replace(address=pointer.address.moved(offset), layout=part, type=type_)
        return qualified(context, member, declarations.decorations((pointer.type, number)))
    layout = expect(Repeated, layout)
    if layout.stride == DESCRIPTOR_STRIDE:
        pointer = pointer._replace(element=site.b.resize(index, I32))
        stated = declarations.decorations(id_)
        pointer = qualified(context, pointer, {n: stated[n] for n in stated if n == "NonUniform"})
    count = layout.count
    if _has_bounds(site, pointer):
        bound = index, element_count(site, pointer, layout)
        pointer = pointer._replace(bounds=(*pointer.bounds, bound))
    elif site.source.is_kernel and not (index.bits is not None and index.bits < count):
        pointer, count = unbounded(pointer), 0
    return pointer._replace(
        address=_indexed(pointer, index, layout.stride, count),
        layout=layout.element,
        type=declarations.part(pointer.type, 0),
    )


def _has_bounds(site: Site, pointer: PointerValue) -> bool:
    """Whether an index must stay within the array that a pointer points to.

    A kernel's pointers are addresses, which need only stay within their variable.
    """
    variable = pointer.address.variable
    if site.source.is_kernel:
        is_whole = pointer.layout is variable.layout and pointer.address == Address(variable)
        return variable.storage is Storage.LOCAL and is_whole
    return variable.region not in (DEVICE, ANYWHERE)


def unbounded(pointer: PointerValue) -> PointerValue:
    """An address that is about to move, perhaps back into an array that its indexes have left."""
    indexes = tuple(index._replace(count_=0) for index in pointer.address.indexes)
    return pointer._replace(address=pointer.address._replace(indexes=indexes), bounds=())


def element_count(site: Site, pointer: PointerValue, array: Repeated) -> Value:
    """How many elements the array that a pointer points to has."""
    if array.count:
        return site.b.number(I32, array.count)
    if array.length:
        return site.context.scalar(array.length, "int")
    return site.b.intrinsic("length", [I32], details=array.stride, address=pointer.address)[0]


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


def _cast(site: Site) -> Item:
    """Lower a conversion that may be from or to a pointer."""
    context, (id_,) = site.context, site.operands(1)
    item, pointee = context.item(id_), site.source.module.types.pointee(site.type)
    require(site.source.is_kernel or "Generic" not in site.name)
    if pointee and isinstance(item, PointerValue):
        if not site.source.is_kernel and item.address.variable.region != DEVICE:
            raise Obstacle("a cast of a logical pointer")
        layout = site.source.declarations.layout(pointee)
        return unbounded(item)._replace(layout=layout, type=pointee)
    if site.name == "OpBitcast":
        return bitcast(site)
    require(bool(pointee) == (site.name != "OpConvertPtrToU"))
    given = context.scalar(id_, "int" if site.name == "OpConvertUToPtr" else "")
    return [site.b.resize(given, site.b.result)]


def _compare_pointers(site: Site) -> Scalars:
    are_equal = site.b.equal(*map(site.context.scalar, site.operands(2)))
    return [are_equal if site.name == "OpPtrEqual" else site.b.negate(are_equal)]


POINTERS: dict[str, Handler] = {
    **dict.fromkeys(TYPED_ACCESS_CHAINS, _access_chain),
    **dict.fromkeys(("OpPtrEqual", "OpPtrNotEqual"), _compare_pointers),
    **dict.fromkeys(("OpBitcast", "OpConvertUToPtr", "OpConvertPtrToU"), _cast),
    **dict.fromkeys(("OpPtrCastToGeneric", "OpGenericCastToPtr"), _cast),
}
