"""Finding which loops and which effects of NEW's run are those of OLD's.

Carried values that start equal are assumed to stay equal, and assumptions are dropped until the
rest hold for the next iteration too.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.prove.check.claims import Claim
from spvdiff.prove.check.induction import EffectPair, Knowledge, LoopPair, Moments, Step
from spvdiff.prove.check.runs import Carried, Effect, SymbolicLoop, SymbolicRun
from spvdiff.prove.check.safety import step_of
from spvdiff.prove.check.terms import BOOL, CONSTANT, UNPAIRED, Carrier, Term, are_defined
from spvdiff.prove.guess.samples import SampleHints
from spvdiff.prove.ir import operations as op

_MOST_TRIES = 2  # for a partner of a carried value


def cone(run: SymbolicRun, roots: Sequence[Term]) -> list[Term]:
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
        roots += [term for loop in run.body.nested() for term in (loop.guard, loop.again)]
        each.append(cone(run, roots))
    return each


class _Way(NamedTuple):
    """How to pair two loops."""

    by_counter: bool = False  # each integer that moves in equal steps is defined by the iteration
    narrower: SymbolicLoop | None = None  # the one that is entered less often


class RunPairing:
    """Tries pairs on a `Knowledge` of its own. `needed` has the terms that matter."""

    def __init__(self, knowledge: Knowledge, samples: SampleHints, needed: set[Term]) -> None:
        self._samples = samples
        self.knowledge = knowledge
        self._needed = needed
        self._terms = knowledge.terms
        self.steps = self._match(*(run.body for run in knowledge.runs))

    def _match(self, old: SymbolicLoop, new: SymbolicLoop) -> list[Step]:
        """Pair what lies directly inside two loops that are paired."""
        own = {item.term for item in new.inside if isinstance(item, Effect)}
        effects = {
            e.term: e for e in old.inside if isinstance(e, Effect) and e.term in self._needed
        }
        free: dict[object, list[Effect]] = {}
        for term, effect in effects.items():
            if term not in own:
                free.setdefault(term.data, []).append(effect)
        loops, steps = (
            [item for item in old.inside if isinstance(item, SymbolicLoop)],
            list[Step | None](),
        )
        for item in new.inside:
            if isinstance(item, SymbolicLoop):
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

    def _match_loop(self, free: list[SymbolicLoop], new: SymbolicLoop) -> Step | None:
        """Find the loop of OLD that pairs with one of NEW.

        The matcher's partner is tried first. One that explains all values beats any other.
        """
        knowledge, mark = self.knowledge, len(self.knowledge.trail)
        best: tuple[int, SymbolicLoop, _Way] | None = None
        in_step = set[SymbolicLoop]()  # whose counters all have partners as they are
        for old, way in self._ways(
            sorted(free, key=lambda x: x.header.label != new.header.label), new
        ):
            if way.by_counter and old in in_step:
                continue
            if pair := self._induce(old, new, way):
                alone = self._without_partner(pair)
                unexplained = sum(loop is new for loop, _ in alone)
                if not any(self._step(*each) for each in alone):
                    in_step.add(old)
                if not unexplained:
                    free.remove(old)
                    return pair
                if not way.narrower and (not best or unexplained < best[0]):
                    best = unexplained, old, way
            knowledge.forget(mark)
        if best and (pair := self._induce(best[1], new, best[2])):
            free.remove(best[1])
            return pair
        knowledge.forget(mark)
        return None

    def _ways(
        self, olds: list[SymbolicLoop], new: SymbolicLoop
    ) -> Iterator[tuple[SymbolicLoop, _Way]]:
        knowledge, others = self.knowledge, []
        for old in olds:
            if knowledge.are_entered_alike(old, new):
                yield from ((old, _Way(by_counter)) for by_counter in (False, True))
            else:
                others.append(old)
        for old in others[:1]:
            for narrower, wider in ((new, old), (old, new)):
                goal = self._terms.true, wider.guard, narrower.guard
                if knowledge.hold([goal], (old.start, new.start), is_guess=True):
                    yield old, _Way(narrower=narrower)

    def _induce(self, old: SymbolicLoop, new: SymbolicLoop, way: _Way) -> LoopPair | None:
        """Pair two loops, if they are then known to go on alike."""
        knowledge, mark = self.knowledge, len(self.knowledge.trail)
        loops = (old, new) if way.narrower is new else (new, old)  # the first defines the other
        linear = {
            c.symbol: form
            for loop in loops
            for c in loop.carried[1:]
            if way.by_counter and (form := self._linear(loop, c, new))
        }
        if way.by_counter and not linear:
            return None
        pair = self._by_classes(LoopPair(old, new, linear), loops)
        if way.narrower:
            return self._assumed(self._resting(pair, *loops), mark)
        if knowledge.go_on_alike(old, new):
            return pair
        return self._with_invariants(pair, mark)

    def _assumed(self, pair: LoopPair, mark: int) -> LoopPair | None:
        """Assume a pair in place of all since the mark, if the loops then go on alike."""
        self.knowledge.forget(mark)
        self.knowledge.assume(pair)
        pair = pair._replace(steps=self._match(pair.old, pair.new))
        return pair if self.knowledge.go_on_alike(pair.old, pair.new) else None

    def _by_classes(self, pair: LoopPair, loops: tuple[SymbolicLoop, SymbolicLoop]) -> LoopPair:
        """Add definitions for the values that are equal, and assume the pair."""
        knowledge, old, new = self.knowledge, pair.old, pair.new
        counters = [loop.carried[0] for loop in loops]
        members = [
            c for loop in loops for c in self._wanted(loop) if c.symbol not in pair.definitions
        ]
        is_new = {c.symbol: loop is new for loop in loops for c in loop.carried}
        guard, again = (new.guard, new.again) if loops[0] is old else (old.guard, old.again)
        started = self._split(members, attrgetter("first"), is_new, guard, (old.start, new.start))
        # Each class has its first value as a member, which assumes that it does not change.
        kept = ([member for member in group if member not in counters] for group in started)
        classes = [counters, *([Carried(*[group[0].first] * 3), *group] for group in kept if group)]
        mark, ends = len(knowledge.trail), (old.end, new.end)
        while True:
            equal = {member.symbol: leader.symbol for leader, *rest in classes for member in rest}
            assumed = pair._replace(definitions={**equal, **pair.definitions})
            knowledge.assume(assumed)
            steps = self._match(old, new)
            following = attrgetter("following")
            refined = [g for c in classes for g in self._split(c, following, is_new, again, ends)]
            if len(refined) == len(classes):
                return assumed._replace(steps=steps)
            classes = refined
            knowledge.forget(mark)

    def _wanted(self, loop: SymbolicLoop) -> list[Carried]:
        return [c for c in loop.carried[1:] if c.symbol in self._needed]

    def _without_partner(self, pair: LoopPair) -> list[tuple[SymbolicLoop, Carried]]:
        """The values that no definition speaks of."""
        values = pair.definitions.values()
        explained = {*pair.definitions, *values, *(arg for value in values for arg in value.args)}
        carried = ((loop, c) for loop in (pair.old, pair.new) for c in self._wanted(loop))
        return [(loop, c) for loop, c in carried if c.symbol not in explained]

    def _resting(self, pair: LoopPair, wider: SymbolicLoop, narrower: SymbolicLoop) -> LoopPair:
        """Let the narrower loop define the values that the wider keeps where it runs alone."""
        terms, definitions = self._terms, dict(pair.definitions)
        is_alone = terms.both(wider.again, terms.negate(narrower.guard))
        moments = pair.old.end, pair.new.end
        leaders = {c.symbol: c for c in wider.carried}
        for own in narrower.carried:
            if not (leader := leaders.get(definitions.get(own.symbol, own.symbol))):
                continue
            rests = leader.following, leader.symbol, is_alone
            if self.knowledge.hold([rests], moments, is_guess=True):
                del definitions[own.symbol]
                led = [symbol for symbol, value in definitions.items() if value is leader.symbol]
                value = terms.select(narrower.guard, own.symbol, leader.first)
                definitions |= dict.fromkeys((leader.symbol, *led), value)
        return pair._replace(definitions=definitions)

    def _with_invariants(self, pair: LoopPair, mark: int) -> LoopPair | None:
        """Add that counters never pass their first values, as far as that stays true."""
        terms, knowledge, old, new = self._terms, self.knowledge, pair.old, pair.new
        facts = self._bounds(old) | self._bounds(new)
        again = terms.both(old.again, new.again)
        holds = partial(knowledge.hold, moments=(old.end, new.end), is_guess=True)
        while facts:
            pair = pair._replace(invariants=[*facts])
            knowledge.forget(mark)
            knowledge.assume(pair)
            facts = {now: then for now, then in facts.items() if holds([(terms.true, then, again)])}
            if len(facts) == len(pair.invariants):
                return self._assumed(pair, mark)
        return None

    def _bounds(self, loop: SymbolicLoop) -> dict[Term, Term]:
        """That each counter has not wrapped around, with what that says of the next iteration."""
        terms, facts = self._terms, {}
        for carried in self._wanted(loop):
            step = self._step(loop, carried)
            if not step or step.op != CONSTANT:
                continue
            symbol, first, following = carried
            is_falling = step.bits >> step.width - 1
            pairs = [(first, x) if is_falling else (x, first) for x in (symbol, following)]
            for less in (op.SLT, op.ULT):
                now, then = (terms.apply(less, BOOL, pair) for pair in pairs)
                facts[terms.negate(now)] = terms.negate(then)
        return facts

    def _step(self, loop: SymbolicLoop, carried: Carried) -> Term | None:
        """What each iteration adds to a carried integer, if that is always the same."""
        symbol = carried.symbol
        if symbol.width > 64 or symbol not in self._needed or not are_defined([carried.first]):
            return None
        if not (step := step_of(self._terms, loop, carried)):
            return None
        inner = {each.serial for each in (loop, *loop.nested())}
        parts = postorder([step], lambda term: term.args if term.flags & UNPAIRED else ())
        is_carried = any(isinstance(x.data, Carrier) and x.data.loop in inner for x in parts)
        return None if is_carried else step

    def _linear(self, loop: SymbolicLoop, carried: Carried, new: SymbolicLoop) -> Term | None:
        """A carried integer in terms of NEW's iteration, if it moves in equal steps."""
        if not (step := self._step(loop, carried)):
            return None
        terms = self._terms
        iteration = terms.resize(new.carried[0].symbol, step.width)
        return terms.add(carried.first, terms.apply(op.MUL, step.width, (step, iteration)))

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
            leaders = [] if {True, False} <= sides else self._samples.most_like(value, groups)
            for leader in leaders[:_MOST_TRIES]:
                theirs = value_of(groups[leader][0])
                goals = [(own, theirs, guard)]
                if True in sides:
                    goals.append((theirs, own, guard))
                if self.knowledge.hold(goals, moments, is_guess=True):
                    groups[leader] += group
                    break
            else:
                groups[value] = group
        return list(groups.values())
