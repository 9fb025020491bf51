"""The comparison of two modules, as data. Every view and the triage are projections of it."""

from functools import cached_property

from spvdiff.align.correspondence import Correspondence, MemberMaps
from spvdiff.align.sequences import Budget
from spvdiff.compare.causes import Cause, find_causes
from spvdiff.compare.moves import (
    BrokenRule,
    FunctionMove,
    Moves,
    broken_rules,
    find_moves,
    moved_past_debug_only,
    moves_between_functions,
)
from spvdiff.compare.rows import Row, changed_rows
from spvdiff.compare.source_lines import source_lines
from spvdiff.compare.space import CommonSpace, are_spelled_alike
from spvdiff.compare.text import JoinedSource, joined_sources
from spvdiff.compare.units import module_rows
from spvdiff.results.diff import SourceLine
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.debug import debug_instructions
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module


class ModuleDiff:
    """The comparison of two modules, as rows.

    `old` and `new` share one id space. Each of their instructions is in exactly one row.
    """

    def __init__(
        self,
        space: CommonSpace,
        rows: list[Row],
        moves: Moves,
        debug: set[Row],
        broken_rules: list[BrokenRule],
        *,
        is_identical: bool,
    ) -> None:
        self.space = space
        self.old, self.new = space.old, space.new
        self.rows = rows
        self.changed = changed_rows(rows)
        self.moves = moves
        self.moved = {*moves, *moves.values()}
        self.debug = debug  # the changed rows that concern only debug information
        self.broken_rules = broken_rules  # of layout, that only one side breaks
        self.is_identical = is_identical  # in ids and order too

    @cached_property
    def causes(self) -> dict[Row, Cause]:
        continuations = (row for source in self.joined_sources.values() for row in source.rest)
        causes = find_causes(self.changed, self.debug, self.space, continuations)
        misplaced = {i for broken in self.broken_rules for i in broken.instructions}
        return {row: cause for row, cause in causes.items() if misplaced.isdisjoint(row.sides)}

    @cached_property
    def joined_sources(self) -> dict[Row, JoinedSource]:
        if not self.debug:
            return {}
        return {source.first: source for source in joined_sources(self.old, self.new, self.changed)}

    @cached_property
    def source_lines(self) -> dict[Instruction, SourceLine]:
        """The file and line of each instruction of either side that has them."""
        return source_lines(self.old) | source_lines(self.new)

    @cached_property
    def moves_between_functions(self) -> list[FunctionMove]:
        return moves_between_functions(self.space, self.rows, self.moves)

    @cached_property
    def verdict(self) -> Verdict:
        """The verdict, up to `code`. `spvdiff.interface` decides if the interface differs."""
        has_new_schema = both_state_differently(self.old.header.schema, self.new.header.schema)
        if has_new_schema or self.broken_rules or not self.debug.issuperset(self.changed):
            return Verdict.CODE
        if self.changed:
            return Verdict.DEBUG
        return Verdict.IDENTICAL if self.is_identical else Verdict.EQUIVALENT

    def source_change(self, row: Row) -> tuple[Instruction, Instruction] | None:
        """The whole old and new source, if the row is a change to embedded source."""
        old, new, _ = row
        if row in self.joined_sources:
            return self.joined_sources[row].joined
        is_source = old and new and max(old.form.height, new.form.height) > 1 and row in self.debug
        return (old, new) if old and new and is_source else None

    def caused_by(self, *causes: Cause) -> set[Row]:
        return {row for row, cause in self.causes.items() if cause in causes}


def compare_modules(
    old: Module, new: Module, proposed: Correspondence, budget: Budget, *, ignore_debug: bool
) -> ModuleDiff:
    """Compare two modules strictly, under the proposed map of ids.

    With `ignore_debug`, changed debug information has no rows.
    """
    is_identical = _are_identical(old, new)

    def under(members: MemberMaps) -> ModuleDiff:
        space = CommonSpace(
            old, new, proposed.new_to_old, members, keeps_numbers=proposed.keeps_numbers
        )
        return _compare(space, budget, is_identical, ignore_debug)

    diff = under(proposed.members)
    members = diff.space.members
    if members and members.renumbered and not any(map(_is_struct, diff.changed)):
        # Members that only traded names are a change of debug information, if nothing else differs.
        by_index = under({})
        return by_index if by_index.verdict <= Verdict.DEBUG else diff
    return diff


def _is_struct(row: Row) -> bool:
    return row.sides[0].form.name == "OpTypeStruct"


def _compare(
    space: CommonSpace, budget: Budget, is_identical: bool, ignore_debug: bool
) -> ModuleDiff:
    broken = [] if is_identical else broken_rules(space)
    misplaced = {instruction for rule in broken for instruction in rule.instructions}
    rows, crossed = module_rows(space, budget, misplaced)
    changed = changed_rows(rows)
    moves = find_moves(changed, space)
    # Changing places with nothing but debug instructions leaves the code as it was.
    shuffled = (crossed | moved_past_debug_only(moves, space)) & moves.keys()
    shuffled -= {old for old, new in moves.items() if old in misplaced or new in misplaced}
    debug = _debug_among(changed, space)
    debug |= shuffled | {moves[i] for i in shuffled}
    debug -= misplaced | {
        i for pair in moves.items() if not misplaced.isdisjoint(pair) for i in pair
    }
    debug_rows = {row for row in changed if debug.issuperset(row.sides)} if debug else set()
    if ignore_debug and debug_rows:
        rows = [
            Row(row.old, moves[row.old], True) if row.old and row.old in shuffled else row
            for row in rows
            if row.same or row not in debug_rows or row.old in shuffled
        ]
    return ModuleDiff(space, rows, moves, debug_rows, broken, is_identical=is_identical)


def _debug_among(changed: list[Row], space: CommonSpace) -> set[Instruction]:
    """The debug instructions, found from the whole module only if a declaration may be one."""
    sides = [i for row in changed for i in row.sides]
    doubtful = [i for i in sides if i.result or not i.form.is_debug]
    if not doubtful or {*space.old.globals, *space.new.globals}.isdisjoint(doubtful):
        return {i for i in sides if i.form.is_debug}
    return debug_instructions(space.old) | debug_instructions(space.new)


def both_state_differently(old: object, new: object) -> bool:
    """Whether both sides state a field of the header, and give it different values."""
    return old is not None and new is not None and old != new


def _are_identical(old: Module, new: Module) -> bool:
    if old.id_spellings and new.id_spellings and old.id_spellings != new.id_spellings:
        return False
    return are_spelled_alike(old.instructions, new.instructions)
