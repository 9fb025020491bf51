"""The members of a struct, as items."""

from spvdiff.base.graphs import postorder
from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.module import Item, ModuleInterface, Traits, number
from spvdiff.spirv.instruction import Literal

_LOCATION_BITS = 128
_MOST_LOCATIONS = 2**32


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
    sizes: dict[int, int] = {}
    for index, type_ in enumerate(side.types.members(struct)):
        member = _member(side, struct, index, ignored)
        stated = member.place.pop("Location", None)
        first = int(stated.text) if stated and stated.text.isdecimal() else first
        member.place = {"Location": side.value([number(first)])} | member.place
        for part in postorder([type_], lambda id_: _parts(side, id_), sizes):
            sizes[part] = min(_locations(side, part, sizes), _MOST_LOCATIONS)
        first += sizes[type_]
        located.append(member)
    return located


def shared_traits(side: ModuleInterface, struct: int) -> Traits:
    """The decorations common to all members, which the variable could have had instead."""
    if struct in side.shared_cache:
        return side.shared_cache[struct]
    shared: Traits = {}
    for member in members(side, struct, frozenset()):
        names = shared if member.id else filter(qualifiers.INHERITED.__contains__, member.traits)
        shared = {
            name: value
            for name in names
            if (value := member.traits.get(name)) and value == shared.get(name, value)
        }
        if not shared:
            break
    side.shared_cache[struct] = shared
    return shared


def unwrap(side: ModuleInterface, type_: int, ignored: frozenset[str]) -> int | None:
    """The only member of a struct that adds nothing to it. Compilers wrap types in these."""
    if len(side.types.members(type_)) != 1:
        return None
    (member,) = members(side, type_, ignored)
    at_start = all(name == "Offset" and at.text == "0" for name, at in member.place.items())
    return member.type if at_start and member.traits.keys() <= qualifiers.MATRIX_LAYOUT else None


def _member(side: ModuleInterface, struct: int, index: int, ignored: frozenset[str]) -> Item:
    type_ = side.types.members(struct)[index]
    if side.types.opcode(side.types.peel(type_)[1]) != "OpTypeMatrix":
        ignored |= qualifiers.MATRIX_LAYOUT
    traits = {k: v for k, v in side.traits((struct, index)).items() if k not in ignored}
    member = Item("", "member", index, side.name((struct, index)), traits)
    member.place_by("Location", "Component", "Offset")
    side.give_type(member, type_)
    return member


def _parts(side: ModuleInterface, type_: int) -> list[int]:
    found = side.module.declarations.get(type_)
    return side.types.members(type_) or list(found.ids[:1] if found else ())


def _locations(side: ModuleInterface, type_: int, sizes: dict[int, int]) -> int:
    """How many locations a type takes, given those of its parts."""
    opcode, parts = side.types.opcode(type_), _parts(side, type_)
    size = sum(sizes.get(part, 1) for part in parts)
    if opcode == "OpTypeVector":
        return 1 + (_count(side, parts[0]) * _count(side, type_) > _LOCATION_BITS)
    if opcode == "OpTypeMatrix":
        return size * _count(side, type_)
    if opcode == "OpTypeArray":
        return size * _count(side, side.module.declarations[type_].ids[-1])
    return size if side.types.members(type_) else 1


def _count(side: ModuleInterface, id_: int) -> int:
    """A constant's value, a scalar's width, or the size of a vector or matrix."""
    parts = side.module.declarations[id_].form.parts if id_ in side.module.declarations else ()
    value = next((part.value for part in parts if isinstance(part, Literal)), 1)
    return value if isinstance(value, int) else 1
