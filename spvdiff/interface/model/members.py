"""The members of a struct, as items."""

from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.module import Item, ModuleInterface, Traits, number


def members(side: ModuleInterface, struct: int, ignored: frozenset[str]) -> list[Item]:
    if (struct, ignored) not in side.member_cache:
        indexes = range(len(side.types.members(struct)))
        side.member_cache[struct, ignored] = [_member(side, struct, n, ignored) for n in indexes]
    return side.member_cache[struct, ignored]


def located_members(
    side: ModuleInterface, struct: int, ignored: frozenset[str], first: int
) -> list[Item]:
    """The members of an input or output. One without a location follows the one before."""
    located = []
    for index, location in enumerate(side.locations.of_members(struct, first)):
        member = _member(side, struct, index, ignored)
        member.place.pop("Location", None)
        member.place = {"Location": side.value([number(location)])} | member.place
        located.append(member)
    return located


def shared_traits(side: ModuleInterface, struct: int) -> Traits:
    """The decorations common to all members, which the variable could have had instead."""
    if struct in side.shared_cache:
        return side.shared_cache[struct]
    shared: Traits = {}
    if inside := members(side, struct, frozenset()):
        shared = {
            name: trait
            for name, trait in inside[0].traits.items()
            if name in qualifiers.INHERITED and all(m.traits.get(name) == trait for m in inside)
        }
    side.shared_cache[struct] = shared
    return shared


def unwrap(side: ModuleInterface, type_: int, ignored: frozenset[str]) -> int | None:
    """The only member of a struct that adds nothing to it. Compilers wrap types in these."""
    if len(side.types.members(type_)) != 1:
        return None
    (member,) = members(side, type_, ignored)
    at_start = all(name == "Offset" and at.value == 0 for name, at in member.place.items())
    return member.type if at_start and member.traits.keys() <= qualifiers.MATRIX_LAYOUT else None


def _member(side: ModuleInterface, struct: int, index: int, ignored: frozenset[str]) -> Item:
    type_ = side.types.members(struct)[index]
    if side.types.opcode(side.types.peel(type_)[1]) != "OpTypeMatrix":
        ignored |= qualifiers.MATRIX_LAYOUT
    traits = {k: v for k, v in side.traits((struct, index)).items() if k not in ignored}
    member = Item("member", "member", index, side.name((struct, index)), traits)
    member.place_by("Location", "Component", "Offset")
    side.give_type(member, type_)
    return member
