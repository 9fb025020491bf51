"""Telling from its content, without reading it, whether a file seems to hold SPIR-V."""

import re

from spvdiff.read import mistakes
from spvdiff.read.assembly.file import FIRST_INSTRUCTION
from spvdiff.read.assembly.quoted import quotes_assembly
from spvdiff.read.binary import is_binary
from spvdiff.read.damage import DamageError
from spvdiff.read.embedded.arrays import has_array
from spvdiff.read.embedded.container import has_module
from spvdiff.read.embedded.hex_dump import is_dump
from spvdiff.read.encoding import as_written
from spvdiff.read.text import first_listing, is_in_comment

_START = 1024  # characters
_HEADER = r"(?m)^[ \t]*; SPIR-V[ \t\r]*(?:\n[ \t]*; Version|\n?\Z)"
_CAPABILITY = r"(?m)^[ \t]*OpCapability[ \t]+[A-Z]\w*[ \t\r]*$"
_MEMORY_MODEL = r"(?m)^[ \t]*OpMemoryModel[ \t]+[A-Z]"
_IN_PLAIN_STRINGS = r'(?:"|\\n)\s*+OpMemoryModel \w+ \w+ ?\\n'


def looks_like_spirv(data: bytes) -> bool:
    """Whether the data is in a form that we read, even damaged. A mere mention is not."""
    if is_binary(data) or has_module(data):
        return True
    text = _text(data)
    if is_binary(text[:4].encode(errors="replace")) or re.match(FIRST_INSTRUCTION, text):
        return True
    return _has_module(text) or quotes_assembly(text) or is_dump(text) or has_array(text)


def out_of_reach(data: bytes) -> str | None:
    """Why a file cannot be looked into, if it may hold SPIR-V in a form that we do not read."""
    if what := mistakes.packed(data):
        return f"this is {what}"
    text = _text(data)
    if "OpMemoryModel" in text and re.search(_IN_PLAIN_STRINGS, text):
        return "its assembly is in ordinary strings: only raw strings are read"
    array = mistakes.packed_array(text)
    return array and f"the array at line {array[1]} is {array[0]}"


def _text(data: bytes) -> str:
    """Decode the data as text. If it is binary, only its start is kept."""
    try:
        text = as_written(data)
        return text[:_START] if "\0" in text[:_START] else text
    except DamageError:  # wide text, whose start may still tell
        return as_written(data.replace(b"\0", b"").lstrip(b"\xff\xfe"))


def _has_module(text: str) -> bool:
    sign = re.search(_HEADER, text) if "; SPIR-V" in text else None
    if not sign and "OpMemoryModel" in text and re.search(_MEMORY_MODEL, text):
        sign = re.search(_CAPABILITY, text)
    return not is_in_comment(text, sign.start()) if sign else first_listing(text) is not None
