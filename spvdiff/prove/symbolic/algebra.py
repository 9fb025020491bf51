"""Operations on scalar terms, rewritten to normal forms. Every rewrite here keeps all bits.

Constants are folded with the evaluator's own table.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

from spvdiff.prove import glsl_std
from spvdiff.prove.floats import FLOAT_OPERATIONS, Floats
from spvdiff.prove.integers import INTEGER_OPERATIONS, Integers
from spvdiff.prove.layouts import Booleans, Scalar
from spvdiff.prove.symbolic.conditions import Conditions
from spvdiff.prove.symbolic.terms import (
    BOOL,
    CONSTANT,
    IF,
    OPEN,
    SUM,
    Term,
    are_constant,
    are_defined,
    by_age,
    mask,
)
from spvdiff.prove.values import Float, Unknown, Value
from spvdiff.spirv.numbers import FloatFormat

TABLE = INTEGER_OPERATIONS | FLOAT_OPERATIONS | glsl_std.SCALAR
AND, OR, XOR, PRODUCT = "OpBitwiseAnd", "OpBitwiseOr", "OpBitwiseXor", "OpIMul"
EQUAL, BELOW, LESS = "OpIEqual", "OpULessThan", "OpSLessThan"
SHIFTS = LEFT, RIGHT, _ = "OpShiftLeftLogical", "OpShiftRightLogical", "OpShiftRightArithmetic"
DOT = "OpDot"  # its arguments are those of one vector, then those of the other
COMMUTATIVE = {PRODUCT, EQUAL, AND, OR, XOR, "OpFAdd", "OpFMul", "OpFOrdEqual", "OpFOrdNotEqual"}
_LONGEST = 16  # arguments of a sum or a product that is merged into another


class Signature(NamedTuple):
    """The data of an operation on floats, or of one with a mode such as `precise`.

    A type is a float's format, or a width.
    """

    result: FloatFormat | int
    operand: FloatFormat | int
    mode: str = ""


@cache
def scalar_of(type_: FloatFormat | int) -> Scalar:
    if isinstance(type_, FloatFormat):
        return Floats(type_)
    return Integers(type_, False) if type_ != BOOL else Booleans()


def evaluate(op: str, signature: Signature, operands: Sequence[int]) -> Value:
    """What the evaluator's table gives for operands with these bits."""
    result, operand = map(scalar_of, signature[:2])
    if isinstance(operand, Floats):
        return TABLE[op](result, operand, *(operand.exact(operand.number(x)) for x in operands))
    return TABLE[op](result, operand, *operands)


