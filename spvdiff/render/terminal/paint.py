"""Terminal colours. rich is loaded only when something is painted."""

from collections.abc import Callable
from functools import cache

from spvdiff.results.diff import Line

Painter = Callable[[str, str], str]  # text and a rich style, to text

FILE, RANGE, NOTE, ATTENTION = "bold", "cyan", "dim", "bold yellow"
_COLORS = {" ": "", "-": "red", "+": "green"}
_MOVED_COLORS = {"-": "magenta", "+": "cyan"}


def painter(color: bool) -> Painter:
    return _paint if color else lambda text, style: text


def line_style(line: Line) -> str:
    return (_MOVED_COLORS if line.moved else _COLORS)[line.mark]


def pieces(line: Line) -> list[tuple[str, str]]:
    """A line's text with its styles: only the operands that changed stand out."""
    style = line_style(line)
    found = []
    done = 0
    for start, stop in line.highlights:
        found += [(line.text[done:start], style), (line.text[start:stop], f"bold reverse {style}")]
        done = stop
    return [*found, (line.text[done:], style)]


def _paint(text: str, style: str) -> str:
    return _renderer(style)(text) if text and style else text


@cache
def _renderer(style: str) -> Callable[[str], str]:
    from rich.style import Style

    return Style.parse(style).render
