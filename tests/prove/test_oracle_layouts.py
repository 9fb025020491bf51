"""Memory under every layout, against lavapipe: both must leave the same bytes in every buffer.

Each shader copies between two different layouts, so a wrong offset on either side shows.
"""

import random
import struct

import pytest

from spvdiff.prove.ir.code import DEVICE
from tests.prove.device import lavapipe
from tests.prove.evaluation import assembled, binding, bytes_after, evaluate
from tests.support import compiled, needs

pytestmark = needs("glslang", "spirv-as", "spirv-val")

EXTENSIONS = """scalar_block_layout shader_explicit_arithmetic_types buffer_reference2
    buffer_reference_uvec2"""
TYPES = """
struct Small { uint8_t a; int16_t b; u8vec3 c; float16_t d; f16vec3 e; int8_t f[3]; };
struct Wide { float a; dvec3 b; int64_t c; vec3 d; float e; vec2 f[2]; };
struct Matrices { float a; mat2x3 b; mat3x2 c[2]; f16mat2 d; dmat2x3 e; };
struct Nested { uint8_t a; Small b[2]; Wide c; Matrices d; uint e[2][2]; };
"""


def noise(size, seed=0):
    """Bytes that are a normal float of any width, wherever one starts."""
    return bytes(random.Random(seed).choices(range(0x20, 0x60), k=size))


def shader(source):
    head = "".join(f"#extension GL_EXT_{name} : require\n" for name in EXTENSIONS.split())
    return compiled(head + source, "--target-env", "vulkan1.2", stage="comp")


def agreed(code, *contents, uniform=(), push=b"", specialization=None):
    """The buffers after a run, on which the two agree."""
    device = lavapipe()
    buffers = [device.buffer(data) for data in contents]
    device.run(code, buffers, uniform=uniform, push=push, specialization=specialization)
    resources = {binding(n): data for n, data in enumerate(contents)}
    run = evaluate(code, resources | {("push constants",): push}, specialization=specialization)
    ours = [bytes_after(run, binding(n), len(data)) for n, data in enumerate(contents)]
    ours = [after + before[len(after) :] for before, after in zip(contents, ours, strict=True)]
    assert ours == [buffer.bytes[:] for buffer in buffers]
    assert ours != list(contents)
    return ours


@pytest.mark.parametrize(
    ("source", "kind", "target"),
    [
        ("std140, column_major", "uniform", "scalar, row_major"),
        ("std430, row_major", "buffer", "std140, row_major"),
        ("scalar, column_major", "buffer", "std430, column_major"),
    ],
)
def test_a_copy_from_one_layout_to_another(source, kind, target):
    code = shader(f"""{TYPES}
        layout(binding = 0, {source}) {kind} A {{ uint i; Nested whole; mat3x2 m[2]; }} a;
        layout(binding = 1, {target}) buffer B {{
            Nested whole; vec2 column; float element; mat3x2 m[2]; mat2x3 turned; uint16_t far;
        }} b;
        void main() {{
            b.whole = a.whole;
            b.column = a.m[a.i][a.i + 1];
            b.element = a.whole.d.c[a.i][2][a.i];
            b.m[a.i][1] = a.m[0][2];
            b.m[0][a.i].y = a.whole.c.f[a.i].x;
            b.turned = transpose(a.m[1]);
            b.far = uint16_t(a.whole.b[a.i].f[2]);
        }}""")
    assert struct.pack("<HH", 400, 4) in code  # OpCopyLogical, and its number of words
    uniform = [0] * (kind == "uniform")
    agreed(code, struct.pack("<I", 1) + noise(1020), bytes(1024), uniform=uniform)


def test_offsets_and_strides_that_follow_no_rule():
    code = assembled("""OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %buffer
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        OpDecorate %block Block
        OpDecorate %matrices ArrayStride 112
        OpMemberDecorate %block 0 Offset 272
        OpMemberDecorate %block 0 RowMajor
        OpMemberDecorate %block 0 MatrixStride 24
        OpMemberDecorate %block 1 Offset 16
        OpMemberDecorate %block 1 ColMajor
        OpMemberDecorate %block 1 MatrixStride 48
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %zero = OpConstant %uint 0
        %one = OpConstant %uint 1
        %two = OpConstant %uint 2
        %column = OpTypeVector %float 3
        %matrix = OpTypeMatrix %column 2
        %matrices = OpTypeArray %matrix %two
        %block = OpTypeStruct %matrices %matrices
        %to_block = OpTypePointer StorageBuffer %block
        %to_matrices = OpTypePointer StorageBuffer %matrices
        %buffer = OpVariable %to_block StorageBuffer
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %rows = OpAccessChain %to_matrices %buffer %zero
        %columns = OpInBoundsAccessChain %to_matrices %buffer %one
        OpCopyMemory %columns %rows
        OpReturn
        OpFunctionEnd""")
    before = noise(512)
    (after,) = agreed(code, before)
    assert after[16 + 112 + 48 + 8 :][:4] == before[272 + 112 + 4 + 2 * 24 :][:4]


