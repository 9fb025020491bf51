"""Why a row changed, where it only follows from another change.

A cause never lowers a verdict or a count. It lets a view fold the row, and triage leave it out of
a file's edits. So `2.0` turned `3.0` is one edit, whether or not the module had a `3.0` already.
"""

from collections.abc import Container, Iterable, Sequence
from enum import Enum, auto

from spvdiff.compare.rows import Row
from spvdiff.compare.space import CommonSpace
from spvdiff.spirv.annotations import used_ids
from spvdiff.spirv.debug import without_position
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.opcodes import NAMES
from spvdiff.spirv.sections import matters_only_where_used


class Cause(Enum):
    LINE_TABLE = auto()  # a line record, or what changed only because source lines moved
    MEMBER_MOVE = auto()  # an index, a name or an offset that moved with its member
    CONTINUATION = auto()  # a later piece of embedded source, which is shown with the first
    DEPENDENCY = auto()  # a type, constant or name that comes or goes with what needs it


def find_causes(
    changed: Sequence[Row],
    debug: Container[Row],
    space: CommonSpace,
    continuations: Iterable[Row],
) -> dict[Row, Cause]:
    causes = dict.fromkeys(continuations, Cause.CONTINUATION)
    causes |= {r: Cause.LINE_TABLE for r in changed if r in debug and _is_position_change(r)}
    if members := space.members:
        for row in changed:
            if row.old and row.new and members.only_follows(row.old, row.new):
                causes[row] = Cause.MEMBER_MOVE
    causes |= _their_constants(changed, debug, causes)
    rest = [row for row in changed if row not in causes] if causes else changed
    return causes | dict.fromkeys(_dependencies(rest), Cause.DEPENDENCY)


def _their_constants(
    changed: Sequence[Row], debug: Container[Row], causes: dict[Row, Cause]
) -> dict[Row, Cause]:
    """Give a cause to the constants that only serve changed line numbers or member indexes."""
    if not causes:
        return {}
    shown = {id_ for row in changed if row not in causes for i in row.sides for id_ in i.ids}
    moved = (row for row, cause in causes.items() if cause is Cause.MEMBER_MOVE)
    indexes = {id_ for row in moved for i in row.sides for id_ in i.ids}
    has_lines = Cause.LINE_TABLE in causes.values()
    constants = {}
    for row in changed:
        if all(i.form.name == "OpConstant" and i.result not in shown for i in row.sides):
            if has_lines and row in debug:
                constants[row] = Cause.LINE_TABLE
            elif len(row.sides) == 1 and row.sides[0].result in indexes:
                constants[row] = Cause.MEMBER_MOVE
    return constants


def _is_position_change(row: Row) -> bool:
    if all(side.form.is_line for side in row.sides):
        return True
    old, new, _ = row
    if not old or not new or old.form.operation != new.form.operation:
        return False
    return bool(old.form.extended) and without_position(old) == without_position(new)


def _dependencies(changed: Sequence[Row]) -> list[Row]:
    lone = [(row, i) for row in changed if not (row.old and row.new) and (i := row.old or row.new)]
    lone = [(row, i) for row, i in lone if i.form.name in NAMES or matters_only_where_used(i.form)]
    if not lone:
        return []
    one_sided = _one_sided_results(changed)
    used = {id_ for row in changed for i in row.sides for id_ in used_ids(i) if id_ != i.result}

    def follows(instruction: Instruction) -> bool:
        if instruction.form.name in NAMES:
            return not one_sided.isdisjoint(instruction.ids[:1])
        return instruction.result in one_sided and instruction.result in used

    return [row for row, instruction in lone if follows(instruction)]


def _one_sided_results(changed: Sequence[Row]) -> set[int]:
    """The ids that these rows define in only one of the modules."""
    old = {row.old.result for row in changed if row.old}
    new = {row.new.result for row in changed if row.new}
    return (old ^ new) - {0}
