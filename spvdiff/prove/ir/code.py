"""The statements and blocks of a program, and the memory that they work on."""

from collections.abc import Container, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntFlag, auto
from typing import NamedTuple

from spvdiff.prove.ir.layouts import Layout
from spvdiff.prove.ir.operations import Operation
from spvdiff.prove.ir.types import Type
from spvdiff.spirv.instruction import Instruction

Region = tuple[str | int, ...]  # a memory as the outside knows it: its kind, then which one
Label = str | int  # of an argument: its name, or the offset of the output that it is emitted as

BINDING = "binding"  # the kind of region that has a set and a binding
ARGUMENT = "argument"  # of a kernel
INPUTS: Region = ("input",)
OUTPUTS: Region = ("output",)
DEVICE: Region = ("device memory",)  # all that buffer references point to
ANYWHERE: Region = ("anywhere",)  # an address that says itself which variable it is in

WORKGROUP, SUBGROUP = 2, 3  # the scopes


class Value:
    """A scalar that one statement or block defines, or with `bits` a constant."""

    __slots__ = ("bits", "number", "type")

    def __init__(self, type_: Type, number: int, bits: int | None = None) -> None:
        self.type = type_
        self.number = number
        self.bits = bits


class Storage(Enum):
    """Who sees a variable, and what it starts with."""

    LOCAL = auto()  # one invocation; it starts undefined and is no result
    WORKGROUP = auto()  # likewise, for a workgroup
    OUTPUT = auto()  # one invocation; what it holds at the end is a result
    SHARED_OUTPUT = auto()  # likewise, for a workgroup
    CONSTANT = auto()  # it comes filled, and is only read
    BUFFER = auto()  # it comes filled, all see it, and what is written to it is a result
    IMAGE = auto()  # likewise, but of texels; also a sampler or another opaque descriptor


@dataclass(eq=False)
class Variable:
    """A view of a region. Views of different regions overlap only if both `may_alias`."""

    region: Region
    storage: Storage
    layout: Layout
    name: str = ""
    offset: int = 0
    may_alias: bool = False
    is_flat: bool = False  # an input that is the same throughout a quad


class Index(NamedTuple):
    """A signed number of strides. It is below `count`, unless that is 0."""

    value: Value
    stride: int
    count_: int = 0


class Address(NamedTuple):
    variable: Variable
    offset: int = 0  # in the region
    indexes: tuple[Index, ...] = ()

    def moved(self, distance: int) -> "Address":
        return Address(self.variable, self.offset + distance, self.indexes)


class Mode(NamedTuple):
    """What restricts a driver's rewriting of a float operation."""

    is_precise: bool = False
    controls: str = ""  # all else that does. Operations are alike only under the same controls


PLAIN = Mode()


class Trait(IntFlag):
    """What an intrinsic's results rest on besides its operands, and what else it does."""

    NONE = 0
    CONVERGENT = auto()  # on which other invocations run it
    ORDERED = auto()  # it keeps its order with others, and may use all memory that others see
    REGROUPS = auto()  # afterwards other invocations may be running beside this one
    READS = auto()  # the cell at its address
    WRITES = auto()
    READS_ANYTHING = auto()
    SIGNALS = auto()  # invocations may wait for each other through it


@dataclass(slots=True, eq=False)
class IrStatement:
    """Takes `args` and defines `results`. `origin` is the instruction that it stands for."""

    origin: Instruction | None
    results: Sequence[Value]
    args: Sequence[Value]
    address: Address | None = field(default=None, kw_only=True)

    @property
    def operands(self) -> Sequence[Value]:
        """Its arguments, and the indexes of its address."""
        if not self.address or not self.address.indexes:
            return self.args
        return [*self.args, *(index.value for index in self.address.indexes)]


@dataclass(slots=True, eq=False)
class Compute(IrStatement):
    operation: Operation
    mode: Mode = PLAIN


@dataclass(slots=True, eq=False)
class Check(IrStatement):
    """The behaviour is undefined if the first argument holds. Any result copies the second."""

    reason: str


