"""The text of a tree, in pieces that each know the node that they spell."""

from collections.abc import Iterable, Iterator

from spvdiff.lift.nodes import Node
from spvdiff.present.statements.operators import POSTFIX


class Text:
    __slots__ = ("pieces", "precedence")

    def __init__(self, owner: Node, *parts: "str | Text", precedence: int = POSTFIX) -> None:
        """Joins parts into one text. The plain strings among them belong to `owner`."""
        self.pieces: list[tuple[str, Node]] = []
        self.precedence = precedence
        for part in parts:
            if isinstance(part, str):
                self.pieces.append((part, owner))
            else:
                self.pieces += part.pieces

    @property
    def text(self) -> str:
        return "".join([text for text, _ in self.pieces])

    def bound(self, least: int) -> tuple["str | Text", ...]:
        """The text as an operand, in parentheses unless its precedence is at least `least`."""
        return (self,) if self.precedence >= least else ("(", self, ")")


def listed(items: Iterable[Text], separator: str = ", ") -> Iterator[str | Text]:
    for n, item in enumerate(items):
        if n:
            yield separator
        yield item
