"""A type as the evaluator needs it: its scalars, and where each lies in memory."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from spvdiff.prove.values import Doubt, Stop, Unknown, Value

if TYPE_CHECKING:
    from spvdiff.prove.memory import Memory

MOST_SCALARS = 1 << 16  # in one value; memory may hold more, since it is sparse
_FEW_PARTS = 4


class Scalar:
    """The base of all scalar types. By itself it is an opaque one, such as an image."""

    size = 8  # bytes
    scalars = 1
    count = 0

    @property
    def scalar(self) -> "Scalar":
        return self

    def decode(self, bits: int) -> Value:
        """The value that an input with these bits has."""
        return Unknown(Doubt.NOT_MODELLED, "an opaque type in memory")

    def encode(self, value: Value) -> int | Unknown:
        return Unknown(Doubt.NOT_MODELLED, "the bits of a pointer or a handle")

    def spell(self, value: Value) -> str:
        return "another resource"

    def load(self, memory: "Memory", offset: int) -> Value:
        return memory.read(offset, self)

    def store(self, memory: "Memory", offset: int, value: Value) -> None:
        memory.write(offset, self, value)

    def fill(self, make: Callable[["Scalar"], Value]) -> Value:
        """The value whose every scalar is what `make` gives for its type."""
        return make(self)

    def path(self, offset: int) -> str | None:
        """How the scalar at an offset is selected, such as `.lights[2].x`."""
        return "" if 0 <= offset < self.size else None


class Booleans(Scalar):
    size = 4

    def decode(self, bits: int) -> Value:
        return bits != 0

    def encode(self, value: Value) -> int:
        return int(value)

    def spell(self, value: Value) -> str:
        return "true" if value else "false"


class Repeated:
    """A vector, a matrix or an array. A runtime array has the count 0."""

    def __init__(self, element: "Layout", count: int, stride: int, letters: str = "") -> None:
        self.element = element
        self.count = count
        self.stride = stride
        self.letters = letters  # of its components
        self.scalars: int = count * element.scalars

    @property
    def scalar(self) -> Scalar:
        return self.element.scalar

    def part(self, index: int) -> "tuple[int, Layout]":
        """The offset and the layout of a part."""
        return index * self.stride, self.element

    def load(self, memory: "Memory", offset: int) -> Value:
        load, stride = self.element.load, self.stride
        return tuple([load(memory, offset + n * stride) for n in range(self.count)])

    def store(self, memory: "Memory", offset: int, value: Value) -> None:
        store, stride = self.element.store, self.stride
        for n in range(self.count):
            store(memory, offset + n * stride, value[n])

    def fill(self, make: Callable[[Scalar], Value]) -> Value:
        sized(self)
        return (self.element.fill(make),) * self.count

    def path(self, offset: int) -> str | None:
        # The columns of a row-major matrix are interleaved.
        is_few = 0 < self.count <= _FEW_PARTS
        for n in range(self.count) if is_few else [offset // max(self.stride, 1)]:
            inside = self.element.path(offset - n * self.stride)
            if inside is not None and n >= 0 and (n < self.count or not self.count):
                return (f".{self.letters[n]}" if self.letters else f"[{n}]") + inside
        return None


class Record:
    """A struct."""

    def __init__(
        self, members: Sequence["Layout"], offsets: Sequence[int], names: Sequence[str]
    ) -> None:
        self.members = list(zip(offsets, members, strict=True))
        self.names = names
        self.count = len(members)
        self.scalars: int = sum(max(member.scalars, 1) for member in members)

    @property
    def scalar(self) -> Scalar:
        return self.members[0][1].scalar

    def part(self, index: int) -> "tuple[int, Layout]":
        return self.members[index]

    def load(self, memory: "Memory", offset: int) -> Value:
        return tuple([member.load(memory, offset + at) for at, member in self.members])

    def store(self, memory: "Memory", offset: int, value: Value) -> None:
        for (at, member), part in zip(self.members, value, strict=True):
            member.store(memory, offset + at, part)

    def fill(self, make: Callable[[Scalar], Value]) -> Value:
        sized(self)
        return tuple([member.fill(make) for _, member in self.members])

    def path(self, offset: int) -> str | None:
        for name, (at, member) in zip(self.names, self.members, strict=True):
            if offset >= at and (inside := member.path(offset - at)) is not None:
                return f".{name}{inside}"
        return None


Layout = Scalar | Repeated | Record


def sized(layout: Layout) -> Layout:
    """The layout, if a value of it is small enough to be made."""
    if layout.scalars > MOST_SCALARS:
        raise Stop(Doubt.BUDGET, f"a value of {layout.scalars:,} scalars")
    return layout
