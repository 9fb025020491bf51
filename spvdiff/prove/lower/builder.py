"""Appending statements to a program. Operations on integer constants are folded at once."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import (
    PLAIN,
    Access,
    Address,
    Assumption,
    BasicBlock,
    Check,
    Compute,
    Intrinsic,
    IrStatement,
    Label,
    Trait,
    Value,
)
from spvdiff.prove.ir.operations import Operation
from spvdiff.prove.ir.types import BOOL, Float, Malformed, OverBudget, Type
from spvdiff.prove.ir.verifier import fits
from spvdiff.spirv.instruction import Instruction

Operand = Value | int | float  # a number stands for a constant of the other operand's type
Scalars = Sequence[Value]  # a SPIR-V value: the scalars of its parts, one part after the other


class Builder:
    """Builds blocks, with at most `most_values` values in all.

    `origin`, `mode` and `result` describe the instruction that is being lowered. `result` is the
    type of its result's scalars.
    """

    def __init__(self, most_values: int) -> None:
        self.blocks: list[BasicBlock] = []
        self.constants: dict[tuple[Type, int], Value] = {}
        self.value_count = 0
        self.origin: Instruction | None = None
        self.mode = PLAIN
        self.result: Type = BOOL
        self._most_values = most_values
        self.block = self.start(BasicBlock(0))

    def start(self, block: BasicBlock) -> BasicBlock:
        block.position = len(self.blocks)
        self.blocks.append(block)
        self.block = block
        return block

    @contextmanager
    def in_first_block(self) -> Iterator[None]:
        """Append to the first block for a while, in the middle of an instruction."""
        before = self.block, self.origin, self.mode, self.result
        self.block = self.blocks[0]
        yield
        self.block, self.origin, self.mode, self.result = before

    def value(self, type_: Type, bits: int | None = None) -> Value:
        self.value_count += 1
        if self.value_count > self._most_values:
            raise OverBudget("too much code")
        return Value(type_, self.value_count - 1, bits)

    def bits(self, type_: Type, bits: int) -> Value:
        key = type_, bits & type_.mask
        if key not in self.constants:
            self.constants[key] = self.value(*key)
        return self.constants[key]

    def number(self, type_: Type, number: float) -> Value:
        return self.bits(type_, type_.bits(number) if isinstance(type_, Float) else int(number))

    def emit(self, statement: IrStatement) -> Sequence[Value]:
        self.block.statements.append(statement)
        return statement.results

    def load(self, type_: Type, address: Address, order: Hashable = None) -> Value:
        """The scalar at an address, with no check of the access."""
        access = Access(self.origin, [self.value(type_)], (), [0], order, address=address)
        return self.emit(access)[0]

    def compute(self, operation: Operation, *operands: Operand, to: Type | None = None) -> Value:
        """Apply an operation. `to` is the result's type, where the operands do not tell it."""
        args = self._alike(operands)
        types = [arg.type for arg in args]
        has_condition = operation is op.SELECT or operation is op.UNSPECIFIED
        if not to and operation.signature[0] == "b":
            to = BOOL
        elif not to:
            to = types[1] if has_condition else types[0]
        if not fits(operation, to, *types):
            raise Malformed("operands of the wrong types")
        if has_condition and args[0].bits is not None:
            if operation is op.SELECT:
                return args[1] if args[0].bits else args[2]
            if not args[0].bits:
                return args[1]
        if args and args[0].bits is not None and not operation.ulps:
            bits = [arg.bits for arg in args if arg.bits is not None]
            folded = op.fold(operation, to, types, bits) if len(bits) == len(args) else None
            if folded is not None:
                return self.bits(to, folded)
        mode = self.mode if operation.ulps or "f" in operation.signature else PLAIN
        return self.emit(Compute(self.origin, [self.value(to)], args, operation, mode))[0]

    def _alike(self, operands: Sequence[Operand]) -> list[Value]:
        values = [operand for operand in operands if isinstance(operand, Value)]
        if len(values) == len(operands):
            return values
        return [x if isinstance(x, Value) else self.number(values[-1].type, x) for x in operands]

    def _by_kind(
        self, of_floats: Operation, of_integers: Operation, a: Operand, b: Operand
    ) -> Value:
        args = self._alike((a, b))
        return self.compute(of_floats if args[0].type.kind == "float" else of_integers, *args)

    def add(self, a: Operand, b: Operand) -> Value:
        return self._by_kind(op.FADD, op.ADD, a, b)

    def sub(self, a: Operand, b: Operand) -> Value:
        return self._by_kind(op.FSUB, op.SUB, a, b)

    def mul(self, a: Operand, b: Operand) -> Value:
        return self._by_kind(op.FMUL, op.MUL, a, b)

    def div(self, a: Operand, b: Operand) -> Value:
        """A quotient of floats, or of unsigned integers."""
        return self._by_kind(op.FDIV, op.UDIV, a, b)

    def equal(self, a: Operand, b: Operand) -> Value:
        if isinstance(a, Value) and a.type is BOOL:
            return self.negate(self.compute(op.XOR, a, b))
        return self._by_kind(op.FEQ, op.EQ, a, b)

    def less(self, a: Operand, b: Operand, *, signed: bool = False) -> Value:
        return self._by_kind(op.FLT, op.SLT if signed else op.ULT, a, b)

    def select(self, condition: Value, a: Operand, b: Operand) -> Value:
        return self.compute(op.SELECT, condition, *self._alike((a, b)))

    def negate(self, a: Value) -> Value:
        """Flip a boolean, or every bit of an integer."""
        return self.compute(op.XOR, a, -1)

    def both(self, a: Value, b: Operand) -> Value:
        if isinstance(b, Value) and 0 in (a.bits, b.bits) and a.type is b.type:
            return self.bits(a.type, 0)
        return self.compute(op.AND, a, b)

    def either(self, a: Value, b: Operand) -> Value:
        return self.compute(op.OR, a, b)

    def total(self, terms: Scalars) -> Value:
        return reduce(self.add, terms)

    def resize(self, a: Value, to: Type, *, signed: bool = False) -> Value:
        """An integer of another width."""
        if a.type is to and to.kind == "int":
            return a
        return self.compute(op.SEXT if signed and to.width > a.type.width else op.ZEXT, a, to=to)

    def convert(self, a: Value, to: Type) -> Value:
        """A float of another type."""
        return a if a.type is to and to.kind == "float" else self.compute(op.FCONVERT, a, to=to)

    def bitcast(self, a: Value, to: Type) -> Value:
        return a if a.type is to else self.compute(op.BITCAST, a, to=to)

    def undefined(self, type_: Type) -> Value:
        return self.compute(op.UNDEFINED, to=type_)

    def defined_if(self, condition: Value, value: Value) -> Value:
        """A value that is undefined unless a condition holds."""
        if condition.bits:
            return value
        return self.select(condition, value, self.undefined(value.type))

    def unspecified_if(self, condition: Value, value: Value, *operands: Value) -> Value:
        """A value that is up to the driver where a condition holds."""
        return self.compute(op.UNSPECIFIED, condition, value, *operands)

    def check(self, condition: Value, reason: str) -> None:
        """State that the behaviour is undefined if a condition holds."""
        if condition.bits != 0:
            self.emit(Check(self.origin, (), [condition], reason))

    def checked(self, condition: Value, reason: str, value: Value) -> Value:
        """As `check`, for the instruction that gives a value."""
        if condition.bits == 0:
            return value
        result = self.value(value.type)
        self.emit(Check(self.origin, [result], [condition, value], reason))
        return result

    def assume(
        self,
        reason: str,
        args: Scalars = (),
        key: Hashable = None,
        *,
        address: Address | None = None,
        is_convergent: bool = False,
        is_ordered: bool = False,
    ) -> None:
        statement = Assumption(self.origin, (), args, reason, key, is_convergent, is_ordered)
        statement.address = address
        self.emit(statement)

    def intrinsic(
        self,
        name: str,
        types: Sequence[Type] = (),
        args: Scalars = (),
        details: Hashable = None,
        traits: Trait = Trait.NONE,
        *,
        labels: Sequence[Label] = (),
        address: Address | None = None,
    ) -> Scalars:
        results = [self.value(type_) for type_ in types]
        statement = Intrinsic(self.origin, results, args, name, details, traits, labels)
        statement.address = address
        return self.emit(statement)
