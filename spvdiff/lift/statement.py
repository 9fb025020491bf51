"""What lifting makes: terms, and the statements that they end up in."""

from collections.abc import Hashable, Sequence
from typing import Literal

from spvdiff.lift.nodes import Node, unary
from spvdiff.spirv.instruction import Instruction

NO_READS: frozenset[int] = frozenset()

Kind = Literal[
    "simple",  # an assignment or a call, which could stand in a `for`
    "jump",
    "exit test",  # the test of a loop, if it stands first or last in one
    "open",
    "reopen",  # `} else {`
    "close",
    "label",
    "gap",  # code that was not lifted, being far from any change
]


class Term:
    """A value as an expression. A pointer may be given as the place that it points to."""

    __slots__ = ("has_effects", "instructions", "is_path", "is_place", "node", "reads", "signature")

    def __init__(
        self,
        node: Node,
        signature: int,
        instructions: Sequence[Instruction] = (),
        *,
        is_place: bool = False,
        is_path: bool = True,
        reads: frozenset[int] = NO_READS,
        has_effects: bool = False,
    ) -> None:
        self.node = node
        # Equal for equal trees of instructions, however they are printed. If two terms read alike
        # and this differs, the notation has lost something, and the diff must say more.
        self.signature = signature
        self.instructions = instructions
        self.is_place = is_place
        self.is_path = is_path  # it computes nothing: a name, a constant, or a part of one
        self.reads = reads  # the regions of `memory` that its value depends on
        self.has_effects = has_effects

    @property
    def value(self) -> Node:
        return unary("&", self.node) if self.is_place else self.node

    @property
    def place(self) -> Node:
        return self.node if self.is_place else unary("*", self.node)


class Statement:
    """One line."""

    __slots__ = (
        "anchor",
        "content",
        "depth",
        "instructions",
        "kind",
        "node",
        "signature",
        "target",
        "term",
    )

    def __init__(
        self,
        kind: Kind,
        node: Node,
        anchor: Hashable,
        instructions: Sequence[Instruction] = (),
        signature: Hashable = None,
        *,
        target: int = 0,
        term: Term | None = None,
    ) -> None:
        self.kind = kind
        self.node = node
        self.anchor = anchor  # its main instruction, or something else that both sides can share
        self.instructions = instructions  # all that it stands for, with their annotations
        self.signature = signature
        self.target = target  # the variable that it assigns to as a whole
        self.term = term  # the value that it assigns, or the condition that it tests
        self.content: str | None = None  # what is compared, if that is less than its text
        self.depth = 0

    @property
    def text(self) -> str:
        return self.node.text + ";" * (self.kind in ("simple", "jump", "exit test"))

    def __repr__(self) -> str:
        return f"<{self.text}>"


def set_depths(statements: Sequence[Statement]) -> None:
    depth = 0
    for statement in statements:
        depth -= statement.kind == "close"
        statement.depth = max(depth - (statement.kind in ("reopen", "label")), 0)
        depth += statement.kind == "open"
