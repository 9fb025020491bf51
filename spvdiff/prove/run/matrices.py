"""Running the intrinsics on cooperative matrices.

A token is the number of an array that has a row for each lane. Of a matrix's components, row by
row, each lane of a subgroup holds an equal range.
"""

from typing import cast

import numpy as np

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import PLAIN, Intrinsic, Value
from spvdiff.prove.ir.operations import Operation
from spvdiff.prove.ir.types import Float
from spvdiff.prove.lower.matrices import MatrixType
from spvdiff.prove.run.accesses import drop_failed, targets
from spvdiff.prove.run.faults import SOUND, Cause
from spvdiff.prove.run.memory import Taint
from spvdiff.prove.run.numbers import Array, signed
from spvdiff.prove.run.state import Run

_ROW_MAJOR, _COLUMN_MAJOR = 0, 1


def _share(run: Run, type_: MatrixType) -> int:
    """How many components each lane holds."""
    stage = run.lanes.stage
    count, size = type_.rows * type_.columns, stage.subgroup_size
    if not type_.is_of_subgroup or count % size or stage.group_lanes % size:
        run.fail_if(
            run.mask, Cause.NOT_MODELLED, "a cooperative matrix that no whole subgroup shares"
        )
    return count // size


def _held(run: Run, token: Value, type_: MatrixType) -> Array:
    """The components of each lane, with a column for each."""
    tokens, shape = (
        np.broadcast_to(run.values[token.number], run.lanes.count),
        (_share(run, type_), run.lanes.count),
    )
    components = np.broadcast_to(run.numbers.garbage(type_.element, token.number), shape)
    for number in np.unique(tokens[run.at]).tolist():
        if 0 < number <= len(run.matrices):
            stored = run.matrices[number - 1]
            if (stored.shape, stored.dtype) == (
                shape,
                components.dtype,
            ):  # an undefined one may not
                components = np.where(tokens == number, stored, components)
    run.batch.meter.work += 30 + components.size / 100
    return components


def _give(
    run: Run, statement: Intrinsic, components: Array, type_: MatrixType, taint: Taint
) -> None:
    components = run.numbers.held(components, type_.element)
    kept = run.batch.meter.allocate(components.size, components.dtype).reshape(components.shape)
    kept[:] = components
    run.matrices.append(kept)
    run.define(statement.results[0], np.array(len(run.matrices)), taint)


def _type(statement: Intrinsic) -> MatrixType:
    return cast(MatrixType, statement.details)


def splat(run: Run, statement: Intrinsic) -> None:
    shape = _share(run, _type(statement)), run.lanes.count
    components = np.broadcast_to(run.values[statement.args[0].number], shape)
    _give(run, statement, components, _type(statement), run.taint_of(statement.args))


def length(run: Run, statement: Intrinsic) -> None:
    run.define(statement.results[0], np.array(_share(run, _type(statement))), None)


def component(run: Run, statement: Intrinsic) -> None:
    token, index = statement.args
    components = _held(run, token, _type(statement))
    rows = run.values[index.number].astype(np.int64) % len(components)
    run.define(statement.results[0], components[rows, run.lanes.all], run.taint_of(statement.args))


def with_component(run: Run, statement: Intrinsic) -> None:
    token, index, value = statement.args
    components = _held(run, token, _type(statement))
    is_chosen = np.arange(len(components))[:, None] == run.values[index.number]
    taint = run.taint_of(statement.args)
    if run.pending(run.taints[token.number]) is not None:
        run.fail_if(
            run.mask, Cause.NOT_MODELLED, "a cooperative matrix that is only partly defined"
        )
    _give(
        run,
        statement,
        np.where(is_chosen, run.values[value.number], components),
        _type(statement),
        taint,
    )


def elementwise(run: Run, statement: Intrinsic) -> None:
    operation, _, result, operand = cast(
        tuple[Operation, object, MatrixType, MatrixType], statement.details
    )
    function = run.numbers.function(operation, result.element, operand.element, PLAIN)
    components = function(*(_held(run, arg, operand) for arg in statement.args))
    _give(run, statement, components, result, run.taint_of(statement.args))


