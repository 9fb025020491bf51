"""The common instructions of `OpenCL.std`. Where `GLSL.std.450` has the same, that one serves."""

import math
from collections.abc import Callable

from spvdiff.prove import glsl_std
from spvdiff.prove.floats import FLOAT_OPERATIONS, Floats
from spvdiff.prove.glsl_std import GLSL_STD, SCALAR, ZERO, exponential, smooth
from spvdiff.prove.integers import Integers
from spvdiff.prove.operations import Entry, Function, Site, componentwise, paired
from spvdiff.prove.values import COMPUTED, ROUNDED, Float, Value

_SAME_NAMES = """acos acosh asin asinh atan atan2 atanh ceil cos cosh exp exp2 floor fma log log2
    pow sin sinh sqrt tan tanh trunc degrees radians step cross distance length normalize ldexp"""
_OTHER_NAMES = """fabs:FAbs fmax:NMax fmin:NMin fmax_common:FMax fmin_common:FMin fclamp:NClamp
    mad:Fma mix:FMix powr:Pow rint:RoundEven rsqrt:InverseSqrt sign:FSign smoothstep:SmoothStep
    s_abs:SAbs s_min:SMin s_max:SMax s_clamp:SClamp u_min:UMin u_max:UMax u_clamp:UClamp"""
_AS_IN_GLSL = {name: name.capitalize() for name in _SAME_NAMES.split()}
_AS_IN_GLSL |= dict(pair.split(":") for pair in _OTHER_NAMES.split())


def _both(name: str, f: Callable[..., int], *, saturates: bool = False) -> dict[str, Function]:
    """The signed and the unsigned form. `f` takes the width and the operands as numbers."""

    def form(signed: bool) -> Function:
        def apply(r: Integers, s: Integers, *operands: int) -> int:
            number = f(s.width, *(map(s.signed, operands) if signed else operands))
            return r.saturate(number, signed=signed) if saturates else number & r.mask

        return apply

    return {"s_" + name: form(True), "u_" + name: form(False)}


def _copysign(r: Floats, s: Floats, a: Float, b: Float) -> Value:
    if not abs(b.value) > b.error:
        return ROUNDED
    return Float(math.copysign(a.value, b.value), a.error, a.origin | COMPUTED)


def _select(site: Site) -> Function:
    """A vector's components go by their top bit, and a scalar by being zero."""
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
    "hypot": lambda r, s, a, b: glsl_std.length(r, (a, b)),
    "copysign": _copysign,
    "fdim": lambda r, s, a, b: r.maximum(r.subtract(a, b), ZERO),
    "fmod": FLOAT_OPERATIONS["OpFRem"],
    "round": lambda r, s, x: r.whole(
        lambda n: math.copysign(abs(n) // 1 + (abs(n) % 1 >= 0.5), n), x
    ),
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
OPENCL_STD: dict[str, Entry] = {
    **{name: GLSL_STD[other] for name, other in _AS_IN_GLSL.items()},
    **{name: componentwise(f) for name, f in _SCALAR.items()},
    "select": _select,
}
THROUGH_A_POINTER = {
    "modf": GLSL_STD["ModfStruct"],
    "frexp": GLSL_STD["FrexpStruct"],
    "fract": paired(_fract),
    "sincos": paired(lambda r, s, x: (SCALAR["Sin"](s, s, x), SCALAR["Cos"](s, s, x))),
}
