"""Folding straight-line code into statements, by putting each value where it is used.

A value is inlined if it has one use, in the same arm, and its effects conflict with nothing in
between. A path, such as `lights[i].color`, may be repeated at several uses. Any other value gets a
name. So if two orders of instructions give equal statements, the effects allow the move.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from spvdiff.analysis.effects import PURE, EffectModel, Effects
from spvdiff.lift.expressions import ExpressionBuilder, Operands
from spvdiff.lift.leaves import Leaves
from spvdiff.lift.nodes import Expression, Node, Op, Statement, StatementKind, assignment
from spvdiff.lift.plan import Decisions, InliningPlan
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.opcodes import TYPED_ACCESS_CHAINS

# In nodes.
LARGEST_TREE = 28  # beyond this, an expression is broken with temporaries
_NOT_WORTH_A_NAME = 5
_LARGEST_REPEATED = 12
_DEEPEST_TREE = 8
_MOST_WAITING = 128
PATH_OPCODES = TYPED_ACCESS_CHAINS | {"OpLoad", "OpCompositeExtract"}


class LiftContext:
    """The state of one pass over one side of a function."""

    def __init__(
        self, leaves: Leaves, model: EffectModel, decisions: Decisions, plan: InliningPlan
    ) -> None:
        self.leaves = leaves
        self.model = model
        self.decisions = decisions
        self.uses, self.idioms, self.absorbed, self.temporaries, self.ternaries = plan
        self.builder = ExpressionBuilder(leaves)
        self.invariant: dict[int, Expression] = {}  # paths that mean the same wherever they stand
        self.inlined: set[int] = set()
        self.collapsed: set[int] = set()
        self.assigned: dict[int, int] = {}  # each symbol that holds a value, with one such id
        self.silent: list[Instruction] = []  # what has no statement of its own
        self._names: dict[int, Expression] = {}

    def symbol(self, id_: int) -> int:
        return self.decisions.symbols.get(id_) or self.leaves.symbol(id_)

    def by_name(self, id_: int) -> Expression:
        if id_ not in self._names:
            self._names[id_] = self._named(id_)
        return self._names[id_]

    def used_outside_block(self, id_: int) -> Expression:
        """The expression for a use of an id at which its definition cannot be inlined."""
        if id_ in self.invariant and id_ not in self.decisions.named:
            return self.invariant[id_]
        return self.by_name(id_)

    def assignment(self, id_: int, value: Expression, anchor: Hashable) -> Statement:
        """The statement that gives an id its value."""
        symbol = self.symbol(id_)
        self.assigned.setdefault(symbol, id_)
        node = assignment(Node(Op.NAME, (), value.value.type, symbol), value.value)
        signature = symbol, value.signature
        return Statement(
            "simple", node, anchor, value.instructions, signature, target=symbol, expression=value
        )

    def key(self, instruction: Instruction, *, with_operation: bool = True) -> Hashable:
        """A key for everything about an instruction except its operands."""
        leaves, form = self.leaves, instruction.form
        if instruction in leaves.space.doubtful:
            return instruction
        type_ = leaves.expression(instruction.ids[0]).signature if form.has_type else None
        operation = form.key if with_operation else None
        if instruction.result not in leaves.decorations:
            return operation, type_
        return operation, type_, *(node.key for node in leaves.attributes(instruction.result))

    def with_annotations(self, instructions: Iterable[Instruction]) -> list[Instruction]:
        annotations = self.leaves.annotations
        return [i for own in instructions for i in (own, *annotations.get(own.result, ()))]

    def _named(self, id_: int) -> Expression:
        leaves = self.leaves
        definition = leaves.module.definitions.get(id_)
        if not definition or leaves.is_global(definition):
            return leaves.expression(id_)
        expression = leaves.named(id_, self.symbol(id_), is_place=leaves.is_place(definition))
        if id_ in self.decisions.coalesced:
            expression.variables = frozenset((self.symbol(id_),))
            expression.keeps_variables = True
        else:
            self.decisions.named.add(id_)
        return expression


class _PendingValue(NamedTuple):
    """A statement that is not written yet, since its value may be inlined."""

    id: int
    expression: Expression
    anchor: Instruction


class Arm:
    """The statements of one arm. Values wait here until they are used, or can wait no longer."""

    def __init__(self, context: LiftContext) -> None:
        self._context = context
        self._slots: list[Statement | _PendingValue | None] = []
        self._waiting: dict[int, tuple[int, Expression]] = {}  # each value with its slot
        self._uses_left: dict[int, int] = {}
        self._paths: set[int] = set()

    def finish(self) -> list[Statement]:
        return [s if isinstance(s, Statement) else self._written(s) for s in self._slots if s]

    def emit(self, statement: Statement) -> None:
        """Adds control flow, past which nothing is inlined."""
        self._waiting.clear()
        self._slots.append(statement)

    def add(self, instruction: Instruction) -> None:
        context, form, ids = self._context, instruction.form, instruction.ids
        if instruction in context.absorbed:
            return
        is_store = form.name == "OpStore" and instruction not in context.idioms
        is_store = is_store and not form.unknown and instruction not in context.decisions.explicit
        if is_store and len(form.parts) == 2 and ids[0] in context.temporaries:
            self.define(ids[0], self.forward(ids[1], [instruction], form.key), instruction)
            return
        expression = self._evaluate(instruction)
        is_void = form.has_type and context.leaves.types.is_void(ids[0])
        if instruction.result and (not is_void or context.uses[instruction.result]):
            self.define(instruction.result, expression, instruction)
            return
        kind: StatementKind = "jump" if form.category == "Control-Flow" else "simple"
        statement = Statement(
            kind, expression.node, instruction, expression.instructions, expression.signature
        )
        if is_store:
            statement.target, statement.value = context.symbol(ids[0]), ids[1]
        elif form.key == "OpReturn":  # the same as a jump to one
            statement.signature = None
        self._slots.append(statement)

    def define(self, id_: int, expression: Expression, anchor: Instruction) -> None:
        """Lets a value wait for its uses, or gives it a statement."""
        context = self._context
        decisions, is_temporary = context.decisions, id_ in context.temporaries
        uses = 1 if is_temporary else context.uses[id_]
        if id_ in decisions.coalesced:
            self._overwrite(context.symbol(id_))
            self._slots.append(_PendingValue(id_, expression, anchor))
            return
        needs_name = uses == 0 or id_ in decisions.named
        if is_temporary:
            self._stop_conflicting(Effects(writes=frozenset((id_,))))
        elif uses > 1 or expression.is_path:
            may_repeat = self._may_repeat(expression, uses)  # which also records a path
            needs_name = needs_name or (uses != 1 and not may_repeat)
        is_fixed = not expression.variables or (expression.is_place and expression.keeps_variables)
        if needs_name:
            decisions.named.add(id_)
        elif expression.is_path and expression.effects is PURE and is_fixed and not is_temporary:
            context.invariant[id_] = expression
            return
        else:
            if len(self._waiting) > _MOST_WAITING:
                del self._waiting[next(iter(self._waiting))]
            self._waiting[id_], self._uses_left[id_] = (len(self._slots), expression), uses
        self._slots.append(_PendingValue(id_, expression, anchor))

    def assign(self, statement: Statement) -> None:
        """Adds an assignment to the variable of a phi."""
        self._overwrite(statement.target)
        self._slots.append(statement)

    def forward(self, id_: int, instructions: Sequence[Instruction], key: Hashable) -> Expression:
        """The value of one operand, for instructions that only pass it on or test it."""
        return self.combine(
            [id_], lambda operands: operands[id_].value, instructions, key, computes=False
        )

    def combine(
        self,
        ids: Sequence[int],
        build: Callable[[Operands], Node],
        instructions: Sequence[Instruction],
        key: Hashable,
        *,
        parts: Sequence[Expression] = (),
        computes: bool = True,
    ) -> Expression:
        """An expression from these operands, which are inlined as long as the tree stays small.

        `parts` are expressions of other arms that are in it too.
        """
        context = self._context
        operands = {id_: self._resolve(id_) for id_ in ids}
        node = build(operands)
        if too_large := _to_name(node, operands, computes=computes):
            self._name(too_large)
            operands = {id_: self._resolve(id_) for id_ in ids}
            node = build(operands)
        signatures = [operands[id_].signature for id_ in ids] + [p.signature for p in parts]
        result = Expression(node, context.leaves.intern(key, *signatures))
        covered: list[Instruction] = []
        result.keeps_variables = True
        for part in (*operands.values(), *parts):
            covered += part.instructions
            result.is_path &= part.is_path
            result.depth = max(result.depth, part.depth)
            result.effects |= part.effects
            if part.variables:
                result.variables |= part.variables
                result.keeps_variables &= part.keeps_variables
        result.instructions = covered + context.with_annotations(instructions)
        if computes:
            result.depth += 1
        for id_ in ids:
            if operands[id_].instructions:
                self._use(id_)
        for part in parts:
            self._stop_conflicting(part.effects)
        return result

    def _evaluate(self, instruction: Instruction) -> Expression:
        context, form = self._context, instruction.form
        idiom = context.idioms.get(instruction)
        ids = idiom.operands if idiom else instruction.arguments
        explicit = instruction in context.decisions.explicit
        is_place = False
        if form.name in TYPED_ACCESS_CHAINS and context.uses[instruction.result] > 1:
            self._name([id_ for id_ in ids if not _is_harmless_twice(self._resolve(id_))])

        def build(operands: Operands) -> Node:
            nonlocal is_place
            if form.name == "OpLoad" and ids[0] in context.temporaries and ids[0] in self._waiting:
                return operands[ids[0]].node
            node, is_place = context.builder.build(instruction, idiom, operands, explicit=explicit)
            return node

        own = [*idiom.absorbed, instruction] if idiom else [instruction]
        is_path = form.name in PATH_OPCODES or bool(idiom and idiom.form == "swizzle")
        key = tuple(map(context.key, own))
        result = self.combine(ids, build, own, key, computes=not is_path and form.has_result)
        result.is_place = is_place
        result.keeps_variables &= is_place
        result.is_path &= is_path
        if form.has_type:
            type_ = instruction.ids[0]
            result.other_type = type_ if is_place else context.leaves.types.pointee(type_)
        effects = PURE
        for each in own:
            effects |= context.model.of(each)
        if gone := context.inlined.intersection(context.temporaries.intersection(ids)):
            effects = Effects(effects.reads - gone, effects.writes - gone, effects.traits)
        if any(effects):
            self._stop_conflicting(effects)
            result.effects |= effects
        return result

    def _may_repeat(self, expression: Expression, uses: int) -> bool:
        """Whether it may stand at each of its uses."""
        # Two loads of one place in a row must not read as one load that is used twice.
        is_second = expression.signature in self._paths
        self._paths.add(expression.signature)
        edited = self._context.decisions.edited
        if uses > 2 and any(i.result in edited for i in expression.instructions):
            return False  # one edit, so one line
        if expression.effects.is_observable:
            return False
        if expression.is_place:  # such as `a[i + 1]`, which `+=` both loads and stores
            return expression.is_path or uses == 2
        return expression.is_path and expression.node.size <= _LARGEST_REPEATED and not is_second

    def _resolve(self, id_: int) -> Expression:
        if id_ in self._waiting and id_ not in self._context.decisions.named:
            return self._waiting[id_][1]
        return self._context.used_outside_block(id_)

    def _name(self, ids: Iterable[int]) -> None:
        for id_ in ids:
            self._waiting.pop(id_, None)
            self._context.decisions.named.add(id_)

    def _use(self, id_: int) -> None:
        self._context.inlined.add(id_)
        if id_ in self._waiting:
            self._uses_left[id_] -= 1
            if self._uses_left[id_] <= 0:
                self._slots[self._waiting.pop(id_)[0]] = None

    def _stop_conflicting(self, effects: Effects) -> None:
        """Stops the waiting values whose effects conflict with these from being inlined."""
        conflict = self._context.model.conflict
        for id_, (_, expression) in list(self._waiting.items()):
            if conflict(expression.effects, effects):
                del self._waiting[id_]

    def _overwrite(self, variable: int) -> None:
        """Keeps the values that read a phi's variable before an assignment to it."""
        for id_, (_, expression) in list(self._waiting.items()):
            if variable in expression.variables:
                del self._waiting[id_]

    def _written(self, value: _PendingValue) -> Statement:
        context = self._context
        # The stores to a temporary may yet become the arms of a `?:`.
        if value.id not in context.temporaries and value.id not in context.decisions.coalesced:
            context.decisions.named.add(value.id)
        statement = context.assignment(*value)
        statement.value = value.id
        return statement


