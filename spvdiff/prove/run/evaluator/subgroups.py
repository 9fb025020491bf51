"""Running what lanes do together: barriers, derivatives and subgroup operations."""

import numpy as np

from spvdiff.prove.ir.code import SUBGROUP, WORKGROUP, Intrinsic, Value
from spvdiff.prove.ir.types import Float
from spvdiff.prove.lower.instructions.groups import Reduction
from spvdiff.prove.run.evaluator.atomics import combiner
from spvdiff.prove.run.evaluator.faults import (
    UNDEFINED,
    UNKNOWN,
    FaultCause,
    Taint,
    joined,
    tainted,
)
from spvdiff.prove.run.evaluator.state import BatchRun
from spvdiff.prove.run.numbers import Array

_WIDEST = 64  # lanes of a subgroup


def barrier(run: BatchRun, statement: Intrinsic) -> None:
    assert isinstance(statement.details, tuple)
    scope, lanes = statement.details[0], run.lanes
    if scope not in (WORKGROUP, SUBGROUP):
        run.give_up("a barrier for more than the workgroup")
    if scope == WORKGROUP and len(run.at) < lanes.count:
        is_whole = np.asarray(run.mask.reshape(-1, lanes.stage.group_lanes).all(axis=1))
        reason = "a barrier that not all invocations reach"
        run.fail_if(~is_whole[lanes.group], FaultCause.UNDEFINED, reason)
    run.clock.barrier(run.at, is_of_workgroup=scope == WORKGROUP)


def across_quad(run: BatchRun, values: Array, axis: int, *, is_fine: bool) -> Array:
    """How a value changes along an axis. Unless that is fine, it may be taken in either row."""
    pixels, own, bit = np.broadcast_to(values, run.lanes.count), run.lanes.all, 1 << axis
    near = pixels[own | bit] - pixels[own & ~bit]
    return near if is_fine else run.numbers.blurred(near, np.abs(near - near[own ^ 3]), own)


def quad_taint(run: BatchRun, taint: Taint) -> Taint:
    """What is wrong with a derivative: with any of its pixels, or that one is not running."""
    if not run.lanes.stage.has_quads:
        run.unknown = "a derivative outside a fragment shader"
        return np.asarray(UNKNOWN)
    if taint is None and len(run.at) == run.lanes.count:
        return None
    if (run.mask != run.mask[run.lanes.all ^ 3]).any():
        run.why_undefined = "a derivative in control flow that varies across the quad"
    each = np.where(run.mask, joined(taint), UNDEFINED).reshape(-1, 4)
    return run.pending(np.repeat(np.bitwise_or.reduce(each, axis=1), 4))


def derivative(run: BatchRun, statement: Intrinsic) -> None:
    assert isinstance(statement.details, tuple)
    (axis, grain), (arg,), (result,) = statement.details, statement.args, statement.results
    values, taint = run.values[arg.number], quad_taint(run, run.taints[arg.number])
    if run.lanes.stage.has_quads:
        values = across_quad(run, values, axis, is_fine=grain == "Fine")
    run.define(result, values, taint)


class _Grid:
    """The lanes that take part in an operation, with a row for each subgroup or cluster."""

    def __init__(self, run: BatchRun, cluster: Array | int = _WIDEST, kind: str = "Reduce") -> None:
        self._run = run
        self._kind = kind
        self.at = np.flatnonzero(run.mask & ~run.is_helper)
        self.columns = (run.lanes.subgroups[1] % np.maximum(cluster, 1))[self.at]
        starts = self.at - self.columns
        self._rows = np.cumsum(np.diff(starts, prepend=-1) != 0) - 1
        self._shape = int(self._rows.max(initial=0)) + 1, int(self.columns.max(initial=0)) + 2
        run.batch.meter.work += 60 + self._shape[0] * self._shape[1] / 60

    def combined(self, ufunc: np.ufunc, values: Array, identity: object) -> Array:
        """The reduction or the scan of the values of its lanes."""
        grid = np.full(self._shape, identity, values.dtype)  # the first column keeps the identity
        grid[self._rows, self.columns + 1] = values
        if not self._kind.endswith("Scan"):
            return np.asarray(ufunc.reduce(grid, axis=1, dtype=values.dtype)[self._rows])
        totals = ufunc.accumulate(grid, axis=1, dtype=values.dtype)
        columns = self.columns + 1 if self._kind == "InclusiveScan" else self.columns
        return np.asarray(totals[self._rows, columns])

    def give(self, result: Value, values: Array, operand: Value, taint: Taint = None) -> None:
        """Define a result, which has the taints of the operands that went into it."""
        run = self._run
        if (own := run.taints[operand.number]) is not None:
            combined = self.combined(np.bitwise_or, run.active(own, self.at), 0)
            taint = joined(taint, run.spread(combined, self.at))
        taint = joined(taint, _of_helpers(run, run.is_helper))
        run.define(result, run.spread(values, self.at), taint)


