"""Symbolic values. Equal terms are one object, so most comparisons are of identity.

A term is a boolean, a string of bits or the content of a memory. A float is its bits, so a bitcast
changes nothing. An operation that nothing here knows is an unknown function of its arguments.
"""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from operator import attrgetter
from typing import Any

from spvdiff.base.graphs import postorder
from spvdiff.prove.values import Doubt, Stop

# Widths that are no number of bits.
BOOL = 0
MEMORY = -1
OPAQUE = 64  # the width of an address, and of any value whose bits mean nothing

CONSTANT = "constant"
SYMBOL = "symbol"
UNDEFINED = "undefined"
CARRIED = "carried"  # what a variable holds at the start of a turn; data: the loop, a number
IF = "if"
SUM = "sum"  # its data: a constant, and a factor for each argument
ALL = "all"  # these two only make questions for a solver, and have no normal form
ANY = "any"
LOAD = "load"
STORE = "store"
UNKNOWN = "unknown"  # all the results of an instruction without a model
PART = "part"  # of the results of an instruction
# An instruction whose result depends on more than its operands: on other invocations, or on the
# outside. Its first argument is the condition under which it runs. Two are equal only if that and
# the operands are equal in every invocation, so a solver is told nothing about them.
POINT = "point"

# What a term contains, as bits.
OPEN = 1  # an undefined value
UNPAIRED = 2  # a carried value or a point, which may turn out to be one of the other module

LOOPS = ~(OPEN | UNPAIRED)  # a bit for the carried values of each loop; some loops share one

_LOOP_BITS = 56
_FLAGS = {UNDEFINED: OPEN, CARRIED: UNPAIRED, POINT: UNPAIRED}
by_age = attrgetter("number")


class Term:
    __slots__ = ("args", "data", "flags", "number", "op", "width")

    def __init__(
        self, op: str, width: int, args: tuple["Term", ...], data: Any, number: int
    ) -> None:
        self.op = op
        self.width = width
        self.args = args
        self.data = data
        self.number = number  # larger than those of its arguments
        flags = _FLAGS.get(op, 0) | (4 << data[0] % _LOOP_BITS if op == CARRIED else 0)
        for arg in args:
            flags |= arg.flags
        self.flags: int = flags & ~OPEN if op == POINT else flags

    def __repr__(self) -> str:
        parts = [repr(self.data)] * (self.data is not None) + [f"#{a.number}" for a in self.args]
        return f"#{self.number}={self.op}:{self.width}({', '.join(parts)})"


class Terms:
    """Makes terms, and stops the proof when it has taken `budget` steps."""

    def __init__(self, budget: int) -> None:
        self.budget = budget + 2  # for the two below
        self.loops = count()
        self._terms: dict[object, Term] = {}
        self.false = self.constant(BOOL, 0)
        self.true = self.constant(BOOL, 1)

    def spend(self, steps: int) -> None:
        self.budget -= steps
        if self.budget < 0:
            raise Stop(Doubt.BUDGET, "the proof takes too many steps")

    @contextmanager
    def limited(self, steps: int) -> Iterator[None]:
        """Allow at most this many steps of the budget until the block ends."""
        kept, self.budget = self.budget - steps, steps
        try:
            yield
        finally:
            self.budget += kept

    def term(self, op: str, width: int, args: Sequence[Term] = (), data: Any = None) -> Term:
        """The term as it is given, without any rewriting."""
        key = op, width, tuple(args), data
        found = self._terms.get(key)
        if found is None:
            self.spend(1 + (len(args) >> 3))
            found = self._terms[key] = Term(op, width, key[2], data, len(self._terms))
        return found

    def constant(self, width: int, bits: int) -> Term:
        return self.term(CONSTANT, width, (), bits & mask(width))

    def symbol(self, width: int, *name: object) -> Term:
        return self.term(SYMBOL, width, (), name)

    def undefined(self, width: int) -> Term:
        return self.term(UNDEFINED, width)

    def part(self, whole: Term, width: int, which: object) -> Term:
        return self.term(PART, width, (whole,), which)


def mask(width: int) -> int:
    return (1 << max(width, 1)) - 1


def are_constant(terms: Sequence[Term]) -> bool:
    return all(term.op == CONSTANT for term in terms)


def are_defined(terms: Sequence[Term]) -> bool:
    """Whether none may be undefined. Only then may a rewrite drop one, or cancel two."""
    return not any(term.flags & OPEN for term in terms)


def visible_subterms(roots: Sequence[Term], skip: Container[Term] = ()) -> list[Term]:
    """The terms and all that they contain outside points, each after its arguments."""
    return postorder(roots, lambda term: () if term.op == POINT else term.args, skip)
