"""The common instructions of `OpenCL.std`.

Where `GLSL.std.450` means the same, its definition serves. The `native_` functions have
none, since nothing is promised of their precision.
"""

import math
from collections.abc import Callable
from functools import partial, reduce

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import Index, Value
from spvdiff.prove.ir.layouts import Repeated, ScalarLayout
from spvdiff.prove.ir.operations import OPERATIONS, Operation
from spvdiff.prove.ir.types import I32, Float, Obstacle, integer
from spvdiff.prove.lower.builder import Builder, Scalars
from spvdiff.prove.lower.context import Handler, Site, require
from spvdiff.prove.lower.instructions import glsl
from spvdiff.prove.lower.instructions.arithmetic import (
    Formula,
    arity,
    each,
    extreme,
    high_product,
    is_finite,
    is_infinite,
    of,
    saturate,
)
from spvdiff.prove.lower.instructions.composites import pick
from spvdiff.prove.lower.instructions.conversions import round_float
from spvdiff.prove.lower.instructions.glsl import GLSL, length, lowest_bit, through_pointer
from spvdiff.prove.lower.instructions.memory import load, store
from spvdiff.prove.lower.instructions.pointers import pointer_at, unbounded

_SAME_NAMES = "degrees radians step cross distance length"
_AS_IN_GLSL = {
    **{name: name.capitalize() for name in _SAME_NAMES.split()},
    **{f"{s}_{f}": s.upper() + f.capitalize() for s in "su" for f in ("min", "max", "clamp")},
    "s_abs": "SAbs",
    "fmax": "NMax",
    "fmin": "NMin",
    "fmax_common": "FMax",
    "fmin_common": "FMin",
    "fclamp": "NClamp",
    "mix": "FMix",
    "smoothstep": "SmoothStep",
}
_FUNCTIONS = """acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh erf erfc exp exp2 expm1
    fabs floor fma fmod log log2 log10 log1p pow rint rsqrt sin sinh sqrt tan tanh trunc"""


def _on_bits(b: Builder, formula: Formula, *operands: Value) -> Value:
    bits = (b.bitcast(x, integer(x.type.width)) for x in operands)
    return b.bitcast(formula(*bits), operands[0].type)


def _bit_select(b: Builder, x: Value, y: Value, mask: Value) -> Value:
    return _on_bits(b, lambda x, y, m: b.either(b.both(x, b.negate(m)), b.both(y, m)), x, y, mask)


def _copy_sign(b: Builder, x: Value, y: Value) -> Value:
    return _bit_select(b, x, y, b.bits(x.type, x.type.sign))


def _modf(b: Builder, x: Value) -> tuple[Value, Value]:
    fraction, whole = glsl.modf(b, x)
    return _copy_sign(b, fraction, x), whole


def _fract(b: Builder, x: Value) -> tuple[Value, Value]:
    """`fract`, which stays below 1. A zero or an infinity gives a zero of its sign."""
    assert isinstance(x.type, Float)
    fraction = b.compute(op.FMIN, glsl.fract(b, x), 1 - x.type.epsilon / 2)
    gives_zero = b.either(b.equal(x, 0), is_infinite(b, x))
    zero = _copy_sign(b, b.number(x.type, 0), x)
    return b.select(gives_zero, zero, fraction), b.compute(op.FLOOR, x)


def _frexp(b: Builder, x: Value) -> tuple[Value, Value]:
    """`frexp`, which also takes subnormal numbers, infinities and NaNs."""
    assert isinstance(x.type, Float)
    is_tiny = b.both(b.less(b.compute(op.FABS, x), x.type.least_normal), b.negate(b.equal(x, 0)))
    scale = b.select(is_tiny, b.number(I32, x.type.form.fraction_bits), 0)
    fraction, exponent = glsl.split_exponent(b, b.compute(op.LDEXP, x, scale))
    is_number = is_finite(b, x)
    return b.select(is_number, fraction, x), b.select(is_number, b.sub(exponent, scale), 0)


def _ldexp(site: Site) -> Scalars:
    """`ldexp`, whose exponent may be one scalar for a whole vector."""
    is_shared = isinstance(site.context.layout_of(site.operands(2)[1]), ScalarLayout)
    require(site.vector(site.ids[1])[0].type is I32)
    return each(op.LDEXP, "f=i", shared=int(is_shared))(site)


def _power_of_positive(b: Builder, x: Value, y: Value) -> Value:
    """`powr`, which is a NaN wherever `exp(y * log(x))` is."""
    has_none = b.compute(op.IS_NAN, b.mul(y, b.compute(OPERATIONS["log"], x)))
    return b.select(has_none, math.nan, b.compute(op.POW, b.compute(op.FABS, x), y))


