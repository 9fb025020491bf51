"""Subgroups of every size, dispatches and cooperative matrices, against plain Python."""

import operator
import struct
from functools import reduce
from itertools import product

import numpy as np
import pytest

from spvdiff.prove.ir.code import ARGUMENT, INPUTS, OUTPUTS
from spvdiff.prove.lower.variables import built_in_offset
from spvdiff.prove.run.evaluator.faults import FaultCause
from tests.prove.evaluation import Evaluator, binding, bytes_after, evaluate, stored
from tests.support import compiled, needs

pytestmark = needs("glslang")

SIZE = 72  # so that most sizes leave a last subgroup that is not whole
FAMILIES = "arithmetic ballot clustered quad rotate shuffle shuffle_relative vote"
EXTENSIONS = [
    *(f"KHR_shader_subgroup_{name}" for name in FAMILIES.split()),
    *("KHR_cooperative_matrix", "KHR_memory_scope_semantics", "EXT_long_vector"),
    "EXT_shader_explicit_arithmetic_types",
]


def compute(source):
    head = "".join(f"#extension GL_{name} : require\n" for name in EXTENSIONS)
    return compiled(head + source, "--target-env", "vulkan1.3", stage="comp")


def numbers(run, region=None):
    return [*stored(run, region or binding(0)).values()]


def mask(lanes):
    return sum(1 << n for n in lanes)


