"""Changes that the application, the device or another stage can see, and whether they break it.

Each module is read into items (`resources`, `stages`), which are paired (`pairing`) and then
compared (`reporter`, and `layout` for their types). None of that is loaded unless a change can
bear on the interface.
"""

from dataclasses import replace

from spvdiff.base.text import one_line
from spvdiff.compare.documents import DocumentDiff
from spvdiff.compare.module_diff import ModuleDiff, both_state_differently
from spvdiff.results.diff import InterfaceChange, urgency
from spvdiff.results.verdict import Verdict

_TELLING = ("Dref", "OpSampledImage", "OpUntyped", "OpBufferPointer")


def find_changes(diff: DocumentDiff) -> tuple[InterfaceChange, ...]:
    found: list[InterfaceChange] = []
    for part in diff.parts:
        if _may_differ(part.modules):
            from spvdiff.interface.changes import interface_changes

            changes = interface_changes(part.modules.space)
            found += (replace(c, message=one_line(c.message), module=part.label) for c in changes)
    return tuple(sorted(found, key=urgency))


def _may_differ(diff: ModuleDiff) -> bool:
    """Code bears on it by a few opcodes, or by naming a variable, function or address type."""
    if both_state_differently(diff.old.header.version, diff.new.header.version):
        return True
    if diff.verdict < Verdict.CODE:
        return False
    changed = [i for row in diff.changed for i in row.sides if not i.form.is_line]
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
