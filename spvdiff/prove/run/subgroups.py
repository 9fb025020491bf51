"""Running what lanes do together: barriers, derivatives and subgroup operations."""

import numpy as np

from spvdiff.prove.ir.code import Intrinsic
from spvdiff.prove.ir.types import Float
from spvdiff.prove.lower.groups import SUBGROUP, WORKGROUP, Reduction
from spvdiff.prove.run.atomics import combiner
from spvdiff.prove.run.faults import SOUND, UNDEFINED, UNKNOWN, Cause
from spvdiff.prove.run.memory import Taint
from spvdiff.prove.run.numbers import Array
from spvdiff.prove.run.state import Run

_WIDEST = 64  # lanes of a subgroup


def barrier(run: Run, statement: Intrinsic) -> None:
    assert isinstance(statement.details, tuple)
    scope, lanes = statement.details[0], run.lanes
    if scope not in (WORKGROUP, SUBGROUP):
        run.fail_if(run.mask, Cause.NOT_MODELLED, "a barrier for more than the workgroup")
    if scope == WORKGROUP and len(run.at) < lanes.count:
        is_whole = np.asarray(run.mask.reshape(-1, lanes.stage.group_lanes).all(axis=1))
        run.fail_if(
            ~is_whole[lanes.group], Cause.UNDEFINED, "a barrier that not all invocations reach"
        )
    run.clock.barrier(run.at, is_of_workgroup=scope == WORKGROUP)


def across_quad(run: Run, values: Array, axis: int, *, is_fine: bool) -> Array:
    """How a value changes along an axis. Unless that is fine, it may be taken in either row."""
    pixels, own, bit = np.broadcast_to(values, run.lanes.count), run.lanes.all, 1 << axis
    near = pixels[own | bit] - pixels[own & ~bit]
    return near if is_fine else run.numbers.blurred(near, np.abs(near - near[own ^ 3]), own)


def quad_taint(run: Run, taint: Taint) -> Taint:
    """What is wrong with a derivative: with any of its pixels, or that one is not running."""
    if not run.lanes.stage.has_quads:
        run.unknown = "a derivative outside a fragment shader"
        return np.asarray(UNKNOWN)
    if taint is None and len(run.at) == run.lanes.count:
        return None
    if (run.mask != run.mask[run.lanes.all ^ 3]).any():
        run.why_undefined = "a derivative in control flow that varies across the quad"
    each = np.where(run.mask, SOUND if taint is None else taint, UNDEFINED).reshape(-1, 4)
    return run.pending(np.repeat(np.bitwise_or.reduce(each, axis=1), 4))


def derivative(run: Run, statement: Intrinsic) -> None:
    assert isinstance(statement.details, tuple)
    (axis, grain), (arg,), (result,) = statement.details, statement.args, statement.results
    values, taint = run.values[arg.number], quad_taint(run, run.taints[arg.number])
    if run.lanes.stage.has_quads:
        values = across_quad(run, values, axis, is_fine=grain == "Fine")
    run.define(result, run.garbled(values, taint, result), taint)


