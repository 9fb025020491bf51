"""Trees as a pattern, such as `$1 / # -> $1 * #`.

What both sides share is a numbered hole. A pattern's kind also has holes for names, `#` for
constants and `T` for types. Its value has those filled in.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence

from spvdiff.lift.nodes import Node, Op
from spvdiff.present import operators
from spvdiff.present.expression_printer import Detail
from spvdiff.present.printer import Printer
from spvdiff.present.symbol_names import SymbolNames
from spvdiff.present.text_pieces import Text
from spvdiff.spirv.module import Module
from spvdiff.spirv.types import Scalar, Vector
from spvdiff.triage.phrases import Phrase

_BLANKS: dict[str, str] = {Op.CONSTANT: "#", Op.LITERAL: "#", Op.TYPE: "T"}
_NAMES = (Op.NAME, Op.DECLARED_NAME, Op.MEMBER_NAME, Op.DECLARED_MEMBER)
_LONG_LIST = 8  # operands; those that stay are left out
_OPERATIONS = {
    Op.CALL: "a call",
    Op.CONSTRUCT: "a call",
    Op.ASSIGN: "an assignment",
    Op.ELEMENT: "an index",
    Op.MEMBER: "a selection",
    Op.SWIZZLE: "a selection",
    Op.UNLESS: "if",
    Op.CHOICE: "?:",
    Op.AND: "&&",
    Op.OR: "||",
}

Word = tuple[str, str]  # as the kind has it, and as the value has it


class Holes:
    """The holes of one pattern. `shared` leads from each shared key to the key of its hole."""

    def __init__(self, shared: Mapping[Hashable, Hashable]) -> None:
        self.shared = shared
        self._numbers: dict[Hashable, str] = {}

    def __getitem__(self, node: Node) -> str:
        is_name = node.op in (Op.NAME, Op.DECLARED_NAME)
        key = node.value if is_name else self.shared.get(node.key, node.key)
        return self._numbers.setdefault(key, f"${len(self._numbers) + 1}")


class PatternPrinter(Printer):
    """Spells one side's trees with blanks."""

    def __init__(self, module: Module, names: SymbolNames) -> None:
        super().__init__(module, names, anonymous=True)
        self._holes = Holes({})
        self._blanks: dict[Node, str] = {}

    def words(
        self, spell: Callable[["PatternPrinter"], Text], holes: Holes, fill: Callable[[Node], str]
    ) -> Iterator[Word]:
        """What `spell` prints. `fill` gives the value of a blank."""
        self._holes, self._blanks = holes, {}
        for text, node in spell(self).pieces:
            if node not in self._blanks or text:
                yield text, text
            elif node.key in holes.shared:
                yield holes[node], holes[node]
            else:
                yield self._blanks[node] or holes[node], fill(node)

    def operation(self, node: Node) -> str:
        """What to call the operation that an edit is an operand of."""
        if isinstance(node.op, Op):
            return _OPERATIONS.get(node.op) or node.op.replace("_", " ")
        operator = operators.BINARY.get(node.op)
        symbol = operator.symbol if operator else operators.UNARY_SYMBOLS.get(node.op)
        return symbol or operators.JUMPS.get(node.op) or self._function_name(node)

    def _text(self, node: Node) -> Text:
        shared = self._holes.shared
        is_plain = not node.attributes and self._details.get(node, Detail.USUAL) is Detail.USUAL
        if node.key in shared or (is_plain and _is_path(node, shared)):
            self._blanks[node] = ""
        elif is_plain and node.op in _BLANKS:
            self._blanks[node] = _BLANKS[node.op]
        elif is_plain and _is_made_of_constants(node, shared):
            self._blanks[node] = "T{#}"
        elif is_plain and self._is_boolean_splat(node):  # it only follows from the operands' types
            return self._text(node.children[1])
        else:
            return super()._text(node)
        return Text(node, "")

    def _is_boolean_splat(self, node: Node) -> bool:
        type_ = self.module.types[node.type]
        is_boolean = isinstance(type_, Vector) and self.module.types[type_.element] == Scalar(
            "bool"
        )
        return is_boolean and node.op is Op.CONSTRUCT and len(node.children) == 2 and not node.value

    def _call(self, node: Node, name: str, operands: Sequence[Node], type_: Node | None) -> Text:
        follows = len(operands) > 1 and node not in self._details
        return super()._call(node, name, operands, None if follows else type_)

    def _list(self, nodes: Iterable[Node]) -> Iterable[str | Text]:
        kept = list(nodes)
        if len(kept) > _LONG_LIST:
            stay = [node.key in self._holes.shared for node in kept]
            kept = [
                Node(Op.GAP) if stay[n] else node
                for n, node in enumerate(kept)
                if not (n and stay[n] and stay[n - 1])
            ]
        return super()._list(kept)


def as_phrase(words: Iterable[Word]) -> Phrase:
    listed = tuple(words)
    kind, value = map("".join, zip(*listed, strict=True))
    return Phrase(kind, value, words=listed)


def _is_path(node: Node, shared: Mapping[Hashable, Hashable]) -> bool:
    """Whether it only says what is meant, as `lights[i].color` does."""
    while node.op in (Op.MEMBER, Op.ELEMENT) and node.key not in shared:
        is_through_pointer = node.op is Op.MEMBER and node.children[0].op is Op.DEREFERENCE
        node, step = node.children
        node = node.children[0] if is_through_pointer else node
        if step.children or step.key in shared or node.attributes or step.attributes:
            return False
    return node.op in _NAMES and node.key not in shared


def _is_made_of_constants(node: Node, shared: Mapping[Hashable, Hashable]) -> bool:
    composites = Op.CONSTRUCT, Op.DEFINITION
    return node.op in composites and all(
        part.key not in shared and (part.op in composites or part.op in _BLANKS)
        for part in node.walk()
    )
