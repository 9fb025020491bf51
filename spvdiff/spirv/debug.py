"""Which instructions exist only for debuggers, and the source text that they point into."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple

from spvdiff.base.graphs import preorder
from spvdiff.spirv.instruction import Instruction, Value, is_debug_set
from spvdiff.spirv.module import Module
from spvdiff.spirv.opcodes import NAMES
from spvdiff.spirv.sections import is_constant, is_type

_NON_SEMANTIC_EXTENSIONS = ("SPV_KHR_non_semantic_info", "SPV_KHR_relaxed_extended_instruction")
_POSITION_LABELS = ("Line", "Column", "Scope Line")
_LINE_DIRECTIVE = r'\s*#\s*line\s+([0-9]{1,9})(?:\s+"(.*)")?'


def debug_instructions(module: Module) -> set[Instruction]:
    """Names, lines, source and debug information, with the declarations that only they use."""
    debug = {i for i in module.instructions if i.form.is_debug}
    imports = [i for i in module.globals if i.form.name == "OpExtInstImport"]
    roots = {i.result for i in imports if is_debug_set(str(i.operands[0]))}
    if roots:  # glslang leaves behind line numbers that nothing uses
        integers = {i.result for i in module.globals if i.form.key == "% = OpTypeInt 32 0"}
        constants = (i for i in module.globals if i.form.name == "OpConstant")
        roots.update(i.result for i in constants if i.ids[0] in integers)
    roots.update(i.result for i in debug if i.result)
    if not roots:
        return debug
    declarations = {
        i.result: i
        for i in module.globals
        if i.result in roots or (i.result and (is_type(i.form) or is_constant(i.form)))
    }
    roots.update(*(i.ids for i in debug if i.form.name not in NAMES))
    debug |= _reached(roots, declarations)
    used_by_code: set[int] = set()
    used_by_code.update(*(i.ids for i in module.instructions if i not in debug))
    debug -= _reached(used_by_code & declarations.keys(), declarations)
    non_semantic = [i for i in imports if str(i.operands[0]).startswith("NonSemantic.")]
    if non_semantic and debug.issuperset(non_semantic):
        extensions = (i for i in module.globals if i.form.name == "OpExtension")
        debug.update(i for i in extensions if i.operands[0] in _NON_SEMANTIC_EXTENSIONS)
    return debug


def without_position(instruction: Instruction) -> list[Value]:
    """The operands of a debug instruction, except those that give its place in the source."""
    extended = instruction.form.extended
    labels = ["type", "set", "name", *extended.labels] if extended else []
    operands = zip(instruction.operands, chain(labels, repeat("")), strict=False)
    return [operand for operand, label in operands if label not in _POSITION_LABELS]


def _reached(ids: Iterable[int], declarations: dict[int, Instruction]) -> set[Instruction]:
    reached = preorder(list(ids), lambda id_: declarations[id_].ids if id_ in declarations else ())
    return {declarations[id_] for id_ in reached if id_ in declarations}


class EmbeddedSource(NamedTuple):
    """One embedded source file. A long one is split over several instructions."""

    file: str
    pieces: list[Instruction]  # each with its text as its last operand
    links: list[Instruction]  # the `DebugSourceContinued`s that name the later pieces


def embedded_sources(module: Module) -> list[EmbeddedSource]:
    def strings(ids: Sequence[int]) -> list[Instruction]:
        declared = map(module.declarations.get, ids)
        return [i for i in declared if i and i.form.name == "OpString"]

    sources: list[EmbeddedSource] = []
    for instruction in module.globals:
        operation, ids = instruction.form.operation, instruction.ids
        if operation == "OpSource" and ids and len(instruction.form.parts) > 3:
            sources.append(EmbeddedSource(joined_text(strings(ids[:1])), [instruction], []))
        elif operation == "DebugSource" and len(ids) > 3:
            sources.append(EmbeddedSource(joined_text(strings(ids[2:3])), strings(ids[3:4]), []))
        elif operation == "OpSourceContinued" and sources:
            sources[-1].pieces.append(instruction)
        elif operation == "DebugSourceContinued" and sources:
            sources[-1].pieces.extend(strings(ids[2:3]))
            sources[-1].links.append(instruction)
    return sources


def joined_text(pieces: Iterable[Instruction]) -> str:
    return "".join(piece.literals[-1] for piece in pieces)


class Sources:
    """Looks up what a module's line records point at."""

    def __init__(self, module: Module) -> None:
        self._module = module

    def locate(self, record: Instruction) -> tuple[str, int] | None:
        """The file and line that a record names; None for one that ends a range."""
        if record.form.name == "OpLine":
            return self._string(record.ids[0]), int(record.operands[1])
        if record.form.operation == "DebugLine" and len(record.ids) > 3:
            source, line = (self._module.definitions.get(id_) for id_ in record.ids[2:4])
            if source and line and len(source.ids) > 2 and line.form.name == "OpConstant":
                number = line.operands[1]
                return (self._string(source.ids[2]), number) if isinstance(number, int) else None
        return None

    def quote(self, file: str, line: int) -> str | None:
        return self._lines.get((file, line))

    @cached_property
    def _lines(self) -> dict[tuple[str, int], str]:
        """The embedded source text, by file and line number.

        `#line` is obeyed, since compilers put lines of their own above the source.
        """
        lines = {}
        for source in embedded_sources(self._module):
            file, number = source.file, 1
            for text in joined_text(source.pieces).split("\n"):
                if directive := re.match(_LINE_DIRECTIVE, text):
                    number, file = int(directive[1]), directive[2] or file
                else:
                    lines[file, number] = text
                    number += 1
        return lines

    def _string(self, id_: int) -> str:
        definition = self._module.definitions.get(id_)
        if definition and definition.form.name == "OpString":
            return str(definition.operands[0])
        return ""
