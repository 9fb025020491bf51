"""Finding which loops and which effects of NEW's run are those of OLD's.

Carried values that start equal are assumed to stay equal, and assumptions are dropped until the
rest hold for the next iteration too.
"""

from collections.abc import Callable, Sequence
from operator import attrgetter

from spvdiff.base.graphs import postorder
from spvdiff.prove.check.claims import Claim
from spvdiff.prove.check.induction import EffectPair, Knowledge, LoopPair, Moments, Step
from spvdiff.prove.check.runs import Carried, Effect, Loop, Run
from spvdiff.prove.check.terms import UNPAIRED, Carrier, Term, are_defined
from spvdiff.prove.ir import operations as op


def cone(run: Run, roots: Sequence[Term]) -> list[Term]:
    """The terms that the roots rest on, in this iteration of a loop or an earlier one."""
    carried = {
        c.symbol: (c.first, c.following, loop.again)
        for loop in run.body.nested()
        for c in loop.carried
    }
    return postorder(roots, lambda term: carried.get(term, term.args))


def cones(claim: Claim) -> list[list[Term]]:
    """For each run, all the terms that a proof may ask about."""
    goals = [goal for some in (*claim.goals.values(), *claim.optional.values()) for goal in some]
    each = []
    for side, run in enumerate(claim.runs):
        roots = [goal[side] for goal in goals]
        roots += [term for hazard in run.hazards for term in hazard[:2]]
        roots += [term for trace in run.traces for term in (trace.guard, *trace.values)]
        each.append(
            cone(
                run,
                roots + [term for loop in run.body.nested() for term in (loop.guard, loop.again)],
            )
        )
    return each


