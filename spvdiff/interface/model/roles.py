"""The role of a variable or a member: what the code does with it, as a set of marks.

A mark stands for a way from the thing through the operations that take it, or back through those
that make what is stored in it. No id, name or index of the thing itself goes into one, so the same
code gives the same marks wherever the thing is bound.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import chain
from math import fsum
from typing import NamedTuple

from spvdiff.interface.model.flow import ELEMENT, Flow, Node, Use
from spvdiff.spirv.module import Module

_DEPTH = 12  # operations along one way
_MOST_USES = 20  # that are followed beyond their first operation
_MOST_OPERANDS = 16
_PLACES = ("DescriptorSet", "Binding", "Location", "Component", "BuiltIn", "SpecId", "Offset")
_COMMUTATIVE = frozenset(
    f"% = Op{name} % % %"
    for name in ("FAdd", "FMul", "IAdd", "IMul", "Dot", "BitwiseAnd", "BitwiseOr", "BitwiseXor")
)

# The low bits of a mark are its tier: how far from the thing it was made.
_TIER_BITS = 2
_TIERS = 1 << _TIER_BITS

Role = frozenset[int]


class Reach(NamedTuple):
    """How much of the code goes into a role."""

    steps: int  # operations, along all the ways from one use
    with_places: bool = False  # whether other variables and members are told apart by their places


class _Step(NamedTuple):
    """An operation that a way has come to."""

    way: int  # a hash of the operations so far
    length: int
    key: str
    side: int | None  # the position, unless the operands commute
    position: int  # of the operand that the way came in by; negative on a way back
    labels: tuple[frozenset[Hashable], ...]  # what the other operands may be


def similarity(old: Role, new: Role) -> float:
    """How alike two roles are, from 0 to 1.

    Each tier weighs the same, or the many distant marks would drown the near ones.
    """
    shared, either = (Counter(m % _TIERS for m in marks) for marks in (old & new, old | new))
    return fsum(shared[tier] / n for tier, n in either.items()) / len(either) if either else 1


def _marks(step: _Step) -> Iterator[int]:
    """The marks of a step: its way, its way with each other operand, and each operand alone."""
    tier = min((step.length - 1).bit_length(), _TIERS - 1)
    yield from (_mark(tier, step.way), _mark(tier, step.way, step.position))
    for label in frozenset().union(*step.labels):
        yield from (_mark(tier, step.way, label), _mark(_TIERS - 1, step.key, step.side, label))


def _mark(tier: int, *parts: Hashable) -> int:
    return hash(parts) << _TIER_BITS | tier


class Roles:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._known: dict[tuple[Node, Reach], Role] = {}
        self._known_labels: dict[tuple[Node, bool], frozenset[Hashable]] = {}

    @cached_property
    def _flow(self) -> Flow:
        return Flow(self._module)

    def of(self, node: Node, reach: Reach) -> Role:
        if (node, reach) not in self._known:
            steps: set[_Step] = set()
            for n, use in enumerate(self._flow.all_uses(node)):
                most = reach.steps if n < _MOST_USES else 1
                steps.update(self._steps(use, most, reach.with_places))
            self._known[node, reach] = frozenset(chain.from_iterable(map(_marks, steps)))
        return self._known[node, reach]

    def _steps(self, first: Use, most: int, with_places: bool) -> Iterator[_Step]:
        """The nearest operations along the ways from one use."""
        flow = self._flow
        ways = [(0, 1, first)]
        for way, length, ((key, operands, result), position) in ways:
            side = None if key in _COMMUTATIVE and position >= 0 else position
            here = hash((way, key, side))
            others = [(n, o) for n, o in enumerate(operands[:_MOST_OPERANDS]) if n != position]
            labels = tuple([self._labels(operand, with_places) for _, operand in others])
            yield _Step(here, length, key, side, position, labels)
            if length == _DEPTH or len(ways) >= most:
                continue
            if position < 0 or (key.startswith("OpStore") and not position):
                origins = ((n, origin) for n, operand in others for origin in flow.origins(operand))
                ahead = [
                    Use(flow.operations[o], -1 - n) for n, o in origins if o in flow.operations
                ]
            else:
                ahead = flow.uses(result) if result else []
            ways += ((here, length + 1, use) for use in ahead[: most - len(ways)])

    def _labels(self, operand: Node, with_places: bool) -> frozenset[Hashable]:
        if (operand, with_places) not in self._known_labels:
            labels = (self._label(origin, with_places) for origin in self._flow.origins(operand))
            self._known_labels[operand, with_places] = frozenset(labels)
        return self._known_labels[operand, with_places]

    def _label(self, node: Node, with_places: bool) -> Hashable:
        """What an operand is, in a word. For an element, that is also what it is an element of."""
        operation = self._flow.operations.get(node)
        if operation and operation.key.startswith(ELEMENT):
            wholes = self._flow.origins(operation.operands[0])[:1]
            return operation.key, *(self._plain_label(whole, with_places) for whole in wholes)
        return self._plain_label(node, with_places)

    def _plain_label(self, node: Node, with_places: bool) -> Hashable:
        module = self._module
        if operation := self._flow.operations.get(node):
            return operation.key
        found = module.declarations.get(node) if isinstance(node, int) else None
        if found and found.form.name.startswith("OpConstant"):
            return found.form.key, *map(module.constants.text, found.ids[1:_MOST_OPERANDS])
        stated = module.annotations.decorations.get(node, ())
        places = _PLACES if with_places else ("BuiltIn",)
        return frozenset((d.name, *d.operands) for d in stated if d.name in places)
