"""Telling apart the forms of SPIR-V that are text, and reading each with its reader."""

import re

from spvdiff.read import mistakes
from spvdiff.read.assembly.file import first_module, read_assembly_file
from spvdiff.read.assembly.log import entries, read_log
from spvdiff.read.assembly.quoted import quotes_assembly, read_quoted
from spvdiff.read.binary import binary_contents, is_binary
from spvdiff.read.damage import DamageError
from spvdiff.read.embedded.arrays import has_array, read_arrays
from spvdiff.read.embedded.hex_dump import dump_bytes, is_dump
from spvdiff.read.encoding import as_written
from spvdiff.read.limits import Allowance
from spvdiff.read.surrounding_text import Contents, text_lines
from spvdiff.spirv.grammar import Grammar

_LISTING_SIGNS = ("// Module Version ", "// Id's are bound by ", " " * 30 + "Capability ")
_HEADING_REACH = 200  # characters from the start of a log to its first heading
_COMMENT_OPENS = r"(?m)^(?:#if 0|[ \t]*+/\*)"


def read_text(data: bytes, grammar: Grammar, allowance: Allowance, text_only_ok: bool) -> Contents:
    mistakes.check_format(data)
    text = as_written(data)
    mistakes.check_text(text)
    allowance.check_text(text)
    try:
        modules = _read_form(text, grammar, allowance)
    except DamageError as error:
        raise mistakes.conflict(text) or error from None
    contents = modules or Contents([], text_lines(text.split("\n")))
    # Inside a string, a marker is content.
    around = "\n".join(
        [*(line for part in contents.parts for line in part.text), *contents.trailing_text]
    )
    if mistakes.conflict(around) and (marker := mistakes.conflict(text)):
        raise marker
    if contents.unread and not contents.parts and not text_only_ok:
        raise contents.unread[0]
    if not modules and (not text_only_ok or "\0" in text):
        raise mistakes.no_module(text)
    return contents


def first_listing(text: str) -> int | None:
    """Where a glslang listing starts in the text, if anywhere."""
    if text.startswith(_LISTING_SIGNS):
        return 0
    starts = [at + 1 for sign in _LISTING_SIGNS if (at := text.find("\n" + sign)) >= 0]
    return min(starts, default=None)


def _read_form(text: str, grammar: Grammar, allowance: Allowance) -> Contents | None:
    """Read the text with the reader for its form. Returns None if it holds no module."""
    listing = first_listing(text)
    assembly = first_module(text[:listing])
    start = listing if assembly is None else assembly
    if start != 0 and listing is None and quotes_assembly(text):
        return read_quoted(text, grammar)
    # Compilers put the disassembly in a comment beside the array.
    if start is None or (start and re.search(_COMMENT_OPENS, text[:start])):
        if is_dump(text) and is_binary(data := dump_bytes(text)):
            return binary_contents(data, grammar, allowance)
        if has_array(text):
            return read_arrays(text, grammar, allowance)
        if assembly and is_in_comment(text, assembly):
            return None
    if assembly is not None:
        if "; IR before pass " in text[: assembly + _HEADING_REACH] and (logged := entries(text)):
            return read_log(text, logged, grammar)
        return read_assembly_file(text, assembly, grammar)
    if listing is not None:
        from spvdiff.read.glslang.file import read_listing_file  # only glslang's goldens need it

        return read_listing_file(text, grammar)
    is_empty = re.fullmatch(r"(?:\s++|;[^\n]*+)*+", text)
    return Contents([]) if is_empty else None


def is_in_comment(text: str, at: int) -> bool:
    """Whether a C comment that opens a line holds this position."""
    start = text.rfind("/*", 0, text.find("\n", at) + 1 or None)
    opens_line = start >= 0 and not text[text.rfind("\n", 0, start) + 1 : start].strip()
    return opens_line and text.find("*/", start) > at
