"""Telling by its name or its format that a file is a shader, even if it cannot be read.

This is stricter than `looks_like_spirv`, which is also true of a program that quotes a module.
"""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from posixpath import basename

from spvdiff.read.assembly.file import FIRST_INSTRUCTION
from spvdiff.read.binary import is_binary
from spvdiff.read.damage import DamageError
from spvdiff.read.embedded.container import has_module
from spvdiff.read.embedded.hex_dump import is_dump
from spvdiff.read.encoding import as_written
from spvdiff.read.mistakes import packed
from spvdiff.read.text import first_listing

_PLAIN = r"\.(?:spv|spvasm|spirv)"
_COMPRESSED = r"\.(?:7z|br|bz2|gz|lz4|lzma|xz|z|zip|zlib|zst|zstd)"
_BINARY_NAME = re.compile(rf"(?i)(?:\.spv|\.qsb|\.smolv|{_PLAIN}{_COMPRESSED})\Z")
_ENCODED_MODULE_STARTS = (b"LOMS", b"AwIjBw", b"119734787 ")  # SMOL-V, base64, LLVM's text
_MOST_UNPACKED = 16 << 20  # bytes
_QT_HEADER = 4  # bytes before the zlib data of a shader pack


def has_spirv_suffix(path: str) -> bool:
    """Whether the name ends as a shader's does: `a.spv`, `a.spirv`, `a.qsb`, `a.spv.gz`."""
    return has_binary_suffix(path) or re.search(rf"(?i){_PLAIN}\Z", path) is not None


def has_binary_suffix(path: str) -> bool:
    """Whether the name is a shader's, and rules out plain text."""
    return _BINARY_NAME.search(path) is not None


def is_named_after_a_shader(path: str) -> bool:
    """Whether a shader's suffix is anywhere in the name, as in `a.spv.h`.

    Such a file need not hold SPIR-V: `a.spvasm.expected.hlsl` does not.
    """
    return re.search(rf"(?i){_PLAIN}(?:\.|\Z)", basename(path)) is not None


def has_shader_format(data: bytes) -> bool:
    """Whether the data is a module, whole or damaged, or has one packed in it."""
    if packed(data):
        is_encoded = data.lstrip().startswith(_ENCODED_MODULE_STARTS)
        return is_encoded or any(map(_is_module, _unpacked(data))) or _is_module(data)
    return _is_module(data)


def _is_module(data: bytes) -> bool:
    if is_binary(data) or has_module(data):
        return True
    try:
        text = as_written(data)
    except DamageError:
        return False
    if "\0" in text:
        return False
    return (
        bool(re.match(FIRST_INSTRUCTION, text)) or is_dump(text) or first_listing(text) is not None
    )


def _unpacked(data: bytes) -> Iterator[bytes]:
    """The start of what compressed data holds, for the formats that Python can unpack."""
    for start in (0, _QT_HEADER):
        with suppress(zlib.error):  # the 32 admits gzip's header too
            yield zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data[start:], _MOST_UNPACKED)
    with suppress(ImportError):  # Python can be built without these two
        from lzma import LZMADecompressor, LZMAError

        with suppress(LZMAError):
            yield LZMADecompressor(memlimit=16 * _MOST_UNPACKED).decompress(data, _MOST_UNPACKED)
    with suppress(ImportError, OSError):
        import bz2

        yield bz2.BZ2Decompressor().decompress(data, _MOST_UNPACKED)
    import zipfile

    # zipfile raises errors of many kinds for damaged, encrypted and unusual archives.
    with suppress(Exception), zipfile.ZipFile(BytesIO(data)) as archive:
        left = _MOST_UNPACKED
        for member in sorted(archive.infolist(), key=lambda m: not has_spirv_suffix(m.filename)):
            with archive.open(member) as file:
                yield (start_of_member := file.read(left))
            if (left := left - len(start_of_member)) <= 0:
                break
