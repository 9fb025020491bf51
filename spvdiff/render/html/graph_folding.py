"""Cutting a control-flow graph down to a size that can be read.

Blocks are put in an order in which only a loop's back edge points backwards. A run of blocks in
that order can then become one node without making a loop that the function does not have.
"""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from itertools import groupby
from typing import NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.results.diff import BlockNode, Status

MOST_UNFOLDED = 24  # blocks; a larger graph shows only the changes and their neighbours
MOST_KEPT = 80  # blocks drawn on their own, however many changed


class GraphNode(NamedTuple):
    """A block, or a folded run of them."""

    blocks: list[BlockNode]

    @property
    def status(self) -> Status:
        statuses = {block.status for block in self.blocks}
        return statuses.pop() if len(statuses) == 1 else "changed"

    @property
    def changed(self) -> int:
        return sum(block.status != "same" for block in self.blocks)


class Graph(NamedTuple):
    nodes: list[GraphNode]
    edges: dict[tuple[int, int], Status]  # by index; one that does not rise is a back edge


def fold_graph(blocks: Sequence[BlockNode]) -> Graph:
    blocks = _flow_order(blocks)
    kept = _worth_drawing(blocks)
    nodes: list[GraphNode] = []
    for is_kept, group in groupby(blocks, lambda block: block.label in kept):
        run = list(group)
        nodes += [GraphNode([block]) for block in run] if is_kept else [GraphNode(run)]
    homes = {block.label: n for n, node in enumerate(nodes) for block in node.blocks}
    edges: dict[tuple[int, int], Status] = {}
    for block in blocks:
        source = homes[block.label]
        for label, status in block.successors:
            ends = source, homes[label]
            if source != homes[label] or len(nodes[source].blocks) == 1:
                edges[ends] = status if edges.get(ends, status) == status else "changed"
    return Graph(nodes, edges)


def _flow_order(blocks: Sequence[BlockNode]) -> list[BlockNode]:
    """Order the blocks by their flow, as near the listing's order as the edges allow.

    Removed blocks go as early as they can.
    """
    places = {block.label: n for n, block in enumerate(blocks)}
    successors = [[places[label] for label, _ in block.successors] for block in blocks]
    numbers = range(len(blocks))
    finished = {node: n for n, node in enumerate(postorder(numbers, successors.__getitem__))}
    sorter: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(numbers, ()))
    for source, targets in enumerate(successors):
        for target in targets:
            if finished[target] < finished[source]:  # or else it is a back edge
                sorter.add(target, source)
    sorter.prepare()
    ready: list[tuple[bool, int]] = []
    order = []
    while sorter.is_active():
        for n in sorter.get_ready():
            heappush(ready, (blocks[n].status != "removed", n))
        _, first = heappop(ready)
        order.append(blocks[first])
        sorter.done(first)
    return order


def _worth_drawing(blocks: Sequence[BlockNode]) -> set[str]:
    if len(blocks) <= MOST_UNFOLDED:
        return {block.label for block in blocks}
    changed = [block.label for block in blocks if block.status != "same"]
    kept = {blocks[0].label, *changed[: MOST_KEPT - 1]}
    neighbours: dict[str, list[str]] = {label: [] for label in changed}
    for block in blocks:
        for label, _ in block.successors:
            neighbours.get(block.label, []).append(label)
            neighbours.get(label, []).append(block.label)
    for labels in neighbours.values():  # but not the hundred cases of a switch
        if len(labels) <= MOST_UNFOLDED and len(kept.union(labels)) <= MOST_KEPT:
            kept.update(labels)
    return kept
