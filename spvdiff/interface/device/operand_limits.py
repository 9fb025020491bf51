"""How much of a device's limits the operands of instructions, types and decorations take.

Only constants are known here, and a specialization constant has its default. The numbers in
comments are those of Vulkan's `RuntimeSpirv` rules.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import prod

from spvdiff.analysis.byte_layout import Placed
from spvdiff.base.graphs import preorder
from spvdiff.interface.model.module import ModuleInterface
from spvdiff.spirv.constants import Composite
from spvdiff.spirv.instruction import Form, Instruction, Literal
from spvdiff.spirv.types import Array

_Taken = Iterator[tuple[str, float]]  # a limit, and how much of it
_MOST_DIGITS = 20  # of a 64-bit number
# The image operands whose ids come before that of an offset, and how many each has.
_BEFORE_OFFSET = {"Bias": 1, "Lod": 1, "Grad": 2}
_LIMITED = (
    *("OpEmitStreamVertex", "OpEndStreamPrimitive", "OpEmitMeshTasksEXT", "InterpolateAtOffset"),
    *("OpImageBlockMatch", "OpImageBoxFilterQCOM", "OpTensorReadARM", "OpTensorWriteARM"),
    *("OpTypeVectorIdEXT", "OpTypeNodePayloadArrayAMDX"),
    "OpHitObjectSetShaderBindingTableRecordIndexEXT",
)


def operand_demands(side: ModuleInterface) -> Iterator[tuple[str, float, str]]:
    """Each limit that an operand counts against, how much it takes, and where it stands."""
    for found in side.instructions_where(_is_limited):
        yield from ((limit, value, found.form.operation) for limit, value in _taken(side, found))


def _is_limited(form: Form) -> bool:
    if form.category == "Annotation":
        return " Stream " in form.key or " XfbStride " in form.key
    is_offset = form.name.startswith("OpImage") and "Offset" in form.key
    return is_offset or form.operation.startswith(_LIMITED)


def _taken(side: ModuleInterface, found: Instruction) -> _Taken:
    name = found.form.operation
    match name, found.operands:
        case _, [*_, "Stream", int(stream)]:  # 06312
            yield "maxTransformFeedbackStreams", stream + 1
        case _, [*_, "XfbStride", int(stride)]:  # 06313
            yield "maxTransformFeedbackBufferDataStride", stride
        case "OpEmitStreamVertex" | "OpEndStreamPrimitive", _:  # 06310
            yield from (("maxTransformFeedbackStreams", n + 1) for n in _numbers(side, found.ids))
        case "OpEmitMeshTasksEXT", _:  # 07299 to 07302
            counts = [max(_numbers(side, (id_,)), default=1) for id_ in found.ids[:3]]
            yield from ((f"maxMeshWorkGroupCount[{n}]", count) for n, count in enumerate(counts))
            yield "maxMeshWorkGroupTotalCount", prod(counts)
        case "InterpolateAtOffset", _:  # 06344 to 06347, for a fragment of one pixel
            yield from _signed("InterpolationOffset", _numbers(side, found.ids[-1:]))
        case "OpHitObjectSetShaderBindingTableRecordIndexEXT", _:  # 11888
            for index in _numbers(side, found.ids[1:]):
                yield "maxShaderBindingTableRecordIndex", index
        case "OpTensorReadARM", [int(type_), *_]:
            yield from _of_tensor_access(side, type_)
        case "OpTensorWriteARM", [_, _, int(value), *_]:
            yield from _of_tensor_access(side, side.module.type_of(value))
        case "OpTypeVectorIdEXT", _:  # 10094, 12296
            kind = "Cooperative" * side.declares("CooperativeVectorNV")
            yield from ((f"max{kind}VectorComponents", n) for n in _numbers(side, found.ids[1:]))
        case "OpTypeNodePayloadArrayAMDX", [int(payload)]:  # 09193, 09194
            yield "maxExecutionGraphShaderPayloadSize", side.sizes.of(Placed(payload)) or 0
        case _ if name.endswith("QCOM"):  # 06988, 06989, 09225
            limit = "maxBlockMatchRegion" if "BlockMatch" in name else "maxBoxFilterBlockSize"
            sizes = _numbers(side, found.ids[-1:])
            yield from ((f"{limit}[{n}]", size) for n, size in enumerate(sizes))
        case _ if name.startswith("OpImage"):  # 06376, 06377, 06435, 06436
            limit = "TexelGatherOffset" if "Gather" in name else "TexelOffset"
            yield from _signed(limit, _numbers(side, _offset_id(found)))


def _of_tensor_access(side: ModuleInterface, type_: int) -> _Taken:
    """What reading or writing a value of this type takes: 09903 and 09904."""
    if isinstance(array := side.types[type_], Array):
        for length in _numbers(side, (array.length or 0,)):
            yield "maxTensorShaderAccessArrayLength", length
    yield "maxTensorShaderAccessSize", side.sizes.of(Placed(type_)) or 0


def _signed(limit: str, offsets: list[float]) -> _Taken:
    return ((("min" if offset < 0 else "max") + limit, offset) for offset in offsets)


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


def _offset_id(found: Instruction) -> tuple[int, ...]:
    """The operand of an image instruction that is its offset, unless it is missing."""
    at, mask = next((n, p) for n, p in enumerate(found.form.parts) if isinstance(p, Literal))
    at += sum(_BEFORE_OFFSET.get(operand, 0) for operand in mask.text.split("|"))
    return found.ids[at : at + 1]
