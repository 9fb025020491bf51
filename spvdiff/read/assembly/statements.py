"""Cutting assembly text into statements, an instruction each.

Lines mean nothing in assembly: an instruction starts at `OpX` or at `%id = OpX`, and runs until
the next one does. Ids are taken out first, so that most statements repeat an earlier one:
`%7 = OpLoad %float %x` becomes `% = OpLoad % %` and the mentions `7`, `float` and `x`.

`!word` and `OpUnknown(opcode, count)` are the ways around the grammar, and give raw words.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from spvdiff.read.damage import DamageError, not_an_instruction, quoted
from spvdiff.read.operands import Token
from spvdiff.spirv import strings
from spvdiff.spirv.numbers import FLOAT32, WORD, NumberType

_REST_OF_STRING = r'(?:[^"\\]++|\\[\s\S])*+"'
STRING = f'"{_REST_OF_STRING}'
# These two start with plain characters, for which `re` searches much more quickly.
_STRING_OR_COMMENT = re.compile(rf'"({_REST_OF_STRING})|;[^\n]*+')
_ID = re.compile(r'%([^ \t\r\n\f\v";,()]*+)')
_ANY_TOKEN = rf'(?:[^\s"]++|{STRING})'
_STATEMENT = re.compile(
    rf"((?:%\s++=\s++)?{_ANY_TOKEN}(?:\s*+(?!(?:%\s++=\s++)?Op[A-Z]){_ANY_TOKEN})*+)\s*+",
    re.ASCII,
)
_OPENING = re.compile(r"(?:%\s++=\s++)?Op[A-Z]", re.ASCII)
_TOKEN = re.compile(rf'{STRING}|[^\s",()]++|\S', re.ASCII)
_OPCODE = re.compile(r"Op[A-Z]\w*", re.ASCII)
_LINE_OF_WORDS = rf'{STRING}|\n[ \t]*+(?![%"!]|(?!\.\.)[-+.0-9 \t\r]*+$)([^\n]+)'
_ELLIPSES = frozenset(("..", "...", "....", "[...]", "\u2026"))
_MOST_TOKENS = 0xFFFF + 1  # its words, and the `=`
_SPACE = " \t\r\n\f\v"
_LINES_KEPT = 8192  # between modules, since the files of one project repeat each other
_LONGEST_LINE_KEPT = 256
_SIGNED_WORD = NumberType(32, signed=True)


class Blanked(NamedTuple):
    statements: Sequence[tuple[str, int]]  # each with the number of lines to the next
    mentions: list[str]  # the ids, without their `%`
    blank_lines: int  # before the first statement


class WrittenInstruction(NamedTuple):
    result: str | None  # with its `%`
    opcode: str  # empty for what comes before any instruction
    operands: list[str]


def blank_ids(text: str) -> Blanked:
    """Cut text into statements, without comments and with each id as a bare `%`.

    Every string in the text must be closed.
    """
    blanked, mentions = _without_ids(text)
    start = len(blanked) - len(blanked.lstrip(_SPACE))
    statements = _one_on_each_line(blanked[start:]) or [
        (s[1], s[0].count("\n")) for s in _STATEMENT.finditer(blanked, start)
    ]
    return Blanked(statements, mentions, blanked.count("\n", 0, start))


def _without_ids(text: str) -> tuple[str, list[str]]:
    """The text without its comments and the names of its ids, and those names."""
    kept: list[str] = []
    mentions: list[str] = []
    # What follows the line of the last quote or semicolon needs no search for them.
    tail = text.find("\n", max(text.rfind('"'), text.rfind(";"), 0)) + 1 or len(text)
    parts = _STRING_OR_COMMENT.split(text[:tail])
    parts[-1] += text[tail:]
    for code, string in zip_longest(parts[::2], parts[1::2]):
        pieces = _ID.split(code)
        mentions += pieces[1::2]
        kept.append("%".join(pieces[::2]))
        if string:
            kept += '"', string
    return "".join(kept), mentions


def _one_on_each_line(blanked: str) -> list[tuple[str, int]] | None:
    """Cuts the text at its line ends, if no line holds more or less than one whole statement."""
    statements: list[tuple[str, int]] = []
    for line in blanked.split("\n"):
        read = _as_statement if len(line) <= _LONGEST_LINE_KEPT else _as_statement.__wrapped__
        if statement := read(line):
            statements.append(statement)
        elif statements and not line.strip(_SPACE):
            statements[-1] = statements[-1][0], statements[-1][1] + 1
        else:
            return None
    return statements


@lru_cache(_LINES_KEPT)
def _as_statement(line: str) -> tuple[str, int] | None:
    """The line as an item of `Blanked.statements`, if it is one whole statement."""
    text = line.strip(_SPACE)
    is_whole = _OPENING.match(text) and _STATEMENT.fullmatch(text) and not text.endswith("=")
    return (text, 1) if is_whole else None


def parse_statement(blanked: str, mentions: Iterable[str] = ()) -> WrittenInstruction:
    """The statement's tokens, with any mentions put back."""
    names = iter(mentions)
    tokens = _TOKEN.findall(blanked)
    if len(tokens) > _MOST_TOKENS and "!" not in blanked:
        raise DamageError("more operands than an instruction can hold")
    for at, token in enumerate(tokens):
        if token in _ELLIPSES:
            raise DamageError(f"{quoted(token)} is not an operand: some text was left out")
        if token == "%":
            tokens[at] += next(names, "")
        elif "%" in token and token[0] != '"':
            raise DamageError(f"{quoted(token + next(names, ''))} is not an operand")
    if len(tokens) > 2 and tokens[1] == "=" and _OPCODE.fullmatch(tokens[2]):
        return WrittenInstruction(tokens[0], tokens[2], tokens[3:])
    if _OPCODE.fullmatch(tokens[0]):
        return WrittenInstruction(None, tokens[0], tokens[1:])
    if tokens[0][0] != "!":
        raise DamageError(f"expected an instruction, found {quoted(' '.join(tokens))}")
    return WrittenInstruction(None, "", tokens)


