"""Turning phis back into variables: a phi shares one with its values if they never overlap.

`s1 = phi(0, s2); s2 = s1 + x` is then `s = 0; s += x`. Two values are merged only if their live
ranges are apart on both sides, so a variable has the same values on each.
"""

from collections.abc import Callable, Container, Sequence
from functools import cached_property
from itertools import product

from spvdiff.base.graphs import preorder
from spvdiff.lift.flow import Flow
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module
from spvdiff.spirv.types import Scalar

_LARGEST_VARIABLE = 24  # values
_MOST_BLOCKS_VISITED = 200_000  # on one side; beyond it, the other phis keep their copies
_PHI = -1  # as a place in a block
_END = 1 << 32


class Liveness:
    def __init__(self, module: Module, flow: Flow) -> None:
        self.module = module
        self.flow = flow
        self._ranges: dict[int, tuple[set[int], dict[int, int]]] = {}
        self._visited = 0
        self.watched: set[int] = set()  # the values that may be asked about

    @cached_property
    def homes(self) -> dict[int, tuple[int, int]]:
        """The block of each value, and its place there."""
        flow = self.flow
        found = {
            i.result: (label, n) for label, code in flow.code.items() for n, i in enumerate(code)
        }
        return found | {i.result: (label, _PHI) for label, phis in flow.phis.items() for i in phis}

    @cached_property
    def _last_uses(self) -> dict[int, dict[int, int]]:
        """For the watched values: their last use in each block. A phi's is on its edge."""
        phis = [phi for found in self.flow.phis.values() for phi in found]
        uses: dict[int, dict[int, int]] = {id_: {} for id_ in self.watched}
        for label, code in self.flow.code.items():
            for n, instruction in enumerate(code):
                for id_ in instruction.ids:
                    if id_ in uses:
                        uses[id_][label] = n
        for phi in phis:
            for value, parent in zip(phi.ids[1::2], phi.ids[2::2], strict=True):
                uses.get(value, {})[parent] = _END
        return uses

    def overlap(self, a: int, b: int) -> bool:
        if a not in self.homes or b not in self.homes:
            return False
        if self._visited > _MOST_BLOCKS_VISITED or self.homes[a] == self.homes[b]:
            return True
        return self._is_live_after(a, *self.homes[b]) or self._is_live_after(b, *self.homes[a])

    def is_live_at_end(self, value: int, block: int) -> bool:
        return value in self.homes and self._is_live_after(value, block, _END - 1)

    def _is_live_after(self, value: int, block: int, place: int) -> bool:
        home, defined_at = self.homes[value]
        if value not in self._ranges:
            self._ranges[value] = self._range(value, home)
        live_out, last_uses = self._ranges[value]
        if block == home and defined_at > place:
            return False
        return block in live_out or last_uses.get(block, _PHI) > place

    def _range(self, value: int, home: int) -> tuple[set[int], dict[int, int]]:
        predecessors, last_uses = self.flow.predecessors, self._last_uses.get(value, {})
        live_in = preorder(list(last_uses), lambda b: () if b == home else list(predecessors[b]))
        self._visited += len(live_in)
        return {
            before for block in live_in if block != home for before in predecessors[block]
        }, last_uses


def coalesce(
    sides: Sequence[Liveness],
    wanted: Container[Instruction] | None,
    may_share: Callable[[int, int], bool],
) -> dict[int, int]:
    """Each value that shares a variable, with the lowest id among those that share it."""
    groups: dict[int, list[int]] = {}
    candidates = [
        (phi.result, value)
        for side in sides
        for phis in side.flow.phis.values()
        for phi in phis
        if (wanted is None or phi in wanted) and side.module.types[phi.ids[0]] != Scalar("bool")
        for value in sorted(phi.ids[1::2])
        if value in side.homes
    ]
    for side in sides:
        side.watched = {id_ for pair in candidates for id_ in pair}
    for phi, value in candidates:
        first, second = groups.get(phi, [phi]), groups.get(value, [value])
        if value in first or len(first) + len(second) > _LARGEST_VARIABLE:
            continue
        pairs = list(product(first, second))
        if all(may_share(a, b) for a, b in pairs) and not any(
            s.overlap(a, b) for s in sides for a, b in pairs
        ):
            groups |= dict.fromkeys(merged := first + second, merged)
    return {id_: min(group) for id_, group in groups.items()}
