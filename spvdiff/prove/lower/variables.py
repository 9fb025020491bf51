"""What each global variable is to the outside: which region it is in, and where."""

from collections.abc import Container
from functools import cache

from spvdiff.analysis.locations import ARRAYED, Locations
from spvdiff.base.graphs import preorder
from spvdiff.prove.ir.code import BINDING, INPUTS, OUTPUTS, Region, Storage, Variable
from spvdiff.prove.ir.layouts import (
    DESCRIPTOR_STRIDE,
    LONGEST_ARRAY,
    VERTEX_STRIDE,
    Layout,
    Record,
    Repeated,
    first_leaf,
)
from spvdiff.prove.ir.types import Malformed, Obstacle, OverBudget
from spvdiff.prove.lower import qualifiers
from spvdiff.prove.lower.declarations import LoweredDeclarations
from spvdiff.spirv import types
from spvdiff.spirv.annotations import AnnotationTarget
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module
from spvdiff.spirv.names import address, built_in_name
from spvdiff.spirv.opcodes import LOAD_AND_STORE, PLAIN_ACCESS_CHAINS, is_atomic

LOCATION = 16  # bytes; a component has four
_SECOND_SOURCE = 1 << 20  # where the outputs for dual-source blending start
_PER_PRIMITIVE = VERTEX_STRIDE << 16  # where the locations for a patch or a primitive start
_FIRST_BUILT_IN, _BUILT_IN_ROOM = 1 << 24, 1 << 12
LOCAL_STORAGE = ("Function", "Private", "RayPayloadKHR", "CallableDataKHR")
_WITHOUT_A_BINDING = {
    "PushConstant": ("push constants", Storage.CONSTANT),
    "ShaderRecordBufferKHR": ("shader record", Storage.CONSTANT),
    "IncomingRayPayloadKHR": ("payload", Storage.BUFFER),
    "IncomingCallableDataKHR": ("callable data", Storage.BUFFER),
    "HitAttributeKHR": ("hit attributes", Storage.BUFFER),
    "TaskPayloadWorkgroupEXT": ("task payload", Storage.BUFFER),
}
PER_VERTEX = ("Position", "PointSize", "ClipDistance", "CullDistance")
_STEMS = {"Input": "in", "Output": "out", "PushConstant": "push_constants"}


@cache
def _built_in_names() -> dict[int, str]:
    enumeration = load_grammar().core.enumeration("BuiltIn")
    assert enumeration
    enumerants = map(enumeration.by_value, set(enumeration.values.values()))
    return {enumerant.value: enumerant.name for enumerant in enumerants if enumerant}


@cache
def built_in_offset(name: str) -> int:
    """Where a built-in lies among a stage's inputs or outputs."""
    for number, known in _built_in_names().items():
        if known == name:
            return _FIRST_BUILT_IN + number * _BUILT_IN_ROOM
    raise Obstacle(f"the built-in {name}")


def built_in_at(offset: int) -> tuple[str | None, int]:
    """The built-in that an offset is in, if any, and the offset within that."""
    number, within = divmod(offset % VERTEX_STRIDE - _FIRST_BUILT_IN, _BUILT_IN_ROOM)
    return _built_in_names().get(number), within


def _spread(layout: Layout) -> Layout:
    """A table whose rows lie so far apart that padding them moves no element."""
    row = layout.element if isinstance(layout, Repeated) and layout.is_array else None
    if not isinstance(row, Repeated) or not row.is_array or not 0 < row.count <= LONGEST_ARRAY:
        return layout
    assert isinstance(layout, Repeated)
    stride = LONGEST_ARRAY * row.stride
    if stride >= VERTEX_STRIDE:
        return layout
    return Repeated(row, layout.count, stride, length=layout.length, is_array=True)


def shared_bindings(module: Module) -> set[tuple[int, int]]:
    """The sets and bindings at which a module has resources of several kinds.

    Those are different resources in OpenGL, where each kind has its own bindings.
    """
    kinds: dict[tuple[int, int], set[str]] = {}
    for variable in module.globals:
        places = address(module, variable.result) if variable.form.name == "OpVariable" else {}
        if "binding" in places:
            binding = int(places.get("set", 0)), int(places["binding"])
            kinds.setdefault(binding, set()).add(_resource_kind(module, variable))
    return {binding for binding, present in kinds.items() if len(present) > 1}


def _resource_kind(module: Module, variable: Instruction) -> str:
    inner = module.types.peel(module.types.held_by(variable))[1]
    if variable.literals[0] == "UniformConstant":
        image = module.types[inner]
        return "image" if isinstance(image, types.Image) and image.sampled == 2 else "texture"
    is_uniform = variable.literals[0] == "Uniform"
    is_buffer = module.annotations.decoration(inner, "BufferBlock")
    return "uniform" if is_uniform and not is_buffer else "buffer"


