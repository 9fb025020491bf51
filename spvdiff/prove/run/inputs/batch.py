"""A batch of inputs, whose bytes are drawn when a run first reads them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from spvdiff.prove.ir.code import Region
from spvdiff.prove.ir.types import F32
from spvdiff.prove.lower.source import Bound
from spvdiff.prove.run.inputs.catalogue import Catalogue
from spvdiff.prove.run.inputs.draws import bounded
from spvdiff.prove.run.inputs.pages import PAGE, Meter, Pages
from spvdiff.prove.run.inputs.regions import DISPATCH, TEXELS, channel_type, in_format
from spvdiff.prove.run.numbers import Array, from_bits, mixed, to_bits

# A value that an input states: its region's number, its offset, its size and its bits.
REGION, OFFSET, SIZE, BITS = range(4)
NO_VALUES: Array = np.zeros((0, 4), np.uint64)


def value_rows(rows: Sequence[tuple[int, int, int, int]]) -> Array:
    return np.array(rows, np.uint64).reshape(-1, 4)


class Case(NamedTuple):
    """An input: the values that it states, over those that its seed draws."""

    seed: int
    values: Array = NO_VALUES
    salt: int = 0  # inputs that differ only in this have values of the same kinds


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
        self._columns: dict[tuple[Region, int, int], Array] = {}
        meter.work += 200 + self.count + len(self._values) / 20

    @property
    def has_been_read(self) -> bool:
        """Whether a run has read any value that another input may not have."""
        return any(region != DISPATCH for region in self._pages) or self._varies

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
                pages.write(indexes, size, self._possible(region, values[rows, BITS], size))
            for bound in self.catalogue.bounds:
                if bound.variable.region == region and bound.variable.offset < extent:
                    self._keep_within(pages, bound)
        return self._pages[region]

    def _possible(self, region: Region, bits: Array, size: int) -> Array:
        """The bits of scalars, as the format of a storage image would hold them."""
        image = self.catalogue.images.get(region[1:]) if region[0] == TEXELS else None
        if not image or size != F32.size or channel_type(image) is not F32:
            return bits
        with np.errstate(all="ignore"):
            return to_bits(in_format(image, from_bits(bits.astype(np.uint32), F32)), F32)

    def _keep_within(self, pages: Pages, bound: Bound) -> None:
        """Move the values that are outside a bound into it."""
        (region, offset), size = bound.place, bound.scalar.extent
        indexes = pages.locate(np.arange(self.count), np.full(self.count, offset))
        field = self.catalogue.field_at(region, offset)
        words = np.where(self._seeds, mixed(self._seeds + np.uint64(offset)), np.uint64(0))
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
        if key not in self._columns:
            self._columns[key] = self.read(region, np.arange(self.count), np.array(offset), size)
            self._varies = self._varies or bool(np.ptp(self._columns[key]))
        return self._columns[key]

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
            bits = self._possible(region, bits, bits.itemsize)
            data.view(bits.dtype)[pages, within // bits.itemsize] = bits
            self.meter.work += 120 + self.count / 20 + bits.size / 25
        return data
