"""Proving that two runs have the same results: exactly, or else as if floats were real numbers."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.prove.symbolic.algebra import Signature
from spvdiff.prove.symbolic.equality import Equality, Goal
from spvdiff.prove.symbolic.memories import Memories
from spvdiff.prove.symbolic.pairing import Pairing
from spvdiff.prove.symbolic.reals import REGROUPED, Reals
from spvdiff.prove.symbolic.runs import Run
from spvdiff.prove.symbolic.safety import adds_no_hazard, end_together
from spvdiff.prove.symbolic.terms import CONSTANT, Term


class Claim(NamedTuple):
    """Two runs, and the goals that must hold at their end."""

    runs: tuple[Run, Run]
    goals: list[Goal]
    optional: dict[int, list[Goal]]  # for each variable that is no result, that it ends up equal
    variables: set[int]  # those, and the ones that are results


class Proved(NamedTuple):
    claim: Claim
    pairing: Pairing
    rewrites: frozenset[str]  # of float arithmetic, that it took


class Failure(NamedTuple):
    reason: str
    question: Term | None = None  # a condition on the inputs, under which the results may differ
    was_tried: bool = False  # whether the proof itself failed, and not what it presupposes


def prove_claim(
    terms: Memories, equality: Equality, claim: Claim, *, as_reals: bool
) -> Proved | Failure:
    cones = [cone(run, _roots(claim, side)) for side, run in enumerate(claim.runs)]
    needed = {*cones[0], *cones[1]}
    reals = None
    if as_reals:
        if not any(type(term.data) is Signature and not term.data.mode for term in needed):
            return Failure("")
        reals = Reals(terms, (term for term in needed if term.op == CONSTANT))
    pairing = Pairing(terms, equality, claim.runs, needed, reals.rebuild if reals else None)
    if not pairing.hold(claim.goals, (claim.runs[0].now, claim.runs[1].now)):
        return Failure("", equality.refuted)
    if not end_together(pairing):
        return Failure("a loop that only one side has may not end")
    if not adds_no_hazard(pairing):
        return Failure(
            "NEW may be undefined, or write to memory, where OLD does not", equality.refuted
        )
    return Proved(claim, pairing, _rewrites(reals, cones) if reals else frozenset())


def _roots(claim: Claim, side: int) -> list[Term]:
    """All the terms of one run that the proof may ask about."""
    run = claim.runs[side]
    goals = [*claim.goals, *(goal for goals in claim.optional.values() for goal in goals)]
    roots = [goal[side] for goal in goals]
    roots += [term for hazard in run.hazards for term in hazard[:2]]
    roots += [term for trace in run.traces for term in (trace.guard, *trace.values)]
    return roots + [term for loop in run.body.nested() for term in (loop.guard, loop.again)]


def cone(run: Run, roots: Sequence[Term]) -> list[Term]:
    """The terms that the roots rest on, in this turn of a loop or an earlier one."""
    carried = {
        c.symbol: (c.first, c.following, loop.again)
        for loop in run.body.nested()
        for c in loop.carried
    }
    return postorder(roots, lambda term: carried.get(term, term.args))


def _rewrites(reals: Reals, cones: Iterable[list[Term]]) -> frozenset[str]:
    """The float rewrites that a proof rests on: those that were made on one side only."""
    old, new = (dict(reals.rewrites[t] for t in terms if t in reals.rewrites) for terms in cones)
    both = old | new
    return frozenset().union(
        *(both[made] for made in old.keys() ^ new.keys() or both)
    ) or frozenset([REGROUPED])
