"""The slices of a changed line's text that differ from its old self."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from spvdiff.align.sequences import differences
from spvdiff.compare.operands import OPCODE, RESULT

if TYPE_CHECKING:
    from spvdiff.lift.nodes import Node

Slices = tuple[tuple[int, int], ...]

_LONGEST_TEXT = 200_000  # characters in a pair of lines; longer ones get no highlights


def field_slices(words: Sequence[str], has_result: bool, fields: Iterable[range]) -> Slices:
    """For an instruction, whose result is followed by the word `=`."""

    def word(field: int) -> int:
        return field - OPCODE if not has_result else field + (field > RESULT)

    return _slices(words, [range(max(word(f[0]), 0), word(f[-1]) + 1) for f in fields if f])


def text_slices(old: str, new: str) -> tuple[Slices, Slices]:
    if len(old) + len(new) > _LONGEST_TEXT:
        return (), ()
    before, after = old.split(" "), new.split(" ")
    found = differences(before, after)
    return _slices(before, [a for a, _ in found]), _slices(after, [b for _, b in found])


def _slices(words: Sequence[str], stretches: Sequence[range]) -> Slices:
    ends = [0, *accumulate(map(len, words))]  # without the spaces
    return tuple([(ends[s.start] + s.start, ends[s.stop] + s.stop - 1) for s in stretches if s])


def node_slices(old: "Node", new: "Node") -> tuple[Slices, Slices]:
    """The smallest subexpressions that differ, less what they still have in common."""
    found: tuple[list[tuple[int, int]], list[tuple[int, int]]] = [], []
    waiting = [((old, 0), (new, 0))]
    while waiting:
        before, after = pair = waiting.pop()
        if before[0].text == after[0].text:
            continue
        children = [list(_placed_children(*side)) for side in pair]
        if (
            before[0].label == after[0].label
            and children[0]
            and len(children[0]) == len(children[1])
        ):
            waiting += zip(*children, strict=True)
            continue
        for slices, (node, start), (other, _) in zip(found, pair, pair[::-1], strict=True):
            slices += _unshared(node, start, {part.text for part in other.walk()})
    return _joined(found[0]), _joined(found[1])


def _placed_children(node: "Node", start: int) -> Iterator[tuple["Node", int]]:
    for part in node.parts:
        if isinstance(part, str):
            start += len(part)
        else:
            yield part, start
            start += len(part.text)


def _unshared(root: "Node", start: int, shared: Container[str]) -> Iterator[tuple[int, int]]:
    waiting = [(root, start)]
    while waiting:
        node, at = waiting.pop()
        if node.text in shared:
            continue
        waiting += _placed_children(node, at)
        for part in node.parts:
            text = part if isinstance(part, str) else part.text
            if isinstance(part, str) and (core := text.strip(" ,")):
                yield at + text.index(core), at + text.index(core) + len(core)
            at += len(text)


def _joined(slices: list[tuple[int, int]]) -> Slices:
    """Those that touch become one."""
    joined: list[tuple[int, int]] = []
    for start, stop in sorted(slices):
        if joined and start - joined[-1][1] <= 0:
            start = joined.pop()[0]
        joined.append((start, stop))
    return tuple(joined)
