"""Running atomics, and noting where another order of the invocations would show."""

from collections.abc import Callable

import numpy as np

from spvdiff.prove.ir.code import Intrinsic
from spvdiff.prove.lower.memory import Atomic
from spvdiff.prove.run.accesses import drop_failed, targets
from spvdiff.prove.run.faults import SOUND, UNDEFINED, UNORDERED
from spvdiff.prove.run.memory import Memory
from spvdiff.prove.run.numbers import Array, signed
from spvdiff.prove.run.races import ATOMIC, READ, WRITE
from spvdiff.prove.run.state import Run

_UFUNCS: dict[str, np.ufunc] = {
    **dict.fromkeys(("add", "fadd"), np.add),
    **dict.fromkeys(("mul", "fmul"), np.multiply),
    **dict.fromkeys(("umin", "smin", "fmin"), np.minimum),
    **dict.fromkeys(("umax", "smax", "fmax"), np.maximum),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
_KINDS = [*_UFUNCS, "load", "store", "exchange", "compare and exchange"]


def combiner(name: str) -> tuple[np.ufunc, Callable[[Array], Array]]:
    """What an atomic or a subgroup operation applies, and how it sees its operands."""
    return _UFUNCS[name], signed if name in ("smin", "smax") else np.asarray


def atomic(run: Run, statement: Intrinsic, memory: Memory, at: Array, offsets: Array) -> None:
    """Run an atomic in the order of the lanes, and note where another order would show."""
    assert isinstance(statement.details, Atomic)
    name, (result,) = statement.details.operation, statement.results
    args = [
        arg for arg, label in zip(statement.args, statement.labels, strict=True) if label == "value"
    ]
    type_, is_used = result.type, result.number in run.plan.used
    indexes = memory.locate(at, offsets[None], type_.size)
    cells = memory.cells(indexes, type_.size)
    earlier = memory.touch(ATOMIC, cells, at, (WRITE,) if name == "load" else (WRITE, READ))
    is_contended = memory.accesses[ATOMIC].is_shared(cells[0])
    # Only atomics of one commutative kind, whose results nothing reads, may come in any order.
    kinds, kind = memory.pages.shadow("atomic kind", np.uint8), 1 + _KINDS.index(name)
    has_been_read = memory.pages.shadow("atomic read", np.uint8)
    matters = is_contended & (name in _KINDS[-3:])
    if earlier:
        matters |= earlier.where[0] & ((kinds[cells[0]] != kind) | (has_been_read[cells[0]] != 0))
    run.is_unordered |= run.lanes.in_any(at[matters])
    kinds[cells[0]], has_been_read[cells[0]] = kind, is_used & ~is_contended
    (before,), taint = memory.read(indexes, type_)
    own = run.taint_of(args)
    taints = (SOUND if taint is None else taint[0]) | run.active(
        np.asarray(SOUND if own is None else own), at
    )
    seen, after, order = _in_turn(name, indexes[0], before, [run.active(arg, at) for arg in args])
    if name != "load":
        if taints.any():
            stored = np.zeros(len(at), np.uint8)
            _, which = np.unique(indexes[0], return_inverse=True)
            np.bitwise_or.at(
                stored,
                which,
                taints if name not in ("store", "exchange") or own is not None else SOUND,
            )
            taints = stored[which]
        if name == "fadd":
            after = run.numbers.blurred(
                after, np.abs(after) * is_contended[order] * 2.0**-20, at[order]
            )
        memory.write(
            indexes[:, order], type_, after[None], taints[order][None] if taints.any() else None
        )
    run.batch.meter.work += 150 + len(at) / 5
    taints = run.spread((SOUND if taint is None else taint[0]) | is_contended * UNORDERED, at)
    run.define(result, run.spread(seen, at), taints | run.is_helper * UNDEFINED)


def _in_turn(
    name: str, places: Array, before: Array, operands: list[Array]
) -> tuple[Array, Array, Array]:
    """What each lane reads, and what each leaves behind in the order in which they run."""
    order = np.argsort(places, kind="stable")
    is_first = np.append(True, places[order][1:] != places[order][:-1])
    first = np.maximum.accumulate(np.where(is_first, np.arange(len(order)), 0))
    turns = np.arange(len(order)) - first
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
        after = given[0] if given else start
    seen = np.empty_like(before)
    seen[order] = np.where(is_first, start, np.roll(after, 1))
    return seen, after, order


def atomic_in_memory(run: Run, statement: Intrinsic) -> None:
    assert statement.address
    result = statement.results[0]
    run.assign(result.number, run.numbers.garbage(result.type, 0), np.asarray(UNDEFINED))
    for memory, at, offsets in targets(
        run, statement.address, result.type.size, result.type.size, writes=True
    ):
        atomic(run, statement, memory, at, offsets)
    drop_failed(run)
