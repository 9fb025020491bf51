"""What is known to be equal in two runs, and the steps that add to it.

Two loops are paired by induction. Some of their carried values are defined by the others. That
must be true at the start, and stay true from one iteration to the next. The loops must also go on
under the same condition, so that both end together.

Where only one of them is entered, the other's values mean nothing. They can then be taken to go on
beside it, and to be as their definitions say.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.prove.check.equality import Assumed, Equality, Goal
from spvdiff.prove.check.memories import Memories
from spvdiff.prove.check.runs import Carried, Effect, Hazard, Moment, SymbolicLoop, SymbolicRun
from spvdiff.prove.check.terms import (
    ALL,
    ANY,
    BOOL,
    EFFECT,
    HAS_LENGTH,
    LOOPS,
    UNPAIRED,
    Carrier,
    Term,
    are_alike,
    are_defined,
)

Rebuild = Callable[[Term, Term], Term]  # takes a term, and what it is on rewritten arguments
Moments = tuple[Moment, Moment]  # in OLD and in NEW


class EffectPair(NamedTuple):
    old: Effect
    new: Effect


class LoopPair(NamedTuple):
    old: SymbolicLoop
    new: SymbolicLoop
    definitions: Mapping[Term, Term]  # of carried symbols, by others and by what does not change
    invariants: Sequence[Term] = ()  # conditions on them that hold wherever both are entered
    steps: "Sequence[Step]" = ()  # for what lies inside


Step = EffectPair | LoopPair


class Knowledge:
    """Keeps one term for all that are known or assumed to be equal.

    If `rebuild` is given, it rewrites every term.
    """

    def __init__(
        self,
        terms: Memories,
        equality: Equality,
        runs: tuple[SymbolicRun, SymbolicRun],
        rebuild: Rebuild | None,
    ) -> None:
        self.terms = terms
        self.equality = equality
        self.runs = runs
        self._rebuild = rebuild
        self._rewritten: dict[Term, Term] = {}
        self.partners = {runs[1].body: runs[0].body}
        self._invariants: dict[SymbolicLoop, list[Term]] = {}
        self.trail: list[Term | SymbolicLoop] = []  # the keys of those three, in order
        self._real: dict[tuple[Term, Term], Hazard] = {}  # OLD's, each where it is first met
        for hazard in runs[0].hazards:
            if hazard.is_real:
                self._real.setdefault((hazard.guard, hazard.condition), hazard)

    def rewritten(self, root: Term) -> Term:
        done, rebuild = self._rewritten, self._rebuild
        if root in done or not (rebuild or root.flags & UNPAIRED):
            return done.get(root, root)

        def open_arguments(term: Term) -> Sequence[Term]:
            return term.args if rebuild else [a for a in term.args if a.flags & UNPAIRED]

        for term in postorder([root], open_arguments, done):
            self.terms.spend(1)
            args = tuple([done.get(arg, arg) for arg in term.args])
            made = term if args == term.args else self.terms.rebuilt(term, args)
            self._set(term, rebuild(term, made) if rebuild else made)
        return done[root]

    def _set(self, term: Term, other: Term) -> None:
        self._rewritten[term] = other
        self.trail.append(term)

    def forget(self, length: int) -> None:
        """Take back all that was assumed and concluded since the trail had this length."""
        for key in self.trail[length:]:
            if isinstance(key, Term):
                self._rewritten.pop(key, None)
            else:
                del self.partners[key], self._invariants[key]
        del self.trail[length:]

    def hold(self, goals: Sequence[Goal], moments: Moments, *, is_guess: bool = False) -> bool:
        """Whether the goals hold, given all that has happened up to these moments."""
        rewrite = self.rewritten
        open_goals = [
            (a, b, rewrite(g))
            for old, new, g in goals
            if (a := rewrite(old)) is not (b := rewrite(new))
        ]
        return not open_goals or self.equality.hold(
            open_goals, self.assumed(moments), rewrite, is_guess=is_guess
        )

    def assumed(self, moments: Moments) -> Assumed:
        """What may be assumed at these moments: finished loops have exited, and OLD is defined."""

        def facts(question: Term) -> Term:
            (old, new), (before, after) = self.runs, moments
            of_loops = old.exits[: before.exits] + new.exits[: after.exits]
            of_loops += (fact for facts in self._invariants.values() for fact in facts)
            known = [
                fact
                for fact in map(self.rewritten, of_loops)
                if fact.flags & question.flags & LOOPS
            ]
            hazards = [
                h
                for h in self._real.values()
                if h.moment.hazards < before.hazards and bears_on(h, question)
            ]
            if hazards and self._is_ever_defined:
                known.append(self.none_of(hazards))
            self.terms.spend(len(self._real) + before.exits >> 2)
            return self.terms.term(ALL, BOOL, known)

        return facts

    @cached_property
    def _is_ever_defined(self) -> bool:
        """Whether OLD is defined on some input. If not, assuming so would prove anything."""
        each = [
            self.terms.term(ALL, BOOL, pair)
            for pair in self._real
            if not pair[1].flags & HAS_LENGTH
        ]
        is_defined = self.terms.negate(self.terms.term(ANY, BOOL, each))
        return self.equality.hints.ever_holds(is_defined) or bool(
            self.equality.solver.ask(is_defined).is_possible
        )

    def none_of(self, hazards: Sequence[Hazard]) -> Term:
        terms, rewrite = self.terms, self.rewritten
        each = [terms.term(ALL, BOOL, (rewrite(h.guard), rewrite(h.condition))) for h in hazards]
        return terms.negate(terms.term(ANY, BOOL, each))

    def check(self, steps: Sequence[Step], old: SymbolicLoop, new: SymbolicLoop) -> bool:
        """Take steps that pair what lies directly inside two loops that are paired."""
        free = {id(item): side for side, loop in enumerate((old, new)) for item in loop.inside}
        for step in steps:
            if (free.pop(id(step.old), None), free.pop(id(step.new), None)) != (0, 1):
                return False
            if not (
                self.pair_effects(step) if isinstance(step, EffectPair) else self._pair_loops(step)
            ):
                return False
        return True

    def pair_effects(self, pair: EffectPair) -> bool:
        """Take two effects for one, if they have the same condition and operands."""
        old, new = pair.old.term, pair.new.term
        if old.op != EFFECT or old.head != new.head or not are_alike(old.args, new.args):
            return False
        guard, *args = new.args
        operands = [(a, b, guard) for a, b in zip(old.args[1:], args, strict=True)]
        if not self.hold(
            [(old.args[0], guard, self.terms.true), *operands], (pair.old.moment, pair.new.moment)
        ):
            return False
        self._set(new, self.rewritten(old))
        return True

    def _pair_loops(self, pair: LoopPair) -> bool:
        old, new = pair.old, pair.new
        at_first = self.obligations(pair, attrgetter("first"), old.guard, new.guard)
        at_next = self.obligations(pair, attrgetter("following"), old.again, new.again)
        if at_first is None or at_next is None or not self.hold(at_first, (old.start, new.start)):
            return False
        self.assume(pair)
        return (
            self.check(pair.steps, old, new)
            and self.go_on_alike(old, new)
            and self.hold(at_next, (old.end, new.end))
        )

    def are_entered_alike(self, old: SymbolicLoop, new: SymbolicLoop) -> bool:
        return self.hold([(old.guard, new.guard, self.terms.true)], (old.start, new.start))

    def go_on_alike(self, old: SymbolicLoop, new: SymbolicLoop) -> bool:
        """Whether two loops go on under the same condition, wherever both are entered."""
        are_entered = self.terms.both(old.guard, new.guard)
        return self.hold([(old.again, new.again, are_entered)], (old.end, new.end))

    def assume(self, pair: LoopPair) -> None:
        """Assume that two loops are in one iteration, in which definitions and invariants hold."""
        terms, (old, new, definitions, invariants, _) = self.terms, pair
        meanings = [*map(self.rewritten, definitions.values())]
        for symbol, meaning in zip(definitions, meanings, strict=True):
            self._set(symbol, meaning)
        is_skipped = terms.negate(terms.both(old.guard, new.guard)) if invariants else terms.true
        self._invariants[new] = [terms.either(is_skipped, fact) for fact in invariants]
        self.partners[new] = old
        self.trail.append(new)

    def obligations(
        self, pair: LoopPair, part: Callable[[Carried], Term], *guards: Term
    ) -> list[Goal] | None:
        """What must hold for the definitions and invariants to be true of a part of each value.

        Each loop answers for its own values, under its guard. A value of OLD may be less defined
        than its definition. None if the pair is not well formed.
        """
        terms, loops, definitions = self.terms, (pair.old, pair.new), pair.definitions
        sides = {c.symbol: side for side in (0, 1) for c in loops[side].carried}
        parts = {c.symbol: part(c) for loop in loops for c in loop.carried}
        free = {symbol: value for symbol, value in parts.items() if symbol not in definitions}
        defined = self._substituted([*definitions.values()], free, loops)
        facts = self._substituted(pair.invariants, parts, loops)
        if defined is None or facts is None or not are_defined([*pair.invariants, *facts]):
            return None
        goals = [(terms.true, fact, terms.both(*guards)) for fact in facts]
        for symbol, value in zip(definitions, defined, strict=True):
            if symbol not in parts or symbol.width != value.width:
                return None
            own, guard = parts[symbol], guards[sides[symbol]]
            goals.append((own, value, guard))
            if sides[symbol] == 1:  # NEW's
                goals.append((value, own, guard))
        return goals

    def _substituted(
        self, roots: Sequence[Term], known: dict[Term, Term], loops: Sequence[SymbolicLoop]
    ) -> list[Term] | None:
        """Terms with some carried values replaced. None if they rest on others of these loops."""
        inner = {loop.serial for outer in loops for loop in (outer, *outer.nested())}
        made = self.terms.substituted(roots, known)
        for term in made.keys() - known.keys():
            is_inner = isinstance(term.data, Carrier) and term.data.loop in inner
            if is_inner or (term.op == EFFECT and made[term] is not term):
                return None
        return [made[root] for root in roots]


def bears_on(hazard: Hazard, question: Term) -> bool:
    """Whether it is worth telling the solver. The ends of buffers are many, and rarely matter."""
    return not hazard.condition.flags & ~question.flags & HAS_LENGTH
