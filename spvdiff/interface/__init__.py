"""Changes that the application, the device or another stage can see, and whether they break it.

Each module is read into items (`resources`, `stages`), which are paired (`pairing`) and then
compared (`reporter`, and `layout` for their types). None of that is loaded unless a change can
bear on the interface.
"""

from typing import TYPE_CHECKING

from spvdiff.compare.documents import DocumentDiff
from spvdiff.compare.module_diff import ModuleDiff, both_state_differently
from spvdiff.compare.rows import Row
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.sections import is_constant, is_type

if TYPE_CHECKING:
    from spvdiff.results.interface import InterfaceChange

_TELLING = ("Dref", "OpSampledImage", "OpUntyped", "OpBufferPointer")


def find_changes(diff: DocumentDiff) -> "tuple[InterfaceChange, ...]":
    if not (parts := [part for part in diff.parts if _may_differ(part.modules)]):
        return ()
    from spvdiff.interface.changes import changes_in

    return changes_in(parts)


def _may_differ(diff: ModuleDiff) -> bool:
    """Code bears on it by a few opcodes, or by naming a variable, function or address type."""
    if both_state_differently(diff.old.header.version, diff.new.header.version):
        return True
    if diff.verdict < Verdict.CODE:
        return False
    rows = (row for row in diff.changed if not _matters_only_if_used(row, diff))
    changed = [i for row in rows for i in row.sides if not i.form.is_line]
    if any(word in name for name in {i.form.name for i in changed} for word in _TELLING):
        return True
    for module in (diff.old, diff.new):
        outside = {*module.globals, *(i for f in module.functions for i in f.head)}
        named = {f.id for f in module.functions} | {
            i.result
            for i in module.globals
            if i.form.is_reorderable or "PhysicalStorage" in i.form.key
        }
        if any(i in outside or not named.isdisjoint(i.ids) for i in changed):
            return True
    return False


def _matters_only_if_used(row: Row, diff: ModuleDiff) -> bool:
    """Whatever uses a type or constant that only one side has is a changed row too."""
    only = row.sides[0]
    other = diff.new if row.old else diff.old
    is_declaration = is_type(only.form) or is_constant(only.form)
    return is_declaration and only.form.has_result and only.result not in other.ids
