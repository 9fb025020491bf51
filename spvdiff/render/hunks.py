"""Rearranging the lines of hunks: old beside new, and without source that repeats a statement."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, zip_longest
from typing import NamedTuple

from spvdiff.results.diff import Diff, Line, StatementHunk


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


def without_repeated_source(diff: Diff) -> Diff:
    """Shortens the hunks of embedded source in a diff that also has changed statements.

    They lose the context around their changes. One whose changed lines are all among the changed
    statements keeps only its heading.
    """
    hunks = diff.statements or ()
    statements = _changes(line for hunk in hunks for line in hunk.lines if line.kind == "statement")
    if not statements:
        return diff
    return replace(diff, statements=tuple(_shortened(hunk, statements) for hunk in hunks))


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


def _shortened(hunk: StatementHunk, statements: set[tuple[str, str]]) -> StatementHunk:
    changed = [n for n, line in enumerate(hunk.lines) if line.mark != " "]
    if not changed or any(hunk.lines[n].kind != "source" for n in changed):
        return hunk
    if _changes(hunk.lines) <= statements:
        return replace(hunk, heading=f"{hunk.heading}: changed like the statements", lines=())
    return replace(hunk, lines=hunk.lines[changed[0] : changed[-1] + 1])


def _changes(lines: Iterable[Line]) -> set[tuple[str, str]]:
    return {(line.mark, line.text.strip()) for line in lines if line.mark != " "}
