"""Two programs side by side, and running both on the same inputs."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from spvdiff.prove.ir.code import Access, Intrinsic, Storage, Trait
from spvdiff.prove.ir.types import OverBudget
from spvdiff.prove.lower.source import Source
from spvdiff.prove.run.evaluator.drivers import COPIES, Drivers
from spvdiff.prove.run.evaluator.faults import FaultCause
from spvdiff.prove.run.evaluator.lanes import Lanes, StageShape, workgroup_counts
from spvdiff.prove.run.evaluator.machine import Observer, execute
from spvdiff.prove.run.evaluator.memory import UNSEEN
from spvdiff.prove.run.evaluator.plan import RunPlan
from spvdiff.prove.run.evaluator.state import BatchRun
from spvdiff.prove.run.inputs.batch import Batch, Case
from spvdiff.prove.run.inputs.pages import Meter
from spvdiff.prove.run.numbers import AsWritten
from spvdiff.prove.run.search.cataloguing import built_ins_read, catalogue_of, kept_types

MOST_VALUES = 400_000  # in a program
_LARGEST_WORKGROUP = 1024
_MOST_LANES = 8192  # in a batch
_MOST_IN_A_DISPATCH = 2048  # lanes
_MOST_BYTES = 300 << 20  # that a batch may hold in memories
_REGISTER_BYTES = 100 << 20
_DRIVERS_PATIENCE = 8  # times the usual allowance
_FEWEST_COPIES = 2  # of an input in one trial with drivers

_Side = tuple[RunPlan, StageShape, Observer | None]


class Trial(NamedTuple):
    """The runs of both programs on a batch that has so many copies of each input."""

    old: BatchRun
    new: BatchRun
    copies: int = 1

    @property
    def runs(self) -> tuple[BatchRun, BatchRun]:
        return self.old, self.new


class Bench:
    """A test bench for OLD and NEW. `allowance` is about the most work that one run may take."""

    def __init__(self, sources: Sequence[Source], most_values: int, allowance: float) -> None:
        self.plans = [RunPlan(source, most_values) for source in sources]
        self.work = 12.0 * sum(plan.program.value_count for plan in self.plans)
        self.stages = [self._stage(plan) for plan in self.plans]
        self.kept = kept_types(sources)
        self.catalogue = catalogue_of(sources, self.plans, self.stages[0])
        self._allowance = allowance
        self._patience = 1.0  # times that
        self._as_written = AsWritten()
        # The latest trials, whose memories are still held.
        self._written: list[Trial] = []
        self._driven: list[Trial] = []

    @cached_property
    def group_lanes(self) -> int:
        return max(stage.group_lanes for stage in self.stages)

    @cached_property
    def most_lanes(self) -> int:
        """How many lanes a batch may have, for the memory that each takes."""
        fitting = _REGISTER_BYTES // max(map(_bytes_of_a_lane, self.plans))
        return max(min(fitting, _MOST_LANES), self.group_lanes)

    @property
    def case_lanes(self) -> int:
        """About how many lanes an input has."""
        return self.group_lanes * (2 if self.stages[0].has_dispatch else 1)

    @property
    def has_floats(self) -> bool:
        return any(plan.has_floats for plan in self.plans)

    def run(
        self,
        cases: Sequence[Case],
        *,
        records: bool = False,
        is_swapped: bool = False,
        observers: Sequence[Observer | None] = (None, None),
    ) -> Trial:
        """Run both programs as written. The memories of the previous such trial are given up.

        If it `is_swapped`, NEW takes the place of OLD.
        """
        _release(self._written)
        sides = [*zip(self.plans, self.stages, observers, strict=True)]
        batch = Batch(self.catalogue, cases, Meter(_MOST_BYTES), records=records)
        old, new = self._execute(batch, sides[::-1] if is_swapped else sides, None)
        self._written.append(Trial(old, new))
        return self._written[0]

    def expect(self, work: float) -> None:
        """Allow for runs that take so much work because they have many lanes, not long loops."""
        self._patience = min(max(work / self._allowance, 1), _DRIVERS_PATIENCE)

    def run_drivers(self, cases: Sequence[Case], seed: int) -> list[Trial]:
        """Run copies of each input with the drivers that a seed gives, in as few trials as fit."""
        _release(self._driven)
        sides = [(plan, stage, None) for plan, stage in zip(self.plans, self.stages, strict=True)]
        count = COPIES
        while count > _FEWEST_COPIES and count * len(cases) * self.group_lanes > self.most_lanes:
            count //= 2
        for first in range(0, COPIES, count):
            copied = [case for case in cases for _ in range(count)]
            batch = Batch(self.catalogue, copied, Meter(_MOST_BYTES))
            old, new = self._execute(batch, sides, (range(first, first + count), seed))
            self._driven.append(Trial(old, new, count))
        return self._driven

    def _execute(
        self, batch: Batch, sides: Sequence[_Side], drivers: tuple[range, int] | None
    ) -> list[BatchRun]:
        """Run one side and then the other. `drivers` has the numbers of the copies, and a seed."""
        allowance = self._allowance * (_DRIVERS_PATIENCE if drivers else self._patience)
        runs = list[BatchRun]()
        try:
            groups = workgroup_counts(batch, self.stages[0]).prod(axis=0)
            most_groups = max(_MOST_IN_A_DISPATCH // self.group_lanes, 1)
            is_wanted = (groups > 0) & (groups <= most_groups)
            for plan, stage, observer in sides:
                lanes, numbers = Lanes(batch, stage, is_wanted), self._as_written
                if drivers:
                    copies, seed = drivers
                    of_lanes = copies.start + lanes.case % len(copies)
                    numbers = Drivers(of_lanes, self.kept, plan.source.is_kernel, seed)
                run = BatchRun(plan, lanes, numbers, runs[0] if runs else None)
                runs.append(run)
                run.skip(~is_wanted, FaultCause.IMPOSSIBLE)
                execute(run, allowance, observer)
                is_wanted = run.fault_numbers == 0
        except OverBudget:
            for run in runs:
                run.release()
            raise
        finally:
            self.work += batch.meter.work
        for run in runs:  # only results are looked at from here on
            run.memories = {r: m for r, m in run.memories.items() if m.usage.storage not in UNSEEN}
        return runs

    def _stage(self, plan: RunPlan) -> StageShape:
        source, model = plan.source, plan.source.entry.model
        size = _workgroup_size(plan)
        if math.prod(size) > _LARGEST_WORKGROUP:
            raise OverBudget(f"a workgroup of {math.prod(size):,} invocations")
        intrinsics = [intrinsic for each in self.plans for intrinsic in each.intrinsics]
        subgroup_size = _mode(source, "SubgroupSize")
        if not subgroup_size and any(s.name.startswith("matrix") for s in intrinsics):
            subgroup_size = math.gcd(math.prod(size), 32)
        has_domain = source.modes.keys() & {"Triangles", "Quads", "Isolines"}
        return StageShape(
            model,
            size,
            has_quads=model == "Fragment" and any(map(_needs_quad, intrinsics)),
            subgroup_size=subgroup_size,
            invocations=_mode(source, "Invocations") or 1,
            is_triangle="Triangles" in source.modes if has_domain else None,
        )


def _release(trials: list[Trial]) -> None:
    while trials:
        for run in trials.pop().runs:
            run.release()


def _bytes_of_a_lane(plan: RunPlan) -> int:
    lasting = plan.register_count - sum(map(len, plan.temporaries))
    registers = lasting + max(map(len, plan.temporaries))
    private = (usage.extent for usage in plan.usages.values() if usage.storage is Storage.LOCAL)
    accesses = (s for s in (*plan.beyond_registers, *plan.cells) if isinstance(s, Access))
    widest = max((len(access.offsets) for access in accesses), default=1)
    return 4 * registers + 3 * sum(min(extent, 1 << 16) for extent in private) + 200 * widest


def _mode(source: Source, name: str) -> int:
    """The operand of an execution mode, or 0."""
    return max((source.size(operand) or 0 for operand in source.modes.get(name, ())), default=0)


def _workgroup_size(plan: RunPlan) -> list[int]:
    source = plan.source
    if source.entry.model == "TessellationControl":
        return [_mode(source, "OutputVertices") or 1, 1, 1]
    if source.workgroup_size:
        return [source.size(operand) or 1 for operand in source.workgroup_size]
    is_parallel = any("Invocation" in name for name, _ in built_ins_read(plan).values())
    return [4 if source.is_kernel and is_parallel else 1, 1, 1]


def _needs_quad(intrinsic: Intrinsic) -> bool:
    if intrinsic.name in ("sample", "gather"):
        return bool(intrinsic.traits & Trait.CONVERGENT)
    if intrinsic.name == "shuffle":
        return bool(intrinsic.details)
    return intrinsic.name in ("derivative", "level of detail")
