"""How much of a device's limits the operands of instructions, types and decorations take.

Only constants are known here, and a specialization constant has its default.
"""

from contextlib import suppress
from math import prod

from spvdiff.analysis.byte_layout import Placed
from spvdiff.base.graphs import preorder
from spvdiff.interface.code import TEXEL_OFFSETS, states
from spvdiff.interface.device.rules import Demands, LimitRules, decorations_with
from spvdiff.interface.model.module import ModuleInterface
from spvdiff.spirv.constants import Composite
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.types import Array

RULES = LimitRules[ModuleInterface]("Operands")

_MOST_DIGITS = 20  # of a 64-bit number
# The image operands whose ids come before that of an offset, and how many each has.
_BEFORE_OFFSET = {"Bias": 1, "Lod": 1, "Grad": 2}


@RULES.limits(
    {
        "minTexelOffset": -8,
        "maxTexelOffset": 7,
        "minTexelGatherOffset": -8,
        "maxTexelGatherOffset": 7,
    },
    vuids="06376, 06377, 06435, 06436",
)
def _texel_offsets(side: ModuleInterface) -> Demands:
    """A texel offset."""
    for access in side.instructions_of("OpImage", where=lambda form: states(form, *TEXEL_OFFSETS)):
        name = access.form.name
        limit = "TexelGatherOffset" if "Gather" in name else "TexelOffset"
        yield from _signed(limit, _numbers(side, _offset_id(access)), name)


@RULES.limits(
    {"minInterpolationOffset": -0.5, "maxInterpolationOffset": 0.4375}, vuids="06344-06347"
)
def _interpolation_offsets(side: ModuleInterface) -> Demands:
    """An interpolation offset, for a fragment of one pixel."""
    name = "InterpolateAtOffset"
    for call in side.instructions_of("OpExtInst", where=lambda form: form.operation == name):
        yield from _signed("InterpolationOffset", _numbers(side, call.ids[-1:]), name)


@RULES.limits({"maxTransformFeedbackStreams": 1}, vuids="06310, 06312")
def _streams(side: ModuleInterface) -> Demands:
    """The vertex streams up to the highest that is used."""
    for stream, opcode in _decorated(side, "Stream"):
        yield "maxTransformFeedbackStreams", stream + 1, opcode
    for emit in side.instructions_of("OpEmitStreamVertex", "OpEndStreamPrimitive"):
        for number in _numbers(side, emit.ids):
            yield "maxTransformFeedbackStreams", number + 1, emit.form.name


@RULES.limits({"maxTransformFeedbackBufferDataStride": 512}, vuids="06313")
def _feedback_strides(side: ModuleInterface) -> Demands:
    """An `XfbStride`."""
    for stride, opcode in _decorated(side, "XfbStride"):
        yield "maxTransformFeedbackBufferDataStride", stride, opcode


@RULES.limits(
    {"maxMeshWorkGroupCount": 65_535, "maxMeshWorkGroupTotalCount": 2**22}, vuids="07299-07302"
)
def _mesh_workgroups(side: ModuleInterface) -> Demands:
    """The mesh workgroups that a task shader starts, in each dimension and in all."""
    for emit in side.instructions_of("OpEmitMeshTasksEXT"):
        counts = [max(_numbers(side, (id_,)), default=1) for id_ in emit.ids[:3]]
        yield from _by_dimension("maxMeshWorkGroupCount", counts, emit.form.name)
        yield "maxMeshWorkGroupTotalCount", prod(counts), emit.form.name


@RULES.limits(
    {"maxCooperativeVectorComponents": 128, "maxVectorComponents": 1024}, vuids="10094, 12296"
)
def _vector_components(side: ModuleInterface) -> Demands:
    """The components of a cooperative vector, or of a long vector."""
    for type_ in side.instructions_of("OpTypeVectorIdEXT"):
        is_cooperative = side.declares("CooperativeVectorNV")
        limit = "maxCooperativeVectorComponents" if is_cooperative else "maxVectorComponents"
        yield from ((limit, count, type_.form.name) for count in _numbers(side, type_.ids[1:]))


