"""A limit on the thorough parts of matching, so that no input takes much longer than its size."""

from spvdiff.align.sequences import Budget

_ALLOWANCE = 100_000  # for a pair of modules; a unit is about one instruction looked at closely


class Effort:
    """An allowance of work. It never counts time, so the same inputs give the same diff."""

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
