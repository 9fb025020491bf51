"""The common instructions of `OpenCL.std`.

Where `GLSL.std.450` has the same instruction, its entry serves: Vulkan's precision is the looser.
The `native_` functions have no model, since nothing is promised of their precision.
"""

import math
from collections.abc import Callable

from spvdiff.prove.floats import FLOAT_OPERATIONS, INF, Floats
from spvdiff.prove.glsl_std import GLSL_STD, ONE, SCALAR, ZERO, exponential, length, smooth
from spvdiff.prove.integers import Integers
from spvdiff.prove.layouts import Scalar
from spvdiff.prove.operations import Entry, Function, Site, componentwise, paired
from spvdiff.prove.values import COMPUTED, ROUNDED, Doubt, Float, Unknown, Value, first_unknown

_SAME_NAMES = """acos acosh asin asinh atan atan2 atanh ceil cos cosh exp exp2 floor fma log log2
    pow sin sinh sqrt tan tanh trunc degrees radians step cross distance length normalize ldexp"""
_AS_IN_GLSL = {
    **{name: name.capitalize() for name in _SAME_NAMES.split()},
    **{f"{s}_{f}": s.upper() + f.capitalize() for s in "su" for f in ("min", "max", "clamp")},
    "s_abs": "SAbs",
    "fabs": "FAbs",
    "fmax": "NMax",
    "fmin": "NMin",
    "fmax_common": "FMax",
    "fmin_common": "FMin",
    "fclamp": "NClamp",
    "mad": "Fma",
    "powr": "Pow",
    "rint": "RoundEven",
    "rsqrt": "InverseSqrt",
    "sign": "FSign",
}
_HALF_ULPS = 8192  # of the `half_` functions
_BEYOND_24_BITS = Unknown(Doubt.NOT_MODELLED, "mul24 or mad24 of a number beyond 24 bits")


def _both(name: str, f: Callable[..., int], *, saturates: bool = False) -> dict[str, Function]:
    """The signed and the unsigned form. `f` takes the width and the operands as numbers."""

    def form(signed: bool) -> Function:
        def apply(r: Integers, s: Integers, *operands: int) -> int:
            number = f(s.width, *(map(s.signed, operands) if signed else operands))
            return r.saturate(number, signed=signed) if saturates else number & r.mask

        return apply

    return {"s_" + name: form(True), "u_" + name: form(False)}


def _product_of_24_bits(*, signed: bool) -> Function:
    """`mul24` and `mad24`. What they give for wider factors is up to the device."""
    least, most = Integers(24, signed).limits(signed=signed)

    def apply(r: Integers, s: Integers, a: int, b: int, addend: int = 0) -> Value:
        x, y = (s.signed(a), s.signed(b)) if signed else (a, b)
        is_defined = least <= x <= most and least <= y <= most
        return x * y + addend & r.mask if is_defined else _BEYOND_24_BITS

    return apply


def _looser(f: Function, *, ulps: float = 0, absolute: float = 0) -> Function:
    """A function that may have this much more error."""

    def apply(r: Floats, s: Floats, *operands: Float) -> Float:
        found = f(r, s, *operands)
        error = found.error + absolute + ulps * r.ulp * (abs(found.value) + found.error)
        return Float(found.value, error if error < INF else INF, found.origin | COMPUTED)

    return apply


def _half_away_from_zero(number: float) -> float:
    fraction, whole = math.modf(number)
    return whole + math.copysign(abs(fraction) >= 0.5, number)


def _bit_select(r: Scalar, s: Scalar, *operands: Value) -> Value:
    a, b, mask = bits = tuple[Value, ...](map(s.encode, operands))
    return first_unknown(bits) or r.decode(a & ~mask | b & mask)


def _shuffle(*operands: Value) -> Value:
    """`shuffle`: the last operand, without its high bits, picks from the others' components."""
    *vectors, picks = operands
    parts = [part for vector in vectors for part in vector]
    return tuple([n if type(n) is Unknown else parts[n % len(parts)] for n in picks])


def _copysign(r: Floats, s: Floats, a: Float, b: Float) -> Value:
    if not abs(b.value) > b.error:
        return ROUNDED
    return Float(math.copysign(a.value, b.value), a.error, a.origin | COMPUTED)