def _is_harmless_twice(expression: Expression) -> bool:
    """Whether it can stand in two places without seeming to do something twice."""
    has_call = not expression.is_path and any(n.op is Op.CALL for n in expression.node.walk())
    return not (has_call or expression.effects.is_observable)


def _to_name(node: Node, operands: Operands, *, computes: bool) -> list[int]:
    """The operands that must get a name, for the tree to be small and shallow enough."""
    to_name = [id_ for id_, e in operands.items() if computes and e.depth >= _DEEPEST_TREE]
    excess = node.size - LARGEST_TREE - sum(operands[id_].node.size for id_ in to_name)
    if excess <= 0:
        return to_name
    sizes = {
        id_: e.node.size
        for id_, e in operands.items()
        if e.instructions and id_ not in to_name and (not e.is_place or e.node.size > LARGEST_TREE)
    }
    for id_ in sorted(sizes, key=sizes.__getitem__, reverse=True):
        # A temporary that holds nearly all of an assignment would make a line just as long.
        is_all = node.op is Op.ASSIGN and node.size - sizes[id_] <= _NOT_WORTH_A_NAME
        if excess <= 0 or sizes[id_] <= _NOT_WORTH_A_NAME or is_all:
            break
        to_name.append(id_)
        excess -= sizes[id_] - 1
    return to_name
