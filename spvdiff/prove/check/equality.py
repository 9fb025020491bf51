"""Whether a term of NEW can stand for one of OLD.

It can if both have the same value, or if OLD's is wholly undefined. The solver is asked only about
the parts in which two terms differ.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from spvdiff.base.graphs import postorder
from spvdiff.prove.check.memories import Memories
from spvdiff.prove.check.solver import Solver
from spvdiff.prove.check.terms import (
    ALL,
    ANY,
    BOOL,
    DISTINCT,
    EFFECT,
    IF,
    LOAD,
    MEMORY,
    STORE,
    UNDEFINED,
    Term,
    are_alike,
    are_defined,
)
from spvdiff.prove.ir.operations import OPERATIONS

Goal = tuple[Term, Term, Term]  # OLD's term, NEW's, and the guard under which they are compared
Assumed = Callable[[Term], Term]  # gives what is known to hold, of all that bears on a question
Normal = Callable[[Term], Term]  # gives an equal term


class Hints(Protocol):
    """Says what is not worth asking. A wrong answer can only lose a proof."""

    def often_holds(self, condition: Term) -> bool: ...

    def ever_holds(self, condition: Term) -> bool: ...

    def seem_equal(self, old: Term, new: Term, guard: Term) -> bool: ...


class Equality:
    def __init__(self, terms: Memories, solver: Solver, hints: Hints) -> None:
        self._terms = terms
        self.solver = solver
        self.hints = hints
        self.refuted: Term | None = None  # the last question that was not answered with no

    def is_impossible(self, condition: Term, assumed: Assumed, *, is_guess: bool = False) -> bool:
        """Whether a condition can be proved never to hold.

        A guess gets little work, since most guesses are wrong.
        """
        if condition is self._terms.false:
            return True
        question = self.refuted = self._terms.term(ALL, BOOL, (assumed(condition), condition))
        return (
            not self.hints.ever_holds(question)
            and self.solver.ask(question, is_guess=is_guess).is_possible is False
        )

    def hold(
        self, goals: Sequence[Goal], assumed: Assumed, normal: Normal, *, is_guess: bool = False
    ) -> bool:
        whole = self._failure(goals, normal, is_deep=False)
        if whole is self._terms.false:
            return True
        question = self.refuted = self._terms.term(ALL, BOOL, (assumed(whole), whole))
        if are_defined([old for old, _, _ in goals]) and self.hints.often_holds(question):
            return False
        failures = dict.fromkeys((self._failure(goals, normal, is_deep=True), whole))
        return any(self.is_impossible(failure, assumed, is_guess=is_guess) for failure in failures)

    def _failure(self, goals: Iterable[Goal], normal: Normal, *, is_deep: bool) -> Term:
        """A condition that holds wherever a goal fails. With `is_deep`, goals are taken apart."""
        terms, stack = self._terms, list(goals)
        seen, failures = set[Goal](), list[Term]()
        while stack:
            old, new, guard = stack.pop()
            if old is new or guard is terms.false:
                continue
            terms.spend(1)
            old, new = terms.under(guard, old), terms.under(guard, new)
            if old.width != new.width:
                return terms.true
            if old is new or old.op == UNDEFINED or (old, new, guard) in seen:
                continue
            seen.add((old, new, guard))
            parts = self._parts(old, new, guard) if is_deep or old.width == MEMORY else None
            if not parts and old.width == MEMORY:
                parts = self._cells(old, new, guard, normal)
            if parts:
                stack += parts
            elif (
                old.width != BOOL
                or not are_defined((old, new))
                or terms.both(guard, old) is not terms.both(guard, new)
            ):
                is_promised = terms.negate(terms.is_anything(old))
                failures.append(
                    terms.term(
                        ALL, BOOL, (guard, is_promised, terms.term(DISTINCT, BOOL, (old, new)))
                    )
                )
        return terms.term(ANY, BOOL, failures) if failures else terms.false

    def _parts(self, old: Term, new: Term, guard: Term) -> list[Goal] | None:
        """Goals for the arguments of one operation, unless they seem to fail."""
        if old.head != new.head or not are_alike(old.args, new.args) or old.op == EFFECT:
            return None
        if old.width == MEMORY and (old.op != STORE or old.args[1] is not new.args[1]):
            return None
        terms = self._terms
        options = [[(a, b, guard) for a, b in zip(old.args, new.args, strict=True)]]
        if old.op in OPERATIONS and OPERATIONS[old.op].is_commutative:
            options.append([(a, b, guard) for a, b in zip(old.args, new.args[::-1], strict=True)])
        elif old.op == IF and old.width != BOOL:
            test = old.args[0]
            guards = guard, terms.both(guard, test), terms.both(guard, terms.negate(test))
            options.append(list(zip(old.args, new.args, guards, strict=True)))
        return next((goals for goals in options if all(map(self._is_likely, goals))), None)

    def _is_likely(self, goal: Goal) -> bool:
        old, new, _ = goal
        return (
            old is new
            or old.width == MEMORY
            or not are_defined([old])
            or self.hints.seem_equal(*goal)
        )

    def _cells(self, old: Term, new: Term, guard: Term, normal: Normal) -> list[Goal] | None:
        """Goals that make two memories equal: at the start, and wherever either was stored to."""
        terms, bases = self._terms, dict[Term, Term]()
        places: dict[tuple[Term, int], None] = {}
        for memory in postorder(
            [old, new], lambda m: m.args[:1] if m.op == STORE else m.args[1:] if m.op == IF else ()
        ):
            terms.spend(1)
            if memory.op == STORE:
                places[memory.args[1], memory.args[2].width] = None
                bases[memory] = bases[memory.args[0]]
            elif memory.op == IF:
                bases[memory] = terms.select(
                    memory.args[0], *map(bases.__getitem__, memory.args[1:])
                )
            else:
                bases[memory] = memory
        cells = [(terms.load(old, *place), terms.load(new, *place)) for place in places]
        if not cells or any(x.op == LOAD and x.args[0].op == STORE for pair in cells for x in pair):
            return None  # stores that overlap in part
        return [
            (bases[old], bases[new], guard),
            *((normal(a), normal(b), guard) for a, b in cells if a is not b),
        ]
