"""The features and properties of a device that a module needs, though no capability says so.

These are the `RuntimeSpirv` rules of the Vulkan specification. The numbers in comments are theirs.
"""

from collections.abc import Iterator

from spvdiff.base.graphs import preorder
from spvdiff.interface.device.cooperative import cooperative_features
from spvdiff.interface.device.descriptor_indexing import indexing_features
from spvdiff.interface.device.stage_features import SUBGROUP, stage_features
from spvdiff.interface.device.storage_features import storage_features
from spvdiff.interface.model.module import ModuleInterface, Traits
from spvdiff.spirv.instruction import Form, Instruction
from spvdiff.spirv.types import Image, Scalar, Vector

_Found = Iterator[tuple[str, str]]  # a feature, and what needs it

_ATOMIC_PLACES = {
    "StorageBuffer": "Buffer",
    "Uniform": "Buffer",
    "PhysicalStorageBuffer": "Buffer",
    "Workgroup": "Shared",
    "TaskPayloadWorkgroupEXT": "Shared",
    "Image": "Image",
}
_FLOAT_ATOMICS = {
    "OpAtomicFAddEXT": "AtomicAdd",
    "OpAtomicFMinEXT": "AtomicMinMax",
    "OpAtomicFMaxEXT": "AtomicMinMax",
}
_BROADCASTS = ("OpGroupNonUniformBroadcast", "OpGroupNonUniformQuadBroadcast")
_WITHOUT_FORMAT = {"NonWritable": "Write", "NonReadable": "Read"}  # and what is possible otherwise
# The ids that may have 64 bits only with 64-bit indexing: 11475 and 11807 to 11809.
_INDEXES = {
    "OpArrayLength": (0,),
    "OpUntypedArrayLengthKHR": (0,),
    "OpConstantSizeOfEXT": (0,),
    "OpCooperativeVectorMatrixMulNV": (4,),
    "OpCooperativeVectorMatrixMulAddNV": (4, 7),
    "OpCooperativeVectorLoadNV": (2,),
    "OpCooperativeVectorStoreNV": (1,),
    "OpCooperativeVectorOuterProductAccumulateNV": (1,),
    "OpCooperativeVectorReduceSumAccumulateNV": (1,),
}
_IMAGE_PROCESSING = ("OpImageSampleWeightedQCOM", "OpImageBoxFilterQCOM", "OpImageBlockMatch")
_PASS_AN_IMAGE_ON = ("OpLoad", "OpSampledImage", "OpImage", "OpCopyObject")
_FAST_MATH = frozenset(("NSZ", "NotInf", "NotNaN"))


def features(side: ModuleInterface) -> dict[str, str]:
    """Each feature that a module needs, with the first thing that needs it.

    Where any of several will do, their names are joined by ` or `.
    """
    found: dict[str, str] = {}
    for rule in (
        _of_declarations,
        storage_features,
        cooperative_features,
        _of_code,
        indexing_features,
        stage_features,
    ):
        for feature, cause in rule(side):
            found.setdefault(feature, cause)
    return found


def _of_declarations(side: ModuleInterface) -> _Found:
    if any("LocalSizeId" in i.literals for i in side.by_opcode.get("OpExecutionModeId", ())):
        yield "maintenance4", "LocalSizeId"  # 06434
    for variable in side.variables:
        storage, held = variable.literals[0], side.types.peel(side.types.held_by(variable))[1]
        has_initializer = len(variable.ids) > 1 + (variable.form.name != "OpVariable")
        if storage == "Workgroup" and has_initializer:  # 06372
            yield "shaderZeroInitializeWorkgroupMemory", "initialized workgroup memory"
        last = side.types.members(held)[-1:]
        is_unsized = any(side.types.opcode(member) == "OpTypeRuntimeArray" for member in last)
        if storage == "Uniform" and is_unsized and side.annotations.decoration(held, "Block"):
            yield "shaderUniformBufferUnsizedArray", "a runtime array in a uniform buffer"  # 11806
        if isinstance(image := side.types[held], Image):
            yield from _of_image(image, side.traits(variable.result))
    for target in side.annotations.decorations:
        if isinstance(target, int):
            yield from _of_fast_math(side, target)


def _of_image(image: Image, traits: Traits) -> _Found:
    if image.dim == "SubpassData":
        if "InputAttachmentIndex" not in traits:  # 09558
            yield "dynamicRenderingLocalRead", "an input attachment without an index"
    elif image.sampled == 2 and image.format == "Unknown" and image.dim != "TileImageDataEXT":
        for access in (access for name, access in _WITHOUT_FORMAT.items() if name not in traits):
            feature = f"shaderStorageImage{access}WithoutFormat"  # 07954, 07955
            ways = f"{feature} or Vulkan 1.3 or VK_KHR_format_feature_flags2"
            yield ways, "a storage image without a format"


def _of_fast_math(side: ModuleInterface, id_: int) -> _Found:
    """The features that an `FPFastMathMode` needs: 09560, 09562 and 09564."""
    mode = side.annotations.decoration(id_, "FPFastMathMode")
    found = side.module.definitions.get(id_) if mode else None
    flags = set(side.value(mode.operands).text.split("|")) if mode else set()
    if found and "Fast" not in flags and not flags >= _FAST_MATH:
        for scalar in _scalars(side, found):
            if scalar.kind == "float":
                yield f"shaderSignedZeroInfNanPreserveFloat{scalar.width}", "FPFastMathMode"


