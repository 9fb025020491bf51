"""One of the two modules of a proof, as one of its entry points sees it."""

from collections import Counter
from functools import cached_property

from spvdiff.analysis.calls import code_of
from spvdiff.prove.inputs import Resource
from spvdiff.prove.program import Program
from spvdiff.prove.symbolic.composites import Local, mapped
from spvdiff.prove.symbolic.declarations import Declarations
from spvdiff.prove.symbolic.memories import Memories
from spvdiff.prove.symbolic.operations import Operations
from spvdiff.prove.symbolic.outside import Outside
from spvdiff.prove.symbolic.shapes import Shape
from spvdiff.prove.values import Value
from spvdiff.spirv import types
from spvdiff.spirv.instruction import Instruction, forms_of, operand_ids
from spvdiff.spirv.module import Function, Module

_FLOAT_CONTROLS = ("Denorm", "SignedZeroInfNanPreserve", "RoundingMode", "FPFastMath")


class Side:
    """One module of a proof. With `is_strict`, all its float operations count as precise."""

    def __init__(self, program: Program, terms: Memories, *, is_strict: bool) -> None:
        self.program = program
        self.module = program.module
        self.terms = terms
        self.is_strict = is_strict
        self.declarations = Declarations(program, terms)
        self.outside = Outside(self.declarations)
        self.regions: list[Resource] = []  # that either side may write to
        self._privates: dict[int, list[int]] = {}
        self._shapes: dict[int, Shape] = {}

    def value(self, id_: int) -> Value:
        """The value of a constant or a global variable."""
        if id_ in self.outside.variables:
            return self.outside.pointer(id_)
        return self.declarations.constant(id_)

    def shape(self, function: int) -> Shape:
        if function not in self._shapes:
            self._shapes[function] = Shape(self.program.functions[function])
        return self._shapes[function]

    def is_relaxed(self, id_: int) -> bool:
        return bool(self.module.annotations.decoration(id_, "RelaxedPrecision"))

    def is_unused(self, instruction: Instruction) -> bool:
        """Whether it has a result that no code reads."""
        return not self.uses[instruction.result]

    @cached_property
    def uses(self) -> Counter[int]:
        """How many operands name each id, outside debug information and annotations."""
        counts, instructions = self.module.uses.counts, self.module.instructions
        forms = {form for form in forms_of(instructions) if form.is_debug and form.extended}
        return (
            counts - Counter(operand_ids(i for i in instructions if i.form in forms))
            if forms
            else counts
        )

    def first_value(self, id_: int) -> Value:
        """The value that a global variable starts with."""
        variable = self.outside.variables[id_]
        if not variable.ids[1:]:
            return self.declarations.undefined(self.module.types.held_by(variable))
        found = self.declarations.constant(variable.ids[1])
        return mapped(Operations(self.terms).lowered, found) if self.is_relaxed(id_) else found

    def privates(self, function: int) -> list[int]:
        """The global variables that only this invocation sees, which a function may reach."""
        found: dict[int, None] = {}
        for id_ in self.program.effects.calls.reachable([function]):
            self.terms.spend(1)
            if id_ not in self._privates:
                ids = operand_ids(code_of(self.program.functions[id_]))
                used = sorted(self.outside.variables.keys() & ids)
                self._privates[id_] = [v for v in used if isinstance(self.value(v), Local)]
            found |= dict.fromkeys(self._privates[id_])
        return list(found)

    def exported(self) -> set[int]:
        """The functions that other modules may call: in a library, also those it never calls."""
        module = self.module
        return {
            id_
            for id_ in self.program.functions
            if module.annotations.decoration(id_, "LinkageAttributes")
            or not (module.entry_points or id_ in module.uses.in_code)
        }

    def is_address(self, pointer: types.Pointer) -> bool:
        """Whether pointers of a type are plain numbers."""
        is_kernel = self.program.is_kernel and pointer.storage != "Function"
        return is_kernel or pointer.storage == "PhysicalStorageBuffer"

    def may_get_aliases(self, function: Function) -> bool:
        """Whether a pointer that it is passed may point to what it can reach in another way."""
        module, memory = self.module, self.program.effects.memory
        logical = {
            n: found.storage
            for n, found in enumerate(module.types[p.ids[0]] for p in function.parameters)
            if isinstance(found, types.Pointer)
            and found.storage != "UniformConstant"
            and not self.is_address(found)
        }
        if not logical or self.program.is_kernel:
            return bool(logical)
        if [*logical.values()] == ["Function"]:
            return False
        for call in module.uses.in_code.get(function.id, ()):
            roots = {memory.locate(call.ids[2 + n]).region for n in logical}
            if len(roots) < len(logical) or not all(map(memory.is_local, roots)):
                return True
        return bool(module.annotations.decoration(function.id, "LinkageAttributes"))


Sides = tuple[Side, Side]


def is_strict(module: Module) -> bool:
    """Whether a module forbids the driver to rewrite float arithmetic."""
    annotations = module.annotations
    names = {name for found in annotations.modes.values() for name, _ in found}
    names |= {name for found in annotations.decorations.values() for name, _ in found}
    has_controls = any(name.startswith(_FLOAT_CONTROLS) for name in names)
    return has_controls or "Invariant" in names or is_kernel(module)


def is_kernel(module: Module) -> bool:
    return any(i.form.key == "OpCapability Kernel" for i in module.globals)
