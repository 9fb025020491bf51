"""Changes that few runs can show, and that must not be proved."""

import re

import pytest

from tests.prove.proofs import shader
from tests.prove.refusals import decorated, disassembled, refusal
from tests.support import compiled, needs

pytestmark = needs("glslang", "spirv-dis")

IMAGE = "layout(binding = 3, r32f) uniform image2D i; |||"
BARYCENTRIC = "#extension GL_EXT_fragment_shader_barycentric : enable\n|||"
REFERENCES = """layout(buffer_reference) buffer R { int n; };
layout(push_constant) uniform P { R r, s; };"""
RELAXED = "RelaxedPrecision"


@pytest.mark.parametrize(
    ("text", "pattern", "decoration"),
    [
        ("colour = texture(t, p.xy);", "OpVariable %_ptr_UniformConstant", RELAXED),
        (f"{IMAGE} colour = imageLoad(i, ivec2(k));", "OpVariable %_ptr_UniformConstant", RELAXED),
        (f"{IMAGE} imageStore(i, ivec2(k), p);", "OpVariable %_ptr_UniformConstant", RELAXED),
        ("mediump float d = dFdx(p.x); b.x = d;", "OpDPdx", RELAXED),
        ("mediump float d = subgroupAdd(p.x); b.x = d;", "OpGroupNonUniformFAdd", RELAXED),
        ("b.n = a.v[k];", "OpAccessChain", "Uniform"),
        ("b.n = k;", "OpLoad", "Uniform"),
        ("b.x = mix(a.x, a.y, k > 0);", "OpSelect", "FPFastMathMode NotNaN"),
        (f"{BARYCENTRIC} b.x = gl_BaryCoordEXT.x;", "OpVariable %_ptr_Input_v3float", "Centroid"),
    ],
)
def test_a_decoration_that_gives_the_driver_more_freedom(text, pattern, decoration):
    old = disassembled(shader(text, stage="frag"))
    assert refusal(old, decorated(old, pattern, decoration))
    assert refusal(old, decorated(old, pattern, 'UserSemantic "A"')) is None


@pytest.mark.parametrize(
    "text",
    [
        "void f({} R g) {{ R h = g; h.n = 1; s.n = 2; b.n = h.n; }} ||| f(r);",
        "||| {} R g = r; R h = a.n > 0 ? g : s; h.n = 1; s.n = 2; b.n = h.n;",
    ],
)
def test_restrict_holds_for_copies_of_a_reference(text):
    plain, restricted = (shader(REFERENCES + text.format(word)) for word in ("", "restrict"))
    assert "what Restrict promises" in refusal(plain, restricted)
    assert refusal(restricted, plain) is None


def test_an_inverse_ballot_needs_a_uniform_mask():
    head = "#extension GL_KHR_shader_subgroup_ballot : enable\n||| uvec4 m = uvec4(k);"
    old = f"{head} b.n = int(subgroupBallotBitExtract(m, gl_SubgroupInvocationID));"
    new = f"{head} b.n = int(subgroupInverseBallot(m));"
    old, new = (shader(text, stage="frag") for text in (old, new))
    old, new = (re.sub(r".* RelaxedPrecision\n", "", disassembled(side)) for side in (old, new))
    assert "is uniform" in refusal(old, new)
    assert refusal(new, old) is None


def test_an_atomic_keeps_its_side_of_a_loop_that_waits():
    signal, wait = "atomicExchange(a.n, 1);", "while (atomicAdd(b.n, 0) == 0) {}"
    assert refusal(shader(signal + wait), shader(wait + signal))


ATOMIC_IMAGES = """layout(binding = 3, r32i) uniform iimage2D i;
layout(binding = 4, r32i) uniform iimage2D j; |||"""


def test_atomics_on_images_that_may_alias_keep_their_order():
    first, second = "imageAtomicAdd(i, ivec2(0), 1);", "imageAtomicExchange(j, ivec2(0), 5);"
    sides = [disassembled(shader(ATOMIC_IMAGES + x)) for x in (first + second, second + first)]
    assert refusal(*sides) is None
    assert refusal(*(re.sub(r"(OpDecorate %[ij]) Binding", r"\1 Aliased\n\g<0>", x) for x in sides))


