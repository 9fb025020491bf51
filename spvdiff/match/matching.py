"""The id map as it grows, with a journal so that a step can be taken back, and a limit on work."""

from collections.abc import Callable, Container, Hashable, Iterable
from itertools import repeat

from spvdiff.align import by_key
from spvdiff.align.sequences import Budget, common_runs, gaps, index_pairs
from spvdiff.match.kinship import are_related, changes_operation
from spvdiff.match.side import ModuleSide
from spvdiff.spirv.instruction import Identity, Instruction, identity

Key = Callable[[ModuleSide, int], Hashable | None]
_ALLOWANCE = 100_000  # for a pair of modules; a unit is about one instruction looked at closely


class Effort:
    """A limit on the thorough parts of matching, so that no input takes much longer than its size.

    It never counts time, so the same inputs give the same diff.
    """

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._left = _ALLOWANCE

    def spend(self, work: int) -> None:
        self._left -= work

    def is_left(self, work: int = 0) -> bool:
        """Whether this much work is still allowed.

        If false, the caller skips its step, so the diff may not be the smallest.
        """
        if work > self._left:
            self.budget.cut_short = True
        return work <= self._left


class Matching:
    """The pairs of ids that are known so far."""

    def __init__(self, old: ModuleSide, new: ModuleSide, budget: Budget) -> None:
        self.old = old
        self.new = new
        self.budget = budget
        self.effort = Effort(budget)
        self.to_new: dict[int, int] = {}
        self.to_old: dict[int, int] = {0: 0}  # "no result" is the same on both sides
        self.pinned: set[int] = set()  # old ids whose partner no vote can change
        # Until the last step, a result pairs only with one of the same operation. Otherwise an
        # instruction that was wrapped would be paired with its wrapper, which has taken its uses.
        self.keeps_operations = True
        self.version = 0  # grows with every change, also with one that is taken back
        self._changed: list[int] = []  # the journal: each old id that got another partner
        self._partners_before: list[int | None] = []

    def pair(self, old: int, new: int) -> None:
        """Pair two ids. Their earlier partners, if any, become unmatched."""
        # Whatever the evidence: an invalid module may define a function's id a second time.
        if old and new and (old in self.old.functions) == (new in self.new.functions):
            if new in self.to_old:
                self.set_partner(self.to_old[new], None)
            self.set_partner(old, new)

    def pair_operands(self, old: int, new: int) -> bool:
        """Pair two unmatched ids that may pair, unless they are functions. Says whether it did."""
        is_open = self.are_unmatched(old, new) and old not in self.old.functions
        if is_open and self.may_pair(old, new):
            self.pair(old, new)
            return True
        return False

    def pair_all(self, to_new: dict[int, int]) -> None:
        """Add many pairs at once. The ids must be unmatched and distinct, and not functions."""
        self.version += 1
        self._changed += to_new
        self._partners_before += repeat(None, len(to_new))
        self.to_new.update(to_new)
        self.to_old.update(zip(to_new.values(), to_new, strict=True))

    def set_partner(self, old: int, new: int | None) -> None:
        before = self.to_new.pop(old, None)
        self.version += 1
        self._changed.append(old)
        self._partners_before.append(before)
        if before is not None:
            del self.to_old[before]
        if new is not None:
            self.to_new[old] = new
            self.to_old[new] = old

    def mark(self) -> int:
        """A point to roll back to. It differs from an earlier one if anything changed since."""
        return len(self._changed)

    def changed_since(self, mark: int) -> set[int]:
        return set(self._changed[mark:])

    def last_changes(self, old_ids: Container[int]) -> dict[int, int]:
        """For those of the ids that ever had a partner, the mark before the latest change."""
        return {old: mark for mark, old in enumerate(self._changed) if old in old_ids}

    def differs_from(self, mark: int) -> bool:
        then = dict(self._undoing(mark))
        return any(self.to_new.get(old) != new for old, new in then.items())

    def roll_back(self, mark: int) -> None:
        for old, before in self._undoing(mark):
            self.set_partner(old, before)
        del self._changed[mark:], self._partners_before[mark:]

    def _undoing(self, mark: int) -> Iterable[tuple[int, int | None]]:
        return zip(self._changed[mark:][::-1], self._partners_before[mark:][::-1], strict=True)

    def are_unmatched(self, old: int, new: int) -> bool:
        return old not in self.to_new and new not in self.to_old

    def pair_unique(
        self,
        old_ids: Iterable[int],
        new_ids: Iterable[int],
        key: Key,
        *,
        among_unmatched: bool = True,
    ) -> None:
        """Pair the unmatched ids whose key no other has, on either side."""
        if among_unmatched:
            old_ids = [id_ for id_ in old_ids if id_ not in self.to_new]
            new_ids = [id_ for id_ in new_ids if id_ not in self.to_old]
            if not old_ids or not new_ids:
                return
        keyed = (
            [(key(side, id_), id_) for id_ in ids if id_]  # an invalid binary may define the id 0
            for side, ids in ((self.old, old_ids), (self.new, new_ids))
        )
        for old, new in by_key.pair_unique(*keyed):
            if self.are_unmatched(old, new):
                self.pair(old, new)

    def as_old(self, new: Instruction) -> Identity:
        """A new instruction's identity under the map. An unmatched id matches nothing old."""
        get = self.to_old.get
        ids = tuple([get(id_, -id_) for id_ in new.ids])
        return identity(new.form, get(new.result, -new.result), ids)

    def same_definition(self, old: Instruction, new: Instruction) -> bool:
        """Whether the two would be the same instruction if their results were paired."""
        return old.form.key == new.form.key and (
            identity(old.form, 0, old.ids)[2] == self.as_old(new)[2]
        )

    def may_pair(self, old_id: int, new_id: int) -> bool:
        if self.keeps_operations and changes_operation(self.old, old_id, self.new, new_id):
            return False
        return are_related(self.old, old_id, self.new, new_id)


