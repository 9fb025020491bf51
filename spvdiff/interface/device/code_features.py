"""The features that a module needs for its instructions."""

from spvdiff.interface.code import states
from spvdiff.interface.device.rules import (
    SUBGROUP,
    Causes,
    FeatureRules,
    Features,
    decorations_with,
)
from spvdiff.interface.model.module import ModuleInterface, enumerant
from spvdiff.spirv import opcodes
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.types import Scalar, Vector

RULES = FeatureRules("Instructions")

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
# For each opcode, which of its ids may have 64 bits only with 64-bit indexing.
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
_FAST_MATH = frozenset(("NSZ", "NotInf", "NotNaN"))


@RULES.needs_one_of(
    "the feature for its storage class, width and operation, such as `shaderSharedInt64Atomics`",
    vuids="06278, 06279, 06284-06288",
)
def _atomics(side: ModuleInterface) -> Features:
    """A 64-bit or float atomic."""
    for atomic in side.instructions_of("OpAtomic"):
        form = atomic.form
        if not (operands := atomic.arguments):
            continue
        storage = side.storage_of(operands[0])
        value = side.types[atomic.ids[0] if form.has_type else side.module.type_of(operands[-1])]
        if isinstance(value, Scalar) and (place := _ATOMIC_PLACES.get(storage)):
            cause = f"{form.name} in {storage} memory"
            if value.kind == "float":
                operation = _FLOAT_ATOMICS.get(form.name, "Atomics")
                yield f"shader{place}Float{value.width}{operation}", cause
            elif value.width == 64:
                yield f"shader{place}Int64Atomics", cause


@RULES.needs("shaderSubgroupExtendedTypes", vuids="06275")
def _subgroup_types(side: ModuleInterface) -> Causes:
    """A subgroup operation on 8-bit, 16-bit or 64-bit integers, or on halves."""
    for operation in side.instructions_of("OpGroupNonUniform"):
        for scalar in _scalars(side, operation):
            if scalar.width in (8, 16) or (scalar.width == 64 and scalar.kind != "float"):
                yield f"{operation.form.name} on {scalar.width} bits"


@RULES.needs("subgroupBroadcastDynamicId", vuids="06276, 06277")
def _computed_broadcast(side: ModuleInterface) -> Causes:
    """A broadcast from a computed index."""
    for broadcast in side.instructions_of(*_BROADCASTS):
        has_index = broadcast.form.name != "OpGroupNonUniformBroadcastFirst"
        if has_index and broadcast.ids[-1] not in side.module.declarations:
            yield f"{broadcast.form.name} from a computed index"


@RULES.needs("shaderSubgroupRotateClustered", vuids="09566")
def _clustered_rotation(side: ModuleInterface) -> Causes:
    """A clustered rotation."""
    for rotation in side.instructions_of("OpGroupNonUniformRotateKHR"):
        if len(rotation.ids) > 4:
            yield f"{rotation.form.name} in clusters"


@RULES.needs_one_of(
    "`shaderSubgroupClock` or `shaderDeviceClock`, by its scope", vuids="06267, 06268"
)
def _clock(side: ModuleInterface) -> Features:
    """A clock."""
    for read in side.instructions_of("OpReadClockKHR"):
        is_subgroup = side.module.constants.integer(read.ids[-1]) == SUBGROUP
        yield "shaderSubgroupClock" if is_subgroup else "shaderDeviceClock", read.form.name


@RULES.needs_one_of("the feature for its width, such as `shaderFmaFloat32`", vuids="10977-10979")
def _fused_multiply_add(side: ModuleInterface) -> Features:
    """`OpFmaKHR`."""
    for fma in side.instructions_of("OpFmaKHR"):
        for scalar in _scalars(side, fma):
            yield f"shaderFmaFloat{scalar.width}", fma.form.name