def _of_code(side: ModuleInterface) -> _Found:
    for found in side.instructions_of("OpAtomic"):
        yield from _of_atomic(side, found)
    for found in side.instructions_where(lambda form: form.name in _INDEXES):
        yield from _of_indexes(side, found)
    for found in side.instructions_of(*_IMAGE_PROCESSING):
        if _takes_tile_attachment(side, found):
            yield "tileShadingImageProcessing", f"{found.form.name} on a tile attachment"  # 10712
    for found in side.instructions_of("OpImageTexelPointer", "OpUntypedImageTexelPointerEXT"):
        if _takes_tile_attachment(side, found):
            yield "tileShadingAtomicOps", "an atomic on a tile attachment"  # 10706
    for found in side.instructions_of("OpExtInstWithForwardRefsKHR"):
        if not found.form.is_debug:
            yield "shaderRelaxedExtendedInstruction", found.form.name  # 10773
    for found in side.instructions_where(_has_computed_offset):
        yield "maintenance8", f"{found.form.name} at a computed offset"  # 10213
    for found in side.instructions_of("OpGroupNonUniform"):
        yield from _of_group_operation(side, found)
    for found in side.instructions_of("OpReadClockKHR"):  # 06267, 06268
        is_subgroup = side.module.constants.integer(found.ids[-1]) == SUBGROUP
        yield "shaderSubgroupClock" if is_subgroup else "shaderDeviceClock", found.form.name
    for found in side.instructions_of("OpFmaKHR"):  # 10977 to 10979
        yield from ((f"shaderFmaFloat{s.width}", found.form.name) for s in _scalars(side, found))
    for found in side.instructions_of("OpBitCount", "OpBitReverse", "OpBitField"):
        base = _scalar(side, side.module.type_of(found.ids[1])) if found.ids[1:] else None
        if base and base.width != 32:
            yield "maintenance9", f"{found.form.name} on {base.width} bits"  # 10824


def _has_computed_offset(form: Form) -> bool:
    """Whether it accesses an image at an `Offset`, and is not a gather."""
    if not form.name.startswith("OpImage") or "Gather" in form.name:
        return False
    return "Offset" in form.key.replace("|", " ").split()


def _of_indexes(side: ModuleInterface, found: Instruction) -> _Found:
    for at in _INDEXES[found.form.name]:
        for id_ in found.ids[at : at + 1]:
            index = _scalar(side, side.module.type_of(id_) or id_)
            if index and index.width == 64:
                yield "shader64BitIndexing", f"{found.form.name} with 64 bits"


def _takes_tile_attachment(side: ModuleInterface, found: Instruction) -> bool:
    """Whether an operand points to a tile attachment, or was loaded from one."""

    def sources(id_: int) -> tuple[int, ...]:
        made = side.module.definitions.get(id_)
        return made.ids[1:] if made and made.form.name in _PASS_AN_IMAGE_ON else ()

    operands = preorder(list(found.ids[1:]), sources)
    return any(side.storage_of(id_) == "TileAttachmentQCOM" for id_ in operands)


def _of_atomic(side: ModuleInterface, found: Instruction) -> _Found:
    """The features that an atomic needs: 06278, 06279 and 06284 to 06288."""
    name, operands = found.form.name, found.ids[found.form.has_type :]
    if not operands:
        return
    storage = side.storage_of(operands[0])
    value = side.types[found.ids[0] if found.form.has_type else side.module.type_of(operands[-1])]
    if isinstance(value, Scalar) and (place := _ATOMIC_PLACES.get(storage)):
        cause = f"{name} in {storage} memory"
        if value.kind == "float":
            yield f"shader{place}Float{value.width}{_FLOAT_ATOMICS.get(name, 'Atomics')}", cause
        elif value.width == 64:
            yield f"shader{place}Int64Atomics", cause


def _of_group_operation(side: ModuleInterface, found: Instruction) -> _Found:
    name = found.form.name
    for scalar in _scalars(side, found):
        if scalar.width in (8, 16) or (scalar.width == 64 and scalar.kind != "float"):
            yield "shaderSubgroupExtendedTypes", f"{name} on {scalar.width} bits"  # 06275
    if name in _BROADCASTS and found.ids[-1] not in side.module.declarations:
        yield "subgroupBroadcastDynamicId", f"{name} from a computed index"  # 06276, 06277
    if name == "OpGroupNonUniformRotateKHR" and len(found.ids) > 4:
        yield "shaderSubgroupRotateClustered", f"{name} in clusters"  # 09566


def _scalars(side: ModuleInterface, found: Instruction) -> list[Scalar]:
    """The scalars, or the components of the vectors, that an instruction gives and takes."""
    types = [*found.ids[:1], *map(side.module.type_of, found.ids[1:])]
    return [scalar for type_ in types if (scalar := _scalar(side, type_))]


def _scalar(side: ModuleInterface, type_: int) -> Scalar | None:
    found = side.types[type_]
    found = side.types[found.element] if isinstance(found, Vector) else found
    return found if isinstance(found, Scalar) else None
