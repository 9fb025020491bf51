"""Finding the variables and members without names that have moved, by how the code uses them.

When `{a, b, k}` becomes `{a, k}`, the declarations only say that the last member went. But the code
now does with the second what it did with the third, so that one moved.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import product

from spvdiff.align.by_key import bucket, pair_in_order
from spvdiff.interface.flow import Node
from spvdiff.interface.module import Item, ModuleInterface
from spvdiff.interface.roles import Role, similarity

# How much a difference of roles counts against a pair; the cheapest pairs are taken first. Staying
# is likelier than trading places, but in doubt a thing has moved if its place came or went.
_STAYING, _TRADING, _SHIFTING = 1.0, 2.0, 0.9
_CHANCE = 0.05
_MOST_COMPARED = 10_000  # pairs in one group; beyond that, only equal roles and neighbours
_NEIGHBOURS = 4

_Roles = dict[Hashable, Role]  # by place
_Moves = dict[Hashable, Hashable]  # from each old place to its new one


def moved_by_use(
    old: ModuleInterface,
    new: ModuleInterface,
    before: Mapping[Item, Node],
    after: Mapping[Item, Node],
) -> list[tuple[Item, Item]]:
    """The old and new items that are one thing at two places. Each is given with its node."""
    found: list[tuple[Item, Item]] = []
    others = bucket((item.likenesses[0], item) for item in after)
    for likeness, group in bucket((item.likenesses[0], item) for item in before).items():
        sides = group, others.get(likeness, [])
        if not sides[1] or all(item.name for side in sides for item in side):
            continue
        first, second = (bucket((_place(item), item) for item in side) for side in sides)
        if len(first) == len(second) == 1:
            continue
        for with_places in (False, True):
            roles = _roles(old, first, before, with_places), _roles(new, second, after, with_places)
            if moves := _moves(*roles):
                pairs = (zip(first[a], second[b], strict=False) for a, b in moves.items())
                found += (pair for some in pairs for pair in some if not all(i.name for i in pair))
                break
    return found


def _place(item: Item) -> Hashable:
    return item.address if item.place else item.id


def _roles(
    side: ModuleInterface,
    places: dict[Hashable, list[Item]],
    nodes: Mapping[Item, Node],
    with_places: bool,
) -> _Roles:
    """Variables at one place are one thing to the application, so they have one role."""
    return {
        place: frozenset().union(*(side.roles.of(nodes[i], with_places=with_places) for i in items))
        for place, items in places.items()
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
    """The odds against two roles being one. A few marks in common may be chance."""
    likeness = similarity(old, new)
    return (1 - likeness) / (likeness + _CHANCE)
