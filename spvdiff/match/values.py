"""Values: the constants and simple types that pair only with their equals.

Equal goes by meaning. `7` equals `7u`, `OpConstantNull` equals zero, and a constant vector equals
a result that is put together from the same constants, as it is before a compiler folds it.
"""

from collections.abc import Iterable
from functools import cached_property

from spvdiff.spirv.instruction import Form, Instruction, Literal, stable_hash
from spvdiff.spirv.module import Module
from spvdiff.spirv.sections import is_value


class Values(dict[int, int]):
    """Each global value's id, with a hash that it shares with its equals."""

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
        found = self._zero(type_id) if is_zero else hash((self._kind(type_id), *members))
        self._members[found] = members
        return found

    def _zero(self, type_id: int) -> int:
        found = hash((self._kind(type_id),))
        self._zeros.add(found)
        return found

    def _kind(self, type_id: int) -> int:
        """Alike for all integer types, and for vectors of them that are equally long."""
        definitions = self._module.definitions
        found = definitions.get(type_id)
        if not found or found.form.name == "OpTypeInt":
            return 0
        component = definitions.get(found.ids[0]) if found.form.name == "OpTypeVector" else None
        if component and component.form.name == "OpTypeInt":
            return found.form.hash
        return self.get(type_id) or stable_hash(found.form.name)


def _is_literal_zero(form: Form) -> bool:
    """Whether its only operand after the type is a literal with no bit set."""
    return len(form.parts) == 2 and isinstance(form.parts[1], Literal) and form.parts[1].value == 0
