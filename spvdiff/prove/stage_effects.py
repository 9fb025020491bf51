"""The instructions whose effects are results in an order: emits, traces, prints and the like."""

from collections.abc import Hashable

from spvdiff.prove.accesses import Compiler, Step, Values, load
from spvdiff.prove.bindings import OUTPUTS
from spvdiff.prove.memory import Cell, Memory, Pointer
from spvdiff.prove.program import Program
from spvdiff.prove.state import Invocation, cells_of
from spvdiff.prove.values import UNDEFINED
from spvdiff.spirv.instruction import Instruction

END_OF_PRIMITIVE = "end of primitive"
_TRACE = "structure flags mask offset stride miss origin tmin direction tmax payload"
# Each with its title, and the names of its operands.
_EVENTS = {
    "OpTraceRayKHR": ("trace", _TRACE),
    "OpExecuteCallableKHR": ("call of a callable shader", "index data"),
    "OpReportIntersectionKHR": ("report of an intersection", "t kind"),
    "OpIgnoreIntersectionKHR": ("intersection ignored", ""),
    "OpTerminateRayKHR": ("ray terminated", ""),
    "OpEmitMeshTasksEXT": ("launch of mesh shaders", "x y z"),
    "OpSetMeshOutputsEXT": ("size of the mesh", "vertices primitives"),
    "OpEndPrimitive": (END_OF_PRIMITIVE, ""),
}
_ONCE_A_GROUP = ("OpEmitMeshTasksEXT", "OpSetMeshOutputsEXT")
_MEANINGFUL_BITS = {"mask": 0xFF, "offset": 0xF, "stride": 0xF, "miss": 0xFFFF}


def _event(program: Program, instruction: Instruction) -> Step:
    form = instruction.form
    title, names = _EVENTS[form.name]
    operands = list(zip(names.split(), instruction.ids[form.has_type :], strict=False))

    def step(values: Values, invocation: Invocation) -> None:
        execution = invocation.execution
        if form.name in _ONCE_A_GROUP and invocation.index:
            return
        number = len(execution.events.get(execution.current, ()))
        cells: dict[Hashable, Cell] = {}
        for name, id_ in operands:
            value = values[id_]
            if type(value) is Pointer:
                cells |= _exchange(value, name, number, invocation)
            else:
                is_masked = name in _MEANINGFUL_BITS and type(value) is int
                cells |= cells_of(
                    program.type_of(id_),
                    value & _MEANINGFUL_BITS[name] if is_masked else value,
                    name,
                )
        if form.has_result:  # whether the hit was accepted; it has the attributes as they are now
            attributes = execution.memories.get(("hit attributes",))
            cells |= (
                {f"attributes at byte {n}": c for n, c in attributes.cells.items()}
                if attributes
                else {}
            )
            values[instruction.result] = bool(execution.inputs.choose(("accepted", number), (0, 1)))
        execution.note(title, cells)

    return step


def _exchange(
    pointer: Pointer, name: str, number: int, invocation: Invocation
) -> dict[Hashable, Cell]:
    """Hands a payload to another shader, which fills it anew. Its scalars go by their order."""
    execution, sent = invocation.execution, Memory(lambda offset, scalar: UNDEFINED)
    assert pointer.memory
    pointer.layout.store(sent, pointer.offset, load(pointer, execution))
    source = execution.from_inputs((f"{name} after call {number + 1}",))
    cells: dict[Hashable, Cell] = {}
    for n, (offset, cell) in enumerate(sent.cells.items()):
        cells[f"{name} scalar {n}"] = cell
        pointer.memory.write(offset, cell[0], source(8 * n, cell[0]))
    return cells


def _emit(program: Program, instruction: Instruction) -> Step:
    def step(values: Values, invocation: Invocation) -> None:
        outputs = invocation.execution.memory(OUTPUTS, invocation.execution.blank)
        invocation.execution.note("vertex", dict(outputs.cells.items()), OUTPUTS)
        outputs.cells.clear()

    return step


def debug_printf(program: Program, instruction: Instruction) -> Step:
    text = program.module.declarations[instruction.ids[2]].form.key.partition(" OpString ")[2]

    def step(values: Values, invocation: Invocation) -> None:
        cells: dict[Hashable, Cell] = {}
        for n, id_ in enumerate(instruction.ids[3:], 1):
            cells |= cells_of(program.type_of(id_), values[id_], f"argument {n}")
        invocation.execution.note(f"print of {text}", cells)

    return step


def _demote(program: Program, instruction: Instruction) -> Step:
    def step(values: Values, invocation: Invocation) -> None:
        invocation.execution.is_discarded |= not invocation.index
        invocation.is_helper = invocation.execution.is_helper = True

    return step


def _is_helper(program: Program, instruction: Instruction) -> Step:
    return lambda values, invocation: values.update({instruction.result: invocation.is_helper})


STAGE_EFFECTS: dict[str, Compiler] = {
    **dict.fromkeys(_EVENTS, _event),
    "OpEmitVertex": _emit,
    **dict.fromkeys(("OpDemoteToHelperInvocation", "OpKill", "OpTerminateInvocation"), _demote),
    "OpIsHelperInvocationEXT": _is_helper,
}
