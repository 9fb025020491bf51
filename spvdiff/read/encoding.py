"""Undoing what an editor, a shell or a checkout does to text: encoding, colour and line ends."""

import codecs
import re

from spvdiff.read.damage import DamageError

_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32"),
    (codecs.BOM_UTF32_BE, "UTF-32"),
    (codecs.BOM_UTF16_LE, "UTF-16"),
    (codecs.BOM_UTF16_BE, "UTF-16"),
)
_COLOUR = r"\x1b(?:\[[0-9;]*[mK]|\(B)"
_STRING_BODY = r'(?:[^"\\]|\\[\s\S])*'
# Only an instruction has strings: quotes in other text need not balance.
_INSTRUCTION_TO_STRING = rf'((?:Op|  )[A-Z][^"\n]*+)(?:"{_STRING_BODY}+(?:"|\Z)[^"\n\x1b]*+)*+'
_COLOURED_STRING = rf'"\x1b\[32m({_STRING_BODY}?)\x1b\[0m"'  # as `spirv-dis` prints one


def as_written(data: bytes) -> str:
    """The text that a tool wrote. Bytes that are not UTF-8 are kept as surrogates."""
    return _with_line_feeds(_without_colour(_decode(data)))


def _decode(data: bytes) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if not encoding:
        return data.removeprefix(codecs.BOM_UTF8).decode(errors="surrogateescape")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        cause = f"cut short or damaged {encoding}: {error.reason}"
        raise DamageError(cause, f"byte {error.start}") from None


def _without_colour(text: str) -> str:
    """Remove terminal colour codes, unless they occur only inside strings."""
    if "\x1b" not in text or not re.search(_COLOUR, re.sub(_INSTRUCTION_TO_STRING, r"\1", text)):
        return text
    return re.sub(
        f"{_COLOURED_STRING}|{_COLOUR}", lambda m: "" if m[1] is None else f'"{m[1]}"', text
    )


def _with_line_feeds(text: str) -> str:
    """Turn line ends into LF.

    How the first instruction's line ends tells whether a CR inside a string is content.
    """
    if "\r" not in text:
        return text
    start = max(text.find("Capability "), 0)
    line_end = re.compile(r"\r{0,2}\n|\r").search(text, start)
    if not line_end:
        return text
    if line_end[0] == "\r" and ("\n" in text or '"' in text[start : line_end.end()]):
        return text
    return text.replace(line_end[0], "\n")
