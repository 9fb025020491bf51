"""The comparison of two modules, as data. Every view and the triage are projections of it."""

from collections.abc import Mapping
from functools import cached_property

from spvdiff.align.sequences import Budget
from spvdiff.compare.causes import Cause, find_causes
from spvdiff.compare.moves import find_moves, moved_past_debug_only
from spvdiff.compare.rows import Row
from spvdiff.compare.space import CommonSpace
from spvdiff.compare.units import module_rows
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.debug import debug_instructions
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module


class ModuleDiff:
    """`old` and `new` share one id space. Each of their instructions is in exactly one row."""

    def __init__(
        self,
        space: CommonSpace,
        rows: list[Row],
        moved: set[Instruction],
        debug: set[Row],
        *,
        is_identical: bool,
    ) -> None:
        self.space = space
        self.old, self.new = space.old, space.new
        self.rows = rows
        self.changed = [row for row in rows if not row.same]
        self.moved = moved  # of both sides
        self.debug = debug  # the changed rows that concern only debug information
        self.is_identical = is_identical  # in ids and order too

    @cached_property
    def causes(self) -> dict[Row, Cause]:
        return find_causes(self.changed, self.debug)

    @cached_property
    def verdict(self) -> Verdict:
        """At most `code`: whether the interface differs too is for `spvdiff.interface` to say."""
        has_new_schema = both_state_differently(self.old.header.schema, self.new.header.schema)
        if has_new_schema or not self.debug.issuperset(self.changed):
            return Verdict.CODE
        if self.changed:
            return Verdict.DEBUG
        return Verdict.IDENTICAL if self.is_identical else Verdict.EQUIVALENT

    def is_source_change(self, row: Row) -> bool:
        """Whether it is a change to embedded source, which reads best as a diff of its lines."""
        old, new, _ = row
        return bool(old and new and max(old.form.height, new.form.height) > 1 and row in self.debug)

    def caused_by(self, *causes: Cause) -> set[Row]:
        return {row for row, cause in self.causes.items() if cause in causes}


def compare_modules(
    old: Module, new: Module, new_to_old: Mapping[int, int], budget: Budget, *, ignore_debug: bool
) -> ModuleDiff:
    """With `ignore_debug`, changed debug information has no rows."""
    space = CommonSpace(old, new, new_to_old)
    rows, crossed = module_rows(space, budget)
    changed = [row for row in rows if not row.same]
    moves = find_moves(changed, space)
    # Changing places with nothing but debug instructions leaves the code as it was.
    shuffled = (crossed | moved_past_debug_only(moves, space)) & moves.keys()
    debug = debug_instructions(space.old) | debug_instructions(space.new) if changed else set()
    debug |= shuffled | {moves[i] for i in shuffled}
    debug_rows = {row for row in changed if debug.issuperset(row.sides)} if debug else set()
    if ignore_debug and debug_rows:
        rows = [
            Row(row.old, moves[row.old], True) if row.old and row.old in shuffled else row
            for row in rows
            if row.same or row not in debug_rows or row.old in shuffled
        ]
    moved = {*moves, *moves.values()}
    return ModuleDiff(space, rows, moved, debug_rows, is_identical=_are_identical(old, new))


def both_state_differently(old: object, new: object) -> bool:
    """For a field of the header, which text may leave out."""
    return old is not None and new is not None and old != new


def _are_identical(old: Module, new: Module) -> bool:
    if old.id_spellings and new.id_spellings and old.id_spellings != new.id_spellings:
        return False
    return len(old.instructions) == len(new.instructions) and all(
        (a.result, a.ids, a.form.key, a.form.parts) == (b.result, b.ids, b.form.key, b.form.parts)
        for a, b in zip(old.instructions, new.instructions, strict=True)
    )
