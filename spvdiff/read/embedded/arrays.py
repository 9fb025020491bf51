"""Reading binaries that are written as lists of words or bytes: C arrays and their like.

Comments, preprocessor lines, and an array's declaration and length are packaging. Any other code
in the file is text around the modules.
"""

import re
import struct

from spvdiff.read.binary import MAGIC, is_binary, read_binary
from spvdiff.read.damage import DamageError, line_at, quoted
from spvdiff.read.surrounding_text import Contents, text_lines
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Module, Part

_COMMENT = r"//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|(?m:^#if 0\b(?s:.*?)(?:^#endif|\Z))"
_WORDS = r"(?:0?x0?7230203|0x0?3022307|119734787)(?:u|ul|_?u32)?[\s,]++[0-9x]"
_BYTES = "|".join(
    r"u?[\s,]++".join(rf"(?:0?x0?{byte:x}|{byte})" for byte in MAGIC.to_bytes(4, order))
    for order in ("little", "big")
)
_OPENING = rf"(?i)(?:\A|(?P<bracket>[{{\[]))[\s,]*+(?=(?P<words>{_WORDS})|(?:{_BYTES})(?![0-9a-f]))"
_NUMBER = r"(?:0?x([0-9a-f]{1,8})|(0|[1-9][0-9]{0,9}))(?:ul?|_?u32|_?u8)?(?![^\s,\]}])"
_CLOSING = {"{": "}", "[": "]"}
_PACKAGING = r"#.*|[^=(]*(?i:len|size|length) ?=[^=;]*;|[;)\s]*"


def has_array(text: str) -> bool:
    if not any(sign in text for sign in ("230203", "022307", "119734787", "x23", "X23", "35,")):
        return False
    return re.search(_OPENING, _without_comments(text)) is not None


def read_arrays(text: str, grammar: Grammar) -> Contents:
    code = _without_comments(text)
    parts = []
    done = 0
    while opening := re.compile(_OPENING).search(code, done):
        numbers = re.compile(rf"(?i)(?:{_NUMBER}[\s,]*+)*").match(code, opening.end())
        assert numbers
        end = numbers.end()
        closing = _CLOSING.get(opening["bracket"], "")
        if code[end : end + 1] != closing:
            rest = code[end:].partition("\n")[0]
            cause = f"expected a number, found {quoted(rest)}"
            place = f"line {line_at(code, end if rest else len(code.rstrip()))}"
            raise DamageError(cause if rest else f"cut short: no {closing} closes the array", place)
        try:
            modules = _modules(numbers.group(), bool(opening["words"]), grammar)
        except DamageError as error:
            place = f"line {line_at(code, opening.end())}, {error.place} of the array"
            raise DamageError(error.cause, place) from None
        *before, _declaration = code[done : opening.start()].rstrip().split("\n")
        parts += [Part(() if n else _text(before), module) for n, module in enumerate(modules)]
        done = end + 1
    return parts, _text(code[done:].split("\n"))


def _modules(numbers: str, are_words: bool, grammar: Grammar) -> list[Module]:
    found = re.findall(_NUMBER, numbers, re.IGNORECASE)
    values = [
        int(hexadecimal, 16) if hexadecimal else int(decimal) for hexadecimal, decimal in found
    ]
    for at, value in enumerate(values):
        if value >> (32 if are_words else 8):
            cause = f"{value:#x} does not fit a {'word' if are_words else 'byte'}"
            raise DamageError(cause, f"word {at if are_words else at // 4}")
    data = struct.pack(f"<{len(values)}{'I' if are_words else 'B'}", *values)
    if not is_binary(data):
        raise DamageError("the magic number is damaged", "word 0")
    return read_binary(data, grammar)


def _without_comments(text: str) -> str:
    """Every line stays where it was."""
    return re.sub(_COMMENT, lambda comment: "\n" * comment.group().count("\n") or " ", text)


def _text(lines: list[str]) -> tuple[str, ...]:
    return text_lines(line.rstrip() for line in lines if not re.fullmatch(_PACKAGING, line.strip()))
