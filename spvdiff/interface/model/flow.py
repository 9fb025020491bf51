"""Where values come from and go to, through the instructions that only carry them.

Loads, local variables, calls and copies of structs change nothing about a value, and an optimiser
removes most of them. What is left are the operations, and the variables of the interface.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from spvdiff.spirv.indexing import Path, constructed_struct, index_path
from spvdiff.spirv.instruction import VARIABLES, Instruction
from spvdiff.spirv.module import Function, Module

Node = int | tuple[int, int]  # an id, or a member of a struct wherever that struct is

ELEMENT = "element"  # starts the key of an operation that picks one
_CARRIERS = ("OpLoad", "OpCopyObject", "OpCopyLogical", "OpPhi")
_SELECTIONS = ("OpAccessChain", "OpInBoundsAccessChain", "OpCompositeExtract")
_LOCAL = ("Function", "Private")
_MOST_NEAR = 32  # copies or uses that are followed from one value


class Operation(NamedTuple):
    key: str  # the opcode, with its literals
    operands: Sequence[Node]
    result: int


class Use(NamedTuple):
    operation: Operation
    position: int  # among its operands


class Flow:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._functions = {function.id: function for function in module.functions}
        self._next: dict[Node, list[Node]] = {}
        self._previous: dict[Node, list[Node]] = {}
        self._uses: dict[Node, list[Use]] = {}
        self._cells: dict[Node, Node] = {}  # the variable or member that a pointer leads into
        self.operations: dict[Node, Operation] = {}  # by result
        self._known_origins: dict[Node, list[Node]] = {}
        for function in module.functions:
            for block in function.blocks:
                self._add_block(function.id, block.instructions)

    def all_uses(self, node: Node) -> list[Use]:
        """The operations that take a variable or a member, wherever code refers to it."""
        return [*self._uses.get(node, ()), *chain.from_iterable(map(self.uses, self._after(node)))]

    def uses(self, node: Node) -> list[Use]:
        """The nearest operations that take a value."""
        uses = (self._uses.get(carrier, ()) for carrier in _nearest(node, self._after))
        return list(islice(chain.from_iterable(uses), _MOST_NEAR))

    def origins(self, node: Node) -> list[Node]:
        """The operations, constants, variables and members that a node may be a copy of."""
        if node not in self._known_origins:
            found = _nearest(node, lambda n: self._previous.get(n, ()))
            self._known_origins[node] = [n for n in found if n not in self._previous]
        return self._known_origins[node]

    def _add_block(self, function: int, instructions: Iterable[Instruction]) -> None:
        stored: dict[int, int] = {}  # the value that each local variable was last given
        for found in instructions:
            name, operands = found.form.name, found.ids[found.form.has_type :]
            if found.form.is_debug or not operands:
                continue
            if name == "OpLoad" and operands[0] in stored:
                self._carry(stored[operands[0]], found.result)
            elif name == "OpStore" and self._is_local(operands[0]):
                if self._module.definitions[operands[0]].form.name in VARIABLES:
                    stored[operands[0]] = operands[-1]
                else:
                    self._carry(operands[-1], self._cells.get(operands[0], operands[0]))
            elif name == "OpFunctionCall" and (callee := self._functions.get(operands[0])):
                self._add_call(callee, [stored.get(id_, id_) for id_ in operands[1:]], found.result)
            elif name == "OpReturnValue":
                self._carry(operands[0], function)
            else:
                self._add(found, operands)
        for variable, value in stored.items():
            self._carry(value, variable)

    def _add(self, found: Instruction, operands: Sequence[int]) -> None:
        module, name = self._module, found.form.name
        if name in _CARRIERS:
            for operand in operands[::2] if name == "OpPhi" else operands[:1]:
                self._carry(operand, found.result)
            if name == "OpCopyLogical":
                for n in range(len(module.types.members(found.ids[0]))):
                    self._carry((module.type_of(operands[0]), n), (found.ids[0], n))
        elif struct := constructed_struct(module, found):
            for n, operand in enumerate(operands):
                self._carry(operand, (struct, n))
        elif name in _SELECTIONS and (path := index_path(module, found)):
            self._add_selection(found, path)
        else:
            self._add_operation(Operation(found.form.key, operands, found.result))

    def _add_call(self, callee: Function, arguments: Sequence[int], result: int) -> None:
        """Link a call's arguments and result to the callee.

        The callee does not tell its calls apart, so each call is also a use that leads to its
        result.
        """
        self._carry(callee.id, result)
        call = Operation("call", arguments, result)
        for position, (given, taken) in enumerate(zip(arguments, callee.parameters, strict=False)):
            self._carry(given, taken.result)
            self._uses.setdefault(given, []).append(Use(call, position))

    def _add_selection(self, found: Instruction, path: Path) -> None:
        """Add an instruction that picks a part of a composite.

        Picking an element by its number is an operation. Picking a member is not.
        """
        structs, result = self._module.types.structs, found.result
        around: list[Node] = [path.base]
        around += ((s.container, s.number or 0) for s in path.steps if s.container in structs)
        source = around.pop()
        self._cells[result] = self._cells.get(source, source)
        last = path.steps[-1] if path.steps else None
        if last and last.number is not None and last.container not in structs:
            self._add_operation(Operation(f"{ELEMENT} {last.number}", [source], result))
        else:
            self._carry(source, result)
        for outer in around:
            self._next.setdefault(outer, []).append(result)
        for index in found.ids[2:]:
            if index not in self._module.declarations:
                self._uses.setdefault(index, []).append(Use(Operation("index", [index], result), 0))

    def _add_operation(self, operation: Operation) -> None:
        self.operations[operation.result] = operation
        for position, operand in enumerate(operation.operands):
            self._uses.setdefault(operand, []).append(Use(operation, position))

    def _after(self, node: Node) -> Sequence[Node]:
        return self._next.get(node, ())

    def _carry(self, source: Node, target: Node) -> None:
        self._next.setdefault(source, []).append(target)
        self._previous.setdefault(target, []).append(source)

    def _is_local(self, pointer: int) -> bool:
        type_ = self._module.declarations.get(self._module.type_of(pointer))
        return bool(type_ and type_.literals and type_.literals[0] in _LOCAL)


def _nearest(root: Node, children: Callable[[Node], Sequence[Node]]) -> list[Node]:
    """The root and the first nodes that it leads to, breadth first."""
    found = [root]
    for node in found:
        found += (
            child for child in children(node)[: _MOST_NEAR - len(found)] if child not in found
        )
    return found
