"""Breaking a statement that is too long for a line, such as a table of constants."""

import re
from collections.abc import Iterator, Sequence

from spvdiff.align.sequences import common_runs, gaps
from spvdiff.results.diff import Mark

LONGEST_LINE = 400  # columns
_WIDTH = 100
_ITEM = re.compile(rf".{{0,{_WIDTH - 2}}}?(?:, |$)|.{{{_WIDTH}}}", re.DOTALL)


def wrap(text: str) -> list[str]:
    """Breaks a text into lines, after commas where it has them."""
    return [text] if len(text) <= LONGEST_LINE else list(_filled(_items(text)))


def wrap_pair(old: str, new: str) -> Iterator[tuple[Mark, str]]:
    """Breaks two texts into lines, so that what they share makes lines of its own."""
    before, after = _items(old), _items(new)
    runs = common_runs(before, after)
    for (left, right), run in zip(gaps(runs, len(before), len(after)), [*runs, None], strict=True):
        yield from (("-", line) for line in _filled(before[left.start : left.stop]))
        yield from (("+", line) for line in _filled(after[right.start : right.stop]))
        if run:
            yield from ((" ", line) for line in _filled(after[run.new_at :][: run.length]))


def _items(text: str) -> list[str]:
    return list(filter(None, _ITEM.findall(text)))


def _filled(items: Sequence[str]) -> Iterator[str]:
    line = ""
    for item in items:
        if line and len(line) + len(item) > _WIDTH:
            yield line.rstrip(" ")
            line = ""
        line += item
    if line:
        yield line.rstrip(" ")
