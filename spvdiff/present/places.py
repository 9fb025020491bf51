"""Walking down the rows while keeping track of where each side is."""

from collections.abc import Sequence

from spvdiff.compare.rows import Row
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module


class Position:
    """Where one side's latest instruction is."""

    def __init__(self, module: Module, lines_before: int) -> None:
        self.lines = lines_before  # of this side's listing
        self.function: int | None = None
        self.block: int | None = None
        self.input_line = 0
        # What starts or ends a function or a block, with the function and block from there on.
        self._borders: dict[Instruction, tuple[int | None, int | None]] = {}
        self._borders.update(dict.fromkeys(module.globals, (None, None)))
        for function in module.functions:
            self._borders[function.head[0]] = (function.id, None)
            for label, instructions in function.blocks:
                self._borders[instructions[0]] = (function.id, label)

    def advance(self, instruction: Instruction) -> None:
        self.lines += instruction.form.height
        self.input_line = instruction.line
        if instruction in self._borders:
            self.function, self.block = self._borders[instruction]


def pass_over(rows: Sequence[Row], old: Position, new: Position) -> None:
    for before, after, _ in rows:
        if before:
            old.advance(before)
        if after:
            new.advance(after)


def line_records(module: Module) -> dict[Instruction, Instruction]:
    """For each instruction of a function, the line record that covers it.

    Strictly a record ends with its block. Compilers leave it out where the line stays the same.
    """
    covers = {}
    for function in module.functions:
        record = None
        for instruction in function.instructions:
            if instruction.form.is_line:
                record = instruction
            if record:
                covers[instruction] = record
    return covers
