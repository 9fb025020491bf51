"""The inputs of runs. An input is bytes at offsets of regions, as the outside sees them.

What a device chooses, such as the size of an image or of a subgroup, has regions too.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from spvdiff.prove.ir.code import DEVICE, INPUTS, Region, Storage, Variable
from spvdiff.prove.ir.layouts import DESCRIPTOR_STRIDE, Layout, Record, Repeated, Scalar, paths
from spvdiff.prove.ir.types import I32, I64, Type
from spvdiff.prove.lower.source import Bound
from spvdiff.prove.lower.variables import built_in_at
from spvdiff.prove.run.draws import Draws, Field, bounded
from spvdiff.prove.run.numbers import Array, mixed
from spvdiff.prove.run.pages import LARGEST_OFFSET, PAGE, Meter, Pages
from spvdiff.spirv.instruction import stable_hash

GRADIENT = "gradient"  # the kind of region that has the changes of the inputs across a quad
POINTEES = 16  # types that an address can tell apart
_ADDRESSES = 1000

# A value that an input states: its region's number, its offset, its size and its bits.
REGION, OFFSET, SIZE, BITS = range(4)
NO_VALUES: Array = np.zeros((0, 4), np.uint64)

Place = tuple[Region, int]  # with an offset


class Case(NamedTuple):
    """An input: the values that it states, over those that its seed draws."""

    seed: int
    values: Array = NO_VALUES
    salt: int = 0  # inputs that differ only in this have values of the same kinds


class Choice(Scalar):
    """A scalar that has one of a few values, the simplest first. `words` may spell them."""

    def __init__(
        self, choices: Sequence[int], words: Sequence[str] = (), type_: Type = I32
    ) -> None:
        super().__init__(type_)
        self.choices = choices
        self.words = words


def choices(**members: Choice) -> Record:
    """A struct of choices, each of four bytes."""
    names = [name.replace("_", " ") for name in members]
    return Record([*members.values()], range(0, 4 * len(members), 4), names)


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
        self.fields: list[Field] = []
        self.pointees = pointees
        self.has_same_samplers = True  # in both modules; if not, all have one state
        self.bounds: Sequence[Bound] = ()
        self.labels: dict[str, int] = {}  # the titles of events and the names of their operands
        self._choices_of = choices_of
        self._integers_are_addresses = integers_are_addresses
        self._codes: dict[tuple[Region, int], Array] = {}
        self._field_numbers: dict[Field, int] = {}

    def add(self, variable: Variable) -> None:
        """Add a view. Where views overlap, the first one says what is drawn."""
        if variable.region not in self.views:
            self.numbers[variable.region] = len(self.regions)
            self.regions.append(variable.region)
        self.views.setdefault(variable.region, []).append(variable)

    def declare(self, region: Region, layout: Layout, name: str = "") -> Region:
        """Add a region that no variable stands for, unless it is there."""
        if region not in self.views:
            self.add(Variable(region, Storage.CONSTANT, layout, name))
        return region

    def sampler_of(self, sampler: Region) -> Region:
        """The region that has a sampler's state."""
        return ("sampler", *sampler) if self.has_same_samplers else ("sampler",)

    def label(self, text: str) -> int:
        return self.labels.setdefault(text, len(self.labels) + 1)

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
    ) -> Iterable[tuple[int, Scalar, Variable, tuple[int, ...]]]:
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

    def _field(self, view: Variable, offset: int, scalar: Scalar, path: Sequence[int]) -> Field:
        layout, members, is_in_array = view.layout, [], False
        for index in path:
            assert not isinstance(layout, Scalar)
            members += [index] if isinstance(layout, Record) else []
            is_in_array = is_in_array or (isinstance(layout, Repeated) and layout.is_array)
            layout = layout.part(index)[1]
        member = stable_hash(repr((view.region, view.offset, members)))
        may_be_special = view.region[0] not in ("input", GRADIENT)
        field = Field(scalar.type, member, is_in_array, may_be_special=may_be_special)
        built_in, within = built_in_at(offset) if view.region == INPUTS else (None, 0)
        if isinstance(scalar, Choice):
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

    def _number(self, field: Field) -> int:
        if field not in self._field_numbers:
            self.fields.append(field)
            self._field_numbers[field] = len(self.fields)
        return self._field_numbers[field]

    def field_at(self, region: Region, offset: int) -> Field | None:
        code = int(self.codes(region, offset - offset % PAGE)[offset % PAGE])
        return self.fields[code - 1] if code else None


