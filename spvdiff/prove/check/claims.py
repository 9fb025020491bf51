"""The claim that two programs do the same, and the check of a proof of it."""

from collections.abc import Container, Hashable, Sequence
from typing import NamedTuple

from spvdiff.prove.check.cells import local_variables
from spvdiff.prove.check.equality import Equality, Goal
from spvdiff.prove.check.induction import Knowledge, Step
from spvdiff.prove.check.memories import Memories
from spvdiff.prove.check.reals import Reals
from spvdiff.prove.check.runs import (
    INVOCATIONS,
    WORLD,
    Hazard,
    Reading,
    State,
    SymbolicLoop,
    SymbolicRun,
)
from spvdiff.prove.check.safety import added_hazard, loop_that_may_not_end
from spvdiff.prove.check.statements import memory_of
from spvdiff.prove.check.terms import BOOL, MEMORY, UNPAIRED, Term, are_alike, are_defined, width_of
from spvdiff.prove.check.walker import walk
from spvdiff.prove.ir.code import DEVICE, OUTPUTS, Program, Region, Storage

_SHARED = (Storage.BUFFER, Storage.WORKGROUP, Storage.SHARED_OUTPUT, Storage.IMAGE)
ENDING = "ending"  # the key of the goals that both end in the same way


class Claim(NamedTuple):
    """Two runs, and the goals that must hold at their end, by what they are about."""

    runs: tuple[SymbolicRun, SymbolicRun]
    goals: dict[Hashable, list[Goal]]
    optional: dict[
        Region, list[Goal]
    ]  # for each variable that nothing reads, that it ends up equal


class Refusal(NamedTuple):
    """Why a proof was not accepted. With nothing set, a step or a goal does not hold."""

    loop: SymbolicLoop | None = None  # that may not end
    hazard: Hazard | None = None  # that only NEW has


def claim_about(
    terms: Memories,
    programs: Sequence[Program],
    visible: Container[Region],
    readings: Sequence[Reading],
    case: Term,
) -> Claim:
    """The claim that two programs agree on their effects, their memories and their results.

    Of the local variables, those that are `visible` are results. The claim is only about the
    inputs on which `case` holds, which must not depend on either run.
    """
    assert case.width == BOOL and not case.flags & UNPAIRED and are_defined([case])
    variables = {
        s.address.variable for program in programs for s in program.statements() if s.address
    }
    shared = sorted({DEVICE, *(memory_of(v) for v in variables if v.storage in _SHARED)}, key=repr)
    old, new = (walk(terms, programs[n], shared, readings[n], case, is_old=not n) for n in (0, 1))
    local = [local_variables(program) for program in programs]

    def final(state: State, key: Hashable, side: int) -> Sequence[Term]:
        """What a variable holds at the end. One that a program never names is as it was."""
        if key in state.variables or not isinstance(key, tuple) or key not in local[1 - side]:
            return state.variables.get(key, ())
        widths = [*map(width_of, local[1 - side][key])] or [MEMORY]
        return [terms.symbol(width, *key, n) for n, width in enumerate(widths)]

    def equal(before: State, after: State, key: Hashable) -> list[Goal]:
        a, b = final(before, key, 0), final(after, key, 1)
        if not are_alike(a, b):
            return [(terms.true, terms.false, terms.true)]
        return [(x, y, after.guard) for x, y in zip(a, b, strict=True)]

    goals: dict[Hashable, list[Goal]] = {ENDING: []}
    optional: dict[Region, list[Goal]] = {}
    for before, after in ((old.stop, new.stop), (old.end, new.end)):
        guards = [state.guard if state else terms.false for state in (before, after)]
        goals[ENDING].append((guards[0], guards[1], terms.true))
    if old.stop and new.stop:
        goals[ENDING] += equal(old.stop, new.stop, WORLD)
    if old.end and new.end:
        results = [("result", key) for program in programs for key in program.results]
        seen = [region for region in (*local[0], *local[1]) if region in visible]
        for key in dict.fromkeys((WORLD, INVOCATIONS, *shared, OUTPUTS, *results, *seen)):
            goals[key] = equal(old.end, new.end, key)
        loads = (s.address for s in programs[1].statements() if s.address and s.results)
        unread = local[1].keys() - {address.variable.region for address in loads} - goals.keys()
        kept = unread & old.end.variables.keys() & new.end.variables.keys()
        optional = {r: equal(old.end, new.end, r) for r in local[1] if r in kept}
    return Claim((old, new), goals, optional)


def check(
    terms: Memories, equality: Equality, claim: Claim, steps: Sequence[Step], reals: Reals | None
) -> Knowledge | Refusal:
    """Check a proof of a claim: exactly, or with `reals` as if floats were real numbers."""
    knowledge = Knowledge(terms, equality, claim.runs, reals.rebuild if reals else None)
    old, new = claim.runs
    goals = [goal for some in claim.goals.values() for goal in some]
    if not knowledge.check(steps, old.body, new.body) or not knowledge.hold(
        goals, (old.now, new.now)
    ):
        return Refusal()
    if loop := loop_that_may_not_end(knowledge):
        return Refusal(loop=loop)
    if hazard := added_hazard(knowledge):
        return Refusal(hazard=hazard)
    return knowledge
