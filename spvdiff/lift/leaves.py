"""The leaves of trees: names, types, constants and decorations.

A name refers to a symbol, which is a number that means one thing on both sides. It is the thing's
id. Where the matcher paired two unlike things, such as a variable and a pointer, the new one's
symbol is the negated id, so that neither takes the other's name.
"""

from collections.abc import Hashable

from spvdiff.base.graphs import postorder
from spvdiff.compare.space import CommonSpace
from spvdiff.lift.nodes import Expression, Node, Op, literal
from spvdiff.spirv.annotations import AnnotationTarget, Decoration
from spvdiff.spirv.constants import Composite
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import Form, Instruction, Literal, Operand
from spvdiff.spirv.module import Module
from spvdiff.spirv.names import address
from spvdiff.spirv.opcodes import VARIABLES, is_spec_constant
from spvdiff.spirv.sections import is_constant, is_type
from spvdiff.spirv.types import Pointer, Vector


class Symbols:
    """The symbols of both sides of a comparison."""

    def __init__(self, space: CommonSpace) -> None:
        self.space = space
        # The symbol of a phi, with that of the variable which the phi stands for.
        self.stands_for: dict[int, int] = {}
        self.promoted: set[int] = set()  # the variables whose symbols the other side's phis took
        self._members: dict[int, dict[int, list[str]]] = {}
        self._unlike: dict[int, bool] = {}

    def of(self, module: Module, id_: int) -> int:
        return -id_ if module is self.space.new and self.are_unlike(id_) else id_

    def sides(self, symbol: int) -> list[Module]:
        """The modules in which it is the symbol of its id, the new one first."""
        sides = self.space.new, self.space.old
        return [side for side in sides if self.of(side, abs(symbol)) == symbol]

    def is_named(self, module: Module, id_: int) -> bool:
        """Whether an author named it, on either side."""
        is_anywhere = id_ in self.space.old.names or id_ in self.space.new.names
        return is_anywhere and any(side.names.get(id_) for side in self.sides(self.of(module, id_)))

    def renamed_as(self, module: Module, symbol: int) -> str | None:
        """Its name on this side, if the other side has another."""
        names = {stated_name(side, abs(symbol)) for side in self.sides(symbol)} - {""}
        return stated_name(module, abs(symbol)) if len(names) > 1 else None

    def member_names(self, struct: int) -> dict[int, list[str]]:
        """The different names that each member has, by its common number, the new one last."""
        if struct not in self._members:
            by_number = self._members[struct] = {}
            for side in (self.space.old, self.space.new):
                for index in range(len(side.types.members(struct))):
                    names = by_number.setdefault(self.space.member_number(side, struct, index), [])
                    name = side.annotations.names.get((struct, index))
                    if name and name not in names:
                        names.append(name)
        return self._members[struct]

    def are_unlike(self, id_: int) -> bool:
        """Whether an id is a variable on one side, and another kind of thing on the other."""
        if id_ not in self._unlike:
            sides = self.space.old, self.space.new
            old, new = (side.definitions.get(id_) for side in sides)
            names = {old.form.name, new.form.name} if old and new else set()
            if names.isdisjoint(VARIABLES):
                is_unlike = False
            elif names <= VARIABLES:
                is_unlike = len({address(side, id_).get("built-in") for side in sides}) > 1
            else:
                is_unlike = "OpFunctionParameter" not in names
            self._unlike[id_] = is_unlike
        return self._unlike[id_]


_LARGEST_INLINE_CONSTANT = 20  # nodes, were it a tree; a larger one is declared, and used by name


