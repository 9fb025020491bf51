"""The values of terms on a few inputs, which spare the solver the claims that are plainly false.

An unknown function gets arbitrary values. Nothing is ever proved by a sample.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import cycle
from operator import eq, mul

from spvdiff.prove.check.algebra import type_of
from spvdiff.prove.check.terms import (
    ALL,
    ANY,
    BOOL,
    CHOICE,
    CONSTANT,
    DISTINCT,
    EFFECT,
    FROZEN,
    IF,
    IS_UNDEFINED,
    LENGTH,
    OPAQUE,
    SUM,
    FloatSignature,
    Term,
    Terms,
    mask,
    visible_subterms,
)
from spvdiff.prove.ir.operations import OPERATIONS, RELAX, UNDEFINED, UNSPECIFIED, on_integers

# Samples take turns in the number below which they draw values, where 0 is for any bits, and in how
# many of eight unknown tests hold.
_LIMITS = (2, 3, 0, 4, 4, 0, 4, 6, 0, 9, 17)
_EIGHTHS = (4, 7, 1, 4, 6, 2, 4)
_POOL = 32
_MIXER = 0x9E37_79B9_7F4A_7C15
_FEW, _MANY = 14, 200
_MOST_TERMS = 300  # that many samples are taken of at once; the solver is quicker with more


class SampleHints:
    """The `Hints` that samples give."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._few, self._many = Samples(terms, _FEW), Samples(terms, _MANY)

    def often_holds(self, condition: Term) -> bool:
        return any(self._few[condition])

    def ever_holds(self, condition: Term) -> bool:
        if any(self._few[condition]):
            return True
        return self._many.unknown(condition) <= _MOST_TERMS and any(self._many[condition])

    def mostly_holds(self, condition: Term) -> bool:
        return sum(self._few[condition]) > _FEW // 4

    def seem_equal(self, old: Term, new: Term, guard: Term) -> bool:
        rows = zip(self._few[old], self._few[new], self._few[guard], strict=True)
        return all(a == b or not applies for a, b, applies in rows)

    def most_like(self, term: Term, others: Iterable[Term]) -> list[Term]:
        """Those of the other terms that ever have this one's value, the most often first."""
        own, alike = self._few[term], [other for other in others if other.width == term.width]
        self._terms.spend(len(alike) >> 1)
        counts = {other: sum(map(eq, own, self._few[other])) for other in alike}
        return sorted(filter(counts.__getitem__, alike), key=counts.__getitem__, reverse=True)


class Samples:
    def __init__(self, terms: Terms, count: int) -> None:
        self._terms = terms
        self._count = count
        self._values: dict[Term, Sequence[int]] = {}
        self._functions: dict[object, int] = {}
        self._pools: dict[int, list[int]] = {}  # of constants, for each function
        self._constants = [0]  # that were met so far, which tests are likely to compare with

    def unknown(self, root: Term) -> int:
        """How many terms it would take to evaluate this one."""
        return len(visible_subterms([root], self._values))

    def __getitem__(self, root: Term) -> Sequence[int]:
        if root not in self._values:
            for term in visible_subterms([root], self._values):
                self._terms.spend(1 + self._count // 8)
                self._values[term] = self._evaluate(term)
        return self._values[root]

    def _evaluate(self, term: Term) -> Sequence[int]:
        name, bits = term.op, mask(term.width)
        if name == CONSTANT:
            self._constants.append(term.bits)
            return [term.bits] * self._count
        args = [] if name == EFFECT else [self._values[arg] for arg in term.args]
        if name == FROZEN:
            return args[0]
        rows = list(zip(*args, strict=True)) or [()] * self._count
        if name in (IF, CHOICE):
            return [a if condition else b for condition, a, b in rows]
        if name == SUM:
            return [term.bits + sum(map(mul, row, term.factors)) & bits for row in rows]
        if name in (ALL, ANY):
            return list(map(all if name == ALL else any, rows))
        if name == DISTINCT:
            return [a != b for a, b in rows]
        if name == IS_UNDEFINED:
            return [False] * self._count
        operation = OPERATIONS.get(name)
        if operation is UNSPECIFIED:
            return [
                other if row[0] else row[1]
                for row, other in zip(rows, self._unknown(term, rows), strict=True)
            ]
        if operation and term.data is None and operation not in (RELAX, UNDEFINED):
            function = on_integers(operation, type_of(term.width), type_of(term.args[0].width))
            return [
                reduce(function, row) if operation.is_commutative else function(*row)
                for row in rows
            ]
        return self._unknown(
            term,
            [tuple(sorted(row)) for row in rows]
            if operation and operation.is_commutative
            else rows,
        )

    def _unknown(self, term: Term, rows: Sequence[tuple[int, ...]]) -> list[int]:
        bits = mask(term.width)
        function = self._functions.setdefault(
            term if term.op == EFFECT else term.head, len(self._functions)
        )
        drawn = (hash((function, n, *row)) * _MIXER >> 40 for n, row in enumerate(rows))
        if term.width == BOOL:
            return [x % 8 < eighths for x, eighths in zip(drawn, cycle(_EIGHTHS))]
        if not 0 < term.width <= 32:
            return [x & mask(OPAQUE) for x in drawn]
        if term.op == LENGTH or (
            isinstance(term.data, FloatSignature) and term.data.result.kind == "float"
        ):
            return [x & bits >> (term.op == LENGTH) for x in drawn]
        constants = self._pools.setdefault(function, self._constants[-_POOL:])
        return [
            (constants[x % len(constants)] if x >> 20 & 7 == 0 else x % (limit or bits)) & bits
            for x, limit in zip(drawn, cycle(_LIMITS))
        ]
