"""Setting a hunk's lines in two columns, for the formats that show old beside new."""

from collections.abc import Iterable, Iterator
from itertools import groupby, zip_longest
from typing import NamedTuple

from spvdiff.results.diff import Line


class Facing(NamedTuple):
    """One row. An unchanged line is on both sides."""

    old: Line | None
    new: Line | None

    @property
    def lines(self) -> list[Line]:
        return [line for line in self if line]

    @property
    def is_change(self) -> bool:
        return self.old is not self.new


def facing(lines: Iterable[Line]) -> Iterator[Facing]:
    """Set lines in rows, each changed line beside its new version.

    Other removals and additions share rows to save room.
    """
    for (unchanged, _), group in groupby(lines, lambda line: (line.mark == " ", line.paired)):
        run = list(group)
        if unchanged:
            yield from map(Facing, run, run)
        else:
            sides = ([line for line in run if line.mark == mark] for mark in "-+")
            yield from (Facing(old, new) for old, new in zip_longest(*sides))
