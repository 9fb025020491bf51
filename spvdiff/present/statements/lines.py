"""Rows of statements, and whole modules, as printed lines."""

from collections.abc import Iterator
from typing import NamedTuple

from spvdiff.base.text import one_line
from spvdiff.lift.alignment import StatementRow
from spvdiff.lift.module import ModuleLifter
from spvdiff.lift.statement import Statement
from spvdiff.lift.symbols import Symbols
from spvdiff.present.highlights import Slices, marked_slices
from spvdiff.present.statements.contrast import Contrast, new_alignments
from spvdiff.present.statements.printer import Printer, ending
from spvdiff.present.statements.symbol_names import SymbolNames
from spvdiff.present.statements.wrapping import LONGEST_LINE, wrap, wrap_pair
from spvdiff.results.diff import Mark
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module


class PrintedLine(NamedTuple):
    mark: Mark
    text: str
    statement: Statement
    is_continuation: bool = False
    stands_for: bool = True  # whether this is the line that carries the statement's instructions
    is_paired: bool = False
    highlights: Slices = ()


class RowPrinter:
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
        printer, (statement,) = self._removed if old else self._printers[1], row.sides
        text = printer.line(
            function, statement, new_alignments(printer, statement.node.walk())
        ).text
        return _wrapped("-" if old else "+", text, statement)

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
        if max(len(before), len(after)) > LONGEST_LINE:
            marks: set[Mark] = set()
            for mark, text in wrap_pair(one_line(before), one_line(after)):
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
            highlights = marked_slices(pieces)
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
        texts = (
            printer.line(function, s, new_alignments(printer, s.node.walk())) for s in statements
        )
        yield [
            (line.statement.depth + line.is_continuation, line.text)
            for statement, text in zip(statements, texts, strict=True)
            for line in _wrapped(" ", text.text, statement)
        ]


def _wrapped(mark: Mark, text: str, statement: Statement) -> list[PrintedLine]:
    lines = wrap(one_line(text))
    return [PrintedLine(mark, line, statement, n > 0, n == 0) for n, line in enumerate(lines)]
