"""One module's types as layouts: in memory, and as the inputs and outputs of a stage."""

from collections.abc import Callable
from itertools import accumulate

from spvdiff.analysis.byte_layout import ByteLayout, Placed
from spvdiff.prove.floats import Floats
from spvdiff.prove.integers import Integers
from spvdiff.prove.layouts import Booleans, Layout, Record, Repeated, Scalar
from spvdiff.prove.memory import Addresses
from spvdiff.prove.values import Doubt, Stop
from spvdiff.spirv import types
from spvdiff.spirv.annotations import AnnotationTarget
from spvdiff.spirv.instruction import Literal
from spvdiff.spirv.module import Module
from spvdiff.spirv.names import built_in_name
from spvdiff.spirv.numbers import float_type

LOCATION = 16  # bytes; a component has four
VERTEX_STRIDE = 1 << 32  # between the vertices of an arrayed input or output
_SECOND_SOURCE = 1 << 20  # where the outputs for dual-source blending start
_FIRST_BUILT_IN, _BUILT_IN_ROOM = 1 << 24, 1 << 12
_LONGEST_RUNTIME_ARRAY = 1 << 32  # elements
_WIDEST_INTEGER = 64


class BuiltInPlaces:
    """Where each built-in lies among a stage's inputs or outputs. Both modules share this."""

    def __init__(self) -> None:
        self._offsets: dict[str, int] = {}

    def __getitem__(self, name: str) -> int:
        return self._offsets.setdefault(name, _FIRST_BUILT_IN + len(self._offsets) * _BUILT_IN_ROOM)

    def find(self, offset: int) -> tuple[str | None, int]:
        """The built-in that an offset is in, if any, and the offset within that."""
        number, within = divmod(offset - _FIRST_BUILT_IN, _BUILT_IN_ROOM)
        return list(self._offsets)[number] if 0 <= number < len(self._offsets) else None, within


