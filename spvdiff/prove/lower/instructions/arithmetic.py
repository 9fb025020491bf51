"""The core instructions that compute with numbers."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from inspect import signature

from spvdiff.analysis.effects import HazardKind, hazards
from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import Value
from spvdiff.prove.ir.layouts import Record, Repeated, ScalarLayout
from spvdiff.prove.ir.operations import Operation
from spvdiff.prove.ir.types import BOOL, I8, I32, I64, Float, Obstacle, Type, integer
from spvdiff.prove.lower.builder import Builder, Scalars
from spvdiff.prove.lower.context import Handler, Site, require

Formula = Callable[..., Value]  # takes a builder, and a scalar for each operand


def each(formula: Formula | Operation, kinds: str, *, shared: int = 0) -> Callable[[Site], Scalars]:
    """The handler for an instruction that works on each component by itself.

    `kinds` has a letter for the result and for each operand: `b`, `i`, `u` for an unsigned
    integer, `f`, or `=` for the type of the result. The last `shared` operands are scalars.
    """
    apply = of(formula) if isinstance(formula, Operation) else formula

    def lower(site: Site) -> Scalars:
        context, ids, count = site.context, site.operands(len(kinds) - 1), len(site.types)
        require(_is_of_kind(site, site.type, kinds[0]))
        columns = []
        for n, id_ in enumerate(ids, 1):
            require(_is_of_kind(site, context.type_of(id_), kinds[n]))
            is_shared = n > len(ids) - shared
            column = [context.scalar(id_)] * count if is_shared else context.scalars(id_)
            require(len(column) == count)
            columns.append(column)
        return [guarded(site, apply(site.b, *row), row) for row in zip(*columns, strict=True)]

    return lower


def of(operation: Operation) -> Formula:
    return lambda b, *operands: b.compute(operation, *operands, to=b.result)


def arity(formula: Callable[..., object] | Operation) -> int:
    if isinstance(formula, Operation):
        return len(formula.signature) - 2
    parameters = signature(formula).parameters.values()
    return sum(parameter.kind is not parameter.KEYWORD_ONLY for parameter in parameters) - 1


def _is_of_kind(site: Site, type_: int, kind: str) -> bool:
    if kind == "=":
        return type_ == site.type
    scalar = site.source.declarations.component(type_)
    if not scalar:
        return False
    if kind == "u":
        return scalar.type.kind == "int" and not scalar.is_signed
    return scalar.type.kind[0] == kind


def guarded(site: Site, value: Value, operands: Scalars) -> Value:
    """A result, with a check for each hazard of its instruction."""
    for hazard in hazards(site.name, site.decorations):
        if hazard is HazardKind.FLOAT_RANGE and "SaturatedConversion" in site.decorations:
            continue
        value = site.b.checked(_is_met(hazard, site, value, operands), hazard.value, value)
    return value


def _is_met(hazard: HazardKind, site: Site, value: Value, operands: Scalars) -> Value:
    b = site.b
    match hazard:
        case HazardKind.ZERO_DIVISOR:
            return b.equal(operands[1], 0)
        case HazardKind.QUOTIENT_OVERFLOW:
            return b.both(b.equal(operands[1], -1), b.equal(operands[0], value.type.sign))
        case HazardKind.INDEX:
            return b.negate(b.less(*operands))
        case HazardKind.FLOAT_RANGE:
            whole = whole_part(site, operands[0])
            below, above = beyond_range(b, whole, signed=site.name.endswith("S"))
            return b.either(b.either(below, above), b.compute(op.IS_NAN, operands[0]))
    return _wraps(site, value, operands, signed=hazard is HazardKind.SIGNED_WRAP)


def _wraps(site: Site, result: Value, operands: Scalars, *, signed: bool) -> Value:
    b, x, y = site.b, operands[0], operands[-1]
    match site.name, signed:
        case "OpIAdd", False:
            return b.less(result, x)
        case "OpISub", False:
            return b.less(x, y)
        case "OpIAdd" | "OpISub", True:
            is_negative = b.less(y, 0, signed=True)
            pair = (result, x) if site.name == "OpIAdd" else (x, result)
            return b.compute(op.XOR, b.less(*pair, signed=True), is_negative)
        case "OpIMul", _:
            expected = b.compute(op.ASHR, result, x.type.width - 1) if signed else 0
            return b.negate(b.equal(high_product(b, x, y, signed=signed), expected))
        case "OpShiftLeftLogical", _:
            return b.negate(b.equal(shift(op.ASHR if signed else op.LSHR, b, result, y), x))
        case "OpSNegate" | "SAbs" | "s_abs", True:
            return b.equal(x, x.type.sign)
    raise Obstacle(f"a decoration against overflow on {site.name}")


def high_product(b: Builder, x: Value, y: Value, *, signed: bool) -> Value:
    """The upper half of the product of two integers."""
    width = x.type.width
    if width < 64:
        wide = (b.resize(n, integer(2 * width), signed=signed) for n in (x, y))
        return b.resize(b.compute(op.LSHR, b.mul(*wide), width), x.type)
    (x0, x1), (y0, y1) = ((b.both(n, I32.mask), b.compute(op.LSHR, n, 32)) for n in (x, y))
    first = b.add(b.mul(x1, y0), b.compute(op.LSHR, b.mul(x0, y0), 32))
    second = b.add(b.mul(x0, y1), b.both(first, I32.mask))
    high = b.total([b.mul(x1, y1), *(b.compute(op.LSHR, n, 32) for n in (first, second))])
    if signed:
        for factor, other in ((x, y), (y, x)):
            high = b.sub(high, b.select(b.less(factor, 0, signed=True), other, 0))
    return high


def shift(operation: Operation, b: Builder, base: Value, count: Value) -> Value:
    shifted = b.compute(operation, base, b.resize(count, base.type))
    return b.defined_if(b.less(count, base.type.width), shifted)


def extreme(b: Builder, x: Value, y: Value, *, signed: bool, is_least: bool) -> Value:
    return b.select(b.less(x, y, signed=signed), *((x, y) if is_least else (y, x)))


def _signed_remainder(site: Site) -> Scalars:
    """Lower `OpSRem` or `OpSMod`. In Vulkan, a negative operand leaves the result open."""

    def remainder(b: Builder, x: Value, y: Value) -> Value:
        rest = b.compute(op.SREM, x, y)
        if site.name == "OpSMod":
            signs_differ = b.less(b.compute(op.XOR, rest, y), 0, signed=True)
            rest = b.select(b.both(signs_differ, b.negate(b.equal(rest, 0))), b.add(rest, y), rest)
        if site.source.is_kernel:
            return rest
        is_negative = b.either(b.less(x, 0, signed=True), b.less(y, 0, signed=True))
        return b.unspecified_if(is_negative, rest, x, y)

    return each(remainder, "iii")(site)


def _field_mask(b: Builder, type_: Type, count: Value) -> Value:
    ones = b.sub(b.compute(op.SHL, b.number(type_, 1), b.resize(count, type_)), 1)
    return b.select(b.less(count, type_.width), ones, -1)


def _within(b: Builder, value: Value, offset: Value, count: Value) -> Value:
    """A bit field's result, which is undefined if the field does not fit."""
    offset, count = (b.resize(n, I64 if n.type is I64 else I32) for n in (offset, count))
    last = value.type.width + 1
    is_short = b.both(b.less(offset, last), b.less(count, last))
    end = b.add(b.resize(offset, I32), b.resize(count, I32))
    return b.defined_if(b.both(is_short, b.less(end, last)), value)


