"""The statement view of one pair of modules, as hunks."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import fields
from functools import cached_property
from itertools import groupby

from spvdiff.base.options import WHOLE_LISTING, Options
from spvdiff.base.text import one_line, plural
from spvdiff.compare.documents import PartDiff
from spvdiff.compare.rows import Row
from spvdiff.lift.diff import Fold, StatementDiff, StatementRow
from spvdiff.lift.nodes import with_leaves
from spvdiff.lift.statement import Statement
from spvdiff.present.highlights import node_slices
from spvdiff.present.hunks import with_context
from spvdiff.present.listing import Listing
from spvdiff.present.notes import FOLDED
from spvdiff.present.places import RowPosition, row_positions
from spvdiff.results.diff import Hunk, Line, Mark, StatementHunk, StatementLine
from spvdiff.spirv.instruction import Instruction

_CONTEXT_OF_A_PAGE = 40  # statements; a page folds them itself
_FOLDS = {
    Fold.SUPPORT: "supporting declaration",
    Fold.REARRANGED: "rearranged instruction",
    Fold.DEBUG: "debug instruction",
}


class StatementView:
    """`selected` are the functions to show, if not all."""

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
        context = _CONTEXT_OF_A_PAGE if options.context == WHOLE_LISTING else options.context
        self._diff = diff = StatementDiff(
            part.modules, context=None if options.full else context, raw_id=options.raw_id
        )
        sections = (diff.declarations, *diff.functions.values())
        has_news = diff.left_over or any(not row.same for rows in sections for row in rows)
        has_news = has_news or any(map(part.modules.source_change, part.modules.changed))
        # A fold must not be all that there is to see.
        self._unfolds = options.full or not has_news

    @property
    def folded(self) -> Counter[Fold]:
        return Counter(
            {} if self._unfolds else {fold: len(rows) for fold, rows in self._diff.folds.items()}
        )

    def hunks(self) -> Iterator[StatementHunk]:
        diff = self._diff
        if self._selected is None:
            yield from self._section(None, diff.declarations, "declarations")
        for id_, rows in diff.functions.items():
            if self._selected is None or id_ in self._selected:
                yield from self._section(
                    self._listing.function_names[id_], rows, diff.lifter.names[id_]
                )
        rest = set(diff.left_over)
        if self._unfolds:
            rest.update(*diff.folds.values())
        if self._options.full:
            modules = self._part.modules
            rest.update(modules.caused_by(*FOLDED), filter(modules.source_change, modules.changed))
        yield from self._as_instructions([row for row in self._part.modules.changed if row in rest])

    def _section(
        self, function: str | None, rows: list[StatementRow], heading: str
    ) -> Iterator[StatementHunk]:
        texts = [
            Counter(
                s.text
                for row in rows
                if not row.same and (s := row[n]) and isinstance(s, Statement)
            )
            for n in (0, 1)
        ]
        moved = {
            text
            for text in texts[0].keys() & texts[1].keys()
            if texts[0][text] == texts[1][text] == 1 and text.strip("{}; ")
        }
        for is_gap, group in groupby(rows, lambda row: row.sides[0].kind == "gap"):
            run = [] if is_gap else list(group)
            changed = [n for n, row in enumerate(run) if not row.same]
            windows = (
                [range(len(run))]
                if self._options.full and run
                else with_context(changed, self._options.context, len(run))
            )
            for window in windows:
                lines = [line for n in window for line in self._lines(run[n], function, moved)]
                yield self._hunk(heading, function, lines)

    def _lines(
        self, row: StatementRow, function: str | None, moved: Container[str]
    ) -> list[StatementLine]:
        def line(mark: Mark, statement: Statement) -> StatementLine:
            return StatementLine(
                mark=mark,
                kind="statement",
                text=one_line(statement.text),
                old_number=None,
                new_number=None,
                function=function,
                moved=mark != " " and statement.text in moved,
                depth=statement.depth,
                instructions=self._instructions(statement.instructions, mark),
            )

        old, new, same = row
        if same and new:
            return [line(" ", new)]
        if old:
            old = copy(old)
            old.node = with_leaves(old.node, self._diff.lifter.names.as_old)
        marks: tuple[Mark, Mark] = "-", "+"
        lines = [line(mark, side) for mark, side in zip(marks, (old, new), strict=True) if side]
        if old and new:
            lines[0].paired = lines[1].paired = True
            if (lines[0].text, lines[1].text) == (old.text, new.text):
                lines[0].highlights, lines[1].highlights = node_slices(old.node, new.node)
        return lines

    def _instructions(self, instructions: Iterable[Instruction], mark: Mark) -> tuple[Line, ...]:
        """Those of one side, in the listing's order."""
        if not self._options.expanded:
            return ()
        rows, other = self._part.modules.rows, "+" if mark == "-" else "-"
        places = sorted({self._places[i] for i in instructions if i in self._places})
        return tuple(
            line for n in places for line in self._row_lines(rows[n]) if line.mark != other
        )

    def _as_instructions(self, rows: Sequence[Row]) -> Iterator[StatementHunk]:
        lines = (_as_statement_line(line) for row in rows for line in self._row_lines(row))
        for function, group in groupby(lines, lambda line: line.function):
            names = self._listing.function_names
            if self._selected is None or any(
                names[id_] == function for id_ in names if id_ in self._selected
            ):
                yield self._hunk(f"{function or 'declarations'}, as instructions", function, group)

    def _row_lines(self, row: Row) -> list[Line]:
        return self._listing.row_lines(row, self._positions[self._places[row.sides[0]]])

    def _hunk(
        self, heading: str, function: str | None, lines: Iterable[StatementLine]
    ) -> StatementHunk:
        module = self._part.label
        heading = f"{module}: {heading}" if module else heading
        return StatementHunk(heading=heading, module=module, function=function, lines=tuple(lines))

    @cached_property
    def _positions(self) -> list[RowPosition]:
        return row_positions(self._part.modules, self._lines_before)

    @cached_property
    def _places(self) -> dict[Instruction, int]:
        return {
            i: n for n, (old, new, _) in enumerate(self._part.modules.rows) for i in (old, new) if i
        }


def text_hunks(hunks: Iterable[Hunk]) -> Iterator[StatementHunk]:
    """Changes to a header, to embedded source and to other text read the same in both views."""
    for hunk in hunks:
        for kind, group in groupby(hunk.lines, lambda line: line.kind):
            lines = () if kind == "instruction" else tuple(map(_as_statement_line, group))
            if any(line.mark != " " for line in lines):
                heading = ": ".join(
                    filter(None, (hunk.module, "embedded source" if kind == "source" else kind))
                )
                yield StatementHunk(heading=heading, module=hunk.module, function=None, lines=lines)


def fold_note(folded: Counter[Fold]) -> Iterator[str]:
    if counts := [plural(folded[fold], noun) for fold, noun in _FOLDS.items() if folded[fold]]:
        yield f"folded: {', '.join(counts)} (--full shows all)"


def _as_statement_line(line: Line) -> StatementLine:
    return StatementLine(**{field.name: getattr(line, field.name) for field in fields(line)})
