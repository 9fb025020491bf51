"""Reading binaries that are spelled out in a program's source: C arrays and their like.

Comments, and an array's declaration and length, are packaging. So are preprocessor lines, unless
both inputs are source files. Any other code in the file is text around the modules.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from spvdiff.read.binary import MAGIC_BYTES, binary_contents
from spvdiff.read.damage import DamageError, line_at
from spvdiff.read.embedded.container import has_module, read_container
from spvdiff.read.embedded.literals import BytesLiteral, literals, may_spell_magic, without_comments
from spvdiff.read.limits import Allowance
from spvdiff.read.surrounding_text import Contents, text_lines
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Part

_LONGEST_DECLARATION = 400  # characters that a name is looked for in
_DIRECTIVE = r"#(?!\s*pragma\s+once).*"
# The last name before `=`, `[` or Rust's `:`.
_ARRAY_NAME = r"([A-Za-z_]\w*+)\s*+(?:\[[^\]]*+\]\s*+)*+(?:=|:(?!:)|\Z)"
_PACKAGING = r"#.*|[^=(]*(?i:len|size|length) ?=[^=;]*;|[;)\s]*"


class _Array(NamedTuple):
    lines_before: list[str]
    declaration: str
    contents: Contents

    @property
    def name(self) -> str | None:
        match = re.search(_ARRAY_NAME, self.declaration[-_LONGEST_DECLARATION:])
        return match and match[1]


def has_array(text: str) -> bool:
    return may_spell_magic(text) and any(_with_modules(without_comments(text)))


def read_arrays(text: str, grammar: Grammar, allowance: Allowance) -> Contents:
    code = without_comments(text)
    arrays: list[_Array] = []
    done = 0
    for start, end, data, damage in _with_modules(code):
        if damage:
            raise DamageError(damage[0], line=line_at(code, damage[1]))
        try:
            read = binary_contents if data.startswith(MAGIC_BYTES) else read_container
            held = read(data, grammar, allowance)
        except DamageError as error:
            place = f"line {line_at(code, start)}, {error.place} of the array"
            raise DamageError(error.cause, place) from None
        *before, declaration = code[done:start].rstrip().split("\n")
        arrays.append(_Array(before, declaration, held))
        done = end
    after = code[done:].split("\n")
    names = _names(arrays)

    def contents(is_source: bool) -> Contents:
        parts = []
        trailer: tuple[str, ...] = ()  # of the container in the array before
        for (before, _, inside), name in zip(arrays, names, strict=True):
            text = trailer + _text(before, is_source)
            if is_source and name and len(arrays) > 1:  # a program tells them apart by it
                text += (name,)
            first, *rest = inside.parts
            parts += [Part(text + first.text, first.module, name), *rest]
            trailer = inside.trailing_text
        return Contents(parts, trailer + _text(after, is_source))

    return contents(False)._replace(as_source=contents(True) if any(names) else None)


def _with_modules(code: str) -> Iterator[BytesLiteral]:
    """The literals that hold a module. The magic number alone is only a constant."""
    for literal in literals(code):
        opens = literal.data.startswith(MAGIC_BYTES) and (
            literal.data not in MAGIC_BYTES or literal.damage
        )
        if opens or has_module(literal.data):
            yield literal


def _names(arrays: list[_Array]) -> list[str | None]:
    """Name each array. Those that share a name also get their preprocessor conditions."""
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


def _text(lines: list[str], with_directives: bool) -> tuple[str, ...]:
    def is_text(line: str) -> bool:
        is_directive = with_directives and re.fullmatch(_DIRECTIVE, line)
        return bool(is_directive) or not re.fullmatch(_PACKAGING, line)

    return text_lines(line.rstrip() for line in lines if is_text(line.strip()))
