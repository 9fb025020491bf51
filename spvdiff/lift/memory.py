"""What an instruction reads and writes, so that no read is inlined past a write that may alias it.

Memory is divided into regions. A variable is a region of its own, known by its id.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.lift.statement import NO_READS
from spvdiff.spirv.indexing import index_path
from spvdiff.spirv.instruction import VARIABLES, Instruction
from spvdiff.spirv.module import Module
from spvdiff.spirv.types import Pointer

READ_ONLY = 0
BUFFERS = -1  # and storage images: the application may bind the same memory twice
OUTSIDE = -2  # anything but a function's own variables, as a parameter may point to
ANYWHERE = -3

_READ_ONLY_STORAGE = ("Input", "UniformConstant", "PushConstant")
_OWN_STORAGE = ("Function", "Private", "Output")
_PURE_CLASSES = ("Arithmetic", "Bit", "Relational_and_Logical", "Composite", "Conversion")
_PURE_SETS = ("GLSL.std.450", "OpenCL.std")
_PURE_OPCODES = ("OpUndef", "OpArrayLength", "OpPhi")
_NO_EFFECT_CLASSES = ("Control-Flow", "Function")
_LEAVES_THE_SHADER = ("OpKill", "OpTerminateInvocation")


class Access(NamedTuple):
    reads: frozenset[int] = NO_READS
    writes: frozenset[int] = NO_READS


_NOTHING = Access()
_READS_OUTSIDE = Access(frozenset((OUTSIDE,)))
_OPAQUE = Access(frozenset((OUTSIDE,)), frozenset((OUTSIDE,)))


class Memory:
    """With `follows_calls` off, any call may write anything outside its caller."""

    def __init__(self, module: Module, *, follows_calls: bool) -> None:
        self._module = module
        self._functions = {f.id: f for f in module.functions} if follows_calls else {}
        self._regions: dict[int, int] = {}
        self._has_effects: dict[int, bool] = {}

    def access(self, instruction: Instruction) -> Access:
        form, ids = instruction.form, instruction.ids
        name = form.name
        if form.unknown:
            return self._through_pointers(ids, _OPAQUE)
        if form.category in _PURE_CLASSES or name in _PURE_OPCODES or "AccessChain" in name:
            return _NOTHING
        if name == "OpLoad":
            region = self.region(ids[1])
            found = frozenset((region,)) if region else NO_READS
            return (
                Access(found | {OUTSIDE}, _OPAQUE.writes)
                if "Volatile" in form.key
                else Access(found)
            )
        if name == "OpStore":
            return Access(NO_READS, frozenset((self.region(ids[0]) or BUFFERS,)))
        if form.extended and form.extended.set_name in _PURE_SETS and form.operation != "printf":
            return self._through_pointers(ids, _NOTHING)
        if name == "OpFunctionCall":
            return self._through_pointers(
                ids, _OPAQUE if self._call_has_effects(ids[1]) else _READS_OUTSIDE
            )
        if form.category in ("Image", "Derivative") and form.has_result:
            return Access(frozenset((BUFFERS,))) if name.endswith("Read") else _NOTHING
        return self._through_pointers(ids, _OPAQUE)

    def region(self, pointer: int) -> int:
        definitions = self._module.definitions
        trail = []
        while pointer not in self._regions:
            trail.append(pointer)
            self._regions[pointer] = ANYWHERE  # should the chain be a cycle
            found = definitions.get(pointer)
            if (
                found
                and "AccessChain" in found.form.name
                and (path := index_path(self._module, found))
            ):
                pointer = path.base
            else:
                self._regions[pointer] = self._own_region(found)
        region = self._regions[pointer]
        self._regions.update(dict.fromkeys(trail, region))
        return region

    def may_alias(self, first: Iterable[int], second: frozenset[int]) -> bool:
        for a in first:
            for b in second:
                low, high = sorted((a, b))
                if low in (high, ANYWHERE) or (low == OUTSIDE and not self._is_own(high)):
                    return True
        return False

    def _is_own(self, region: int) -> bool:
        """Whether it is a variable or a value of a function, which no callee can reach unasked."""
        return region > 0 and region not in self._module.declarations and not self._may_escape

    @cached_property
    def _may_escape(self) -> bool:
        """With physical addressing, a pointer to a variable may be kept anywhere."""
        return any(
            i.form.name == "OpMemoryModel" and i.literals[0] in ("Physical32", "Physical64")
            for i in self._module.globals
        )

    def _own_region(self, found: Instruction | None) -> int:
        types = self._module.types
        pointer = types[found.ids[0]] if found and found.form.has_type else None
        if not found or not isinstance(pointer, Pointer):
            return ANYWHERE
        if pointer.storage in _READ_ONLY_STORAGE:
            return READ_ONLY
        if found.form.name in VARIABLES:
            block = types.peel(pointer.pointee)[1]
            if pointer.storage == "Uniform" and self._module.annotations.decoration(block, "Block"):
                return READ_ONLY
            return found.result if pointer.storage in _OWN_STORAGE else BUFFERS
        if pointer.storage not in (*_OWN_STORAGE, "Generic"):
            return BUFFERS
        return OUTSIDE if found.form.name == "OpFunctionParameter" else ANYWHERE

    def _through_pointers(self, ids: Iterable[int], access: Access) -> Access:
        """An instruction may read and write whatever it is given a pointer to."""
        module = self._module
        pointers = (id_ for id_ in ids if module.types.pointee(module.type_of(id_)))
        regions = set(map(self.region, pointers)) - {READ_ONLY}
        return Access(access.reads | regions, access.writes | regions) if regions else access

    def _call_has_effects(self, callee: int) -> bool:
        """Beyond writing through its parameters."""

        def callees(id_: int) -> list[int]:
            code = self._functions[id_].instructions if id_ in self._functions else ()
            return [i.ids[1] for i in code if i.form.name == "OpFunctionCall"]

        for id_ in postorder([callee], callees, skip=self._has_effects):
            function = self._functions.get(id_)
            self._has_effects[id_] = (
                not function
                or not function.blocks
                or any(map(self._is_effect, function.instructions))
            )
        return self._has_effects[callee]

    def _is_effect(self, instruction: Instruction) -> bool:
        form = instruction.form
        if form.name == "OpFunctionCall":
            passed = self._through_pointers(instruction.ids, _NOTHING).writes
            return self._has_effects.get(instruction.ids[1], True) or self._is_global(passed)
        if form.is_debug or form.name in VARIABLES or form.category in _NO_EFFECT_CLASSES:
            return form.name in _LEAVES_THE_SHADER
        if form.name == "OpStore":
            return self._is_global(self.access(instruction).writes)
        return bool(self.access(instruction).writes)

    def _is_global(self, regions: frozenset[int]) -> bool:
        return any(region != OUTSIDE and not self._is_own(region) for region in regions)