def test_an_atomic_load_from_a_read_only_image_is_defined():
    text = "if (a.n > 0) b.n = imageAtomicLoad(i, ivec2(0), gl_ScopeDevice, 0, 0) + {};"
    sides = [disassembled(shader(ATOMIC_IMAGES + text.format(n))) for n in (1, 2)]
    assert refusal(*(decorated(side, "OpVariable %_ptr_UniformC", "NonWritable") for side in sides))


def test_a_uniform_block_and_a_buffer_at_one_binding_are_two():
    head = "layout(binding = 0) uniform U { float x; } u; |||"
    assert refusal(shader(f"{head} b.x = u.x;"), shader(f"{head} b.x = intBitsToFloat(a.n);"))
    assert refusal(shader(f"{head} b.x = u.x * a.x;"), shader(f"{head} b.x = a.x * u.x;")) is None


def test_a_patch_and_its_vertices_have_locations_of_their_own():
    text = """layout(triangles) in;
    layout(location = 0) in float each[];
    layout(location = 1) patch in float whole;
    void main() {{ float x = each[0], y = whole; gl_Position = vec4({}); }}"""
    sides = [disassembled(compiled(text.format(name), stage="tese")) for name in "xy"]
    assert refusal(*(side.replace("Location 1", "Location 0") for side in sides))


def test_a_primitive_and_its_vertices_have_locations_of_their_own():
    text = """#extension GL_EXT_mesh_shader : enable
    layout(triangles, max_vertices = 3, max_primitives = 1) out;
    layout(location = 0) out float each[];
    layout(location = 1) perprimitiveEXT out float whole[];
    void main() {{ SetMeshOutputsEXT(3, 1); whole[0] = {}.0; each[0] = 0.0; }}"""
    sides = [compiled(text.format(n), "--target-env", "vulkan1.2", stage="mesh") for n in (1, 2)]
    assert refusal(*(disassembled(side).replace("Location 1", "Location 0") for side in sides))


def test_outputs_of_two_streams_at_one_location():
    text = """layout(points) in;
    layout(points, max_vertices = 1) out;
    layout(location = 0, stream = 0) out float first;
    layout(location = 1, stream = 1) out float second;
    void main() {{ first = {}.0; second = 0.0; EmitStreamVertex(0); }}"""
    sides = [disassembled(compiled(text.format(n), stage="geom")) for n in (1, 2)]
    assert "one location" in refusal(*(x.replace("Location 1", "Location 0") for x in sides))


def test_a_plain_load_before_a_barrier_excuses_none_after_it():
    text = """layout(binding = 0) coherent buffer C {{ int n; }} c;
    ||| int before = a.n; barrier(); b.n = before + {}.n;"""
    coherent, plain = (shader(text.format(name)) for name in "ca")
    assert "need not be coherent" in refusal(coherent, plain)
    assert refusal(plain, coherent) is None


KERNEL = """OpCapability Addresses
OpCapability Kernel
OpCapability ImageBasic
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "main"
%void = OpTypeVoid
%int = OpTypeInt 32 0
%float = OpTypeFloat 32
%int2 = OpTypeVector %int 2
%int4 = OpTypeVector %int 4
%float4 = OpTypeVector %float 4
%origin = OpConstantNull %int2
%Image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadWrite
%fn = OpTypeFunction %void %Image
%main = OpFunction %void None %fn
%image = OpFunctionParameter %Image
%entry = OpLabel
%texel = OpImageRead %{}4 %image %origin
%bits = OpBitcast %{}4 %texel
OpImageWrite %image %origin %bits
OpReturn
OpFunctionEnd
"""


def test_a_kernel_converts_a_texel_to_the_type_that_it_reads_or_writes():
    floats = KERNEL.format("float", "float")
    assert refusal(floats, KERNEL.format("int", "float"))
    assert refusal(floats, KERNEL.format("float", "int"))
    assert refusal(floats, floats.replace("%origin %bits", "%origin %texel")) is None


