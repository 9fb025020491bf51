"""Running atomics, and noting where another order of the invocations would show."""

from collections.abc import Callable, Iterable

import numpy as np

from spvdiff.prove.ir.code import Intrinsic
from spvdiff.prove.lower.instructions.memory import Atomic
from spvdiff.prove.run.evaluator.accesses import targets
from spvdiff.prove.run.evaluator.faults import UNDEFINED, UNORDERED, tainted
from spvdiff.prove.run.evaluator.memory import RegionMemory
from spvdiff.prove.run.evaluator.races import ATOMIC_READ, ATOMIC_WRITE
from spvdiff.prove.run.evaluator.state import BatchRun
from spvdiff.prove.run.numbers import Array, ranks_among_equals, signed

Target = tuple[RegionMemory, Array, Array]  # with the lanes that go there, and their offsets

_UFUNCS: dict[str, np.ufunc] = {
    **dict.fromkeys(("add", "fadd"), np.add),
    **dict.fromkeys(("mul", "fmul"), np.multiply),
    **dict.fromkeys(("umin", "smin", "fmin"), np.fmin),  # which passes over a NaN
    **dict.fromkeys(("umax", "smax", "fmax"), np.fmax),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
# What has been done to a cell: nothing, one commutative kind of atomic, or what needs an order.
_KINDS = {name: number for number, name in enumerate(_UFUNCS, 1)}
_NEEDS_ORDER = len(_KINDS) + 1
_FLOAT_SUM_ERROR = 2.0**-20


def combiner(name: str) -> tuple[np.ufunc, Callable[[Array], Array]]:
    """What an atomic or a subgroup operation applies, and how it sees its operands."""
    return _UFUNCS[name], signed if name in ("smin", "smax") else np.asarray


def atomic_in_memory(run: BatchRun, statement: Intrinsic) -> None:
    assert statement.address and isinstance(statement.details, Atomic)
    size, writes = statement.results[0].type.size, statement.details.operation != "load"
    atomic(run, statement, targets(run, statement.address, size, size, writes=writes))


def atomic(run: BatchRun, statement: Intrinsic, places: Iterable[Target]) -> None:
    """Run an atomic in the order of the lanes. In a helper, its result is undefined."""
    (result,) = statement.results
    values = np.broadcast_to(run.numbers.garbage(result.type, 0), run.lanes.count).copy()
    taints = np.full(run.lanes.count, UNDEFINED)
    for memory, at, offsets in places:
        values[at], taints[at] = _apply(run, statement, memory, at, offsets)
        run.batch.meter.work += 150 + len(at) / 5
    run.define(result, values, taints)
    run.drop_failed()


def _apply(
    run: BatchRun, statement: Intrinsic, memory: RegionMemory, at: Array, offsets: Array
) -> tuple[Array, Array]:
    """What an atomic gives in some lanes, and the taint of that."""
    assert isinstance(statement.details, Atomic)
    name, (result,) = statement.details.operation, statement.results
    indexes = memory.locate(at, offsets[None], result.type.size)
    cells = memory.cells(indexes, result.type.size)
    (before,), was = memory.read(indexes, result.type)
    was = np.zeros(len(at), np.uint8) if was is None else was[0]
    if name == "load":
        memory.touch(ATOMIC_READ, cells, at)
        _note_order(run, memory, ATOMIC_WRITE, cells, at)
        return before, was
    is_contended = _touch(run, memory, name, cells, at, is_used=result in run.plan.used)
    labelled = zip(statement.args, statement.labels, strict=True)
    args = [arg for arg, label in labelled if label == "value"]
    seen, after, order = _in_turn(name, indexes[0], before, [run.active(arg, at) for arg in args])
    if name == "fadd":
        error = np.abs(after) * is_contended[order] * _FLOAT_SUM_ERROR
        after = run.numbers.blurred(after, error, at[order])
    given = run.active_taint(args, at)
    left = _of_each_place(indexes[0], given if name in ("store", "exchange") else given | was)
    memory.write(indexes[:, order], result.type, after[None], left[order] if left.any() else None)
    return seen, was | tainted(is_contended, UNORDERED)


def _note_order(run: BatchRun, memory: RegionMemory, other: str, cells: Array, at: Array) -> None:
    """Note the inputs in which accesses meet those of another kind in no order."""
    if conflicts := memory.accesses[other].conflicts(cells, at):
        run.is_unordered |= run.lanes.in_any(at[np.logical_or.reduce(conflicts.where)])


def _touch(
    run: BatchRun, memory: RegionMemory, name: str, cells: Array, at: Array, *, is_used: bool
) -> Array:
    """Record an atomic that writes, and return where it is contended.

    Only atomics of one commutative kind may come in any order, and what they give then says
    nothing. So the order also matters if it is too late to taint what an earlier one gave.
    """
    writes, first = memory.accesses[ATOMIC_WRITE], cells[0]
    kinds, kind = memory.pages.shadow("atomic kind", np.uint8), _KINDS.get(name, _NEEDS_ORDER)
    is_mixed = writes.may_meet(first, at) & (kinds[first] != kind)
    memory.touch(ATOMIC_WRITE, cells, at)
    _note_order(run, memory, ATOMIC_READ, cells, at)
    is_contended = writes.is_shared(first)
    needs_order = is_mixed | (kind == _NEEDS_ORDER) | (is_used & ~is_contended)
    run.is_unordered |= run.lanes.in_any(at[needs_order & is_contended])
    kinds[first] = np.where(needs_order, _NEEDS_ORDER, kind)
    return is_contended


def _of_each_place(places: Array, taints: Array) -> Array:
    """For each lane, the taints of all lanes that go to its place."""
    if not taints.any():
        return taints
    _, which = np.unique(places, return_inverse=True)
    combined = np.zeros(len(places), np.uint8)
    np.bitwise_or.at(combined, which, taints)
    return combined.take(which)


def _in_turn(
    name: str, places: Array, before: Array, operands: list[Array]
) -> tuple[Array, Array, Array]:
    """What each lane reads, and what each leaves behind in the order in which they run."""
    order = np.argsort(places, kind="stable")
    turns = ranks_among_equals(places[order])
    start, given = before[order], [operand[order] for operand in operands]
    if name in _UFUNCS:
        ufunc, view = combiner(name)
        totals, step = view(given[0]).copy(), 1
        while step <= turns.max():  # a scan within each run of one place
            later = np.flatnonzero(turns >= step)
            totals[later], step = ufunc(totals[later - step], totals[later]), 2 * step
        after = ufunc(view(start), totals).view(before.dtype)
    elif name == "compare and exchange":
        # Where lanes meet at one, the results rest on their order anyway.
        after = np.where(start == given[1], given[0], start)
    else:
        after = given[0]
    seen = np.empty_like(before)
    seen[order] = np.where(turns == 0, start, np.roll(after, 1))
    return seen, after, order
