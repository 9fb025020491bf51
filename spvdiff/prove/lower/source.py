"""One module as one of its entry points sees it: all that the programs lowered from it share."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from spvdiff.analysis.calls import code_of
from spvdiff.analysis.effects import EffectModel
from spvdiff.prove.ir.code import Program, Region, Variable
from spvdiff.prove.ir.layouts import ScalarLayout, first_leaf
from spvdiff.prove.ir.types import Float, Malformed, Obstacle, Type
from spvdiff.prove.lower import qualifiers
from spvdiff.prove.lower.declarations import Decorations, LoweredDeclarations
from spvdiff.prove.lower.variables import Variables, shared_bindings
from spvdiff.spirv import types
from spvdiff.spirv.instruction import Instruction, Literal, Operand, operand_ids
from spvdiff.spirv.module import EntryPoint, Function, Module
from spvdiff.spirv.opcodes import VARIABLES

_FLOAT_CONTROLS = ("Denorm", "SignedZeroInfNanPreserve", "RoundingMode", "FPFastMath")


class Bound(NamedTuple):
    """The numbers that the user allows an input to have. The variable is that one scalar."""

    variable: Variable
    low: float
    high: float
    landmarks: Sequence[float] = ()  # floats of its type, not between its ends, that the code has

    @property
    def scalar(self) -> ScalarLayout:
        return first_leaf(self.variable.layout)

    @property
    def place(self) -> tuple[Region, int]:
        return self.variable.region, self.variable.offset

    @property
    def is_fixed(self) -> bool:
        return not self.low < self.high

    @property
    def bits(self) -> int:
        """The bits of its lower end."""
        type_ = self.scalar.type
        return type_.bits(self.low) if isinstance(type_, Float) else int(self.low) & type_.mask

    def holds(self, bits: int) -> bool:
        type_ = self.scalar.type
        if isinstance(type_, Float):
            return self.low <= type_.number(bits) <= self.high
        return self.low <= (type_.signed(bits) if self.low < 0 else bits) <= self.high


class Setting(NamedTuple):
    """What two modules are both lowered with, so that an input means the same to both."""

    has_references: bool = False  # one has buffer references
    has_coherence: bool = False  # one declares memory coherent
    is_strict: bool = False  # one forbids the driver to rewrite float arithmetic
    spreads_tables: bool = True  # so that padding a row moves no element; runs need them packed
    shared_bindings: frozenset[tuple[int, int]] = frozenset()  # of either
    # The bits of the specialization constants that are fixed. None stands for the default.
    specialized: Mapping[int, int | None] = {}
    # The type and the bits of other inputs that are fixed.
    given: Mapping[tuple[Region, int], tuple[Type, int]] = {}
    bounds: Sequence[Bound] = ()  # on those and on others. No program writes to any of them

    @property
    def has_conditions(self) -> bool:
        return bool(self.specialized or self.bounds)


def setting_for(*modules: Module) -> Setting:
    names: set[str] = set()
    for module in modules:
        annotations = module.annotations
        for stated in (*annotations.modes.values(), *annotations.decorations.values()):
            names.update(name for name, _ in stated)
    has_controls = any(name.startswith(_FLOAT_CONTROLS) for name in names)
    return Setting(
        has_references=any(memory_model(module)[:1] != ["Logical"] for module in modules),
        has_coherence="Coherent" in names,
        is_strict=has_controls or "Invariant" in names or any(map(is_kernel, modules)),
        shared_bindings=frozenset().union(*map(shared_bindings, modules)),
    )


def memory_model(module: Module) -> list[str]:
    """The addressing model and the memory model."""
    return next((i.literals for i in module.globals if i.form.name == "OpMemoryModel"), [])


def is_kernel(module: Module) -> bool:
    return any(i.form.key == "OpCapability Kernel" for i in module.globals)


class Source:
    """`evaluate` gives the value of a specialization constant, if the setting fixes it."""

    def __init__(
        self,
        module: Module,
        entry: EntryPoint,
        setting: Setting,
        evaluate: Callable[["Source", int], int | None],
        *,
        is_old: bool,
    ) -> None:
        if module.undefined or not module.has_memory_model or module.unfinished:
            raise Obstacle("a module that is not whole")
        unknown = (form for form in module.forms if form.unknown and not form.is_debug)
        for form in sorted(unknown, key=lambda form: form.key):
            if form.raw_words or any(i.form is form for i in module.globals):
                raise Obstacle(f"{form.name}, which the grammar does not explain")
        self.module = module
        self.entry = entry
        self.is_old = is_old
        self.setting = setting
        self.is_kernel = entry.model == "Kernel"
        self.declarations = LoweredDeclarations(
            module, lambda id_: evaluate(self, id_), is_kernel=self.is_kernel
        )
        self.variables = Variables(
            self.declarations,
            entry.model,
            setting.shared_bindings,
            has_references=setting.has_references,
            spreads=setting.spreads_tables,
        )
        self.effects = EffectModel(module)
        self.has_matrices = any(f.name == "OpTypeCooperativeMatrixKHR" for f in module.forms)
        self.program: Program | None = None  # of the entry point, once that is lowered
        self.globals = {i.result: i for i in module.globals if i.form.name in VARIABLES}

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name this side in any `Malformed` that is raised."""
        try:
            yield
        except Malformed as error:
            error.heading = f"{'OLD' if self.is_old else 'NEW'} is {Malformed.heading}"
            raise

    def may_stand_for(self, given: int, expected: int) -> bool:
        """Whether a value of one type may be stored or passed where the other is expected.

        Older compilers mix structs that differ only in their layouts, also behind pointers, as
        spirv-val's `--before-hlsl-legalization` allows. That has one meaning, but only OLD may be
        invalid.
        """
        if given == expected or not self.is_old:
            return given == expected
        declared, scalars = self.module.types, self.declarations.scalar_types
        match declared[given], declared[expected]:
            case types.Pointer() as a, types.Pointer() as b if a.storage == b.storage == "Function":
                given, expected = a.pointee, b.pointee
        are_structs = bool(declared.members(given) and declared.members(expected))
        return are_structs and scalars(given) == scalars(expected)

    def function(self, id_: int) -> Function:
        function = self.effects.calls.functions.get(id_)
        if not function:
            raise Malformed("a call of something that is no function")
        if not function.blocks:
            raise Obstacle("a call of a function that has no body")
        return function

    @cached_property
    def is_structured(self) -> bool:
        """Whether the module's control flow must be structured, as in all but OpenCL's."""
        return not is_kernel(self.module)

    @cached_property
    def modes(self) -> Decorations:
        stated = self.module.annotations.modes.get(self.entry.function, ())
        names = qualifiers.EXECUTION_MODES.known(name for name, _ in stated)
        return {name: [x for n, each in stated if n == name for x in each] for name in names}

    @cached_property
    def workgroup_size(self) -> list[Operand]:
        """The three literals or constants that give it. Empty if it has none."""
        for id_, declaration in self.module.declarations.items():
            if self.declarations.built_in(id_) == "WorkgroupSize" and id_ not in self.globals:
                if len(declaration.ids) != 4:
                    raise Obstacle("a workgroup size that is not three constants")
                return list(declaration.ids[1:])
        return list(self.modes.get("LocalSize", ()))

    def size(self, operand: Operand) -> int | None:
        """The operand of an execution mode as a number, unless the application chooses it."""
        if isinstance(operand, Literal):
            return int(operand.value)
        return self.declarations.size(operand)

    @cached_property
    def used(self) -> set[int]:
        """The ids that the entry point's code uses."""
        calls = self.effects.calls
        functions = calls.reachable([self.entry.function])
        return set(operand_ids(i for id_ in functions for i in code_of(calls.functions[id_])))

    @cached_property
    def interface(self) -> list[Instruction]:
        """The global variables that the entry point lists, or that its code uses."""
        used = {*self.entry.interface, *self.used}
        return [variable for id_, variable in self.globals.items() if id_ in used]

    @cached_property
    def use_counts(self) -> Counter[int]:
        """How many operands of functions' code name each id, outside debug information."""
        return Counter(
            operand_ids(i for function in self.module.functions for i in code_of(function))
        )
