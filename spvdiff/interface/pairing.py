"""Which old item is which new one.

Only names and what the application sees decide whether there is a change. The matcher's ids are
asked last, about items that have changed whatever the answer.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Generic, TypeVar

from spvdiff.align.by_key import pair_in_order, pair_unique
from spvdiff.align.sequences import common_runs, index_pairs
from spvdiff.interface.module import Item
from spvdiff.interface.qualifiers import IDENTITIES

_T = TypeVar("_T", bound=Hashable)


class Pairing(Generic[_T]):
    def __init__(self, old: Iterable[_T], new: Iterable[_T]) -> None:
        self.old, self.new = list(old), list(new)  # those still alone
        self.old_of: dict[_T, _T] = {}

    def by(self, key: Callable[[_T], Hashable], *, unique: bool = False) -> None:
        """Pairing those with equal keys, in order. A key that is None or empty pairs nothing."""
        if not self.old or not self.new:
            return
        new, old = ([(key(item) or None, item) for item in side] for side in (self.new, self.old))
        pairs = pair_unique(new, old) if unique else pair_in_order(new, old)
        self.add((before, after) for after, before in pairs)

    def add(self, pairs: Iterable[tuple[_T, _T]]) -> None:
        self.old_of |= {new: old for old, new in pairs}
        taken = set(self.old_of.values())
        self.old = [item for item in self.old if item not in taken]
        self.new = [item for item in self.new if item not in self.old_of]


def pair_items(old: Sequence[Item], new: Sequence[Item]) -> Pairing[Item]:
    pairs = _by_names(old, new)
    pairs.by(lambda item: item.signature)
    pairs.by(lambda item: (item.address, item.noun, item.shape))
    _drop_duplicates(pairs)
    movable = {item for item in pairs.old + pairs.new if item.place.keys().isdisjoint(IDENTITIES)}
    pairs.by(lambda item: (item.id, item.address))
    pairs.by(lambda item: item in movable and (item.id, item.noun, item.shape))
    pairs.by(lambda item: (item.address, item.noun))
    if not _both_named(pairs):
        pairs.by(lambda item: item in movable and (item.id, item.noun))
        pairs.by(lambda item: item in movable and (item.noun, item.shape), unique=True)
        pairs.by(lambda item: item.address)
    return pairs


def pair_members(
    old: Sequence[Item], new: Sequence[Item], is_struct: Callable[[Item], bool]
) -> Pairing[Item]:
    if [(m.name, m.address, m.shape) for m in old] == [(m.name, m.address, m.shape) for m in new]:
        pairs: Pairing[Item] = Pairing((), ())
        pairs.old_of = dict(zip(new, old, strict=True))
        return pairs
    positional = _named_by_index(old) and _named_by_index(new)
    pairs = Pairing(old, new) if positional else _by_names(old, new)
    if pairs.old and pairs.new and (positional or not _both_named(pairs)):
        pairs.add(min(_in_place(pairs), _in_order(pairs), key=_irregularity))
        pairs.by(lambda member: member.address)
    elif pairs.old and pairs.new:
        pairs.by(lambda member: (member.address, member.shape))
        pairs.by(lambda member: is_struct(member) and member.address)
    return pairs


def _by_names(old: Sequence[Item], new: Sequence[Item]) -> Pairing[Item]:
    pairs = Pairing(old, new)
    if renumbered := _renumbered(old, new):
        pairs.by(lambda item: _stem(item) in renumbered and item.signature)
    pairs.by(lambda item: item.name and (item.name, item.signature))
    pairs.by(lambda item: item.name and (item.name, item.noun, item.shape), unique=True)
    # If all that is left is as it was, a name that now stands on another type is only a rename.
    if _signatures(pairs.old) != _signatures(pairs.new):
        pairs.by(lambda item: item.name and (item.name, item.kind), unique=True)
    return pairs


def _renumbered(old: Sequence[Item], new: Sequence[Item]) -> set[str]:
    """The stems of names such as `x_12` that a compiler has only numbered anew."""
    changed = {item.name for item in old} ^ {item.name for item in new}
    families: dict[str, tuple[list[Item], list[Item]]] = {
        _stem(item): ([], []) for item in (*old, *new) if item.name and item.name in changed
    }
    for n, items in enumerate((old, new) if families else ()):
        for item in items:
            if item.name and _stem(item) in families:
                families[_stem(item)][n].append(item)
    return {stem for stem, (a, b) in families.items() if _signatures(a) == _signatures(b)}


def _stem(item: Item) -> str:
    return item.name.rstrip("0123456789_")


def _named_by_index(members: Sequence[Item]) -> bool:
    """`_m0`, `_m1` and so on report no more than no names do."""
    return all(member.name == f"{_stem(members[0])}{member.id}" for member in members)


def _signatures(items: Iterable[Item]) -> Counter[Hashable]:
    return Counter(item.signature for item in items)


def _both_named(pairs: Pairing[Item]) -> bool:
    return all(item.name for item in pairs.old + pairs.new)


def _drop_duplicates(pairs: Pairing[Item]) -> None:
    """One more declaration of what is there anyway, or one fewer, changes nothing."""
    if pairs.old or pairs.new:
        kept = {
            new.signature
            for new, old in pairs.old_of.items()
            if new.signature == old.signature and (new.place or new.kind != "descriptor")
        }
        pairs.old = [item for item in pairs.old if item.signature not in kept]
        pairs.new = [item for item in pairs.new if item.signature not in kept]


def _in_place(pairs: Pairing[Item]) -> list[tuple[Item, Item]]:
    """As if members mostly kept their offsets."""
    trial = Pairing(pairs.old, pairs.new)
    trial.by(lambda member: bool(member.place) and (member.address, member.shape))
    return [(old, new) for new, old in trial.old_of.items()] + _in_order(trial)


def _in_order(pairs: Pairing[Item]) -> list[tuple[Item, Item]]:
    """As if members mostly kept their order."""
    runs = common_runs([m.shape for m in pairs.old], [m.shape for m in pairs.new])
    return [(pairs.old[i], pairs.new[j]) for i, j in index_pairs(runs)]


def _irregularity(pairs: list[tuple[Item, Item]]) -> int:
    """Lower for more pairs, and for fewer different shifts among them."""
    shifts = [0] + [shift(*pair) for pair in sorted(pairs, key=lambda pair: pair[1].id)]
    return sum(a != b for a, b in pairwise(shifts)) - 2 * len(pairs)


def shift(old: Item, new: Item) -> int:
    """How many bytes a member has moved."""
    before, after = (member.place.get("Offset") for member in (old, new))
    if before and after and before.text.isdecimal() and after.text.isdecimal():
        return int(after.text) - int(before.text)
    return 0
