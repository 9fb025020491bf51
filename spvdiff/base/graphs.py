"""Depth-first search without recursion, for graphs that may be deep, shared or cyclic."""

from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)


def preorder(roots: Sequence[_Node], children: Callable[[_Node], Sequence[_Node]]) -> list[_Node]:
    """Each reachable node, in the order that the search first meets them."""
    return [node for node, is_finished in _search(roots, children, ()) if not is_finished]


def postorder(
    roots: Sequence[_Node],
    children: Callable[[_Node], Sequence[_Node]],
    skip: Container[_Node] = (),
) -> list[_Node]:
    """Each reachable node, after its children unless a cycle forbids it."""
    return [node for node, is_finished in _search(roots, children, skip) if is_finished]


def _search(
    roots: Sequence[_Node], children: Callable[[_Node], Sequence[_Node]], skip: Container[_Node]
) -> Iterator[tuple[_Node, bool]]:
    """Each node twice: when it is entered, and when it is finished."""
    seen: set[_Node] = set()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        node, is_finished = step = stack.pop()
        if is_finished:
            yield step
        elif node not in seen and node not in skip:
            seen.add(node)
            yield step
            stack.append((node, True))
            stack += [(child, False) for child in reversed(children(node))]
