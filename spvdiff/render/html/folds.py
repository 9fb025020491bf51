"""Choosing which rows of a listing are in view, which are folded, and which are left out.

A change is always in view, and so is the row at which the runs part. Only unchanged rows are left
out, and only to keep a page small.
"""

from collections.abc import Container, Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from spvdiff.base.options import DEFAULT_CONTEXT
from spvdiff.render.html.sections import Gap, PageRow
from spvdiff.render.hunks import Facing
from spvdiff.results.diff import Line

_SHORTEST_FOLD = 3  # rows; fewer take no more room than the fold would
_CHUNK = 100  # rows that a browser lays out at once; listing.css knows their height


class RowGroup(NamedTuple):
    """Rows that are all in view, or all in one fold."""

    rows: list[PageRow]
    is_folded: bool

    @property
    def chunks(self) -> list[list[PageRow]]:
        return [self.rows[at : at + _CHUNK] for at in range(0, len(self.rows), _CHUNK)]

    @property
    def held(self) -> int:
        return sum(isinstance(row, Facing) for row in self.rows)

    @property
    def missing(self) -> int:
        return sum(row.lines for row in self.rows if isinstance(row, Gap))


def distances(rows: Sequence[PageRow], landmarks: Container[int]) -> list[float]:
    """How far each row is from a change. A landmark counts as context, wherever it is."""

    def step(distance: float, row: PageRow) -> float:
        return distance + 1 if isinstance(row, Gap) or _is_unchanged(row) else 0

    down = list(accumulate(rows, step, initial=float("inf")))[1:]
    up = list(accumulate(reversed(rows), step, initial=float("inf")))[:0:-1]
    return [
        min(pair) if n not in landmarks else min(*pair, DEFAULT_CONTEXT)
        for n, pair in enumerate(zip(down, up, strict=True))
    ]


def lines_in_view(rows: Sequence[PageRow], far: Sequence[float]) -> Iterator[Line]:
    for row, distance in zip(rows, far, strict=True):
        if distance <= DEFAULT_CONTEXT and isinstance(row, Facing):
            yield from row.lines


def runs(
    rows: Sequence[PageRow], far: Sequence[float], left_out: Container[int]
) -> Iterator[RowGroup]:
    for is_far, group in groupby(range(len(rows)), lambda n: far[n] > DEFAULT_CONTEXT):
        indexes = list(group)
        held: list[PageRow] = []
        for n in indexes:
            row = Gap(1) if n in left_out else rows[n]
            if isinstance(row, Gap) and held and isinstance(last := held[-1], Gap):
                held[-1] = Gap(last.lines + row.lines)
            else:
                held.append(row)
        yield RowGroup(held, is_far and len(held) >= _SHORTEST_FOLD)


def _is_unchanged(row: PageRow) -> bool:
    return isinstance(row, Facing) and not row.is_change and not row.lines[0].parting
