"""Whether a term of NEW can stand for one of OLD.

It can if both have the same value, or if OLD's is the undefined value. It may rest on an undefined
value only where OLD's does. The solver is asked only about the parts in which two terms differ.
"""

from collections.abc import Callable, Iterable, Sequence

from spvdiff.base.graphs import postorder
from spvdiff.prove.inputs import Slot
from spvdiff.prove.symbolic.algebra import COMMUTATIVE, EQUAL
from spvdiff.prove.symbolic.memories import Memories
from spvdiff.prove.symbolic.samples import Samples
from spvdiff.prove.symbolic.solver import Solver
from spvdiff.prove.symbolic.terms import (
    ALL,
    ANY,
    BOOL,
    IF,
    LOAD,
    MEMORY,
    OPEN,
    POINT,
    STORE,
    UNDEFINED,
    Term,
)

_FEW_SAMPLES, _MANY_SAMPLES = 14, 200

Goal = tuple[Term, Term, Term]  # OLD's term, NEW's, and the guard under which they are compared
Assumed = Callable[[Term], Term]  # gives what is known to hold, of all that bears on a question


class Equality:
    def __init__(self, terms: Memories, solver: Solver) -> None:
        self._terms = terms
        self._solver = solver
        self._samples = Samples(terms, _FEW_SAMPLES)
        self._more_samples = Samples(terms, _MANY_SAMPLES)
        self.refuted: Term | None = None  # the last question that was not answered with no

    def is_impossible(self, condition: Term, assumed: Assumed, *, is_guess: bool = False) -> bool:
        """Whether a condition can be proved never to hold.

        A guess gets little work, since most guesses are wrong.
        """
        if condition is self._terms.false:
            return True
        question = self.refuted = self._terms.term(ALL, BOOL, (assumed(condition), condition))
        if self._has_sample(question):
            return False
        return self._solver.ask(question, is_guess=is_guess).is_possible is False

    def is_possible(self, condition: Term) -> bool:
        return self._has_sample(condition) or bool(self._solver.ask(condition).is_possible)

    def _has_sample(self, condition: Term) -> bool:
        return any(self._samples[condition]) or any(self._more_samples[condition])

    def example(self, condition: Term) -> dict[Slot, int]:
        """Inputs on which a condition holds. Empty if random runs would find some anyway."""
        is_common = sum(self._samples[condition]) > _FEW_SAMPLES // 4
        return {} if is_common else self._solver.ask(condition).example

    def hold(self, goals: Sequence[Goal], assumed: Assumed, *, is_guess: bool = False) -> bool:
        whole = self._failure(goals, is_deep=False)
        if whole is self._terms.false:
            return True
        question = self.refuted = self._terms.term(ALL, BOOL, (assumed(whole), whole))
        if not whole.flags & OPEN and any(self._samples[question]):
            return False
        failures = dict.fromkeys((self._failure(goals, is_deep=True), whole))
        return any(self.is_impossible(f, assumed, is_guess=is_guess) for f in failures)

    def _failure(self, goals: Iterable[Goal], *, is_deep: bool) -> Term:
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
                parts = self._cells(old, new, guard)
            if parts:
                stack += parts
            elif old.width != BOOL or terms.both(guard, old) is not terms.both(guard, new):
                failures.append(self._differ(old, new, guard))
        return terms.term(ANY, BOOL, failures) if failures else terms.false

    def _differ(self, old: Term, new: Term, guard: Term) -> Term:
        terms = self._terms
        found = terms.negate(terms.term(EQUAL, BOOL, (old, new)))
        if new.flags & OPEN:
            only_new = terms.both(terms.when_open(new), terms.negate(terms.when_open(old)))
            found = terms.term(ANY, BOOL, (found, only_new))
        return terms.term(ALL, BOOL, (guard, terms.negate(terms.when_undefined(old)), found))

    def _parts(self, old: Term, new: Term, guard: Term) -> list[Goal] | None:
        """Goals for the arguments of one operation, if the samples do not speak against them."""
        is_alike = (old.op, old.data, len(old.args)) == (new.op, new.data, len(new.args))
        if not is_alike or old.op == POINT:
            return None
        if old.width == MEMORY and (old.op != STORE or old.args[1] is not new.args[1]):
            return None
        terms = self._terms
        options = [[(a, b, guard) for a, b in zip(old.args, new.args, strict=True)]]
        if old.op in COMMUTATIVE:
            options.append([(a, b, guard) for a, b in zip(old.args, new.args[::-1], strict=True)])
        elif old.op == IF and old.width != BOOL:
            test = old.args[0]
            guards = guard, terms.both(guard, test), terms.both(guard, terms.negate(test))
            options.append(list(zip(old.args, new.args, guards, strict=True)))
        return next((goals for goals in options if all(map(self._is_likely, goals))), None)

    def _is_likely(self, goal: Goal) -> bool:
        old, new, _ = goal
        if old is new or old.width != new.width:
            return old is new
        if old.width == MEMORY or old.flags & OPEN:
            return True
        rows = zip(*(self._samples[term] for term in goal), strict=True)
        return all(a == b or not applies for a, b, applies in rows)

    def _cells(self, old: Term, new: Term, guard: Term) -> list[Goal] | None:
        """Goals that make two memories equal: at the start, and wherever either was stored to."""
        terms, bases = self._terms, dict[Term, Term]()
        places: dict[tuple[Term, int], None] = {}
        for memory in postorder([old, new], lambda m: [a for a in m.args if a.width == MEMORY]):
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
        cells = [(terms.load(old, *place), terms.load(new, *place), guard) for place in places]
        if any(a.op == LOAD and a.args[0].op == STORE for goal in cells for a in goal[:2]):
            return None  # stores that overlap in part
        return [(bases[old], bases[new], guard), *cells] if cells else None
