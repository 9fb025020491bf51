"""The changed instructions of functions, sorted into altered, moved and one-sided ones."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from spvdiff.align.correspondence import NEW, OLD
from spvdiff.analysis.effects import PURE
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.lift.leaves import Leaves
from spvdiff.lift.local import LocalTrees, positions_near
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.opcodes import BRANCHES, MERGES, VARIABLES
from spvdiff.triage.edits.twins import find_twins

_Partners = tuple[Instruction, Instruction]

_STRUCTURE = BRANCHES | MERGES | {"OpLabel", "OpFunction", "OpFunctionEnd"}
_FARTHEST_MOVE = 200  # rows; a longer move is not looked into


class CodeChanges:
    """Sorts the changed `rows` of code, and leaves the rest in `other_rows`.

    A value that is code on one side and a declaration on the other is altered code.
    """

    def __init__(self, diff: ModuleDiff, rows: Sequence[Row], leaves: Sequence[Leaves]) -> None:
        self.diff = diff
        self._changed = {i for row in rows for i in row.sides}
        self._modules = diff.old, diff.new
        self._positions = [positions_near(module, self._changed) for module in self._modules]
        self.altered: list[_Partners] = []
        self.moved: list[_Partners] = []
        self.split: set[int] = set()  # the ids that the matcher gave to two unlike values
        for old, new in self._pairs(rows):
            if diff.moves.get(old) is new:
                if self._may_move(old, new):
                    self.moved.append((old, new))
            elif self._are_one_thing(old, new):
                self.altered.append((old, new))
            elif old.result:
                self.split.add(old.result)
        if self.split:
            self._take_stores()
        altered = {old.result for old, _ in self.altered}
        self.partners = {a: b for pair in self.altered + self.moved for a, b in (pair, pair[::-1])}
        unpaired = self._unpaired()
        twins = list(find_twins(self._modules, unpaired, self.altered, self._positions))
        self.altered += twins
        self.partners |= {a: b for pair in twins for a, b in (pair, pair[::-1])}
        self.own = [[i for i in side if i not in self.partners] for side in unpaired]
        symbols = (
            {old.result: old.result for old, _ in twins},
            {id_: -id_ for id_ in self.split} | {new.result: old.result for old, new in twins},
        )
        self.trees = [
            LocalTrees(
                leaves[side],
                self._positions[side],
                self.own[side],
                altered | {pair[side].result for pair in twins},
                symbols[side],
            )
            for side in (OLD, NEW)
        ]
        taken = self.partners.keys() | {*self.own[OLD], *self.own[NEW]}
        rest = (Row(None if a in taken else a, None if b in taken else b) for a, b, _ in rows)
        self.other_rows = [row for row in rest if row.old or row.new]

    @cached_property
    def row_numbers(self) -> dict[Instruction, int]:
        return {i: n for n, (old, new, _) in enumerate(self.diff.rows) for i in (old, new) if i}

    @cached_property
    def rows_kept_before(self) -> dict[Instruction, int]:
        """For each changed instruction, how many rows of unchanged code come before it."""
        counts: dict[Instruction, int] = {}
        count = 0
        for old, new, same in self.diff.rows:
            if not same or old in self._changed:
                counts |= {i: count for i in (old, new) if i}
            elif old and not old.form.is_debug:
                count += 1
        return counts

    def _unpaired(self) -> list[list[Instruction]]:
        """The code that only one side has, in the order of its module."""
        unpaired = self._changed - self.partners.keys()
        return [[i for i in side if i in unpaired] if unpaired else [] for side in self._positions]

    def _pairs(self, rows: Sequence[Row]) -> Iterator[_Partners]:
        """Pairs the instructions that have the same result, or else stand in the same row."""
        moves, moved = self.diff.moves, self.diff.moved
        results = {new.result: new for _, new, _ in rows if new and new.result}
        for old, beside, _ in rows:
            if not old:
                continue
            new = moves.get(old) or (results.pop(old.result, None) if old.result else beside)
            if not new or new not in self._changed or (new in moved and old not in moved):
                continue
            if old in self._positions[OLD] or new in self._positions[NEW]:
                yield old, new

    def _may_move(self, old: Instruction, new: Instruction) -> bool:
        """Whether two equal instructions can be one that moved. A branch must keep its block."""
        was, now = self._positions[OLD].get(old), self._positions[NEW].get(new)
        return old.form.name not in _STRUCTURE or bool(was and now and was.label == now.label)

    def _are_one_thing(self, old: Instruction, new: Instruction) -> bool:
        names = {old.form.name, new.form.name}
        if not old.result or not (old.form.has_type and new.form.has_type):
            is_alike = len(names) == 1 and len(old.ids) == len(new.ids)
            return is_alike or (not old.result and names.isdisjoint(_STRUCTURE))
        if names <= VARIABLES or names == {"OpFunction"} or names == {"OpFunctionParameter"}:
            return True
        if old.ids[0] == new.ids[0] and names.isdisjoint(VARIABLES | {"OpFunctionParameter"}):
            return True
        is_code = old in self._positions[OLD] and new in self._positions[NEW]
        users = (i for m in self._modules for i in m.uses.in_code.get(old.result, ()))
        is_reshaped = old.form.key != new.form.key
        return not is_code or not all(
            i not in self.diff.moved and (i in self._changed or (is_reshaped and _is_store(i)))
            for i in users
        )

    def _take_stores(self) -> None:
        """Counts an unchanged store as altered if one of its ids now stands for another thing."""
        for old, new, same in self.diff.rows:
            if same and old and new and _is_store(old) and not self.split.isdisjoint(old.ids):
                self.altered.append((old, new))
                self._changed.update((old, new))


def _is_store(instruction: Instruction) -> bool:
    return instruction.form.name == "OpStore"


def moved_code(changes: CodeChanges) -> list[Instruction]:
    """The new side's instructions that moved past something, without branches and labels."""
    in_one_row = {row[:2] for row in changes.diff.changed}
    pairs = (pair for pair in (*changes.moved, *changes.altered) if pair not in in_one_row)
    moved = [new for old, new in pairs if _has_moved(changes, old, new)]
    moved += _passed_by_labels(changes)
    return [i for i in dict.fromkeys(moved) if not labels_of(i) and i.form.name != "OpLabel"]


