"""Evaluating a function on symbols: all paths at once, with calls inlined.

Each block is evaluated once, on the merged states of the edges that lead to it. A loop's body is
evaluated for one arbitrary turn, or for every turn if it has a small constant count.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from spvdiff.prove.bindings import OUTPUTS
from spvdiff.prove.symbolic.algebra import EQUAL
from spvdiff.prove.symbolic.composites import Local, choose, mapped, terms_of
from spvdiff.prove.symbolic.instructions import Instructions
from spvdiff.prove.symbolic.runs import RESULT, WORLD, Carried, Loop, Moment, Run, State
from spvdiff.prove.symbolic.shapes import Shape
from spvdiff.prove.symbolic.side import Side
from spvdiff.prove.symbolic.terms import BOOL, CARRIED, CONSTANT, MEMORY, OPAQUE, Term, are_constant
from spvdiff.prove.values import Doubt, Stop, Value, scalars_of
from spvdiff.spirv.instruction import Instruction, Literal

_RETURN = 0  # in place of a label
_DISCARDS = ("OpKill", "OpTerminateInvocation")
_HINTS = {"None", "Unroll", "DontUnroll"}

Cells = dict[Hashable, set[int]]  # for keys of a state, the numbers of some of their scalars


@dataclass
class _Frame:
    """One call of a function."""

    function: int
    shape: Shape
    values: dict[int, Value] = field(default_factory=dict)
    waiting: dict[int, list[State]] = field(default_factory=dict)  # by the label they lead to
    decided: list[int] = field(default_factory=list)  # targets of tests that came out constant


class Walker:
    """Loops of up to `most_turns` are unrolled. `missing` gives the value of an id not yet met."""

    def __init__(
        self,
        side: Side,
        state: State,
        most_turns: int = 0,
        missing: Callable[[int], Value] | None = None,
    ) -> None:
        self._side = side
        self._terms = terms = side.terms
        self._most_turns = most_turns
        self._missing = missing or side.value
        self.run = Run(Loop(0, None, terms.true, Moment(0, 0), terms.false, Moment(0, 0)))
        self.code = Instructions(side, self.run, state, self.value)
        self._frames = list[_Frame]()
        self._stops: list[State] = []
        self._changed: dict[int, Cells] = {}  # by the loops with these headers

    def finish(self) -> Run:
        state = self.code.state
        self.run.end = state if state.guard is not self._terms.false else None
        self.run.stop = self._merge(self._stops)
        self.run.body.end = self.run.now
        return self.run

    def value(self, id_: int) -> Value:
        frame = self._frames[-1]
        found = frame.values.get(id_)
        if found is not None:
            return found
        if id_ in frame.shape.escaping:
            return self.code.state.variables[frame.function, id_]
        found = frame.values[id_] = self._missing(id_)
        return found

    def _define(self, instruction: Instruction, value: Value) -> None:
        """What outlives a loop is kept in the state, as it depends on which turn was the last."""
        frame, id_ = self._frames[-1], instruction.result
        if id_ in frame.shape.escaping:
            self.code.state.variables[frame.function, id_] = value
        else:
            frame.values[id_] = value

    def _execute(self, instructions: Sequence[Instruction]) -> None:
        """Evaluates code that does not branch."""
        code, is_unused = self.code, self._side.is_unused
        self._terms.spend(2 * len(instructions))
        for instruction in instructions:
            if code.state.guard is self._terms.false:
                return
            self.run.executed.add(instruction)
            is_call = instruction.form.name == "OpFunctionCall"
            value = self._call(instruction) if is_call else code.evaluate(instruction)
            if value is not None:
                self._define(instruction, value)
                if len(self._frames) > 1:
                    is_folded = are_constant(flattened(value)) and type(value) in (Term, tuple)
                    self.run.folded[instruction] = is_folded and self.run.folded.get(
                        instruction, True
                    )
                if is_unused(instruction):
                    self._trace_result(instruction, value)

    def _trace_result(self, instruction: Instruction, value: Value) -> None:
        kind = "result", self._side.declarations.type(instruction.ids[0])
        self.code.trace(instruction, kind, flattened(value))

    def _call(self, call: Instruction) -> Value:
        arguments = [*map(self.code.operand, call.ids[2:])]
        self.code.trace(call, ("call", call.ids[1]), flattened(tuple(arguments)))
        parameters = self._side.program.functions[call.ids[1]].parameters
        definitions = self._side.module.definitions
        for parameter, argument in zip(parameters, call.ids[2:], strict=True):
            self.run.sources.setdefault(parameter, set()).add(definitions[argument])
        return self.code.decorated(call.result, self.call(call.ids[1], arguments, call))

    def call(self, id_: int, arguments: Sequence[Value], call: Instruction | None = None) -> Value:
        """Evaluates a function, and gives its result. Only a `call` takes its variables away."""
        if any(frame.function == id_ for frame in self._frames):
            raise Stop(Doubt.NOT_MODELLED, "recursion")
        side, code, function = self._side, self.code, self._side.program.functions[id_]
        shape = side.shape(id_)
        self._frames.append(frame := _Frame(id_, shape))
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            if call and ("FuncParamAttr", "ByVal") in side.declarations.qualifiers(
                parameter.result
            ):
                raise Stop(Doubt.NOT_MODELLED, "a pointer that is passed by value")
            frame.values[parameter.result] = code.decorated(parameter.result, argument)
        for variable in shape.cfg.variables:
            self._declare(variable)
        self._body()
        self._frames.pop()
        own = [(id_, result) for result in shape.escaping]
        for key in (*own, *(v.result for v in shape.cfg.variables if call)):
            code.state.variables.pop(key, None)
        returns = {
            last[-1] for last in shape.cfg.code.values() if last[-1].form.name == "OpReturnValue"
        }
        (self.run.sources.setdefault(call, set()) if call else self.run.effects).update(returns)
        result = code.state.variables.pop(RESULT, None)
        return code.decorated(id_, result)

    def stretch(self, shape: Shape, ids: Iterable[int]) -> dict[int, Value]:
        """Evaluates a part of a function, and gives the values that these ids have at its end."""
        self._frames.append(_Frame(0, shape))
        self._body()
        has_ended = self.code.state.guard is self._terms.false
        return {} if has_ended else {id_: self.value(id_) for id_ in ids}

    def _body(self) -> None:
        frame = self._frames[-1]
        frame.waiting[frame.shape.cfg.order[0]] = [self.code.state]
        self._blocks(0, len(frame.shape.cfg.order))
        returned = self._merge(frame.waiting.pop(_RETURN, []))
        if frame.waiting:
            raise Stop(Doubt.NOT_MODELLED, "a loop with two entries")
        self.code.state = returned or State(self._terms.false, {})

    def _declare(self, variable: Instruction) -> None:
        side, id_ = self._side, variable.result
        if variable.form.name != "OpVariable":
            raise Stop(Doubt.NOT_MODELLED, variable.form.name)
        self._frames[-1].values[id_] = Local(id_)
        self.run.writers[id_] = variable, self.code.state.guard
        self.run.executed.add(variable)
        if variable.ids[1:]:
            first = self.code.decorated(id_, self.value(variable.ids[1]))
            self.code.trace(variable, id_, terms_of(first))
        else:
            first = side.declarations.undefined(side.module.types.held_by(variable))
        self.code.state.variables[id_] = first

    def _blocks(self, start: int, end: int, header: int = -1) -> None:
        """Evaluates a range of blocks. The one at `header` is that of the loop being evaluated."""
        frame, at = self._frames[-1], start
        while at < end:
            state = self._merge(frame.waiting.pop(frame.shape.cfg.order[at], []))
            is_loop = at in frame.shape.ends and at != header
            if state:
                self._loop(at, state) if is_loop else self._block(frame.shape.cfg.order[at], state)
            at = frame.shape.ends[at] if is_loop else at + 1

    def _merge(self, states: list[State]) -> State | None:
        if not states:
            return None
        terms, (guard, variables) = self._terms, states[-1]
        for other in reversed(states[:-1]):
            guard, variables = terms.either(other.guard, guard), variables.copy()
            condition = terms.restrict(other.guard, guard)
            terms.spend(len(variables) >> 4)
            for key, value in other.variables.items():
                if (mine := variables.setdefault(key, value)) is not value:
                    variables[key] = choose(terms, condition, value, mine)
        return State(guard, variables)

    def _block(self, label: int, state: State) -> None:
        frame, code = self._frames[-1], self.code
        code.state, cfg = state, frame.shape.cfg
        for phi in cfg.phis.get(label, ()):
            self._define(phi, value := code.decorated(phi.result, state.variables.pop(phi.result)))
            self.run.executed.add(phi)
            if self._side.is_unused(phi):
                self._trace_result(phi, value)
        *straight, last = cfg.code[label]
        self._execute(straight)
        if code.state.guard is not self._terms.false:
            self.run.executed.add(last)
            self._leave(label, last)
            code.note_hazards()

    def _leave(self, label: int, last: Instruction) -> None:
        terms, code, name = self._terms, self.code, "" if last.form.unknown else last.form.name
        guard, variables = code.state
        if name == "OpBranch":
            self._follow(label, last.ids[0], guard, is_last=True)
        elif name in ("OpBranchConditional", "OpSwitch"):
            selector = code.operations.decisive(code.operand(last.ids[0]))
            code.trace(last, "branch", [selector])
            ways = self._ways(last, selector)
            if selector.op == CONSTANT and last.ids[0] not in self._side.module.declarations:
                self._frames[-1].decided += ways
            for target, condition in ways.items():
                self._follow(label, target, terms.both(guard, condition))
        elif name in ("OpReturn", "OpReturnValue"):
            variables.update([(RESULT, code.operand(id_)) for id_ in last.ids])
            self._frames[-1].waiting.setdefault(_RETURN, []).append(code.state)
        elif name == "OpUnreachable":
            code.operations.hazards.append(terms.true)
        else:
            if name in _DISCARDS and OUTPUTS in variables:
                variables[OUTPUTS] = terms.symbol(MEMORY, *OUTPUTS)
            code.evaluate(last)
            self._stops.append(State(guard, {WORLD: variables[WORLD]}))

    def _ways(self, branch: Instruction, selector: Term) -> dict[int, Term]:
        """The condition under which each target is taken."""
        terms = self._terms
        if branch.form.name == "OpBranchConditional":
            cases, default = [(selector, branch.ids[1])], branch.ids[2]
        else:
            _, _, *rest = branch.typed_operands
            pairs = zip(rest[::2], rest[1::2], strict=True)
            numbered = sorted(
                (int(n.value), to)
                for n, to in pairs
                if isinstance(n, Literal) and isinstance(to, int)
            )
            cases = [
                (terms.compare(EQUAL, selector, terms.constant(selector.width, n)), to)
                for n, to in numbered
            ]
            default = branch.ids[1]
        ways: dict[int, Term] = {}
        others = terms.true
        for condition, target in (*cases, (terms.true, default)):
            ways[target] = terms.either(
                ways.get(target, terms.false), terms.both(condition, others)
            )
            others = terms.both(terms.negate(condition), others)
        return ways

    def _follow(self, source: int, target: int, guard: Term, *, is_last: bool = False) -> None:
        """Sends the state along an edge, with the values of the target's phis."""
        frame, variables = self._frames[-1], self.code.state.variables
        if guard is not self._terms.false:
            copies = frame.shape.cfg.copies(source, target)
            phis = [(phi.result, self.code.operand(value)) for phi, value in copies]
            self._terms.spend(len(variables) >> 6)
            variables = variables if is_last else variables.copy()
            variables.update(phis)
            frame.waiting.setdefault(target, []).append(State(guard, variables))

    def _loop(self, at: int, state: State) -> None:
        frame = self._frames[-1]
        header, merge = (
            frame.shape.cfg.order[at],
            frame.shape.cfg.merges.get(frame.shape.cfg.order[at]),
        )
        if merge and not _HINTS.issuperset("|".join(merge.literals).split("|")):
            self.code.state = state
            self.code.operations.hazards.append(self._terms.symbol(BOOL, merge.form.key, header))
            self.code.note_hazards()
        for id_ in frame.shape.defined_in(at):
            state.variables.pop((frame.function, id_), None)
        undo = self._checkpoint()
        earlier = len(frame.decided)
        is_done = self._unroll(at, state)
        while not is_done:
            undo()
            is_done = self._any_turn(at, state, self._changed.setdefault(header, {}))
        del frame.decided[earlier:]  # its tests say nothing of the loop around it

    def _turn(self, at: int, state: State) -> State | None:
        """Evaluates a loop's body, and gives the state in which it goes on."""
        frame = self._frames[-1]
        header = frame.shape.cfg.order[at]
        frame.waiting[header] = [State(state.guard, state.variables.copy())]
        self._blocks(at, frame.shape.ends[at], at)
        return self._merge(frame.waiting.pop(header, []))

    def _unroll(self, at: int, state: State) -> bool:
        """Evaluates turn after turn, as long as a test for leaving comes out constant.

        Says whether that got to the end. The first turn also shows what the loop changes.
        """
        frame = self._frames[-1]
        order = frame.shape.cfg.order
        if order[at] in self._changed and not self._most_turns:
            return False
        inside = {*order[at : frame.shape.ends[at]]}
        for turn in range(self._most_turns + 1):
            earlier = len(frame.decided)
            following = self._turn(at, state)
            if not following:
                return True
            if not turn:
                _note_changes(self._changed.setdefault(order[at], {}), state, following)
            if inside.issuperset(frame.decided[earlier:]):
                return False
            self.run.has_constant_count = True
            state = following
        return False

    def _any_turn(self, at: int, state: State, changed: Cells) -> bool:
        """Evaluates one turn, with a symbol for each scalar that is known to change.

        If others change too, they are added, and it must be done again.
        """
        frame, terms, code, run = self._frames[-1], self._terms, self.code, self.run
        loop = Loop(
            frame.shape.cfg.order[at], code.loop, state.guard, run.now, terms.false, run.now
        )
        serial, symbols = next(terms.loops), count()

        def symbol(first: Term) -> Term:
            return terms.term(CARRIED, first.width, (), (serial, next(symbols)))

        def carry(value: Value, numbers: set[int]) -> Value:
            places = count()
            return mapped(lambda x: symbol(*terms_of(x)) if next(places) in numbers else x, value)

        keys = [key for key in changed if key in state.variables]
        start = State(
            state.guard, state.variables | {k: carry(state.variables[k], changed[k]) for k in keys}
        )
        zero, outer = terms.constant(OPAQUE, 0), (code.loop, code.turn)
        turn, before = symbol(zero), {label: len(found) for label, found in frame.waiting.items()}
        stops, code.loop, code.turn = len(self._stops), loop, turn
        following = self._turn(at, start) or State(terms.false, start.variables)
        code.loop, code.turn = outer
        if _note_changes(changed, start, following):
            return False
        loop.carried.append(Carried(turn, zero, terms.scale(turn, 1, 1)))
        for key in keys:
            values = (scalars_of(s.variables[key]) for s in (start, state, following))
            loop.carried += [
                Carried(*row) for row in zip(*values, strict=True) if row[0] is not row[1]
            ]
        loop.again, loop.end = following.guard, run.now
        code.loop.inside.append(loop)
        run.exits.append(terms.negate(loop.again))
        # After the loop the symbols are those of its last turn, so `again` is false. Adding it
        # to one way out lets the guards of all ways out join to the guard before the loop.
        ways = [(found, before.get(label, 0)) for label, found in frame.waiting.items()]
        for found, first in (*ways, (self._stops, stops)):
            if len(found) > first:
                found[first] = found[first]._replace(
                    guard=terms.either(found[first].guard, loop.again)
                )
                return True
        raise Stop(Doubt.NOT_MODELLED, "a loop that never ends")

    def _checkpoint(self) -> Callable[[], None]:
        """A function that takes back all that is evaluated from now on."""
        frame, run = self._frames[-1], self.run
        waiting = {label: found.copy() for label, found in frame.waiting.items()}
        inside = self.code.loop.inside
        lists: list[list[Any]] = [run.hazards, run.exits, run.traces, inside, self._stops]
        lengths = [len(found) for found in lists]

        def undo() -> None:
            frame.waiting = {label: found.copy() for label, found in waiting.items()}
            for found, length in zip(lists, lengths, strict=True):
                del found[length:]

        return undo


def _note_changes(changed: Cells, before: State, after: State) -> bool:
    """Adds the scalars that differ between two states, and says whether any of them is new."""
    is_more = False
    for key, value in before.variables.items():
        if (now := after.variables[key]) is not value:
            pairs = enumerate(zip(scalars_of(value), scalars_of(now), strict=True))
            if numbers := {n for n, (a, b) in pairs if a != b} - changed.get(key, set()):
                changed.setdefault(key, set()).update(numbers)
                is_more = True
    return is_more


def flattened(value: Value) -> list[Term]:
    """The terms in a value, with those that say where its pointers point."""
    scalars = [x for x in scalars_of(value) if x is not None]
    parts = (
        [x] if type(x) is Term else x.indexes if type(x) is Local else [x.address] for x in scalars
    )
    return [term for part in parts for term in part]
