"""The values of terms on a few inputs, which spare the solver the claims that are plainly false.

An unknown function gets arbitrary values. Nothing is ever proved by a sample.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import cycle
from operator import mul

from spvdiff.prove.symbolic.algebra import (
    COMMUTATIVE,
    DOT,
    EQUAL,
    INTERPRETED,
    TABLE,
    Signature,
    scalar_of,
)
from spvdiff.prove.symbolic.terms import (
    ALL,
    ANY,
    BOOL,
    CONSTANT,
    IF,
    OPAQUE,
    POINT,
    SUM,
    Term,
    Terms,
    mask,
    visible_subterms,
)
from spvdiff.prove.values import Unknown
from spvdiff.spirv.numbers import FloatFormat

# Samples take turns in the number below which they draw values, where 0 is for any bits, and in how
# many of eight unknown tests hold.
_LIMITS = (2, 3, 0, 4, 4, 0, 4, 6, 0, 9, 17)
_EIGHTHS = (4, 7, 1, 4, 6, 2, 4)
_POOL = 32
_MIXER = 0x9E37_79B9_7F4A_7C15


class Samples:
    def __init__(self, terms: Terms, count: int) -> None:
        self._terms = terms
        self._count = count
        self._values: dict[Term, Sequence[int]] = {}
        self._functions: dict[object, int] = {}
        self._pools: dict[int, list[int]] = {}  # of constants, for each function
        self._constants = [0]  # that were met so far, which tests are likely to compare with

    def __getitem__(self, root: Term) -> Sequence[int]:
        if root not in self._values:
            for term in visible_subterms([root], self._values):
                self._terms.spend(1 + self._count // 8)
                self._values[term] = self._evaluate(term)
        return self._values[root]

    def _evaluate(self, term: Term) -> Sequence[int]:
        op, bits = term.op, mask(term.width)
        if op == CONSTANT:
            self._constants.append(term.data)
            return [term.data] * self._count
        args = [] if op == POINT else [self._values[arg] for arg in term.args]
        rows = list(zip(*args, strict=True)) or [()] * self._count
        if op == IF:
            return [a if condition else b for condition, a, b in rows]
        if op == SUM:
            constant, factors = term.data
            return [constant + sum(map(mul, row, factors)) & bits for row in rows]
        if op in (ALL, ANY):
            return list(map(all if op == ALL else any, rows))
        if op == EQUAL and term.data is None:
            return [a == b for a, b in rows]
        if op in INTERPRETED and term.data is None:
            f = partial(
                _total, partial(TABLE[op], *map(scalar_of, (term.width, term.args[0].width)))
            )
            return [reduce(f, row) if row[1:] else f(*row) for row in rows]
        return self._unknown(term, rows)

    def _unknown(self, term: Term, rows: list[tuple[int, ...]]) -> list[int]:
        op, bits, half = term.op, mask(term.width), len(term.args) // 2
        if op in COMMUTATIVE:
            rows = [tuple(sorted(row)) for row in rows]
        elif op == DOT:
            rows = [min(row, row[half:] + row[:half]) for row in rows]
        key = term if op == POINT else (op, term.width, term.data)
        function = self._functions.setdefault(key, len(self._functions))
        drawn = (hash((function, n, *row)) * _MIXER >> 40 for n, row in enumerate(rows))
        if term.width == BOOL:
            return [x % 8 < eighths for x, eighths in zip(drawn, cycle(_EIGHTHS))]
        if not 0 < term.width <= 32:
            return [x & mask(OPAQUE) for x in drawn]
        if type(term.data) is Signature and isinstance(term.data.result, FloatFormat):
            return [x & bits for x in drawn]
        constants = self._pools.setdefault(function, self._constants[-_POOL:])
        return [
            (constants[x % len(constants)] if x >> 20 & 7 == 0 else x % (limit or bits)) & bits
            for x, limit in zip(drawn, cycle(_LIMITS))
        ]


def _total(f: Callable[..., int | Unknown], *operands: int) -> int:
    found = f(*operands)
    return 0 if isinstance(found, Unknown) else int(found)