def _extract_field(b: Builder, base: Value, offset: Value, count: Value, *, signed: bool) -> Value:
    mask = _field_mask(b, base.type, count)
    field = b.both(b.compute(op.LSHR, base, b.resize(offset, base.type)), mask)
    if signed:
        sign = b.sub(mask, b.compute(op.LSHR, mask, 1))
        field = b.sub(b.compute(op.XOR, field, sign), sign)
    return _within(b, field, offset, count)


def _insert_field(b: Builder, base: Value, insert: Value, offset: Value, count: Value) -> Value:
    start = b.resize(offset, base.type)
    mask = b.compute(op.SHL, _field_mask(b, base.type, count), start)
    field = b.both(b.compute(op.SHL, insert, start), mask)
    return _within(b, b.either(b.both(base, b.negate(mask)), field), offset, count)


def saturate(b: Builder, x: Value, to: Type, *, from_signed: bool, to_signed: bool) -> Value:
    """The nearest integer of another type."""
    low, high = (-to.sign, to.sign - 1) if to_signed else (0, to.mask)
    if from_signed and low > -x.type.sign:
        x = b.select(b.less(x, low, signed=True), low, x)
    if high < (x.type.sign - 1 if from_signed else x.type.mask):
        x = b.select(b.less(high, x, signed=from_signed), high, x)
    return b.resize(x, to, signed=from_signed)


