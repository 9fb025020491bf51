"""Declaring a function's variables and named values, each in a scope that encloses its uses."""

from bisect import bisect_left
from collections.abc import Container, Mapping, Sequence

from spvdiff.lift.inlining import LARGEST_TREE, LiftContext
from spvdiff.lift.leaves import initializer_ids
from spvdiff.lift.nodes import Node, Op, Statement, assignment, keyword
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.opcodes import VARIABLES


def with_declarations(
    context: LiftContext,
    body: list[Statement],
    variables: Sequence[Instruction],
    used_elsewhere: Container[int],
) -> list[Statement]:
    """Adds the declarations of a function's variables and named values to its body.

    A name is declared by its first assignment, if all its uses are in the scope of that.

    Otherwise a variable is declared at the top, since it may keep its value round a loop. A value
    is declared just before the outermost construct that it is used outside of.
    """
    own = {context.symbol(variable.result): variable for variable in variables}
    definitions = context.leaves.module.definitions
    values = {s: definitions[id_] for s, id_ in context.assigned.items() if id_ in definitions}
    values = {s: i for s, i in values.items() if i.result not in context.temporaries}
    mentions = [statement.node.symbols() for statement in body]
    last = {symbol: n for n, symbols in enumerate(mentions) for symbol in symbols}
    ends = _scope_ends(body)
    undeclared = last.keys() & (own.keys() | values.keys())
    inline: set[int] = set()
    before: dict[int, list[Statement]] = {}
    starts: list[int] = []  # of the constructs around a statement, from the outermost
    for n, statement in enumerate(body):
        for symbol in sorted(undeclared.intersection(mentions[n])):
            undeclared.remove(symbol)
            definition = own.get(symbol) or values[symbol]
            is_first = statement.target == symbol and mentions[n].count(symbol) == 1
            is_enclosed = is_first and last[symbol] < ends[n]
            if symbol in own:
                is_enclosed &= len(definition.ids) == 1 and definition.result not in used_elsewhere
            if is_enclosed and statement.node.children[0].op is Op.NAME:
                _declare(context, statement, definition, is_variable=symbol in own)
                inline.add(symbol)
            elif symbol not in own:
                at = n
                if last[symbol] >= ends[n]:  # the innermost start whose own arm lasts long enough
                    at = starts[bisect_left(starts, -last[symbol], key=lambda s: -ends[s]) - 1]
                head = _head(context, definition, symbol)
                before.setdefault(at, []).append(Statement("simple", head, (Op.LOCAL, definition)))
        if statement.kind == "open":
            starts.append(n)
        elif statement.kind == "close" and starts:
            starts.pop()
    statements = []
    for symbol, variable in own.items():
        if variable.result in context.inlined:
            context.silent += context.with_annotations([variable])
        elif symbol not in inline:
            statements.append(_declaration(context, variable))
    for n, statement in enumerate(body):
        statements += before.get(n, ())
        if statement.node.op is Op.FOR:
            _take_initializer(statements, statement, last, ends[n + 1])
        statements.append(statement)
    return statements


def _scope_ends(body: Sequence[Statement]) -> list[int]:
    """For each statement, the index of the one that ends its arm. That one ends its own too."""
    ends = [len(body)] * len(body)
    arms: list[list[int]] = [[]]
    for n, statement in enumerate(body):
        arms[-1].append(n)
        is_case = statement.node.op is Op.CASE
        if (is_case or statement.kind in ("close", "reopen")) and len(arms) > 1:
            for inside in arms.pop():
                ends[inside] = n
        if is_case or statement.kind in ("open", "reopen"):
            arms.append([])
    return ends


def _declare(
    context: LiftContext, statement: Statement, definition: Instruction, *, is_variable: bool
) -> None:
    if is_variable:
        statement.instructions = [*context.with_annotations([definition]), *statement.instructions]
    head = _head(context, definition, statement.target)
    statement.node = statement.node.replace((head, statement.node.children[1]))


def _head(context: LiftContext, definition: Instruction, symbol: int) -> Node:
    """The type and the name. A value's decorations are on its expression, unless it is a phi."""
    leaves, name = context.leaves, definition.form.name
    type_, storage = leaves.module.type_of(definition.result), []
    if is_variable := name in VARIABLES:
        type_ = leaves.types.held_by(definition) or type_
        storage = [keyword(word) for word in definition.literals if word != "Function"]
        if name != "OpVariable":
            storage.append(keyword("untyped"))
    attributes = leaves.attributes(definition.result) if is_variable or name == "OpPhi" else ()
    stated = leaves.type(type_) if type_ else keyword("auto")
    children = *storage, stated, leaves.declared_name(symbol)
    return Node(Op.LOCAL, children, type_, attributes=attributes)


def _declaration(context: LiftContext, variable: Instruction) -> Statement:
    """The statement that declares a variable.

    An initializer takes effect once, on entry, wherever the variable is first used.
    """
    node = _head(context, variable, context.symbol(variable.result))
    initial = [context.by_name(id_) for id_ in initializer_ids(variable)]
    if initial:
        node = assignment(node, Node(Op.INITIAL, [expression.value for expression in initial]))
    signature = tuple(expression.signature for expression in initial) or None
    return Statement("simple", node, variable, context.with_annotations([variable]), signature)


def _take_initializer(
    before: list[Statement], loop: Statement, last: Mapping[int, int], end: int
) -> None:
    """Turns `i = 0; for (; i < 4; i++)` into `for (i = 0; i < 4; i++)`, if the test uses `i`.

    It takes the last statement, or a constant among the copies to phis, which have no order.
    """
    _, test, *steps = loop.node.children
    tested, passed = test.symbols(), set[int]()
    for at in reversed(range(len(before))):
        start = before[at]
        is_copy = isinstance(start.anchor, tuple) and start.kind == "simple"
        if start.kind == "simple" and start.target in tested:
            target, value = start.node.children
            is_free = is_copy and value.op is Op.CONSTANT and start.target not in passed
            is_scoped = target.op is not Op.LOCAL or last[start.target] <= end
            fits = start.node.size + loop.node.size <= LARGEST_TREE + len(loop.node.children)
            if (is_free or at == len(before) - 1) and is_scoped and fits:
                loop.node = loop.node.replace([before.pop(at).node, test, *steps])
                loop.instructions = [*start.instructions, *loop.instructions]
                loop.signature = start.signature, loop.signature
            return
        if not is_copy:
            return
        passed.update(start.node.symbols())
