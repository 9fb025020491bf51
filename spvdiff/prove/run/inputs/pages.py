"""Sparse memory for many owners at once, such as one buffer for each input of a batch."""

from collections.abc import Callable
from typing import Any

import numpy as np

from spvdiff.prove.ir.types import OverBudget
from spvdiff.prove.run.numbers import Array, unsigned

_PAGE_BITS = 8
PAGE = 1 << _PAGE_BITS  # bytes
_OFFSET_BITS = 55
LARGEST_OFFSET = (1 << _OFFSET_BITS) - 1
_MOST_DENSE = 1 << 24  # bytes

Fill = Callable[[Array, Array, int], Array]  # gives so many bytes, for each owner and start


class Meter:
    """Counts work, in steps of about a microsecond, and the bytes that are held."""

    def __init__(self, most_bytes: int) -> None:
        self.work = 0.0
        self.bytes = 0
        self._most_bytes = most_bytes

    def allocate(self, count: int, dtype: np.dtype[Any], value: float = 0) -> Array:
        self.bytes += count * dtype.itemsize
        if self.bytes > self._most_bytes:
            raise OverBudget("it needs too much memory")
        self.work += count * dtype.itemsize / 4000
        return np.full(count, value, dtype) if value else np.zeros(count, dtype)


class Pages:
    """Bytes that come into being when they are first located.

    Memory whose `extent` is small has one page for each owner. A shadow is an array that has an
    element for each `grain` of bytes.
    """

    def __init__(
        self, owners: int, extent: int, meter: Meter, fill: Fill | None = None, grain: int = 1
    ) -> None:
        self.extent = extent
        self.grain = grain
        self._meter = meter
        self._fill = fill
        self._shadows: dict[str, tuple[Array, float]] = {}
        self._is_dense = extent <= (4 * PAGE if fill else _MOST_DENSE // owners)
        self._page = -(-extent // 16) * 16 if self._is_dense else PAGE
        self._count = 0
        self.data = np.zeros(0, np.uint8)
        self._owners = self._starts = np.zeros(0, np.int64)  # of each page
        # Sorted, with a last key that no page has.
        self._keys, self._slots = np.array([np.iinfo(np.int64).max]), np.zeros(1, np.int64)
        if self._is_dense:
            self._add(np.arange(owners), np.zeros(owners, np.int64))

    def locate(self, owners: Array, offsets: Array) -> Array:
        """Where bytes are in `data`. Arrays that were taken before may no longer be current."""
        if self._is_dense:
            return np.asarray(owners * self._page + offsets)
        keys = owners << _OFFSET_BITS - _PAGE_BITS | offsets >> _PAGE_BITS
        self._meter.work += 10 + keys.size / 40
        positions = np.searchsorted(self._keys, keys)
        is_new = self._keys[positions] != keys
        if is_new.any():
            added = np.unique(keys[is_new])
            places = np.searchsorted(self._keys, added)
            self._keys = np.insert(self._keys, places, added)
            self._slots = np.insert(self._slots, places, np.arange(len(added)) + self._count)
            self._add(added >> _OFFSET_BITS - _PAGE_BITS, added << _PAGE_BITS & LARGEST_OFFSET)
            self._meter.work += 100 + keys.size / 20 + self._count / 100
            positions = np.searchsorted(self._keys, keys)
        return self._slots.take(positions) << _PAGE_BITS | offsets & PAGE - 1

    def places(self, indexes: Array) -> tuple[Array, Array]:
        """The owners and the offsets of bytes in `data`."""
        slots, within = np.divmod(indexes, self._page)
        return self._owners[slots], self._starts[slots] + within

    def words(self, size: int) -> Array:
        return self.data.view(unsigned(size))

    def read(self, indexes: Array, size: int) -> Array:
        return self.words(size).take(indexes >> size.bit_length() - 1)

    def write(self, indexes: Array, size: int, bits: Array) -> None:
        self.words(size)[indexes >> size.bit_length() - 1] = bits

    def has_shadow(self, name: str) -> bool:
        return name in self._shadows

    def shadow(self, name: str, dtype: type, start: float = 0) -> Array:
        if name not in self._shadows:
            array = self._meter.allocate(len(self.data) // self.grain, np.dtype(dtype), start)
            self._shadows[name] = array, start
        return self._shadows[name][0]

    def cells_of(self, is_chosen: Array) -> Array:
        """Which elements of a shadow belong to some of the owners."""
        return np.flatnonzero(np.repeat(is_chosen[self._owners], self._page // self.grain))

    def _add(self, owners: Array, starts: Array) -> None:
        used, self._count = self._count * self._page, self._count + len(owners)
        needed = self._count * self._page
        if needed > len(self.data):
            size = max(needed, 2 * len(self.data))
            self.data = self._grown(self.data, size, 0)
            for name, (array, start) in self._shadows.items():
                self._shadows[name] = self._grown(array, size // self.grain, start), start
        self._owners = np.append(self._owners, owners)
        self._starts = np.append(self._starts, starts)
        if self._fill:
            self.data[used:needed] = self._fill(owners, starts, self._page).ravel()

    def _grown(self, array: Array, size: int, start: float) -> Array:
        larger = self._meter.allocate(size, array.dtype, start)
        larger[: len(array)] = array
        self._meter.bytes -= array.nbytes
        return larger
