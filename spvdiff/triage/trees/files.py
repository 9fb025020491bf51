"""One file of a tree: loading its two sides, and telling SPIR-V from text, damage and the rest."""

from hashlib import blake2b
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.options import Options
from spvdiff.pipeline import read
from spvdiff.read.inputs import Input, check_size
from spvdiff.read.mistakes import NO_MODULE
from spvdiff.read.sniff import looks_like_spirv, out_of_reach
from spvdiff.results.interface import InterfaceChange
from spvdiff.results.proof import Proof
from spvdiff.results.report import FileChange
from spvdiff.spirv.module import Document
from spvdiff.triage.trees.shaders import (
    has_binary_suffix,
    has_shader_format,
    has_spirv_suffix,
    is_named_after_a_shader,
)
from spvdiff.triage.trees.tree import NotAFile, Pair, Trees

_CHECKSUM_BYTES = 16
_MAGIC_STARTS = (b"\x03", b"\x07")  # in either byte order; no text starts so


class Loaded(NamedTuple):
    """All that a worker needs of a file. A side is None if it is absent or cannot be read."""

    pair: Pair
    old: Input | None
    new: Input | None
    suffixed: bool  # its name says that it is SPIR-V
    included: bool  # it was asked for, whatever it holds
    errors: tuple[InputError, ...] = ()
    outside: tuple[str, ...] = ()  # the names of the sides that a link leads to, out of the trees
    # What was found, if the file was examined before.
    proof: Proof | None = None
    interface: tuple[InterfaceChange, ...] | None = None

    @property
    def sides(self) -> list[Input]:
        return [side for side in (self.old, self.new) if side]

    @property
    def is_unchanged(self) -> bool:
        if not self.errors:
            return bool(self.old and self.new and self.old.data == self.new.data)
        causes = [error.cause for error in self.errors if isinstance(error, NotAFile)]
        return len(causes) == 2 and causes[0] == causes[1] and not self.is_expected

    @property
    def is_expected(self) -> bool:
        """Whether the file must be readable, whatever it holds."""
        return self.suffixed or self.included

    def is_spirv(self) -> bool:
        return self.suffixed or any(map(looks_like_spirv, {side.data for side in self.sides}))

    def is_wanted(self) -> bool:
        return self.included or self.is_spirv()

    def is_known_shader(self) -> bool:
        """Whether the file is a shader by its name or format. Such a file is never skipped."""
        is_named = any(
            is_named_after_a_shader(path) for path in (self.pair.old, self.pair.new) if path
        )
        return is_named or any(has_shader_format(side.data) for side in self.sides)

    def checksums(self) -> tuple[str, ...]:
        return tuple(checksum(side.data) for side in self.sides)


class Skipped(Exception):
    """A file could not be looked into, and nothing says that it should be readable."""


def checksum(data: bytes) -> str:
    return blake2b(data, digest_size=_CHECKSUM_BYTES).hexdigest()


def load_pair(trees: Trees, pair: Pair, max_size: int) -> Loaded:
    sides: list[Input | None] = []
    errors = []
    outside = []
    suffixed = False
    for tree, path in ((trees.old, pair.old), (trees.new, pair.new)):
        sides.append(None)
        if path is None:
            continue
        suffixed |= has_spirv_suffix(path) or has_spirv_suffix(path.removesuffix(tree.suffix))
        suffixed |= path in tree.compiled
        if tree.leads_outside(path):
            outside.append(tree.prefix + path)
        try:
            data = tree.read(path, max_size + 1)
            sides[-1] = Input(tree.prefix + path, data, lines_aside=path in tree.compiled)
            check_size(tree.prefix + path, len(data), max_size)
        except InputError as failure:
            errors.append(failure.with_traceback(None))
    included = bool(trees.selection.include)
    return Loaded(pair, sides[0], sides[1], suffixed, included, tuple(errors), tuple(outside))


def read_sides(file: Loaded, options: Options) -> tuple[Document, Document] | None:
    """Reads both sides of a file. Gives None if it shows no sign of SPIR-V.

    An unreadable file raises `InputError` if its name, its format, `--include` or its other side
    says that it is a shader, and `Skipped` if not.
    """
    if not file.is_wanted():
        packed = (InputError(s.name, why) for s in file.sides if (why := out_of_reach(s.data)))
        if obstacles := [*packed, *file.errors]:
            raise _not_compared(file, obstacles[-1])
        return None
    errors, documents = list(file.errors), []
    unloaded = {error.name for error in errors}
    for side in (file.old, file.new):
        if side and side.name in unloaded:
            continue
        try:
            documents.append(_read(side, file, options))
        except InputError as error:
            errors.append(error)
    readable = [document for document in documents if document.parts]
    if not errors and (readable or file.is_expected):
        return documents[0], documents[1]
    if errors and (file.is_expected or not all(document.is_quoted for document in readable)):
        raise errors[0]
    errors = errors or [_why_no_module(s, options) for s in file.sides if looks_like_spirv(s.data)]
    raise _not_compared(file, errors[-1])


def _not_compared(file: Loaded, error: InputError) -> InputError | Skipped:
    if file.is_known_shader():
        return error
    return Skipped(": ".join(filter(None, (error.place, error.cause))))


def _why_no_module(side: Input, options: Options) -> InputError:
    try:
        read(side, options)
    except InputError as error:
        return error
    return InputError(side.name, NO_MODULE)


def _read(side: Input | None, file: Loaded, options: Options) -> Document:
    """Reads one side. A file outside the trees may be private, so it must hold SPIR-V."""
    if side is None:
        return Document("/dev/null", ())
    if side.name not in file.outside:
        return _read_golden(side, file, options)
    if looks_like_spirv(side.data) and (document := _read_golden(side, file, options)).parts:
        return document
    what = out_of_reach(side.data) or "it holds no SPIR-V"
    raise InputError(side.name, f"a symbolic link leads out of the compared trees, and {what}")


def _read_golden(side: Input, file: Loaded, options: Options) -> Document:
    """Reads a golden. It may be plain text, but not an empty file or a header without code."""
    is_binary = has_binary_suffix(side.name) or side.data.startswith(_MAGIC_STARTS)
    document = read(side, options, text_only_ok=not is_binary)
    has_code = any(part.module.instructions for part in document.parts)
    if not has_code and (document.parts or not document.trailing_text) and file.is_spirv():
        raise InputError(side.name, "the file is empty, or ends before its first instruction")
    return document


def pair_of(file: FileChange) -> Pair:
    """The paths that a file of a report has in the two trees."""
    old = None if file.verdict == "added" else file.real_old_path or file.real_path
    new = None if file.verdict == "removed" else file.real_path
    return Pair(old, new, renamed=file.old_path is not None)
