"""Reading one input, whatever form it is in."""

from spvdiff.base.errors import InputError
from spvdiff.base.options import DEFAULT_MAX_SIZE
from spvdiff.read.binary import is_binary, read_binary
from spvdiff.read.damage import DamageError
from spvdiff.read.embedded.container import has_module, read_container, read_with_trailer
from spvdiff.read.limits import Allowance
from spvdiff.read.surrounding_text import Contents
from spvdiff.read.warning import warnings
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Document, Part

_SURELY_WITHIN_LIMITS = 200_000  # bytes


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
        found = _contents(data, grammar, text_only_ok, max_size)
        if len(data) > _SURELY_WITHIN_LIMITS:
            Allowance(max_size).check_modules([part.module for part in found.parts])
    except DamageError as error:
        raise InputError(name, error.cause, error.place) from None
    said = warnings(name, [part.module for part in found.parts], grammar, found.unread)
    source = found.as_source
    as_source = source and Document(name, tuple(source.parts), source.trailing_text, said)
    return Document(name, tuple(found.parts), found.trailing_text, said, as_source, found.is_quoted)


def _contents(data: bytes, grammar: Grammar, text_only_ok: bool, max_size: int) -> Contents:
    allowance = Allowance(max_size)
    if not data:
        return Contents([])
    if is_binary(data):
        try:
            return Contents([Part((), module) for module in read_binary(data, grammar, allowance)])
        except DamageError as error:
            if found := read_with_trailer(data, grammar, Allowance(max_size)):
                return found
            raise error
    if has_module(data):
        return read_container(data, grammar, allowance)
    from spvdiff.read.text import read_text  # a stage that binaries do without

    return read_text(data, grammar, allowance, text_only_ok)