def _select(site: Site) -> Function:
    """`select`, which tests the top bit of a vector's components, and a scalar for zero."""
    tests = site.operands[2].scalar
    assert isinstance(tests, Integers)
    mask = tests.sign if site.result.count else tests.mask
    return componentwise(lambda r, s, a, b, test: b if test & mask else a)(site)


def _fract(r: Floats, s: Floats, x: Float) -> tuple[Float, Float]:
    return SCALAR["Fract"](s, s, x), s.whole(math.floor, x)


_SCALAR: dict[str, Function] = {
    "cbrt": smooth(math.cbrt, 2),
    "erf": smooth(math.erf, 16),
    "erfc": smooth(math.erfc, 16),
    "exp10": lambda r, s, x: exponential(lambda n: 10**n, r, x),
    "expm1": lambda r, s, x: exponential(math.expm1, r, x),
    "log10": smooth(math.log10, 3, 8),
    "log1p": smooth(math.log1p, 2),
    "hypot": lambda r, s, a, b: length(r, (a, b)),
    "copysign": _copysign,
    "fdim": lambda r, s, a, b: r.maximum(r.subtract(a, b), ZERO),
    "fmod": FLOAT_OPERATIONS["OpFRem"],
    "round": lambda r, s, x: r.whole(_half_away_from_zero, x),
    "mix": _looser(SCALAR["FMix"], absolute=1e-3),
    "smoothstep": _looser(SCALAR["SmoothStep"], absolute=1e-5),
    "bitselect": _bit_select,
    **dict.fromkeys(("s_mul24", "s_mad24"), _product_of_24_bits(signed=True)),
    **dict.fromkeys(("u_mul24", "u_mad24"), _product_of_24_bits(signed=False)),
    "u_abs": lambda r, s, a: a,
    "clz": lambda r, s, a: s.width - a.bit_length(),
    "ctz": lambda r, s, a: (a & -a).bit_length() - 1 if a else s.width,
    "popcount": lambda r, s, a: a.bit_count(),
    "rotate": lambda r, s, a, n: (a << n % s.width | a >> s.width - n % s.width) & r.mask,
    **_both("abs_diff", lambda width, a, b: abs(a - b)),
    **_both("hadd", lambda width, a, b: a + b >> 1),
    **_both("rhadd", lambda width, a, b: a + b + 1 >> 1),
    **_both("mul_hi", lambda width, a, b: a * b >> width),
    **_both("mad_hi", lambda width, a, b, c: (a * b >> width) + c),
    **_both("upsample", lambda width, high, low: high << width | low & (1 << width) - 1),
    **_both("add_sat", lambda width, a, b: a + b, saturates=True),
    **_both("sub_sat", lambda width, a, b: a - b, saturates=True),
    **_both("mad_sat", lambda width, a, b, c: a * b + c, saturates=True),
}
# What each `half_` function approximates.
_APPROXIMATED: dict[str, Function] = {
    **{name: SCALAR[_AS_IN_GLSL[name]] for name in ("sin", "cos", "tan", "sqrt", "rsqrt", "powr")},
    **{name: SCALAR[_AS_IN_GLSL[name]] for name in ("exp", "exp2", "log", "log2")},
    **{name: _SCALAR[name] for name in ("exp10", "log10")},
    "divide": FLOAT_OPERATIONS["OpFDiv"],
    "recip": lambda r, s, x: r.divide(ONE, x),
}
OPENCL_STD: dict[str, Entry] = {
    **{name: GLSL_STD[other] for name, other in _AS_IN_GLSL.items()},
    **{name: componentwise(f) for name, f in _SCALAR.items()},
    **{"half_" + n: componentwise(_looser(f, ulps=_HALF_ULPS)) for n, f in _APPROXIMATED.items()},
    "select": _select,
    **dict.fromkeys(("shuffle", "shuffle2"), lambda site: _shuffle),
}
# These give a second result through a pointer, their last operand.
THROUGH_A_POINTER = {
    "modf": GLSL_STD["ModfStruct"],
    "frexp": GLSL_STD["FrexpStruct"],
    "fract": paired(_fract),
    "sincos": paired(lambda r, s, x: (SCALAR["Sin"](s, s, x), SCALAR["Cos"](s, s, x))),
}