def _normalize(b: Builder, x: Scalars) -> Scalars:
    """`normalize`, which leaves a vector of zeros as it is."""
    is_zero = reduce(b.both, (b.equal(part, 0) for part in x))
    first = b.select(is_zero, 1, x[0])
    scaled = glsl.normalize(b, [first, *x[1:]])
    return [b.select(is_zero, *pair) for pair in zip(x, scaled, strict=True)]


def _round(b: Builder, x: Value) -> Value:
    fraction, whole = _modf(b, x)
    step = b.select(b.compute(op.FLE, 0.5, b.compute(op.FABS, fraction)), b.number(x.type, 1), 0)
    return b.add(whole, _copy_sign(b, step, x))


_OF_FLOATS: dict[str, Formula | Operation] = {
    **{name: OPERATIONS[name] for name in _FUNCTIONS.split()},
    "exp10": lambda b, x: b.compute(op.POW, 10, x),
    "hypot": lambda b, x, y: length(b, (x, y)),
    "mad": lambda b, x, y, z: b.add(b.mul(x, y), z),
    "copysign": _copy_sign,
    "fdim": lambda b, x, y: b.select(b.compute(op.FLE, x, y), 0, b.sub(x, y)),
    "powr": _power_of_positive,
    "sign": lambda b, x: b.select(b.equal(x, 0), x, glsl.sign(b, x)),
    "round": _round,
}
_WITH_HALF_FORMS = "sin cos tan sqrt rsqrt exp exp2 exp10 log log2 log10 powr"
_APPROXIMATED: dict[str, Formula | Operation] = {
    **{name: _OF_FLOATS[name] for name in _WITH_HALF_FORMS.split()},
    "divide": op.FDIV,
    "recip": lambda b, x: b.div(1, x),
}


def _approximated(formula: Formula | Operation) -> Handler:
    apply = of(formula) if isinstance(formula, Operation) else formula
    kinds = "f" + "=" * arity(formula)
    return each(lambda b, *operands: b.compute(op.APPROXIMATE, apply(b, *operands)), kinds)


def _half(b: Builder, x: Value, signed: bool) -> Value:
    return b.compute(op.ASHR if signed else op.LSHR, x, 1)


def _difference(b: Builder, x: Value, y: Value, *, signed: bool) -> Value:
    return b.sub(*(extreme(b, x, y, signed=signed, is_least=least) for least in (False, True)))


def _mean(b: Builder, x: Value, y: Value, *, signed: bool) -> Value:
    return b.add(b.both(x, y), _half(b, b.compute(op.XOR, x, y), signed))


def _rounded_mean(b: Builder, x: Value, y: Value, *, signed: bool) -> Value:
    return b.sub(b.either(x, y), _half(b, b.compute(op.XOR, x, y), signed))


def _upsample(b: Builder, high: Value, low: Value, *, signed: bool) -> Value:
    upper = b.compute(op.SHL, b.resize(high, b.result), high.type.width)
    return b.either(upper, b.resize(low, b.result))


def _saturating_sum(b: Builder, x: Value, y: Value, *, signed: bool, subtracts: bool) -> Value:
    result = b.sub(x, y) if subtracts else b.add(x, y)
    has_wrapped = b.less(*((x, result) if subtracts else (result, x)), signed=signed)
    if not signed:
        return b.select(has_wrapped, 0 if subtracts else -1, result)
    has_wrapped = b.compute(op.XOR, has_wrapped, b.less(y, 0, signed=True))
    limit = b.select(b.less(x, 0, signed=True), b.number(x.type, x.type.sign), x.type.sign - 1)
    return b.select(has_wrapped, limit, result)


def _saturating_product(b: Builder, x: Value, y: Value, z: Value, *, signed: bool) -> Value:
    if x.type.width == 64:
        raise Obstacle("mad_sat of 64 bits")
    x, y, z = (b.resize(n, integer(2 * x.type.width), signed=signed) for n in (x, y, z))
    return saturate(b, b.add(b.mul(x, y), z), b.result, from_signed=signed, to_signed=signed)


def _short_product(b: Builder, x: Value, y: Value, *, signed: bool) -> Value:
    """`mul24`. What it gives for wider factors is up to the device."""
    fit = (b.less(b.add(n, 1 << 23 if signed else 0), 1 << 24) for n in (x, y))
    return b.unspecified_if(b.negate(b.both(*fit)), b.mul(x, y), x, y)


def _plus(product: Formula) -> Formula:
    return lambda b, x, y, z, *, signed: b.add(product(b, x, y, signed=signed), z)


