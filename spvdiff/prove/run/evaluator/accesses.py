"""Running loads and stores."""

from collections.abc import Iterator, Sequence, Set

import numpy as np

from spvdiff.prove.ir.code import (
    ANYWHERE,
    DEVICE,
    INPUTS,
    Access,
    Address,
    Intrinsic,
    Lifetime,
    Storage,
    Value,
    Variable,
)
from spvdiff.prove.ir.layouts import DESCRIPTOR_STRIDE, VERTEX_STRIDE
from spvdiff.prove.ir.types import Float, Type
from spvdiff.prove.lower.variables import built_in_at
from spvdiff.prove.run.evaluator.drivers import Drivers
from spvdiff.prove.run.evaluator.faults import (
    SOUND,
    UNDEFINED,
    UNKNOWN,
    FaultCause,
    Taint,
    joined,
    tainted,
)
from spvdiff.prove.run.evaluator.lanes import FREE_BUILT_INS
from spvdiff.prove.run.evaluator.memory import RegionMemory
from spvdiff.prove.run.evaluator.state import NOTHING, BatchRun
from spvdiff.prove.run.inputs.catalogue import POINTEES
from spvdiff.prove.run.inputs.pages import LARGEST_OFFSET
from spvdiff.prove.run.inputs.regions import BUFFER_SIZE, GRADIENT
from spvdiff.prove.run.numbers import Array, from_bits, signed
from spvdiff.spirv.names import built_in_name

_TAG_BITS = 56  # an address has the number of its variable above these
_FIRST_ADDRESS = POINTEES * DESCRIPTOR_STRIDE // 2  # in device memory
_DESCRIPTORS = 1024  # in an array that does not say how many it has
_MOST_DESCRIPTORS = (LARGEST_OFFSET + 1) // DESCRIPTOR_STRIDE  # that a region has room for
_LONGEST_BUFFER = 1 << 24  # bytes, unless a module asks for its length


