"""Assembly that a program or a document quotes: in raw strings, or in Markdown's code blocks.

Tests and bug reports also quote templates and fragments. What does not read stays text.
"""

import re
from collections.abc import Iterator

from spvdiff.read.assembly.file import FIRST_INSTRUCTION, first_module, read_excerpt
from spvdiff.read.damage import DamageError
from spvdiff.read.surrounding_text import Contents, text_lines
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Part

_OPENING = re.compile(
    r'''\b(?:u8|[LuU])?R"(?P<cpp>[^\s()\\"]{0,16})\(|\bb?r(?P<rust>\#{1,9})"'''
    r"""|(?P<python>"{3}|'{3})(?:\\\n)?|(?m:^[ \t]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n)"""
    r"""|(?<=[=(])[ ]?(?:(?P<go>`)|r(?P<plain>"))"""
)


def quotes_assembly(text: str) -> bool:
    """Whether the first assembly in the text is quoted."""
    if "Op" not in text or re.match(FIRST_INSTRUCTION, text):
        return False
    first = next(_pieces(text), None)
    return first is not None and first_module(text[: first[0]]) is None


def read_quoted(text: str, grammar: Grammar) -> Contents:
    parts: list[Part] = []
    unread = []
    around = ""  # since the last module
    done = counted = lines_before = 0
    for start, end, first in _pieces(text):
        lines_before += text.count("\n", counted, start)
        counted = start
        try:
            contents = read_excerpt(text[start:end] + "\n", first, lines_before, grammar)
        except DamageError as error:
            unread.append(error)
            continue
        before = text_lines((around + text[done:start]).split("\n"))
        opening, *others = contents.parts
        parts += [opening._replace(text=before + opening.text), *others]
        around, done = "".join(line + "\n" for line in contents.trailing_text), end
    trailing = text_lines((around + text[done:]).split("\n"))
    return Contents(parts, trailing, is_quoted=True, unread=unread)


def _pieces(text: str) -> Iterator[tuple[int, int, int]]:
    """The start and end of each quotation with assembly, and where in it that begins."""
    at = 0
    unclosed = set()
    while opening := _OPENING.search(text, at):
        at, closing = opening.end(), _closing(opening)
        end = -1 if closing in unclosed else text.find(closing, at)
        if end < 0 and opening.lastgroup in ("cpp", "rust"):  # nothing else opens like these
            end = len(text)
        elif end < 0:
            unclosed.add(closing)
            continue
        piece = text[at:end]
        first = first_module(piece) if "Op" in piece else None
        if first is not None and re.compile(FIRST_INSTRUCTION).match(piece, first):
            yield at, end, first
        at = end + len(closing)


def _closing(opening: re.Match[str]) -> str:
    kind = str(opening.lastgroup)
    return {"cpp": '){}"', "rust": '"{}'}.get(kind, "{}").format(opening[kind])