class Algebra(Conditions):
    def make(self, op: str, width: int, args: Sequence[Term], data: Any = None) -> Term:
        """The term in its normal form."""
        if op == IF:
            return self.select(*args)
        if op == SUM:
            return self.sum(width, data[0], zip(args, data[1], strict=True))
        if op in COMMUTATIVE:
            if args[0].width != args[1].width:
                raise ValueError("the operands of an operation do not fit")
            args = sorted(args, key=by_age)
        if op in TABLE and are_constant(args) and (folded := self._fold(op, width, args, data)):
            return folded
        if type(data) is Signature:
            return self._float(op, width, args, data)
        rule = _RULES.get(op)
        return (rule and are_defined(args) and rule(self, op, width, args)) or self.term(
            op, width, args, data
        )

    def _fold(
        self, op: str, width: int, args: Sequence[Term], signature: Signature | None
    ) -> Term | None:
        """The constant, if the specification leaves the driver no choice of it."""
        signature = signature or Signature(width, args[0].width)
        bits = [arg.data for arg in args]
        if signature.mode == "relaxed" or op in (PRODUCT, AND, OR, XOR):
            return None
        found, scalar = evaluate(op, signature, bits), scalar_of(signature.result)
        if type(found) is Float:
            assert isinstance(scalar, Floats)
            is_exact = not found.error and math.isfinite(found.value)
            return self.constant(width, scalar.bits(found.value)) if is_exact else None
        return None if type(found) is Unknown else self.constant(width, int(found))

    def _float(self, op: str, width: int, args: Sequence[Term], data: Signature) -> Term:
        if op == DOT:
            halves = args[: len(args) // 2], args[len(args) // 2 :]
            args = [
                x
                for pair in zip(
                    *(sorted(p, key=by_age) for p in zip(*halves, strict=True)), strict=True
                )
                for x in pair
            ]
        elif data.mode or not are_defined(args):
            pass
        elif op == "OpFNegate" and (args[0].op, args[0].data) == (op, data):
            return args[0].args[0]
        elif op == "OpFAdd" and args[0] is args[1]:
            two = scalar_of(data.result)
            assert isinstance(two, Floats)
            return self.make("OpFMul", width, (args[0], self.constant(width, two.bits(2))), data)
        return self.term(op, width, args, data)

    def sum(self, width: int, constant: int, scaled: Iterable[tuple[Term, int]]) -> Term:
        """The constant plus each term times its factor, with wrapping."""
        factors: dict[Term, int] = {}
        for term, factor in scaled:
            if term.width != width:
                raise ValueError("the operands of a sum do not fit")
            inner, parts = linear(term) if len(term.args) <= _LONGEST else (0, {term: 1})
            constant += factor * inner
            for part, times in parts.items():
                factors[part] = factors.get(part, 0) + factor * times & mask(width)
        args = sorted((t for t, n in factors.items() if n or t.flags & OPEN), key=by_age)
        data = constant & mask(width), tuple([factors[arg] for arg in args])
        if not args:
            return self.constant(width, constant)
        return args[0] if data == (0, (1,)) else self.term(SUM, width, args, data)

    def add(self, a: Term, b: Term, factor: int = 1) -> Term:
        return self.sum(a.width, 0, ((a, 1), (b, factor)))

    def scale(self, a: Term, factor: int, constant: int = 0) -> Term:
        return self.sum(a.width, constant, ((a, factor),))

    def compare(self, op: str, a: Term, b: Term) -> Term:
        """The term for `EQUAL`, `BELOW` or `LESS` of two integers. `EQUAL` also takes booleans."""
        if a.width != b.width:
            raise ValueError("the operands of a comparison do not fit")
        return self.select(a, b, self.negate(b)) if a.width == BOOL else self.make(op, BOOL, (a, b))

    def resize(self, a: Term, width: int, *, signed: bool = False) -> Term:
        is_extended = signed and width > a.width
        op = "OpSConvert" if is_extended else "OpUConvert"
        return a if a.width == width else self.make(op, width, (a,))

    def _product(self, op: str, width: int, args: Sequence[Term]) -> Term:
        factor, parts = 1, list[Term]()
        for arg in args:
            if arg.op == CONSTANT:
                factor *= arg.data
                continue
            if arg.op == SUM and not arg.data[0] and len(arg.args) == 1:
                factor, arg = factor * arg.data[1][0], arg.args[0]
            parts += _operands(op, arg)
        if not parts:
            return self.constant(width, factor)
        parts.sort(key=by_age)
        return self.scale(self.term(op, width, parts) if parts[1:] else parts[0], factor)

    def _bitwise(self, op: str, width: int, args: Sequence[Term]) -> Term:
        neutral = mask(width) if op == AND else 0
        flat = [operand for arg in args for operand in _operands(op, arg)]
        constants = (term.data for term in flat if term.op == CONSTANT)
        bits = reduce(lambda a, b: TABLE[op](None, None, a, b), constants, neutral)
        parts = [t for t in dict.fromkeys(flat) if t.op != CONSTANT]
        parts = [t for t in parts if op != XOR or flat.count(t) % 2]
        if not parts or (op != XOR and bits == neutral ^ mask(width)):
            return self.constant(width, bits)
        parts += [self.constant(width, bits)] * (bits != neutral)
        return self.term(op, width, sorted(parts, key=by_age)) if parts[1:] else parts[0]

    def _shift(self, op: str, width: int, args: Sequence[Term]) -> Term | None:
        value, count = args
        if count.op != CONSTANT or count.data >= width:
            return None
        return self.scale(value, 1 << count.data) if op == LEFT or not count.data else None

    def _division(self, op: str, width: int, args: Sequence[Term]) -> Term | None:
        value, divisor = args
        if divisor.op != CONSTANT or divisor.data.bit_count() != 1:
            return None
        if op == "OpUMod":
            return self.make(AND, width, (value, self.constant(width, divisor.data - 1)))
        if op == "OpUDiv":
            return self.make(
                RIGHT, width, (value, self.constant(width, divisor.data.bit_length() - 1))
            )
        return value if divisor.data == 1 else None

    def _equal(self, op: str, width: int, args: Sequence[Term]) -> Term | None:
        if (difference := self.add(args[0], args[1], -1)).op == CONSTANT:
            return self.constant(BOOL, not difference.data)
        for choice, other in (args, args[::-1]):
            if choice.op == IF and are_constant((*choice.args[1:], other)):
                arms = (self.constant(BOOL, arm is other) for arm in choice.args[1:])
                return self.select(choice.args[0], *arms)
        return None

    def _less(self, op: str, width: int, args: Sequence[Term]) -> Term | None:
        a, b = args
        if a is b:
            return self.false
        is_below = op == BELOW and b.op == CONSTANT and largest(a) < b.data
        return self.true if is_below else None


def linear(term: Term) -> tuple[int, dict[Term, int]]:
    """An integer as a constant, and the factor of each other term in it."""
    if term.op == SUM:
        return term.data[0], dict(zip(term.args, term.data[1], strict=True))
    return (term.data, {}) if term.op == CONSTANT else (0, {term: 1})


def largest(term: Term) -> int:
    """An upper bound on an unsigned integer, as far as one can be seen without the solver."""
    if term.op == CONSTANT:
        return int(term.data)
    if term.op == AND and term.data is None:
        return min((a.data for a in term.args if a.op == CONSTANT), default=mask(term.width))
    return mask(term.width)


def _operands(op: str, term: Term) -> Sequence[Term]:
    is_merged = term.op == op and term.data is None and len(term.args) <= _LONGEST
    return term.args if is_merged else (term,)


_RULES: dict[str, Callable[[Algebra, str, int, Sequence[Term]], Term | None]] = {
    PRODUCT: Algebra._product,
    **dict.fromkeys((AND, OR, XOR), Algebra._bitwise),
    **dict.fromkeys(SHIFTS, Algebra._shift),
    **dict.fromkeys(("OpUDiv", "OpUMod", "OpSDiv"), Algebra._division),
    EQUAL: Algebra._equal,
    **dict.fromkeys((BELOW, LESS), Algebra._less),
}
# Where they have no data, a solver knows what these mean.
INTERPRETED = {*_RULES, "OpUConvert", "OpSConvert"}
