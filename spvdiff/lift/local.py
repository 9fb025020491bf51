"""Trees for single instructions of one side of a diff, without lifting their functions.

An instruction's tree holds the values that only its side has, and stops at every other value:

      %5 = OpLoad %int %i
    + %8 = OpBitcast %uint %5         the tree of %6 is `bitcast<int>(bitcast<uint>(_5) + 1u)`
    + %9 = OpIAdd %uint %8 %uint_1
    + %6 = OpBitcast %int %9

No idiom spans instructions here, so a rewrite has the same tree whatever stands around it.
"""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from spvdiff.analysis.effects import PURE, EffectModel, Effects
from spvdiff.lift.expressions import ExpressionBuilder
from spvdiff.lift.idioms import IdiomFinder
from spvdiff.lift.leaves import Leaves, function_controls, initializer_ids
from spvdiff.lift.nodes import Expression, Node, Op, assignment
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Function, Module
from spvdiff.spirv.opcodes import FUNCTION_HEAD, TYPED_ACCESS_CHAINS, VARIABLES

# In nodes. A larger value gets a name.
_LARGEST_TREE = 60
_LARGEST_REPEATED = 12
_LONGEST_WAIT = 64  # instructions between a value with effects and its use
_LONGEST_PATH = 4  # access chains that build on each other
_NEVER_INLINED = VARIABLES | FUNCTION_HEAD | {"OpPhi"}
PRECISION = "RelaxedPrecision"  # as good as a part of a value's type, so no tree has it


class Position(NamedTuple):
    """Where an instruction is in its function."""

    function: Function
    label: int  # of its block; 0 in the function's head and for its end
    code: list[Instruction]  # all of that block
    at: int


def positions_near(module: Module, wanted: Set[Instruction]) -> dict[Instruction, Position]:
    """The position of every instruction in the functions that have a wanted one."""
    positions = {}
    for function in module.functions:
        if not wanted.isdisjoint(function.instructions):
            for label, code in ((0, function.head), *function.blocks, (0, function.end)):
                for at, instruction in enumerate(code):
                    positions[instruction] = tuple.__new__(Position, (function, label, code, at))
    return positions


def is_computed(instruction: Instruction) -> bool:
    """Whether it gives a value that can stand as a tree: no variable, phi or parameter."""
    form = instruction.form
    return form.has_type and form.has_result and form.name not in _NEVER_INLINED


