"""The role of a variable or a member: what the code does with it, as a set of marks.

A mark is a hash of a path from the thing through the operations that take it, or back through those
that make what is stored in it. No id, name or index of the thing itself goes into one, so the same
code gives the same marks wherever the thing is bound.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, islice
from math import fsum
from typing import NamedTuple

from spvdiff.interface.model.flow import DataFlow
from spvdiff.spirv import opcodes
from spvdiff.spirv.indexing import Path, constructed_struct, index_path
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module

_MOST_NEAR = 32  # copies or uses that are followed from one value
_DEPTH = 12  # operations along one path
_MOST_USES = 20  # that are followed beyond their first operation
_MOST_OPERANDS = 16
_LOCAL = ("Function", "Private")
_PLACES = ("DescriptorSet", "Binding", "Location", "Component", "BuiltIn", "SpecId", "Offset")
_COMMUTATIVE = frozenset(
    ("OpFAdd", "OpFMul", "OpIAdd", "OpIMul", "OpDot", "OpBitwiseAnd", "OpBitwiseOr", "OpBitwiseXor")
)
_ELEMENT = "element"  # in place of an opcode, for an operation that picks one by its number

# The low bits of a mark are its tier: how far from the thing it was made.
_TIER_BITS = 2
_TIERS = 1 << _TIER_BITS

Node = int | tuple[int, int]  # an id, or a member of a struct wherever that struct is
Role = frozenset[int]


class Reach(NamedTuple):
    """How much of the code goes into a role."""

    steps: int  # operations, along all the paths from one use
    with_places: bool = False  # whether other variables and members are told apart by their places


class _Computation(NamedTuple):
    """An operation that does more than carry a value."""

    opcode: str
    key: Hashable  # the opcode, with its literals
    operands: Sequence[Node]
    result: int


_Use = tuple[_Computation, int]  # with the position of the operand


class _PathEnd(NamedTuple):
    """An operation that a path has come to."""

    path: int  # a hash of the operations so far
    length: int
    key: Hashable
    side: int | None  # the position, unless the operands commute
    position: int  # of the operand that the path came in by; negative on a path backwards
    labels: tuple[frozenset[Hashable], ...]  # what the other operands may be


def similarity(old: Role, new: Role) -> float:
    """How alike two roles are, from 0 to 1.

    Each tier weighs the same, or the many distant marks would drown the near ones.
    """
    shared, either = (Counter(m % _TIERS for m in marks) for marks in (old & new, old | new))
    return fsum(shared[tier] / n for tier, n in either.items()) / len(either) if either else 1


def _marks(end: _PathEnd) -> Iterator[int]:
    """The marks of a path: itself, itself with each other operand, and each operand alone."""
    tier = min((end.length - 1).bit_length(), _TIERS - 1)
    yield from (_mark(tier, end.path), _mark(tier, end.path, end.position))
    for label in frozenset().union(*end.labels):
        yield from (_mark(tier, end.path, label), _mark(_TIERS - 1, end.key, end.side, label))


def _mark(tier: int, *parts: Hashable) -> int:
    return hash(parts) << _TIER_BITS | tier


class Roles:
    def __init__(self, module: Module, flow: DataFlow) -> None:
        self._module = module
        self._graph = _UseGraph(module, flow)
        self._known: dict[tuple[Node, Reach], Role] = {}
        self._known_labels: dict[tuple[Node, bool], frozenset[Hashable]] = {}

    def of(self, node: Node, reach: Reach) -> Role:
        if (node, reach) not in self._known:
            ends: set[_PathEnd] = set()
            for n, use in enumerate(self._graph.all_uses(node)):
                most = reach.steps if n < _MOST_USES else 1
                ends.update(self._paths(use, most, reach.with_places))
            self._known[node, reach] = frozenset(chain.from_iterable(map(_marks, ends)))
        return self._known[node, reach]

    def _paths(self, first: _Use, most: int, with_places: bool) -> Iterator[_PathEnd]:
        """The shortest paths that start with one use."""
        graph = self._graph
        paths = [(0, 1, first)]
        for path, length, ((opcode, key, operands, result), position) in paths:
            side = None if opcode in _COMMUTATIVE and position >= 0 else position
            here = hash((path, key, side))
            others = [(n, o) for n, o in enumerate(operands[:_MOST_OPERANDS]) if n != position]
            labels = tuple([self._labels(operand, with_places) for _, operand in others])
            yield _PathEnd(here, length, key, side, position, labels)
            if length == _DEPTH or len(paths) >= most:
                continue
            if position < 0 or (opcode == "OpStore" and position == 0):
                origins = (
                    (n, origin) for n, operand in others for origin in graph.origins(operand)
                )
                ahead = [(graph.computed[o], -1 - n) for n, o in origins if o in graph.computed]
            else:
                ahead = graph.uses(result) if result else []
            paths += ((here, length + 1, use) for use in ahead[: most - len(paths)])

    def _labels(self, operand: Node, with_places: bool) -> frozenset[Hashable]:
        if (operand, with_places) not in self._known_labels:
            labels = (self._label(origin, with_places) for origin in self._graph.origins(operand))
            self._known_labels[operand, with_places] = frozenset(labels)
        return self._known_labels[operand, with_places]

    def _label(self, node: Node, with_places: bool) -> Hashable:
        """A key for what an operand is. For an element, that is also what it is an element of."""
        computation = self._graph.computed.get(node)
        if computation and computation.opcode == _ELEMENT:
            wholes = self._graph.origins(computation.operands[0])[:1]
            return computation.key, *(self._plain_label(whole, with_places) for whole in wholes)
        return self._plain_label(node, with_places)

    def _plain_label(self, node: Node, with_places: bool) -> Hashable:
        module = self._module
        if computation := self._graph.computed.get(node):
            return computation.key
        declared = module.declarations.get(node) if isinstance(node, int) else None
        if declared and declared.form.name.startswith("OpConstant"):
            return declared.form.key, *map(module.constants.text, declared.ids[1:_MOST_OPERANDS])
        stated = module.annotations.decorations.get(node, ())
        places = _PLACES if with_places else ("BuiltIn",)
        return frozenset((d.name, *d.operands) for d in stated if d.name in places)


class _UseGraph:
    """The data flow as an optimiser would leave it: operations, and the interface's variables.

    Within a block, a local variable has the value that was last stored. A member of a struct is one
    node wherever the struct is copied to. Only the nearest nodes are looked at.
    """

    def __init__(self, module: Module, flow: DataFlow) -> None:
        self._module, self._flow = module, flow
        self._next: dict[Node, list[Node]] = {}
        self._previous: dict[Node, list[Node]] = {}
        self._uses: dict[Node, list[_Use]] = {}
        self._cells: dict[Node, Node] = {}  # the variable or member that a pointer leads into
        self._origins: dict[Node, list[Node]] = {}
        self.computed: dict[Node, _Computation] = {}  # by result
        for function in module.functions:
            for block in function.blocks:
                self._add_block(function.id, block.instructions)

    def all_uses(self, node: Node) -> list[_Use]:
        """The operations that take a variable or a member, wherever code refers to it."""
        return [*self._uses.get(node, ()), *chain.from_iterable(map(self.uses, self._after(node)))]

    def uses(self, node: Node) -> list[_Use]:
        """The nearest operations that take a value."""
        uses = (self._uses.get(carrier, ()) for carrier in _nearest(node, self._after))
        return list(islice(chain.from_iterable(uses), _MOST_NEAR))

    def origins(self, node: Node) -> list[Node]:
        """The operations, constants, variables and members that a node may be a copy of."""
        if node not in self._origins:
            sources = _nearest(node, lambda n: self._previous.get(n, ()))
            self._origins[node] = [n for n in sources if n not in self._previous]
        return self._origins[node]

    def _add_block(self, function: int, instructions: Iterable[Instruction]) -> None:
        module = self._module
        stored: dict[int, int] = {}  # the value that each local variable was last given
        for instruction in instructions:
            form, result = instruction.form, instruction.result
            name, operands = form.name, instruction.arguments
            if form.is_debug or not operands:
                continue
            if name == "OpStore" and self._is_local(operands[0]):
                for value, pointer in self._flow.copies(instruction):
                    if module.definitions[pointer].form.name in opcodes.VARIABLES:
                        stored[pointer] = value
                    else:
                        self._carry(value, self._cells.get(pointer, pointer))
            elif name in opcodes.VALUE_CARRIERS or name == "OpReturnValue":
                for source, target in self._flow.copies(instruction, function):
                    self._carry(stored.get(source, source) if name == "OpLoad" else source, target)
                if name == "OpCopyLogical":
                    for n in range(len(module.types.members(instruction.ids[0]))):
                        self._carry((module.type_of(operands[0]), n), (instruction.ids[0], n))
            elif name == "OpFunctionCall" and operands[0] in self._flow.parameters:
                self._add_call(instruction, stored)
            elif struct := constructed_struct(module, instruction):
                for n, operand in enumerate(operands):
                    self._carry(operand, (struct, n))
            elif name in opcodes.SELECTIONS and (path := index_path(module, instruction)):
                self._add_selection(instruction, path)
            else:
                self._add_computation(_Computation(name, form.key, operands, result))
        for variable, value in stored.items():
            self._carry(value, variable)

    def _add_call(self, call: Instruction, stored: dict[int, int]) -> None:
        """Link a call's arguments and result to the callee.

        The callee does not tell its calls apart, so each call is also a use that leads to its
        result.
        """
        for source, target in self._flow.copies(call):
            self._carry(stored.get(source, source), target)
        arguments = [stored.get(id_, id_) for id_ in call.ids[2:]]
        self._add_uses(_Computation(call.form.name, "call", arguments, call.result))

    def _add_selection(self, selection: Instruction, path: Path) -> None:
        """Add an instruction that picks a part of a composite.

        Picking an element by its number is an operation. Picking a member is not.
        """
        structs, result = self._module.types.structs, selection.result
        around: list[Node] = [path.base]
        around += ((s.container, s.number or 0) for s in path.steps if s.container in structs)
        source = around.pop()
        self._cells[result] = self._cells.get(source, source)
        last = path.steps[-1] if path.steps else None
        if last and last.number is not None and last.container not in structs:
            self._add_computation(_Computation(_ELEMENT, (_ELEMENT, last.number), [source], result))
        else:
            self._carry(source, result)
        for outer in around:
            self._next.setdefault(outer, []).append(result)
        for index in selection.ids[2:]:
            if index not in self._module.declarations:
                self._add_uses(_Computation(selection.form.name, "index", [index], result))

    def _add_computation(self, computation: _Computation) -> None:
        self.computed[computation.result] = computation
        self._add_uses(computation)

    def _add_uses(self, computation: _Computation) -> None:
        for position, operand in enumerate(computation.operands):
            self._uses.setdefault(operand, []).append((computation, position))

    def _after(self, node: Node) -> Sequence[Node]:
        return self._next.get(node, ())

    def _carry(self, source: Node, target: Node) -> None:
        self._next.setdefault(source, []).append(target)
        self._previous.setdefault(target, []).append(source)

    def _is_local(self, pointer: int) -> bool:
        type_ = self._module.declarations.get(self._module.type_of(pointer))
        return bool(type_ and type_.literals and type_.literals[0] in _LOCAL)


def _nearest(root: Node, children: Callable[[Node], Sequence[Node]]) -> list[Node]:
    """The root and the first nodes that it leads to, breadth first."""
    nodes = [root]
    for node in nodes:
        nodes += (
            child for child in children(node)[: _MOST_NEAR - len(nodes)] if child not in nodes
        )
    return nodes
