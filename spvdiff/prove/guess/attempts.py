"""The ways in which to read two programs, in the order in which they are worth trying."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from spvdiff.prove.check.claims import Claim
from spvdiff.prove.check.runs import Loop, Reading, Run
from spvdiff.prove.check.terms import BOOL, CONSTANT, IF, UNPAIRED, Term
from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import Block, Compute, Program
from spvdiff.spirv.instruction import Instruction

_MOST_ITERATIONS = 64
_MOST_CASES = 2


class Attempt(NamedTuple):
    """How to read each side. With a `case`, the claim is proved where that holds and where not."""

    readings: tuple[Reading, Reading] = Reading(), Reading()
    case: Term | None = None


def further_attempts(
    programs: Sequence[Program], changed: Set[Instruction], claim: Claim
) -> Iterator[Attempt]:
    """What else to try, given the claim of the first attempt, which failed."""
    plain = _plain(programs, changed)
    bases = [(Reading(plain=plain[0]), Reading(plain=plain[1]))] if any(plain) else []
    yield from map(Attempt, bases)
    bases.append((Reading(), Reading()))
    old, new = ([b for b in program.blocks if b.loop_end] for program in programs)
    if not old and not new:
        return
    if any(run.has_constant_count for run in claim.runs):
        for a, b in bases:
            yield Attempt(
                (
                    a._replace(most_iterations=_MOST_ITERATIONS),
                    b._replace(most_iterations=_MOST_ITERATIONS),
                )
            )
    a, b = bases[0]
    edited = [
        _edited(program, loops, changed)
        for program, loops in zip(programs, (old, new), strict=True)
    ]
    if not old or not new or not any(edited):
        return
    if len(new) != len(old):
        more = claim.runs[len(new) > len(old)]
        for case in _invariant_tests(more, claim.runs[len(new) <= len(old)])[:_MOST_CASES]:
            yield Attempt((a, b), case)
    a, b = (
        r._replace(rotated=frozenset(x.position for x in loops))
        for r, loops in ((a, old), (b, new))
    )
    yield Attempt((a, b))
    # The side whose edited loops are shorter may have been unrolled by two in the other.
    labels = {block.label for some in edited for block in some}
    doubled = [_innermost([x for x in loops if x.label in labels]) for loops in (old, new)]
    sizes = [
        sum(len(b.statements) for at in some for b in p.blocks[at : p.blocks[at].loop_end])
        for p, some in zip(programs, doubled, strict=True)
    ]
    if sizes[1] > sizes[0] * 1.3:
        yield Attempt((a._replace(doubled=doubled[0]), b))
    elif sizes[0] > sizes[1] * 1.3:
        yield Attempt((a, b._replace(doubled=doubled[1])))


def _plain(
    programs: Sequence[Program], changed: Set[Instruction]
) -> tuple[frozenset[Instruction | None], ...]:
    """OLD's instructions that leave a driver more freedom than NEW's, and NEW's stricter ones."""
    old, new = (
        [s for s in program.statements() if isinstance(s, Compute) and s.origin]
        for program in programs
    )
    loose = []
    for operation in (op.UNSPECIFIED, op.RELAX):
        before, after = (
            [s.origin for s in side if s.operation is operation] for side in (old, new)
        )
        kept = {origin.result for origin in after if origin}
        if len(before) > len(after):
            loose += [
                i for i in before if i and (not after or i in changed or i.result not in kept)
            ]
    precise = {s.origin.result for s in old if s.mode.is_precise and s.origin}
    stricter = [
        s.origin for s in new if s.mode.is_precise and s.origin and s.origin.result not in precise
    ]
    return frozenset(loose), frozenset(stricter)


def _edited(program: Program, loops: list[Block], changed: Set[Instruction]) -> list[Block]:
    """The loops that have changed code."""
    positions = [
        block.position for block in program.blocks if not changed.isdisjoint(block.instructions)
    ]
    return [loop for loop in loops if any(loop.position <= at < loop.loop_end for at in positions)]


def _innermost(loops: list[Block]) -> frozenset[int]:
    return frozenset(
        a.position for a in loops if not any(a.position < b.position < a.loop_end for b in loops)
    )


def _invariant_tests(more: Run, fewer: Run) -> list[Term]:
    """Tests that choose between the loops of one run, and that no loop of the other is under."""

    def tests(loops: Iterator[Loop]) -> dict[Term, None]:
        nodes = [loop.guard for loop in loops]
        for node in nodes:
            nodes += [arg for arg in node.args if arg not in nodes] if node.op == IF else []
        return {
            n: None
            for n in nodes
            if n.width == BOOL and n.op not in (IF, CONSTANT) and not n.flags & UNPAIRED
        }

    others = tests(fewer.body.nested())
    return [test for test in tests(more.body.nested()) if test not in others]
