"""Modules among other bytes, as in an engine's shader file or an object file.

No container's own format is known. A module starts at a header that a capability follows, and ends
with its last function. The bytes around it become lines of text.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from spvdiff.read.binary import HEADER_WORDS, MAGIC, MAGIC_BYTES, is_binary, read_binary
from spvdiff.read.damage import DamageError
from spvdiff.read.limits import Allowance
from spvdiff.read.surrounding_text import Contents
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Part
from spvdiff.spirv.opcodes import EXTENDED_INSTRUCTIONS

# The magic number, version 1.x, any generator and bound, schema 0 and `OpCapability`.
_START = re.compile(
    rb"\x03\x02\x23\x07\0.\x01\0.{8}\0{4}\x11\0\x02\0"
    rb"|\x07\x23\x02\x03\0\x01.\0.{8}\0{4}\0\x02\0\x11",
    re.DOTALL,
)
# A line ends with a string, or with a run of zeros, so that an insertion moves few of the others.
_LINE = rb"(?s)[^\0\n]{0,48}+(?:\0{1,16}|\n)|.{1,48}"
_FUNCTION, _FUNCTION_END = 0x00050036, 0x00010038
_AFTER_A_FUNCTION = EXTENDED_INSTRUCTIONS | {"OpLine", "OpNoLine"}
_WORD = 4


def has_module(data: bytes) -> bool:
    return any(magic in data for magic in MAGIC_BYTES) and _START.search(data) is not None


def read_container(data: bytes, grammar: Grammar, allowance: Allowance) -> Contents:
    parts: list[Part] = []
    done = 0
    while header := _START.search(data, done):
        start = header.start()
        end = _end(data, start, grammar, allowance)
        try:
            module = read_binary(data[start:end], grammar, allowance)[0]
        except DamageError as error:
            raise DamageError(error.cause, f"{error.place} of the module at byte {start}") from None
        parts.append(Part(_lines(data[done:start], allowance), module))
        done = end
    return Contents(parts, _lines(data[done:], allowance))


def read_with_trailer(data: bytes, grammar: Grammar, allowance: Allowance) -> Contents | None:
    """Read a binary as one whole module followed by other data, or give None if it is not."""
    if not _START.match(data):
        return None
    rest = data[_end(data, 0, grammar, allowance) :]
    # Padding, a stray line end, more code or the start of another module are likelier damage.
    has_code = any(_FUNCTION_END.to_bytes(_WORD, order) in rest for order in ("little", "big"))
    if len(rest.strip(b"\0")) < _WORD or is_binary(rest) or (has_code and not has_module(rest)):
        return None
    with suppress(DamageError):
        contents = read_container(data, grammar, allowance)
        if all(part.module.functions for part in contents.parts):
            return contents
    return None


def _end(data: bytes, start: int, grammar: Grammar, allowance: Allowance) -> int:
    """Where a module ends. If that is inside a function, reading it will say so."""
    is_inside = has_function = False
    end = start + HEADER_WORDS * _WORD
    for first in islice(_first_words(data, start), allowance.most["instructions"] + 1):
        if has_function and not is_inside and first != _FUNCTION:
            signature = grammar.core.by_opcode(first & 0xFFFF)
            if not signature or signature.name not in _AFTER_A_FUNCTION:
                break
        is_inside = first == _FUNCTION or (is_inside and first != _FUNCTION_END)
        has_function |= is_inside
        end += (first >> 16) * _WORD
    return end


def _first_words(data: bytes, start: int) -> Iterator[int]:
    """The first word of each instruction, for as long as their lengths fit the data."""
    unpack = struct.Struct("<I" if data.startswith(MAGIC_BYTES[0], start) else ">I").unpack_from
    at = start + HEADER_WORDS * _WORD
    while at + _WORD <= len(data) and (first := unpack(data, at)[0]) != MAGIC:
        at += (first >> 16) * _WORD
        if not first >> 16 or at > len(data):
            return
        yield first


def _lines(data: bytes, allowance: Allowance) -> tuple[str, ...]:
    """Turn bytes into lines of text, escaped so that different bytes never read alike."""
    matches = islice(re.finditer(_LINE, data), allowance.most["lines"] + 1)
    lines = tuple(line[0].decode("latin-1").encode("unicode_escape").decode() for line in matches)
    allowance.spend("lines", len(lines), "byte 0")
    return lines
