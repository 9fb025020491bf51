"""The descriptors that code takes from a heap. No variable declares them, or gives their places."""

from collections import Counter
from collections.abc import Iterator

from spvdiff.align.by_key import bucket
from spvdiff.base.graphs import preorder
from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.heap_places import HeapPlaces
from spvdiff.interface.model.module import Item, ItemTrait, ModuleInterface
from spvdiff.interface.model.qualifiers import DescriptorType
from spvdiff.interface.model.resources import (
    descriptor_type,
    used_for_comparison,
    with_access,
    with_contents,
)
from spvdiff.interface.model.usage import Usage
from spvdiff.spirv.indexing import index_path
from spvdiff.spirv.instruction import Instruction

_BUFFER_TYPE = "OpTypeBufferEXT"
_BUFFER_STORAGE = ("Uniform", "StorageBuffer", "PhysicalStorageBuffer")


def heap_descriptors(side: ModuleInterface, usage: Usage) -> list[Item]:
    """One item for each kind of descriptor at each place that code reads."""
    same = bucket((item.signature, (item, function)) for item, function in _Accesses(side).items())
    comparing = used_for_comparison(side)
    items = []
    for accesses in same.values():
        item = accesses[0][0]
        item.nodes = list(dict.fromkeys(node for each, _ in accesses for node in each.nodes))
        usage.mark_used_in(item, {function for _, function in accesses})
        if item.noun in qualifiers.HALVES and any(each.id in comparing for each, _ in accesses):
            item.traits[qualifiers.COMPARISON] = ItemTrait(True, "")
        items.append(item)
    # A buffer has the name of its block, which tells it from no other buffer with that block.
    names = Counter(item.name for item in items)
    for item in items:
        if names[item.name] > 1:
            item.name = ""
    return items


def heap_views(side: ModuleInterface, descriptors: list[Item]) -> Iterator[Item]:
    """The types that code lays over a part of a heap's buffer, and that no descriptor contains."""
    stated = dict.fromkeys(
        access.ids[1]
        for access in side.instructions_of("OpUntyped")
        if (path := index_path(side.module, access))
        and side.storage_of(path.base) in _BUFFER_STORAGE
    )

    def parts(type_: int) -> list[int]:
        return side.types.members(type_) or [i.ids[0] for i in side.types.peel(type_)[0][:1]]

    held = [*map(side.types.held_by, side.variables), *(item.type for item in descriptors)]
    inside = preorder(held + [part for type_ in stated for part in parts(type_)], parts)
    covered = set(map(side.shapes.of, inside))  # a compiler may declare a block for each access
    for type_ in stated:
        if side.shapes.of(type_) not in covered:
            item = Item("layout", "heap buffer", type_, "", {})
            yield with_contents(side, item, type_, qualifiers.ACCESS)


class _Accesses:
    def __init__(self, side: ModuleInterface) -> None:
        self._side = side
        self._places = HeapPlaces(side)
        self._stated_types = bucket(self._untyped_accesses())

    def items(self) -> Iterator[tuple[Item, int]]:
        """An item for each access and each place that it may read, with the function it is in."""
        for function in self._side.module.functions:
            for access in function.instructions:
                for pointer, type_ in self._read_by(access):
                    if self._side.storage_of(pointer) == "UniformConstant":
                        yield from ((i, function.id) for i in self._items(access, pointer, type_))

    def _read_by(self, access: Instruction) -> list[tuple[int, int]]:
        """The pointer that an instruction reads through, with each type that it finds there."""
        types, type_of = self._side.types, self._side.module.type_of
        match access.form.name, access.ids:
            case "OpLoad", (type_, pointer, *_):
                return [(pointer, type_)]
            case "OpCopyMemory", (target, pointer, *_):
                return [(pointer, types.pointee(type_of(target)))]
            case "OpUntypedImageTexelPointerEXT", (_, type_, pointer, *_):
                return [(pointer, type_)]
            case "OpImageTexelPointer", (_, pointer, *_):
                return [(pointer, types.pointee(type_of(pointer)))]
            case "OpBufferPointerEXT", (result_type, pointer):
                blocks = self._stated_types.get(access.result) or [types.pointee(result_type)]
                return [(pointer, block) for block in dict.fromkeys(blocks)]
        return []

    def _items(self, access: Instruction, pointer: int, type_: int) -> Iterator[Item]:
        side, is_buffer = self._side, access.form.name == "OpBufferPointerEXT"
        storage = side.storage_of(access.result) if is_buffer else "UniformConstant"
        noun = descriptor_type(side, storage, type_) or DescriptorType.HEAP_VALUE
        for origin in side.flow.origins(pointer):
            places = self._places.of(origin)
            for place in places:
                item = Item("descriptor", noun, origin, "", side.traits(access.result))
                item.nodes = [origin] if len(places) == 1 else []
                item.place = place.traits(_BUFFER_TYPE if is_buffer else side.types.opcode(type_))
                yield with_access(side, item, type_)

    def _untyped_accesses(self) -> Iterator[tuple[int, int]]:
        """Each untyped pointer, with a type that code takes it to point to."""
        module = self._side.module
        for access in self._side.instructions_of("OpUntyped", "OpLoad", "OpStore"):
            if access.form.name == "OpLoad":
                pointer, type_ = access.ids[1], access.ids[0]
            elif access.form.name == "OpStore":
                pointer, type_ = access.ids[0], module.type_of(access.ids[1])
            elif path := index_path(module, access):
                pointer, type_ = path.base, access.ids[1]
            else:
                continue
            if self._side.is_untyped(pointer):
                yield from ((origin, type_) for origin in self._side.flow.origins(pointer))
