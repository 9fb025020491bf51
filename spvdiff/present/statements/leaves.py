"""How one side's types, constants and literals read in a statement."""

from collections.abc import Callable
from contextlib import suppress

from spvdiff.base.text import escape_bytes
from spvdiff.lift.leaves import is_fixed_constant, unspecialized
from spvdiff.present.statements.operators import function_name
from spvdiff.spirv.constants import Composite, Null, Number
from spvdiff.spirv.glsl import Speller
from spvdiff.spirv.instruction import Instruction, Literal, Operand
from spvdiff.spirv.module import Module
from spvdiff.spirv.numbers import float_type
from spvdiff.spirv.sections import is_type
from spvdiff.spirv.types import Pointer, Scalar, Struct, Vector

_TYPE_DEPTH = 12
_SUFFIXES = {
    Scalar("bool"): "",
    Scalar("int", 32): "",
    Scalar("uint", 32): "u",
    Scalar("int", 64): "l",
    Scalar("uint", 64): "ul",
    Scalar("float", 16): "hf",
    Scalar("float", 32): "",
    Scalar("float", 64): "lf",
}


class LeafSpeller(Speller):
    """Spells types and constants. `name` gives the name of anything that is declared."""

    def __init__(self, module: Module, name: Callable[[int], str]) -> None:
        super().__init__(module)
        self._name = name
        self._decorations = module.annotations.decorations
        self._constants: dict[int, str] = {}

    def type(self, id_: int) -> str:
        return escape_bytes(self.spell(id_, _TYPE_DEPTH))

    def constant(self, id_: int) -> str:
        """Its value, or the default of a specialization constant."""
        if id_ not in self._constants:
            self._constants[id_] = "..."  # should it be a part of itself
            self._constants[id_] = self._value(self.module.declarations[id_])
        return self._constants[id_]

    def is_splat(self, id_: int) -> bool:
        """Whether it is a vector with one constant in each of its components."""
        constants = self.module.constants
        constant = constants[id_]
        if not isinstance(constant, Composite) or not isinstance(self.types[constant.type], Vector):
            return False
        return len(set(constant.constituents)) == 1 and constants.is_complete(constant)

    def _value(self, declaration: Instruction) -> str:
        type_, constant = (
            self._operand(declaration.ids[0]),
            self.module.constants[declaration.result],
        )
        if isinstance(constant, Number) and not declaration.form.unknown:
            return self._scalar(declaration, constant)
        if isinstance(constant, Null):
            return f"null<{type_}>"
        parts = list(map(self._operand, declaration.typed_operands[1:]))
        if isinstance(constant, Composite) and not constant.is_replicated:
            return (
                f"{type_}({', '.join(parts[:1] if self.is_splat(declaration.result) else parts)})"
            )
        name = function_name(unspecialized(declaration.form.name))
        return f"{name}<{type_}>({', '.join(parts)})"

    def _operand(self, operand: Operand) -> str:
        if isinstance(operand, Literal):
            return literal_text(operand)
        declaration = self.module.declarations.get(operand)
        if declaration and is_type(declaration.form):
            return self.type(operand)
        if declaration and is_fixed_constant(declaration.form) and operand not in self._decorations:
            return self.constant(operand)
        return self._name(operand)

    def _scalar(self, declaration: Instruction, constant: Number) -> str:
        type_ = self.types[constant.type]
        text = self.number(declaration)
        if not isinstance(type_, Scalar) or "!" in text:
            return f"{self.type(constant.type)}({text})"
        if special := type_.kind == "float" and _special_float(type_, constant.bits):
            is_usual = type_ == Scalar("float", 32)
            return special if is_usual else f"{self.type(constant.type)}({special})"
        if type_ not in _SUFFIXES:
            return f"{self.type(constant.type)}({text})"
        if type_.kind == "float":
            with suppress(ValueError, OverflowError):
                if type_.width == 16:
                    text = f"{float.fromhex(text):.5g}"
                elif type_.width == 64 and "x" not in text:
                    text = repr(float(text))
            if text.lstrip("-").isdigit():
                text += ".0"
        return text + _SUFFIXES[type_]

    def _type(self, declaration: Instruction, depth: int) -> str | None:
        type_ = self.types[declaration.result]
        if isinstance(type_, Struct):
            return self._name(declaration.result)
        text = super()._type(declaration, depth) or self._by_grammar(declaration, depth)
        if isinstance(type_, Pointer) and type_.storage == "Function":
            text = text.removeprefix("private ")  # OpenCL's word for it
        is_array = bool(self.types.peel(declaration.result)[0])
        marks = "" if is_array else self._marks(declaration.result)
        return f"{text}<{marks}>" if marks else text

    def _extent(self, array: Instruction, depth: int) -> str:
        return ", ".join(filter(None, (super()._extent(array, depth), self._marks(array.result))))

    def _constant(self, declaration: Instruction, depth: int) -> str | None:
        is_specializable = self.module.constants.is_specializable(declaration.result)
        return (
            self._name(declaration.result)
            if is_specializable
            else super()._constant(declaration, depth)
        )

    def _marks(self, id_: int) -> str:
        marks = (
            " ".join([name.replace("ArrayStride", "stride"), *(self.spell(o, 1) for o in operands)])
            for name, operands in self._decorations.get(id_, ())
        )
        return ", ".join(sorted(marks))


def literal_text(literal: Literal) -> str:
    return escape_bytes(literal.text).replace("\r", "\\r").replace("\n", "\\n")


def _special_float(type_: Scalar, bits: int) -> str | None:
    """Spells an infinity or a NaN: `inf`, `nan`, or `nan(0x1)` with an unusual payload."""
    number = float_type(type_.width, type_.encoding)
    form = number and number.floating
    if not form or (fraction := (bits & form.sign - 1) - form.overflow) < 0:
        return None
    is_usual = not form.has_infinity or fraction == 1 << form.fraction_bits - 1
    name = "nan" if is_usual else f"nan({fraction:#x})" if fraction else "inf"
    return "-" + name if bits & form.sign else name
