"""Expression trees as text, in a notation close to GLSL that need not compile."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from weakref import proxy

from spvdiff.lift.leaves import unspecialized
from spvdiff.lift.nodes import Node, Op
from spvdiff.present.statements import operators
from spvdiff.present.statements.leaves import LeafSpeller, literal_text
from spvdiff.present.statements.operators import ASSIGNMENT, CHOICE, OR, POSTFIX, UNARY, Operator
from spvdiff.present.statements.symbol_names import SymbolNames
from spvdiff.spirv.module import Module
from spvdiff.spirv.types import Matrix, Scalar, Vector


class Text:
    """The text of a tree, in pieces that each know the node that they spell."""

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


_COMPONENTS = "xyzw"
_SHORTCUTS = {Op.AND: Operator("&&", operators.AND), Op.OR: Operator("||", OR)}


def listed(items: Iterable[Text], separator: str = ", ") -> Iterator[str | Text]:
    for n, item in enumerate(items):
        if n:
            yield separator
        yield item


class Detail(IntEnum):
    """How much is said of a node. More is said where two different nodes would read alike."""

    USUAL = 0
    WHOLE = 1  # also an alignment, an empty mask, an empty arm
    BY_GRAMMAR = 2  # the operation's own name and its type


class ExpressionPrinter:
    """Spells one side's trees.

    With `own_names`, a thing that was renamed has the name that it has on this side. With
    `anonymous`, a thing without a name is `_`, without its id.
    """

    def __init__(
        self,
        module: Module,
        names: SymbolNames,
        *,
        own_names: bool = False,
        anonymous: bool = False,
    ) -> None:
        self.module = module
        self._names = names
        self._own_names = own_names
        self._anonymous = anonymous
        this = proxy(self)  # a cycle would keep the module until the next garbage collection
        self._leaves = LeafSpeller(module, lambda id_: this._name(id_, is_own=own_names))
        self._function = 0
        self._details: Mapping[Node, Detail] = {}

    def spell(
        self, function: int, node: Node, details: Mapping[Node, Detail] | None = None
    ) -> Text:
        """Spells a tree in a function. The id 0 stands for the global scope."""
        self._function, self._details = function, details or {}
        return self._text(node)

    def _text(self, node: Node) -> Text:
        text = self._bare(node)
        return self._with_attributes(node, text) if node.attributes else text

    def _bare(self, node: Node) -> Text:
        """The node without its own attributes."""
        if not isinstance(node.op, Op):
            return self._instruction(node)
        if not node.children and (word := self._leaf(node)) is not None:
            return Text(node, word, precedence=UNARY if word.startswith("-") else POSTFIX)
        if node.op is Op.ASSIGN:
            return self._assignment(node)
        if node.op is Op.MEMBER:
            return self._member(node)
        if node.op in (Op.CONSTRUCT, Op.DEFINITION):
            return self._construct(node)
        parts = list(map(self._text, node.children))
        match node.op, parts:
            case Op.SWIZZLE, [base]:
                letters = "".join(_COMPONENTS[n] for n in node.value)
                return Text(node, *base.bound(POSTFIX), "." + letters)
            case Op.ELEMENT, [base, index]:
                return Text(node, *base.bound(POSTFIX), "[", index, "]")
            case Op.ADDRESS | Op.DEREFERENCE, [operand]:
                return self._unary(node, "&" if node.op is Op.ADDRESS else "*", operand)
            case Op.LENGTH, [base]:
                return Text(node, *base.bound(POSTFIX), ".length()")
            case Op.CALL, [function, *_]:
                return Text(node, function, "(", *self._list(node.children[1:]), ")")
            case Op.CHOICE, [test, true, false]:
                arms = *true.bound(OR), " : ", *false.bound(CHOICE)
                return Text(node, *test.bound(OR), " ? ", *arms, precedence=CHOICE)
            case Op.AND | Op.OR, [left, right]:
                return _binary(node, _SHORTCUTS[node.op], left, right)
            case Op.ATTRIBUTE, []:
                return Text(node, node.value)
        name = node.value if node.op is Op.ATTRIBUTE else node.op.replace("_", "")
        return Text(node, "" if node.op is Op.TUPLE else name, "(", *listed(parts), ")")

    def _leaf(self, node: Node) -> str | None:
        match node.op:
            case Op.NAME | Op.DECLARED_NAME:
                return self._name(node.value, is_own=self._own_names or node.op is Op.DECLARED_NAME)
            case Op.CONSTANT:
                return self._leaves.constant(node.value)
            case Op.MEMBER_NAME | Op.DECLARED_MEMBER:
                is_own = self._own_names or node.op is Op.DECLARED_MEMBER
                spell = self._names.own_member if is_own else self._names.member
                return spell(self.module, *node.value)
            case Op.TYPE:
                return self._leaves.type(node.value)
            case Op.LITERAL:
                return literal_text(node.value)
            case Op.KEYWORD:
                return str(node.value)
            case Op.EMPTY:
                return ""
            case Op.GAP:
                return "..."
        return None

    def _name(self, symbol: int, *, is_own: bool) -> str:
        names, function = self._names, self._function
        name = (
            names.own(self.module, function, symbol) if is_own else names.common(function, symbol)
        )
        stem = "Struct" if symbol in self.module.types.structs else "_"
        return name or (stem if self._anonymous else f"{stem}{abs(symbol)}")

    def _list(self, nodes: Iterable[Node]) -> Iterable[str | Text]:
        return listed(map(self._text, nodes))

    def _member(self, node: Node) -> Text:
        base, member = node.children
        if base.op is Op.DEREFERENCE and not base.attributes:
            return Text(
                node, *self._text(base.children[0]).bound(POSTFIX), "->", self._text(member)
            )
        module, id_ = self.module, abs(base.value) if base.op is Op.NAME else 0
        if (  # as in GLSL, `gl_Position` stands alone
            id_ in module.declarations
            and not (base.attributes or module.names.get(id_))
            and module.annotations.decoration(member.value, "BuiltIn")
        ):
            return self._text(member)
        return Text(node, *self._text(base).bound(POSTFIX), ".", self._text(member))

    def _construct(self, node: Node) -> Text:
        """Spells a constructor, with braces if it builds at run time what could be a constant."""
        type_, *parts = node.children
        if node.op is Op.CONSTRUCT:
            opening, closing = "{}" if node.value else "()"
            return Text(node, self._text(type_), opening, *self._list(parts), closing)
        opcode = unspecialized(self.module.declarations[node.value].form.name)
        if opcode != "OpConstantComposite":
            return self._call(node, operators.function_name(opcode), parts, type_)
        parts = parts[:1] if self._leaves.is_splat(node.value) else parts
        return Text(node, self._text(type_), "(", *self._list(parts), ")")

    def _assignment(self, node: Node) -> Text:
        """Spells an assignment, with `x += y` for `x = x + y` and `i++` for `i = i + 1`."""
        target, value = node.children
        operator = self._operator(value)
        left, right = value.children if operator else (value, value)
        is_update = (
            operator
            and operator.precedence not in (operators.EQUALITY, operators.ORDER)
            and (left.bare_key, self._shown(left)) == (target.bare_key, target.attributes or [])
            and not self._shown(value)
        )
        if not operator or not is_update:
            return Text(node, self._text(target), " = ", self._text(value), precedence=ASSIGNMENT)
        step = self._text(right)
        if operator.symbol in "+-" and right.op is Op.CONSTANT and step.text in ("1", "1u"):
            twice = Text(value, operator.symbol, Text(right, operator.symbol))
            return Text(node, *self._text(target).bound(POSTFIX), twice, precedence=ASSIGNMENT)
        sign = Text(value, f" {operator.symbol}= ")
        return Text(node, self._text(target), sign, step, precedence=ASSIGNMENT)

    def _instruction(self, node: Node) -> Text:
        opcode, operands, type_ = node.op, node.operands, node.stated_type
        detail = self._details.get(node, Detail.USUAL)
        if detail is Detail.USUAL and operands and _is_empty_mask(operands[-1]):
            operands = operands[:-1]
        if detail is Detail.BY_GRAMMAR:
            type_ = type_ or (Node(Op.TYPE, value=node.type) if node.type else None)
        elif operator := self._operator(node):
            return _binary(node, operator, *map(self._text, operands))
        elif opcode in operators.CONVERSIONS and type_ and len(operands) == 1:
            if (self._kind(operands[0]), self._kind(node)) == operators.CONVERSIONS[opcode]:
                return Text(node, self._text(type_), "(", self._text(operands[0]), ")")
        elif opcode in operators.UNARY_SYMBOLS and len(node.children) == 1:
            return self._unary(node, operators.UNARY_SYMBOLS[opcode], self._text(operands[0]))
        elif opcode in operators.JUMPS:
            words = [Text(node, operators.JUMPS[opcode]), *map(self._text, operands)]
            return Text(node, *listed(words, " "))
        elif opcode in operators.PREAMBLE:
            return Text(
                node, operators.PREAMBLE[opcode], " ", *listed(map(self._text, operands), " ")
            )
        elif operators.FUNCTIONS.get(opcode, "").endswith("Lod"):
            keywords = [operand for operand in operands if operand.op is Op.KEYWORD]
            if [word.value for word in keywords] == ["Lod"]:
                operands = [operand for operand in operands if operand not in keywords]
        return self._call(node, self._function_name(node, detail), operands, type_)

    def _function_name(self, node: Node, detail: Detail = Detail.USUAL) -> str:
        is_usual = detail is not Detail.BY_GRAMMAR
        if not node.value:
            usual_name = operators.FUNCTIONS.get(node.op) if is_usual else None
            return usual_name or operators.function_name(node.op)
        set_name, name = node.value
        prefix = operators.SET_PREFIXES.get(set_name, operators.function_name(set_name) + "::")
        if is_usual and not prefix:
            plain, kind = operators.BY_KIND.get(name, (operators.GLSL_NAMES.get(name), None))
            if plain and all(kind in (None, self._kind(operand)) for operand in node.operands):
                return plain
        return prefix + operators.function_name(name)

    def _call(self, node: Node, name: str, operands: Sequence[Node], type_: Node | None) -> Text:
        stated = ("<", self._text(type_), ">") if type_ else ()
        return Text(node, name, *stated, "(", *self._list(operands), ")")

    def _unary(self, node: Node, symbol: str, operand: Text) -> Text:
        """Spells a unary operator.

        The negation of the constant `1.0` must not read as the constant `-1.0`.
        """
        if node.children[0].op is Op.CONSTANT:
            return Text(node, symbol, "(", operand, ")", precedence=UNARY)
        return Text(node, symbol, *operand.bound(POSTFIX), precedence=UNARY)

    def _operator(self, node: Node) -> Operator | None:
        """Its symbol, if the operation is the one that is natural to its operands' type."""
        operator = operators.BINARY.get(node.op)
        if not operator or len(node.children) != 2 or node.stated_type:
            return None
        tested = node.children[: 1 if operator.symbol == ">>" else 2]
        is_natural = not operator.kind or all(self._kind(n) == operator.kind for n in tested)
        return operator if is_natural and self._details.get(node) is not Detail.BY_GRAMMAR else None

    def _kind(self, node: Node) -> str | None:
        """What a scalar, vector or matrix is made of."""
        types = self.module.types
        type_ = types[node.type]
        if isinstance(type_, Matrix):
            type_ = types[type_.element]
        if isinstance(type_, Vector):
            type_ = types[type_.element]
        return type_.kind if isinstance(type_, Scalar) else None

    def _shown(self, node: Node) -> list[Node]:
        """Its attributes, without an alignment or an empty mask that nobody asked to see."""
        return [
            a for a in node.attributes if a.value not in ("Aligned", "None") or a in self._details
        ]

    def _with_attributes(self, node: Node, text: Text) -> Text:
        """Adds attributes: `[[Volatile]] x`, or `mediump(x)` for the commonest decorations."""
        bracketed = []
        for attribute in self._shown(node):
            name = operators.DECORATION_CALLS.get(attribute.value)
            if name and text.precedence > ASSIGNMENT and not attribute.children:
                text = Text(attribute, name, "(", text, ")")
            else:
                bracketed.append(attribute)
        if not bracketed:
            return text
        marks = Text(bracketed[0], "[[", *listed(map(self._text, bracketed)), "]] ")
        if text.precedence == ASSIGNMENT:
            return Text(node, marks, text, precedence=ASSIGNMENT)
        return Text(node, marks, *text.bound(UNARY), precedence=UNARY)


def _is_empty_mask(node: Node) -> bool:
    return node.op is Op.KEYWORD and node.value == "None"


def _binary(node: Node, operator: Operator, left: Text, right: Text) -> Text:
    symbol, precedence, _ = operator
    least = operators.LEAST_WITHOUT_PARENTHESES.get(precedence, precedence + 1)
    is_comparison = precedence in (operators.EQUALITY, operators.ORDER)
    first = (left,) if left.precedence == precedence and not is_comparison else left.bound(least)
    return Text(node, *first, f" {symbol} ", *right.bound(least), precedence=precedence)