class Pairing:
    """Tries pairs on a `Knowledge` of its own. `needed` has the terms that matter."""

    def __init__(self, knowledge: Knowledge, needed: set[Term]) -> None:
        self.knowledge = knowledge
        self._needed = needed
        self._terms = knowledge.terms
        self.steps = self._match(*(run.body for run in knowledge.runs))

    def _match(self, old: Loop, new: Loop) -> list[Step]:
        """Pair what lies directly inside two loops that are paired."""
        own = {item.term for item in new.inside if isinstance(item, Effect)}
        effects = {
            e.term: e for e in old.inside if isinstance(e, Effect) and e.term in self._needed
        }
        free: dict[object, list[Effect]] = {}
        for term, effect in effects.items():
            if term not in own:
                free.setdefault(term.data, []).append(effect)
        loops, steps = [item for item in old.inside if isinstance(item, Loop)], list[Step | None]()
        for item in new.inside:
            if isinstance(item, Loop):
                steps.append(self._match_loop(loops, item))
            elif item.term in self._needed and item.term not in effects:
                effects[item.term] = item
                steps.append(self._match_effect(free.get(item.term.data, []), item))
        return [step for step in steps if step]

    def _match_effect(self, free: list[Effect], new: Effect) -> Step | None:
        knowledge = self.knowledge
        for arg in new.term.args:
            knowledge.rewritten(arg)
        for old in free:
            mark = len(knowledge.trail)
            if knowledge.pair_effects(EffectPair(old, new)):
                free.remove(old)
                return EffectPair(old, new)
            knowledge.forget(mark)
        return None

    def _match_loop(self, free: list[Loop], new: Loop) -> Step | None:
        """Find the loop of OLD that pairs with one of NEW.

        The matcher's partner is tried first. One that explains all values beats any other.
        """
        knowledge, mark = self.knowledge, len(self.knowledge.trail)
        best: tuple[int, Loop, bool] | None = None
        for old in sorted(free, key=lambda old: old.header.label != new.header.label):
            starts = old.start, new.start
            is_entered_alike = knowledge.hold([(old.guard, new.guard, self._terms.true)], starts)
            for by_counter in (False, True) if is_entered_alike else ():
                if paired := self._induce(old, new, by_counter=by_counter):
                    if not paired[1]:
                        free.remove(old)
                        return paired[0]
                    if not best or paired[1] < best[0]:
                        best = paired[1], old, by_counter
                knowledge.forget(mark)
            knowledge.forget(mark)
        if best and (paired := self._induce(best[1], new, by_counter=best[2])):
            free.remove(best[1])
            return paired[0]
        knowledge.forget(mark)
        return None

    def _induce(self, old: Loop, new: Loop, *, by_counter: bool) -> tuple[LoopPair, int] | None:
        """Pair two loops, and count NEW's values that have no partner.

        With `by_counter`, each integer that moves in equal steps is defined by the iteration.
        """
        knowledge, starts, ends = self.knowledge, (old.start, new.start), (old.end, new.end)
        ours, theirs = (
            [c for c in loop.carried if c.symbol in self._needed or c is loop.carried[0]]
            for loop in (new, old)
        )
        linear = {
            c.symbol: form
            for loop in (new, old)
            for c in loop.carried[1:]
            if by_counter and (form := self._linear(loop, c, new))
        }
        if by_counter and not linear:
            return None
        is_new = {c.symbol: False for c in theirs} | {c.symbol: True for c in ours}
        members = [c for c in (*ours, *theirs) if c.symbol not in linear]
        started = self._split(members, attrgetter("first"), is_new, new.guard, starts)
        # Each class has its first value as a member, which assumes that it does not change.
        classes = [[Carried(*[group[0].first] * 3), *group] for group in started]
        mark = len(knowledge.trail)
        while True:
            definitions = {
                member.symbol: leader.symbol for leader, *rest in classes for member in rest
            }
            if new.carried[0].symbol in definitions:  # it is still taken for a constant
                classes = [
                    c
                    for group in classes
                    for c in self._without(group, new.carried[0], old.carried[0])
                ]
                continue
            knowledge.assume(old, new, definitions | linear)
            steps = self._match(old, new)
            refined = [
                g
                for c in classes
                for g in self._split(c, attrgetter("following"), is_new, new.again, ends)
            ]
            if len(refined) == len(classes):
                break
            classes = refined
            knowledge.forget(mark)
        if not knowledge.hold([(old.again, new.again, self._terms.true)], ends):
            return None
        unexplained = sum(all(is_new.get(member.symbol) for member in group) for group in classes)
        return LoopPair(old, new, definitions | linear, steps), unexplained

    def _without(self, group: list[Carried], *counters: Carried) -> list[list[Carried]]:
        """A class with the counters of iterations split off, which surely change."""
        rest = [member for member in group if member not in counters]
        return [group] if len(rest) == len(group) else [rest, [*counters]]

    def _linear(self, loop: Loop, carried: Carried, new: Loop) -> Term | None:
        """A carried integer in terms of NEW's iteration, if it moves by what the loop keeps."""
        terms, (symbol, first, following) = self._terms, carried
        if not 0 < symbol.width <= 64 or symbol not in self._needed or not are_defined(carried):
            return None
        step = terms.add(terms.under(loop.again, following), symbol, -1)
        inner = {each.serial for each in (loop, *loop.nested())}
        parts = postorder([step], lambda term: term.args if term.flags & UNPAIRED else ())
        if any(isinstance(part.data, Carrier) and part.data.loop in inner for part in parts):
            return None
        iteration = terms.resize(new.carried[0].symbol, symbol.width)
        return terms.add(first, terms.apply(op.MUL, symbol.width, (step, iteration)))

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
            by_term.setdefault(self.knowledge.rewritten(value_of(member)), []).append(member)
        groups: dict[Term, list[Carried]] = {}
        for value, group in by_term.items():
            sides = {is_new.get(member.symbol) for member in group}
            own = value_of(group[0])
            # One that has both sides needs no more partners.
            for leader, others in () if {True, False} <= sides else groups.items():
                theirs = value_of(others[0])
                goals = (
                    [(own, theirs, guard), (theirs, own, guard)]
                    if True in sides
                    else [(own, theirs, guard)]
                )
                if value.width == leader.width and self.knowledge.hold(
                    goals, moments, is_guess=True
                ):
                    others += group
                    break
            else:
                groups[value] = group
        return list(groups.values())
