"""What each global variable is to the outside: which memory it is in, and where."""

from enum import Enum, auto
from typing import NamedTuple

from spvdiff.prove.inputs import Resource
from spvdiff.prove.layouts import Layout, Repeated, Scalar
from spvdiff.prove.memory import DESCRIPTOR_STRIDE
from spvdiff.prove.program import Program
from spvdiff.prove.type_layouts import VERTEX_STRIDE
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.names import built_in_name
from spvdiff.spirv.roles import address
from spvdiff.spirv.types import Array, Image, SampledImage, Struct

INPUTS, OUTPUTS = ("input",), ("output",)
BINDING = "binding"  # the kind of resource that has a set and a binding


class Kind(Enum):
    PRIVATE = auto()  # to one invocation, and no result
    WORKGROUP = auto()
    INPUT = auto()
    OUTPUT = auto()
    BUFFER = auto()  # it comes filled, and what is written to it is a result
    HANDLE = auto()
    NOT_MODELLED = auto()


class Binding(NamedTuple):
    variable: Instruction
    kind: Kind
    resource: Resource
    offset: int
    layout: Layout
    name: str


_PRIVATE = ("Private", "RayPayloadKHR", "CallableDataKHR")
_WITHOUT_A_BINDING = {
    "PushConstant": "push constants",
    "ShaderRecordBufferKHR": "shader record",
    "IncomingRayPayloadKHR": "payload",
    "IncomingCallableDataKHR": "callable data",
    "HitAttributeKHR": "hit attributes",
    "TaskPayloadWorkgroupEXT": "task payload",
}
# The stages whose inputs, and whose outputs, have an element for each vertex.
_ARRAYED = {
    "Input": ("TessellationControl", "TessellationEvaluation", "Geometry"),
    "Output": ("TessellationControl", "MeshEXT", "MeshNV"),
}
_PER_VERTEX = ("Position", "PointSize", "ClipDistance", "CullDistance")


def bindings_of(program: Program) -> list[Binding]:
    """The bindings of the variables that the entry point lists, or that its code uses."""
    used = {*program.entry.interface}
    for id_ in program.effects.calls.reachable([program.entry.function]):
        used.update(*(i.ids for i in program.functions[id_].instructions if not i.form.is_debug))
    variables = [i for i in program.module.globals if i.form.is_reorderable and i.literals]
    used.update(id_ for i in reversed(variables) if i.result in used for id_ in i.ids)
    return [binding_of(program, variable) for variable in variables if variable.result in used]


def binding_of(program: Program, variable: Instruction) -> Binding:
    module, id_, storage = program.module, variable.result, variable.literals[0]
    type_, places = module.types.held_by(variable), address(module, id_)
    arrays, inner = module.types.peel(type_)
    name = _name(program, variable, inner, places)
    if variable.form.name != "OpVariable":
        return Binding(variable, Kind.NOT_MODELLED, (variable.form.name,), 0, Scalar(), name)
    layout = program.layouts[type_]
    is_block = any(module.annotations.decoration(inner, n) for n in ("Block", "BufferBlock"))
    if storage in ("Input", "Output"):
        kind, side = (Kind.INPUT, INPUTS) if storage == "Input" else (Kind.OUTPUT, OUTPUTS)
        return Binding(variable, kind, side, *_varying(program, variable, type_), name)
    if storage == "Workgroup":  # those with an explicit layout overlay each other
        return Binding(
            variable, Kind.WORKGROUP, ("shared", 0 if is_block else id_), 0, layout, name
        )
    if storage in _WITHOUT_A_BINDING:
        return Binding(variable, Kind.BUFFER, (_WITHOUT_A_BINDING[storage],), 0, layout, name)
    is_data = not isinstance(module.types[inner], Image | SampledImage | None)
    if storage in _PRIVATE or (storage == "UniformConstant" and is_data and len(variable.ids) > 1):
        return Binding(variable, Kind.PRIVATE, (), 0, layout, name)
    if "binding" in places and len(arrays) < 2 and (is_block or not is_data):
        resource: Resource = BINDING, int(places.get("set", 0)), int(places["binding"])
        if isinstance(layout, Repeated):
            layout = Repeated(layout.element, layout.count, DESCRIPTOR_STRIDE)
        return Binding(variable, Kind.BUFFER if is_data else Kind.HANDLE, resource, 0, layout, name)
    return Binding(variable, Kind.NOT_MODELLED, (f"a {storage} variable",), 0, layout, name)


def _varying(program: Program, variable: Instruction, type_: int) -> tuple[int, Layout]:
    module, layouts, id_ = program.module, program.layouts, variable.result
    array, built_in = module.types[type_], layouts.built_in(id_)
    inner = module.types.peel(type_)[1]
    targets = id_, (inner, 0)
    is_arrayed = program.entry.model in _ARRAYED[variable.literals[0]]
    is_arrayed &= not any(module.annotations.decoration(target, "Patch") for target in targets)
    is_arrayed &= built_in in (None, *_PER_VERTEX) or program.entry.model.startswith("Mesh")
    is_arrayed |= bool(module.annotations.decoration(id_, "PerVertexKHR"))
    if not is_arrayed or not isinstance(array, Array):
        return layouts.varying(id_, type_, 0, program.common.places)[:2]
    offset, layout, _ = layouts.varying(id_, array.element, 0, program.common.places)
    return offset, Repeated(layout, layouts[type_].count, VERTEX_STRIDE)


def _name(program: Program, variable: Instruction, inner: int, places: dict[str, str]) -> str:
    """What to call a variable. Empty for a block of built-ins, whose members stand alone."""
    module = program.module
    spelled = module.id_spellings.get(variable.result, "")
    if name := module.names.get(variable.result) or spelled * bool(spelled.strip("_0123456789")):
        return name
    if "built-in" in places:
        return built_in_name(places["built-in"])
    if module.types.held_by(variable) == inner and program.layouts.built_in((inner, 0)):
        return ""
    if isinstance(module.types[inner], Struct) and (block := module.names.get(inner)):
        return block
    stem = {"Input": "in", "Output": "out", "PushConstant": "push_constants"}.get(
        variable.literals[0]
    )
    words = [stem] * bool(stem) + [noun + value for noun, value in places.items()]
    return "_".join(map(str, words)) or f"_{variable.result}"


def describe(bindings: list[Binding], resource: Resource, offset: int) -> str | None:
    """The name of the scalar at a place, such as `scene.lights[2].x`."""
    for binding in bindings:
        if binding.resource == resource:
            layout, at = binding.layout, offset - binding.offset
            if (path := layout.path(at)) is not None:
                return (binding.name + path).lstrip(".")
    return None
