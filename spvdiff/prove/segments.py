"""A module's functions, compiled to segments as they are reached.

A segment is straight-line code: a list of steps, and then a way out, which gives the next segment.
A block is several segments if it calls a function, or waits for the other invocations.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial

from spvdiff.analysis.cfg import MERGES, Cfg
from spvdiff.prove.accesses import ACCESSES, Step, Values, cast, through_pointer
from spvdiff.prove.conversions import CONVERSION_DECORATIONS, decorated_conversion
from spvdiff.prove.images import IMAGES
from spvdiff.prove.layouts import Layout
from spvdiff.prove.operations import Function
from spvdiff.prove.program import Program, entry_of, not_modelled
from spvdiff.prove.stage_effects import STAGE_EFFECTS, debug_printf
from spvdiff.prove.state import Execution, Invocation, undefined_behaviour
from spvdiff.prove.values import Doubt, Stop, Unknown, Value, known
from spvdiff.prove.wrapping import WRAP_DECORATIONS, without_wrapping
from spvdiff.spirv.instruction import Instruction, Literal

Exit = Callable[[Values, Invocation], "Segment | None"]

_COMPILERS = ACCESSES | IMAGES | STAGE_EFFECTS
_WITHOUT_EFFECT = (
    *MERGES,
    *("OpNop", "OpMemoryBarrier", "OpLifetimeStart", "OpLifetimeStop"),
    *("OpBeginInvocationInterlockEXT", "OpEndInvocationInterlockEXT"),
)
_ENDING = {"OpKill", "OpTerminateInvocation", "OpEmitMeshTasksEXT"}
_ENDING |= {"OpIgnoreIntersectionKHR", "OpTerminateRayKHR"}
# Parts of the names of the operations that give no value for some operands.
_PARTIAL = re.compile(
    "[SU](Div|Mod|Rem|Clamp)|Shift|BitField|Dynamic|Shuffle|ConvertFTo|_clamp|Sat"
)
# Decorations that change what an instruction computes.
_NOT_MODELLED = ("SaturatedToLargestFloat8NormalConversionEXT",)
_WORKGROUP = 2  # the scope


class Segment:
    """Straight-line code. `instructions` has one for each step, and then one for the exit."""

    __slots__ = ("cost", "exit", "instructions", "steps")

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.instructions: list[Instruction] = []
        self.cost = 1
        self.exit: Exit


class Code:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._graphs: dict[int, Cfg] = {}
        self._blocks: dict[tuple[int, int], Segment] = {}

    def entry(self, function: int) -> Segment:
        found = self._program.functions.get(function)
        if not found or not found.blocks:
            raise Stop(Doubt.NOT_MODELLED, "a call of a function that has no body")
        return self._block(function, found.blocks[0].label)

    def _block(self, function: int, label: int) -> Segment:
        if (function, label) not in self._blocks:
            self._blocks[function, label] = self._compile(function, label)
        return self._blocks[function, label]

    def _compile(self, function: int, label: int) -> Segment:
        if function not in self._graphs:
            self._graphs[function] = Cfg(self._program.functions[function])
        cfg = self._graphs[function]
        *code, last = [*cfg.variables * (label == cfg.order[0]), *cfg.code[label]]
        first = segment = Segment()
        for instruction in code:
            name = instruction.form.name
            if (
                name in ("OpFunctionCall", "OpControlBarrier")
                or instruction.form.category == "Derivative"
            ):
                segment.instructions.append(instruction)
                leave = self._call if name == "OpFunctionCall" else self._meeting
                segment.exit = leave(instruction, following := Segment())
                segment = following
            elif name not in _WITHOUT_EFFECT:
                self._add(segment, instruction)
        if last.form.name in _ENDING:
            self._add(segment, last)
        segment.instructions.append(last)
        segment.exit = self._terminator(function, label, last)
        return first

    def _add(self, segment: Segment, instruction: Instruction) -> None:
        if step := self._step(instruction):
            segment.steps.append(step)
            segment.instructions.append(instruction)
            layout = self._program.type_of(instruction.result)
            is_computed = (
                bool(entry_of(instruction.form)) and instruction.form.category != "Composite"
            )
            is_product = "Matrix" in instruction.form.operation or bool(instruction.form.extended)
            segment.cost += 1 + is_computed * min(layout.scalars, 16) * (1 + 3 * is_product) // 2

    def _step(self, instruction: Instruction) -> Step | None:
        program, form, result = self._program, instruction.form, instruction.result
        decorations = program.module.annotations.decorations.get(result, ())
        if form.unknown or any(name in _NOT_MODELLED for name, _ in decorations):
            return self._without_model(instruction)
        if form.name == "OpPhi":
            raise Stop(Doubt.INVALID, "a phi whose blocks are not those that lead to it")
        if form.name == "OpUndef":
            layout = program.type_of(result)
            return lambda v, invocation: v.update(
                {result: layout.fill(invocation.execution.undefined)}
            )
        if form.name == "OpBitcast" and (step := cast(program, instruction)):
            return step
        types = (program.module.type_of(id_) for id_ in (result, *instruction.ids))
        if any("Cooperative" in program.module.types.opcode(type_) for type_ in types):
            return self._without_model(instruction)
        entry = entry_of(form)
        if any(name in CONVERSION_DECORATIONS for name, _ in decorations):
            entry = decorated_conversion(form.name, decorations)
        if entry:
            operands = instruction.typed_operands[3 if form.extended else 1 :]
            function = entry(site := program.site(instruction.ids[0], operands))
            for name, _ in decorations:
                if name in WRAP_DECORATIONS:
                    function = without_wrapping(function, form.name, name, site)
            step = _computing(function, result, [o for o in operands if isinstance(o, int)])
            is_partial = decorations or _PARTIAL.search(form.operation)
            return _checked(step, result, site.result) if is_partial else step
        if form.extended and form.extended.set_name == "NonSemantic.DebugPrintf":
            return debug_printf(program, instruction)
        if form.extended and form.extended.set_name.startswith("NonSemantic."):
            return None
        compiler = through_pointer if form.extended else _COMPILERS.get(form.name)
        step = compiler(program, instruction) if compiler else None
        if step and "AccessChain" in form.name:
            return _until_used(step, result)
        return step or self._without_model(instruction)

    def _without_model(self, instruction: Instruction) -> Step:
        """Compile an instruction that has no model, so that its result is unknown.

        If it may have any other effect, the run ends.
        """
        unknown, layout = not_modelled(instruction), self._program.type_of(instruction.result)
        if self._program.effects.of(instruction).is_observable or not instruction.result:
            return lambda values, invocation: known(unknown)
        return lambda values, invocation: values.update(
            {instruction.result: layout.fill(lambda _: unknown)}
        )

    def _call(self, call: Instruction, following: Segment) -> Exit:
        callee, arguments = call.ids[1], call.ids[2:]

        def enter(values: Values, invocation: Invocation) -> Segment:
            first, parameters = self.entry(callee), self._program.functions[callee].parameters
            if callee in invocation.callees:
                raise Stop(Doubt.NOT_MODELLED, "recursion")
            for parameter, argument in zip(parameters, arguments, strict=True):
                values[parameter.result] = values[argument]
            invocation.stack.append((following, call.result, callee))
            invocation.callees.add(callee)
            return first

        return enter

    def _meeting(self, instruction: Instruction, following: Segment) -> Exit:
        def wait(values: Values, invocation: Invocation) -> Segment:
            is_barrier = instruction.form.name == "OpControlBarrier"
            if (
                is_barrier
                and invocation.execution.is_shared
                and values[instruction.ids[0]] != _WORKGROUP
            ):
                raise Stop(Doubt.NOT_MODELLED, "a barrier that is not for the workgroup")
            invocation.waits_at = instruction
            return following

        return wait

    def _edge(self, function: int, source: int, target: int) -> Exit:
        copies = self._graphs[function].copies(source, target)
        phis, ids = [phi.result for phi, _ in copies], [value for _, value in copies]
        block = partial(self._block, function, target)

        def follow(values: Values, invocation: Invocation) -> Segment:
            if phis:
                invocation.execution.steps += len(phis)
                if invocation.execution.trace:
                    invocation.execution.trace.copies(copies, values)
                values.update(zip(phis, [values[id_] for id_ in ids], strict=True))
            return block()

        return follow

    def _terminator(self, function: int, label: int, last: Instruction) -> Exit:
        name, ids = "" if last.form.unknown else last.form.name, last.ids
        edge = partial(self._edge, function, label)
        if name == "OpBranch":
            return edge(ids[0])
        if name == "OpBranchConditional":
            true, false = edge(ids[1]), edge(ids[2])
            return lambda v, invocation: (true if known(v[ids[0]]) else false)(v, invocation)
        if name == "OpSwitch":
            mask = self._program.type_of(ids[0]).scalar.decode(-1)
            _, _, *rest = last.typed_operands
            pairs = zip(rest[::2], rest[1::2], strict=True)
            cases = {
                int(n.value) & mask: edge(to)
                for n, to in pairs
                if isinstance(n, Literal) and isinstance(to, int)
            }
            default = edge(ids[1])
            return lambda v, invocation: cases.get(known(v[ids[0]]), default)(v, invocation)
        if name in ("OpReturn", "OpReturnValue"):
            return partial(_return, ids)
        return partial(_end, last)


def _return(ids: Sequence[int], values: Values, invocation: Invocation) -> Segment | None:
    if not invocation.stack:
        return None
    following: Segment = invocation.stack[-1][0]
    _, result, callee = invocation.stack.pop()
    invocation.callees.remove(callee)
    values[result] = values[ids[0]] if ids else None
    return following


def _end(last: Instruction, values: Values, invocation: Invocation) -> None:
    if last.form.name == "OpUnreachable":
        raise undefined_behaviour("unreachable code")
    if last.form.name not in _ENDING:
        raise Stop(Doubt.NOT_MODELLED, last.form.name)


def _computing(function: Function, result: int, ids: Sequence[int]) -> Step:
    """The step that applies a function, specialized for the commonest numbers of operands."""
    a, b = (*ids, 0, 0)[:2]

    def unary(values: Values, invocation: Invocation) -> None:
        values[result] = function(values[a])

    def binary(values: Values, invocation: Invocation) -> None:
        values[result] = function(values[a], values[b])

    def general(values: Values, invocation: Invocation) -> None:
        values[result] = function(*[values[id_] for id_ in ids])

    return {1: unary, 2: binary}.get(len(ids), general)


def _until_used(step: Step, result: int) -> Step:
    """Wrap a step so that its failure counts only once its result is used.

    NEW may make a pointer that is out of bounds, as long as it does not use it.
    """

    def deferred(values: Values, invocation: Invocation) -> None:
        try:
            step(values, invocation)
        except Stop as stop:
            if invocation.execution.is_reference and stop.doubt is Doubt.UNDEFINED_BEHAVIOUR:
                raise
            values[result] = Unknown(stop.doubt, stop.detail)

    return deferred


def _checked(step: Step, result: int, layout: Layout) -> Step:
    """Deals with a result that the specification leaves open."""

    def settle(value: Value, execution: Execution) -> Value:
        if type(value) is tuple:
            return tuple([settle(part, execution) for part in value])
        if type(value) is not Unknown or value.doubt not in (
            Doubt.UNDEFINED,
            Doubt.UNDEFINED_BEHAVIOUR,
        ):
            return value
        if execution.is_reference and value.doubt is Doubt.UNDEFINED_BEHAVIOUR:
            known(value)
        return value if execution.filling is None else execution.undefined(layout.scalar)

    def checked(values: Values, invocation: Invocation) -> None:
        step(values, invocation)
        values[result] = settle(values[result], invocation.execution)

    return checked
