"""Changed names and debug information as edits."""

from collections.abc import Sequence

from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.present.statements.debug_info import POSITIONS, DebugChange, DebugChanges
from spvdiff.present.statements.leaves import literal_text
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.triage.edits.kinds import ARROW, Occurrence, sentence

_NOUNS = {
    "OpName": "name",
    "OpMemberName": "member name",
    "OpString": "debug string",
    "OpSource": "source language",
    "OpSourceExtension": "source extension",
    "OpModuleProcessed": "processing note",
}


def debug_edits(
    diff: ModuleDiff, rows: Sequence[Row], grammar: Grammar
) -> tuple[list[Occurrence], list[Row]]:
    """The edits that these rows of debug information make, and the rows that are left."""
    edits, left = [], []
    if any(i.form.extended or i.result for row in rows for i in row.sides):
        records = DebugChanges(diff, rows, grammar)
        edits, rows = list(map(_of_record, records.changes)), records.rest
    for row in rows:
        if diff.moved.isdisjoint(row.sides) and (edit := _of_literals(row)):
            edits.append(edit)
        else:
            left.append(row)
    return edits, left


def _of_record(change: DebugChange) -> Occurrence:
    """The edit for a changed debug record. A new position counts only if nothing else changed."""
    if change.old is None or change.new is None:
        mark = "+" if change.old is None else "-"
        return sentence(f"{mark} debug {change.noun}", f"{mark} {change.sentence}")
    labels = [label for label in change.changed if label not in POSITIONS] or ["position"]
    return sentence(f"debug {change.noun}: other {', '.join(labels)}", change.sentence)


def _of_literals(row: Row) -> Occurrence | None:
    """The edit for a debug instruction that holds only literals."""
    old, new, _ = row
    noun = _NOUNS.get(row.sides[0].form.name)
    if not noun or row.sides[-1].form.name != row.sides[0].form.name:
        return None
    if not old or not new:
        mark = f"{'+' if new else '-'} {noun}"
        return sentence(mark, f"{mark} {_stated(row.sides[0])}")
    if old.ids == new.ids and _stated(old) != _stated(new):
        return sentence(f"{noun} changed", f"{noun} {_stated(old)}{ARROW}{_stated(new)}")
    return None


def _stated(instruction: Instruction) -> str:
    parts = [part for part in instruction.form.parts if isinstance(part, Literal)]
    if instruction.form.name == "OpMemberName":
        parts = parts[1:]
    return " ".join(map(literal_text, parts[:2]))