# Each takes the value `x` of each active lane by its place, the own place, and the subgroup size.
SUBGROUP_CASES = {
    "subgroupAdd(x)": lambda v, n, size: sum(v.values()),
    "subgroupInclusiveXor(x)": lambda v, n, size: reduce(operator.xor, (v[k] for k in v if k <= n)),
    "subgroupExclusiveMul(x)": lambda v, n, size: reduce(
        operator.mul, (v[k] for k in v if k < n), 1
    ),
    "subgroupExclusiveMin(int(x) - 20)": lambda v, n, size: min(
        (v[k] - 20 for k in v if k < n), default=2**31 - 1
    ),
    "subgroupMax(float(x))": lambda v, n, size: max(v.values()),
    "subgroupMin(x == 7 ? uintBitsToFloat(0x7FC00000) : float(x))": lambda v, n, size: min(
        x for x in v.values() if x != 7
    ),
    "subgroupXor(x > 9)": lambda v, n, size: sum(x > 9 for x in v.values()) % 2,
    "subgroupClusteredOr(x, 4)": lambda v, n, size: reduce(
        operator.or_, (v[k] for k in v if k // 4 == n // 4)
    ),
    "subgroupClusteredAdd(x, 16)": lambda v, n, size: (
        sum(v[k] for k in v if k // 16 == n // 16) if size >= 16 else None
    ),
    "subgroupElect()": lambda v, n, size: n == min(v),
    "subgroupAll(x > 2)": lambda v, n, size: all(x > 2 for x in v.values()),
    "subgroupAny(x == 7)": lambda v, n, size: 7 in v.values(),
    "subgroupAllEqual(x / 64)": lambda v, n, size: True,
    "subgroupBallot(x > 9).x": lambda v, n, size: mask(k for k in v if v[k] > 9),
    "subgroupBallot(x > 9).y": lambda v, n, size: mask(k for k in v if v[k] > 9) >> 32,
    "subgroupBallotBitCount(uvec4(-1))": lambda v, n, size: size,
    "subgroupBallotInclusiveBitCount(subgroupBallot(true))": lambda v, n, size: sum(
        k <= n for k in v
    ),
    "subgroupBallotFindLSB(subgroupBallot(true))": lambda v, n, size: min(v),
    "subgroupBallotFindMSB(uvec4(-1))": lambda v, n, size: size - 1,
    "subgroupInverseBallot(uvec4(2, 1, 0, 0))": lambda v, n, size: n in (1, 32),
    "subgroupBallotBitExtract(uvec4(-1), 8)": lambda v, n, size: 1 if size > 8 else None,
    "subgroupBroadcast(x, 2)": lambda v, n, size: v.get(2),
    "subgroupBroadcastFirst(x)": lambda v, n, size: v[min(v)],
    "subgroupShuffle(x, x)": lambda v, n, size: v.get(v[n]),
    "subgroupShuffleXor(x, 5)": lambda v, n, size: v.get(n ^ 5),
    "subgroupShuffleUp(x, 3)": lambda v, n, size: v.get(n - 3),
    "subgroupShuffleDown(x, 3)": lambda v, n, size: v.get(n + 3),
    "subgroupShuffleDown(x, -1)": lambda v, n, size: None,
    "subgroupRotate(x, 3)": lambda v, n, size: v.get((n + 3) % size),
    "subgroupClusteredRotate(x, 1, 4)": lambda v, n, size: v.get(n & ~3 | n + 1 & 3),
    "subgroupQuadBroadcast(x, 1)": lambda v, n, size: v.get(n & ~3 | 1),
    "subgroupQuadSwapVertical(x)": lambda v, n, size: v.get(n ^ 2),
    "gl_SubgroupGtMask.y": lambda v, n, size: mask(range(n + 1, size)) >> 32,
    "gl_SubgroupLeMask.x": lambda v, n, size: mask(range(n + 1)),
    "gl_SubgroupEqMask.y": lambda v, n, size: 1 << n >> 32,
    "gl_NumSubgroups": lambda v, n, size: -(-SIZE // size),
}


@pytest.mark.parametrize("size", [4, 8, 16, 32, 64])
def test_subgroup_operations(size):
    stores = "".join(f"results[{k}][i] = uint({text});\n" for k, text in enumerate(SUBGROUP_CASES))
    code = compute(f"""layout(local_size_x = {SIZE // 2}, local_size_y = 2) in;
        layout(binding = 0) buffer Out {{ uint results[][{SIZE}]; }};
        void main() {{
            uint i = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID, x = i * 7 % 31;
            if (i % 5 == 0) return;
            {stores}
        }}""")
    ours = stored(evaluate(code, {}, subgroup_size=size), binding(0))
    active = [i for i in range(SIZE) if i % 5]
    for k, (text, model) in enumerate(SUBGROUP_CASES.items()):
        for i in active:
            values = {j % size: j * 7 % 31 for j in active if j // size == i // size}
            expected = model(values, i % size, size)
            assert ours[4 * (k * SIZE + i)] == (expected and expected % 2**32), (text, i)


def test_lanes_that_leave_a_loop_meet_again_after_it():
    code = compute("""layout(local_size_x = 4) in;
        layout(binding = 0) buffer Out { uvec2 results[]; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            for (uint n = 0; ; n++) if (n == i / 2) { results[i].x = subgroupAdd(i); break; }
            results[i].y = subgroupAdd(i);
        }""")
    assert numbers(evaluate(code, {})) == [1, 6, 1, 6, 5, 6, 5, 6]


def test_lanes_that_go_round_a_loop_early_wait_for_the_others():
    """A kernel's loop may have several branches back, and a barrier in its header."""
    text = """OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %main "main" %ids
        OpExecutionMode %main LocalSize 4 1 1
        OpDecorate %ids BuiltIn LocalInvocationId
        %void = OpTypeVoid
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %uint3 = OpTypeVector %uint 3
        %u0 = OpConstant %uint 0
        %u1 = OpConstant %uint 1
        %u2 = OpConstant %uint 2
        %to_ids = OpTypePointer Input %uint3
        %ids = OpVariable %to_ids Input
        %pointer = OpTypePointer CrossWorkgroup %uint
        %signature = OpTypeFunction %void %pointer
        %main = OpFunction %void None %signature
        %out = OpFunctionParameter %pointer
        %entry = OpLabel
        %id3 = OpLoad %uint3 %ids
        %id = OpCompositeExtract %uint %id3 0
        %is_early = OpULessThan %bool %id %u2
        OpBranch %header
        %header = OpLabel
        %n = OpPhi %uint %u0 %entry %next %body %next %late
        %sum = OpPhi %uint %u0 %entry %sum %body %more %late
        OpControlBarrier %u2 %u2 %u0
        %next = OpIAdd %uint %n %u1
        %goes_on = OpULessThan %bool %n %u2
        OpBranchConditional %goes_on %body %end
        %body = OpLabel
        OpBranchConditional %is_early %header %late
        %late = OpLabel
        %more = OpIAdd %uint %sum %id
        OpBranch %header
        %end = OpLabel
        %own = OpPtrAccessChain %pointer %out %id
        OpStore %own %sum
        OpReturn
        OpFunctionEnd"""
    assert numbers(evaluate(text.encode(), {}), (ARGUMENT, 0)) == [0, 0, 4, 6]


def test_the_ids_of_a_dispatch_agree():
    code = compute("""layout(local_size_x = 2, local_size_y = 3, local_size_z = 2) in;
        layout(binding = 0) buffer Out { uvec4 results[4][3][6]; };
        void main() {
            uvec3 id = gl_GlobalInvocationID, groups = gl_NumWorkGroups;
            results[id.z][id.y][id.x] = uvec4(gl_WorkGroupID.xz, gl_LocalInvocationIndex, groups.x);
        }""")
    places = product(range(4), range(3), range(6))
    expected = [(x // 2, z // 2, x % 2 + 2 * y + z % 2 * 6, 3) for z, y, x in places]
    assert numbers(evaluate(code, {}, workgroups=(3, 1, 2))) == np.ravel(expected).tolist()


@pytest.mark.parametrize("size", [None, 1, 5, 64])
def test_sizes_by_specialization(size):
    code = compute("""layout(local_size_x = 2, local_size_x_id = 0) in;
        layout(constant_id = 1) const uint step = 1;
        layout(binding = 0) buffer Out { uint results[]; };
        shared uint s[2 * gl_WorkGroupSize.x];
        void main() {
            uint i = gl_LocalInvocationIndex;
            s[2 * i + 1] = i * step;
            barrier();
            results[i] = s[s.length() - 1 - 2 * i];
        }""")
    given = {1: struct.pack("<I", 3)} | ({0: struct.pack("<I", size)} if size else {})
    assert (
        numbers(evaluate(code, {}, specialization=given)) == [*range(0, 3 * (size or 2), 3)][::-1]
    )


def test_long_vectors():
    code = compute("""layout(binding = 0) buffer Out { float results[]; };
        layout(binding = 1) buffer In { vector<float, 7> v; int n; };
        void main() {
            vector<float, 7> w = max(v * v, vector<float, 7>(3));
            w[n] = -1;
            results[0] = dot(v, w), results[1] = w[n + 1], results[2] = w[0];
        }""")
    run = evaluate(code, {binding(1): struct.pack("<7fi", *range(7), 5)})
    assert numbers(run) == [3 + 8 + 27 + 64 - 5 + 216, 36, 3]


MATRICES = """layout(local_size_x = 64) in;
    layout(binding = 0) buffer Out {{ {total} results[]; }};
    layout(binding = 1) buffer In {{ {element} given[]; }};
    #define A coopmat<{element}, gl_ScopeSubgroup, 8, 16, gl_MatrixUseA>
    #define B coopmat<{element}, gl_ScopeSubgroup, 16, 8, gl_MatrixUseB>
    #define C coopmat<{total}, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
    const int ROWS = gl_CooperativeMatrixLayoutRowMajor;
    const int COLUMNS = gl_CooperativeMatrixLayoutColumnMajor;
    void main() {{ uint n = gl_SubgroupID; {body} }}"""


def with_matrices(body, element="float", total="float"):
    return Evaluator(compute(MATRICES.format(element=element, total=total, body=body)))


@pytest.mark.parametrize(
    ("element", "total", "dtypes"),
    [("float16_t", "float", "ef"), ("int8_t", "int", "bi"), ("uint8_t", "uint", "BI")],
)
def test_a_product_of_cooperative_matrices(element, total, dtypes):
    body = """A a; B b;
        coopMatLoad(a, given, 160 * n, 20, ROWS);
        coopMatLoad(b, given, 320, 16, COLUMNS);
        C c = coopMatMulAdd(a, b, C(3));
        coopMatStore(c + c * {total}(2) - -C(n), results, 64 * n, 8, COLUMNS);"""
    given = np.random.default_rng(0).integers(-9, 9, 448).astype(dtypes[0])
    evaluator = with_matrices(body.format(total=total), element, total)
    a, b = given[:320].reshape(2, 8, 20)[..., :16].astype(int), given[320:].reshape(8, 16).T
    expected = (3 * (a @ b + 3) + np.arange(2)[:, None, None]).transpose(0, 2, 1).astype(dtypes[1])
    assert (
        bytes_after(evaluator.run({binding(1): given.tobytes()}), binding(0), 512)
        == expected.tobytes()
    )


def test_the_components_of_a_cooperative_matrix_are_defined_one_by_one():
    body = """C c;
        for (int k = {}; k < c.length(); k++) c[k] = 5;
        coopMatStore(c, results, 64 * n, 8, ROWS);"""
    assert numbers(with_matrices(body.format(0)).run({})) == [5] * 128
    assert numbers(with_matrices(body.format(1)).run({})) == [None, 5] * 64


def test_a_null_array_has_cooperative_matrices_of_zeros():
    text = """OpCapability Shader
        OpMemoryModel Logical Vulkan
        OpEntryPoint Vertex %main "main" %out
        OpDecorate %out Location 0
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %u2 = OpConstant %uint 2
        %u3 = OpConstant %uint 3
        %matrix = OpTypeCooperativeMatrixKHR %uint %u3 %u2 %u2 %u2
        %array = OpTypeArray %matrix %u2
        %null = OpConstantNull %array
        %pointer = OpTypePointer Output %uint
        %out = OpVariable %pointer Output
        %signature = OpTypeFunction %void
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %second = OpCompositeExtract %matrix %null 1
        %component = OpCompositeExtract %uint %second 0
        OpStore %out %component
        OpReturn
        OpFunctionEnd"""
    assert numbers(evaluate(text.encode(), {}), OUTPUTS) == [0]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("coopMatStore(C(n), results, 32 * n, 8, ROWS);", FaultCause.RACE),
        (
            "if (gl_SubgroupInvocationID > 0) coopMatStore(C(1), results, 0, 8, ROWS);",
            FaultCause.UNDEFINED,
        ),
        ("C c = C(1); results[0] = c[c.length()];", FaultCause.UNDEFINED),
    ],
)
def test_the_misuse_of_a_cooperative_matrix(body, cause):
    assert with_matrices(body).run({}).faults[0].cause is cause


def test_built_ins_that_contradict_each_other_end_a_run():
    source = """#extension GL_ARB_shader_draw_parameters : require
        void main() { gl_Position = vec4(gl_VertexIndex - gl_BaseVertexARB); }"""
    evaluator = Evaluator(compiled(source, stage="vert"))
    for index, causes in ((1, [FaultCause.IMPOSSIBLE]), (2, [])):
        given = {
            built_in_offset("VertexIndex"): bytes([index]),
            built_in_offset("BaseVertex"): b"\2",
        }
        assert [fault.cause for fault in evaluator.run({INPUTS: given}).faults] == causes
