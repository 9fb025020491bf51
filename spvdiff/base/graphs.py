"""Depth-first search without recursion, for graphs that may be deep, shared or cyclic."""

from collections.abc import Callable, Container, Hashable, Sequence
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)


def preorder(roots: Sequence[_Node], children: Callable[[_Node], Sequence[_Node]]) -> list[_Node]:
    """Each reachable node, in the order that the search first meets them."""
    seen: dict[_Node, None] = {}
    stack = list(reversed(roots))
    while stack:
        if (node := stack.pop()) not in seen:
            seen[node] = None
            stack += reversed(children(node))
    return list(seen)


def postorder(
    roots: Sequence[_Node],
    children: Callable[[_Node], Sequence[_Node]],
    skip: Container[_Node] = (),
) -> list[_Node]:
    """Each reachable node, after its children unless a cycle forbids it."""
    seen: set[_Node] = set()
    finished: list[_Node] = []
    path: list[_Node] = []
    waiting = [iter(roots)]
    while waiting:
        for node in waiting[-1]:
            if node not in seen and node not in skip:
                seen.add(node)
                path.append(node)
                waiting.append(iter(children(node)))
                break
        else:
            waiting.pop()
            if path:
                finished.append(path.pop())
    return finished
