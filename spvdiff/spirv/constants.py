"""A module's constants, decoded as they are asked for.

A constant refers to its type and its constituents by id. For a specialization constant, the record
is its default. One that has no class here, or that is malformed, is None.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from spvdiff.spirv.instruction import Instruction, Literal, Operand
from spvdiff.spirv.opcodes import is_spec_constant
from spvdiff.spirv.types import Array, Matrix, Scalar, Types, Vector

_TRUTH_VALUES = {"OpConstantTrue": Literal("true", 1), "OpConstantFalse": Literal("false", 0)}


class Number(NamedTuple):
    """A boolean, an integer or a float."""

    type: int
    bits: int  # as many as the type is wide
    literal: Literal


class Composite(NamedTuple):
    type: int
    constituents: Sequence[int]
    is_replicated: bool = False  # if so, its one constituent stands for them all


class Null(NamedTuple):
    type: int


class Undefined(NamedTuple):
    type: int


class SpecOperation(NamedTuple):
    """An `OpSpecConstantOp`."""

    type: int
    opcode: str
    operands: Sequence[Operand]


Constant = Number | Composite | Null | Undefined | SpecOperation | None


class Constants:
    """The constants of one module, by id."""

    def __init__(
        self,
        instructions: Sequence[Instruction],
        declarations: Mapping[int, Instruction],
        types: Types,
    ) -> None:
        self._instructions = instructions
        self._declarations = declarations
        self._types = types
        self._decoded: dict[int, Constant] = {}

    def __getitem__(self, id_: int) -> Constant:
        if id_ not in self._decoded:
            declaration = self._declarations.get(id_)
            self._decoded[id_] = self._decode(declaration) if declaration else None
        return self._decoded[id_]

    def is_specializable(self, id_: int) -> bool:
        """Whether the application may give it another value, directly or through its operands."""
        declaration = self._declarations.get(id_)
        return bool(declaration and is_spec_constant(declaration.form.name))

    def literal(self, id_: int) -> Literal | None:
        """A scalar's value or default, as an operand. The null of any type gives zero."""
        constant = self[id_]
        if isinstance(constant, Null):
            return Literal("0", 0)
        return constant.literal if isinstance(constant, Number) else None

    def text(self, id_: int) -> str | None:
        """A scalar's value or default, as assembly spells it."""
        literal = self.literal(id_)
        return literal.text if literal else None

    def integer(self, id_: int) -> int | None:
        """The value of a scalar that cannot be specialized. A float gives its bits."""
        literal = self.literal(id_)
        if literal and isinstance(literal.value, int) and not self.is_specializable(id_):
            return literal.value
        return None

    def is_complete(self, composite: Composite) -> bool:
        """Whether it has as many constituents as its type has parts, as far as that is known."""
        match self._types[composite.type]:
            case Vector(_, size) | Matrix(_, size):
                count: int | None = size
            case Array(_, length):
                count = self.integer(length or 0)
            case _:
                count = len(self._types.members(composite.type)) or None
        return composite.is_replicated or count in (None, len(composite.constituents))

    def _decode(self, declaration: Instruction) -> Constant:
        if not declaration.form.has_type:
            return None
        type_, last = declaration.ids[0], declaration.form.parts[-1]
        name = declaration.form.name.replace("OpSpec", "Op")
        literal = last if name == "OpConstant" else _TRUTH_VALUES.get(name)
        if isinstance(literal, Literal):
            scalar = self._types[type_]
            mask = (1 << min(scalar.width or 1, 1024)) - 1 if isinstance(scalar, Scalar) else -1
            bits = literal.value if isinstance(literal.value, int) else 0
            return Number(type_, bits & mask, literal)
        match name:
            case "OpConstantComposite":
                continued = self._continued.get(declaration.result, ())
                return Composite(type_, [*declaration.ids[1:], *continued])
            case "OpConstantCompositeReplicateEXT":
                return Composite(type_, declaration.ids[1:], is_replicated=True)
            case "OpConstantNull":
                return Null(type_)
            case "OpUndef":
                return Undefined(type_)
            case "OpConstantOp" if not declaration.form.unknown:
                opcode = "Op" + declaration.literals[0]
                return SpecOperation(type_, opcode, declaration.typed_operands[2:])
        return None

    @cached_property
    def _continued(self) -> dict[int, list[int]]:
        """The constituents that did not fit in a composite's own instruction."""
        constituents: dict[int, list[int]] = {}
        latest = 0
        for instruction in self._instructions:
            if instruction.form.name.endswith("ConstantCompositeContinuedINTEL"):
                constituents.setdefault(latest, []).extend(instruction.ids)
            latest = instruction.result or latest
        return constituents
