"""Finding the statement at which two runs part, whether or not it changed."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.lift.alignment import Aligner, StatementRow
from spvdiff.lift.diff import StatementDiff
from spvdiff.lift.reach import within_reach
from spvdiff.spirv.instruction import Instruction


class PartingStatement(NamedTuple):
    function: int  # 0 among the declarations
    row: StatementRow
    extra_rows: Sequence[StatementRow] = ()  # it and its context, if the diff did not lift them


def find_statement(
    diff: ModuleDiff, statements: StatementDiff, parting: Instruction, context: int | None
) -> PartingStatement | None:
    """The statement that has this instruction of the new module, if any has.

    A phi that reads as a variable is in no statement. If it has one use, that stands in for it.
    """
    statement = _statement_with(diff, statements, parting, context)
    if not statement and parting.form.name == "OpPhi":
        users = diff.new.uses.in_code.get(parting.result, [])
        if len(users) == 1:
            return _statement_with(diff, statements, users[0], context)
    return statement


def _statement_with(
    diff: ModuleDiff, statements: StatementDiff, instruction: Instruction, context: int | None
) -> PartingStatement | None:
    for function, rows in (*statements.functions.items(), (0, statements.declarations)):
        if row := _row_with(instruction, rows):
            return PartingStatement(function, row)
    lifter = statements.lifter
    for function, wanted in within_reach(diff, lifter.symbols, {instruction}, context or 0):
        # A function that only one side has is all changes, so the diff has lifted it.
        if all(function in by_id for by_id in lifter.functions):
            old, new = (side.statements for side in lifter.function(function, wanted).lift())
            for is_same, run in groupby(Aligner(diff.rows).align(old, new), lambda row: row.same):
                if is_same and (row := _row_with(instruction, rows := list(run))):
                    return PartingStatement(function, row, rows)
    return None


def _row_with(instruction: Instruction, rows: Sequence[StatementRow]) -> StatementRow | None:
    """The statement that has an instruction. If several share it, a changed one is preferred."""
    holders = (row for row in rows if row.new and instruction in row.new.instructions)
    return min(holders, key=lambda row: row.same, default=None)