_TO_WHOLE = {"RTE": op.RINT, "RTZ": op.TRUNC, "RTP": op.CEIL, "RTN": op.FLOOR}


def rounding_mode(site: Site) -> str | None:
    stated = site.decorations.get("FPRoundingMode")
    mode = str(site.source.declarations.operand_key(stated[0])) if stated else None
    require(mode is None or mode in _TO_WHOLE)
    return mode


def whole_part(site: Site, x: Value) -> Value:
    return site.b.compute(_TO_WHOLE[rounding_mode(site) or "RTZ"], x)


def beyond_range(b: Builder, whole: Value, *, signed: bool) -> tuple[Value, Value]:
    """Whether a whole float is below the range of the result's type, and whether it is above."""
    assert isinstance(whole.type, Float)
    low, end = (-b.result.sign, b.result.sign) if signed else (0, b.result.mask + 1)
    below = b.less(whole, max(low, -whole.type.largest))
    if end > whole.type.largest:
        return below, b.less(whole.type.largest, whole)
    return below, b.compute(op.FLE, end, whole)


def _modulo(b: Builder, x: Value, y: Value, whole: Operation) -> Value:
    return b.sub(x, b.mul(y, b.compute(whole, b.div(x, y))))


def _float_remainder(site: Site) -> Scalars:
    def remainder(b: Builder, x: Value, y: Value) -> Value:
        if site.source.is_kernel and site.name == "OpFRem":
            return b.compute(op.FMOD, x, y)
        return _modulo(b, x, y, op.FLOOR if site.name == "OpFMod" else op.TRUNC)

    return each(remainder, "f==")(site)


def is_finite(b: Builder, x: Value) -> Value:
    return b.less(b.compute(op.FABS, x), math.inf)


def is_infinite(b: Builder, x: Value) -> Value:
    return b.equal(b.compute(op.FABS, x), math.inf)


def is_normal(b: Builder, x: Value) -> Value:
    assert isinstance(x.type, Float)
    return b.both(b.compute(op.FLE, x.type.least_normal, b.compute(op.FABS, x)), is_finite(b, x))


def _has_sign_bit(b: Builder, x: Value) -> Value:
    return b.less(b.bitcast(x, integer(x.type.width)), 0, signed=True)


