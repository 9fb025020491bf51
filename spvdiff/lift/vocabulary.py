"""How one side's types, constants, variables and decorations read in a statement."""

from collections.abc import Hashable
from contextlib import suppress

from spvdiff.base.graphs import postorder
from spvdiff.base.text import escape_bytes
from spvdiff.compare.space import CommonSpace
from spvdiff.lift.names import CommonNames
from spvdiff.lift.nodes import Node, call, leaf, phrase
from spvdiff.lift.operators import function_name
from spvdiff.lift.statement import Term
from spvdiff.spirv.annotations import AnnotationTarget, Decoration
from spvdiff.spirv.glsl import Speller
from spvdiff.spirv.instruction import VARIABLES, Instruction, Literal, Operand
from spvdiff.spirv.module import Module
from spvdiff.spirv.sections import is_constant, is_type
from spvdiff.spirv.types import Matrix, Pointer, Scalar, Struct, Vector

_TYPE_DEPTH = 12
_LONGEST_INLINE_CONSTANT = 72  # columns; a longer one is declared, and used by name
_SUFFIXES = {
    Scalar("bool"): "",
    Scalar("int", 32): "",
    Scalar("uint", 32): "u",
    Scalar("int", 64): "l",
    Scalar("uint", 64): "ul",
    Scalar("float", 16): "hf",
    Scalar("float", 32): "",
    Scalar("float", 64): "lf",
}


class _TypeSpeller(Speller):
    """With unique names for structs, and with the decorations of other types."""

    def __init__(self, vocabulary: "Vocabulary") -> None:
        super().__init__(vocabulary.module)
        self._names_of, self._decorations = vocabulary.names, self.module.annotations.decorations

    def _type(self, found: Instruction, depth: int) -> str | None:
        type_ = self.types[found.result]
        if isinstance(type_, Struct):
            return self._names_of[found.result]
        text = super()._type(found, depth) or self._by_grammar(found, depth)
        if isinstance(type_, Pointer) and type_.storage in ("Function", "Private"):
            text = "Private " * (type_.storage == "Private") + text.removeprefix("private ")
        is_array = bool(self.types.peel(found.result)[0])
        marks = "" if is_array else self._marks(found.result)
        return f"{text}<{marks}>" if marks else text

    def _extent(self, array: Instruction, depth: int) -> str:
        return ", ".join(filter(None, (super()._extent(array, depth), self._marks(array.result))))

    def _constant(self, found: Instruction, depth: int) -> str | None:
        is_specializable = found.form.name.startswith("OpSpec")
        return self._names_of[found.result] if is_specializable else super()._constant(found, depth)

    def _marks(self, id_: int) -> str:
        marks = (
            " ".join([name.replace("ArrayStride", "stride"), *(self.spell(o, 1) for o in operands)])
            for name, operands in self._decorations.get(id_, ())
        )
        return ", ".join(sorted(marks))


