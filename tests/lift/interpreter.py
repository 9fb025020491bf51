"""Runs the statement trees of an integer program, as a reader of C would understand them.

It keeps C's scopes, so a name that is used outside of its scope is a `KeyError`.
"""

import operator
from collections import ChainMap

from spvdiff.analysis.cfg import JumpKind
from spvdiff.lift.nodes import Op
from spvdiff.spirv.constants import Number

MASK = 2**32 - 1
OPERATIONS = {
    "OpIAdd": operator.add,
    "OpISub": operator.sub,
    "OpIMul": operator.mul,
    "OpSNegate": operator.neg,
    "OpNot": operator.invert,
    "OpBitwiseAnd": operator.and_,
    "OpBitwiseOr": operator.or_,
    "OpBitwiseXor": operator.xor,
    "OpLogicalAnd": operator.and_,
    "OpLogicalOr": operator.or_,
    "OpLogicalNot": operator.not_,
    "OpIEqual": operator.eq,
    "OpINotEqual": operator.ne,
    "OpULessThan": operator.lt,
    "OpUGreaterThanEqual": operator.ge,
    "OpSelect": lambda test, true, false: true if test else false,
    "OpCopyObject": lambda value: value,
    "OpUndef": lambda: None,
}


class Leaving(Exception):
    def __init__(self, kind, value=None):
        self.kind, self.value = kind, value


def nested(statements):
    """Each statement as a pair: its node, and the arms that it opens, each with its heading."""
    arms, constructs = [[]], []
    for statement in statements:
        if statement.kind in ("reopen", "close"):
            arms.pop()
        if statement.kind == "open":
            constructs.append([])
            arms[-1].append((statement.node, constructs[-1]))
        if statement.kind in ("open", "reopen"):
            arms.append([])
            constructs[-1].append((statement.node, arms[-1]))
        elif statement.kind == "close":
            constructs.pop().append((statement.node, []))
        else:
            arms[-1].append((statement.node, []))
    return arms[0]


