"""Finding races by recording accesses, so that no order of the invocations has to be tried."""

from typing import NamedTuple

import numpy as np

from spvdiff.prove.run.lanes import Lanes
from spvdiff.prove.run.numbers import Array
from spvdiff.prove.run.pages import Pages

READ, WRITE, ATOMIC = "read", "write", "atomic"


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

    def __init__(self, pages: Pages, kind: str, clock: Clock) -> None:
        self._pages = pages
        self._kind = kind
        self._clock = clock
        self._latest = 0

    def _arrays(self) -> list[Array]:
        return [
            self._pages.shadow(f"{self._kind} {part}", np.int32) for part in ("time", "low", "high")
        ]

    def conflicts(self, cells: Array, at: Array, *, within_workgroup: bool) -> Conflicts | None:
        """Which of some accesses by the lanes `at` meet one of these. None if none does."""
        clock, lanes = self._clock, self._clock.lanes
        if not self._latest:
            return None
        barrier = clock.of_workgroup[at]
        if within_workgroup and self._latest < barrier.min():
            return None
        time, low, high = self._arrays()
        times = time[cells]
        is_open = times > barrier if within_workgroup else times > 0
        if not is_open.any():
            return None
        lows, highs = low[cells], high[cells]
        is_open &= (lows != at) | (highs != at)
        if not is_open.any():
            return None
        if not within_workgroup:
            first = at - lanes.local[at]
            is_open &= (
                (times > barrier) | (lows < first) | (highs >= first + lanes.stage.group_lanes)
            )
        if clock.of_subgroup is not None:
            sizes, within = (array[at] for array in lanes.subgroups())
            first = at - within
            is_open &= (times > clock.of_subgroup[at]) | (lows < first) | (highs >= first + sizes)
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
