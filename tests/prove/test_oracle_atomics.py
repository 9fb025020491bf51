"""Every atomic instruction against lavapipe: the value that it gives, and the one it leaves."""

from itertools import product

import pytest

from spvdiff.prove.ir.types import F32
from spvdiff.prove.lower.instructions.memory import MEMORY
from tests.prove.device import lavapipe
from tests.prove.evaluation import assembled, binding, bytes_after, evaluate
from tests.support import needs

# After the pointer. The scope is 1, the device, and the semantics are 0, relaxed.
UNARY, BINARY = "%u1 %u0", "%u1 %u0 %operand"
ANY_TYPE = {"Load": UNARY, "Store": BINARY, "Exchange": BINARY}
INTEGER = {
    **ANY_TYPE,
    **dict.fromkeys(("IIncrement", "IDecrement"), UNARY),
    **dict.fromkeys(("IAdd", "ISub", "And", "Or", "Xor", "SMin", "UMin", "SMax", "UMax"), BINARY),
    "CompareExchange": "%u1 %u0 %u0 %operand %expected",
}
FLOAT = {**ANY_TYPE, **dict.fromkeys(("FAddEXT", "FMinEXT", "FMaxEXT"), BINARY)}


def shader(type_, size, atomics):
    """Invocation n takes row n: an operand, then a place and a result for each instruction."""
    columns = 1 + 2 * len(atomics)
    body = [f"%p{n} = OpAccessChain %pointer %buffer %u0 %row %u{n}" for n in range(columns)]
    body.append("%operand = OpLoad %type %p0")
    for n, (name, operands) in enumerate(atomics.items()):
        place, result = f"%p{2 * n + 1}", f"%p{2 * n + 2}"
        if name == "Store":
            body.append(f"OpAtomicStore {place} {operands}")
        else:
            body += [f"%r{n} = OpAtomic{name} %type {place} {operands}", f"OpStore {result} %r{n}"]
    constants = "\n".join(f"%u{n} = OpConstant %uint {n}" for n in range(columns))
    code = "\n".join(body)
    text = f"""OpCapability Shader
        OpCapability Int64
        OpCapability Int64Atomics
        OpCapability AtomicFloat32AddEXT
        OpCapability AtomicFloat32MinMaxEXT
        OpExtension "SPV_EXT_shader_atomic_float_add"
        OpExtension "SPV_EXT_shader_atomic_float_min_max"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %buffer %index
        OpExecutionMode %main LocalSize 25 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %columns ArrayStride {size}
        OpDecorate %rows ArrayStride {size * columns}
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %type = {type_}
        {constants}
        %expected = OpConstant %type 1
        %count = OpConstant %uint {columns}
        %columns = OpTypeArray %type %count
        %rows = OpTypeRuntimeArray %columns
        %block = OpTypeStruct %rows
        %to_block = OpTypePointer StorageBuffer %block
        %pointer = OpTypePointer StorageBuffer %type
        %to_index = OpTypePointer Input %uint
        %buffer = OpVariable %to_block StorageBuffer
        %index = OpVariable %to_index Input
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %row = OpLoad %uint %index
        {code}
        OpReturn
        OpFunctionEnd"""
    return assembled(text)


def test_every_atomic_has_a_case():
    assert {"OpAtomic" + name for name in INTEGER | FLOAT} == {n for n in MEMORY if "Atomic" in n}


@needs("spirv-as", "spirv-val")
@pytest.mark.parametrize(
    ("type_", "size", "atomics", "values"),
    [
        ("OpTypeInt 32 1", 4, INTEGER, (0, 1, 6, 2**31, 2**32 - 1)),
        ("OpTypeInt 64 0", 8, INTEGER, (0, 1, 2**32 + 6, 2**63, 2**64 - 1)),
        ("OpTypeFloat 32", 4, FLOAT, [F32.bits(x) for x in (0, 1, -0.1, 3.3, 1e20)]),
    ],
    ids=["int", "uint64", "float"],
)
def test_atomics(type_, size, atomics, values):
    device, code = lavapipe(), shader(type_, size, atomics)
    rows = [[operand, *[old, 0] * len(atomics)] for old, operand in product(values, values)]
    data = b"".join(n.to_bytes(size, "little") for row in rows for n in row)
    buffer = device.buffer(data)
    device.run(code, [buffer])
    assert bytes_after(evaluate(code, {binding(0): data}), binding(0), len(data)) == buffer.bytes[:]