def offsets_of(run: BatchRun, address: Address) -> Array:
    """An address's offset in all lanes."""
    indexes = [index.value for index in address.indexes]
    run.decide_on(indexes)
    offsets = np.array(address.offset)
    for value, stride, _ in address.indexes:
        offsets = offsets + signed(run.values[value.number]).astype(np.int64) * stride
    layout = address.variable.layout
    if layout.is_sized and layout.extent > LARGEST_OFFSET:
        check_room(run, offsets // DESCRIPTOR_STRIDE, run.taint_of(indexes))
    return offsets


def check_room(run: BatchRun, element: Array, taint: Taint) -> None:
    """End the runs that select a descriptor for which a region has no room.

    Lowering has checked the index, so it is out of bounds only if it is undefined by now.
    """
    is_beyond = (element < 0) | (element >= _MOST_DESCRIPTORS)
    if is_beyond.any():
        is_undefined = joined(taint) & UNDEFINED != 0
        run.fail_if(is_beyond & is_undefined, FaultCause.UNDEFINED, "an index out of bounds")
        run.fail_if(is_beyond, FaultCause.NOT_MODELLED, "so long an array of descriptors")


def targets(
    run: BatchRun, address: Address, reach: int, size: int | None = None, *, writes: bool
) -> Iterator[tuple[RegionMemory, Array, Array]]:
    """The memories that an access of so many bytes goes to, each with its lanes and offsets.

    An access that cannot be split has a `size`, to which it must be aligned.
    """
    variable, offsets = address.variable, offsets_of(run, address)
    parts: Sequence[tuple[Variable, Array | bool]] = [(variable, True)]
    if variable.region == ANYWHERE:
        tags, offsets = offsets >> _TAG_BITS, offsets & (1 << _TAG_BITS) - 1
        is_stray = (tags < 1) | (tags > len(run.plan.escaping))
        run.fail_if(is_stray, FaultCause.NOT_MODELLED, "a pointer that was made from a number")
        parts = [(each, tags == tag) for tag, each in enumerate(run.plan.escaping, 1)]
    for variable, is_there in parts:
        _check_place(run, address, variable, offsets, reach, is_there)
        unit = size or run.plan.usages[variable.region].grain
        if address.offset % unit or any(stride % unit for _, stride, _ in address.indexes):
            is_misaligned = (offsets % unit != 0) & is_there
            run.fail_if(is_misaligned, FaultCause.NOT_MODELLED, "an access that is not aligned")
        if writes and variable.storage is Storage.CONSTANT:
            run.fail_if(run.mask & is_there, FaultCause.UNDEFINED, "a store to read-only memory")
        if writes and run.lanes.stage.model == "Fragment" and variable.storage is Storage.BUFFER:
            is_there = is_there & ~run.is_helper
        at = run.at if is_there is True else np.flatnonzero(run.mask & is_there)
        if len(at):
            run.tick()
            yield run.memory(variable.region), at, run.active(offsets, at)


def _check_place(
    run: BatchRun,
    address: Address,
    variable: Variable,
    offsets: Array,
    reach: int,
    where: Array | bool,
) -> None:
    """End the runs in which an access is outside its variable, unless lowering has checked that."""
    is_checked = offsets.ndim and all(count for _, _, count in address.indexes)
    if variable.region == DEVICE:
        is_stray = (offsets < _FIRST_ADDRESS) | (offsets > LARGEST_OFFSET // 2)
        run.fail_if(
            is_stray & where, FaultCause.UNDEFINED, "an access through a null or stray pointer"
        )
    elif variable.may_alias or not is_checked:
        longest = _LONGEST_BUFFER if run.plan.source.is_kernel else LARGEST_OFFSET
        end = min(run.plan.usages[variable.region].extent, longest)
        is_outside = (offsets < 0) | (offsets > end - reach)
        run.fail_if(is_outside & where, FaultCause.UNDEFINED, "a pointer that left its variable")


def _by_type(access: Access) -> dict[Type, tuple[list[Value], Array]]:
    groups: dict[Type, tuple[list[Value], list[int]]] = {}
    for value, offset in zip(access.results or access.args, access.offsets, strict=True):
        values, offsets = groups.setdefault(value.type, ([], []))
        values.append(value)
        offsets.append(offset)
    return {type_: (values, np.array(at)[:, None]) for type_, (values, at) in groups.items()}


def access(run: BatchRun, statement: Access) -> None:
    assert statement.address
    if (cells := run.plan.cells.get(statement)) is not None:
        _access_registers(run, statement, cells)
        return
    variable = statement.address.variable
    if statement.args:
        _store(run, statement)
    elif variable.region == INPUTS or _is_direct_input(statement):
        _load_input(run, statement)
    else:
        _load(run, statement)
    if isinstance(run.numbers, Drivers) and variable.storage in (Storage.BUFFER, Storage.CONSTANT):
        _rule_out_specials(run, statement, variable, run.numbers.kept)


def _access_registers(run: BatchRun, statement: Access, cells: Sequence[int]) -> None:
    if statement.args:
        for number, value in enumerate(statement.args):
            run.assign(cells[number], run.values[value.number], run.taints[value.number])
        return
    for number, result in enumerate(statement.results):
        cell = cells[number]
        values, taint = run.values[cell], run.taints[cell]
        if values is NOTHING:
            values, taint = run.numbers.garbage(result.type, cell), np.asarray(UNDEFINED)
        if taint is not None:
            taint = run.pending(taint)
            values = run.garbled(values, taint, result)
        run.assign(result.number, values, taint)


def _is_direct_input(load: Access) -> bool:
    """Whether all lanes load aligned scalars from one place in memory that is only read."""
    assert load.address
    variable, start, indexes = load.address
    if indexes or variable.storage is not Storage.CONSTANT:
        return False
    places = zip(load.offsets, load.results, strict=True)
    return not any((start + at) % result.type.size for at, result in places)


def _rule_out_specials(run: BatchRun, load: Access, variable: Variable, kept: Set[Type]) -> None:
    """End the runs whose input has an infinity or a NaN that the module need not preserve."""
    if run.plan.usages[variable.region].is_written:
        return
    for result in load.results:
        if isinstance(result.type, Float) and result.type not in kept:
            is_special = ~np.isfinite(run.values[result.number])
            run.fail_if(is_special, FaultCause.IMPOSSIBLE, "an input is no finite number")


def _load(run: BatchRun, statement: Access) -> None:
    assert statement.address
    for type_, (results, offsets) in _by_type(statement).items():
        reach = int(offsets.max()) + type_.size
        values, taints = None, None
        for memory, at, starts in targets(run, statement.address, reach, writes=False):
            loaded, taint = memory.load(at, starts + offsets, type_)
            if values is None:
                values = run.spread(loaded, at)
            else:
                values[:, at] = loaded
            if taint is not None:
                taints = joined(taints, run.spread(taint, at))
        assert values is not None
        for row, result in enumerate(results):
            taint = None if taints is None else run.pending(taints[row])
            run.assign(result.number, run.garbled(values[row], taint, result), taint)
        run.drop_failed()


def _store(run: BatchRun, statement: Access) -> None:
    assert statement.address
    for type_, (args, offsets) in _by_type(statement).items():
        reach = int(offsets.max()) + type_.size
        for memory, at, starts in targets(run, statement.address, reach, writes=True):
            values, taints = np.array([run.active(arg, at) for arg in args]), None
            if run.taint_of(args) is not None:
                taints = np.array([run.active_taint([x], at) for x in args])
            memory.store(at, starts + offsets, type_, values, taints)
        run.drop_failed()


def _load_input(run: BatchRun, statement: Access) -> None:
    """Load from memory that is only read. What all lanes read at one offset is kept."""
    assert statement.address
    variable, start, indexes = statement.address
    starts = offsets_of(run, statement.address)
    for result, offset in zip(statement.results, statement.offsets, strict=True):
        if not indexes:
            run.assign(result.number, *_input(run, variable, start + offset, result.type))
            continue
        values, taint = run.numbers.garbage(result.type, 0), None
        for each in np.unique(run.active(starts)).tolist():
            chosen, unknown = _input(run, variable, each + offset, result.type)
            values = np.where(starts == each, chosen, values)
            if unknown is not None:
                taint = joined(taint, tainted(starts == each, unknown))
        run.assign(result.number, values, taint)


def _input(run: BatchRun, variable: Variable, offset: int, type_: Type) -> tuple[Array, Taint]:
    key, lanes = (variable.region, offset, type_), run.lanes
    name, within = built_in_at(offset) if variable.region == INPUTS else (None, 0)
    if name == "HelperInvocation":
        return run.is_helper.copy(), None
    if key in run.inputs:
        return run.inputs[key]
    if name and name not in FREE_BUILT_INS:
        if (impossible := lanes.cannot_occur(name)) is not None and impossible.any():
            run.fail(impossible, FaultCause.IMPOSSIBLE, "built-ins contradict each other")
            run.go_on()
        values = lanes.built_in(name, within // type_.size, type_)
        if values is None:
            run.unknown = f"the built-in {built_in_name(name)}"
            return run.numbers.garbage(type_, 0), np.asarray(UNKNOWN)
    else:
        values = from_bits(run.batch.column(variable.region, offset, type_.size), type_)[lanes.case]
        is_varying = variable.region == INPUTS and not name and offset < VERTEX_STRIDE
        if lanes.stage.has_quads and is_varying and not variable.is_flat and type_.kind == "float":
            for axis in (0, 1):
                slope = from_bits(run.batch.column((GRADIENT, axis), offset, type_.size), type_)
                values = values + slope[lanes.case] * (lanes.local >> axis & 1).astype(values.dtype)
    run.batch.meter.work += 10 + lanes.count / 200
    run.inputs[key] = run.numbers.held(values, type_), None
    return run.inputs[key]


def lifetime(run: BatchRun, statement: Lifetime) -> None:
    assert statement.address
    if (cells := run.plan.cells.get(statement)) is None:
        if statement.is_start and (memory := run.memories.get(statement.address.variable.region)):
            memory.reset(run.mask, UNDEFINED)
    elif statement.is_start:
        for cell in cells:
            run.values[cell], run.taints[cell] = NOTHING, np.asarray(UNDEFINED)


def start_as_zero(run: BatchRun, statement: Intrinsic) -> None:
    assert statement.address
    memory = run.memory(statement.address.variable.region)
    if memory.usage.storage is Storage.WORKGROUP:
        memory.start = SOUND
    else:
        run.give_up("an output that has an initializer")


def address_of(run: BatchRun, statement: Intrinsic) -> None:
    assert statement.address
    tag = run.plan.escaping.index(statement.address.variable) + 1
    if tag >= 1 << 63 - _TAG_BITS:
        run.give_up("pointers to too many variables")
    run.define(statement.results[0], offsets_of(run, statement.address) + (tag << _TAG_BITS), None)


def length(run: BatchRun, statement: Intrinsic) -> None:
    """Give the length of a runtime array."""
    assert statement.address and isinstance(statement.details, int)
    variable, stride = statement.address.variable, max(statement.details, 1)
    is_of_descriptors, sizes = stride == DESCRIPTOR_STRIDE, (BUFFER_SIZE, *variable.region)
    if is_of_descriptors or sizes not in run.batch.catalogue.views:
        count = _DESCRIPTORS if is_of_descriptors else _LONGEST_BUFFER // stride
        run.define(statement.results[0], np.array(count), None)
        return
    element, start = np.divmod(run.active(offsets_of(run, statement.address)), DESCRIPTOR_STRIDE)
    element = np.clip(element, 0, _MOST_DESCRIPTORS - 1)  # its own check comes later
    size = run.batch.read(sizes, run.lanes.case[run.at], element * DESCRIPTOR_STRIDE, 4)
    run.define(statement.results[0], np.maximum(size - start, 0) // stride, None, run.at)
