"""The instructions that work on pointers and memory, each compiled to a step."""

from collections.abc import Callable
from functools import partial
from typing import Any

from spvdiff.prove import glsl_std, opencl_std
from spvdiff.prove.conversions import ROUNDINGS, to_float
from spvdiff.prove.integers import INTEGER_OPERATIONS
from spvdiff.prove.layouts import Layout, Record, Repeated, sized
from spvdiff.prove.memory import BYTE, DESCRIPTOR_STRIDE, Addresses, Memory, Pointer
from spvdiff.prove.operations import CORE, Function, Site, bitcast, componentwise
from spvdiff.prove.program import Program
from spvdiff.prove.state import DEVICE_MEMORY, Execution, Invocation, undefined_behaviour
from spvdiff.prove.values import Doubt, Stop, Unknown, Value, first_unknown, known
from spvdiff.spirv.instruction import Instruction

Values = dict[int, Value]
Step = Callable[[Values, Invocation], None]
Compiler = Callable[[Program, Instruction], Step | None]  # None: it has no model for this one

_LONGEST_COPY = 1 << 16  # bytes
_LARGEST_OFFSET = 1 << 24  # bytes, that a kernel's pointer may be moved


def memory_of(pointer: Pointer, execution: Execution) -> Memory:
    known(pointer)
    if pointer.memory:
        return pointer.memory
    if pointer.offset >> 32 <= 0 or pointer.offset % pointer.layout.scalar.size:
        raise undefined_behaviour("an access through a null or stray pointer")
    return execution.memory(DEVICE_MEMORY)


def load(pointer: Pointer, execution: Execution) -> Value:
    memory = memory_of(pointer, execution)
    execution.steps += sized(pointer.layout).scalars >> 2
    return pointer.layout.load(memory, pointer.offset)


def store(pointer: Pointer, value: Value, execution: Execution) -> None:
    memory = memory_of(pointer, execution)
    execution.steps += sized(pointer.layout).scalars >> 2
    pointer.layout.store(memory, pointer.offset, value)


def _load(program: Program, instruction: Instruction) -> Step:
    result, source = instruction.result, instruction.ids[1]

    def step(values: Values, invocation: Invocation) -> None:
        values[result] = load(values[source], invocation.execution)

    return step


def _store(program: Program, instruction: Instruction) -> Step:
    target, source = instruction.ids[:2]
    return lambda values, invocation: store(values[target], values[source], invocation.execution)


def _copy(program: Program, instruction: Instruction) -> Step:
    def step(values: Values, invocation: Invocation) -> None:
        target, source = (values[id_] for id_ in instruction.ids[:2])
        execution = invocation.execution
        if instruction.form.name == "OpCopyMemorySized":
            size = known(values[instruction.ids[2]])
            data = Repeated(BYTE, min(size, _LONGEST_COPY + 1), 1)
            target, source = (Pointer(known(p).memory, p.offset, data) for p in (target, source))
        store(target, load(source, execution), execution)

    return step


def _variable(program: Program, instruction: Instruction) -> Step:
    result, layout = instruction.result, program.layouts.pointee(instruction.ids[0])

    def step(values: Values, invocation: Invocation) -> None:
        values[result] = Pointer(Memory(invocation.execution.blank), 0, layout)
        for initializer in instruction.ids[1:]:
            store(values[result], values[initializer], invocation.execution)

    return step


def _access_chain(program: Program, instruction: Instruction) -> Step:
    result, (_, base, *indexes) = instruction.result, instruction.ids
    types: list[Any] = [program.type_of(index) for index in indexes]
    steps = list(zip(indexes, types, strict=True))
    element = steps.pop(0) if "Ptr" in instruction.form.name else None
    stride = program.layouts.stride(program.module.type_of(base)) if element else 0

    def step(values: Values, invocation: Invocation) -> None:
        pointer = known(values[base])
        offset, layout, memory = pointer.offset, pointer.layout, pointer.memory
        if element:
            offset += element[1].signed(known(values[element[0]])) * stride
            if memory and offset != pointer.offset:
                _check_moved(memory, offset, program)
        for id_, integers in steps:
            index = known(values[id_])
            if index >= layout.count:
                if layout.count or index & integers.sign:
                    raise undefined_behaviour(f"the index {integers.signed(index)}, out of bounds")
                _check_length(pointer, offset, layout, index, invocation.execution)
            at, layout = layout.part(index)
            offset += at
        values[result] = Pointer(memory, offset, layout)

    return step


