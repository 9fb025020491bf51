"""Running the intrinsics on cooperative matrices.

A token is the number of an array that has a column for each lane. Of a matrix's components, row by
row, each lane of a subgroup holds an equal range.
"""

from typing import cast

import numpy as np

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import PLAIN, Intrinsic, Value
from spvdiff.prove.ir.types import Float
from spvdiff.prove.lower.instructions.matrices import Mapping, MatrixType, Product
from spvdiff.prove.run.evaluator.accesses import targets
from spvdiff.prove.run.evaluator.faults import UNDEFINED, FaultCause, Taint, joined, tainted
from spvdiff.prove.run.evaluator.state import BatchRun
from spvdiff.prove.run.numbers import Array, signed

_ROW_MAJOR, _COLUMN_MAJOR = 0, 1
_LONGEST_STRIDE = 1 << 20  # bytes


def _share(run: BatchRun, type_: MatrixType) -> int:
    """How many components each lane holds."""
    stage = run.lanes.stage
    count, size = type_.rows * type_.columns, stage.subgroup_size
    if not type_.is_of_subgroup or count % size or stage.group_lanes % size:
        run.give_up("a cooperative matrix that no whole subgroup shares")
    return count // size


def _held(run: BatchRun, token: Value, type_: MatrixType) -> tuple[Array, Array]:
    """The components of a matrix, and the taint of each."""
    tokens = np.broadcast_to(run.values[token.number], run.lanes.count)
    shape = _share(run, type_), run.lanes.count
    components = np.broadcast_to(run.numbers.garbage(type_.element, token.number), shape)
    taints = joined(run.taints[token.number])
    is_sound = taints == 0  # any other token stands for no matrix
    for number in np.unique(tokens[run.mask & is_sound]).tolist():
        if not number:  # in the null constant of an array or a struct
            components = np.where(is_sound & (tokens == 0), 0, components)
            continue
        if number > len(run.matrices) or run.matrices[number - 1][0].shape != shape:
            run.give_up("a cooperative matrix that is read as another type")
        stored, its_taints = run.matrices[number - 1]
        is_this = is_sound & (tokens == number)
        components = np.where(is_this, stored, components)
        taints = taints | tainted(is_this, its_taints)
    run.batch.meter.work += 30 + components.size / 100
    return run.numbers.held(components, type_.element), np.broadcast_to(taints, shape)


def _give(
    run: BatchRun, statement: Intrinsic, components: Array, type_: MatrixType, taint: Taint
) -> None:
    components = run.numbers.held(components, type_.element)
    kept = run.batch.meter.allocate(components.size, components.dtype).reshape(components.shape)
    kept[:] = components
    run.matrices.append((kept, joined(run.pending(taint))))
    run.define(statement.results[0], np.array(len(run.matrices)), None)


def _type(statement: Intrinsic) -> MatrixType:
    return cast(MatrixType, statement.details)


def splat(run: BatchRun, statement: Intrinsic) -> None:
    shape = _share(run, _type(statement)), run.lanes.count
    components = np.broadcast_to(run.values[statement.args[0].number], shape)
    _give(run, statement, components, _type(statement), run.taint_of(statement.args))


def length(run: BatchRun, statement: Intrinsic) -> None:
    run.define(statement.results[0], np.array(_share(run, _type(statement))), None)


def component(run: BatchRun, statement: Intrinsic) -> None:
    token, index = statement.args
    components, taints = _held(run, token, _type(statement))
    place = run.values[index.number].astype(np.int64) % len(components), run.lanes.all
    run.define(statement.results[0], components[place], taints[place])


def with_component(run: BatchRun, statement: Intrinsic) -> None:
    token, index, value = statement.args
    components, taints = _held(run, token, _type(statement))
    is_chosen = np.arange(len(components))[:, None] == run.values[index.number]
    components = np.where(is_chosen, run.values[value.number], components)
    taints = np.where(is_chosen, joined(run.taints[value.number]), taints)
    _give(run, statement, components, _type(statement), taints)


def elementwise(run: BatchRun, statement: Intrinsic) -> None:
    assert isinstance(statement.details, Mapping)
    operation, mode, result, operand = statement.details
    function = run.numbers.function(operation, result.element, operand.element, mode)
    operands, taints = zip(*(_held(run, arg, operand) for arg in statement.args), strict=True)
    _give(run, statement, function(*operands), result, joined(*taints))


