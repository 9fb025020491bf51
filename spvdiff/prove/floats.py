"""Floats of any format: exactly rounded, each with a bound on what a driver may give instead.

The bounds follow the precision that Vulkan states. They also allow for what a compiler may do to a
module without `precise`: regroup a sum, fuse a product, or fold constants and round the result.
"""

import math
import struct
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product

from spvdiff.prove.integers import Integers
from spvdiff.prove.layouts import Scalar
from spvdiff.prove.values import COMPUTED, FROM_INPUT, ROUNDED, Doubt, Float, Unknown, Value
from spvdiff.spirv.numbers import FloatFormat

INF = math.inf
UNORDERED = 2
OUT_OF_RANGE = Unknown(Doubt.UNDEFINED_BEHAVIOUR, "a float that does not fit the integer type")
_CODES = {FloatFormat(5, 10): "e", FloatFormat(8, 23): "f", FloatFormat(11, 52): "d"}
_DIVISION_ULPS = 3


class Floats(Scalar):
    """With `keeps_specials`, the module requires infinities and NaNs to behave as in IEEE 754."""

    def __init__(self, form: FloatFormat, *, keeps_specials: bool = False) -> None:
        self.form = form
        self.width = form.sign.bit_length()
        self.size = -(-self.width // 8)
        self.keeps_specials = keeps_specials
        self.epsilon = 2.0**-form.fraction_bits
        self.least_normal = 2.0 ** (1 - form.bias)
        self._struct = struct.Struct("<" + _CODES[form]) if form in _CODES else None
        self._largest = self.number(form.overflow - 1)

    def number(self, bits: int) -> float:
        if self._struct:
            return float(self._struct.unpack(bits.to_bytes(self.size, "little"))[0])
        form, magnitude = self.form, bits & self.form.sign - 1
        exponent, fraction = divmod(magnitude, 1 << form.fraction_bits)
        if magnitude >= form.overflow:
            found = INF if form.has_infinity and not fraction else math.nan
        else:
            significand = fraction + (bool(exponent) << form.fraction_bits)
            found = math.ldexp(significand, max(exponent, 1) - form.bias - form.fraction_bits)
        return -found if bits & form.sign else found

    def bits(self, number: float) -> int:
        """Of the nearest float."""
        number, form = self.round(number), self.form
        if self._struct:
            return int.from_bytes(self._struct.pack(number), "little")
        sign = form.sign * (math.copysign(1, number) < 0)
        if not math.isfinite(number):
            return sign | (form.sign - 1 if number != number else min(form.overflow, form.sign - 1))
        exponent = max(math.frexp(number)[1] - 1, 1 - form.bias) if number else 1 - form.bias
        significand = int(math.ldexp(abs(number), form.fraction_bits - exponent))
        return sign | (exponent + form.bias - 1 << form.fraction_bits) + significand

    def round(self, number: float) -> float:
        if not self._struct:
            return (
                self.round_exactly(Fraction(number)) if math.isfinite(number) and number else number
            )
        try:
            return float(self._struct.unpack(self._struct.pack(number))[0])
        except OverflowError:
            return math.copysign(INF, number)

    def round_exactly(self, number: Fraction) -> float:
        """To the nearest, and to even at a tie, without going through a double."""
        magnitude, form = abs(number), self.form
        exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
        exponent -= magnitude < Fraction(2) ** exponent
        unit = Fraction(2) ** (max(exponent, 1 - form.bias) - form.fraction_bits)
        rounded = round(magnitude / unit) * unit
        found = INF if rounded > self._largest else float(rounded)
        return -found if number < 0 else found

    def exact(self, number: float, origin: int = 0) -> Float:
        """A value that is given and not computed. A driver may flush a subnormal one."""
        if not math.isfinite(number):
            return Float(number, 0.0 if self.keeps_specials else INF, origin)
        return Float(number, abs(number) if abs(number) < self.least_normal else 0.0, origin)

    def decode(self, bits: int) -> Value:
        return self.exact(self.number(bits), FROM_INPUT)

    def encode(self, value: Value) -> int | Unknown:
        """The sign of a computed zero and the payload of a NaN are the driver's to choose."""
        is_open = value.value != value.value or (not value.value and value.origin & COMPUTED)
        return ROUNDED if value.error or is_open else self.bits(value.value)

    def spell(self, value: Value) -> str:
        """In the fewest digits that give the same float."""
        texts = (f"{value.value:.{digits}g}" for digits in range(1, 18))
        shortest = next((t for t in texts if self.round(float(t)) == value.value), "nan")
        return repr(float(shortest))

    def result(self, number: float, error: float, origin: int, ulps: float = 0) -> Float:
        """Rounds what an operation gives. `ulps` is its error beyond a correct rounding.

        What is computed exactly from constants and integers stays exact, as a loop's counter must.
        """
        value, origin = self.round(number), origin | COMPUTED
        if not -INF < value < INF or error != error:
            is_exact = self.keeps_specials and not error and not math.isfinite(number)
            return Float(value, 0.0 if is_exact else INF, origin)
        if ulps or error or origin & FROM_INPUT or value != number or not self._is_short(value):
            error += (ulps + 2) * self.epsilon * abs(value)
            error += self.least_normal if number and abs(number) < self.least_normal else 0
        return Float(value, error, origin)

    def add(self, a: Float, b: Float) -> Float:
        error, origin = a.error + b.error, a.origin | b.origin
        if origin & FROM_INPUT and a.value and b.value and math.isfinite(a.value + b.value):
            error += self.epsilon * (abs(a.value) + abs(b.value))
        return self.result(a.value + b.value, error, origin)

    def subtract(self, a: Float, b: Float) -> Float:
        return self.add(a, Float(-b.value, b.error, b.origin))

    def multiply(self, a: Float, b: Float) -> Float:
        error = 0.0
        if a.error or b.error:
            error = abs(a.value) * b.error + abs(b.value) * a.error + a.error * b.error
        return self.result(a.value * b.value, error, a.origin | b.origin)

    def divide(self, a: Float, b: Float) -> Float:
        origin, least = a.origin | b.origin, abs(b.value) - b.error
        if not b.value:
            number = a.value * math.copysign(INF, b.value)
            return Float(number, INF, origin | COMPUTED)  # which rests on the sign of a zero
        number = a.value / b.value
        error = (a.error + abs(number) * b.error) / least if a.error or b.error else 0.0
        is_exact = abs(math.frexp(b.value)[0]) == 0.5
        return self.result(
            number, error if least > 0 else INF, origin, _DIVISION_ULPS * (not is_exact)
        )

    def fma(self, a: Float, b: Float, c: Float) -> Float:
        """Rounded once. A driver may round twice."""
        twice = self.add(self.multiply(a, b), c)
        if not all(math.isfinite(x.value) for x in (a, b, c)):
            return twice
        exact = Fraction(a.value) * Fraction(b.value) + Fraction(c.value)
        return self.rather(self.round_exactly(exact) if exact else twice.value * 0, twice)

    def rather(self, number: float, allowed: Float) -> Float:
        """The exactly rounded result, of an operation that Vulkan defines by a formula."""
        if not math.isfinite(number) or not math.isfinite(allowed.value):
            return Float(number, allowed.error and INF, allowed.origin)
        return Float(number, allowed.error + abs(number - allowed.value), allowed.origin)

    def function(
        self, f: Callable[..., float], operands: Sequence[Float], ulps: float, absolute: float = 0
    ) -> Float:
        """Applies a function that is monotonic in each operand, at least near the point.

        Outside its domain nothing is promised. `absolute` is an error on top of the relative one.
        """
        number, origin = _total(f, [x.value for x in operands]), 0
        error = absolute if math.isfinite(number) else INF
        if any(x.error for x in operands):
            corners = product(*((x.value - x.error, x.value + x.error) for x in operands))
            spreads = [abs(_total(f, corner) - number) for corner in corners]
            error += max(spreads) if math.isfinite(sum(spreads)) else INF
        for operand in operands:
            origin |= operand.origin
        return self.result(
            number, error if all(x.error < INF for x in operands) else INF, origin, ulps
        )

    def whole(self, f: Callable[[float], float], x: Float) -> Float:
        """Applies a rising step function, such as `floor`. Away from a step the result is exact."""
        if not math.isfinite(x.value) or x.error == INF:
            return Float(x.value, x.error, COMPUTED)
        number = math.copysign(f(x.value), x.value) if not f(x.value) else float(f(x.value))
        return Float(number, float(f(x.value + x.error) - f(x.value - x.error)), COMPUTED)

    def remainder(self, a: Float, b: Float, f: Callable[[float], float]) -> Float:
        """`a - b * f(a / b)`"""
        allowed = self.subtract(a, self.multiply(b, self.whole(f, self.divide(a, b))))
        number = _total(math.fmod, (a.value, b.value))
        if f is math.floor and number and (number < 0) != (b.value < 0):
            number += b.value
        return self.rather(self.round(number), allowed)

    def minimum(self, a: Float, b: Float, sign: int = 1) -> Float:
        """With the sign -1, the maximum. Either operand may be given where one is a NaN."""
        order = compare(a, b)
        if order in (-1, 1):
            return a if order == -sign else b
        numbers = [x.value for x in (a, b) if x.value == x.value] or [math.nan]
        error = INF if order == UNORDERED else max(a.error, b.error)
        return Float((min if sign > 0 else max)(numbers), error, a.origin | b.origin | COMPUTED)

    def maximum(self, a: Float, b: Float) -> Float:
        return self.minimum(a, b, -1)

    def clamp(self, x: Float, low: Float, high: Float) -> Float:
        found = self.minimum(self.maximum(x, low), high)
        return Float(found.value, INF) if low.value > high.value else found

    def from_integer(self, number: int) -> Float:
        is_long = abs(number) > 1 << 53
        found = self.result(
            self.round_exactly(Fraction(number)) if is_long else number, 0.0, 0, is_long
        )
        return Float(found.value, found.error, found.origin if found.error else 0)

    def convert(self, x: Float) -> Float:
        found = self.result(x.value, x.error, x.origin & COMPUTED)
        is_unchanged = found.value == x.value and abs(x.value) >= self.least_normal
        return (
            x
            if is_unchanged and not x.error
            else Float(found.value, found.error, x.origin | COMPUTED)
        )

    def _is_short(self, value: float) -> bool:
        """Whether a result that equals the double it was computed as is surely exact."""
        return self.width < 64 or math.frexp(value)[0] * 2**24 % 1 == 0


def compare(a: Float, b: Float) -> int | None:
    """-1, 0, 1 or `UNORDERED`; None if rounding decides."""
    if not a.error and not b.error:
        is_ordered = a.value == a.value and b.value == b.value
        return (a.value > b.value) - (a.value < b.value) if is_ordered else UNORDERED
    if abs(a.value - b.value) > a.error + b.error:
        return 1 if a.value > b.value else -1
    return None


def to_integer(r: Integers, x: Float, *, signed: bool) -> Value:
    if x.error == INF:
        return ROUNDED
    if not math.isfinite(x.value):
        return OUT_OF_RANGE
    low, high = math.trunc(x.value - x.error), math.trunc(x.value + x.error)
    if not (-r.sign <= low and high < r.sign if signed else low >= 0 and high <= r.mask):
        return OUT_OF_RANGE
    return low & r.mask if low == high else ROUNDED


def _total(f: Callable[..., float], operands: Sequence[float]) -> float:
    try:
        return float(f(*operands))
    except OverflowError:
        return INF
    except (ValueError, ZeroDivisionError):
        return math.nan


def _comparison(*orders: int) -> Callable[..., Value]:
    def holds(r: Scalar, s: Floats, a: Float, b: Float) -> Value:
        order = compare(a, b)
        return ROUNDED if order is None else order in orders

    return holds


def _class_test(test: Callable[[Floats, float], bool]) -> Callable[..., Value]:
    def holds(r: Scalar, s: Floats, x: Float) -> Value:
        ends = {test(s, x.value - x.error), test(s, x.value), test(s, x.value + x.error)}
        return ends.pop() if len(ends) == 1 and x.error < INF else ROUNDED

    return holds


def _quantize(r: Floats, s: Floats, x: Float) -> Float:
    half = HALF.result(x.value, x.error, x.origin & COMPUTED)
    is_flushed = abs(half.value) < HALF.least_normal
    return Float(
        half.value * (not is_flushed), half.error + abs(half.value) * is_flushed, half.origin
    )


HALF, SINGLE, DOUBLE = map(Floats, _CODES)
_ORDERS = {
    "Equal": (0,),
    "NotEqual": (-1, 1),
    "LessThan": (-1,),
    "LessThanEqual": (-1, 0),
    "GreaterThan": (1,),
    "GreaterThanEqual": (0, 1),
}
# Each takes the result's type, the first operand's type, and the operands.
FLOAT_OPERATIONS: dict[str, Callable[..., Value]] = {
    "OpFAdd": lambda r, s, a, b: r.add(a, b),
    "OpFSub": lambda r, s, a, b: r.subtract(a, b),
    "OpFMul": lambda r, s, a, b: r.multiply(a, b),
    "OpVectorTimesScalar": lambda r, s, a, b: r.multiply(a, b),
    "OpMatrixTimesScalar": lambda r, s, a, b: r.multiply(a, b),
    "OpFDiv": lambda r, s, a, b: r.divide(a, b),
    "OpFRem": lambda r, s, a, b: r.remainder(a, b, math.trunc),
    "OpFMod": lambda r, s, a, b: r.remainder(a, b, math.floor),
    "OpFmaKHR": lambda r, s, a, b, c: r.fma(a, b, c),
    "OpFNegate": lambda r, s, a: Float(-a.value, a.error, a.origin | COMPUTED),
    "OpFConvert": lambda r, s, a: r.convert(a),
    "OpQuantizeToF16": _quantize,
    "OpConvertSToF": lambda r, s, a: r.from_integer(s.signed(a)),
    "OpConvertUToF": lambda r, s, a: r.from_integer(a & s.mask),
    "OpConvertFToS": lambda r, s, a: to_integer(r, a, signed=True),
    "OpConvertFToU": lambda r, s, a: to_integer(r, a, signed=False),
    **{f"OpFOrd{name}": _comparison(*orders) for name, orders in _ORDERS.items()},
    **{f"OpFUnord{name}": _comparison(*orders, UNORDERED) for name, orders in _ORDERS.items()},
    "OpLessOrGreater": _comparison(-1, 1),
    "OpOrdered": _comparison(-1, 0, 1),
    "OpUnordered": _comparison(UNORDERED),
    "OpIsNan": _class_test(lambda s, x: math.isnan(x)),
    "OpIsInf": _class_test(lambda s, x: math.isinf(x)),
    "OpIsFinite": _class_test(lambda s, x: math.isfinite(x)),
    "OpIsNormal": _class_test(lambda s, x: s.least_normal <= abs(x) < INF),
    "OpSignBitSet": lambda r, s, x: ROUNDED if not abs(x.value) > x.error else x.value < 0,
}