@RULES.needs_one_of(
    "the property for its width, such as `shaderSignedZeroInfNanPreserveFloat32`",
    vuids="09560, 09562, 09564",
)
def _strict_floats(side: ModuleInterface) -> Features:
    """An `FPFastMathMode` that keeps signed zeros, infinities or NaNs."""
    if not decorations_with(side, "FPFastMathMode"):
        return
    for id_ in side.annotations.decorations:
        mode = side.annotations.decoration(id_, "FPFastMathMode")
        if not mode or not isinstance(id_, int) or id_ not in side.module.definitions:
            continue
        flags = set(enumerant(side.value(mode.operands)).split("|"))
        if "Fast" not in flags and not flags >= _FAST_MATH:
            for scalar in _scalars(side, side.module.definitions[id_]):
                if scalar.kind == "float":
                    yield f"shaderSignedZeroInfNanPreserveFloat{scalar.width}", "FPFastMathMode"


@RULES.needs("maintenance8", vuids="10213")
def _computed_offset(side: ModuleInterface) -> Causes:
    """A computed texel offset outside a gather."""
    for access in side.instructions_of("OpImage", where=lambda form: states(form, "Offset")):
        if "Gather" not in access.form.name:
            yield f"{access.form.name} at a computed offset"


@RULES.needs("maintenance9", vuids="10824")
def _bit_operations(side: ModuleInterface) -> Causes:
    """A bit operation on other than 32 bits."""
    for operation in side.instructions_of("OpBitCount", "OpBitReverse", "OpBitField"):
        base = _scalar(side, side.module.type_of(operation.ids[1])) if operation.ids[1:] else None
        if base and base.width != 32:
            yield f"{operation.form.name} on {base.width} bits"


@RULES.needs("shader64BitIndexing", vuids="11475, 11807-11809")
def _wide_indexes(side: ModuleInterface) -> Causes:
    """A 64-bit array length, descriptor size or offset of a cooperative vector."""
    for user in side.instructions_of(*_INDEXES):
        for id_ in (user.ids[at] for at in _INDEXES.get(user.form.name, ()) if at < len(user.ids)):
            index = _scalar(side, side.module.type_of(id_) or id_)
            if index and index.width == 64:
                yield f"{user.form.name} with 64 bits"


@RULES.needs("tileShadingAtomicOps", vuids="10706")
def _tile_atomics(side: ModuleInterface) -> Causes:
    """An atomic on a tile attachment."""
    for pointer in side.instructions_of("OpImageTexelPointer", "OpUntypedImageTexelPointerEXT"):
        if _takes_tile_attachment(side, pointer):
            yield "an atomic on a tile attachment"


@RULES.needs("tileShadingImageProcessing", vuids="10712")
def _tile_filters(side: ModuleInterface) -> Causes:
    """A filter or a block match on a tile attachment."""
    for operation in side.instructions_of(*_IMAGE_PROCESSING):
        if _takes_tile_attachment(side, operation):
            yield f"{operation.form.name} on a tile attachment"


@RULES.needs("shaderRelaxedExtendedInstruction", vuids="10773")
def _forward_references(side: ModuleInterface) -> Causes:
    """`OpExtInstWithForwardRefsKHR` outside debug information."""
    if side.instructions_of("OpExtInstWithForwardRefsKHR", where=lambda form: not form.is_debug):
        yield "OpExtInstWithForwardRefsKHR"


def _takes_tile_attachment(side: ModuleInterface, instruction: Instruction) -> bool:
    """Whether an operand points to a tile attachment, or may have been loaded from one."""
    operands = side.flow.leading_to(instruction.ids[1:], opcodes.IMAGE_WRAPPERS)
    return any(side.storage_of(id_) == "TileAttachmentQCOM" for id_ in operands)


def _scalars(side: ModuleInterface, instruction: Instruction) -> list[Scalar]:
    """The scalars, or the components of the vectors, that an instruction gives and takes."""
    types = [*instruction.ids[:1], *map(side.module.type_of, instruction.ids[1:])]
    return [scalar for type_ in types if (scalar := _scalar(side, type_))]


def _scalar(side: ModuleInterface, id_: int) -> Scalar | None:
    type_ = side.types[id_]
    if isinstance(type_, Vector):
        type_ = side.types[type_.element]
    return type_ if isinstance(type_, Scalar) else None
