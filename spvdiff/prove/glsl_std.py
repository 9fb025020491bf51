"""The instructions of `GLSL.std.450`, with the precision that Vulkan states for them."""

import math
from collections.abc import Callable, Sequence
from functools import reduce

from spvdiff.prove.floats import HALF, INF, UNORDERED, Floats, compare, to_integer
from spvdiff.prove.integers import Integers, clamp
from spvdiff.prove.operations import (
    Entry,
    Function,
    Site,
    Vector,
    bitcast,
    components,
    componentwise,
    dot,
    finite,
    paired,
    whole,
)
from spvdiff.prove.values import COMPUTED, ROUNDED, Float, Unknown, Value, first_unknown

ZERO, ONE, TWO, THREE = map(Float, (0.0, 1.0, 2.0, 3.0))
_POWER_ULPS = 16  # the least: OpenCL allows that many


def smooth(f: Callable[..., float], ulps: float, absolute: float = 0) -> Function:
    """A function with a stated precision. `absolute` is an error in ulps of 1."""
    return lambda r, s, *operands: r.function(f, operands, ulps, absolute * r.ulp)


def _inherited(f: Callable[[float], float], formula: Callable[[Floats, Float], Float]) -> Function:
    """A function whose precision is inherited from a formula."""
    return lambda r, s, x: r.rather(r.function(f, [x], 0).value, formula(r, x))


def _wave(f: Callable[[float], float], r: Floats, x: Float) -> Float:
    """Sine or cosine. Vulkan bounds their error only up to pi; we let it grow beyond."""
    absolute = (2.0**-7 if r.width < 32 else 2.0**-11) + 4 * r.ulp * abs(x.value)
    return r.function(f, [Float(x.value, 0.0, x.origin)], 0, absolute + x.error)


def exponential(f: Callable[[float], float], r: Floats, x: Float) -> Float:
    return r.function(f, [x], 3 + 2 * (abs(x.value) + x.error))


def logarithm(f: Callable[[float], float], r: Floats, x: Float) -> Float:
    return r.function(f, [x], 3, 8 * r.ulp)


def _power(r: Floats, s: Floats, x: Float, y: Float) -> Float:
    """`pow`, which has the precision of `exp2(y * log2(x))`."""
    if not x.value and not x.error and y.error < y.value < INF:
        return Float(0.0, 0.0, COMPUTED)
    if not x.error < x.value < INF:
        return Float(r.function(math.pow, [x, y], 0).value, INF, COMPUTED)
    ulps = _POWER_ULPS + 8 * (abs(y.value) + y.error) * (1 + abs(math.log2(x.value)))
    # An error in the exponent is a factor in the result.
    return r.function(math.pow, [x, y], math.expm1(min(ulps * r.ulp, 100)) / r.ulp)


def _sqrt(r: Floats, x: Float) -> Float:
    return r.function(math.sqrt, [x], 5)


def _arc_tangent_ulps(r: Floats) -> int:
    return 5 if r.width < 32 else 4096


def _atan2(r: Floats, y: Float, x: Float) -> Float:
    found = r.function(math.atan2, [y, x], _arc_tangent_ulps(r))
    is_on_the_cut = abs(y.value) <= y.error and x.value <= x.error
    return Float(found.value, INF, found.origin) if is_on_the_cut else found


def _other_leg(r: Floats, x: Float) -> Float:
    """`sqrt(1 - x * x)`"""
    return _sqrt(r, r.subtract(ONE, r.multiply(x, x)))


def _hyperbolic(r: Floats, x: Float) -> tuple[Float, Float]:
    """The hyperbolic sine and cosine, from `exp`."""
    up, down = (exponential(math.exp, r, n) for n in (x, Float(-x.value, x.error, x.origin)))
    return r.divide(r.subtract(up, down), TWO), r.divide(r.add(up, down), TWO)


def _area(r: Floats, x: Float, constant: float) -> Float:
    """`log(x + sqrt(x * x + constant))`"""
    root = _sqrt(r, r.add(r.multiply(x, x), Float(constant)))
    return logarithm(math.log, r, r.add(x, root))


def _area_tangent(r: Floats, x: Float) -> Float:
    return r.divide(logarithm(math.log, r, r.divide(r.add(ONE, x), r.subtract(ONE, x))), TWO)


def _round(r: Floats, s: Floats, x: Float) -> Float:
    """`round`, for which the driver chooses which way a half goes."""
    found = r.whole(round, x)
    return Float(found.value, found.error + (x.value % 1 == 0.5), found.origin)


