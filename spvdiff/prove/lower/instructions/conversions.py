"""Conversions between types of numbers, with their rounding modes and saturation."""

from functools import partial

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import Value
from spvdiff.prove.ir.types import BOOL, F16, I8, I64, Float, Type, integer
from spvdiff.prove.lower.builder import Builder
from spvdiff.prove.lower.context import Handler, Site, require
from spvdiff.prove.lower.instructions.arithmetic import (
    Formula,
    beyond_range,
    each,
    extreme,
    rounding_mode,
    saturate,
    whole_part,
)


def _to_integer(site: Site, b: Builder, x: Value) -> Value:
    signed = site.name.endswith("S")
    whole = whole_part(site, x) if rounding_mode(site) else x
    value = b.compute(op.FTOS if signed else op.FTOU, whole, to=b.result)
    if "SaturatedConversion" not in site.decorations:
        return value
    below, above = beyond_range(b, whole_part(site, x), signed=signed)
    low, high = (b.result.sign, b.result.sign - 1) if signed else (0, b.result.mask)
    value = b.select(below, low, b.select(above, high, value))
    return b.select(b.compute(op.IS_NAN, x), 0, value)


def _step_away(b: Builder, x: Value, steps: Value) -> Value:
    """The float that is so many further from zero."""
    bits = b.bitcast(x, integer(x.type.width))
    return b.bitcast(b.add(bits, b.resize(steps, bits.type, signed=True)), x.type)


def _rounds_away(b: Builder, is_negative: Value, rounding: str) -> Value:
    if rounding == "RTZ":
        return b.number(BOOL, 0)
    return is_negative if rounding == "RTN" else b.negate(is_negative)


def round_float(b: Builder, x: Value, to: Type, rounding: str | None) -> Value:
    """Convert a float. With a rounding mode, the driver has no choice of the result."""
    if not rounding:
        return b.convert(x, to)
    mode, b.mode = b.mode, b.mode._replace(is_precise=True, controls=rounding)
    nearest = b.convert(x, to)
    b.mode = mode
    if rounding == "RTE":
        return nearest
    exact, rounded = (b.compute(op.FABS, n) for n in (x, b.convert(nearest, x.type)))
    up = b.select(b.less(rounded, exact), b.number(I8, 1), 0)
    down = b.select(b.less(exact, rounded), b.number(I8, -1), 0)
    return _step_away(b, nearest, b.select(_rounds_away(b, b.less(x, 0), rounding), up, down))


def _to_float(site: Site, b: Builder, x: Value) -> Value:
    signed, rounding, to = site.name == "OpConvertSToF", rounding_mode(site), b.result
    assert isinstance(to, Float)
    if rounding:
        b.mode = b.mode._replace(is_precise=True, controls=rounding)
    if rounding in (None, "RTE"):
        return b.compute(op.STOF if signed else op.UTOF, x, to=to)
    is_negative = b.less(x, 0, signed=True) if signed else b.number(BOOL, 0)
    size = b.resize(b.select(is_negative, b.sub(0, x), x), I64)
    length, digits = b.compute(op.BIT_LENGTH, size), to.form.fraction_bits + 1
    excess = b.select(b.less(length, digits), 0, b.sub(length, digits))
    cut = b.compute(op.SHL, b.compute(op.LSHR, size, excess), excess)
    largest = b.number(I64, min(int(to.largest), I64.mask))
    cut = extreme(b, cut, largest, signed=False, is_least=True)
    goes_up = b.both(_rounds_away(b, is_negative, rounding or ""), b.less(cut, size))
    rounded = _step_away(b, b.compute(op.UTOF, cut, to=to), b.select(goes_up, b.number(I8, 1), 0))
    return b.select(is_negative, b.compute(op.FNEG, rounded), rounded)


def _resize(site: Site, b: Builder, x: Value) -> Value:
    signed = site.name == "OpSConvert"
    require(x.type is not b.result)
    if "SaturatedConversion" in site.decorations:
        return saturate(b, x, b.result, from_signed=signed, to_signed=signed)
    return b.resize(x, b.result, signed=signed)


def _change_sign(b: Builder, x: Value, *, to_signed: bool) -> Value:
    return saturate(b, x, b.result, from_signed=not to_signed, to_signed=to_signed)


def _convert_float(site: Site, b: Builder, x: Value) -> Value:
    require(x.type is not b.result)
    return round_float(b, x, b.result, rounding_mode(site))


def _conversion(formula: Formula, kinds: str) -> Handler:
    return lambda site: each(partial(formula, site), kinds)(site)


def _quantize(b: Builder, x: Value) -> Value:
    half = b.convert(b.convert(x, F16), x.type)
    return b.select(b.less(b.compute(op.FABS, half), F16.least_normal), b.mul(half, 0), half)


CONVERSIONS: dict[str, Handler] = {
    "OpUConvert": _conversion(_resize, "ui"),
    "OpSConvert": _conversion(_resize, "ii"),
    "OpSatConvertSToU": each(partial(_change_sign, to_signed=False), "ii"),
    "OpSatConvertUToS": each(partial(_change_sign, to_signed=True), "ii"),
    "OpConvertFToU": _conversion(_to_integer, "uf"),
    "OpConvertFToS": _conversion(_to_integer, "if"),
    **dict.fromkeys(("OpConvertSToF", "OpConvertUToF"), _conversion(_to_float, "fi")),
    "OpFConvert": _conversion(_convert_float, "ff"),
    "OpQuantizeToF16": each(_quantize, "f="),
}
