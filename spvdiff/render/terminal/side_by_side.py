"""A `Diff` in two columns that fit the terminal. Long lines wrap; nothing is cut off.

Without colour, a row of `^` points at the operands that changed:

    177 - %21 = OpFMul %float %19 %float_2 | 177 + %21 = OpFMul %float %19 %float_3
                                  ^^^^^^^^ |                               ^^^^^^^^
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, zip_longest
from operator import itemgetter

from spvdiff.render.formats import View
from spvdiff.render.hunks import facing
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
from spvdiff.render.terminal.unified import (
    comment,
    margin,
    parting_mark,
    preamble,
    ranges,
    shown_hunks,
    stat,
)
from spvdiff.results.diff import Diff, Hunk, Line, StatementHunk

_NARROWEST, _WIDEST = 20, 1000  # any other `View.width` counts as the nearer of these
_ROOMY_COLUMN = 50  # a narrower one has no line numbers and no indent
_NUMBER_WIDTH = 4  # at least, so that most hunks line up with each other
_HANG = 4  # how much further in the rest of a wrapped line starts
_TAB_STOP = 4
_MOST_CHARACTERS_A_CELL = 8  # a letter with its accents, or a joined emoji
_DIVIDER = " | "
_MOVED = " ; moved"

Cell = tuple[str, int]  # one side of a row of the terminal, perhaps painted, and its width


def render(diff: Diff, view: View) -> str:
    lines = list(_fitted(lambda paint: preamble(diff, view, paint), view, "#"))
    if view.stat:
        lines += _fitted(lambda paint: stat(diff, paint), view, "")
    elif hunks := shown_hunks(diff):
        paint, width = painter(view.color), _column_width(view)
        names = (
            [(paint(part, FILE), _cell_width(part)) for part in _wrapped(name, width, "")]
            for name in (f"--- {diff.old_name}", f"+++ {diff.new_name}")
        )
        lines += _joined(next(names), next(names), view)
        for hunk in hunks:
            lines += hunk_lines(hunk, view)
    return "".join(line + "\n" for line in lines)


def hunk_lines(hunk: Hunk | StatementHunk, view: View) -> Iterator[str]:
    """The `@@` line, then the hunk's rows. None has a line end in it."""
    yield from _fitted(
        lambda paint: [f"{paint(ranges(hunk), RANGE)} {hunk.heading}".rstrip()], view, ""
    )
    column = _Column(hunk, view)
    for old, new in facing(hunk.lines):
        left, left_pointers = column.cells(old, old.old_number) if old else ([], {})
        right, right_pointers = column.cells(new, new.new_number) if new else ([], {})
        for n, row in enumerate(_joined(left, right, view)):
            yield row
            if n in left_pointers or n in right_pointers:
                under = (pointers.get(n, "") for pointers in (left_pointers, right_pointers))
                before, after = ([(text, len(text))] for text in under)
                yield from _joined(before, after, view)


