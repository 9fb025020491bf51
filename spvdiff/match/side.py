"""What the matcher knows about one module on its own: fingerprints, annotations and kinds."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import chain, repeat

from spvdiff.analysis.cfg import structured_order
from spvdiff.match.values import Values
from spvdiff.spirv.annotations import NAMES, decode, is_about_member
from spvdiff.spirv.debug import without_position
from spvdiff.spirv.instruction import Instruction, Operand, stable_hash
from spvdiff.spirv.module import Block, Function, Module

_ROUNDS_IN_A_CYCLE = 3


class ModuleSide:
    def __init__(self, module: Module, ignored_decorations: frozenset[str]) -> None:
        self.module = module
        self.definitions = module.definitions
        self.globals = module.declarations
        self.functions = {function.id: function for function in module.functions}
        self._ignored = ignored_decorations
        self.annotations = module.annotations.by_id
        if ignored_decorations:
            kept = {
                id_: list(filter(self._guides, found)) for id_, found in self.annotations.items()
            }
            self.annotations = {id_: found for id_, found in kept.items() if found}
        self._order, self._cyclic = _dependency_order(self.globals)
        self._blocks: dict[int, list[Block]] = {}
        self.values = Values(module, self.in_dependency_order())
        # Fingerprints of the globals, from weak to strong. Each takes in those of its operands.
        self.shape = self._fingerprints(None)
        annotated = self.annotations.keys() & self.globals.keys()
        decorations, with_names = (
            {id_: self.annotation_hash(id_, names=names) for id_ in annotated}
            for names in (False, True)
        )
        self.decorated = self._fingerprints(decorations)
        self.named = self.decorated if with_names == decorations else self._fingerprints(with_names)

    def annotation_hash(self, id_: int, *, names: bool) -> int:
        """A hash of an id's annotations."""
        found = self.annotations.get(id_)
        if not found:
            return 0
        codes = [i.form.hash for i in found if names or i.form.name not in NAMES]
        return hash(tuple(sorted(codes))) if codes else 0

    def decoration(self, id_: int, name: str) -> Operand | None:
        """The first parameter of one of an id's decorations."""
        found = None if name in self._ignored else self.module.annotations.decoration(id_, name)
        return found.operands[0] if found and found.operands else None

    @cached_property
    def debug_names(self) -> dict[int, tuple[str, str]]:
        """For debug information about a named thing: its operation, and that name."""
        found = {}
        for id_, instruction in self.globals.items():
            form = instruction.form
            if form.is_debug and form.extended and form.extended.labels[:1] == ["Name"]:
                name = self.globals.get(instruction.ids[2]) if len(instruction.ids) > 2 else None
                if name and name.form.name == "OpString":
                    found[id_] = form.operation, name.literals[0]
        return found

    @cached_property
    def all_debug_names(self) -> set[tuple[str, str]]:
        return set(self.debug_names.values())

    @property
    def has_member_names(self) -> bool:
        return any(i.form.name == "OpMemberName" for i in self.module.globals)

    def struct_keys(self, *, with_names: bool) -> dict[int, Hashable]:
        """For each struct, a hash of its members' types, and their names if those count."""

        def names(id_: int) -> frozenset[int]:
            found = self.annotations.get(id_, ()) if with_names else ()
            return frozenset(i.form.hash for i in found if i.form.name == "OpMemberName")

        structs = (id_ for id_, i in self.globals.items() if i.form.name == "OpTypeStruct")
        return {id_: (self.shape[id_], names(id_)) for id_ in structs}

    def blocks(self, function: Function) -> list[Block]:
        """A function's blocks, in an order that does not depend on how they were written."""
        if id(function) not in self._blocks:
            self._blocks[id(function)] = structured_order(function)
        return self._blocks[id(function)]

    def in_dependency_order(self) -> Iterator[Instruction]:
        """The globals, each after those it uses where there is no cycle."""
        return chain(self._order, self._cyclic)

    @property
    def uses(self) -> Counter[int]:
        return self.module.uses.counts

    def _guides(self, annotation: Instruction) -> bool:
        decoration = None if is_about_member(annotation.form) else decode(annotation)
        return not decoration or decoration.name not in self._ignored

    def _fingerprints(self, extra: dict[int, int] | None) -> dict[int, int]:
        """A structural hash of each global.

        `extra` adds to each id's hash. Without it, the line of debug information plays no part.
        """
        prints: dict[int, int] = {}
        known, zeros = prints.get, repeat(0)

        def fingerprint(i: Instruction) -> int:
            if extra is not None:
                return hash((i.form.hash, extra.get(i.result, 0), *map(known, i.ids, zeros)))
            if i.form.is_debug and (i.form.extended or i.form.height > 1):
                ids = (o for o in without_position(i) if isinstance(o, int))
                return hash((stable_hash(i.form.operation), *map(known, ids, zeros)))
            return hash((i.form.hash, *map(known, i.ids, zeros)))

        for instruction in self._order:
            prints[instruction.result] = fingerprint(instruction)
        for _ in range(_ROUNDS_IN_A_CYCLE):
            prints.update({i.result: fingerprint(i) for i in self._cyclic})
        return prints


def _dependency_order(
    declared: dict[int, Instruction],
) -> tuple[list[Instruction], list[Instruction]]:
    """A topological order of the declarations; and the rest, which depend on a cycle."""
    ordered: list[Instruction] = []
    placed: set[int] = set()
    waiting_for: dict[int, list[Instruction]] = {}
    for instruction in declared.values():
        ready = [instruction]
        while ready:
            current = ready.pop()
            for id_ in current.ids:
                if id_ not in placed and id_ in declared:
                    waiting_for.setdefault(id_, []).append(current)
                    break
            else:
                ordered.append(current)
                placed.add(current.result)
                ready += waiting_for.pop(current.result, ())
    return ordered, [i for i in declared.values() if i.result not in placed]
