"""What stands outside functions, as statements: entry points, structs, resources and constants.

Other types and plain constants stand where they are used, so they have none.
"""

from collections.abc import Container, Iterator, Sequence

from spvdiff.align.by_key import bucket
from spvdiff.lift.nodes import Node, Op, assignment, keyword
from spvdiff.lift.statement import Statement, flatten
from spvdiff.lift.vocabulary import Vocabulary
from spvdiff.spirv.annotations import AnnotationTarget, decode, is_annotation, target_of
from spvdiff.spirv.instruction import VARIABLES, Instruction
from spvdiff.spirv.sections import is_constant, is_type

_LISTS_EVERY_VARIABLE = (1, 4)  # from this version on, an entry point's interface does
_IMPLICIT = ("OpExtInstImport", "OpDecorationGroup", "OpTypeStructContinuedINTEL")


class Declarations:
    """Makes the statements for what stands outside functions.

    `folded` are the instructions that only follow from a member's move.
    """

    def __init__(self, words: Vocabulary, folded: Container[Instruction] = ()) -> None:
        self._words = words
        self._module = module = words.module
        self._folded = folded
        entries = module.entry_points
        # One entry point lists what it is expected to, and each exception says so itself.
        self._listed = set(entries[0].interface) if len(entries) == 1 else None

    def statements(self) -> Iterator[list[Statement]]:
        """The statements of each global instruction that has any."""
        return filter(None, map(self.statements_of, self._module.globals))

    def statements_of(self, instruction: Instruction) -> list[Statement]:
        form, words = instruction.form, self._words
        if form.name == "OpTypeStruct":
            return flatten(list(self._struct(instruction)))
        if form.name.startswith("OpExecutionMode") and (mode := decode(instruction)):
            node = Node(Op.MODE, (words.name(instruction.ids[0]), words.attribute(mode)))
            return [self._statement(node, instruction)]
        if form.is_debug or is_annotation(form) or self._is_implicit(instruction):
            return []
        return [self.declare(instruction)]

    def declare(self, instruction: Instruction) -> Statement:
        words, form, id_ = self._words, instruction.form, instruction.result
        operands = [words.operand(operand) for operand in instruction.typed_operands]
        if form.name == "OpEntryPoint" and not form.unknown:
            return self._entry_point(instruction, operands)
        if form.name in VARIABLES and not form.unknown:
            node = self._variable(instruction)
        elif is_constant(form) and form.has_type:
            head = self._global(id_, keyword("const"), operands[0])
            node = assignment(head, words.definition(instruction))
        elif is_type(form) and id_:
            node = Node(Op.ALIAS, [words.type(id_)], value=id_)
        else:
            node = Node(form.name, operands)
            node = assignment(self._global(id_), node) if id_ else node
        return self._statement(node, instruction)

    def listing_exception(self, variable: Instruction) -> str | None:
        """Whether the entry point lists it, if that is unusual for its storage class."""
        version = self._module.header.version or ""
        numbers = tuple(int(n) for n in version.split(".") if n.isdigit())
        is_expected = (
            variable.literals[0] in ("Input", "Output") or numbers >= _LISTS_EVERY_VARIABLE
        )
        if self._listed is None or (variable.result in self._listed) == is_expected:
            return None
        return "unlisted" if is_expected else "listed"

    def _is_implicit(self, instruction: Instruction) -> bool:
        if self._words.is_inlined(instruction.result):
            return not self._words.is_large_constant(instruction.result)
        return instruction.form.name in _IMPLICIT

    def _statement(self, node: Node, instruction: Instruction) -> Statement:
        words = self._words
        own = [instruction, *words.annotations.get(instruction.result, ())]
        if instruction in words.space.doubtful:
            return Statement("simple", node, instruction, own, instruction)
        marks = frozenset(i.form.key for i in own if not i.form.is_debug)
        signature = marks, *(words.expression(id_).signature for id_ in instruction.ids)
        return Statement("simple", node, instruction, own, signature)

    def _entry_point(self, instruction: Instruction, operands: Sequence[Node]) -> Statement:
        children, interface = list(operands[:3]), sorted(instruction.ids[1:])
        variables = (self._module.declarations.get(id_) for id_ in interface)
        is_regular = len(set(interface)) == len(interface) and all(
            v and v.form.name in VARIABLES for v in variables
        )
        if self._listed is None or not is_regular:
            children.append(Node(Op.TUPLE, list(map(self._words.name, interface))))
        node = Node(Op.ENTRY_POINT, children)
        return Statement("simple", node, instruction, [instruction], tuple(instruction.literals))

    def _variable(self, variable: Instruction) -> Node:
        words, is_untyped = self._words, variable.form.name != "OpVariable"
        stated = self.listing_exception(variable), "untyped" * is_untyped, variable.literals[0]
        type_ = words.type(words.types.held_by(variable) or variable.ids[0])
        node = self._global(variable.result, *(keyword(word) for word in stated if word), type_)
        initializer = variable.ids[1 + is_untyped :]
        return assignment(node, words.operand(initializer[0])) if initializer else node

    def _struct(self, struct: Instruction) -> Iterator[Statement]:
        words, id_ = self._words, struct.result
        about = bucket((target_of(i), i) for i in words.annotations.get(id_, ()))
        node = Node(Op.STRUCT, [words.declared_name(id_)], attributes=words.attributes(id_))
        yield Statement("open", node, struct, [struct, *about.get(id_, ())])
        for index, type_ in enumerate(words.types.members(id_)):
            own = about.get((id_, index), [])
            node = self._global((id_, index), words.type(type_))
            anchor = id_, words.space.member_number(self._module, id_, index)
            signature = words.expression(type_).signature
            statement = Statement("simple", node, anchor, [struct, *own], signature)
            if any(i in self._folded and "Offset" in i.literals for i in own):
                kept = [attribute for attribute in node.attributes if attribute.value != "Offset"]
                statement.compared = node.replace(attributes=kept)
            yield statement
        yield Statement("close", Node(Op.END_STRUCT), (Op.END, struct))

    def _global(self, target: AnnotationTarget, *before: Node) -> Node:
        words = self._words
        if isinstance(target, int):
            name = words.declared_name(words.symbol(target))
        else:
            name = words.member_name(*target, Op.DECLARED_MEMBER)
        return Node(Op.GLOBAL, (*before, name), attributes=words.attributes(target))
