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
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from spvdiff.prove.floats import Floats
from spvdiff.prove.symbolic.algebra import DOT, TABLE, Signature, evaluate, scalar_of
from spvdiff.prove.symbolic.memories import Memories
from spvdiff.prove.symbolic.terms import BOOL, CONSTANT, Term, are_constant, are_defined
from spvdiff.prove.values import Float

REGROUPED = "sums and products regrouped"
FOLDED = "constants folded"
_LEFT_OUT = "operations that cancel left out"
_NO_NAN = "comparisons that differ only for NaN"
_BY_OPERATION = {
    "OpFDiv": "a quotient as a product",
    **dict.fromkeys(("Fma", "OpFmaKHR"), "a fused multiply-add"),
}
_LONGEST_CONSTANT = 48  # times the width of the float; exact constants grow with every folding
_PRIME = 0xC7E15A930B6FD24891AC37E562F08D1B4E97A3C518D6F02B7A49E3D15C86B07B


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
        self._formats: dict[Hashable, _Format] = {}
        self._comparisons: dict[Term, str] = {}
        # For each term that became another: what it was on the way, and by which rewrites.
        self.rewrites: dict[Term, tuple[Term, set[str]]] = {}

    def rebuild(self, term: Term, args: Sequence[Term]) -> Term:
        made = self._terms.make(term.op, term.width, args, term.data) if args else term
        signature = made.data
        if type(signature) is not Signature or signature.mode or not are_defined(made.args):
            return made
        if made.width == BOOL:
            found, names = self._comparison(made)
        elif isinstance(scalar := scalar_of(signature.result), Floats):
            if signature.result not in self._formats:
                self._formats[signature.result] = _Format(self._terms, scalar, self._constants)
            found, names = self._formats[signature.result].canonical(made)
        else:
            return made
        if names:
            self.rewrites[term] = made, names
        return found

    def _comparison(self, made: Term) -> tuple[Term, set[str]]:
        terms, test = self._terms, made
        if made.op == "OpFOrdLessThanEqual":
            test = terms.make("OpFOrdLessThan", BOOL, made.args[::-1], made.data)
        elif made.op == "OpFOrdNotEqual":
            test = terms.make("OpFOrdEqual", BOOL, made.args, made.data)
        is_first = self._comparisons.setdefault(test, made.op) == made.op
        return test if test is made else terms.negate(test), set() if is_first else {_NO_NAN}


class _Format:
    """The terms of one float type."""

    def __init__(self, terms: Memories, scalar: Floats, constants: list[Term]) -> None:
        self._terms = terms
        self._scalar = scalar
        numbers = (scalar.number(c.data) for c in constants if c.width == scalar.width)
        self._literals = sorted({1.0, *(abs(n) for n in numbers if n and math.isfinite(n))})
        self._folded_from: dict[float, Hashable] = {}
        self._reals: dict[Term, _Real] = {}
        self._first: dict[int, tuple[Term, set[str]]] = {}  # by the value of its polynomial
        self._inverses: dict[int, int] = {}
        self._random = random.Random(0)
        self._has_folded = False

    def canonical(self, term: Term) -> tuple[Term, set[str]]:
        """The first term that is equal to this one, and the rewrites that lead there."""
        self._has_folded = False
        self._terms.spend(10 * len(term.args))
        real = self._arithmetic(term)
        if not real or _bits(real) > _LONGEST_CONSTANT * term.width:
            return term, set()  # which then counts as an unknown number
        names = {FOLDED} if self._has_folded else set()
        names |= {_BY_OPERATION[term.op]} if term.op in _BY_OPERATION else set()
        number = real.offset.value
        if not real.scale.value and self._is_float(number):
            bits = self._scalar.bits(float(number))
            return self._terms.constant(term.width, bits), {
                FOLDED if are_constant(term.args) else _LEFT_OUT
            }
        first, first_names = self._first.setdefault(_value(real), (term, names))
        self._reals.setdefault(first, real)
        return first, set() if first is term else names | first_names or {REGROUPED}

    def _arithmetic(self, term: Term) -> _Real | None:
        add, times, negated = self._add, self._multiply, _negated
        if term.data.operand != term.data.result:
            return self._function_of_constants(term)
        match term.op, [*map(self._real, term.args)]:
            case "OpFNegate", [a]:
                return negated(a)
            case "OpFAdd", [a, b]:
                return add(a, b)
            case "OpFSub", [a, b]:
                return add(a, negated(b))
            case "OpFMul", [a, b]:
                return times(a, b)
            case "OpFDiv", [a, b] if b.scale.value or b.offset.value:
                return times(a, self._reciprocal(b))
            case (("Fma" | "OpFmaKHR"), [a, b, c]):
                return add(times(a, b), c)
            case "FMix", [a, b, share]:
                return add(times(a, add(_Real(_ZERO, 0, _ONE), negated(share))), times(b, share))
            case op, parts if op == DOT:
                return reduce(add, map(times, parts[: len(parts) // 2], parts[len(parts) // 2 :]))
        return self._function_of_constants(term)

    def _function_of_constants(self, term: Term) -> _Real | None:
        if term.op not in TABLE or not are_constant(term.args):
            return None
        found = evaluate(term.op, term.data, [arg.data for arg in term.args])
        if type(found) is not Float or not abs(found.value) + found.error < math.inf:
            return None
        value = Fraction(found.value)
        literal = self._rounding_of(_Factor(value, self._scalar.spacing(value)), term)
        return None if literal is None else _Real(_ZERO, 0, _Factor(literal))

    def _real(self, term: Term) -> _Real:
        if term not in self._reals:
            number = self._scalar.number(term.data) if term.op == CONSTANT else math.nan
            if math.isfinite(number):
                self._reals[term] = _Real(_ZERO, 0, _Factor(Fraction(number)))
            else:
                self._reals[term] = real = _Real(_ONE, self._random.randrange(_PRIME), _ZERO)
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
        self._inverses.setdefault(x * y % _PRIME, self._inverse(x) * self._inverse(y) % _PRIME)
        return _Real(self._product(first, second), x * y % _PRIME, _ZERO)

    def _inverse(self, core: int) -> int:
        """What stands for the reciprocal of a polynomial. That of a product is a product."""
        if core not in self._inverses:
            self._inverses[core] = self._random.randrange(_PRIME)
            self._inverses[self._inverses[core]] = core
        return self._inverses[core]

    def _reciprocal(self, a: _Real) -> _Real:
        factor, core = _scaled(a) if a.scale.value else (a.offset, 0)
        inverse = 1 / factor.value
        found = _ONE if factor is _ONE else self._rounded(inverse, factor.error * inverse * inverse)
        return _Real(found, self._inverse(core), _ZERO) if a.scale.value else _Real(_ZERO, 0, found)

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
        if not self._is_float(value):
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

    def _is_float(self, number: Fraction) -> bool:
        return self._scalar.round_exactly(number) == number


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
