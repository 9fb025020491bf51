"""Evaluating a function on symbols: all paths at once, with calls inlined.

Each block is evaluated once, on the merged states of the edges that lead to it.
"""

from collections.abc import Callable, Iterable, Sequence

from spvdiff.prove.bindings import OUTPUTS
from spvdiff.prove.symbolic.algebra import EQUAL
from spvdiff.prove.symbolic.composites import Local, Shared, flattened, terms_of
from spvdiff.prove.symbolic.cursor import Cursor
from spvdiff.prove.symbolic.frames import RETURNED, STOPPED, Frame
from spvdiff.prove.symbolic.instructions import Instructions
from spvdiff.prove.symbolic.runs import BRANCH, RESULT, WORLD, Run, State
from spvdiff.prove.symbolic.shapes import Shape
from spvdiff.prove.symbolic.side import Side
from spvdiff.prove.symbolic.terms import CONSTANT, MEMORY, Term, are_constant
from spvdiff.prove.symbolic.turns import Turns
from spvdiff.prove.values import Doubt, Stop, Value
from spvdiff.spirv.instruction import Instruction

_DISCARDS = ("OpKill", "OpTerminateInvocation")
_BY_VALUE = "FuncParamAttr", "ByVal"


class Walker:
    """Evaluates functions on symbols.

    Loops of up to `most_turns` are unrolled. `missing` gives the value of an id not yet met.
    """

    def __init__(
        self,
        side: Side,
        state: State,
        most_turns: int = 0,
        missing: Callable[[int], Value] | None = None,
    ) -> None:
        self._side = side
        self._terms = side.terms
        self._missing = missing or side.value
        self.at = Cursor(side, state, self._value)
        self.instructions = Instructions(self.at)
        self._turns = Turns(self.at, self._loop_body, most_turns)
        self._frames: list[Frame] = []

    def function(self, id_: int, arguments: Sequence[Value]) -> Run:
        """The run of a function. Its variables and its result stay in the last state."""
        result, returns = self._enter(id_, arguments)
        if result is not None:
            self.at.state.variables[RESULT] = result
        self.at.run.effects.update(returns)
        return self._finish()

    def stretch(self, shape: Shape, ids: Iterable[int]) -> Run:
        """The run of a part of a function. The last state gets the values of these ids."""
        self._frames.append(Frame(0, shape))
        self._body()
        for id_ in ids if self.at.is_reached else ():
            self.at.state.variables[RESULT, id_] = self._value(id_)
        return self._finish()

    def _finish(self) -> Run:
        run = self.at.run
        run.end = self.at.state if self.at.is_reached else None
        run.stop = self._frames[-1].take(self._terms, STOPPED)
        run.body.end = run.now
        return run

    def _value(self, id_: int) -> Value:
        frame = self._frames[-1]
        found = frame.values.get(id_)
        if found is not None:
            return found
        if id_ in frame.shape.escaping:
            return self.at.state.variables[frame.function, id_]
        found = frame.values[id_] = self._missing(id_)
        return found

    def _define(self, instruction: Instruction, value: Value) -> None:
        """Record the value of an instruction's result.

        What outlives a loop is kept in the state, as it depends on which turn was the last.
        """
        frame, id_, run = self._frames[-1], instruction.result, self.at.run
        if id_ in frame.shape.escaping:
            self.at.state.variables[frame.function, id_] = value
        else:
            frame.values[id_] = value
        if len(self._frames) > 1 and run.folded.get(instruction, True):
            is_pointer = type(value) in (Local, Shared)
            run.folded[instruction] = not is_pointer and are_constant(flattened(value))
        if self._side.is_unused(instruction):
            kind = RESULT, self._side.declarations.type(instruction.ids[0])
            self.at.trace(instruction, kind, flattened(value))

    def _call(self, call: Instruction) -> Value:
        at, side, (_, id_, *ids) = self.at, self._side, call.ids
        arguments = [*map(at.operand, ids)]
        at.trace(call, (call.form.name, id_), flattened(tuple(arguments)))
        for parameter, argument in zip(side.program.functions[id_].parameters, ids, strict=True):
            if _BY_VALUE in side.declarations.qualifiers(parameter.result):
                raise Stop(Doubt.NOT_MODELLED, "a pointer that is passed by value")
            at.run.sources.setdefault(parameter, set()).add(side.module.definitions[argument])
        result, returns = self._enter(id_, arguments)
        at.run.sources.setdefault(call, set()).update(returns)
        callee = self._frames.pop()
        for state in callee.waiting.get(STOPPED, ()):
            self._frames[-1].send(STOPPED, state)
        for variable in callee.shape.cfg.variables:
            at.state.variables.pop(variable.result, None)
        for escaping in callee.shape.escaping:
            at.state.variables.pop((id_, escaping), None)
        return self.instructions.decorated(call.result, result)

    def _enter(self, id_: int, arguments: Sequence[Value]) -> tuple[Value, list[Instruction]]:
        """Evaluates a function in a new frame. Gives its result, and the returns that give that."""
        if any(frame.function == id_ for frame in self._frames):
            raise Stop(Doubt.NOT_MODELLED, "recursion")
        shape, decorated = self._side.shape(id_), self.instructions.decorated
        self._frames.append(frame := Frame(id_, shape))
        parameters = self._side.program.functions[id_].parameters
        for parameter, argument in zip(parameters, arguments, strict=True):
            frame.values[parameter.result] = decorated(parameter.result, argument)
        for variable in shape.cfg.variables:
            self._declare(variable)
        self._body()
        ends = (code[-1] for code in shape.cfg.code.values())
        returns = [last for last in ends if last.form.name == "OpReturnValue"]
        return decorated(id_, self.at.state.variables.pop(RESULT, None)), returns

    def _declare(self, variable: Instruction) -> None:
        at, side, id_ = self.at, self._side, variable.result
        if variable.form.name != "OpVariable":
            raise Stop(Doubt.NOT_MODELLED, variable.form.name)
        self._frames[-1].values[id_] = Local(id_)
        at.run.writers[id_] = variable, at.state.guard
        at.run.executed.add(variable)
        if variable.ids[1:]:
            first = self.instructions.decorated(id_, self._value(variable.ids[1]))
            at.trace(variable, id_, terms_of(first))
        else:
            first = side.declarations.undefined(side.module.types.held_by(variable))
        at.state.variables[id_] = first

    def _body(self) -> None:
        frame = self._frames[-1]
        frame.send(frame.shape.cfg.order[0], self.at.state)
        self._blocks(0, len(frame.shape.cfg.order))
        self.at.state = frame.take(self._terms, RETURNED) or State(self._terms.false, {})
        if frame.waiting.keys() - {STOPPED}:
            raise Stop(Doubt.NOT_MODELLED, "a loop with two entries")

    def _loop_body(self, header: int) -> None:
        self._blocks(header, self._frames[-1].shape.ends[header], is_loop=True)

    def _blocks(self, start: int, end: int, *, is_loop: bool = False) -> None:
        """Evaluates the blocks at a range of positions."""
        frame, position = self._frames[-1], start
        while position < end:
            label = frame.shape.cfg.order[position]
            state = frame.take(self._terms, label)
            starts_loop = position in frame.shape.ends and not (is_loop and position == start)
            if state and starts_loop:
                self._turns.evaluate(frame, position, state)
            elif state:
                self._block(label, state)
            position = frame.shape.ends[position] if starts_loop else position + 1

    def _block(self, label: int, state: State) -> None:
        at, cfg, executed = self.at, self._frames[-1].shape.cfg, self.at.run.executed
        at.state = state
        for phi in cfg.phis.get(label, ()):
            executed.add(phi)
            value = state.variables.pop(phi.result)
            self._define(phi, self.instructions.decorated(phi.result, value))
        *straight, last = cfg.code[label]
        self._terms.spend(2 * len(straight) + 1)
        for instruction in straight:
            executed.add(instruction)
            is_call = instruction.form.name == "OpFunctionCall"
            value = self._call(instruction) if is_call else self.instructions.evaluate(instruction)
            if is_call and not at.is_reached:
                return
            if value is not None:
                self._define(instruction, value)
        executed.add(last)
        self._leave(label, last)

    def _leave(self, label: int, last: Instruction) -> None:
        at, terms, frame = self.at, self._terms, self._frames[-1]
        name, (guard, variables) = "" if last.form.unknown else last.form.name, at.state
        if name == "OpBranch":
            self._follow(label, last.ids[0], at.state)
        elif name in ("OpBranchConditional", "OpSwitch"):
            selector = at.operations.decisive(at.operand(last.ids[0]))
            at.note_hazards()
            at.trace(last, BRANCH, [selector])
            ways = self._ways(last, selector)
            if selector.op == CONSTANT and last.ids[0] not in self._side.module.declarations:
                frame.decided += ways
            for target, condition in ways.items():
                if (taken := terms.both(guard, condition)) is not terms.false:
                    terms.spend(len(variables) >> 6)
                    self._follow(label, target, State(taken, variables.copy()))
        elif name in ("OpReturn", "OpReturnValue"):
            variables.update([(RESULT, at.operand(id_)) for id_ in last.ids])
            frame.send(RETURNED, at.state)
        elif name == "OpUnreachable":
            at.note_hazards(terms.true)
        else:
            if name in _DISCARDS and OUTPUTS in variables:
                variables[OUTPUTS] = terms.symbol(MEMORY, *OUTPUTS)
            self.instructions.evaluate(last)
            frame.send(STOPPED, State(guard, {WORLD: variables[WORLD]}))

    def _ways(self, branch: Instruction, selector: Term) -> dict[int, Term]:
        """The condition under which each target is taken."""
        terms = self._terms
        if branch.form.name == "OpBranchConditional":
            cases, default = [(selector, branch.ids[1])], branch.ids[2]
        else:
            _, default, *rest = map(int, branch.operands)
            pairs = sorted(zip(rest[::2], rest[1::2], strict=True))
            numbers = [(terms.constant(selector.width, n), target) for n, target in pairs]
            cases = [(terms.compare(EQUAL, selector, n), target) for n, target in numbers]
        ways: dict[int, Term] = {}
        others = terms.true
        for condition, target in (*cases, (terms.true, default)):
            taken = terms.both(condition, others)
            ways[target] = terms.either(ways.get(target, terms.false), taken)
            others = terms.both(terms.negate(condition), others)
        return ways

    def _follow(self, source: int, target: int, state: State) -> None:
        """Sends a state along an edge, with the values of the target's phis."""
        copies = self._frames[-1].shape.cfg.copies(source, target)
        state.variables.update([(phi.result, self.at.operand(value)) for phi, value in copies])
        self._frames[-1].send(target, state)