class LocalTrees:
    """Builds the trees of one side. `own` are the instructions that only this side has.

    The values in `altered` are on both sides but computed differently, and a tree stops at them.
    `symbols` renames the ids that the other side knows by another number, or uses otherwise.
    """

    def __init__(
        self,
        leaves: Leaves,
        positions: Mapping[Instruction, Position],
        own: Sequence[Instruction] = (),
        altered: Container[int] = (),
        symbols: Mapping[int, int] | None = None,
    ) -> None:
        self.leaves = leaves
        self.module = leaves.module
        self.positions = positions
        self._own = set(own)
        self._altered = altered
        self._symbols = symbols or {}
        self._ids = {symbol: id_ for id_, symbol in self._symbols.items()}
        self._builder = ExpressionBuilder(leaves)
        self._idioms = IdiomFinder(self.module, Counter(), lambda _: False)
        self._inlined: dict[int, Expression] = {}
        self._effects: dict[Instruction, Effects] = {}
        self._visited: set[Instruction] = set()
        for instruction in own:
            self._visited.add(instruction)
            if is_computed(instruction) and (users := self.users(instruction.result)):
                expression = self.tree(instruction)
                if self._may_inline(instruction, expression, users):
                    self._inlined[instruction.result] = expression

    @cached_property
    def model(self) -> EffectModel:
        return EffectModel(self.module)

    def effects(self, instruction: Instruction) -> Effects:
        if instruction not in self._effects:
            self._effects[instruction] = self.model.of(instruction)
        return self._effects[instruction]

    def users(self, id_: int) -> list[Instruction]:
        return list(dict.fromkeys(self.module.uses.in_code.get(id_, ())))

    def symbol(self, id_: int) -> int:
        return self._symbols.get(id_) or id_

    def id_of(self, symbol: int) -> int:
        return self._ids.get(symbol) or abs(symbol)

    def has_own_qualifiers(self, instruction: Instruction) -> bool:
        """Whether the other side lacks its id, so that its qualifiers are part of its tree."""
        return instruction in self._own or instruction.result in self._symbols

    def is_inlined(self, instruction: Instruction) -> bool:
        """Whether it stands in the trees of its users, and has none of its own."""
        tree = self._inlined.get(instruction.result)
        return bool(tree and tree.instructions[-1] is instruction)

    def tree(
        self, instruction: Instruction, depth: int = 0, kept: Container[int] = ()
    ) -> Expression:
        """The tree of an instruction. Its `instructions` end with the instruction itself.

        The operands in `kept` are not looked into, since nothing of them will be shown.
        """
        form, is_own = instruction.form, instruction in self._own
        operands = {
            id_: Expression(self.leaves.name(id_), 0) if id_ in kept else self.operand(id_, depth)
            for id_ in instruction.arguments
        }
        idiom = None if form.unknown else self._idioms.alone(instruction)
        bare = Instruction(form, 0, instruction.ids)  # which has no decorations
        node, is_place = self._builder.build(bare, idiom, operands, explicit=False)
        if instruction.result and instruction.result not in self._altered and node.attributes:
            node = node.replace(attributes=[a for a in node.attributes if a.value != "None"])
        if self.has_own_qualifiers(instruction):
            node = node.with_attributes(self._qualifiers(instruction))
        result = Expression(node, 0, is_place=is_place)
        if form.has_type:
            type_ = instruction.ids[0]
            result.other_type = type_ if is_place else self.module.types.pointee(type_)
        parts = [part for part in operands.values() if part.instructions]
        result.instructions = [*(i for part in parts for i in part.instructions), instruction]
        for part in parts:
            result.effects |= part.effects
        if is_own:
            result.effects |= self.effects(instruction)
        return result

    def operand(self, id_: int, depth: int = 0) -> Expression:
        """The tree of an operand. A place gets its whole path, however it was split up."""
        if id_ in self._inlined:
            return self._inlined[id_]
        definition = self.module.definitions.get(id_)
        if not definition or (self.leaves.is_global(definition) and id_ not in self._altered):
            return self.leaves.expression(id_)
        is_path = definition.form.name in TYPED_ACCESS_CHAINS and depth < _LONGEST_PATH
        if is_path and definition not in self._own and id_ not in self._altered:
            path = self.tree(definition, depth + 1)
            path.instructions = ()
            return path
        return self.leaves.named(id_, self.symbol(id_), is_place=self.leaves.is_place(definition))

    def definition(self, node: Node) -> Instruction | None:
        """The instruction that computes what a leaf names, unless that is a variable or a phi."""
        id_ = self.id_of(node.value) if node.op is Op.NAME else 0
        instruction = self.module.definitions.get(id_)
        is_local = id_ not in self.module.declarations
        return instruction if instruction and is_local and is_computed(instruction) else None

    def is_phi(self, node: Node) -> bool:
        definition = self.module.definitions.get(
            self.id_of(node.value) if node.op is Op.NAME else 0
        )
        return bool(definition and definition.form.name == "OpPhi")

    def declaration(self, instruction: Instruction, value: Node | None = None) -> Node:
        """The node for `T x` or `T x = value`. A variable's value is its initializer."""
        types, type_, op = self.module.types, instruction.ids[0], Op.LOCAL
        if instruction.form.name in VARIABLES:
            type_ = types.held_by(instruction) or type_
            if initial := [self.operand(id_).value for id_ in initializer_ids(instruction)]:
                value = Node(Op.INITIAL, initial)
        elif self.leaves.is_reference(instruction):
            op, type_ = Op.REFERENCE, types.pointee(type_)
        is_qualified = instruction in self._own and not is_computed(instruction)
        node = Node(
            op,
            (
                self.leaves.type(type_),
                Node(Op.DECLARED_NAME, value=self.symbol(instruction.result)),
            ),
            attributes=self._qualifiers(instruction) if is_qualified else (),
        )
        return assignment(node, value) if value else node

    def head(self, function: Function) -> Node:
        """The node for a function's type, name and parameters."""
        definition = function.definition
        children = [self.leaves.type(definition.ids[0]), self.leaves.name(function.id)]
        children += map(self.declaration, function.parameters)
        attributes = function_controls(definition)
        if definition in self._own:
            attributes += self._qualifiers(definition)
        return Node(Op.FUNCTION, children, value=False, attributes=attributes)

    def conflicts(self, effects: Effects, code: Iterable[Instruction]) -> bool:
        return any(self.model.conflict(effects, self.effects(i)) for i in code)

    def _qualifiers(self, instruction: Instruction) -> list[Node]:
        if instruction.result not in self.leaves.decorations:
            return []
        return [a for a in self.leaves.attributes(instruction.result) if a.value != PRECISION]

    def _may_inline(
        self, instruction: Instruction, expression: Expression, users: Sequence[Instruction]
    ) -> bool:
        """Whether the trees of its users would still say all that it does, and when."""
        effects, here = expression.effects, self.positions[instruction]
        uses = len(self.module.uses.in_code[instruction.result])
        if expression.node.size > (_LARGEST_TREE if len(users) == 1 else _LARGEST_REPEATED):
            return False
        if self.module.definitions[instruction.result] is not instruction:
            return False
        if effects.is_observable and uses > 1:
            return False
        for user in users:
            there = self.positions.get(user)
            if not there or (user in self._visited and is_computed(user)):
                return False  # which is invalid: a use before the definition
            if effects is not PURE and not (
                there.code is here.code
                and here.at < there.at <= here.at + _LONGEST_WAIT
                and not self.conflicts(effects, here.code[here.at + 1 : there.at])
            ):
                return False
        return True
