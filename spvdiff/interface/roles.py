"""The role of a variable or a member: what the code does with it, as a set of marks.

A mark stands for a way from the thing through the operations that take it, or back through those
that make what is stored in it. No id, name or index of the thing itself goes into one, so the same
code gives the same marks wherever the thing is bound.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property
from math import fsum

from spvdiff.interface.flow import ELEMENT, Flow, Node, Use
from spvdiff.spirv.module import Module

_DEPTH = 12  # operations along one way
_STEPS = 100  # along all the ways from one use
_MOST_USES = 50  # that are followed beyond their first operation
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
# Its mark so far, its length, and where it has come to. On a way back, positions are negative.
_Way = tuple[int, int, Use]


def similarity(old: Role, new: Role) -> float:
    """From 0 to 1. Each tier weighs the same, or the many distant marks would drown the near."""
    shared, either = (Counter(m % _TIERS for m in marks) for marks in (old & new, old | new))
    return fsum(shared[tier] / n for tier, n in either.items()) / len(either) if either else 1


def _mark(tier: int, *parts: Hashable) -> int:
    return hash(parts) << _TIER_BITS | tier


class Roles:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._known: dict[tuple[Node, bool], Role] = {}

    @cached_property
    def _flow(self) -> Flow:
        return Flow(self._module)

    def of(self, node: Node, *, with_places: bool) -> Role:
        """`with_places` tells the other variables and members apart by where they are."""
        if (node, with_places) not in self._known:
            marks: set[int] = set()
            for n, use in enumerate(self._flow.uses(node)):
                marks.update(self._marks(use, _STEPS if n < _MOST_USES else 1, with_places))
            self._known[node, with_places] = frozenset(marks)
        return self._known[node, with_places]

    def _marks(self, first: Use, steps: int, with_places: bool) -> Iterator[int]:
        flow = self._flow
        ways: list[_Way] = [(0, 1, first)]
        for mark, length, ((key, operands, result), position) in ways:
            side = None if key in _COMMUTATIVE and position >= 0 else position
            here, tier = hash((mark, key, side)), min((length - 1).bit_length(), _TIERS - 1)
            yield from (_mark(tier, here), _mark(tier, here, position))
            is_backward = position < 0 or (key.startswith("OpStore") and not position)
            ahead = flow.uses(result) if result and not is_backward else []
            for n, operand in enumerate(operands[:_MOST_OPERANDS]):
                for origin in flow.origins(operand) if n != position else ():
                    label = self._label(origin, with_places)
                    yield from (_mark(tier, here, label), _mark(_TIERS - 1, key, side, label))
                    if is_backward and origin in flow.operations:
                        ahead.append(Use(flow.operations[origin], -2 - n))
            if length < _DEPTH:
                ways += ((here, length + 1, use) for use in ahead[: max(steps - len(ways), 0)])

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
