"""What the readers of text share: where a module may end, and the text around modules."""

from collections.abc import Iterable, Sequence
from itertools import dropwhile
from typing import NamedTuple

from spvdiff.read.damage import DamageError
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import UNKNOWN_CATEGORY
from spvdiff.spirv.module import Module, Part


class Contents(NamedTuple):
    parts: list[Part]
    trailing_text: tuple[str, ...] = ()
    as_source: "Contents | None" = None  # as in `Document`, like the next
    is_quoted: bool = False
    unread: Sequence[DamageError] = ()  # of quoted assembly that is taken as text


def text_lines(lines: Iterable[str]) -> tuple[str, ...]:
    """Blank lines at either end are no text."""
    kept = list(dropwhile(lambda line: not line.strip(), lines))
    while kept and not kept[-1].strip():
        kept.pop()
    return tuple(line.removesuffix("\r") for line in kept)


def may_end(module: Module) -> bool:
    """Whether other text may follow. If not, that text stands where more of the module should."""
    if module.functions:
        return True
    return not module.entry_points and module.has_memory_model


def check_finished(module: Module, grammar: Grammar, ends_in_mid_line: bool) -> None:
    """Raises if the text was cut inside a function, or inside the name of an opcode."""
    if not module.instructions:
        return
    last = module.instructions[-1]
    if function := module.unfinished:
        cause = f"cut short inside the function at line {function.definition.line}"
        raise DamageError(cause + ": no OpFunctionEnd", line=last.line)
    name = last.form.name
    is_suspect = ends_in_mid_line and last.form.category == UNKNOWN_CATEGORY
    if is_suspect and any(known.startswith(name) for known in grammar.core.opcodes):
        raise DamageError(f"cut short in the middle of the opcode {name}", line=last.line)
