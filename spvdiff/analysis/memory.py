"""What a pointer may point to, and which pointers may alias.

Memory is divided into regions. A variable or a pointer parameter is a region, known by its id. The
regions below stand for many of those at once.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.spirv.annotations import AnnotationTarget
from spvdiff.spirv.indexing import IndexStep, index_path
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.module import Function, Module
from spvdiff.spirv.opcodes import ACCESS_CHAINS, POINTER_CARRIERS, VARIABLES
from spvdiff.spirv.types import Array, Pointer, Struct

READ_ONLY = 0
EXTERNAL = -1  # any buffer or storage image, and workgroup memory that has an explicit layout
NON_LOCAL = -2  # anything but the function's own variables
ANYWHERE = -3

_READ_ONLY_STORAGE = ("Input", "UniformConstant", "PushConstant")
_PRIVATE_STORAGE = ("Function", "Private", "Output")
# Volatile in ray tracing, by Vulkan (VUID-StandaloneSpirv-VulkanMemoryModel-04678).
_VOLATILE_IN_RAY_TRACING = (
    *("SMIDNV", "WarpIDNV", "SubgroupSize", "SubgroupLocalInvocationId", "RayTmaxKHR"),
    *(f"Subgroup{relation}Mask" for relation in ("Eq", "Ge", "Gt", "Le", "Lt")),
)
_RAY_TRACING_MODELS = ("RayGeneration", "ClosestHit", "Miss", "Intersection", "Callable")


class Location(NamedTuple):
    """What is known of where a pointer points."""

    region: int
    is_volatile: bool = False
    may_be_invalid: bool = False  # it was computed, so it may be out of bounds or null


class Memory:
    """The regions of one module's memory, and where its pointers point."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._locations: dict[int, Location] = {}
        self._holds_volatile: dict[int, bool] = {}

    def locate(self, pointer: int) -> Location:
        """Follows access chains back to the variable, parameter or address that they start from."""
        trail: list[tuple[int, Instruction, list[IndexStep]]] = []
        while pointer not in self._locations:
            self._locations[pointer] = Location(ANYWHERE, True, True)  # should the chain be a cycle
            definition = self._module.definitions.get(pointer)
            if not definition:
                break
            name = definition.form.name
            path = index_path(self._module, definition) if name in ACCESS_CHAINS else None
            if path or name in POINTER_CARRIERS:
                trail.append((pointer, definition, path.steps if path else []))
                pointer = path.base if path else definition.ids[1]
            else:
                self._locations[pointer] = self._origin(definition)
        location = self._locations[pointer]
        for id_, definition, steps in reversed(trail):
            is_texel = definition.form.name == "OpImageTexelPointer"
            is_offset = is_texel or "Ptr" in definition.form.name
            location = self._locations[id_] = Location(
                EXTERNAL if is_texel else location.region,
                location.is_volatile
                or any((s.container, s.number) in self._volatile for s in steps),
                location.may_be_invalid or is_offset or not all(map(self._is_in_bounds, steps)),
            )
        return location

    def is_volatile(self, pointer: int) -> bool:
        """Whether any part of what it points to is volatile, by a decoration or as a built-in."""
        if not self._volatile:
            return False
        pointee = self._module.types.pointee(self._module.type_of(pointer))
        for type_ in postorder([pointee], self._parts, skip=self._holds_volatile):
            self._holds_volatile[type_] = any(
                (type_, n) in self._volatile or self._holds_volatile.get(part)
                for n, part in enumerate(self._parts(type_))
            )
        return self._holds_volatile[pointee] or self.locate(pointer).is_volatile

    def is_volatile_image(self, image: int) -> bool:
        """Whether the image may have been loaded from a volatile variable."""
        definition = self._module.definitions.get(image)
        if definition and definition.form.name == "OpLoad":
            return self.is_volatile(definition.ids[1])
        return bool(self._volatile)

    def may_alias(self, first: Iterable[int], second: frozenset[int]) -> bool:
        """Whether two sets of regions may share a byte."""
        return any(
            a == b or self._covers(a, b) or self._covers(b, a) for a in first for b in second
        )

    def is_local(self, region: int) -> bool:
        """Whether it is a function's own variable, which a callee reaches only if it is passed."""
        definition = self._module.definitions.get(region)
        is_variable = bool(definition and definition.form.name in VARIABLES)
        return is_variable and region not in self._module.declarations and not self.is_physical

    def plain_locals(self, function: Function) -> set[int]:
        """A function's own variables, if no caller can notice a plain access to them."""
        if self._volatile or self.is_physical:
            return set()
        return {i.result for i in function.blocks[0].instructions if i.form.name in VARIABLES}

    def _covers(self, wide: int, other: int) -> bool:
        if wide == ANYWHERE:
            return True
        if wide == NON_LOCAL or (wide > 0 and self._is_parameter(wide)):
            return not self.is_local(other)
        return self._is_external(wide) and self._is_external(other)

    def _is_parameter(self, region: int) -> bool:
        return self._module.definitions[region].form.name == "OpFunctionParameter"

    def _is_external(self, region: int) -> bool:
        """Whether the application chooses the memory. It may bind the same memory twice."""
        if region <= 0 or self._is_parameter(region):
            return region == EXTERNAL
        variable, annotations = self._module.definitions[region], self._module.annotations
        if variable.literals[0] == "Workgroup":
            return bool(annotations.decoration(self._module.types.held_by(variable), "Block"))
        return variable.literals[0] not in _PRIVATE_STORAGE

    def _origin(self, definition: Instruction) -> Location:
        types, id_ = self._module.types, definition.result
        pointer = types[definition.ids[0]] if definition.form.has_type else None
        if not isinstance(pointer, Pointer):
            return Location(ANYWHERE, bool(self._volatile), True)
        if definition.form.name in VARIABLES and definition.literals:
            block = types.peel(pointer.pointee)[1]
            is_uniform = pointer.storage == "Uniform" and not self._has(block, "BufferBlock")
            is_uniform = is_uniform and self._has(block, "Block")
            is_read_only = is_uniform or pointer.storage in _READ_ONLY_STORAGE
            return Location(READ_ONLY if is_read_only else id_, id_ in self._volatile)
        is_parameter = definition.form.name == "OpFunctionParameter"
        if pointer.storage in _READ_ONLY_STORAGE:
            region = READ_ONLY
        elif pointer.storage in (*_PRIVATE_STORAGE, "Generic"):
            region = id_ if is_parameter else ANYWHERE
        else:
            region = NON_LOCAL if pointer.storage == "Workgroup" else EXTERNAL
        is_reference = is_parameter and pointer.storage == "Function" and not self.is_physical
        is_volatile = id_ in self._volatile or bool(self._volatile and not is_reference)
        return Location(region, is_volatile, not is_reference)

    def _is_in_bounds(self, step: IndexStep) -> bool:
        container = self._module.types[step.container]
        if step.number is None or not isinstance(container, Array):
            return step.number is not None
        return 0 <= step.number < (self._module.constants.integer(container.length or 0) or 0)

    def _parts(self, type_: int) -> list[int]:
        match self._module.types[type_]:
            case Struct(members):
                return list(members)
            case Array(element):
                return [element]
        return []

    def _has(self, target: int, decoration: str) -> bool:
        return bool(self._module.annotations.decoration(target, decoration))

    @cached_property
    def _volatile(self) -> set[AnnotationTarget | tuple[int, None]]:
        """The variables and members whose value may change by itself."""
        models = [entry.model for entry in self._module.entry_points]
        may_trace = not models or any(model.startswith(_RAY_TRACING_MODELS) for model in models)
        built_ins = {"HelperInvocation"}
        if may_trace:
            built_ins.update(_VOLATILE_IN_RAY_TRACING)
        return {
            target
            for target, decorations in self._module.annotations.decorations.items()
            for name, operands in decorations
            if name == "Volatile"
            or (
                name == "BuiltIn"
                and any(isinstance(o, Literal) and o.text in built_ins for o in operands)
            )
        }

    @cached_property
    def is_physical(self) -> bool:
        """Whether addressing is physical, so that a pointer to a variable may be kept anywhere."""
        models = (i for i in self._module.globals if i.form.name == "OpMemoryModel")
        return any(i.literals[:1] in (["Physical32"], ["Physical64"]) for i in models)
