"""A layered (Sugiyama) layout for a small graph whose nodes are numbered in the order of flow.

Each node goes in a layer below all that lead to it. An edge that skips layers gets a slot of its
own in each, so it never crosses a node. Sweeps down and up then order and place each layer by its
neighbours. Back edges take no part: they are drawn afterwards, around the side.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from statistics import fmean
from typing import NamedTuple

_GAP = 14  # pixels between neighbours in a layer
_SWEEPS = 4

Edge = tuple[int, int]


@dataclass(eq=False, slots=True)
class LayerSlot:
    """A node's place, or that of an edge on its way through a layer."""

    layer: int
    width: float = 0
    x: float = 0  # of the centre
    above: list["LayerSlot"] = field(default_factory=list)
    below: list["LayerSlot"] = field(default_factory=list)

    @property
    def left(self) -> float:
        return self.x - self.width / 2

    @property
    def right(self) -> float:
        return self.x + self.width / 2


class Layout(NamedTuple):
    nodes: list[LayerSlot]
    layers: list[list[LayerSlot]]  # each from left to right
    routes: dict[Edge, list[LayerSlot]]  # of the forward edges, with both ends


def lay_out(widths: Sequence[float], edges: Sequence[Edge]) -> Layout:
    nodes = list(map(LayerSlot, _layer_numbers(len(widths), edges), widths))
    layers: list[list[LayerSlot]] = [[] for _ in range(max(node.layer for node in nodes) + 1)]
    routes = {}
    for a, b in edges:
        if a < b:
            between = map(LayerSlot, range(nodes[a].layer + 1, nodes[b].layer))
            routes[a, b] = [nodes[a], *between, nodes[b]]
            for upper, lower in pairwise(routes[a, b]):
                upper.below.append(lower)
                lower.above.append(upper)
    # An edge that leaves a loop starts out on the right, away from the back edge.
    passing = sorted((route[1:-1] for route in routes.values()), key=len)
    for slot in (*nodes, *(slot for route in passing for slot in route)):
        layers[slot.layer].append(slot)
    for _ in range(_SWEEPS):
        for layer in layers:
            _place(layer, {slot: _centre(slot.above, slot) for slot in layer})
        for layer in reversed(layers):
            _place(layer, {slot: _centre(slot.below, slot) for slot in layer})
    for _ in range(_SWEEPS):
        for layer in layers:
            _place(layer, {slot: _centre(slot.above + slot.below, slot) for slot in layer})
    for route in reversed(passing):
        _straighten(route, layers)
    return Layout(nodes, layers, routes)


def _layer_numbers(count: int, edges: Sequence[Edge]) -> list[int]:
    """Give each node its layer. What follows a loop goes below the whole of it."""
    after: list[list[int]] = [[] for _ in range(count)]
    forward = [(a, b) for a, b in edges if a < b]
    for a, b in forward:
        after[b].append(a)
    for latch, header in edges:
        if header < latch:
            for exit_ in {b for a, b in forward if header <= a <= latch < b}:
                after[exit_].append(latch)
    numbers: list[int] = []
    for earlier in after:
        numbers.append(max((numbers[n] + 1 for n in earlier), default=0))
    return numbers


def _centre(neighbours: Iterable[LayerSlot], slot: LayerSlot) -> float:
    return fmean([neighbour.x for neighbour in neighbours] or [slot.x])


def _place(layer: list[LayerSlot], wanted: dict[LayerSlot, float]) -> None:
    """Put each slot as near to where it is wanted as the others allow.

    Slots that would overlap are pooled into a run, which moves as one to their mean.
    """
    layer.sort(key=lambda slot: round(wanted[slot]))
    steps = ((a.width + b.width) / 2 + _GAP for a, b in pairwise(layer))
    offsets = list(accumulate(steps, initial=0.0))
    runs: list[list[float]] = []
    for slot, offset in zip(layer, offsets, strict=True):
        runs.append([wanted[slot] - offset])
        while len(runs) > 1 and fmean(runs[-2]) > fmean(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    shifts = (shift for run in runs for shift in [fmean(run)] * len(run))
    for slot, offset, shift in zip(layer, offsets, shifts, strict=True):
        slot.x = offset + shift


def _straighten(route: list[LayerSlot], layers: list[list[LayerSlot]]) -> None:
    """Make a long edge one vertical line, if there is room for it."""
    low, high = float("-inf"), float("inf")
    for slot in route:
        layer = layers[slot.layer]
        at = layer.index(slot)
        low = max([low, *(left.right + _GAP for left in layer[:at][-1:])])
        high = min([high, *(right.left - _GAP for right in layer[at + 1 :][:1])])
    if route and low <= high:
        x = min(max(fmean(slot.x for slot in route), low), high)
        for slot in route:
            slot.x = x
