"""One name for each symbol of the statement view, unique within its scope.

It is the id's `OpName`, else the assembly's own name, else its role, else its number. A thing that
was renamed has its new name wherever a line is the same on both sides.
"""

import re
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from itertools import count

from spvdiff.lift.leaves import Symbols, assembly_name, stated_name
from spvdiff.present.statements.operators import BUILT_IN_FUNCTIONS
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.module import Function, Module
from spvdiff.spirv.names import address, built_in_name
from spvdiff.spirv.opcodes import VARIABLES, is_spec_constant

_LONGEST_NAME = 60
_NOT_IN_A_NAME = re.compile(r"\W", re.ASCII)
_CONSTANTS = ("true", "false", "inf", "nan")
_DIRECTIONS = {"Input": "in", "Output": "out"}


class SymbolNames:
    """Names the symbols and members of both sides. With `raw_id`, each goes by its number."""

    def __init__(self, symbols: Symbols, *, raw_id: bool = False) -> None:
        self._symbols = symbols
        self._space = space = symbols.space
        self._raw_id = raw_id
        self._sides = space.new, space.old
        self._locals: dict[int, dict[int, str]] = {0: {}}
        self._members: dict[int, dict[int, str]] = {}
        self._entry_points = {e.function: e.name for m in self._sides[::-1] for e in m.entry_points}

    def common(self, function: int, symbol: int) -> str | None:
        """Its name in a function, or outside any for the id 0. None if it goes by its number."""
        if function not in self._locals:
            self._locals[function] = self._name_locals(function)
        return self._locals[function].get(symbol) or self._globals.get(symbol)

    def own(self, module: Module, function: int, symbol: int) -> str | None:
        """A symbol's name on one side, if the other side renamed it or gave it another role."""
        id_, sides = abs(symbol), self._symbols.sides(symbol)
        own = self._stated(module, id_) if module in sides else ""
        if len(sides) > 1 and not any(self._stated(side, id_) for side in sides):
            is_role = all(self._other(side, id_) == self._role(side, id_) for side in sides)
            own = self._role(module, id_) if is_role else ""
        return own if own and own != self._suggestion(symbol) else self.common(function, symbol)

    def member(self, module: Module, struct: int, index: int) -> str:
        if struct not in self._members:
            self._members[struct] = self._name_members(struct)
        number = self._space.member_number(module, struct, index)
        return self._members[struct].get(number) or f"_m{number}"

    def own_member(self, module: Module, struct: int, index: int) -> str:
        common, own = self.member(module, struct, index), self._stated_member(module, struct, index)
        is_renamed = own and module is self._space.old and not common.startswith(own + "_")
        return own if is_renamed else common

    @cached_property
    def _with_names(self) -> set[int]:
        """The ids that an `OpName` or the assembly calls something."""
        spelled = (
            id_
            for side in self._sides
            for id_, spelling in side.id_spellings.items()
            if not spelling.isdigit()
        )
        return set(spelled).union(*(side.names for side in self._sides))

    @cached_property
    def _functions(self) -> list[dict[int, Function]]:
        return [{f.id: f for f in side.functions} for side in self._sides]

    @cached_property
    def _globals(self) -> dict[int, str]:
        """The names of the global symbols.

        Types have a namespace of their own, as a block and its instance often share a name.
        """
        structs = {id_ for side in self._sides for id_ in side.types.structs}
        functions = {id_ for by_id in self._functions for id_ in by_id}
        named = self._with_names | self._entry_points.keys()
        declared = (i for side in self._sides for i in side.globals)
        roles = {i.result for i in declared if _may_have_a_role(i)}
        others = {
            self._symbols.of(side, id_)
            for side in self._sides
            for id_ in (named | roles).intersection([*side.declarations, *side.undefined]) - structs
        }
        names = self._unique(functions & named, BUILT_IN_FUNCTIONS)
        names |= self._unique(others, set(names.values()))
        return self._unique(structs, ()) | names

    @cached_property
    def _taken_globally(self) -> set[str]:
        return set(self._globals.values())

    def _name_locals(self, function: int) -> dict[int, str]:
        """Names a function's local symbols.

        They never take the name of a global. A phi gives way to the variable it stands for.
        """
        stands_for = self._symbols.stands_for
        wanted = self._with_names.union(map(abs, stands_for))
        if not wanted:
            return {}
        symbols = {
            self._symbols.of(side, i.result)
            for side, by_id in zip(self._sides, self._functions, strict=True)
            if function in by_id
            for i in by_id[function].instructions
            if i.result in wanted and i.result != function
        }
        own = {s: name for s in sorted(symbols, key=abs) if (name := self._suggestion(s))}
        phis = sorted(symbols & stands_for.keys() - own.keys(), key=abs)
        lent = {phi: name for phi in phis if (name := self._suggestion(stands_for[phi]))}
        return _made_unique(own | lent, self._taken_globally)

    def _unique(self, symbols: Iterable[int], reserved: Container[str]) -> dict[int, str]:
        suggestions = (
            (s, self._suggestion(s)) for s in sorted(symbols, key=lambda s: (abs(s), -s))
        )
        return _made_unique({symbol: name for symbol, name in suggestions if name}, reserved)

    def _suggestion(self, symbol: int) -> str:
        sides, id_ = self._symbols.sides(symbol), abs(symbol)
        names = (find(side, id_) for find in (self._stated, self._other) for side in sides)
        return next(filter(None, names), "")

    def _stated(self, module: Module, id_: int) -> str:
        name = "" if self._raw_id else stated_name(module, id_)
        return name and _identifier(name)

    def _other(self, module: Module, id_: int) -> str:
        """The name of something that has no `OpName`."""
        spelled = assembly_name(module, id_)
        if spelled and not self._raw_id:
            return _identifier(spelled)
        return self._role(module, id_)

    def _role(self, module: Module, id_: int) -> str:
        declaration = module.declarations.get(id_)
        if self._raw_id:
            return ""
        if not declaration or not _may_have_a_role(declaration):
            return _identifier(self._entry_points.get(id_, ""))
        places = address(module, id_)
        if built_in := places.get("built-in"):
            return built_in_name(built_in)
        storage = declaration.literals[0] if declaration.form.name in VARIABLES else ""
        if storage and (block := self._stated(module, module.types.held_by(declaration))):
            return block
        words = [noun.replace(" id", "") + value for noun, value in places.items()]
        if storage == "PushConstant":
            words = ["push_constants"]
        elif storage in _DIRECTIONS and words:
            words.insert(0, _DIRECTIONS[storage])
        return "_".join(words)

    def _name_members(self, struct: int) -> dict[int, str]:
        suggestions = {}
        for side in self._sides[::-1]:
            for index in range(len(side.types.members(struct))):
                if name := self._stated_member(side, struct, index):
                    suggestions[self._space.member_number(side, struct, index)] = name
        return _made_unique(dict(sorted(suggestions.items())), ())

    def _stated_member(self, module: Module, struct: int, index: int) -> str:
        if self._raw_id:
            return ""
        match (
            module.annotations.names.get((struct, index)),
            module.annotations.decoration((struct, index), "BuiltIn"),
        ):
            case str(name), _ if name:
                return _identifier(name)
            case _, (_, [Literal(text)]):
                return built_in_name(text)
        return ""


def _may_have_a_role(declaration: Instruction) -> bool:
    """Whether it can be known by a binding, a location, a built-in or a constant id."""
    return declaration.form.name in VARIABLES or is_spec_constant(declaration.form.name)


def _identifier(name: str) -> str:
    name = _NOT_IN_A_NAME.sub("_", name[:_LONGEST_NAME])
    reads_as_an_id = name.startswith("_") and name[1:].isdigit()
    return f"_{name}_" if reads_as_an_id or name[:1].isdigit() or name in _CONSTANTS else name


def _made_unique(suggestions: dict[int, str], reserved: Container[str]) -> dict[int, str]:
    """Gives each name to the first that asks for it. Later ones get `x_2`, `x_3`."""
    wanted, given = set(suggestions.values()), set()
    suffixes: dict[str, Iterator[int]] = {}
    names = {}
    for key, name in suggestions.items():
        if name in given or name in reserved:
            options = (f"{name}_{n}" for n in suffixes.setdefault(name, count(2)))
            name = next(o for o in options if o not in wanted and o not in reserved)
        given.add(name)
        names[key] = name
    return names
