"""Float arithmetic as if floats were real numbers, for the outcome `close`.

Sums and products that are equal as polynomials become one term. A polynomial is known by its value
at one arbitrary point modulo a prime of 256 bits, which takes no expanding: two different ones
share a value with a chance below 2^-100. A quotient is a product with an unknown reciprocal, so
nothing is cancelled that may be zero.

A constant that a compiler may have folded counts as the constant in a module that is its rounding.
Constants that nothing folded count as exactly what they are.
"""

import math
import random
from bisect import bisect
from collections.abc import Hashable, Iterable
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.prove.check.memories import Memories
from spvdiff.prove.check.terms import (
    BOOL,
    CONSTANT,
    IF,
    FloatSignature,
    Term,
    are_constant,
    are_defined,
)
from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import PLAIN
from spvdiff.prove.ir.operations import OPERATIONS
from spvdiff.prove.ir.types import F16, F32, F64, Float

REGROUPED = "sums and products regrouped"
FOLDED = "constants folded"
_LEFT_OUT = "operations that cancel left out"
_NO_NAN = "comparisons that differ only for NaN"
_CHOICE = "a choice as arithmetic"
_BY_OPERATION = {
    "fdiv": "a quotient as a product",
    "rsqrt": "a quotient as a product",
    "fma": "a fused multiply-add",
    "pow": "a power as a product",
    IF: _CHOICE,
}
_BY_WIDTH = {16: F16, 32: F32, 64: F64}
_EXPONENTS = range(1, 17)  # of a power that counts as a product
_FUNCTION_ULPS = 4  # that a compiler's result for a function of constants may be off
_WIDEST_SPREAD = 16  # ulps, by which the rounding of its operands may move it
_LONGEST_CONSTANT = 48  # times the width of the float; exact constants grow with every folding
_PRIME = 0xC7E15A930B6FD24891AC37E562F08D1B4E97A3C518D6F02B7A49E3D15C86B07B
_HALF = pow(2, -1, _PRIME)


class _Factor(NamedTuple):
    """A constant, and how far from it a compiler's result may be that rounds at every step."""

    value: Fraction
    error: Fraction = Fraction(0)


_ZERO, _ONE = _Factor(Fraction(0)), _Factor(Fraction(1))


class _Real(NamedTuple):
    """`scale * core + offset`. The core is a polynomial's value modulo the prime."""

    scale: _Factor
    core: int
    offset: _Factor


class Reals:
    """Rewrites float terms as real numbers. `constants` are the constant terms of both modules."""

    def __init__(self, terms: Memories, constants: Iterable[Term]) -> None:
        self._terms = terms
        self._constants = list(constants)
        self._formats: dict[Float, _Format] = {}
        self._random = random.Random(0)
        self._shares: dict[Term, int] = {}
        self._comparisons: dict[Hashable, tuple[Term, str]] = {}
        # For each term that became another: what it was on the way, and by which rewrites.
        self.rewrites: dict[Term, tuple[Term, set[str]]] = {}

    def rebuild(self, term: Term, made: Term) -> Term:
        """The term that stands for `made`, which is `term` on rewritten arguments."""
        signature = made.data
        if not are_defined([made]):
            return made
        if made.op == IF and made.width in _BY_WIDTH:
            # It may be one of integers. Those are equal where they are equal as numbers.
            same, names = self._format(_BY_WIDTH[made.width]).canonical(made)
        elif not isinstance(signature, FloatSignature) or signature.mode != PLAIN:
            return made
        elif made.width == BOOL:
            same, names = self._comparison(made, signature)
        elif isinstance(signature.result, Float):
            same, names = self._format(signature.result).canonical(made)
        else:
            return made
        if names:
            self.rewrites[term] = made, names
        return same

    def _format(self, type_: Float) -> "_Format":
        if type_ not in self._formats:
            self._formats[type_] = _Format(self._terms, type_, self._constants, self)
        return self._formats[type_]

    def atom(self) -> int:
        """A value for something that is no polynomial."""
        return self._random.randrange(_PRIME)

    def share(self, condition: Term) -> int:
        """A polynomial in the tests of a condition that is 1 where it holds, and else 0."""
        for node in postorder([condition], lambda t: t.args if t.op == IF else (), self._shares):
            if node.op == IF:
                test, high, low = map(self._shares.__getitem__, node.args)
                self._shares[node] = (test * high + (1 - test) * low) % _PRIME
            else:
                self._shares[node] = node.bits if node.op == CONSTANT else self.atom()
        return self._shares[condition]

    def _comparison(self, made: Term, signature: FloatSignature) -> tuple[Term, set[str]]:
        """Spell a comparison as the first that tests the same difference, if there is no NaN."""
        terms, (type_, *_) = self._terms, signature.operands
        if made.op not in ("flt", "fle", "feq", "ordered") or not isinstance(type_, Float):
            return made, set()
        if made.op == "ordered":
            return terms.true, {_NO_NAN}
        a, b = map(self._format(type_).bounds, made.args)
        if a and b and (max(a) < min(b) or max(b) < min(a)):
            return terms.constant(BOOL, made.op != "feq" and a[0] < b[0]), {FOLDED}
        args = made.args[::-1] if made.op == "fle" else made.args
        if made.op != "feq" and self._format(type_).is_never_less(*args):
            return terms.constant(BOOL, made.op == "fle"), {_NO_NAN}
        test = terms.apply(op.FLT, BOOL, args, signature) if made.op == "fle" else made
        difference = self._format(type_).difference(*args)
        key = (
            type_,
            test.op,
            min(difference, _PRIME - difference) if made.op == "feq" else difference,
        )
        first, spelling = self._comparisons.setdefault(key, (test, made.op))
        names = {_NO_NAN} if spelling != made.op else set() if first is test else {REGROUPED}
        return terms.negate(first) if made.op == "fle" else first, names


