"""Running an entry point: its invocations, their variables, and where they meet."""

from collections.abc import Callable, Sequence
from math import prod
from typing import TypeVar

from spvdiff.prove.accesses import store
from spvdiff.prove.bindings import INPUTS, OUTPUTS, Binding, Kind, bindings_of
from spvdiff.prove.built_ins import StageInputs, local_size
from spvdiff.prove.floats import Floats
from spvdiff.prove.layouts import Scalar
from spvdiff.prove.memory import DESCRIPTOR_STRIDE, Memory, Pointer
from spvdiff.prove.operations import Site, componentwise
from spvdiff.prove.program import Program
from spvdiff.prove.segments import Code, Segment
from spvdiff.prove.state import Execution, Invocation, undefined_behaviour
from spvdiff.prove.values import Doubt, Float, Handle, Stop, Unknown, Value
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.types import Pointer as PointerType

SPECIALIZATION = "specialization constant"  # the kind of resource
ARGUMENT = "argument"  # of a kernel
_LARGEST_GROUP = 1024
_SHARING_OUTPUTS = ("TessellationControl", "MeshEXT", "MeshNV")
_WRITTEN_FOR_LATER = (("hit attributes", "IntersectionKHR"), ("task payload", "TaskEXT"))
# What Python raises when the operands of an instruction do not fit it.
_MISFITS = (AssertionError, AttributeError, LookupError, TypeError, ValueError, ArithmeticError)

_Result = TypeVar("_Result")
Order = Callable[[int], Sequence[int]]  # which of so many invocations run, in which order


