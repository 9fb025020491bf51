"""The line of source that each instruction comes from.

A module that spvdiff compiled is compared without its line records and its source text, so that an
edit to comments or layout is no change. It keeps the lines beside its instructions.
"""

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from spvdiff.base.sources import OUTSIDE, may_be_included
from spvdiff.base.text import one_line
from spvdiff.results.diff import SourceLine
from spvdiff.spirv.debug import Sources, debug_instructions
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Document, Header, Module
from spvdiff.spirv.opcodes import NAMES


class LocatedModule(Module):
    """A module with no line records. `lines` has an entry for each of its instructions."""

    def __init__(
        self,
        header: Header,
        instructions: list[Instruction],
        id_spellings: Mapping[int, str],
        lines: Sequence[SourceLine | None],
    ) -> None:
        super().__init__(header, instructions, id_spellings)
        self.lines = lines


def source_lines(module: Module) -> dict[Instruction, SourceLine]:
    """The line of each instruction of a function, if the module has debug information.

    Strictly a record ends with its block. Compilers leave it out where the line stays the same.
    """
    if isinstance(module, LocatedModule):
        return {i: line for i, line in zip(module.instructions, module.lines, strict=True) if line}
    if not any(form.is_line for form in module.forms):
        return {}
    sources = Sources(module)

    @cache
    def source_line(file: str, number: int) -> SourceLine:
        text = sources.quote(file, number)
        return SourceLine(file=_file_name(file), line=number, text=text and one_line(text.strip()))

    lines = {}
    for function in module.functions:
        line = None
        for instruction in function.instructions:
            if instruction.form.is_line:
                located = sources.locate(instruction)
                line = source_line(*located) if located else None
            if line:
                lines[instruction] = line
    return lines


def with_lines_aside(document: Document) -> Document:
    """The same modules with no debug information but their names."""
    parts = tuple(part._replace(module=_located(part.module)) for part in document.parts)
    return document._replace(parts=parts, as_source=None)


def _located(module: Module) -> LocatedModule:
    lines = {i: _quoted_from_the_tree(line) for i, line in source_lines(module).items()}
    dropped = {i for i in debug_instructions(module) if i.form.name not in NAMES}
    dropped_ids = {instruction.result for instruction in dropped}
    dropped.update(i for i in module.globals if i.form.name in NAMES and i.ids[0] in dropped_ids)
    kept = [instruction for instruction in module.instructions if instruction not in dropped]
    located = LocatedModule(module.header, kept, module.id_spellings, [*map(lines.get, kept)])
    located.binary = module.binary
    return located


def _quoted_from_the_tree(line: SourceLine) -> SourceLine:
    """Drops the text of any other file. With `#line`, a source can have DXC embed what it likes."""
    is_inside = may_be_included(line.file) and not line.file.startswith(OUTSIDE)
    return line if is_inside else replace(line, text=None)


def _file_name(recorded: str) -> str:
    """A path as a compiler recorded it, from the current folder if it lies there."""
    if not recorded:
        return ""
    path = posixpath.normpath(recorded.replace("\\", "/"))
    if os.path.isabs(path):
        path = path.removeprefix(os.getcwd().replace(os.sep, "/") + "/")
    return one_line(path)
