"""A module's constants, decoded as they are asked for."""

from collections.abc import Mapping
from typing import NamedTuple

from spvdiff.spirv.instruction import Instruction, Literal

_WITHOUT_OPERANDS = {
    "OpConstantTrue": Literal("true", 1),
    "OpConstantFalse": Literal("false", 0),
    "OpConstantNull": Literal("0", 0),
}


class Constant(NamedTuple):
    """A scalar, or the zero of any type."""

    type: int
    literal: Literal
    is_specializable: bool  # if so, the literal is only its default


class Constants:
    def __init__(self, declarations: Mapping[int, Instruction]) -> None:
        self._declarations = declarations

    def __getitem__(self, id_: int) -> Constant | None:
        found = self._declarations.get(id_)
        if not found or not found.form.has_type:
            return None
        name = found.form.name.replace("OpSpec", "Op")
        literal = _WITHOUT_OPERANDS.get(name)
        if name == "OpConstant" and isinstance(last := found.form.parts[-1], Literal):
            literal = last
        return literal and Constant(found.ids[0], literal, name != found.form.name)

    def text(self, id_: int) -> str | None:
        """A scalar's value, or its default, as assembly spells it."""
        found = self[id_]
        return found.literal.text if found else None

    def integer(self, id_: int) -> int | None:
        """The value of a scalar that cannot be specialized. A float gives its bits."""
        found = self[id_]
        if found and not found.is_specializable and isinstance(found.literal.value, int):
            return found.literal.value
        return None