def is_closed(text: str) -> bool:
    """Whether every string in the text has its closing quote."""
    return '"' not in text or '"' not in re.sub(rf"{STRING}|;[^\n]*+", "", text)


def count_ids(blanked: str) -> int:
    return (re.sub(STRING, "", blanked) if '"' in blanked else blanked).count("%")


def stray_line(blanked: str, mentions: Sequence[str], line: int) -> DamageError | None:
    """The error for a rejected statement, if a later line of it is not assembly at all.

    Such a line is other text that has got into the module, not operands newer than the grammar.
    """
    if "\n" in blanked:
        for match in re.finditer(_LINE_OF_WORDS, blanked, re.MULTILINE):
            if match[1]:
                names = iter(mentions[count_ids(blanked[: match.start()]) :])
                first, *rest = match[1].split("%")
                text = "%".join([first, *(next(names, "") + piece for piece in rest)])
                return not_an_instruction(text, line + blanked.count("\n", 0, match.end()))
    return None


def as_words(tokens: Sequence[str]) -> list[Token]:
    """Turn numbers and strings into their words. Ids and names stay tokens."""
    items: list[Token] = []
    for token in tokens:
        number = token.removeprefix("!")
        if token[0] == '"':
            items += strings.pack(strings.unquote(token))
            continue
        try:
            kind = FLOAT32 if "." in number else _SIGNED_WORD if number[:1] == "-" else WORD
            items.append(kind.parse(number))
        except ValueError as error:
            if token[0] == "!":
                raise DamageError(f"the raw word '{token}' {error}") from None
            items.append(token)
    return items


def split_words(words: Sequence[Token]) -> list[tuple[int, list[Token]]] | None:
    """Split words into opcodes with operands, or give None if they are not whole instructions."""
    instructions = []
    at = 0
    while at < len(words):
        first = words[at]
        if isinstance(first, str) or not at < at + (first >> 16) <= len(words):
            return None
        instructions.append((first & 0xFFFF, list(words[at + 1 : at + (first >> 16)])))
        at += first >> 16
    return instructions


def unknown_instruction(statement: WrittenInstruction) -> list[Token]:
    """The words of an `OpUnknown` statement."""
    match as_words(statement.operands):
        case ["(", int(opcode), ",", int(count), ")", *operands] if not statement.result:
            if max(opcode, count) <= 0xFFFF:
                return [count << 16 | opcode, *operands]
    raise DamageError("expected OpUnknown(opcode, word count), with no result id before it")
