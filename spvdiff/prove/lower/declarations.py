"""One module's types as layouts, and its decorations as far as they are modelled."""

import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from itertools import accumulate

from spvdiff.analysis.byte_layout import ByteLayout, Placed
from spvdiff.base.graphs import postorder
from spvdiff.prove.ir.layouts import (
    Layout,
    Record,
    Repeated,
    ScalarLayout,
    first_leaf,
    is_vector_or_scalar,
    leaves,
)
from spvdiff.prove.ir.types import BOOL, I64, Malformed, Obstacle, Type, floating, integer
from spvdiff.prove.lower import qualifiers
from spvdiff.spirv import constants, types
from spvdiff.spirv.annotations import AnnotationTarget
from spvdiff.spirv.instruction import Literal, Operand
from spvdiff.spirv.module import Module
from spvdiff.spirv.names import built_in_name
from spvdiff.spirv.numbers import float_type

Decorations = Mapping[str, Sequence[Operand]]

_WIDTHS = (8, 16, 32, 64)
_LARGEST = 1 << 60  # bytes, of a type that has room for arrays of any length
_DEEPEST = 64  # types within types
_OF_TYPES = qualifiers.OF_LAYOUTS | qualifiers.OF_INTERFACES | {"RelaxedPrecision"}
_OF_MEMBERS = _OF_TYPES | qualifiers.OF_MEMORY | qualifiers.OF_PLACES


