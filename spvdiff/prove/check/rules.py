"""The rules that rewrite operations to their normal forms. Each keeps all bits."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product
from math import prod

from spvdiff.prove.check.algebra import LONGEST, Algebra, FloatRule, Rule, linear, type_of
from spvdiff.prove.check.terms import (
    BOOL,
    CONSTANT,
    IF,
    SUM,
    FloatSignature,
    Term,
    by_age,
    mask,
)
from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import PLAIN
from spvdiff.prove.ir.operations import Operation
from spvdiff.prove.ir.types import F16, F32, Float

_MEDIUM = 1 << 13  # integers of less magnitude are exact at any precision
_DEEPEST = 6  # operations that a bound is followed through

INTEGER_RULES: dict[Operation, Rule] = {}
FLOAT_RULES: dict[Operation, FloatRule] = {}


def largest(term: Term, depth: int = _DEEPEST) -> int:
    """An upper bound on an unsigned integer, as far as one can be seen without the solver."""
    name, most = term.op, mask(term.width)
    if name == CONSTANT:
        return term.bits
    if (
        not depth
        or term.data is not None
        or name not in (SUM, IF, "and", "or", "xor", "lshr", "udiv", "urem", "zext")
    ):
        return most
    bounds = [largest(arg, depth - 1) for arg in term.args if arg.width != BOOL]
    by = term.args[-1].bits if term.args[-1].op == CONSTANT else 0
    match name:
        case "and":
            return min(bounds)
        case "or" | "xor":
            return (1 << max(bounds).bit_length()) - 1
        case "lshr":
            return bounds[0] >> by % term.width
        case "udiv" | "urem" if by:
            return bounds[0] // by if name == "udiv" else by - 1
        case "zext" | "if":
            return min(max(bounds), most)
        case "sum":
            return min(
                term.bits + sum(n * bound for n, bound in zip(term.factors, bounds, strict=True)),
                most,
            )
    return most


def rule(*operations: Operation) -> Callable[[Rule], Rule]:
    """Make a function the rewrite rule of operations on integers. It gives None to leave one."""

    def register(function: Rule) -> Rule:
        INTEGER_RULES.update(dict.fromkeys(operations, function))
        return function

    return register


def float_rule(*operations: Operation) -> Callable[[FloatRule], FloatRule]:
    """As `rule`, for operations that take or give floats."""

    def register(function: FloatRule) -> FloatRule:
        FLOAT_RULES.update(dict.fromkeys(operations, function))
        return function

    return register


def _operands(name: str, term: Term) -> Sequence[Term]:
    is_merged = term.op == name and term.data is None and len(term.args) <= LONGEST
    return term.args if is_merged else (term,)


@rule(op.ADD, op.SUB)
def _sum(terms: Algebra, operation: Operation, width: int, args: Sequence[Term]) -> Term:
    return terms.add(args[0], args[1], 1 if operation is op.ADD else -1)


@rule(op.MUL)
def _product(terms: Algebra, operation: Operation, width: int, args: Sequence[Term]) -> Term:
    """Multiply out, so that a factored index equals the expanded one."""
    forms = [linear(arg) for arg in args]
    if prod(len(parts) + 1 if constant else len(parts) for constant, parts in forms) > LONGEST:
        forms = [linear(arg) if arg.op == CONSTANT else (0, {arg: 1}) for arg in args]
    summands: list[list[tuple[Sequence[Term], int]]] = [
        [((), constant), *((_operands("mul", part), n) for part, n in parts.items())]
        for constant, parts in forms
    ]
    scaled = []
    for (left, a), (right, b) in product(*summands):
        if a and b:
            parts = sorted((*left, *right), key=by_age) or [terms.constant(width, 1)]
            scaled.append((terms.term("mul", width, parts) if parts[1:] else parts[0], a * b))
    return terms.sum(width, 0, scaled)


@rule(op.AND, op.OR, op.XOR)
def _bitwise(terms: Algebra, operation: Operation, width: int, args: Sequence[Term]) -> Term:
    a, b = args
    if width == BOOL:
        if operation is op.XOR:
            return terms.select(a, terms.negate(b), b)
        return terms.both(a, b) if operation is op.AND else terms.either(a, b)
    neutral = mask(width) if operation is op.AND else 0
    flat = [operand for arg in args for operand in _operands(operation.name, arg)]
    constants = (term.bits for term in flat if term.op == CONSTANT)
    bits = reduce(
        lambda x, y: int(op.evaluate(operation, [type_of(width)] * 2, (x, y)) or 0),
        constants,
        neutral,
    )
    parts = [term for term in dict.fromkeys(flat) if term.op != CONSTANT]
    parts = [term for term in parts if operation is not op.XOR or flat.count(term) % 2]
    if not parts or (operation is not op.XOR and bits == neutral ^ mask(width)):
        return terms.constant(width, bits)
    if operation is op.XOR and bits == mask(width) and not parts[1:]:
        return terms.scale(parts[0], -1, -1)
    if operation is op.AND and not (1 << min(map(largest, parts)).bit_length()) - 1 & ~bits:
        bits = neutral
    parts += [terms.constant(width, bits)] if bits != neutral else []
    return terms.term(operation.name, width, sorted(parts, key=by_age)) if parts[1:] else parts[0]


@rule(op.SHL, op.LSHR, op.ASHR)
def _shift(terms: Algebra, operation: Operation, width: int, args: Sequence[Term]) -> Term | None:
    value, count = args
    if operation is op.ASHR and not largest(value) >> width - 1:
        return terms.apply(op.LSHR, width, args)
    if count.op != CONSTANT or count.bits >= width:
        return None
    if operation is op.SHL or not count.bits:
        return terms.scale(value, 1 << count.bits)
    return (
        terms.constant(width, 0)
        if operation is op.LSHR and not largest(value) >> count.bits
        else None
    )


@rule(op.UDIV, op.UREM, op.SDIV, op.SREM)
def _division(
    terms: Algebra, operation: Operation, width: int, args: Sequence[Term]
) -> Term | None:
    value, divisor = args
    if divisor.op != CONSTANT or not divisor.bits:
        return None
    is_quotient = operation in (op.UDIV, op.SDIV)
    if operation in (op.SDIV, op.SREM):
        if not max(largest(value), divisor.bits) >> width - 1:
            return terms.apply(op.UDIV if is_quotient else op.UREM, width, args)
        return value if is_quotient and divisor.bits == 1 else None
    if largest(value) < divisor.bits:
        return terms.constant(width, 0) if is_quotient else value
    if divisor.bits.bit_count() != 1:
        return None
    if is_quotient:
        return terms.apply(
            op.LSHR, width, (value, terms.constant(width, divisor.bits.bit_length() - 1))
        )
    return terms.apply(op.AND, width, (value, terms.constant(width, divisor.bits - 1)))


@rule(op.EQ)
def _equal(terms: Algebra, operation: Operation, width: int, args: Sequence[Term]) -> Term | None:
    difference = terms.add(args[0], args[1], -1)
    if difference.op == CONSTANT:
        return terms.constant(BOOL, not difference.bits)
    is_beyond = any(a.op == CONSTANT and largest(b) < a.bits for a, b in (args, args[::-1]))
    return terms.false if is_beyond else None


@rule(op.ULT, op.SLT)
def _less(terms: Algebra, operation: Operation, width: int, args: Sequence[Term]) -> Term | None:
    a, b = args
    sign = 1 << a.width - 1
    is_extreme = (a.op, a.bits) == (CONSTANT, sign - 1) or (b.op, b.bits) == (CONSTANT, sign)
    if a is b or (operation is op.SLT and is_extreme):
        return terms.false
    if operation is op.SLT and max(largest(a), largest(b)) >> a.width - 1:
        return None
    if b.op == CONSTANT and largest(a) < b.bits:
        return terms.true
    return terms.false if (a.op == CONSTANT and largest(b) <= a.bits) or not largest(b) else None


@rule(op.ZEXT, op.SEXT)
def _resized(terms: Algebra, operation: Operation, width: int, args: Sequence[Term]) -> Term | None:
    (value,) = args
    if width < value.width and value.op == SUM:
        parts = zip(value.args, value.factors, strict=True)
        return terms.sum(width, value.bits, ((terms.resize(part, width), n) for part, n in parts))
    if (
        operation is op.ZEXT
        and value.op in ("zext", "sext")
        and width <= value.args[0].width <= value.width
    ):
        return terms.resize(value.args[0], width)
    return None


@rule(op.UNSPECIFIED)
def _specified(
    terms: Algebra, operation: Operation, width: int, args: Sequence[Term]
) -> Term | None:
    return args[1] if args[0] is terms.false else None


@rule(op.RELAX)
def _relaxed(terms: Algebra, operation: Operation, width: int, args: Sequence[Term]) -> Term | None:
    (value,) = args
    is_small = value.op == CONSTANT and (value.bits + _MEDIUM) % (1 << 32) < 2 * _MEDIUM
    return value if is_small or value.op == "relax" else None


@float_rule(op.UNSPECIFIED)
def _specified_float(
    terms: Algebra, signature: FloatSignature, args: Sequence[Term]
) -> Term | None:
    return args[1] if args[0] is terms.false else None


@float_rule(op.RELAX)
def _relaxed_float(terms: Algebra, signature: FloatSignature, args: Sequence[Term]) -> Term | None:
    (value,) = args
    number = abs(F32.number(value.bits))
    is_exact = (
        value.op == CONSTANT
        and F16.holds(number)
        and (not number or F16.least_normal <= number < 2**14)
    )
    return value if is_exact or value.op == "relax" else None


@float_rule(op.STOF)
def _without_a_sign(terms: Algebra, signature: FloatSignature, args: Sequence[Term]) -> Term | None:
    if largest(args[0]) >> args[0].width - 1:
        return None
    return terms.apply(op.UTOF, signature.result.width, args, signature)


@float_rule(op.FSUB)
def _difference(terms: Algebra, signature: FloatSignature, args: Sequence[Term]) -> Term | None:
    if signature.mode != PLAIN:
        return None
    negated = terms.apply(
        op.FNEG, args[1].width, args[1:], signature._replace(operands=signature.operands[1:])
    )
    return terms.apply(op.FADD, negated.width, (args[0], negated), signature)


@float_rule(op.FNEG)
def _negation(terms: Algebra, signature: FloatSignature, args: Sequence[Term]) -> Term | None:
    is_twice = signature.mode == PLAIN and (args[0].op, args[0].data) == ("fneg", signature)
    return args[0].args[0] if is_twice else None


@float_rule(op.FADD)
def _doubling(terms: Algebra, signature: FloatSignature, args: Sequence[Term]) -> Term | None:
    if args[0] is not args[1] or signature.mode != PLAIN:
        return None
    assert isinstance(signature.result, Float)
    two = terms.constant(args[0].width, signature.result.bits(2))
    return terms.apply(op.FMUL, two.width, (args[0], two), signature)
