"""Memory that only the code gives a type: no variable leads to it."""

from collections.abc import Iterator

from spvdiff.base.graphs import preorder
from spvdiff.interface import qualifiers
from spvdiff.interface.module import Item, ModuleInterface
from spvdiff.interface.resources import with_contents
from spvdiff.interface.usage import cast_to
from spvdiff.spirv.indexing import index_path
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.types import POINTER

_UNTYPED_POINTER = "OpTypeUntypedPointerKHR"
_SHARED_WITH_HOST = ("UniformConstant", "Uniform", "StorageBuffer", "PhysicalStorageBuffer")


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


def heap_contents(side: ModuleInterface) -> Iterator[Item]:
    """The descriptors in a heap, and the buffers that they lead to."""
    module = side.module
    if not any(side.annotations.decoration(v.result, "BuiltIn") for v in _untyped(side)):
        return
    found: dict[int, str] = {}
    for instruction in (i for function in module.functions for i in function.instructions):
        if instruction.form.name == "OpBufferPointerEXT":
            found[side.types.pointee(instruction.ids[0])] = "heap buffer"
        elif "Untyped" in instruction.form.name and (path := index_path(module, instruction)):
            pointer = module.declarations.get(module.type_of(path.base))
            if pointer and pointer.literals[:1] and pointer.literals[0] in _SHARED_WITH_HOST:
                is_heap = pointer.literals[0] == "UniformConstant"
                found[instruction.ids[1]] = "heap layout" if is_heap else "heap buffer"

    def parts(type_: int) -> list[int]:
        return side.types.members(type_) or [i.ids[0] for i in side.types.peel(type_)[0][:1]]

    held = [side.types.held_by(variable) for variable in side.variables]
    covered = {0, *preorder(held + [part for type_ in found for part in parts(type_)], parts)}
    for type_, noun in found.items():
        if type_ not in covered:
            yield with_contents(side, Item("layout", noun, type_, "", {}), type_, qualifiers.ACCESS)


def _untyped(side: ModuleInterface) -> list[Instruction]:
    return [v for v in side.variables if side.types.opcode(v.ids[0]) == _UNTYPED_POINTER]
