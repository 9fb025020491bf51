"""Pairing the ids inside two functions that correspond.

An attempt aligns the instructions by their tokens, and every aligned one votes for its result and
operands. After that, only what still differs under the map votes again, for as long as the diff
gets shorter. A second, slower attempt is made only if the first is far from the lower bound.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from spvdiff.align.blocks import counterparts
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.align.sequences import Run, align_in_levels, common_runs
from spvdiff.match import keys
from spvdiff.match.ballot import Ballot, pair_aligned
from spvdiff.match.blocks import pair_blocks
from spvdiff.match.declarations import descend, pair_equal_definitions
from spvdiff.match.keys import Tokens, compacted, opcode_tokens, plain_tokens
from spvdiff.match.matching import Matching
from spvdiff.match.residual import (
    FunctionSide,
    InstructionPair,
    Labels,
    Residual,
    look_alikes,
    residual,
    vote,
)
from spvdiff.spirv.instruction import Instruction, operand_ids

_MOST_ROUNDS = 8
_SOLID_RUN = 4
_MOST_LEFTOVER_ROUNDS = 4
_MOST_VOTERS = 40_000  # differing instructions that one refine may look at, over all its rounds
_SAME_CONTENT = 1.0  # the vote of two blocks that hold the same results, for their labels
_REWRITTEN = 0.75  # the share of a very long function that differs when it is another function
_FEW_LINES = 4  # an edit that a plain alignment is likely to get right
_LENGTH_PER_LINE = 1_000  # another attempt must stand to gain a line for this many instructions


class Body:
    """Matches the insides of one pair of functions."""

    def __init__(
        self, matching: Matching, old: FunctionSide, new: FunctionSide, labels: Labels
    ) -> None:
        self._matching = matching
        self._labels = labels
        self._lower_bound = 0  # the least cost there can be, unless a value is spelled another way
        self.old = old
        self.new = new
        self.residual = Residual(0, [], [], [], ([], []), [])
        self.refined_at = 0  # a mark of the map
        self._voters: list[InstructionPair] = []
        self._voters_found_at: tuple[Residual, int] | None = None  # with the map's version

    def match(self) -> None:
        matching, old, new = self._matching, self.old, self.new
        keys.pair_by_own_names(matching, old.variables, new.variables)
        if old.entry and new.entry:
            matching.pair(old.entry, new.entry)
            matching.pinned.add(old.entry)
        before = compacted(plain_tokens(old.sequence, self._labels[OLD]))
        after = compacted(plain_tokens(new.sequence, self._labels[NEW]))
        distance = 0 if before == after else _bag_distance(before, after)
        self._lower_bound = distance + abs(len(old.reorderable) - len(new.reorderable))
        start = matching.mark()
        if distance <= _FEW_LINES or not matching.effort.is_left():
            self._attempt([common_runs(before, after, budget=matching.budget)])
        else:
            self._attempt(self._weighted_alignments(before, after))
        if not self._can_vote and self.residual.cost > _REWRITTEN * (len(before) + len(after)):
            matching.roll_back(start)  # what matched did so by chance, and would only be noise
            self.refined_at = start
            return
        # The variables are paired now, and can tell look-alike statements apart.
        possible_gain = (self.residual.cost - self._lower_bound) * _LENGTH_PER_LINE
        if possible_gain > len(before) and self._can_vote and matching.effort.is_left():
            best, mark = self.residual, matching.mark()
            for id_ in old.locals.difference(old.variables, matching.pinned):
                matching.set_partner(id_, None)
            self._attempt(self._weighted_alignments(before, after))
            if self.residual.cost >= best.cost:
                matching.roll_back(mark)
                self.residual = best
        self.pair_debug_instructions()
        self.refined_at = matching.mark()

    def refine(self) -> None:
        """Vote and align again, for as long as the diff gets shorter."""
        matching = self._matching
        self.residual = residual(matching, self.old, self.new)
        voters = level_rounds = 0
        for _ in range(_MOST_ROUNDS):
            voters += self.residual.cost
            if self.residual.cost <= min(self._lower_bound, _FEW_LINES) or not self.residual.lost:
                break
            if voters > _MOST_VOTERS or not matching.effort.is_left():
                matching.budget.cut_short = True
                break
            matching.effort.spend(self.residual.cost)
            before = self.residual.cost
            if not self._improve():
                break
            # A block's results may have to be paired for one round before its label can follow.
            if self.residual.cost == before:
                level_rounds += 1
            if level_rounds > 1:
                break
        self.refined_at = matching.mark()

    def vote(self, ballot: Ballot) -> None:
        if self._can_vote and self.residual.lost:
            vote(ballot, self._matching, self.residual, self._look_alikes())

    def vote_on_debug_instructions(self, ballot: Ballot) -> None:
        """Let debug instructions vote, but only on debug ids, such as which scope is which."""
        matching = self._matching
        for old, new in _debug_pairs(matching, self.old, self.new, self.residual):
            if not old.form.is_line and not matching.same_definition(old, new):
                ballot.count_as_lost([old])
                ballot.vote(old, new, in_place=False)

    def pair_blocks(self) -> None:
        """Let the control-flow graph overrule the votes on labels."""
        matching = self._matching
        differing = chain(self.residual.lost, *(new for _, new in self.residual.gaps))
        if self._can_vote and any(i.form.category == "Control-Flow" for i in differing):
            mark = matching.mark()
            pair_blocks(matching, self.old, self.new)
            if matching.differs_from(mark):
                self.refine()

    def restore_unchanged(self) -> None:
        """Give an unchanged instruction its id back, even if another has taken its uses."""
        matching = self._matching

        def is_unchanged(old: Instruction | None, new: Instruction | None) -> bool:
            return bool(old and new and matching.same_definition(old, new))

        if not self._can_vote:
            return
        mark = matching.mark()
        for gap in self.residual.gaps:
            for old, new in look_alikes(matching, *gap, self._labels):
                a, b = old.result, new.result
                rival_new = matching.new.definitions.get(matching.to_new.get(a, 0))
                rival_old = matching.old.definitions.get(matching.to_old.get(b, 0))
                if (
                    old.form.has_type
                    and is_unchanged(old, new)
                    and not (is_unchanged(old, rival_new) or is_unchanged(rival_old, new))
                    and matching.pinned.isdisjoint((a, matching.to_old.get(b)))
                ):
                    matching.pair(a, b)
                    matching.pinned.add(a)
        if matching.mark() > mark:
            self.refine()

    def solid_results(self) -> set[int]:
        """The old results in stretches of equal code that are too long to be chance."""
        code = self.residual.sequences[OLD]
        runs = (run for run in self.residual.runs if run.length >= _SOLID_RUN)
        return {i.result for at, _, length in runs for i in code[at : at + length]}

    def pair_leftovers(self) -> None:
        """Pair what shortens nothing, but reads better as one instruction that changed."""
        matching = self._matching
        for _ in range(_MOST_LEFTOVER_ROUNDS):
            if all(not i.result or i.result in matching.to_new for i in self.residual.lost):
                break
            mark = matching.mark()
            keys.pair_namesakes(matching, self.old.locals, self.new.locals)
            ballot = Ballot(matching, hints=True)
            self.vote(ballot)
            ballot.elect(lambda a, b: matching.are_unmatched(a, b) and self._may_change(a, b))
            if matching.mark() == mark or not matching.effort.is_left():
                break
            matching.effort.spend(self.residual.cost)
            self.residual = residual(matching, self.old, self.new)

    def _look_alikes(self) -> list[InstructionPair]:
        """The pairs of like instructions in the gaps. They are kept while nothing changes."""
        matching, found_at = self._matching, self._voters_found_at
        if not found_at or found_at[0] is not self.residual or found_at[1] != matching.version:
            self._voters_found_at = self.residual, matching.version
            self._voters = [
                pair
                for gap in self.residual.gaps
                for pair in look_alikes(matching, *gap, self._labels)
            ]
        return self._voters

    @property
    def _can_vote(self) -> bool:
        return self.residual.cost <= _MOST_VOTERS

    def pair_debug_instructions(self) -> None:
        matching = self._matching
        for old, new in _debug_pairs(matching, self.old, self.new, self.residual):
            if matching.to_new.get(old.result) != new.result:
                matching.pair(old.result, new.result)
            for a, b in zip(old.ids, new.ids, strict=False):
                if matching.are_unmatched(a, b) and matching.may_pair(a, b):
                    matching.pair(a, b)

    def _weighted_alignments(self, old_tokens: Tokens, new_tokens: Tokens) -> Iterable[list[Run]]:
        from spvdiff.match.weighted_alignment import Code, align_by_context  # not for small edits

        to_new = self._matching.to_new
        paired = [id_ for id_ in self.old.variables if id_ in to_new]
        old = Code(self.old.sequence, old_tokens, {id_: id_ for id_ in paired})
        new = Code(self.new.sequence, new_tokens, {to_new[id_]: id_ for id_ in paired})
        return align_by_context(old, new, self._matching.effort)

    def _attempt(self, alignments: Iterable[list[Run]]) -> None:
        matching, old, new = self._matching, self.old, self.new
        for runs in filter(None, alignments):
            pair_aligned(
                matching,
                [i for at, _, length in runs for i in old.sequence[at : at + length]],
                [i for _, at, length in runs for i in new.sequence[at : at + length]],
                (old.phis, new.phis),
            )
        if old.reorderable:
            descend(matching, [i.result for i in old.reorderable])
            pair_equal_definitions(matching, old.reorderable, new.reorderable)
        self.refine()

    def _improve(self) -> bool:
        """One round of voting. Says whether it changed the map; if it did harm, it is undone."""
        matching, before = self._matching, self.residual
        mark = matching.mark()
        self._release_idle_pairs()
        released = matching.mark()
        ballot = Ballot(matching, hints=False)
        self.vote(ballot)
        if any(i.form.name == "OpLabel" for i in before.lost):
            for labels in counterparts(
                self.old.blocks, self.new.blocks, matching.to_new, matching.to_old
            ):
                ballot.votes[labels] += _SAME_CONTENT
        ballot.elect(self._may_change)
        pair_equal_definitions(matching, self.old.reorderable, self.new.reorderable)
        if matching.mark() > released and matching.differs_from(mark):
            after = residual(matching, self.old, self.new)
            if after.cost <= before.cost:
                self.residual = after
                return True
        matching.roll_back(mark)
        return False

    def _release_idle_pairs(self) -> None:
        """Undo the pairs that make no instruction equal, since they may block better ones."""
        matching, side = self._matching, self._matching.old
        lost_uses = Counter(operand_ids(self.residual.lost))
        for id_ in (i.result for i in self.residual.lost):
            is_own = id_ in self.old.locals and id_ not in matching.pinned
            may_go = is_own and id_ in matching.to_new and id_ not in side.annotations
            if may_go and lost_uses[id_] >= side.uses[id_]:
                matching.set_partner(id_, None)

    def _may_change(self, old: int, new: int) -> bool:
        """Whether this function's votes may pair the two ids.

        One function's votes may pair unmatched globals, but not take a global's partner.
        """
        if old in self.old.locals and new in self.new.locals:
            return True
        return self._matching.are_unmatched(old, new) and old not in self._matching.old.functions


def _bag_distance(old: Tokens, new: Tokens) -> int:
    """How many tokens have no equal on the other side, wherever they stand."""
    counts = Counter(old)
    counts.subtract(Counter(new))
    return sum(map(abs, counts.values()))


def _debug_pairs(
    matching: Matching, old: FunctionSide, new: FunctionSide, rest: Residual
) -> Iterator[InstructionPair]:
    """Pair the debug instructions that stand before the same code.

    They have no say in how code is aligned. Otherwise, in repeated code, a line number that now
    belongs to the next statement would pull every statement one place along.
    """
    if not old.debug or not new.debug:
        return
    partners = dict(rest.equal())
    for gone, come in rest.gaps:
        if gone and come and gone[0].form.name == come[0].form.name:
            partners[gone[0]] = come[0]
    for code, before in old.debug.items():
        paired = matching.new.definitions.get(matching.to_new.get(code.result, 0))
        partner = paired or partners.get(code)
        if partner and (after := new.debug.get(partner)):
            if len(before) == len(after) == 1 and before[0].form.key == after[0].form.key:
                yield before[0], after[0]
                continue
            exact = (
                [hash((i.form.hash, *i.ids)) for i in before],
                plain_tokens(after, matching.to_old),
            )
            levels = [exact, (opcode_tokens(before), opcode_tokens(after))]
            for i, j, length in align_in_levels(levels, matching.budget):
                yield from zip(before[i : i + length], after[j : j + length], strict=True)
