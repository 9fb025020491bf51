"""Checking that a program is well formed: its types, its definitions and its loops."""

from collections.abc import Iterable, Sequence
from functools import cache

from spvdiff.prove.ir.code import BasicBlock, Check, Compute, IrStatement, Program, Value
from spvdiff.prove.ir.operations import BITCAST, Operation
from spvdiff.prove.ir.types import BOOL, Malformed, Obstacle, Type

_KINDS = {"b": {"bool"}, "i": {"int"}, "f": {"float"}, "n": {"int", "bool"}}


def verify(program: Program) -> "Dominators":
    """Raise `Malformed` unless each value has the right type and is defined before every use."""
    _verify_loops(program.blocks)
    dominators = Dominators(program.blocks)
    homes: dict[Value, int] = {}

    def define(values: Iterable[Value], block: BasicBlock) -> None:
        for value in values:
            if value in homes or value.bits is not None:
                raise Malformed("a value is defined twice")
            homes[value] = block.position

    def use(values: Iterable[Value], block: BasicBlock) -> None:
        for value in values:
            home = homes.get(value, -1)
            if home != block.position and value.bits is None and not dominators.has(block, home):
                raise Malformed("a value is used where its definition may not have run")

    for block in program.blocks:
        define(block.parameters, block)
        for statement in block.statements:
            use(statement.operands, block)
            _verify_types(statement)
            define(statement.results, block)
        if block.selector:
            use([block.selector], block)
        for target, args in block.edges:
            use(args, block)
            if [arg.type for arg in args] != [parameter.type for parameter in target.parameters]:
                raise Malformed("a phi or a returned value has the wrong type")
    return dominators


@cache
def fits(operation: Operation, result: Type, *operands: Type) -> bool:
    """Whether types fit an operation's signature."""
    letters, types = operation.signature.replace(":", ""), (result, *operands)
    if not letters.endswith("*") and len(letters) != len(types):
        return False
    chosen: dict[str, Type] = {}
    for letter, type_ in zip(letters.rstrip("*"), types, strict=False):
        if type_.kind not in _KINDS.get(letter.lower(), {type_.kind}):
            return False
        if chosen.setdefault(letter, type_) is not type_:
            return False
    return operation is not BITCAST or result.width == operands[0].width


def _verify_types(statement: IrStatement) -> None:
    if isinstance(statement, Compute):
        types = [value.type for value in (*statement.results, *statement.args)]
        if not fits(statement.operation, *types):
            raise Malformed(f"the operands of {statement.operation.name} have the wrong types")
    elif isinstance(statement, Check) and statement.args[0].type is not BOOL:
        raise Malformed("a condition is no boolean")
    if statement.address and any(x.type.kind != "int" for x, _, _ in statement.address.indexes):
        raise Malformed("an index is no integer")


def _verify_loops(blocks: Sequence[BasicBlock]) -> None:
    """Check that loops nest, and that each is entered only at its header."""
    enclosing: list[BasicBlock] = []
    innermost: list[BasicBlock | None] = []
    for block in blocks:
        while enclosing and enclosing[-1].loop_end <= block.position:
            enclosing.pop()
        innermost.append(enclosing[-1] if enclosing else None)
        if block.loop_end:
            if enclosing and enclosing[-1].loop_end < block.loop_end:
                raise Malformed("two loops overlap")
            enclosing.append(block)
    for block in blocks:
        for target, _ in block.edges:
            loop = innermost[target.position]
            is_back = target.position <= block.position
            if is_back and block.position >= target.loop_end:
                raise Obstacle("a branch back to a block that starts no loop")
            if loop and not loop.position <= block.position < loop.loop_end:
                raise Obstacle("a loop with two entries")


class Dominators:
    """The dominator tree of blocks whose only edges back lead to a loop's one entry."""

    def __init__(self, blocks: Sequence[BasicBlock]) -> None:
        parents = [-1] * len(blocks)
        for block in blocks:
            for target, _ in block.edges:
                if target.position > block.position:
                    a, b = parents[target.position], block.position
                    while a >= 0 and a != b:
                        a, b = (parents[a], b) if a > b else (a, parents[b])
                    parents[target.position] = b
        sizes = [1] * len(blocks)
        for position in range(len(blocks) - 1, 0, -1):
            sizes[parents[position]] += sizes[position]
        # Numbered in preorder, the blocks that one dominates are a range.
        self._first, following = [0] * len(blocks), [1] * len(blocks)
        for position in range(1, len(blocks)):
            self._first[position] = following[parents[position]]
            following[parents[position]] += sizes[position]
            following[position] = self._first[position] + 1
        self._sizes = sizes

    def has(self, block: BasicBlock, dominator: int) -> bool:
        """Whether every path to a block passes the one at a position."""
        distance = self._first[block.position] - self._first[dominator]
        return dominator >= 0 and 0 <= distance < self._sizes[dominator]