class _Format:
    """The terms of one float type."""

    def __init__(self, terms: Memories, scalar: Float, constants: list[Term], reals: Reals) -> None:
        self._terms = terms
        self._scalar = scalar
        self._owner = reals
        numbers = (scalar.number(c.bits) for c in constants if c.width == scalar.width)
        self._literals = sorted({1.0, *(abs(n) for n in numbers if n and math.isfinite(n))})
        self._folded_from: dict[float, Hashable] = {}
        self._reals: dict[Term, _Real] = {}
        self._first: dict[int, tuple[Term, set[str]]] = {}  # by the value of its polynomial
        self._canonical: dict[Term, tuple[Term, set[str]]] = {}
        self._never_negative: set[int] = set()  # values of polynomials
        self._inverses: dict[int, int] = {}
        self._functions: dict[Hashable, int] = {}
        self._extremes: dict[
            int, tuple[str, frozenset[int]]
        ] = {}  # a minimum's or maximum's operands
        self._has_folded = False

    def canonical(self, term: Term) -> tuple[Term, set[str]]:
        """The first term that is equal to this one, and the rewrites that lead there."""
        if term not in self._canonical:
            same, _ = self._canonical[term] = self._find_canonical(term)
            if self._is_never_negative(term):
                self._never_negative.add(_value(self._real(same)))
        return self._canonical[term]

    def _is_never_negative(self, term: Term) -> bool:
        if term.op in ("sqrt", "rsqrt", "fabs", "exp", "exp2", "utof"):
            return True
        if term.op not in ("fmax", "fmin", "fadd", "fmul", "fdiv"):
            return False
        zero = self._terms.constant(term.width, 0)
        signs = [self.is_never_less(arg, zero) for arg in term.args]
        is_square = term.op == "fmul" and term.args[0] is term.args[1]
        return is_square or (any(signs) if term.op == "fmax" else all(signs))

    def is_never_less(self, a: Term, b: Term) -> bool:
        """Whether their difference, or half of it, is something that is never negative."""
        difference = self.difference(a, b)
        if are_constant((a, b)):
            return self._scalar.number(a.bits) >= self._scalar.number(b.bits)
        return not self._never_negative.isdisjoint((difference, difference * _HALF % _PRIME))

    def _find_canonical(self, term: Term) -> tuple[Term, set[str]]:
        self._has_folded = False
        self._terms.spend(5 * len(term.args))
        real = self._arithmetic(term)
        if not real or _bits(real) > _LONGEST_CONSTANT * term.width:
            return term, set()  # which then counts as an unknown number
        names = {FOLDED} if self._has_folded else set()
        names |= {_BY_OPERATION[term.op]} if term.op in _BY_OPERATION else set()
        number = real.offset.value
        if not real.scale.value and self._scalar.holds(number):
            constant = self._terms.constant(term.width, self._scalar.bits(number))
            return constant, {FOLDED if are_constant(term.args) else _LEFT_OUT}
        first, first_names = self._first.setdefault(_value(real), (term, names))
        self._reals.setdefault(first, real)
        return first, set() if first is term else names | first_names or {REGROUPED}

    def difference(self, a: Term, b: Term) -> int:
        return (_value(self._real(a)) - _value(self._real(b))) % _PRIME

    def _arithmetic(self, term: Term) -> _Real | None:
        if term.op == IF:
            return self._choice(*term.args)
        add, times, negated = self._add, self._multiply, _negated
        assert isinstance(term.data, FloatSignature)
        if set(term.data.operands) != {term.data.result}:
            return self._function_of_constants(term, term.data)
        match term.op, [*map(self._real, term.args)]:
            case "fneg", [a]:
                return negated(a)
            case "fadd", [a, b]:
                return add(a, b)
            case "fmul", [a, b]:
                return times(a, b)
            case "fdiv", [a, b] if b.scale.value or b.offset.value:
                return times(a, self._reciprocal(b))
            case "fma", [a, b, c]:
                return add(times(a, b), c)
            case name, reals if name != "fdiv" and not any(x.scale.value for x in reals):
                return self._function_of_constants(term, term.data)
            case "pow", [a, b] if not b.scale.value and b.offset.value in _EXPONENTS:
                return reduce(times, [a] * int(b.offset.value))
            case "sqrt" | "rsqrt", [a]:
                root = self._function("sqrt", _value(a))
                return root if term.op == "sqrt" else self._reciprocal(root)
            case "fmin" | "fmax", [a, b]:
                return self._extreme(term.op, a, b)
            case "fabs", [a]:
                return self._extreme("fmax", a, negated(a))
        return None

    def _function(self, name: str, operands: Hashable) -> _Real:
        if (name, operands) not in self._functions:
            self._functions[name, operands] = self._owner.atom()
        return _Real(_ONE, self._functions[name, operands], _ZERO)

    def _extreme(self, name: str, a: _Real, b: _Real) -> _Real:
        """A minimum or a maximum, which is the same however its operands are grouped."""
        operands: set[int] = set()
        for value in map(_value, (a, b)):
            inner, parts = self._extremes.get(value, ("", ()))
            operands.update(parts if inner == name else [value])
        real = self._function(name, frozenset(operands))
        self._extremes[real.core] = name, frozenset(operands)
        return real

    def _choice(self, condition: Term, high: Term, low: Term) -> _Real | None:
        if any(arm.op == CONSTANT and arm.bits == self._scalar.sign for arm in (high, low)):
            return None  # as an integer, a negative zero is not zero
        a, b = self._real(high), self._real(low)
        signature = condition.data
        if (
            condition.op == "flt"
            and isinstance(signature, FloatSignature)
            and signature.operands[0] is self._scalar
            and signature.mode == PLAIN
        ):
            tested, chosen = self.difference(*condition.args), (_value(a) - _value(b)) % _PRIME
            if chosen in (tested, 2 * tested % _PRIME):
                return self._extreme("fmin", a, b)
            if -chosen % _PRIME in (tested, 2 * tested % _PRIME):
                return self._extreme("fmax", a, b)
        share = self._owner.share(condition)
        return _Real(_ONE, (share * _value(a) + (1 - share) * _value(b)) % _PRIME, _ZERO)

    def _function_of_constants(self, term: Term, signature: FloatSignature) -> _Real | None:
        """The value of a function whose operands are constant, or would be if they were folded."""
        operation, scalar = OPERATIONS[term.op], self._scalar
        if operation in (op.UNSPECIFIED, op.RELAX):
            return None
        if are_constant(term.args):
            numbers = [op.evaluate(operation, signature.operands, [x.bits for x in term.args])]
        elif set(signature.operands) == {scalar}:
            corners = product(*([*map(F64.bits, self.bounds(arg))] for arg in term.args))
            numbers = [op.evaluate(operation, [F64] * len(bits), bits) for bits in corners]
        else:
            return None
        values = [Fraction(n) for n in numbers if n is not None and abs(n) <= scalar.largest]
        if not values or len(values) < len(numbers):
            return None
        value, spacing = values[0], scalar.spacing(values[0])
        spread = max(abs(other - value) for other in values)
        if spread > _WIDEST_SPREAD * spacing:
            return None
        literal = self._rounding_of(_Factor(value, spread + spacing), term)
        if literal is None:  # it was not folded, or with what follows it
            return _Real(_ZERO, 0, _Factor(value, spread + spacing * _FUNCTION_ULPS))
        return _Real(_ZERO, 0, _Factor(literal))

    def bounds(self, term: Term) -> list[Fraction]:
        """A constant's value, and the least and the most that it may be folded to. Else nothing."""
        scale, _, (value, error) = self._real(term)
        return [] if scale.value else [value, value - error, value + error]

    def _real(self, term: Term) -> _Real:
        if term not in self._reals:
            number = self._scalar.number(term.bits) if term.op == CONSTANT else math.nan
            if math.isfinite(number):
                self._reals[term] = _Real(_ZERO, 0, _Factor(Fraction(number)))
            else:
                self._reals[term] = real = _Real(_ONE, self._owner.atom(), _ZERO)
                self._first[real.core] = term, {_LEFT_OUT}
        return self._reals[term]

    def _add(self, a: _Real, b: _Real) -> _Real:
        offset = self._sum(a.offset, b.offset)
        if a.core == b.core or not a.scale.value or not b.scale.value:
            return _Real(self._sum(a.scale, b.scale), a.core if a.scale.value else b.core, offset)
        core = _residue(a.scale) * a.core + _residue(b.scale) * b.core
        return _Real(_ONE, core % _PRIME, offset) if core % _PRIME else _Real(_ZERO, 0, offset)

    def _multiply(self, a: _Real, b: _Real) -> _Real:
        if not a.scale.value or not b.scale.value:
            factor, other = (b.offset, a) if a.scale.value else (a.offset, b)
            return _Real(
                self._product(factor, other.scale), other.core, self._product(factor, other.offset)
            )
        (first, x), (second, y) = map(_scaled, (a, b))
        core = x * y % _PRIME
        inverse = self._inverses.setdefault(core, self._inverse(x) * self._inverse(y) % _PRIME)
        self._inverses.setdefault(inverse, core)
        return _Real(self._product(first, second), core, _ZERO)

    def _inverse(self, core: int) -> int:
        """What stands for the reciprocal of a polynomial. That of a product is a product."""
        if core not in self._inverses:
            self._inverses[core] = self._owner.atom()
            self._inverses[self._inverses[core]] = core
        return self._inverses[core]

    def _reciprocal(self, a: _Real) -> _Real:
        factor, core = _scaled(a) if a.scale.value else (a.offset, 0)
        inverse = 1 / factor.value
        scale = _ONE if factor is _ONE else self._rounded(inverse, factor.error * inverse * inverse)
        return _Real(scale, self._inverse(core), _ZERO) if a.scale.value else _Real(_ZERO, 0, scale)

    def _sum(self, a: _Factor, b: _Factor) -> _Factor:
        if a is _ZERO or b is _ZERO:
            return b if a is _ZERO else a
        self._has_folded = True
        return self._rounded(a.value + b.value, a.error + b.error)

    def _product(self, a: _Factor, b: _Factor) -> _Factor:
        if a is _ZERO or b is _ZERO:
            return _ZERO
        if a is _ONE or b is _ONE:
            return b if a is _ONE else a
        self._has_folded = True
        return self._rounded(a.value * b.value, abs(a.value) * b.error + abs(b.value) * a.error)

    def _rounded(self, value: Fraction, error: Fraction) -> _Factor:
        """The result of folding one operation."""
        self._terms.spend(10 + (value.denominator.bit_length() + value.numerator.bit_length() >> 6))
        if not self._scalar.holds(value):
            error += self._scalar.spacing(value) / 2
        literal = self._rounding_of(_Factor(value, error), abs(value)) if error else None
        return _Factor(value if literal is None else literal, error)

    def _rounding_of(self, factor: _Factor, origin: Hashable) -> Fraction | None:
        """The module's constant that it may have been folded to.

        Only one origin may claim a constant, so an edit is not lost in the rounding of both sides.
        """
        magnitude = abs(factor.value)
        at = bisect(self._literals, magnitude)
        near = self._literals[max(at - 1, 0) : at + 1]
        literal = min(near, key=lambda number: abs(Fraction(number) - magnitude))
        if abs(Fraction(literal) - magnitude) > factor.error:
            return None
        if self._folded_from.setdefault(literal, origin) != origin:
            return None
        return Fraction(literal if factor.value > 0 else -literal)


def _negated(a: _Real) -> _Real:
    scale, offset = (f if f is _ZERO else _Factor(-f.value, f.error) for f in (a.scale, a.offset))
    return _Real(scale, a.core, offset)


def _scaled(a: _Real) -> tuple[_Factor, int]:
    """Split a real into a constant and the polynomial that it multiplies."""
    return (_ONE, _value(a)) if a.offset.value else (a.scale, a.core)


def _bits(a: _Real) -> int:
    """The length of its longest constant, written exactly."""
    numbers = (*a.scale, *a.offset)
    return max(n.numerator.bit_length() + n.denominator.bit_length() for n in numbers)


def _value(a: _Real) -> int:
    return (_residue(a.scale) * a.core + _residue(a.offset)) % _PRIME


def _residue(factor: _Factor) -> int:
    numerator, denominator = factor.value.as_integer_ratio()
    return numerator if denominator == 1 else numerator * pow(denominator, -1, _PRIME)
