"""Pairing each old item of an interface with the new item that it became.

Names, what the application sees and, without names, what the code does decide whether there is a
change. The matcher's ids are asked last, about items that have changed whatever the answer.
"""

from collections.abc import Container, Mapping, Sequence

from spvdiff.align import members
from spvdiff.align.by_key import Pairing
from spvdiff.align.by_name import all_named, pair_by_names
from spvdiff.align.members import Member, pair_members
from spvdiff.interface.by_use import moved_by_use
from spvdiff.interface.module import Item, ModuleInterface, integer
from spvdiff.interface.qualifiers import IDENTITIES


def pair_items(
    old: Sequence[Item], new: Sequence[Item], sides: tuple[ModuleInterface, ModuleInterface]
) -> Pairing[Item]:
    pairs = pair_by_names(old, new)
    before, after = (
        {
            item: item.nodes
            for item in items
            if item.place and item.place.keys().isdisjoint(IDENTITIES)
        }
        for items in (pairs.old, pairs.new)
    )
    pairs.add(moved := moved_by_use(*sides, before, after))
    for _, item in moved:
        item.is_paired_by_use = True
    pairs.by(lambda item: item.signature)
    pairs.by(lambda item: (item.address, item.noun, item.shape))
    _drop_duplicates(pairs)
    movable = {item for item in pairs.old + pairs.new if item.place.keys().isdisjoint(IDENTITIES)}
    pairs.by(lambda item: (item.id, item.address))
    pairs.by(lambda item: item in movable and (item.id, item.noun, item.shape))
    pairs.by(lambda item: (item.address, item.noun))
    if not all_named(pairs):
        pairs.by(lambda item: item in movable and (item.id, item.noun))
        pairs.by(lambda item: item in movable and (item.noun, item.shape), unique=True)
        pairs.by(lambda item: item.address)
    return pairs


def pair_member_items(
    old: Sequence[Item],
    new: Sequence[Item],
    structs: Container[Item],
    known: Mapping[int, int] | None,
    moved: Sequence[tuple[Item, Item]],
) -> Pairing[Item]:
    """Pair the members of two structs.

    `known` is the diff's own map, for a struct that it pairs. The `moved` pairs override it.
    """
    if known is None:
        before, after = ([_member(item, item in structs) for item in side] for side in (old, new))
        known = pair_members(before, after, {})
    pairs = Pairing(old, new)
    pairs.add(moved)
    free = {*pairs.old, *pairs.new}
    pairs.add((old[i], new[j]) for j, i in known.items() if old[i] in free and new[j] in free)
    return pairs


def shift(old: Item, new: Item) -> int:
    return members.shift(_member(old, False), _member(new, False))


def _member(item: Item, is_struct: bool) -> Member:
    offset = integer(item.place.get("Offset"))
    address = item.address if item.place else None
    return Member(item.id, item.name, item.shape, address, offset, is_struct, item.signature)


def _drop_duplicates(pairs: Pairing[Item]) -> None:
    """Drop the unpaired items that only repeat a declaration that both sides have."""
    if pairs.old or pairs.new:
        kept = {
            new.signature
            for new, old in pairs.old_of.items()
            if new.signature == old.signature and (new.place or new.kind != "descriptor")
        }
        pairs.old = [item for item in pairs.old if item.signature not in kept]
        pairs.new = [item for item in pairs.new if item.signature not in kept]
