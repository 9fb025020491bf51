"""Walking down the rows while keeping track of where each side is."""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module

Home = tuple[int | None, int | None]  # a function, and a block of it


class Cursor:
    """Follows one side's listing, and knows the line, function and block that it has reached."""

    def __init__(self, module: Module, lines_before: int) -> None:
        self.lines = lines_before  # of this side's listing
        self.home: Home = None, None
        self.input_line = 0
        # What starts or ends a function or a block, with the function and block from there on.
        self._borders: dict[Instruction, Home] = dict.fromkeys(module.globals, (None, None))
        for function in module.functions:
            self._borders[function.head[0]] = (function.id, None)
            for label, instructions in function.blocks:
                self._borders[instructions[0]] = (function.id, label)

    def advance(self, instruction: Instruction) -> None:
        self.lines += instruction.form.height
        self.input_line = instruction.line
        if instruction in self._borders:
            self.home = self._borders[instruction]

    def advance_over(self, instructions: list[Instruction]) -> None:
        if instructions:
            self.lines += height(instructions)
            self.input_line = instructions[-1].line
            for border in filter(self._borders.__contains__, reversed(instructions)):
                self.home = self._borders[border]
                break


def pass_over(rows: Sequence[Row], old: Cursor, new: Cursor) -> None:
    for side, cursor in enumerate((old, new)):
        cursor.advance_over(instructions_of(rows, side))


def instructions_of(rows: Sequence[Row], side: int) -> list[Instruction]:
    return list(filter(None, map(itemgetter(side), rows)))


def height(instructions: Iterable[Instruction]) -> int:
    """How many lines these instructions take in a listing."""
    return sum([i.form.height for i in instructions])


class RowPosition(NamedTuple):
    lines_before: tuple[int, int]
    old: Home
    new: Home


def row_positions(diff: ModuleDiff, lines_before: tuple[int, int]) -> list[RowPosition]:
    """The position of each row, so that rows can be spelled in any order."""
    old, new = Cursor(diff.old, lines_before[0]), Cursor(diff.new, lines_before[1])
    return [step(row, old, new) for row in diff.rows]


def step(row: Row, old: Cursor, new: Cursor) -> RowPosition:
    """Moves past a row."""
    before = old.lines, new.lines
    if row.old:
        old.advance(row.old)
    if row.new:
        new.advance(row.new)
    return RowPosition(before, old.home, new.home)
