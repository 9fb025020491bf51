"""Where in a function a value may still be used."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from spvdiff.analysis.cfg import Cfg
from spvdiff.base.graphs import preorder

_MOST_BLOCKS_VISITED = 200_000  # beyond this, the values that are left count as live everywhere
_PHI = -1  # as a place in a block
_END = 1 << 32


class Liveness:
    """Tells where values are live. Only watched values are tracked, to keep the cost low."""

    def __init__(self, cfg: Cfg) -> None:
        self._cfg = cfg
        self._watched: Iterable[int] = ()
        self._keeps_alive: Mapping[int, Iterable[int]] = {}
        self._live_out: dict[int, set[int]] = {}
        self._visited = 0

    def watch(self, values: Iterable[int], keeps_alive: Mapping[int, Iterable[int]]) -> None:
        """Names the values to ask about. A use of a key of `keeps_alive` uses its values too."""
        self._watched, self._keeps_alive = values, keeps_alive

    @cached_property
    def homes(self) -> dict[int, tuple[int, int]]:
        """The block of each value, and its place there."""
        cfg = self._cfg
        of_code = {
            i.result: (label, n) for label, code in cfg.code.items() for n, i in enumerate(code)
        }
        return of_code | {i.result: (label, _PHI) for label, phis in cfg.phis.items() for i in phis}

    def overlap(self, a: int, b: int) -> bool:
        """Whether one is still needed where the other is defined."""
        if a not in self.homes or b not in self.homes:
            return False
        if self.homes[a] == self.homes[b]:
            return True
        return self._is_live_after(a, *self.homes[b]) or self._is_live_after(b, *self.homes[a])

    def is_live_at_end(self, value: int, block: int) -> bool:
        """Whether it is needed after the block's branch, or by a phi on an edge from there."""
        return value in self.homes and self._is_live_after(value, block, _END - 1)

    @cached_property
    def _last_uses(self) -> dict[int, dict[int, int]]:
        """The last use of each watched value in each block. A phi uses its value on the edge."""
        uses: dict[int, dict[int, int]] = {id_: {} for id_ in self._watched}
        users = uses.keys() | self._keeps_alive.keys()

        def note(id_: int, label: int, place: int) -> None:
            for used in (id_, *self._keeps_alive.get(id_, ())):
                uses.get(used, {})[label] = place

        for label, code in self._cfg.code.items():
            for n, instruction in enumerate(code):
                for id_ in users.intersection(instruction.ids):
                    note(id_, label, n)
        for phis in self._cfg.phis.values():
            for phi in phis:
                for value, source in zip(phi.ids[1::2], phi.ids[2::2], strict=False):
                    note(value, source, _END)
        return uses

    def _is_live_after(self, value: int, block: int, place: int) -> bool:
        home, defined_at = self.homes[value]
        if block == home and defined_at > place:
            return False
        last_uses, predecessors = self._last_uses[value], self._cfg.predecessors
        if value not in self._live_out:
            if self._visited > _MOST_BLOCKS_VISITED:
                return True
            live = preorder(list(last_uses), lambda b: () if b == home else list(predecessors[b]))
            self._visited += len(live)
            self._live_out[value] = {p for b in live if b != home for p in predecessors[b]}
        return block in self._live_out[value] or last_uses.get(block, _PHI) > place
