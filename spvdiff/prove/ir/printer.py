"""A program as text, for tests and for debugging."""

from collections.abc import Iterable, Iterator

from spvdiff.prove.ir.code import (
    Access,
    Address,
    Assumption,
    BasicBlock,
    Check,
    Compute,
    Intrinsic,
    IrStatement,
    Lifetime,
    Program,
    Value,
)
from spvdiff.prove.ir.types import Float


def print_program(program: Program) -> str:
    return "".join(f"{line}\n" for block in program.blocks for line in _block(block))


def print_statement(statement: IrStatement) -> str:
    parts = [_verb(statement)]
    if statement.address:
        parts.append(_address(statement.address))
    if isinstance(statement, Access):
        parts.append("+" + ",".join(map(str, statement.offsets)))
    if statement.args:
        parts.append(_values(statement.args))
    text = " ".join(parts)
    return f"{_defined(statement.results)} = {text}" if statement.results else text


def _block(block: BasicBlock) -> Iterator[str]:
    loop = f" loop to b{block.loop_end}" if block.loop_end else ""
    yield f"b{block.position}({_defined(block.parameters)}){loop}:"
    yield from (f"    {print_statement(statement)}" for statement in block.statements)
    edges = [f"b{target.position}({_values(args)})" for target, args in block.edges]
    if block.selector:
        cases = [f"{case}: {edge}" for case, edge in zip(block.cases, edges, strict=False)]
        ways = ", ".join([*cases, f"else {edges[-1]}"])
        yield f"    switch {_value(block.selector)} {ways}"
    elif edges:
        yield f"    goto {edges[0]}"
    else:
        yield "    stop" if block.stops else "    return"


def _verb(statement: IrStatement) -> str:
    match statement:
        case Compute(operation=operation, mode=mode):
            return f"precise {operation.name}" if mode.is_precise else operation.name
        case Check(reason=reason):
            return f"undefined ({reason}) if"
        case Assumption(reason=reason):
            return f"assume ({reason})"
        case Access():
            return "load" if statement.results else "store"
        case Lifetime(is_start=is_start):
            return "declare" if is_start else "release"
        case Intrinsic(name=name):
            return f"<{name}>"
    return "unused"


def _address(address: Address) -> str:
    name = address.variable.name or ".".join(map(str, address.variable.region))
    indexes = "".join(f" + {_value(index.value)} * {index.stride}" for index in address.indexes)
    return f"{name}[{address.offset}{indexes}]"


def _defined(values: Iterable[Value]) -> str:
    return ", ".join(f"{_value(value)}: {value.type}" for value in values)


def _values(values: Iterable[Value]) -> str:
    return ", ".join(map(_value, values))


def _value(value: Value) -> str:
    if value.bits is None:
        return f"v{value.number}"
    return str(value.type.number(value.bits) if isinstance(value.type, Float) else value.bits)
