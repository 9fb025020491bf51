"""The call graph. A function that another only names, as a callback, counts as called."""

from collections.abc import Callable, Container, Iterable, Sequence

from spvdiff.base.graphs import postorder, preorder
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Function, Module


def code_of(function: Function) -> list[Instruction]:
    """A function's instructions without debug information."""
    return [i for i in function.instructions if not i.form.is_debug]


class CallGraph:
    """Which functions each function of a module calls.

    `used_by` gives the ids that a function uses, if its calls are to be listed in another order.
    """

    def __init__(
        self, module: Module, used_by: Callable[[Function], Iterable[int]] | None = None
    ) -> None:
        self.functions = {function.id: function for function in module.functions}
        self._used_by = used_by or module.uses.globals_used_by
        self._callees: dict[int, list[int]] = {}

    def callees(self, caller: int) -> list[int]:
        """The functions that it calls, each once."""
        if caller not in self._callees:
            used = self._used_by(self.functions[caller]) if caller in self.functions else ()
            self._callees[caller] = list(dict.fromkeys(filter(self.functions.__contains__, used)))
        return self._callees[caller]

    def reachable(self, roots: Sequence[int]) -> list[int]:
        """These functions and all that they call, in the order that a walk first meets them."""
        return preorder([root for root in roots if root in self.functions], self.callees)

    def callees_first(self, roots: Sequence[int], skip: Container[int] = ()) -> list[int]:
        """The reachable functions, each after those that it calls unless they are recursive."""
        return postorder([root for root in roots if root in self.functions], self.callees, skip)
