"""Reading binaries that are written as lists of words or bytes: C arrays and their like.

Comments, and an array's declaration and length, are packaging. So are preprocessor lines, unless
both inputs are source files. Any other code in the file is text around the modules.
"""

import re
import struct
from collections import Counter
from typing import NamedTuple

from spvdiff.read.binary import MAGIC, is_binary, read_binary
from spvdiff.read.damage import DamageError, line_at, quoted
from spvdiff.read.surrounding_text import Contents, text_lines
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Module, Part

_COMMENT = r"//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|(?m:^#if 0\b(?s:.*?)(?:^#endif|(?=^#el)|\Z))"
_WORDS = r"(?:0?x0?7230203|0x0?3022307|119734787)(?:u|ul|_?u32)?[\s,]++[0-9x]"
_BYTES = "|".join(
    r"u?[\s,]++".join(rf"(?:0?x0?{byte:x}|{byte})" for byte in MAGIC.to_bytes(4, order))
    for order in ("little", "big")
)
_OPENING = rf"(?i)(?:\A|(?P<bracket>[{{\[]))[\s,]*+(?=(?P<words>{_WORDS})|(?:{_BYTES})(?![0-9a-f]))"
_NUMBER = r"(?:0?x([0-9a-f]{1,8})|(0|[1-9][0-9]{0,9}))(?:ul?|_?u32|_?u8)?(?![^\s,\]}])"
_LONGEST_DECLARATION = 400  # characters that a name is looked for in
_CLOSING = {"{": "}", "[": "]"}
_DIRECTIVE = r"#(?!\s*pragma\s+once).*"
# The last name before `=`, `[` or Rust's `:`.
_ARRAY_NAME = r"([A-Za-z_]\w*+)\s*+(?:\[[^\]]*+\]\s*+)*+(?:=|:(?!:)|\Z)"
_PACKAGING = r"#.*|[^=(]*(?i:len|size|length) ?=[^=;]*;|[;)\s]*"


class _Array(NamedTuple):
    lines_before: list[str]
    declaration: str
    modules: list[Module]

    @property
    def name(self) -> str | None:
        found = re.search(_ARRAY_NAME, self.declaration[-_LONGEST_DECLARATION:])
        return found and found[1]


def has_array(text: str) -> bool:
    if not any(sign in text for sign in ("230203", "022307", "119734787", "x23", "X23", "35,")):
        return False
    return re.search(_OPENING, _without_comments(text)) is not None


def read_arrays(text: str, grammar: Grammar) -> Contents:
    code = _without_comments(text)
    arrays: list[_Array] = []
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
        *before, declaration = code[done : opening.start()].rstrip().split("\n")
        arrays.append(_Array(before, declaration, modules))
        done = end + 1
    after = code[done:].split("\n")
    names = _names(arrays)

    def contents(is_source: bool) -> Contents:
        parts = []
        for (before, _, (first, *rest)), name in zip(arrays, names, strict=True):
            text = _text(before, is_source)
            if is_source and name and len(arrays) > 1:  # a program tells them apart by it
                text += (name,)
            parts += [Part(text, first, name), *(Part((), module) for module in rest)]
        return Contents(parts, _text(after, is_source))

    return contents(False)._replace(as_source=contents(True) if any(names) else None)


def _names(arrays: list[_Array]) -> list[str | None]:
    """Arrays that share a name are told apart by the conditions that they stand under."""
    counts = Counter(array.name for array in arrays)
    conditions: list[str] = []
    names = []
    for array in arrays:
        for line in (" ".join(line.split()) for line in array.lines_before):
            directive = line.removeprefix("#").lstrip() if line.startswith("#") else ""
            if directive.startswith("if"):
                conditions.append(line)
            elif directive.startswith("el") and conditions:
                conditions[-1] = f"{conditions[-1].partition(', #')[0]}, #{directive}"
            elif directive.startswith("endif"):
                del conditions[-1:]
        is_shared = counts[array.name] > 1 and conditions
        names.append(f"{array.name or 'array'} [{conditions[-1]}]" if is_shared else array.name)
    return names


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


def _text(lines: list[str], with_directives: bool) -> tuple[str, ...]:
    def is_text(line: str) -> bool:
        is_directive = with_directives and re.fullmatch(_DIRECTIVE, line)
        return bool(is_directive) or not re.fullmatch(_PACKAGING, line)

    return text_lines(line.rstrip() for line in lines if is_text(line.strip()))
