"""The statements of both sides, lined up, with what becomes of the changed rows that none shows."""

from collections import Counter
from collections.abc import Iterator

from spvdiff.align.correspondence import NEW, OLD
from spvdiff.analysis.effects import EffectModel
from spvdiff.compare.causes import Cause
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.lift.accounting import Ledger
from spvdiff.lift.alignment import Aligner, StatementRow
from spvdiff.lift.declarations import DeclarationLifter
from spvdiff.lift.functions import ModuleLifter
from spvdiff.lift.leaves import Leaves, assembly_name
from spvdiff.lift.nodes import Op, Statement
from spvdiff.lift.reach import within_reach
from spvdiff.spirv.grammar import Grammar
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.names import address, built_in_name
from spvdiff.spirv.opcodes import VARIABLES
from spvdiff.spirv.types import Pointer


class StatementDiff:
    """Lines up the statements of both sides.

    `context` is how many unchanged statements may be asked for around a change; None for all.

    With `implies_built_ins`, a built-in that comes or goes with its uses has no declaration.
    """

    def __init__(
        self,
        diff: ModuleDiff,
        grammar: Grammar,
        *,
        context: int | None,
        implies_built_ins: bool = True,
    ) -> None:
        self._diff = diff
        self.lifter = ModuleLifter(diff.space, grammar)
        rows = [
            row
            for row in diff.changed
            if diff.causes.get(row) in (None, Cause.DEPENDENCY) and not diff.source_change(row)
        ]
        self._changed = {i for row in rows for i in row.sides}
        self._edited = {old.result for old, new, _ in rows if old and new} - {0}
        self._implies_built_ins = implies_built_ins
        self._aligner = Aligner(diff.rows)
        self._ledger = Ledger(diff, self.lifter.leaves)
        reach = within_reach(diff, self.lifter.symbols, self._changed, context)
        self.functions = {id_: self._function(id_, wanted) for id_, wanted in reach}
        self.declarations = self._declarations(is_whole=context is None)
        self.folds, missing, self.left_over = self._ledger.classify(rows)
        self.left_over += [row for row in missing if not self._declare(row)]

    def _function(self, id_: int, wanted: set[Instruction] | None) -> list[StatementRow]:
        lifter = self.lifter.function(id_, wanted)
        unfolded: set[Instruction] = set()
        explicit: set[Instruction] = set()
        named: set[int] = set()
        # Where two trees are equal but their instructions are not, idioms are given up. If that is
        # not enough, the instructions keep their own opcodes and types.
        for plainer in (unfolded, explicit, explicit, set()):
            versions = iter(lifter.lift(unfolded | explicit, explicit, self._edited, named))
            lifted = [next(versions) if id_ in by_id else None for by_id in self.lifter.functions]
            rows = self._aligner.align(*(side.statements if side else [] for side in lifted))
            hidden = {i for row in rows if row.hides_a_change for i in self._hidden(row)}
            merged = {id_ for row in rows if row.same for id_ in self._merged_reads(row)} - named
            if not hidden and not merged:
                break
            plainer |= hidden
            named |= merged
        self._ledger.unchanged.update(i for side in lifted if side for i in side.silent)
        self._ledger.record(rows)
        return rows

    def _merged_reads(self, row: StatementRow) -> Iterator[int]:
        """The loads that one side uses twice, where the other loads again.

        That is no rearrangement if another invocation may write in between. So they get a name.
        """
        if all(self._changed.isdisjoint(statement.instructions) for statement in row.sides):
            return
        loads = [
            {i.result for i in statement.instructions if _reads_shared_memory(i, leaves, model)}
            for statement, leaves, model in zip(
                row.sides, self.lifter.leaves, self.lifter.models, strict=True
            )
        ]
        for side, module in enumerate((self._diff.old, self._diff.new)):
            if loads[1 - side] - loads[side]:
                yield from (id_ for id_ in loads[side] if module.uses.counts[id_] > 1)

    def _hidden(self, row: StatementRow) -> set[Instruction]:
        """The changed instructions in which two equal trees differ.

        There are none if one side only has phis for what the other keeps in variables.
        """
        old, new = row.sides
        forms = [Counter(i.form.key for i in side.instructions) for side in (old, new)]
        own = [*old.instructions, *new.instructions]
        has_phi = [any(i.form.name == "OpPhi" for i in side.instructions) for side in (old, new)]
        symbols = (n.value for n in old.node.walk() if n.op in (Op.NAME, Op.DECLARED_NAME))
        is_promoted = has_phi[0] != has_phi[1] or not self.lifter.symbols.promoted.isdisjoint(
            symbols
        )
        if is_promoted and self._diff.space.doubtful.isdisjoint(own):
            new.signature = old.signature
            return set()
        changed = self._changed.intersection(own)
        return {i for i in changed if forms[0][i.form.key] != forms[1][i.form.key]} or changed

    def _declarations(self, *, is_whole: bool) -> list[StatementRow]:
        diff = self._diff
        outside = {*diff.old.globals, *diff.new.globals}
        if not is_whole and outside.isdisjoint(self._changed):
            return []
        folded = {i for row in diff.caused_by(Cause.MEMBER_MOVE) for i in row.sides}
        lifters = [DeclarationLifter(leaves, folded) for leaves in self.lifter.leaves]
        groups = [{group[0].anchor: group for group in side.statements()} for side in lifters]
        used = {id_ for instruction in self._ledger.shown for id_ in instruction.ids}
        rows: list[StatementRow] = []
        for old, new, _ in diff.rows:
            if old not in groups[OLD] and new not in groups[NEW]:
                continue
            before, after = groups[OLD].get(old, []), groups[NEW].get(new, [])
            if self._implies_built_ins and len(before) + len(after) == 1:
                side, (only,) = (OLD, before) if before else (NEW, after)
                if _is_implied(only, self.lifter.leaves[side], lifters[side], used):
                    self._ledger.implied.update(only.instructions)
                    continue
            rows += self._aligner.align(before, after)
        self._ledger.record(rows)
        return _with_constants_paired(rows, self.lifter.leaves)

    def _declare(self, row: Row) -> bool:
        """Gives a type or constant that no changed statement shows a statement of its own."""
        sides = list(zip(self.lifter.leaves, row, strict=False))
        if not all(
            leaves.is_inlined(i.result) for leaves, i in sides if isinstance(i, Instruction)
        ):
            return False
        old, new = (
            DeclarationLifter(leaves).declare(i) if isinstance(i, Instruction) else None
            for leaves, i in sides
        )
        if old and new and old.key == new.key:
            return False
        self.declarations.append(StatementRow(old, new))
        return True


