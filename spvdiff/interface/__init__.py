"""Changes that the application, the device or another stage can see, and whether they break it.

Each module is read into items (`model`), which are paired and compared (`comparison`). `device`
says what each module needs of a device, and `linking` judges a change between stages by the stage
on its other side. None of that is loaded unless the modules differ in what it can see (`code`).
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from spvdiff.compare.documents import DocumentDiff
from spvdiff.compare.module_diff import ModuleDiff, both_state_differently
from spvdiff.interface.code import look_alike
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.grammar import Grammar

if TYPE_CHECKING:
    from spvdiff.results.interface import InterfaceChange


def find_changes(diff: DocumentDiff, grammar: Grammar) -> tuple[InterfaceChange, ...]:
    if not (parts := [part for part in diff.parts if _may_differ(part.modules)]):
        return ()
    from spvdiff.interface.changes import changes_in

    return changes_in(diff, parts, grammar)


def _may_differ(diff: ModuleDiff) -> bool:
    if both_state_differently(diff.old.header.version, diff.new.header.version):
        return True
    return diff.verdict >= Verdict.CODE and not look_alike(diff.space)
