"""Finding bytes that a program's source spells out: lists of numbers, and strings of escapes."""

import re
import warnings
from array import array
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from spvdiff.read.binary import MAGIC
from spvdiff.read.damage import quoted

_STRING = r"""(?:\bb)?"(?:[^"\\\n]++|\\[\s\S])*+"|\bb'(?:[^'\\\n]++|\\[\s\S])*+'"""
_COMMENT = (
    r"//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|(?m:^#if 0\b(?s:.*?)(?:^#endif|(?=^#el)|\Z))"
    r"|(?<=,)[ \t]++#[ \t][^\n]*+"
)
# `0x0723_0203u`, `(byte) -3`, `UInt32(7)`, `0xfd.toByte()`, `0xfd as u8`, `'\x03'`
_DIGITS = r"0?x[0-9a-f][0-9a-f_']{0,18}?|0|[1-9][0-9_']{0,12}?"
_SUFFIX = r"_?[ui](?:8|32)|u?l{0,2}|u?y"
_CAST = r"\([a-z_][\w :]{0,20}\) ?|(?P<call>[a-z_][\w<>:]{0,30}\()"
_ITEM = (
    rf"(?:{_CAST})?(?:(?P<digits>-?(?:{_DIGITS}))(?:{_SUFFIX})|'\\(?P<char>x[0-9a-f]{{1,2}})')"
    r"(?(call)\))(?:\.to\w{1,8}\(\)| as [ui]\d{1,2})?(?![^\s,\]})])"
)
_ITEMS = rf"(?i)(?:{_ITEM}[\s,]*+)*+"
_OPENING = r"(?:\A|(?P<bracket>[{\[(]))[\s,]*+"
_CLOSING = {"{": "}", "[": "]", "(": ")"}
_SIGNS = ("0203", "2307", "119734787", "119_734", "x23", "X23", "35", "2#", "#\\")
# Between two bytes: a suffix, separators and comments, and a cast.
_GAP = (
    r"[^\s,/]{0,12}+(?: as \w+)?(?:[\s,]++|(?://|#)[^\n]*+|/\*(?s:.{0,200}?)\*/)++"
    r"(?:\([\w :]+\) ?|[\w<>:]+\(|'\\)?"
)
_MAGIC = "|".join(
    [
        r"723[_']?0203|302[_']?2307|119[_']?734[_']?787|2(?:#|\\x23|\\0?43)\\|[7a](?:#|\\x23)\\",
        rf"[27]{_GAP}(?:0?x23|35){_GAP}(?:0?x0?)?[27]",
    ]
)
_MAGIC_WORDS = (MAGIC, 0x03022307)
_FEWEST_ITEMS = 4
_QUOTED = 80  # characters that a message may quote from


class BytesLiteral(NamedTuple):
    start: int  # in the code
    end: int
    data: bytes
    damage: tuple[str, int] | None = None  # cause and position; it matters only in SPIR-V


def without_comments(text: str) -> str:
    """Remove the comments from source code. Every line keeps its number."""

    def blank(match: re.Match[str]) -> str:
        return match["string"] or "\n" * match[0].count("\n") or " "

    return re.sub(f"(?P<string>{_STRING})|{_COMMENT}", blank, text)


def may_spell_magic(text: str) -> bool:
    """Whether the text may spell the magic number. This quickly rules out most files."""
    has_sign = any(sign in text for sign in _SIGNS)
    return has_sign and re.search(_MAGIC, text, re.IGNORECASE) is not None


def literals(code: str) -> Iterator[BytesLiteral]:
    """Find the literals in source code, in order. The code must have no comments."""
    first_items = rf"(?=(?:{_ITEM}[\s,]*+){{2}})"
    starts = re.compile(rf"(?i)(?P<strings>(?:(?:{_STRING})\s*+)++)|{_OPENING}{first_items}")
    at = 0
    while match := starts.search(code, at):
        if match["strings"]:
            at = match.start() + len(match[0].rstrip())
            if "\\" in match[0]:
                yield BytesLiteral(match.start(), at, _unescaped(match[0]))
        else:
            literal, at = _numbers(code, match)
            if len(literal.data) >= _FEWEST_ITEMS:
                yield literal


def _unescaped(strings: str) -> bytes:
    """The bytes of adjacent string literals, joined into one."""
    bodies = (string.lstrip("bB")[1:-1] for string in re.findall(_STRING, strings, re.IGNORECASE))
    tidy = r"\\(?:x(?P<digit>[0-9a-fA-F])(?![0-9a-fA-F])|(?P<join>\n\s*+)|.)"

    def as_in_python(escape: re.Match[str]) -> str:
        if escape["digit"]:
            return "\\x0" + escape["digit"]
        return "" if escape["join"] else escape[0]

    pieces = (re.sub(tidy, as_in_python, body) for body in bodies)
    with warnings.catch_warnings(action="ignore"):  # of escapes that Python lacks
        texts = [
            p.encode(errors="surrogateescape").decode("unicode_escape", "replace") for p in pieces
        ]
    return "".join(texts).encode("latin-1", "replace")


def _numbers(code: str, opening: re.Match[str]) -> tuple[BytesLiteral, int]:
    """Read a list of numbers. Returns it, and the position at which the search goes on."""
    items = re.compile(_ITEMS).match(code, opening.end())
    assert items
    end = items.end()
    matches = re.finditer(_ITEM, items[0], re.IGNORECASE)
    values = array("q", (_value(item["digits"] or item["char"]) for item in matches))
    are_words = any(magic in values for magic in _MAGIC_WORDS)
    bits = 32 if are_words else 8
    damage: tuple[str, int] | None = None
    misfit = next((n for n, v in enumerate(values) if not -(1 << bits - 1) <= v < 1 << bits), None)
    closing = _CLOSING.get(opening["bracket"], "")
    if code[end : end + 1] != closing:
        if rest := code[end : end + _QUOTED].partition("\n")[0]:
            damage = f"expected a number, found {quoted(rest)}", end
        else:
            damage = (
                f"cut short: no {closing} closes the array",
                opening.end() + len(items[0].rstrip()),
            )
    elif misfit is not None:
        item = next(islice(re.finditer(_ITEM, items[0], re.IGNORECASE), misfit, None))
        cause = f"{values[misfit]:#x} does not fit a {'word' if are_words else 'byte'}"
        damage = cause, opening.end() + item.start()
    data = array("I" if are_words else "B", (value % (1 << bits) for value in values)).tobytes()
    return BytesLiteral(opening.start(), end + 1, data, damage), end


def _value(digits: str) -> int:
    plain = digits.lower().replace("_", "").replace("'", "")
    sign, is_hex, rest = plain.partition("x")
    value = int(rest, 16) * (-1 if "-" in sign else 1) if is_hex else int(plain)
    return min(max(value, -(1 << 62)), 1 << 62)
