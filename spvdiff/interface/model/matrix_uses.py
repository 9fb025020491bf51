"""From which side the code multiplies the matrices in its buffers.

HLSL compilers turn `mul(M, v)` into `v * M` and mark `M` as `RowMajor`. The two cancel, and the
bytes mean what they meant to GLSL's `M * v`.
"""

from collections.abc import Iterator
from enum import Flag, auto
from typing import NamedTuple

from spvdiff.base.graphs import preorder
from spvdiff.spirv.indexing import index_path, selected_type
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module
from spvdiff.spirv.types import Matrix

_CARRIERS = frozenset(
    """OpLoad OpCopyObject OpCopyLogical OpPhi OpSelect OpAccessChain OpInBoundsAccessChain
    OpCompositeExtract OpCompositeConstruct OpVectorShuffle OpMatrixTimesMatrix
    OpMatrixTimesScalar""".split()  # noqa: SIM905
)
_COMMUTE_WITH_TRANSPOSE = ("MatrixInverse",)


class Use(Flag):
    NONE = 0
    BEFORE_VECTOR = auto()
    AFTER_VECTOR = auto()
    OTHER = auto()  # or one that cannot be followed

    def transposed(self) -> "Use":
        before = Use.BEFORE_VECTOR if Use.AFTER_VECTOR in self else Use.NONE
        after = Use.AFTER_VECTOR if Use.BEFORE_VECTOR in self else Use.NONE
        return before | after | self & Use.OTHER


class _Value(NamedTuple):
    id: int
    is_transposed: bool = False


class MatrixUses:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._functions = {function.id: function for function in module.functions}
        self._reads: dict[tuple[int, int | None], list[_Value]] = {}
        whole = []
        for function in module.functions:
            for instruction in function.instructions:
                path = index_path(module, instruction)
                for step in path.steps if path else ():
                    if self._holds_matrix(selected_type(module, step)):
                        reads = self._reads.setdefault((step.container, step.number), [])
                        reads.append(_Value(instruction.result))
                if instruction.form.name == "OpLoad":
                    whole.append(instruction.ids[0])
                elif instruction.form.name == "OpCopyMemory":
                    whole.append(module.types.pointee(module.type_of(instruction.ids[1])))
        self._read_whole = set(preorder(whole, self._inside))

    def of(self, member: tuple[int, int]) -> Use:
        found = Use.OTHER if member[0] in self._read_whole else Use.NONE
        for value in preorder(self._reads.get(member, []), self._next):
            for user in self._module.uses.in_code.get(value.id, ()):
                use = self._use(value.id, user)
                found |= use.transposed() if value.is_transposed else use
        return found

    def _holds_matrix(self, type_: int) -> bool:
        return isinstance(self._module.types[self._module.types.peel(type_)[1]], Matrix)

    def _inside(self, type_: int) -> list[int]:
        return self._module.types.members(type_) or [self._module.types.peel(type_)[1]]

    def _next(self, value: _Value) -> list[_Value]:
        return [
            _Value(id_, value.is_transposed != (user.form.name == "OpTranspose"))
            for user in self._module.uses.in_code.get(value.id, ())
            for id_ in self._receivers(value.id, user)
        ]

    def _receivers(self, id_: int, user: Instruction) -> Iterator[int]:
        """What holds the matrix, or a piece or a product of it, after this instruction."""
        name = user.form.operation
        if name in _CARRIERS or name in _COMMUTE_WITH_TRANSPOSE or name == "OpTranspose":
            yield user.result
        elif name == "OpStore":
            target = self._module.definitions.get(user.ids[0])
            if user.ids[0] == id_ or (target and target.literals[:1] == ["Function"]):
                yield user.ids[0]
        elif name == "OpFunctionCall" and (callee := self._functions.get(user.ids[1])):
            arguments = zip(callee.parameters, user.ids[2:], strict=False)
            yield from (parameter.result for parameter, given in arguments if given == id_)

    def _use(self, id_: int, user: Instruction) -> Use:
        if user.form.name == "OpMatrixTimesVector" and user.ids[1] == id_:
            return Use.BEFORE_VECTOR
        if user.form.name == "OpVectorTimesMatrix" and user.ids[2] == id_:
            return Use.AFTER_VECTOR
        is_written = user.form.name == "OpStore" and user.ids[0] == id_
        is_variable = self._module.definitions.get(id_, user).form.name == "OpVariable"
        if is_written and not is_variable:
            return Use.OTHER
        return Use.NONE if any(self._receivers(id_, user)) else Use.OTHER
