"""Saying what a file is when it is not SPIR-V."""

import re

from spvdiff.read.damage import DamageError, line_at
from spvdiff.read.embedded.literals import literals, without_comments

NO_MODULE = "no module at all"
_CONFLICT_MARKER = r"(?m)^(?:<{7}|>{7})(?: .*)?$"
# By how they start: formats that may well hold SPIR-V, in a form that we do not read.
_PACKED = {
    rb"\x1f\x8b": "gzip data, not SPIR-V: unpack it first",
    rb"PK\x03\x04": "a zip archive, not SPIR-V: unpack it first",
    rb"\xfd7zXZ": "xz data, not SPIR-V: unpack it first",
    rb"\x28\xb5\x2f\xfd": "zstd data, not SPIR-V: unpack it first",
    rb"\x04\x22\x4d\x18": "LZ4 data, not SPIR-V: unpack it first",
    rb"BZh[1-9]1AY&SY": "bzip2 data, not SPIR-V: unpack it first",
    rb"7z\xbc\xaf": "a 7z archive, not SPIR-V: unpack it first",
    rb"\x78[\x01\x9c\xda]": "zlib data, not SPIR-V: unpack it first",
    rb"(?s)\0...\x78[\x01\x5e\x9c\xda]": "compressed, as a Qt shader pack is: extract with qsb -x",
    rb"LOMS[^\0]{0,20}\0": "SMOL-V, not SPIR-V: decode it first",
    rb"\s*+AwIjBw": "base64, not SPIR-V: decode it first",
    rb"119734787(?: +[0-9]+){4}\s+[0-9]+ [A-Z]": (
        "the text form of the LLVM translator: convert it with llvm-spirv -to-binary"
    ),
    rb"version https://git-lfs\.github\.com/spec/": "a Git LFS pointer: run git lfs pull",
}
_OTHER_FORMATS = {
    rb"DXBC[^\0]*+\0": "DXIL or DXBC, not SPIR-V: compile with -spirv",
    rb"DXIL[^\0]*+\0": "DXIL, not SPIR-V: compile with -spirv",
    rb"BC\xc0\xde": "LLVM bitcode or DXIL, not SPIR-V",
    rb"MTLB[^\0]*+\0": "a Metal library, not SPIR-V",
    rb"\x7fELF": "an ELF file with no SPIR-V in it",
}
_COMMON_TEXT = (b";", b"#", b"/", b"Op")  # for which no pattern needs compiling
_START = 80  # characters that tell a format
# How gzip, zstd, xz, LZ4 and zlib data open, as numbers.
_PACKED_NUMBERS = (
    r"(?i)(?:x1f|\b31)\D{1,9}(?:0x8b|139)|x28\W+0xb5|xfd\W+0x37|x04\W+0x22\W+0x4d"
    r"|(?:x78|\b120)\W+(?:0x9c|0xda|156|218)"
)
# Comments, and the strings and code blocks that may quote a shader.
_NOT_CODE = (
    r'''(?s)//[^\n]*+|/\*.*?(?:\*/|\Z)|R"(\w*)\(.*?(?:\)\1"|\Z)|(```|""").*?(?:\2|\Z)|"[^"\n]*+"'''
)
_MAGIC_AS_TEXT = "\x03\x02#\x07"
_DXIL_TEXT = r'(?m)^target triple = "dxil'
_SHADER_SOURCE = (
    r"(?m)^[ \t]*+(?:#[ \t]*version [0-9]|@(?:vertex|fragment|compute)\b|\[(?:numthreads|shader)\("
    r"|(?:__)?kernel void |cbuffer \w)|\bvoid main ?\(|: ?SV_[A-Za-z]"
)
_GOLDEN_OF_A_FAILURE = r"(?m)^(?:SKIP\b|ERROR: )"


def packed(data: bytes) -> str | None:
    """The name of the data's format, if it is one that could hide SPIR-V."""
    return _known_as(data, _PACKED)


def packed_array(text: str) -> tuple[str, int] | None:
    """The format and line of the first array in source code that could hide SPIR-V."""
    code = without_comments(text) if re.search(_PACKED_NUMBERS, text) else ""
    arrays = ((what, line_at(code, x.start)) for x in literals(code) if (what := packed(x.data)))
    return next(arrays, None)


def check_format(data: bytes) -> None:
    if what := packed(data) or _known_as(data, _OTHER_FORMATS):
        is_text = data[:_START].isascii() and b"\0" not in data
        if is_text:
            raise DamageError(f"this is {what}", line=1)
        raise DamageError(f"this is {what}", "word 0")


def _known_as(data: bytes, formats: dict[bytes, str]) -> str | None:
    if data.startswith(_COMMON_TEXT):
        return None
    return next((what for start, what in formats.items() if re.match(start, data)), None)


def check_text(text: str) -> None:
    """Raises for text that only stands in for the real file."""
    if text.startswith(_MAGIC_AS_TEXT):
        cause = "a binary was saved as text, as PowerShell's > does: have the compiler write it"
        raise DamageError(cause, "word 0")
    if what := _known_as(text[:_START].encode(errors="replace"), _PACKED):  # saved as UTF-16
        raise DamageError(f"this is {what}", line=1)


def conflict(text: str) -> DamageError | None:
    marker = ("<<<<<<<" in text or ">>>>>>>" in text) and re.search(_CONFLICT_MARKER, text)
    if not marker:
        return None
    return DamageError("a merge-conflict marker", line=line_at(text, marker.start()))


def no_module(text: str) -> DamageError:
    if "\0" in text:
        return DamageError(f"{NO_MODULE}: binary data without SPIR-V's magic number", "word 0")
    if array := packed_array(text):
        return DamageError(f"{NO_MODULE}: the array is {array[0]}", line=array[1])
    if not re.search(_GOLDEN_OF_A_FAILURE, text):
        code = re.sub(_NOT_CODE, lambda match: "\n" * match[0].count("\n"), text)
        for pattern, what, where in (
            (_DXIL_TEXT, "DXIL: compile with -spirv", text),
            (_SHADER_SOURCE, "shader source: compile it first", code),
        ):
            if match := re.search(pattern, where):
                line = line_at(where, match.start())
                return DamageError(f"{NO_MODULE}: this is {what}", line=line)
    return DamageError(f"{NO_MODULE}: not a SPIR-V binary, assembly, listing or array", line=1)
