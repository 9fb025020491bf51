"""The locations and components that an input or an output takes."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from spvdiff.interface.model.module import Item, ModuleInterface, integer
from spvdiff.results.interface import Place
from spvdiff.spirv.types import Array, Matrix, Scalar, Struct, Vector

_COMPONENTS = 4  # in a location
_MOST_PARTS = 1024  # of one variable; no device has room for so many


class Slot(NamedTuple):
    location: int | str  # the name of a built-in
    component: int
    type: Scalar


def place_of(item: Item) -> Place | None:
    """Where the next stage, or the one before, finds an input or an output."""
    if "BuiltIn" in item.place:
        return item.place["BuiltIn"].text, 0
    location = integer(item.place.get("Location"))
    return None if location is None else (location, integer(item.place.get("Component")) or 0)


def slots(side: ModuleInterface, item: Item) -> list[Slot]:
    """The slots that an input or output takes: none without a location, two for 64 bits."""
    location = integer(item.place.get("Location"))
    if location is None:
        return []
    found = []
    first = integer(item.place.get("Component")) or 0
    for type_, member in islice(_parts(side, item.type), _MOST_PARTS):
        if member:
            stated = side.sizes.stated(member, "Location")
            location = location if stated is None else stated
            first = side.sizes.stated(member, "Component") or 0
        part, count = side.types[type_], 1
        if isinstance(part, Vector):
            count, part = min(part.size, _COMPONENTS), side.types[part.element]
        if isinstance(part, Scalar):
            end = first + count * (2 if part.width == 64 else 1)
            found += [
                Slot(location + n // _COMPONENTS, n % _COMPONENTS, part) for n in range(first, end)
            ]
            location += -(-end // _COMPONENTS)
    return found


def _parts(side: ModuleInterface, root: int) -> Iterator[tuple[int, tuple[int, int] | None]]:
    """Walk a type down to its vectors, giving each part's struct and index if it is a member."""
    waiting: list[tuple[int, tuple[int, int] | None]] = [(root, None)]
    while waiting:
        yield (part := waiting.pop())
        match side.types[part[0]]:
            case Struct(members):
                inside = enumerate(members[:_MOST_PARTS])
                waiting += reversed([(type_, (part[0], n)) for n, type_ in inside])
            case Matrix(element, size):
                waiting += [(element, None)] * min(size, _MOST_PARTS)
            case Array(element, length):
                text = side.module.constants.text(length or 0) or ""
                waiting += [(element, None)] * min(
                    int(text) if text.isdecimal() else 1, _MOST_PARTS
                )
