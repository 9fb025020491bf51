"""The instructions that a page shows under each changed statement, and those under none."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from spvdiff.render.html.sections import NameInModule
from spvdiff.results.diff import Diff, Line, StatementLine

_LONGEST_REPEATED = 160  # characters
_Position = tuple[int | None, int | None]  # a line's numbers in the two listings


class Expanded(NamedTuple):
    """An instruction under a statement.

    A long one that several statements share, such as the phi after a switch, is whole under the
    first. The others have its start and a link, or the page would grow with the square of it.
    """

    line: Line
    anchor: str | None = None  # of the whole instruction, if it is long
    start: str | None = None  # all that is shown of a repeated one


class Expansions:
    """Finds the instructions under each changed statement. `name` starts every anchor."""

    def __init__(self, diff: Diff, name: str) -> None:
        self._name = name
        self._lines: dict[_Position, Line] = {}
        self._anchors: dict[_Position, str] = {}
        self._under: dict[int, list[Expanded]] = {}  # by `id` of the statement
        for statement in (line for hunk in diff.statements or () for line in hunk.lines):
            if statement.kind != "statement":
                self._lines[position(statement)] = statement
            elif statement.mark != " ":
                self._under[id(statement)] = [*map(self._expanded, statement.instructions)]
        self._rest: dict[NameInModule, list[Line]] = defaultdict(list)
        if not diff.statements:
            return
        for hunk in diff.hunks:
            for line in hunk.lines:
                is_change_of_code = line.function and line.mark != " " and not line.debug
                if is_change_of_code and position(line) not in self._lines:
                    self._rest[hunk.module, line.function].append(line)

    def under(self, statement: StatementLine) -> list[Expanded]:
        return self._under.get(id(statement), [])

    def take_rest(self, module: str | None, function: str | None) -> list[Line]:
        """Remove and return a function's changed instructions that are under no statement."""
        return self._rest.pop((module, function), [])

    def lines(self) -> Iterator[Line]:
        """Each instruction that is under a statement, once."""
        return iter(self._lines.values())

    def _expanded(self, line: Line) -> Expanded:
        at = position(line)
        self._lines[at] = line
        if len(line.text) <= _LONGEST_REPEATED:
            return Expanded(line)
        if at in self._anchors:
            start = line.text[: _LONGEST_REPEATED // 2].rpartition(" ")[0]
            return Expanded(line, self._anchors[at], start)
        self._anchors[at] = f"{self._name}x{len(self._anchors)}"
        return Expanded(line, self._anchors[at])


def position(line: Line) -> _Position:
    return line.old_number, line.new_number