class Interpreter:
    """`order` is `list` or `reversed`: the order of operands must not matter."""

    def __init__(self, module, functions, buffer, order):
        self.module, self.order = module, order
        self.functions = {id_: nested(statements)[0] for id_, statements in functions.items()}
        self.globals = {
            i.result: [[buffer] if i.literals == ["Uniform"] else None]
            for i in module.globals
            if i.form.name == "OpVariable"
        }

    def call(self, id_, arguments):
        head, [(_, body), _] = self.functions[id_]
        scope = ChainMap({}, self.globals)
        for parameter, value in zip(head.children[2:], arguments, strict=True):
            is_pointer = isinstance(value, tuple)
            scope[parameter.children[-1].value] = value[0] if is_pointer else [value]
        try:
            self.block(body, scope)
        except Leaving as left:
            assert left.kind is JumpKind.RETURN
            return left.value
        return None

    def block(self, statements, scope, start=0):
        scope, at = scope.new_child(), start
        labels = {
            node.children[0].value: n
            for n, (node, _) in enumerate(statements)
            if node.op is Op.LABEL
        }
        while at < len(statements):
            try:
                self.statement(*statements[at], scope)
                at += 1
            except Leaving as left:
                if left.kind is not JumpKind.GOTO or left.value not in labels:
                    raise
                at = labels[left.value]

    def statement(self, node, arms, scope):
        if node.op in (Op.IF, Op.UNLESS) and not arms:
            if self.holds(node, scope):
                self.statement(node.children[1], [], scope)
        elif node.op in (Op.IF, Op.UNLESS):
            for head, body in arms[:-1]:
                test = head.children[0] if head.op is Op.ELSE and head.children else head
                if test.op is Op.ELSE or self.holds(test, scope):
                    return self.block(body, scope)
        elif node.op in (Op.FOR, Op.WHILE, Op.DO):
            self.loop(node, arms, scope.new_child())
        elif node.op in (Op.SWITCH, Op.ONCE):
            self.switch(node, arms[0][1], scope)
        elif node.op is Op.JUMP:
            raise Leaving(node.value, node.children[0].value if node.children else None)
        elif node.op in ("OpReturn", "OpReturnValue"):
            raise Leaving(JumpKind.RETURN, *(self.value(n, scope) for n in node.children))
        elif node.op is Op.LOCAL:
            self.place(node, scope)
        elif node.op not in (Op.CASE, Op.LABEL, Op.EMPTY):
            self.value(node, scope)
        return None

    def holds(self, node, scope):
        return bool(self.value(node.children[0], scope)) == (node.op is Op.IF)

    def loop(self, node, arms, scope):
        (_, body), (end, _) = arms
        start, test, *steps = (
            node.children if node.op is Op.FOR else (None, *node.children, None)[:2]
        )
        continuing = body[-1][1][0][1] if body and body[-1][0].op is Op.CONTINUING else None
        if start:
            self.statement(start, [], scope)
        while not test or test.op is Op.EMPTY or self.value(test, scope):
            inside = scope.new_child()
            try:
                try:
                    for statement in body[:-1] if continuing else body:
                        self.statement(*statement, inside)
                except Leaving as left:
                    if left.kind is not JumpKind.CONTINUE:
                        raise
                self.block(continuing or [], inside)
            except Leaving as left:
                if left.kind in (JumpKind.BREAK, JumpKind.BREAK_LOOP):
                    return
                raise
            for step in steps:
                self.value(step, scope)
            if end.op is Op.DO_WHILE and not self.value(end.children[0], scope):
                return

    def switch(self, node, body, scope):
        cases = {
            getattr(label.value, "value", label.value): n
            for n, (case, _) in enumerate(body)
            for label in (case.children if case.op is Op.CASE else ())
        }
        at = 0
        if node.op is Op.SWITCH:
            at = cases.get(self.value(node.children[0], scope), cases.get("default", len(body)))
        while True:
            try:
                return self.block(body, scope, at)
            except Leaving as left:
                if left.kind is JumpKind.BREAK:
                    return None
                if left.kind is not JumpKind.GOTO_CASE:
                    raise
                at = cases[getattr(left.value, "value", left.value)]

    def place(self, node, scope):
        """A list, and an index into it."""
        if node.op is Op.LOCAL:
            scope[node.children[-1].value] = [None]
            return scope[node.children[-1].value], 0
        if node.op is Op.NAME:
            return scope[node.value], 0
        if node.op is Op.DEREFERENCE:
            return self.value(node.children[0], scope)
        base, step = node.children
        index = step.value[1] if node.op is Op.MEMBER else self.value(step, scope)
        return self.value(base, scope), index

    def value(self, node, scope):
        children = node.children
        if node.op is Op.CONSTANT:
            constant = self.module.constants[node.value]
            return constant.bits if isinstance(constant, Number) else 0
        if node.op in (Op.NAME, Op.MEMBER, Op.ELEMENT, Op.DEREFERENCE):
            holder, index = self.place(node, scope)
            return holder[index]
        if node.op is Op.ADDRESS:
            return self.place(children[0], scope)
        if node.op is Op.ASSIGN:
            sides = [n.children if n.op is Op.TUPLE else [n] for n in children]
            values = [self.value(n, scope) for n in sides[1]]
            for target, value in zip(sides[0], values, strict=True):
                holder, index = self.place(target, scope)
                holder[index] = value
            return None
        if node.op is Op.CHOICE:
            return self.value(children[1 if self.value(children[0], scope) else 2], scope)
        if node.op in (Op.AND, Op.OR):
            first = self.value(children[0], scope)
            return self.value(children[1], scope) if bool(first) == (node.op is Op.AND) else first
        operands = children[1:] if node.op is Op.CALL else node.operands
        values = {
            n: self.value(operand, scope) for n, operand in self.order(list(enumerate(operands)))
        }
        values = [values[n] for n in range(len(operands))]
        if node.op is Op.CALL:
            return self.call(children[0].value, values)
        if node.op is Op.INITIAL:
            return values[0]
        if node.op != "OpSelect" and None in values:
            return None
        result = OPERATIONS[node.op](*values)
        return result and int(result) & MASK
