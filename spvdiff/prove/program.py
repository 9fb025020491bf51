"""A module as the evaluator runs it: its constants, its variables and, when needed, its code."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from spvdiff.analysis.effects import EffectModel
from spvdiff.prove import glsl_std, opencl_std
from spvdiff.prove.floats import Floats
from spvdiff.prove.layouts import Layout, Scalar
from spvdiff.prove.memory import zero
from spvdiff.prove.operations import CORE, Entry, Function, Site
from spvdiff.prove.type_layouts import BuiltInPlaces, Layouts
from spvdiff.prove.values import UNDEFINED, Doubt, Handle, Stop, Unknown, Value, known
from spvdiff.spirv import constants
from spvdiff.spirv.instruction import Form, Instruction, Literal, Operand
from spvdiff.spirv.module import EntryPoint, Module
from spvdiff.spirv.sections import is_constant

_EXTENDED = {"GLSL.std.450": glsl_std.GLSL_STD, "OpenCL.std": opencl_std.OPENCL_STD}
_PRESERVING = "SignedZeroInfNanPreserve"
# The execution modes that make a difference to a run.
MODELLED_MODES = frozenset(
    ("LocalSize", "OutputVertices", "Invocations", "Triangles", "Quads", "Isolines", _PRESERVING)
)


class Common(NamedTuple):
    """What two programs must agree on, for an input to mean the same to both."""

    places: BuiltInPlaces
    # The specialization constants that size an array or a workgroup, by their numbers. They keep
    # the default of the first module to ask, since the types are laid out only once.
    sizes: dict[int, int]


def entry_of(form: Form, opcode: str | None = None) -> Entry | None:
    """The table's entry for an instruction that only computes."""
    if form.extended:
        return _EXTENDED.get(form.extended.set_name, {}).get(form.extended.name)
    return None if form.unknown else CORE.get(opcode or form.name)


class Program:
    def __init__(self, module: Module, entry: EntryPoint, common: Common) -> None:
        self.module = module
        self.entry = entry
        self.common = common
        self.effects = EffectModel(module)
        self.functions = {function.id: function for function in module.functions}
        stated = module.annotations.modes.get(entry.function, ())
        self.modes = {mode.name: mode.operands for mode in stated if mode.name in MODELLED_MODES}
        self.is_kernel = entry.model == "Kernel"
        self.layouts = Layouts(module, self.size, self._special_widths(), is_kernel=self.is_kernel)
        self._fixed: dict[int, Value] = {}
        self._varying: list[int] = []
        # These settle `common.sizes`, which must not change once a run has begun.
        self.workgroup_size = self._workgroup_size()
        for found in module.globals:
            if found.form.name == "OpTypeArray" and module.constants.is_specializable(found.ids[1]):
                self.size(found.ids[1])

    def type_of(self, id_: int) -> Layout:
        return self.layouts[self.module.type_of(id_)]

    def site(self, type_: int, operands: list[Operand]) -> Site:
        layouts = [self.type_of(operand) for operand in operands if isinstance(operand, int)]
        literals = [operand.value for operand in operands if isinstance(operand, Literal)]
        return Site(self.layouts[type_], layouts, literals)

    def size(self, id_: int) -> int:
        """The value of a constant that is a size, such as the length of an array."""
        values: dict[int, Value] = {}

        def specialize(number: int, default: int, scalar: Scalar) -> int:
            return self.common.sizes.setdefault(number, default)

        def evaluate(part: int) -> Value:
            if part not in values:
                values[part] = self._constant(part, evaluate, specialize, lambda _: UNDEFINED)
            return values[part]

        return int(known(evaluate(id_)))

    def _workgroup_size(self) -> tuple[int, ...] | None:
        for id_, found in self.module.declarations.items():
            if is_constant(found.form) and self.layouts.built_in(id_) == "WorkgroupSize":
                return tuple(map(self.size, found.ids[1:]))
        stated = self.modes.get("LocalSize")
        return tuple(map(self.number, stated)) if stated else None

    def number(self, operand: Operand) -> int:
        """The operand of an execution mode."""
        return int(operand.value) if isinstance(operand, Literal) else self.size(operand)

    @cached_property
    def opcodes(self) -> set[str]:
        return {instruction.form.name for instruction in self.module.instructions}

    def constants(
        self, specialize: Callable[[int, int, Scalar], int], undefined: Callable[[Scalar], Value]
    ) -> dict[int, Value]:
        """The value of every constant in one run.

        `specialize` takes a specialization constant's number, default and type, and gives its bits.
        """
        if not self._fixed:
            self._evaluate_fixed()
        values = self._fixed.copy()
        for id_ in self._varying:
            values[id_] = self._constant(id_, values.__getitem__, specialize, undefined)
        return values

    def _evaluate_fixed(self) -> None:
        """Evaluates the constants that are the same in every run, and lists the others."""
        fixed, used = {0: None}, self.module.uses.counts
        varying: dict[int, None] = {}
        for id_, found in self.module.declarations.items():
            if not is_constant(found.form) or not used[id_]:
                continue
            is_open = self.module.constants.is_specializable(id_) or found.form.name == "OpUndef"
            if is_open or not varying.keys().isdisjoint(found.ids):
                varying[id_] = None
            else:
                fixed[id_] = self._constant(id_, fixed.__getitem__, lambda *_: 0, zero)
        self._fixed, self._varying = fixed, list(varying)

    def _constant(
        self,
        id_: int,
        value_of: Callable[[int], Value],
        specialize: Callable[[int, int, Scalar], int],
        undefined: Callable[[Scalar], Value],
    ) -> Value:
        found, constant = self.module.declarations[id_], self.module.constants[id_]
        layout = self.layouts[found.ids[0]]
        match constant:
            case constants.Number(_, bits):
                number = self.layouts.bytes.stated(id_, "SpecId")
                if number is not None and self.module.constants.is_specializable(id_):
                    return layout.scalar.decode(specialize(number, bits, layout.scalar))
                scalar = layout.scalar
                return (
                    scalar.exact(scalar.number(bits))
                    if isinstance(scalar, Floats)
                    else scalar.decode(bits)
                )
            case constants.Composite(_, parts, is_replicated):
                values = tuple(map(value_of, parts)) * (layout.count if is_replicated else 1)
                if len(values) != layout.count and layout.count:
                    raise Stop(Doubt.INVALID, "a constant whose constituents do not fit its type")
                return values if not isinstance(layout, Scalar) else not_modelled(found)
            case constants.Null():
                return layout.fill(zero)
            case constants.Undefined():
                return layout.fill(undefined)
            case constants.Operation(type_, opcode, operands) if entry := CORE.get(opcode):
                function: Function = entry(self.site(type_, list(operands)))
                return function(*(value_of(o) for o in operands if isinstance(o, int)))
        if found.form.name == "OpConstantSampler":
            return Handle(("sampler", *found.literals), 0)
        return layout.fill(lambda _: not_modelled(found))

    def _special_widths(self) -> set[int]:
        if self.is_kernel:
            is_fast = any("FPFastMathMode" in i.form.key for i in self.module.globals)
            return set() if is_fast else {16, 32, 64}
        modes = self.module.annotations.modes.get(self.entry.function, ())
        stated = (
            operand for name, operands in modes if name == _PRESERVING for operand in operands
        )
        return {int(operand.value) for operand in stated if isinstance(operand, Literal)}


def not_modelled(instruction: Instruction) -> Unknown:
    return Unknown(Doubt.NOT_MODELLED, instruction.form.operation)
