"""The features that code needs only because of the stage that it runs in.

The numbers in comments are those of Vulkan's `RuntimeSpirv` rules.
"""

from collections.abc import Iterator

from spvdiff.align.by_key import bucket
from spvdiff.analysis.calls import CallGraph, code_of
from spvdiff.interface.device.cooperative import vector_types
from spvdiff.interface.model.members import shared_traits
from spvdiff.interface.model.module import ModuleInterface
from spvdiff.interface.model.qualifiers import STAGES
from spvdiff.spirv.instruction import Instruction, forms_of, operand_ids
from spvdiff.spirv.module import EntryPoint
from spvdiff.spirv.types import Image

SUBGROUP = 3  # a scope
_STORES = dict.fromkeys(
    ("Vertex", "TessellationControl", "TessellationEvaluation", "Geometry"),
    "vertexPipelineStoresAndAtomics",
) | {"Fragment": "fragmentStoresAndAtomics"}
_QUADS = ("OpGroupNonUniformQuadBroadcast", "OpGroupNonUniformQuadSwap")


def stage_features(side: ModuleInterface) -> Iterator[tuple[str, str]]:
    """Each feature that is needed outside a compute shader, with what needs it."""
    calls = CallGraph(side.module)
    writable = {variable.result for variable in side.variables if _is_writable(side, variable)}
    for model, entries in bucket((e.model, e) for e in side.module.entry_points).items():
        if model == "GLCompute":
            continue
        stage = f"the {STAGES.get(model, model)} stage"
        reached = calls.reachable([entry.function for entry in entries])
        code = [i for function in reached for i in code_of(calls.functions[function])]
        used = set(operand_ids(code))
        if model in _STORES and (
            writable & used or _writes_through_heap(side, code)
        ):  # 06340, 06341
            yield _STORES[model], f"a resource that is not read-only in {stage}"
        for name in _subgroup_operations(side, code):
            yield f"subgroup operations in {stage}", name  # 06343
            if name in _QUADS and model != "Fragment":
                yield "subgroupQuadOperationsInAllStages", f"{name} in {stage}"  # 06342
        for noun, type_ in _types_of_few_stages(side):
            if type_.result in used:
                yield f"{noun} in {stage}", side.speller.spell(type_.result)
        if model == "Fragment" and side.declares("TileShadingQCOM"):  # 10699
            yield "tileShadingFragmentStage", f"TileShadingQCOM in {stage}"
        elif model == "MeshEXT" and _sets_shading_rate(side):
            yield "primitiveFragmentShadingRateMeshShader", f"PrimitiveShadingRateKHR in {stage}"
        elif model == "Geometry" and _joins_vertices(side, entries) and _has_streams(side, code):
            yield "transformFeedbackStreamsLinesTriangles", "several vertex streams"  # 06311


def memory_scope(found: Instruction) -> tuple[int, ...]:
    """The operand that gives the memory scope, if the instruction is an atomic or a barrier."""
    name, operands = found.form.name, found.ids[found.form.has_type :]
    if name == "OpMemoryBarrier":
        return operands[:1]
    return operands[1:2] if name == "OpControlBarrier" or name.startswith("OpAtomic") else ()


def _subgroup_operations(side: ModuleInterface, code: list[Instruction]) -> list[str]:
    """The opcodes that act on a subgroup. A barrier or an atomic of that scope is one."""
    names = {form.name for form in forms_of(code)}
    found = {name for name in names if name.startswith("OpGroupNonUniform")}
    if any(name.endswith("Barrier") or name.startswith("OpAtomic") for name in names):
        for each in code:
            scopes = each.ids[:2] if each.form.name == "OpControlBarrier" else memory_scope(each)
            if SUBGROUP in map(side.module.constants.integer, scopes):
                found.add(each.form.name)
    return sorted(found)


def _types_of_few_stages(side: ModuleInterface) -> Iterator[tuple[str, Instruction]]:
    """The types for which a device lists its stages: 06322, 08985, 09901 and 10091."""
    for found in side.instructions_of("OpTypeCooperativeMatrix", "OpTypeTensorARM"):
        yield "tensors" if "Tensor" in found.form.name else "cooperative matrices", found
    yield from (("cooperative vectors", found) for found in vector_types(side))


def _sets_shading_rate(side: ModuleInterface) -> bool:
    return any("BuiltIn PrimitiveShadingRateKHR" in form.key for form in side.module.forms)


def _joins_vertices(side: ModuleInterface, entries: list[EntryPoint]) -> bool:
    """Whether one of these geometry shaders puts out lines or triangles."""
    modes = (side.annotations.modes.get(entry.function, ()) for entry in entries)
    return any("OutputPoints" not in (mode.name for mode in stated) for stated in modes)


def _has_streams(side: ModuleInterface, code: list[Instruction]) -> bool:
    """Whether the code emits vertices to more than one stream."""
    emitting = (i for i in code if i.form.name in ("OpEmitVertex", "OpEmitStreamVertex"))
    return len({side.module.constants.text(i.ids[0]) if i.ids else "0" for i in emitting}) > 1


def _is_writable(side: ModuleInterface, variable: Instruction) -> bool:
    held = side.types.peel(side.types.held_by(variable))[1]
    image = side.types[held]
    is_storage = (
        variable.literals[0] == "StorageBuffer"
        or side.annotations.decoration(held, "BufferBlock")
        or (isinstance(image, Image) and image.sampled == 2 and image.dim != "SubpassData")
    )
    traits = side.traits(variable.result) | shared_traits(side, held) if is_storage else {}
    return bool(is_storage) and "NonWritable" not in traits


def _writes_through_heap(side: ModuleInterface, code: list[Instruction]) -> bool:
    """Whether the code writes an image, or takes a buffer that is not read-only from a heap."""
    if not side.declares("DescriptorHeapEXT"):
        return False
    for found in code:
        if found.form.name in ("OpImageWrite", "OpUntypedImageTexelPointerEXT"):
            return True
        if found.form.name == "OpBufferPointerEXT" and side.storage_of(found.result) != "Uniform":
            traits = side.traits(found.result) | shared_traits(
                side, side.types.pointee(found.ids[0])
            )
            if "NonWritable" not in traits:
                return True
    return False
