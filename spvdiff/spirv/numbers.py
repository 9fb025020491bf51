"""Number literals, between their bits and their spelling in SPIRV-Tools assembly.

Python's own conversions do not fit: `010` is octal, hex floats are cut rather than rounded,
infinities and NaNs are written with an exponent one above the largest, and narrow floats round
toward zero.
"""

import math
import re
import struct
from typing import NamedTuple

_INTEGER = r"([-+]?)(?:0[xX]([0-9a-fA-F]{1,64})|(0[0-7]{0,64})|([1-9][0-9]{0,63}))"
_DECIMAL = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,9})?"
_HEX_FLOAT = r"([-+]?)0x([0-9a-fA-F]*)\.?([0-9a-fA-F]*)p([-+]?[0-9]{1,9})"


class FloatFormat(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    has_infinity: bool = True

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def sign(self) -> int:
        return 1 << self.exponent_bits + self.fraction_bits

    @property
    def overflow(self) -> int:
        """The bits of infinity, or of the first value too large where there is none."""
        if self.has_infinity:
            return self.sign - (1 << self.fraction_bits)
        return self.sign - 1 if self == _E4M3 else self.sign


_SINGLE, _DOUBLE, _E4M3 = FloatFormat(8, 23), FloatFormat(11, 52), FloatFormat(4, 3, False)
_FLOAT_FORMATS = {
    (16, ""): FloatFormat(5, 10),
    (32, ""): _SINGLE,
    (64, ""): _DOUBLE,
    (16, "BFloat16KHR"): FloatFormat(8, 7),
    (8, "Float8E5M2EXT"): FloatFormat(5, 2),
    (8, "Float8E4M3EXT"): _E4M3,
    (6, "Float6E2M3EXT"): FloatFormat(2, 3, False),
    (6, "Float6E3M2EXT"): FloatFormat(3, 2, False),
    (4, "Float4E2M1EXT"): FloatFormat(2, 1, False),
}


class NumberType(NamedTuple):
    """An integer type, or with `floating` a float type. A number's bits fill whole words."""

    width: int
    signed: bool = False
    floating: FloatFormat | None = None

    @property
    def words(self) -> int:
        return (self.width + 31) // 32

    def value(self, bits: int) -> int:
        """The integer that these words hold; for a float, its bits."""
        size = 32 * self.words
        return bits - (1 << size) if self.signed and bits >> size - 1 else bits

    def spell(self, bits: int) -> str | None:
        """The literal for these words, or None if the padding above the width is wrong."""
        if self.floating is _SINGLE and 0 < bits >> 23 & 0xFF < 0xFF and bits >> 32 == 0:
            return _spell_single(bits)  # a normal number, as nearly all are
        value = self.value(bits)
        if not self._holds(value):
            return None
        return _spell_float(bits, self.floating) if self.floating else str(value)

    def parse(self, text: str) -> int:
        """The words of a literal, as one integer. Raises ValueError with the cause."""
        if self.floating:
            return _parse_float(text, self.floating)
        match = re.fullmatch(_INTEGER, text)
        if not match:
            raise ValueError("is not an integer")
        sign, hexadecimal, octal, decimal = match.groups()
        value = int(hexadecimal, 16) if hexadecimal else int(octal, 8) if octal else int(decimal)
        if sign == "-":
            value = -value
        elif hexadecimal and self.signed and value >> self.width - 1 == 1:
            value -= 1 << self.width
        if not self._holds(value) or (sign == "-" and not self.signed):
            kind = "signed" if self.signed else "unsigned"
            raise ValueError(f"does not fit a {self.width}-bit {kind} integer")
        return value & (1 << 32 * self.words) - 1

    def _holds(self, value: int) -> bool:
        if self.signed:
            return value >> self.width - 1 in (0, -1)
        return value >> self.width == 0


WORD = NumberType(32)
FLOAT32 = NumberType(32, floating=_SINGLE)


def integer_type(width: int, signed: bool) -> NumberType | None:
    """The integer type of this width, or None if assembly cannot write its literals."""
    return NumberType(width, signed) if 0 < width <= 64 else None


def float_type(width: int, encoding: str) -> NumberType | None:
    """The float type of this width and encoding, or None if we cannot decode its literals."""
    floating = _FLOAT_FORMATS.get((width, encoding))
    return NumberType(width, floating=floating) if floating else None


def _spell_single(bits: int) -> str:
    return f"{struct.unpack('<f', bits.to_bytes(4, 'little'))[0]:.9g}"


def _spell_float(bits: int, form: FloatFormat) -> str:
    magnitude = bits & form.sign - 1
    exponent, fraction = divmod(magnitude, 1 << form.fraction_bits)
    if magnitude == 0 or (exponent and magnitude < form.overflow):
        if form == _SINGLE:
            return _spell_single(bits)
        if form == _DOUBLE:
            return f"{struct.unpack('<d', bits.to_bytes(8, 'little'))[0]:.17g}"
    sign = "-" if bits & form.sign else ""
    if magnitude == 0:
        return sign + "0x0p+0"
    if exponent == 0:
        shift = form.fraction_bits + 1 - fraction.bit_length()
        exponent, fraction = 1 - shift, (fraction << shift) - (1 << form.fraction_bits)
    padding = -form.fraction_bits % 4
    digits = f"{fraction << padding:0{(form.fraction_bits + padding) // 4}x}".rstrip("0")
    return f"{sign}0x1{'.' if digits else ''}{digits}p{exponent - form.bias:+d}"


def _parse_float(text: str, form: FloatFormat) -> int:
    sign = form.sign if text.startswith("-") else 0
    match = re.fullmatch(_HEX_FLOAT, text)
    if match and (match[2] or match[3]):
        bits = _truncate(int(match[2] + match[3], 16), int(match[4]) - 4 * len(match[3]), form)
        if bits >= form.sign:
            bits = form.overflow if form.has_infinity else form.overflow - 1
        return sign | bits
    if not re.fullmatch(_DECIMAL, text):
        raise ValueError("is not a floating-point number")
    value = abs(float(text))
    if form != _DOUBLE:
        value = _nearest_single(value, text)
    if not math.isinf(value):
        numerator, denominator = value.as_integer_ratio()
        bits = _truncate(numerator, 1 - denominator.bit_length(), form)
        if bits < form.overflow:
            return sign | bits
    raise ValueError(f"is too large for a {form.sign.bit_length()}-bit float")


def _nearest_single(value: float, text: str) -> float:
    """Round a literal to a 32-bit float. At a midpoint the text decides, not the double."""
    below, above = (_to_single(math.nextafter(value, limit)) for limit in (0, math.inf))
    if below != above:
        from decimal import Decimal  # few numbers come here, and it takes a while to load

        exact = Decimal(text).copy_abs()
        if exact != Decimal(value):
            return _to_single(math.nextafter(value, 0 if exact < Decimal(value) else math.inf))
    return _to_single(value)


def _to_single(value: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.inf


def _truncate(mantissa: int, exponent: int, form: FloatFormat) -> int:
    """The bits of `mantissa * 2**exponent`, rounded toward zero."""
    top = exponent + mantissa.bit_length() - 1
    field = max(top + form.bias, 1)
    shift = exponent - (field - form.bias - form.fraction_bits)
    if mantissa == 0 or -shift > mantissa.bit_length():
        return 0
    significand = mantissa << shift if shift >= 0 else mantissa >> -shift
    return (field - 1 << form.fraction_bits) + significand
