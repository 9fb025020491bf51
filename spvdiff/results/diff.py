"""The result of comparing two inputs.

Every string here is valid Unicode that is safe to print: control characters and bytes that are not
UTF-8 are already spelled `\\xNN`. Only `Line.text` may hold line ends.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from spvdiff.results import INTERNAL
from spvdiff.results.verdict import Verdict

if TYPE_CHECKING:
    from spvdiff.results.cost import Cost
    from spvdiff.results.interface import InterfaceChange
    from spvdiff.results.proof import Proof

Mark = Literal[" ", "-", "+"]
LineKind = Literal["instruction", "header", "source", "text", "statement"]
Status = Literal["added", "removed", "changed", "same"]
Role = Literal["result", "opcode", "id", "literal", "other"]


class Span(NamedTuple):
    """A word of a line, with what it is. Not public."""

    role: Role
    text: str


@dataclass(kw_only=True, slots=True)
class Line:
    """An instruction, or a line of a header, of embedded source or of text around a module."""

    mark: Mark
    kind: LineKind
    text: str  # not indented; a string literal may run over several lines
    old_number: int | None  # where it starts in the old listing
    new_number: int | None
    function: str | None = None
    block: str | None = None  # as its label is spelled: `%12`
    paired: bool = False  # a `-` line and the `+` line after it are one thing, changed
    highlights: tuple[tuple[int, int], ...] = ()  # slices of `text` that differ from its pair's
    moved: bool = False  # the same instruction is removed in one place and added in another
    debug: bool = False  # a change that concerns only debug information
    comment: str | None = None  # what its operands are, such as `scene.exposure`
    parting: bool = False  # the runs of the diff's proof part here
    # An instruction's `text` is these words, joined with spaces. Lines share their roles.
    words: tuple[str, ...] = field(default=(), repr=False, metadata=INTERNAL)
    roles: tuple[Role, ...] = field(default=(), repr=False, metadata=INTERNAL)


def spans(line: Line) -> list[Span]:
    """The words of an instruction's line, each with its role."""
    return list(map(Span, line.roles, line.words))


def defined_id(line: Line) -> str:
    """The id that a line defines, as spelled; empty if there is none."""
    return line.words[0] if line.words and line.roles[0] == "result" else ""


@dataclass(frozen=True, kw_only=True)
class SourceLine:
    """The line of shader source that a statement, or a hunk's first change, comes from."""

    file: str
    line: int
    text: str | None  # when the source is embedded


@dataclass(kw_only=True)
class Hunk:
    """Changes with their context. The place is that of the first change."""

    old_start: int
    old_count: int
    new_start: int
    new_count: int
    heading: str  # the place, in words
    module: str | None  # when an input has several
    section: str
    function: str | None
    block: str | None
    input_line: int | None  # in the new file, if that is text
    source: SourceLine | None
    lines: tuple[Line, ...]


@dataclass(kw_only=True, slots=True)
class StatementLine(Line):
    """A line of the statement view. What no statement shows keeps its own `kind`."""

    depth: int = 0  # of nesting; it is never a change by itself
    instructions: tuple[Line, ...] = ()  # what it stands for
    source: SourceLine | None = None  # in the old source for a `-` line, and else in the new


@dataclass(kw_only=True)
class StatementHunk:
    """Changed statements with their context."""

    heading: str
    module: str | None
    function: str | None
    lines: tuple[StatementLine, ...]
    # The heading, without its module and its place in the source.
    title: str = field(default="", repr=False, metadata=INTERNAL)


class BlockNode(NamedTuple):
    """A block in the union of a function's old and new control-flow graphs. Not public."""

    label: str  # as in `Line.block`
    status: Status
    successors: tuple[tuple[str, Status], ...]


@dataclass(kw_only=True)
class FunctionChange:
    """A function that differs."""

    name: str  # as in `Line.function`; unique within its module
    old_name: str | None  # if it was renamed
    status: Literal["added", "removed", "renamed", "changed"]
    removed: int
    added: int
    similarity: float  # the share of its instructions, old and new, that are unchanged
    module: str | None
    # The entry block comes first.
    graph: tuple[BlockNode, ...] = field(default=(), repr=False, metadata=INTERNAL)


@dataclass(kw_only=True)
class IdMap:
    """How the ids of one pair of modules correspond. A module's index is its place in its file."""

    old_module: int | None
    new_module: int | None
    matched: Mapping[int, int]  # an old id, which the diff keeps, to the new module's
    fresh: Mapping[int, int]  # an id that the diff made up, to the new module's


@dataclass(kw_only=True)
class Diff:
    """What differs between two inputs."""

    old_name: str
    new_name: str
    verdict: Verdict
    removed: int  # instructions; a changed one is removed and added
    added: int
    hunks: tuple[Hunk, ...]
    interface: tuple[InterfaceChange, ...]
    functions: tuple[FunctionChange, ...]
    notes: tuple[str, ...]  # about the comparison: what was folded, or is no change
    warnings: tuple[str, ...]  # about the inputs: what the grammar does not know
    id_maps: tuple[IdMap, ...] = field(repr=False)
    statements: tuple[StatementHunk, ...] | None = None  # if that view was asked for
    proof: Proof | None = None  # if it was asked for
    cost: Cost | None = field(default=None, repr=False, metadata=INTERNAL)