_OF_BOTH_SIGNS: dict[str, Formula] = {
    "abs_diff": _difference,
    "hadd": _mean,
    "rhadd": _rounded_mean,
    "mul_hi": high_product,
    "mad_hi": _plus(high_product),
    "mul24": _short_product,
    "mad24": _plus(_short_product),
    "upsample": _upsample,
    "add_sat": partial(_saturating_sum, subtracts=False),
    "sub_sat": partial(_saturating_sum, subtracts=True),
    "mad_sat": _saturating_product,
}
_OF_INTEGERS: dict[str, Formula | Operation] = {
    **{f"{s}_{n}": partial(f, signed=s == "s") for n, f in _OF_BOTH_SIGNS.items() for s in "su"},
    "u_abs": lambda b, x: x,
    "clz": lambda b, x: b.sub(x.type.width, b.compute(op.BIT_LENGTH, x)),
    "ctz": lambda b, x: b.select(b.equal(x, 0), x.type.width, lowest_bit(b, x)),
    "popcount": op.BIT_COUNT,
    "rotate": lambda b, x, n: b.either(b.compute(op.SHL, x, n), b.compute(op.LSHR, x, b.sub(0, n))),
}


def _of_any_kind(formula: Formula, last: str) -> Callable[[Site], Scalars]:
    return lambda site: each(formula, f"{site.b.result.kind[0]}=={last}")(site)


def _select(site: Site) -> Scalars:
    """`select`, which tests the top bit of a vector's components, and a scalar for zero."""

    def select(b: Builder, x: Value, y: Value, test: Value) -> Value:
        if site.layout.count:
            return b.select(b.less(test, 0, signed=True), y, x)
        return b.select(b.equal(test, 0), x, y)

    return _of_any_kind(select, "i")(site)


def _shuffle(site: Site) -> Scalars:
    """`shuffle`: the last operand, without its high bits, picks from the others' components."""
    require(len(site.ids) > 1)
    *vectors, picks = map(site.vector, site.ids)
    parts = [part for vector in vectors for part in vector]
    return [pick(site.b, parts, site.b.compute(op.UREM, n, len(parts))) for n in picks]


def _vector_access(site: Site) -> Scalars:
    """`vloadn`, `vstoren` and their forms for halves, which convert as they load or store."""
    is_store = site.name.startswith("vstore")
    *data, index, base = site.operands(3 if is_store else 2)
    pointer = unbounded(pointer_at(site, base))
    count = len(site.vector(data[0]) if data else site.types)
    scalar = pointer.layout
    require(isinstance(scalar, ScalarLayout))
    assert isinstance(scalar, ScalarLayout)
    stride = scalar.extent * (4 if count == 3 and "a_half" in site.name else count)
    indexes = *pointer.address.indexes, Index(site.context.scalar(index, "int"), stride)
    address = pointer.address._replace(indexes=indexes)
    pointer = pointer._replace(address=address, layout=Repeated(scalar, count, scalar.extent))
    if not is_store:
        loaded = load(site, pointer)
        return [site.b.convert(x, site.b.result) for x in loaded] if "half" in site.name else loaded
    scalars = site.vector(data[0])
    if "half" in site.name:
        rounding = site.literals[-1] if site.name.endswith("_r") else "RTE"
        scalars = [round_float(site.b, x, scalar.type, rounding) for x in scalars]
    store(site, pointer, scalars)
    return []


_ACCESSES = """vloadn vstoren vload_half vload_halfn vloada_halfn vstore_half vstore_half_r
    vstore_halfn vstore_halfn_r vstorea_halfn vstorea_halfn_r"""
OPENCL: dict[str, Handler] = {
    **{name: GLSL[other] for name, other in _AS_IN_GLSL.items()},
    **{name: each(formula, "f" + "=" * arity(formula)) for name, formula in _OF_FLOATS.items()},
    **{name: each(formula, "i" + "i" * arity(formula)) for name, formula in _OF_INTEGERS.items()},
    **{f"half_{name}": _approximated(formula) for name, formula in _APPROXIMATED.items()},
    "bitselect": _of_any_kind(_bit_select, "="),
    "select": _select,
    "ldexp": _ldexp,
    "normalize": glsl.of_vectors(_normalize),
    **dict.fromkeys(("shuffle", "shuffle2"), _shuffle),
    "modf": through_pointer(_modf),
    "frexp": through_pointer(_frexp),
    "fract": through_pointer(_fract),
    "sincos": through_pointer(lambda b, x: (b.compute(op.SIN, x), b.compute(op.COS, x))),
    **dict.fromkeys(_ACCESSES.split(), _vector_access),
}
