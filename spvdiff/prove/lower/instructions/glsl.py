"""The instructions of `GLSL.std.450`, by their definitions."""

import math
from collections.abc import Callable
from functools import partial

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import Value
from spvdiff.prove.ir.operations import OPERATIONS, Operation
from spvdiff.prove.ir.types import F16, F32, I32, Float, integer
from spvdiff.prove.lower.builder import Builder, Scalars
from spvdiff.prove.lower.context import Handler, Site, require
from spvdiff.prove.lower.instructions.arithmetic import (
    Formula,
    arity,
    each,
    extreme,
    is_infinite,
    is_normal,
    saturate,
    two_results,
)
from spvdiff.prove.lower.instructions.composites import Matrix, bitcast, dot, matrix, regroup
from spvdiff.prove.lower.instructions.memory import store
from spvdiff.prove.lower.instructions.pointers import pointer_at


def fract(b: Builder, x: Value) -> Value:
    return b.sub(x, b.compute(op.FLOOR, x))


def _round(b: Builder, x: Value) -> Value:
    return b.unspecified_if(b.equal(fract(b, x), 0.5), b.compute(op.RINT, x), x)


def sign(b: Builder, x: Value) -> Value:
    zero = b.number(x.type, 0)
    return b.select(b.less(0, x, signed=True), 1, b.select(b.less(x, 0, signed=True), -1, zero))


def _limit(b: Builder, x: Value, low: float, high: float) -> Value:
    return b.compute(op.FMIN, b.compute(op.FMAX, x, low), high)


def _clamp(b: Builder, x: Value, low: Value, high: Value, *, ignores_nan: bool) -> Value:
    least, most = (op.NMIN, op.NMAX) if ignores_nan else (op.FMIN, op.FMAX)
    clamped = b.compute(least, b.compute(most, x, low), high)
    return b.unspecified_if(b.less(high, low), clamped, x, low, high)


def _integer_clamp(b: Builder, x: Value, low: Value, high: Value, *, signed: bool) -> Value:
    raised = extreme(b, x, low, signed=signed, is_least=False)
    clamped = extreme(b, raised, high, signed=signed, is_least=True)
    return b.defined_if(b.negate(b.less(high, low, signed=signed)), clamped)


def _smooth_step(b: Builder, low: Value, high: Value, x: Value) -> Value:
    t = _limit(b, b.div(b.sub(x, low), b.sub(high, low)), 0, 1)
    value = b.mul(b.mul(t, t), b.sub(3, b.mul(2, t)))
    return b.unspecified_if(b.compute(op.FLE, high, low), value, low, high, x)


def _power(b: Builder, x: Value, y: Value) -> Value:
    """`pow`, which is `exp2(y * log2(x))`, so that a negative base has no result."""
    is_open = b.either(b.less(x, 0), b.both(b.equal(x, 0), b.compute(op.FLE, y, 0)))
    return b.unspecified_if(is_open, b.compute(op.POW, x, y), x, y)


def _atan2(b: Builder, y: Value, x: Value) -> Value:
    is_open = b.both(b.equal(x, 0), b.equal(y, 0))
    return b.unspecified_if(is_open, b.compute(op.ATAN2, y, x), y, x)


def highest_bit(b: Builder, x: Value) -> Value:
    return b.sub(b.compute(op.BIT_LENGTH, x), 1)


def lowest_bit(b: Builder, x: Value) -> Value:
    return highest_bit(b, b.both(x, b.sub(0, x)))


def _highest_signed_bit(b: Builder, x: Value) -> Value:
    return highest_bit(b, b.select(b.less(x, 0, signed=True), b.negate(x), x))


def modf(b: Builder, x: Value) -> tuple[Value, Value]:
    whole = b.compute(op.TRUNC, x)
    return b.select(is_infinite(b, x), 0, b.sub(x, whole)), whole


def split_exponent(b: Builder, x: Value) -> tuple[Value, Value]:
    """The fraction and the exponent of a normal float, or of zero."""
    require(isinstance(x.type, Float))
    assert isinstance(x.type, Float)
    form, bits = x.type.form, b.bitcast(b.compute(op.FABS, x), integer(x.type.width))
    field = b.resize(b.compute(op.LSHR, bits, form.fraction_bits), I32)
    exponent = b.select(b.equal(x, 0), 0, b.sub(field, form.bias - 1))
    return b.compute(op.LDEXP, x, b.sub(0, exponent)), exponent


