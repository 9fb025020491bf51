"""Comparing each state with the next, in one space of ids and names from the first to the last."""

from copy import copy

from spvdiff.align.sequences import Budget
from spvdiff.base.options import Options
from spvdiff.compare.documents import DocumentDiff, PartDiff, compare_documents
from spvdiff.pipeline import check_length, match
from spvdiff.present.naming import lasting_names
from spvdiff.spirv.module import Document, Module, Part


class Chain:
    """Compares each state with the next.

    It holds the latest state twice, renumbered: with its file's names for the ids, and with ours.
    """

    def __init__(self, first: Document, options: Options) -> None:
        self._options = options
        self._as_read = self._as_shown = first

    def advance(self, new: Document) -> DocumentDiff:
        budget = Budget()
        matched = match(self._as_read, new, self._options, budget)
        proposed = [pairing._replace(keeps_numbers=True) for pairing in matched]
        diff = compare_documents(
            self._as_shown, new, proposed, budget, ignore_debug=self._options.ignore_debug
        )
        check_length(diff, self._options)
        as_read: list[Part] = list(new.parts)
        as_shown = as_read.copy()
        for part in diff.parts:
            if (n := part.new_index) is not None:
                module = _carried(part, as_read[n].module.binary)
                as_read[n] = as_read[n]._replace(module=module)
                as_shown[n] = as_read[n]._replace(module=copy(module))
                as_shown[n].module.id_spellings = lasting_names(part.modules)
        self._as_read = new._replace(parts=tuple(as_read), as_source=None)
        self._as_shown = new._replace(parts=tuple(as_shown), as_source=None)
        return diff


def _carried(part: PartDiff, binary: bytes) -> Module:
    """The new module in the common space. Its bound keeps a removed id from being given again."""
    old, new = part.modules.old, copy(part.modules.new)
    new.binary = binary
    new.uses = part.modules.new.uses  # what this step looks up in it, the next need not
    highest = max(old.ids | new.ids, default=0)
    new.header = new.header._replace(bound=max(old.header.bound or 0, highest + 1))
    return new
