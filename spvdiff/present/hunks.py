"""Cutting lines into hunks, and saying where each one is."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from spvdiff.base.options import WHOLE_LISTING
from spvdiff.base.text import one_line, shorten
from spvdiff.results.diff import Hunk, Line, SourceLine

_QUOTE_WIDTH = 120
_MOST_LINES_TRIED = 12


class HunkPlace(NamedTuple):
    """Where a changed line is, for the heading of its hunk."""

    section: str
    input_line: int | None = None
    source: SourceLine | None = None
    statement: Callable[[], str | None] | None = None  # lifts it, if it is wanted after all


class Stretch:
    """Lines that follow each other in both listings, with the place of each changed one."""

    def __init__(self, old_before: int, new_before: int) -> None:
        self.lines_before = (old_before, new_before)
        self.lines: list[Line] = []
        self.places: list[HunkPlace | None] = []

    def add(self, lines: Sequence[Line], place: HunkPlace | None) -> None:
        self.lines += lines
        self.places += [place] * len(lines)

    def hunks(self, context: int, module: str | None, *, even_unchanged: bool) -> Iterator[Hunk]:
        shown = [n for n, line in enumerate(self.lines) if line.mark != " " or line.parting]
        windows = with_context(shown, context, len(self.lines))
        if even_unchanged and self.lines:
            windows = [range(len(self.lines))]
        if context == WHOLE_LISTING:  # where a hunk costs nothing, give each source line its own
            windows = [part for window in windows for part in self._by_source_line(window)]
        old_at, new_at = self.lines_before
        done = 0
        for window in windows:
            skipped = _heights(self.lines[done : window.start])
            old_at, new_at = old_at + skipped[0], new_at + skipped[1]
            old_count, new_count = _heights(self.lines[window.start : window.stop])
            # Name the place of the first change to code, if there is one.
            inside = shown[bisect_left(shown, window.start) : bisect_left(shown, window.stop)]
            inside = [n for n in inside if self.lines[n].mark != " "] or inside
            fallback = inside[0] if inside else window.start
            first = next((n for n in inside if not self.lines[n].debug), fallback)
            line, place = self.lines[first], self.places[first] or HunkPlace("")
            yield Hunk(
                old_start=old_at + 1 if old_count else old_at,
                old_count=old_count,
                new_start=new_at + 1 if new_count else new_at,
                new_count=new_count,
                heading=_heading(module, line, place) + self._statement(place, inside),
                module=module,
                section=place.section,
                function=line.function,
                block=line.block,
                input_line=place.input_line,
                source=place.source,
                lines=tuple(self.lines[window.start : window.stop]),
            )
            old_at, new_at, done = old_at + old_count, new_at + new_count, window.stop

    def _statement(self, place: HunkPlace, changed: Sequence[int]) -> str:
        """A hunk's first changed statement, for when there is no line of source to quote."""
        if not (place.source and place.source.text):
            for other in (self.places[n] for n in changed[:_MOST_LINES_TRIED]):
                if text := other and other.statement and other.statement():
                    return " | " + shorten(one_line(text), _QUOTE_WIDTH)
        return ""

    def _by_source_line(self, window: range) -> Iterator[range]:
        start, source = window.start, None
        for n in window:
            place = self.places[n]
            if place and place.source and place.source != source:
                if n > start:
                    yield range(start, n)
                start, source = n, place.source
        yield range(start, window.stop)


def with_context(changed: Sequence[int], context: int, length: int) -> list[range]:
    """The ranges around rising indexes, joined where they touch."""
    if not changed:
        return []
    reach = 2 * context + 1
    cuts = [n for n, (a, b) in enumerate(pairwise(changed), 1) if b - a > reach]
    return [
        range(max(changed[first] - context, 0), min(changed[stop - 1] + context + 1, length))
        for first, stop in pairwise([0, *cuts, len(changed)])
    ]


def _heights(lines: Sequence[Line]) -> tuple[int, int]:
    heights = {" ": 0, "-": 0, "+": 0}
    for line in lines:
        heights[line.mark] += line.text.count("\n") + 1
    return heights[" "] + heights["-"], heights[" "] + heights["+"]


def source_place(source: SourceLine) -> str:
    return f"{source.file or 'source'}:{source.line}"


def _heading(module: str | None, line: Line, place: HunkPlace) -> str:
    """A hunk's heading: `blur (Vertex main): shade, block %12, line 80 | x = sin(y);`."""
    parts = [
        line.function or place.section,
        line.block and f"block {line.block}",
        place.input_line and f"line {place.input_line}",
    ]
    heading = ": ".join(filter(None, [module, ", ".join(str(part) for part in parts if part)]))
    if source := place.source:
        heading += f" | {source_place(source)}"
        if source.text:
            heading += ": " + shorten(source.text, _QUOTE_WIDTH)
    return heading
