"""Numbers for types and constants, equal when the application could not tell them apart.

Names and ids play no part, so a type that is declared twice has one shape, in either module.
Pointers may form cycles, so a shape sees through only a few; `layout` follows them all.
"""

from collections.abc import Hashable

from spvdiff.base.graphs import postorder
from spvdiff.interface.model import qualifiers
from spvdiff.spirv.annotations import AnnotationTarget
from spvdiff.spirv.instruction import Instruction, Literal, Operand
from spvdiff.spirv.module import Module
from spvdiff.spirv.types import POINTER, STRUCT, SampledImage

_POINTERS_SEEN_THROUGH = 2

_Node = tuple[int, int]  # an id, and how many more pointers to see through


class Shapes:
    def __init__(self, module: Module, numbers: dict[Hashable, int]) -> None:
        """Number one module's shapes. `numbers` is shared with the other module."""
        self._module = module
        self._numbers = numbers
        self._known: dict[_Node, int] = {}
        # What stands for each specialization constant. Its id and default are reported once, at
        # the constant, and not again at each array or workgroup that it sizes. A type that is
        # newer than the grammar has a stand-in too.
        self.stand_ins: dict[int, Hashable] = {}

    def of(self, operand: Operand) -> int:
        if isinstance(operand, Literal):
            return self._number(operand.text)
        if isinstance(declared := self._module.types[operand], SampledImage):
            operand = declared.image  # the kind of the descriptor says that it has a sampler
        root = (operand, _POINTERS_SEEN_THROUGH)
        if root not in self._known:
            for node in postorder([root], self._children, self._known):
                self._known[node] = self._number(self._describe(node))
        return self._known[root]

    def _number(self, description: Hashable) -> int:
        return self._numbers.setdefault(description, len(self._numbers))

    def _children(self, node: _Node) -> list[_Node]:
        id_, pointers = node
        declared = self._module.declarations.get(id_)
        if not declared or id_ in self.stand_ins:
            return []
        if declared.form.name == POINTER:
            return [(pointee, pointers - 1) for pointee in declared.ids if pointers]
        # Of a constant only the value counts: an array of `4` is one of `4u`.
        parts = self._module.types.members(id_) or declared.arguments
        return [(part, pointers) for part in parts]

    def _describe(self, node: _Node) -> Hashable:
        id_ = node[0]
        if id_ in self.stand_ins:
            return "stand-in", self.stand_ins[id_]
        declared = self._module.declarations.get(id_)
        if not declared:
            return None
        if (value := self._module.constants.text(id_)) is not None:
            return value
        children = tuple(self._known.get(child) for child in self._children(node))
        return _head(declared), children, self._decorations(id_), self._member_decorations(declared)

    def _member_decorations(self, declared: Instruction) -> Hashable:
        if declared.form.name != STRUCT:
            return None
        count = len(self._module.types.members(declared.result))
        each = [self._decorations((declared.result, index)) for index in range(count)]
        shared = frozenset.intersection(*each) if each else frozenset()
        inherited = {decoration for decoration in shared if decoration[0] in qualifiers.INHERITED}
        return tuple(decorations - inherited for decorations in each)

    def _decorations(self, target: AnnotationTarget) -> frozenset[tuple[str, ...]]:
        decorations = self._module.annotations.decorations.get(target, ())
        return frozenset(
            (name, *(operand.text for operand in operands if isinstance(operand, Literal)))
            for name, operands in decorations
            if name not in qualifiers.UNSEEN
        )


def _head(declared: Instruction) -> Hashable:
    texts = [part.text for part in declared.form.parts if isinstance(part, Literal)]
    if declared.form.name == "OpTypeImage":
        del texts[1:2]  # Vulkan ignores the depth operand: how the image is sampled decides
    return declared.form.name.replace("OpSpec", "Op"), *texts
