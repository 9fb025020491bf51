"""How a type is laid out in memory: its size, alignment and strides.

Stated offsets and strides count; without them, the standard storage buffer layout does. A struct
ends with its last member, a runtime array is empty, and a specialization constant has its default.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.spirv.annotations import AnnotationTarget
from spvdiff.spirv.instruction import Literal
from spvdiff.spirv.module import Module
from spvdiff.spirv.types import Array, Matrix, Pointer, Scalar, Struct, Vector

_BOOL_BITS = 32
_POINTER_BYTES = 8
_LARGEST = 2**64


class Placed(NamedTuple):
    """A type with the matrix layout that it gets from the member that holds it."""

    type: int
    member: tuple[int, int] | None = None


class Columns(NamedTuple):
    """Vectors at equal distances: what a matrix is in memory. Those of a row-major one are rows."""

    number: int
    stride: int
    element: object
    length: int


class _Extent(NamedTuple):
    size: int
    alignment: int


class ByteLayout:
    """Works out the sizes, alignments and offsets of one module's types.

    `length` gives the value of the constant that is an array's length, if not its default.

    With `is_natural`, types are laid out as in OpenCL C: a size is a multiple of the alignment.
    """

    def __init__(
        self,
        module: Module,
        *,
        length: Callable[[int], int | None] | None = None,
        is_natural: bool = False,
    ) -> None:
        self._module = module
        self._length = length or partial(_default_length, module)
        self._is_natural = is_natural
        models = (i.literals[:1] for i in module.globals if i.form.name == "OpMemoryModel")
        self._pointer_bytes = 4 if is_natural and ["Physical32"] in models else _POINTER_BYTES
        self._types = module.types
        self._known: dict[Placed, _Extent | None] = {}

    def of(self, placed: Placed) -> int | None:
        """A type's size in bytes, or None if unknown, as for an image or a computed length."""
        extent = self._extent(placed)
        return extent.size if extent else None

    def alignment(self, type_: int) -> int | None:
        """The boundary that the standard storage buffer layout puts it on."""
        extent = self._extent(Placed(type_))
        return extent.alignment if extent else None

    def spacing(self, placed: Placed) -> int | None:
        """The distance between the elements of an array of it that states no stride."""
        extent = self._extent(placed)
        return _align(*extent) if extent else None

    def offsets(self, struct: int) -> list[int] | None:
        """Where the members of a struct start."""
        members = self._members(struct, list(map(self._extent, self._parts(Placed(struct)))))
        return members[0] if members else None

    def stride(self, placed: Placed) -> int | None:
        """The stride of an array or a matrix, if it states one."""
        if isinstance(self._types[placed.type], Matrix):
            return self.stated(placed.member, "MatrixStride")
        return self.stated(placed.type, "ArrayStride")

    def is_row_major(self, placed: Placed) -> bool:
        annotations = self._module.annotations
        return bool(placed.member and annotations.decoration(placed.member, "RowMajor"))

    def columns(self, placed: Placed) -> Columns | None:
        """The vectors of a matrix, or of an array or struct that could stand for one."""
        stride: int | None
        match self._types[placed.type]:
            case Matrix(vector, number):
                stride = self.stride(placed)
            case Array(vector, int(length)):
                number, stride = self._module.constants.integer(length) or 0, self.stride(placed)
            case Struct([vector, *others]) if set(others) == {vector}:
                number = len(others) + 1
                offsets = [self.stated((placed.type, n), "Offset") for n in range(number)]
                stride = offsets[1]
                if offsets != [n * (stride or 0) for n in range(number)]:
                    return None
            case _:
                return None
        column = self._types[vector]
        if not stride or not isinstance(column, Vector):
            return None
        length = column.size
        if isinstance(self._types[placed.type], Matrix) and self.is_row_major(placed):
            number, length = length, number
        return Columns(number, stride, self._types[column.element], length)

    def stated(self, target: AnnotationTarget | None, name: str) -> int | None:
        decoration = self._module.annotations.decoration(target, name) if target else None
        operand = decoration.operands[0] if decoration and decoration.operands else None
        value = operand.value if isinstance(operand, Literal) else None
        return value if isinstance(value, int) else None

    def _extent(self, placed: Placed) -> _Extent | None:
        for part in postorder([placed], self._parts, self._known):
            extent = self._measure(part, [self._known.get(p) for p in self._parts(part)])
            self._known[part] = extent if extent and extent.size < _LARGEST else None
        return self._known[placed]

    def _parts(self, placed: Placed) -> list[Placed]:
        match self._types[placed.type]:
            case Struct(members):  # measured once, wherever it stands
                inside = (Placed(type_, (placed.type, n)) for n, type_ in enumerate(members))
                return [Placed(placed.type)] if placed.member else list(inside)
            case Array(element) | Matrix(element) | Vector(element):
                return [Placed(element, placed.member)]
        return []

    def _measure(self, placed: Placed, parts: list[_Extent | None]) -> _Extent | None:
        match self._types[placed.type], parts:
            case Scalar(_, width), _:
                size = max((width or _BOOL_BITS) // 8, 1)
                return _Extent(size, size)
            case Pointer(), _:
                return _Extent(self._pointer_bytes, self._pointer_bytes)
            case Struct(), [whole] if placed.member:
                return whole
            case Struct(), _:
                members = self._members(placed.type, parts)
                return members[1] if members else None
            case Vector(_, length), [_Extent(size, alignment)]:
                if self._is_natural:
                    padded = size * (4 if length == 3 else length)
                    return _Extent(padded, padded)
                return _Extent(size * length, alignment * (2 if length == 2 else 4))
            case Matrix(_, number), [_Extent(size, alignment)]:
                if columns := self.columns(placed):
                    return _Extent(columns.number * columns.stride, alignment)
                return _Extent(number * _align(size, alignment), alignment)
            case Array(_, length), [_Extent(size, alignment)]:
                if (count := self._length(length) if length else 0) is not None:
                    stride = self.stride(placed) or _align(size, alignment)
                    return _Extent(count * stride, alignment)
        return None

    def _members(
        self, struct: int, parts: list[_Extent | None]
    ) -> tuple[list[int], _Extent] | None:
        """The offsets of a struct's members, and its extent."""
        is_packed = self._is_natural and self._module.annotations.decoration(struct, "CPacked")
        offsets, end, alignment = [], 0, 1
        for n, extent in enumerate(parts):
            if not extent:
                return None
            own, stated = 1 if is_packed else extent.alignment, self.stated((struct, n), "Offset")
            offsets.append(_align(end, own) if stated is None else stated)
            end, alignment = max(end, offsets[-1] + extent.size), max(alignment, own)
        return offsets, _Extent(_align(end, alignment) if self._is_natural else end, alignment)


def _align(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def _default_length(module: Module, constant: int) -> int | None:
    literal = module.constants.literal(constant)
    return literal.value if literal and isinstance(literal.value, int) else None