class _Column:
    """How either side of one hunk is laid out."""

    def __init__(self, hunk: Hunk | StatementHunk, view: View) -> None:
        self._color = view.color
        self._paint = painter(view.color)
        self._width = _column_width(view)
        is_roomy = self._width >= _ROOMY_COLUMN
        self._gutter = 0
        if is_roomy and isinstance(hunk, Hunk):
            last = max(hunk.old_start + hunk.old_count, hunk.new_start + hunk.new_count)
            self._gutter = max(len(str(last)), _NUMBER_WIDTH) + 1
        self._indent = view.indent and is_roomy
        # Opcodes line up, but no further in than this hunk's longest result needs.
        margins = [
            len(margin(line)) for line in hunk.lines if line.kind in ("instruction", "statement")
        ]
        self._spare = min(margins, default=0)

    def cells(self, line: Line, number: int | None) -> tuple[list[Cell], dict[int, str]]:
        """The line's rows, and by row the `^` marks to go under it."""
        cells: list[Cell] = []
        pointers = {}
        plain = line_style(line)
        room = self._width - self._gutter - len("+ ")
        indent = min(max(len(margin(line)) - self._spare, 0), room // 2) if self._indent else 0
        hang = min(indent + _HANG, room // 2)
        for below, (text, styles) in enumerate(_text_lines(line)):
            label = f"{number + below} " if number and self._gutter else ""
            start = 0 if below else indent
            for part in wrap(text, room - start, room - hang):
                runs = _runs(text[part], styles[part])
                lead = self._gutter + len("+ ") + start
                if not self._color and any(_stands_out(style, plain) for _, style in runs):
                    pointers[len(cells)] = " " * lead + "".join(
                        ("^" if _stands_out(style, plain) else " ") * _cell_width(run)
                        for run, style in runs
                    )
                painted = (
                    self._paint(label.rjust(self._gutter), NOTE)
                    + self._paint(line.mark, plain)
                    + " " * (1 + start)
                    + "".join(self._paint(*run) for run in runs)
                )
                cells.append((painted, lead + _cell_width(text[part])))
                label, start = "", hang
        return cells, pointers


def _text_lines(line: Line) -> list[tuple[str, list[str]]]:
    """Each line of the text, with tabs expanded, and the style of each character."""
    lines: list[tuple[str, list[str]]] = []
    text, styles = "", list[str]()
    remark = comment(line) or (_MOVED if line.moved else "")
    for piece, style in [*pieces(line), (remark, NOTE), (parting_mark(line), ATTENTION)]:
        for n, part in enumerate(piece.replace("\r", "").split("\n")):
            if n:
                lines.append((text, styles))
                text, styles = "", []
            text = (text + part).expandtabs(_TAB_STOP)
            styles += [style] * (len(text) - len(styles))
    return [*lines, (text, styles)]


def _runs(text: str, styles: list[str]) -> list[tuple[str, str]]:
    runs = groupby(zip(text, styles, strict=True), itemgetter(1))
    return [("".join(map(itemgetter(0), run)), style) for style, run in runs]


def _stands_out(style: str, plain: str) -> bool:
    return style not in (plain, NOTE, ATTENTION)


def _joined(left: Iterable[Cell], right: Iterable[Cell], view: View) -> Iterator[str]:
    divider, width = painter(view.color)(_DIVIDER, NOTE), _column_width(view)
    for (old, used), (new, _) in zip_longest(left, right, fillvalue=("", 0)):
        yield f"{old}{' ' * (width - used)}{divider}{new}".rstrip(" ")


def _fitted(lines: Callable[[Painter], Iterable[str]], view: View, mark: str) -> Iterator[str]:
    """Wrap the lines that span both columns. A line that wraps loses its colour."""
    for plain, painted in zip(lines(painter(False)), lines(painter(view.color)), strict=True):
        parts = _wrapped(plain, _width(view), mark)
        yield from parts if len(parts) > 1 or "\t" in plain else [painted]


def _wrapped(text: str, width: int, mark: str) -> list[str]:
    text = text.expandtabs(_TAB_STOP)
    first, *rest = (text[part] for part in wrap(text, width, width - _HANG))
    return [first, *(mark.ljust(_HANG) + part for part in rest)]


def _width(view: View) -> int:
    return min(max(view.width, _NARROWEST), _WIDEST)


def _column_width(view: View) -> int:
    return (_width(view) - len(_DIVIDER)) // 2


def _cell_width(text: str) -> int:
    """A text's width in a terminal. rich is loaded only for text that is not ASCII."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def wrap(text: str, first_width: int, later_width: int) -> Iterator[slice]:
    """Cut text into slices that fit the widths, after a space where there is one."""
    start, width = 0, first_width
    while True:
        stop = start + _fitting(text[start : start + width * _MOST_CHARACTERS_A_CELL], width)
        if stop >= len(text):
            yield slice(start, len(text))
            return
        space = text.rfind(" ", start, stop)
        if space >= 0 and not text[start : space + 1].isspace():
            stop = space + 1
        yield slice(start, stop)
        start, width = stop, later_width


def _fitting(text: str, width: int) -> int:
    """How many characters fit: at least one."""
    if text.isascii():
        return width
    from rich.cells import chop_cells

    return len(chop_cells(text, width)[0]) or 1
