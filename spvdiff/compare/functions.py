"""Comparing functions, using the freedom in the order of blocks, variables and phis.

A function is compared as one flat sequence, so a split or merged block costs only its branch and
label. Code that moved into a new function is kept as context the same way: the new function is
listed next to the one it came from, and the two are compared with the old one as a whole.
"""

from collections import Counter
from functools import cached_property
from itertools import groupby

from spvdiff.align.blocks import arrange, follow, is_worth_another_order, layouts_with_helpers
from spvdiff.analysis.cfg import structured_order
from spvdiff.compare.rows import Row, SequenceComparer, paired_rows, size
from spvdiff.compare.space import CommonSpace
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Function

_MOST_LAYOUTS = 4  # places that are tried for a function among its helpers, besides the last


class FunctionComparer:
    """Compares the functions of two modules into rows."""

    def __init__(
        self, space: CommonSpace, sequences: SequenceComparer, misplaced: set[Instruction]
    ) -> None:
        self._misplaced = misplaced
        self._sequences = sequences
        self._space = space

    @cached_property
    def _shared(self) -> dict[int, int]:
        return dict(zip(self._space.matched, self._space.matched, strict=True))

    def compare(self, pairs: list[tuple[Function, Function]]) -> dict[Function, list[Row]]:
        """Rows for each paired old function. A function listed inside another's rows has none."""
        paired = {function for pair in pairs for function in pair}
        old, new = self._space.old.functions, self._space.new.functions
        extracted = _helpers([f for f in new if f not in paired], [pair[0] for pair in pairs])
        inlined = _helpers([f for f in old if f not in paired], [pair[1] for pair in pairs])
        rows: dict[Function, list[Row]] = {}
        for before, after in pairs:
            rows[before] = self._alone(before, after)
            helpers = extracted.get(before) or inlined.get(after)
            if helpers and not self._misplaced:
                apart = size(rows[before]) + sum(len(f.instructions) for f in helpers)
                together = self._with_helpers(before, after, helpers, before in extracted)
                if size(together) < apart:
                    rows[before] = together
                    rows.update({function: [] for function in helpers})
        return rows

    def _alone(self, before: Function, after: Function) -> list[Row]:
        """Compare two functions, in the order of blocks that gives the fewest lines."""
        if self._misplaced and not self._misplaced.isdisjoint(
            before.instructions + after.instructions
        ):
            return self._as_written(before, after)
        if self._space.unchanged_functions.get(before) is after:
            return list(paired_rows(before.instructions, after.instructions, same=True))
        old, new = before.blocks, after.blocks
        if max(len(old), len(new)) > 2:
            old, new = arrange(old, new, self._shared, self._shared)
        rows = self._rows(before.in_order(old), after.in_order(new))
        if is_worth_another_order(size(rows), (old, new), (before.blocks, after.blocks)):
            structured = (f.in_order(structured_order(f)) for f in (before, after))
            return min(self._rows(*structured), rows, key=size)
        return rows

    def _as_written(self, before: Function, after: Function) -> list[Row]:
        """Compare two functions in their written order, because one breaks a layout rule."""
        rows = self._rows(before.instructions, after.instructions)
        return [
            row._replace(same=False) if row.same and self._is_reordered_switch(row) else row
            for row in rows
        ]

    def _is_reordered_switch(self, row: Row) -> bool:
        return row.sides[0].form.name == "OpSwitch" and not self._misplaced.isdisjoint(row.sides)

    def _with_helpers(
        self, before: Function, after: Function, helpers: list[Function], are_new: bool
    ) -> list[Row]:
        whole, rest = (before, after) if are_new else (after, before)
        places = {i.result: n for n, i in enumerate(whole.instructions) if i.result}
        helpers = sorted(
            helpers,
            key=lambda f: _median([places[i.result] for i in f.instructions if i.result in places]),
        )
        attempts = []
        for functions in layouts_with_helpers(rest, helpers, _MOST_LAYOUTS):
            blocks = [block for function in functions for block in function.blocks]
            joined = whole.in_order(follow(blocks, whole.blocks, self._shared))
            split = [i for function in functions for i in function.instructions]
            attempts.append(self._rows(joined, split) if are_new else self._rows(split, joined))
        return min(attempts, key=size)

    def _rows(self, old: list[Instruction], new: list[Instruction]) -> list[Row]:
        return self._sequences.compare(old, _in_old_order(old, new))


def _helpers(unpaired: list[Function], others: list[Function]) -> dict[Function, list[Function]]:
    """For functions of the other module, the unpaired functions that hold some of their results."""
    helpers: dict[Function, list[Function]] = {}
    if unpaired:
        homes = {i.result: other for other in others for i in other.instructions if i.result}
        for function in unpaired:
            shares = Counter(homes[i.result] for i in function.instructions if i.result in homes)
            if shares:
                helpers.setdefault(shares.most_common(1)[0][0], []).append(function)
    return helpers


def _median(places: list[int]) -> int:
    return sorted(places)[len(places) // 2]


def _in_old_order(old: list[Instruction], new: list[Instruction]) -> list[Instruction]:
    """Sort each unbroken run of variables, or of phis, into the old order."""
    old_places = {i.result: n for n, i in enumerate(old) if i.form.is_reorderable}
    if not old_places:
        return new
    lined_up = list(new)
    reorderable = [n for n, instruction in enumerate(new) if instruction.form.is_reorderable]
    for _, run in groupby(enumerate(reorderable), lambda e: (e[1] - e[0], new[e[1]].form.name)):
        places = [n for _, n in run]
        keys: dict[Instruction, int] = {}
        key = -1
        for n in places:
            key = keys[new[n]] = old_places.get(new[n].result, key)
        lined_up[places[0] : places[-1] + 1] = sorted(keys, key=keys.__getitem__)
    return lined_up
