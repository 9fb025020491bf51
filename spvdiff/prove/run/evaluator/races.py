"""Finding races by recording accesses, so that no order of the invocations has to be tried."""

from typing import NamedTuple

import numpy as np

from spvdiff.prove.run.evaluator.lanes import Lanes
from spvdiff.prove.run.inputs.pages import Pages
from spvdiff.prove.run.numbers import Array

READ, WRITE, ATOMIC_READ, ATOMIC_WRITE = "read", "write", "atomic read", "atomic write"
# For each kind of access, the other kinds that it races with.
RACING = {
    READ: (WRITE, ATOMIC_WRITE),
    WRITE: (READ, ATOMIC_READ, ATOMIC_WRITE),
    ATOMIC_READ: (WRITE,),
    ATOMIC_WRITE: (READ, WRITE),
}


class Clock:
    """Counts accesses, and keeps when each lane last passed a barrier."""

    def __init__(self, lanes: Lanes) -> None:
        self.lanes = lanes
        self.now = 0
        self.of_workgroup = np.zeros(lanes.count, np.int32)
        self.of_subgroup: Array | None = None

    def barrier(self, at: Array, *, is_of_workgroup: bool) -> None:
        self.now += 1
        if is_of_workgroup:
            self.of_workgroup[at] = self.now
            return
        if self.of_subgroup is None:
            self.of_subgroup = np.zeros(self.lanes.count, np.int32)
        self.of_subgroup[at] = self.now


class Conflicts(NamedTuple):
    where: Array  # for each access, whether another lane's is not ordered before it
    times: Array  # of those others


class Accesses:
    """For each cell of a memory, one kind of access: the latest time, and the range of the lanes.

    The range has all lanes whose accesses no barrier has put before the latest one.
    """

    def __init__(self, pages: Pages, kind: str, clock: Clock, *, is_of_workgroup: bool) -> None:
        self._is_of_workgroup = is_of_workgroup  # no other sees the memory
        self._pages = pages
        self._kind = kind
        self._clock = clock
        self._latest = 0

    def _arrays(self) -> list[Array]:
        parts = "time", "low", "high"
        return [self._pages.shadow(f"{self._kind} {part}", np.int32) for part in parts]

    def may_meet(self, cells: Array, at: Array) -> Array:
        """Whether each cell has such an access that a later one may not be ordered after."""
        since = self._clock.of_workgroup[at] if self._is_of_workgroup else 0
        return np.asarray(self._arrays()[0][cells] > since)

    def conflicts(self, cells: Array, at: Array) -> Conflicts | None:
        """Which of some accesses by the lanes `at` meet one of these. None if none does."""
        clock, lanes = self._clock, self._clock.lanes
        if not self._latest:
            return None
        barrier = clock.of_workgroup[at]
        if self._is_of_workgroup and self._latest < barrier.min():
            return None
        is_open = self.may_meet(cells, at)
        if not is_open.any():
            return None
        times, lows, highs = (array[cells] for array in self._arrays())
        is_open &= (lows != at) | (highs != at)
        if not is_open.any():
            return None
        if not self._is_of_workgroup:
            first = at - lanes.local[at]
            is_of_another = (lows < first) | (highs >= first + lanes.stage.group_lanes)
            is_open &= (times > barrier) | is_of_another
        if clock.of_subgroup is not None:
            sizes, within = (array[at] for array in lanes.subgroups)
            first = at - within
            is_of_another = (lows < first) | (highs >= first + sizes)
            is_open &= (times > clock.of_subgroup[at]) | is_of_another
        return Conflicts(is_open, times) if is_open.any() else None

    def record(self, cells: Array, at: Array, earlier: Conflicts | None) -> None:
        """Add accesses, given their conflicts with the earlier ones of this kind."""
        time, low, high = self._arrays()
        lows = highs = np.broadcast_to(at, cells.shape)
        if earlier:
            lows = np.where(earlier.where, np.minimum(low[cells], at), at)
            highs = np.where(earlier.where, np.maximum(high[cells], at), at)
        # Where lanes share a cell, the last assignment stays.
        cells = cells.T.ravel()
        low[cells[::-1]], high[cells] = lows.T.ravel()[::-1], highs.T.ravel()
        time[cells] = self._latest = self._clock.now

    def is_shared(self, cells: Array) -> Array:
        """Whether several lanes have made such an access to each cell, in no order."""
        _, low, high = self._arrays()
        return np.asarray(low[cells] != high[cells])