class Batch:
    """The memory of some inputs, which every run on them reads.

    With `records`, it keeps which bytes were read: for each region and size, the offsets.
    """

    def __init__(
        self, catalogue: Catalogue, cases: Sequence[Case], meter: Meter, *, records: bool = False
    ) -> None:
        self.catalogue = catalogue
        self.cases = cases
        self.count = len(cases)
        self.meter = meter
        self.reads: dict[tuple[Region, int], list[Array]] | None = {} if records else None
        seeds = np.array([case.seed for case in cases], np.uint64)
        self._seeds = np.where(seeds, mixed(seeds) | 1, np.uint64(0))
        self._salts = mixed(np.array([case.salt for case in cases], np.uint64))
        self._values = np.concatenate([case.values for case in cases])
        self._owners = np.repeat(np.arange(self.count), [len(case.values) for case in cases])
        self._varies = False
        self._pages: dict[Region, Pages] = {}
        self.columns: dict[tuple[Region, int, int], Array] = {}
        meter.work += 200 + self.count + len(self._values) / 20

    @property
    def has_been_read(self) -> bool:
        """Whether a run has read any value that another input may not have."""
        return any(region[0] != "dispatch" for region in self._pages) or self._varies

    def pages(self, region: Region) -> Pages:
        if region not in self._pages:
            extent = self.catalogue.extent(region)
            pages = Pages(self.count, extent, self.meter, partial(self._draw, region))
            self._pages[region] = pages
            is_here = self._values[:, REGION] == self.catalogue.numbers[region]
            is_here &= self._values[:, OFFSET] + self._values[:, SIZE] <= extent
            values, owners = self._values[is_here], self._owners[is_here]
            for size in np.unique(values[:, SIZE]).tolist():
                rows = values[:, SIZE] == size
                indexes = pages.locate(owners[rows], values[rows, OFFSET].astype(np.int64))
                pages.write(indexes, size, values[rows, BITS])
            for bound in self.catalogue.bounds:
                if bound.variable.region == region and bound.variable.offset < extent:
                    self._keep_within(pages, bound)
        return self._pages[region]

    def _keep_within(self, pages: Pages, bound: Bound) -> None:
        """Move the values that are outside a bound into it."""
        (region, offset), size = bound.place, bound.scalar.extent
        indexes = pages.locate(np.arange(self.count), np.full(self.count, offset))
        field = self.catalogue.field_at(region, offset)
        words = mixed(self._seeds + np.uint64(offset)) * (self._seeds != 0)
        bits = bounded(bound, pages.read(indexes, size), words, field.choices if field else ())
        pages.write(indexes, size, bits)
        self.meter.work += 60

    def note_read(self, region: Region, offsets: Array, size: int) -> None:
        if self.reads is not None:
            self.reads.setdefault((region, size), []).append(np.unique(offsets))

    def read(self, region: Region, cases: Array, offsets: Array, size: int) -> Array:
        """The bits at some offsets of some inputs."""
        pages = self.pages(region)
        self.note_read(region, offsets, size)
        return pages.read(pages.locate(cases, offsets), size)

    def column(self, region: Region, offset: int, size: int = 4) -> Array:
        """The bits at one offset of every input."""
        key = region, offset, size
        if key not in self.columns:
            self.columns[key] = self.read(region, np.arange(self.count), np.array(offset), size)
            self._varies = self._varies or bool(np.ptp(self.columns[key]))
        return self.columns[key]

    def _codes(self, region: Region, start: int, length: int) -> Array:
        pages = [self.catalogue.codes(region, start + n) for n in range(0, length, PAGE)]
        return np.concatenate(pages)[:length]

    def _draw(self, region: Region, owners: Array, starts: Array, length: int) -> Array:
        distinct, which = np.unique(starts, return_inverse=True)
        rows = [self._codes(region, start, length) for start in distinct.tolist()]
        data = np.zeros((len(owners), length), np.uint8)
        if len(distinct) == 1 or all(np.array_equal(row, rows[0]) for row in rows[1:]):
            codes, groups = rows[0][None], np.zeros(len(owners), np.int64)
        else:
            codes, groups = np.array(rows), which
        self.meter.work += 60 + 5 * len(distinct)
        for code in np.unique(codes[codes > 0]).tolist():
            field = self.catalogue.fields[code - 1]
            if len(codes) == 1:
                pages, within = np.arange(len(owners))[:, None], np.flatnonzero(codes[0] == code)
            else:
                pages, within = np.nonzero((codes == code)[groups])
            cases = np.broadcast_to(owners[pages], np.broadcast_shapes(pages.shape, within.shape))
            offsets = starts[pages] + within
            bits = self.catalogue.draws.bits(field, self._seeds, self._salts, cases, offsets)
            data.view(bits.dtype)[pages, within // bits.itemsize] = bits
            self.meter.work += 120 + self.count / 20 + bits.size / 25
        return data