class _Grid:
    """The lanes that take part in an operation, with a row for each subgroup."""

    def __init__(self, run: Run) -> None:
        sizes, within = run.lanes.subgroups()
        self.at = np.flatnonzero(run.mask & ~run.is_helper)
        self.sizes, self.columns = sizes[self.at], within[self.at]
        starts = self.at - self.columns
        self.rows = np.cumsum(np.append(0, starts[1:] != starts[:-1]))[: len(starts)]
        self.shape = int(self.rows.max(initial=0)) + 1, int(self.sizes.max(initial=_WIDEST // 16))
        run.batch.meter.work += 60 + self.shape[0] * self.shape[1] / 60

    def laid_out(self, values: Array, rest: object) -> Array:
        grid = np.full(self.shape, rest, values.dtype)
        grid[self.rows, self.columns] = values
        return grid

    def combined(
        self, ufunc: np.ufunc, values: Array, identity: object, kind: str, cluster: int
    ) -> Array:
        grid, columns = self.laid_out(values, identity), self.columns
        if kind.endswith("Scan"):
            sums = ufunc.accumulate(grid, axis=1, dtype=values.dtype)
            if kind == "InclusiveScan":
                return np.asarray(sums[self.rows, columns])
            return np.where(
                columns > 0, sums[self.rows, columns - 1], np.array(identity, values.dtype)
            )
        cluster = min(cluster, self.shape[1])
        sums = ufunc.reduce(grid.reshape(len(grid), -1, cluster), axis=2, dtype=values.dtype)
        return np.asarray(sums[self.rows, columns // cluster])

    def taint(self, run: Run, taint: Taint, kind: str = "Reduce", cluster: int = _WIDEST) -> Array:
        """The taint of a result in all lanes. Whether a helper takes part is up to the driver."""
        if run.is_helper.any():
            run.unknown = "a subgroup operation in a helper invocation"
        own = run.active(np.asarray(SOUND if taint is None else taint), self.at)
        combined = self.combined(np.bitwise_or, own, 0, kind, cluster) if taint is not None else own
        return run.spread(combined, self.at) | run.is_helper * UNKNOWN


def _identity(name: str, dtype: np.dtype[np.generic]) -> object:
    if name.endswith(("min", "max")):
        if dtype.kind == "f":
            return np.inf if name.endswith("min") else -np.inf
        limits = np.iinfo(dtype.name)
        return limits.max if name.endswith("min") else limits.min
    return ~np.zeros((), dtype) if name == "and" else int(name.endswith("mul"))


def reduce(run: Run, statement: Intrinsic) -> None:
    assert isinstance(statement.details, tuple) and isinstance(statement.details[0], Reduction)
    (name, kind), (arg, *sizes), (result,) = statement.details[0], statement.args, statement.results
    grid, (ufunc, view) = _Grid(run), combiner(name)
    cluster = int(run.active(sizes[0])[0]) if sizes else _WIDEST
    if cluster.bit_count() != 1:
        run.fail_if(run.mask, Cause.UNDEFINED, "a cluster whose size is no power of two")
    given = run.active(arg, grid.at)
    values = view(given)
    totals = grid.combined(ufunc, values, _identity(name, values.dtype), kind, cluster)
    if name in ("fadd", "fmul") and isinstance(result.type, Float):  # in any order
        size = grid.combined(ufunc, np.abs(values), _identity(name, values.dtype), kind, cluster)
        totals = run.numbers.blurred(totals, size * 4 * result.type.epsilon, grid.at)
    taint = grid.taint(run, run.taints[arg.number], kind, cluster)
    if sizes:
        taint = taint | run.spread((grid.sizes < cluster) * UNDEFINED, grid.at)
    run.define(
        result,
        run.garbled(run.spread(totals.view(given.dtype), grid.at), run.pending(taint), result),
        taint,
    )


def ballot(run: Run, statement: Intrinsic) -> None:
    grid, (arg,) = _Grid(run), statement.args
    bits = run.active(arg, grid.at).astype(np.uint64) << grid.columns.astype(np.uint64)
    mask = run.spread(grid.combined(np.bitwise_or, bits, 0, "Reduce", _WIDEST), grid.at)
    taint = grid.taint(run, run.taints[arg.number])
    for result, word in zip(statement.results, (mask, mask >> 32, mask * 0, mask * 0), strict=True):
        run.define(result, word, taint)


def shuffle(run: Run, statement: Intrinsic) -> None:
    lanes, (arg, source), (result,) = run.lanes, statement.args, statement.results
    sizes, within = lanes.subgroups()
    wanted = run.values[source.number].astype(np.int64)
    exists = (wanted < sizes) & (lanes.local - within + wanted < lanes.stage.group_lanes)
    others = np.where(exists, lanes.all - within + wanted, lanes.all)
    taint = np.where(exists & run.mask[others], SOUND, UNDEFINED)
    if not statement.details:  # outside a quad, a helper may take no part
        taint |= (run.is_helper | run.is_helper[others]) * UNKNOWN
        run.unknown = (
            "a subgroup operation in a helper invocation" if run.is_helper.any() else run.unknown
        )
    if (theirs := run.taints[arg.number]) is not None:
        taint |= np.broadcast_to(theirs, lanes.count)[others]
    if (own := run.taints[source.number]) is not None:
        taint |= own
    values = np.broadcast_to(run.values[arg.number], lanes.count)[others]
    run.batch.meter.work += 30 + lanes.count / 60
    run.define(result, run.garbled(values, run.pending(taint), result), taint)
