"""Memory that only the code gives a type: no variable leads to it."""

from collections.abc import Iterator

from spvdiff.base.graphs import preorder
from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.heap_places import heaps_of
from spvdiff.interface.model.module import Item, ModuleInterface
from spvdiff.interface.model.resources import with_contents
from spvdiff.interface.model.usage import cast_to
from spvdiff.spirv.indexing import index_path
from spvdiff.spirv.types import POINTER

_BUFFERS = ("Uniform", "StorageBuffer", "PhysicalStorageBuffer")


def buffer_references(side: ModuleInterface) -> Iterator[Item]:
    """Structs that code reaches by casting an address."""
    pointees = {
        id_: found.ids[0]
        for id_, found in side.module.declarations.items()
        if found.form.name == POINTER and found.literals == ["PhysicalStorageBuffer"]
        if side.types.members(found.ids[0])
    }
    for struct in dict.fromkeys(pointees[id_] for id_ in cast_to(side.module, set(pointees))):
        item = Item("layout", "buffer reference", struct, "", {})
        yield with_contents(side, item, struct, qualifiers.ACCESS)


def heap_views(side: ModuleInterface, descriptors: list[Item]) -> Iterator[Item]:
    """The types that code lays over a part of a heap's buffer, and that no descriptor contains."""
    if not heaps_of(side):
        return
    stated = dict.fromkeys(
        found.ids[1]
        for found in side.instructions_of("OpUntyped")
        if (path := index_path(side.module, found)) and side.storage_of(path.base) in _BUFFERS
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
