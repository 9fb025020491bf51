"""The features and properties of a device that a module needs, though no capability says so.

These are the `RuntimeSpirv` rules of the Vulkan specification. The numbers in comments are theirs.
"""

from collections.abc import Iterator

from spvdiff.align.by_key import bucket
from spvdiff.analysis.calls import CallGraph
from spvdiff.base.graphs import preorder
from spvdiff.interface.members import shared_traits
from spvdiff.interface.module import ModuleInterface
from spvdiff.interface.qualifiers import STAGES
from spvdiff.interface.relevance import may_need_feature
from spvdiff.spirv.glsl import Speller
from spvdiff.spirv.instruction import Instruction, forms_of, operand_ids
from spvdiff.spirv.types import Array, Image, Matrix, Pointer, Scalar, Vector

_Found = Iterator[tuple[str, str]]  # a feature, and what needs it

_WORKGROUP, _SUBGROUP = 2, 3  # scopes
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
_SMALL_STORAGE = {
    "StorageBuffer": "storageBuffer{}BitAccess",
    "PhysicalStorageBuffer": "storageBuffer{}BitAccess",
    "ShaderRecordBufferKHR": "storageBuffer{}BitAccess",
    "Uniform": "uniformAndStorageBuffer{}BitAccess",
    "PushConstant": "storagePushConstant{}",
    "Input": "storageInputOutput{}",
    "Output": "storageInputOutput{}",
}
_STORES = dict.fromkeys(
    ("Vertex", "TessellationControl", "TessellationEvaluation", "Geometry"),
    "vertexPipelineStoresAndAtomics",
) | {"Fragment": "fragmentStoresAndAtomics"}
_BROADCASTS = ("OpGroupNonUniformBroadcast", "OpGroupNonUniformQuadBroadcast")
_QUADS = ("OpGroupNonUniformQuadBroadcast", "OpGroupNonUniformQuadSwap")
_FAST_MATH = frozenset(("NSZ", "NotInf", "NotNaN"))


def features(side: ModuleInterface) -> dict[str, str]:
    """Each feature that a module needs, with the first thing that needs it."""
    found: dict[str, str] = {}
    for rule in (_of_declarations, _of_storage, _of_code, _of_stages):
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
        image = side.types[held]
        is_attachment = isinstance(image, Image) and image.dim == "SubpassData"
        if is_attachment and "InputAttachmentIndex" not in side.traits(variable.result):  # 09558
            yield "dynamicRenderingLocalRead", "an input attachment without an index"
    nameless = Speller(side.module, with_names=False)
    for found in side.module.declarations.values():
        if found.form.name.startswith("OpTypeCooperativeMatrix") and len(found.ids) > 3:
            element, _, rows, columns = map(nameless.spell, found.ids[:4])
            yield f"{rows} x {columns} matrices of {element}", "a cooperative matrix"  # 10163
            if side.module.constants.integer(found.ids[1]) == _WORKGROUP:
                yield "cooperativeMatrixWorkgroupScope", "a cooperative matrix"  # 10164
    for target in side.annotations.decorations:
        if isinstance(target, int):
            yield from _of_fast_math(side, target)


def _of_fast_math(side: ModuleInterface, id_: int) -> _Found:
    """The features that an `FPFastMathMode` needs: 09560, 09562 and 09564."""
    mode = side.annotations.decoration(id_, "FPFastMathMode")
    found = side.module.definitions.get(id_) if mode else None
    flags = set(side.value(mode.operands).text.split("|")) if mode else set()
    if found and "Fast" not in flags and not flags >= _FAST_MATH:
        for scalar in _scalars(side, found):
            if scalar.kind == "float":
                yield f"shaderSignedZeroInfNanPreserveFloat{scalar.width}", "FPFastMathMode"


