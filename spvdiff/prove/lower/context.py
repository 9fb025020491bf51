"""What each id stands for while a function is lowered, and one instruction's view of that."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import ANYWHERE, DEVICE, Address, ImageType, Value, Variable
from spvdiff.prove.ir.layouts import Layout, ScalarLayout, is_vector_or_scalar
from spvdiff.prove.ir.types import I8, I32, I64, Malformed, Obstacle, Type
from spvdiff.prove.lower.builder import Builder, Scalars
from spvdiff.prove.lower.declarations import Decorations
from spvdiff.prove.lower.source import Source
from spvdiff.spirv import types
from spvdiff.spirv.instruction import Instruction

T = TypeVar("T")


class Texel(NamedTuple):
    """The operands that select a texel of a storage image."""

    image: ImageType
    args: Scalars
    labels: Sequence[str]


class PointerValue(NamedTuple):
    address: Address
    layout: Layout
    type: int  # that it points to
    qualifiers: frozenset[Hashable] = frozenset()  # the decorations that hold for all of it
    bounds: tuple[tuple[Value, Value], ...] = ()  # indexes, each with the count it must be below
    element: Value | None = None  # in an array of descriptors
    texel: Texel | None = None
    component: tuple[Value, int] | None = None  # of a cooperative matrix, with the matrix's type


class Descriptor(NamedTuple):
    """An image, a sampler or an acceleration structure."""

    variable: Variable
    element: Value
    qualifiers: frozenset[Hashable]
    sampler: "Descriptor | None" = None

    @property
    def parts(self) -> list["Descriptor"]:
        """Itself, and its sampler if it has one."""
        return [self, self.sampler] if self.sampler else [self]


Item = Scalars | PointerValue | Descriptor


class Context:
    """The ids of one call of a function. `missing` gives the item of an id from outside it."""

    def __init__(self, source: Source, builder: Builder, missing: Callable[[int], Item]) -> None:
        self.source = source
        self.b = builder
        self.function = 0
        self.relaxes_operands = False
        self.items: dict[int, Item] = {}
        self.homes: dict[int, int] = {}  # the position of the block that defines each id
        self.uses: set[tuple[int, int]] = set()  # a block, and one whose id it uses
        self._missing = missing
        self.type_of = source.module.type_of

    def define(self, id_: int, item: Item) -> None:
        if id_ in self.items:
            raise Malformed("an id that is defined twice, or used before its definition")
        self.items[id_], self.homes[id_] = item, self.b.block.position

    def item(self, id_: int) -> Item:
        if id_ in self.homes:
            if self.homes[id_] != self.b.block.position:
                self.uses.add((self.b.block.position, self.homes[id_]))
        elif id_ not in self.items:
            self.items[id_] = self._missing(id_)
        return self.items[id_]

    def scalars(self, id_: int) -> Scalars:
        """An id's value. A pointer gives its address."""
        item = self.item(id_)
        if isinstance(item, Descriptor):
            raise Obstacle("an image or a sampler that is kept in a variable, or chosen")
        if isinstance(item, PointerValue):
            return [self._address_of(item)]
        return self.relaxed(item) if self.relaxes_operands else item

    def relaxed(self, scalars: Scalars) -> Scalars:
        """Values as `RelaxedPrecision` leaves them. A scope or a small index stays constant."""
        if self.source.has_matrices and any(x.type is I64 for x in scalars):
            raise Obstacle("RelaxedPrecision on a cooperative matrix")
        return [self.b.compute(op.RELAX, x) if _may_be_relaxed(x) else x for x in scalars]

    def check_bounds(self, pointer: PointerValue) -> None:
        b = self.b
        for index, count in pointer.bounds:
            wide = I64 if I64 in (index.type, count.type) else I32
            is_inside = b.less(b.resize(index, wide, signed=True), b.resize(count, wide))
            b.check(b.negate(is_inside), "an index out of bounds")

    def rely_on_promises(self, qualifiers: Iterable[Hashable], address: Address) -> None:
        """State that what a pointer's decorations promise, such as an alignment, is true of it."""
        for promise in sorted((x for x in qualifiers if isinstance(x, tuple)), key=repr):
            self.b.assume(f"what {promise[0]} promises holds", key=promise, address=address)

    def _address_of(self, pointer: PointerValue) -> Value:
        b, address = self.b, pointer.address
        if pointer.texel or pointer.component or pointer.element:
            raise Obstacle("a pointer to a texel, a component or a descriptor, used as a value")
        if address.variable.may_alias:  # a number carries no decorations
            self.rely_on_promises(pointer.qualifiers, address)
        if address.variable.region not in (DEVICE, ANYWHERE):
            self.check_bounds(pointer)
            return b.intrinsic("address", [I64], address=address)[0]
        steps = (b.mul(b.resize(x, I64, signed=True), stride) for x, stride, _ in address.indexes)
        return b.total([*steps, b.number(I64, address.offset)])

    def scalar(self, id_: int, kind: str = "") -> Value:
        """An id's value, which is one scalar. With a `kind` it is a number, and no address."""
        layout = expect(ScalarLayout, self.layout_of(id_))
        if kind:
            expect(types.Scalar, self.source.module.types[self.type_of(id_)])
            require(layout.type.kind == kind)
        return self.scalars(id_)[0]

    def layout_of(self, id_: int) -> Layout:
        return self.source.declarations.layout(self.type_of(id_))


def _may_be_relaxed(value: Value) -> bool:
    is_small = value.type is I32 and value.bits is not None and value.bits <= I8.mask
    return value.type.width == 32 and not is_small


class Site:
    """An instruction that is being lowered. `ids` and `literals` are its operands."""

    def __init__(
        self,
        context: Context,
        instruction: Instruction,
        decorations: Decorations,
        opcode: str | None = None,
    ) -> None:
        form = instruction.form
        self.context = context
        self.b = context.b
        self.source = context.source
        self.instruction = instruction
        self.decorations = decorations
        self.name = opcode or form.operation
        self.type = instruction.ids[0] if form.has_type else 0
        ids = instruction.arguments
        self.ids = ids[1:] if form.extended else ids  # without the instruction set
        self._is_wrapped = bool(form.extended or opcode)  # its first literal names the operation

    @property
    def literals(self) -> list[str]:
        literals = self.instruction.literals
        return literals[1:] if self._is_wrapped else literals

    @property
    def layout(self) -> Layout:
        return self.source.declarations.layout(self.type)

    @property
    def types(self) -> list[Type]:
        """The types of the scalars of its result."""
        return self.source.declarations.scalar_types(self.type) if self.type else []

    def operands(self, count: int) -> Sequence[int]:
        """Its ids, of which there must be so many."""
        require(len(self.ids) == count)
        return self.ids

    def vector(self, id_: int) -> Scalars:
        """An operand that is a scalar or a vector."""
        require(is_vector_or_scalar(self.context.layout_of(id_)))
        return self.context.scalars(id_)

    def has_result_type(self, *ids: int) -> None:
        require(all(self.context.type_of(id_) == self.type for id_ in ids))


Handler = Callable[[Site], Item | None]


def require(condition: object) -> None:
    if not condition:
        raise Malformed("operands that do not fit")


def expect(kind: type[T], given: object) -> T:
    """Something that a valid module would have of this kind."""
    if not isinstance(given, kind):
        raise Malformed("operands that do not fit")
    return given
