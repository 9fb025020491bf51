"""Proving that NEW ends wherever OLD does, and has undefined behaviour only where OLD has."""

from spvdiff.prove.check.induction import Knowledge, Moments, bears_on
from spvdiff.prove.check.memories import Memories
from spvdiff.prove.check.runs import Carried, Hazard, Moment, SymbolicLoop
from spvdiff.prove.check.terms import ALL, ANY, BOOL, CONSTANT, Term, are_defined


def loop_that_may_not_end(knowledge: Knowledge) -> SymbolicLoop | None:
    """A loop without a partner that is not known to end. Paired loops end together."""
    pairs = ((old, new) for new, old in knowledge.partners.items())
    paired = {loop for pair in pairs if knowledge.are_entered_alike(*pair) for loop in pair}
    loops = (loop for run in reversed(knowledge.runs) for loop in run.body.nested())
    return next(
        (loop for loop in loops if loop not in paired and not _ends(knowledge.terms, loop)), None
    )


def step_of(terms: Memories, loop: SymbolicLoop, carried: Carried) -> Term | None:
    """What an iteration adds to a carried value, if that is a defined number."""
    symbol, _, following = carried
    if symbol.width <= 0 or not are_defined((symbol, following)):
        return None
    return terms.add(terms.under(loop.again, following), symbol, -1)


def _ends(terms: Memories, loop: SymbolicLoop) -> bool:
    """Whether a loop surely ends.

    A counter that moves by one takes every value, so it is enough that one stops the loop.
    """
    again = loop.again
    for carried in loop.carried:
        symbol, step = carried.symbol, step_of(terms, loop, carried)
        if not step or step.op != CONSTANT:
            continue
        sign = 1 << symbol.width - 1
        limits = {1: (sign - 1, -1, sign - 2, -2), 2 * sign - 1: (sign, 0)}
        for limit in limits.get(step.bits, ()):
            at_the_limit = terms.substituted([again], {symbol: terms.constant(symbol.width, limit)})
            if at_the_limit[again] is terms.false:
                return True
    return again is terms.false


def added_hazard(knowledge: Knowledge) -> Hazard | None:
    """A hazard of NEW that OLD may not have. Within a loop, by the end of that iteration."""
    terms = knowledge.terms

    def are_excused(pairs: list[tuple[Term, Term]], moments: Moments) -> bool:
        any_new = terms.term(ANY, BOOL, [terms.term(ALL, BOOL, pair) for pair in pairs])
        kinds = {condition.head for _, condition in pairs}
        olds = knowledge.runs[0].hazards[: moments[0].hazards]
        excuses = [
            h for h in olds if (h.is_real and bears_on(h, any_new)) or h.condition.head in kinds
        ]
        question = terms.term(ALL, BOOL, (any_new, knowledge.none_of(excuses)))
        return knowledge.equality.is_impossible(question, knowledge.assumed(moments))

    for moments, unmatched in _unmatched_hazards(knowledge).items():
        if not are_excused([*unmatched], moments):
            refuted = knowledge.equality.refuted
            each = (h for pair, h in [*unmatched.items()][:8] if not are_excused([pair], moments))
            hazard = next(each, next(iter(unmatched.values())))
            knowledge.equality.refuted = refuted
            return hazard
    return None


def _unmatched_hazards(knowledge: Knowledge) -> dict[Moments, dict[tuple[Term, Term], Hazard]]:
    """NEW's hazards that OLD does not have as they are, by their guards and conditions."""
    terms, rewrite, (old, new) = knowledge.terms, knowledge.rewritten, knowledge.runs
    guards: dict[Term, list[tuple[int, Term]]] = {}
    for n, hazard in enumerate(old.hazards):
        guards.setdefault(rewrite(hazard.condition), []).append((n, rewrite(hazard.guard)))
    unmatched: dict[Moments, dict[tuple[Term, Term], Hazard]] = {}
    for hazard in new.hazards:
        loop = hazard.loop
        while loop not in knowledge.partners and loop.parent:
            loop = loop.parent
        end, guard, condition = (
            knowledge.partners[loop].end,
            rewrite(hazard.guard),
            rewrite(hazard.condition),
        )
        alike = [g for n, g in guards.get(condition, ()) if n < end.hazards]
        terms.spend(len(alike) >> 3)
        if guard not in alike and not terms.implies(
            terms.both(guard, condition), terms.any_of(alike)
        ):
            unmatched.setdefault((end, Moment(0, hazard.moment.exits)), {})[guard, condition] = (
                hazard
            )
    return unmatched