def _comparisons() -> dict[str, Handler]:
    def handler(test: Formula, kinds: str, swaps: bool = False, negates: bool = False) -> Handler:
        def compare(b: Builder, x: Value, y: Value) -> Value:
            holds = test(b, y, x) if swaps else test(b, x, y)
            return b.negate(holds) if negates else holds

        return each(compare, kinds)

    def differ(b: Builder, x: Value, y: Value) -> Value:
        return b.both(b.negate(b.equal(x, y)), b.compute(op.ORDERED, x, y))

    table = {
        "OpIEqual": handler(of(op.EQ), "bii"),
        "OpINotEqual": handler(of(op.EQ), "bii", negates=True),
        "OpFOrdEqual": handler(of(op.FEQ), "bff"),
        "OpFUnordNotEqual": handler(of(op.FEQ), "bff", negates=True),
        "OpFOrdNotEqual": handler(differ, "bff"),
        "OpLessOrGreater": handler(differ, "bff"),
        "OpFUnordEqual": handler(differ, "bff", negates=True),
        "OpOrdered": handler(of(op.ORDERED), "bff"),
        "OpUnordered": handler(of(op.ORDERED), "bff", negates=True),
    }
    for name, swaps in (("Less", False), ("Greater", True)):
        for sign, less in (("U", op.ULT), ("S", op.SLT)):
            opcode = f"Op{sign}{name}Than"
            table[opcode] = handler(of(less), "bii", swaps)
            table[opcode + "Equal"] = handler(of(less), "bii", not swaps, negates=True)
        for end, test, opposite in (("", op.FLT, op.FLE), ("Equal", op.FLE, op.FLT)):
            relation = f"{name}Than{end}"
            table["OpFOrd" + relation] = handler(of(test), "bff", swaps)
            table["OpFUnord" + relation] = handler(of(opposite), "bff", not swaps, negates=True)
    return table


def two_results(formula: Callable[..., tuple[Value, Value]]) -> Callable[[Site], Scalars]:
    """The handler for an instruction whose result is a struct of two scalars or vectors."""

    def lower(site: Site) -> Scalars:
        require(isinstance(site.layout, Record) and site.layout.count == 2)
        first = site.source.declarations.part(site.type, 0)
        ids = site.operands(arity(formula))
        require(all(site.context.type_of(id_) == first for id_ in ids))
        pairs = [formula(site.b, *row) for row in zip(*map(site.vector, ids), strict=True)]
        return [pair[n] for n in (0, 1) for pair in pairs]

    return lower


def _carry(b: Builder, low: Value, has_carry: Value) -> tuple[Value, Value]:
    return low, b.select(has_carry, b.number(low.type, 1), 0)


def _extended_product(b: Builder, x: Value, y: Value, *, signed: bool) -> tuple[Value, Value]:
    return b.mul(x, y), high_product(b, x, y, signed=signed)


def _integer_dot(site: Site, *, signs: Sequence[bool]) -> Scalars:
    b, saturates = site.b, site.name.endswith("AccSat")
    ids = site.operands(2 + saturates)
    require(isinstance(site.layout, ScalarLayout))
    vectors = []
    for id_, signed in zip(ids, signs, strict=False):
        parts = site.vector(id_)
        if len(parts) == 1:  # four bytes in a word
            parts = [b.resize(b.compute(op.LSHR, parts[0], 8 * n), I8) for n in range(4)]
        vectors.append([b.resize(x, I64 if saturates else b.result, signed=signed) for x in parts])
    require(len(vectors[0]) == len(vectors[1]))
    products = [b.mul(x, y) for x, y in zip(*vectors, strict=True)]
    if not saturates:
        return [b.total(products)]
    if b.result is I64 or site.vector(ids[0])[0].type is I64:
        raise Obstacle(f"{site.name} of 64 bits")
    # Only the last addition saturates. The others, in any order, must not overflow.
    signed, zero = signs[0], b.number(I64, 0)
    narrow = partial(saturate, b, to=b.result, from_signed=signed, to_signed=signed)
    sums = [
        b.total([extreme(b, x, zero, signed=signed, is_least=is_least) for x in products])
        for is_least in (False, True)
    ]
    fit = [b.equal(b.resize(narrow(x), I64, signed=signed), x) for x in (*products, *sums)]
    start = b.resize(site.context.scalar(ids[2]), I64, signed=signed)
    return [b.defined_if(reduce(b.both, fit), narrow(b.total([*products, start])))]


