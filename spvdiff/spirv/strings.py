"""String literals, between their words, their content and their spelling in assembly."""

import re
import struct
from collections.abc import Sequence

from spvdiff.base.text import escape_controls


def quote(content: str) -> str:
    """Spell a string as a literal.

    Backslashes are always doubled, so `\\x1b` can only stand for the control character.
    """
    return '"' + escape_controls(content.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def unquote(token: str) -> str:
    body = token[1:-1]
    return re.sub(r"(?s)\\(.)", r"\1", body) if "\\" in body else body


def pack(content: str) -> list[int]:
    data = content.encode(errors="surrogateescape")
    data += bytes(4 - len(data) % 4)
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def unpack(words: Sequence[int]) -> tuple[str, int] | None:
    """The string that these words start with and its length in words; None if it never ends."""
    content, ended, _ = struct.pack(f"<{len(words)}I", *words).partition(b"\0")
    return (content.decode(errors="surrogateescape"), len(content) // 4 + 1) if ended else None
