"""Spelling out the rows that will be shown. A long unchanged stretch is only counted."""

from collections.abc import Container, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

from spvdiff.align.correspondence import NEW, OLD
from spvdiff.base.options import WHOLE_LISTING, Options
from spvdiff.base.text import escape_bytes, has_controls
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row, compare_operands
from spvdiff.compare.text import TextDiff
from spvdiff.present.comments import Commenter
from spvdiff.present.hunks import HunkPlace, Stretch, with_context
from spvdiff.present.naming import common_names, function_names
from spvdiff.present.places import Cursor, Home, RowPosition, pass_over, step
from spvdiff.present.text import field_slices, text_diff_lines
from spvdiff.results.diff import Line, Mark, Role, defined_id
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.instruction import Form, Instruction
from spvdiff.spirv.names import Names
from spvdiff.spirv.sections import FUNCTIONS, section_of
from spvdiff.spirv.spelling import tokens, with_raw_strings

if TYPE_CHECKING:
    from spvdiff.present.statements.printer import HeadingPrinter


class Listing:
    """The rows of one pair of modules as lines."""

    def __init__(self, diff: ModuleDiff, options: Options, parting: Row | None = None) -> None:
        self._diff = diff
        self.parting = parting  # the row at which the runs part
        self._roles: dict[Form, tuple[Role, ...]] = {}
        self._options = options
        # Whether stretches with no change are shown too.
        self.is_whole = options.full or (options.context == WHOLE_LISTING and bool(diff.changed))

    @cached_property
    def names(self) -> Names:
        return Names() if self._options.raw_id else common_names(self._diff)

    @cached_property
    def _commenters(self) -> list[Commenter]:
        """The commenter of each side, or none if comments are off."""
        options, diff = self._options, self._diff
        if options.raw_id and not options.comment:
            return []
        friendly = common_names(diff) if options.raw_id else self.names
        return [Commenter(diff.space, side, self.names, friendly) for side in (diff.old, diff.new)]

    @cached_property
    def _crossings(self) -> dict[Instruction, str]:
        """What to say of an instruction that moved to another function."""
        names = self.function_names
        remarks: dict[Instruction, str] = {}
        for source, target, pairs in self._diff.moves_between_functions:
            for old, new in pairs:
                remarks |= {old: f"moved to {names[target]}", new: f"moved from {names[source]}"}
        return remarks

    @cached_property
    def function_names(self) -> dict[int, str]:
        return function_names(self._diff)

    def stretches(
        self, opening: Stretch, lines_before: tuple[int, int], hidden: Container[Row]
    ) -> Iterator[Stretch]:
        """The stretches to show, the first of them continuing `opening` if it starts the module.

        A hidden row ends a stretch, so that line numbers stay those of the whole listing.
        """
        rows = self._diff.rows
        stretch = opening
        if windows := self._windows(hidden, opening):
            old = Cursor(self._diff.old, lines_before[0])
            new = Cursor(self._diff.new, lines_before[1])
            joined = {} if self._options.full else self._diff.joined_sources
            done = 0
            for index in (n for window in windows for n in window if rows[n] not in hidden):
                # Joined source has more lines than its row, so what follows is numbered afresh.
                if index != done or (done and rows[done - 1] in joined):
                    yield stretch
                    pass_over(rows[done:index], old, new)
                    stretch = Stretch(old.lines, new.lines)
                self._add(stretch, rows[index], old, new)
                done = index + 1
        yield stretch

    def _windows(self, hidden: Container[Row], opening: Stretch) -> list[range]:
        rows, context = self._diff.rows, self._options.context
        if self.is_whole:
            return [range(len(rows))]
        shown = [
            n
            for n, row in enumerate(rows)
            if (not row.same or row is self.parting) and row not in hidden
        ]
        if any(line.mark != " " for line in opening.lines):
            shown.insert(0, -1)
        return with_context(shown, context, len(rows))

    def _add(self, stretch: Stretch, row: Row, old_at: Cursor, new_at: Cursor) -> None:
        position = step(row, old_at, new_at)
        source = None if row.same or self._options.full else self._diff.source_change(row)
        if source:
            self._add_source(stretch, *source, position.lines_before)
        else:
            is_context = row.same and row is not self.parting
            place = None if is_context else self._place(row, position, new_at.input_line)
            stretch.add(self.row_lines(row, position), place)

    def row_lines(self, row: Row, position: RowPosition) -> list[Line]:
        old, new, same = row
        before = position.lines_before
        if old and same:
            line = self._line(" ", old, position.new)
            line.old_number, line.new_number = before[OLD] + 1, before[NEW] + 1
            line.parting = row is self.parting
            return [line]
        is_debug = row in self._diff.debug
        if old and new:
            _, new, differing = compare_operands(self._diff.space, old, new)
        lines = []
        if old:
            lines.append(line := self._line("-", old, position.old))
            line.old_number, line.debug = before[OLD] + 1, is_debug
            line.moved = old in self._diff.moved
            line.comment = self._comment(old, OLD)
        if new:
            lines.append(line := self._line("+", new, position.new))
            line.new_number, line.debug = before[NEW] + 1, is_debug
            line.moved = row.new in self._diff.moved
            line.comment = self._comment(row.new or new, NEW)
            line.parting = row is self.parting
        if old and new:
            for side, line in enumerate(lines):
                fields = [pair[side] for pair in differing]
                line.highlights = field_slices(line.words, bool(defined_id(line)), fields)
                line.paired = True
        return lines

    def _comment(self, instruction: Instruction, side: int) -> str | None:
        if not self._commenters:
            return None
        comment = self._commenters[side].comment(instruction)
        crossing = self._crossings.get(instruction) if instruction in self._diff.moved else None
        return "; ".join(filter(None, (comment, crossing))) or None

    def _add_source(
        self, stretch: Stretch, old: Instruction, new: Instruction, before: tuple[int, int]
    ) -> None:
        texts = [" ".join(self._words(side)).split("\n") for side in (old, new)]
        lines = text_diff_lines(TextDiff(*texts), "source", *before)
        for line in lines:
            line.debug = line.mark != " "
        stretch.add(lines, HunkPlace("embedded source"))

    def _words(self, instruction: Instruction) -> list[str]:
        words = tokens(instruction, self.names)
        key = instruction.form.key
        if key.isascii() and "\\" not in key:
            return words
        if self._options.full and self._options.raw_id:  # the form that assembles back
            grammar = load_grammar(self._options.grammar)
            words = with_raw_strings(instruction, words, grammar, _is_unprintable)
        return list(map(escape_bytes, words))

    def _line(self, mark: Mark, instruction: Instruction, home: Home) -> Line:
        function, block = home
        form, words = instruction.form, self._words(instruction)
        if form not in self._roles:
            self._roles[form] = _roles(form, len(words))
        return Line(
            mark=mark,
            kind="instruction",
            text=" ".join(words),
            old_number=None,
            new_number=None,
            function=None if function is None else self.function_names[function],
            block=None if block is None else self.names.spelled[block],
            words=tuple(words),
            roles=self._roles[form],
        )

    def _place(self, row: Row, position: RowPosition, input_line: int) -> HunkPlace:
        instruction = row.new or row.old
        assert instruction
        source = self._diff.source_lines.get(instruction)
        function, block = position.new if row.new else position.old
        if function is None:
            return HunkPlace(section_of(instruction.form), input_line or None, source)
        side = NEW if row.new else OLD
        statement = partial(self._statement, side, function, block or 0, instruction)
        return HunkPlace(FUNCTIONS, input_line or None, source, statement)

    def _statement(
        self, side: int, function: int, block: int, instruction: Instruction
    ) -> str | None:
        return self._headings.statement(side, function, block, instruction)

    @cached_property
    def _headings(self) -> "HeadingPrinter":
        from spvdiff.present.statements.printer import HeadingPrinter  # which loads the lifter

        grammar = load_grammar(self._options.grammar)
        return HeadingPrinter(self._diff.space, grammar, raw_id=self._options.raw_id)


def _roles(form: Form, count: int) -> tuple[Role, ...]:
    """The role of each of an instruction's words. Any beyond its operands are a comment."""
    roles: list[Role] = ["result", "other", "opcode"] if form.has_result else ["opcode"]
    roles += ["id" if isinstance(part, int) else "literal" for part in form.parts]
    roles += ["other"] * (count - len(roles))
    return tuple(roles)


def _is_unprintable(content: str) -> bool:
    return has_controls(content) or escape_bytes(content) != content