class Layouts:
    """The layouts of one module's types.

    `length` gives the value of the constant that is an array's length.

    `special_widths` are those of the floats whose infinities and NaNs the module preserves.
    """

    def __init__(
        self,
        module: Module,
        length: Callable[[int], int],
        special_widths: set[int],
        *,
        is_kernel: bool,
    ) -> None:
        self._module = module
        self._length = length
        self._special_widths = special_widths
        self._is_kernel = is_kernel
        self.bytes = ByteLayout(module, length=length, is_natural=is_kernel)
        self._layouts: dict[Placed, Layout] = {}

    def __getitem__(self, type_: int) -> Layout:
        return self._placed(Placed(type_))

    def pointee(self, pointer_type: int) -> Layout:
        return self[self._module.types.pointee(pointer_type)]

    def stride(self, pointer_type: int) -> int:
        """How far `OpPtrAccessChain` moves a pointer of this type for each element."""
        stated = self.bytes.stated(pointer_type, "ArrayStride")
        return stated or self.bytes.spacing(Placed(self._module.types.pointee(pointer_type))) or 0

    def built_in(self, target: AnnotationTarget) -> str | None:
        found = self._module.annotations.decoration(target, "BuiltIn")
        operand = found.operands[0] if found and found.operands else None
        return operand.text if isinstance(operand, Literal) else None

    def varying(
        self, target: AnnotationTarget, type_: int, start: int, places: BuiltInPlaces
    ) -> tuple[int, Layout, int]:
        """The offset of an input or output, its layout, and the bytes of its locations.

        It is at `start` unless it states a location of its own.
        """
        if built_in := self.built_in(target):
            return places[built_in], self[type_], 0
        stated = self.bytes.stated
        if (location := stated(target, "Location")) is not None:
            start = location * LOCATION + (stated(target, "Index") or 0) * _SECOND_SOURCE
        layout, size = self._in_locations(type_, start, places)
        return start + 4 * (stated(target, "Component") or 0), layout, size

    def _in_locations(self, type_: int, start: int, places: BuiltInPlaces) -> tuple[Layout, int]:
        layout = self[type_]
        if layout.scalars > _BUILT_IN_ROOM:
            raise Stop(Doubt.BUDGET, "an input or output of too many scalars")
        match self._module.types[type_], layout:
            case types.Vector(), Repeated():
                stride = max(layout.scalar.size, 4)
                size = LOCATION * -(-stride * layout.count // LOCATION)
                return Repeated(layout.element, layout.count, stride, layout.letters), size
            case types.Matrix(element) | types.Array(element), Repeated():
                inner, size = self._in_locations(element, start, places)
                return Repeated(inner, layout.count, size), size * layout.count
            case types.Struct(members), Record():
                offsets, layouts, at = [], [], start
                for n, member in enumerate(members):
                    offset, inner, size = self.varying((type_, n), member, at, places)
                    offsets.append(offset - start)
                    layouts.append(inner)
                    at = offset - offset % LOCATION + size if size else at
                return Record(layouts, offsets, layout.names), at - start
        return layout, LOCATION

    def _placed(self, placed: Placed) -> Layout:
        if not isinstance(self._module.types[placed.type], types.Matrix | types.Array):
            placed = Placed(placed.type)
        if placed not in self._layouts:
            self._layouts[placed] = self._make(placed)
        return self._layouts[placed]

    def _make(self, placed: Placed) -> Layout:
        bytes_, type_ = self.bytes, placed.type
        match self._module.types[type_]:
            case types.Scalar("bool"):
                return Booleans()
            case types.Scalar("int" | "uint" as kind, width) if 0 < width <= _WIDEST_INTEGER:
                return Integers(width, kind == "int", in_kernel=self._is_kernel)
            case types.Scalar("float", width, encoding):
                number = float_type(width, encoding)
                if not number or not number.floating:
                    raise Stop(Doubt.NOT_MODELLED, f"a float of {width} bits {encoding}".rstrip())
                return Floats(number.floating, keeps_specials=width in self._special_widths)
            case types.Scalar("int" | "uint", width):
                raise Stop(Doubt.NOT_MODELLED, f"an integer of {width} bits")
            case types.Vector(element, count):
                scalar = self[element].scalar
                return Repeated(scalar, count, scalar.size, "xyzw" if count <= 4 else "")
            case types.Matrix(element, count):
                column = self[element]
                stride = bytes_.stride(placed) or bytes_.spacing(Placed(element)) or 0
                if bytes_.is_row_major(placed) and isinstance(column, Repeated):
                    across = Repeated(column.element, column.count, stride, column.letters)
                    return Repeated(across, count, column.scalar.size)
                return Repeated(column, count, stride)
            case types.Array(element, length):
                inner = Placed(element, placed.member)
                part = self._placed(inner)
                stride = bytes_.stride(placed) or bytes_.spacing(inner) or _room(part)
                return Repeated(part, self._length(length) if length else 0, stride)
            case types.Struct(members):
                layouts = [self._placed(Placed(m, (type_, n))) for n, m in enumerate(members)]
                offsets = bytes_.offsets(type_) or [0, *accumulate(map(_room, layouts))][:-1]
                return Record(
                    layouts, offsets, [self._member_name(type_, n) for n in range(len(members))]
                )
            case types.Pointer("PhysicalStorageBuffer", pointee):
                return Addresses(lambda: self[pointee])
        opaque = Scalar()
        opaque.size = bytes_.of(placed) or opaque.size
        return opaque

    def _member_name(self, struct: int, index: int) -> str:
        built_in = self.built_in((struct, index))
        name = self._module.annotations.names.get((struct, index))
        return name or (built_in_name(built_in) if built_in else f"_m{index}")


def _room(layout: Layout) -> int:
    """Enough bytes for a type whose size is not known, so that no two of its scalars overlap."""
    if isinstance(layout, Repeated):
        return (layout.count or _LONGEST_RUNTIME_ARRAY) * max(layout.stride, _room(layout.element))
    if isinstance(layout, Record):
        return max((offset + _room(member) for offset, member in layout.members), default=1)
    return layout.size
