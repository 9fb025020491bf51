"""Voting: instructions that nearly match say which ids would have to pair for them to match.

A vote's unit is one instruction made equal. `%9 = OpFMul %f %3 %4` against `%9 = OpFMul %f %3 %7`
gives a whole vote to pairing 4 with 7. The pair that it would break up defends itself with every
instruction that is equal thanks to it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from operator import ne

from spvdiff.align.correspondence import NEW, OLD
from spvdiff.match import keys
from spvdiff.match.matching import Matching, corresponding_ids
from spvdiff.spirv.instruction import Instruction, operand_ids

_DEFINITION_WEIGHT = 1.1  # where a definition and one use disagree, the definition wins
_SAME_DEFINITION = 0.4  # for a result defined alike, but perhaps in another place
_HINT = 0.01  # shortens nothing, but shows two instructions as one that changed
_NAME_BONUS = 0.5  # beyond the line that a shared name saves


class Ballot:
    """The votes for pairs of ids, and what the existing pairs have lost."""

    def __init__(self, matching: Matching, *, hints: bool = True) -> None:
        self._hints = hints
        self._matching = matching
        self.votes: defaultdict[tuple[int, int], float] = defaultdict(float)
        self.lost_uses: Counter[int] = Counter()  # old operands in instructions that differ
        self.lost_definitions: set[int] = set()

    def count_as_lost(self, old: Sequence[Instruction]) -> None:
        self.lost_uses.update(operand_ids(old))
        self.lost_definitions.update([instruction.result for instruction in old])

    def vote(
        self, old: Instruction, new: Instruction, *, in_place: bool = True, weight: float = 1
    ) -> None:
        """Record the votes of two instructions that nearly match.

        `in_place` if the two stand at the same point of a sequence.
        """
        matching, votes = self._matching, self.votes
        slots = corresponding_ids(matching, old, new)
        results = (old.result, new.result) if in_place and old.result and new.result else None
        if results:
            slots.append(results)
        wrong = {slot for slot in slots if matching.to_new.get(slot[0]) != slot[1]}
        possible = {slot for slot in wrong if self._is_open(*slot)}
        if old.form.key != new.form.key or possible != wrong or len(slots) < len(old.ids):
            if self._hints:
                for slot in possible:
                    votes[slot] += _HINT
            return
        for slot in slots:
            share = weight / (len(wrong) if slot in wrong else len(wrong) + 1)
            votes[slot] += share * (_DEFINITION_WEIGHT if slot is results else 1)

    def elect(self, may_change: Callable[[int, int], bool]) -> None:
        """Make the pairs that gain more than they cost, the best first."""
        matching = self._matching
        weights = {
            (old, new): votes + self._affinity(old, new)
            for (old, new), votes in self.votes.items()
            if matching.to_new.get(old) != new
            and may_change(old, new)
            and not self._is_pinned(old, new)
        }
        ranked = sorted(weights, key=weights.__getitem__, reverse=True)
        # An id that loses its partner may find another: then less is lost.
        old_options = {old: weights[old, new] for old, new in reversed(ranked)}
        new_options = {new: weights[old, new] for old, new in reversed(ranked)}
        settled_old: set[int] = set()
        settled_new: set[int] = set()
        for old, new in ranked:
            if old in settled_old or new in settled_new:
                continue
            gain = weights[old, new]
            if (left := matching.to_new.get(old)) is not None:
                gain += new_options.get(left, 0) / 2 - self._strength(old, left)
            if (left := matching.to_old.get(new)) is not None:
                gain += old_options.get(left, 0) / 2 - self._strength(left, new)
            if gain > 0:
                matching.pair(old, new)
                settled_old.add(old)
                settled_new.add(new)

    def _is_open(self, old: int, new: int) -> bool:
        return not self._is_pinned(old, new) and self._matching.may_pair(old, new)

    def _is_pinned(self, old: int, new: int) -> bool:
        matching = self._matching
        return old in matching.pinned or matching.to_old.get(new) in matching.pinned

    def _strength(self, old: int, new: int) -> float:
        """What an existing pair is worth."""
        side = self._matching.old
        worth = side.uses[old] - self.lost_uses[old] + self.votes.get((old, new), 0)
        definition = side.definitions.get(old)
        if definition and not self._is_free(definition) and old not in self.lost_definitions:
            worth += _DEFINITION_WEIGHT
        return worth + self._affinity(old, new)

    def _affinity(self, old: int, new: int) -> float:
        """What a pair is worth by its own definition and annotations."""
        matching = self._matching
        worth = 0.0
        before, after = matching.old.definitions.get(old), matching.new.definitions.get(new)
        if before and after and matching.same_definition(before, after):
            worth += 1 if self._is_free(before) else _SAME_DEFINITION
        if old in matching.old.annotations and new in matching.new.annotations:
            codes = {i.form.hash for i in matching.new.annotations[new]}
            for annotation in matching.old.annotations[old]:
                if annotation.form.hash in codes:
                    worth += 1 + _NAME_BONUS if annotation.form.name == "OpName" else 1
        return worth

    def _is_free(self, old: Instruction) -> bool:
        return old.form.is_reorderable or old.result in self._matching.old.globals


def pair_aligned(
    matching: Matching,
    old: list[Instruction],
    new: list[Instruction],
    phis: tuple[list[int], list[int]],
) -> None:
    """Pair the ids of two aligned sequences. Each result and each operand is a vote.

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
        for a, b in ranked:
            if a not in old_phis:
                matching.pair_operands(a, b)
        matching.pair_unique(*phis, keys.paired_operands(matching))
    for a, b in ranked:
        matching.pair_operands(a, b)
