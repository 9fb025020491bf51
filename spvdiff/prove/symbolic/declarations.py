"""One module's types and constants as terms, which are equal where their meanings are."""

from collections.abc import Hashable, Iterable
from functools import cached_property, partial

from spvdiff.base.graphs import postorder
from spvdiff.prove.layouts import Layout, sized
from spvdiff.prove.machine import SPECIALIZATION
from spvdiff.prove.program import Program
from spvdiff.prove.symbolic.composites import numbered, width_of
from spvdiff.prove.symbolic.memories import Memories
from spvdiff.prove.symbolic.operations import Operations
from spvdiff.prove.symbolic.terms import OPAQUE, UNKNOWN, Term
from spvdiff.prove.values import Doubt, Stop, Value, scalars_of
from spvdiff.spirv import constants, types
from spvdiff.spirv.annotations import AnnotationTarget
from spvdiff.spirv.instruction import Literal
from spvdiff.spirv.sections import is_constant

# They say nothing to a driver.
_FOR_TOOLS = {"UserSemantic", "UserTypeGOOGLE", "CounterBuffer", "HlslSemanticGOOGLE"}
_FOR_TOOLS |= {"HlslCounterBufferGOOGLE"}
_ACCESS = {"NonWritable", "NonReadable"}  # the accesses themselves are compared

Qualifier = tuple[Hashable, ...]  # a decoration's or a mode's name, then its operands


class Declarations:
    def __init__(self, program: Program, terms: Memories) -> None:
        self.program = program
        self.module = program.module
        self.terms = terms
        self._types: dict[int, Term] = {}
        self._constants: dict[int, Value] = {}
        self._layouts: dict[int, Layout] = {}

    def layout(self, type_: int) -> Layout:
        """The layout of a value, whose size must not depend on specialization constants."""
        if type_ not in self._layouts:
            if type_ in self.resizable:
                raise Stop(Doubt.NOT_MODELLED, "a value whose size is a specialization constant")
            self._layouts[type_] = sized(self.program.layouts[type_])
        return self._layouts[type_]

    def symbols(self, type_: int, *name: object) -> Value:
        """A value of which nothing is known."""
        return numbered(self.layout(type_), lambda width, n: self.terms.symbol(width, *name, n))

    def undefined(self, type_: int) -> Value:
        return self.layout(type_).fill(lambda scalar: self.terms.undefined(width_of(scalar)))

    def type(self, id_: int) -> Term:
        """A type with its layout. A pointer within it does not tell what it points to."""
        for inner in postorder([id_], self._inner_types, self._types):
            found = self.module.declarations[inner]
            args = [self._types[part] for part in self._inner_types(inner)]
            args += [self.constant(part) for part in found.ids if self._is_constant(part)]
            members = range(len(self.module.types.members(inner)))
            targets: list[AnnotationTarget] = [inner, *((inner, n) for n in members)]
            data = found.form.key, *map(self.qualifiers, targets)
            self._types[inner] = self.terms.term("type", OPAQUE, args, data)
        return self._types[id_]

    def qualifiers(self, target: AnnotationTarget) -> frozenset[Qualifier]:
        """The decorations that may change what the code does."""
        found = self.module.annotations.decorations.get(target, ())
        return frozenset(
            (name, *map(self.operand, operands))
            for name, operands in found
            if name not in _FOR_TOOLS and name not in _ACCESS
        )

    def operand(self, operand: int | Literal) -> Hashable:
        """A comparable form of the operand of a decoration or an execution mode."""
        if isinstance(operand, Literal):
            return operand.text
        found = self.constant(operand) if self._is_constant(operand) else self.type(operand)
        return str(found.data) if type(found) is Term and not found.args else found

    def constant(self, id_: int) -> Value:
        if id_ not in self._constants:
            for inner in postorder([id_], self._inner_constants, self._constants):
                self._constants[inner] = self._constant(inner)
        return self._constants[id_]

    def _constant(self, id_: int) -> Value:
        found, terms = self.module.declarations[id_], self.terms
        layout = self.layout(found.ids[0])
        match self.module.constants[id_]:
            case constants.Number(_, bits):
                number = self.program.layouts.bytes.stated(id_, "SpecId")
                if number is None or not self.module.constants.is_specializable(id_):
                    return terms.constant(width_of(layout.scalar), bits)
                # With another default it is another input, as the application need not give it.
                return terms.symbol(width_of(layout.scalar), SPECIALIZATION, number, bits)
            case constants.Composite(_, parts, is_replicated) if layout.count:
                values = [self._constants[part] for part in parts]
                if len(values) != (1 if is_replicated else layout.count):
                    raise Stop(Doubt.INVALID, "a constant whose constituents do not fit its type")
                return tuple(values) * (layout.count if is_replicated else 1)
            case constants.Null():
                return layout.fill(lambda scalar: terms.constant(width_of(scalar), 0))
            case constants.Undefined():
                return self.undefined(found.ids[0])
            case constants.Operation(type_, opcode, operands):
                site = self.program.site(type_, list(operands))
                if function := Operations(terms).compile(opcode, site, ""):
                    return function(*(self._constants[o] for o in operands if isinstance(o, int)))
        if found.form.unknown or len(self._inner_constants(id_)) != len(found.ids) - 1:
            raise Stop(Doubt.NOT_MODELLED, found.form.name)
        args = [x for part in found.ids[1:] for x in scalars_of(self._constants[part])]
        whole = terms.term(UNKNOWN, OPAQUE, [self.type(found.ids[0]), *args], found.form.key)
        return numbered(layout, partial(terms.part, whole))

    def _inner_constants(self, id_: int) -> list[int]:
        found = self.module.constants[id_]
        ids: Iterable[int] = self.module.declarations[id_].ids[1:]
        if isinstance(found, constants.Composite):
            ids = found.constituents
        return [part for part in ids if self._is_constant(part)]

    @cached_property
    def resizable(self) -> set[int]:
        """The types that hold an array whose length is a specialization constant."""
        found: set[int] = set()
        for id_ in self.module.declarations:
            match self.module.types[id_]:
                case types.Array(element, length):
                    if element in found or self.module.constants.is_specializable(length or 0):
                        found.add(id_)
                case types.Struct(members) if not found.isdisjoint(members):
                    found.add(id_)
        return found

    def _inner_types(self, id_: int) -> list[int]:
        if isinstance(self.module.types[id_], types.Pointer):
            return []
        ids: Iterable[int] = self.module.types.members(id_) or self.module.declarations[id_].ids
        return [part for part in ids if not self._is_constant(part)]

    def _is_constant(self, id_: int) -> bool:
        return is_constant(self.module.declarations[id_].form)
