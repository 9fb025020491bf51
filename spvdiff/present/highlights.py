"""The slices of a changed line's text that differ from its old self."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from spvdiff.align.sequences import differences
from spvdiff.compare.operands import OPCODE, RESULT

Slices = tuple[tuple[int, int], ...]

_LONGEST_TEXT = 200_000  # characters in a pair of lines; longer ones get no highlights


def field_slices(words: Sequence[str], has_result: bool, fields: Iterable[range]) -> Slices:
    """The slices of an instruction's text that hold these fields."""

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


def marked_slices(pieces: Iterable[tuple[str, bool]]) -> Slices:
    """The slices of the pieces that are marked as different. Slices that touch become one."""
    found: list[tuple[int, int]] = []
    at = 0
    for text, differs in pieces:
        if differs and (core := text.strip(" ,")):
            start = at + text.index(core)
            stop = start + len(core)
            found.append((found.pop()[0] if found and found[-1][1] >= start else start, stop))
        at += len(text)
    return tuple(found)
