"""Finding the modules in a file of assembly, and the text around them.

A module opens at the top of the file, at a header comment, or at an `OpCapability` that more
instructions follow. It runs to the next opening, or to the first line that is not assembly.
Messages quote single instructions, so one such line is text. A *run* of them that opens no module
means that the module goes on: what came before the run is then operands, or damage.
"""

import re
from collections.abc import Iterator

from spvdiff.read.assembly.module import read_assembly
from spvdiff.read.assembly.statements import STRING, is_closed
from spvdiff.read.damage import DamageError, line_at, not_an_instruction
from spvdiff.read.surrounding_text import Contents, check_finished, may_end, text_lines
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Module, Part

_HEADER = r"[ \t]*+; SPIR-V[ \t\r]*+\n[ \t]*+; Version"
# Inside a module, a line that only starts like an instruction is damage. Outside, it is text.
_INSTRUCTION_START = r"[ \t]*+(?:Op[A-Z]|%[^\s=]*+\s*+(?:=|\Z)|![0-9])"
_INSTRUCTION = r"[ \t]*+(?:Op[A-Z]|%[^\s=]*+\s*+(?:=\s*+(?:Op[A-Z]|O?p?\Z)|\Z)|![0-9])"
# An instruction after any comments, as opposed to a sentence about one.
FIRST_INSTRUCTION = (
    r"(?m)(?:\s++|;[^\n]*+)*+(?:%\w+\s+=\s+Op[A-Z]|!0x[0-9a-fA-F]|OpUnknown\([0-9]"
    r'|Op[A-Z]\w*+(?:[ \t]++[A-Z0-9][\w|]*+)*+(?:[ \t]++[%"!]|[ \t\r]*+(?:;[^\n]*+)?$))'
)
_COMMENT_LINES = rf"(?:(?!{_HEADER})[ \t\r]*+(?:;[^\n]*+)?\n)*+"
_REST_OF_LINE = rf'(?:[^"\n;]++|{STRING}(?![^\s;])|;[^\n]*+)*+'
_GOES_ON = rf"\n(?={_INSTRUCTION_START}|(?!{_HEADER})[ \t\r]*+(?:[;\n]|\Z))"
_PLAIN_LINE = r'\n *+(?:Op[A-Z]|%[0-9A-Za-z_]++ =)[^"\n;]*+(?=\n)'  # the usual case, for speed
_BODY = re.compile(rf"{_REST_OF_LINE}(?:{_PLAIN_LINE}|{_GOES_ON}{_REST_OF_LINE})*+")
_LEAD = re.compile(rf"(?:[ \t\r]*+(?:;[^\n]*+)?(?:\n|\Z))*+(?P<instruction>(?={_INSTRUCTION}))?")
_HEADER_OR_RUN = (
    rf"(?m)^(?:(?P<header>{_HEADER})|(?P<opens>(?=[ \t]*+OpCapability\s))?"
    rf"(?:{_INSTRUCTION}[^\n]*+\n{_COMMENT_LINES}"
    rf"(?(opens)|(?![ \t]*+OpCapability\s)){_INSTRUCTION}"
    r"|(?![ \t]*+(?:;|//))[^\n]*?\bOpFunctionEnd[ \t\r]*+(?:;|$)))"
)
_SCRIPT_HEADING = (
    r"SHADER\s+\w+\s+(\S+)\s+SPIRV-ASM\b.*|\[(\w[\w ]* shader) spirv\]"  # Amber, VkRunner
)
_MODULE_MARKS = rf"{STRING}|;[^\n]*+|(?<!\S)Op(Capability|MemoryModel)\s"


def first_module(text: str) -> int | None:
    """Where assembly starts in the text, if anywhere."""
    lead = _lead(text, 0)
    if lead["instruction"] is not None or (lead.end() == len(text) and "; SPIR-V" in text):
        return 0
    opening = re.search(_HEADER_OR_RUN, text)
    return opening.start() if opening else None


