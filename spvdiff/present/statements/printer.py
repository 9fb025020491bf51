"""Statements and declarations as text, and the statement that heads a hunk of instructions."""

from collections.abc import Mapping

from spvdiff.analysis.cfg import JumpKind
from spvdiff.compare.space import CommonSpace
from spvdiff.lift.excerpt import Excerpts
from spvdiff.lift.leaves import leaves_of_both
from spvdiff.lift.nodes import Node, Op, Statement
from spvdiff.present.statements import operators
from spvdiff.present.statements.expression_printer import Detail, ExpressionPrinter, Text, listed
from spvdiff.present.statements.operators import ASSIGNMENT
from spvdiff.present.statements.symbol_names import SymbolNames
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.names import built_in_name

_WORDS: dict[str, str] = {
    Op.DO: "do {",
    Op.CONTINUING: "continuing {",
    Op.ONCE: "once {",
    Op.END: "}",
    Op.END_STRUCT: "};",
}
_JUMPS = {
    JumpKind.BREAK: "break",
    JumpKind.BREAK_LOOP: "break loop",
    JumpKind.CONTINUE: "continue",
    JumpKind.GOTO: "goto ",
    JumpKind.GOTO_CASE: "goto case ",
    JumpKind.MISSING: "missing_terminator",
}
# The words before and after the only child.
_AROUND: dict[str, tuple[str, str]] = {
    Op.WHILE: ("while (", ") {"),
    Op.DO_WHILE: ("} while (", ");"),
    Op.SWITCH: ("switch (", ") {"),
    Op.LABEL: ("", ":"),
    Op.STRUCT: ("struct ", " {"),
}
_LOOP_TESTS: dict[str, int] = {Op.WHILE: 0, Op.FOR: 1}  # which child it is
_OTHERS = (Op.IF, Op.UNLESS, Op.ELSE, Op.FOR, Op.CASE, Op.JUMP, Op.FUNCTION, Op.LOCAL, Op.REFERENCE)
_DECLARATIONS = (Op.GLOBAL, Op.ALIAS, Op.ENTRY_POINT, Op.MODE)
_STATEMENTS = frozenset((*_WORDS, *_AROUND, *_OTHERS, *_DECLARATIONS))
_QUALIFIER_ORDER = {name: n for n, name in enumerate(operators.QUALIFIERS)}


def ending(statement: Statement) -> str:
    return ";" if statement.kind in ("simple", "jump", "exit test") else ""


class Printer(ExpressionPrinter):
    """Spells one side's statements and declarations, as well as its expressions."""

    def line(
        self, function: int, statement: Statement, details: Mapping[Node, Detail] | None = None
    ) -> Text:
        text = self.spell(function, statement.node, details)
        return Text(Node(Op.EMPTY), text, ending(statement))

    def qualifier(self, function: int, attribute: Node) -> Text:
        """A decoration as a `layout` lists it: `binding = 1`."""
        self._function = function
        word = operators.QUALIFIERS.get(attribute.value)
        if not word or len(attribute.children) > 1:
            return self._text(attribute)
        return Text(
            attribute, *listed([Text(attribute, word), *map(self._text, attribute.children)], " = ")
        )

    def _bare(self, node: Node) -> Text:
        if node.op not in _STATEMENTS:
            return super()._bare(node)
        return Text(node, *self._statement(node), precedence=ASSIGNMENT)

    def _statement(self, node: Node) -> list[str | Text]:
        if node.op in _WORDS:
            return [_WORDS[node.op]]
        parts = list(map(self._text, node.children))
        test_at = _LOOP_TESTS.get(node.op)
        if test_at is not None and node.children[test_at].op is Op.EMPTY:
            parts[test_at] = Text(node.children[test_at], "true")
        opening: list[str | Text] = [*parts[1:]] or ["{"]  # of an `if`: its jump, or a brace
        match node.op, parts:
            case op, [only] if op in _AROUND:
                return [_AROUND[op][0], only, _AROUND[op][1]]
            case Op.IF, [test, *_]:
                return ["if (", test, ") ", *opening]
            case Op.UNLESS, [test, *_]:
                if node in self._details or node.children[0].op == "OpLogicalNot":
                    return ["if (", test, ") {} else ", *opening]
                return ["if (", self._unary(node, "!", test), ") ", *opening]
            case Op.ELSE, _:
                return ["} else ", *(parts or opening)]
            case Op.FOR, [start, test, *steps]:
                return ["for (", start, "; ", test, "; ", *listed(steps), ") {"]
            case Op.CASE, _:
                labels = zip(node.children, parts, strict=True)
                cases = (
                    Text(n, "case " if n.op is Op.LITERAL else "", text, ":") for n, text in labels
                )
                return list(listed(cases, " "))
            case Op.JUMP, _:
                return [_JUMPS[node.value], *parts]
            case Op.FUNCTION, [type_, name, *parameters]:
                return [type_, " ", name, "(", *listed(parameters), ") {" if node.value else ")"]
            case Op.REFERENCE, [type_, name]:
                return [type_, "& ", name]
            case Op.GLOBAL, _:
                for n, child in enumerate(node.children):
                    if child.op is Op.KEYWORD and child.value in operators.STORAGE:
                        parts[n] = Text(child, operators.STORAGE[child.value])
            case Op.ALIAS, [type_]:
                return ["using _" if self._anonymous else f"using _{node.value}", " = ", type_]
            case Op.MODE, [function, mode]:
                return ["mode ", function, ": ", mode]
            case Op.ENTRY_POINT, [model, function, name, *interface]:
                alias = () if name.text == f'"{function.text}"' else (" as ", name)
                return ["entry ", model, " ", function, *alias, *interface]
        return list(listed(parts, " "))

    def _with_attributes(self, node: Node, text: Text) -> Text:
        """Adds attributes to a node's text. Those of a global declaration go in a `layout`."""
        if node.op not in (Op.GLOBAL, Op.STRUCT):
            return super()._with_attributes(node, text)
        qualifiers = []
        for attribute in sorted(node.attributes, key=lambda a: _QUALIFIER_ORDER.get(a.value, 99)):
            built_ins = [n.value for n in attribute.children if attribute.value == "BuiltIn"]
            name = self._text(node.children[-1]).text
            if built_ins and name == built_in_name(str(built_ins[0])):
                qualifiers.append(Text(attribute, "builtin"))
            else:
                qualifiers.append(self.qualifier(self._function, attribute))
        return Text(node, "layout(", *listed(qualifiers), ") ", text, precedence=ASSIGNMENT)


class HeadingPrinter:
    """Spells the statement that an instruction is in, without lifting its whole function."""

    def __init__(self, space: CommonSpace, grammar: Grammar, *, raw_id: bool) -> None:
        sides = leaves_of_both(space, grammar)
        names = SymbolNames(sides[0].symbols, raw_id=raw_id)
        self._excerpts = list(map(Excerpts, sides))
        self._printers = [Printer(leaves.module, names) for leaves in sides]

    def statement(
        self, side: int, function: int, block: int, instruction: Instruction
    ) -> str | None:
        statement = self._excerpts[side].statement(function, block, instruction)
        if not statement:
            return None
        return self._printers[side].line(function, statement).text.removesuffix(" {")
