"""Conversions that state how they round, or that saturate."""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

from spvdiff.prove.floats import INF, Floats, to_integer
from spvdiff.prove.integers import Integers
from spvdiff.prove.operations import Entry, Function, componentwise
from spvdiff.prove.values import COMPUTED, ROUNDED, Float, Value
from spvdiff.spirv.instruction import Literal, Operand

Rounding = Callable[[Any], int]  # to an integer

ROUNDINGS: dict[str, Rounding] = {
    "RTE": round,
    "RTZ": math.trunc,
    "RTP": math.ceil,
    "RTN": math.floor,
}
CONVERSION_DECORATIONS = ("FPRoundingMode", "SaturatedConversion")
_FROM_SIGNED = ("OpConvertSToF", "OpSConvert")


def decorated_conversion(
    opcode: str, decorations: Iterable[tuple[str, Sequence[Operand]]]
) -> Entry | None:
    """The entry for an instruction with one of those decorations. None if it has no model."""
    found = dict(decorations)
    saturates = "SaturatedConversion" in found
    modes = [mode.text for mode in found.get("FPRoundingMode", ()) if isinstance(mode, Literal)]
    rounding = ROUNDINGS.get(modes[0]) if modes else math.trunc
    function = _conversion(opcode, rounding, saturates) if rounding else None
    return componentwise(function) if function else None


def _conversion(opcode: str, rounding: Rounding, saturates: bool) -> Function | None:
    def number(s: Integers, bits: int) -> int:
        return s.signed(bits) if opcode in _FROM_SIGNED else bits

    match opcode, saturates:
        case "OpConvertFToS" | "OpConvertFToU", _:
            convert = _saturated if saturates else to_integer
            return lambda r, s, x: convert(r, x, signed=opcode[-1] == "S", rounding=rounding)
        case "OpSConvert" | "OpUConvert", True:
            return lambda r, s, a: r.saturate(number(s, a), signed=opcode in _FROM_SIGNED)
        case "OpConvertSToF" | "OpConvertUToF", False:
            return lambda r, s, a: r.exact(_rounded(r, Fraction(number(s, a)), rounding))
        case "OpFConvert", False:
            return lambda r, s, x: to_float(r, x, rounding)
    return None


def _saturated(r: Integers, x: Float, *, signed: bool, rounding: Rounding) -> Value:
    """Convert to the nearest integer that the type holds. A NaN gives zero."""
    if x.error == INF:
        return ROUNDED
    if math.isnan(x.value):
        return 0
    beyond = 2.0**r.width
    ends = (min(max(x.value + error, -beyond), beyond) for error in (-x.error, x.error))
    low, high = (r.saturate(rounding(end), signed=signed) for end in ends)
    return low if low == high else ROUNDED


def to_float(r: Floats, x: Float, rounding: Rounding) -> Float:
    """Converts a float. The driver has no choice, so only the operand's own error remains."""
    if not abs(x.value) + x.error < INF or not (x.value or x.error):
        return r.convert(x)
    low, value, high = (
        _rounded(r, Fraction(x.value) + Fraction(error), rounding)
        for error in (-x.error, 0, x.error)
    )
    spread = high - low if low != high else 0.0
    return Float(value, r.exact(value).error + spread, x.origin | COMPUTED)


def _rounded(r: Floats, number: Fraction, rounding: Rounding) -> float:
    """Round a number in the stated mode. One too large becomes infinite, unless toward zero."""
    spacing, sign = r.spacing(number), -1 if number < 0 else 1
    found = abs(rounding(number / spacing)) * spacing
    if found <= r.largest:
        return sign * float(found)
    is_toward_zero = not rounding(sign * 0.75)
    return sign * (r.largest if is_toward_zero else INF)
