"""Memory as terms: what it held at first, and the stores to it since.

Stores that cannot overlap are kept in the order of their addresses, so their own order is lost.
"""

from collections.abc import Sequence

from spvdiff.prove.check.algebra import Algebra, linear
from spvdiff.prove.check.rules import FLOAT_RULES, INTEGER_RULES
from spvdiff.prove.check.terms import (
    CONSTANT,
    IF,
    LOAD,
    MEMORY,
    STORE,
    UNDEFINED,
    Term,
    mask,
)

_FARTHEST = 64  # stores that a new one is moved back past


class Memories(Algebra):
    """Makes the terms for memory. Addresses count bytes and are defined. Values are whole bytes."""

    integer_rules = INTEGER_RULES
    float_rules = FLOAT_RULES

    def __init__(self, budget: int) -> None:
        super().__init__(budget)
        self._loaded: dict[tuple[Term, Term, int], Term] = {}

    def rebuilt(self, term: Term, args: Sequence[Term]) -> Term:
        if term.op == LOAD:
            return self.load(args[0], args[1], term.width)
        return self.store(*args) if term.op == STORE else super().rebuilt(term, args)

    def store(self, memory: Term, address: Term, value: Term) -> Term:
        later: list[Term] = []
        while memory.op == STORE and len(later) < _FARTHEST:
            below, other, old = memory.args
            distance = self._distance(address, other)
            if distance == 0 and old.width == value.width:
                memory = below
                break
            if distance is None or distance < value.width // 8:
                break
            later.append(memory)
            memory = below
        memory = self.term(STORE, MEMORY, (memory, address, value))
        for store in reversed(later):
            memory = self.term(STORE, MEMORY, (memory, *store.args[1:]))
        return memory

    def load(self, memory: Term, address: Term, width: int) -> Term:
        """The value that the stores left at an address. A partial overlap leaves it a load."""
        stack = [memory]
        while stack:
            loaded = self._loaded.get((stack[-1], address, width)) or self._step(
                stack, address, width
            )
            if loaded:
                self._loaded[stack.pop(), address, width] = loaded
        return self._loaded[memory, address, width]

    def _step(self, stack: list[Term], address: Term, width: int) -> Term | None:
        """Loads from the last memory on the stack, or pushes those that must be asked first."""
        memory, size = stack[-1], width // 8
        while memory.op == STORE:
            self.spend(1)
            below, other, value = memory.args
            distance = self._distance(address, other)
            if distance == 0 and value.width == width:
                return value
            if distance is None or -value.width // 8 < distance < size:
                break
            memory = below
            if loaded := self._loaded.get((memory, address, width)):
                return loaded
        if memory.op == UNDEFINED:
            return self.undefined(width)
        if memory.op == IF:
            needed = memory.args[1:]
        elif (
            memory.op == STORE and value.width == width and self._are_aligned(address, other, size)
        ):
            needed = (below,)
        else:
            return self.term(LOAD, width, (memory, address))
        if missing := [m for m in needed if (m, address, width) not in self._loaded]:
            stack += missing
            return None
        inside = [self._loaded[m, address, width] for m in needed]
        if memory.op == IF:
            return self.select(memory.args[0], *inside)
        return self.select(self.equal(address, other), value, *inside)

    def _distance(self, start: Term, end: Term) -> int | None:
        """The distance between two addresses in bytes, if it is the same for all inputs."""
        if start.op == CONSTANT and end.op == CONSTANT:
            bytes_ = end.bits - start.bits
        else:
            (first, terms), (last, other_terms) = linear(start), linear(end)
            if terms != other_terms:
                return None
            bytes_ = last - first
        half = 1 << start.width - 1
        return (bytes_ + half & mask(start.width)) - half

    def _are_aligned(self, a: Term, b: Term, size: int) -> bool:
        """Whether scalars of this size at the two addresses are either one, or apart."""
        constant, factors = linear(self.add(a, b, -1))
        return size.bit_count() == 1 and not any(n % size for n in (constant, *factors.values()))
