"""Instructions and modules as assembly, spelled as `spirv-dis` spells them."""

from collections.abc import Callable, Iterator

from spvdiff.base.text import has_controls, instruction_margin, one_line
from spvdiff.spirv import strings
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.module import Header, Module
from spvdiff.spirv.names import Names, friendly_names


def tokens(instruction: Instruction, names: Names) -> list[str]:
    """The words of an instruction's text: its result and `=` if it has one, opcode, operands."""
    form, ids = instruction.form, instruction.ids
    spelled = names.spelled
    words = [spelled[instruction.result], "=", form.name] if form.has_result else [form.name]
    for part in form.parts:
        words.append(spelled[ids[part]] if isinstance(part, int) else part.text)
    return words


def header_lines(header: Header) -> list[str]:
    stated = zip(("Version", "Generator", "Bound", "Schema"), header, strict=True)
    return ["; SPIR-V", *(one_line(f"; {k}: {v}") for k, v in stated if v is not None)]


def disassemble(
    module: Module, grammar: Grammar, *, raw_id: bool, indent: bool, header: bool
) -> Iterator[str]:
    """The module as text that assembles back to it, an instruction at a time."""
    names = Names() if raw_id else friendly_names(module.globals, module.ids)
    if header:
        yield from header_lines(module.header)
    for instruction in module.instructions:
        words = tokens(instruction, names)
        if "\\" in instruction.form.key:
            words = with_raw_strings(instruction, words, grammar, has_controls)
        text = " ".join(words)
        result = words[0] if instruction.form.has_result else ""
        yield instruction_margin(result) + text if indent else text


def with_raw_strings(
    instruction: Instruction, words: list[str], grammar: Grammar, needs_it: Callable[[str], bool]
) -> list[str]:
    """Spell as raw words each string that cannot be printed, since assembly has no escapes.

    A comment of as many lines keeps it readable.
    """
    parts = instruction.form.parts
    linkage = grammar.core.enumeration("LinkageType")
    readable = []
    for at, part in enumerate(parts, len(words) - len(parts)):
        if not isinstance(part, Literal):
            continue
        if part.is_string and needs_it(str(part.value)):
            readable.append("\n; ".join(map(one_line, part.text.split("\n"))))
            words[at] = " ".join(f"!{word:#010x}" for word in strings.pack(str(part.value)))
        elif readable and linkage and part.text in linkage.values:
            # The only enumerant that follows a string; after a raw word it must be one too.
            words[at] = f"!{linkage.values[part.text]}"
    return [*words, ";", *readable] if readable else words