def _frexp(b: Builder, x: Value) -> tuple[Value, Value]:
    fraction, exponent = split_exponent(b, x)
    is_open = b.negate(b.either(is_normal(b, x), b.equal(x, 0)))
    return b.unspecified_if(is_open, fraction, x), b.unspecified_if(is_open, exponent, x)


def _frexp_struct(site: Site) -> Scalars:
    """`FrexpStruct`, whose exponents may have any width."""
    scalars, exponent = two_results(_frexp)(site), site.types[-1]
    return [site.b.resize(x, exponent, signed=True) if x.type is I32 else x for x in scalars]


def _ldexp(b: Builder, x: Value, exponent: Value) -> Value:
    assert isinstance(x.type, Float)
    exponent = saturate(b, exponent, I32, from_signed=True, to_signed=True)
    bias = x.type.form.bias
    is_large = b.less(bias + 1, exponent, signed=True)
    is_open = b.either(is_large, b.less(exponent, 1 - bias, signed=True))
    return b.unspecified_if(is_open, b.compute(op.LDEXP, x, exponent), x, exponent)


def through_pointer(formula: Callable[[Builder, Value], tuple[Value, Value]]) -> Handler:
    """The handler for an instruction that stores its second result through its last operand."""

    def lower(site: Site) -> Scalars:
        x, target = site.operands(2)
        site.has_result_type(x)
        require(site.b.result.kind == "float")
        pairs = [formula(site.b, scalar) for scalar in site.vector(x)]
        store(site, pointer_at(site, target), [second for _, second in pairs])
        return [first for first, _ in pairs]

    return lower


def length(b: Builder, x: Scalars) -> Value:
    return b.compute(op.SQRT, dot(b, x, x))


def _difference(b: Builder, x: Scalars, y: Scalars) -> Scalars:
    require(len(x) == len(y))
    return [b.sub(*pair) for pair in zip(x, y, strict=True)]


def normalize(b: Builder, x: Scalars) -> Scalars:
    norm = length(b, x)
    return [b.div(part, norm) for part in x]


def _cross(b: Builder, x: Scalars, y: Scalars) -> Scalars:
    require(3 <= len(x) == len(y))
    parts = [b.sub(b.mul(x[i], y[j]), b.mul(y[i], x[j])) for i, j in ((1, 2), (2, 0), (0, 1))]
    return [*parts, *[b.number(b.result, 0)] * (len(x) - 3)]


def _face_forward(b: Builder, normal: Scalars, incident: Scalars, reference: Scalars) -> Scalars:
    faces = b.less(dot(b, reference, incident), 0)
    return [b.select(faces, part, b.compute(op.FNEG, part)) for part in normal]


def _reflect(b: Builder, incident: Scalars, normal: Scalars) -> Scalars:
    twice = b.mul(2, dot(b, normal, incident))
    return _difference(b, incident, [b.mul(twice, part) for part in normal])


def _refract(b: Builder, incident: Scalars, normal: Scalars, ratio: Scalars) -> Scalars:
    eta, cosine = b.convert(ratio[0], b.result), dot(b, normal, incident)
    k = b.sub(1, b.mul(b.mul(eta, eta), b.sub(1, b.mul(cosine, cosine))))
    factor = b.add(b.mul(eta, cosine), b.compute(op.SQRT, b.compute(op.FMAX, k, 0)))
    parts = _difference(b, [b.mul(eta, x) for x in incident], [b.mul(factor, x) for x in normal])
    return [b.select(b.less(k, 0), 0, part) for part in parts]


def of_vectors(formula: Callable[..., Scalars]) -> Handler:
    count = arity(formula)
    return lambda site: formula(site.b, *map(site.vector, site.operands(count)))


def _cofactor(b: Builder, columns: Matrix, column: int, row: int) -> Value:
    minor = [[*c[:row], *c[row + 1 :]] for n, c in enumerate(columns) if n != column]
    value = _determinant(b, minor)
    return b.compute(op.FNEG, value) if (column + row) % 2 else value


def _determinant(b: Builder, columns: Matrix) -> Value:
    require(len(columns) == len(columns[0]))
    if len(columns) == 1:
        return columns[0][0]
    return dot(b, columns[0], [_cofactor(b, columns, 0, row) for row in range(len(columns))])


def _inverse(site: Site) -> Scalars:
    b, columns = site.b, matrix(site, site.operands(1)[0])
    determinant, size = _determinant(b, columns), range(len(columns))
    return [b.div(_cofactor(b, columns, j, i), determinant) for i in size for j in size]