def _check_moved(memory: Memory, offset: int, program: Program) -> None:
    """Stop the run unless a moved pointer stays in a kernel's buffer, the only modelled case."""
    if not 0 <= offset < _LARGEST_OFFSET:
        raise undefined_behaviour("a pointer moved out of its buffer")
    if not program.is_kernel:
        raise Stop(Doubt.NOT_MODELLED, "OpPtrAccessChain on a variable pointer")


def _check_length(
    pointer: Pointer, offset: int, array: Repeated, index: int, execution: Execution
) -> None:
    if array.stride == DESCRIPTOR_STRIDE:
        is_inside = index < 1 << 10
    else:
        resource = pointer.memory.resource if pointer.memory else DEVICE_MEMORY
        size = execution.buffer_size(resource, offset, array.stride)
        is_inside = offset % DESCRIPTOR_STRIDE + (index + 1) * array.stride <= size
    if not is_inside:
        raise undefined_behaviour(f"the index {index}, beyond the end of a buffer")


def _array_length(program: Program, instruction: Instruction) -> Step:
    def step(values: Values, invocation: Invocation) -> None:
        pointer = known(values[instruction.ids[1]])
        start, array = pointer.layout.part(instruction.operands[-1])
        size = invocation.execution.buffer_size(
            pointer.memory.resource, pointer.offset + start, array.stride
        )
        values[instruction.result] = max(size - start, 0) // array.stride

    return step


def cast(program: Program, instruction: Instruction) -> Step | None:
    """A conversion from or to a pointer."""
    result, (type_, source) = instruction.result, instruction.ids[:2]
    before, after = program.type_of(source), program.layouts[type_]
    types = program.module.types
    is_pointer = [bool(types.pointee(t)) for t in (program.module.type_of(source), type_)]
    convert: Function
    if all(is_pointer):
        convert = partial(_retyped, program.layouts.pointee(type_))
    elif isinstance(before, Addresses) or isinstance(after, Addresses):
        convert = bitcast(Site(after, [before]))
    else:
        return None

    def step(values: Values, invocation: Invocation) -> None:
        values[result] = convert(values[source])

    return step


def _retyped(layout: Layout, pointer: Value) -> Value:
    return pointer if type(pointer) is Unknown else Pointer(pointer.memory, pointer.offset, layout)


def _compare_pointers(program: Program, instruction: Instruction) -> Step:
    def step(values: Values, invocation: Invocation) -> None:
        a, b = (known(values[id_]) for id_ in instruction.ids[1:])
        is_equal = a.memory is b.memory and a.offset == b.offset
        values[instruction.result] = is_equal == (instruction.form.name == "OpPtrEqual")

    return step


def _as(name: str) -> Callable[..., Value]:
    operation = INTEGER_OPERATIONS.get(name) or glsl_std.SCALAR[name]
    return lambda s, old, value: operation(s, s, old, value)


# Each gives the new value from the type, the old value and the operands. None: it writes nothing.
ATOMICS: dict[str, Callable[..., Value]] = {
    "OpAtomicLoad": lambda s, old: None,
    "OpAtomicStore": lambda s, old, value: value,
    "OpAtomicExchange": lambda s, old, value: value,
    "OpAtomicCompareExchange": lambda s, old, value, expected: value if old == expected else None,
    "OpAtomicIIncrement": lambda s, old: old + 1 & s.mask,
    "OpAtomicIDecrement": lambda s, old: old - 1 & s.mask,
    **{f"OpAtomic{name}": _as("Op" + name) for name in ("IAdd", "ISub")},
    **{f"OpAtomic{name}": _as("OpBitwise" + name) for name in ("And", "Or", "Xor")},
    **{f"OpAtomic{name}": _as(name) for name in ("SMin", "UMin", "SMax", "UMax")},
    **{f"OpAtomic{name}EXT": _as(name) for name in ("FMin", "FMax")},
    "OpAtomicFAddEXT": lambda s, old, value: s.add(old, value),
}