class Leaves:
    """Makes the leaves of one side's trees.

    Both sides share `symbols`, and the table `signatures`, in which `intern` numbers values.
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

    def intern(self, *parts: Hashable) -> int:
        """A number that stands for these parts, and is the same on both sides."""
        return self._signatures.setdefault(parts, len(self._signatures))

    def symbol(self, id_: int) -> int:
        return self.symbols.of(self.module, id_)

    def name(self, id_: int) -> Node:
        return Node(Op.NAME, (), self.module.type_of(id_), self.symbol(id_))

    def named(self, id_: int, symbol: int, *, is_place: bool) -> Expression:
        """An id by its name. If it is a place, the name stands for what the id points to."""
        type_, definition = self.module.type_of(id_), self.module.definitions.get(id_)
        if definition and definition.form.name in VARIABLES:
            held = self.types.held_by(definition)
        else:
            held = self.types.pointee(type_)
        node = Node(Op.NAME, (), held if is_place else type_, symbol)
        other_type = type_ if is_place else held
        return Expression(node, self.intern(symbol), is_place=is_place, other_type=other_type)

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
        declaration = self.module.declarations.get(id_)
        if not declaration or declaration.form.name == "OpTypeStruct":
            return False
        form = declaration.form
        is_plain = is_fixed_constant(form) or form.name == "OpString"
        return is_type(form) or (is_plain and id_ not in self.decorations)

    def is_global(self, definition: Instruction) -> bool:
        return definition.result in self.module.declarations or definition.form.name == "OpFunction"

    def is_reference(self, definition: Instruction) -> bool:
        """Whether it is a parameter that points to its caller's variable, and is used as one."""
        if definition.form.name != "OpFunctionParameter":
            return False
        pointer = self.types[definition.ids[0]]
        return isinstance(pointer, Pointer) and pointer.storage == "Function"

    def is_place(self, definition: Instruction) -> bool:
        """Whether its name stands for what it points to."""
        return definition.form.name in VARIABLES or self.is_reference(definition)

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
        identity = unspecialized(constant.form.name)
        is_composite = isinstance(self.module.constants[constant.result], Composite)
        if not is_composite and len(constant.ids) < 2:
            signature = self.intern(identity, *(operand.key for operand in operands))
            return Node(Op.CONSTANT, (), constant.ids[0], constant.result, identity=signature)
        return Node(Op.DEFINITION, operands, constant.ids[0], constant.result, identity=identity)

    def _parts(self, id_: int) -> tuple[int, ...]:
        return self.module.declarations[id_].ids if self.is_inlined(id_) else ()

    def _global(self, id_: int) -> Expression:
        declaration, symbol = self.module.declarations.get(id_), self.symbol(id_)
        if id_ in self.types.structs:
            return Expression(Node(Op.TYPE, value=id_, identity=(id_,)), self.intern(id_))
        if not declaration or not self.is_inlined(id_):
            is_place = bool(declaration and declaration.form.name in VARIABLES)
            return self.named(id_, symbol, is_place=is_place)
        # In a cycle, which pointer types can form, a part goes by its id.
        parts = [
            self._expressions.get(i) or self.named(i, i, is_place=False) for i in declaration.ids
        ]
        marks = frozenset((name, *operands) for name, operands in self.decorations.get(id_, ()))
        signature = self.intern(declaration.form.key, marks, *(part.signature for part in parts))
        if is_type(declaration.form):
            return Expression(Node(Op.TYPE, value=id_, identity=signature), signature)
        if declaration.form.name == "OpString":
            return Expression(self.operand(declaration.typed_operands[0]), signature)
        node = Node(Op.CONSTANT, (), self.module.type_of(id_), id_, identity=signature)
        is_splat = isinstance(self.types[node.type], Vector) and len(set(declaration.ids[1:])) == 1
        node.size = max(sum(part.node.size for part in (parts[:2] if is_splat else parts)), 1)
        if node.size > _LARGEST_INLINE_CONSTANT or not self._large_constants.isdisjoint(
            declaration.ids
        ):
            self._large_constants.add(id_)
            node = self.name(id_)
        return Expression(node, signature, other_type=self.types.pointee(node.type))


def leaves_of_both(space: CommonSpace, grammar: Grammar) -> list[Leaves]:
    """The leaves of the old side and of the new one."""
    symbols = Symbols(space)
    signatures: dict[Hashable, int] = {}
    return [Leaves(module, symbols, grammar, signatures) for module in (space.old, space.new)]


def function_controls(definition: Instruction) -> list[Node]:
    return [
        Node(Op.ATTRIBUTE, value=control) for control in definition.literals if control != "None"
    ]


def initializer_ids(variable: Instruction) -> tuple[int, ...]:
    """The id of a variable's initializer, if it has one. An untyped one first states its type."""
    return variable.ids[1:] if variable.form.name == "OpVariable" else variable.ids[2:]


def is_fixed_constant(form: Form) -> bool:
    return is_constant(form) and not is_spec_constant(form.name)


def unspecialized(opcode: str) -> str:
    """A constant's opcode without `Spec`: `OpConstantTrue` for `OpSpecConstantTrue`."""
    return opcode.replace("OpSpec", "Op")


def stated_name(module: Module, id_: int) -> str:
    """Its `OpName`, if any, without the signature that glslang adds to a function's."""
    return module.names.get(id_, "").partition("(")[0]


def assembly_name(module: Module, id_: int) -> str:
    """What the assembly calls an id, unless that is only a number, such as `%12` or `%_12`."""
    spelling = module.id_spellings.get(id_, "")
    return spelling if spelling.strip("_0123456789") else ""
