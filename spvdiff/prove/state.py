"""The state of one run of one module, and of each invocation in it."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from spvdiff.prove.inputs import Inputs, Resource
from spvdiff.prove.integers import Integers
from spvdiff.prove.layouts import Layout, Scalar
from spvdiff.prove.memory import DESCRIPTOR_STRIDE, Addresses, Cell, Memory, SharedMemory, Source
from spvdiff.prove.program import Program
from spvdiff.prove.values import UNDEFINED, Doubt, Stop, Value

DEVICE_MEMORY = ("device memory",)
_LARGEST_BUFFER = 1 << 24  # bytes, of one whose size no module asks for
_LENGTHS = (1, 2, 3, 4, 5, 8, 16, 17, 32, 64, 64, 256, 1024)


class Setting(NamedTuple):
    """The conditions that both modules are run under. Each is true if either module needs it."""

    whole_group: bool = False  # its invocations meet, so all must run
    quad: bool = False  # it takes derivatives
    buffer_sizes: bool = False  # it asks how long a buffer is
    addresses: bool = False  # it makes pointers from integers
    same_samplers: bool = False  # both bind their samplers alike, so a texture may depend on them


class Event(NamedTuple):
    """A result that has its place in an order, such as a vertex that is emitted."""

    title: str
    cells: dict[Hashable, Cell]  # by operand's name, or by offset
    resource: Resource = ()  # that the offsets are in


class Execution:
    """One run of one module.

    A value that the specification leaves open is `UNDEFINED`, or has the bits of `filling`. If the
    run `is_reference`, an operation whose behaviour is undefined ends it at once.
    """

    def __init__(
        self,
        program: Program,
        inputs: Inputs,
        setting: Setting,
        *,
        is_reference: bool,
        filling: int | None = None,
    ) -> None:
        self.program = program
        self.inputs = inputs
        self.setting = setting
        self.is_reference = is_reference
        self.filling = filling
        self.steps = 0
        self.is_shared = False  # whether several invocations run
        self.memories: dict[Resource, Memory] = {}  # those that hold results
        self.events: dict[int, list[Event]] = {}  # by invocation
        self.is_discarded = False
        self.visited: set[Any] = set()  # the segments of code
        self.trace: Any = None
        # What `SharedMemory` asks.
        self.current = self.epoch = 0
        self.is_atomic = self.is_helper = self.is_contended = False

    def undefined(self, scalar: Scalar) -> Value:
        if self.filling is None or type(scalar) is Scalar:
            return UNDEFINED
        return scalar.decode(self.filling & (1 << 8 * scalar.size) - 1)

    def blank(self, offset: int, scalar: Scalar) -> Value:
        """The source of a memory that starts undefined."""
        return self.undefined(scalar)

    def from_inputs(self, resource: Resource) -> Source:
        read, known = self.inputs.read, dict[tuple[int, Scalar], Value]()

        def source(offset: int, scalar: Scalar) -> Value:
            if (offset, scalar) not in known:
                is_number = (
                    self.setting.addresses and scalar.size == 8 and isinstance(scalar, Integers)
                )
                is_address = is_number or isinstance(scalar, Addresses)
                bits = read(resource, offset, scalar, is_address=is_address)
                known[offset, scalar] = scalar.decode(bits)
            return known[offset, scalar]

        return source

    def memory(self, resource: Resource, source: Source | None = None) -> Memory:
        """A memory that the outside sees. Without a source, it is filled from the inputs."""
        if resource not in self.memories:
            self.memories[resource] = self.shared(source or self.from_inputs(resource), resource)
        return self.memories[resource]

    def shared(self, source: Source, resource: Resource = ()) -> Memory:
        is_watched = self.is_shared or self.program.entry.model == "Fragment"
        return SharedMemory(source, resource, self) if is_watched else Memory(source, resource)

    def buffer_size(self, resource: Resource, offset: int, stride: int) -> int:
        """The bytes of the buffer whose runtime array is at this offset."""
        element, start = divmod(offset, DESCRIPTOR_STRIDE)
        if not self.setting.buffer_sizes or resource == DEVICE_MEMORY:
            return start + _LARGEST_BUFFER
        sizes = [start + count * stride for count in _LENGTHS]
        return self.inputs.choose(("size", resource, element), sizes)

    def note(self, title: str, cells: dict[Hashable, Cell], resource: Resource = ()) -> None:
        if not self.is_helper:
            self.events.setdefault(self.current, []).append(Event(title, cells, resource))


class Invocation:
    __slots__ = (
        "callees",
        "execution",
        "index",
        "is_helper",
        "segment",
        "stack",
        "values",
        "waits_at",
    )

    def __init__(self, execution: Execution, index: int, values: dict[int, Value]) -> None:
        self.execution = execution
        self.index = index
        self.values = values  # by id. No function is active twice, so one table serves them all
        self.segment: Any = None  # of code, that it runs next; None once it has ended
        self.stack: list[tuple[Any, int, int]] = []  # of calls: the next segment, result and callee
        self.callees: set[int] = set()  # those of the stack
        self.waits_at: Any = None  # the instruction at which it must meet the others
        self.is_helper = False


def cells_of(layout: Layout, value: Value, name: str) -> dict[Hashable, Cell]:
    """A value's scalars, each under its name."""
    memory = Memory(lambda offset, scalar: UNDEFINED)
    layout.store(memory, 0, value)
    return {f"{name}{layout.path(offset)}": cell for offset, cell in memory.cells.items()}


def undefined_behaviour(what: str) -> Stop:
    return Stop(Doubt.UNDEFINED_BEHAVIOUR, what)
