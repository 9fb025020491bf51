"""Saying what a changed instruction's operands are: `; scene.exposure`, `; set 1, binding 2`."""

from collections.abc import Iterator

from spvdiff.base.text import one_line, shorten
from spvdiff.compare.space import CommonSpace
from spvdiff.spirv.annotations import is_about_member
from spvdiff.spirv.indexing import IndexStep, constructed_struct, index_path, member_steps
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module
from spvdiff.spirv.names import Names, address
from spvdiff.spirv.types import Struct, Vector

_WIDTH = 120
_MOST_BASES = 8  # loads and indexings that a path is followed back through
_MOST_VARIABLES = 2
_COMPONENTS = "xyzw"

_Steps = list[tuple[Instruction, IndexStep]]


class Commenter:
    """Writes the comments for one side. `spelled` is how the listing writes ids."""

    def __init__(self, space: CommonSpace, module: Module, spelled: Names, friendly: Names) -> None:
        self._space = space
        self._module = module
        self._spelled = spelled
        self._friendly = friendly

    def comment(self, instruction: Instruction) -> str:
        root, steps = self._path(instruction)
        remarks = [*self._selection(instruction, root, steps), *self._addresses(instruction, root)]
        if self._spelled is not self._friendly:
            ids = dict.fromkeys((instruction.result, *instruction.ids))
            remarks += (f"%{id_} = {self._friendly[id_]}" for id_ in ids if id_ in self._friendly)
        return one_line(shorten("; ".join(remarks), _WIDTH)) if remarks else ""

    def _selection(self, instruction: Instruction, root: int, steps: _Steps) -> Iterator[str]:
        module, form = self._module, instruction.form
        struct = constructed_struct(module, instruction)
        if struct in self._space.member_maps and struct:
            yield ", ".join(self._member(struct, n) for n in range(len(instruction.ids) - 1))
        elif is_about_member(form):
            for _, struct, index in member_steps(module, instruction):
                is_named = (struct, index) in module.annotations.names
                if form.name != "OpMemberName" and (is_named or struct in self._space.member_maps):
                    yield self._member(struct, index or 0)
        elif steps:
            has_member = any(step.container in module.types.structs for _, step in steps)
            if has_member or root in module.names:
                name = module.names.get(root)
                text = self._spelled.spelled[root] if name is None else name
                yield (text + "".join(self._step(*step) for step in steps)).removeprefix(".")

    def _path(self, instruction: Instruction) -> tuple[int, _Steps]:
        """What is indexed in the end, and each index from there on with its instruction."""
        root = 0
        steps: _Steps = []
        current: Instruction | None = instruction
        for _ in range(_MOST_BASES):
            if current and (path := index_path(self._module, current)):
                root, steps = path.base, [(current, step) for step in path.steps] + steps
            elif current and steps and current.form.name == "OpLoad":
                root = current.ids[1]
            else:
                break
            current = None if root in self._module.names else self._module.definitions.get(root)
        return root, steps

    def _step(self, instruction: Instruction, step: IndexStep) -> str:
        container, index = self._module.types[step.container], instruction.typed_operands[step.at]
        if step.number is None:
            return f"[{self._spelled.spelled[index] if isinstance(index, int) else index.text}]"
        if isinstance(container, Struct):
            return "." + self._member(step.container, step.number)
        if isinstance(container, Vector) and 0 <= step.number < container.size <= len(_COMPONENTS):
            return "." + _COMPONENTS[step.number]
        return f"[{step.number}]"

    def _member(self, struct: int, index: int) -> str:
        """A member's name, or else a number that is the same on both sides."""
        name = self._module.annotations.names.get((struct, index))
        return name or f"_m{self._space.member_number(self._module, struct, index)}"

    def _addresses(self, instruction: Instruction, root: int) -> Iterator[str]:
        """Where each variable without a name is bound or located."""
        module = self._module
        ids = (instruction.result, *instruction.ids, root)
        addresses = {
            id_: places
            for id_ in filter(module.annotations.decorations.__contains__, ids)
            if id_ not in self._friendly and id_ in module.declarations
            if (places := address(module, id_))
        }
        if len(addresses) > _MOST_VARIABLES:
            return
        for id_, places in addresses.items():
            text = ", ".join(map(" ".join, places.items()))
            yield text if len(addresses) == 1 else f"%{id_}: {text}"
