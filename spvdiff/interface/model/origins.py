"""Where a value or a pointer may come from, through copies, variables and calls.

The answer is complete, and takes no account of the order in which the code runs.
"""

from collections.abc import Iterator, Sequence

from spvdiff.align.by_key import bucket
from spvdiff.base.graphs import preorder
from spvdiff.spirv.module import Module

# For each opcode that only passes a value on: which of its ids that value may be.
_COPIES = {
    "OpLoad": slice(1, 2),
    "OpCopyObject": slice(1, 2),
    "OpFunctionCall": slice(1, 2),
    "OpPhi": slice(1, None, 2),
    "OpSelect": slice(2, None),
}


class Origins:
    def __init__(self, module: Module, through: Sequence[str] = ()) -> None:
        """The opcodes in `through` count as copies of all their operands."""
        copies = _COPIES | dict.fromkeys(through, slice(1, None))
        self._sources = bucket(_flows(module, copies))
        self._known: dict[int, list[int]] = {}

    def leading_to(self, ids: Sequence[int]) -> list[int]:
        """These ids, and every id on the way to them."""
        return preorder(ids, lambda id_: self._sources.get(id_, ()))

    def of(self, id_: int) -> list[int]:
        """The ids that this one may be a copy of, and that are no copies themselves."""
        if id_ not in self._known:
            first = [source for source in self.leading_to([id_]) if source not in self._sources]
            self._known[id_] = first or [id_]
        return self._known[id_]


def _flows(module: Module, copies: dict[str, slice]) -> Iterator[tuple[int, int]]:
    """Each id, with one that it may take its value from."""
    parameters = {f.id: [i.result for i in f.parameters] for f in module.functions}
    stored = {i.ids[0] for i in module.instructions if i.form.name == "OpStore"}
    for found in module.instructions:
        if found.form.name == "OpVariable":
            yield from ((found.result, initializer) for initializer in found.ids[1:])
    for function in module.functions:
        for found in function.instructions:
            name, ids = found.form.name, found.ids
            if name in copies:
                yield from ((found.result, id_) for id_ in ids[copies[name]])
            if name == "OpFunctionCall":
                for parameter, argument in zip(parameters.get(ids[1], ()), ids[2:], strict=False):
                    yield parameter, argument
                    if parameter in stored:
                        yield argument, parameter
            elif name == "OpStore":
                yield ids[0], ids[1]
            elif name == "OpReturnValue":
                yield function.id, ids[0]
