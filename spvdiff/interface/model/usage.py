"""Finding which variables and members the code uses, and from which entry points."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from spvdiff.align.by_key import bucket
from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.module import Item, ModuleInterface
from spvdiff.spirv import opcodes
from spvdiff.spirv.module import EntryPoint


def used_members(side: ModuleInterface, blocks: dict[int, int]) -> dict[int, set[int] | None]:
    """For each block of built-ins: the members that code refers to, or None for any.

    `blocks` gives the number of arrays around each variable's block.
    """
    used: dict[int, set[int] | None] = {variable: set() for variable in blocks}
    for access in side.code.built_in_accesses(side.module.functions):
        is_chain = access.form.name in opcodes.PLAIN_ACCESS_CHAINS
        for variable in blocks.keys() & access.ids:
            indexes = access.ids[2 + blocks[variable] :] if is_chain else ()
            index = side.default_of(indexes[0]) if indexes else None
            if index is None:
                used[variable] = None
            elif (members := used[variable]) is not None:
                members.add(index)
    return used


class Usage:
    """Which entry points can reach each global variable."""

    def __init__(self, side: ModuleInterface, entries: Sequence[EntryPoint]) -> None:
        self._side = side
        self._is_library = not entries
        self._listed = {id_ for entry in entries for id_ in entry.interface}
        roots = [entry.function for entry in entries]
        variables, calls = {variable.result for variable in side.variables}, side.calls
        self._masks = masks = dict.fromkeys([*variables, *calls.functions, *roots], 0)
        for n, root in enumerate(roots):
            masks[root] |= 1 << n
        for user in reversed(calls.callees_first(roots)):
            named = side.code.named_by(calls.functions[user])
            for used in (*calls.callees(user), *variables & named):
                masks[used] |= masks[user]
        self._workgroup = [v for v in side.variables if v.literals[0] == "Workgroup"]

    def mark(self, items: Sequence[Item]) -> None:
        """Record which entry points use each item.

        Equal declarations share their users, since the application binds a place, not a variable.

        Vulkan also counts a variable as used if an entry point only lists it.
        """
        bound = bucket((item.signature, item) for item in items if item.kind in qualifiers.BOUND)
        for aliases in bound.values():
            users = reduce(or_, (self._masks[item.id] for item in aliases))
            is_listed = any(item.id in self._listed for item in aliases)
            for item in aliases:
                item.users, item.is_used = users, bool(users or is_listed or self._is_library)

    def mark_used_in(self, item: Item, functions: set[int]) -> None:
        """Record which entry points use an item that is no variable."""
        item.users = reduce(or_, (self._masks[function] for function in functions))
        item.is_used = bool(item.users or self._is_library)

    def workgroup_types(self, entry: int) -> list[int]:
        used = (v for v in self._workgroup if self._masks[v.result] >> entry & 1)
        return [self._side.types.held_by(variable) for variable in used]
