"""The call graph. A function that another only names, as a callback, counts as called."""

from collections.abc import Callable, Container, Iterable, Sequence

from spvdiff.base.graphs import postorder, preorder
from spvdiff.spirv.instruction import Instruction, operand_ids
from spvdiff.spirv.module import Function, Module


def code_of(function: Function) -> list[Instruction]:
    """A function's instructions without debug information."""
    return [i for i in function.instructions if not i.form.is_debug]


class CallGraph:
    """Which functions each function of a module calls.

    `code` gives a function's instructions, in the order in which its calls are to be listed.
    """

    def __init__(
        self, module: Module, code: Callable[[Function], Iterable[Instruction]] = code_of
    ) -> None:
        self.functions = {function.id: function for function in module.functions}
        self._code = code
        self._callees: dict[int, list[int]] = {}

    def callees(self, caller: int) -> list[int]:
        """The functions that it calls, once for each call."""
        if caller not in self._callees:
            code = self._code(self.functions[caller]) if caller in self.functions else ()
            self._callees[caller] = list(filter(self.functions.__contains__, operand_ids(code)))
        return self._callees[caller]

    def reachable(self, roots: Sequence[int]) -> list[int]:
        """These functions and all that they call, in the order that a walk first meets them."""
        return preorder([root for root in roots if root in self.functions], self.callees)

    def callees_first(self, roots: Sequence[int], skip: Container[int] = ()) -> list[int]:
        """The reachable functions, each after those that it calls unless they are recursive."""
        return postorder([root for root in roots if root in self.functions], self.callees, skip)