def _atomic(program: Program, instruction: Instruction) -> Step:
    name, (pointer, *rest) = instruction.form.name, instruction.ids[instruction.form.has_type :]
    operands = rest[3 if "Compare" in name else 2 :]  # after the scope and the semantics
    is_replacing = name in ("OpAtomicStore", "OpAtomicExchange")

    def step(values: Values, invocation: Invocation) -> None:
        execution, place = invocation.execution, known(values[pointer])
        execution.is_atomic = True
        old, given = load(place, execution), [values[id_] for id_ in operands]
        unknown = None if is_replacing or name == "OpAtomicLoad" else first_unknown((old, *given))
        new = unknown or ATOMICS[name](place.layout, old, *given)
        if new is not None:
            store(place, new, execution)
        execution.is_atomic = False
        values[instruction.result] = (
            place.layout.fill(execution.undefined) if execution.is_helper else old
        )

    return step


def through_pointer(program: Program, instruction: Instruction) -> Step | None:
    """An extended instruction that goes through a pointer, such as `Modf` or `vloadn`."""
    name, result, (type_, _, *ids) = instruction.form.operation, instruction.result, instruction.ids
    if name.startswith(("vload", "vstore")):
        return _vector_access(program, instruction)
    entry = (glsl_std.THROUGH_A_POINTER | opencl_std.THROUGH_A_POINTER).get(name)
    if not entry:
        return None
    second = program.layouts.pointee(program.module.type_of(ids[1]))
    both = Record([program.layouts[type_], second], (0, 0), ("", ""))
    function = entry(Site(both, [program.type_of(ids[0])]))

    def step(values: Values, invocation: Invocation) -> None:
        values[result], part = function(values[ids[0]])
        store(values[ids[1]], part, invocation.execution)

    return step


def _vector_access(program: Program, instruction: Instruction) -> Step:
    """`vloadn`, `vstoren` and their forms for halves, which convert as they load or store."""
    name, (*data, index, base) = instruction.form.operation, instruction.ids[2:]
    own = program.type_of(data[0] if data else instruction.result)
    scalar = program.layouts.pointee(program.module.type_of(base)).scalar
    in_memory = Repeated(scalar, own.count, scalar.size) if own.count else scalar
    is_padded = own.count == 3 and "a_half" in name  # vloada and vstorea
    stride = scalar.size * (4 if is_padded else own.scalars)
    convert: Function = CORE["OpCopyObject"](Site(own, [own]))
    if "half" in name and data:
        rounding = ROUNDINGS[instruction.literals[-1] if name.endswith("_r") else "RTE"]
        convert = componentwise(lambda r, s, x: to_float(r, x, rounding))(Site(in_memory, [own]))
    elif "half" in name:
        convert = CORE["OpFConvert"](Site(own, [in_memory]))

    def step(values: Values, invocation: Invocation) -> None:
        start = known(values[base])
        offset = start.offset + known(values[index]) * stride
        _check_moved(start.memory, offset, program)
        pointer = Pointer(start.memory, offset, in_memory)
        if data:
            store(pointer, convert(values[data[0]]), invocation.execution)
        else:
            values[instruction.result] = convert(load(pointer, invocation.execution))

    return step


ACCESSES: dict[str, Compiler] = {
    "OpLoad": _load,
    "OpStore": _store,
    "OpCopyMemory": _copy,
    "OpCopyMemorySized": _copy,
    "OpVariable": _variable,
    **{f"Op{a}{b}AccessChain": _access_chain for a in ("", "InBounds") for b in ("", "Ptr")},
    "OpArrayLength": _array_length,
    **dict.fromkeys(("OpPtrEqual", "OpPtrNotEqual"), _compare_pointers),
    **dict.fromkeys(("OpConvertUToPtr", "OpConvertPtrToU"), cast),
    **dict.fromkeys(("OpPtrCastToGeneric", "OpGenericCastToPtr"), cast),
    **dict.fromkeys(ATOMICS, _atomic),
}