@pytest.mark.parametrize(
    ("layout", "size", "length"), [("std140", 176, 5), ("std430", 140, 3), ("scalar", 140, 8)]
)
def test_a_runtime_array_and_its_length(layout, size, length):
    code = shader(f"""struct Padded {{ uint a; uvec3 b; }};
        layout(binding = 0, {layout}) buffer A {{ uint first; Padded items[]; }} a;
        layout(binding = 1, scalar) buffer B {{ uint count; uvec3 copies[]; }} b;
        void main() {{
            b.count = a.items.length();
            for (int n = 0; n < a.items.length(); n++) b.copies[n] = a.items[n].b + a.items[n].a;
        }}""")
    assert agreed(code, noise(size), bytes(128))[1][0] == length


def test_views_of_one_buffer_with_different_types():
    views = {"uint8_t": "b", "uint16_t": "h", "uint": "w", "uint64_t": "l", "float": "f"}
    blocks = "".join(
        f"layout(binding = 0) coherent volatile buffer View_{name} {{ {type_} {name}[]; }};\n"
        for type_, name in views.items()
    )
    code = shader(f"""{blocks}
        layout(binding = 1) buffer Out {{ uint64_t results[]; }};
        #define THEN memoryBarrierBuffer();
        void main() {{
            w[0] = 0x11223344u; THEN results[0] = b[1];
            b[2] = uint8_t(0xAB); THEN results[1] = w[0]; results[2] = l[0];
            l[1] = 0x0102030405060708ul; THEN h[5] = uint16_t(0xBEEF); THEN results[3] = l[1];
            f[4] = -1.5; THEN results[4] = h[9];
            h[11] = uint16_t(0x4049); THEN f[6] = f[5];
            w[7] = 5u; THEN f[8] = f[7]; THEN results[5] = w[8];
            b[41] = uint8_t(1); b[47] = uint8_t(2); THEN w[10] = 7u; THEN results[6] = l[5];
        }}""")
    agreed(code, noise(64), bytes(64))


def test_push_constants_and_specialization_constants():
    code = shader("""layout(push_constant) uniform P {
            uint8_t a; layout(offset = 6) int16_t b; layout(row_major) mat2x3 c; double d;
            uvec3 e[2];
        } p;
        layout(constant_id = 0) const int given = 1;
        layout(constant_id = 1) const int left = 7;
        layout(constant_id = 2) const bool flag = false;
        layout(constant_id = 3) const float scale = 1.0;
        layout(constant_id = 4) const int64_t wide = 1l;
        layout(constant_id = 5) const int16_t narrow = 1s;
        const ivec2 derived = ivec2(given * left - 3, flag ? given >> 1 : left).yx;
        layout(binding = 0) buffer B { int a, b; mat2x3 c; double d; uvec3 e; ivec2 f; float g;
            int64_t h; } b;
        void main() {
            b.a = int(p.a); b.b = p.b; b.c = p.c; b.d = p.d; b.e = p.e[1];
            b.f = derived; b.g = scale; b.h = wide + narrow;
        }""")
    formats = {0: ("i", -9), 2: ("I", 1), 3: ("f", 2.5), 4: ("q", -(2**40)), 5: ("h", -3)}
    values = {n: struct.pack("<" + code, value) for n, (code, value) in formats.items()}
    agreed(code, bytes(128), push=noise(80), specialization=values)


def test_buffer_references():
    code = shader("""layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 32, std430) buffer Node {
            Node next; uint value; uvec2 pair;
        };
        layout(buffer_reference, scalar, row_major) buffer Table { uint16_t a; mat3x2 rows[]; };
        layout(push_constant) uniform P { Node first; uvec2 halves; uint64_t number; } p;
        layout(binding = 0) buffer B { uint values[3]; vec2 column; Node kept; uint64_t gap; } b;
        void main() {
            b.values[0] = p.first.next.value;
            b.values[1] = p.first[3].pair.y;
            b.values[2] = (p.first.next - 1).value;
            b.column = Table(p.halves).rows[2][1];
            b.kept = p.first + 2;
            b.gap = uint64_t(p.first.next) - uvec2(p.first).x;
            Table(p.number + 32).rows[1][2] = b.column;
            p.first[1].next = p.first;
        }""")
    device = lavapipe()
    heap, results = device.buffer(noise(512)), device.buffer(bytes(40))
    heap.bytes[:8] = struct.pack("<Q", heap.address + 160)
    push = struct.pack("<3Q", heap.address, heap.address + 256, heap.address + 384)
    resources = {binding(0): bytes(40), ("push constants",): push, DEVICE: heap.bytes[:]}
    run = evaluate(code, resources, {DEVICE: heap.address})
    device.run(code, [results], push=push)
    assert bytes_after(run, binding(0), 40) == results.bytes[:]
    assert bytes_after(run, DEVICE, 512, heap.address) == heap.bytes[:]
    assert heap.bytes[32:40] == push[:8]
