"""Memory as bytes, and pointers into it.

A memory is sparse: it holds the scalars that were written, each at its offset. Where a read does
not meet a write of the same size, it goes through the bytes.
"""

from collections.abc import Callable
from math import gcd
from typing import Protocol

from spvdiff.prove.floats import Floats
from spvdiff.prove.inputs import Resource
from spvdiff.prove.integers import Integers
from spvdiff.prove.layouts import Layout, Scalar
from spvdiff.prove.operations import reinterpret
from spvdiff.prove.values import Doubt, Float, Stop, Unknown, Value, first_unknown

Cell = tuple[Scalar, Value]
Source = Callable[[int, Scalar], Value]  # what a memory holds at an offset before any write

BYTE = Integers(8, False)
DESCRIPTOR_STRIDE = 1 << 40  # between the buffers of an array of descriptors
_LARGEST_SCALAR = 8
_SEVERAL = -1


class Memory:
    def __init__(self, source: Source, resource: Resource = ()) -> None:
        self.cells: dict[int, Cell] = {}
        self.source = source
        self.resource = resource  # how the outside knows it, if it does
        self._size = 0  # that all cells have, each at a multiple of it; -1 if there is none

    def read(self, offset: int, scalar: Scalar) -> Value:
        cell = self.cells.get(offset)
        if cell and cell[0].size == scalar.size:
            return cell[1] if cell[0] is scalar else reinterpret(cell[1], cell[0], scalar)
        is_regular = self._size == scalar.size and not offset % scalar.size
        if is_regular or not self.cells or not self._overlapping(offset, scalar.size):
            return self.source(offset, scalar)
        data = tuple([self._byte(at) for at in range(offset, offset + scalar.size)])
        return first_unknown(data) or scalar.decode(int.from_bytes(data, "little"))

    def write(self, offset: int, scalar: Scalar, value: Value) -> None:
        size = scalar.size
        if size != self._size or offset % size:
            self._size = size if not self._size and not offset % size else -1
            if offset not in self.cells or self.cells[offset][0].size != size:
                self._clear(offset, size)
        self.cells[offset] = scalar, value

    def _overlapping(self, offset: int, size: int) -> list[int]:
        cells, near = self.cells, range(offset - _LARGEST_SCALAR + 1, offset + size)
        return [at for at in near if at in cells and at + cells[at][0].size > offset]

    def _byte(self, offset: int) -> Value:
        for at in self._overlapping(offset, 1):
            scalar, value = self.cells[at]
            bits = value if type(value) is Unknown else scalar.encode(value)
            return bits if isinstance(bits, Unknown) else bits >> 8 * (offset - at) & BYTE.mask
        return self.source(offset, BYTE)

    def _clear(self, offset: int, size: int) -> None:
        """Makes room for a cell. What is left of the cells in its way stays as bytes."""
        for at in self._overlapping(offset, size):
            places = range(at, at + self.cells[at][0].size)
            left = {n: (BYTE, self._byte(n)) for n in places if not offset <= n < offset + size}
            del self.cells[at]
            self.cells |= left


class Schedule(Protocol):
    """Which invocation is running, for memory that several invocations share."""

    current: int  # the invocation
    epoch: int  # how many barriers have been passed
    is_atomic: bool  # the access is
    is_helper: bool  # the invocation is, so that its writes have no effect
    is_contended: bool  # two invocations have met at an atomic


class SharedMemory(Memory):
    """Memory that invocations share. It stops a run in which two of them race."""

    def __init__(self, source: Source, resource: Resource, schedule: Schedule) -> None:
        super().__init__(source, resource)
        self._schedule = schedule
        self._epoch = 0
        # By offset, who has read, written, and made an atomic access since the last barrier.
        self._accesses: tuple[dict[int, int], ...] = {}, {}, {}
        self._grain = 0  # the bytes that each of those offsets stands for

    def read(self, offset: int, scalar: Scalar) -> Value:
        if not self._schedule.is_helper:
            self._note(offset, scalar.size, is_write=False)
        return super().read(offset, scalar)

    def write(self, offset: int, scalar: Scalar, value: Value) -> None:
        if not self._schedule.is_helper:
            cell = self.cells.get(offset)
            is_repeat = bool(
                cell and cell[0].size == scalar.size and _are_identical(cell[1], value)
            )
            self._note(offset, scalar.size, is_write=True, is_repeat=is_repeat)
            super().write(offset, scalar, value)

    def _note(self, offset: int, size: int, *, is_write: bool, is_repeat: bool = False) -> None:
        """Records an access. Writes of one value do not race with each other."""
        if self._schedule.epoch != self._epoch:
            self._epoch, self._accesses = self._schedule.epoch, ({}, {}, {})
        if size != self._grain or offset % size:
            self._refine(gcd(self._grain, size, offset))
        for at in range(offset, offset + size, self._grain):
            self._note_grain(at, is_write, is_repeat)

    def _refine(self, grain: int) -> None:
        """Splits the records, so that accesses of different sizes meet where they overlap."""
        if grain != self._grain:
            parts = range(0, self._grain, grain)
            self._accesses = tuple(
                {at + part: who for at, who in found.items() for part in parts}
                for found in self._accesses
            )
            self._grain = grain

    def _note_grain(self, offset: int, is_write: bool, is_repeat: bool) -> None:
        schedule, me = self._schedule, self._schedule.current
        read, written, atomic = (found.get(offset, me) != me for found in self._accesses)
        if schedule.is_atomic:
            schedule.is_contended |= atomic
            races = written or (read and is_write)
        else:
            races = atomic or (written and not is_repeat) or (read and is_write)
        if races:
            raise Stop(Doubt.RACE)
        own = self._accesses[2 if schedule.is_atomic else is_write]
        own[offset] = me if own.get(offset, me) == me else _SEVERAL


def _are_identical(a: Value, b: Value) -> bool:
    if type(a) is Float and type(b) is Float:
        return (a.value, a.error) == (b.value, b.error)
    return bool(a == b)


class Pointer:
    __slots__ = ("layout", "memory", "offset")

    def __init__(self, memory: Memory | None, offset: int, layout: Layout) -> None:
        self.memory = memory  # None for an address in device memory, and for null
        self.offset = offset
        self.layout = layout


class Addresses(Scalar):
    """Pointers to a physical storage buffer, which are plain numbers in memory."""

    def __init__(self, pointee: Callable[[], Layout]) -> None:
        self._pointee = pointee  # which may hold this very type

    def decode(self, bits: int) -> Value:
        return Pointer(None, bits, self._pointee())

    def encode(self, value: Value) -> int:
        return int(value.offset) & (1 << 64) - 1

    def spell(self, value: Value) -> str:
        return hex(value.offset)


def zero(scalar: Scalar) -> Value:
    if isinstance(scalar, Floats):
        return Float(0.0)
    return Pointer(None, 0, scalar) if type(scalar) is Scalar else scalar.decode(0)
