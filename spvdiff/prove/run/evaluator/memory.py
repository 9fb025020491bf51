"""One region of memory during a run: its bits, what is wrong with them, and who touched them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spvdiff.prove.ir.code import Region, Storage
from spvdiff.prove.ir.types import BOOL, F16, F32, F64, Float, OverBudget, Type, integer
from spvdiff.prove.run.evaluator.drivers import Drivers
from spvdiff.prove.run.evaluator.faults import ABSENT, SOUND, UNDEFINED, Taint, joined
from spvdiff.prove.run.evaluator.races import RACING, READ, WRITE, Accesses, Clock, Conflicts
from spvdiff.prove.run.inputs.batch import Batch
from spvdiff.prove.run.inputs.pages import LARGEST_OFFSET, Pages
from spvdiff.prove.run.numbers import Array, AsWritten, from_bits, rounded, to_bits, unsigned

# A stored result is known by its place in this list. Other floats count as their bits.
STORED_TYPES: list[Type] = [BOOL, *map(integer, (8, 16, 32, 64)), F16, F32, F64]
_STORED_SIZES = np.array([0, *(type_.size for type_ in STORED_TYPES)])
UNSEEN = (Storage.LOCAL, Storage.WORKGROUP)
_OWN = (Storage.LOCAL, Storage.OUTPUT)
_MOST_AT_ONCE = 1 << 21  # scalars in one access

OnRace = Callable[[Conflicts, Array], None]  # also takes the lanes


class RegionUsage(NamedTuple):
    """How a program uses a region."""

    storage: Storage
    name: str
    extent: int = LARGEST_OFFSET
    grain: int = 8  # bytes, that divide the size and the offset of each scalar that it accesses
    is_written: bool = False
    starts_undefined: bool = False


class RegionMemory:
    """Accesses take the lanes `at`, and offsets with a row for each scalar and a column a lane."""

    def __init__(
        self,
        region: Region,
        usage: RegionUsage,
        batch: Batch,
        clock: Clock,
        numbers: AsWritten,
        on_race: OnRace,
    ) -> None:
        self.region = region
        self.usage = usage
        self._batch = batch
        self._clock = clock
        self._numbers = numbers
        self._on_race = on_race
        lanes, storage = clock.lanes, usage.storage
        if storage in _OWN:
            self._owners, count = lanes.all, lanes.count
        elif storage is Storage.WORKGROUP:
            self._owners, count = lanes.group, lanes.group_count
        else:
            self._owners, count = lanes.case, batch.count
        self.start = SOUND
        if storage in UNSEEN or usage.starts_undefined:
            self.start = UNDEFINED
        elif storage in (Storage.OUTPUT, Storage.SHARED_OUTPUT):
            self.start = ABSENT
        self._is_input = not self.start
        self._widest = 0  # of the scalars that were stored, in bytes
        if self._is_input and not usage.is_written:
            self.pages = batch.pages(region)
        else:
            extent = batch.catalogue.extent(region) if self._is_input else usage.extent
            fill = self._copy_input if self._is_input else None
            self.pages = Pages(count, extent, batch.meter, fill, usage.grain)
        is_shared = storage not in _OWN and usage.is_written and not lanes.stage.has_quads
        self._is_watched = is_shared and (lanes.stage.has_dispatch or lanes.stage.group_lanes > 1)
        # For each input, whether lanes wrote one value to one place, which is a race in name.
        self.has_repeats = np.zeros(batch.count, bool)
        self.accesses = {
            kind: Accesses(self.pages, kind, clock, is_of_workgroup=storage is Storage.WORKGROUP)
            for kind in RACING
        }

    def _copy_input(self, owners: Array, starts: Array, length: int) -> Array:
        given = self._batch.pages(self.region)
        first = given.locate(owners, starts)
        return given.data.reshape(-1, length).take(first // length, axis=0)

    def cells(self, indexes: Array, size: int) -> Array:
        """The elements of a shadow that scalars cover. Each scalar may have several rows."""
        grain = self.pages.grain
        first = indexes >> grain.bit_length() - 1
        return first if size <= grain else np.concatenate([first + n for n in range(size // grain)])

    def locate(self, at: Array, offsets: Array, size: int) -> Array:
        if len(offsets) * len(at) > _MOST_AT_ONCE:
            raise OverBudget("it needs too much memory")
        self._batch.meter.work += 12 + len(offsets) * len(at) / 80
        if self._is_input:
            self._batch.note_read(self.region, offsets, size)
        return self.pages.locate(self._owners[at], offsets)

    def _pieces(self, offsets: Array, type_: Type) -> tuple[Array, Type] | None:
        """The offsets and the type of the pieces of scalars, if those are not aligned."""
        grain = self.usage.grain
        if grain >= type_.size or not (offsets % type_.size).any():
            return None
        starts = [offsets + n for n in range(0, type_.size, grain)]
        return np.concatenate(starts), integer(8 * grain)

    def load(self, at: Array, offsets: Array, type_: Type) -> tuple[Array, Taint]:
        if pieces := self._pieces(offsets, type_):
            words, taint = self.load(at, *pieces)
            words = words.reshape(-1, *offsets.shape)
            bits = np.stack([*words], axis=-1).view(unsigned(type_.size))[..., 0]
            taint = None if taint is None else np.bitwise_or.reduce(taint.reshape(words.shape))
            return self._numbers.held(from_bits(bits, type_), type_), taint
        indexes = self.locate(at, offsets, type_.size)
        if self._is_watched:
            self.touch(READ, self.cells(indexes, type_.size), at)
        return self.read(indexes, type_)

    def read(self, indexes: Array, type_: Type) -> tuple[Array, Taint]:
        pages = self.pages
        values = self._numbers.held(from_bits(pages.read(indexes, type_.size), type_), type_)
        if isinstance(type_, Float) and pages.has_shadow("exact"):
            exact = pages.shadow("exact", float)[indexes // pages.grain]
            is_current = (rounded(exact, type_) == values) & (exact != 0)
            values = np.where(is_current, exact, values)
        if not self.start and not pages.has_shadow("taint"):
            return values, None
        taints = pages.shadow("taint", np.uint8, int(self.start))[self.cells(indexes, type_.size)]
        if not taints.any():
            return values, None
        return values, np.bitwise_or.reduce(taints.reshape(-1, *indexes.shape))

    def store(self, at: Array, offsets: Array, type_: Type, values: Array, taint: Taint) -> None:
        if pieces := self._pieces(offsets, type_):
            bits = np.ascontiguousarray(to_bits(values, type_))
            words = np.moveaxis(bits[..., None].view(unsigned(self.usage.grain)), -1, 0)
            if taint is not None:
                taint = np.concatenate(np.broadcast_to(taint, words.shape))
            self.store(at, *pieces, np.concatenate(words), taint)
            return
        indexes = self.locate(at, offsets, type_.size)
        if not self._is_watched:
            self.write(indexes, type_, values, taint)
            return
        # Writes of one value do not race with each other.
        bits, cells = to_bits(values, type_), self.cells(indexes, type_.size)
        rows = len(cells) // len(indexes), 1
        is_other = np.tile(self.pages.read(indexes, type_.size) != bits, rows)
        earlier = self.touch(WRITE, cells, at)
        is_shared = self.accesses[WRITE].is_shared(cells).any(axis=0)
        if is_shared.any():
            self.has_repeats |= self._clock.lanes.in_any(at[is_shared])
        if earlier and (earlier.where & is_other).any():
            self._on_race(earlier._replace(where=earlier.where & is_other), at)
        self.write(indexes, type_, values, taint)
        is_lost = self.pages.read(indexes, type_.size) != bits
        if is_lost.any():
            self._on_race(Conflicts(is_lost, np.full(is_lost.shape, self._clock.now)), at)

    def write(self, indexes: Array, type_: Type, values: Array, taint: Taint) -> None:
        pages, cells = self.pages, self.cells(indexes, type_.size)
        pages.write(indexes, type_.size, to_bits(values, type_))
        if isinstance(type_, Float) and isinstance(self._numbers, Drivers):
            pages.shadow("exact", float)[cells[: len(indexes)]] = values
        if self.start or taint is not None or pages.has_shadow("taint"):
            rows = len(cells) // len(indexes), 1
            stored = 0 if taint is None else np.tile(np.broadcast_to(taint, indexes.shape), rows)
            pages.shadow("taint", np.uint8, int(self.start))[cells] = stored
        if self.usage.storage not in UNSEEN:
            self._note_result(cells, len(indexes), type_)

    def _note_result(self, cells: Array, rows: int, type_: Type) -> None:
        """Note the type of scalars that start in the first rows of cells, and cover the others."""
        kinds, grain = self.pages.shadow("stored", np.uint8), self.pages.grain
        self._widest = max(self._widest, type_.size)
        if type_.size < self._widest:  # the rest of a wider scalar stays a result, as bits
            first = cells[:rows].ravel()
            spans = _STORED_SIZES[kinds[first]] // grain
            for n in range(1, self._widest // grain):
                rest = first[spans > n] + n
                kinds[rest[kinds[rest] == 0]] = _stored_number(integer(8 * grain))
        kinds[cells[rows:]] = 0
        kinds[cells[:rows]] = _stored_number(type_)

    def touch(self, kind: str, cells: Array, at: Array) -> Conflicts | None:
        """Record accesses, and report those that race. Returns the conflicts within their kind."""
        self._batch.meter.work += 25 + cells.size / 30
        for other in RACING[kind]:
            if conflicts := self.accesses[other].conflicts(cells, at):
                self._on_race(conflicts, at)
        own = self.accesses[kind].conflicts(cells, at)
        self.accesses[kind].record(cells, at, own)
        return own

    def reset(self, mask: Array, taint: np.uint8) -> None:
        """Make all that some lanes see zero, with a taint."""
        if self.usage.storage is Storage.LOCAL and not self.pages.has_shadow("taint"):
            return
        is_chosen = np.zeros(int(self._owners.max()) + 1, bool)
        is_chosen[self._owners[mask]] = True
        cells = self.pages.cells_of(is_chosen)
        self._batch.meter.work += len(cells) / 100
        self.pages.shadow("taint", np.uint8, int(self.start))[cells] = taint

    def stored(self) -> tuple[Array, Array, Array]:
        """The results in it: the input, the offset and the number of the type of each."""
        if not self.pages.has_shadow("stored"):
            return (np.zeros(0, np.int64),) * 3
        kinds, lanes = self.pages.shadow("stored", np.uint8), self._clock.lanes
        cells = np.flatnonzero(kinds)
        owners, offsets = self.pages.places(cells * self.pages.grain)
        numbers = kinds[cells].astype(np.int64) - 1
        if self.usage.storage is not Storage.OUTPUT:
            return owners, offsets, numbers
        is_first = lanes.local[owners] == 0
        return lanes.case[owners[is_first]], offsets[is_first], numbers[is_first]

    def final(self, cases: Array, offsets: Array, type_: Type) -> tuple[Array, Taint]:
        """What it holds for some inputs."""
        lanes = self._clock.lanes
        is_own = self.usage.storage is Storage.OUTPUT
        owners = np.minimum(lanes.first_of_case[cases], lanes.count - 1) if is_own else cases
        if self._is_input:
            self._batch.note_read(self.region, offsets, type_.size)
        # The other module may have written beyond all that this one declares.
        is_beyond = offsets + type_.size > self.pages.extent
        indexes = self.pages.locate(owners, np.where(is_beyond, 0, offsets))
        values, taint = self.read(indexes[None], type_)
        if is_beyond.any():
            return values[0], np.where(is_beyond, ABSENT, joined(taint).ravel())
        return values[0], None if taint is None else taint[0]


def _stored_number(type_: Type) -> int:
    return 1 + STORED_TYPES.index(type_ if type_ in STORED_TYPES else integer(type_.width))
