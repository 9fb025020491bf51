"""One numbering for the members of a struct's two versions. A member is not its index.

An index that moved with its member only follows from the struct's edit. An index that stayed while
the member changed is a change.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from spvdiff.align.correspondence import MemberMaps
from spvdiff.spirv.annotations import decode
from spvdiff.spirv.indexing import IndexStep, constructed_struct, member_steps
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.module import Module


class Shift(NamedTuple):
    """Members in a row that have moved equally far."""

    struct: int
    old_index: int
    new_index: int
    length: int
    bytes: int


class CommonMembers:
    """Gives each struct member one number for both modules, which share one id space.

    A new member is numbered after all the old ones.
    """

    def __init__(self, old: Module, new: Module, proposed: MemberMaps) -> None:
        self._old, self._new = old, new
        self.maps: dict[int, dict[int, int]] = {}
        self._numbers: dict[int, list[int]] = {}  # by new index
        for struct, indexes in proposed.items():
            before, after = (range(len(side.types.members(struct))) for side in (old, new))
            one_to_one = {i: j for j, i in indexes.items() if i in before and j in after}
            pairs = self.maps[struct] = dict(sorted((j, i) for i, j in one_to_one.items()))
            added = iter(range(len(before), len(before) + len(after)))
            self._numbers[struct] = [pairs[j] if j in pairs else next(added) for j in after]
        shifted = {s for s, numbers in self._numbers.items() if numbers != [*range(len(numbers))]}
        # The new instructions in which an index does not mean the member that it did.
        self.renumbered: set[Instruction] = set()
        if shifted:
            self.renumbered = {
                i
                for i in new.instructions
                if constructed_struct(new, i) in shifted or self.renumbered_steps(i)
            }

    def number(self, module: Module, struct: int, index: int) -> int:
        numbers = self._numbers.get(struct, ()) if module is self._new else ()
        return numbers[index] if 0 <= index < len(numbers) else index

    def renumbered_steps(self, new: Instruction) -> list[IndexStep]:
        steps = member_steps(self._new, new)
        return [s for s in steps if self.number(self._new, s.container, s.number or 0) != s.number]

    def only_follows(self, old: Instruction, new: Instruction) -> bool:
        """Whether two instructions differ only because the members that they name have moved."""
        if (old.result, old.form.name) != (new.result, new.form.name) or new.form.unknown:
            return False
        if struct := constructed_struct(self._new, new):
            numbers = self._numbers.get(struct, ())
            if old.ids[0] != struct or len(old.ids) != len(self._old.types.members(struct)) + 1:
                return False
            expected = [old.ids[1 + n] if n + 1 < len(old.ids) else None for n in numbers]
            # An operand that goes with its member is worth seeing: something computed it.
            return len(old.ids) == len(new.ids) and list(new.ids[1:]) == expected
        if new not in self.renumbered:
            return False
        return self._meaning(self._old, old) == self._meaning(self._new, new)

    def shifts(self) -> Iterator[Shift]:
        """The members whose index changed, for the note that explains the folded lines."""
        for struct, pairs in self.maps.items():
            run = None
            for j, i in (pair for pair in pairs.items() if pair[0] != pair[1]):
                before, after = _offset(self._old, struct, i), _offset(self._new, struct, j)
                moved = 0 if before is None or after is None else after - before
                if run and (i, j, moved) == (
                    run.old_index + run.length,
                    run.new_index + run.length,
                    run.bytes,
                ):
                    run = run._replace(length=run.length + 1)
                    continue
                if run:
                    yield run
                run = Shift(struct, i, j, 1, moved)
            if run:
                yield run

    def _meaning(self, module: Module, instruction: Instruction) -> list[Hashable]:
        operands: list[Hashable] = list(instruction.typed_operands)
        for at, struct, index in member_steps(module, instruction):
            operand = operands[at]
            type_ = module.type_of(operand) if isinstance(operand, int) else None
            if struct in self.maps:
                operands[at] = "member", type_, self.number(module, struct, index or 0)
            offset = _offset(module, struct, index or 0)
            match decode(instruction):
                case "Offset", [Literal(value=value)] if value == offset:
                    operands[-1] = "offset"  # `shifts` tells how far it moved
        return operands


def _offset(module: Module, struct: int, index: int) -> int | None:
    match module.annotations.decoration((struct, index), "Offset"):
        case _, [Literal(value=int(offset))]:
            return offset
    return None