def _step(r: Floats, s: Floats, edge: Float, x: Float) -> Float:
    return Float(float(not x.value < edge.value), float(compare(x, edge) in (None, UNORDERED)))


def _smooth_step(r: Floats, s: Floats, low: Float, high: Float, x: Float) -> Float:
    t = r.clamp(r.divide(r.subtract(x, low), r.subtract(high, low)), ZERO, ONE)
    found = r.multiply(r.multiply(t, t), r.subtract(THREE, r.multiply(TWO, t)))
    return found if compare(low, high) == -1 else Float(found.value, INF, COMPUTED)


def _mix(r: Floats, s: Floats, x: Float, y: Float, a: Float) -> Float:
    """`mix`, with an error that allows for a driver that computes `x + (y - x) * a`."""
    found = r.add(r.multiply(x, r.subtract(ONE, a)), r.multiply(y, a))
    slack = 2 * r.epsilon * (abs(x.value) + abs(y.value)) * abs(a.value)
    return Float(found.value, found.error + slack if math.isfinite(slack) else INF, found.origin)


def _not_nan(f: Callable[[Floats, Float, Float], Float]) -> Function:
    """A minimum or maximum that gives the other operand for a NaN."""

    def apply(r: Floats, s: Floats, a: Float, b: Float) -> Float:
        if compare(a, b) == UNORDERED:
            return r.passed_on(b if math.isnan(a.value) and not a.error else a)
        return f(r, a, b)

    return apply


def _not_nan_clamp(r: Floats, s: Floats, x: Float, low: Float, high: Float) -> Float:
    return r.clamp(low if x.value != x.value and not x.error else x, low, high)


def _modf(r: Floats, s: Floats, x: Float) -> tuple[Float, Float]:
    integral = s.whole(math.trunc, x)
    return finite(s.subtract(x, integral)), integral


def _frexp(r: Integers, s: Floats, x: Float) -> tuple[Value, Value]:
    fraction, exponent = math.frexp(x.value)
    ends = (math.frexp(abs(x.value) + error)[1] for error in (-x.error, x.error))
    is_settled = not x.error or (x.error < abs(x.value) and set(ends) == {exponent})
    if not math.isfinite(x.value) or not is_settled:
        return Float(fraction, INF, COMPUTED), ROUNDED
    return Float(fraction, math.ldexp(x.error, -exponent), x.origin | COMPUTED), exponent & r.mask


def _ldexp(site: Site) -> Function:
    exponents = site.operands[1].scalar
    assert isinstance(exponents, Integers)

    def apply(r: Floats, s: Floats, x: Float, bits: int) -> Value:
        exponent = exponents.signed(bits)
        if abs(exponent) >= r.form.bias:
            return ROUNDED
        return finite(r.multiply(x, Float(2.0**exponent)))

    return componentwise(apply)(site)


def length(r: Floats, x: Value) -> Float:
    """A vector's length. Whatever its error, the sum of squares is not taken as negative."""
    squares = dot(r, components(x), components(x))
    return r.function(lambda n: math.sqrt(max(n, 0)), [squares], 5)


def _difference(r: Floats, a: Value, b: Value) -> Vector:
    return tuple(map(r.subtract, components(a), components(b)))


def _like(model: Value, parts: Sequence[Float]) -> Value:
    return tuple(parts) if type(model) is tuple else parts[0]


def _normalize(r: Floats, s: Floats, x: Value) -> Value:
    norm = length(r, x)
    return _like(x, [r.divide(part, norm) for part in components(x)])


def _cross(r: Floats, s: Floats, a: Vector, b: Vector) -> Value:
    pairs = ((1, 2), (2, 0), (0, 1))
    found = [r.subtract(r.multiply(a[i], b[j]), r.multiply(b[i], a[j])) for i, j in pairs]
    return (*map(finite, found), *[ZERO] * (len(a) - 3))


def _face_forward(r: Floats, s: Floats, n: Value, i: Value, reference: Value) -> Value:
    order = compare(dot(r, components(reference), components(i)), ZERO)
    sign = Float(1.0 if order == -1 else -1.0, 2.0 * (order is None))
    return _like(n, [r.multiply(sign, part) for part in components(n)])


def _reflect(r: Floats, s: Floats, i: Value, n: Value) -> Value:
    twice = r.multiply(TWO, dot(r, components(n), components(i)))
    return _like(i, _difference(r, i, tuple([r.multiply(twice, x) for x in components(n)])))


