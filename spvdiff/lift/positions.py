"""Where instructions stand in their functions."""

from collections.abc import Set
from typing import NamedTuple

from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Function, Module


class Position(NamedTuple):
    function: Function
    label: int  # of its block; 0 in the function's head and for its end
    code: list[Instruction]  # all of that block
    at: int


def positions_near(module: Module, wanted: Set[Instruction]) -> dict[Instruction, Position]:
    """The position of every instruction in the functions that have a wanted one."""
    found = {}
    for function in module.functions:
        if not wanted.isdisjoint(function.instructions):
            for label, code in ((0, function.head), *function.blocks, (0, function.end)):
                for at, instruction in enumerate(code):
                    found[instruction] = tuple.__new__(Position, (function, label, code, at))
    return found
