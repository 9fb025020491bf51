"""Cutting two versions of a long function at the places where they are alike.

What is left are pairs of stretches. Each has one way in and one way out, and the code outside them
is spelled alike on both sides.
"""

from bisect import bisect
from collections.abc import Mapping
from itertools import chain

from spvdiff.analysis.cfg import MERGES
from spvdiff.compare.space import are_spelled_alike
from spvdiff.spirv.grammar import Signature
from spvdiff.spirv.instruction import VARIABLES, Form, Instruction
from spvdiff.spirv.module import Block, Function

Code = list[Instruction]

_JUMPS = ("OpBranch", "OpBranchConditional", "OpSwitch", *MERGES)
_OPENING = ("OpLabel", "OpPhi")
_RETURN = Form(Signature(-1, "OpReturn", "Control-Flow", [], []), [])


def stretches(
    old: Function, new: Function, partners: Mapping[Instruction, Instruction], context: int
) -> list[tuple[Function, Function]] | None:
    """The changed stretches, each as a function of its own with `context` instructions around it.

    `partners` has OLD's instruction for each of NEW's that is the same. None if a stretch would
    hold a return, or if a parameter or a variable has changed.
    """
    heads = ([i for i in f.head if not i.form.is_debug] for f in (old, new))
    before, after = (
        {i.result: i for i in f.blocks[0].instructions if i.form.name in VARIABLES}
        for f in (old, new)
    )
    kept = [id_ for id_ in before if id_ in after]
    if not are_spelled_alike(*heads) or not are_spelled_alike(
        *([v[i] for i in kept] for v in (before, after))
    ):
        return None
    columns = _Columns(_code(old), _code(new), partners)
    spans: list[range] = []
    for changed in columns.changed:
        if not spans or changed not in spans[-1]:
            span = columns.around(changed, context)
            while spans and span.start < spans[-1].stop:
                span = range(min(span.start, spans[-1].start), max(span.stop, spans.pop().stop))
            spans.append(span)
    found = [(columns.function(0, span, old), columns.function(1, span, new)) for span in spans]
    code = (i for pair in found for f in pair for i in f.instructions if i.form is not _RETURN)
    return None if any(i.form.name.startswith("OpReturn") for i in code) else found


def _code(function: Function) -> Code:
    code = chain.from_iterable(block.instructions for block in function.blocks)
    return [i for i in code if not i.form.is_debug and i.form.name not in VARIABLES]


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
            if i >= a and are_spelled_alike([partner], [instruction]):
                self._add(a, b, i, j)
                a, b = i + 1, j + 1
        self._add(a, b, len(old), len(new))
        self._mentions: dict[int, list[int]] = {}  # the columns that define or name each label
        for code, starts in zip(self._sides, self._starts, strict=True):
            for n, instruction in enumerate(code):
                if instruction.form.category == "Control-Flow":
                    for label in _labels(instruction):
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
            named = [n for i in fresh for label in _labels(i) for n in self._mentions[label]]
            done, start, stop = span, min([start, *named]), max([stop - 1, *named]) + 1
            start -= start > 0 and not self._may_cut(start)
            stop += stop < last and not self._may_cut(stop)
        for _ in range(context):
            start -= start > 0 and self._is_straight(start - 1) and self._may_cut(start - 1)
            stop += stop < last and self._is_straight(stop) and self._may_cut(stop + 1)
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
            and code[at].form.name not in _OPENING
            and code[at - 1].form.name not in MERGES
            for code, at in places
        )

    def function(self, side: int, span: range, whole: Function) -> Function:
        """One side of a span of columns, as a function of its own.

        It starts with the label of the block that it starts in, and ends with a return.
        """
        code, start = self._sides[side], self._starts[side][span.start]
        label = next(code[n] for n in range(start, -1, -1) if code[n].form.name == "OpLabel")
        inside = [i for i in self._code(side, span.start, span.stop) if i is not label]
        found = Function([whole.definition])
        for instruction in (label, *inside, Instruction(_RETURN, 0, ())):
            if instruction.form.name == "OpLabel":
                found.blocks.append(Block(instruction.result, []))
            found.blocks[-1].instructions.append(instruction)
        return found


def _labels(instruction: Instruction) -> tuple[int, ...]:
    """The labels that an instruction defines or jumps to."""
    name = instruction.form.name
    if name in _JUMPS:
        return instruction.ids[name in ("OpBranchConditional", "OpSwitch") :]
    return (instruction.result,) if name == "OpLabel" else ()
