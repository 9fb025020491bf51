"""Pairing each old item of an interface with the new item that it became.

Names, what the application sees and, without names, what the code does decide whether there is a
change. The matcher's ids are asked last, about items that have changed whatever the answer.
"""

from collections import Counter
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from itertools import product

from spvdiff.align import members
from spvdiff.align.by_key import Pairing, bucket, pair_in_order
from spvdiff.align.by_name import all_named, pair_by_names
from spvdiff.align.members import Member, pair_members
from spvdiff.interface.model.module import Item, ModuleInterface, integer
from spvdiff.interface.model.qualifiers import IDENTITIES
from spvdiff.interface.model.roles import Node, Reach, Role, similarity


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


# How much a difference of roles counts against a pair; the cheapest pairs are taken first. Staying
# is likelier than trading places, but in doubt a thing has moved if its place came or went.
_STAYING, _TRADING, _SHIFTING = 1.0, 2.0, 0.9
_CHANCE = 0.05  # the similarity that unrelated roles may have
_MOST_COMPARED = 10_000  # pairs in one group; beyond that, only equal roles and neighbours
_NEIGHBOURS = 4
# Operations followed from each use: at a glance, and at most. A large module gets fewer.
_GLANCE, _MOST_STEPS, _STEPS_BY_SIZE = 3, 100, 300_000

_Nodes = dict[Hashable, list[Node]]  # by place
_Roles = dict[Hashable, Role]
_Moves = dict[Hashable, Hashable]  # from each old place to its new one


def moved_by_use(
    old: ModuleInterface,
    new: ModuleInterface,
    before: Mapping[Item, Sequence[Node]],
    after: Mapping[Item, Sequence[Node]],
) -> list[tuple[Item, Item]]:
    """The old and new items that are one thing at two places. Each is given with its nodes."""
    moved: list[tuple[Item, Item]] = []
    others = bucket((item.likenesses[0], item) for item in after)
    for likeness, group in bucket((item.likenesses[0], item) for item in before).items():
        sides = group, others.get(likeness, [])
        if not sides[1] or all(item.name for side in sides for item in side):
            continue
        first, second = (bucket((_place(item), item) for item in side) for side in sides)
        if len(first) > 1 or len(second) > 1:
            old_nodes = {p: [n for item in own for n in before[item]] for p, own in first.items()}
            new_nodes = {p: [n for item in own for n in after[item]] for p, own in second.items()}
            for was, now in _moves_among(old, new, old_nodes, new_nodes).items():
                pairs = zip(first[was], second[now], strict=False)
                moved += (pair for pair in pairs if not all(item.name for item in pair))
    return moved


def _place(item: Item) -> Hashable:
    return item.address if item.place else item.id


def _moves_among(
    old: ModuleInterface, new: ModuleInterface, first: _Nodes, second: _Nodes
) -> _Moves:
    """Find the places between which a variable or member moved.

    A short look at the uses settles most. The rest are followed further, and lastly compared by the
    places of what they are used with.
    """
    before, after = _roles(old, first, Reach(_GLANCE)), _roles(new, second, Reach(_GLANCE))
    counts = Counter([*before.values(), *after.values()])
    settled = {p for p, role in before.items() if role == after.get(p) and counts[role] == 2}
    first, second = ({p: n for p, n in s.items() if p not in settled} for s in (first, second))
    size = max(len(side.module.instructions) for side in (old, new))
    steps = max(_GLANCE, min(_MOST_STEPS, _STEPS_BY_SIZE // size))
    for reach in (Reach(steps), Reach(steps, with_places=True)):
        if len({*first, *second}) > 1 and (
            moves := _moves(_roles(old, first, reach), _roles(new, second, reach))
        ):
            return moves
    return {}


def _roles(side: ModuleInterface, places: _Nodes, reach: Reach) -> _Roles:
    """The role of each place, which joins the roles of all the variables that are there."""
    return {
        place: frozenset().union(*(side.roles.of(node, reach) for node in nodes))
        for place, nodes in places.items()
    }


def _moves(old: _Roles, new: _Roles) -> _Moves:
    def cost(pair: tuple[Hashable, Hashable]) -> tuple[float, bool]:
        was, now = pair
        distance = _distance(old[was], new[now])
        if was == now:
            return distance * _STAYING, False
        return distance * (_TRADING if was in new and now in old else _SHIFTING), True

    staying = [(place, place) for place in old if place in new]
    settled = {place for place, _ in staying if old[place] == new[place]}
    first, second = ([p for p in side if side[p] and p not in settled] for side in (old, new))
    candidates = (
        pair for pair in _candidates(first, second, old, new) if old[pair[0]] & new[pair[1]]
    )
    chosen: _Moves = {}
    taken: set[Hashable] = set()
    for was, now in sorted([*staying, *candidates], key=cost):
        if was not in chosen and now not in taken:
            chosen[was] = now
            taken.add(now)
    return {was: now for was, now in chosen.items() if was != now}


def _candidates(
    first: Sequence[Hashable], second: Sequence[Hashable], old: _Roles, new: _Roles
) -> Iterator[tuple[Hashable, Hashable]]:
    if len(first) * len(second) <= _MOST_COMPARED:
        yield from product(first, second)
        return
    yield from pair_in_order(((old[p], p) for p in first), ((new[p], p) for p in second))
    for n, was in enumerate(first):
        yield from ((was, now) for now in second[max(n - _NEIGHBOURS, 0) : n + _NEIGHBOURS + 1])


def _distance(old: Role, new: Role) -> float:
    """How unlike two roles are, as odds. A few marks in common may be chance."""
    likeness = similarity(old, new)
    return (1 - likeness) / (likeness + _CHANCE)
