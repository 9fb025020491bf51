"""How a reader reports bad input before the file's name is known."""

from spvdiff.base.text import shorten

_QUOTED_WIDTH = 40


class DamageError(Exception):
    """Bad input, at a line of text or at another place. Outside the readers, an `InputError`."""

    def __init__(self, cause: str, place: str | None = None, *, line: int | None = None) -> None:
        if line is not None:
            place = f"line {line}"
        super().__init__(cause, place)
        self.cause = cause
        self.place = place
        self.line = line


def quoted(text: str) -> str:
    return f"'{shorten(text.strip(), _QUOTED_WIDTH)}'"


def not_an_instruction(text: str, line: int) -> DamageError:
    return DamageError(f"expected an instruction, found {quoted(text)}", line=line)


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
