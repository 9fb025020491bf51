"""The values of terms on a few inputs, which spare the solver the claims that are plainly false.

An unknown function gets arbitrary values. Nothing is ever proved by a sample.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import mul

from spvdiff.prove.symbolic.algebra import COMMUTATIVE, DOT, EQUAL, INTERPRETED, TABLE, scalar_of
from spvdiff.prove.symbolic.terms import (
    ALL,
    ANY,
    BOOL,
    CONSTANT,
    IF,
    POINT,
    SUM,
    Term,
    Terms,
    mask,
    visible_subterms,
)
from spvdiff.prove.values import Unknown

# In each sample, the numbers below which values are drawn; 0 for any bits.
_LIMITS = (2, 3, 3, 4, 4, 4, 6, 9, 9, 17, 0, 0, 0, 0)
_MIXER = 0x9E37_79B9_7F4A_7C15


class Samples:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._values: dict[Term, Sequence[int]] = {}
        self._functions: dict[object, int] = {}

    def __getitem__(self, root: Term) -> Sequence[int]:
        if root not in self._values:
            for term in visible_subterms([root], self._values):
                self._terms.spend(2)
                self._values[term] = self._evaluate(term)
        return self._values[root]

    def _evaluate(self, term: Term) -> Sequence[int]:
        op, bits = term.op, mask(term.width)
        if op == CONSTANT:
            return [term.data] * len(_LIMITS)
        args = [] if op == POINT else [self._values[arg] for arg in term.args]
        rows = list(zip(*args, strict=True)) or [()] * len(_LIMITS)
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
        if op in COMMUTATIVE or op == DOT:
            rows = [tuple(sorted(row)) for row in rows]
        key = term if op == POINT else (op, term.width, term.data)
        function = self._functions.setdefault(key, len(self._functions))
        drawn = (hash((function, n, *row)) * _MIXER >> 40 for n, row in enumerate(rows))
        if term.width == BOOL:
            return [number & 1 for number in drawn]
        limits = _LIMITS if 0 < term.width <= 32 else [1 << 64] * len(rows)
        return [
            (x % limit if limit else x) & (bits if term.width > 0 else -1)
            for x, limit in zip(drawn, limits, strict=True)
        ]


def _total(f: Callable[..., int | Unknown], *operands: int) -> int:
    found = f(*operands)
    return 0 if isinstance(found, Unknown) else int(found)