class Machine:
    """Runs one entry point, any number of times."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.bindings = bindings_of(program)
        self._code = Code(program)
        decoration, types = program.module.annotations.decoration, program.module.types
        inputs = [binding for binding in self.bindings if binding.kind is Kind.INPUT]
        flat = {
            (t if isinstance(t, int) else t[0])
            for t in program.module.annotations.decorations
            if decoration(t, "Flat") or decoration(t, "PerVertexKHR")
        }
        self._flat = [
            b
            for b in inputs
            if flat & {b.variable.result, types.peel(types.held_by(b.variable))[1]}
        ]

    def run(self, execution: Execution, order: Order, most_each: int, most_in_all: int) -> None:
        """Run the invocations. Raises `Stop` if they do not end within the limits on steps."""
        setting = execution.setting
        count = prod(local_size(execution))
        if count > _LARGEST_GROUP:
            raise Stop(Doubt.BUDGET, f"a workgroup of {count:,} invocations")
        is_quad = setting.quad and self.program.entry.model == "Fragment"
        indexes = range(4) if is_quad else order(count)
        execution.is_shared = len(indexes) > 1 and not is_quad
        constants = self.program.constants(
            lambda *a: self._specialize(execution, *a), execution.undefined
        )
        shared: dict[object, Memory] = {}
        invocations = [self._start(execution, n, constants.copy(), shared) for n in indexes]
        execution.steps += len(indexes) * (5 + 2 * len(self.bindings) + len(constants) // 64)
        execution.epoch += 1  # initializers race with nothing
        for invocation in invocations[1:] if is_quad else ():
            invocation.is_helper = True
        try:
            while True:
                for invocation in invocations:
                    self._advance(invocation, min(execution.steps + most_each, most_in_all))
                if not any(invocation.waits_at for invocation in invocations):
                    execution.is_helper, execution.epoch = True, execution.epoch + 1
                    return
                self._meet(invocations, execution)
        finally:
            for invocation in invocations:
                invocation.values.clear()  # they are in a cycle, and the collector runs rarely

    def _specialize(self, execution: Execution, number: int, default: int, scalar: Scalar) -> int:
        if (size := self.program.common.sizes.get(number)) is not None:
            return execution.inputs.choose((SPECIALIZATION, number), (size,))
        return execution.inputs.read((SPECIALIZATION, number), 0, scalar, usual=default)

    def _start(
        self,
        execution: Execution,
        index: int,
        values: dict[int, Value],
        shared: dict[object, Memory],
    ) -> Invocation:
        invocation = Invocation(execution, index, values)
        inputs = Memory(StageInputs(invocation, self._is_flat), INPUTS)
        execution.current = index
        is_own = self.program.entry.model in _SHARING_OUTPUTS or not index
        outputs = execution.memory(OUTPUTS, execution.blank) if is_own else Memory(execution.blank)
        if self.program.entry.model == "Fragment":  # a helper still reads back what it wrote
            outputs = Memory(execution.blank, OUTPUTS)
            execution.memories |= {OUTPUTS: outputs} if not index else {}
        for binding in self.bindings:
            memory = {Kind.INPUT: inputs, Kind.OUTPUT: outputs}.get(binding.kind)
            memory = memory or self._memory(binding, execution, shared)
            values[binding.variable.result] = pointer = Pointer(
                memory, binding.offset, binding.layout
            )
            if binding.kind is Kind.NOT_MODELLED:
                values[binding.variable.result] = Unknown(Doubt.NOT_MODELLED, binding.resource[0])
            elif len(binding.variable.ids) > 1:
                store(pointer, values[binding.variable.ids[1]], execution)
        for n, parameter in enumerate(
            self.program.functions[self.program.entry.function].parameters
        ):
            values[parameter.result] = self._argument(n, parameter, execution, shared)
        invocation.segment = self._code.entry(self.program.entry.function)
        return invocation

    def _memory(
        self, binding: Binding, execution: Execution, shared: dict[object, Memory]
    ) -> Memory:
        resource = binding.resource
        if binding.kind is Kind.BUFFER:
            # A shader that fills these for a later one finds nothing in them.
            is_blank = (resource[0], self.program.entry.model) in _WRITTEN_FOR_LATER
            return execution.memory(resource, execution.blank if is_blank else None)
        if binding.kind is Kind.HANDLE:
            return Memory(lambda offset, _: Handle(resource, offset // DESCRIPTOR_STRIDE))
        if binding.kind is Kind.WORKGROUP:
            return shared.setdefault(resource, execution.shared(execution.blank))
        return Memory(execution.blank)

    def _argument(
        self,
        number: int,
        parameter: Instruction,
        execution: Execution,
        shared: dict[object, Memory],
    ) -> Value:
        layouts, type_, resource = self.program.layouts, parameter.ids[0], (ARGUMENT, number)
        found = self.program.module.types[type_]
        if isinstance(found, PointerType):
            if found.storage == "Workgroup":
                memory = shared.setdefault(resource, execution.shared(execution.blank))
            elif found.storage == "Function":  # a struct that is passed by value
                memory = Memory(execution.from_inputs(resource))
            else:
                memory = execution.memory(resource)
            return Pointer(memory, 0, layouts.pointee(type_))
        if type(layouts[type_]) is Scalar:
            return Unknown(
                Doubt.NOT_MODELLED, f"an argument of {self.program.module.types.opcode(type_)}"
            )
        return layouts[type_].load(Memory(execution.from_inputs(resource)), 0)

    def _is_flat(self, offset: int) -> bool:
        return any(b.layout.path(offset - b.offset) is not None for b in self._flat)

    def _advance(self, invocation: Invocation, most_steps: int) -> None:
        """Run an invocation until it ends or waits."""
        execution, values = invocation.execution, invocation.values
        execution.current, execution.is_helper = invocation.index, invocation.is_helper
        segment: Segment | None = invocation.segment
        while segment and not invocation.waits_at:
            execution.steps += segment.cost
            if execution.steps > most_steps:
                raise Stop(Doubt.BUDGET)
            execution.visited.add(segment)
            if execution.trace:
                segment = execution.trace.run(segment, invocation)
                continue
            for step in segment.steps:
                step(values, invocation)
            segment = segment.exit(values, invocation)
        invocation.segment = segment

    def _meet(self, invocations: list[Invocation], execution: Execution) -> None:
        """Lets the invocations past the barrier or the derivative at which they wait."""
        first = invocations[0].waits_at
        places = {(i.waits_at, *(call[1] for call in i.stack)) for i in invocations}
        waiting = [invocation for invocation in invocations if invocation.waits_at]
        if any(i.waits_at.form.category == "Derivative" for i in waiting):
            if self.program.entry.model != "Fragment":
                raise Stop(Doubt.NOT_MODELLED, "a derivative outside a fragment shader")
            for invocation in waiting:
                self._differentiate(invocation, invocations if len(places) == 1 else [])
        elif len(places) > 1 or not first:
            raise undefined_behaviour("a barrier that not all invocations reach")
        else:
            execution.epoch += 1
        for invocation in waiting:
            invocation.waits_at = None

    def _differentiate(self, invocation: Invocation, quad: list[Invocation]) -> None:
        """Compute the derivative that an invocation waits for.

        Without the whole quad the result is undefined. A coarse one may be of either row.
        """
        instruction = invocation.waits_at
        name, layout = instruction.form.name, self.program.type_of(instruction.result)
        own = invocation.index

        def along(r: Floats, bit: int, pixels: Sequence[Float]) -> Float:
            near, far = (r.subtract(pixels[n | bit], pixels[n & ~bit]) for n in (own, own ^ 3))
            spread = 0 if "Fine" in name else abs(near.value - far.value) + far.error
            return Float(near.value, near.error + spread, near.origin)

        def derivative(r: Floats, _: Floats, *pixels: Float) -> Float:
            x, y = along(r, 1, pixels), along(r, 2, pixels)
            if "Fwidth" in name:
                return r.add(*(Float(abs(d.value), d.error, d.origin) for d in (x, y)))
            return x if "DPdx" in name else y

        found = layout.fill(invocation.execution.undefined)
        if quad:
            operands = [pixel.values[instruction.ids[1]] for pixel in quad]
            found = componentwise(derivative)(Site(layout, [layout]))(*operands)
        invocation.values[instruction.result] = found


def attempt(work: Callable[[], _Result]) -> _Result | Stop:
    """The work's result, or why it could not be done. An invalid module is no internal error."""
    try:
        return work()
    except Stop as stop:
        return stop
    except RecursionError:
        return Stop(Doubt.BUDGET, "types or constants that are nested too deeply")
    except _MISFITS as error:
        return Stop(Doubt.INVALID, repr(error))
