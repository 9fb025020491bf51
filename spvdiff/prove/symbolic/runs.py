"""What evaluating a function on symbols gives: its results, and all that it did on the way."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from spvdiff.prove.symbolic.algebra import INTERPRETED
from spvdiff.prove.symbolic.terms import CONSTANT, IF, Term
from spvdiff.prove.values import Value
from spvdiff.spirv.instruction import Instruction

# A state's keys are ids, regions of memory, and these.
WORLD = "world"  # stands for all ordered effects so far
INVOCATIONS = "invocations"  # stands for which others are running beside this one
RESULT = "result"
BRANCH = "branch"  # a kind of trace

Variables = dict[Hashable, Value]


class State(NamedTuple):
    guard: Term  # the condition under which the code gets here
    variables: Variables


class Moment(NamedTuple):
    """A place in a run, as the numbers of the hazards and of the ended loops before it."""

    hazards: int
    exits: int


class Carried(NamedTuple):
    """A scalar that a loop changes."""

    symbol: Term  # its value at the start of any one turn. After the loop, of the last turn
    first: Term
    following: Term  # at the start of the next turn


class Point(NamedTuple):
    term: Term
    moment: Moment


@dataclass(eq=False)
class Loop:
    """A loop as one run met it. The function's body counts as one that has no parent."""

    header: int
    parent: "Loop | None"
    guard: Term
    start: Moment
    again: Term  # the condition under which another turn follows. It implies the guard
    end: Moment
    carried: list[Carried] = field(default_factory=list)
    inside: "list[Loop | Point]" = field(default_factory=list)

    def nested(self) -> Iterator["Loop"]:
        """All the loops inside it, at any depth."""
        for item in self.inside:
            if isinstance(item, Loop):
                yield item
                yield from item.nested()


class Hazard(NamedTuple):
    """Undefined behaviour, or something else that NEW may do only where OLD does."""

    guard: Term
    condition: Term
    loop: Loop
    moment: Moment

    @property
    def is_real(self) -> bool:
        """Whether its condition says something about values, and is no unknown function."""
        return self.condition.op in (IF, CONSTANT) or self.condition.op in INTERPRETED


class Trace(NamedTuple):
    """What one instruction took or gave, which may be no part of the results."""

    instruction: Instruction
    kind: Hashable  # only two of one kind can stand for each other
    guard: Term
    values: list[Term]
    loop: Loop
    moment: Moment


@dataclass
class Run:
    body: Loop
    hazards: list[Hazard] = field(default_factory=list)
    exits: list[Term] = field(default_factory=list)  # for each ended loop, that it did not go on
    traces: list[Trace] = field(default_factory=list)
    executed: set[Instruction] = field(default_factory=set)
    # What each instruction's effect or result rests on, besides its operands.
    sources: dict[Instruction, set[Instruction]] = field(default_factory=dict)
    # For each variable, the instruction that wrote it last, with its guard.
    writers: dict[int, tuple[Instruction, Term]] = field(default_factory=dict)
    effects: set[Instruction] = field(default_factory=set)  # that are part of the results
    # For each instruction of a callee, whether the arguments that it got left it a mere constant.
    folded: dict[Instruction, bool] = field(default_factory=dict)
    has_constant_count: bool = False  # one of its loops may have
    end: State | None = None  # where it returns
    stop: State | None = None  # where it ends the invocation

    @property
    def now(self) -> Moment:
        return Moment(len(self.hazards), len(self.exits))