def _passed_by_labels(changes: CodeChanges) -> Iterator[Instruction]:
    """The instructions that changed blocks because a label moved past them.

    If much code went to another block, the rows show it as unchanged, and a label as moved.
    """
    labels = {new.result for _, new in changes.moved if new.form.name == "OpLabel"}
    if not labels:
        return
    before, after = (trees.positions for trees in changes.trees)
    for old, new, _ in changes.diff.rows:
        if old in before and new in after and old and new and not new.form.is_debug:
            blocks = {before[old].label, after[new].label}
            if len(blocks) > 1 and not labels.isdisjoint(blocks):
                yield new


def _has_moved(changes: CodeChanges, old: Instruction, new: Instruction) -> bool:
    """Whether an instruction changed blocks, or passed an effect whose order may matter."""
    trees, numbers = changes.trees[OLD], changes.row_numbers
    was, now = trees.positions.get(old), changes.trees[NEW].positions.get(new)
    if not was or not now or not was.label or numbers[old] == numbers[new]:
        return False
    if old.form.is_reorderable:
        return was.function.id != now.function.id
    effects, is_in_its_block = trees.effects(old), was.label == now.label
    if is_in_its_block and effects is PURE:
        return False
    first, last = sorted((numbers[old], numbers[new]))
    if last - first > _FARTHEST_MOVE:
        return True
    rows = changes.diff.rows[first + 1 : last]
    if not is_in_its_block and any(i.form.name == "OpLabel" for row in rows for i in row.sides):
        return True
    partners = {a: b for a, b, same in rows if same and a and b}
    partners |= {a: changes.partners[a] for a, _, _ in rows if a and a in changes.partners}
    passed = [
        other
        for other, partner in partners.items()
        if (there := trees.positions.get(other))
        and there.code is was.code
        and (numbers[other] < numbers[old]) != (numbers[partner] < numbers[new])
    ]
    is_reordered = effects.is_observable and any(trees.effects(i).is_observable for i in passed)
    return is_reordered or trees.conflicts(effects, passed)


def labels_of(instruction: Instruction) -> tuple[int, ...]:
    """The blocks that a branch or a merge names."""
    name = "" if instruction.form.unknown else instruction.form.name
    if name in MERGES or name == "OpBranch":
        return instruction.ids
    return instruction.ids[1:] if name in BRANCHES else ()
