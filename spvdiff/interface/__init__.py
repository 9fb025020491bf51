"""Changes that the application, the device or another stage can see, and whether they break it.

Each module is read into items (`resources`, `stages`), which are paired (`pairing`) and then
compared (`reporter`, and `layout` for their types). None of that is loaded unless a change can
affect the interface (`relevance`).
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from spvdiff.compare.documents import DocumentDiff
from spvdiff.interface.relevance import affects_interface
from spvdiff.spirv.grammar import Grammar

if TYPE_CHECKING:
    from spvdiff.results.interface import InterfaceChange


def find_changes(diff: DocumentDiff, grammar: Grammar) -> tuple[InterfaceChange, ...]:
    if not (parts := [part for part in diff.parts if affects_interface(part.modules)]):
        return ()
    from spvdiff.interface.changes import changes_in

    return changes_in(diff, parts, grammar)