def read_assembly_file(text: str, start: int, grammar: Grammar) -> Contents:
    """Read the modules of a file, and the text around them. The first is at `start`."""
    if start and not _opens(re.compile(_HEADER_OR_RUN).match(text, start)):
        stray = text[:start].rstrip()
        raise not_an_instruction(stray.rpartition("\n")[2], line_at(stray, len(stray)))
    parts = []
    done = counted = 0
    line = 1
    while start < len(text):
        line += text.count("\n", counted, start)
        counted = start
        end, following = _extent(text, start)
        modules, end = _read_modules(text, (start, end, following), line, grammar)
        before = _text(text[done:start])
        parts += [Part(before, modules[0], _name(before)), *(Part((), m) for m in modules[1:])]
        done, start = end, following
    return Contents(parts, _text(text[done:]))


def read_excerpt(text: str, start: int, lines_before: int, grammar: Grammar) -> Contents:
    """As `read_assembly_file`, for a piece of a file."""
    try:
        contents = read_assembly_file(text, start, grammar)
    except DamageError as error:
        raise DamageError(error.cause, line=(error.line or 1) + lines_before) from None
    for part in contents.parts:
        for instruction in part.module.instructions:
            instruction.line += lines_before
    return contents


def _extent(text: str, start: int) -> tuple[int, int]:
    """Where the module's last line of assembly ends, and where the next module opens."""
    at = _lead(text, start).end()
    run = None
    while True:
        body = _BODY.match(text, at)
        assert body
        at = body.end()
        if at == len(text):
            return at, at
        if text[at] == '"':
            raise DamageError("an open string: no quote closes it", line=line_at(text, at))
        at += 1
        if not run or run.start() < at:
            run = re.compile(_HEADER_OR_RUN).search(text, at)
        if not run or _opens(run):
            return at, run.start() if run else len(text)


def _read_modules(
    text: str, places: tuple[int, int, int], line: int, grammar: Grammar
) -> tuple[list[Module], int]:
    """The modules that open at one place, and where they end."""
    start, end, following = places
    rest = text[end:following]
    if rest and "OpFunctionEnd" not in text[start:end] and is_closed(rest):
        # With no function to end it, the last instruction may go on in the lines that follow.
        try:
            return list(_modules(text[start:following], line, grammar)), following
        except DamageError:
            pass
    modules = list(_modules(text[start:end], line, grammar))
    if rest and not may_end(modules[-1]):
        raise not_an_instruction(rest.partition("\n")[0], line_at(text, end))
    return modules, end


def _modules(text: str, line: int, grammar: Grammar) -> Iterator[Module]:
    for piece in _without_headers(text) if text.count("OpMemoryModel") > 1 else [text]:
        module = read_assembly(piece, grammar, line)
        check_finished(module, grammar, ends_in_mid_line=not piece[-1].isspace())
        yield module
        line += piece.count("\n")


def _without_headers(text: str) -> Iterator[str]:
    """Modules joined with no header between them: each has capabilities, then a memory model."""
    start = 0
    capability = None
    has_model = False
    for mark in re.finditer(_MODULE_MARKS, text):
        if mark[1] == "Capability" and has_model:
            capability = capability or mark.start()
        elif mark[1] == "MemoryModel":
            if capability:
                yield text[start:capability]
                start = capability
            capability, has_model = None, True
    yield text[start:]


def _lead(text: str, at: int) -> re.Match[str]:
    lead = _LEAD.match(text, at)
    assert lead
    return lead


def _opens(run: re.Match[str] | None) -> bool:
    return run is not None and run.lastgroup is not None


def _name(text: tuple[str, ...]) -> str | None:
    heading = re.fullmatch(_SCRIPT_HEADING, text[-1].strip()) if text else None
    return heading and (heading[1] or heading[2])


def _text(text: str) -> tuple[str, ...]:
    return text_lines(line for line in text.split("\n") if not line.lstrip().startswith(";"))
