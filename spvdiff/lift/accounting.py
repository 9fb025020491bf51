"""Checking that the statements account for every changed row.

Each must belong to a changed statement, or to a fold whose cause is checked. Any other is left
over, to be shown as an instruction.
"""

from collections.abc import Iterable, Sequence
from enum import Enum, auto

from spvdiff.base.graphs import preorder
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.lift.alignment import StatementRow
from spvdiff.lift.leaves import Leaves
from spvdiff.spirv.annotations import is_annotation
from spvdiff.spirv.instruction import Instruction, operand_ids


class Fold(Enum):
    """Why a changed row needs no statement."""

    SUPPORT = auto()  # a type, constant or import that only serves changed statements
    # It is in a statement that both sides have, in the same order among the others. Inlining keeps
    # to the effects, so it was only moved, shared or repeated as far as those allow.
    REARRANGED = auto()
    DEBUG = auto()


class Ledger:
    """Records which kind of statement each instruction is in."""

    def __init__(self, diff: ModuleDiff, leaves: Sequence[Leaves]) -> None:
        self._diff = diff
        self._leaves = leaves
        self.shown: set[Instruction] = set()  # in a changed statement
        self.unchanged: set[Instruction] = set()  # in a statement that is the same, or in nesting
        self.implied: set[Instruction] = set()  # in a declaration that goes without saying
        self._lost: set[Instruction] = set()  # in a statement whose tree hides that it changed

    def record(self, rows: Iterable[StatementRow]) -> None:
        for row in rows:
            instructions = (i for statement in row.sides for i in statement.instructions)
            if row.hides_a_change:
                self._lost.update(instructions)
            elif row.same:
                self.unchanged.update(instructions)
            else:
                self.shown.update(instructions)

    def classify(self, rows: Sequence[Row]) -> tuple[dict[Fold, list[Row]], list[Row], list[Row]]:
        """The folded rows, those that no statement has, and those that no statement can show."""
        diff = self._diff
        misplaced = {i for broken in diff.broken_rules for i in broken.instructions}
        misplaced.update(
            i for pair in diff.moves.items() if not misplaced.isdisjoint(pair) for i in pair
        )
        changed = {i for row in rows for i in row.sides}
        users = self.shown | self.implied | (changed & (self.unchanged | self._lost))
        served = [_served(leaves, users) for leaves in self._leaves]
        folds: dict[Fold, list[Row]] = {fold: [] for fold in Fold}
        missing, lost = [], []
        for row in rows:
            sides = set(row.sides)
            is_known = all(i in self.shown or i in self.unchanged for i in sides)
            if not misplaced.isdisjoint(sides) or not self._lost.isdisjoint(sides - self.shown):
                lost.append(row)
            elif is_known and not self.shown.isdisjoint(sides):
                continue
            elif row in diff.debug:
                folds[Fold.DEBUG].append(row)
            elif is_known:
                is_list = row.sides[0].form.name == "OpEntryPoint"
                folds[Fold.SUPPORT if is_list else Fold.REARRANGED].append(row)
            elif self.implied.issuperset(sides) or self._only_serves(row, served):
                folds[Fold.SUPPORT].append(row)
            else:
                missing.append(row)
        return folds, missing, lost

    def _only_serves(self, row: Row, served: list[set[int]]) -> bool:
        """Whether the row is a declaration that the statements which use it already show."""
        first = row.sides[0]
        id_ = first.ids[0] if is_annotation(first.form) and first.ids else first.result
        sides = [
            (leaves, ids) for leaves, ids, i in zip(self._leaves, served, row, strict=False) if i
        ]
        if not all(
            id_ in ids and (leaves.is_inlined(id_) or first.form.name == "OpExtInstImport")
            for leaves, ids in sides
        ):
            return False
        keys = [
            side.expression(id_).node.key
            for side in self._leaves
            if id_ in side.module.declarations
        ]
        return len(set(keys)) == len(keys) > 0


def _served(leaves: Leaves, users: set[Instruction]) -> set[int]:
    """The types, constants and imports that these instructions are made of, on one side."""

    def parts(id_: int) -> Sequence[int]:
        return leaves.module.declarations[id_].ids if leaves.is_inlined(id_) else ()

    own = [i for i in leaves.module.instructions if i in users and not is_annotation(i.form)]
    return set(preorder(list(operand_ids(own)), parts))
