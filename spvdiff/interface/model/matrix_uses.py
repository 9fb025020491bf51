"""From which side the code multiplies the matrices in its buffers.

HLSL compilers turn `mul(M, v)` into `v * M` and mark `M` as `RowMajor`. The two cancel, and the
bytes mean what they meant to GLSL's `M * v`.
"""

from enum import Flag, auto
from typing import NamedTuple

from spvdiff.base.graphs import preorder
from spvdiff.interface.model.flow import DataFlow
from spvdiff.spirv import opcodes
from spvdiff.spirv.indexing import index_path, selected_type
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module
from spvdiff.spirv.types import Matrix

# These give a piece or a product of a matrix, or commute with transposing it.
_KEEP_THE_SIDE = (
    opcodes.SELECTIONS
    | opcodes.REARRANGEMENTS
    | {"OpMatrixTimesMatrix", "OpMatrixTimesScalar", "MatrixInverse"}
)


class MatrixUse(Flag):
    NONE = 0
    BEFORE_VECTOR = auto()
    AFTER_VECTOR = auto()
    OTHER = auto()  # or one that cannot be followed

    def transposed(self) -> "MatrixUse":
        before = MatrixUse.BEFORE_VECTOR if MatrixUse.AFTER_VECTOR in self else MatrixUse.NONE
        after = MatrixUse.AFTER_VECTOR if MatrixUse.BEFORE_VECTOR in self else MatrixUse.NONE
        return before | after | self & MatrixUse.OTHER


class _MatrixValue(NamedTuple):
    id: int
    is_transposed: bool = False


class MatrixUses:
    def __init__(self, module: Module, flow: DataFlow) -> None:
        self._module, self._flow = module, flow
        self._reads: dict[tuple[int, int | None], list[_MatrixValue]] = {}
        whole = []
        for function in module.functions:
            for instruction in function.instructions:
                if path := index_path(module, instruction):
                    for step in path.steps:
                        if self._holds_matrix(selected_type(module, step)):
                            reads = self._reads.setdefault((step.container, step.number), [])
                            reads.append(_MatrixValue(instruction.result))
                elif instruction.form.name == "OpLoad":
                    whole.append(instruction.ids[0])
                elif instruction.form.name == "OpCopyMemory":
                    whole.append(module.types.pointee(module.type_of(instruction.ids[1])))
        self._read_whole = set(preorder(whole, self._inside))

    def of(self, member: tuple[int, int]) -> MatrixUse:
        uses = MatrixUse.OTHER if member[0] in self._read_whole else MatrixUse.NONE
        for value in preorder(self._reads.get(member, []), self._next):
            for user in self._module.uses.in_code.get(value.id, ()):
                use = self._use(value.id, user)
                uses |= use.transposed() if value.is_transposed else use
        return uses

    def _holds_matrix(self, type_: int) -> bool:
        return isinstance(self._module.types[self._module.types.peel(type_)[1]], Matrix)

    def _inside(self, type_: int) -> list[int]:
        return self._module.types.members(type_) or [self._module.types.peel(type_)[1]]

    def _next(self, value: _MatrixValue) -> list[_MatrixValue]:
        return [
            _MatrixValue(id_, value.is_transposed != (user.form.name == "OpTranspose"))
            for user in self._module.uses.in_code.get(value.id, ())
            for id_ in self._receivers(value.id, user)
        ]

    def _receivers(self, id_: int, user: Instruction) -> list[int]:
        """What holds the matrix, or a piece or a product of it, after this instruction."""
        name = user.form.operation
        if name in _KEEP_THE_SIDE or name == "OpTranspose":
            return [user.result]
        if name == "OpReturnValue":
            return []  # it is not followed out of its function
        if name == "OpStore":
            pointer = self._module.definitions.get(user.ids[0])
            is_local = pointer and pointer.literals[:1] == ["Function"]
            return [user.ids[0]] if is_local or user.ids[0] == id_ else []
        return [target for source, target in self._flow.copies(user) if source == id_]

    def _use(self, id_: int, user: Instruction) -> MatrixUse:
        if user.form.name == "OpMatrixTimesVector" and user.ids[1] == id_:
            return MatrixUse.BEFORE_VECTOR
        if user.form.name == "OpVectorTimesMatrix" and user.ids[2] == id_:
            return MatrixUse.AFTER_VECTOR
        is_written = user.form.name == "OpStore" and user.ids[0] == id_
        is_variable = self._module.definitions.get(id_, user).form.name == "OpVariable"
        if is_written and not is_variable:
            return MatrixUse.OTHER
        return MatrixUse.NONE if self._receivers(id_, user) else MatrixUse.OTHER
