"""Comparing plain lines: a header, embedded source, or the text around modules."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spvdiff.align.sequences import common_runs, gaps, index_pairs
from spvdiff.results.verdict import Verdict


class TextRow(NamedTuple):
    """A line of text on one side or both, with its index on each side that has it."""

    old: int | None
    new: int | None
    same: bool = False


class TextDiff(NamedTuple):
    old: Sequence[str]
    new: Sequence[str]

    @property
    def verdict(self) -> Verdict:
        return Verdict.IDENTICAL if self.old == self.new else Verdict.TEXT

    def rows(self) -> Iterator[TextRow]:
        """A row for every line. Where as many lines were removed as added, they are paired."""
        runs = common_runs(self.old, self.new)
        between = gaps(runs, len(self.old), len(self.new))
        for (left, right), run in zip(between, [*runs, None], strict=True):
            if len(left) == len(right):
                yield from map(TextRow, left, right)
            else:
                yield from (TextRow(i, None) for i in left)
                yield from (TextRow(None, j) for j in right)
            if run:
                yield from (TextRow(i, j, True) for i, j in index_pairs([run]))

    def changes(self) -> Iterator[tuple[str | None, str | None]]:
        for i, j, same in self.rows():
            if not same:
                yield None if i is None else self.old[i], None if j is None else self.new[j]
