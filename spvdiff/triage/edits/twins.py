"""Pairing the one-sided values that stand for each other.

-%5 = OpIAdd %int %a %b           %5 and %9 have one type, and come from the same two values.
+%7 = OpBitcast %uint %a          So `(a + b) + c` is cut there, as if the matcher had paired
+%8 = OpIAdd %uint %7 ...         them. Any pairing gives true edits: this one makes them local.
+%9 = OpBitcast %int %8
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from spvdiff.align.by_key import bucket
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.base.graphs import preorder
from spvdiff.lift.local import Position, is_computed
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module
from spvdiff.spirv.sections import is_constant

_MODULUS = 2**61 - 1


def find_twins(
    modules: Sequence[Module],
    own: Sequence[Sequence[Instruction]],
    altered: Sequence[tuple[Instruction, Instruction]],
    positions: Sequence[Mapping[Instruction, Position]],
) -> Iterator[tuple[Instruction, Instruction]]:
    """Pairs the one-sided values that stand for each other.

    Values that are alike are paired in order, if both sides have as many of them.

    A tree is cut only if it has the same sources on both sides. Otherwise it is a new computation,
    whose parts resemble the old one's only by chance.
    """
    if not all(own):
        return
    sides = [_Sources(*side) for side in zip(modules, own, strict=True)]
    alike = [(a, b) for a, b in altered if sides[OLD].of(a) == sides[NEW].of(b)]
    old, new = (
        bucket(sides[n].keyed([pair[n] for pair in alike], positions[n])) for n in (OLD, NEW)
    )
    for key, values in old.items():
        if len(values) == len(new.get(key, ())):
            yield from zip(values, new[key], strict=True)


class _Sources:
    """Hashes of what one side's own values come from. Constants count only if nothing else does."""

    def __init__(self, module: Module, own: Iterable[Instruction]) -> None:
        self._module = module
        self._values: dict[int, Instruction] = {}
        self._hashes: dict[int, tuple[int, int]] = {}
        for instruction in filter(is_computed, own):
            self._hashes[instruction.result] = self._summed(instruction)
            self._values[instruction.result] = instruction

    def of(self, instruction: Instruction) -> int:
        values, constants = self._summed(instruction)
        return values or constants

    def keyed(
        self, roots: Iterable[Instruction], positions: Mapping[Instruction, Position]
    ) -> Iterator[tuple[Hashable, Instruction]]:
        """Gives a pairing key to each value that feeds these instructions or an unused value."""
        module, values = self._module, self._values
        ids = [id_ for root in roots for id_ in root.ids]
        ids += (id_ for id_ in values if id_ not in module.uses.in_code)
        within = set(preorder(ids, lambda id_: values[id_].ids if id_ in values else ()))
        for id_, value in values.items():
            if id_ in within and self.of(value) and not module.types.pointee(value.ids[0]):
                yield (positions[value].function.id, value.ids[0], self.of(value)), value

    def _summed(self, instruction: Instruction) -> tuple[int, int]:
        parts = list(map(self._operand, instruction.arguments))
        return sum(p[0] for p in parts) % _MODULUS, sum(p[1] for p in parts) % _MODULUS

    def _operand(self, id_: int) -> tuple[int, int]:
        declaration = self._module.declarations.get(id_)
        if declaration and not declaration.form.has_type:
            return 0, 0
        if declaration and is_constant(declaration.form):
            return 0, hash((id_, id_))
        return self._hashes.get(id_) or (hash((id_, id_)), 0)
