"""Static counts of what is in a module, without its debug information. They are not GPU time."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple


class Counts(NamedTuple):
    words: int
    classes: Counter[str]  # instructions, by the grammar's class
    opcodes: Counter[str]  # an extended instruction goes by its own name

    @property
    def instructions(self) -> int:
        return self.opcodes.total()


class Cost(NamedTuple):
    old: Counts
    new: Counts

    @property
    def growth(self) -> tuple[int, int]:
        """How much the module grew, in instructions and in words."""
        return self.new.instructions - self.old.instructions, self.new.words - self.old.words

    @property
    def moved(self) -> list[tuple[str, int]]:
        """The opcodes whose count changed, and by how much. The largest change comes first."""
        changes = self.new.opcodes.copy()
        changes.subtract(self.old.opcodes)
        moved = ((name, change) for name, change in changes.items() if change)
        return sorted(moved, key=lambda both: (-abs(both[1]), both[0]))


def total(several: Iterable[Counts]) -> Counts:
    words, classes, opcodes = 0, Counter[str](), Counter[str]()
    for counts in several:
        words += counts.words
        classes.update(counts.classes)
        opcodes.update(counts.opcodes)
    return Counts(words, classes, opcodes)


class TreeCost(NamedTuple):
    """The cost of the files that both trees have, and that differ in their bytes."""

    total: Cost
    files: int
    grew: list[tuple[str, Cost]]  # with their paths, the largest change first
    shrank: list[tuple[str, Cost]]


def tree_cost(files: Iterable[tuple[str, Cost | None]]) -> TreeCost:
    costs = [(path, cost) for path, cost in files if cost]
    sums = Cost(total(cost.old for _, cost in costs), total(cost.new for _, cost in costs))
    grew = [f for f in costs if f[1].growth > (0, 0)]
    grew.sort(key=lambda f: f[1].growth, reverse=True)
    shrank = sorted((f for f in costs if f[1].growth < (0, 0)), key=lambda f: f[1].growth)
    return TreeCost(sums, len(costs), grew, shrank)