LIBRARY = """OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
OpDecorate %get LinkageAttributes "get" Export
OpDecorate %count LinkageAttributes "{}" Import
%int = OpTypeInt 32 0
%pointer = OpTypePointer Private %int
%fn = OpTypeFunction %int
%count = OpVariable %pointer Private
%get = OpFunction %int None %fn
%entry = OpLabel
%value = OpLoad %int %count
OpReturnValue %value
OpFunctionEnd
"""


def test_a_variable_of_another_module():
    assert "another module may use" in refusal(LIBRARY.format("apples"), LIBRARY.format("pears"))


TABLE = """OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical32 OpenCL
OpEntryPoint Kernel %main "main"
%void = OpTypeVoid
%int = OpTypeInt 32 0
%0 = OpConstant %int 0
%1 = OpConstant %int 1
%2 = OpConstant %int 2
%3 = OpConstant %int 3
%back = OpConstant %int 0xffffffff
%Row = OpTypeArray %int %2
%Table = OpTypeArray %Row %2
%first = OpConstantComposite %Row %0 %1
%second = OpConstantComposite %Row %2 %3
%numbers = OpConstantComposite %Table %first %second
%to_table = OpTypePointer Function %Table
%to_row = OpTypePointer Function %Row
%to_cell = OpTypePointer Function %int
%to_result = OpTypePointer CrossWorkgroup %int
%fn = OpTypeFunction %void %to_result %int
%main = OpFunction %void None %fn
%result = OpFunctionParameter %to_result
%n = OpFunctionParameter %int
%entry = OpLabel
%table = OpVariable %to_table Function %numbers
%row = OpVariable %to_row Function %first
{}
%value = OpLoad %int %cell
OpStore %result %value
OpReturn
OpFunctionEnd
"""


@pytest.mark.parametrize(
    "cell",
    [
        "%cell = OpInBoundsPtrAccessChain %to_cell %table %0 %0 %index",
        "%cell = OpInBoundsPtrAccessChain %to_cell %table %0 %index %back",
        """%after = OpInBoundsPtrAccessChain %to_cell %row %0 %index
        %cell = OpInBoundsPtrAccessChain %to_cell %after %back""",
    ],
)
def test_an_index_of_a_kernel_may_leave_its_array_within_a_variable(cell):
    def kernel(index):
        return TABLE.format(f"%index = {index}\n{cell}")

    plain = kernel("OpCopyObject %int %n")
    assert refusal(plain, kernel("OpBitwiseAnd %int %n %1"))
    assert refusal(plain, kernel("OpIAdd %int %n %0")) is None


def test_an_index_of_a_kernel_stays_within_its_variable():
    cell = "%cell = OpInBoundsPtrAccessChain %to_cell %row %0 %index"
    plain, masked = (
        TABLE.format(f"%index = {index}\n{cell}")
        for index in ("OpCopyObject %int %n", "OpBitwiseAnd %int %n %1")
    )
    assert refusal(plain, masked) is None
    assert refusal(masked, plain)


def test_a_proof_for_real_numbers_needs_runs():
    text = "for (uint n = 0u; n < 4000000000u; n++) b.x = {};"
    old, new = (shader(text.format(x)) for x in ("a.y", "a.y + 0.0 * sqrt(a.x)"))
    assert "only for real numbers" in refusal(old, new)


def test_a_library_does_not_cancel_a_variable_that_may_be_undefined():
    own = re.sub(r"OpDecorate %count .*\n", "", LIBRARY).replace(
        "%fn =", "%0 = OpConstantNull %int\n%fn ="
    )
    old = own.replace("OpReturnValue %value", "OpReturnValue %0")
    new = own.replace("OpReturnValue %value", "%r = OpISub %int %value %value\nOpReturnValue %r")
    assert "undefined" in refusal(old, new)
    initialized = (side.replace("%pointer Private", "%pointer Private %0") for side in (old, new))
    assert refusal(*initialized) is None
