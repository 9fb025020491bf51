"""Running the intrinsics whose effects are results, or whose results are inputs."""

from collections.abc import Sequence

import numpy as np

from spvdiff.prove.ir.code import Intrinsic, Storage, Value
from spvdiff.prove.ir.types import BOOL, I32, Type
from spvdiff.prove.lower.instructions.events import END_OF_PRIMITIVE, VERTEX
from spvdiff.prove.lower.specialization import SPECIALIZATION
from spvdiff.prove.run.evaluator.faults import FaultCause, Taint
from spvdiff.prove.run.evaluator.memory import RegionUsage
from spvdiff.prove.run.evaluator.state import BatchRun
from spvdiff.prove.run.inputs.regions import (
    EVENT,
    EVENTS,
    INVOCATION,
    IS_SPECIALIZED,
    OPERAND,
    RETURNED,
    VALUE,
)
from spvdiff.prove.run.numbers import Array, from_bits

_USAGE = RegionUsage(Storage.SHARED_OUTPUT, "events", grain=4, is_written=True)
_ONCE_A_WORKGROUP = ("launch of mesh shaders", "size of the mesh")

_Operand = tuple[int, Type, Array, Taint]  # with its number


def specialization(run: BatchRun, statement: Intrinsic) -> None:
    assert isinstance(statement.details, tuple)
    (number, default), (result,) = statement.details, statement.results
    region, type_ = (SPECIALIZATION, number), result.type
    given = run.batch.column(region, VALUE, type_.size)
    bits = np.where(run.batch.column(region, IS_SPECIALIZED), given, np.array(default, given.dtype))
    is_alike = (bits == bits[0]).all()
    run.define(result, from_bits(bits[0] if is_alike else bits[run.lanes.case], type_), None)


def event(run: BatchRun, statement: Intrinsic) -> None:
    """Record an event. What another shader gives back is an input."""
    title, lanes, catalogue = str(statement.details), run.lanes, run.batch.catalogue
    if title == END_OF_PRIMITIVE:
        run.starts_primitive |= run.mask
        return
    run.fail_if(run.event_counts >= INVOCATION // EVENT, FaultCause.BUDGET, "too many effects")
    is_heard = run.mask & ~run.is_helper
    at = np.flatnonzero(is_heard & (lanes.local == 0) if title in _ONCE_A_WORKGROUP else is_heard)
    operands: list[_Operand] = [(0, I32, np.array(catalogue.number_of(title)), None)]
    for label, arg in zip(statement.labels, statement.args, strict=True):
        number = catalogue.number_of(label)
        operands.append((number, arg.type, run.values[arg.number], run.taints[arg.number]))
    if title == VERTEX and "OutputPoints" not in run.plan.source.modes:
        number = catalogue.number_of("whether it starts a primitive")
        operands.append((number, BOOL, run.starts_primitive, None))
    if len(catalogue.labels) >= EVENT // OPERAND:
        run.fail_if(run.mask, FaultCause.BUDGET, "effects with too many operands")
    if len(at):
        _record(run, at, operands)
    if statement.results:
        _give_returned(run, statement.results)
    run.event_counts[at] += 1
    if title == VERTEX:
        run.starts_primitive = run.starts_primitive & ~run.mask


def _record(run: BatchRun, at: Array, operands: Sequence[_Operand]) -> None:
    memory, lanes = run.memory(EVENTS, _USAGE), run.lanes
    starts = (at - lanes.first_of_case[lanes.case[at]]) * INVOCATION + run.event_counts[at] * EVENT
    for number, type_, values, taint in operands:
        indexes = memory.locate(at, starts[None] + number * OPERAND, type_.size)
        taint = None if taint is None else run.active(taint, at)
        memory.write(indexes, type_, run.active(values, at)[None], taint)


def _give_returned(run: BatchRun, results: Sequence[Value]) -> None:
    for number, result in enumerate(results):
        offsets = run.event_counts * EVENT + number * OPERAND
        bits = run.batch.read((RETURNED,), run.lanes.case, offsets, result.type.size)
        run.define(result, from_bits(bits, result.type), None)


def discard(run: BatchRun, statement: Intrinsic) -> None:
    run.is_discarded |= run.lanes.in_any(run.mask & (run.lanes.local == 0))
    run.is_helper = run.is_helper | run.mask


def is_helper(run: BatchRun, statement: Intrinsic) -> None:
    run.define(statement.results[0], run.is_helper, None)


def descriptor(run: BatchRun, statement: Intrinsic) -> None:
    """Give a number that tells a descriptor from all others."""
    assert isinstance(statement.details, tuple)
    number = run.batch.catalogue.number_of(f"descriptor {statement.details[0][0]}")
    token = run.values[statement.args[0].number] + (number << 16)
    run.define(statement.results[0], token, run.taint_of(statement.args))
