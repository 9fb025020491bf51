"""Changes that the application, the device or another stage can see, and whether they break it.

Each module is read into items (`model`), which are paired and compared (`comparison`). `device`
says what each module needs of a device, and `linking` judges a change between stages by the stage
on its other side. None of that is loaded if only ids, order and debug information differ.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from spvdiff.compare.documents import DocumentDiff
from spvdiff.compare.module_diff import ModuleDiff, both_state_differently
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.grammar import Grammar

if TYPE_CHECKING:
    from spvdiff.results.interface import InterfaceChange


def find_changes(diff: DocumentDiff, grammar: Grammar) -> tuple[InterfaceChange, ...]:
    if not (parts := [part for part in diff.parts if _differs_for_a_driver(part.modules)]):
        return ()
    from spvdiff.interface.changes import changes_in

    return changes_in(diff, parts, grammar)


def _differs_for_a_driver(diff: ModuleDiff) -> bool:
    versions = diff.old.header.version, diff.new.header.version
    return diff.verdict >= Verdict.CODE or both_state_differently(*versions)
