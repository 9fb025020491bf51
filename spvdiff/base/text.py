"""Preparing text for print: keeping what comes from a module or a path harmless, and fitting it.

Bytes that are not UTF-8 travel through the program as lone surrogates (`surrogateescape`).
"""

import re

_OPCODE_COLUMN = 15
_INDENT, _DEEPEST_INDENT = 4, 16
# Control characters and the marks that reverse or break a line. A tab, a line feed and a carriage
# return that ends a line are ordinary text.
_CONTROL = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
# Most runs meet none of these, so `re` compiles them when one does.
_CONTROLS = rf"[{_CONTROL}]|\r(?!\n)"
_STRAY_BYTES = r"[\ud800-\udfff\ufffe\uffff]"
_UNPRINTABLE = rf"[{_CONTROL}\r\n\ud800-\udfff\ufffe\uffff]"


def _escape(character: re.Match[str]) -> str:
    code = ord(character.group())
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    return f"\\x{code:02x}" if code < 0x80 else f"\\u{code:04x}"


def has_controls(text: str) -> bool:
    return not text.isprintable() and re.search(_CONTROLS, text) is not None


def escape_controls(text: str) -> str:
    """Spell control characters as `\\x1b`; line ends and bytes that are not UTF-8 stay."""
    return text if text.isprintable() else re.sub(_CONTROLS, _escape, text)


def escape_bytes(text: str) -> str:
    """Spell bytes that are not UTF-8 as `\\xe9`."""
    return text if text.isascii() else re.sub(_STRAY_BYTES, _escape, text)


def one_line(text: str) -> str:
    """Make text one line of valid Unicode: controls, line ends and stray bytes become `\\xNN`."""
    return text if text.isprintable() else re.sub(_UNPRINTABLE, _escape, text)


def instruction_margin(result: str) -> str:
    """The spaces that put the opcode in its column, in a line of assembly with this result id."""
    return " " * (_OPCODE_COLUMN - (len(f"{result} = ") if result else 0))


def statement_margin(depth: int) -> str:
    return " " * _INDENT * min(depth, _DEEPEST_INDENT)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_module(module: str | None, text: str) -> str:
    """Put a module's label before a text, if its input has several."""
    return f"{module}: {text}" if module else text