def _of_helpers(run: BatchRun, is_affected: Array) -> Taint:
    """The taint of results that rest on whether helpers take part, which is up to the driver."""
    if not (is_affected & run.mask).any():
        return None
    run.unknown = "a subgroup operation in a helper invocation"
    return tainted(is_affected, UNKNOWN)


def _identity(name: str, dtype: np.dtype[np.generic]) -> object:
    if name.endswith(("min", "max")):
        if dtype.kind == "f":
            return np.inf if name.endswith("min") else -np.inf
        limits = np.iinfo(dtype.name)
        return limits.max if name.endswith("min") else limits.min
    if name == "and":
        return ~np.zeros((), dtype)
    return 1 if name.endswith("mul") else 0


def reduce(run: BatchRun, statement: Intrinsic) -> None:
    assert isinstance(statement.details, tuple) and isinstance(statement.details[0], Reduction)
    (name, kind), (arg, *sizes), (result,) = statement.details[0], statement.args, statement.results
    cluster, taint = np.array(_WIDEST), None
    if sizes:
        cluster = run.values[sizes[0].number].astype(np.int64)
        is_odd = np.bitwise_count(cluster) != 1
        run.fail_if(is_odd, FaultCause.UNDEFINED, "a cluster whose size is no power of two")
        taint = tainted(run.lanes.subgroups[0] < cluster, UNDEFINED)
    grid, (ufunc, view) = _Grid(run, cluster, kind), combiner(name)
    given = run.active(arg, grid.at)
    identity = _identity(name, view(given).dtype)
    totals = grid.combined(ufunc, view(given), identity).view(given.dtype)
    if name in ("fadd", "fmul") and isinstance(result.type, Float):  # in any order
        size = grid.combined(ufunc, np.abs(given), identity)
        totals = run.numbers.blurred(totals, size * 4 * result.type.epsilon, grid.at)
    grid.give(result, totals, arg, taint)


def ballot(run: BatchRun, statement: Intrinsic) -> None:
    grid, (arg,) = _Grid(run), statement.args
    bits = run.active(arg, grid.at).astype(np.uint64) << grid.columns.astype(np.uint64)
    mask = grid.combined(np.bitwise_or, bits, 0)
    empty = np.zeros_like(mask)
    for result, word in zip(statement.results, (mask, mask >> 32, empty, empty), strict=True):
        grid.give(result, word, arg)


def shuffle(run: BatchRun, statement: Intrinsic) -> None:
    lanes, (arg, source), (result,) = run.lanes, statement.args, statement.results
    sizes, within = lanes.subgroups
    wanted = run.values[source.number].astype(np.int64)
    exists = (wanted < sizes) & (lanes.local - within + wanted < lanes.stage.group_lanes)
    others = np.where(exists, lanes.all - within + wanted, lanes.all)
    theirs = np.broadcast_to(joined(run.taints[arg.number]), lanes.count)[others]
    is_running = exists & run.mask[others]
    taint = joined(np.where(is_running, theirs, UNDEFINED), run.taints[source.number])
    if not statement.details:  # outside a quad
        taint = joined(taint, _of_helpers(run, run.is_helper | run.is_helper[others]))
    run.batch.meter.work += 30 + lanes.count / 60
    run.define(result, np.broadcast_to(run.values[arg.number], lanes.count)[others], taint)
