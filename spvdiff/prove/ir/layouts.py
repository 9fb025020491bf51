"""Where the scalars of a variable lie in memory, and what they are called."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from spvdiff.prove.ir.types import Obstacle, OverBudget, Type

MOST_SCALARS = 1 << 16  # in one value; a variable may hold more
DESCRIPTOR_STRIDE = 1 << 40  # between the elements of an array of descriptors
VERTEX_STRIDE = 1 << 32  # between the vertices of an arrayed input or output
LONGEST_ARRAY = 1 << 24  # elements that an array of unknown length has room for


class ScalarLayout:
    """A number. With `pointee` it is an address, of a value of that SPIR-V type."""

    count = 0
    scalars = 1
    is_sized = True

    def __init__(self, type_: Type, *, is_signed: bool = False, pointee: int = 0) -> None:
        self.type = type_
        self.is_signed = is_signed  # which only says how to spell it
        self.pointee = pointee
        self.extent = type_.size


class Repeated:
    """A vector, a matrix or an array.

    `count` is 0 for a runtime array, and for one whose `length` is a specialization constant.
    """

    def __init__(
        self, element: "Layout", count: int, stride: int, *, length: int = 0, is_array: bool = False
    ) -> None:
        self.element = element
        self.count = count
        self.stride = stride
        self.length = length
        self.is_array = is_array
        self.scalars: int = count * element.scalars
        self.is_sized: bool = bool(count) and element.is_sized
        self.extent: int = ((count or LONGEST_ARRAY) - 1) * stride + element.extent

    def part(self, index: int) -> "tuple[int, Layout]":
        """The offset and the layout of a part."""
        return index * self.stride, self.element

    def first_scalar(self, index: int) -> int:
        """How many scalars come before a part."""
        return index * self.element.scalars

    def label(self, index: int) -> str:
        is_vector = not self.is_array and isinstance(self.element, ScalarLayout) and self.count <= 4
        return f".{'xyzw'[index]}" if is_vector else f"[{index}]"

    def parts_within(self, start: int, stop: int) -> range:
        """The parts that may reach into a range of bytes."""
        stride = max(self.stride, 1)
        first = max((start - self.element.extent) // stride + 1, 0)
        if stride >= VERTEX_STRIDE:
            first = max(start // stride, 0)
        last = -(-stop // stride)
        return range(first, min(last, self.count) if self.count else last)


class Record:
    """A struct."""

    def __init__(
        self, members: Sequence["Layout"], offsets: Sequence[int], names: Sequence[str]
    ) -> None:
        self.members = list(zip(offsets, members, strict=True))
        self.names = names
        self.count = len(members)
        self.scalars: int = sum(member.scalars for member in members)
        self.is_sized: bool = all(member.is_sized for member in members)
        self.extent: int = max((at + member.extent for at, member in self.members), default=1)

    def part(self, index: int) -> "tuple[int, Layout]":
        return self.members[index]

    @cached_property
    def _first_scalars(self) -> list[int]:
        return [0, *accumulate(member.scalars for _, member in self.members)]

    def first_scalar(self, index: int) -> int:
        return self._first_scalars[index]

    def label(self, index: int) -> str:
        return f".{self.names[index]}"

    def parts_within(self, start: int, stop: int) -> list[int]:
        members = enumerate(self.members)
        return [n for n, (at, member) in members if at < stop and at + member.extent > start]


Layout = ScalarLayout | Repeated | Record


def leaves(layout: Layout, offset: int = 0) -> list[tuple[int, ScalarLayout]]:
    """The scalars of a value with their offsets, in the order in which the value lists them."""
    if isinstance(layout, ScalarLayout):
        return [(offset, layout)]
    if not layout.is_sized:
        raise Obstacle("a whole array whose length is not constant")
    if layout.scalars > MOST_SCALARS:
        raise OverBudget(f"a value of {layout.scalars:,} scalars")
    parts = map(layout.part, range(layout.count))
    return [leaf for at, part in parts for leaf in leaves(part, offset + at)]


def is_vector_or_scalar(layout: Layout) -> bool:
    if isinstance(layout, Repeated) and not layout.is_array:
        layout = layout.element
    return isinstance(layout, ScalarLayout)


def first_leaf(layout: Layout) -> ScalarLayout:
    while not isinstance(layout, ScalarLayout):
        layout = layout.part(0)[1]
    return layout


def paths(
    layout: Layout, start: int, stop: int
) -> Iterator[tuple[int, ScalarLayout, tuple[int, ...]]]:
    """The scalars that reach into a range of bytes, each with its offset and its indexes."""
    if isinstance(layout, ScalarLayout):
        if start < layout.extent and stop > 0:
            yield 0, layout, ()
        return
    for index in layout.parts_within(start, stop):
        at, part = layout.part(index)
        for offset, scalar, path in paths(part, start - at, stop - at):
            yield at + offset, scalar, (index, *path)


def spell_path(layout: Layout, path: Sequence[int]) -> str:
    """How indexes select a part, such as `.lights[2].x`."""
    text = ""
    for index in path:
        assert not isinstance(layout, ScalarLayout)
        text += layout.label(index)
        layout = layout.part(index)[1]
    return text
