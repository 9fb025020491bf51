"""Finding the instructions that are removed in one place and added, unchanged, in another."""

from typing import NamedTuple

from spvdiff.align.by_key import bucket, pair_in_order
from spvdiff.compare.rows import Row
from spvdiff.compare.space import CommonSpace
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module

Moves = dict[Instruction, Instruction]  # old to new


def find_moves(changed: list[Row], space: CommonSpace) -> Moves:
    """Pair each removed instruction with an equal added one.

    A bare `OpReturn` is too plain to have moved.
    """
    new = [row.new for row in changed if row.new and not row.new.form.is_line]
    results = {i.result for i in new}
    old = [i for i, _, _ in changed if i and (i.result or i.ids) and i.result in results]
    results = {i.result for i in old}
    new = [i for i in new if i.result in results]
    keyed = (zip(space.keys(side), side, strict=True) for side in (new, old))
    return {before: after for after, before in pair_in_order(*keyed)}


class FunctionMove(NamedTuple):
    """Code that was in one function and is now in another, changed or not."""

    source: int
    target: int
    instructions: list[tuple[Instruction, Instruction]]


def moves_between_functions(
    space: CommonSpace, rows: list[Row], moves: Moves
) -> list[FunctionMove]:
    old, new = space.old.functions, space.new.functions
    if not moves and {f.id for f in old} == {f.id for f in new}:
        return []
    homes = {i: f.id for f in old + new for i in f.instructions if not i.form.is_debug}
    pairs = [*((a, b) for a, b, same in rows if a and b and (same or a.result)), *moves.items()]
    crossing = ((homes.get(a, 0), homes.get(b, 0), (a, b)) for a, b in pairs if a.ids)
    by_ends = bucket(((a, b), pair) for a, b, pair in crossing if a and b and a != b)
    return [FunctionMove(*ends, moved) for ends, moved in by_ends.items() if len(moved) > 1]


def moved_past_debug_only(moves: Moves, space: CommonSpace) -> set[Instruction]:
    """The moved variables and phis that are still at the start of the same block."""
    reorderable = [old for old in moves if old.form.is_reorderable]
    if not reorderable:
        return set()
    before, after = _leading(space.old), _leading(space.new)
    return {old for old in reorderable if old in before and before[old] == after.get(moves[old])}


def _leading(module: Module) -> dict[Instruction, int]:
    """The block of each variable and phi that comes before the block's other code."""
    blocks = {}
    for function in module.functions:
        for label, instructions in function.blocks:
            for instruction in instructions[1:]:
                if instruction.form.is_reorderable:
                    blocks[instruction] = label
                elif not instruction.form.is_debug:
                    break
    return blocks
