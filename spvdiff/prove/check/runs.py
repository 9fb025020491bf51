"""What evaluating a program on symbols gives: its results, and all that it did on the way."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from spvdiff.prove.check.terms import Term
from spvdiff.prove.ir.code import BasicBlock, IrStatement
from spvdiff.spirv.instruction import Instruction

# A state's keys are regions, values, and these.
WORLD = "world"  # stands for all ordered effects so far
INVOCATIONS = "invocations"  # stands for which others are running beside this one
DIVERGENCE = "divergence"  # stands for the ways in which those have not met again

Variables = dict[Hashable, tuple[Term, ...]]


class State(NamedTuple):
    guard: Term  # the condition under which the code gets here
    variables: Variables


class Moment(NamedTuple):
    """A place in a run, as the numbers of the hazards and of the ended loops before it."""

    hazards: int
    exits: int


class Carried(NamedTuple):
    """A scalar that a loop changes."""

    symbol: Term  # its value at the start of any one iteration. After the loop, of the last one
    first: Term
    following: Term  # at the start of the next iteration


class Effect(NamedTuple):
    """A convergent or ordered statement."""

    term: Term
    moment: Moment
    statement: IrStatement


@dataclass(eq=False)
class SymbolicLoop:
    """A loop as one run met it. The whole program counts as one that has no parent."""

    header: BasicBlock
    parent: "SymbolicLoop | None"
    guard: Term
    start: Moment
    again: Term  # the condition under which another iteration follows. It implies the guard
    end: Moment
    serial: int = -1  # that its carried values have
    carried: list[Carried] = field(default_factory=list)  # the first counts the iterations
    inside: "list[SymbolicLoop | Effect]" = field(default_factory=list)

    def nested(self) -> Iterator["SymbolicLoop"]:
        """All the loops inside it, at any depth."""
        for item in self.inside:
            if isinstance(item, SymbolicLoop):
                yield item
                yield from item.nested()


class Hazard(NamedTuple):
    """Undefined behaviour, or something else that NEW may do only where OLD does.

    One that `is_real` says something about values. The condition of another is an unknown function.
    """

    guard: Term
    condition: Term
    loop: SymbolicLoop
    moment: Moment
    is_real: bool
    reason: str
    origin: Instruction | None


class Trace(NamedTuple):
    """What one statement stored or branched on, which may be no part of the results."""

    node: IrStatement | BasicBlock
    kind: Hashable  # only two of one kind can stand for each other
    guard: Term
    values: Sequence[Term]
    loop: SymbolicLoop
    moment: Moment


@dataclass
class SymbolicRun:
    body: SymbolicLoop
    hazards: list[Hazard] = field(default_factory=list)
    exits: list[Term] = field(default_factory=list)  # for each ended loop, that it did not go on
    end: State | None = None  # where it returns
    stop: State | None = None  # where it ends the invocation
    # No proof rests on the rest.
    traces: list[Trace] = field(default_factory=list)
    executed: set[BasicBlock] = field(default_factory=set)
    varying: set[Instruction | None] = field(default_factory=set)  # that gave more than constants
    has_constant_count: bool = False  # one of its loops may have

    @cached_property
    def instructions(self) -> set[Instruction]:
        """Those of the executed blocks. It is asked only once the run is over."""
        return {i for block in self.executed for i in (*block.instructions, *block.phis)}

    @property
    def now(self) -> Moment:
        return Moment(len(self.hazards), len(self.exits))


class Reading(NamedTuple):
    """How to evaluate a program. No choice here changes what is proved.

    Loops are known by the positions of their headers.
    """

    most_iterations: int = 0  # of a loop of a constant count that is unrolled
    rotated: frozenset[int] = frozenset()  # an iteration starts after the loop's first test
    doubled: frozenset[int] = frozenset()  # an iteration is two
    # OLD's unspecified and relaxed values of these are the plain ones. NEW's are not precise.
    plain: frozenset[Instruction] = frozenset()