def _reads_shared_memory(instruction: Instruction, leaves: Leaves, model: EffectModel) -> bool:
    if instruction.form.name != "OpLoad" or instruction.form.unknown:
        return False
    pointer = leaves.types[leaves.module.type_of(instruction.ids[1])]
    is_own = isinstance(pointer, Pointer) and pointer.storage in ("Function", "Private", "Output")
    return not is_own and bool(model.of(instruction).reads)


def _is_implied(
    statement: Statement, leaves: Leaves, lifter: DeclarationLifter, used: set[int]
) -> bool:
    """Whether it declares a built-in that changed code uses, under the built-in's own name."""
    module, variable = leaves.module, statement.instructions[0]
    id_ = variable.result
    built_in = address(module, id_).get("built-in")
    if not built_in or variable.form.name not in VARIABLES or variable.form.unknown:
        return False
    name = module.names.get(id_) or assembly_name(module, id_)
    is_plain = len(leaves.decorations[id_]) == 1 and not lifter.listing_exception(variable)
    return is_plain and id_ in used and name in ("", built_in_name(built_in))


def _with_constants_paired(rows: list[StatementRow], leaves: list[Leaves]) -> list[StatementRow]:
    """Pairs a large constant that came with one of its type that went, to show only the edit."""

    def large_type(statement: Statement | None, side: Leaves) -> int:
        constant = statement.instructions[0] if statement and statement.instructions else None
        return constant.ids[0] if constant and side.is_large_constant(constant.result) else 0

    removed: dict[int, list[int]] = {}
    for n, (old, new, _) in reversed(list(enumerate(rows))):
        if not new and (type_ := large_type(old, leaves[OLD])):
            removed.setdefault(type_, []).append(n)
    taken = set()
    for n, (old, new, _) in enumerate(rows):
        if not old and (places := removed.get(large_type(new, leaves[NEW]))):
            taken.add(at := places.pop())
            rows[n] = StatementRow(rows[at].old, new)
    return [row for n, row in enumerate(rows) if n not in taken]