def _whole_subgroups(run: Run) -> int:
    size = run.lanes.stage.subgroup_size
    is_whole = np.repeat(run.mask.reshape(-1, size).all(axis=1), size)
    run.fail_if(
        ~is_whole, Cause.UNDEFINED, "a cooperative matrix operation that not all invocations reach"
    )
    return size


def _across_subgroups(run: Run, taint: Taint, size: int) -> Taint:
    if taint is None:
        return None
    return np.repeat(
        np.bitwise_or.reduce(np.broadcast_to(taint, run.lanes.count).reshape(-1, size), axis=1),
        size,
    )


def multiply_add(run: Run, statement: Intrinsic) -> None:
    flags, _, *types = cast(tuple[frozenset[str], object, MatrixType], statement.details)
    result, operands = types[-1], []
    for arg, type_, letter in zip(statement.args, types, "ABC", strict=False):
        whole = _held(run, arg, type_).T.reshape(-1, type_.rows, type_.columns)
        is_signed = f"Matrix{letter}SignedComponentsKHR" in flags
        operands.append(
            (signed(whole) if is_signed else whole).astype(
                float if isinstance(type_.element, Float) else np.int64
            )
        )
    size, (a, b, c) = _whole_subgroups(run), operands
    if (
        "SaturatingAccumulationKHR" in flags
        or a.shape[2] != b.shape[1]
        or (a.shape[1], b.shape[2]) != c.shape[1:]
    ):
        run.fail_if(run.mask, Cause.NOT_MODELLED, "this product of cooperative matrices")
    components = (a @ b + c).reshape(run.lanes.count, -1).T
    if isinstance(
        result.element, Float
    ):  # the driver chooses the order and the precision of the sum
        bound = (np.abs(a) @ np.abs(b) + np.abs(c)).reshape(run.lanes.count, -1).T
        components = run.numbers.blurred(
            components, bound * 4 * result.element.epsilon, run.lanes.all
        )
        components = run.numbers.function(op.FCONVERT, result.element, result.element, PLAIN)(
            components
        )
    run.batch.meter.work += 50 + a.size * b.shape[2] / 500
    _give(
        run,
        statement,
        components,
        result,
        _across_subgroups(run, run.taint_of(statement.args), size),
    )


def transfer(run: Run, statement: Intrinsic) -> None:
    """Load or store a matrix."""
    assert statement.address
    type_, (layout, stride, *stored) = cast(tuple[MatrixType], statement.details)[0], statement.args
    share, element = _share(run, type_), type_.element
    size = _whole_subgroups(run)
    run.decide_on([layout, stride])
    run.fail_if(
        run.values[layout.number] > _COLUMN_MAJOR,
        Cause.NOT_MODELLED,
        "this layout of a cooperative matrix",
    )
    run.fail_if(run.values[stride.number] > 1 << 20, Cause.BUDGET, "a long stride")
    run.fail_if(
        run.values[stride.number] % element.size != 0,
        Cause.NOT_MODELLED,
        "an access that is not aligned",
    )
    row, column = np.divmod(
        np.arange(share)[:, None] + run.lanes.local % size * share, type_.columns
    )
    is_by_rows, step = (
        run.values[layout.number] == _ROW_MAJOR,
        run.values[stride.number].astype(np.int64),
    )
    within = np.where(
        is_by_rows, row * step + column * element.size, column * step + row * element.size
    )
    extent = run.plan.usages[statement.address.variable.region].extent
    for memory, at, starts in targets(
        run, statement.address, element.size, element.size, writes=bool(stored)
    ):
        offsets = starts + within[:, at]
        is_outside = (offsets + element.size > extent).any(axis=0)
        if is_outside.any():
            run.fail(at[is_outside], Cause.UNDEFINED, "a cooperative matrix beyond its variable")
            offsets = np.where(is_outside, starts, offsets)
        if stored:
            taint = run.taints[stored[0].number]
            memory.store(
                at,
                offsets,
                element,
                _held(run, stored[0], type_)[:, at],
                None if taint is None else run.active(taint, at),
            )
        else:
            values, taint = memory.load(at, offsets, element)
            taint = (
                run.spread(np.bitwise_or.reduce(taint), at)
                if taint is not None
                else np.asarray(SOUND)
            )
            _give(
                run, statement, run.spread(values, at), type_, _across_subgroups(run, taint, size)
            )
    drop_failed(run)
