"""Terminal colours. rich is loaded only when something is painted."""

from collections.abc import Callable, Iterator
from functools import cache

from spvdiff.results.diff import Line

Painter = Callable[[str, str], str]  # text and a rich style, to text

FILE, RANGE, NOTE, ATTENTION = "bold", "cyan", "dim", "bold yellow"
_COLORS = {" ": "", "-": "red", "+": "green"}
_MOVED_COLORS = {"-": "magenta", "+": "cyan"}


def painter(color: bool) -> Painter:
    return _paint if color else lambda text, style: text


def outcome_style(outcome: str) -> str:
    return ATTENTION if outcome == "differs" else NOTE


def line_style(line: Line) -> str:
    return (_MOVED_COLORS if line.moved else _COLORS)[line.mark]


def highlighted(line: Line) -> Iterator[tuple[str, bool]]:
    """A line's text in pieces, each with whether it differs from the line it is paired with."""
    done = 0
    for start, stop in line.highlights:
        yield line.text[done:start], False
        yield line.text[start:stop], True
        done = stop
    yield line.text[done:], False


def pieces(line: Line) -> list[tuple[str, str]]:
    """A line's text with its styles: only the operands that changed stand out."""
    style = line_style(line)
    return [
        (text, f"bold reverse {style}" if differs else style) for text, differs in highlighted(line)
    ]


def _paint(text: str, style: str) -> str:
    return _renderer(style)(text) if text and style else text


@cache
def _renderer(style: str) -> Callable[[str], str]:
    from rich.style import Style

    return Style.parse(style).render
