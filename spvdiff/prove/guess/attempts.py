"""The ways in which to read two programs, in the order in which they are worth trying."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from spvdiff.base.graphs import preorder
from spvdiff.prove.check.claims import Claim
from spvdiff.prove.check.runs import Reading, SymbolicRun
from spvdiff.prove.check.terms import CONSTANT, IF, UNPAIRED, Term
from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import BasicBlock, Compute, Program
from spvdiff.spirv.instruction import Instruction

_MOST_ITERATIONS = 64
_MOST_CASES = 2
_LONGER = 1.3  # times as long as its partner, from which a loop may be unrolled


class Attempt(NamedTuple):
    """How to read each side. With a `case`, the claim is proved where that holds and where not."""

    readings: tuple[Reading, Reading] = Reading(), Reading()
    case: Term | None = None


def further_attempts(
    programs: Sequence[Program], changed: Set[Instruction], claim: Claim
) -> Iterator[Attempt]:
    """What else to try, given the claim of the first attempt, which failed."""
    loose, stricter = _plain(programs, changed)
    plain = Reading(plain=loose), Reading(plain=stricter)
    if loose or stricter:
        yield Attempt(plain)
    if any(run.has_constant_count for run in claim.runs):
        for a, b in dict.fromkeys((plain, (Reading(), Reading()))):
            yield Attempt((_unrolling(a), _unrolling(b)))
    loops = [[block for block in program.blocks if block.loop_end] for program in programs]
    edited = {loop.label for program in programs for loop in _edited(program, changed)}
    if not all(loops) or not edited:
        return
    if len(loops[0]) != len(loops[1]):
        more, fewer = claim.runs if len(loops[0]) > len(loops[1]) else claim.runs[::-1]
        others = _tests_of_loops(fewer)
        cases = [test for test in _tests_of_loops(more) if test not in others]
        yield from (Attempt(plain, case) for case in cases[:_MOST_CASES])
    a, b = (plain[n]._replace(rotated=frozenset(x.position for x in loops[n])) for n in (0, 1))
    yield Attempt((a, b))
    # The side whose edited loops are shorter may have been unrolled by two in the other.
    old, new = (_innermost([x for x in some if x.label in edited]) for some in loops)
    before, after = _size(programs[0], old), _size(programs[1], new)
    if after > before * _LONGER:
        yield Attempt((a._replace(doubled=old), b))
    elif before > after * _LONGER:
        yield Attempt((a, b._replace(doubled=new)))


def _unrolling(reading: Reading) -> Reading:
    return reading._replace(most_iterations=_MOST_ITERATIONS)


def _plain(
    programs: Sequence[Program], changed: Set[Instruction]
) -> tuple[frozenset[Instruction], frozenset[Instruction]]:
    """OLD's instructions that leave a driver more freedom than NEW's, and NEW's stricter ones."""
    old, new = map(computations, programs)
    loose = []
    for operation in (op.UNSPECIFIED, op.RELAX):
        before, after = ([i for i, s in side if s.operation is operation] for side in (old, new))
        kept = {instruction.result for instruction in after}
        if len(before) > len(after):
            loose += [i for i in before if i in changed or i.result not in kept]
    precise = {i.result for i, s in old if s.mode.is_precise}
    stricter = [i for i, s in new if s.mode.is_precise and i.result not in precise]
    return frozenset(loose), frozenset(stricter)


def computations(program: Program) -> list[tuple[Instruction, Compute]]:
    """The operations of a program, each with the instruction that it stands for."""
    return [(s.origin, s) for s in program.statements() if isinstance(s, Compute) and s.origin]


def _edited(program: Program, changed: Set[Instruction]) -> list[BasicBlock]:
    """The loops that have changed code."""
    blocks = program.blocks
    positions = [b.position for b in blocks if not changed.isdisjoint(b.instructions)]
    loops = (block for block in blocks if block.loop_end)
    return [loop for loop in loops if any(loop.position <= at < loop.loop_end for at in positions)]


def _innermost(loops: list[BasicBlock]) -> frozenset[int]:
    positions = [loop.position for loop in loops]
    inner = (x for x in loops if not any(x.position < at < x.loop_end for at in positions))
    return frozenset(loop.position for loop in inner)


def _size(program: Program, loops: frozenset[int]) -> int:
    blocks = (block for at in loops for block in program.blocks[at : program.blocks[at].loop_end])
    return sum(len(block.statements) for block in blocks)


def _tests_of_loops(run: SymbolicRun) -> list[Term]:
    """The tests on the inputs that decide whether its loops are entered."""
    guards = [loop.guard for loop in run.body.nested()]
    nodes = preorder(guards, lambda node: node.args if node.op == IF else ())
    return [node for node in nodes if node.op not in (IF, CONSTANT) and not node.flags & UNPAIRED]