class LoweredDeclarations:
    """`length` gives the value of a specialization constant that is a size, if that is fixed."""

    def __init__(
        self, module: Module, length: Callable[[int], int | None], *, is_kernel: bool
    ) -> None:
        self.module = module
        self._length = length
        self._bytes = ByteLayout(module, length=self.size, is_natural=is_kernel)
        self._layouts: dict[Placed, Layout] = {}
        self._value_layouts: dict[int, Layout] = {}
        self._components: dict[int, ScalarLayout | None] = {}
        self._first_types: dict[int, Type] = {}
        self._scalar_types: dict[int, list[Type]] = {}
        self._member_qualifiers: dict[int, Sequence[frozenset[str]]] = {}
        self._digests: dict[int, str] = {}
        self._depth = 0

    def decorations(
        self, target: AnnotationTarget, allowed: Set[str] = qualifiers.DECORATIONS.modelled
    ) -> Decorations:
        """The decorations that mean something. One that is not `allowed` here is an obstacle."""
        stated = self.module.annotations.decorations.get(target)
        if not stated:
            return {}
        operands = dict(stated)
        if any(operands[name] != each for name, each in stated if name != "FuncParamAttr"):
            raise Malformed("a decoration that is stated twice")
        names = qualifiers.DECORATIONS.known(operands)
        for name in names:
            if name not in allowed:
                raise Obstacle(f"the decoration {name} in this place")
            if name in qualifiers.OF_LAYOUTS and any(isinstance(x, int) for x in operands[name]):
                raise Obstacle(f"the decoration {name}IdEXT")
        return {name: [x for n, each in stated if n == name for x in each] for name in names}

    def stated(self, target: AnnotationTarget, name: str) -> int | None:
        """The number that a decoration has."""
        return self._bytes.stated(target, name)

    def built_in(self, target: AnnotationTarget) -> str | None:
        decoration = self.module.annotations.decoration(target, "BuiltIn")
        operand = decoration.operands[0] if decoration and decoration.operands else None
        return operand.text if isinstance(operand, Literal) else None

    def size(self, constant: int) -> int | None:
        """The value of a constant that is a size. None if the application chooses it."""
        if self.module.constants.is_specializable(constant):
            size = self._length(constant)
        elif (size := self.module.constants.integer(constant)) is None:
            raise Malformed("a size that is no constant")
        if size is not None and size < 1:
            raise Malformed("a size of zero")
        return size

    def layout(self, type_: int) -> Layout:
        if type_ not in self._value_layouts:
            self._value_layouts[type_] = self._placed(Placed(type_))
        return self._value_layouts[type_]

    def component(self, type_: int) -> ScalarLayout | None:
        """The component of a scalar or a vector of numbers or booleans. None for other types."""
        if type_ not in self._components:
            layout, element = self.layout(type_), (self.parts(type_) or [type_])[0]
            is_number = isinstance(self.module.types[element], types.Scalar)
            has_component = is_number and is_vector_or_scalar(layout)
            self._components[type_] = first_leaf(layout) if has_component else None
        return self._components[type_]

    def first_type(self, type_: int) -> Type:
        """The type of a value's first scalar. Without a value or a scalar, that of a boolean."""
        if type_ not in self._first_types:
            is_void = not type_ or self.module.types.is_void(type_)
            is_empty = is_void or not self.layout(type_).scalars
            self._first_types[type_] = BOOL if is_empty else first_leaf(self.layout(type_)).type
        return self._first_types[type_]

    def scalar_types(self, type_: int) -> list[Type]:
        """The types of the scalars of a value."""
        if type_ not in self._scalar_types:
            scalars = [] if self.module.types.is_void(type_) else leaves(self.layout(type_))
            self._scalar_types[type_] = [scalar.type for _, scalar in scalars]
        return self._scalar_types[type_]

    def member_qualifiers(self, type_: int) -> Sequence[frozenset[str]]:
        """For each scalar of a value, the qualifiers of the members that it is in.

        Empty if no member has any.
        """
        if type_ not in self._member_qualifiers:
            layout, by_scalar = self.layout(type_), list[frozenset[str]]()
            if isinstance(layout, Record):
                for n, member in enumerate(self.parts(type_)):
                    own = frozenset(self.decorations((type_, n)).keys() & qualifiers.OF_MEMORY)
                    inner = self.member_qualifiers(member)
                    inner = inner or [frozenset()] * layout.part(n)[1].scalars
                    by_scalar += (own | names for names in inner)
            elif isinstance(layout, Repeated) and layout.is_array:
                by_scalar += [*self.member_qualifiers(self.part(type_, 0))] * layout.count
            self._member_qualifiers[type_] = by_scalar if any(by_scalar) else ()
        return self._member_qualifiers[type_]

    def parts(self, type_: int) -> Sequence[int]:
        """The types of a struct's members, or the one type of any other composite's parts."""
        match self.module.types[type_]:
            case types.Struct(members):
                return members
            case types.Vector(element) | types.Matrix(element) | types.Array(element):
                return [element]
        is_long_vector = self.module.types.opcode(type_) == "OpTypeVectorIdEXT"
        return self.module.declarations[type_].ids[:1] if is_long_vector else []

    def part(self, type_: int, index: int) -> int:
        """The type of a composite's part. The index must be in bounds."""
        parts = self.parts(type_)
        if not isinstance(self.module.types[type_], types.Struct):
            index = 0
        if not 0 <= index < len(parts):
            raise Malformed("an index that selects no part")
        return parts[index]

    def pointer_stride(self, pointer_type: int) -> int:
        """How far `OpPtrAccessChain` moves a pointer of this type for each element."""
        pointee = Placed(self.module.types.pointee(pointer_type))
        stride = self.stated(pointer_type, "ArrayStride") or self._bytes.spacing(pointee)
        if not stride:
            raise Obstacle("a pointer that is moved by an unknown stride")
        return stride

    def digest(self, id_: int) -> str:
        """A text that is the same for two types or constants only if they mean the same."""
        for inner in postorder([id_], self._inner, self._digests):
            declaration = self.module.declarations.get(inner)
            if not declaration:
                raise Malformed("an id that is not declared")
            members = range(len(self.module.types.members(inner)))
            targets: list[AnnotationTarget] = [inner, *((inner, n) for n in members)]
            stated = [sorted(self.decorations(target).items()) for target in targets]
            parts = [self._digests.get(part) for part in self._inner(inner)]
            text = repr((declaration.form.key, parts, stated))
            self._digests[inner] = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        return self._digests[id_]

    def _inner(self, id_: int) -> Sequence[int]:
        declaration, constant = self.module.declarations.get(id_), self.module.constants[id_]
        if isinstance(constant, constants.Composite):
            return [constant.type, *constant.constituents]
        return self.module.types.members(id_) or (declaration.ids if declaration else ())

    def operand_key(self, operand: Operand) -> Hashable:
        """A comparable form of the operand of a decoration or an execution mode."""
        if isinstance(operand, Literal):
            return operand.text
        number = self.module.constants.integer(operand)
        return self.digest(operand) if number is None else str(number)

    def _placed(self, placed: Placed) -> Layout:
        if not isinstance(self.module.types[placed.type], types.Matrix | types.Array):
            placed = Placed(placed.type)
        if placed not in self._layouts:
            if self._depth > _DEEPEST:
                raise Obstacle("types that are nested too deeply")
            self._depth += 1
            try:
                layout = self._make(placed)
            finally:
                self._depth -= 1
            if layout.extent > _LARGEST:
                raise Obstacle("a type that is too large")
            self._layouts[placed] = layout
        return self._layouts[placed]

    def _make(self, placed: Placed) -> Layout:
        type_, opcode = placed.type, self.module.types.opcode(placed.type)
        if not opcode.startswith("OpType"):
            raise Malformed("an id that is used as a type and is none")
        qualifiers.TYPES.known([opcode])
        self.decorations(type_, _OF_TYPES)
        match self.module.types[type_]:
            case types.Scalar("bool"):
                return ScalarLayout(BOOL)
            case types.Scalar("int" | "uint" as kind, width) if width in _WIDTHS:
                return ScalarLayout(integer(width), is_signed=kind == "int")
            case types.Scalar("float", width, encoding) if width in _WIDTHS:
                number = float_type(width, encoding)
                if number and number.floating:
                    return ScalarLayout(floating(number.floating))
            case types.Vector(element, count):
                return self._vector(element, count, 0)
            case types.Matrix(element, count):
                return self._matrix(placed, element, count)
            case types.Array(element, length):
                inner = Placed(element, placed.member)
                part = self._placed(inner)
                stride = self._bytes.stride(placed) or self._bytes.spacing(inner) or _room(part)
                if part.is_sized and stride < part.extent:
                    if isinstance(part, ScalarLayout) or self._is_laid_out(element):
                        raise Malformed("an array whose elements overlap")
                    stride = _room(part)  # the stride of a struct without offsets means nothing
                known = self.size(length) if length else 0
                return Repeated(part, known or 0, stride, length=length or 0, is_array=True)
            case types.Struct(members):
                for n in range(len(members)):
                    self.decorations((type_, n), _OF_MEMBERS)
                layouts = [self._placed(Placed(m, (type_, n))) for n, m in enumerate(members)]
                names = [self._member_name(type_, n) for n in range(len(members))]
                return Record(layouts, self._offsets(type_, layouts), names)
            case types.Pointer(storage, pointee):
                qualifiers.STORAGE_CLASSES.known([storage])
                return ScalarLayout(I64, pointee=pointee)
        if opcode == "OpTypeVectorIdEXT":
            element, length = self.module.declarations[type_].ids
            return self._vector(element, self.size(length) or 0, length)
        if opcode in qualifiers.DESCRIPTOR_TYPES | qualifiers.OPAQUE_TYPES:
            return ScalarLayout(I64)
        if opcode in ("OpTypeVoid", "OpTypeFunction"):
            raise Malformed("a value of a type that has none")
        raise Obstacle(f"the type {self.module.declarations[type_].form.key[4:]}")

    def _vector(self, element: int, count: int, length: int) -> Repeated:
        scalar = self.layout(element)
        if not isinstance(scalar, ScalarLayout) or not (count or length):
            raise Malformed("a vector that is not of scalars")
        return Repeated(scalar, count, scalar.extent, length=length)

    def _matrix(self, placed: Placed, column_type: int, count: int) -> Repeated:
        column = self.layout(column_type)
        if not isinstance(self.module.types[column_type], types.Vector) or not 2 <= count <= 4:
            raise Malformed("a matrix that is not of two to four vectors")
        assert isinstance(column, Repeated)
        stride = self._bytes.stride(placed) or self._bytes.spacing(Placed(column_type)) or 0
        if self._bytes.is_row_major(placed):
            return Repeated(Repeated(column.element, column.count, stride), count, column.stride)
        return Repeated(column, count, stride)

    def _is_laid_out(self, type_: int) -> bool:
        """Whether a type is no struct without offsets, nor an array of such."""
        inner = self.module.types.peel(type_)[1]
        is_struct = isinstance(self.module.types[inner], types.Struct)
        return not is_struct or self.stated((inner, 0), "Offset") is not None

    def _offsets(self, struct: int, layouts: Sequence[Layout]) -> Sequence[int]:
        stated = [self.stated((struct, n), "Offset") for n in range(len(layouts))]
        if None not in stated:
            return [offset or 0 for offset in stated]
        if all(layout.is_sized for layout in layouts) and (known := self._bytes.offsets(struct)):
            return known
        return [0, *accumulate(map(_room, layouts))][:-1]

    def _member_name(self, struct: int, index: int) -> str:
        built_in = self.built_in((struct, index))
        name = self.module.annotations.names.get((struct, index))
        return name or (built_in_name(built_in) if built_in else f"_m{index}")


def _room(layout: Layout) -> int:
    """Enough bytes for a type that has no stated size, such that any scalar may follow it."""
    return -(-layout.extent // 8) * 8
