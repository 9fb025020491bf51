"""Measuring and wrapping text in terminal cells. rich is loaded only for text that is not ASCII."""

from collections.abc import Iterator

_MOST_CHARACTERS_A_CELL = 8  # a letter with its accents, or a joined emoji


def cell_width(text: str) -> int:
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
