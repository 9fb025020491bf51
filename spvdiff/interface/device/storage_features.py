"""The features that 8-bit and 16-bit data in the interface needs.

No capability need say so, since `Int8`, `Int16` and `Float16` allow such data anywhere. The numbers
in comments are those of Vulkan's `RuntimeSpirv` rules.
"""

from collections.abc import Iterator

from spvdiff.align.by_key import bucket
from spvdiff.analysis.byte_layout import Placed
from spvdiff.base.graphs import preorder
from spvdiff.interface.model.module import ModuleInterface
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.types import Array, Matrix, Pointer, Scalar, Vector

_FEATURES = {
    "StorageBuffer": "storageBuffer{}BitAccess",
    "PhysicalStorageBuffer": "storageBuffer{}BitAccess",
    "ShaderRecordBufferKHR": "storageBuffer{}BitAccess",
    "Uniform": "uniformAndStorageBuffer{}BitAccess",
    "Workgroup": "workgroupMemoryExplicitLayout{}BitAccess",
    "PushConstant": "storagePushConstant{}",
    "Input": "storageInputOutput{}",
    "Output": "storageInputOutput{}",
}
_ONLY_IN_BLOCKS = ("Uniform", "Workgroup")


def storage_features(side: ModuleInterface) -> Iterator[tuple[str, str]]:
    """Each feature that small data needs, with what needs it."""
    numbers = (side.types[i.result] for i in side.instructions_of("OpTypeInt", "OpTypeFloat"))
    if any(isinstance(number, Scalar) and number.width in (8, 16) for number in numbers):
        yield from _of_types(side)
    if side.instructions_of("OpTypeUntypedPointerKHR", "OpCopyMemorySized"):
        for found in side.instructions_of("OpLoad", "OpStore", "OpCopyMemorySized"):
            yield from _of_access(side, found)


def _of_types(side: ModuleInterface) -> Iterator[tuple[str, str]]:
    """The features that typed pointers need: 06328 to 06333, 10756, 10757, 11161 and 11162."""
    types = side.types

    def parts(type_: int) -> list[int]:
        found = types[type_]
        return (
            [found.element] if isinstance(found, Array | Matrix | Vector) else types.members(type_)
        )

    def feature(pointer: Pointer) -> str:
        block = types.peel(pointer.pointee)[1]
        if pointer.storage in _ONLY_IN_BLOCKS and not side.annotations.decoration(block, "Block"):
            is_buffer = side.annotations.decoration(block, "BufferBlock")
            return _FEATURES["StorageBuffer"] if is_buffer else ""
        return _FEATURES.get(pointer.storage, "")

    pointers = (types[id_] for id_ in side.module.declarations)
    held = bucket((feature(p), p.pointee) for p in pointers if isinstance(p, Pointer))
    for name, roots in held.items():
        for type_ in preorder(roots, parts) if name else ():
            if isinstance(scalar := types[type_], Scalar) and scalar.width in (8, 16):
                yield name.format(scalar.width), f"{side.speller.spell(type_)} in its interface"


def _of_access(side: ModuleInterface, found: Instruction) -> Iterator[tuple[str, str]]:
    """The features that a sized copy (11165) or an untyped access needs for part of a word."""
    module = side.module
    match found.form.name, found.ids:
        case "OpCopyMemorySized", (target, source, count, *_):
            pointers, size = [target, source], module.constants.integer(count)
        case "OpLoad", (type_, pointer, *_) if side.is_untyped(pointer):
            pointers, size = [pointer], side.sizes.of(Placed(type_))
        case "OpStore", (pointer, value, *_) if side.is_untyped(pointer):
            pointers, size = [pointer], side.sizes.of(Placed(module.type_of(value)))
        case _:
            return
    if size and size % 4:
        for name in filter(None, (_FEATURES.get(side.storage_of(id_)) for id_ in pointers)):
            yield name.format(8 if size % 2 else 16), f"{found.form.name} of {size * 8} bits"
