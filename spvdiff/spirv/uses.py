"""The def-use index: which instructions use each id."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from spvdiff.spirv.instruction import Instruction, operand_ids

if TYPE_CHECKING:
    from spvdiff.spirv.module import Module


class Uses:
    def __init__(self, module: Module) -> None:
        self._instructions = module.instructions
        self._functions = module.functions
        self._annotations = module.annotations

    @cached_property
    def counts(self) -> Counter[int]:
        """How many operands name each id, not counting as the target of an annotation."""
        counts = Counter(operand_ids(self._instructions))
        counts.subtract({id_: len(found) for id_, found in self._annotations.by_id.items()})
        return counts

    @cached_property
    def in_code(self) -> dict[int, list[Instruction]]:
        """The instructions of functions that use each id, once a use, debug information aside."""
        users: dict[int, list[Instruction]] = {}
        for function in self._functions:
            for instruction in function.instructions:
                for id_ in () if instruction.form.is_debug else instruction.ids:
                    users.setdefault(id_, []).append(instruction)
        return users
