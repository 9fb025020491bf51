"""Pairing the items of two collections that have equal keys, wherever they stand."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Generic, TypeVar

_A = TypeVar("_A")
_B = TypeVar("_B")
_Key = TypeVar("_Key", bound=Hashable)


def bucket(keyed: Iterable[tuple[_Key, _A]]) -> dict[_Key, list[_A]]:
    """The items that have each key, in order."""
    buckets: dict[_Key, list[_A]] = {}
    for key, item in keyed:
        buckets.setdefault(key, []).append(item)
    return buckets


def pair_in_order(
    seekers: Iterable[tuple[Hashable, _A]], candidates: Iterable[tuple[Hashable, _B]]
) -> Iterator[tuple[_A, _B]]:
    """Pair each seeker with the first free candidate of its key. The key None pairs nothing.

    Seekers are drawn one at a time, so a later one's key may depend on the pairs before it.
    """
    free = bucket(reversed(list(candidates)))
    free.pop(None, None)
    if not free:
        return
    for key, seeker in seekers:
        if waiting := free.get(key):
            yield seeker, waiting.pop()


def pair_unique(
    first: Iterable[tuple[Hashable, _A]], second: Iterable[tuple[Hashable, _B]]
) -> list[tuple[_A, _B]]:
    """Pair the items whose key occurs once on each side. The key None pairs nothing."""
    others = _alone_by_key(second)
    return [(item, others[key]) for key, item in _alone_by_key(first).items() if key in others]


def _alone_by_key(keyed: Iterable[tuple[Hashable, _A]]) -> dict[Hashable, _A]:
    """The items whose key no other has, and is not None."""
    alone: dict[Hashable, _A] = {}
    shared: set[Hashable] = {None}
    for key, item in keyed:
        if key in alone:
            shared.add(key)
        alone[key] = item
    for key in shared:
        alone.pop(key, None)
    return alone


class Pairing(Generic[_Key]):
    """Items of two sides that are paired by one key after another."""

    def __init__(self, old: Iterable[_Key], new: Iterable[_Key]) -> None:
        self.old, self.new = list(old), list(new)  # those still unmatched
        self.old_of: dict[_Key, _Key] = {}

    def by(self, key: Callable[[_Key], Hashable], *, unique: bool = False) -> None:
        """Pairs those with equal keys, in order. A key that is None or empty pairs nothing."""
        if self.old and self.new:
            new, old = ([(key(x) or None, x) for x in side] for side in (self.new, self.old))
            pairs = pair_unique(new, old) if unique else pair_in_order(new, old)
            self.add((before, after) for after, before in pairs)

    def add(self, pairs: Iterable[tuple[_Key, _Key]]) -> None:
        self.old_of |= {new: old for old, new in pairs}
        taken = set(self.old_of.values())
        self.old = [item for item in self.old if item not in taken]
        self.new = [item for item in self.new if item not in self.old_of]
