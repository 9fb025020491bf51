"""Pairing resources or members by name, allowing for the names that compilers make up."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Protocol, TypeVar

from spvdiff.align.by_key import Pairing, bucket
from spvdiff.spirv.module import EntryPoint, Module


class NamedItem(Hashable, Protocol):
    @property
    def name(self) -> str: ...

    @property
    def signature(self) -> Hashable:
        """All that the application sees of it."""

    @property
    def likenesses(self) -> tuple[Hashable, Hashable]:
        """Two keys that an item of the same name may share: a strict one, and a loose one."""


# `tex1` is an author's name. These are what compilers call things that have none, or a taken one.
_NUMBERED = re.compile(r"_m?[0-9]*|(x|v|global|member|unnamed|tint_symbol)(_[0-9]*)?")
_Item = TypeVar("_Item", bound=NamedItem)


def pair_by_names(old: Sequence[_Item], new: Sequence[_Item]) -> Pairing[_Item]:
    pairs = Pairing(old, new)
    if renumbered := _renumbered(old, new):
        pairs.by(lambda item: stem(item.name) in renumbered and item.signature)
    pairs.by(lambda item: item.name and (item.name, item.signature))
    pairs.by(lambda item: item.name and (item.name, item.likenesses[0]), unique=True)
    # If all that is left is as it was, a name that now stands on another type is only a rename.
    if _signatures(pairs.old) != _signatures(pairs.new):
        pairs.by(lambda item: item.name and (item.name, item.likenesses[1]), unique=True)
    return pairs


def all_named(pairs: Pairing[_Item]) -> bool:
    """Whether every item that is still unmatched has a name."""
    return all(item.name for item in pairs.old + pairs.new)


def stem(name: str) -> str:
    return name.rstrip("0123456789_")


def _renumbered(old: Sequence[NamedItem], new: Sequence[NamedItem]) -> set[str]:
    """The stems of names such as `x_12` that a compiler has only numbered anew."""
    changed = {item.name for item in old} ^ {item.name for item in new}
    before, after = (bucket((stem(i.name), i) for i in side if i.name) for side in (old, new))
    stems = {stem(name) for name in changed if _NUMBERED.fullmatch(name)}
    return {s for s in stems if _signatures(before.get(s, ())) == _signatures(after.get(s, ()))}


def _signatures(items: Iterable[NamedItem]) -> Counter[Hashable]:
    return Counter(item.signature for item in items)


def pair_entry_points(old: Module, new: Module) -> Pairing[EntryPoint]:
    """Pair entry points of one stage by name, else by function, else if they are its only ones."""
    pairs = Pairing(dict.fromkeys(old.entry_points), dict.fromkeys(new.entry_points))
    pairs.by(lambda entry: (entry.model, entry.name))
    pairs.by(lambda entry: (entry.model, entry.function))
    pairs.by(lambda entry: entry.model, unique=True)
    return pairs