def corresponding_ids(
    matching: Matching, old: Instruction, new: Instruction
) -> list[tuple[int, int]]:
    """Pair each id of an old instruction with the one that stands in its place in a new one."""
    if old.form.group_width and new.form.group_width == old.form.group_width:
        return _in_free_groups(matching, old, new)
    if len(old.ids) == len(new.ids):
        return list(zip(old.ids, new.ids, strict=True))
    # An operand came or went. Line up those that are paired or alike, then equally long gaps.
    before = [id_ if id_ in matching.to_new else matching.old.shape.get(id_) for id_ in old.ids]
    after = [matching.to_old.get(id_) or matching.new.shape.get(id_) for id_ in new.ids]
    runs = common_runs(before, after)
    places = index_pairs(runs)
    for left, right in gaps(runs, len(before), len(after)):
        if len(left) == len(right):
            places += zip(left, right, strict=True)
    return [(old.ids[i], new.ids[j]) for i, j in places]


def _in_free_groups(
    matching: Matching, old: Instruction, new: Instruction
) -> list[tuple[int, int]]:
    """Pair the operands that come in groups of free order, such as a phi's.

    Groups are matched by their last id. If one is left on each side, those pair too.
    """
    width = old.form.group_width
    before = {old.ids[n + width - 1]: old.ids[n : n + width] for n in range(1, len(old.ids), width)}
    pairs = [(old.ids[0], new.ids[0])]
    rest = []
    for n in range(1, len(new.ids), width):
        group = new.ids[n : n + width]
        if partner := before.pop(matching.to_old.get(group[-1], -1), None):
            pairs += zip(partner, group, strict=True)
        else:
            rest.append(group)
    if len(rest) == len(before) == 1:
        pairs += zip(*before.values(), rest[0], strict=True)
    return pairs