def _fold(operation: Operation) -> Handler:
    def lower(site: Site) -> Scalars:
        (id_,) = site.operands(1)
        require(isinstance(site.context.layout_of(id_), Repeated) and site.types == [BOOL])
        return [reduce(partial(site.b.compute, operation), site.vector(id_))]

    return lower


_DOTS = {"OpSDot": (True, True), "OpUDot": (False, False), "OpSUDot": (True, False)}
ARITHMETIC: dict[str, Handler] = {
    "OpIAdd": each(op.ADD, "iii"),
    "OpISub": each(op.SUB, "iii"),
    "OpIMul": each(op.MUL, "iii"),
    "OpSNegate": each(lambda b, x: b.sub(0, x), "ii"),
    "OpUDiv": each(op.UDIV, "u=="),
    "OpUMod": each(op.UREM, "u=="),
    "OpSDiv": each(op.SDIV, "iii"),
    **dict.fromkeys(("OpSRem", "OpSMod"), _signed_remainder),
    "OpShiftLeftLogical": each(partial(shift, op.SHL), "iii"),
    "OpShiftRightLogical": each(partial(shift, op.LSHR), "iii"),
    "OpShiftRightArithmetic": each(partial(shift, op.ASHR), "iii"),
    "OpBitwiseAnd": each(op.AND, "iii"),
    "OpBitwiseOr": each(op.OR, "iii"),
    "OpBitwiseXor": each(op.XOR, "iii"),
    "OpNot": each(Builder.negate, "ii"),
    "OpBitCount": each(lambda b, x: b.resize(b.compute(op.BIT_COUNT, x), b.result), "ii"),
    "OpBitReverse": each(op.BIT_REVERSE, "i="),
    "OpBitFieldInsert": each(_insert_field, "i==ii", shared=2),
    "OpBitFieldSExtract": each(partial(_extract_field, signed=True), "i=ii", shared=2),
    "OpBitFieldUExtract": each(partial(_extract_field, signed=False), "i=ii", shared=2),
    "OpIAddCarry": two_results(lambda b, x, y: _carry(b, low := b.add(x, y), b.less(low, x))),
    "OpISubBorrow": two_results(lambda b, x, y: _carry(b, b.sub(x, y), b.less(x, y))),
    "OpUMulExtended": two_results(partial(_extended_product, signed=False)),
    "OpSMulExtended": two_results(partial(_extended_product, signed=True)),
    **{n + end: partial(_integer_dot, signs=s) for n, s in _DOTS.items() for end in ("", "AccSat")},
    "OpFAdd": each(op.FADD, "f=="),
    "OpFSub": each(op.FSUB, "f=="),
    "OpFMul": each(op.FMUL, "f=="),
    "OpFDiv": each(op.FDIV, "f=="),
    "OpFNegate": each(op.FNEG, "f="),
    "OpFmaKHR": each(op.FMA, "f==="),
    "OpVectorTimesScalar": each(op.FMUL, "f=f", shared=1),
    **dict.fromkeys(("OpFRem", "OpFMod"), _float_remainder),
    "OpIsNan": each(op.IS_NAN, "bf"),
    "OpIsInf": each(is_infinite, "bf"),
    "OpIsFinite": each(is_finite, "bf"),
    "OpIsNormal": each(is_normal, "bf"),
    "OpSignBitSet": each(_has_sign_bit, "bf"),
    **_comparisons(),
    "OpLogicalAnd": each(op.AND, "b=="),
    "OpLogicalOr": each(op.OR, "b=="),
    "OpLogicalNotEqual": each(op.XOR, "b=="),
    "OpLogicalEqual": each(Builder.equal, "b=="),
    "OpLogicalNot": each(Builder.negate, "b="),
    "OpAny": _fold(op.OR),
    "OpAll": _fold(op.AND),
}
