"""Symbolic values. Equal terms are one object, so most comparisons are of identity.

A term is a boolean, a string of bits or the content of a memory. A float is its bits, so a bitcast
changes nothing. An operation that nothing here knows is an unknown function of its arguments.
"""

from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.prove.ir.code import Mode
from spvdiff.prove.ir.types import OverBudget, Type

# Widths that are no number of bits.
BOOL = 0
MEMORY = -1
OPAQUE = 64  # the width of an address, and of any value whose bits mean nothing

# An operation of the language keeps its name. These are the others.
CONSTANT = "constant"
SYMBOL = "symbol"
UNDEFINED = "undefined"
CARRIED = "carried"  # what a variable holds at the start of an iteration
IF = "if"  # its condition is never undefined
CHOICE = "choice"  # an `IF` of booleans that may be undefined, which is no decision diagram
FROZEN = "frozen"  # its argument, where the behaviour would be undefined if that were
IS_UNDEFINED = "is undefined"  # whether a carried or loaded value is
SUM = "sum"  # `bits` plus each argument times its factor
ALL, ANY, DISTINCT = "all", "any", "distinct"  # these only make questions, and have no normal form
LOAD = "load"
STORE = "store"
UNKNOWN = "unknown"  # all the results of an intrinsic
PART = "part"  # one of those
WRITTEN = "written"  # the hazard of a store that other invocations may see
LENGTH = "length"  # of a runtime array
# An intrinsic whose results depend on more than its operands: on other invocations, or on the
# outside. Its first argument is the condition under which it runs. Two are equal only if that and
# the operands are equal in every invocation, so a solver is told nothing about them.
EFFECT = "effect"

# What a term contains, as bits.
MAY_BE_UNDEFINED = 1
UNPAIRED = 2  # a carried value or an effect, which may turn out to be one of the other program
HAS_LENGTH = 4
LOOPS = ~7  # a bit for the carried values of each loop; some loops share one

_LOOP_BITS = 56
_TICK = 4096  # terms
_FLAGS = {UNDEFINED: MAY_BE_UNDEFINED, EFFECT: UNPAIRED, LENGTH: HAS_LENGTH}
_ALWAYS_DEFINED = (EFFECT, FROZEN, IS_UNDEFINED, DISTINCT)
by_age = attrgetter("number")


class FloatSignature(NamedTuple):
    """The data of an operation that takes or gives a float."""

    result: Type
    operands: tuple[Type, ...]
    mode: Mode


class Carrier(NamedTuple):
    """The data of a carried value."""

    loop: int
    number: int
    may_be_undefined: bool


class Term:
    """`bits` is the value of a constant, and of a decision diagram if all its tests fail."""

    __slots__ = ("args", "bits", "data", "factors", "flags", "number", "op", "width")

    def __init__(
        self,
        op: str,
        width: int,
        args: tuple["Term", ...],
        data: Hashable,
        bits: int,
        factors: tuple[int, ...],
        number: int,
    ) -> None:
        self.op = op
        self.width = width
        self.args = args
        self.data = data
        self.bits = bits
        self.factors = factors
        self.number = number  # larger than those of its arguments
        flags = _FLAGS.get(op, 0)
        if isinstance(data, Carrier):
            flags = UNPAIRED | 8 << data.loop % _LOOP_BITS | data.may_be_undefined
        for arg in args:
            flags |= arg.flags
        self.flags: int = flags & ~MAY_BE_UNDEFINED if op in _ALWAYS_DEFINED else flags

    @property
    def head(self) -> Hashable:
        """All of it but its arguments."""
        return self.op, self.width, self.data, self.bits, self.factors

    def __repr__(self) -> str:
        details = [repr(x) for x in (self.data, self.bits, self.factors) if x]
        parts = ", ".join([*details, *(f"#{arg.number}" for arg in self.args)])
        return f"#{self.number}={self.op}:{self.width}({parts})"


class Terms:
    """Makes terms, and stops the proof when it has taken `budget` steps."""

    def __init__(self, budget: int) -> None:
        self.budget = budget + 2  # for the two below
        self.loops = count()
        self.tick: Callable[[], None] = lambda: None  # is called now and then
        self._terms: dict[object, Term] = {}
        self.false = self.constant(BOOL, 0)
        self.true = self.constant(BOOL, 1)

    def spend(self, steps: int) -> None:
        self.budget -= steps
        if self.budget < 0:
            raise OverBudget("the proof takes too many steps")

    @contextmanager
    def limited(self, steps: int) -> Iterator[None]:
        """Allow at most this many steps of the budget until the block ends."""
        kept, self.budget = self.budget - steps, steps
        try:
            yield
        finally:
            self.budget += kept

    def term(
        self,
        op: str,
        width: int,
        args: Sequence[Term] = (),
        data: Hashable = None,
        bits: int = 0,
        factors: tuple[int, ...] = (),
    ) -> Term:
        """The term as it is given, without any rewriting."""
        key = op, width, tuple(args), data, bits, factors
        term = self._terms.get(key)
        if term is None:
            self.spend(1 + (len(args) >> 3))
            term = self._terms[key] = Term(*key, len(self._terms))
            if not term.number % _TICK:
                self.tick()
        return term

    def constant(self, width: int, bits: int) -> Term:
        return self.term(CONSTANT, width, bits=bits & mask(width))

    def symbol(self, width: int, *name: Hashable) -> Term:
        return self.term(SYMBOL, width, (), name)

    def undefined(self, width: int) -> Term:
        return self.term(UNDEFINED, width)

    def part(self, whole: Term, width: int, which: Hashable) -> Term:
        return self.term(PART, width, (whole,), which)


def width_of(type_: Type) -> int:
    return BOOL if type_.kind == "bool" else type_.width


def mask(width: int) -> int:
    return (1 << max(width, 1)) - 1


def are_constant(terms: Sequence[Term]) -> bool:
    return all(term.op == CONSTANT for term in terms)


def are_defined(terms: Sequence[Term]) -> bool:
    """Whether none may be undefined.

    Only then may a rewrite look into them. One term stands for all undefined values, which need
    not agree, so nothing may be dropped or cancelled.
    """
    return not any(term.flags & MAY_BE_UNDEFINED for term in terms)


def are_alike(a: Sequence[Term], b: Sequence[Term]) -> bool:
    """Whether two lists of terms have the same widths."""
    return len(a) == len(b) and all(x.width == y.width for x, y in zip(a, b, strict=True))


def visible_subterms(roots: Sequence[Term], skip: Container[Term] = ()) -> list[Term]:
    """The terms and all that they contain outside effects, each after its arguments."""
    return postorder(roots, lambda term: () if term.op == EFFECT else term.args, skip)
