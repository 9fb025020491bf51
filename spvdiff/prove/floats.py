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
_SINGLE_EPSILON = 2.0**-23


class Floats(Scalar):
    """A float type and its arithmetic.

    With `keeps_specials`, the module requires infinities and NaNs to behave as in IEEE 754.
    """

    def __init__(self, form: FloatFormat, *, keeps_specials: bool = False) -> None:
        self.form = form
        self.width = form.sign.bit_length()
        self.size = -(-self.width // 8)
        self.keeps_specials = keeps_specials
        self.epsilon = 2.0**-form.fraction_bits
        # The unit of a stated precision. Vulkan asks no more of a double than of a single.
        self.ulp = max(self.epsilon, _SINGLE_EPSILON)
        self.least_normal = 2.0 ** (1 - form.bias)
        self._struct = struct.Struct("<" + _CODES[form]) if form in _CODES else None
        self.largest = self.number(form.overflow - 1)

    def number(self, bits: int) -> float:
        """The number that these bits stand for."""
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
        """The bits of the nearest float."""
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
        """The nearest float, or an infinity if the number is too large."""
        if not self._struct:
            is_special = not number or not math.isfinite(number)
            return number if is_special else self.round_exactly(Fraction(number))
        try:
            return float(self._struct.unpack(self._struct.pack(number))[0])
        except OverflowError:
            return math.copysign(INF, number)

    def round_exactly(self, number: Fraction) -> float:
        """As `round`, without going through a double. A tie goes to the even neighbour."""
        spacing = self.spacing(number)
        rounded = round(abs(number) / spacing) * spacing
        found = INF if rounded > self.largest else float(rounded)
        return -found if number < 0 else found

    def spacing(self, number: Fraction) -> Fraction:
        """The distance between the two floats that a number lies between."""
        magnitude, form = abs(number), self.form
        exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
        exponent -= magnitude < Fraction(2) ** exponent
        return Fraction(2) ** (max(exponent, 1 - form.bias) - form.fraction_bits)

    def exact(self, number: float, origin: int = 0) -> Float:
        """A value that is given and not computed. A driver may flush a subnormal one."""
        if not math.isfinite(number):
            return Float(number, 0.0 if self.keeps_specials else INF, origin)
        return Float(number, abs(number) if abs(number) < self.least_normal else 0.0, origin)

    def decode(self, bits: int) -> Value:
        return self.exact(self.number(bits), FROM_INPUT)

    def encode(self, value: Value) -> int | Unknown:
        """The bits of a float, unless the driver has a choice of them.

        It chooses the sign of a computed zero and the payload of a NaN. It must not flush a
        subnormal number that is only copied.
        """
        if value.origin & COMPUTED:
            is_known = value.value and not value.error
        else:
            is_known = not value.error or value.error == abs(value.value) < self.least_normal
        return self.bits(value.value) if is_known and not math.isnan(value.value) else ROUNDED

    def spell(self, value: Value) -> str:
        """Spell a float in the fewest digits that give the same float."""
        texts = (f"{value.value:.{digits}g}" for digits in range(1, 18))
        shortest = next((t for t in texts if self.round(float(t)) == value.value), "nan")
        return repr(float(shortest))

    def result(self, number: float, error: float, origin: int, ulps: float = 0) -> Float:
        """Rounds what an operation gives. `ulps` is its error beyond a correct rounding.

        What is computed exactly from constants and integers stays exact, as a loop's counter must.
        Nothing is promised of a result that may overflow.
        """
        value, magnitude = self.round(number), abs(number)
        if ulps or error or origin & FROM_INPUT or value != number:
            error += (ulps * self.ulp + 2 * self.epsilon) * (magnitude + error)
        if magnitude + error > 0 and magnitude - error < self.least_normal:
            error += self.least_normal  # it may be flushed
        return Float(value, error if magnitude + error <= self.largest else INF, origin | COMPUTED)

    def _special(self, number: float, *operands: Float) -> Float:
        """The result of an operation on an infinity or a NaN."""
        is_exact = self.keeps_specials and not any(x.error for x in operands)
        return Float(number, 0.0 if is_exact else INF, _origin(operands) | COMPUTED)

    def add(self, a: Float, b: Float) -> Float:
        x, y, error, origin = a.value, b.value, a.error + b.error, a.origin | b.origin
        total = x + y
        if not -INF < total < INF and not (math.isfinite(x) and math.isfinite(y)):
            return self._special(total, a, b)
        # The error of a sum that is regrouped, or that a double cannot hold, follows its terms.
        if x and y and (origin & FROM_INPUT or total - x != y or total - y != x):
            error += self.epsilon * (abs(x) + abs(y))
        return self.result(total, error, origin)

    def subtract(self, a: Float, b: Float) -> Float:
        return self.add(a, Float(-b.value, b.error, b.origin))

    def multiply(self, a: Float, b: Float) -> Float:
        x, y, error = a.value, b.value, 0.0
        number = x * y
        if not -INF < number < INF and not (math.isfinite(x) and math.isfinite(y)):
            return self._special(number, a, b)
        if a.error or b.error:
            error = abs(x) * b.error + abs(y) * a.error + a.error * b.error
        # Only a product of doubles may have been rounded already.
        is_zero = not (x or a.error) or not (y or b.error)
        if self.width == 64 and not is_zero:
            is_exact = abs(number) >= self.least_normal and _is_exact_product(x, y)
            error += 0 if is_exact else self.epsilon * abs(number) + self.least_normal
        return self.result(number, error, a.origin | b.origin)

    def divide(self, a: Float, b: Float) -> Float:
        """Divide two floats.

        The precision is stated only for a divisor whose reciprocal is a normal number.
        """
        origin, least = a.origin | b.origin, abs(b.value) - b.error
        number = a.value / b.value if b.value else a.value * math.copysign(INF, b.value)
        if not least >= self.least_normal or abs(b.value) + b.error > 1 / self.least_normal:
            return Float(self.round(number), INF, origin | COMPUTED)
        error = (a.error + abs(number) * b.error) / least
        if not number and (a.value or a.error):
            error += self.least_normal  # too small for a double
        is_scaling = abs(math.frexp(b.value)[0]) == 0.5 and not b.error and not b.origin
        return self.result(number, error, origin, 0 if is_scaling else _DIVISION_ULPS)

    def fma(self, a: Float, b: Float, c: Float) -> Float:
        """`a * b + c`, rounded once. The error allows for a driver that rounds twice."""
        twice = self.add(self.multiply(a, b), c)
        if not all(math.isfinite(x.value) for x in (a, b, c)):
            return twice
        exact = Fraction(a.value) * Fraction(b.value) + Fraction(c.value)
        return self.rather(self.round_exactly(exact) if exact else twice.value * 0, twice)

    def rather(self, number: float, allowed: Float) -> Float:
        """An exactly rounded result, with an error that also covers the formula's `allowed`."""
        error = allowed.error + abs(number - allowed.value)
        return Float(number, error if error < INF else INF, allowed.origin | COMPUTED)

    def function(
        self, f: Callable[..., float], operands: Sequence[Float], ulps: float, absolute: float = 0
    ) -> Float:
        """Applies a function that is monotonic in each operand, or convex, near the point.

        `absolute` is an error on top of the relative one. Nothing is promised outside the
        function's domain, or for an infinite operand.
        """
        numbers = [x.value for x in operands]
        number = _total(f, numbers)
        error = absolute if all(abs(x.value) + x.error < INF for x in operands) else INF
        if error < INF and any(x.error for x in operands):
            corners = product(*((x.value - x.error, x.value + x.error) for x in operands))
            spreads = [abs(_total(f, corner) - number) for corner in corners]
            error += max(spreads) if math.isfinite(sum(spreads)) else INF
        if not number and all(numbers):
            error += self.least_normal  # it may be too small for a double
        return self.result(number, error, _origin(operands), ulps)

    def whole(self, f: Callable[[float], float], x: Float) -> Float:
        """Applies a rising step function, such as `floor`. Away from a step the result is exact."""
        if not abs(x.value) + x.error < INF:
            return Float(x.value, x.error and INF, COMPUTED)
        number = float(f(x.value)) or math.copysign(0, x.value)
        return Float(number, float(f(x.value + x.error) - f(x.value - x.error)), COMPUTED)

    def remainder(self, a: Float, b: Float, f: Callable[[float], float]) -> Float:
        """The remainder `a - b * f(a / b)`, where `f` rounds the quotient."""
        allowed = self.subtract(a, self.multiply(b, self.whole(f, self.divide(a, b))))
        number = _total(math.fmod, (a.value, b.value))
        if f is math.floor and number and (number < 0) != (b.value < 0):
            number += b.value
        return self.rather(self.round(number), allowed)

    def minimum(self, a: Float, b: Float, sign: int = 1) -> Float:
        """The smaller of two floats, or with the sign -1 the larger.

        If one is a NaN, the driver may give either.
        """
        order = compare(a, b)
        if order in (-1, 1):
            return self.passed_on(a if order == -sign else b)
        numbers = [x.value for x in (a, b) if x.value == x.value] or [math.nan]
        error = INF if order == UNORDERED else max(a.error, b.error)
        return Float((min if sign > 0 else max)(numbers), error, a.origin | b.origin | COMPUTED)

    def maximum(self, a: Float, b: Float) -> Float:
        return self.minimum(a, b, -1)

    def passed_on(self, x: Float) -> Float:
        """An operand as a result. It may have been flushed, or have lost the sign of its zero."""
        is_small = abs(x.value) < self.least_normal and (x.value or x.origin)
        return Float(x.value, x.error, x.origin | COMPUTED) if is_small else x

    def clamp(self, x: Float, low: Float, high: Float) -> Float:
        found = self.minimum(self.maximum(x, low), high)
        return found if compare(low, high) in (-1, 0) else Float(found.value, INF, COMPUTED)

    def from_integer(self, number: int) -> Float:
        is_short = abs(number) < 1 << 53
        value = self.round(float(number)) if is_short else self.round_exactly(Fraction(number))
        if value == number:
            return Float(value)
        return self.result(value, self.epsilon * abs(value), 0)

    def convert(self, x: Float) -> Float:
        """Convert a float of another type to this type."""
        if not math.isfinite(x.value):
            return self._special(x.value, x)
        found = self.result(x.value, x.error, 0)
        if x.value and not found.error:
            return x
        return Float(found.value, found.error, x.origin | COMPUTED)


def _origin(operands: Sequence[Float]) -> int:
    origin = 0
    for operand in operands:
        origin |= operand.origin
    return origin


def _is_exact_product(x: float, y: float) -> bool:
    """Whether a double holds the product exactly."""
    digits = (abs(n.as_integer_ratio()[0]) for n in (math.frexp(x)[0], math.frexp(y)[0]))
    return math.prod(digits) < 1 << 53


def compare(a: Float, b: Float) -> int | None:
    """Compare two floats: -1, 0, 1 or `UNORDERED`, or None if the answer depends on rounding."""
    if a.value != a.value or b.value != b.value:
        return UNORDERED if any(math.isnan(x.value) and not x.error for x in (a, b)) else None
    if not a.error and not b.error:
        return (a.value > b.value) - (a.value < b.value)
    if abs(a.value - b.value) > a.error + b.error:
        return 1 if a.value > b.value else -1
    return None


def to_integer(
    r: Integers, x: Float, *, signed: bool, rounding: Callable[[float], int] = math.trunc
) -> Value:
    """Convert a float to an integer.

    It counts as out of range only if that does not depend on its rounding error.
    """
    if not abs(x.value) + x.error < INF:
        return ROUNDED if x.error else OUT_OF_RANGE
    low, high = rounding(x.value - x.error), rounding(x.value + x.error)
    least, most = r.limits(signed=signed)
    if high < least or low > most:
        return OUT_OF_RANGE
    return low & r.mask if low == high else ROUNDED


def _total(f: Callable[..., float], operands: Sequence[float]) -> float:
    """Calls a function of `math`, with an infinity or a NaN in place of its exceptions."""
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
        nearest_zero = max(abs(x.value) - x.error, 0.0) if x.error else x.value
        found = {test(s, nearest_zero), test(s, abs(x.value) + x.error)}
        return found.pop() if len(found) == 1 and x.error < INF else ROUNDED

    return holds


def _quantize(r: Floats, s: Floats, x: Float) -> Float:
    half = HALF.result(x.value, x.error, 0)
    if abs(half.value) < HALF.least_normal:
        return Float(half.value * 0, half.error + abs(half.value), half.origin)
    return half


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
