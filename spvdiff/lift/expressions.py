"""One instruction as an expression, given the terms of its operands.

An opcode without a pretty form is a call that is spelled from the grammar: `name<type>(operands)`.
"""

from collections.abc import Mapping, Sequence
from functools import cache

from spvdiff.lift import operators
from spvdiff.lift.idioms import COMPONENTS, Idiom
from spvdiff.lift.nodes import (
    Node,
    assignment,
    attributed,
    binary,
    call,
    element,
    leaf,
    listed,
    phrase,
    select,
    swizzle,
    unary,
)
from spvdiff.lift.statement import Term
from spvdiff.lift.vocabulary import Vocabulary, literal
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.indexing import Step, index_path
from spvdiff.spirv.instruction import VARIABLES, Form, Instruction, Literal
from spvdiff.spirv.sections import is_constant
from spvdiff.spirv.types import Scalar, Struct, Vector

Terms = Mapping[int, Term]

PLACE_OPCODES = frozenset(
    ("OpAccessChain", "OpInBoundsAccessChain", "OpPtrAccessChain", "OpInBoundsPtrAccessChain")
)
_OWN_FORMS = PLACE_OPCODES | {"OpLoad", "OpStore", "OpArrayLength", "OpSampledImage", *VARIABLES}
_STRUCTURAL = ("Control-Flow", "Function", "Composite", "Graph")
_ENUMERATED_IDS = {"IdScope": "Scope", "IdMemorySemantics": "MemorySemantics"}


def plain_call_name(form: Form) -> str | None:
    """What an instruction is called, if it always reads as a call that lists its operands."""
    tables = operators.BINARY, operators.JUMPS, operators.UNARY_SYMBOLS, operators.CONVERSIONS
    is_special = any(form.name in table for table in (*tables, operators.FUNCTIONS, _OWN_FORMS))
    if is_special or form.extended or form.unknown or form.category in _STRUCTURAL:
        return None
    return operators.function_name(form.operation)


