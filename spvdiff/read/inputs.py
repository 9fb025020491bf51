"""Getting an input's bytes, from a path, a stream or as they are, up to a size limit."""

import os
from typing import BinaryIO, NamedTuple

from spvdiff.base.errors import InputError

Source = str | os.PathLike[str] | bytes

_CHUNK = 1 << 20  # bytes read at a time, so that a high limit reserves no memory


class Input(NamedTuple):
    name: str  # for messages and headers
    data: bytes
    # Whether it, or what it is compared with, was compiled here: its lines are then no change.
    lines_aside: bool = False


def as_source(given: Source) -> Source:
    """Take a string of several lines as a file's text. Any other string is a path."""
    if isinstance(given, str) and "\n" in given:
        return given.encode(errors="surrogateescape")
    return given


def load(source: Source, name_for_bytes: str, max_size: int) -> Input:
    if isinstance(source, bytes | bytearray | memoryview):
        check_size(name_for_bytes, memoryview(source).nbytes, max_size)
        return Input(name_for_bytes, bytes(source))
    name = os.fspath(source)
    try:
        with open(name, "rb") as file:
            check_size(name, os.fstat(file.fileno()).st_size, max_size)
            return load_stream(file, name, max_size)
    except OSError as error:
        raise InputError(name, error.strerror or str(error)) from None
    except ValueError as error:
        raise InputError(name, f"not a path: {error}") from None


def load_stream(stream: BinaryIO, name: str, max_size: int) -> Input:
    """Read a stream to its end, but no further than one byte past the limit."""
    chunks = []
    size = 0
    try:
        while chunk := stream.read(min(_CHUNK, max(max_size - size, 0) + 1)):
            size += len(chunk)
            check_size(name, size, max_size)
            chunks.append(chunk)
    except OSError as error:
        raise InputError(name, error.strerror or str(error)) from None
    return Input(name, b"".join(chunks))


def check_size(name: str, size: int, max_size: int) -> None:
    if size > max_size:
        raise InputError(name, f"larger than the limit of {max_size:,} bytes; --max-size raises it")