class Vocabulary:
    """Both sides share `names`, and `signatures`, which numbers whatever it is given."""

    def __init__(
        self,
        space: CommonSpace,
        module: Module,
        names: CommonNames,
        signatures: dict[Hashable, int],
    ) -> None:
        self.space = space
        self.module = module
        self.names = names
        self.types = module.types
        self.decorations = module.annotations.decorations
        self.annotations = module.annotations.by_id
        self._signatures = signatures
        self._speller = _TypeSpeller(self)
        self._terms: dict[int, Term] = {}
        self.long_constants: dict[int, Node] = {}

    def share_terms(self, other: "Vocabulary") -> None:
        """With a side that declares just the same."""
        self._terms, self.long_constants = other._terms, other.long_constants

    def sign(self, *parts: Hashable) -> int:
        return self._signatures.setdefault(parts, len(self._signatures))

    def name(self, id_: int) -> Node:
        return leaf("name", self.names[id_], id_)

    def declared_name(self, id_: int) -> Node:
        return leaf("name", self.names.declared(self.module, id_), id_)

    def type(self, id_: int) -> Node:
        return self.term(id_).node

    def scalar(self, type_: int) -> Scalar | None:
        """What a scalar, vector or matrix type is made of."""
        found = self.types[type_]
        if isinstance(found, Matrix):
            found = self.types[found.element]
        if isinstance(found, Vector):
            found = self.types[found.element]
        return found if isinstance(found, Scalar) else None

    def term(self, id_: int) -> Term:
        """For an id that no function defines."""
        if id_ not in self._terms:
            if all(map(self._terms.__contains__, self._parts(id_))):
                return self._terms.setdefault(id_, self._global(id_))
            parts = postorder([id_], self._parts, skip=self._terms)
            # In a cycle, which only an invalid module has, a part is used before it is spelled.
            self._terms |= {part: Term(self.name(part), self.sign(part)) for part in parts}
            for part in parts:
                self._terms[part] = self._global(part)
        return self._terms[id_]

    def is_inlined(self, id_: int) -> bool:
        """Whether it is spelled out wherever it is used."""
        found = self.module.declarations.get(id_)
        if not found or found.form.name == "OpTypeStruct":
            return False
        is_plain = is_constant(found.form) and not found.form.name.startswith("OpSpec")
        is_plain = is_plain or found.form.name == "OpString"
        return is_type(found.form) or (is_plain and id_ not in self.decorations)

    def operand(self, operand: Operand) -> Node:
        return literal(operand) if isinstance(operand, Literal) else self.term(operand).value

    def attributes(self, target: AnnotationTarget) -> list[Node]:
        """Its decorations, in an order of their own."""
        return sorted(map(self.attribute, self.decorations.get(target, ())), key=lambda n: n.text)

    def attribute(self, decoration: Decoration) -> Node:
        name, operands = decoration
        return call(name, map(self.operand, operands)) if operands else leaf("keyword", name)

    def constant(self, found: Instruction) -> Node:
        """Its value, or the default of a specialization constant."""
        name, type_ = found.form.name.replace("OpSpec", "Op"), self.type(found.ids[0])
        operands = [self.operand(operand) for operand in found.typed_operands[1:]]
        if name in ("OpConstant", "OpConstantTrue", "OpConstantFalse") and not found.form.unknown:
            return leaf("constant", self._scalar_text(found), found.result)
        if name == "OpConstantComposite":
            is_splat = isinstance(self.types[found.ids[0]], Vector) and len(set(found.ids[1:])) == 1
            node = call(type_, operands[:1] if is_splat else operands)
        elif name == "OpConstantNull":
            node = phrase("null<", type_, ">")
        else:
            node = call(function_name(name), operands, type_)
        return node if name != found.form.name else leaf("constant", node.text, found.result)

    def _parts(self, id_: int) -> tuple[int, ...]:
        return self.module.declarations[id_].ids if self.is_inlined(id_) else ()

    def _global(self, id_: int) -> Term:
        found = self.module.declarations.get(id_)
        if not found or not self.is_inlined(id_):
            node = (
                leaf("type", self.names[id_], id_) if id_ in self.types.structs else self.name(id_)
            )
            return Term(node, self.sign(id_), is_place=bool(found and found.form.name in VARIABLES))
        parts = [self._terms[part].signature for part in found.ids]
        marks = [(name, *operands) for name, operands in self.decorations.get(id_, ())]
        signature = self.sign(found.form.key, frozenset(marks), *parts)
        if is_type(found.form):
            text = escape_bytes(self._speller.spell(id_, _TYPE_DEPTH))
            return Term(leaf("type", text, id_), signature)
        if found.form.name == "OpString":
            return Term(self.operand(found.typed_operands[0]), signature)
        node = self.constant(found)
        if len(node.text) > _LONGEST_INLINE_CONSTANT:
            self.long_constants[id_], node = node, self.name(id_)
        return Term(node, signature)

    def _scalar_text(self, constant: Instruction) -> str:
        type_, text = self.types[constant.ids[0]], self._speller.number(constant)
        if not isinstance(type_, Scalar) or type_ not in _SUFFIXES or "!" in text:
            return f"{self.type(constant.ids[0]).text}({text})"
        if type_.kind == "float":
            with suppress(ValueError, OverflowError):
                if type_.width == 16 and "p+16" not in text:
                    text = f"{float.fromhex(text):.5g}"
                elif type_.width == 64 and "x" not in text:
                    text = repr(float(text))
            text += ".0" * text.lstrip("-").isdigit()
        return text + _SUFFIXES[type_]


def literal(operand: Literal) -> Node:
    is_keyword = isinstance(operand.value, str) and not operand.is_string
    text = escape_bytes(operand.text).replace("\r", "\\r").replace("\n", "\\n")
    return leaf("keyword" if is_keyword else "constant", text)
