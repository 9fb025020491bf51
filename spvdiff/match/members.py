"""Matching the members of edited structs.

A member is not its index. So code is first matched with the indexes into edited structs blanked,
and each pair of instructions votes for the members that it selects. Then it is matched again, with
each index replaced by the member that it stands for.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence

from spvdiff.align.correspondence import MemberMaps
from spvdiff.align.members import Member, pair_members
from spvdiff.match.matching import Matching
from spvdiff.match.side import ModuleSide
from spvdiff.spirv.indexing import constructed_struct, member_steps
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.module import Module

_Labeller = Callable[[int, int], str]  # for a struct and an index into it


def match_with_members(
    old: Module,
    new: Module,
    edited: Sequence[Collection[int]],
    run: Callable[[Module, Module], Matching],
) -> tuple[Matching, MemberMaps]:
    blanked = (
        _relabelled(m, ids, lambda *_: "?") for m, ids in zip((old, new), edited, strict=True)
    )
    first = run(*blanked)
    maps = member_maps(first, old, new)
    shifted = {id_: pairs for id_, pairs in maps.items() if any(j != i for j, i in pairs.items())}
    of_new = {first.to_new[id_]: pairs for id_, pairs in shifted.items()}
    second = run(
        _relabelled(old, shifted, lambda _, index: f"m{index}"),
        _relabelled(new, of_new, lambda id_, index: f"m{of_new[id_].get(index, ~index)}"),
    )
    return second, member_maps(second, old, new)


def member_maps(matching: Matching, old: Module, new: Module) -> MemberMaps:
    """Pair the members of each paired struct whose members differ in type, name or place."""
    votes = _votes(matching, old, new)
    maps = {}
    for id_ in old.types.structs:
        partner = matching.to_new.get(id_, 0)
        if partner in new.types.structs:
            before = _members(matching, matching.old, id_)
            after = _members(matching, matching.new, partner)
            if before != after:
                maps[id_] = pair_members(before, after, votes[id_])
    return maps


def _members(matching: Matching, side: ModuleSide, struct: int) -> list[Member]:
    types, annotations = side.module.types, side.module.annotations

    def type_key(type_: int) -> Hashable:
        """A key for a member's type. A paired entity, such as a struct, has its partner's."""
        old_id = type_ if side is matching.old else matching.to_old.get(type_)
        if type_ in side.values or old_id not in matching.to_new or old_id is None:
            return side.shape.get(type_)
        return matching.old.shape.get(old_id)

    members = []
    for index, type_ in enumerate(types.members(struct)):
        stated = {d.name: d.operands for d in annotations.decorations.get((struct, index), ())}
        places = (stated.get(name, ()) for name in ("Offset", "Location", "Component", "BuiltIn"))
        address = tuple(tuple(o for o in place if isinstance(o, Literal)) for place in places)
        offset = next((o.value for o in address[0] if isinstance(o.value, int)), None)
        name = annotations.names.get((struct, index), "")
        is_struct = types.peel(type_)[1] in types.structs
        members.append(
            Member(
                index, name, type_key(type_), address if any(address) else None, offset, is_struct
            )
        )
    return members


def _votes(matching: Matching, old: Module, new: Module) -> dict[int, Counter[tuple[int, int]]]:
    votes: dict[int, Counter[tuple[int, int]]] = defaultdict(Counter)
    for before in old.instructions:
        after = new.definitions.get(matching.to_new.get(before.result, 0))
        if not after:
            continue
        if steps := member_steps(old, before):
            selected = {
                matching.to_old.get(s.container): s.number for s in member_steps(new, after)
            }
            for _, struct, index in steps:
                if (other := selected.get(struct)) is not None:
                    votes[struct][index or 0, other] += 1
        elif (built := constructed_struct(old, before)) and constructed_struct(new, after):
            places = {matching.to_old.get(id_): n for n, id_ in enumerate(after.ids[1:])}
            for n, id_ in enumerate(before.ids[1:]):
                if id_ in places and before.ids.count(id_) == 1:
                    votes[built][n, places[id_]] += 1
    return votes


def _relabelled(module: Module, structs: Collection[int], label: _Labeller) -> Module:
    """The module with a label in place of each index that code uses into these structs."""

    def relabel(instruction: Instruction) -> Instruction:
        steps = member_steps(module, instruction) if instruction.result else ()
        steps = [step for step in steps if step.container in structs]
        if not steps:
            return instruction
        operands = instruction.typed_operands
        for at, struct, index in steps:
            text = label(struct, index or 0)
            operands[at] = Literal(text, text)
        return instruction.with_operands(operands)

    if not structs:
        return module
    return Module(module.header, list(map(relabel, module.instructions)), module.id_spellings)
