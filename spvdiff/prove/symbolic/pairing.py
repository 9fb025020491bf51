"""Finding which loops and which points of NEW's run are those of OLD's, and proving it.

Two loops are paired by induction. Carried values that start equal are assumed to be equal at the
start of every turn, and assumptions are dropped until the rest hold for the next turn too. The
loops must then also go on under the same condition, so that both end together.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from spvdiff.base.graphs import postorder
from spvdiff.prove.symbolic.algebra import EQUAL, INTERPRETED
from spvdiff.prove.symbolic.composites import are_alike
from spvdiff.prove.symbolic.equality import Assumed, Equality, Goal
from spvdiff.prove.symbolic.memories import Memories
from spvdiff.prove.symbolic.runs import Carried, Hazard, Loop, Moment, Point, Run
from spvdiff.prove.symbolic.terms import ALL, ANY, BOOL, CONSTANT, IF, LOOPS, UNPAIRED, Term

Rebuild = Callable[[Term, Sequence[Term]], Term]  # a term, on other arguments
Moments = tuple[Moment, Moment]  # in OLD and in NEW


class Pairing:
    """`needed` has the terms that matter. With `rebuild`, every term is rewritten by that."""

    def __init__(
        self,
        terms: Memories,
        equality: Equality,
        runs: tuple[Run, Run],
        needed: set[Term],
        rebuild: Rebuild | None = None,
    ) -> None:
        self._terms = terms
        self._equality = equality
        self._old, self._new = self._runs = runs
        self._needed = needed
        self._rebuild = rebuild
        self._rewritten: dict[Term, Term] = {}
        self.partners = {self._new.body: self._old.body}
        self._trail: list[Term | Loop] = []  # the keys of those two, in order
        real = [(n, h) for n, h in enumerate(self._old.hazards) if _is_real(h)]
        self._real = list({(h.guard, h.condition): (n, h) for n, h in reversed(real)}.values())[
            ::-1
        ]
        self._is_ever_defined: bool | None = None
        self._match(self._old.body, self._new.body)

    def rewritten(self, root: Term) -> Term:
        """The term, with one term for all that are known or assumed to be equal."""
        done, rebuild = self._rewritten, self._rebuild
        if root in done or not (rebuild or root.flags & UNPAIRED):
            return done.get(root, root)

        def open_arguments(term: Term) -> Sequence[Term]:
            return term.args if rebuild else [a for a in term.args if a.flags & UNPAIRED]

        for term in postorder([root], open_arguments, done):
            self._terms.spend(1)
            args = tuple([done.get(arg, arg) for arg in term.args])
            if rebuild:
                self._set(term, rebuild(term, args))
            else:
                is_same = args == term.args
                self._set(
                    term,
                    term if is_same else self._terms.make(term.op, term.width, args, term.data),
                )
        return done[root]

    def _set(self, term: Term, other: Term) -> None:
        self._rewritten[term] = other
        self._trail.append(term)

    def _forget(self, length: int) -> None:
        """Takes back all that was assumed and concluded since the trail had this length."""
        for key in self._trail[length:]:
            self._rewritten.pop(key, None) if isinstance(key, Term) else self.partners.pop(key)
        del self._trail[length:]

    def hold(self, goals: Sequence[Goal], moments: Moments, *, is_guess: bool = False) -> bool:
        """Whether the goals hold, given all that has happened up to these moments."""
        rewrite = self.rewritten
        goals = [
            (a, b, rewrite(g))
            for old, new, g in goals
            if (a := rewrite(old)) is not (b := rewrite(new))
        ]
        return not goals or self._equality.hold(goals, self._assumed(moments), is_guess=is_guess)

    def _assumed(self, moments: Moments) -> Assumed:
        """The loops that have ended did not go on, and OLD has been defined so far."""

        def assumed(question: Term) -> Term:
            ended = (
                e
                for run, at in zip(self._runs, moments, strict=True)
                for e in run.exits[: at.exits]
            )
            facts = [e for e in map(self.rewritten, ended) if e.flags & question.flags & LOOPS]
            hazards = [hazard for n, hazard in self._real if n < moments[0].hazards]
            if hazards and self._may_assume_defined():
                facts.append(self._none_of(hazards, self.rewritten))
            self._terms.spend(len(hazards) + moments[0].exits >> 2)
            return self._terms.term(ALL, BOOL, facts)

        return assumed

    def _may_assume_defined(self) -> bool:
        """Anything would follow from that, if OLD were defined for no input."""
        if self._is_ever_defined is None:
            defined = self._none_of([hazard for _, hazard in self._real], lambda term: term)
            self._is_ever_defined = self._equality.is_possible(defined)
        return self._is_ever_defined

    def _none_of(self, hazards: Sequence[Hazard], rewrite: Callable[[Term], Term]) -> Term:
        terms = self._terms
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
            goals = [(old.term.args[0], guard, self._terms.true), *operands]
            if are_alike(old.term.args, new.term.args) and self.hold(goals, moments):
                self._set(new.term, self.rewritten(old.term))
                free.remove(old)
                return
            self._forget(mark)

    def _match_loop(self, free: list[Loop], new: Loop) -> None:
        """The matcher's partner is tried first. One that explains all values beats any other."""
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
        true, starts, ends = self._terms.true, (old.start, new.start), (old.end, new.end)
        if not self.hold([(old.guard, new.guard, true)], starts):
            return None
        ours, theirs = (
            [c for c in loop.carried if c.symbol in self._needed] for loop in (new, old)
        )
        sides = {
            c.symbol: is_new for found, is_new in ((ours, True), (theirs, False)) for c in found
        }

        def split(
            members: list[Carried], at: int, guard: Term, moments: Moments
        ) -> list[list[Carried]]:
            """Into those that have one value. A group that has both sides looks for no more."""
            by_term: dict[Term, list[Carried]] = {}
            for member in members:
                by_term.setdefault(self.rewritten(member[at]), []).append(member)
            groups: list[list[Carried]] = []
            for value, group in by_term.items():
                kinds = {sides.get(member.symbol) for member in group}
                joins = partial(self._joins, value, True in kinds, guard, moments)
                others = [] if {True, False} <= kinds else groups
                if found := next((other for other in others if joins(other[0][at])), None):
                    found += group
                else:
                    groups.append(group)
            return groups

        # Each class has its first value as a member, which assumes that it does not change.
        started = split([*ours, *theirs], 1, new.guard, starts)
        classes = [[Carried(*[group[0].first] * 3), *group] for group in started]
        mark = len(self._trail)
        while True:
            for leader, *members in classes:
                for member in members:
                    self._set(member.symbol, self.rewritten(leader.symbol))
            self.partners[new] = old
            self._trail.append(new)
            self._match(old, new)
            refined = [part for group in classes for part in split(group, 2, new.again, ends)]
            if len(refined) == len(classes):
                break
            classes = refined
            self._forget(mark)
        if not self.hold([(old.again, new.again, true)], ends):
            return None
        return sum(all(sides.get(member.symbol, False) for member in group) for group in classes)

    def _joins(
        self, value: Term, is_new: bool, guard: Term, moments: Moments, leader: Term
    ) -> bool:
        """Whether a leader may stand for a value. Only OLD's may be more undefined than that."""
        goals = [(value, leader, guard), *[(leader, value, guard)] * is_new]
        return value.width == leader.width and self.hold(goals, moments, is_guess=True)

    def ends_together(self) -> bool:
        """Whether each loop without a partner ends, because it counts towards a limit."""
        paired = {*self.partners, *self.partners.values()}
        return all(
            self._ends(loop)
            for run in self._runs
            for loop in loops_of(run.body)
            if loop not in paired
        )

    def _ends(self, loop: Loop) -> bool:
        """A counter that moves by one takes every value, and at one of them the loop stops."""
        terms, again = self._terms, loop.again
        for symbol, _, following in loop.carried:
            if symbol.width > 0 and symbol in self._needed:
                step = terms.add(terms.under(again, following), symbol, -1)
                sign = 1 << symbol.width - 1
                limits = (sign - 1, -1) if step.data == 1 else (sign, 0)
                if step.op == CONSTANT and step.data in (1, 2 * sign - 1):
                    at = (
                        terms.compare(EQUAL, symbol, terms.constant(symbol.width, n))
                        for n in limits
                    )
                    if any(
                        self._equality.is_impossible(terms.both(again, a), lambda _: terms.true)
                        for a in at
                    ):
                        return True
        return again is terms.false

    def adds_no_hazard(self) -> bool:
        """Whether OLD has a hazard wherever NEW has one. Within a loop, by the end of that turn."""
        terms, rewrite = self._terms, self.rewritten
        guards: dict[Term, list[tuple[int, Term]]] = {}
        for n, hazard in enumerate(self._old.hazards):
            guards.setdefault(rewrite(hazard.condition), []).append((n, rewrite(hazard.guard)))
        open_: dict[Moments, dict[tuple[Term, Term], None]] = {}
        for guard, condition, loop, moment in self._new.hazards:
            while loop not in self.partners and loop.parent:
                loop = loop.parent
            end, guard, condition = self.partners[loop].end, rewrite(guard), rewrite(condition)
            alike = [g for n, g in guards.get(condition, ()) if n < end.hazards]
            terms.spend(len(alike) >> 3)
            if guard not in alike and not terms.implies(
                terms.both(guard, condition), terms.any_of(alike)
            ):
                open_.setdefault((end, Moment(0, moment.exits)), {})[guard, condition] = None
        for moments, found in open_.items():
            kinds = {_kind(condition) for _, condition in found}
            olds = self._old.hazards[: moments[0].hazards]
            excuses = [h for h in olds if _is_real(h) or _kind(h.condition) in kinds]
            any_new = terms.term(ANY, BOOL, [terms.term(ALL, BOOL, pair) for pair in found])
            question = terms.term(ALL, BOOL, (any_new, self._none_of(excuses, rewrite)))
            if not self._equality.is_impossible(question, self._assumed(moments)):
                return False
        return True


def loops_of(body: Loop) -> Iterator[Loop]:
    """All the loops inside one."""
    for item in body.inside:
        if isinstance(item, Loop):
            yield item
            yield from loops_of(item)


def _is_real(hazard: Hazard) -> bool:
    """Whether its condition says something about values, and is no unknown function."""
    return hazard.condition.op in (IF, CONSTANT) or hazard.condition.op in INTERPRETED


def _kind(condition: Term) -> object:
    return condition.op, condition.data
