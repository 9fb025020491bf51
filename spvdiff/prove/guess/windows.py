"""Cutting two versions of a long function at the places where they are alike.

What is left are pairs of stretches, each with one way in and one way out.
"""

from bisect import bisect
from collections.abc import Iterator, Mapping

from spvdiff.prove.lower.sameness import OPENING, Cut
from spvdiff.prove.lower.structure import labels_of
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.opcodes import MERGES

Code = list[Instruction]
_CONTEXTS = 8, 64  # instructions around a window


def proposed_cuts(
    old: Code, new: Code, partners: Mapping[Instruction, Instruction]
) -> Iterator[list[Cut]]:
    """The changed stretches of two bodies, first with little code around each, and then with more.

    `partners` has OLD's instruction for each of NEW's that is the same.
    """
    columns = _Columns(old, new, partners)
    for context in _CONTEXTS:
        spans: list[range] = []
        for changed in columns.changed:
            if not spans or changed not in spans[-1]:
                span = columns.around(changed, context)
                while spans and span.start < spans[-1].stop:
                    span = range(min(span.start, spans[-1].start), max(span.stop, spans.pop().stop))
                spans.append(span)
        yield [*map(columns.cut, spans)]


class _Columns:
    """Two listings side by side. A column has one instruction that is the same, or a change."""

    def __init__(self, old: Code, new: Code, partners: Mapping[Instruction, Instruction]) -> None:
        self._sides = old, new
        self._starts: tuple[list[int], list[int]] = [], []  # of each column, and then the ends
        self.changed: list[int] = []
        position = {instruction: n for n, instruction in enumerate(old)}
        a = b = 0
        for j, instruction in enumerate(new):
            partner = partners.get(instruction, instruction)
            i = position.get(partner, -1)
            if i >= a and partner.ids == instruction.ids and partner.result == instruction.result:
                self._add(a, b, i, j)
                a, b = i + 1, j + 1
        self._add(a, b, len(old), len(new))
        self._mentions: dict[int, list[int]] = {}  # the columns that define or name each label
        for code, starts in zip(self._sides, self._starts, strict=True):
            for n, instruction in enumerate(code):
                if instruction.form.category == "Control-Flow":
                    for label in labels_of(instruction):
                        self._mentions.setdefault(label, []).append(bisect(starts, n) - 1)

    def _add(self, a: int, b: int, i: int, j: int) -> None:
        """The column that starts at `i` and `j`, after any change from `a` and `b` on."""
        if i != a or j != b:
            self.changed.append(len(self._starts[0]))
            self._starts[0].append(a)
            self._starts[1].append(b)
        self._starts[0].append(i)
        self._starts[1].append(j)

    def around(self, column: int, context: int) -> range:
        """The fewest columns around one that no jump enters or leaves, and then some context."""
        start, stop, last = column, column + 1, len(self._starts[0]) - 1
        done = range(column, column)
        while (span := range(start, stop)) != done:
            ends = (start, done.start), (done.stop, stop)
            fresh = (i for side in (0, 1) for end in ends for i in self._code(side, *end))
            named = [n for i in fresh for label in labels_of(i) for n in self._mentions[label]]
            done, start, stop = span, min([start, *named]), max([stop - 1, *named]) + 1
            if start > 0 and not self._may_cut(start):
                start -= 1
            if stop < last and not self._may_cut(stop):
                stop += 1
        for _ in range(context):
            if start > 0 and self._is_straight(start - 1) and self._may_cut(start - 1):
                start -= 1
            if stop < last and self._is_straight(stop) and self._may_cut(stop + 1):
                stop += 1
        return range(start, stop)

    def _code(self, side: int, start: int, stop: int) -> Code:
        return self._sides[side][self._starts[side][start] : self._starts[side][stop]]

    def _is_straight(self, column: int) -> bool:
        code = (i for side in (0, 1) for i in self._code(side, column, column + 1))
        return all(i.form.category != "Control-Flow" for i in code)

    def _may_cut(self, column: int) -> bool:
        """Whether the place before a column is within the plain code of a block, on both sides."""
        places = (
            (code, starts[column]) for code, starts in zip(self._sides, self._starts, strict=True)
        )
        return all(
            at < len(code)
            and code[at].form.name not in OPENING
            and code[at - 1].form.name not in MERGES
            for code, at in places
        )

    def cut(self, span: range) -> Cut:
        """The instructions of each side that a span of columns has."""
        old, new = (range(starts[span.start], starts[span.stop]) for starts in self._starts)
        return old, new
