"""The statement view of one pair of modules, as hunks."""

from collections import Counter
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

from spvdiff.base.options import WHOLE_LISTING, Options
from spvdiff.base.text import in_module
from spvdiff.compare.documents import PartDiff
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.lift.accounting import Fold
from spvdiff.lift.alignment import StatementRow
from spvdiff.lift.diff import StatementDiff
from spvdiff.present.hunks import source_place, with_context
from spvdiff.present.listing import Listing
from spvdiff.present.parting import find_statement
from spvdiff.present.places import RowPosition, row_positions
from spvdiff.present.statements.debug_info import DebugChange, DebugChanges, record_text
from spvdiff.present.statements.lines import PrintedLine, RowPrinter
from spvdiff.present.summary import FOLDED
from spvdiff.present.text import as_statement_line, text_slices
from spvdiff.results.diff import Line, Mark, SourceLine, StatementHunk, StatementLine
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.instruction import Instruction

_CONTEXT_OF_A_PAGE = 40  # statements; a page folds them itself
_FOLDS = {
    Fold.SUPPORT: "supporting declaration",
    Fold.REARRANGED: "rearranged instruction",
    Fold.DEBUG: "debug instruction",
}


class StatementView:
    """Makes the hunks of the statement view. `selected` limits it to some functions."""

    def __init__(
        self,
        part: PartDiff,
        listing: Listing,
        options: Options,
        selected: Container[int] | None,
        lines_before: tuple[int, int],
    ) -> None:
        self._part = part
        self._listing = listing
        self._options = options
        self._selected = selected
        self._lines_before = lines_before
        self._lines: dict[Row, list[Line]] = {}
        context = _CONTEXT_OF_A_PAGE if options.context == WHOLE_LISTING else options.context
        diff = StatementDiff(
            part.modules,
            load_grammar(options.grammar),
            context=None if options.full else context,
            implies_built_ins=not options.raw_id,
        )
        parting = listing.parting and listing.parting.new
        at_parting = parting and find_statement(part.modules, diff, parting, context)
        self._parting = at_parting.row.new if at_parting else None
        self._printer = RowPrinter(diff.lifter.symbols, raw_id=options.raw_id)
        sections = [(0, diff.declarations), *diff.functions.items()]
        if at_parting:
            sections.append((at_parting.function, list(at_parting.extra_rows)))
        modules, folds, rest = part.modules, diff.folds, set(diff.left_over)
        folds[Fold.REARRANGED] += _half_shown(modules, [rows for _, rows in sections], rest)
        shows_a_change = bool(rest) or any(not row.same for _, rows in sections for row in rows)
        shows_a_change = shows_a_change or any(map(modules.source_change, modules.changed))
        self.notes: list[str] = []
        rearranged: set[Instruction] = set()
        if folds[Fold.REARRANGED] and not shows_a_change:  # a fold must not be all there is to see
            rearranged = {i for row in folds[Fold.REARRANGED] for i in row.sides}
            self.notes.append("instructions were only rearranged: no statement differs")
        self.hunks = [
            hunk
            for id_, rows in sections
            if selected is None or id_ in selected
            for hunk in self._section(id_, rows, rearranged)
        ]
        if self._printer.unclear:
            rest.update(folds.pop(Fold.SUPPORT))
            rest.update(r for r in modules.changed if not self._printer.unclear.isdisjoint(r.sides))
        self.folded = {_FOLDS[fold]: len(rows) for fold, rows in folds.items()}
        if options.full or not shows_a_change:
            rest.update(*folds.values())
            self.folded = {}
        if options.full:
            rest.update(modules.caused_by(*FOLDED), filter(modules.source_change, modules.changed))
        left = [row for row in modules.changed if row in rest]
        if not options.full and not options.raw_id and selected is None:
            left = self._described(left)
        if listing.parting and not at_parting:
            rest = set(left)
            left = [row for row in modules.rows if row in rest or row is listing.parting]
        self.hunks += self._as_instructions(left)

    def _section(
        self, id_: int, rows: list[StatementRow], also: set[Instruction]
    ) -> Iterator[StatementHunk]:
        """The hunks of a function, or of the declarations for the id 0.

        They show the changed statements, those that have any instruction of `also`, and the one at
        which the runs part.
        """

        def is_shown(row: StatementRow) -> bool:
            if not row.same or row.new is self._parting:
                return True
            return bool(also) and any(not also.isdisjoint(s.instructions) for s in row.sides)

        function = self._listing.function_names[id_] if id_ else None
        title = self._printer.function_name(id_) if id_ else "declarations"
        moved = _moved(rows)
        for is_gap, group in groupby(rows, lambda row: row.sides[0].kind == "gap"):
            run = [] if is_gap else list(group)
            for window in self._windows(list(map(is_shown, run))):
                printed = [line for n in window for line in self._printer.lines(id_, run[n])]
                # A long statement has several lines, and so a context of its own.
                wanted = [x.mark != " " or bool(also) or self._is_parting(x) for x in printed]
                for part in self._windows(wanted):
                    lines = [self._line(printed[n], function, moved) for n in part]
                    yield self._hunk(title, function, lines, _place(lines))

    def _windows(self, changed: Sequence[bool]) -> list[range]:
        if self._options.full and changed:
            return [range(len(changed))]
        places = [n for n, is_changed in enumerate(changed) if is_changed]
        return with_context(places, self._options.context, len(changed))

    def _is_parting(self, line: PrintedLine) -> bool:
        return line.statement is self._parting and line.has_instructions

    def _line(
        self, line: PrintedLine, function: str | None, moved: Container[Hashable]
    ) -> StatementLine:
        statement = line.statement
        instructions = statement.instructions
        return StatementLine(
            mark=line.mark,
            kind="statement",
            text=line.text,
            old_number=None,
            new_number=None,
            function=function,
            moved=line.mark != " " and statement.key in moved,
            paired=line.is_paired,
            highlights=line.highlights,
            parting=self._is_parting(line),
            depth=line.depth,
            instructions=self._instructions(instructions, line.mark)
            if line.has_instructions
            else (),
            source=self._source(instructions) if self._part.modules.source_lines else None,
        )

    def _source(self, instructions: Iterable[Instruction]) -> SourceLine | None:
        """The line of a statement's last changed instruction, or else of its last one."""
        modules = self._part.modules
        last = max(
            (i for i in instructions if i in modules.source_lines and i in self._row_numbers),
            key=lambda i: (not modules.rows[self._row_numbers[i]].same, self._row_numbers[i]),
            default=None,
        )
        return modules.source_lines[last] if last else None

    def _instructions(self, instructions: Iterable[Instruction], mark: Mark) -> tuple[Line, ...]:
        """The lines of one side's instructions, in the listing's order."""
        if not self._options.expanded:
            return ()
        rows, other = self._part.modules.rows, "+" if mark == "-" else "-"
        numbers = sorted({self._row_numbers[i] for i in instructions if i in self._row_numbers})
        return tuple(
            line for n in numbers for line in self._row_lines(rows[n]) if line.mark != other
        )

    def _described(self, rows: list[Row]) -> list[Row]:
        """Adds a hunk for each change to global debug information. Gives the rows that are left."""
        modules = self._part.modules
        if modules.debug.isdisjoint(rows):
            return rows
        outside = {*modules.old.globals, *modules.new.globals}
        debug = [row for row in rows if row in modules.debug and outside.issuperset(row.sides)]
        records = DebugChanges(modules, debug, load_grammar(self._options.grammar))
        for change in records.changes:
            title = (
                f"debug information: {change.sentence}" if change.changed else "debug information"
            )
            self.hunks.append(self._hunk(title, None, _record_lines(change)))
        described = set(debug) - set(records.rest)
        return [row for row in rows if row not in described]

    def _as_instructions(self, rows: Sequence[Row]) -> Iterator[StatementHunk]:
        lines = (as_statement_line(line) for row in rows for line in self._row_lines(row))
        for function, group in groupby(lines, lambda line: line.function):
            names = self._listing.function_names
            if self._selected is None or any(
                names[id_] == function for id_ in names if id_ in self._selected
            ):
                yield self._hunk(f"{function or 'declarations'}, as instructions", function, group)

    def _row_lines(self, row: Row) -> list[Line]:
        """A row's lines. They are cached, since many statements can share a long instruction."""
        if row not in self._lines:
            position = self._positions[self._row_numbers[row.sides[0]]]
            self._lines[row] = self._listing.row_lines(row, position)
        return self._lines[row]

    def _hunk(
        self, title: str, function: str | None, lines: Iterable[StatementLine], place: str = ""
    ) -> StatementHunk:
        module = self._part.label
        heading = in_module(module, title) + place
        return StatementHunk(
            heading=heading, title=title, module=module, function=function, lines=tuple(lines)
        )

    @cached_property
    def _positions(self) -> list[RowPosition]:
        return row_positions(self._part.modules, self._lines_before)

    @cached_property
    def _row_numbers(self) -> dict[Instruction, int]:
        return {
            i: n for n, (old, new, _) in enumerate(self._part.modules.rows) for i in (old, new) if i
        }


