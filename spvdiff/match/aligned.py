"""Pairing the ids of aligned instructions. Each result and each operand is a vote."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

from spvdiff.align.sides import NEW, OLD
from spvdiff.match import keys
from spvdiff.match.matching import Matching
from spvdiff.spirv.instruction import Instruction


def pair_aligned(
    matching: Matching,
    old: list[Instruction],
    new: list[Instruction],
    phis: tuple[list[int], list[int]],
) -> None:
    """Where votes tie, a definition's comes first."""
    results = dict(zip([i.result for i in old], [i.result for i in new], strict=True))
    old_ids, new_ids = (chain.from_iterable([i.ids for i in side]) for side in (old, new))
    to_new, to_old = matching.to_new, matching.to_old
    # A use that agrees with the definition, or with the map, changes nothing by itself.
    uses = Counter(zip(old_ids, new_ids, strict=False))
    others = [use for use in uses if results.get(use[OLD]) != use[NEW] != to_new.get(use[OLD])]
    old_disputed, new_disputed = ({use[side] for use in others} for side in (OLD, NEW))
    old_disputed.update(id_ for id_ in results if id_ in matching.old.functions or id_ in to_new)
    disputed = {}
    for a, b in list(results.items()):
        if a in old_disputed or b in new_disputed or b in to_old or b in matching.new.functions:
            disputed[a, results.pop(a)] = uses[a, b] + 1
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