class ExpressionBuilder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._words = vocabulary
        self._module = vocabulary.module

    def build(
        self, instruction: Instruction, idiom: Idiom | None, terms: Terms, *, explicit: bool = False
    ) -> tuple[Node, bool]:
        """The node, and whether it is a place. `explicit` turns the pretty forms off."""
        node, form = None, instruction.form
        if idiom:
            node = self._idiom(instruction, idiom, terms)
        elif not explicit and not form.unknown:
            node = self._pretty(instruction, terms)
        is_place = node is not None and form.name in PLACE_OPCODES
        node = node or self._by_grammar(instruction, terms, explicit=explicit)
        if instruction.result in self._words.decorations:
            for attribute in self._words.attributes(instruction.result):
                name = operators.DECORATION_CALLS.get(attribute.text)
                node = call(name, [node]) if name else attributed([attribute], node)
        return node, is_place

    def _idiom(self, instruction: Instruction, idiom: Idiom, terms: Terms) -> Node:
        operands = [terms[id_] for id_ in idiom.operands]
        first, last = operands[0], operands[-1].value
        if idiom.form == "construct":
            return self._construct(instruction, idiom.operands, terms)
        if idiom.form == "swizzle":
            return swizzle(first.value, idiom.letters)
        if idiom.form == "with":
            return call("with", [first.value, phrase(f".{idiom.letters} = ", last)])
        if idiom.form == "update":
            return assignment(first.place, last, may_update=True)
        place, chain = first.place, idiom.absorbed[0]
        if path := index_path(self._module, chain):
            place = self._indexed(place, chain, path.steps[:-1], terms, is_variable=first.is_place)
        return assignment(swizzle(place, idiom.letters), last, may_update=True)

    def _pretty(self, instruction: Instruction, terms: Terms) -> Node | None:
        form, ids = instruction.form, instruction.ids
        name = form.name
        if operator := operators.BINARY.get(name):
            if self._is_natural(instruction, operator):
                symbol, precedence, *_ = operator
                return binary(symbol, precedence, terms[ids[1]].value, terms[ids[2]].value)
        elif name == "OpLoad":
            return attributed(self._memory_operands(instruction, terms), terms[ids[1]].place)
        elif name == "OpStore":
            node = assignment(
                terms[ids[0]].place, terms[ids[1]].value, may_update=self._updates(ids)
            )
            return attributed(self._memory_operands(instruction, terms), node)
        elif name in PLACE_OPCODES or name in (
            "OpCompositeExtract",
            "OpCompositeInsert",
            "OpArrayLength",
        ):
            return self._indexing(instruction, terms)
        elif form.extended:
            return self._extended(instruction, terms)
        elif name == "OpFunctionCall":
            return call(terms[ids[1]].value, [terms[id_].value for id_ in ids[2:]])
        elif name in ("OpCompositeConstruct", "OpSampledImage"):
            return self._construct(instruction, ids[1:], terms)
        elif name in operators.FUNCTIONS:
            arguments = self._arguments(instruction, form.has_type, terms)
            if operators.FUNCTIONS[name].endswith("Lod") and instruction.literals == ["Lod"]:
                del arguments[-2]
            return call(operators.FUNCTIONS[name], arguments)
        elif name in operators.JUMPS:
            return phrase(
                operators.JUMPS[name], *(p for id_ in ids for p in (" ", terms[id_].value))
            )
        elif name in operators.UNARY_SYMBOLS and self._module.type_of(ids[1]) == ids[0]:
            return unary(operators.UNARY_SYMBOLS[name], terms[ids[1]].value)
        elif name in operators.CONVERSIONS:
            is_natural = (
                self._kind(ids[1]),
                self._kind(instruction.result),
            ) == operators.CONVERSIONS[name]
            return call(self._words.type(ids[0]), [terms[ids[1]].value]) if is_natural else None
        return None

    def _memory_operands(self, instruction: Instruction, terms: Terms) -> list[Node]:
        """An empty mask means the same as none. If only that differs, `explicit` shows it."""
        return [] if instruction.literals == ["None"] else self._arguments(instruction, 2, terms)

    def _is_natural(self, instruction: Instruction, operator: operators.Operator) -> bool:
        type_, left, right = instruction.ids
        if operator.keeps_type and self._module.type_of(left) != type_:
            return False
        operands = (left,) if operator.symbol == ">>" else (left, right)
        return not operator.kind or all(self._kind(id_) == operator.kind for id_ in operands)

    def _kind(self, value: int) -> str | None:
        scalar = self._words.scalar(self._module.type_of(value))
        return scalar.kind if scalar else None

    def _updates(self, ids: Sequence[int]) -> bool:
        """Whether a store's value is computed from a load through the same pointer."""
        definitions = self._module.definitions
        value = definitions.get(ids[1])
        first = definitions.get(value.ids[1]) if value and len(value.ids) > 1 else None
        return bool(first and first.form.name == "OpLoad" and first.ids[1] == ids[0])

    def _construct(self, instruction: Instruction, operands: Sequence[int], terms: Terms) -> Node:
        """With braces, it is put together at run time from what could have been a constant."""
        type_, arguments = (
            self._words.type(instruction.ids[0]),
            [terms[id_].value for id_ in operands],
        )
        declared = map(self._module.declarations.get, operands)
        if all(found and is_constant(found.form) for found in declared):
            return Node("${}", (type_, "{", *listed(arguments), "}"))
        return call(type_, arguments)

    def _indexing(self, instruction: Instruction, terms: Terms) -> Node | None:
        name, path = instruction.form.name, index_path(self._module, instruction)
        if not path or not (path.steps or "Ptr" in name):
            return None
        base = terms[path.base]
        if name == "OpCompositeExtract":
            return self._indexed(base.value, instruction, path.steps, terms)
        if name == "OpCompositeInsert":
            where = self._indexed(leaf("keyword", ""), instruction, path.steps, terms)
            return call("with", [base.value, assignment(where, terms[instruction.ids[1]].value)])
        start = (
            element(base.value, terms[instruction.ids[2]].value) if "Ptr" in name else base.place
        )
        node = self._indexed(start, instruction, path.steps, terms, is_variable=base.is_place)
        if name == "OpArrayLength":
            return phrase(node, ".length()")
        return call("inbounds", [node]) if "InBounds" in name else node

    def _indexed(
        self,
        node: Node,
        instruction: Instruction,
        steps: Sequence[Step],
        terms: Terms,
        *,
        is_variable: bool = False,
    ) -> Node:
        module = self._module
        for at, container, number in steps:
            type_, part = module.types[container], instruction.form.parts[at]
            if (
                isinstance(type_, Struct)
                and number is not None
                and 0 <= number < len(type_.members)
            ):
                member = leaf(
                    "member", self._words.names.member(module, container, number), container
                )
                is_built_in = module.annotations.decoration((container, number), "BuiltIn")
                # As in GLSL, `gl_Position` stands alone.
                stands_alone = (
                    is_built_in
                    and is_variable
                    and node.role == "name"
                    and not module.names.get(node.id)
                )
                node = member if stands_alone else select(node, member)
            elif (
                isinstance(type_, Vector)
                and number is not None
                and 0 <= number < type_.size <= len(COMPONENTS)
            ):
                node = swizzle(node, COMPONENTS[number])
            else:
                node = element(
                    node,
                    literal(part)
                    if isinstance(part, Literal)
                    else terms[instruction.ids[part]].value,
                )
        return node

    def _extended(self, instruction: Instruction, terms: Terms) -> Node | None:
        extended, (type_, _, *operands) = instruction.form.extended, instruction.ids
        if not extended or operators.SET_PREFIXES.get(extended.set_name) != "":
            return None
        name = operators.GLSL_NAMES.get(extended.name) or operators.function_name(extended.name)
        if extended.name in operators.BY_KIND:
            plain, kind = operators.BY_KIND[extended.name]
            name = plain if all(self._kind(id_) == kind for id_ in operands) else name
        follows = extended.name in operators.SCALAR_RESULTS or type_ in map(
            self._module.type_of, operands
        )
        return call(
            name,
            [terms[id_].value for id_ in operands],
            None if follows else self._words.type(type_),
        )

    def _by_grammar(self, instruction: Instruction, terms: Terms, *, explicit: bool) -> Node:
        form, ids = instruction.form, instruction.ids
        name, start = operators.function_name(form.operation), int(form.has_type)
        if form.extended:
            set_name = form.extended.set_name
            name = (
                operators.SET_PREFIXES.get(set_name, operators.function_name(set_name) + "::")
                + name
            )
            start += 2
        type_ = None
        if form.has_type:
            first = next((part for part in form.parts[start:] if isinstance(part, int)), None)
            follows = first is not None and self._module.type_of(ids[first]) == ids[0]
            is_obvious = follows or self._module.types[ids[0]] in (Scalar("void"), Scalar("bool"))
            type_ = None if is_obvious and not explicit else self._words.type(ids[0])
        return call(name, self._arguments(instruction, start, terms, explicit=explicit), type_)

    def _arguments(
        self, instruction: Instruction, start: int, terms: Terms, *, explicit: bool = False
    ) -> list[Node]:
        kinds = {} if explicit else _enumerated_places(instruction.form.name)
        nodes = []
        for at, part in enumerate(instruction.form.parts[start:], start):
            if isinstance(part, Literal):
                nodes.append(literal(part))
                continue
            id_ = instruction.ids[part]
            number = self._module.constants.integer(id_) if at in kinds else None
            named = None if number is None else _enumerant(kinds[at], number)
            nodes.append(leaf("keyword", named) if named else terms[id_].value)
        return nodes


@cache
def _enumerated_places(opcode: str) -> dict[int, str]:
    """The operands that are ids of constants, but stand for a scope or for memory semantics."""
    signature = load_grammar().core.by_name(opcode)
    kinds = [kind for kind in signature.operands if kind != "IdResult"] if signature else []
    return {at: _ENUMERATED_IDS[kind] for at, kind in enumerate(kinds) if kind in _ENUMERATED_IDS}


def _enumerant(kind: str, number: int) -> str | None:
    enumeration = load_grammar().core.enumeration(kind)
    if not enumeration or number < 0:
        return None
    bits = [1 << n for n in range(number.bit_length()) if number >> n & 1]
    found = list(map(enumeration.by_value, bits if enumeration.is_mask and bits else [number]))
    return "|".join(enumerant.name for enumerant in found if enumerant) if all(found) else None