def _place(lines: Iterable[StatementLine]) -> str:
    """The end of a hunk's heading: where its first change is, in the new source if it is there."""
    changes = (line for line in lines if line.mark != " " or line.parting)
    new_first = sorted(changes, key=lambda line: line.mark == "-")
    source = next((line.source for line in new_first if line.source), None)
    return f" | {source_place(source)}" if source else ""


def _half_shown(
    diff: ModuleDiff, sections: Iterable[Sequence[StatementRow]], left_over: Container[Row]
) -> list[Row]:
    """The altered instructions in functions, of which a changed statement has just one side.

    A load that became a phi is one, if that phi reads as a variable and so is in no statement.
    """
    changed = (s for rows in sections for row in rows if not row.same for s in row.sides)
    shown = {instruction for statement in changed for instruction in statement.instructions}
    declarations = set(diff.old.globals)
    altered = (r for r in diff.changed if r.old and r.new and r.old not in declarations)
    half_shown = (r for r in altered if (r.old in shown) != (r.new in shown))
    return [
        r for r in half_shown if r not in left_over and r not in diff.debug and r not in diff.causes
    ]


def _record_lines(change: DebugChange) -> Iterator[StatementLine]:
    old, new = (record_text(change.noun, f) if f is not None else "" for f in change[1:3])
    highlights = text_slices(old, new) if old and new else ((), ())
    sides: tuple[tuple[Mark, str], ...] = ("-", old), ("+", new)
    for (mark, text), slices in zip(sides, highlights, strict=True):
        if text:
            yield StatementLine(
                mark=mark,
                kind="statement",
                text=text,
                old_number=None,
                new_number=None,
                function=None,
                paired=bool(old and new),
                highlights=slices,
            )


def _moved(rows: Sequence[StatementRow]) -> set[Hashable]:
    """The trees that are removed in one place and added in one other."""
    changed = [row for row in rows if not row.same]
    old = Counter(row.old.key for row in changed if row.old and row.old.kind != "close")
    new = Counter(row.new.key for row in changed if row.new)
    return {key for key in old if old[key] == new[key] == 1}
