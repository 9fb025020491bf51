"""Making what a compiler wrote fit for a report: no temporary path, and no text from outside.

`includes.py` keeps compilers inside the tree. What it cannot see, such as a Slang `import` that a
macro spells, is caught here by the names of the files that were read.
"""

import os
import re
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.sources import OUTSIDE, may_be_included
from spvdiff.base.text import shorten
from spvdiff.read.binary import HEADER_WORDS, as_words, is_binary

_OP_STRING = 7
_MESSAGE_WIDTH = 300
# As in `ERROR: a.frag:3: ...`, `a.hlsl:3:7: error: ...`, `a.hlsl(3): ...` and ` --> a.slang:3:7`.
_LOCATION = re.compile(
    r"(?m)^(?:[A-Z]+: |[ \t]*(?:-->|┌─) |In file included from )?"
    r"(?P<file>[^\n|│]+?\.\w+)[:(](?P<line>[0-9]+)(?:[:,][0-9]+)?\)?:? ?"
)
_ERROR = re.compile(r"(?im)^.*\berror\b.*")
_ERROR_LABEL = re.compile(r"(?i)\A(?:fatal )?error(?:\[\w+\]| [0-9]+)?: *")


class Copy(NamedTuple):
    """Where a compiler ran."""

    top: Path  # of the copy of the tree
    here: Path  # its current folder
    named: Sequence[Path]  # what its command names outside the copy, such as a folder of headers

    def whole_path(self, file: str) -> Path:
        return Path(os.path.normpath(self.here / file.replace("\\", "/")))

    def name_of(self, file: str) -> str:
        """What a report calls a file. One from outside loses the folders of this machine."""
        path = self.whole_path(file)
        if not path.is_relative_to(self.top):
            return OUTSIDE + path.name
        return Path(os.path.relpath(path, self.here)).as_posix()


def first_error(log: str, copy: Copy) -> tuple[str | None, str]:
    """The place and the cause of the first error in a compiler's messages."""
    log = log.replace("\r\n", "\n")
    for location in _LOCATION.finditer(log):
        if not copy.whole_path(location["file"]).is_relative_to(copy.top):
            return None, "it does not compile, and the message would quote a file outside the tree"
    error = _ERROR.search(log) or re.search(r"\S.*", log)
    if not error:
        return None, ""
    cause, place = error[0], None
    if source := _LOCATION.search(log, error.start()):
        place = f"{copy.name_of(source['file'])}:{source['line']}"
        if source.start() == error.start():
            cause = cause[len(source[0]) :]
    cause = _ERROR_LABEL.sub("", cause.strip()).removeprefix("'' :").removeprefix("'#error' :")
    cause = cause.replace(f"{copy.top}{os.sep}", "").replace(f"{copy.top.parent}{os.sep}", "")
    return place, shorten(" ".join(cause.split()), _MESSAGE_WIDTH)


def relocated(data: bytes, copy: Copy) -> bytes:
    """A binary whose files are named as a report names them. Any other output stays as it is.

    Raises `InputError` if one of them is neither in the tree nor in a folder of the command.
    """
    if not is_binary(data) or len(data) % 4:
        return data
    words = as_words(data)
    result, at = words[:HEADER_WORDS], HEADER_WORDS
    while at < len(words) and (count := words[at] >> 16):
        instruction = words[at : at + count]
        if words[at] & 0xFFFF == _OP_STRING and len(instruction) > 2:
            instruction = _relocated_string(instruction, copy)
        result += instruction
        at += count
    return (result + words[at:]).tobytes()


def _relocated_string(instruction: "array[int]", copy: Copy) -> "array[int]":
    text = os.fsdecode(instruction[2:].tobytes().partition(b"\0")[0])
    if "\n" in text or not (may_be_included(text) or text.startswith(str(copy.top))):
        return instruction
    path = copy.whole_path(text)
    if not any(path.is_relative_to(folder) for folder in (copy.top, *copy.named)):
        cause = "it includes a file that is neither in the tree nor in a folder of its command"
        raise InputError("", cause)
    if not os.path.isabs(text) and path.is_relative_to(copy.top):
        return instruction
    name = os.fsencode(copy.name_of(text))
    operand = array("I", name + bytes(4 - len(name) % 4))
    return array("I", [(len(operand) + 2) << 16 | _OP_STRING, instruction[1]]) + operand
