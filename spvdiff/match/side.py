"""What the matcher knows about one module on its own: values, fingerprints and annotations."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import chain, repeat

from spvdiff.analysis.cfg import structured_order
from spvdiff.spirv.annotations import decode, is_about_member
from spvdiff.spirv.debug import without_position
from spvdiff.spirv.instruction import Form, Instruction, Literal, Operand, stable_hash
from spvdiff.spirv.module import Block, Function, Module
from spvdiff.spirv.opcodes import NAMES
from spvdiff.spirv.sections import is_value

_ROUNDS_IN_A_CYCLE = 3


class Values(dict[int, int]):
    """The constants and simple types, each with a hash that it shares with its equals.

    Equal goes by meaning. `7` equals `7u`, `OpConstantNull` equals zero, and a constant vector
    equals a result that is put together from the same constants, as before a compiler folds it.
    """

    def __init__(self, module: Module, declarations: Iterable[Instruction]) -> None:
        self._module = module
        self._zeros: set[int] = set()
        self._members: dict[int, list[int]] = {}  # of composites, by hash
        for instruction in declarations:
            if is_value(instruction.form):
                self[instruction.result] = self._hash(instruction)

    def of(self, id_: int) -> int | None:
        """The hash of a global value, or of a result that only rearranges constants."""
        return self[id_] if id_ in self else self._folded.get(id_)

    @cached_property
    def _folded(self) -> dict[int, int]:
        known = dict(self)
        for i in self._module.instructions:
            if i.form.name == "OpCompositeConstruct" and all(id_ in known for id_ in i.ids[1:]):
                known[i.result] = self._composite(i.ids[0], [known[id_] for id_ in i.ids[1:]])
            elif i.form.name == "OpCompositeExtract" and i.ids[1] in known:
                members = self._members.get(known[i.ids[1]], ())
                match i.operands[2:]:
                    case [int(index)] if index < len(members):
                        known[i.result] = members[index]
        return known

    def _hash(self, instruction: Instruction) -> int:
        form, ids = instruction.form, instruction.ids
        parts = [self.get(id_, 0) for id_ in ids]
        if not form.has_type or form.name == "OpUndef":
            return hash((form.hash, *parts))
        if form.name == "OpConstantComposite":
            return self._composite(ids[0], parts[1:])
        if form.name in ("OpConstantNull", "OpConstantFalse") or _is_literal_zero(form):
            return self._zero(ids[0])
        return hash((form.hash, self._kind(ids[0]), *parts[1:]))

    def _composite(self, type_id: int, members: list[int]) -> int:
        is_zero = self._zeros.issuperset(members)
        code = self._zero(type_id) if is_zero else hash((self._kind(type_id), *members))
        self._members[code] = members
        return code

    def _zero(self, type_id: int) -> int:
        code = hash((self._kind(type_id),))
        self._zeros.add(code)
        return code

    def _kind(self, type_id: int) -> int:
        """Alike for all integer types, and for vectors of them that are equally long."""
        definitions = self._module.definitions
        type_ = definitions.get(type_id)
        if not type_ or type_.form.name == "OpTypeInt":
            return 0
        component = definitions.get(type_.ids[0]) if type_.form.name == "OpTypeVector" else None
        if component and component.form.name == "OpTypeInt":
            return type_.form.hash
        return self.get(type_id) or stable_hash(type_.form.name)


def _is_literal_zero(form: Form) -> bool:
    """Whether its only operand after the type is a literal with no bit set."""
    return len(form.parts) == 2 and isinstance(form.parts[1], Literal) and form.parts[1].value == 0


class ModuleSide:
    """One of the two modules that are matched."""

    def __init__(self, module: Module, ignored_decorations: frozenset[str]) -> None:
        self.module = module
        self.definitions = module.definitions
        self.globals = module.declarations
        self.functions = {function.id: function for function in module.functions}
        self._ignored = ignored_decorations
        self.annotations = module.annotations.by_id
        if ignored_decorations:
            kept = {
                id_: list(filter(self._guides, about)) for id_, about in self.annotations.items()
            }
            self.annotations = {id_: about for id_, about in kept.items() if about}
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
        about = self.annotations.get(id_)
        if not about:
            return 0
        codes = [i.form.hash for i in about if names or i.form.name not in NAMES]
        return hash(tuple(sorted(codes))) if codes else 0

    def decoration(self, id_: int, name: str) -> Operand | None:
        """The first parameter of one of an id's decorations."""
        if name in self._ignored:
            return None
        decoration = self.module.annotations.decoration(id_, name)
        return decoration.operands[0] if decoration and decoration.operands else None

    @cached_property
    def debug_names(self) -> dict[int, tuple[str, str]]:
        """For debug information about a named thing: its operation, and that name."""
        names = {}
        for id_, instruction in self.globals.items():
            form = instruction.form
            if form.is_debug and form.extended and form.extended.labels[:1] == ["Name"]:
                name = self.globals.get(instruction.ids[2]) if len(instruction.ids) > 2 else None
                if name and name.form.name == "OpString":
                    names[id_] = form.operation, name.literals[0]
        return names

    @cached_property
    def all_debug_names(self) -> set[tuple[str, str]]:
        return set(self.debug_names.values())

    @property
    def has_member_names(self) -> bool:
        return any(i.form.name == "OpMemberName" for i in self.module.globals)

    def struct_keys(self, *, with_names: bool) -> dict[int, Hashable]:
        """For each struct, a hash of its members' types, and their names if those count."""

        def names(id_: int) -> frozenset[int]:
            about = self.annotations.get(id_, ()) if with_names else ()
            return frozenset(i.form.hash for i in about if i.form.name == "OpMemberName")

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
