"""Running a program on all lanes at once. Control flow is a mask.

The block that comes first among those with waiting lanes runs next, so lanes meet again at merges.
Lanes that go round a loop wait at its end.
"""

import heapq
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import (
    Access,
    BasicBlock,
    Check,
    Compute,
    Edge,
    Intrinsic,
    IrStatement,
    Lifetime,
    Trait,
)
from spvdiff.prove.ir.types import BOOL
from spvdiff.prove.run.evaluator import (
    accesses,
    atomics,
    events,
    matrices,
    sampling,
    subgroups,
    textures,
)
from spvdiff.prove.run.evaluator.drivers import Drivers
from spvdiff.prove.run.evaluator.faults import SOUND, UNDEFINED, FaultCause, Taint, joined, tainted
from spvdiff.prove.run.evaluator.plan import FOREVER
from spvdiff.prove.run.evaluator.state import NOTHING, BatchRun, NoLanesLeft
from spvdiff.prove.run.numbers import Array

Observer = Callable[
    [BatchRun, IrStatement | BasicBlock], None
]  # is told of each statement and branch

_LANES_A_STEP = 2500  # that cost as much as starting an operation
_DRIVERS_COST = 6  # times as much


def _compute(run: BatchRun, statement: Compute) -> None:
    (result,), args, operation = statement.results, statement.args, statement.operation
    if operation is op.UNDEFINED:
        garbage = run.numbers.garbage(result.type, result.number)
        run.assign(result.number, garbage, np.asarray(UNDEFINED))
        return
    values = [run.values[arg.number] for arg in args]
    function = run.numbers.function(operation, result.type, args[0].type, statement.mode)
    taint = run.taint_of(args)
    if taint is not None:
        taint = run.pending(_narrowed(run, statement, values, taint))
    run.assign(result.number, function(*values), taint)


def _narrowed(run: BatchRun, statement: Compute, values: list[Array], taint: Array) -> Taint:
    """The taint of a result, without that of an operand which makes no difference."""
    each = [SOUND if (own := run.taints[arg.number]) is None else own for arg in statement.args]
    if statement.operation is op.SELECT:
        return np.asarray(each[0] | np.where(values[0], each[1], each[2]))
    if statement.operation in (op.AND, op.OR) and statement.results[0].type is BOOL:
        deciding = statement.operation is op.OR
        decides = [(x == deciding) & (own == 0) for x, own in zip(values, each, strict=True)]
        return np.where(decides[0] | decides[1], SOUND, taint)
    return taint


def _check(run: BatchRun, statement: Check) -> None:
    condition = statement.args[0]
    if not statement.results or run.is_reference:
        run.decide_on([condition])
        run.fail_if(run.values[condition.number], FaultCause.UNDEFINED, statement.reason)
    for result in statement.results:
        value, taint = run.values[statement.args[1].number], run.taint_of(statement.args)
        if not run.is_reference and (run.values[condition.number] & run.mask).any():
            taint = joined(taint, tainted(run.values[condition.number], UNDEFINED))
            value = run.garbled(value, taint, result)
        run.assign(result.number, value, taint)


def _atomic(run: BatchRun, statement: Intrinsic) -> None:
    if textures.image_of(statement):
        textures.texel_atomic(run, statement)
    else:
        atomics.atomic_in_memory(run, statement)


def _nothing(run: BatchRun, statement: Intrinsic) -> None:
    """Run what makes no difference to a run."""


_INTRINSICS: dict[str, Callable[[BatchRun, Intrinsic], None]] = {
    "address": accesses.address_of,
    "length": accesses.length,
    "starts as zero": accesses.start_as_zero,
    "atomic": _atomic,
    "barrier": subgroups.barrier,
    **dict.fromkeys(("memory barrier", "begin interlock", "end interlock"), _nothing),
    "derivative": subgroups.derivative,
    "reduce": subgroups.reduce,
    "ballot": subgroups.ballot,
    "shuffle": subgroups.shuffle,
    "sample": sampling.sample,
    "gather": sampling.gather,
    "level of detail": sampling.level_of_detail,
    **dict.fromkeys(("image size", "image levels", "image samples"), textures.query),
    **dict.fromkeys(("fetch", "image read"), textures.read),
    "image write": textures.write,
    "is resident": textures.is_resident,
    "matrix of": matrices.splat,
    "matrix length": matrices.length,
    "matrix component": matrices.component,
    "matrix with component": matrices.with_component,
    "matrix map": matrices.elementwise,
    "matrix product": matrices.multiply_add,
    **dict.fromkeys(("matrix load", "matrix store"), matrices.transfer),
    "specialization": events.specialization,
    "event": events.event,
    **dict.fromkeys(("discard", "demote"), events.discard),
    "is helper": events.is_helper,
    "descriptor": events.descriptor,
}


def _intrinsic(run: BatchRun, statement: Intrinsic) -> None:
    if handler := _INTRINSICS.get(statement.name):
        handler(run, statement)
    elif statement.traits & Trait.ORDERED:
        run.give_up(statement.name)
    else:
        run.give_unknown(statement, statement.name)


_STATEMENTS: dict[type, Callable[[BatchRun, Any], None]] = {
    Compute: _compute,
    Check: _check,
    Access: accesses.access,
    Lifetime: accesses.lifetime,
    Intrinsic: _intrinsic,
}


