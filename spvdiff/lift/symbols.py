"""What the names in a tree refer to. A symbol is a number that means one thing on both sides.

It is the thing's id. Where the matcher paired two unlike things, such as a variable and a pointer,
the new one's symbol is the negated id, so that neither takes the other's name.
"""

from spvdiff.compare.space import CommonSpace
from spvdiff.spirv.instruction import VARIABLES
from spvdiff.spirv.module import Module
from spvdiff.spirv.roles import address


class Symbols:
    def __init__(self, space: CommonSpace) -> None:
        self.space = space
        # The symbol of a phi, with that of the variable which the phi stands for.
        self.stands_for: dict[int, int] = {}
        self.promoted: set[int] = set()  # the variables whose symbols the other side's phis took
        self._members: dict[int, dict[int, list[str]]] = {}
        self._unlike: dict[int, bool] = {}

    def of(self, module: Module, id_: int) -> int:
        return -id_ if module is self.space.new and self.are_unlike(id_) else id_

    def sides(self, symbol: int) -> list[Module]:
        """The modules in which it is the symbol of its id, the new one first."""
        sides = self.space.new, self.space.old
        return [side for side in sides if self.of(side, abs(symbol)) == symbol]

    def is_named(self, module: Module, id_: int) -> bool:
        """Whether an author named it, on either side."""
        is_anywhere = id_ in self.space.old.names or id_ in self.space.new.names
        return is_anywhere and any(side.names.get(id_) for side in self.sides(self.of(module, id_)))

    def renamed_as(self, module: Module, symbol: int) -> str | None:
        """Its name on this side, if the other side has another."""
        names = {stated_name(side, abs(symbol)) for side in self.sides(symbol)} - {""}
        return stated_name(module, abs(symbol)) if len(names) > 1 else None

    def member_names(self, struct: int) -> dict[int, list[str]]:
        """The different names that each member has, by its common number, the new one last."""
        if struct not in self._members:
            found = self._members[struct] = {}
            for side in (self.space.old, self.space.new):
                for index in range(len(side.types.members(struct))):
                    names = found.setdefault(self.space.member_number(side, struct, index), [])
                    name = side.annotations.names.get((struct, index))
                    names += [name] if name and name not in names else []
        return self._members[struct]

    def are_unlike(self, id_: int) -> bool:
        if id_ not in self._unlike:
            sides = self.space.old, self.space.new
            old, new = (side.definitions.get(id_) for side in sides)
            names = {old.form.name, new.form.name} if old and new else set()
            if names.isdisjoint(VARIABLES):
                is_unlike = False
            elif names <= VARIABLES:
                is_unlike = len({address(side, id_).get("built-in") for side in sides}) > 1
            else:
                is_unlike = "OpFunctionParameter" not in names
            self._unlike[id_] = is_unlike
        return self._unlike[id_]


def stated_name(module: Module, id_: int) -> str:
    """Its `OpName`, if any, without the signature that glslang adds to a function's."""
    return module.names.get(id_, "").partition("(")[0]
