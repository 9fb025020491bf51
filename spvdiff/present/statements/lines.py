"""Rows of statements, and whole modules, as printed lines.

A statement that is too long for a line, such as a table of constants, is broken into several.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spvdiff.align.sequences import common_runs, gaps
from spvdiff.base.text import one_line
from spvdiff.lift.alignment import StatementRow
from spvdiff.lift.functions import ModuleLifter
from spvdiff.lift.leaves import Symbols
from spvdiff.lift.nodes import Statement
from spvdiff.present.statements.contrast import Contrast, new_alignments
from spvdiff.present.statements.printer import Printer, ending
from spvdiff.present.statements.symbol_names import SymbolNames
from spvdiff.present.text import Slices
from spvdiff.results.diff import Mark
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module


class PrintedLine(NamedTuple):
    mark: Mark
    text: str
    statement: Statement
    is_continuation: bool = False
    has_instructions: bool = True  # of a statement's lines, only the first one has
    is_paired: bool = False
    highlights: Slices = ()

    @property
    def depth(self) -> int:
        return self.statement.depth + 1 if self.is_continuation else self.statement.depth


_LONGEST_LINE = 400  # columns
_WIDTH = 100
_ITEM = re.compile(rf".{{0,{_WIDTH - 2}}}?(?:, |$)|.{{{_WIDTH}}}", re.DOTALL)


class RowPrinter:
    """Spells rows of statements, with highlights in those that changed."""

    def __init__(self, symbols: Symbols, *, raw_id: bool) -> None:
        self._names = SymbolNames(symbols, raw_id=raw_id)
        old, new = symbols.space.old, symbols.space.new
        self._printers = Printer(old, self._names), Printer(new, self._names)
        self._removed = Printer(old, self._names, own_names=True)
        # The instructions of statements whose text does not show all of their change.
        self.unclear: set[Instruction] = set()

    def function_name(self, id_: int) -> str:
        return self._names.common(0, id_) or f"_{id_}"

    def lines(self, function: int, row: StatementRow) -> list[PrintedLine]:
        old, new, same = row
        if same and new:
            return _wrapped(" ", self._printers[1].line(function, new).text, new)
        if old and new:
            return self._pair(function, old, new)
        (statement,) = row.sides
        if old:
            return _alone("-", self._removed, function, statement)
        return _alone("+", self._printers[1], function, statement)

    def _pair(self, function: int, old: Statement, new: Statement) -> list[PrintedLine]:
        contrast = Contrast(self._printers, function, old.node, new.node)
        spelled = (
            self._removed.spell(function, contrast.old, contrast.details),
            self._printers[1].spell(function, contrast.new, contrast.details),
        )
        before, after = spelled[0].text + ending(old), spelled[1].text + ending(new)
        if before == after or not contrast.is_clear:
            self.unclear.update(old.instructions, new.instructions)
        if before == after:
            return _wrapped(" ", after, new)
        lines: list[PrintedLine] = []
        if max(len(before), len(after)) > _LONGEST_LINE:
            marks: set[Mark] = set()
            for mark, text in _wrap_pair(one_line(before), one_line(after)):
                is_continuation = not marks.isdisjoint((mark, " ")) or (mark == " " and bool(marks))
                statement = old if mark == "-" else new
                lines.append(PrintedLine(mark, text, statement, is_continuation, mark not in marks))
                marks.add(mark)
            return lines
        sides: tuple[tuple[Mark, str, Statement], ...] = ("-", before, old), ("+", after, new)
        for (mark, text, statement), tree, changed in zip(
            sides, spelled, contrast.changed, strict=True
        ):
            pieces = ((one_line(piece), node in changed) for piece, node in tree.pieces)
            highlights = _marked_slices(pieces)
            lines.append(
                PrintedLine(mark, one_line(text), statement, is_paired=True, highlights=highlights)
            )
        return lines


def module_lines(
    module: Module, grammar: Grammar, *, raw_id: bool
) -> Iterator[list[tuple[int, str]]]:
    """The lines of its declarations, then of each function, each with its depth."""
    lifter = ModuleLifter.of_one(module, grammar)
    printer = Printer(module, SymbolNames(lifter.symbols, raw_id=raw_id))
    for function, statements in lifter.old_statements():
        lines = (line for each in statements for line in _alone(" ", printer, function, each))
        yield [(line.depth, line.text) for line in lines]


def _alone(mark: Mark, printer: Printer, function: int, statement: Statement) -> list[PrintedLine]:
    """The lines of a statement that has no partner to be compared with."""
    details = new_alignments(printer, statement.node.walk())
    return _wrapped(mark, printer.line(function, statement, details).text, statement)


def _wrapped(mark: Mark, text: str, statement: Statement) -> list[PrintedLine]:
    """A statement's lines. A long one is broken after commas, where it has them."""
    text = one_line(text)
    lines = [text] if len(text) <= _LONGEST_LINE else _filled(_items(text))
    return [PrintedLine(mark, line, statement, n > 0, n == 0) for n, line in enumerate(lines)]


def _wrap_pair(old: str, new: str) -> Iterator[tuple[Mark, str]]:
    """Breaks two texts into lines, so that what they share makes lines of its own."""
    before, after = _items(old), _items(new)
    runs = common_runs(before, after)
    for (left, right), run in zip(gaps(runs, len(before), len(after)), [*runs, None], strict=True):
        yield from (("-", line) for line in _filled(before[left.start : left.stop]))
        yield from (("+", line) for line in _filled(after[right.start : right.stop]))
        if run:
            yield from ((" ", line) for line in _filled(after[run.new_at :][: run.length]))


def _items(text: str) -> list[str]:
    return list(filter(None, _ITEM.findall(text)))


def _filled(items: Sequence[str]) -> Iterator[str]:
    line = ""
    for item in items:
        if line and len(line) + len(item) > _WIDTH:
            yield line.rstrip(" ")
            line = ""
        line += item
    if line:
        yield line.rstrip(" ")


def _marked_slices(pieces: Iterable[tuple[str, bool]]) -> Slices:
    """The slices of the pieces that are marked as different. Slices that touch become one."""
    slices: list[tuple[int, int]] = []
    at = 0
    for text, differs in pieces:
        if differs and (core := text.strip(" ,")):
            start = at + text.index(core)
            stop = start + len(core)
            if slices and slices[-1][1] >= start:
                start = slices.pop()[0]
            slices.append((start, stop))
        at += len(text)
    return tuple(slices)
