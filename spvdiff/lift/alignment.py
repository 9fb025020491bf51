"""Lining up two lists of statements, by the rows that they stand for and then by their trees."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from spvdiff.align.sequences import align_in_levels, index_pairs
from spvdiff.compare.rows import Row
from spvdiff.lift.nodes import Statement
from spvdiff.spirv.instruction import Instruction


class StatementRow(NamedTuple):
    """A statement that is on one side, or on both: then either the same or changed."""

    old: Statement | None
    new: Statement | None
    same: bool = False

    @property
    def sides(self) -> list[Statement]:
        return [side for side in (self.old, self.new) if side]

    @property
    def hides_a_change(self) -> bool:
        """Whether the trees are equal, though their instructions are not."""
        old, new, same = self
        return bool(same and old and new and old.signature != new.signature)


class _Keys(NamedTuple):
    """What statements are lined up by, from the surest to the weakest."""

    unchanged: Hashable
    equal: Hashable  # though made of other rows
    tree: Hashable
    anchor: Hashable
    value: Hashable
    target: Hashable


class Aligner:
    """Lines up statements. `rows` say which instructions of the two sides are paired."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._as_old = {new: old for old, new, _ in rows if old and new}

    def align(self, old: Sequence[Statement], new: Sequence[Statement]) -> list[StatementRow]:
        trees: dict[Hashable, int] = {}

        def keys(statement: Statement, anchor: Hashable) -> _Keys:
            tree = trees.setdefault(statement.key, len(trees))
            equal = anchor if statement.kind == "close" else (tree, statement.signature)
            unchanged = tree, statement.signature, anchor
            target, value = statement.target or statement, statement.value or statement
            return _Keys(unchanged, equal, tree, anchor, value, target)

        before = [keys(statement, statement.anchor) for statement in old]
        after = [keys(statement, self._in_old_terms(statement.anchor)) for statement in new]
        levels = [
            ([k[n] for k in before], [k[n] for k in after]) for n in range(len(_Keys._fields))
        ]
        rows: list[StatementRow] = []
        done = 0, 0
        for i, j in [*sorted(index_pairs(align_in_levels(levels))), (len(old), len(new))]:
            rows += (StatementRow(statement, None) for statement in old[done[0] : i])
            rows += (StatementRow(None, statement) for statement in new[done[1] : j])
            if i < len(old):
                rows.append(StatementRow(old[i], new[j], before[i].tree == after[j].tree))
            done = i + 1, j + 1
        return rows

    def _in_old_terms(self, anchor: Hashable) -> Hashable:
        if isinstance(anchor, tuple):
            return tuple(map(self._in_old_terms, anchor))
        return self._as_old.get(anchor, anchor) if isinstance(anchor, Instruction) else anchor
