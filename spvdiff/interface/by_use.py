"""Finding the variables and members without names that have moved, by how the code uses them.

When `{a, b, k}` becomes `{a, k}`, the declarations only say that the last member went. But the code
now does with the second what it did with the third, so that one moved.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import product

from spvdiff.align.by_key import bucket, pair_in_order
from spvdiff.interface.flow import Node
from spvdiff.interface.module import Item, ModuleInterface
from spvdiff.interface.roles import Reach, Role, similarity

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
    found: list[tuple[Item, Item]] = []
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
                found += (pair for pair in pairs if not all(item.name for item in pair))
    return found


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
