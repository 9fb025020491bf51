"""One name for each id on both sides, unique within its scope.

It is the id's `OpName`, else the assembly's own name, else its role, else its number. A thing that
was renamed has its new name everywhere but in its old declaration, so only that differs.
"""

import re
from collections.abc import Container, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import count

from spvdiff.compare.space import CommonSpace
from spvdiff.lift.nodes import Node
from spvdiff.lift.operators import BUILT_IN_FUNCTIONS
from spvdiff.spirv.instruction import VARIABLES, Literal
from spvdiff.spirv.module import Function, Module
from spvdiff.spirv.names import built_in_name
from spvdiff.spirv.roles import address

_LONGEST_NAME = 60
_NAMES_KEPT = 4096  # between modules, since the files of one project repeat each other
_NOT_IN_A_NAME = re.compile(r"\W", re.ASCII)
_READS_AS_SOMETHING_ELSE = re.compile(r"_[0-9]+|true|false|[0-9].*")
_DIRECTIONS = {"Input": "in", "Output": "out"}


class CommonNames:
    def __init__(self, space: CommonSpace, *, raw_id: bool = False) -> None:
        self._space = space
        self._raw_id = raw_id
        self._sides = space.new, space.old
        self._names: dict[int, str] = {}
        self._members: dict[int, dict[int, str]] = {}
        self._entered: set[int] = set()
        self._entry_points = {e.function: e.name for m in self._sides[::-1] for e in m.entry_points}

    def __getitem__(self, id_: int) -> str:
        return self._names.get(id_) or self._globals.get(id_) or f"_{id_}"

    def declared(self, module: Module, id_: int) -> str:
        """As its declaration on this side has it."""
        own = self._stated(module, id_)
        return own if own and own != self._suggestion(id_) else self[id_]

    def as_old(self, leaf: Node) -> str:
        """A leaf's text under the names that the old module had."""
        old = self._space.old
        if leaf.role == "member":
            members = range(len(old.types.members(leaf.id)))
            own = (
                self.declared_member(old, leaf.id, n)
                for n in members
                if self.member(old, leaf.id, n) == leaf.text
            )
            return next(own, leaf.text)
        return self.declared(old, leaf.id) if leaf.id and leaf.text == self[leaf.id] else leaf.text

    def is_given(self, id_: int) -> bool:
        """Whether an author named it."""
        return any(side.names.get(id_) for side in self._sides)

    def enter(self, function: int) -> None:
        """Name the ids of a function. They never take the name of a global."""
        if function not in self._entered:
            self._entered.add(function)
            versions = filter(None, (by_id.get(function) for by_id in self._functions))
            results = (i.result for version in versions for i in version.instructions)
            named = self._with_names.intersection(results) if self._with_names else set()
            self._names |= self._unique(sorted(named - {function}), self._taken_globally)

    def member(self, module: Module, struct: int, index: int) -> str:
        if struct not in self._members:
            self._members[struct] = self._name_members(struct)
        number = self._space.member_number(module, struct, index)
        return self._members[struct].get(number) or f"_m{number}"

    def declared_member(self, module: Module, struct: int, index: int) -> str:
        common, own = self.member(module, struct, index), self._stated_member(module, struct, index)
        return (
            own
            if own and module is self._space.old and not common.startswith(own + "_")
            else common
        )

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
        """Types have a namespace of their own, as a block and its instance often share a name."""
        structs = {id_ for side in self._sides for id_ in side.types.structs}
        functions = {id_ for by_id in self._functions for id_ in by_id}
        others = {id_ for side in self._sides for id_ in (*side.declarations, *side.undefined)}
        others &= self._with_names | self._entry_points.keys() | self._with_roles
        names = self._unique(
            sorted(functions & (self._with_names | self._entry_points.keys())), BUILT_IN_FUNCTIONS
        )
        names |= self._unique(sorted(others - structs), set(names.values()))
        return {id_: f"Struct{id_}" for id_ in structs} | self._unique(sorted(structs), ()) | names

    @property
    def _with_roles(self) -> set[int]:
        declared = (i for side in self._sides for i in side.globals)
        return {i.result for i in declared if i.form.name in VARIABLES or "OpSpec" in i.form.name}

    @cached_property
    def _taken_globally(self) -> set[str]:
        return set(self._globals.values())

    def _unique(self, ids: Iterable[int], reserved: Container[str]) -> dict[int, str]:
        return _made_unique({id_: name for id_ in ids if (name := self._suggestion(id_))}, reserved)

    def _suggestion(self, id_: int) -> str:
        new, old = self._sides
        stated = self._stated(new, id_) or self._stated(old, id_)
        return stated or self._other(new, id_) or self._other(old, id_)

    def _stated(self, module: Module, id_: int) -> str:
        name = None if self._raw_id else module.names.get(id_)
        return _identifier(name.partition("(")[0]) if name else ""

    def _other(self, module: Module, id_: int) -> str:
        """The name of something that has no `OpName`."""
        if self._raw_id:
            return ""
        if (spelled := module.id_spellings.get(id_, "")).strip("_0123456789"):
            return _identifier(spelled)
        found = module.declarations.get(id_)
        if not found or not (found.form.name in VARIABLES or found.form.name.startswith("OpSpec")):
            return _identifier(self._entry_points.get(id_, ""))
        places = address(module, id_)
        if built_in := places.get("built-in"):
            return built_in_name(built_in)
        storage = found.literals[0] if found.form.name in VARIABLES else ""
        if storage and (block := self._stated(module, module.types.held_by(found))):
            return block
        words = [noun.replace(" id", "") + value for noun, value in places.items()]
        if storage == "PushConstant":
            words = ["push_constants"]
        return "_".join(
            [_DIRECTIONS[storage], *words] if storage in _DIRECTIONS and words else words
        )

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


@lru_cache(_NAMES_KEPT)
def _identifier(name: str) -> str:
    name = _NOT_IN_A_NAME.sub("_", name[:_LONGEST_NAME])
    return f"_{name}_" if _READS_AS_SOMETHING_ELSE.fullmatch(name) else name


def _made_unique(suggestions: dict[int, str], reserved: Container[str]) -> dict[int, str]:
    """The first to ask for a name has it. Later ones are `x_2`, `x_3`."""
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