def _refract(r: Floats, s: Floats, i: Value, n: Value, eta: Float) -> Value:
    cosine = dot(r, components(n), components(i))
    sine_squared = r.subtract(ONE, r.multiply(cosine, cosine))
    k = r.subtract(ONE, r.multiply(r.multiply(eta, eta), sine_squared))
    if compare(k, ZERO) == -1:
        return _like(i, [ZERO] * len(components(i)))
    factor = r.add(r.multiply(eta, cosine), _sqrt(r, k))
    pairs = zip(components(i), components(n), strict=True)
    return _like(i, [r.subtract(r.multiply(eta, a), r.multiply(factor, b)) for a, b in pairs])


def _cofactor(r: Floats, matrix: Sequence[Vector], column: int, row: int) -> Float:
    minor = [[*c[:row], *c[row + 1 :]] for n, c in enumerate(matrix) if n != column]
    found = _determinant(r, minor)
    return Float(-found.value, found.error, found.origin) if (column + row) % 2 else found


def _determinant(r: Floats, matrix: Sequence[Vector]) -> Float:
    if len(matrix) > 4:
        raise ValueError("a matrix has at most four columns")
    if len(matrix) == 1:
        return matrix[0][0]
    return dot(r, matrix[0], [_cofactor(r, matrix, 0, row) for row in range(len(matrix))])


def _inverse(r: Floats, s: Floats, matrix: Sequence[Vector]) -> Value:
    determinant, size = _determinant(r, matrix), range(len(matrix))
    return tuple(
        tuple(r.divide(_cofactor(r, matrix, j, i), determinant) for j in size) for i in size
    )


