"""Which locations and components an input or an output takes, by Vulkan's rules.

A location has four components of 32 bits. A narrower number takes a whole one, and a 64-bit number
two. Each element of an array, column of a matrix and member of a struct starts a new location.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from spvdiff.analysis.byte_layout import ByteLayout, Placed
from spvdiff.base.graphs import postorder
from spvdiff.spirv.module import Module
from spvdiff.spirv.types import Array, Matrix, Scalar, Struct, Vector

# The stages whose inputs, and whose outputs, are arrays with an element for each vertex. The
# elements all have the same locations.
ARRAYED = {
    "Input": ("TessellationControl", "TessellationEvaluation", "Geometry"),
    "Output": ("TessellationControl", "MeshEXT", "MeshNV"),
}
_COMPONENTS = 4  # in a location
_MOST_LOCATIONS = 2**32
_MOST_PARTS = 1024  # of one variable, that are listed; no device has room for so many


class Component(NamedTuple):
    location: int
    number: int  # within its location
    type: Scalar


class Locations:
    """Assigns locations to one module's types.

    `length` gives the value of the constant that is an array's length. An array whose length is not
    known counts as one element.
    """

    def __init__(self, module: Module, length: Callable[[int], int | None]) -> None:
        self._types = module.types
        self._length = length
        self._bytes = ByteLayout(module)
        self._counts: dict[int, int] = {}

    def count(self, type_: int) -> int:
        """How many locations a type takes."""
        for part in postorder([type_], self._parts, self._counts):
            self._counts[part] = min(self._measure(part), _MOST_LOCATIONS)
        return self._counts[type_]

    def of_members(self, struct: int, first: int) -> Iterator[int]:
        """Where each member of a struct starts. One without a location follows the one before."""
        return self._starts(struct, first, self.count)

    def components(self, type_: int, location: int, component: int) -> list[Component]:
        """The components that a variable of this type takes, if it starts there."""
        taken: list[Component] = []
        for part, start, first in islice(self._walk(type_, location, component), _MOST_PARTS):
            element, size = self._as_vector(part)
            if isinstance(scalar := self._types[element], Scalar):
                end = first + min(size, _COMPONENTS) * self._width(element)
                places = (divmod(n, _COMPONENTS) for n in range(first, end))
                taken += (Component(start + ahead, number, scalar) for ahead, number in places)
        return taken

    def _walk(self, root: int, location: int, component: int) -> Iterator[tuple[int, int, int]]:
        """A type and its parts down to vectors, each with its first location and component."""
        waiting = [(root, location, component)]
        while waiting:
            type_, location, component = waiting.pop()
            yield type_, location, component
            parts = []
            match self._types[type_]:
                case Struct(members):
                    for n, start in enumerate(
                        islice(self.of_members(type_, location), _MOST_PARTS)
                    ):
                        stated = self._bytes.stated((type_, n), "Component")
                        parts.append((members[n], start, stated or 0))
                case Matrix(element) | Array(element):
                    step, count = self.count(element), min(self._elements(type_), _MOST_PARTS)
                    parts = [(element, location + n * step, component) for n in range(count)]
            waiting += reversed(parts)

    def _parts(self, type_: int) -> list[int]:
        match self._types[type_]:
            case Matrix(element) | Array(element):
                return [element]
        return self._types.members(type_)

    def _measure(self, type_: int) -> int:
        """How many locations a type takes, once its parts are measured."""

        def count(part: int) -> int:
            return self._counts.get(part, 1)  # it is missing if the type contains itself

        match self._types[type_]:
            case Matrix(element) | Array(element):
                return count(element) * self._elements(type_)
            case Struct(members):
                placed = zip(self._starts(type_, 0, count), members, strict=True)
                return max((start + count(member) for start, member in placed), default=0)
            case Vector(element, size):
                return -(-size * self._width(element) // _COMPONENTS)
        return 1

    def _starts(self, struct: int, location: int, count: Callable[[int], int]) -> Iterator[int]:
        for n, member in enumerate(self._types.members(struct)):
            if (stated := self._bytes.stated((struct, n), "Location")) is not None:
                location = stated
            yield location
            location += count(member)

    def _elements(self, type_: int) -> int:
        """How many elements an array has, or how many columns a matrix."""
        match self._types[type_]:
            case Matrix(_, columns):
                return columns
            case Array(_, int(constant)) if (
                length := self._length(constant)
            ) is not None and length >= 0:
                return length
        return 1

    def _as_vector(self, type_: int) -> tuple[int, int]:
        """The element and the size of a vector. Any other type is its own only element."""
        vector = self._types[type_]
        return vector if isinstance(vector, Vector) else (type_, 1)

    def _width(self, number: int) -> int:
        """How many components a number takes."""
        return 2 if self._bytes.of(Placed(number)) == 8 else 1
