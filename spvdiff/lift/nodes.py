"""Expression trees. A node is text with other nodes in it, so it prints without a second walk."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from spvdiff.base.graphs import postorder, preorder

NodeRole = Literal["operation", "name", "constant", "type", "member", "keyword"]

# Precedences, as in C.
(ASSIGNMENT, CHOICE, OR, AND, BIT_OR, BIT_XOR, BIT_AND, EQUALITY, ORDER, SHIFT, SUM, PRODUCT) = (
    range(12)
)
UNARY, POSTFIX = PRODUCT + 1, PRODUCT + 2
# Where C's order is easily misread, operands get parentheses to spare.
_LEAST_WITHOUT_PARENTHESES = {
    OR: EQUALITY,
    AND: EQUALITY,
    EQUALITY: SHIFT,
    **dict.fromkeys((BIT_OR, BIT_XOR, BIT_AND, SHIFT), UNARY),
}


class Node:
    __slots__ = ("id", "label", "parts", "precedence", "role", "text")

    def __init__(
        self,
        label: str,
        parts: "Sequence[Piece]",
        precedence: int = POSTFIX,
        role: NodeRole = "operation",
        id_: int = 0,
    ) -> None:
        self.label = label  # what it does, whatever its children are
        self.parts = parts
        self.precedence = precedence
        self.role = role
        self.id = id_  # of what a leaf names
        self.text: str = "".join([p if isinstance(p, str) else p.text for p in parts])

    @property
    def children(self) -> "list[Node]":
        return [part for part in self.parts if isinstance(part, Node)]

    def walk(self) -> "list[Node]":
        return preorder([self], lambda node: node.children)

    def __repr__(self) -> str:
        return f"<{self.text}>"


Piece = str | Node


def leaf(role: NodeRole, text: str, id_: int = 0) -> Node:
    return Node(text, (text,), UNARY if text.startswith("-") else POSTFIX, role, id_)


def phrase(*parts: Piece, precedence: int = POSTFIX) -> Node:
    """A node whose label is its own text."""
    return Node("".join([p if isinstance(p, str) else "$" for p in parts]), parts, precedence)


def bound(node: Node, least: int) -> tuple[Piece, ...]:
    """In parentheses, unless it binds at least so tightly."""
    return (node,) if node.precedence >= least else ("(", node, ")")


def listed(nodes: Iterable[Node], separator: str = ", ") -> Iterator[Piece]:
    for n, node in enumerate(nodes):
        if n:
            yield separator
        yield node


def call(name: Piece, arguments: Iterable[Node], type_: Node | None = None) -> Node:
    """`name(a, b)`, or `name<type>(a, b)`. The name may be a type or a function."""
    stated = ("<", type_, ">") if type_ else ()
    label = (name if isinstance(name, str) else "$") + "<>" * bool(type_) + "()"
    return Node(label, (name, *stated, "(", *listed(arguments), ")"))


def binary(symbol: str, precedence: int, left: Node, right: Node) -> Node:
    least = _LEAST_WITHOUT_PARENTHESES.get(precedence, precedence + 1)
    is_chained = left.precedence == precedence and precedence not in (EQUALITY, ORDER)
    first = (left,) if is_chained else bound(left, least)
    return Node(symbol, (*first, f" {symbol} ", *bound(right, least)), precedence)


def unary(symbol: str, operand: Node) -> Node:
    """The negation of the constant `1.0` must not read as the constant `-1.0`."""
    parts = ("(", operand, ")") if operand.role == "constant" else bound(operand, POSTFIX)
    return Node(symbol + "$", (symbol, *parts), UNARY)


def select(base: Node, member: Node) -> Node:
    if base.label == "*$":
        return Node("->", (*bound(base.children[0], POSTFIX), "->", member))
    return Node(".", (*bound(base, POSTFIX), ".", member))


def swizzle(base: Node, letters: str) -> Node:
    return Node("." + letters, (*bound(base, POSTFIX), "." + letters))


def element(base: Node, index: Node) -> Node:
    return Node("[]", (*bound(base, POSTFIX), "[", index, "]"))


def attributed(attributes: Sequence[Node], node: Node) -> Node:
    """`[[Volatile]] x`"""
    if not attributes:
        return node
    parts = bound(node, UNARY) if node.precedence > ASSIGNMENT else (node,)
    return Node(
        "[[]]",
        ("[[", *listed(attributes), "]] ", *parts),
        UNARY if node.precedence > ASSIGNMENT else ASSIGNMENT,
    )


def assignment(target: Node, value: Node, *, may_update: bool = False) -> Node:
    """With `may_update`, `x = x + y` is `x += y`."""
    is_operator = BIT_OR <= value.precedence <= PRODUCT and value.precedence not in (
        EQUALITY,
        ORDER,
    )
    if may_update and is_operator and value.children[0].text == target.text:
        step = value.children[1]
        if value.label in "+-" and step.text in ("1", "1u"):
            return Node(value.label * 2, (*bound(target, POSTFIX), value.label * 2), ASSIGNMENT)
        return Node(value.label + "=", (target, f" {value.label}= ", step), ASSIGNMENT)
    return Node("=", (target, " = ", value), ASSIGNMENT)


def with_leaves(root: Node, text_of: Callable[[Node], str]) -> Node:
    """The same tree, with its leaves spelled anew."""
    made: dict[Node, Node] = {}
    for node in postorder([root], lambda node: node.children):
        parts = [p if isinstance(p, str) else made[p] for p in node.parts]
        is_leaf = node.role != "operation"
        made[node] = (
            leaf(node.role, text_of(node), node.id)
            if is_leaf
            else Node(node.label, parts, node.precedence)
        )
    return made[root]
