"""Using the freedom of block order to bring two versions of a function into line.

Blocks are linked by the results they share. With old blocks `A C B` and new blocks `AB C`, where
`AB` is `A` and `B` merged, the old ones are gathered into `A B C`; then the new ones follow them.
Read straight through, the two now differ only by a branch and a label.

Any order that keeps the entry block first is the same function, so a poor one hides nothing.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice, repeat

from spvdiff.spirv.module import Block, Function

_MOST_LINES_REVISITED = 5_000

BlockOrders = tuple[list[Block], list[Block]]  # old and new


def arrange(
    old: list[Block], new: list[Block], old_to_new: Mapping[int, int], new_to_old: Mapping[int, int]
) -> BlockOrders:
    if max(len(old), len(new)) < 3 or not old or not new:
        return old, new
    if len(old) == len(new) and all(map(_in_line, old, new, repeat(new_to_old))):
        return old, new
    old = _gather(old, new, old_to_new)
    return old, follow(old, new, new_to_old)


def is_worth_another_order(lines: int, arranged: BlockOrders, given: BlockOrders) -> bool:
    """Whether to try the structured order too: a few moved results can mislead `arrange`."""
    return 0 < lines <= _MOST_LINES_REVISITED and arranged != given


def layouts_with_helpers(
    caller: Function, helpers: Sequence[Function], most_before: int = 1
) -> list[list[Function]]:
    """Ways to list a function among the helpers that hold some of its code.

    It stands after fewer than `most_before` of them, or after all.
    """
    places = sorted({*range(min(len(helpers), most_before)), len(helpers)})
    return [[*helpers[:at], caller, *helpers[at:]] for at in places]


def follow(
    leaders: Sequence[Block], blocks: Sequence[Block], to_leader: Mapping[int, int]
) -> list[Block]:
    """Sort blocks by where their results are among the leaders."""
    keys = [(-1, 0.0)]
    for place in _places(leaders, blocks, to_leader)[1:]:
        keys.append(place or keys[-1])  # a block with no link stays behind the one before it
    return [blocks[n] for n in sorted(range(len(blocks)), key=keys.__getitem__)]


def counterparts(
    old: Sequence[Block],
    new: Sequence[Block],
    old_to_new: Mapping[int, int],
    new_to_old: Mapping[int, int],
) -> list[tuple[int, int]]:
    """The labels of blocks that each hold most of the other's results."""
    back = _places(old, new, new_to_old)
    return [
        (old[n].label, new[place[0]].label)
        for n, place in enumerate(_places(new, old, old_to_new))
        if place and (home := back[place[0]]) and home[0] == n
    ]


def _in_line(old: Block, new: Block, new_to_old: Mapping[int, int]) -> bool:
    """Whether two blocks correspond, judged only by the label and the first matched result."""
    if new_to_old.get(new.label) != old.label:
        return False
    for instruction in islice(new.instructions, 1, None):
        if instruction.result and (partner := new_to_old.get(instruction.result)):
            return any(i.result == partner for i in old.instructions)
    return True


def _gather(
    blocks: Sequence[Block], others: Sequence[Block], to_other: Mapping[int, int]
) -> list[Block]:
    """Move together the blocks that became one block on the other side."""
    first_bound_for: dict[int, int] = {}
    keys: list[tuple[int, float]] = []
    for n, place in enumerate(_places(others, blocks, to_other)):
        if place:
            keys.append((first_bound_for.setdefault(place[0], n), place[1] if n else -1.0))
        else:
            keys.append(keys[-1] if keys else (0, -1.0))
    return [blocks[n] for n in sorted(range(len(blocks)), key=keys.__getitem__)]


def _places(
    others: Sequence[Block], blocks: Sequence[Block], to_other: Mapping[int, int]
) -> list[tuple[int, float] | None]:
    """For each block, the other block with most of its results, and their mean place in that."""
    homes = {
        instruction.result: (n, at)
        for n, block in enumerate(others)
        for at, instruction in enumerate(block.instructions)
    }
    homes.pop(0, None)
    places: list[tuple[int, float] | None] = []
    for block in blocks:
        links = [home for i in block.instructions if (home := homes.get(to_other.get(i.result, 0)))]
        if not links:
            places.append(None)
            continue
        home_block = links[0][0]
        if home_block != links[-1][0]:
            home_block = Counter(n for n, _ in links).most_common(1)[0][0]
        inside = [at for n, at in links if n == home_block]
        places.append((home_block, sum(inside) / len(inside)))
    return places
