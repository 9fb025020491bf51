"""One file of a tree: loading its two sides, and telling SPIR-V from text, damage and the rest."""

from hashlib import blake2b
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.options import Options
from spvdiff.pipeline import diff_documents
from spvdiff.read.document import read_document
from spvdiff.read.inputs import Input, check_size
from spvdiff.read.sniff import looks_like_spirv
from spvdiff.results.diff import Diff
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.module import Document
from spvdiff.triage.trees import Pair, Trees

_BINARY_SUFFIX = ".spv"
_SUFFIXES = (_BINARY_SUFFIX, ".spvasm")
_CHECKSUM_BYTES = 16
_MAGIC_STARTS = (b"\x03", b"\x07")  # in either byte order; no text starts so


class Loaded(NamedTuple):
    """All that a worker needs of a file. A side is None if it is absent or cannot be read."""

    pair: Pair
    old: Input | None
    new: Input | None
    suffixed: bool  # its name says that it is SPIR-V
    included: bool  # it was asked for, whatever it holds
    error: InputError | None = None

    @property
    def sides(self) -> list[Input]:
        return [side for side in (self.old, self.new) if side]

    @property
    def is_byte_equal(self) -> bool:
        return bool(self.old and self.new and self.old.data == self.new.data and not self.error)

    def is_spirv(self) -> bool:
        return self.suffixed or any(map(looks_like_spirv, {side.data for side in self.sides}))

    def is_wanted(self) -> bool:
        return self.included or self.is_spirv()


def checksum(data: bytes) -> str:
    return blake2b(data, digest_size=_CHECKSUM_BYTES).hexdigest()


def load_pair(trees: Trees, pair: Pair, max_size: int) -> Loaded:
    sides: list[Input | None] = []
    error = None
    suffixed = False
    for tree, path in ((trees.old, pair.old), (trees.new, pair.new)):
        sides.append(None)
        if path is None:
            continue
        suffixed |= has_spirv_suffix(path) or has_spirv_suffix(path.removesuffix(tree.suffix))
        try:
            data = tree.read(path, max_size + 1)
            sides[-1] = Input(tree.prefix + path, data)
            check_size(tree.prefix + path, len(data), max_size)
        except InputError as failure:
            error = error or failure.with_traceback(None)
    return Loaded(pair, sides[0], sides[1], suffixed, bool(trees.selection.include), error)


def has_spirv_suffix(path: str) -> bool:
    return path.lower().endswith(_SUFFIXES)


def read_sides(file: Loaded, options: Options) -> tuple[Document, Document]:
    if file.error:
        raise file.error
    return _read(file.old, file, options), _read(file.new, file, options)


def full_diff(file: Loaded, options: Options) -> Diff:
    """As the options would have it shown."""
    return diff_documents(*read_sides(file, options), options)


def _read(side: Input | None, file: Loaded, options: Options) -> Document:
    """A golden may hold plain text in place of a module, but not what damage leaves of one."""
    if side is None:
        return Document("/dev/null", ())
    is_binary = side.name.lower().endswith(_BINARY_SUFFIX) or side.data.startswith(_MAGIC_STARTS)
    document = read_document(
        side.data, side.name, load_grammar(options.grammar), text_only_ok=not is_binary
    )
    has_code = any(part.module.instructions for part in document.parts)
    if not has_code and (document.parts or not document.trailing_text) and file.is_spirv():
        raise InputError(side.name, "the file is empty, or ends before its first instruction")
    return document
