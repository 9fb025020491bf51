"""Reading one input, whatever form it is in, and warning of what it may hide."""

from collections.abc import Sequence

from spvdiff.base.errors import InputError
from spvdiff.base.options import DEFAULT_MAX_SIZE
from spvdiff.base.text import one_line, plural, shorten
from spvdiff.read.binary import binary_contents, is_binary
from spvdiff.read.damage import DamageError
from spvdiff.read.limits import Allowance
from spvdiff.read.operands import LOST
from spvdiff.read.surrounding_text import Contents
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Document, Module

_SURELY_WITHIN_LIMITS = 200_000  # bytes
_MOST_NAMED = 6  # in a warning
_NAME_WIDTH = 60


def read_document(
    data: bytes,
    name: str,
    grammar: Grammar,
    *,
    text_only_ok: bool = False,
    max_size: int = DEFAULT_MAX_SIZE,
) -> Document:
    """Read an input in any form. Bad input raises `InputError`, which calls it `name`.

    Text with no module is such an error too, unless `text_only_ok`. An empty input is not.
    """
    try:
        contents = _contents(data, grammar, text_only_ok, max_size)
        if len(data) > _SURELY_WITHIN_LIMITS:
            Allowance(max_size).check_modules([part.module for part in contents.parts])
    except DamageError as error:
        raise InputError(name, error.cause, error.place) from None
    said = warnings(name, [part.module for part in contents.parts], grammar, contents.unread)
    source = contents.as_source
    as_source = source and Document(name, tuple(source.parts), source.trailing_text, said)
    return Document(
        name, tuple(contents.parts), contents.trailing_text, said, as_source, contents.is_quoted
    )


def _contents(data: bytes, grammar: Grammar, text_only_ok: bool, max_size: int) -> Contents:
    """Read the data with the reader for its form. A plain binary loads no other reader."""
    allowance = Allowance(max_size)
    if not data:
        return Contents([])
    if is_binary(data):
        try:
            return binary_contents(data, grammar, allowance)
        except DamageError as error:
            from spvdiff.read.embedded.container import read_with_trailer

            if contents := read_with_trailer(data, grammar, Allowance(max_size)):
                return contents
            raise error
    from spvdiff.read.embedded.container import has_module, read_container

    if has_module(data):
        return read_container(data, grammar, allowance)
    from spvdiff.read.text import read_text

    return read_text(data, grammar, allowance, text_only_ok)


def warnings(
    name: str, modules: Sequence[Module], grammar: Grammar, unread: Sequence[DamageError]
) -> tuple[str, ...]:
    """Say what the grammar does not know, and what could not be read."""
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
    messages = []
    if unknown:
        messages.append(
            f"{name}: not in the grammar ({grammar.title}), so compared strictly:"
            f" {_some(list(unknown))}; --grammar DIR loads a newer one"
        )
    if lost:
        messages.append(
            f"{name}: the listing leaves out part of {_some(lost)};"
            " a change to that part cannot be seen"
        )
    if unread:
        messages.append(
            f"{name}: {plural(len(unread), 'piece')} of assembly could not be read, and compared"
            f" only as text; {unread[0].place}: {unread[0].cause}"
        )
    return tuple(map(one_line, messages))


def _is_newer(module: Module, grammar: Grammar) -> bool:
    version = module.header.version
    if not version:
        return False
    return "." not in version or tuple(map(int, version.split("."))) > grammar.version


def _some(names: list[str]) -> str:
    named = ", ".join(shorten(name, _NAME_WIDTH) for name in names[:_MOST_NAMED])
    return named + (f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else "")
