"""How one side's types, constants and literals read in a statement."""

from collections.abc import Callable
from contextlib import suppress

from spvdiff.base.text import escape_bytes
from spvdiff.present.statements.operators import function_name
from spvdiff.spirv.constants import Composite, Null, Number
from spvdiff.spirv.glsl import Speller
from spvdiff.spirv.instruction import Instruction, Literal, Operand
from spvdiff.spirv.module import Module
from spvdiff.spirv.numbers import float_type
from spvdiff.spirv.sections import is_constant, is_type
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
        found = constants[id_]
        if not isinstance(found, Composite) or not isinstance(self.types[found.type], Vector):
            return False
        return len(set(found.constituents)) == 1 and constants.is_complete(found)

    def _value(self, found: Instruction) -> str:
        type_, constant = self._operand(found.ids[0]), self.module.constants[found.result]
        if isinstance(constant, Number) and not found.form.unknown:
            return self._scalar(found, constant)
        if isinstance(constant, Null):
            return f"null<{type_}>"
        parts = list(map(self._operand, found.typed_operands[1:]))
        if isinstance(constant, Composite) and not constant.is_replicated:
            return f"{type_}({', '.join(parts[:1] if self.is_splat(found.result) else parts)})"
        return (
            f"{function_name(found.form.name.replace('OpSpec', 'Op'))}<{type_}>({', '.join(parts)})"
        )

    def _operand(self, operand: Operand) -> str:
        if isinstance(operand, Literal):
            return literal_text(operand)
        found = self.module.declarations.get(operand)
        if found and is_type(found.form):
            return self.type(operand)
        is_plain = found and is_constant(found.form) and not found.form.name.startswith("OpSpec")
        is_plain = is_plain and operand not in self._decorations
        return self.constant(operand) if is_plain else self._name(operand)

    def _scalar(self, found: Instruction, constant: Number) -> str:
        type_ = self.types[constant.type]
        text = self.number(found)
        if not isinstance(type_, Scalar) or "!" in text:
            return f"{self.type(constant.type)}({text})"
        if special := type_.kind == "float" and _special_float(type_, constant.bits):
            return (
                special
                if type_ == Scalar("float", 32)
                else f"{self.type(constant.type)}({special})"
            )
        if type_ not in _SUFFIXES:
            return f"{self.type(constant.type)}({text})"
        if type_.kind == "float":
            with suppress(ValueError, OverflowError):
                if type_.width == 16:
                    text = f"{float.fromhex(text):.5g}"
                elif type_.width == 64 and "x" not in text:
                    text = repr(float(text))
            text += ".0" * text.lstrip("-").isdigit()
        return text + _SUFFIXES[type_]

    def _type(self, found: Instruction, depth: int) -> str | None:
        type_ = self.types[found.result]
        if isinstance(type_, Struct):
            return self._name(found.result)
        text = super()._type(found, depth) or self._by_grammar(found, depth)
        if isinstance(type_, Pointer) and type_.storage in ("Function", "Private"):
            text = "Private " * (type_.storage == "Private") + text.removeprefix("private ")
        is_array = bool(self.types.peel(found.result)[0])
        marks = "" if is_array else self._marks(found.result)
        return f"{text}<{marks}>" if marks else text

    def _extent(self, array: Instruction, depth: int) -> str:
        return ", ".join(filter(None, (super()._extent(array, depth), self._marks(array.result))))

    def _constant(self, found: Instruction, depth: int) -> str | None:
        is_specializable = self.module.constants.is_specializable(found.result)
        return self._name(found.result) if is_specializable else super()._constant(found, depth)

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
