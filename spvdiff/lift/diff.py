"""The statements of both sides, lined up by the rows that they stand for.

Truth does not rest on the lifter. Each changed row must belong to a changed statement, or to a fold
whose condition is checked here. Any other is left over, to be shown as an instruction.
"""

from collections.abc import Hashable, Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from spvdiff.align.sequences import align_in_levels, index_pairs
from spvdiff.base.graphs import preorder
from spvdiff.compare.causes import Cause
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.lift.declarations import Declarations
from spvdiff.lift.module import ModuleLifter
from spvdiff.lift.plan import Decisions
from spvdiff.lift.reach import within_reach
from spvdiff.lift.statement import Statement, set_depths
from spvdiff.lift.vocabulary import Vocabulary
from spvdiff.spirv.annotations import is_annotation
from spvdiff.spirv.instruction import Instruction, operand_ids


class Fold(Enum):
    """Why a changed row needs no statement."""

    SUPPORT = "types, constants and imports that only serve changed statements"
    REARRANGED = "instructions that were only moved, shared or repeated, and block boundaries"
    DEBUG = "debug instructions"


class StatementRow(NamedTuple):
    old: Statement | None
    new: Statement | None
    same: bool = False

    @property
    def sides(self) -> list[Statement]:
        return [side for side in (self.old, self.new) if side]