class _Turn(NamedTuple):
    """When lanes may run the block at a position. Turns compare in the order in which they come."""

    after: int  # all blocks before this position
    rank: int  # inner loops go round first, then outer ones, and then the block there runs
    position: int


def _turn(source: BasicBlock, target: BasicBlock) -> _Turn:
    if target.position <= source.position:
        return _Turn(target.loop_end, -1 - target.position, target.position)
    return _Turn(target.position, 0, target.position)


class _Scheduler:
    def __init__(self, run: BatchRun, allowance: float, observer: Observer | None) -> None:
        self._run = run
        self._observer = observer
        self._waiting: dict[_Turn, Array] = {_Turn(0, 0, 0): run.alive}
        self._turns = [*self._waiting]  # as a heap
        self._meter = run.batch.meter
        self._allowance = allowance
        self._start = self._meter.work
        self._cuts = 0
        self._cost = 2 + run.lanes.count / _LANES_A_STEP
        if isinstance(run.numbers, Drivers) and run.plan.has_floats:
            self._cost *= _DRIVERS_COST

    def run(self) -> None:
        run, blocks = self._run, self._run.plan.program.blocks
        while self._turns:
            turn = heapq.heappop(self._turns)
            run.first_waiting = self._turns[0].after if self._turns else FOREVER + 1
            run.activate(self._waiting.pop(turn))
            try:
                if run.faults:
                    run.go_on()
                self._block(blocks[turn.position])
            except NoLanesLeft:
                continue

    def _block(self, block: BasicBlock) -> None:
        run, position = self._run, block.position
        statements, observer = run.plan.statements[position], self._observer
        drivers = run.numbers if isinstance(run.numbers, Drivers) else None
        self._meter.work += self._cost * (len(statements) + 4)
        visits = run.visits.get(position, run.mask)
        run.visits[position] = visits if visits is run.mask else visits | run.mask
        for statement in statements:
            run.statement = statement
            _STATEMENTS[type(statement)](run, statement)
            if drivers and drivers.has_special:
                drivers.has_special = False
                is_met = (drivers.special & run.mask).reshape(-1, run.lanes.count)
                run.has_met_special |= run.lanes.in_any(np.logical_or.reduce(is_met))
            if observer:
                observer(run, statement)
        if block.selector:
            self._branch(block)
        elif block.edges:
            self._follow(block, [(block.edges[0], run.mask)])
        for register in run.plan.temporaries[position]:
            run.values[register] = NOTHING

    def _branch(self, block: BasicBlock) -> None:
        assert block.selector
        run = self._run
        run.decide_on([block.selector])
        if self._observer:
            self._observer(run, block)
        selector = run.values[block.selector.number]
        if not selector.ndim:
            number = block.cases.index(int(selector)) if int(selector) in block.cases else -1
            self._follow(block, [(block.edges[number], run.mask)])
            return
        ways, rest = [], run.mask
        for case, edge in zip(block.cases, block.edges, strict=False):
            taken = rest & (selector if block.selector.type is BOOL else selector == case)
            if taken.any():
                ways.append((edge, taken))
                rest = rest ^ taken
        if not ways or rest.any():
            ways.append((block.edges[-1], rest))
        self._follow(block, ways if len(ways) > 1 else [(ways[0][0], run.mask)])

    def _follow(self, block: BasicBlock, ways: list[tuple[Edge, Array]]) -> None:
        """Send lanes along edges, with the values of the targets' parameters."""
        run = self._run
        # All are read before any is written, since an argument may be a parameter.
        given = [[(run.values[x.number], run.taints[x.number]) for x in e.args] for e, _ in ways]
        for ((target, _), mask), values in zip(ways, given, strict=True):
            if target.position <= block.position and self._is_too_long(mask):
                run.fail(mask, FaultCause.BUDGET, "it runs too long")
                continue
            for parameter, (value, taint) in zip(target.parameters, values, strict=True):
                if self._turns or len(ways) > 1:
                    value, taint = run.merged(parameter.number, value, taint, mask)
                    taint = taint if taint is not None and taint.any() else None
                run.values[parameter.number], run.taints[parameter.number] = value, taint
            self._meter.work += self._cost * len(values)
            if (turn := _turn(block, target)) in self._waiting:
                self._waiting[turn] = self._waiting[turn] | mask
            else:
                self._waiting[turn] = mask
                heapq.heappush(self._turns, turn)

    def _is_too_long(self, mask: Array) -> bool:
        """Whether the lanes that go round a loop again must end, so that the others can go on.

        The fewer inputs they belong to, the sooner they must.
        """
        spent = (self._meter.work - self._start) / self._allowance
        if spent < 0.25 + self._cuts / 8:
            return False
        lanes = self._run.lanes
        is_few = lanes.in_any(mask).sum() * 4 <= lanes.in_any(self._run.alive).sum()
        if spent < min(1 + self._cuts / 8, 1.5) and not is_few:
            return False
        self._cuts = min(self._cuts + 1, 10)
        return True


def execute(run: BatchRun, allowance: float, observer: Observer | None = None) -> None:
    """Run all lanes to their end. Loops are cut short after about `allowance` steps."""
    if run.lanes.count:
        with np.errstate(all="ignore"):
            _Scheduler(run, allowance, observer).run()
