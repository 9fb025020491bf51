"""Proving that NEW ends wherever OLD does, and has undefined behaviour only where OLD has."""

from spvdiff.prove.symbolic.algebra import EQUAL
from spvdiff.prove.symbolic.pairing import Moments, Pairing
from spvdiff.prove.symbolic.runs import Loop, Moment
from spvdiff.prove.symbolic.terms import ALL, ANY, BOOL, CONSTANT, Term


def end_together(pairing: Pairing) -> bool:
    """Whether each loop without a partner ends. Paired loops are known to end together."""
    paired = {*pairing.partners, *pairing.partners.values()}
    loops = (loop for run in pairing.runs for loop in run.body.nested())
    return all(loop in paired or _ends(pairing, loop) for loop in loops)


def _ends(pairing: Pairing, loop: Loop) -> bool:
    """Whether a loop surely ends.

    A counter that moves by one takes every value, so it is enough that one stops the loop.
    """
    terms, again = pairing.terms, loop.again
    for symbol, _, following in (carried for carried in loop.carried if carried.symbol.width > 0):
        step, sign = terms.add(terms.under(again, following), symbol, -1), 1 << symbol.width - 1
        limits = {1: (sign - 1, -1), 2 * sign - 1: (sign, 0)}
        for limit in limits.get(step.data, ()) if step.op == CONSTANT else ():
            is_there = terms.compare(EQUAL, symbol, terms.constant(symbol.width, limit))
            if pairing.equality.is_impossible(terms.both(again, is_there), lambda _: terms.true):
                return True
    return again is terms.false


def adds_no_hazard(pairing: Pairing) -> bool:
    """Whether OLD has a hazard wherever NEW has one. Within a loop, by the end of that turn."""
    terms = pairing.terms
    for moments, found in _unmatched_hazards(pairing).items():
        kinds = {(condition.op, condition.data) for _, condition in found}
        olds = pairing.runs[0].hazards[: moments[0].hazards]
        excuses = [h for h in olds if h.is_real or (h.condition.op, h.condition.data) in kinds]
        any_new = terms.term(ANY, BOOL, [terms.term(ALL, BOOL, pair) for pair in found])
        question = terms.term(ALL, BOOL, (any_new, pairing.none_of(excuses)))
        if not pairing.equality.is_impossible(question, pairing.assumed(moments)):
            return False
    return True


def _unmatched_hazards(pairing: Pairing) -> dict[Moments, dict[tuple[Term, Term], None]]:
    """The guards and conditions of NEW's hazards that OLD does not have as they are."""
    terms, rewrite, (old, new) = pairing.terms, pairing.rewritten, pairing.runs
    guards: dict[Term, list[tuple[int, Term]]] = {}
    for n, hazard in enumerate(old.hazards):
        guards.setdefault(rewrite(hazard.condition), []).append((n, rewrite(hazard.guard)))
    found: dict[Moments, dict[tuple[Term, Term], None]] = {}
    for guard, condition, loop, moment in new.hazards:
        while loop not in pairing.partners and loop.parent:
            loop = loop.parent
        end, guard, condition = pairing.partners[loop].end, rewrite(guard), rewrite(condition)
        alike = [g for n, g in guards.get(condition, ()) if n < end.hazards]
        terms.spend(len(alike) >> 3)
        if guard in alike or terms.implies(terms.both(guard, condition), terms.any_of(alike)):
            continue
        found.setdefault((end, Moment(0, moment.exits)), {})[guard, condition] = None
    return found
