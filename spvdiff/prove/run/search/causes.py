"""Finding the cause of a difference: changed code on which the result that differs depends."""

from collections.abc import Mapping, Set

import numpy as np

from spvdiff.base.graphs import preorder
from spvdiff.prove.dependence import Node
from spvdiff.prove.ir.code import BasicBlock, IrStatement, Lifetime
from spvdiff.prove.run.evaluator.plan import RunPlan
from spvdiff.prove.run.evaluator.state import BatchRun
from spvdiff.prove.run.inputs.regions import DISCARD, EVENTS, TEXELS
from spvdiff.prove.run.search.bench import Bench
from spvdiff.prove.run.search.judge import CaseJudgement
from spvdiff.spirv.instruction import Instruction

_CALLING = ("OpFunctionCall", "OpReturnValue")
_NO_VALUES = ("OpLabel", "OpFunction")
_MOST_TRACED = 60_000  # executions of statements


class _Trace:
    """For each instruction, the time of each execution and a sum of the values that it gave."""

    def __init__(self) -> None:
        self.records: dict[Instruction, list[tuple[int, float]]] = {}
        self._time = 0

    def __call__(self, run: BatchRun, executed: IrStatement | BasicBlock) -> None:
        self._time += 1
        if not executed.origin or isinstance(executed, Lifetime):
            return
        records = self.records.setdefault(executed.origin, [])
        if self._time > _MOST_TRACED:
            return
        if isinstance(executed, BasicBlock):
            values = [executed.selector] if executed.selector else []
        else:
            indexes = executed.operands[len(executed.args) :]
            values = [*(executed.results or executed.args), *indexes]
        weights = run.at + 1.0
        total = sum(n * float(np.dot(run.active(x), weights)) for n, x in enumerate(values[:16], 1))
        records.append((self._time, total))


def causes(
    bench: Bench,
    judgement: CaseJudgement,
    changed: Set[Instruction],
    partners: Mapping[Instruction, Instruction],
    tolerance: float,
) -> list[Instruction]:
    """Instructions of NEW at which the runs may be said to part, the most telling first.

    The n-th execution of an instruction is compared with the n-th of its partner in OLD.
    """
    old, new = traces = _Trace(), _Trace()
    bench.run([judgement.case], observers=traces)
    plan = bench.plans[1]
    parted, alike = _compared(old, new, partners, tolerance)

    def behind(roots: list[Node], stops: Set[Instruction]) -> list[Instruction]:
        """The instructions that were run, and that the roots depend on."""
        nodes = plan.dependence.slice(roots, stops=stops)
        origins = (node.origin for node in nodes if isinstance(node, IrStatement | BasicBlock))
        return [*dict.fromkeys(i for i in origins if i and i in new.records and i not in stops)]

    def changes(instructions: list[Instruction]) -> list[Instruction]:
        """The changed ones among these, and among their operands that only pass values on."""
        module = plan.source.module

        def moves(instruction: Instruction) -> list[Instruction]:
            ids = (id_ for id_ in instruction.ids if id_ not in module.declarations)
            untraced = (module.definitions[id_] for id_ in ids)
            return [i for i in untraced if i not in new.records and i.form.name not in _NO_VALUES]

        return [i for each in instructions for i in preorder([each], moves) if i in changed]

    relevant = behind(_roots(plan, judgement), frozenset())
    in_time = sorted(filter(parted.__contains__, relevant), key=parted.__getitem__)
    code: list[IrStatement | BasicBlock] = [*plan.program.statements(), *plan.program.blocks]
    nodes: list[Node] = [node for node in code if node.origin in in_time[:1]]
    nearest = changes(behind(nodes, alike))
    unlike = changes([i for i in relevant if i not in alike])
    # What goes wrong in a callee is more telling than its call.
    nearest.sort(key=lambda instruction: instruction.form.name in _CALLING)
    return [*dict.fromkeys((*nearest, *unlike, *in_time, *changes(relevant), *relevant))]


def _compared(
    old: _Trace, new: _Trace, partners: Mapping[Instruction, Instruction], tolerance: float
) -> tuple[dict[Instruction, int], set[Instruction]]:
    """When each instruction first gave other values than its partner, and those that never did."""
    parted, alike = dict[Instruction, int](), set[Instruction]()
    for instruction, records in new.records.items():
        partner = partners.get(instruction)
        if not partner or partner.form.key != instruction.form.key or partner not in old.records:
            continue
        pairs = zip(records, old.records[partner], strict=False)
        times = (time for (time, ours), (_, theirs) in pairs if _are_apart(ours, theirs, tolerance))
        if first := next(times, 0):
            parted[instruction] = first
        elif len(records) == len(old.records[partner]):
            alike.add(instruction)
    return parted, alike


def _are_apart(a: float, b: float, tolerance: float) -> bool:
    is_near = a == b or abs(a - b) <= min(tolerance, 1e-5) * max(abs(a), abs(b)) < np.inf
    return not is_near and not (a != a and b != b)


def _roots(plan: RunPlan, judgement: CaseJudgement) -> list[Node]:
    if judgement.fault:
        return [s for s in (judgement.fault.statement, judgement.fault.earlier) if s]
    region, offset, *_ = judgement.disagreements[0]
    if region in (EVENTS, DISCARD):
        names = ("event",) if region == EVENTS else ("discard", "demote")
        return [*plan.named(*names)]
    if region[0] == TEXELS:
        return plan.dependence.at_the_end(region[1:])
    return plan.dependence.at_the_end(region, offset)