def _pack(b: Builder, parts: Scalars, *, count: int, signed: bool) -> Scalars:
    require(len(parts) == count)
    field = integer(32 // count)
    scale, low = (field.sign - 1, -1) if signed else (field.mask, 0)
    scaled = (_round(b, b.mul(_limit(b, x, low, 1), scale)) for x in parts)
    return regroup(b, [b.compute(op.FTOS if signed else op.FTOU, x, to=field) for x in scaled], I32)


def _unpack(b: Builder, word: Scalars, *, count: int, signed: bool) -> Scalars:
    field = integer(32 // count)
    convert = op.STOF if signed else op.UTOF
    numbers = (b.compute(convert, x, to=F32) for x in regroup(b, word, field))
    if signed:
        return [b.compute(op.FMAX, b.div(x, field.sign - 1), -1) for x in numbers]
    return [b.div(x, field.mask) for x in numbers]


_FUNCTIONS = """Trunc Floor Ceil Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp
    Exp2 Log Log2 Sqrt FAbs FMin FMax NMin NMax Fma"""
OF_FLOATS: dict[str, Formula | Operation] = {
    **{name: OPERATIONS[name.lower()] for name in _FUNCTIONS.split()},
    "InverseSqrt": op.RSQRT,
    "RoundEven": op.RINT,
    "Round": _round,
    "Fract": fract,
    "FSign": sign,
    "Radians": lambda b, x: b.mul(x, math.pi / 180),
    "Degrees": lambda b, x: b.mul(x, 180 / math.pi),
    "Atan2": _atan2,
    "Pow": _power,
    "FClamp": partial(_clamp, ignores_nan=False),
    "NClamp": partial(_clamp, ignores_nan=True),
    "FMix": lambda b, x, y, a: b.add(b.mul(x, b.sub(1, a)), b.mul(y, a)),
    "Step": lambda b, edge, x: b.select(b.less(x, edge), 0, b.number(x.type, 1)),
    "SmoothStep": _smooth_step,
}
_OF_INTEGERS: dict[str, Formula] = {
    "SAbs": lambda b, x: b.select(b.less(x, 0, signed=True), b.sub(0, x), x),
    "SSign": sign,
    "SMin": partial(extreme, signed=True, is_least=True),
    "SMax": partial(extreme, signed=True, is_least=False),
    "UMin": partial(extreme, signed=False, is_least=True),
    "UMax": partial(extreme, signed=False, is_least=False),
    "SClamp": partial(_integer_clamp, signed=True),
    "UClamp": partial(_integer_clamp, signed=False),
    "FindILsb": lowest_bit,
    "FindUMsb": highest_bit,
    "FindSMsb": _highest_signed_bit,
}
_OF_VECTORS: dict[str, Callable[..., Scalars]] = {
    "Length": lambda b, x: [length(b, x)],
    "Distance": lambda b, x, y: [length(b, _difference(b, x, y))],
    "Normalize": normalize,
    "Cross": _cross,
    "FaceForward": _face_forward,
    "Reflect": _reflect,
    "Refract": _refract,
    "PackHalf2x16": lambda b, parts: regroup(b, [b.convert(x, F16) for x in parts], I32),
    "UnpackHalf2x16": lambda b, word: [b.convert(x, F32) for x in regroup(b, word, F16)],
    **{
        f"{verb}{kind}norm{count}x{32 // count}": partial(formula, count=count, signed=kind == "S")
        for verb, formula in (("Pack", _pack), ("Unpack", _unpack))
        for kind in "SU"
        for count in (2, 4)
    },
}
GLSL: dict[str, Handler] = {
    **{name: each(formula, "f" + "=" * arity(formula)) for name, formula in OF_FLOATS.items()},
    **{name: each(formula, "i" + "i" * arity(formula)) for name, formula in _OF_INTEGERS.items()},
    **{name: of_vectors(formula) for name, formula in _OF_VECTORS.items()},
    "Ldexp": each(_ldexp, "f=i"),
    "ModfStruct": two_results(modf),
    "FrexpStruct": _frexp_struct,
    "Modf": through_pointer(modf),
    "Frexp": through_pointer(_frexp),
    "Determinant": lambda site: [_determinant(site.b, matrix(site, site.operands(1)[0]))],
    "MatrixInverse": _inverse,
    **dict.fromkeys(("PackDouble2x32", "UnpackDouble2x32"), bitcast),
}