def _pack(field: Callable[[Floats, Float, Integers], Value]) -> Entry:
    def apply(r: Integers, s: Floats, vector: Vector) -> Value:
        part = Integers(32 // len(vector), False)
        fields = tuple([field(s, x, part) for x in vector])
        return first_unknown(fields) or reduce(lambda a, b: a << part.width | b, reversed(fields))

    return whole(apply)


def _normalized(*, signed: bool) -> Callable[[Floats, Float, Integers], Value]:
    def field(s: Floats, x: Float, part: Integers) -> Value:
        scale = Float(float(part.sign - 1 if signed else part.mask))
        scaled = s.multiply(s.clamp(x, Float(-1.0 * signed), ONE), scale)
        return to_integer(part, _round(s, s, scaled), signed=signed)

    return field


def _half_bits(s: Floats, x: Float, part: Integers) -> int | Unknown:
    half = HALF.convert(x)
    return HALF.encode(x if not x.value else half)


def _unpack(count: int, field: Callable[[Floats, int, Integers], Float]) -> Entry:
    part = Integers(32 // count, False)
    shifts = range(0, 32, part.width)
    return whole(lambda r, s, word: tuple([field(r, word >> n & part.mask, part) for n in shifts]))


def _from_snorm(r: Floats, bits: int, part: Integers) -> Float:
    return r.maximum(r.divide(Float(float(part.signed(bits))), Float(part.sign - 1.0)), Float(-1.0))


def _from_unorm(r: Floats, bits: int, part: Integers) -> Float:
    return r.divide(Float(float(bits)), Float(float(part.mask)))


def _scaled(factor: float) -> Function:
    return lambda r, s, x: r.multiply(x, Float(r.round(factor), factor * r.ulp))


def _signed(f: Callable[..., int]) -> Function:
    return lambda r, s, *operands: f(*map(s.signed, operands)) & r.mask


SCALAR: dict[str, Function] = {
    "Round": _round,
    "RoundEven": lambda r, s, x: r.whole(round, x),
    "Trunc": lambda r, s, x: r.whole(math.trunc, x),
    "Floor": lambda r, s, x: r.whole(math.floor, x),
    "Ceil": lambda r, s, x: r.whole(math.ceil, x),
    "Fract": lambda r, s, x: finite(r.subtract(x, r.whole(math.floor, x))),
    "FAbs": lambda r, s, x: Float(abs(x.value), x.error, x.origin | COMPUTED),
    "FSign": lambda r, s, x: (
        r.whole(lambda n: (n > 0) - (n < 0), x) if math.isfinite(x.value) else ROUNDED
    ),
    "Radians": _scaled(math.pi / 180),
    "Degrees": _scaled(180 / math.pi),
    "Sin": lambda r, s, x: _wave(math.sin, r, x),
    "Cos": lambda r, s, x: _wave(math.cos, r, x),
    "Tan": _inherited(
        math.tan, lambda r, x: r.divide(_wave(math.sin, r, x), _wave(math.cos, r, x))
    ),
    "Asin": _inherited(math.asin, lambda r, x: _atan2(r, x, _other_leg(r, x))),
    "Acos": _inherited(math.acos, lambda r, x: _atan2(r, _other_leg(r, x), x)),
    "Atan": lambda r, s, x: r.function(math.atan, [x], _arc_tangent_ulps(r)),
    "Atan2": lambda r, s, y, x: _atan2(r, y, x),
    "Sinh": _inherited(math.sinh, lambda r, x: _hyperbolic(r, x)[0]),
    "Cosh": _inherited(math.cosh, lambda r, x: _hyperbolic(r, x)[1]),
    "Tanh": _inherited(math.tanh, lambda r, x: r.divide(*_hyperbolic(r, x))),
    "Asinh": _inherited(math.asinh, lambda r, x: _area(r, x, 1.0)),
    "Acosh": _inherited(math.acosh, lambda r, x: _area(r, x, -1.0)),
    "Atanh": _inherited(math.atanh, _area_tangent),
    "Exp": lambda r, s, x: exponential(math.exp, r, x),
    "Exp2": lambda r, s, x: exponential(math.exp2, r, x),
    "Log": lambda r, s, x: logarithm(math.log, r, x),
    "Log2": lambda r, s, x: logarithm(math.log2, r, x),
    "Pow": _power,
    "Sqrt": lambda r, s, x: _sqrt(r, x),
    "InverseSqrt": smooth(lambda x: 1 / math.sqrt(x), 2),
    "FMin": lambda r, s, a, b: r.minimum(a, b),
    "FMax": lambda r, s, a, b: r.maximum(a, b),
    "FClamp": lambda r, s, x, low, high: r.clamp(x, low, high),
    "NMin": _not_nan(Floats.minimum),
    "NMax": _not_nan(Floats.maximum),
    "NClamp": _not_nan_clamp,
    "FMix": _mix,
    "Step": _step,
    "SmoothStep": _smooth_step,
    "Fma": lambda r, s, a, b, c: r.fma(a, b, c),
    "SAbs": _signed(abs),
    "SSign": _signed(lambda n: (n > 0) - (n < 0)),
    "SMin": _signed(min),
    "SMax": _signed(max),
    "SClamp": lambda r, s, *operands: clamp(r, *map(s.signed, operands)),
    "UMin": lambda r, s, a, b: min(a, b),
    "UMax": lambda r, s, a, b: max(a, b),
    "UClamp": lambda r, s, *operands: clamp(r, *operands),
    "FindILsb": lambda r, s, a: (a & -a).bit_length() - 1 & r.mask,
    "FindUMsb": lambda r, s, a: a.bit_length() - 1 & r.mask,
    "FindSMsb": _signed(lambda n: max(n, ~n).bit_length() - 1),
}
GLSL_STD: dict[str, Entry] = {
    **{name: componentwise(f) for name, f in SCALAR.items()},
    "ModfStruct": paired(_modf),
    "FrexpStruct": paired(_frexp),
    "Ldexp": _ldexp,
    "Length": whole(lambda r, s, x: length(r, x)),
    "Distance": whole(lambda r, s, a, b: length(r, _difference(r, a, b))),
    "Normalize": whole(_normalize),
    "Cross": whole(_cross),
    "FaceForward": whole(_face_forward),
    "Reflect": whole(_reflect),
    "Refract": whole(_refract),
    "Determinant": whole(lambda r, s, matrix: _determinant(r, matrix)),
    "MatrixInverse": whole(_inverse),
    **dict.fromkeys(("PackSnorm4x8", "PackSnorm2x16"), _pack(_normalized(signed=True))),
    **dict.fromkeys(("PackUnorm4x8", "PackUnorm2x16"), _pack(_normalized(signed=False))),
    "PackHalf2x16": _pack(_half_bits),
    "UnpackSnorm4x8": _unpack(4, _from_snorm),
    "UnpackSnorm2x16": _unpack(2, _from_snorm),
    "UnpackUnorm4x8": _unpack(4, _from_unorm),
    "UnpackUnorm2x16": _unpack(2, _from_unorm),
    "UnpackHalf2x16": _unpack(2, lambda r, bits, part: HALF.decode(bits)),
    "PackDouble2x32": bitcast,
    "UnpackDouble2x32": bitcast,
}
# These give the second member of the struct through a pointer, their last operand.
THROUGH_A_POINTER = {"Modf": GLSL_STD["ModfStruct"], "Frexp": GLSL_STD["FrexpStruct"]}
