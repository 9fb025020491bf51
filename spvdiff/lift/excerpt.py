"""The statement that one instruction is in, from the little code around it."""

from collections import Counter
from contextlib import suppress

from spvdiff.analysis.effects import EffectModel
from spvdiff.lift.inlining import Arm, LiftContext
from spvdiff.lift.leaves import Leaves
from spvdiff.lift.nodes import Node, Op, Statement
from spvdiff.lift.plan import Decisions, make_plan
from spvdiff.spirv.instruction import Instruction, operand_ids
from spvdiff.spirv.module import Block
from spvdiff.spirv.opcodes import MERGES

_REACH = 48  # instructions either way
_TESTS = {"OpBranchConditional": Op.IF, "OpSwitch": Op.SWITCH}
_STRUCTURE = MERGES | {"OpLabel", "OpBranch", "OpFunctionEnd"}


class Excerpts:
    """Finds the statement that an instruction is in, on one side."""

    def __init__(self, leaves: Leaves) -> None:
        module = leaves.module
        self._leaves = leaves
        self._model = EffectModel(module, follows_calls=False)
        self._functions = {f.id: f for f in module.functions}
        self._blocks = {(f.id, block.label): block for f in module.functions for block in f.blocks}
        self._counts: dict[int, Counter[int]] = {}
        self._latest = 0  # the place of the last instruction in its block: hunks come in order

    def statement(self, function: int, label: int, instruction: Instruction) -> Statement | None:
        block = self._blocks.get((function, label))
        if not block or not _is_code(instruction):
            return None
        around = self._around(block, instruction)
        code = list(filter(_is_code, around))
        decisions, leaves = Decisions(), self._leaves
        decisions.named = {
            i.result for i in code if leaves.symbols.is_named(leaves.module, i.result)
        }
        plan = make_plan(leaves, decisions, self._uses(function), {label: code}, None)
        arm = Arm(LiftContext(leaves, self._model, decisions, plan))
        for each in code:
            if each.form.name not in _TESTS or not each.ids:
                arm.add(each)
                continue
            test = arm.forward(each.ids[0], [each], None)
            if instruction in test.instructions:
                return Statement("open", Node(_TESTS[each.form.name], [test.node]), each)
        return next((s for s in arm.finish() if instruction in s.instructions), None)

    def _uses(self, function: int) -> Counter[int]:
        if function not in self._counts:
            self._counts[function] = Counter(operand_ids(self._functions[function].instructions))
        return self._counts[function]

    def _around(self, block: Block, instruction: Instruction) -> list[Instruction]:
        if len(block.instructions) <= _REACH:
            return block.instructions
        for start in (self._latest, 0):
            with suppress(ValueError):
                self._latest = block.instructions.index(instruction, start)
                break
        at = self._latest
        return block.instructions[max(at - _REACH, 0) : at + _REACH]


def _is_code(instruction: Instruction) -> bool:
    form = instruction.form
    return not (form.name in _STRUCTURE or form.is_debug or form.is_reorderable)