@RULES.limits(
    {"maxTensorShaderAccessArrayLength": 4, "maxTensorShaderAccessSize": 4}, vuids="09903, 09904"
)
def _tensor_accesses(side: ModuleInterface) -> Demands:
    """The elements and the bytes of a tensor access."""
    for access in side.instructions_of("OpTensorReadARM", "OpTensorWriteARM"):
        match access.form.name, access.ids:
            case "OpTensorReadARM", (type_, *_):
                pass
            case "OpTensorWriteARM", (_, _, value, *_):
                type_ = side.module.type_of(value)
            case _:
                continue
        if isinstance(array := side.types[type_], Array):
            for length in _numbers(side, (array.length or 0,)):
                yield "maxTensorShaderAccessArrayLength", length, access.form.name
        yield "maxTensorShaderAccessSize", side.sizes.of(Placed(type_)) or 0, access.form.name


@RULES.limits({"maxBlockMatchRegion": 64, "maxBoxFilterBlockSize": 64}, vuids="06988, 06989, 09225")
def _filter_sizes(side: ModuleInterface) -> Demands:
    """The size of a matched block or a box filter, in each dimension."""
    for operation in side.instructions_of("OpImageBlockMatch", "OpImageBoxFilterQCOM"):
        name = operation.form.name
        limit = "maxBoxFilterBlockSize" if name == "OpImageBoxFilterQCOM" else "maxBlockMatchRegion"
        yield from _by_dimension(limit, _numbers(side, operation.ids[-1:]), name)


@RULES.limits({"maxExecutionGraphShaderPayloadSize": 32_768}, vuids="09193, 09194")
def _node_payloads(side: ModuleInterface) -> Demands:
    """The bytes of a node payload."""
    for array in side.instructions_of("OpTypeNodePayloadArrayAMDX"):
        for payload in array.ids:
            size = side.sizes.of(Placed(payload)) or 0
            yield "maxExecutionGraphShaderPayloadSize", size, array.form.name


@RULES.limits({"maxShaderBindingTableRecordIndex": 2**28 - 1}, vuids="11888")
def _record_indexes(side: ModuleInterface) -> Demands:
    """A hit object's record index."""
    for setter in side.instructions_of("OpHitObjectSetShaderBindingTableRecordIndexEXT"):
        for index in _numbers(side, setter.ids[1:]):
            yield "maxShaderBindingTableRecordIndex", index, setter.form.name


def _decorated(side: ModuleInterface, name: str) -> list[tuple[int, str]]:
    """The number of each such decoration, with the opcode that states it."""
    stated = decorations_with(side, name)
    return [(n, i.form.name) for i in stated if isinstance(n := i.operands[-1], int)]


def _by_dimension(limit: str, sizes: list[float], cause: str) -> Demands:
    return ((f"{limit}[{n}]", size, cause) for n, size in enumerate(sizes))


def _signed(limit: str, offsets: list[float], cause: str) -> Demands:
    return ((("min" if offset < 0 else "max") + limit, offset, cause) for offset in offsets)


def _numbers(side: ModuleInterface, ids: tuple[int, ...]) -> list[float]:
    """The numbers in these ids, as far as they are constants. A vector's are in their order."""
    constants = side.module.constants

    def parts(id_: int) -> list[int]:
        constant = constants[id_]
        return list(constant.constituents) if isinstance(constant, Composite) else []

    scalars = [*ids, *(part for whole in preorder(list(ids), parts) for part in parts(whole))]
    numbers = (_number(constants.text(id_) or "") for id_ in scalars)
    return [number for number in numbers if number is not None]


def _number(text: str) -> float | None:
    if text.removeprefix("-").isdecimal() and len(text) <= _MOST_DIGITS:
        return int(text)
    with suppress(ValueError, OverflowError):
        return float(f"{float.fromhex(text) if 'x' in text else float(text):.7g}")
    return None


def _offset_id(access: Instruction) -> tuple[int, ...]:
    """The operand of an image instruction that is its offset, unless it is missing."""
    at, mask = next((n, p) for n, p in enumerate(access.form.parts) if isinstance(p, Literal))
    at += sum(_BEFORE_OFFSET.get(operand, 0) for operand in mask.text.split("|"))
    return access.ids[at : at + 1]
