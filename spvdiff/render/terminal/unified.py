"""A `Diff` as a unified diff."""

from collections.abc import Iterator, Sequence

from spvdiff.base.text import instruction_margin, statement_margin
from spvdiff.render import summary
from spvdiff.render.terminal.paint import (
    ATTENTION,
    FILE,
    NOTE,
    RANGE,
    Painter,
    line_style,
    painter,
    pieces,
)
from spvdiff.render.view import View
from spvdiff.results.diff import Diff, Hunk, Line, Mark, StatementHunk, StatementLine, defined_id


def render(diff: Diff, view: View) -> str:
    return "".join(text + "\n" for _, text in marked_lines(diff, view))


def marked_lines(diff: Diff, view: View) -> Iterator[tuple[Mark, str]]:
    """What `render` prints, each line with its mark. Headings and notes have that of context."""
    paint = painter(view.color)
    opening = list(summary.preamble(diff, view, paint))
    hunks = () if view.stat else shown_hunks(diff)
    if view.stat:
        opening += summary.stat(diff, paint)
    elif hunks:
        opening += (paint(f"--- {diff.old_name}", FILE), paint(f"+++ {diff.new_name}", FILE))
    yield from ((" ", text) for text in opening)
    for hunk in hunks:
        marks: list[Mark] = [" ", *(line.mark for line in hunk.lines)]
        yield from zip(marks, hunk_lines(hunk, view), strict=True)


def shown_hunks(diff: Diff) -> Sequence[Hunk | StatementHunk]:
    return diff.hunks if diff.statements is None else diff.statements


def ranges(hunk: Hunk | StatementHunk) -> str:
    """The `@@` part of a hunk's heading. Statements have no line numbers to put there."""
    if isinstance(hunk, StatementHunk):
        return "@@"
    return f"@@ -{hunk.old_start},{hunk.old_count} +{hunk.new_start},{hunk.new_count} @@"


def hunk_lines(hunk: Hunk | StatementHunk, view: View) -> Iterator[str]:
    """The `@@` line, then the hunk's lines. One that holds a long string has line ends in it."""
    paint = painter(view.color)
    yield f"{paint(ranges(hunk), RANGE)} {hunk.heading}".rstrip()
    for line in hunk.lines:
        start = margin(line) if view.indent else ""
        if view.color:
            text = _painted(line, start, paint)
        else:
            text = line.mark + start + line.text.replace("\n", "\n" + line.mark)
        yield text + paint(comment(line), NOTE) + paint(parting_mark(line), ATTENTION)


def comment(line: Line) -> str:
    return f"  ; {line.comment}" if line.comment else ""


def parting_mark(line: Line) -> str:
    """A comment, in the line's own language, for the line at which the runs part."""
    if not line.parting:
        return ""
    return f"  {'//' if line.kind == 'statement' else ';'} <- the runs part here"


def margin(line: Line) -> str:
    if isinstance(line, StatementLine) and line.kind == "statement":
        return statement_margin(line.depth)
    return instruction_margin(defined_id(line)) if line.kind == "instruction" else ""


def _painted(line: Line, start: str, paint: Painter) -> str:
    """A line in colour. No colour runs over a line end, since pagers reset it there."""
    mark = paint(line.mark, line_style(line))
    painted = (
        f"\n{mark}".join(paint(part, style) for part in text.replace("\r", "").split("\n"))
        for text, style in pieces(line)
    )
    return mark + start + "".join(painted)