def _check_subgroups_are_whole(run: BatchRun) -> None:
    size = run.lanes.stage.subgroup_size
    is_whole = np.repeat(run.mask.reshape(-1, size).all(axis=1), size)
    reason = "a cooperative matrix operation that not all invocations reach"
    run.fail_if(~is_whole, FaultCause.UNDEFINED, reason)


def _whole(
    run: BatchRun, token: Value, type_: MatrixType, *, is_signed: bool
) -> tuple[Array, Array]:
    """The matrix of each subgroup, as doubles or as long integers, and its taints."""
    whole, taints = (x.T.reshape(-1, type_.rows, type_.columns) for x in _held(run, token, type_))
    if isinstance(type_.element, Float):
        return whole.astype(float), taints
    return (signed(whole) if is_signed else whole).astype(np.int64), taints


def _in_lanes(run: BatchRun, whole: Array) -> Array:
    return whole.reshape(run.lanes.count, -1).T


def multiply_add(run: BatchRun, statement: Intrinsic) -> None:
    assert isinstance(statement.details, Product)
    flags, _, *types, result = statement.details
    (a, of_a), (b, of_b), (c, of_c) = (
        _whole(run, arg, type_, is_signed=f"Matrix{letter}SignedComponentsKHR" in flags)
        for arg, type_, letter in zip(statement.args, types, "ABC", strict=True)
    )
    _check_subgroups_are_whole(run)
    shapes_fit = a.shape[2] == b.shape[1] and (a.shape[1], b.shape[2]) == c.shape[1:]
    if "SaturatingAccumulationKHR" in flags or not shapes_fit:
        run.give_up("this product of cooperative matrices")
    components, element = _in_lanes(run, a @ b + c), result.element
    if isinstance(element, Float):  # the driver chooses the order and the precision of the sum
        bound = _in_lanes(run, np.abs(a) @ np.abs(b) + np.abs(c))
        components = run.numbers.blurred(components, bound * 4 * element.epsilon, run.lanes.all)
        components = run.numbers.function(op.FCONVERT, element, element, PLAIN)(components)
    run.batch.meter.work += 50 + a.size * b.shape[2] / 500
    of_rows = np.bitwise_or.reduce(of_a, axis=2, keepdims=True)
    of_columns = np.bitwise_or.reduce(of_b, axis=1, keepdims=True)
    _give(run, statement, components, result, _in_lanes(run, of_rows | of_columns | of_c))


def _offsets(run: BatchRun, type_: MatrixType, layout: Value, stride: Value) -> Array:
    """Where each lane's components are in memory, counted from the start of the matrix."""
    share, size = _share(run, type_), type_.element.size
    run.decide_on([layout, stride])
    order, step = run.values[layout.number], run.values[stride.number]
    run.fail_if(
        order > _COLUMN_MAJOR, FaultCause.NOT_MODELLED, "this layout of a cooperative matrix"
    )
    run.fail_if(step > _LONGEST_STRIDE, FaultCause.BUDGET, "a long stride")
    run.fail_if(step % size != 0, FaultCause.NOT_MODELLED, "an access that is not aligned")
    numbers = np.arange(share)[:, None] + run.lanes.subgroups[1] * share
    row, column = np.divmod(numbers, type_.columns)
    major, minor = np.where(order == _ROW_MAJOR, (row, column), (column, row))
    return np.asarray(major * step.astype(np.int64) + minor * size)


def transfer(run: BatchRun, statement: Intrinsic) -> None:
    """Load or store a matrix."""
    assert statement.address
    type_, (layout, stride, *stored) = cast(tuple[MatrixType], statement.details)[0], statement.args
    element, within = type_.element, _offsets(run, type_, layout, stride)
    _check_subgroups_are_whole(run)
    places = targets(run, statement.address, element.size, element.size, writes=bool(stored))
    for memory, at, starts in places:
        offsets = starts + within[:, at]
        is_outside = (offsets + element.size > memory.usage.extent).any(axis=0)
        if is_outside.any():
            run.fail(
                at[is_outside], FaultCause.UNDEFINED, "a cooperative matrix beyond its variable"
            )
            offsets = np.where(is_outside, starts, offsets)
        if stored:
            values, taints = (x[:, at] for x in _held(run, stored[0], type_))
            memory.store(at, offsets, element, values, taints if taints.any() else None)
        else:
            values, taint = memory.load(at, offsets, element)
            values = run.spread(values, at)
            if taint is not None:
                taint = run.spread(taint, at)
                values = np.where(taint & UNDEFINED, run.numbers.garbage(element, 0), values)
            _give(run, statement, values, type_, taint)
    run.drop_failed()
