"""One place at which a file has an edit."""

from collections.abc import Iterable
from enum import StrEnum, auto
from typing import NamedTuple

Word = tuple[str, str]  # as the kind has it, and as the value has it
ARROW = " -> "


class Facet(StrEnum):
    """A respect in which the files that share an edit are compared."""

    VALUE = auto()  # what fills the blanks
    OPERAND = auto()  # the operation around it, and which operand it is
    ARM = auto()
    EFFECTS = auto()  # on either side of it
    ENCLOSED = auto()  # the code that a construct came or went around
    SUBJECT = auto()  # the resource that it accesses, or what it qualifies
    PASSED_OVER = auto()  # things like the one that it qualifies
    PRECISION = auto()  # of the values that came or went
    DECLARATIONS = auto()  # those that only serve it
    COUNT = auto()
    NOTE = auto()  # it makes no file odd


Circumstance = tuple[Facet, str]


class Occurrence(NamedTuple):
    """One instance of an edit. Its kind decides the group, while the rest may vary."""

    kind: str
    value: str
    words: tuple[Word, ...] = ()  # of a pattern
    circumstances: tuple[Circumstance, ...] = ()
    is_in_code: bool = False  # and not among the declarations


def from_words(words: Iterable[Word], circumstances: Iterable[Circumstance] = ()) -> Occurrence:
    listed = tuple(words)
    kind, value = map("".join, zip(*listed, strict=True))
    return Occurrence(kind, value, listed, tuple(circumstances))


def fixed(text: str) -> Word:
    return text, text


def told_apart(pattern: str) -> str:
    """Rewords a pattern whose sides read alike: `T -> T` becomes `T -> another T`."""
    old, arrow, new = pattern.partition(ARROW)
    return f"{old}{arrow}another {new}" if new == old or new.startswith(f"{old} (") else pattern
