"""Which blocks every path to a block must pass."""

from spvdiff.analysis.cfg import Exits


def immediate_dominators(graph: dict[int, Exits]) -> dict[int, int]:
    """For each block that the entry leads to, the last block that every path to it passes."""
    import networkx  # slow to import, so callers first rule out the easy cases

    edges: networkx.DiGraph[int] = networkx.DiGraph()
    edges.add_nodes_from(graph)
    edges.add_edges_from((label, to) for label, exits in graph.items() for to in exits.successors)
    found = networkx.immediate_dominators(edges, next(iter(graph)))
    return {label: dominator for label, dominator in found.items() if label != dominator}