class Variables:
    """Places the variables of a module, for a stage.

    With `has_references`, a buffer reference may point into any storage buffer. At one of the
    `shared_bindings`, each kind of resource has a region of its own. With `spreads`, the rows of a
    shared table lie far apart.
    """

    def __init__(
        self,
        declarations: LoweredDeclarations,
        stage: str,
        shared_bindings: Container[tuple[int, int]],
        *,
        has_references: bool,
        spreads: bool,
    ) -> None:
        self._declarations = declarations
        self._module = declarations.module
        self._locations = Locations(self._module, declarations.size)
        self._stage = stage
        self._shared_bindings = shared_bindings
        self._has_references = has_references
        self._spreads = spreads
        self._placed: dict[int, Variable] = {}

    def __getitem__(self, variable: Instruction) -> Variable:
        if variable.result not in self._placed:
            self._placed[variable.result] = self._place(variable)
        return self._placed[variable.result]

    def _place(self, variable: Instruction) -> Variable:
        if variable.form.name != "OpVariable":
            raise Obstacle(variable.form.name)
        module, declarations, id_ = self._module, self._declarations, variable.result
        pointer, storage = module.types[variable.ids[0]], variable.literals[0]
        if not isinstance(pointer, types.Pointer) or pointer.storage != storage:
            raise Malformed("a variable whose type is no pointer of its storage class")
        qualifiers.STORAGE_CLASSES.known([storage])
        layout, inner = declarations.layout(pointer.pointee), module.types.peel(pointer.pointee)[1]
        name = self._name(variable, inner)
        is_block = not declarations.decorations(inner).keys().isdisjoint(("Block", "BufferBlock"))
        is_table = storage == "UniformConstant" and variable.ids[1:]
        is_linked = "LinkageAttributes" in declarations.decorations(id_)
        if is_linked and storage != "Input" and not is_table:
            raise Obstacle(f"a variable that another module may use, {name}")
        is_unseen = storage == "Workgroup" and not is_block and self._is_never_read(id_)
        if storage in LOCAL_STORAGE or is_unseen:
            key = storage, id_, declarations.digest(pointer.pointee)
            return Variable(("variable", *key), Storage.LOCAL, layout, name)
        if storage in ("Input", "Output"):
            return self._varying(variable, pointer.pointee, name)
        if storage == "Workgroup":  # those with an explicit layout overlay each other
            region: Region = ("shared",) if is_block else ("shared", id_)
            if self._spreads and not is_block and self._is_only_indexed(id_):
                layout = _spread(layout)
            return Variable(region, Storage.WORKGROUP, layout, name, may_alias=self._is_kernel)
        if storage in _WITHOUT_A_BINDING:
            kind, access = _WITHOUT_A_BINDING[storage]
            return Variable((kind,), access, layout, name)
        is_descriptor = module.types.opcode(inner) in qualifiers.DESCRIPTOR_TYPES
        if is_descriptor or is_block:
            return self._bound(variable, layout, name, is_descriptor=is_descriptor)
        if self._is_kernel and is_table:
            return Variable(("variable", storage, id_), Storage.LOCAL, layout, name)
        location = declarations.stated(id_, "Location")
        if storage == "UniformConstant" and location is not None and not variable.ids[1:]:
            key = storage, location, declarations.digest(pointer.pointee)
            return Variable(("uniform", *key), Storage.CONSTANT, layout, name)
        raise Obstacle(f"a {storage} variable outside a block, {name}")

    def _is_never_read(self, variable: int) -> bool:
        """Whether the code only stores to a variable, so that no other invocation can tell."""
        return self._uses(variable) <= {"OpStore"}

    def _is_only_indexed(self, variable: int) -> bool:
        """Whether all uses of a variable name their elements, so that its layout cannot matter."""
        uses = self._uses(variable) - LOAD_AND_STORE
        return not self._is_kernel and all(map(is_atomic, uses))

    def _uses(self, variable: int) -> set[str]:
        """The opcodes that take pointers into a variable. An unusual store has its whole key."""
        users, uses = self._module.uses.in_code, set[str]()

        def chains(pointer: int) -> list[int]:
            return [i.result for i in users.get(pointer, ()) if i.form.name in PLAIN_ACCESS_CHAINS]

        for pointer in preorder([variable], chains):
            for user in users.get(pointer, ()):
                name = user.form.name
                if name not in PLAIN_ACCESS_CHAINS:
                    is_stored = name == "OpStore" and user.ids[1] == pointer
                    is_unusual = name == "OpStore" and user.form.key != "OpStore % %"
                    uses.add(user.form.key if is_stored or is_unusual else name)
        return uses

    @property
    def _is_kernel(self) -> bool:
        return self._stage == "Kernel"

    def _bound(
        self, variable: Instruction, layout: Layout, name: str, *, is_descriptor: bool
    ) -> Variable:
        """Place a variable that has a set and a binding."""
        declarations, id_ = self._declarations, variable.result
        arrays, inner = self._module.types.peel(self._module.types.held_by(variable))
        binding, set_ = (declarations.stated(id_, n) for n in ("Binding", "DescriptorSet"))
        if binding is None or len(arrays) > 1:
            raise Obstacle(f"a resource without a binding of its own, {name}")
        kind = _resource_kind(self._module, variable)
        region: Region = BINDING, set_ or 0, binding
        if region[1:] in self._shared_bindings:
            region += (kind,)
        if isinstance(layout, Repeated):
            layout = Repeated(
                layout.element, layout.count, DESCRIPTOR_STRIDE, length=layout.length, is_array=True
            )
        members = [(inner, n) for n in range(len(self._module.types.members(inner)))]
        targets: list[AnnotationTarget] = [id_, *members]
        is_aliased = any("Aliased" in declarations.decorations(target) for target in targets)
        if is_descriptor:
            return Variable(region, Storage.IMAGE, layout, name, may_alias=is_aliased)
        if kind == "uniform":
            return Variable(region, Storage.CONSTANT, layout, name, may_alias=is_aliased)
        may_alias = is_aliased or self._has_references
        return Variable(region, Storage.BUFFER, layout, name, may_alias=may_alias)

    def _varying(self, variable: Instruction, type_: int, name: str) -> Variable:
        declarations, id_, side = self._declarations, variable.result, variable.literals[0]
        array, built_in = self._module.types[type_], declarations.built_in(id_)
        inner = self._module.types.peel(type_)[1]
        stated = {*declarations.decorations(id_), *declarations.decorations((inner, 0))}
        has_vertices = self._stage in ARRAYED[side] and "Patch" not in stated
        if built_in and built_in not in PER_VERTEX and not self._stage.startswith("Mesh"):
            has_vertices = False
        if (has_vertices or "PerVertexKHR" in stated) and isinstance(array, types.Array):
            offset, element = self._located(id_, array.element, 0)
            count = declarations.layout(type_).count
            layout: Layout = Repeated(element, count, VERTEX_STRIDE, is_array=True)
        else:
            offset, layout = self._located(id_, type_, 0)
        if "BuiltIn" not in stated and not stated.isdisjoint(("Patch", "PerPrimitiveEXT")):
            offset += _PER_PRIMITIVE
        if side == "Input":
            members = range(len(self._module.types.members(inner)))
            stated.update(*(declarations.decorations((inner, n)) for n in members))
            is_flat = not stated.isdisjoint(("Flat", "PerVertexKHR", "PerPrimitiveEXT"))
            return Variable(INPUTS, Storage.CONSTANT, layout, name, offset, is_flat=is_flat)
        storage = Storage.SHARED_OUTPUT if self._stage in ARRAYED["Output"] else Storage.OUTPUT
        return Variable(OUTPUTS, storage, layout, name, offset)

    def _located(self, target: AnnotationTarget, type_: int, start: int) -> tuple[int, Layout]:
        """The offset of an input or output, and its layout.

        It is at `start` unless it states a location of its own.
        """
        stated, layout = self._declarations.stated, self._declarations.layout(type_)
        if layout.scalars > _BUILT_IN_ROOM // 8:
            raise OverBudget("an input or output of too many scalars")
        if not layout.is_sized:
            raise Obstacle("an input or output whose length is not constant")
        if built_in := self._declarations.built_in(target):
            return built_in_offset(built_in), layout
        if (location := stated(target, "Location")) is not None:
            start = location * LOCATION + (stated(target, "Index") or 0) * _SECOND_SOURCE
        elif isinstance(target, int) and not isinstance(layout, Record):
            raise Obstacle("an input or output without a location")
        return start + 4 * (stated(target, "Component") or 0), self._in_locations(type_, start)

    def _in_locations(self, type_: int, start: int) -> Layout:
        layout = self._declarations.layout(type_)
        match self._module.types[type_], layout:
            case types.Vector(), Repeated():
                return Repeated(layout.element, layout.count, max(first_leaf(layout).extent, 4))
            case types.Matrix(element) | types.Array(element), Repeated():
                inner = self._in_locations(element, start)
                stride = LOCATION * self._locations.count(element)
                return Repeated(inner, layout.count, stride, is_array=True)
            case types.Struct(members), Record():
                offsets, layouts = [], []
                for n, location in enumerate(self._locations.of_members(type_, start // LOCATION)):
                    offset, inner = self._located((type_, n), members[n], location * LOCATION)
                    offsets.append(offset - start)
                    layouts.append(inner)
                return Record(layouts, offsets, layout.names)
        return layout

    def _name(self, variable: Instruction, inner: int) -> str:
        """What to call a variable. Empty for a block of built-ins, whose members stand alone."""
        module, id_ = self._module, variable.result
        spelled, places = module.id_spellings.get(id_, ""), address(module, id_)
        if name := module.names.get(id_):
            return name
        if spelled.strip("_0123456789"):
            return spelled
        if "built-in" in places:
            return built_in_name(places["built-in"])
        if module.types.held_by(variable) == inner and self._declarations.built_in((inner, 0)):
            return ""
        if isinstance(module.types[inner], types.Struct) and (block := module.names.get(inner)):
            return block
        words = [_STEMS.get(variable.literals[0]), *(noun + n for noun, n in places.items())]
        return "_".join(filter(None, words)) or f"_{id_}"
