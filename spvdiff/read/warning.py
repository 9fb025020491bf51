"""The warnings about a document: what the grammar does not know, and what could not be read."""

from collections.abc import Sequence

from spvdiff.base.text import one_line, plural, shorten
from spvdiff.read.damage import DamageError
from spvdiff.read.operands import LOST
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Module

_MOST_NAMED = 6
_NAME_WIDTH = 60


def warnings(
    name: str, modules: Sequence[Module], grammar: Grammar, unread: Sequence[DamageError]
) -> tuple[str, ...]:
    unknown = {f"version {m.header.version}": 0 for m in modules if _is_newer(m, grammar)}
    lost = []
    for module in modules:
        if not any(form.unknown for form in module.forms):
            continue
        for instruction in [i for i in module.instructions if i.form.unknown]:
            if instruction.form.unknown == LOST:
                lost.append(f"{instruction.form.name} at line {instruction.line}")
            else:
                unknown[str(instruction.form.unknown)] = 0
    found = []
    if unknown:
        found.append(
            f"{name}: not in the grammar ({grammar.title}), so compared strictly:"
            f" {_some(list(unknown))}; --grammar DIR loads a newer one"
        )
    if lost:
        found.append(
            f"{name}: the listing leaves out part of {_some(lost)};"
            " a change to that part cannot be seen"
        )
    if unread:
        found.append(
            f"{name}: {plural(len(unread), 'piece')} of assembly could not be read, and compared"
            f" only as text; {unread[0].place}: {unread[0].cause}"
        )
    return tuple(map(one_line, found))


def _is_newer(module: Module, grammar: Grammar) -> bool:
    version = module.header.version
    if not version:
        return False
    return "." not in version or tuple(map(int, version.split("."))) > grammar.version


def _some(names: list[str]) -> str:
    named = ", ".join(shorten(name, _NAME_WIDTH) for name in names[:_MOST_NAMED])
    return named + (f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else "")
