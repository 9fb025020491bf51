"""The instructions whose place has changed.

One has **moved** if it is removed in one place and added, unchanged, in another. It is
**misplaced** if it breaks a layout rule on one side only, so that its order is no longer free.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from spvdiff.align.by_key import bucket, pair_in_order
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.analysis.layout_rules import Violation, function_violations, module_violations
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


class BrokenRule(NamedTuple):
    side: int
    rule: str
    instructions: list[Instruction]


def broken_rules(space: CommonSpace) -> list[BrokenRule]:
    violations: list[list[Violation]] = [[], []]
    if not _stands_still(space):
        violations = [module_violations(space.old), module_violations(space.new)]
    old, new = ({f.id: f for f in module.functions} for module in (space.old, space.new))
    for id_, function in old.items():
        if id_ in new and space.unchanged_functions.get(function) is not new[id_]:
            violations[OLD] += function_violations(function)
            violations[NEW] += function_violations(new[id_])
    for side, own, other in ((OLD, old, new), (NEW, new, old)):
        violations[side] += (
            v for id_, f in own.items() if id_ not in other for v in function_violations(f)
        )
    return [
        *_one_sided(OLD, violations[OLD], violations[NEW], space.new),
        *_one_sided(NEW, violations[NEW], violations[OLD], space.old),
    ]


def _stands_still(space: CommonSpace) -> bool:
    """Whether no rule outside the bodies of functions can be broken on one side only."""
    old, new = space.old, space.new
    is_code_last = bool(old.functions) and old.is_code_last
    has_bodies = all(function.blocks for function in old.functions + new.functions)
    return is_code_last and has_bodies and space.has_same_declarations


def _one_sided(
    side: int, own: list[Violation], other: list[Violation], other_module: Module
) -> Iterator[BrokenRule]:
    shared, also_broken = set(map(_key, other)), {violation.rule for violation in other}

    def is_news(violation: Violation) -> bool:
        """Whether a violation is this side's alone.

        If both sides break the rule, an instruction that only one has is just added or removed.
        """
        if violation.rule not in also_broken:
            return True
        ends = [i.result for i in (violation.instruction, violation.other) if i and i.result]
        return _key(violation) not in shared and all(id_ in other_module.ids for id_ in ends)

    for rule, violations in bucket((v.rule, v) for v in own if is_news(v)).items():
        # Either end of a violation may be the one that moved: take the ends that are fewer.
        first = list(dict.fromkeys(v.instruction for v in violations))
        second = list(dict.fromkeys(v.other or v.instruction for v in violations))
        yield BrokenRule(side, rule, second if len(second) < len(first) else first)


def _key(violation: Violation) -> Hashable:
    ends = filter(None, (violation.instruction, violation.other))
    return violation.rule, *(i.result or (i.form.name, i.ids[:1]) for i in ends)
