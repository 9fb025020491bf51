"""Reading one input, whatever form it is in."""

from spvdiff.base.errors import InputError
from spvdiff.read.binary import is_binary, read_binary
from spvdiff.read.damage import DamageError
from spvdiff.read.warning import warnings
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.module import Document, Part


def read_document(
    data: bytes, name: str, grammar: Grammar, *, text_only_ok: bool = False
) -> Document:
    """Raises `InputError`, naming the input by `name`.

    Text with no module is such an error too, unless `text_only_ok`. An empty input is not.
    """
    parts: list[Part] = []
    trailing_text: tuple[str, ...] = ()
    source = None
    try:
        if is_binary(data):
            parts = [Part((), module) for module in read_binary(data, grammar)]
        elif data:
            from spvdiff.read.text import read_text

            parts, trailing_text, source = read_text(data, grammar, text_only_ok)
    except DamageError as error:
        raise InputError(name, error.cause, error.place) from None
    found = warnings(name, [part.module for part in parts], grammar)
    as_source = source and Document(name, tuple(source.parts), source.trailing_text, found)
    return Document(name, tuple(parts), trailing_text, found, as_source)