def _of_storage(side: ModuleInterface) -> _Found:
    """The features that 8-bit and 16-bit data in the interface needs: 06328 to 06333.

    No capability need say so, since `Int8`, `Int16` and `Float16` allow such data anywhere.
    """
    types = side.types

    def parts(type_: int) -> list[int]:
        found = types[type_]
        return (
            [found.element] if isinstance(found, Array | Matrix | Vector) else types.members(type_)
        )

    def feature(pointer: Pointer) -> str:
        block = types.peel(pointer.pointee)[1]
        if pointer.storage == "Uniform" and not side.annotations.decoration(block, "Block"):
            is_buffer = side.annotations.decoration(block, "BufferBlock")
            return _SMALL_STORAGE["StorageBuffer"] if is_buffer else ""
        return _SMALL_STORAGE.get(pointer.storage, "")

    pointers = (types[id_] for id_ in side.module.declarations)
    held = bucket((feature(p), p.pointee) for p in pointers if isinstance(p, Pointer))
    for name, roots in held.items():
        for type_ in preorder(roots, parts) if name else ():
            if isinstance(scalar := types[type_], Scalar) and scalar.width in (8, 16):
                yield name.format(scalar.width), f"{side.speller.spell(type_)} in its interface"


def _of_code(side: ModuleInterface) -> _Found:
    forms = set(filter(may_need_feature, side.module.forms))
    for found in (i for i in side.module.instructions if i.form in forms) if forms else ():
        name, constants = found.form.name, side.module.constants
        if name.startswith("OpAtomic"):
            yield from _of_atomic(side, found)
        elif name.startswith("OpImage"):
            if "Gather" not in name and "Offset" in "|".join(found.literals).split("|"):
                yield "maintenance8", f"{name} at a computed offset"  # 10213
        elif name.startswith("OpGroupNonUniform"):
            yield from _of_group_operation(side, found)
        elif name == "OpReadClockKHR":  # 06267, 06268
            is_subgroup = constants.integer(found.ids[-1]) == _SUBGROUP
            yield "shaderSubgroupClock" if is_subgroup else "shaderDeviceClock", name
        elif name == "OpFmaKHR":  # 10977 to 10979
            yield from ((f"shaderFmaFloat{s.width}", name) for s in _scalars(side, found))
        elif len(found.ids) > 1:  # an operation on bits
            base = _scalar(side, side.module.type_of(found.ids[1]))
            if base and base.width != 32:
                yield "maintenance9", f"{name} on {base.width} bits"  # 10824


def _of_atomic(side: ModuleInterface, found: Instruction) -> _Found:
    """The features that an atomic needs: 06278, 06279 and 06284 to 06288."""
    name, operands = found.form.name, found.ids[found.form.has_type :]
    if not operands:
        return
    pointer = side.module.declarations.get(side.module.type_of(operands[0]))
    storage = "".join(pointer.literals[:1]) if pointer else ""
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


def _of_stages(side: ModuleInterface) -> _Found:
    """The features that stores and subgroup operations need outside a compute shader."""
    calls = CallGraph(side.module)
    writable = {variable.result for variable in side.variables if _is_writable(side, variable)}
    for model, entries in bucket((e.model, e) for e in side.module.entry_points).items():
        if model == "GLCompute":
            continue
        stage = f"the {STAGES.get(model, model)} stage"
        reached = calls.reachable([entry.function for entry in entries])
        code = [i for f in reached for i in calls.functions[f].instructions if not i.form.is_debug]
        if model in _STORES and not writable.isdisjoint(operand_ids(code)):  # 06340, 06341
            yield _STORES[model], f"a resource that is not read-only in {stage}"
        for name in sorted({form.name for form in forms_of(code)}):
            if name.startswith("OpGroupNonUniform"):
                yield f"subgroup operations in {stage}", name  # 06343
            if name in _QUADS and model != "Fragment":
                yield "subgroupQuadOperationsInAllStages", f"{name} in {stage}"  # 06342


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


def _scalars(side: ModuleInterface, found: Instruction) -> list[Scalar]:
    """The scalars, or the components of the vectors, that an instruction gives and takes."""
    types = [*found.ids[:1], *map(side.module.type_of, found.ids[1:])]
    return [scalar for type_ in types if (scalar := _scalar(side, type_))]


def _scalar(side: ModuleInterface, type_: int) -> Scalar | None:
    found = side.types[type_]
    found = side.types[found.element] if isinstance(found, Vector) else found
    return found if isinstance(found, Scalar) else None
