"""One call of a function in a run on symbols, and the states that wait for its blocks."""

from dataclasses import dataclass, field

from spvdiff.prove.symbolic.composites import choose
from spvdiff.prove.symbolic.conditions import Conditions
from spvdiff.prove.symbolic.runs import State
from spvdiff.prove.symbolic.shapes import Shape
from spvdiff.prove.values import Value

# In place of the label that a state waits for.
RETURNED = 0
STOPPED = -1  # the invocation has ended


@dataclass
class Frame:
    function: int
    shape: Shape
    values: dict[int, Value] = field(default_factory=dict)
    waiting: dict[int, list[State]] = field(default_factory=dict)  # by the label they lead to
    decided: list[int] = field(default_factory=list)  # targets of tests that came out constant

    def send(self, label: int, state: State) -> None:
        self.waiting.setdefault(label, []).append(state)

    def take(self, terms: Conditions, label: int) -> State | None:
        """The states that wait for a block, merged into one."""
        states = self.waiting.pop(label, None)
        if not states:
            return None
        guard, variables = states[-1]
        for other in reversed(states[:-1]):
            guard, variables = terms.either(other.guard, guard), variables.copy()
            condition = terms.restrict(other.guard, guard)
            terms.spend(len(variables) >> 4)
            for key, value in other.variables.items():
                if (mine := variables.setdefault(key, value)) is not value:
                    variables[key] = choose(terms, condition, value, mine)
        return State(guard, variables)
