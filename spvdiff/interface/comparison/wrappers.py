"""Seeing through the structs and arrays that are put around members, and through split matrices.

`{ UBO { mat4 m; vec3 p; } ubo; }` has the bytes of `{ vec4 m0, m1, m2, m3; vec3 p; }`. A member is
replaced by its parts where the other side has nothing like the member, but has its parts.
"""

from collections.abc import Hashable
from copy import copy
from typing import NamedTuple

from spvdiff.analysis.byte_layout import Placed
from spvdiff.interface.model.members import members, unwrap
from spvdiff.interface.model.module import Item, ModuleInterface, integer, number
from spvdiff.spirv.types import STRUCT, Array, Matrix

_MOST_WRAPPERS = 4
_MOST_COLUMNS = 16
_MOST_FIELDS = 1024  # in a struct whose members are flattened


class Field(NamedTuple):
    """A member, perhaps lifted out of a struct or a matrix."""

    item: Item
    placed: Placed


def fields(struct: int, items: list[Item]) -> list[Field]:
    return [Field(item, Placed(item.type, (struct, item.id))) for item in items]


def unwrapped(side: ModuleInterface, placed: Placed, ignored: frozenset[str]) -> Placed:
    """What is left when each struct of one member is taken off."""
    for _ in range(_MOST_WRAPPERS):
        if not (inner := unwrap(side, placed.type, ignored)):
            break
        placed = Placed(inner, (placed.type, 0))
    return placed


class Flattener:
    """Makes the members of two structs comparable, by replacing some with their parts."""

    def __init__(self, old: ModuleInterface, new: ModuleInterface, ignored: frozenset[str]) -> None:
        self._sides = old, new
        self._ignored = ignored

    def flatten(self, old: list[Field], new: list[Field]) -> tuple[list[Field], list[Field]]:
        """Replace members by their parts, where the other side has those parts.

        If nothing is replaced, the given lists themselves are returned.
        """
        both = [old, new]
        outlines = [
            [(item.address, side.types.opcode(item.type)) for item, _ in own]
            for side, own in zip(self._sides, both, strict=True)
        ]
        if outlines[0] == outlines[1]:
            return old, new
        for _ in range(_MOST_WRAPPERS):
            before = both.copy()
            for n in (0, 1):
                if len(both[0]) + len(both[1]) <= _MOST_FIELDS:
                    both[n] = self._flattened(n, both[n], both[1 - n])
            if both == before:
                break
        return both[0], both[1]

    def _flattened(self, n: int, own: list[Field], others: list[Field]) -> list[Field]:
        """The fields of side `n`, with one level taken apart to look like the other side's."""
        side, other = self._sides[n], self._sides[1 - n]
        names = {field.item.name for field in own} - {""}
        keys = {self.content_key(side, field) for field in own}
        counterparts = {self._content(other, field) for field in others}
        counterparts |= {f.item.name for f in others if f.item.name and self._is_struct(other, f)}
        # The other side's fields that none of this side's has the name or the place of.
        free = [
            f for f in others if f.item.name not in names and self.content_key(other, f) not in keys
        ]
        free_names = {field.item.name for field in free} - {""}
        other_keys = {self.content_key(other, field) for field in others}
        other_names = {field.item.name for field in others} - {""}
        free_keys = {self.content_key(other, field) for field in free}
        faces_struct = len(others) == 1 and other.types.opcode(others[0].item.type) == STRUCT
        flat: list[Field] = []
        for field in own:
            is_alone = (
                self._content(side, field) not in counterparts
                and field.item.name not in counterparts
            )
            if is_alone and isinstance(side.types[field.item.type], Array):
                is_new = field.item.name not in other_names
                elements = self._elements(side, field, free_keys) if is_new else []
                flat += elements or [field]
                continue
            parts = self._parts(side, field) if is_alone else []
            is_sole_wrapper = len(own) == 1 and self._is_struct(side, field) and not faces_struct
            has_parts = any(part.item.name in free_names for part in parts) or all(
                self.content_key(side, part) in other_keys for part in parts
            )
            flat += parts if parts and (is_sole_wrapper or has_parts) else [field]
        return own if flat == own else _numbered(flat)

    def _is_struct(self, side: ModuleInterface, field: Field) -> bool:
        """Whether a field is a struct that is more than a wrapper."""
        return side.types.opcode(unwrapped(side, field.placed, self._ignored).type) == STRUCT

    def _content(self, side: ModuleInterface, field: Field) -> Hashable:
        inner = unwrapped(side, field.placed, self._ignored)
        return side.sizes.columns(inner) or side.shapes.of(inner.type)

    def content_key(self, side: ModuleInterface, field: Field) -> Hashable:
        """A key that is equal for the same data at the same place, however it is wrapped."""
        return field.item.address, self._content(side, field)

    def _elements(self, side: ModuleInterface, field: Field, keys: set[Hashable]) -> list[Field]:
        """Split an array into its first elements, while they have these keys, and the rest."""
        item, placed = field
        array, stride = side.types[item.type], side.sizes.stride(placed)
        start = integer(item.place.get("Offset"))
        if not isinstance(array, Array) or start is None or not stride:
            return []
        length = side.module.constants.integer(array.length or 0)
        flat: list[Field] = []
        while len(flat) < min(length or 1, _MOST_FIELDS):
            element = _at(side, item, start + len(flat) * stride)
            element.name = item.name and f"{item.name}[{len(flat)}]"
            side.give_type(element, array.element)
            whole = Field(element, placed._replace(type=array.element))
            parts = self._parts(side, whole)[:1]
            if all(self.content_key(side, part) not in keys for part in (whole, *parts)):
                break
            flat.append(whole)
        if len(flat) == 1 and length != 1 and not side.types.members(array.element):
            return []  # one number or vector at the same place is likely chance
        if flat and len(flat) != length:
            rest = _at(side, item, start + len(flat) * stride)
            rest.name = item.name and f"{item.name}[{len(flat)}...]"
            flat.append(Field(rest, placed))
        return flat

    def _parts(self, side: ModuleInterface, field: Field) -> list[Field]:
        """The columns of a matrix or the members of a struct, at their offsets in the whole."""
        item, placed = field
        start = integer(item.place.get("Offset"))
        if item.traits.keys() - {"MatrixStride"} or (start is None and item.place):
            return []
        if isinstance(matrix := side.types[placed.type], Matrix):
            stride = side.sizes.stride(placed)
            if start is None or not stride or matrix.size > _MOST_COLUMNS:
                return []
            column = Item("member", "member", item.id, "", {})
            side.give_type(column, matrix.element)
            offsets = range(start, start + matrix.size * stride, stride)
            return [Field(_at(side, column, offset), Placed(column.type)) for offset in offsets]
        inside = fields(placed.type, members(side, placed.type, self._ignored))
        if start is None:
            return inside
        return [
            Field(_at(side, part, start + (integer(part.place.get("Offset")) or 0)), at)
            for part, at in inside
        ]


def _at(side: ModuleInterface, item: Item, offset: int) -> Item:
    moved = copy(item)
    moved.place = {"Offset": side.value([number(offset)])}
    return moved


def _numbered(flat: list[Field]) -> list[Field]:
    numbered = [Field(copy(item), placed) for item, placed in flat]
    for index, field in enumerate(numbered):
        field.item.id = index
    return numbered
