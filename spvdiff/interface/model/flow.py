"""Data flow: which ids pass a value on to which, through copies, variables and calls.

A pointer stands for what it points to, and a function for the value that it returns. The order in
which the code runs plays no part: a load may give any value that is stored.
"""

from collections.abc import Container, Sequence
from functools import cached_property

from spvdiff.base.graphs import preorder
from spvdiff.spirv import opcodes
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module


class DataFlow:
    def __init__(self, module: Module) -> None:
        self._module = module
        self.parameters = {f.id: [i.result for i in f.parameters] for f in module.functions}
        self._origins: dict[int, list[int]] = {}

    def copies(self, instruction: Instruction, function: int = 0) -> list[tuple[int, int]]:
        """Each value that an instruction of this function passes on unchanged, with its target."""
        result = instruction.result
        match instruction.form.name, instruction.ids:
            case "OpPhi", (_, *incoming):
                return [(value, result) for value in incoming[::2]]
            case name, (_, value, *_) if name in opcodes.VALUE_CARRIERS:
                return [(value, result)]
            case "OpStore", (pointer, value, *_):
                return [(value, pointer)]
            case "OpFunctionCall", (_, callee, *arguments):
                passed = zip(arguments, self.parameters.get(callee, ()), strict=False)
                return [(callee, result), *passed]
            case "OpReturnValue", (value, *_):
                return [(value, function)]
            case "OpSelect", (_, _, *values):
                return [(value, result) for value in values]
            case "OpVariable", (_, initializer):
                return [(initializer, result)]
        return []

    def leading_to(self, ids: Sequence[int], through: Container[str] = ()) -> list[int]:
        """These ids, and every id that they may be copies of.

        The opcodes in `through` count as copies of all their operands.
        """

        def sources(id_: int) -> Sequence[int]:
            definition = self._module.definitions.get(id_)
            if definition and definition.form.name in through:
                return [*definition.ids[1:], *self._sources.get(id_, ())]
            return self._sources.get(id_, ())

        return preorder(ids, sources)

    def origins(self, id_: int) -> list[int]:
        """The ids that this one may be a copy of, and that are no copies themselves."""
        if id_ not in self._origins:
            first = [source for source in self.leading_to([id_]) if source not in self._sources]
            self._origins[id_] = first or [id_]
        return self._origins[id_]

    @cached_property
    def _sources(self) -> dict[int, list[int]]:
        """For each id, those that it may take its value from."""
        module = self._module
        written = {i.ids[0] for i in module.instructions if i.form.name == "OpStore"}
        sources: dict[int, list[int]] = {}
        bodies = {0: module.globals} | {f.id: f.instructions for f in module.functions}
        for function, body in bodies.items():
            for instruction in body:
                is_call = instruction.form.name == "OpFunctionCall"
                for source, target in self.copies(instruction, function):
                    sources.setdefault(target, []).append(source)
                    # What a callee stores through a parameter reaches the caller's variable.
                    if is_call and target in written and target != instruction.result:
                        sources.setdefault(source, []).append(target)
        return sources
