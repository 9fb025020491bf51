"""The features that code needs only because of the stage that it runs in.

A compute shader needs none of them.
"""

from collections.abc import Iterator

from spvdiff.interface.device.cooperative import vector_types
from spvdiff.interface.device.rules import (
    SUBGROUP,
    Causes,
    FeatureRules,
    Features,
    decorations_with,
)
from spvdiff.interface.model.members import shared_traits
from spvdiff.interface.model.module import ModuleInterface
from spvdiff.interface.model.qualifiers import STAGES
from spvdiff.spirv import opcodes
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.types import Image

RULES = FeatureRules("Stages")

_BEFORE_RASTERIZATION = ("Vertex", "TessellationControl", "TessellationEvaluation", "Geometry")
_QUADS = ("OpGroupNonUniformQuadBroadcast", "OpGroupNonUniformQuadSwap")


@RULES.needs("vertexPipelineStoresAndAtomics", vuids="06341")
def _vertex_stores(side: ModuleInterface) -> Causes:
    """A resource that is not read-only in a vertex, tessellation or geometry shader."""
    return _stores(side, *_BEFORE_RASTERIZATION)


@RULES.needs("fragmentStoresAndAtomics", vuids="06340")
def _fragment_stores(side: ModuleInterface) -> Causes:
    """A resource that is not read-only in a fragment shader."""
    return _stores(side, "Fragment")


def _stores(side: ModuleInterface, *models: str) -> Causes:
    for model in filter(models.__contains__, side.models):
        writable = {v.result for v, type_ in side.elements.items() if _is_writable(side, v, type_)}
        is_named = writable and not writable.isdisjoint(side.globals_in(model))
        if is_named or _writes_through_heap(side, model):
            yield f"a resource that is not read-only in {_stage(model)}"


def _is_writable(side: ModuleInterface, variable: Instruction, element: int) -> bool:
    image = side.types[element]
    is_storage = (
        variable.literals[0] == "StorageBuffer"
        or side.annotations.decoration(element, "BufferBlock") is not None
        or (isinstance(image, Image) and image.sampled == 2 and image.dim != "SubpassData")
    )
    return is_storage and not _is_read_only(side, variable.result, element)


def _writes_through_heap(side: ModuleInterface, model: str) -> bool:
    """Whether a stage writes an image, or takes a buffer that is not read-only from a heap."""
    return side.declares("DescriptorHeapEXT") and any(
        i.form.name in ("OpImageWrite", "OpUntypedImageTexelPointerEXT")
        or (
            i.form.name == "OpBufferPointerEXT"
            and side.storage_of(i.result) != "Uniform"
            and not _is_read_only(side, i.result, side.types.pointee(i.ids[0]))
        )
        for i in side.code_in(model)
    )


def _is_read_only(side: ModuleInterface, pointer: int, type_: int) -> bool:
    return "NonWritable" in side.traits(pointer) | shared_traits(side, type_)


@RULES.needs_one_of("that stage in `subgroupSupportedStages`", vuids="06343")
def _subgroup_stages(side: ModuleInterface) -> Features:
    """A subgroup operation outside a compute shader, or a barrier or an atomic of that scope."""
    for model, opcode in _subgroup_operations(side):
        yield f"subgroup operations in {_stage(model)}", opcode


@RULES.needs("subgroupQuadOperationsInAllStages", vuids="06342")
def _quad_stages(side: ModuleInterface) -> Causes:
    """A quad operation outside a compute or fragment shader."""
    for model, opcode in _subgroup_operations(side):
        if opcode in _QUADS and model != "Fragment":
            yield f"{opcode} in {_stage(model)}"


def _subgroup_operations(side: ModuleInterface) -> Iterator[tuple[str, str]]:
    """Each stage but compute, with each of its opcodes that act on a subgroup."""
    if not (models := _other_than_compute(side)):
        return
    acting = set(side.instructions_of("OpGroupNonUniform"))
    for i in side.instructions_of("OpAtomic", *opcodes.BARRIERS):
        scopes = i.ids[:2] if i.form.name == "OpControlBarrier" else memory_scope(i)
        if SUBGROUP in map(side.module.constants.integer, scopes):
            acting.add(i)
    if acting:
        for model in models:
            names = {i.form.name for i in acting.intersection(side.code_in(model))}
            yield from ((model, name) for name in sorted(names))


def memory_scope(instruction: Instruction) -> tuple[int, ...]:
    """The operand that gives the memory scope, if the instruction is an atomic or a barrier."""
    form = instruction.form
    if form.name == "OpMemoryBarrier":
        return instruction.ids[:1]
    if form.name == "OpControlBarrier" or opcodes.is_atomic(form.name):
        return instruction.arguments[1:2]
    return ()


@RULES.needs_one_of("support for them in that stage", vuids="06322, 08985, 09901, 10091")
def _types_of_few_stages(side: ModuleInterface) -> Features:
    """Cooperative matrices, cooperative vectors or tensors outside a compute shader."""
    for noun, types in (
        ("cooperative matrices", side.instructions_of("OpTypeCooperativeMatrix")),
        ("cooperative vectors", vector_types(side)),
        ("tensors", side.instructions_of("OpTypeTensorARM")),
    ):
        if not types:
            continue
        for model in _other_than_compute(side):
            used = side.globals_in(model)
            for type_ in types:
                if type_.result in used:
                    yield f"{noun} in {_stage(model)}", side.speller.spell(type_.result)


@RULES.needs("transformFeedbackStreamsLinesTriangles", vuids="06311")
def _streams_of_primitives(side: ModuleInterface) -> Causes:
    """Lines or triangles on several vertex streams."""
    module = side.module
    shaders = (entry.function for entry in module.entry_points if entry.model == "Geometry")
    modes = (side.annotations.modes.get(function, ()) for function in shaders)
    if any("OutputPoints" not in (mode.name for mode in stated) for stated in modes):
        emits = (i for i in side.code_in("Geometry") if i.form.name in opcodes.VERTEX_EMITS)
        if len({side.default_of(emit.ids[0]) if emit.ids else 0 for emit in emits}) > 1:
            yield "several vertex streams"


@RULES.needs("tileShadingFragmentStage", vuids="10699")
def _tile_shading(side: ModuleInterface) -> Causes:
    """Tile shading in a fragment shader."""
    if "Fragment" in side.models and side.declares("TileShadingQCOM"):
        yield f"TileShadingQCOM in {_stage('Fragment')}"


@RULES.needs("primitiveFragmentShadingRateMeshShader")
def _mesh_shading_rate(side: ModuleInterface) -> Causes:
    """A shading rate from a mesh shader."""
    built_in = "PrimitiveShadingRateKHR"
    if "MeshEXT" in side.models and decorations_with(side, built_in):
        yield f"{built_in} in {_stage('MeshEXT')}"


def _other_than_compute(side: ModuleInterface) -> list[str]:
    return [model for model in side.models if model != "GLCompute"]


def _stage(model: str) -> str:
    return f"the {STAGES.get(model, model)} stage"
