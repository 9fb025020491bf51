"""Running two entry points on one input, and making sure of a difference before it is believed."""

from collections.abc import Sequence
from typing import NamedTuple

from spvdiff.prove.bindings import Kind
from spvdiff.prove.inputs import Assignment, Drawer, Inputs
from spvdiff.prove.machine import Machine, Order, attempt
from spvdiff.prove.outcomes import OPEN, Comparison, Disagreement, Place
from spvdiff.prove.state import Execution, Setting
from spvdiff.prove.values import Doubt, Stop, Unknown

_FILLINGS = (0, 0x4049_0FDB_4049_0FDB, 0x0000_0001_0000_0001)  # for what NEW leaves undefined
_COST_OF_A_RUN, _COST_OF_AN_INPUT = 150, 4  # in steps
_SAMPLED = 2  # invocations, where they never meet
BEHAVIOUR = Place(key="the behaviour")


class Trial(NamedTuple):
    inputs: Inputs
    runs: tuple[Execution, Execution]
    disagreements: Sequence[Disagreement] = ()
    doubts: Sequence[Unknown] = ()
    stop: Stop | None = None  # why it did not get to the end
    is_old: bool = False  # whether it is OLD that stopped


def _backwards(count: int) -> Sequence[int]:
    return range(count)[::-1]


def _interleaved(count: int) -> Sequence[int]:
    return [*range(count)[1::2], *range(count)[::2]]


class Bench:
    """Runs the two entry points, with limits on the steps of each invocation and of all."""

    def __init__(self, old: Machine, new: Machine, most_each: int, most_in_all: int) -> None:
        self.machines = old, new
        self.setting = _setting(old, new)
        self.steps = 0  # taken so far
        self._limits = most_each, most_in_all

    def run(
        self,
        given: Assignment,
        drawer: Drawer | None = None,
        order: Order = range,
        *,
        filling: int | None = None,
        traces: Sequence[object] = (None, None),
    ) -> Trial:
        inputs = Inputs(given, drawer)
        old, new = runs = (
            Execution(self.machines[0].program, inputs, self.setting, is_reference=True),
            Execution(
                self.machines[1].program, inputs, self.setting, is_reference=False, filling=filling
            ),
        )
        old.trace, new.trace = traces
        self.steps += _COST_OF_A_RUN + len(given)
        if stop := self._run(self.machines[0], old, order):
            return Trial(inputs, runs, stop=stop, is_old=True)
        if stop := self._run(self.machines[1], new, order):
            if stop.doubt not in OPEN:
                return Trial(inputs, runs, stop=stop)
            now = f"undefined: {stop.detail or 'a branch or an index on an undefined value'}"
            is_open = filling is None  # it may rest on an undefined value that does not matter
            return Trial(inputs, runs, [Disagreement(BEHAVIOUR, "defined", now, is_open)])
        found = attempt(lambda: Comparison(old, new))
        if isinstance(found, Stop):
            return Trial(inputs, runs, stop=found)
        return Trial(inputs, runs, found.disagreements, found.doubts)

    def sample(self, pick: int) -> Order:
        """A few of the invocations, if they never meet. That is quicker, but proves nothing."""
        if self.setting.whole_group:
            return range
        return lambda count: sorted({0, pick % count}) if count > _SAMPLED else range(count)

    def confirm(self, given: Assignment, drawer: Drawer | None = None) -> Trial:
        """Runs every invocation, and keeps the disagreements that hold in any order of them."""
        trial = self.run(given, drawer)
        given, kept = trial.inputs.assignment, list(trial.disagreements)
        if kept and any(run.is_contended for run in trial.runs):
            for order in (_backwards, _interleaved):
                other = {(d.place, d.old) for d in self.run(given, order=order).disagreements}
                kept = [d for d in kept if (d.place, d.old) in other]
            if not kept:
                return trial._replace(disagreements=(), doubts=[Unknown(Doubt.RACE)])
        if kept and all(disagreement.is_undefined for disagreement in kept):
            for filling in _FILLINGS:
                filled = self.run(given, filling=filling).disagreements
                places = {d.place for d in filled}
                if filled and kept[0].place == BEHAVIOUR:
                    return trial._replace(disagreements=kept)
                if real := [d for d in kept if d.place in places]:
                    return trial._replace(disagreements=real)
            return trial._replace(disagreements=())
        return trial._replace(disagreements=[d for d in kept if not d.is_undefined])

    def _run(self, machine: Machine, execution: Execution, order: Order) -> Stop | None:
        stop = attempt(lambda: machine.run(execution, order, *self._limits))
        self.steps += execution.steps + _COST_OF_AN_INPUT * len(execution.inputs.readings)
        return stop


def _setting(old: Machine, new: Machine) -> Setting:
    opcodes = old.program.opcodes | new.program.opcodes
    kinds = {binding.kind for machine in (old, new) for binding in machine.bindings}
    handles = [{b.resource for b in m.bindings if b.kind is Kind.HANDLE} for m in (old, new)]
    is_compute = old.program.entry.model in ("GLCompute", "Kernel")
    return Setting(
        whole_group="OpControlBarrier" in opcodes or Kind.WORKGROUP in kinds or not is_compute,
        quad=any(name.startswith(("OpDPd", "OpFwidth")) for name in opcodes),
        buffer_sizes="OpArrayLength" in opcodes,
        addresses="OpConvertUToPtr" in opcodes,
        same_samplers=handles[0] == handles[1],
    )
