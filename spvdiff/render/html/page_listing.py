"""A diff as the templates show it: sections of folded rows, their graphs, and the links between."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nsmallest
from itertools import chain, pairwise
from typing import NamedTuple

from spvdiff.base.options import DEFAULT_CONTEXT
from spvdiff.render.formats import View
from spvdiff.render.html import folds
from spvdiff.render.html.expansions import Expansions, position
from spvdiff.render.html.graph_drawing import Drawing, draw
from spvdiff.render.html.sections import NameInModule, Section, sections, statement_sections
from spvdiff.render.hunks import Facing
from spvdiff.render.terminal.paint import highlighted
from spvdiff.render.terminal.unified import margin
from spvdiff.results.diff import (
    Diff,
    FunctionChange,
    Hunk,
    Line,
    StatementHunk,
    StatementLine,
    defined_id,
    spans,
)

MOST_FOLDED_ROWS = 12_000  # in one page; those furthest from any change are left out


class DrawnSection(NamedTuple):
    section: Section
    anchor: str
    drawing: Drawing | None
    runs: list[folds.RowGroup]
    rest: Sequence[Line] = ()  # its changed instructions that are under no statement

    @property
    def rows(self) -> list[Facing]:
        return [row for run in self.runs for row in run.rows if isinstance(row, Facing)]

    @property
    def rest_count(self) -> int:
        """How many changed instructions are under no statement. An altered one counts once."""
        pairs = sum(
            a.paired and b.paired and a.mark + b.mark == "-+" for a, b in pairwise(self.rest)
        )
        return len(self.rest) - pairs


class PageListing:
    """One diff, arranged for a page.

    Several listings can share a page: `name` starts every anchor, and `title` stands in the heading
    of each section, which stays in view.
    """

    def __init__(
        self,
        diff: Diff,
        view: View,
        name: str = "",
        most_folded: int = MOST_FOLDED_ROWS,
        title: str = "",
    ) -> None:
        self.diff = diff
        self._indent = view.indent
        self.name = name
        self.title = title
        self.expansions = Expansions(diff, name)
        self._block_anchors: dict[NameInModule, str] = {}
        self._line_anchors: dict[int, str] = {}  # by `id` of the line
        of_instructions = [] if view.stat else sections(diff)
        drawings = {
            s: draw(s.change.graph) if s.change and s.change.graph else None
            for s in of_instructions
        }
        far, linked = self._link_blocks(drawings)
        left_out = _leave_out(far, linked, most_folded, self.expansions)
        self.left_out = sum(map(len, left_out.values()))
        self.parts = [
            DrawnSection(
                s, f"{name}s{n}", drawings[s], list(folds.runs(s.rows, far[s], left_out[s]))
            )
            for n, s in enumerate(of_instructions)
        ]
        graphs = {id(section.change): drawing for section, drawing in drawings.items()}
        self.statement_parts = []
        for n, section in enumerate([] if view.stat else statement_sections(diff)):
            runs = folds.runs(
                section.rows, folds.distances(section.rows, {0} if section.change else ()), ()
            )
            drawing = graphs.pop(id(section.change), None)
            rest = self.expansions.take_rest(section.module, next(iter(section.names), None))
            part = DrawnSection(section, f"{name}t{n}", drawing, list(runs), rest)
            self.statement_parts.append(part)
        self._row_anchors = {
            id(line): f"{part.anchor}r{n}"
            for part in self.parts + self.statement_parts
            for n, row in enumerate(part.rows, 1)
            for line in row.lines
        }
        self._instruction_rows = {
            position(line): self.row_anchor(line)
            for part in self.parts
            for row in part.rows
            for line in row.lines
        }
        self.parting_anchor = None if view.stat else self._link_parting()
        first_view = reversed(self.statement_parts + self.parts)
        self._function_anchors = {id(part.section.change): part.anchor for part in first_view}

    def function_anchor(self, function: FunctionChange) -> str | None:
        return self._function_anchors.get(id(function))

    def block_anchor(self, module: str | None, label: str) -> str | None:
        return self._block_anchors.get((module, label))

    def line_anchor(self, line: Line) -> str | None:
        return self._line_anchors.get(id(line))

    def row_anchor(self, line: Line) -> str:
        return self._row_anchors[id(line)]

    def instruction_rows(self, statement: StatementLine) -> list[str]:
        """The anchors of a statement's rows in the other view, the changed ones first."""
        lines = statement.instructions if statement.kind == "statement" else [statement]
        changed_first = sorted(lines, key=lambda line: line.mark == " ")
        anchors = (self._instruction_rows.get(position(line)) for line in changed_first)
        return list(dict.fromkeys(filter(None, anchors)))

    def words(self, line: Line) -> Iterator[tuple[str, bool]]:
        """A line's text in pieces, each with whether it differs from the line it faces."""
        if self._indent:
            yield margin(line), False
        yield from highlighted(line)

    def _link_parting(self) -> str | None:
        """Gives an anchor to the statement at which the runs part, or else to the instruction."""
        hunks: list[Hunk | StatementHunk] = [*(self.diff.statements or ()), *self.diff.hunks]
        line = next((line for hunk in hunks for line in hunk.lines if line.parting), None)
        return self._line_anchors.setdefault(id(line), f"{self.name}parting") if line else None

    def _link_blocks(
        self, drawings: dict[Section, Drawing | None]
    ) -> tuple[dict[Section, list[float]], dict[Section, set[int]]]:
        """Give an anchor to the first line of each block that a box leads to.

        Returns each row's distance from a change, and the rows that have an anchor.
        """
        boxes = {
            (section.module, box.node.blocks[0].label): box.node.status
            for section, drawing in drawings.items()
            if drawing
            for box in drawing.boxes
        }
        far, linked = {}, defaultdict(set)
        for section in drawings:
            landmarks = {0} if section.change else set()
            for n, row in enumerate(section.rows):
                if not boxes or not isinstance(row, Facing):
                    continue
                for line in row.lines:
                    key = section.module, line.block
                    if key in boxes and key not in self._block_anchors:
                        anchor = f"{self.name}b{len(self._block_anchors)}"
                        self._block_anchors[key] = self._line_anchors[id(line)] = anchor
                        linked[section].add(n)
                        if boxes[key] != "same":
                            landmarks.add(n)
            far[section] = folds.distances(section.rows, landmarks)
        return far, linked


def _leave_out(
    far: dict[Section, list[float]], linked: dict[Section, set[int]], limit: int, under: Expansions
) -> dict[Section, set[int]]:
    """Choose the rows to leave out. Link targets and definitions of the ids in view stay."""
    left_out: dict[Section, set[int]] = defaultdict(set)
    if sum(len(section.rows) for section in far) <= limit:
        return left_out
    in_view = (line for section in far for line in folds.lines_in_view(section.rows, far[section]))
    lines = chain(in_view, under.lines())
    used = {span.text for line in lines for span in spans(line) if span.role in ("result", "id")}
    spare = [
        (section, n)
        for section in far
        for n, row in enumerate(section.rows)
        if far[section][n] > DEFAULT_CONTEXT and n not in linked[section]
        if isinstance(row, Facing) and defined_id(row.lines[0]) not in used
    ]
    nearest = set(nsmallest(limit, spare, key=lambda at: far[at[0]][at[1]]))
    for section, n in spare:
        if (section, n) not in nearest:
            left_out[section].add(n)
    return left_out
