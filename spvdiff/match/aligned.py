"""Pairing the ids of aligned instructions. Each result and each operand is a vote."""

from collections import Counter
from collections.abc import Iterable
from itertools import compress
from operator import ne

from spvdiff.align.correspondence import NEW, OLD
from spvdiff.match import keys
from spvdiff.match.matching import Matching
from spvdiff.spirv.instruction import Instruction, operand_ids


def pair_aligned(
    matching: Matching,
    old: list[Instruction],
    new: list[Instruction],
    phis: tuple[list[int], list[int]],
) -> None:
    """Pair the ids of two aligned sequences by their votes.

    Where votes tie, a definition's comes first.
    """
    results = dict(zip([i.result for i in old], [i.result for i in new], strict=True))
    old_ids, new_ids = operand_ids(old), operand_ids(new)
    to_new, to_old = matching.to_new, matching.to_old

    def count_uses(chosen: Iterable[bool]) -> Counter[tuple[int, int]]:
        return Counter(compress(zip(old_ids, new_ids, strict=False), chosen))

    # A use that agrees with the definition, or with the map, changes nothing by itself.
    uses = count_uses(map(ne, map(results.get, old_ids), new_ids))
    others = [use for use in uses if use[NEW] != to_new.get(use[OLD])]
    old_disputed, new_disputed = ({use[side] for use in others} for side in (OLD, NEW))
    old_disputed.update(
        results.keys() & matching.old.functions.keys(), results.keys() & to_new.keys()
    )
    new_disputed.update(filter(matching.new.functions.__contains__, results.values()))
    pairs = [
        (a, b) for a, b in results.items() if a in old_disputed or b in new_disputed or b in to_old
    ]
    for a, _ in pairs:
        del results[a]
    agreeing = count_uses(map({a for a, _ in pairs}.__contains__, old_ids))
    disputed = {pair: agreeing[pair] + 1 for pair in pairs}
    old_ids.clear()
    new_ids.clear()
    if len(set(results.values())) == len(results):  # unless an id is defined twice
        matching.pair_all(results)
    votes = disputed | {use: uses[use] for use in others}
    ranked = sorted(votes, key=votes.__getitem__, reverse=True)
    # Phis are not aligned. Once their operands are paired, those say more than their uses.
    if old_phis := set(phis[OLD]):
        _pair_unmatched(matching, (pair for pair in ranked if pair[OLD] not in old_phis))
        matching.pair_unique(*phis, keys.paired_operands(matching))
    _pair_unmatched(matching, ranked)


def _pair_unmatched(matching: Matching, candidates: Iterable[tuple[int, int]]) -> None:
    for a, b in candidates:
        if (
            matching.are_unmatched(a, b)
            and a not in matching.old.functions
            and matching.may_pair(a, b)
        ):
            matching.pair(a, b)
