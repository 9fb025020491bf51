"""The bytes of a hex dump: plain digits, or the rows of `xxd`, `hexdump`, `od` and `Format-Hex`."""

import re
from array import array

from spvdiff.read.damage import DamageError, line_at, quoted

_MAGIC = r"(?:03,?\s*02,?\s*23,?\s*07|07,?\s*23,?\s*02,?\s*03|0203 +0723)"
_PLAIN = rf"\s*+{_MAGIC}"
_FIRST_ROW = rf"(?m)^0{{6,16}}:?[ \t]+{_MAGIC}"
_FORMAT_HEX_TITLE = r"(?:\s*+(?:(?:Path:|Label:|Offset |00 01 02|------)[^\n]*+))*+\s*+"
_SWAPPED_PAIRS = b"\x02\x03\x07\x23"  # how the magic number reads in 16-bit groups
_OFFSET_BASES = (16, 8, 10)
_MOST_REPEATED = 1 << 24  # bytes that all `*` rows together may stand for


def is_dump(text: str) -> bool:
    return bool(re.match(_PLAIN, text)) or _first_row(text) is not None


def dump_bytes(text: str) -> bytes:
    start = _first_row(text)
    data = _plain(text) if start is None else _rows(text[start:], line_at(text, start))
    if data.startswith(_SWAPPED_PAIRS):
        pairs = array("H", data[: len(data) // 2 * 2])
        pairs.byteswap()
        return pairs.tobytes()
    return data


def _first_row(text: str) -> int | None:
    title = re.match(_FORMAT_HEX_TITLE, text)
    return title.end() if title and re.compile(_FIRST_ROW).match(text, title.end()) else None


def _plain(text: str) -> bytes:
    if stray := re.search(r"[^0-9a-fA-F\s,].*", text):
        cause = f"expected hexadecimal digits, found {quoted(stray.group())}"
        raise DamageError(cause, line=line_at(text, stray.start()))
    digits = "".join(text.replace(",", " ").split())
    if len(digits) % 2:
        last = line_at(text, len(text.rstrip()))
        raise DamageError("cut short in the middle of a byte", line=last)
    return bytes.fromhex(digits)


def _rows(text: str, first_line: int) -> bytes:
    """Decode rows that each have an offset, groups of digits and perhaps a column of characters."""
    lines = text.rstrip().split("\n")
    group = f"[0-9a-fA-F]{{{len(lines[0].split()[1])}}}(?!\\S)"
    row = re.compile(rf"([0-9a-fA-F]{{6,16}}):?(?:\s*$|[ \t]+({group}(?: {{1,2}}{group})*+))")
    data = bytearray()
    groups = None  # in a full row, as in the first
    base = repeated = 0
    previous = b""
    for at, line in enumerate(lines):
        if line.strip() == "*" and previous and at + 1 < len(lines):
            continue
        match = row.match(line)
        digits = (match[2] or "").split()[:groups] if match else []
        if not match or (digits and len(digits[0]) % 2) or not (digits or previous):
            cause = f"expected a row of a hex dump, found {quoted(line)}"
            raise DamageError(cause, line=first_line + at)
        if at and not base:
            base = next((b for b in _OFFSET_BASES if _offset(match[1], b) == len(data)), 16)
        missing = _offset(match[1], base or 16) - len(data)
        if at and lines[at - 1].strip() == "*" and 0 < missing <= _MOST_REPEATED - repeated:
            data += previous * (missing // len(previous))
            repeated += missing
            missing %= len(previous)
        if missing:
            cause = f"a row is missing or damaged: offset {match[1]} follows {len(data)} bytes"
            raise DamageError(cause, line=first_line + at)
        groups = groups or len(digits)
        previous = bytes.fromhex("".join(digits)) or previous
        data += bytes.fromhex("".join(digits))
    return bytes(data)


def _offset(digits: str, base: int) -> int:
    try:
        return int(digits, base)
    except ValueError:
        return -1
