"""Trees as a pattern, such as `$1 / # -> $1 * #`.

What both sides share is a numbered hole. A pattern's kind also has holes for names, `#` for
constants and components, and `T` for types. Its value has those filled in.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import cycle, groupby

from spvdiff.lift.nodes import Node, Op
from spvdiff.present.statements import operators
from spvdiff.present.statements.expression_printer import Text, listed
from spvdiff.present.statements.printer import Printer
from spvdiff.present.statements.symbol_names import SymbolNames
from spvdiff.spirv.module import Module
from spvdiff.spirv.types import Scalar, Vector
from spvdiff.triage.edits.kinds import Word, WordRole, fixed

_BLANKS: dict[str, str] = {Op.CONSTANT: "#", Op.LITERAL: "#", Op.TYPE: "T"}
_NAMES = (Op.NAME, Op.DECLARED_NAME, Op.MEMBER_NAME, Op.DECLARED_MEMBER)
_LONG_LIST = 8  # operands; those that stay are left out
_OPERATIONS = {
    Op.CALL: "a call",
    Op.CONSTRUCT: "a constructor",
    Op.LOCAL: "a declaration",
    Op.GLOBAL: "a declaration",
    Op.INITIAL: "an initializer",
    Op.ASSIGN: "an assignment",
    Op.ELEMENT: "an index",
    Op.MEMBER: "a selection",
    Op.SWIZZLE: "a selection",
    Op.UNLESS: "if",
    Op.CHOICE: "?:",
    Op.AND: "&&",
    Op.OR: "||",
}


class Holes:
    """The holes of one pattern. `shared` leads from each shared key to the key of its hole.

    A key in `repeated` stands that many times on either side, and gets a hole for each time. So
    `x + x` is rewritten by the same edit as `x + y`.
    """

    def __init__(
        self, shared: Mapping[Hashable, Hashable], repeated: Mapping[Hashable, int] | None = None
    ) -> None:
        self.shared = shared
        self._repeats = {key: cycle(range(count)) for key, count in (repeated or {}).items()}
        self._numbers: dict[Hashable, str] = {}
        self.declared: set[int] = set()  # the symbols that the pattern itself declares

    def __getitem__(self, node: Node) -> str:
        is_name = node.op in (Op.NAME, Op.DECLARED_NAME)
        key = node.value if is_name else self.shared.get(node.key, node.key)
        repeat = next(self._repeats[node.key]) if node.key in self._repeats else 0
        return self._numbers.setdefault((key, repeat), f"${len(self._numbers) + 1}")


class PatternPrinter(Printer):
    """Spells one side's trees with blanks."""

    def __init__(self, module: Module, names: SymbolNames) -> None:
        super().__init__(module, names, anonymous=True)
        self._holes = Holes({})
        self._blanks: dict[Node, str] = {}

    def words(
        self, spell: Callable[["PatternPrinter"], Text], holes: Holes, fill: Callable[[Node], str]
    ) -> list[Word]:
        """Runs `spell` and gives its text as words. `fill` gives the value of a blank."""
        self._holes, self._blanks = holes, {}
        return list(self._words(spell(self), fill))

    def _words(self, spelled: Text, fill: Callable[[Node], str]) -> Iterator[Word]:
        for text, node in spelled.pieces:
            if node.op is Op.SWIZZLE and text.startswith("."):
                yield Word(".#", text, WordRole.BLANK)
            elif node not in self._blanks or text:
                yield fixed(text)
            elif node.op is Op.GAP:
                rest = Text(node, *listed(map(self._text, node.value)))
                value = "".join(word.value for word in self._words(rest, fill))
                yield Word("...", value, WordRole.BLANK)
            elif node.key in self._holes.shared:
                yield fixed(self._holes[node], WordRole.HOLE)
            else:
                yield self._filled(node, fill)

    def _filled(self, node: Node, fill: Callable[[Node], str]) -> Word:
        """A blank with the value that fills it. Something without a name stays a hole."""
        kind = self._blanks[node] or self._holes[node]
        role = WordRole.BLANK if self._blanks[node] else WordRole.HOLE
        if node.op is Op.NAME and node.value in self._holes.declared:
            node = Node(Op.DECLARED_NAME, value=node.value)
        value = fill(node)
        return Word(kind, kind if value == "_" else value, role)

    def operation(self, node: Node) -> str:
        """What to call the operation that an edit is an operand of."""
        if isinstance(node.op, Op):
            return _OPERATIONS.get(node.op) or node.op.replace("_", " ")
        operator = operators.BINARY.get(node.op)
        symbol = operator.symbol if operator else operators.UNARY_SYMBOLS.get(node.op)
        return symbol or operators.JUMPS.get(node.op) or self._function_name(node)

    def _text(self, node: Node) -> Text:
        if node.key not in self._holes.shared:
            return super()._text(node)
        self._blanks[node] = ""
        return Text(node, "")

    def _bare(self, node: Node) -> Text:
        shared = self._holes.shared
        if node.attributes and (plain := node.replace(attributes=())).key in shared:
            return self._text(plain)
        if _is_path(node, shared):
            blank = ""
        elif node.op in _BLANKS:
            blank = _BLANKS[node.op]
        elif node.op is Op.GAP and node.value:
            blank = "..."
        elif _is_made_of_constants(node, shared):
            blank = "T{#}"
        elif self._is_boolean_splat(node):  # it only follows from the operands' types
            return self._text(node.children[1])
        else:
            return super()._bare(node)
        bare = node.replace(attributes=()) if node.attributes else node
        self._blanks[bare] = blank
        return Text(bare, "")

    def _assignment(self, node: Node) -> Text:
        target, value = map(self._text, node.children)
        return Text(node, target, " = ", value, precedence=operators.ASSIGNMENT)

    def _construct(self, node: Node) -> Text:
        """Spells a constructor, folding parts that differ only in blanks: `T(v.#, ...)`."""
        if node.op is not Op.CONSTRUCT:
            return super()._construct(node)
        parts = []
        for _, run in groupby(node.children[1:], self._shape):
            first, *rest = run
            is_folded = rest and first.children and first.key not in self._holes.shared
            parts += [first, Node(Op.GAP, value=rest, identity=0)] if is_folded else [first, *rest]
        return super()._construct(node.replace([node.children[0], *parts]))

    def _shape(self, node: Node) -> Hashable:
        if node.key in self._holes.shared and node.op is not Op.CONSTANT:
            return node.key
        is_blank = node.op is Op.SWIZZLE or node.op in _BLANKS
        parts = (*node.children, *node.attributes)
        return node.op, is_blank or node.key[1], *map(self._shape, parts)

    def _is_boolean_splat(self, node: Node) -> bool:
        type_ = self.module.types[node.type]
        if not isinstance(type_, Vector) or self.module.types[type_.element] != Scalar("bool"):
            return False
        return node.op is Op.CONSTRUCT and len(node.children) == 2 and not node.value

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


def _is_path(node: Node, shared: Mapping[Hashable, Hashable]) -> bool:
    """Whether a node only names a variable or a part of one, as `lights[i].color` does."""
    while node.op in (Op.MEMBER, Op.ELEMENT) and node.key not in shared:
        is_through_pointer = node.op is Op.MEMBER and node.children[0].op is Op.DEREFERENCE
        node, step = node.children
        node = node.children[0] if is_through_pointer else node
        if step.children or step.key in shared or node.attributes or step.attributes:
            return False
    if node.op is Op.DEREFERENCE and node.key not in shared and not node.attributes:
        node = node.children[0]
    return node.op in _NAMES and node.key not in shared


def _is_made_of_constants(node: Node, shared: Mapping[Hashable, Hashable]) -> bool:
    composites = Op.CONSTRUCT, Op.DEFINITION
    return node.op in composites and all(
        part.key not in shared and (part.op in composites or part.op in _BLANKS)
        for part in node.walk()
    )
