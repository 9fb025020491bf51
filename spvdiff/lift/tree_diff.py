"""Where two trees differ. Highlights and triage's edits both come from here."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from spvdiff.align.by_key import bucket
from spvdiff.lift.nodes import Node, Op


class Difference(NamedTuple):
    """Two subtrees that differ at their roots, or an attribute that came, went or changed."""

    old: Node | None
    new: Node | None
    around: Node | None  # the new node whose operand or attribute this is
    # The keys of the parts that both have, or that are a difference of their own. A key leads to
    # the old part's key.
    shared: dict[Hashable, Hashable]

    @property
    def is_attribute(self) -> bool:
        return all(side.op is Op.ATTRIBUTE for side in (self.old, self.new) if side)


def differences(old: Node, new: Node, around: Node | None = None) -> Iterator[Difference]:
    """The smallest subtrees that differ.

    In `f(a + b, c)` against `f(a + d, c)` that is `b` against `d`. But `a - b` against `b - a` is
    one difference and not two, since its operands only traded places.
    """
    if old.key == new.key:
        return
    before, after = old.children, new.children
    trades = len(before) == len(after) and _trades(before, after)
    if old.operation == new.operation and len(before) == len(after) and not trades:
        yield from _in_attributes(old, new)
        for was, now in zip(before, after, strict=True):
            yield from differences(was, now, new)
        return
    shared = shared_parts([old], [new])
    if _is_binary(old) and _is_binary(new) and not trades:
        for was, now in zip(before, after, strict=True):
            if was.key != now.key and _is_binary(was) and _keys(was) == _keys(now):
                yield from differences(was, now, new)
                shared |= {was.key: was.key, now.key: was.key}
    yield Difference(old, new, around, shared)


def own_nodes(root: Node, shared: dict[Hashable, Hashable]) -> Iterator[Node]:
    """The nodes of one side of a difference that are no part of what the sides share."""
    if root.key not in shared:
        yield root
        for part in (*root.attributes, *root.children):
            yield from own_nodes(part, shared)


def _in_attributes(old: Node, new: Node) -> Iterator[Difference]:
    before, after = (bucket((a.value, a) for a in side.attributes) for side in (old, new))
    for name in before | after:
        was, now = before.get(name, []), after.get(name, [])
        for a, b in zip(was, now, strict=False):
            if a.key != b.key:
                yield Difference(a, b, new, {})
        yield from (Difference(a, None, new, {}) for a in was[len(now) :])
        yield from (Difference(None, b, new, {}) for b in now[len(was) :])


def shared_parts(old: Sequence[Node], new: Sequence[Node]) -> dict[Hashable, Hashable]:
    """What both sides' trees have. Types, keywords and attributes do not count."""
    others = (Op.TYPE, Op.KEYWORD, Op.ATTRIBUTE, Op.EMPTY)
    before, after = (
        {n.key for tree in side for n in tree.walk() if n.op not in others} for side in (old, new)
    )
    return {key: key for key in before & after}


def _is_binary(node: Node) -> bool:
    return len(node.children) == 2 and not isinstance(node.op, Op) and not node.value


def _keys(node: Node) -> set[Hashable]:
    return {child.key for child in node.children}


def _trades(before: Sequence[Node], after: Sequence[Node]) -> bool:
    """Whether an operand has gone to another place."""
    changed = [(a.key, b.key) for a, b in zip(before, after, strict=True) if a.key != b.key]
    return not {was for was, _ in changed}.isdisjoint(now for _, now in changed)
