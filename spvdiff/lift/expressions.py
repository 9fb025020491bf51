"""One instruction as a tree, given the expressions of its operands.

Loads, stores, indexing and constructors become the operations of `Op`. Any other instruction keeps
its opcode.
"""

from collections.abc import Mapping, Sequence

from spvdiff.lift.idioms import LONGEST_SWIZZLE, Idiom
from spvdiff.lift.leaves import Leaves
from spvdiff.lift.nodes import EMPTY, Expression, Node, Op, assignment, keyword, literal
from spvdiff.spirv.grammar import Enumeration
from spvdiff.spirv.indexing import IndexStep, index_path, selected_type
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.opcodes import PLAIN_ACCESS_CHAINS, TYPED_ACCESS_CHAINS
from spvdiff.spirv.sections import is_constant
from spvdiff.spirv.types import Scalar, Struct, Vector

Operands = Mapping[int, Expression]

_POINTER_CHAINS = TYPED_ACCESS_CHAINS - PLAIN_ACCESS_CHAINS
_INDEXING = TYPED_ACCESS_CHAINS | {"OpCompositeExtract", "OpCompositeInsert", "OpArrayLength"}
_LONGEST_PATH = 24  # indexes; with more the instruction stays flat, so that no tree is deep
_ENUMERATED_IDS = {"IdScope": "Scope", "IdMemorySemantics": "MemorySemantics"}
# The operands of these imply the type of their result, though it is not the first one's.
_IMPLYING_THEIR_TYPE = frozenset(
    """OpVectorTimesMatrix OpMatrixTimesVector OpMatrixTimesMatrix OpOuterProduct OpTranspose OpDot
    OpImage OpImageGather OpImageFetch OpImageRead OpImageSampleImplicitLod OpImageSampleExplicitLod
    OpImageSampleDrefImplicitLod OpImageSampleDrefExplicitLod OpImageSampleProjImplicitLod
    OpImageSampleProjExplicitLod Length Distance Determinant""".split()  # noqa: SIM905
)


