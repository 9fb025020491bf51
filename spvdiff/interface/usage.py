"""The little that the code itself says about the interface: what it uses, and from where."""

from collections.abc import Hashable, Sequence

from spvdiff.base.graphs import postorder
from spvdiff.interface.module import Item, ModuleInterface
from spvdiff.spirv.module import Function, Module

_ACCESS_CHAINS = ("OpAccessChain", "OpInBoundsAccessChain")
_CASTS = frozenset(("OpConvertUToPtr", "OpBitcast"))


def ids_used_by(function: Function) -> set[int]:
    return set().union(*[i.ids for i in function.instructions if not i.form.is_debug])


def used_members(side: ModuleInterface, blocks: dict[int, int]) -> dict[int, set[str] | None]:
    """For variables that hold a block inside so many arrays: the indexes of the members that code
    refers to, or None if it may reach any."""
    used: dict[int, set[str] | None] = {variable: set() for variable in blocks}
    for variable, arrays in blocks.items():
        for user in side.module.uses.in_code.get(variable, ()):
            indexes = user.ids[2 + arrays :] if user.form.name in _ACCESS_CHAINS else ()
            index = side.module.constants.text(indexes[0]) if indexes else None
            if index is None:
                used[variable] = None
            elif (found := used[variable]) is not None:
                found.add(index)
    return used


def cast_to(module: Module, pointers: set[int]) -> list[int]:
    """Those of these pointer types that code makes from an address."""
    functions = module.functions if pointers else ()
    types = (i.ids[0] for f in functions for i in f.instructions if i.form.name in _CASTS)
    return [type_ for type_ in dict.fromkeys(types) if type_ in pointers]


def users(module: Module, roots: Sequence[int], items: Sequence[Item]) -> dict[Hashable, int]:
    """For each signature, a mask with bit n set if the function `roots[n]` can reach such an item.

    Equal declarations share their users: the application binds a place, not a variable.
    """
    wanted = {item.id for item in items} | {function.id for function in module.functions}
    uses = {function.id: sorted(wanted & ids_used_by(function)) for function in module.functions}
    masks = dict.fromkeys([*wanted, *roots], 0)
    for n, root in enumerate(roots):
        masks[root] |= 1 << n
    for user in reversed(postorder(roots, lambda id_: uses.get(id_, ()))):
        for used in uses.get(user, ()):
            masks[used] |= masks[user]
    by_signature: dict[Hashable, int] = {}
    for item in items:
        by_signature[item.signature] = by_signature.get(item.signature, 0) | masks[item.id]
    return by_signature
