"""Nested constructs as statements: `if`, `?:`, `&&`, `||`, `switch` and the loops.

Each arm is written by a generator of its own, and these are kept on a stack, so that no depth of
nesting overflows Python's.
"""

from collections import Counter
from collections.abc import Callable, Generator, Hashable, Sequence

from spvdiff.analysis.cfg import JumpKind
from spvdiff.analysis.constructs import (
    Constructs,
    Copies,
    Element,
    If,
    Jump,
    Label,
    Loop,
    Switch,
    is_single_pass,
)
from spvdiff.lift.expressions import Operands
from spvdiff.lift.inlining import LARGEST_TREE, Arm, LiftContext
from spvdiff.lift.nodes import (
    EMPTY,
    Expression,
    Node,
    Op,
    Statement,
    StatementKind,
    assignment,
    keyword,
    literal,
)
from spvdiff.spirv.instruction import Instruction, Literal

_ROOM_FOR_A_TEST = 4  # nodes
_MOST_STEPS = 3  # statements in the head of a `for`

_Writing = Generator[Sequence[Element], list[Statement], list[Statement]]
_Arms = Generator[Sequence[Element], list[Statement], None]


class ConstructWriter:
    """Writes nested constructs as statements.

    `may_hoist` says whether a phi's variable is free to be assigned at the end of a block.
    """

    def __init__(
        self, context: LiftContext, constructs: Constructs, may_hoist: Callable[[int, int], bool]
    ) -> None:
        self._context = context
        self._leaves = context.leaves
        self._constructs = constructs
        self._may_hoist = may_hoist

    def write(self) -> list[Statement]:
        stack = [self._arm(self._constructs.elements)]
        written = None
        while stack:
            try:
                arm = next(stack[-1]) if written is None else stack[-1].send(written)
                stack.append(self._arm(arm))
                written = None
            except StopIteration as done:
                stack.pop()
                written = done.value
        return written or []

    def _arm(self, elements: Sequence[Element]) -> _Writing:
        arm = Arm(self._context)
        for element in elements:
            match element:
                case Instruction():
                    arm.add(element)
                case Copies():
                    self._copy(arm, element)
                case If():
                    yield from self._if(arm, element)
                case Loop():
                    yield from self._loop(arm, element)
                case Switch():
                    yield from self._switch(arm, element)
                case Jump():
                    arm.emit(self._jump(element))
                case Label(instruction):
                    node = Node(Op.LABEL, [self._leaves.name(instruction.result)])
                    arm.emit(Statement("label", node, instruction, [instruction]))
                case None:
                    arm.emit(Statement("gap", Node(Op.GAP), None))
        return arm.finish()

    def _jump(self, jump: Jump) -> Statement:
        kind, target, branch = jump
        children = []
        if kind is JumpKind.GOTO:
            children = [self._leaves.name(target)]
        elif kind is JumpKind.GOTO_CASE:
            children = [_case_value(self._constructs.cases[target])]
        node = Node("OpReturn") if kind is JumpKind.RETURN else Node(Op.JUMP, children, value=kind)
        own = [branch] if branch.form.name == "OpBranch" else []
        return Statement("jump", node, (kind, branch), own)

    def _copy(self, arm: Arm, copies: Copies) -> None:
        """Assigns to the phis. A copy that reads a variable goes before the one that assigns it."""
        context = self._context
        left: dict[int, Statement] = {}
        for phi, value in copies.values:
            if context.symbol(value) == context.symbol(phi.result):
                context.silent += context.with_annotations([phi])
                continue
            key = context.key(phi, with_operation=False)
            copy = context.assignment(
                phi.result, arm.forward(value, [phi], key), (phi, copies.source)
            )
            left[copy.target] = copy
        reads = {v: set(s.node.children[1].symbols()) - {v} for v, s in left.items()}
        readers = Counter(symbol for symbols in reads.values() for symbol in symbols)
        ready = [variable for variable in left if not readers[variable]]
        for variable in ready:
            arm.assign(left.pop(variable))
            readers.subtract(reads[variable])
            ready += sorted(read for read in reads[variable] if read in left and not readers[read])
        if cycle := list(left.values()):
            sides = (Node(Op.TUPLE, [s.node.children[n] for s in cycle]) for n in (0, 1))
            covered = [i for statement in cycle for i in statement.instructions]
            signature = tuple(statement.signature for statement in cycle)
            arm.emit(Statement("simple", assignment(*sides), copies.source, covered, signature))

    def _if(self, arm: Arm, construct: If) -> _Arms:
        header, _, merge, arms = construct
        hoisted = [self._hoistable(elements, header) if merge else None for elements in arms]
        if all(hoisted):
            hoisted = [None, None]
        written = []
        for elements, copies in zip(arms, hoisted, strict=True):
            written.append([] if copies or not elements else (yield elements))
        if merge and self._collapse(arm, construct, merge, written, hoisted):
            return
        for copies in filter(None, hoisted):
            self._copy(arm, copies)
        arm.emit(self._if_statement(arm, construct, *written))

    def _hoistable(self, elements: Sequence[Element], header: int) -> Copies | None:
        """The copies that are all of an arm, if they can go before the `if` and spare an `else`.

        That overwrites their variables for the other arm too, so it must not need them.
        """
        symbol = self._context.symbol
        match elements:
            case [Copies(_, values) as copies]:
                assigned = (
                    phi.result for phi, value in values if symbol(value) != symbol(phi.result)
                )
                if all(self._may_hoist(phi, header) for phi in assigned):
                    return copies
        return None

    def _if_statement(
        self, arm: Arm, construct: If, true: list[Statement], false: list[Statement]
    ) -> Statement:
        _, branch, merge, _ = construct
        own = [merge, branch] if merge else [branch]
        test, attributes = _test(arm, branch, own), _controls(own)
        op = Op.UNLESS if false and not true else Op.IF
        kind: StatementKind = "open"
        children, covered, signature = [test.node], list(test.instructions), None
        match true + false:
            case [Statement(kind="jump", expression=None) as only] if (
                only.node.op != "OpReturnValue" and not only.node.attributes
            ):
                is_test = op is Op.UNLESS and only.node.value is JumpKind.BREAK and not attributes
                kind, signature = "exit test" if is_test else "jump", only.signature
                children.append(only.node)
                covered += only.instructions
        node = Node(op, children, attributes=attributes)
        head = Statement(kind, node, branch, covered, (test.signature, signature), expression=test)
        if kind != "open":
            return head
        if not (true and false):
            head.rest = [*true, *false, _closing(branch)]
        elif len(false) == 1 and false[0].kind == "open" and false[0].node.op in (Op.IF, Op.UNLESS):
            false[0].kind, false[0].node = "reopen", Node(Op.ELSE, [false[0].node])
            head.rest = true + false
        else:
            otherwise = Statement("reopen", Node(Op.ELSE), (Op.ELSE, branch))
            head.rest = [*true, otherwise, *false, _closing(branch)]
        return head

    def _collapse(
        self,
        arm: Arm,
        construct: If,
        merge: Instruction,
        written: list[list[Statement]],
        hoisted: list[Copies | None],
    ) -> bool:
        """Writes `c ? a : b`, `a && b` or `a || b`, if each arm only assigns one variable."""
        context, branch = self._context, construct.branch
        ternary = context.ternaries.get(merge)
        if not ternary:
            return False
        result, decisions = ternary.result, context.decisions
        lone = [
            body[0] for body in written if len(body) == 1 and body[0].target and body[0].expression
        ]
        direct = [copies.values[0] for copies in hoisted if copies and len(copies.values) == 1]
        own = [merge, branch, *(phi for phi, _ in direct)]
        values = [body[0].expression if body else None for body in written]
        parts = [value for value in values if value]
        if (
            len(lone) + len(direct) != 2
            or any(statement.target != context.symbol(result) for statement in lone)
            or sum(part.node.size for part in parts) > LARGEST_TREE - _ROOM_FOR_A_TEST
            or _controls(own[:2])
            or result in decisions.branching
            or not decisions.explicit.isdisjoint(own)
        ):
            decisions.branching.add(result)
            return False
        short_circuit = ternary.short_circuit if direct else None
        condition = short_circuit.operand if short_circuit else branch.ids[0]
        if short_circuit:
            own += short_circuit.absorbed
        else:
            parts = [value or context.used_outside_block(direct[0][1]) for value in values]

        def build(operands: Operands) -> Node:
            children = [operands[condition].value, *(part.value for part in parts)]
            return Node(
                short_circuit.op if short_circuit else Op.CHOICE, children, children[1].type
            )

        key = tuple(instruction.form.name for instruction in own)
        expression = arm.combine([condition], build, own, key, parts=parts)
        expression.is_path = False
        context.collapsed.add(result)
        arm.define(result, expression, branch)
        return True

    def _loop(self, arm: Arm, loop: Loop) -> _Arms:
        merge, arms = loop
        body = yield arms[0]
        steps = yield arms[1]
        test = body.pop(0) if body and body[0].kind == "exit test" else None
        condition, used = (test.node.children[0], [test]) if test else (EMPTY, [])
        if merge.ids[1] not in self._constructs.continued:
            # Nothing skips the end of the body, so only what steps the loop need be set apart.
            tested = condition.symbols()
            at = len(steps)
            if steps and steps[-1].kind == "exit test" and not test:
                at -= 1
            while at and steps[at - 1].kind == "simple" and steps[at - 1].target in tested:
                at -= 1
            body, steps = body + steps[:at], steps[at:]
        end = _closing(merge)
        is_short = sum(s.node.size for s in (*steps, *used)) <= LARGEST_TREE
        if 0 < len(steps) <= _MOST_STEPS and is_short and all(s.kind == "simple" for s in steps):
            node = Node(Op.FOR, [EMPTY, condition, *(step.node for step in steps)])
            used, steps = used + steps, []
        elif not test and len(steps) == 1 and steps[0].kind == "exit test":
            node, end = Node(Op.DO), steps.pop()
            end.kind, end.node = "close", Node(Op.DO_WHILE, end.node.children[:1])
        else:
            node = Node(Op.WHILE, [condition])
        if steps:
            body.append(Statement("open", Node(Op.CONTINUING), (Op.CONTINUING, merge)))
            body[-1].rest = [*steps, _closing((merge,))]
        covered = [merge, *(i for statement in used for i in statement.instructions)]
        signature = merge.form.key, *(statement.signature for statement in used)
        head = Statement(
            "open", node.with_attributes(_controls([merge])), merge, covered, signature
        )
        head.rest = [*body, end]
        arm.emit(head)

    def _switch(self, arm: Arm, switch: Switch) -> _Arms:
        branch, merge, cases, arms = switch
        own = [merge, branch] if merge else [branch]
        is_once = merge and cases and is_single_pass(branch, self._leaves.module.constants)
        body: list[Statement] = []
        for values, elements in zip(cases, arms, strict=True):
            if not is_once:
                node = Node(Op.CASE, list(map(_case_value, values)))
                body.append(Statement("label", node, (branch, values[0]), [branch]))
            body += yield elements
        test = _test(arm, branch, own)
        node = Node(Op.ONCE) if is_once else Node(Op.SWITCH, [test.node])
        node = node.with_attributes(_controls(own[:-1]))
        head = Statement("open", node, branch, test.instructions, test.signature)
        head.rest = [*body, _closing(branch)]
        arm.emit(head)


def _test(arm: Arm, branch: Instruction, own: Sequence[Instruction]) -> Expression:
    """The first operand of a branch. Its targets show in the nesting of the statements."""
    key = tuple(i.form.name if i.form.name == "OpSwitch" else i.form.key for i in own)
    return arm.forward(branch.ids[0], own, key)


def _controls(instructions: Sequence[Instruction]) -> list[Node]:
    """Selection and loop controls, and branch weights, as attributes."""
    attributes = []
    for form in (instruction.form for instruction in instructions):
        stated = [literal(part) for part in form.parts if isinstance(part, Literal)]
        if stated and stated[0].value != "None":
            name = stated.pop(0).value if stated[0].op is Op.KEYWORD else "weights"
            attributes.append(Node(Op.ATTRIBUTE, stated, value=name))
    return attributes


def _case_value(value: Literal | None) -> Node:
    return literal(value) if value else keyword("default")


def _closing(anchor: Hashable) -> Statement:
    return Statement("close", Node(Op.END), (Op.END, anchor))
