"""Rows: the two listings side by side, compared strictly, and the operands that differ in one."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, filterfalse, repeat
from operator import itemgetter
from typing import NamedTuple

from spvdiff.align.sequences import (
    Budget,
    Run,
    common_runs,
    common_runs_by,
    differences,
    gaps,
    index_pairs,
)
from spvdiff.compare.space import CommonSpace
from spvdiff.spirv.instruction import Instruction, forms_of


class Row(NamedTuple):
    """An instruction that is on one side, or on both: then either the same or changed."""

    old: Instruction | None
    new: Instruction | None
    same: bool = False

    @property
    def sides(self) -> list[Instruction]:
        return [side for side in (self.old, self.new) if side]


def paired_rows(old: list[Instruction], new: list[Instruction], *, same: bool) -> Iterator[Row]:
    """Make a row of each pair of instructions, without the cost of `Row`'s constructor."""
    return map(tuple.__new__, repeat(Row), zip(old, new, repeat(same), strict=False))


def changed_rows(rows: Sequence[Row]) -> list[Row]:
    return list(filterfalse(itemgetter(2), rows))


def size(rows: Sequence[Row]) -> int:
    """The number of `-` and `+` instructions."""
    return sum(2 if old and new else 1 for old, new, _ in changed_rows(rows))


class SequenceComparer:
    """Compares instruction sequences, whose order is fixed."""

    def __init__(self, space: CommonSpace, budget: Budget) -> None:
        self._keys = space.keys
        self._budget = budget

    def compare(self, old: list[Instruction], new: list[Instruction]) -> list[Row]:
        """Compare two sequences into rows.

        Code is aligned first, so that a line record never pulls it out of step.
        """
        if not any(form.is_debug for form in forms_of(chain(old, new))):
            return self._align(old, new)
        old_at, new_at = (
            [n for n, i in enumerate(side) if not i.form.is_debug] for side in (old, new)
        )
        code = common_runs(
            self._keys(old[n] for n in old_at),
            self._keys(new[n] for n in new_at),
            budget=self._budget,
        )
        runs = [Run(old_at[i], new_at[j], 1) for i, j in index_pairs(code)]
        return _fill(runs, old, new, self._align)

    def _align(self, old: list[Instruction], new: list[Instruction]) -> list[Row]:
        runs = common_runs_by(old, new, (self._keys, self._keys), self._budget)
        return _fill(runs, old, new, _pair_by_result)


def _pair_by_result(old: list[Instruction], new: list[Instruction]) -> list[Row]:
    """Set each changed instruction beside its new version. This affects only the layout."""
    if len(old) == len(new) == 1 and old[0].result and old[0].result == new[0].result:
        return [Row(old[0], new[0])]
    before, after = [i.result or i for i in old], [i.result or i for i in new]
    if set(before).isdisjoint(after):
        return _pair_by_target(old, new)
    runs = common_runs(before, after)
    return _fill(runs, old, new, _pair_by_target, same=False)


def _pair_by_target(old: list[Instruction], new: list[Instruction]) -> list[Row]:
    if any(all(i.result and not i.form.is_line for i in side) for side in (old, new)):
        return _unpaired(old, new)
    runs = common_runs(*(_unless_result(side, lambda i: i.ids[:1]) for side in (old, new)))
    return _fill(runs, old, new, _pair_by_opcode, same=False)


def _pair_by_opcode(old: list[Instruction], new: list[Instruction]) -> list[Row]:
    runs = common_runs(*(_unless_result(side, lambda _: None) for side in (old, new)))
    return _fill(runs, old, new, _unpaired, same=False)


def _unless_result(
    instructions: list[Instruction], detail: Callable[[Instruction], Hashable]
) -> list[Hashable]:
    """A key for each instruction. One with a result equals only itself, unless a line record."""
    return [
        i if i.result and not i.form.is_line else (i.form.operation, detail(i))
        for i in instructions
    ]


def _unpaired(old: list[Instruction], new: list[Instruction]) -> list[Row]:
    return [*map(Row, old, repeat(None)), *map(Row, repeat(None), new)]


def _fill(
    runs: list[Run],
    old: list[Instruction],
    new: list[Instruction],
    between: Callable[[list[Instruction], list[Instruction]], list[Row]],
    *,
    same: bool = True,
) -> list[Row]:
    """A row for each pair in the runs, and whatever `between` makes of the gaps."""
    rows: list[Row] = []
    for (left, right), run in zip(gaps(runs, len(old), len(new)), [*runs, None], strict=True):
        if left or right:
            compare = between if left and right else _unpaired
            rows += compare(old[left.start : left.stop], new[right.start : right.stop])
        if run:
            i, j, length = run
            rows += paired_rows(old[i : i + length], new[j : j + length], same=same)
    return rows


RESULT, OPCODE, FIRST_OPERAND = range(3)  # an instruction's fields; the type is an operand


class OperandDiff(NamedTuple):
    old: Instruction
    new: Instruction  # with any operands whose order is free in the old one's order
    differing: list[tuple[range, range]]  # fields of each; one range of a pair may be empty


def compare_operands(space: CommonSpace, old: Instruction, new: Instruction) -> OperandDiff:
    """Find the operands in which two instructions differ.

    An index that means another member differs, even if it reads the same.
    """
    steps = space.members.renumbered_steps(new) if space.members else []
    new = in_old_order(old, new)
    before, after = _fields(old), _fields(new)
    for step in steps:
        at = FIRST_OPERAND + step.at
        if before[at : at + 1] == [after[at]]:
            after[at] = step
    return OperandDiff(old, new, differences(before, after))


def in_old_order(old: Instruction, new: Instruction) -> Instruction:
    width = new.form.group_width
    if not width or width != old.form.group_width:
        return new
    places = {id_: n for n, id_ in enumerate(old.ids[width::width])}  # a phi's go by their block
    groups = [new.ids[n : n + width] for n in range(1, len(new.ids), width)]
    groups.sort(key=lambda group: places.get(group[-1], len(places)))
    ids = (new.ids[0], *(id_ for group in groups for id_ in group))
    return Instruction(new.form, new.result, ids, new.line)


def _fields(instruction: Instruction) -> list[Hashable]:
    form, ids = instruction.form, instruction.ids
    operands = [ids[part] if isinstance(part, int) else part.text for part in form.parts]
    return [instruction.result, form.name, *operands]
