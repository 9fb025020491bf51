"""What stands outside functions, as statements: entry points, structs, resources and constants.

Other types and plain constants stand where they are used, so they have none.
"""

from collections.abc import Container, Iterator, Sequence

from spvdiff.align.by_key import bucket
from spvdiff.lift.leaves import Leaves, initializer_ids
from spvdiff.lift.nodes import Node, Op, Statement, assignment, flatten, keyword
from spvdiff.spirv.annotations import AnnotationTarget, decode, is_annotation, target_of
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.opcodes import VARIABLES, is_execution_mode
from spvdiff.spirv.sections import is_constant, is_type

_LISTS_EVERY_VARIABLE = (1, 4)  # from this version on, an entry point's interface does
_IMPLICIT = ("OpExtInstImport", "OpDecorationGroup", "OpTypeStructContinuedINTEL")


class DeclarationLifter:
    """Makes the statements for what stands outside functions.

    `folded` are the instructions that only follow from a member's move.
    """

    def __init__(self, leaves: Leaves, folded: Container[Instruction] = ()) -> None:
        self._leaves = leaves
        self._module = module = leaves.module
        self._folded = folded
        entries = module.entry_points
        # One entry point lists what it is expected to, and each exception says so itself.
        self._listed = set(entries[0].interface) if len(entries) == 1 else None

    def statements(self) -> Iterator[list[Statement]]:
        """The statements of each global instruction that has any."""
        return filter(None, map(self.statements_of, self._module.globals))

    def statements_of(self, instruction: Instruction) -> list[Statement]:
        form, leaves = instruction.form, self._leaves
        if form.name == "OpTypeStruct":
            return flatten(list(self._struct(instruction)))
        if is_execution_mode(form.name) and (mode := decode(instruction)):
            node = Node(Op.MODE, (leaves.name(instruction.ids[0]), leaves.attribute(mode)))
            return [self._statement(node, instruction)]
        if form.is_debug or is_annotation(form) or self._is_implicit(instruction):
            return []
        return [self.declare(instruction)]

    def declare(self, instruction: Instruction) -> Statement:
        """The one statement that declares it, even if it usually stands where it is used."""
        leaves, form, id_ = self._leaves, instruction.form, instruction.result
        operands = [leaves.operand(operand) for operand in instruction.typed_operands]
        if form.name == "OpEntryPoint" and not form.unknown:
            return self._entry_point(instruction, operands)
        if form.name in VARIABLES and not form.unknown:
            node = self._variable(instruction)
        elif is_constant(form) and form.has_type:
            head = self._global(id_, keyword("const"), operands[0])
            node = assignment(head, leaves.definition(instruction))
        elif is_type(form) and id_:
            node = Node(Op.ALIAS, [leaves.type(id_)], value=id_)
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
        if self._leaves.is_inlined(instruction.result):
            return not self._leaves.is_large_constant(instruction.result)
        return instruction.form.name in _IMPLICIT

    def _statement(self, node: Node, instruction: Instruction) -> Statement:
        leaves = self._leaves
        own = [instruction, *leaves.annotations.get(instruction.result, ())]
        if instruction in leaves.space.doubtful:
            return Statement("simple", node, instruction, own, instruction)
        marks = frozenset(i.form.key for i in own if not i.form.is_debug)
        signature = marks, *(leaves.expression(id_).signature for id_ in instruction.ids)
        return Statement("simple", node, instruction, own, signature)

    def _entry_point(self, instruction: Instruction, operands: Sequence[Node]) -> Statement:
        children, interface = list(operands[:3]), sorted(instruction.ids[1:])
        variables = (self._module.declarations.get(id_) for id_ in interface)
        is_regular = len(set(interface)) == len(interface) and all(
            v and v.form.name in VARIABLES for v in variables
        )
        if self._listed is None or not is_regular:
            children.append(Node(Op.TUPLE, list(map(self._leaves.name, interface))))
        node = Node(Op.ENTRY_POINT, children)
        return Statement("simple", node, instruction, [instruction], tuple(instruction.literals))

    def _variable(self, variable: Instruction) -> Node:
        leaves, keywords = self._leaves, []
        if exception := self.listing_exception(variable):
            keywords.append(exception)
        if variable.form.name != "OpVariable":
            keywords.append("untyped")
        keywords.append(variable.literals[0])
        type_ = leaves.type(leaves.types.held_by(variable) or variable.ids[0])
        node = self._global(variable.result, *map(keyword, keywords), type_)
        initializer = initializer_ids(variable)
        return assignment(node, leaves.operand(initializer[0])) if initializer else node

    def _struct(self, struct: Instruction) -> Iterator[Statement]:
        leaves, id_ = self._leaves, struct.result
        about = bucket((target_of(i), i) for i in leaves.annotations.get(id_, ()))
        node = Node(Op.STRUCT, [leaves.declared_name(id_)], attributes=leaves.attributes(id_))
        yield Statement("open", node, struct, [struct, *about.get(id_, ())])
        for index, type_ in enumerate(leaves.types.members(id_)):
            own = about.get((id_, index), [])
            node = self._global((id_, index), leaves.type(type_))
            anchor = id_, leaves.space.member_number(self._module, id_, index)
            signature = leaves.expression(type_).signature
            statement = Statement("simple", node, anchor, [struct, *own], signature)
            if any(i in self._folded and "Offset" in i.literals for i in own):
                kept = [attribute for attribute in node.attributes if attribute.value != "Offset"]
                statement.compared = node.replace(attributes=kept)
            yield statement
        yield Statement("close", Node(Op.END_STRUCT), (Op.END, struct))

    def _global(self, target: AnnotationTarget, *before: Node) -> Node:
        leaves = self._leaves
        if isinstance(target, int):
            name = leaves.declared_name(leaves.symbol(target))
        else:
            name = leaves.member_name(*target, Op.DECLARED_MEMBER)
        return Node(Op.GLOBAL, (*before, name), attributes=leaves.attributes(target))
