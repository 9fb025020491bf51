"""What lifting makes: expressions, and the statements that they end up in."""

from collections.abc import Hashable, Sequence
from typing import Literal

from spvdiff.analysis.effects import PURE, Effects
from spvdiff.lift.nodes import Node, Op
from spvdiff.spirv.instruction import Instruction

Kind = Literal[
    "simple",  # an assignment or a call, which could stand in a `for`
    "jump",
    "exit test",  # the test of a loop, if it stands first or last in one
    "open",
    "reopen",  # an `else`
    "close",
    "label",
    "gap",  # code that was not lifted, being far from any change
]


class Expression:
    """The tree for an id, with all that was inlined. A pointer may be given as its place."""

    __slots__ = (
        "depth",
        "effects",
        "instructions",
        "is_path",
        "is_place",
        "keeps_variables",
        "node",
        "other_type",
        "signature",
        "variables",
    )

    def __init__(
        self, node: Node, signature: int, *, is_place: bool = False, other_type: int = 0
    ) -> None:
        self.node = node
        # Equal for equal trees of instructions. If two nodes are equal and this differs, an idiom
        # has lost something, and the diff must say more.
        self.signature = signature
        self.is_place = is_place
        self.other_type = other_type  # of the pointer to a place, or of what a pointer points to
        self.instructions: Sequence[Instruction] = ()
        self.is_path = True  # it computes nothing: a name, a constant, or a part of one
        self.depth = 0  # of the operations in it that compute
        self.effects: Effects = PURE
        self.variables: frozenset[int] = frozenset()  # the variables of phis that it reads
        self.keeps_variables = False  # those are not assigned for as long as it is used

    @property
    def value(self) -> Node:
        return Node(Op.ADDRESS, (self.node,), self.other_type) if self.is_place else self.node

    @property
    def place(self) -> Node:
        return self.node if self.is_place else Node(Op.DEREFERENCE, (self.node,), self.other_type)


class Statement:
    """One line. A construct is the statements from its `open` to its `close`."""

    __slots__ = (
        "anchor",
        "compared",
        "depth",
        "expression",
        "instructions",
        "kind",
        "node",
        "rest",
        "signature",
        "target",
        "value",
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
        expression: Expression | None = None,
    ) -> None:
        self.kind = kind
        self.node = node
        self.anchor = anchor  # its main instruction, or something else that both sides can share
        self.instructions = instructions  # all that it stands for, with their annotations
        self.signature = signature
        self.target = target  # the symbol that it assigns to as a whole
        self.value = 0  # the id that it assigns
        self.expression = expression  # the value that it assigns, or the condition that it tests
        self.compared: Node | None = None  # what is compared, if that is less than its node
        self.rest: Sequence[Statement] = ()  # of its construct, until `flatten` lists them
        self.depth = 0

    @property
    def key(self) -> Hashable:
        return (self.compared or self.node).key


def flatten(statements: Sequence[Statement]) -> list[Statement]:
    """Lists each statement before the rest of its construct, and gives each its depth."""
    flat, waiting, depth = [], list(reversed(statements)), 0
    while waiting:
        flat.append(statement := waiting.pop())
        waiting += reversed(statement.rest)
        statement.rest = ()
        depth -= statement.kind == "close"
        statement.depth = max(depth - (statement.kind in ("reopen", "label")), 0)
        depth += statement.kind == "open"
    return flat
