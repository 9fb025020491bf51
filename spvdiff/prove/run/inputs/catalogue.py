"""The regions that inputs fill, and the type and the possible values of each byte."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from spvdiff.prove.ir.code import DEVICE, INPUTS, ImageType, Label, Region, Storage, Variable
from spvdiff.prove.ir.layouts import (
    DESCRIPTOR_STRIDE,
    Layout,
    Record,
    Repeated,
    ScalarLayout,
    paths,
)
from spvdiff.prove.ir.types import I32, I64, Type
from spvdiff.prove.lower.source import Bound
from spvdiff.prove.lower.variables import built_in_at
from spvdiff.prove.run.inputs.draws import Draws, InputField
from spvdiff.prove.run.inputs.pages import LARGEST_OFFSET, PAGE
from spvdiff.prove.run.inputs.regions import GRADIENT, SAMPLER
from spvdiff.prove.run.numbers import Array
from spvdiff.spirv.instruction import stable_hash

POINTEES = 16  # types that an address can tell apart
_ADDRESSES = 1000

Place = tuple[Region, int]  # with an offset


class OneOf(ScalarLayout):
    """A scalar that has one of a few values, the simplest first. `words` may spell them."""

    def __init__(
        self, choices: Sequence[int], words: Sequence[str] = (), type_: Type = I32
    ) -> None:
        super().__init__(type_)
        self.choices = choices
        self.words = words


class Catalogue:
    """The regions that inputs fill, with the variables that say what type each byte has.

    `choices_of` gives the values that a component of a built-in may have, unless it is free.
    `pointees` has the layouts that addresses may point to, by their SPIR-V types.
    """

    def __init__(
        self,
        draws: Draws,
        choices_of: Callable[[str, int, Type], Sequence[int]],
        pointees: dict[int, Layout],
        *,
        integers_are_addresses: bool,
    ) -> None:
        self.draws = draws
        self.regions: list[Region] = []
        self.numbers: dict[Region, int] = {}
        self.views: dict[Region, list[Variable]] = {}
        self.fields: list[InputField] = []
        self.pointees = pointees
        # The storage images, each with a format if any use has one.
        self.images: dict[Region, ImageType] = {}
        self.has_same_samplers = True  # in both modules; if not, all have one state
        self.bounds: Sequence[Bound] = ()
        self.labels: dict[Label, int] = {}  # the titles of events and the labels of their operands
        self._choices_of = choices_of
        self._integers_are_addresses = integers_are_addresses
        self._codes: dict[tuple[Region, int], Array] = {}
        self._field_numbers: dict[InputField, int] = {}

    def add(self, variable: Variable) -> None:
        """Add a view. Where views overlap, the first one says what is drawn."""
        if variable.region not in self.views:
            self.numbers[variable.region] = len(self.regions)
            self.regions.append(variable.region)
        self.views.setdefault(variable.region, []).append(variable)

    def declare(self, region: Region, layout: Layout, name: str = "") -> None:
        """Add a region that no variable stands for, unless it is there."""
        if region not in self.views:
            self.add(Variable(region, Storage.CONSTANT, layout, name))

    def sampler_of(self, sampler: Region) -> Region:
        """The region that has a sampler's state."""
        return (SAMPLER, *sampler) if self.has_same_samplers else (SAMPLER,)

    def number_of(self, label: Label) -> int:
        return self.labels.setdefault(label, len(self.labels) + 1)

    def label_of(self, number: int) -> Label:
        """The label that has this number; empty if none has."""
        return next((label for label, its in self.labels.items() if its == number), "")

    def extent(self, region: Region) -> int:
        views = self.views[region]
        if region == DEVICE or not all(view.layout.is_sized for view in views):
            return LARGEST_OFFSET
        return max(view.offset + view.layout.extent for view in views)

    def views_at(self, region: Region, offset: int) -> list[Variable]:
        """The views of a region. Those of device memory depend on the address."""
        if region != DEVICE or not self.pointees:
            return self.views.get(region, [])
        element = offset // DESCRIPTOR_STRIDE
        layout = [*self.pointees.values()][element % POINTEES % len(self.pointees)]
        if layout.is_sized:
            layout = Repeated(layout, 0, -(-layout.extent // 4) * 4, is_array=True)
        base = element * DESCRIPTOR_STRIDE
        return [Variable(DEVICE, Storage.BUFFER, layout, f"(memory at {base:#x})", base)]

    def scalars(
        self, region: Region, start: int, stop: int
    ) -> Iterable[tuple[int, ScalarLayout, Variable, tuple[int, ...]]]:
        """The scalars that reach into a range of bytes, each with its offset, view and indexes."""
        for view in self.views_at(region, start):
            for offset, scalar, path in paths(view.layout, start - view.offset, stop - view.offset):
                yield view.offset + offset, scalar, view, path

    def codes(self, region: Region, start: int) -> Array:
        """For each byte of a page: the number, from 1, of the field that starts there, or 0."""
        key = region, self._first_alike(region, start)
        if key not in self._codes:
            codes, taken, start = np.zeros(PAGE, np.int32), bytearray(PAGE), key[1]
            for offset, scalar, view, path in self.scalars(region, start, start + PAGE):
                at, size = offset - start, scalar.extent
                if at >= 0 and not at % size and not any(taken[at : at + size]):
                    taken[at : at + size] = b"\1" * size
                    codes[at] = self._number(self._field(view, offset, scalar, path))
            self._codes[key] = codes
        return self._codes[key]

    def _first_alike(self, region: Region, start: int) -> int:
        """The first page that has the same types as this one."""
        layout = self.views[region][0].layout
        if region == DEVICE:
            return start % (POINTEES * DESCRIPTOR_STRIDE)
        if isinstance(layout, Repeated) and layout.stride == DESCRIPTOR_STRIDE:
            layout, start = layout.element, start % DESCRIPTOR_STRIDE
        first, array = 0, layout
        if isinstance(layout, Record) and layout.count:
            first, array = layout.part(-1)
        if not isinstance(array, Repeated) or array.count or start < first:
            return start
        first = -(-first // PAGE) * PAGE
        return first + (start - first) % math.lcm(max(array.stride, 1), PAGE)

    def _field(
        self, view: Variable, offset: int, scalar: ScalarLayout, path: Sequence[int]
    ) -> InputField:
        layout, members, is_in_array = view.layout, [], False
        for index in path:
            assert not isinstance(layout, ScalarLayout)
            if isinstance(layout, Record):
                members.append(index)
            is_in_array = is_in_array or (isinstance(layout, Repeated) and layout.is_array)
            layout = layout.part(index)[1]
        member = stable_hash(repr((view.region, view.offset, members)))
        may_be_special = view.region != INPUTS and view.region[0] != GRADIENT
        field = InputField(scalar.type, member, is_in_array, may_be_special=may_be_special)
        built_in, within = built_in_at(offset) if view.region == INPUTS else (None, 0)
        if isinstance(scalar, OneOf):
            return field._replace(choices=tuple(scalar.choices))
        if built_in:
            allowed = self._choices_of(built_in, within // scalar.extent, scalar.type)
            return field._replace(choices=tuple(allowed), member=member + within)
        if scalar.pointee or (scalar.type is I64 and self._integers_are_addresses):
            pointees = [*self.pointees]
            pointee = pointees.index(scalar.pointee) if scalar.pointee in pointees else 0
            allocation = 1 + stable_hash(repr((view.region, offset))) % _ADDRESSES
            element = allocation * POINTEES + pointee
            return field._replace(choices=(element * DESCRIPTOR_STRIDE,))
        return field._replace(is_slight=view.region[0] == GRADIENT and scalar.type.kind == "float")

    def _number(self, field: InputField) -> int:
        if field not in self._field_numbers:
            self.fields.append(field)
            self._field_numbers[field] = len(self.fields)
        return self._field_numbers[field]

    def field_at(self, region: Region, offset: int) -> InputField | None:
        code = int(self.codes(region, offset - offset % PAGE)[offset % PAGE])
        return self.fields[code - 1] if code else None
