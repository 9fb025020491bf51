"""A function's control-flow graph, and an order of its blocks that depends on nothing else."""

from typing import NamedTuple

from spvdiff.base.graphs import postorder
from spvdiff.spirv.module import Block, Function

MERGES = ("OpSelectionMerge", "OpLoopMerge")


class Exits(NamedTuple):
    """Where a block leads, as labels of the same function."""

    successors: list[int]
    merges: list[int]  # the merge block, then a loop's continue target


def control_flow(function: Function) -> dict[int, Exits]:
    is_label = {block.label for block in function.blocks}.__contains__
    graph = {}
    for label, code in function.blocks:
        if code[-1].form.is_debug or (len(code) > 1 and code[-2].form.is_debug):
            code = [i for i in code if not i.form.is_debug]
        merge = code[-2 if len(code) > 1 else 0]
        merges = list(filter(is_label, merge.ids)) if merge.form.name in MERGES else []
        graph[label] = Exits(list(filter(is_label, code[-1].ids)), merges)
    return graph


def structured_order(function: Function) -> list[Block]:
    """Blocks as a compiler writes them: each construct's body, continue target, then merge block.

    That is a reverse postorder. Blocks that the entry does not lead to come last,
    sorted by their content.
    """
    blocks = {block.label: block for block in function.blocks}
    if len(blocks) < max(len(function.blocks), 3):
        return function.blocks
    graph = control_flow(function)

    def children(label: int) -> list[int]:
        successors, merges = graph[label]
        return merges + successors[::-1]

    order = dict.fromkeys(reversed(postorder([function.blocks[0].label], children)))
    if len(order) < len(blocks):
        rest = [block for block in function.blocks if block.label not in order]
        led_to = {target for block in rest for edges in graph[block.label] for target in edges}
        rest.sort(key=lambda b: (b.label in led_to, [i.form.hash for i in b.instructions]))
        for block in rest:
            order |= dict.fromkeys(reversed(postorder([block.label], children, skip=order)))
    return [blocks[label] for label in order]


def immediate_dominators(graph: dict[int, Exits]) -> dict[int, int]:
    """For each block that the entry leads to, the last block that every path to it passes."""
    import networkx  # slow to import, so callers first rule out the easy cases

    edges: networkx.DiGraph[int] = networkx.DiGraph()
    edges.add_nodes_from(graph)
    edges.add_edges_from((label, to) for label, exits in graph.items() for to in exits.successors)
    found = networkx.immediate_dominators(edges, next(iter(graph)))
    return {label: dominator for label, dominator in found.items() if label != dominator}
