"""Telling from its content, without reading it, whether a file is meant to hold SPIR-V."""

import re

from spvdiff.read.binary import is_binary
from spvdiff.read.damage import DamageError
from spvdiff.read.encoding import as_written

_HEADER = r"(?m)^[ \t]*; SPIR-V[ \t\r]*(?:\n[ \t]*; Version|\n?\Z)"
# An instruction at the top of the file, as opposed to a sentence about one.
_INSTRUCTION = (
    r"(?m)(?:\s++|;[^\n]*+)*+(?:%\w+\s+=\s+Op[A-Z]|!0x[0-9a-fA-F]|OpUnknown\([0-9]"
    r'|Op[A-Z]\w*+(?:[ \t]++[A-Z0-9][\w|]*+)*+(?:[ \t]++[%"!]|[ \t\r]*+(?:;[^\n]*+)?$))'
)
_CAPABILITY = r"(?m)^[ \t]*OpCapability[ \t]+[A-Z]\w*[ \t\r]*$"
_MEMORY_MODEL = r"(?m)^[ \t]*OpMemoryModel[ \t]+[A-Z]"
# What opens a string or a code block in a program or a document that quotes a module.
_QUOTING = r"""(?:R"\w*\(|r#*"|["']{3}\\?|```[\w-]*|[=(] ?`)\s*\Z"""
_QUOTING_REACH = 200  # characters before the module


def looks_like_spirv(data: bytes) -> bool:
    """True for any form that we read, damaged or not; false for text that only mentions SPIR-V."""
    if is_binary(data):
        return True
    try:
        text = as_written(data)
    except DamageError:  # wide text, whose start may still tell
        text = as_written(data.replace(b"\0", b"").lstrip(b"\xff\xfe"))
    if is_binary(text[:4].encode(errors="replace")) or re.match(_INSTRUCTION, text):
        return True
    start = _module_start(text)
    if start is not None:
        return not re.search(_QUOTING, text[max(start - _QUOTING_REACH, 0) : start])
    from spvdiff.read.embedded.arrays import has_array
    from spvdiff.read.embedded.hex_dump import is_dump

    return is_dump(text) or has_array(text)


def _module_start(text: str) -> int | None:
    from spvdiff.read.text import first_listing

    sign = re.search(_HEADER, text) if "; SPIR-V" in text else None
    if not sign and "OpMemoryModel" in text and re.search(_MEMORY_MODEL, text):
        sign = re.search(_CAPABILITY, text)
    return sign.start() if sign else first_listing(text)