class ExpressionBuilder:
    """Makes the node for an instruction of one side."""

    def __init__(self, leaves: Leaves) -> None:
        self._leaves = leaves
        self._module = leaves.module
        self._enumerated: dict[str, dict[int, str]] = {}

    def build(
        self, instruction: Instruction, idiom: Idiom | None, operands: Operands, *, explicit: bool
    ) -> tuple[Node, bool]:
        """Returns an instruction's node, and whether it is a place.

        With `explicit`, the node keeps its opcode and its type.
        """
        node, form = None, instruction.form
        if idiom:
            node = self._idiom(instruction, idiom, operands)
        elif not explicit and not form.unknown:
            node = self._own_form(instruction, operands)
        is_place = node is not None and form.name in TYPED_ACCESS_CHAINS
        node = node or self._instruction(instruction, operands, explicit=explicit)
        if instruction.result in self._leaves.decorations:
            node = node.with_attributes(self._leaves.attributes(instruction.result))
        return node, is_place

    def _idiom(self, instruction: Instruction, idiom: Idiom, operands: Operands) -> Node:
        first, last = operands[idiom.operands[0]], operands[idiom.operands[-1]].value
        type_ = instruction.ids[0]
        if idiom.form == "construct":
            return self._construct(type_, idiom.operands, operands)
        if idiom.form == "swizzle":
            return Node(Op.SWIZZLE, (first.value,), type_, idiom.components)
        if idiom.form == "with":
            part = Node(Op.SWIZZLE, (EMPTY,), last.type, idiom.components)
            return Node(Op.WITH, (first.value, assignment(part, last)), type_)
        if idiom.form == "update":
            return assignment(first.place, last)
        place, chain = first.place, idiom.absorbed[0]
        if path := index_path(self._module, chain):
            place = self._indexed(place, chain, path.steps[:-1], operands)
        return assignment(Node(Op.SWIZZLE, (place,), last.type, idiom.components), last)

    def _own_form(self, instruction: Instruction, operands: Operands) -> Node | None:
        name, ids = instruction.form.name, instruction.ids
        if name == "OpLoad":
            place = operands[ids[1]].place
            return place.with_attributes(self._memory_operands(instruction, place, operands))
        if name == "OpStore":
            place = operands[ids[0]].place
            attributes = self._memory_operands(instruction, place, operands)
            return Node(Op.ASSIGN, (place, operands[ids[1]].value), attributes=attributes)
        if name in _INDEXING:
            return self._indexing(instruction, operands)
        if name == "OpFunctionCall":
            return Node(Op.CALL, [operands[id_].value for id_ in ids[1:]], ids[0])
        if name in ("OpCompositeConstruct", "OpSampledImage"):
            return self._construct(ids[0], ids[1:], operands)
        return None

    def _memory_operands(self, access: Instruction, place: Node, operands: Operands) -> list[Node]:
        """An attribute for the alignment, with the place's type, and one for the other bits."""
        if len(access.form.parts) < 3:
            return []
        mask, *parameters = self._arguments(access, 2, operands)
        bits, attributes = str(mask.value).split("|"), []
        if "Aligned" in bits:  # the lowest bit that has a parameter
            bits.remove("Aligned")
            attributes.append(Node(Op.ATTRIBUTE, [parameters.pop(0)], place.type, "Aligned"))
        if bits:
            attributes.append(Node(Op.ATTRIBUTE, parameters, value="|".join(bits)))
        return attributes

    def _construct(self, type_: int, ids: Sequence[int], operands: Operands) -> Node:
        declared = map(self._module.declarations.get, ids)
        are_constants = all(part and is_constant(part.form) for part in declared)
        children = [self._leaves.type(type_), *(operands[id_].value for id_ in ids)]
        return Node(Op.CONSTRUCT, children, type_, are_constants)

    def _indexing(self, instruction: Instruction, operands: Operands) -> Node | None:
        name, ids = instruction.form.name, instruction.ids
        path = index_path(self._module, instruction)
        if (
            not path
            or not (path.steps or name in _POINTER_CHAINS)
            or len(path.steps) > _LONGEST_PATH
        ):
            return None
        base = operands[path.base]
        if name == "OpCompositeExtract":
            return self._indexed(base.value, instruction, path.steps, operands)
        if name == "OpCompositeInsert":
            part = self._indexed(EMPTY, instruction, path.steps, operands)
            return Node(Op.WITH, (base.value, assignment(part, operands[ids[1]].value)), ids[0])
        node = base.place
        if name in _POINTER_CHAINS:
            node = Node(Op.ELEMENT, (base.value, operands[ids[2]].value), node.type)
        node = self._indexed(node, instruction, path.steps, operands)
        if name == "OpArrayLength":
            return Node(Op.LENGTH, (node,), ids[0])
        return Node(Op.IN_BOUNDS, (node,), node.type) if "InBounds" in name else node

    def _indexed(
        self, node: Node, instruction: Instruction, steps: Sequence[IndexStep], operands: Operands
    ) -> Node:
        for step in steps:
            number = -1 if step.number is None else step.number
            container, type_ = self._module.types[step.container], selected_type(self._module, step)
            if isinstance(container, Struct) and 0 <= number < len(container.members):
                member = self._leaves.member_name(step.container, number)
                node = Node(Op.MEMBER, (node, member), type_)
            elif isinstance(container, Vector) and 0 <= number < container.size <= LONGEST_SWIZZLE:
                node = Node(Op.SWIZZLE, (node,), type_, (number,))
            else:
                part = instruction.form.parts[step.at]
                ids = instruction.ids
                index = literal(part) if isinstance(part, Literal) else operands[ids[part]].value
                node = Node(Op.ELEMENT, (node, index), type_)
        return node

    def _instruction(self, instruction: Instruction, operands: Operands, *, explicit: bool) -> Node:
        form = instruction.form
        start = 1 if form.has_type else 0
        if form.extended:
            start += 2  # the set and the name
        children = self._arguments(instruction, start, operands, explicit=explicit)
        type_ = instruction.ids[0] if form.has_type else 0
        if form.has_type and (explicit or not self._implies_type(instruction, start)):
            children.insert(0, self._leaves.type(type_))
        return Node(form.name, children, type_, form.extended and form.extended[:2])

    def _implies_type(self, instruction: Instruction, start: int) -> bool:
        form, ids = instruction.form, instruction.ids
        if form.operation in _IMPLYING_THEIR_TYPE or form.category == "Relational_and_Logical":
            return True
        types = [self._module.type_of(ids[p]) for p in form.parts[start:] if isinstance(p, int)]
        is_like_operand = ids[0] in (types if form.extended else types[:1])
        return is_like_operand or self._module.types[ids[0]] in (Scalar("void"), Scalar("bool"))

    def _arguments(
        self, instruction: Instruction, start: int, operands: Operands, *, explicit: bool = False
    ) -> list[Node]:
        kinds = {} if explicit else self._enumerated_places(instruction.form.name)
        nodes = []
        for at, part in enumerate(instruction.form.parts[start:], start):
            if isinstance(part, Literal):
                nodes.append(literal(part))
                continue
            id_ = instruction.ids[part]
            named = self._enumerant(kinds[at], id_) if at in kinds else None
            nodes.append(keyword(named) if named else operands[id_].value)
        return nodes

    def _enumerated_places(self, opcode: str) -> dict[int, str]:
        """The operands that are ids of constants, but stand for a scope or for memory semantics."""
        if opcode not in self._enumerated:
            signature = self._leaves.grammar.core.by_name(opcode)
            kinds = [kind for kind in signature.operands if kind != "IdResult"] if signature else []
            self._enumerated[opcode] = {
                n: _ENUMERATED_IDS[k] for n, k in enumerate(kinds) if k in _ENUMERATED_IDS
            }
        return self._enumerated[opcode]

    def _enumerant(self, kind: str, id_: int) -> str | None:
        enumeration = self._leaves.grammar.core.enumeration(kind)
        return enumerant_name(enumeration, self._module.constants.integer(id_))


def enumerant_name(enumeration: Enumeration | None, number: int | None) -> str | None:
    """The name of a constant's value, or those of its bits joined with `|`, if all have one."""
    if not enumeration or number is None or number < 0:
        return None
    if whole := enumeration.by_value(number):
        return whole.name
    if not enumeration.is_mask or not number:
        return None
    bits = [enumeration.by_value(1 << n) for n in range(number.bit_length()) if number >> n & 1]
    return "|".join(bit.name for bit in bits if bit) if all(bits) else None
