"""One id space for two modules: old ids stay, a matched new id takes its partner's."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from itertools import filterfalse
from operator import eq

from spvdiff.align.correspondence import MemberMaps
from spvdiff.compare.members import CommonMembers
from spvdiff.compare.source_lines import LocatedModule
from spvdiff.spirv.instruction import Instruction, blank_instruction, identity
from spvdiff.spirv.module import Function, Module

_VERY_LARGE = 250_000  # instructions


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
        """Renumber the new module into the old one's ids.

        With `keeps_numbers`, an unmatched new id keeps its number if that is still free.
        """
        # Truth rests on the map being one-to-one, and on an id that has no definition being paired
        # only by its name. So the matcher is not trusted with either.
        old_ids, new_ids = old.ids, new.ids
        self.matched = {o: n for n, o in new_to_old.items() if n in new_ids and o in old_ids}
        self.matched.pop(0, None)
        for id_, name in old.undefined.items():
            if new.undefined.get(self.matched.get(id_, 0), name) != name:
                del self.matched[id_]
        common = dict(zip(self.matched.values(), self.matched, strict=True))
        common[0] = 0
        first_fresh = max(max(old.ids, default=0) + 1, old.header.bound or 0)
        unmatched = sorted(filterfalse(common.__contains__, new_ids))
        self.fresh = {id_: id_ for id_ in unmatched if keeps_numbers and id_ >= first_fresh}
        first_fresh = max(self.fresh, default=first_fresh - 1) + 1
        self.fresh |= enumerate([id_ for id_ in unmatched if id_ not in self.fresh], first_fresh)
        common |= {n: fresh for fresh, n in self.fresh.items()}
        self.old = old
        # The two sides never share an instruction, so a module is not its own partner.
        stands_still = new is not old and all(map(eq, common, common.values()))
        del old_ids, new_ids
        self.new = new if stands_still else _renumbered(new, common, old)
        # A word that the grammar cannot explain may be an id. Equal words then prove nothing,
        # unless that number means the same on both sides.
        self.doubtful: set[Instruction] = set()
        if new.has_raw_words:
            words = {word for form in new.forms for word in form.raw_words}
            unsure = {w for w in words if common.get(w) != w and (w in common or w in old.ids)}
            self.doubtful = {
                i for i in self.new.instructions if not unsure.isdisjoint(i.form.raw_words)
            }
        # Instructions that equal none of the other side, however they are spelled.
        self.distinct = set(self.doubtful)
        self.members: CommonMembers | None = None
        if members:
            self.members = CommonMembers(old, self.new, members)
            self.distinct |= self.members.renumbered

    @property
    def member_maps(self) -> MemberMaps:
        return self.members.maps if self.members else {}

    @cached_property
    def unchanged_functions(self) -> dict[Function, Function]:
        """The old functions that are written just as their partners are."""
        new = {function.id: function for function in self.new.functions}
        pairs = ((f, new[f.id]) for f in self.old.functions if f.id in new)
        return {a: b for a, b in pairs if self.are_written_alike(a.instructions, b.instructions)}

    def are_written_alike(self, old: list[Instruction], new: list[Instruction]) -> bool:
        """Whether two sequences are the same, instruction by instruction and in one order.

        If so, each also keeps the layout rules that the other does.
        """
        return are_spelled_alike(old, new) and (
            not self.distinct or self.distinct.isdisjoint(old + new)
        )

    @cached_property
    def has_same_declarations(self) -> bool:
        """Whether all that lies outside functions is written alike, and they stand in one order."""
        old, new = self.old, self.new
        heads = ([function.definition for function in side.functions] for side in (old, new))
        return (
            self.are_written_alike(old.globals, new.globals)
            and self.are_written_alike(*heads)
            and list(map(type, old.items)) == list(map(type, new.items))
        )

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


def are_spelled_alike(old: list[Instruction], new: list[Instruction]) -> bool:
    return len(old) == len(new) == count_spelled_alike(old, new)


def count_spelled_alike(old: Iterable[Instruction], new: Iterable[Instruction]) -> int:
    """How many instructions two sequences have before their first difference."""
    count = 0
    for a, b in zip(old, new, strict=False):
        if a.ids != b.ids or a.result != b.result:
            break
        if a.form is not b.form and (a.form.key, a.form.parts) != (b.form.key, b.form.parts):
            break
        count += 1
    return count


def _renumbered(module: Module, ids: Mapping[int, int], old: Module) -> Module:
    """A copy of the module with other ids.

    To save memory, a very large copy shares its tuples of ids with the `old` module where they
    are equal, and the original lets go of its index.
    """
    only_used = module.only_used
    shared: dict[tuple[int, ...], tuple[int, ...]] = {}
    if len(module.instructions) > _VERY_LARGE:
        module.forget_definitions()
        shared = {i.ids: i.ids for i in old.instructions}
    renumber = ids.__getitem__
    instructions: list[Instruction] = []
    for i in module.instructions:
        instructions.append(made := blank_instruction())
        made.form, made.result, made.line = i.form, ids[i.result], i.line
        used = i.ids
        if len(used) == 2:  # most have two or three, and `map` takes long to start
            made.ids = ids[used[0]], ids[used[1]]
        elif len(used) == 3:
            made.ids = ids[used[0]], ids[used[1]], ids[used[2]]
        else:
            made.ids = tuple(map(renumber, used))
        if shared:
            made.ids = shared.get(made.ids, made.ids)
    shared.clear()
    spellings = {ids[id_]: name for id_, name in module.id_spellings.items() if id_ in ids}
    if isinstance(module, LocatedModule):
        renumbered: Module = LocatedModule(module.header, instructions, spellings, module.lines)
    else:
        renumbered = Module(module.header, instructions, spellings)
    renumbered.only_used = set(map(renumber, only_used))  # spares a look at every operand
    renumbered.forms = module.forms
    words = (word for form in module.forms for word in form.raw_words)
    renumbered.raw_word_ids = {word: ids.get(module.id_in(word), 0) for word in words}
    return renumbered


def _key(instruction: Instruction) -> Hashable:
    form, ids = instruction.form, instruction.ids
    if form.name == "OpGroupMemberDecorate":
        return form.name, ids[0], *sorted(zip(ids[1:], instruction.literals, strict=True))
    return identity(form, instruction.result, ids)
