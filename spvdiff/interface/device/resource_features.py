"""The features that a module needs for its resources, and for the data in them."""

from collections.abc import Iterator

from spvdiff.align.by_key import bucket
from spvdiff.analysis.byte_layout import Placed
from spvdiff.base.graphs import preorder
from spvdiff.interface.device.rules import Causes, FeatureRules, Features
from spvdiff.interface.model.module import ModuleInterface, Traits
from spvdiff.interface.model.qualifiers import SAMPLING, DescriptorType
from spvdiff.interface.model.resources import descriptor_type
from spvdiff.spirv import opcodes
from spvdiff.spirv.indexing import index_path
from spvdiff.spirv.types import Array, Image, Matrix, Pointer, Scalar, Vector

RULES = FeatureRules("Declarations and resources")

_ANY_FORMAT = ("Vulkan 1.3", "VK_KHR_format_feature_flags2")
# How the indexing features call each type of descriptor. Acceleration structures need none.
_INDEXED = dict.fromkeys(SAMPLING, "SampledImage") | {
    DescriptorType.STORAGE_IMAGE: "StorageImage",
    DescriptorType.UNIFORM_BUFFER: "UniformBuffer",
    DescriptorType.STORAGE_BUFFER: "StorageBuffer",
    DescriptorType.INPUT_ATTACHMENT: "InputAttachment",
    DescriptorType.UNIFORM_TEXEL_BUFFER: "UniformTexelBuffer",
    DescriptorType.STORAGE_TEXEL_BUFFER: "StorageTexelBuffer",
    DescriptorType.STORAGE_TENSOR: "StorageTensor",
}
_ALWAYS_INDEXABLE = ("WeightTextureQCOM", "BlockMatchTextureQCOM")
# The feature for small data in each storage class, with a gap for its width.
_SMALL_DATA = {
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


@RULES.needs("maintenance4", vuids="06434")
def _local_size_id(side: ModuleInterface) -> Causes:
    """`LocalSizeId`."""
    if any("LocalSizeId" in i.literals for i in side.by_opcode.get("OpExecutionModeId", ())):
        yield "LocalSizeId"


@RULES.needs("shaderZeroInitializeWorkgroupMemory", vuids="06372")
def _initialized_workgroup_memory(side: ModuleInterface) -> Causes:
    """Initialized workgroup memory."""
    for variable in side.variables:
        initializer = variable.ids[1:] if variable.form.name == "OpVariable" else variable.ids[2:]
        if initializer and variable.literals[0] == "Workgroup":
            yield "initialized workgroup memory"


@RULES.needs("shaderUniformBufferUnsizedArray", vuids="11806")
def _unsized_uniform_buffer(side: ModuleInterface) -> Causes:
    """A runtime array in a uniform buffer."""
    for variable, block in side.elements.items():
        if variable.literals[0] == "Uniform" and side.annotations.decoration(block, "Block"):
            last = side.types.members(block)[-1:]
            if "OpTypeRuntimeArray" in map(side.types.opcode, last):
                yield "a runtime array in a uniform buffer"


@RULES.needs("dynamicRenderingLocalRead", vuids="09558")
def _attachment_without_index(side: ModuleInterface) -> Causes:
    """An input attachment without an index."""
    for image, traits in _images(side):
        if image.dim == "SubpassData" and "InputAttachmentIndex" not in traits:
            yield "an input attachment without an index"


@RULES.needs("shaderStorageImageWriteWithoutFormat", *_ANY_FORMAT, vuids="07954")
def _writable_without_format(side: ModuleInterface) -> Causes:
    """A storage image without a format that is not read-only, used or not."""
    return _without_format(side, "NonWritable")


@RULES.needs("shaderStorageImageReadWithoutFormat", *_ANY_FORMAT, vuids="07955")
def _readable_without_format(side: ModuleInterface) -> Causes:
    """A storage image without a format that is not write-only, used or not."""
    return _without_format(side, "NonReadable")


def _without_format(side: ModuleInterface, unless: str) -> Causes:
    for image, traits in _images(side):
        is_storage = image.sampled == 2 and image.dim not in ("SubpassData", "TileImageDataEXT")
        if is_storage and image.format == "Unknown" and unless not in traits:
            yield "a storage image without a format"


def _images(side: ModuleInterface) -> Iterator[tuple[Image, Traits]]:
    """The type and the decorations of each variable that holds images."""
    for variable, element in side.elements.items():
        if isinstance(image := side.types[element], Image):
            yield image, side.traits(variable.result)


@RULES.needs_one_of(
    "the feature for their type, such as `shaderUniformBufferArrayDynamicIndexing`; with "
    "`NonUniform`, also `shaderUniformBufferArrayNonUniformIndexing`",
    vuids="10127-10140",  # up to 10133, these are `StandaloneSpirv` rules
)
def _computed_descriptor_index(side: ModuleInterface) -> Features:
    """A computed index into an array of descriptors, outside a heap.

    Each feature has a capability, but compilers leave it out: glslang does for every dynamically
    uniform index.
    """
    if not (arrays := _arrays_of_descriptors(side)):
        return
    module, decoration = side.module, side.annotations.decoration
    for chain in side.instructions_of(*opcodes.ACCESS_CHAINS):
        if not (path := index_path(module, chain)):
            continue
        for step in path.steps:
            index = chain.ids[step.at]
            type_ = arrays.get((side.storage_of(path.base), step.container))
            if type_ and index not in module.declarations:
                stem, array = f"shader{_INDEXED[type_]}Array", f"an array of {type_}s"
                yield f"{stem}DynamicIndexing", f"a computed index into {array}"
                if decoration(chain.result, "NonUniform") or decoration(index, "NonUniform"):
                    yield f"{stem}NonUniformIndexing", f"a non-uniform index into {array}"


def _arrays_of_descriptors(side: ModuleInterface) -> dict[tuple[str, int], DescriptorType]:
    """The type of the descriptors in each array that needs a feature, by storage class and type.

    A heap needs none. No variable holds its arrays, so they are not among these.
    """
    types: dict[tuple[str, int], DescriptorType] = {}
    for variable in side.code.arrays_of_resources():
        storage = variable.literals[0]
        arrays, element = side.types.peel(side.types.held_by(variable))
        type_ = descriptor_type(side, storage, element)
        if type_ in _INDEXED and side.traits(variable.result).keys().isdisjoint(_ALWAYS_INDEXABLE):
            types |= {(storage, array.result): type_ for array in arrays}
    return types


@RULES.needs_one_of(
    "the feature for its storage class and width, such as `storagePushConstant16`",
    vuids="06328-06333, 10756, 10757, 11161, 11162",
)
def _small_data(side: ModuleInterface) -> Features:
    """8-bit or 16-bit data in a buffer, push constant, workgroup block or varying.

    No capability need say so, since `Int8`, `Int16` and `Float16` allow such data anywhere.
    """
    types = side.types

    def parts(type_: int) -> list[int]:
        whole = types[type_]
        if isinstance(whole, Array | Matrix | Vector):
            return [whole.element]
        return types.members(type_)

    def feature(pointer: Pointer) -> str:
        block = types.peel(pointer.pointee)[1]
        if pointer.storage in _ONLY_IN_BLOCKS and not side.annotations.decoration(block, "Block"):
            is_buffer = side.annotations.decoration(block, "BufferBlock")
            return _SMALL_DATA["StorageBuffer"] if is_buffer else ""
        return _SMALL_DATA.get(pointer.storage, "")

    declared = {id_: types[id_] for id_ in side.module.declarations}
    widths = {
        id_: t.width for id_, t in declared.items() if isinstance(t, Scalar) and t.width in (8, 16)
    }
    if not widths:
        return
    held = bucket((feature(p), p.pointee) for p in declared.values() if isinstance(p, Pointer))
    held.pop("", None)
    for name, roots in held.items():
        for type_ in preorder(roots, parts):
            if type_ in widths:
                yield name.format(widths[type_]), f"{side.speller.spell(type_)} in its interface"


@RULES.needs_one_of("the same feature as for such small data", vuids="11165")
def _part_of_a_word(side: ModuleInterface) -> Features:
    """An untyped access or a sized copy of part of a word."""
    module, wanted = side.module, {"OpCopyMemorySized"}
    if side.instructions_of("OpTypeUntypedPointerKHR"):
        wanted |= opcodes.LOAD_AND_STORE
    for access in side.instructions_of(*wanted):
        match access.form.name, access.ids:
            case "OpCopyMemorySized", (target, source, count, *_):
                pointers, size = [target, source], module.constants.integer(count)
            case "OpLoad", (type_, pointer, *_) if side.is_untyped(pointer):
                pointers, size = [pointer], side.sizes.of(Placed(type_))
            case "OpStore", (pointer, value, *_) if side.is_untyped(pointer):
                pointers, size = [pointer], side.sizes.of(Placed(module.type_of(value)))
            case _:
                continue
        if size and size % 4:
            for name in filter(None, (_SMALL_DATA.get(side.storage_of(id_)) for id_ in pointers)):
                yield name.format(8 if size % 2 else 16), f"{access.form.name} of {size * 8} bits"
