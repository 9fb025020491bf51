"""One id space for two modules: old ids stay, a matched new id takes its partner's."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING

from spvdiff.align.correspondence import MemberMaps
from spvdiff.spirv.instruction import Instruction, identity
from spvdiff.spirv.module import Module

if TYPE_CHECKING:
    from spvdiff.compare.members import CommonMembers


class CommonSpace:
    """The old module, and the new one renumbered."""

    def __init__(
        self,
        old: Module,
        new: Module,
        new_to_old: Mapping[int, int],
        members: MemberMaps | None = None,
        *,
        keeps_numbers: bool = False,
    ) -> None:
        """With `keeps_numbers`, an unmatched new id keeps its number if that is still free."""
        # Truth rests on the map being one-to-one, and on an id that has no definition being paired
        # only by its name. So the matcher is not trusted with either.
        self.matched = {o: n for n, o in new_to_old.items() if n in new.ids and o in old.ids}
        self.matched.pop(0, None)
        for id_, name in old.undefined.items():
            if new.undefined.get(self.matched.get(id_, 0), name) != name:
                del self.matched[id_]
        common = {n: o for o, n in self.matched.items()} | {0: 0}
        first_fresh = max(max(old.ids, default=0) + 1, old.header.bound or 0)
        unmatched = sorted(new.ids - common.keys())
        self.fresh = {id_: id_ for id_ in unmatched if keeps_numbers and id_ >= first_fresh}
        first_fresh = max(self.fresh, default=first_fresh - 1) + 1
        self.fresh |= enumerate([id_ for id_ in unmatched if id_ not in self.fresh], first_fresh)
        common |= {n: fresh for fresh, n in self.fresh.items()}
        renumber = common.__getitem__
        self.old = old
        self.new = Module(
            new.header,
            [
                Instruction(i.form, renumber(i.result), tuple(map(renumber, i.ids)), i.line)
                for i in new.instructions
            ],
            {common[id_]: name for id_, name in new.id_spellings.items() if id_ in common},
        )
        # A word that the grammar cannot explain may be an id. Equal words then prove nothing,
        # unless that number means the same on both sides.
        self.doubtful = {
            instruction
            for instruction in self.new.instructions
            if instruction.form.raw_words
            and any(
                common.get(word) != word and (word in common or word in old.ids)
                for word in instruction.form.raw_words
            )
        }
        # Instructions that equal none of the other side, however they are spelled.
        self.distinct = set(self.doubtful)
        self.members: CommonMembers | None = None
        if members:
            self.members = _common_members(old, self.new, members)
            self.distinct |= self.members.renumbered

    @property
    def member_maps(self) -> MemberMaps:
        return self.members.maps if self.members else {}

    def member_number(self, module: Module, struct: int, index: int) -> int:
        """One number for a member on both sides: its old index, if it has one."""
        return self.members.number(module, struct, index) if self.members else index

    def keys(self, instructions: Iterable[Instruction]) -> list[Hashable]:
        """Values that are equal exactly when the instructions are known to be the same."""
        distinct = self.distinct
        return [
            (i if i in distinct else _key(i))
            if i.form.has_free_operands or (distinct and i in distinct)
            else (i.form.key, i.result, i.ids)
            for i in instructions
        ]


def _common_members(old: Module, new: Module, members: MemberMaps) -> "CommonMembers":
    from spvdiff.compare.members import CommonMembers  # most diffs edit no struct

    return CommonMembers(old, new, members)


def _key(instruction: Instruction) -> Hashable:
    form, ids = instruction.form, instruction.ids
    if form.name == "OpGroupMemberDecorate":
        return form.name, ids[0], *sorted(zip(ids[1:], instruction.literals, strict=True))
    return identity(form, instruction.result, ids)
