"""Comparing plain lines: a header, embedded source, or the text around modules."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spvdiff.align.by_key import pair_unique
from spvdiff.align.sequences import common_runs, gaps, index_pairs
from spvdiff.compare.rows import Row
from spvdiff.results.verdict import Verdict
from spvdiff.spirv import strings
from spvdiff.spirv.debug import embedded_sources, joined_text
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.module import Module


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


class JoinedSource(NamedTuple):
    """Embedded source that runs over several instructions, compared as the one text that it is.

    One new line moves every later cut, so each piece differs from its old self at both ends.
    """

    first: Row  # the first piece that differs
    joined: tuple[Instruction, Instruction]  # that piece of each side, with all the text after it
    rest: list[Row]


def joined_sources(old: Module, new: Module, changed: Sequence[Row]) -> Iterator[JoinedSource]:
    keyed = ([(source.file, source) for source in embedded_sources(side)] for side in (old, new))
    for before, after in pair_unique(*keyed):
        if len(before.pieces) + len(after.pieces) <= 2:
            continue
        own = {*before.pieces, *before.links, *after.pieces, *after.links}
        rows = [row for row in changed if not own.isdisjoint(row.sides)]
        pieces = zip(before.pieces, after.pieces, strict=False)
        at = next((n for n, (a, b) in enumerate(pieces) if a.form.key != b.form.key), None)
        if at is None or not all(own.issuperset(row.sides) for row in rows):
            continue
        first = Row(before.pieces[at], after.pieces[at])
        joined = _joined(before.pieces[at:]), _joined(after.pieces[at:])
        if first in rows and joined[0].form.key != joined[1].form.key:
            yield JoinedSource(first, joined, [row for row in rows if row != first])


def _joined(pieces: Sequence[Instruction]) -> Instruction:
    text = joined_text(pieces)
    return pieces[0].with_operands(
        [*pieces[0].typed_operands[:-1], Literal(strings.quote(text), text)]
    )