@dataclass(slots=True, eq=False)
class Assumption(IrStatement):
    """The code relies on something that has no model, such as that a descriptor is bound.

    NEW may do so only where OLD does, with the same `key`, arguments and address. With
    `is_convergent`, the same other invocations must be running too. With `is_ordered`, it must
    come after the same ordered effects.
    """

    reason: str
    key: Hashable = None
    is_convergent: bool = False
    is_ordered: bool = False


@dataclass(slots=True, eq=False)
class Access(IrStatement):
    """Loads its results or stores its arguments, each at an offset from the address.

    One that has an `order` is volatile or synchronizes, and that says how.
    """

    offsets: Sequence[int]
    order: Hashable = None


@dataclass(slots=True, eq=False)
class Lifetime(IrStatement):
    """Makes the variable at its address undefined, as a call does when it starts and ends."""

    is_start: bool


@dataclass(slots=True, eq=False)
class Intrinsic(IrStatement):
    """Anything else, such as a texture read or a barrier. `labels` name its arguments.

    The checker knows only its traits, and that equal names and details mean the same.
    """

    name: str
    details: Hashable = None
    traits: Trait = Trait.NONE
    labels: Sequence[Label] = ()


@dataclass(slots=True, eq=False)
class Unused(IrStatement):
    """Holds a value that nothing reads, so that it can be compared all the same."""

    key: Hashable


class Edge(NamedTuple):
    target: "BasicBlock"
    args: Sequence[Value] = ()  # for the target's parameters


@dataclass(eq=False)
class BasicBlock:
    """Statements, and then an edge: that of the case which `selector` equals, or else the last.

    A block without edges ends the program, and with `stops` the invocation.
    """

    label: int  # of the SPIR-V block that it starts, if any
    parameters: list[Value] = field(default_factory=list)
    phis: list[Instruction] = field(default_factory=list)  # that they stand for, if any
    statements: list[IrStatement] = field(default_factory=list)
    selector: Value | None = None
    cases: list[int] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    stops: bool = False
    origin: Instruction | None = None  # of its edges
    instructions: list[Instruction] = field(default_factory=list)  # that it was lowered from
    position: int = -1
    loop_end: int = 0  # for a loop's header, the position after the loop
    rejoins: "BasicBlock | None" = None  # the invocations that started that block meet again here


class ImageType(NamedTuple):
    """The details of an intrinsic on an image."""

    image: Region
    sampler: Region | None
    dim: str
    is_arrayed: bool
    is_multisampled: bool
    is_storage: bool
    format: str
    texel: Type
    is_signed: bool
    qualifiers: frozenset[Hashable]

    @property
    def axes(self) -> int:
        """How many coordinates a texel has within one layer."""
        return {"1D": 1, "Buffer": 1, "3D": 3}.get(self.dim, 2)

    @property
    def sampled_axes(self) -> int:
        """How many coordinates a sample has within one layer. A cube's are a direction."""
        return 3 if self.dim == "Cube" else self.axes

    @property
    def axes_and_layers(self) -> int:
        """How many numbers its size has."""
        return self.axes + 1 if self.is_arrayed else self.axes

    @property
    def channels(self) -> int:
        """How many channels its format keeps."""
        name = self.format.lower()
        if name == "unknown" or "a" in name:
            return 4
        if "b" in name:
            return 3
        return 2 if "g" in name else 1


@dataclass
class Program:
    """Blocks in an order in which every edge leads forward, or back to a loop's header."""

    blocks: list[BasicBlock]
    constants: list[Value]
    value_count: int
    results: dict[Hashable, Sequence[Value]]  # of a function or a window, at its last block
    declared: Container[Region]  # the local variables that start undefined, and not as anything
    has_addresses: bool  # all pointers are numbers, as in a kernel
    has_helpers: bool  # some invocations only serve derivatives, and their stores have no effect

    def statements(self) -> Iterator[IrStatement]:
        for block in self.blocks:
            yield from block.statements
