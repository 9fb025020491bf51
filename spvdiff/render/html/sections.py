"""Cutting a diff's hunks into the sections of a page: declarations, and each function."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from spvdiff.render.hunks import Facing, facing
from spvdiff.results.diff import Diff, FunctionChange, Hunk, Line, SourceLine


class Gap(NamedTuple):
    """Lines of the listing that the page does not hold; 0 if they were not counted."""

    lines: int


PageRow = Facing | Gap | SourceLine
NameInModule = tuple[str | None, str | None]  # a module, and a function or a block in it


@dataclass(eq=False, slots=True)
class Section:
    module: str | None
    names: list[str]  # its functions: one that changed, several that did not, or none
    change: FunctionChange | None
    rows: list[PageRow] = field(default_factory=list)
    title: str = ""  # in the statement view


def sections(diff: Diff) -> list[Section]:
    """Cut a diff into sections. A function starts one where it first appears.

    Code that moved between two functions is listed as one, so their lines may alternate.
    """
    changes: dict[NameInModule, FunctionChange] = {(f.module, f.name): f for f in diff.functions}
    listed: list[Section] = []
    seen: set[NameInModule] = set()
    for hunk, gap in _with_gaps(diff):
        quoted = _first_change(hunk) if hunk.source else None
        if gap and listed and not hunk.lines[0].block:  # it is no part of a function yet to start
            listed[-1].rows.append(Gap(gap))
            gap = 0
        for name, lines in groupby(hunk.lines, _Owner()):
            last = listed[-1] if listed and listed[-1].module == hunk.module else None
            if name is None:
                if not last or last.names:
                    listed.append(Section(hunk.module, [], None))
            elif (hunk.module, name) not in seen or not last:
                seen.add((hunk.module, name))
                change = changes.get((hunk.module, name))
                if last and last.names and not last.change and not change:
                    last.names.append(name)
                else:
                    listed.append(Section(hunk.module, [name], change))
            rows = listed[-1].rows
            if gap:
                rows.append(Gap(gap))
                gap = 0
            for row in facing(lines):
                if hunk.source and any(line is quoted for line in row.lines):
                    rows.append(hunk.source)
                rows.append(row)
    return listed


class _Owner:
    """Tells, line by line, which function a line is in, or the line that it is paired with."""

    def __init__(self) -> None:
        self._function: str | None = None

    def __call__(self, line: Line) -> str | None:
        if not (line.paired and line.mark == "+"):
            self._function = line.function
        return self._function


def _with_gaps(diff: Diff) -> Iterator[tuple[Hunk, int]]:
    """Each hunk, and how many lines are missing between it and the one before."""
    old_end = new_end = 0
    for hunk in diff.hunks:
        old_start = hunk.old_start - 1 if hunk.old_count else hunk.old_start
        new_start = hunk.new_start - 1 if hunk.new_count else hunk.new_start
        yield hunk, max(old_start - old_end, new_start - new_end, 0)
        old_end, new_end = old_start + hunk.old_count, new_start + hunk.new_count


def _first_change(hunk: Hunk) -> Line:
    """The line that a hunk's place is about."""
    return min(hunk.lines, key=lambda line: (line.mark == " ", line.debug))


def statement_sections(diff: Diff) -> list[Section]:
    """Cut the statements into sections, one for each title. Each row has one line."""
    changes: dict[NameInModule, FunctionChange] = {(f.module, f.name): f for f in diff.functions}
    listed = []
    for (module, function, title), hunks in groupby(
        diff.statements or (), lambda h: (h.module, h.function, h.title)
    ):
        section = Section(module, [function] if function else [], changes.get((module, function)))
        section.title = title
        for n, hunk in enumerate(hunks):
            if n:
                section.rows.append(Gap(0))
            quoted = None
            for line in hunk.lines:
                if line.mark != " " and line.source and line.source != quoted:
                    section.rows.append(quoted := line.source)
                old, new = line if line.mark != "+" else None, line if line.mark != "-" else None
                section.rows.append(Facing(old, new))
        listed.append(section)
    return listed
