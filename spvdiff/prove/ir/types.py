"""The types of the language: booleans, integers without a sign, and floats."""

import math
from fractions import Fraction
from functools import cache
from typing import Literal

from spvdiff.base.text import one_line, shorten
from spvdiff.spirv.numbers import FloatFormat

Kind = Literal["bool", "int", "float"]

_LONGEST_REASON = 160


class Obstacle(Exception):
    """Something that has no model, or is beyond the budget. Its text names that."""

    heading = "not modelled"

    @property
    def description(self) -> str:
        return f"{self.heading}: {shorten(one_line(str(self)), _LONGEST_REASON)}"


class Malformed(Obstacle):
    """A module breaks a rule of SPIR-V."""

    heading = "not valid SPIR-V"


class OverBudget(Obstacle):
    """The work or the memory that was allowed is used up."""

    heading = "beyond the budget"


class Type:
    """A scalar type. Equal types are one object."""

    def __init__(self, kind: Kind, width: int) -> None:
        self.kind = kind
        self.width = width
        self.size = 4 if kind == "bool" else width // 8  # bytes in memory
        self.mask = (1 << width) - 1
        self.sign = 1 << width - 1

    def signed(self, bits: int) -> int:
        return (bits ^ self.sign) - self.sign

    def __repr__(self) -> str:
        return "bool" if self.kind == "bool" else f"i{self.width}"


class Float(Type):
    def __init__(self, form: FloatFormat) -> None:
        super().__init__("float", form.sign.bit_length())
        self.form = form
        self.epsilon = 2.0**-form.fraction_bits
        self.least_normal = 2.0 ** (1 - form.bias)
        self.largest = self.number(form.overflow - 1)

    def number(self, bits: int) -> float:
        """The number that these bits stand for."""
        form, magnitude = self.form, bits & self.sign - 1
        exponent, fraction = divmod(magnitude, 1 << form.fraction_bits)
        if magnitude >= form.overflow:
            number = math.inf if form.has_infinity and not fraction else math.nan
        else:
            significand = fraction + (bool(exponent) << form.fraction_bits)
            number = math.ldexp(significand, max(exponent, 1) - form.bias - form.fraction_bits)
        return -number if bits & self.sign else number

    def bits(self, number: float | Fraction) -> int:
        """The bits of the nearest float. A tie goes to the even one."""
        form = self.form
        sign = self.sign if number < 0 or (not number and math.copysign(1, number) < 0) else 0
        if number != number:
            return form.overflow | 1 << form.fraction_bits - 1
        if not number or abs(number) == math.inf:
            return sign | (form.overflow if number else 0)
        exponent = self._exponent(Fraction(number))
        significand = round(abs(Fraction(number)) / Fraction(2) ** (exponent - form.fraction_bits))
        magnitude = (exponent + form.bias - 1 << form.fraction_bits) + significand
        return sign | min(magnitude, form.overflow)

    def holds(self, number: float | Fraction) -> bool:
        """Whether a number is one of its floats."""
        return self.number(self.bits(number)) == number

    def spacing(self, number: Fraction) -> Fraction:
        """The distance between the two floats that a number lies between."""
        return Fraction(2) ** (self._exponent(number) - self.form.fraction_bits)

    def _exponent(self, number: Fraction) -> int:
        exponent = number.numerator.bit_length() - number.denominator.bit_length()
        if abs(number) < Fraction(2) ** exponent:
            exponent -= 1
        return max(exponent, 1 - self.form.bias)

    def __repr__(self) -> str:
        is_ieee = self in (F16, F32, F64)
        return f"f{self.width}" if is_ieee else "e{}m{}".format(*self.form)


@cache
def integer(width: int) -> Type:
    return Type("int", width)


@cache
def floating(form: FloatFormat) -> Float:
    return Float(form)


BOOL = Type("bool", 1)
I8, I16, I32, I64 = (integer(width) for width in (8, 16, 32, 64))
F16, F32, F64 = (floating(FloatFormat(*bits)) for bits in ((5, 10), (8, 23), (11, 52)))
