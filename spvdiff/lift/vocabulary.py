"""One side's types, constants, global variables and decorations, as the leaves of trees."""

from collections.abc import Hashable

from spvdiff.base.graphs import postorder
from spvdiff.lift.nodes import Node, Op, literal
from spvdiff.lift.statement import Expression
from spvdiff.lift.symbols import Symbols
from spvdiff.spirv.annotations import AnnotationTarget, Decoration
from spvdiff.spirv.constants import Composite
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import VARIABLES, Instruction, Literal, Operand
from spvdiff.spirv.module import Module
from spvdiff.spirv.sections import is_constant, is_type
from spvdiff.spirv.types import Vector

_LARGEST_INLINE_CONSTANT = 20  # nodes, were it a tree; a larger one is declared, and used by name


class Vocabulary:
    """Makes the leaves of one side's trees.

    Both sides share `symbols`, and `signatures`, which numbers whatever it is given.
    """

    def __init__(
        self, module: Module, symbols: Symbols, grammar: Grammar, signatures: dict[Hashable, int]
    ) -> None:
        self.module = module
        self.symbols = symbols
        self.space = symbols.space
        self.grammar = grammar
        self.types = module.types
        self.decorations = module.annotations.decorations
        self.annotations = module.annotations.by_id
        self._signatures = signatures
        self._expressions: dict[int, Expression] = {}
        self._large_constants: set[int] = set()

    def sign(self, *parts: Hashable) -> int:
        return self._signatures.setdefault(parts, len(self._signatures))

    def symbol(self, id_: int) -> int:
        return self.symbols.of(self.module, id_)

    def name(self, id_: int) -> Node:
        return Node(Op.NAME, (), self.module.type_of(id_), self.symbol(id_))

    def named(self, id_: int, symbol: int, *, is_place: bool) -> Expression:
        """An id by its name. If it is a place, the name stands for what the id points to."""
        type_, found = self.module.type_of(id_), self.module.definitions.get(id_)
        is_variable = found and found.form.name in VARIABLES
        held = self.types.held_by(found) if found and is_variable else self.types.pointee(type_)
        node = Node(Op.NAME, (), held if is_place else type_, symbol)
        other_type = type_ if is_place else held
        return Expression(node, self.sign(symbol), is_place=is_place, other_type=other_type)

    def declared_name(self, symbol: int) -> Node:
        identity = symbol, self.symbols.renamed_as(self.module, symbol)
        return Node(Op.DECLARED_NAME, value=symbol, identity=identity)

    def member_name(self, struct: int, index: int, op: Op = Op.MEMBER_NAME) -> Node:
        """The node for a member, known by number and name. A rename shows only where declared."""
        number = self.space.member_number(self.module, struct, index)
        names = self.symbols.member_names(struct)[number] or [""]
        is_old = op is Op.DECLARED_MEMBER and self.module is self.space.old
        return Node(op, value=(struct, index), identity=(number, names[0 if is_old else -1]))

    def type(self, id_: int) -> Node:
        return self.expression(id_).node

    def expression(self, id_: int) -> Expression:
        """The expression for an id that no function defines."""
        if id_ not in self._expressions:
            parts = postorder([id_], self._parts, skip=self._expressions)
            for part in parts:
                self._expressions[part] = self._global(part)
        return self._expressions[id_]

    def is_inlined(self, id_: int) -> bool:
        """Whether a declaration is spelled out at each use, and so needs no name."""
        found = self.module.declarations.get(id_)
        if not found or found.form.name == "OpTypeStruct":
            return False
        is_plain = is_constant(found.form) and not found.form.name.startswith("OpSpec")
        is_plain = is_plain or found.form.name == "OpString"
        return is_type(found.form) or (is_plain and id_ not in self.decorations)

    def is_large_constant(self, id_: int) -> bool:
        return bool(self.expression(id_)) and id_ in self._large_constants

    def operand(self, operand: Operand) -> Node:
        return literal(operand) if isinstance(operand, Literal) else self.expression(operand).value

    def attributes(self, target: AnnotationTarget) -> list[Node]:
        """The decorations of a target, in an order that does not depend on the module's."""

        def order(decoration: Decoration) -> list[str]:
            literals = (o.text for o in decoration.operands if isinstance(o, Literal))
            return [decoration.name, *literals]

        return list(map(self.attribute, sorted(self.decorations.get(target, ()), key=order)))

    def attribute(self, decoration: Decoration) -> Node:
        name, operands = decoration
        return Node(Op.ATTRIBUTE, list(map(self.operand, operands)), value=name)

    def definition(self, constant: Instruction) -> Node:
        """A constant's value, or its default, as it is declared."""
        operands = [self.operand(operand) for operand in constant.typed_operands]
        identity = constant.form.name.replace("OpSpec", "Op")
        if (
            not isinstance(self.module.constants[constant.result], Composite)
            and len(constant.ids) < 2
        ):
            signature = self.sign(identity, *(operand.key for operand in operands))
            return Node(Op.CONSTANT, (), constant.ids[0], constant.result, identity=signature)
        return Node(Op.DEFINITION, operands, constant.ids[0], constant.result, identity=identity)

    def _parts(self, id_: int) -> tuple[int, ...]:
        return self.module.declarations[id_].ids if self.is_inlined(id_) else ()

    def _global(self, id_: int) -> Expression:
        found, symbol = self.module.declarations.get(id_), self.symbol(id_)
        if id_ in self.types.structs:
            return Expression(Node(Op.TYPE, value=id_, identity=(id_,)), self.sign(id_))
        if not found or not self.is_inlined(id_):
            is_place = bool(found and found.form.name in VARIABLES)
            return self.named(id_, symbol, is_place=is_place)
        # In a cycle, which pointer types can form, a part goes by its id.
        parts = [self._expressions.get(i) or self.named(i, i, is_place=False) for i in found.ids]
        marks = frozenset((name, *operands) for name, operands in self.decorations.get(id_, ()))
        signature = self.sign(found.form.key, marks, *(part.signature for part in parts))
        if is_type(found.form):
            return Expression(Node(Op.TYPE, value=id_, identity=signature), signature)
        if found.form.name == "OpString":
            return Expression(self.operand(found.typed_operands[0]), signature)
        node = Node(Op.CONSTANT, (), self.module.type_of(id_), id_, identity=signature)
        is_splat = isinstance(self.types[node.type], Vector) and len(set(found.ids[1:])) == 1
        node.size = max(sum(part.node.size for part in (parts[:2] if is_splat else parts)), 1)
        if node.size > _LARGEST_INLINE_CONSTANT or not self._large_constants.isdisjoint(found.ids):
            self._large_constants.add(id_)
            node = self.name(id_)
        return Expression(node, signature, other_type=self.types.pointee(node.type))
