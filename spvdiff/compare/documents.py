"""The comparison of two inputs: each pair of modules, and the text around them."""

from collections.abc import Sequence
from typing import NamedTuple

from spvdiff.align.correspondence import Correspondence
from spvdiff.align.sequences import Budget
from spvdiff.base.text import one_line
from spvdiff.compare.module_diff import ModuleDiff, compare_modules
from spvdiff.compare.text import TextDiff
from spvdiff.results.verdict import Verdict
from spvdiff.spirv.module import Document, Header, Module, Part

_ENTRY_POINTS_NAMED = 2  # in a module's label


class PartDiff(NamedTuple):
    """The diff of one pair of modules in two files. A side whose index is None is empty."""

    old_index: int | None
    new_index: int | None
    label: str | None  # which module this is, if an input has several
    text: TextDiff  # before the modules
    modules: ModuleDiff

    @property
    def is_paired(self) -> bool:
        return None not in (self.old_index, self.new_index)

    @property
    def verdict(self) -> Verdict:
        moved = Verdict.IDENTICAL if self.old_index == self.new_index else Verdict.EQUIVALENT
        return max(moved, self.text.verdict, self.modules.verdict)


class DocumentDiff(NamedTuple):
    """The diff of two inputs."""

    old: Document
    new: Document
    parts: list[PartDiff]
    trailing_text: TextDiff
    is_cut_short: bool  # some search was, so the rows may not be the fewest

    @property
    def verdict(self) -> Verdict:
        return max([self.trailing_text.verdict, *(part.verdict for part in self.parts)])

    @property
    def texts(self) -> list[TextDiff]:
        """The text before each pair of modules, and after the last."""
        return [*(part.text for part in self.parts), self.trailing_text]

    @property
    def removed(self) -> int:
        return sum(1 for part in self.parts for row in part.modules.changed if row.old)

    @property
    def added(self) -> int:
        return sum(1 for part in self.parts for row in part.modules.changed if row.new)


def compare_documents(
    old: Document,
    new: Document,
    correspondences: Sequence[Correspondence],
    budget: Budget,
    *,
    ignore_debug: bool = False,
) -> DocumentDiff:
    if old.as_source and new.as_source:
        old, new = old.as_source, new.as_source
    absent = Part((), Module(Header(), []))
    are_several = max(len(old.parts), len(new.parts)) > 1
    parts = []
    for proposed in correspondences:
        i, j = proposed.old, proposed.new
        before, after = absent if i is None else old.parts[i], absent if j is None else new.parts[j]
        modules = compare_modules(
            before.module, after.module, proposed, budget, ignore_debug=ignore_debug
        )
        label = _label(i, j, before if j is None else after) if are_several else None
        parts.append(PartDiff(i, j, label, TextDiff(before.text, after.text), modules))
    trailing_text = TextDiff(old.trailing_text, new.trailing_text)
    return DocumentDiff(old, new, parts, trailing_text, budget.cut_short)


def _label(old_index: int | None, new_index: int | None, part: Part) -> str:
    entries = [f"{entry.model} {entry.name}" for entry in part.module.entry_points]
    if len(entries) > _ENTRY_POINTS_NAMED:
        entries[_ENTRY_POINTS_NAMED:] = ["..."]
    label = f"old module {(old_index or 0) + 1}" if new_index is None else f"module {new_index + 1}"
    label = part.name or label
    return one_line(f"{label} ({', '.join(entries)})" if entries else label)