class StatementDiff:
    """`context` is how many unchanged statements may be asked for around a change; None for all."""

    def __init__(self, diff: ModuleDiff, *, context: int | None, raw_id: bool = False) -> None:
        self._diff = diff
        self.lifter = ModuleLifter(diff.space, raw_id=raw_id)
        self._rows = [
            row
            for row in diff.changed
            if diff.causes.get(row) in (None, Cause.DEPENDENCY) and not diff.source_change(row)
        ]
        self._changed = {i for row in self._rows for i in row.sides}
        self._edited = {old.result for old, new, _ in self._rows if old and new} - {0}
        self._as_old = {new: old for old, new, _ in diff.rows if old and new}
        self._shown: set[Instruction] = set()  # in a changed statement
        self._accounted: set[Instruction] = set()  # in a statement that is the same, or silent
        self._lost: set[Instruction] = set()  # in one that reads the same, but is not
        self._support: set[Instruction] = set()
        self.functions: dict[int, list[StatementRow]] = {}
        self.folds: dict[Fold, list[Row]] = {fold: [] for fold in Fold}
        self.left_over: list[Row] = []
        for id_, wanted in within_reach(diff, self._changed, context):
            self.functions[id_] = self._function(id_, wanted)
        self.declarations = self._declarations(is_whole=context is None)
        self._account()

    def _function(self, id_: int, wanted: set[Instruction] | None) -> list[StatementRow]:
        lifter = self.lifter.function(id_, wanted)
        unfolded: set[Instruction] = set()
        explicit: set[Instruction] = set()
        # Where two statements read alike but differ, idioms are given up, and then pretty forms.
        for plainer in (unfolded, explicit, set()):
            versions = iter(lifter.lift(Decisions(unfolded | explicit, explicit, self._edited)))
            lifted = [next(versions) if id_ in by_id else None for by_id in self.lifter.functions]
            rows = self._align(*(side.statements if side else [] for side in lifted))
            alike = {i for row in rows if _hides(row) for s in row.sides for i in s.instructions}
            if alike.isdisjoint(self._changed):
                break
            plainer |= alike & self._changed
        self._accounted.update(i for side in lifted if side for i in side.silent)
        self._note(rows)
        return rows

    def _declarations(self, *, is_whole: bool) -> list[StatementRow]:
        diff = self._diff
        outside = {*diff.old.globals, *diff.new.globals}
        if not is_whole and outside.isdisjoint(self._changed):
            return []
        folded = {i for row in diff.caused_by(Cause.MEMBER_MOVE) for i in row.sides}
        declared = (Declarations(words, folded).statements() for words in self.lifter.words)
        groups = [{group[0].anchor: group for group in side} for side in declared]
        rows: list[StatementRow] = []
        for old, new, _ in diff.rows:
            if old in groups[0] or new in groups[1]:
                sides = groups[0].get(old, []), groups[1].get(new, [])
                for statements in sides:
                    set_depths(statements)
                if not self._is_implied(sides):
                    rows += self._align(*sides)
        self._note(rows)
        return rows

    def _is_implied(self, sides: tuple[list[Statement], list[Statement]]) -> bool:
        """A built-in, such as `gl_FragCoord`, comes and goes with the code that names it."""
        match sides:
            case ([only], []) | ([], [only]):
                words, variable = self.lifter.words[bool(sides[1])], only.instructions[0]
                decorations = [name for name, _ in words.decorations.get(variable.result, ())]
                is_used = any(variable.result in i.ids for i in self._shown)
                if (
                    decorations == ["BuiltIn"]
                    and is_used
                    and words.names[variable.result].startswith("gl_")
                    and "listed" not in only.text
                ):
                    self._support.update(only.instructions)
                    return True
        return False

    def _align(self, old: Sequence[Statement], new: Sequence[Statement]) -> list[StatementRow]:
        before = [_keys(statement, statement.anchor) for statement in old]
        after = [_keys(statement, self._in_old_terms(statement.anchor)) for statement in new]
        levels = [
            ([k[n] for k in before], [k[n] for k in after]) for n in range(len(_Keys._fields))
        ]
        pairs = sorted(index_pairs(align_in_levels(levels)))
        rows: list[StatementRow] = []
        done = 0, 0
        for i, j in [*pairs, (len(old), len(new))]:
            rows += (StatementRow(statement, None) for statement in old[done[0] : i])
            rows += (StatementRow(None, statement) for statement in new[done[1] : j])
            if i < len(old):
                rows.append(StatementRow(old[i], new[j], before[i].text == after[j].text))
            done = i + 1, j + 1
        return rows

    def _in_old_terms(self, anchor: Hashable) -> Hashable:
        if isinstance(anchor, tuple):
            return tuple(map(self._in_old_terms, anchor))
        return self._as_old.get(anchor, anchor) if isinstance(anchor, Instruction) else anchor

    def _note(self, rows: Iterable[StatementRow]) -> None:
        for row in rows:
            found = self._lost if _hides(row) else self._accounted if row.same else self._shown
            found.update(i for statement in row.sides for i in statement.instructions)

    def _account(self) -> None:
        diff = self._diff
        misplaced = {i for broken in diff.broken_rules for i in broken.instructions}
        misplaced.update(
            i for pair in diff.moves.items() if not misplaced.isdisjoint(pair) for i in pair
        )
        served = self._served()
        for row in self._rows:
            sides = set(row.sides)
            is_known = all(i in self._shown or i in self._accounted for i in sides)
            if not misplaced.isdisjoint(sides) or not self._lost.isdisjoint(sides - self._shown):
                self.left_over.append(row)
            elif is_known and not self._shown.isdisjoint(sides):
                continue
            elif row in diff.debug:
                self.folds[Fold.DEBUG].append(row)
            elif is_known:
                is_list = row.sides[0].form.name == "OpEntryPoint"
                self.folds[Fold.SUPPORT if is_list else Fold.REARRANGED].append(row)
            elif self._support.issuperset(sides) or self._only_serves(row, served):
                self.folds[Fold.SUPPORT].append(row)
            elif not self._declare(row):
                self.left_over.append(row)

    def _served(self) -> list[set[int]]:
        """On each side, the types, constants and imports that changed code is made of."""
        served = []
        for words in self.lifter.words:

            def parts(id_: int, words: Vocabulary = words) -> Sequence[int]:
                return words.module.declarations[id_].ids if words.is_inlined(id_) else ()

            users = self._shown | self._support | (self._changed & (self._accounted | self._lost))
            own = [i for i in words.module.instructions if i in users and not is_annotation(i.form)]
            served.append(set(preorder(list(operand_ids(own)), parts)))
        return served

    def _only_serves(self, row: Row, served: list[set[int]]) -> bool:
        """What it says is spelled out in the statements that use it."""
        first = row.sides[0]
        id_ = first.ids[0] if is_annotation(first.form) and first.ids else first.result
        sides = [
            (words, ids) for words, ids, i in zip(self.lifter.words, served, row, strict=False) if i
        ]
        if not all(
            id_ in ids and (words.is_inlined(id_) or first.form.name == "OpExtInstImport")
            for words, ids in sides
        ):
            return False
        spelled = [
            words.term(id_).node.text
            for words in self.lifter.words
            if id_ in words.module.declarations
        ]
        return len(set(spelled)) == len(spelled) > 0

    def _declare(self, row: Row) -> bool:
        """A type or constant that no changed statement shows gets one of its own."""
        sides = list(zip(self.lifter.words, row, strict=False))
        if not all(words.is_inlined(i.result) for words, i in sides if isinstance(i, Instruction)):
            return False
        old, new = (
            Declarations(words).declare(i) if isinstance(i, Instruction) else None
            for words, i in sides
        )
        if old and new and old.text == new.text:
            return False
        self.declarations.append(StatementRow(old, new))
        return True


class _Keys(NamedTuple):
    """What statements are lined up by, from the surest to the weakest."""

    unchanged: Hashable
    equal: Hashable  # though made of other rows
    text: str
    anchor: Hashable
    target: Hashable


def _keys(statement: Statement, anchor: Hashable) -> _Keys:
    text = statement.content or statement.text
    equal = anchor if statement.kind == "close" else (text, statement.signature)
    return _Keys(
        (text, statement.signature, anchor), equal, text, anchor, statement.target or statement
    )


def _hides(row: StatementRow) -> bool:
    old, new, same = row
    return bool(same and old and new and old.signature != new.signature)
