"""The state of one program's run on a batch of inputs."""

from collections.abc import Sequence
from functools import partial
from typing import NoReturn

import numpy as np

from spvdiff.prove.ir.code import IrStatement, Region, Value
from spvdiff.prove.ir.types import Type
from spvdiff.prove.run.evaluator.faults import (
    UNDEFINED,
    UNKNOWN,
    UNORDERED,
    Fault,
    FaultCause,
    Taint,
    joined,
)
from spvdiff.prove.run.evaluator.lanes import Lanes
from spvdiff.prove.run.evaluator.memory import RegionMemory, RegionUsage
from spvdiff.prove.run.evaluator.plan import FOREVER, RunPlan
from spvdiff.prove.run.evaluator.races import Clock, Conflicts
from spvdiff.prove.run.numbers import Array, AsWritten, from_bits, unsigned

NOTHING: Array = np.zeros((), np.uint8)  # in a register that was never written


class NoLanesLeft(Exception):
    """Ends a block whose lanes have all met a fault."""


class BatchRun:
    """Has the registers and the memories, and which lanes are running.

    OLD's run is the `reference` of NEW's, and ends wherever its behaviour is undefined. NEW's goes
    on with any value where it can, since that value may not matter.
    """

    def __init__(
        self, plan: RunPlan, lanes: Lanes, numbers: AsWritten, reference: "BatchRun | None"
    ) -> None:
        self.plan = plan
        self.lanes = lanes
        self.batch = batch = lanes.batch
        self.numbers = numbers
        self.is_reference = not reference
        self._reference = reference
        self.values: list[Array] = [NOTHING] * plan.register_count
        self.taints: list[Taint] = [None] * plan.register_count
        self.clock = Clock(lanes)
        self.history: dict[int, IrStatement] = {}  # the access that was made at each time
        self.memories: dict[Region, RegionMemory] = {}
        self.statement: IrStatement | None = None
        # For each lane.
        self.alive = np.ones(lanes.count, bool)
        self.mask = self.alive
        self.is_helper = lanes.is_helper.copy()
        self.visits: dict[int, Array] = {}  # to the block at each position
        self.event_counts = np.zeros(lanes.count, np.int64)
        self.starts_primitive = np.ones(lanes.count, bool)
        # For each input.
        self.fault_numbers = np.zeros(batch.count, np.int64)
        self.is_unordered = np.zeros(batch.count, bool)  # its results rest on the order of atomics
        self.has_guessed = np.zeros(batch.count, bool)  # it decided on an undefined value
        self.is_discarded = np.zeros(batch.count, bool)
        self.has_met_special = np.zeros(batch.count, bool)  # an infinity or a NaN
        self.faults: list[Fault] = []
        self.unknown = ""  # the latest thing that gave a value without a model
        self.why_undefined = ""  # likewise for an undefined value, unless it is a variable
        self.first_waiting = FOREVER + 1  # the position of the next block that lanes wait for
        self.matrices: list[tuple[Array, Array]] = []  # components, and their taints
        self.inputs: dict[tuple[Region, int, Type], tuple[Array, Taint]] = {}
        self._at: Array | None = None
        for constant in plan.program.constants:
            bits = np.array(constant.bits, unsigned(constant.type.size))
            value = numbers.held(from_bits(bits, constant.type), constant.type)
            self.values[constant.number] = value[()]

    def activate(self, mask: Array) -> None:
        self.mask, self._at = mask, None

    @property
    def at(self) -> Array:
        """The lanes that are running."""
        if self._at is None:
            self._at = np.flatnonzero(self.mask)
        return self._at

    def active(self, value: Value | Array, at: Array | None = None) -> Array:
        """A value in the lanes that are running, or in some others."""
        array = self.values[value.number] if isinstance(value, Value) else value
        at = self.at if at is None else at
        if not array.ndim:
            return np.full(len(at), array)
        return array if len(at) == len(array) else array[at]

    def spread(self, values: Array, at: Array) -> Array:
        """The values of some lanes, as an array for all. Its last axis is that of the lanes."""
        if len(at) == self.lanes.count:
            return values
        whole = np.zeros((*values.shape[:-1], self.lanes.count), values.dtype)
        whole[..., at] = values
        return whole

    def taint_of(self, values: Sequence[Value]) -> Taint:
        taint = None
        for value in values:
            if (own := self.taints[value.number]) is not None:
                taint = own if taint is None else taint | own
        return taint

    def active_taint(self, values: Sequence[Value], at: Array) -> Array:
        """The taint of some values in some lanes, even if it is sound."""
        return self.active(joined(self.taint_of(values)), at)

    def assign(self, register: int, value: Array, taint: Taint) -> None:
        """Write a register, and keep what waiting lanes may still read of it."""
        if self.plan.horizons.get(register, -1) >= self.first_waiting:
            value, taint = self.merged(register, value, taint, self.mask)
        self.values[register], self.taints[register] = value, taint

    def merged(self, register: int, value: Array, taint: Taint, mask: Array) -> tuple[Array, Taint]:
        """What a register holds once some lanes have written to it."""
        before, was = self.values[register], self.taints[register]
        if before is not NOTHING and before is not value:
            value = np.where(mask, value, before)
        if taint is not None or was is not None:
            taint = np.where(mask, joined(taint), joined(was))
        return value, taint

    def define(self, result: Value, values: Array, taint: Taint, at: Array | None = None) -> None:
        """Give a result its values and their taint, for the lanes `at` or else for all.

        A driver chooses those that are undefined.
        """
        values = self.numbers.held(values, result.type)
        if at is not None:
            values = self.spread(values, at)
            taint = None if taint is None else self.spread(taint, at)
        taint = self.pending(taint)
        self.assign(result.number, self.garbled(values, taint, result), taint)

    def pending(self, taint: Taint) -> Taint:
        """A taint, or None if no running lane has it."""
        return taint if taint is not None and np.logical_and(taint, self.mask).any() else None

    def garbled(self, values: Array, taint: Taint, result: Value) -> Array:
        """Values with whatever a driver puts in place of the undefined ones."""
        if taint is None:
            return values
        return np.where(taint & UNDEFINED, self.numbers.garbage(result.type, result.number), values)

    def give_unknown(self, statement: IrStatement, what: str) -> None:
        self.unknown = what
        for result in statement.results:
            self.assign(result.number, self.numbers.garbage(result.type, 0), np.asarray(UNKNOWN))

    def fail(
        self, lanes: Array, cause: FaultCause, reason: str, earlier: IrStatement | None = None
    ) -> None:
        """End the run of each input that has one of these lanes, given as a mask or as indexes."""
        self.faults.append(Fault(cause, reason, self.statement, earlier))
        cases = self.lanes.in_any(lanes) & (self.fault_numbers == 0)
        self.fault_numbers[cases] = len(self.faults)
        self.alive = self.alive & ~cases[self.lanes.case]
        self.batch.meter.work += 20 + self.lanes.count / 100

    def skip(self, cases: Array, cause: FaultCause) -> None:
        """Note that some inputs have no lanes in this run."""
        if cases.any():
            self.faults.append(Fault(cause, "it was not run"))
            self.fault_numbers[cases] = len(self.faults)

    def go_on(self) -> None:
        """Go on with the lanes that have met no fault."""
        self.activate(self.mask & self.alive)
        if not self.mask.any():
            raise NoLanesLeft

    def drop_failed(self) -> None:
        """Go on without the lanes for which the current statement called `fail`."""
        if self.faults and self.faults[-1].statement is self.statement:
            self.go_on()

    def fail_if(self, condition: Array, cause: FaultCause, reason: str) -> None:
        failing = condition & self.mask
        if failing.any():
            self.fail(failing, cause, reason)
            self.go_on()

    def give_up(self, what: str) -> NoReturn:
        """End the running lanes at something that has no model."""
        self.fail(self.mask, FaultCause.NOT_MODELLED, what)
        raise NoLanesLeft

    def fault(self, case: int) -> Fault | None:
        number = self.fault_numbers[case]
        return self.faults[number - 1] if number else None

    def has_fault(self, *causes: FaultCause) -> Array:
        """For each input, whether it met a fault of one of these causes."""
        return np.array([False, *(f.cause in causes for f in self.faults)])[self.fault_numbers]

    def decide_on(self, values: Sequence[Value]) -> None:
        """Note that what happens next rests on these values."""
        if (taint := self.pending(self.taint_of(values))) is None:
            return
        self.is_unordered |= self.lanes.in_any(self.mask & (taint & UNORDERED != 0))
        self.fail_if(taint & UNKNOWN != 0, FaultCause.NOT_MODELLED, self.unknown)
        if self.is_reference:
            reason = "a branch or an index on an undefined value"
            self.fail_if(taint & UNDEFINED != 0, FaultCause.UNDEFINED, reason)
        else:
            self.has_guessed |= self.lanes.in_any(self.mask & (taint & UNDEFINED != 0))

    def tick(self) -> None:
        """Give the current statement's access a time."""
        assert self.statement
        self.clock.now += 1
        self.history[self.clock.now] = self.statement

    def memory(self, region: Region, usage: RegionUsage | None = None) -> RegionMemory:
        if region not in self.memories:
            usage = usage or self.plan.usages[region]
            on_race = partial(self._race, region, usage.name or str(region[0]))
            memory = RegionMemory(region, usage, self.batch, self.clock, self.numbers, on_race)
            self.memories[region] = memory
        return self.memories[region]

    def _race(self, region: Region, name: str, conflicts: Conflicts, at: Array) -> None:
        lanes = np.broadcast_to(at, conflicts.where.shape)[conflicts.where]
        times = conflicts.times[conflicts.where]
        cause = FaultCause.ORDER if self.plan.may_synchronize else FaultCause.RACE
        if self._reference and (theirs := self._reference.memories.get(region)):
            is_excused = theirs.has_repeats[self.lanes.case[lanes]]
            self.fail(lanes[is_excused], FaultCause.IMPOSSIBLE, "OLD races too")
        by_statement: dict[IrStatement, list[int]] = {}
        for time in np.unique(times).tolist():
            by_statement.setdefault(self.history[time], []).append(time)
        for earlier, its_times in by_statement.items():
            self.fail(lanes[np.isin(times, its_times)], cause, f"a race on {name}", earlier)

    def release(self) -> None:
        """Break the cycles that would keep its arrays until the collector runs."""
        self.memories.clear()
        self.values.clear()
