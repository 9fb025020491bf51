"""What lifting makes: typed trees, and the expressions and statements that hold them.

`%9 = OpFAdd %float %7 %8`, where `%7` loads `x` and `%8` is `2.0`, is an `OpFAdd` node of type
`%float` over a `NAME` and a `CONSTANT`. As in C, a place stands for its value wherever one is
needed. The operands of one statement may be evaluated in any order.
"""

import typing
from collections.abc import Hashable, Iterator, Sequence
from enum import StrEnum, auto

from spvdiff.analysis.effects import PURE, Effects
from spvdiff.spirv.instruction import Instruction, Literal


class Op(StrEnum):
    """The operations that are no single instruction, each with its `value; children`.

    An instruction's operation is its opcode, and the value of an extended one is its set and its
    name. Its first child is a `TYPE` if its operands do not imply the type of its result.
    """

    NAME = auto()  # a symbol
    DECLARED_NAME = auto()  # a symbol, where it is declared
    MEMBER_NAME = auto()  # a struct and an index
    DECLARED_MEMBER = auto()  # the same, where it is declared
    TYPE = auto()  # an id
    CONSTANT = auto()  # an id
    LITERAL = auto()  # a number or a string
    KEYWORD = auto()  # an enumerant or a mask
    EMPTY = auto()  # a part of a `for` that is left out, or where a `WITH` path starts

    MEMBER = auto()  # ; struct, member name
    SWIZZLE = auto()  # components; vector
    ELEMENT = auto()  # ; base, index
    ADDRESS = auto()  # ; place
    DEREFERENCE = auto()  # ; pointer
    IN_BOUNDS = auto()  # ; place
    LENGTH = auto()  # ; runtime array
    CONSTRUCT = auto()  # whether all parts are constants; type, parts
    WITH = auto()  # ; composite, an assignment to a part of a copy of it
    CALL = auto()  # ; function, arguments
    CHOICE = auto()  # ; condition, value if true, value if false. Only one of them is evaluated
    AND = auto()  # ; first, second if that is true
    OR = auto()  # ; first, second if that is false
    TUPLE = auto()  # ; items
    ASSIGN = auto()  # ; place or declaration, value
    ATTRIBUTE = auto()  # the name of a decoration, mode, memory operand or control; its operands

    IF = auto()  # ; condition, and a jump if that is all of its arm
    UNLESS = auto()  # the same, for a branch that has only a false arm
    ELSE = auto()  # ; an `IF` or `UNLESS`, if that is all of its arm
    WHILE = auto()  # ; condition
    FOR = auto()  # ; start, condition, steps
    DO = auto()
    DO_WHILE = auto()  # ; condition. It closes a `DO`
    CONTINUING = auto()
    SWITCH = auto()  # ; selector
    ONCE = auto()
    CASE = auto()  # ; literals, or the keyword `default`
    LABEL = auto()  # ; name
    JUMP = auto()  # its kind; the label or the case, if it names one
    END = auto()
    GAP = auto()

    FUNCTION = auto()  # whether it has a body; type, name, parameters
    LOCAL = auto()  # ; keywords, type, name
    REFERENCE = auto()  # ; type, name
    INITIAL = auto()  # ; a variable's initializer
    GLOBAL = auto()  # ; keywords, type, name. Also a struct's member
    STRUCT = auto()  # ; name
    END_STRUCT = auto()
    ALIAS = auto()  # ; an id, the type that it is
    DEFINITION = auto()  # the id of a constant, whose value this is even if it has a name
    ENTRY_POINT = auto()  # ; model, function, name, and a tuple if the interface is irregular
    MODE = auto()  # ; function, attribute


StatementKind = typing.Literal[
    "simple",  # an assignment or a call, which could stand in a `for`
    "jump",
    "exit test",  # the test of a loop, if it stands first or last in one
    "open",
    "reopen",  # an `else`
    "close",
    "label",
    "gap",  # code that was not lifted, being far from any change
]


class Node:
    """A node of a tree. Two mean the same, on either side of a diff, if their keys are equal.

    A key holds `identity` in place of a `value` that is only good for one side, such as an id.
    """

    __slots__ = ("attributes", "children", "key", "op", "size", "type", "value")

    def __init__(
        self,
        op: str,
        children: Sequence["Node"] = (),
        type_: int = 0,
        value: typing.Any = None,
        *,
        identity: Hashable = None,
        attributes: Sequence["Node"] = (),
    ) -> None:
        self.op = op
        self.children = children
        self.type = type_  # an id; 0 for a statement, and where the module states none
        self.value = value
        self.attributes = attributes
        self.key: tuple[Hashable, ...] = (
            op,
            value if identity is None else identity,
            tuple([child.key for child in children]) if children else (),
            tuple([attribute.key for attribute in attributes]) if attributes else (),
        )
        self.size: int = 1 + sum([child.size for child in children]) if children else 1

    @property
    def operation(self) -> Hashable:
        """The part of its key that says what it does, whatever its children are."""
        return self.key[:2]

    @property
    def bare_key(self) -> Hashable:
        """Its key without its own attributes."""
        return self.key[:3]

    @property
    def stated_type(self) -> "Node | None":
        return self.children[0] if self.children and self.children[0].op is Op.TYPE else None

    @property
    def operands(self) -> Sequence["Node"]:
        """Its children, without a stated type."""
        return self.children[1:] if self.stated_type else self.children

    def replace(
        self, children: Sequence["Node"] | None = None, attributes: Sequence["Node"] | None = None
    ) -> "Node":
        return Node(
            self.op,
            self.children if children is None else children,
            self.type,
            self.value,
            identity=self.key[1],
            attributes=self.attributes if attributes is None else attributes,
        )

    def with_attributes(self, more: Sequence["Node"]) -> "Node":
        return self.replace(attributes=[*self.attributes, *more]) if more else self

    def copy(self) -> "Node":
        """A copy in which no node is shared, so that each node identifies one position."""
        return self.replace([c.copy() for c in self.children], [a.copy() for a in self.attributes])

    def walk(self) -> Iterator["Node"]:
        """Itself and all below it, attributes too."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.children
            waiting += node.attributes

    def symbols(self) -> list[int]:
        """The symbol of each name in it."""
        return [node.value for node in self.walk() if node.op is Op.NAME]


EMPTY = Node(Op.EMPTY)


def keyword(word: str) -> Node:
    return Node(Op.KEYWORD, value=word)


def literal(operand: Literal) -> Node:
    if isinstance(operand.value, str) and not operand.is_string:
        return keyword(operand.text)
    return Node(Op.LITERAL, value=operand)


def assignment(target: Node, value: Node) -> Node:
    return Node(Op.ASSIGN, (target, value))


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
        kind: StatementKind,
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
        if statement.kind == "close":
            depth -= 1
        is_outdented = statement.kind in ("reopen", "label")
        statement.depth = max(depth - 1 if is_outdented else depth, 0)
        if statement.kind == "open":
            depth += 1
    return flat
