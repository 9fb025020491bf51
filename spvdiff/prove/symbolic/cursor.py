"""Where a run on symbols is, and the recording of what happens there."""

from collections.abc import Callable, Hashable

from spvdiff.prove.symbolic.accesses import Accesses
from spvdiff.prove.symbolic.composites import Local, Shared
from spvdiff.prove.symbolic.operations import Operations
from spvdiff.prove.symbolic.runs import (
    INVOCATIONS,
    WORLD,
    Hazard,
    Loop,
    Moment,
    Point,
    Run,
    State,
    Trace,
)
from spvdiff.prove.symbolic.side import Side
from spvdiff.prove.symbolic.terms import IF, MEMORY, OPAQUE, POINT, Term
from spvdiff.prove.values import Value
from spvdiff.spirv.instruction import Instruction


class Cursor:
    """The current state and loop of a run on symbols. `value` gives an id's value."""

    def __init__(self, side: Side, state: State, value: Callable[[int], Value]) -> None:
        self.side = side
        self.terms = terms = side.terms
        self.state = state
        self.value = value
        self.loop = Loop(0, None, terms.true, Moment(0, 0), terms.false, Moment(0, 0))
        self.turn = terms.constant(OPAQUE, 0)  # how many the innermost loop has made
        self.run = Run(self.loop)
        self.operations = Operations(terms)
        self.accesses = Accesses(side.declarations, self.operations)

    @property
    def is_reached(self) -> bool:
        return self.state.guard is not self.terms.false

    def operand(self, id_: int) -> Value:
        """An id's value, without the choices that the path here has decided."""
        value, guard = self.value(id_), self.state.guard
        return value if guard is self.terms.true else self._under(guard, value)

    def _under(self, guard: Term, value: Value) -> Value:
        if type(value) is Term:
            return self.terms.under(guard, value) if value.op == IF or not value.width else value
        return tuple([self._under(guard, x) for x in value]) if type(value) is tuple else value

    def place(self, pointer: int) -> Local | Shared:
        return self.accesses.target(self.operand(pointer), self.side.module.type_of(pointer))

    def note_hazards(self, *conditions: Term) -> None:
        """Record these hazards, and those that operations have met since the last call."""
        for condition in (*self.operations.hazards, *conditions):
            if condition is not self.terms.false:
                hazard = Hazard(self.state.guard, condition, self.loop, self.run.now)
                self.run.hazards.append(hazard)
        self.operations.hazards.clear()

    def trace(self, instruction: Instruction, kind: Hashable, values: list[Term]) -> None:
        trace = Trace(instruction, kind, self.state.guard, values, self.loop, self.run.now)
        self.run.traces.append(trace)

    def note_read(self, reader: Instruction, place: Local | Shared) -> None:
        if isinstance(place, Local) and (last := self.run.writers.get(place.variable)):
            self.run.sources.setdefault(reader, set()).add(last[0])

    def note_write(self, writer: Instruction, place: Local | Shared) -> None:
        """Record which instruction last wrote to a variable.

        An earlier write shows through, unless this one covers it on all its paths.
        """
        if isinstance(place, Local):
            last, guard = self.run.writers.get(place.variable), self.state.guard
            if last and (place.indexes or last[1] is not guard):
                self.note_read(writer, place)
            self.run.writers[place.variable] = writer, guard

    def point(self, args: list[Term], data: Hashable) -> Term:
        """Records an instruction whose result depends on which invocations run it."""
        where = self.state.guard, self.turn, self.state.variables[INVOCATIONS]
        found = self.terms.term(POINT, OPAQUE, (*where, *args), data)
        self.note_hazards()
        self.loop.inside.append(Point(found, self.run.now))
        return found

    def event(self, instruction: Instruction, args: list[Term], data: Hashable) -> Term:
        """Records an effect that keeps its order. It may use all memory that others can see."""
        variables, regions = self.state.variables, self.side.regions
        before = [variables[WORLD], *(variables[region] for region in regions)]
        found = variables[WORLD] = self.point([*before, *args], data)
        variables.update([(region, self.terms.part(found, MEMORY, region)) for region in regions])
        self.run.effects.add(instruction)
        return found
