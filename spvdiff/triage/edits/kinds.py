"""Edits as data: their kinds and ids, their occurrences in a file, and the words of those."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum, auto
from hashlib import blake2b
from typing import NamedTuple

from spvdiff.base.text import one_line, shorten
from spvdiff.spirv.instruction import stable_hash

ARROW = " -> "
_EDIT_ID_BYTES = 4
_DIGEST_MASK = 0xFFFFFF


class WordRole(StrEnum):
    TEXT = auto()
    HOLE = auto()  # `$1`: a name, or a tree that both sides share
    BLANK = auto()  # `#` for a constant, `T` for a type, `...` for more of the same
    ARROW = auto()  # between the old and the new side
    SIGN = auto()  # `+` or `-`, before code that came or went
    QUALIFIER_SIGN = auto()  # the same before a qualifier


class Word(NamedTuple):
    """A part of a pattern."""

    kind: str  # as the edit's kind has it
    value: str  # as this occurrence has it
    role: WordRole = WordRole.TEXT


def fixed(text: str, role: WordRole = WordRole.TEXT) -> Word:
    """A word that is the same in every occurrence."""
    return Word(text, text, role)


ARROW_WORD = fixed(ARROW, WordRole.ARROW)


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
    is_rewrite: bool = False  # its kind has an old and a new side
    is_quotation: bool = False  # of a file's text, in which no sign is a blank of ours


def from_words(words: Iterable[Word], circumstances: Iterable[Circumstance] = ()) -> Occurrence:
    words = tuple(words)
    kinds, values, roles = zip(*words, strict=True)
    kind, value = "".join(kinds), "".join(values)
    return Occurrence(kind, value, words, tuple(circumstances), is_rewrite=WordRole.ARROW in roles)


def sentence(kind: str, value: str) -> Occurrence:
    """An occurrence whose value is a whole sentence, which can stand in the place of its kind."""
    return Occurrence(kind, value, (Word(kind, value),))


class EditKind(NamedTuple):
    debug: bool
    words: str

    @property
    def id(self) -> str:
        return digest_of_edits([self], _EDIT_ID_BYTES)


Edits = dict[EditKind, Counter[Occurrence]]  # with how often a file has each


def plain_edit(words: str) -> Edits:
    return {EditKind(False, words): Counter([Occurrence(words, "")])}


def digest_of_edits(edits: Iterable[EditKind], size: int) -> str:
    key = "\n".join(f"{debug:d}{words}" for debug, words in edits)
    return blake2b(key.encode(), digest_size=size).hexdigest()


def told_apart(pattern: str) -> str:
    """Rewords a pattern whose sides read alike: `T -> T` becomes `T -> another T`."""
    old, arrow, new = pattern.partition(ARROW)
    return f"{old}{arrow}another {new}" if new == old or new.startswith(f"{old} (") else pattern


def abridge(text: str, width: int) -> str:
    """Shortens a text to one line of bounded length. Different texts stay different."""
    text = one_line(text)
    return text if len(text) <= width else with_digest(text, stable_hash(text), width)


def with_digest(text: str, hash_: int, width: int) -> str:
    """Shortens a text, and ends it with a digest that stands for what is left out."""
    digest = f" #{hash_ % _DIGEST_MASK:06x}"
    return shorten(text, width - len(digest)) + digest
