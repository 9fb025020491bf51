"""What is known to be equal in two runs, and the steps that add to it.

Two loops are paired by induction. Some of their carried values are defined by the others. That
must be true at the start, and stay true from one iteration to the next. The loops must also go on
under the same condition, so that both end together.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.prove.check.equality import Assumed, Equality, Goal
from spvdiff.prove.check.memories import Memories
from spvdiff.prove.check.runs import Carried, Effect, Hazard, Loop, Moment, Run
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
)

Rebuild = Callable[[Term, Term], Term]  # takes a term, and what it is on rewritten arguments
Moments = tuple[Moment, Moment]  # in OLD and in NEW


class EffectPair(NamedTuple):
    old: Effect
    new: Effect


class LoopPair(NamedTuple):
    old: Loop
    new: Loop
    definitions: Mapping[Term, Term]  # of carried symbols, by others and by what does not change
    steps: "Sequence[Step]"  # for what lies inside


Step = EffectPair | LoopPair


class Knowledge:
    """Keeps one term for all that are known or assumed to be equal.

    If `rebuild` is given, it rewrites every term.
    """

    def __init__(
        self, terms: Memories, equality: Equality, runs: tuple[Run, Run], rebuild: Rebuild | None
    ) -> None:
        self.terms = terms
        self.equality = equality
        self.runs = runs
        self._rebuild = rebuild
        self._rewritten: dict[Term, Term] = {}
        self.partners = {runs[1].body: runs[0].body}
        self.trail: list[Term | Loop] = []  # the keys of those two, in order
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
                del self.partners[key]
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
            ended = map(self.rewritten, old.exits[: before.exits] + new.exits[: after.exits])
            known = [fact for fact in ended if fact.flags & question.flags & LOOPS]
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

    def check(self, steps: Sequence[Step], old: Loop, new: Loop) -> bool:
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
        old, new, definitions, steps = pair
        true, starts, ends = self.terms.true, (old.start, new.start), (old.end, new.end)
        at_first, at_next = (self.obligations(pair, part) for part in (_first, _following))
        if (
            at_first is None
            or at_next is None
            or not self.hold([(old.guard, new.guard, true)], starts)
        ):
            return False
        if not self.hold([(*goal, new.guard) for goal in at_first], starts):
            return False
        self.assume(old, new, definitions)
        return (
            self.check(steps, old, new)
            and self.hold([(old.again, new.again, true)], ends)
            and self.hold([(*goal, new.again) for goal in at_next], ends)
        )

    def assume(self, old: Loop, new: Loop, definitions: Mapping[Term, Term]) -> None:
        """Assume that two loops are in the same iteration, in which the definitions hold."""
        meanings = [*map(self.rewritten, definitions.values())]
        for symbol, meaning in zip(definitions, meanings, strict=True):
            self._set(symbol, meaning)
        self.partners[new] = old
        self.trail.append(new)

    def obligations(
        self, pair: LoopPair, part: Callable[[Carried], Term]
    ) -> list[tuple[Term, Term]] | None:
        """What must be equal for the definitions to hold of some part of the carried values.

        A value of OLD may be less defined than its definition. None if one is no definition.
        """
        old, new, definitions, _ = pair
        carried = {c.symbol: c for loop in (old, new) for c in loop.carried}
        ours = {c.symbol for c in new.carried}
        inner = {loop.serial for outer in (old, new) for loop in (outer, *outer.nested())}
        known = {symbol: part(c) for symbol, c in carried.items() if symbol not in definitions}
        for term in postorder(
            [*definitions.values()], lambda t: t.args if t.flags & UNPAIRED else (), set(known)
        ):
            args = tuple([known.get(arg, arg) for arg in term.args])
            is_inner = isinstance(term.data, Carrier) and term.data.loop in inner
            if is_inner or (term.op == EFFECT and args != term.args):
                return None
            known[term] = term if args == term.args else self.terms.rebuilt(term, args)
        goals = []
        for symbol, definition in definitions.items():
            if symbol not in carried or symbol.width != definition.width:
                return None
            own, defined = part(carried[symbol]), known[definition]
            goals += [(own, defined), (defined, own)] if symbol in ours else [(own, defined)]
        return goals


def _first(carried: Carried) -> Term:
    return carried.first


def _following(carried: Carried) -> Term:
    return carried.following


def bears_on(hazard: Hazard, question: Term) -> bool:
    """Whether it is worth telling the solver. The ends of buffers are many, and rarely matter."""
    return not hazard.condition.flags & ~question.flags & HAS_LENGTH
