"""Finding which loops and which points of NEW's run are those of OLD's, and proving it.

Two loops are paired by induction. Carried values that start equal are assumed to be equal at the
start of every turn, and assumptions are dropped until the rest hold for the next turn too. The
loops must then also go on under the same condition, so that both end together.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from operator import attrgetter

from spvdiff.base.graphs import postorder
from spvdiff.prove.symbolic.composites import are_alike
from spvdiff.prove.symbolic.equality import Assumed, Equality, Goal
from spvdiff.prove.symbolic.memories import Memories
from spvdiff.prove.symbolic.runs import Carried, Hazard, Loop, Moment, Point, Run
from spvdiff.prove.symbolic.terms import ALL, ANY, BOOL, LOOPS, UNPAIRED, Term

Rebuild = Callable[[Term, Sequence[Term]], Term]  # a term, on other arguments
Moments = tuple[Moment, Moment]  # in OLD and in NEW


class Pairing:
    """Pairs the loops and points of two runs, and keeps what is known to be equal.

    `needed` has the terms that matter. If `rebuild` is given, it rewrites every term.
    """

    def __init__(
        self,
        terms: Memories,
        equality: Equality,
        runs: tuple[Run, Run],
        needed: set[Term],
        rebuild: Rebuild | None = None,
    ) -> None:
        self.terms = terms
        self.equality = equality
        self.runs = runs
        self._needed = needed
        self._rebuild = rebuild
        self._rewritten: dict[Term, Term] = {}
        old, new = runs
        self.partners = {new.body: old.body}
        self._trail: list[Term | Loop] = []  # the keys of those two, in order
        self._real: dict[tuple[Term, Term], Hazard] = {}  # OLD's, each where it is first met
        for hazard in old.hazards:
            if hazard.is_real:
                self._real.setdefault((hazard.guard, hazard.condition), hazard)
        self._match(old.body, new.body)

    def rewritten(self, root: Term) -> Term:
        """The term, with one term for all that are known or assumed to be equal."""
        done, rebuild = self._rewritten, self._rebuild
        if root in done or not (rebuild or root.flags & UNPAIRED):
            return done.get(root, root)

        def open_arguments(term: Term) -> Sequence[Term]:
            return term.args if rebuild else [a for a in term.args if a.flags & UNPAIRED]

        for term in postorder([root], open_arguments, done):
            self.terms.spend(1)
            args = tuple([done.get(arg, arg) for arg in term.args])
            if rebuild:
                self._set(term, rebuild(term, args))
            elif args == term.args:
                self._set(term, term)
            else:
                self._set(term, self.terms.make(term.op, term.width, args, term.data))
        return done[root]

    def _set(self, term: Term, other: Term) -> None:
        self._rewritten[term] = other
        self._trail.append(term)

    def _forget(self, length: int) -> None:
        """Takes back all that was assumed and concluded since the trail had this length."""
        for key in self._trail[length:]:
            if isinstance(key, Term):
                self._rewritten.pop(key, None)
            else:
                del self.partners[key]
        del self._trail[length:]

    def hold(self, goals: Sequence[Goal], moments: Moments, *, is_guess: bool = False) -> bool:
        """Whether the goals hold, given all that has happened up to these moments."""
        rewrite = self.rewritten
        goals = [
            (a, b, rewrite(g))
            for old, new, g in goals
            if (a := rewrite(old)) is not (b := rewrite(new))
        ]
        return not goals or self.equality.hold(goals, self.assumed(moments), is_guess=is_guess)

    def assumed(self, moments: Moments) -> Assumed:
        """What may be assumed at these moments: finished loops have exited, and OLD is defined."""

        def facts(question: Term) -> Term:
            (old, new), (before, after) = self.runs, moments
            ended = map(self.rewritten, old.exits[: before.exits] + new.exits[: after.exits])
            found = [fact for fact in ended if fact.flags & question.flags & LOOPS]
            hazards = [h for h in self._real.values() if h.moment.hazards < before.hazards]
            if hazards and self._is_ever_defined:
                found.append(self.none_of(hazards))
            self.terms.spend(len(self._real) + before.exits >> 2)
            return self.terms.term(ALL, BOOL, found)

        return facts

    @cached_property
    def _is_ever_defined(self) -> bool:
        """Whether OLD is defined on some input. If not, assuming so would prove anything."""
        each = [self.terms.term(ALL, BOOL, pair) for pair in self._real]
        return self.equality.is_possible(self.terms.negate(self.terms.term(ANY, BOOL, each)))

    def none_of(self, hazards: Sequence[Hazard]) -> Term:
        terms, rewrite = self.terms, self.rewritten
        each = [terms.term(ALL, BOOL, (rewrite(h.guard), rewrite(h.condition))) for h in hazards]
        return terms.negate(terms.term(ANY, BOOL, each))

    def _match(self, old: Loop, new: Loop) -> None:
        """Pairs what lies directly inside two loops that are paired."""
        own = {item.term for item in new.inside if isinstance(item, Point)}
        points = {p.term: p for p in old.inside if isinstance(p, Point) and p.term in self._needed}
        free: dict[object, list[Point]] = {}
        for term, point in points.items():
            if term not in own:
                free.setdefault(term.data, []).append(point)
        loops = [item for item in old.inside if isinstance(item, Loop)]
        for item in new.inside:
            if isinstance(item, Loop):
                self._match_loop(loops, item)
            elif item.term in self._needed and item.term not in points:
                points[item.term] = item
                self._match_point(free.get(item.term.data, []), item)

    def _match_point(self, free: list[Point], new: Point) -> None:
        guard, *args = new.term.args
        for arg in new.term.args:
            self.rewritten(arg)
        for old in free:
            mark, moments = len(self._trail), (old.moment, new.moment)
            operands = [(a, b, guard) for a, b in zip(old.term.args[1:], args, strict=False)]
            goals = [(old.term.args[0], guard, self.terms.true), *operands]
            if are_alike(old.term.args, new.term.args) and self.hold(goals, moments):
                self._set(new.term, self.rewritten(old.term))
                free.remove(old)
                return
            self._forget(mark)

    def _match_loop(self, free: list[Loop], new: Loop) -> None:
        """Find the loop of OLD that pairs with one of NEW.

        The matcher's partner is tried first. One that explains all values beats any other.
        """
        candidates = sorted(free, key=lambda old: old.header != new.header)
        mark, fallback = len(self._trail), None
        for old in candidates:
            unexplained = self._induce(old, new)
            if unexplained == 0 or (unexplained and not fallback and old is candidates[-1]):
                free.remove(old)
                return
            fallback = fallback or (old if unexplained else None)
            self._forget(mark)
        if fallback and self._induce(fallback, new) is not None:
            free.remove(fallback)
        else:
            self._forget(mark)

    def _induce(self, old: Loop, new: Loop) -> int | None:
        """Pairs two loops, and gives how many of NEW's values have no partner. None if it fails."""
        true, starts, ends = self.terms.true, (old.start, new.start), (old.end, new.end)
        if not self.hold([(old.guard, new.guard, true)], starts):
            return None
        ours = [carried for carried in new.carried if carried.symbol in self._needed]
        theirs = [carried for carried in old.carried if carried.symbol in self._needed]
        is_new = {c.symbol: False for c in theirs} | {c.symbol: True for c in ours}
        started = self._split([*ours, *theirs], attrgetter("first"), is_new, new.guard, starts)
        # Each class has its first value as a member, which assumes that it does not change.
        classes = [[Carried(*[group[0].first] * 3), *group] for group in started]
        mark = len(self._trail)
        while True:
            for leader, *members in classes:
                for member in members:
                    self._set(member.symbol, self.rewritten(leader.symbol))
            self.partners[new] = old
            self._trail.append(new)
            self._match(old, new)
            splits = (
                self._split(c, attrgetter("following"), is_new, new.again, ends) for c in classes
            )
            refined = [group for groups in splits for group in groups]
            if len(refined) == len(classes):
                break
            classes = refined
            self._forget(mark)
        if not self.hold([(old.again, new.again, true)], ends):
            return None
        return sum(all(is_new.get(member.symbol) for member in group) for group in classes)

    def _split(
        self,
        members: list[Carried],
        value_of: Callable[[Carried], Term],
        is_new: dict[Term, bool],
        guard: Term,
        moments: Moments,
    ) -> list[list[Carried]]:
        """Group the carried values that are equal. Only OLD's may be less defined than a group."""
        by_term: dict[Term, list[Carried]] = {}
        for member in members:
            by_term.setdefault(self.rewritten(value_of(member)), []).append(member)
        groups: dict[Term, list[Carried]] = {}
        for value, group in by_term.items():
            sides = {is_new.get(member.symbol) for member in group}
            # One that has both sides needs no more partners.
            for leader in () if {True, False} <= sides else groups:
                goals = [(value, leader, guard), *[(leader, value, guard)] * (True in sides)]
                if value.width == leader.width and self._hold_as_they_are(goals, moments):
                    groups[leader] += group
                    break
            else:
                groups[value] = group
        return list(groups.values())

    def _hold_as_they_are(self, goals: list[Goal], moments: Moments) -> bool:
        """Whether guessed goals hold, given that their terms are already rewritten."""
        goals = [(old, new, self.rewritten(guard)) for old, new, guard in goals]
        return self.equality.hold(goals, self.assumed(moments), is_guess=True)
