"""Edits that ask more of a device, though they add no capability or extension that says so."""

import subprocess

import pytest

import spvdiff
from tests.interface.building import bound, shader, stripped, variable
from tests.support import compiled, diff_text, needs

tools = needs("glslang", "spirv-val")


def extensions(*names):
    return "".join(f"#extension GL_{name} : require\n" for name in names)


def valid(source, stage, target="vulkan1.3"):
    binary = compiled(source, "--target-env", target, "--glsl-version", "460", stage=stage)
    subprocess.run(["spirv-val", "--target-env", target, "-"], input=binary, check=True)
    return binary


def broken(diff):
    """What breaks: each feature, each limit with its value, and the kinds of all else."""
    return [
        {"feature": c.new.name, "limit": f"{c.new.name} {c.new.value}"}.get(c.kind, c.kind)
        if c.new
        else c.kind
        for c in diff.interface
        if c.impact == "breaking"
    ]


MATRICES = (
    extensions("KHR_cooperative_matrix", "KHR_memory_scope_semantics")
    + extensions("EXT_shader_explicit_arithmetic_types")
    + """#define M(type, rows, use) coopmat<type, gl_ScopeSubgroup, rows, 16, gl_MatrixUse##use>
void main() {
  M(float16_t, 16, A) a; M(float16_t, 16, B) b;
  M(float16_t, 16, Accumulator) c; M(float, 16, Accumulator) d; M(float16_t, 8, A) e;
  a = a + a; b = b + b; c = c + c; d = d + d; e = e + e; @;
}"""
)
VECTORS = (
    extensions("NV_cooperative_vector", "EXT_shader_explicit_arithmetic_types")
    + """layout(binding = 0) buffer B { uint data[]; };
#define HALF gl_ComponentTypeFloat16NV
#define ROWS gl_CooperativeVectorMatrixLayoutInferencingOptimalNV
#define TRAINING gl_CooperativeVectorMatrixLayoutTrainingOptimalNV
void main() {
  coopvecNV<float16_t, 8> h; coopvecNV<float, 8> f; h = h + h; f = f + f; data[0] = 1; @;
}"""
)
MULTIPLY = "coopVecMatMulNV(h, h, HALF, data, 0, HALF, 8, 8, ROWS, false, 0)"
MULTIPLY_ADD = "coopVecMatMulAddNV(h, h, HALF, data, 0, HALF, data, 0, HALF, 8, 8, ROWS, false, 0)"
OUTER = "coopVecOuterProductAccumulateNV(h, h, data, 0, 0, TRAINING, HALF)"
TENSORS = (
    extensions("ARM_tensors")
    + """layout(binding = 0) uniform tensorARM<int, 1> t;
void main() { uint at[1] = {0}; int one; int two[2]; int five[5]; @; }"""
)
STREAMS = """layout(points) in; layout(points, max_vertices = 2) out;
layout(location = 0, stream = 0) out vec4 a;
void main() { a = vec4(0); EmitStreamVertex(0); @; }"""
TASK = (
    extensions("EXT_mesh_shader")
    + """taskPayloadSharedEXT uint payload[5000]; shared uint near[100];
void main() { payload[0] = near[0]; EmitMeshTasksEXT(1, 1, 1); }"""
)
MESH = (
    extensions("EXT_mesh_shader", "EXT_fragment_shading_rate")
    + """layout(triangles, max_vertices = 250, max_primitives = 100) out;
taskPayloadSharedEXT uint payload[4096]; shared uint near[100];
layout(location = 0) out vec4 a[][6];
void main() {
  a[0][0] = vec4(payload[0] + near[0]); gl_MeshVerticesEXT[0].gl_Position = vec4(0);
  gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0);
}"""
)
FILTERS = (
    extensions("QCOM_image_processing")
    + """layout(location = 0) out vec4 color; layout(binding = 0) uniform sampler2D t;
void main() { color = @; }"""
)
BOX = "textureBoxFilterQCOM(t, vec2(0), vec2(8, 64))"
MATCH = "textureBlockMatchSADQCOM(t, uvec2(0), t, uvec2(0), uvec2(64, 8))"
INTERPOLATION = """layout(location = 0) in vec4 v; layout(location = 0) out vec4 color;
void main() { color = interpolateAtOffset(v, vec2(0.25, -0.5)); }"""
DISTANCES = """out gl_PerVertex { float gl_ClipDistance[4]; float gl_CullDistance[2]; };
void main() { gl_ClipDistance[0] = 1; gl_CullDistance[0] = 1; }"""
BARRIER = extensions("KHR_shader_subgroup_basic") + "void main() { uint n = gl_SubgroupSize; @; }"
ACCUMULATE = "cooperativeVectorTrainingFloat{}Accumulation".format


def filled(template, old, new):
    return template.replace("@", old), template.replace("@", new)


def replaced(source, old, new):
    assert old in source
    return source, source.replace(old, new)


def with_output(declaration):
    return replaced(MESH, "void main() {", declaration + "; void main() { b[0][0] = vec4(0);")


COMPILED = {
    "a matrix for another use": (
        "comp",
        filled(MATRICES, "", "M(float16_t, 8, B) g; g = g + g"),
        ["matrices of 8 x 16 float16_t (B)"],
    ),
    "another product of the same matrices": (
        "comp",
        filled(MATRICES, "c = coopMatMulAdd(a, b, c)", "d = coopMatMulAdd(a, b, d)"),
        [
            "the product 16 x 16 float16_t (A) * 16 x 16 float16_t (B)"
            " + 16 x 16 float (accumulator) = 16 x 16 float (accumulator)"
        ],
    ),
    "the same product again": (
        "comp",
        filled(MATRICES, *("c = coopMatMulAdd(a, b, c);" * n for n in (1, 2))),
        [],
    ),
    "a transposed matrix": (
        "comp",
        filled(VECTORS, MULTIPLY, MULTIPLY.replace("false", "true")),
        ["the vector product transposed float16 * float16_t as float16 = float16_t"],
    ),
    "another bias": (
        "comp",
        filled(
            VECTORS, MULTIPLY_ADD, MULTIPLY_ADD.replace("HALF, 8", "gl_ComponentTypeFloat32NV, 8")
        ),
        ["the vector product float16 * float16_t as float16 + float32 = float16_t"],
    ),
    "a sum of floats": (
        "comp",
        filled(VECTORS, *(f"coopVecReduceSumAccumulateNV({v}, data, 0)" for v in "hf")),
        [ACCUMULATE(32)],
    ),
    "an outer product in halves": (
        "comp",
        filled(VECTORS, OUTER.replace("HALF", "gl_ComponentTypeFloat32NV"), OUTER),
        [ACCUMULATE(16)],
    ),
    "a vector of another type": (
        "comp",
        filled(VECTORS, "", "coopvecNV<int, 8> i; i = i + i"),
        ["cooperative vectors of int"],
    ),
    "a longer vector": (
        "comp",
        filled(VECTORS, *(f"coopvecNV<float, {n}> g; g = g + g" for n in (128, 129))),
        ["maxCooperativeVectorComponents 129"],
    ),
    "a wider tensor access": (
        "comp",
        filled(TENSORS, "tensorReadARM(t, at, one)", "tensorReadARM(t, at, two)"),
        ["maxTensorShaderAccessSize 8"],
    ),
    "a longer tensor access": (
        "comp",
        filled(TENSORS, "tensorWriteARM(t, at, two)", "tensorWriteARM(t, at, five)"),
        ["maxTensorShaderAccessArrayLength 5", "maxTensorShaderAccessSize 20"],
    ),
    "another stream": (
        "geom",
        filled(STREAMS, "EndStreamPrimitive(0)", "EndStreamPrimitive(1)"),
        ["maxTransformFeedbackStreams 2"],
    ),
    "an output on another stream": (
        "geom",
        replaced(
            filled(STREAMS, "", "")[0], "void", "layout(location = 1, stream = 2) out vec4 b; void"
        ),
        ["maxTransformFeedbackStreams 3"],
    ),
    "lines on two streams": (
        "geom",
        filled(
            STREAMS.replace("points, max", "line_strip, max"),
            "EndStreamPrimitive(1)",
            "EmitStreamVertex(1)",
        ),
        ["transformFeedbackStreamsLinesTriangles"],
    ),
    "points on two streams": (
        "geom",
        filled(STREAMS, "EndStreamPrimitive(1)", "EmitStreamVertex(1)"),
        [],
    ),
    "as many mesh workgroups as every device has": (
        "task",
        replaced(TASK, "(1, 1, 1)", "(65535, 64, 1)"),
        [],
    ),
    "more mesh workgroups in a row": (
        "task",
        replaced(TASK, "(1, 1, 1)", "(1, 65536, 1)"),
        ["maxMeshWorkGroupCount[1] 65536"],
    ),
    "more mesh workgroups in all": (
        "task",
        replaced(TASK, "(1, 1, 1)", "(200, 200, 200)"),
        ["maxMeshWorkGroupTotalCount 8000000"],
    ),
    "workgroup memory beside a task's payload": (
        "task",
        replaced(TASK, "[100]", "[4000]"),
        ["maxTaskPayloadAndSharedMemorySize 36000"],
    ),
    "workgroup memory beside a mesh's payload": (
        "mesh",
        replaced(MESH, "[100]", "[4000]"),
        ["maxMeshPayloadAndSharedMemorySize 32384"],
    ),
    "an output of primitives that fits": (
        "mesh",
        with_output("layout(location = 6) perprimitiveEXT out vec4 b[][1]"),
        [],
    ),
    "an output of vertices beside a payload": (
        "mesh",
        with_output("layout(location = 6) out vec4 b[][1]"),
        ["maxMeshPayloadAndOutputMemorySize 49152"],
    ),
    "more outputs of vertices": (
        "mesh",
        with_output("layout(location = 6) out vec4 b[][2]"),
        ["maxMeshOutputMemorySize 36864", "maxMeshPayloadAndOutputMemorySize 53248"],
    ),
    "a larger box": (
        "frag",
        filled(FILTERS, BOX, BOX.replace("64", "64.5")),
        ["maxBoxFilterBlockSize[1] 64.5"],
    ),
    "a larger block": (
        "frag",
        filled(FILTERS, MATCH, MATCH.replace("64", "65")),
        ["maxBlockMatchRegion[0] 65"],
    ),
    "an interpolation offset in range": ("frag", replaced(INTERPOLATION, "0.25", "0.4375"), []),
    "a further interpolation offset": (
        "frag",
        replaced(INTERPOLATION, "-0.5", "-0.6"),
        ["minInterpolationOffset -0.6"],
    ),
    "eight distances": ("vert", replaced(DISTANCES, "[4]", "[6]"), ["output"]),
    "nine distances": (
        "vert",
        replaced(DISTANCES, "[4]", "[7]"),
        ["maxCombinedClipAndCullDistances 9", "output"],
    ),
    "a subgroup's barrier in a vertex shader": (
        "vert",
        filled(BARRIER, "", "subgroupBarrier()"),
        ["subgroup operations in the vertex stage"],
    ),
    "a subgroup's barrier in a compute shader": (
        "comp",
        filled(BARRIER, "", "subgroupBarrier()"),
        [],
    ),
}


@tools
@pytest.mark.parametrize(("stage", "sources", "expected"), COMPILED.values(), ids=COMPILED)
def test_compiled_edits(stage, sources, expected):
    diff = spvdiff.diff(*(valid(source, stage) for source in sources))
    assert diff.verdict >= "code" and broken(diff) == expected


@tools
def test_cooperative_matrices_need_a_flag_below_spir_v_1_6():
    for source, expected in ((MATRICES.replace("@", ""), ["version"]), ("void main() {}", [])):
        binary = valid(source, "comp")
        lowered = binary[:5] + b"\5" + binary[6:]
        assert broken(spvdiff.diff(binary, lowered)) == expected


@tools
@pytest.mark.parametrize(
    ("length", "impact"), [(2048, "compatible"), (2049, "breaking")], ids=["half", "more"]
)
def test_matrices_of_a_workgroup_may_take_half_its_memory(length, impact):
    source = MATRICES.replace("Subgroup", "Workgroup").replace("void", "shared uint s[8]; void")
    sources = replaced(source.replace("@", "s[0] = 1"), "s[8]", f"s[{length}]")
    (change,) = spvdiff.diff(*(valid(source, "comp") for source in sources)).interface
    assert (change.kind, change.impact) == ("workgroup-memory", impact)


def staged(model, *pieces, **parts):
    return shader(*pieces, **parts).replace("GLCompute", model)


def using(model, capability, *pieces):
    """A module in which `@` stands for the code."""
    return staged(model, *pieces, head=f"OpCapability {capability}", body="@")


WIDE = "%ulong = OpTypeInt 64 0\n%far = OpConstant %ulong 0"
SMALL = "%byte = OpTypeInt 8 0\n%short = OpTypeInt 16 0\n%b1 = OpConstant %byte 1"
DATA = """OpDecorate %Data Block
%words = OpTypeRuntimeArray %uint
%Data = OpTypeStruct %words
""" + bound("data", "Data", 0, "NonWritable", storage="StorageBuffer")
UNTYPED = using(
    "GLCompute",
    "UntypedPointersKHR",
    SMALL,
    "%u4 = OpConstant %uint 4\n%any = OpTypeUntypedPointerKHR StorageBuffer\n%p = OpUndef %any",
)
TILE = using(
    "GLCompute",
    "TileShadingQCOM",
    "%storage = OpTypeImage %uint 2D 0 0 0 2 R32ui\n%texel = OpTypePointer Image %uint",
    bound("plain", "storage", 0),
    bound("tile", "storage", 1, storage="TileAttachmentQCOM"),
    bound("plain_texture", "combined", 2),
    bound("tile_texture", "combined", 3, storage="TileAttachmentQCOM"),
).replace(
    "@",
    """%a = OpLoad %storage %plain\n%b = OpLoad %storage %tile
%c = OpLoad %combined %plain_texture\n%d = OpLoad %combined %tile_texture\n@""",
)
FILTER = """%filter = OpFunction %void None %takes
%given = OpFunctionParameter %combined
%start = OpLabel
%filtered = OpImageBoxFilterQCOM %vec4 %given %u0 %u1
OpReturn
OpFunctionEnd"""
SUBPASS = "%subpass = OpTypeImage %float SubpassData 0 0 0 2 Unknown"
ROTATE = "%x = OpGroupNonUniformRotateKHR %uint %u3 %u1 %u1"
QUAD_SWAP = "%x = OpGroupNonUniformQuadSwap %uint %u3 %u1 %u1"
FORMATLESS = "%image = OpTypeImage %float 2D 0 0 0 2 Unknown"
FAST = using(
    "GLCompute",
    "FloatControls2",
    "OpDecorate %x FPFastMathMode NSZ\n%half = OpTypeFloat 16",
    "%h = OpUndef %half\n%f = OpUndef %float",
)
RATE = variable("rate", "Output", "int", "BuiltIn PrimitiveShadingRateKHR")
NODE = """%count = OpConstant %uint @
%array = OpTypeArray %uint %count
%Payload = OpTypeStruct %array
%payloads = OpTypeNodePayloadArrayAMDX %Payload"""
GRAPH = "%tensor = OpTypeTensorARM %float %u1\n%weights = OpGraphConstantARM %tensor 1"
TASK_END = using("TaskEXT", "MeshShadingEXT", variable("p", "TaskPayloadWorkgroupEXT", "uint"))
TASK_END = TASK_END.replace("@\nOpReturn", "OpEmitMeshTasksEXT %u1 %u1 %u1 @")
IMPORT = 'OpCapability Shader\n%set = OpExtInstImport "NonSemantic.Notes"'
NOTE = "%x = OpExtInst %void %set 1"


def in_a_fragment_shader(capability, type_):
    text = using("Fragment", capability, f"%type = {type_}\n%none = OpUndef %type")
    return filled(text, "%x = OpCopyObject %uint %u1", "%x = OpCopyObject %type %none")


def on_a_tile_too(operation, plain, tile):
    old = f"%x = {operation.format(plain)}"
    return filled(TILE, old, f"{old}\n%y = {operation.format(tile)}")


def with_image(*decorations, version="1.5"):
    header = f"; SPIR-V\n; Version: {version}\n"
    return header + shader(), header + shader(FORMATLESS, bound("i", "image", 0, *decorations))


WRITTEN = {
    "matrices in another stage": (
        in_a_fragment_shader(
            "CooperativeMatrixKHR", "OpTypeCooperativeMatrixKHR %float %u3 %u2 %u2 %u0"
        ),
        ["cooperative matrices in the fragment stage"],
    ),
    "vectors in another stage": (
        in_a_fragment_shader("CooperativeVectorNV", "OpTypeCooperativeVectorNV %float %u2"),
        ["cooperative vectors in the fragment stage"],
    ),
    "tensors in another stage": (
        in_a_fragment_shader("TensorsARM", "OpTypeTensorARM %float %u1"),
        ["tensors in the fragment stage"],
    ),
    "a saturating product": (
        filled(
            using(
                "GLCompute",
                "CooperativeMatrixKHR",
                "%m = OpTypeCooperativeMatrixKHR %int %u3 %u2 %u2 %u2\n%z = OpUndef %m",
            ),
            "%x = OpCooperativeMatrixMulAddKHR %m %z %z %z",
            "%x = OpCooperativeMatrixMulAddKHR %m %z %z %z SaturatingAccumulationKHR",
        ),
        [
            "the product {0} * {0} + {0} = {0} with SaturatingAccumulationKHR".format(
                "2 x 2 int (accumulator)"
            )
        ],
    ),
    "a product of NV matrices": (
        filled(
            using(
                "GLCompute",
                "CooperativeMatrixNV",
                "%m = OpTypeCooperativeMatrixNV %int %u3 %u2 %u2\n%z = OpUndef %m",
            ),
            "%x = OpIAdd %m %z %z",
            "%x = OpCooperativeMatrixMulAddNV %m %z %z %z",
        ),
        ["the product {0} * {0} + {0} = {0}".format("2 x 2 int")],
    ),
    "a longer plain vector": (
        filled(
            shader(
                "%n = OpConstant %uint @\n%long = OpTypeVectorIdEXT %float %n",
                head="OpCapability LongVectorEXT",
            ),
            "1024",
            "1025",
        ),
        ["maxVectorComponents 1025"],
    ),
    "a length of 64 bits": (
        filled(
            using("GLCompute", "Int64", WIDE, DATA),
            *(f"%x = OpArrayLength %{t} %data 0" for t in ("uint", "ulong")),
        ),
        ["shader64BitIndexing"],
    ),
    "a size of 64 bits": (
        filled(shader(WIDE, "@"), "", "%size = OpConstantSizeOfEXT %ulong %sampler"),
        ["shader64BitIndexing"],
    ),
    "an offset of 64 bits": (
        filled(
            using(
                "GLCompute",
                "CooperativeVectorNV",
                WIDE,
                DATA,
                "%v = OpTypeCooperativeVectorNV %float %u2",
            ),
            *(f"%x = OpCooperativeVectorLoadNV %v %data %{at}" for at in ("u0", "far")),
        ),
        ["shader64BitIndexing"],
    ),
    "an untyped load of half a word": (
        filled(UNTYPED, "%x = OpLoad %uint %p", "%x = OpLoad %short %p"),
        ["storageBuffer16BitAccess"],
    ),
    "an untyped store of a byte": (
        filled(UNTYPED, "OpStore %p %u1", "OpStore %p %b1"),
        ["storageBuffer8BitAccess"],
    ),
    "a copy of three bytes": (
        filled(UNTYPED, "OpCopyMemorySized %p %p %u4", "OpCopyMemorySized %p %p %u3"),
        ["storageBuffer8BitAccess"],
    ),
    "bytes in a workgroup block": (
        filled(
            shader(
                SMALL, "OpDecorate %S Block\n%S = OpTypeStruct %@", variable("s", "Workgroup", "S")
            ),
            "uint",
            "byte",
        ),
        ["workgroupMemoryExplicitLayout8BitAccess"],
    ),
    "bytes in other workgroup memory": (
        filled(
            shader(SMALL, "%S = OpTypeStruct %@", variable("s", "Workgroup", "S")), "uint", "byte"
        ),
        [],
    ),
    "an atomic on a tile attachment": (
        on_a_tile_too("OpImageTexelPointer %texel {} %u0 %u0", "%plain", "%tile"),
        ["tileShadingAtomicOps"],
    ),
    "a filter on a tile attachment": (
        on_a_tile_too("OpImageBoxFilterQCOM %vec4 {} %u0 %u1", "%c", "%d"),
        ["tileShadingImageProcessing"],
    ),
    "a filter on a tile attachment that is passed to a function": (
        filled(
            TILE.replace("%main =", "%takes = OpTypeFunction %void %combined\n%main =") + FILTER,
            "%x = OpFunctionCall %void %filter %c",
            "%x = OpFunctionCall %void %filter %c\n%y = OpFunctionCall %void %filter %d",
        ),
        ["tileShadingImageProcessing"],
    ),
    "a gather of Qualcomm's at a far offset": (
        filled(
            TILE.replace("%main =", "%far = OpConstant %int 9\n%main ="),
            *(
                f"%x = OpImageGatherQCOM %vec4 %c %u0 %u0 %u0 ConstOffset %{n}"
                for n in ("u1", "far")
            ),
        ),
        ["maxTexelGatherOffset 9"],
    ),
    "tile shading in a fragment shader": (
        replaced(
            filled(TILE, "", "")[0],
            "OpExecutionMode",
            'OpEntryPoint Fragment %main "f"\nOpExecutionMode',
        ),
        ["fragmentStoresAndAtomics", "tileShadingFragmentStage"],
    ),
    "an unused input attachment without an index": (
        (
            staged("Fragment", SUBPASS, bound("a", "subpass", 0, "InputAttachmentIndex 0")),
            staged("Fragment", SUBPASS, bound("a", "subpass", 0)),
        ),
        ["dynamicRenderingLocalRead"],
    ),
    "a rotation in clusters": (
        filled(using("GLCompute", "GroupNonUniformRotateKHR"), ROTATE, f"{ROTATE} %u2"),
        ["shaderSubgroupRotateClustered"],
    ),
    "a quad operation in a vertex shader": (
        filled(using("Vertex", "GroupNonUniformQuad"), ROTATE, QUAD_SWAP),
        ["subgroupQuadOperationsInAllStages"],
    ),
    "the same in a fragment shader": (
        filled(using("Fragment", "GroupNonUniformQuad"), ROTATE, QUAD_SWAP),
        [],
    ),
    "a mesh's shading rate": (
        (staged("MeshEXT"), staged("MeshEXT", RATE, interface="%rate")),
        ["primitiveFragmentShadingRateMeshShader"],
    ),
    "an unused image without a format": (
        with_image("NonReadable"),
        ["shaderStorageImageWriteWithoutFormat or Vulkan 1.3 or VK_KHR_format_feature_flags2"],
    ),
    "the same for Vulkan 1.3": (with_image("NonReadable", version="1.6"), []),
    "strict arithmetic on another width": (
        filled(FAST, "%x = OpFAdd %float %f %f", "%x = OpFAdd %half %h %h"),
        ["shaderSignedZeroInfNanPreserveFloat16"],
    ),
    "a wide stride on an output that is not captured": (
        (
            staged("Vertex"),
            staged(
                "Vertex",
                variable("o", "Output", "vec4", "Location 0", "XfbStride 516"),
                interface="%o",
            ),
        ),
        ["maxTransformFeedbackBufferDataStride 516"],
    ),
    "a higher record index": (
        filled(
            using(
                "RayGenerationKHR",
                "ShaderInvocationReorderEXT",
                "%high = OpConstant %uint 268435456",
            ),
            *(f"OpHitObjectSetShaderBindingTableRecordIndexEXT %u0 %{n}" for n in ("u1", "high")),
        ),
        ["maxShaderBindingTableRecordIndex 268435456"],
    ),
    "a larger payload for a node": (
        filled(shader(NODE), "8192", "8193"),
        ["maxExecutionGraphShaderPayloadSize 32772"],
    ),
    "a forward reference": (
        filled(shader(head=IMPORT, body="@"), NOTE, NOTE.replace("Inst", "InstWithForwardRefsKHR")),
        ["shaderRelaxedExtendedInstruction"],
    ),
    "a graph's constant added": ((shader(), shader(GRAPH)), ["linkage"]),
    "a graph's constant with another id": (
        replaced(shader(GRAPH), "tensor 1", "tensor 2"),
        ["linkage"],
    ),
    "a graph's constant removed": ((shader(GRAPH), shader()), []),
    "a task's payload no longer passed": (filled(TASK_END, "%p", ""), ["payload"]),
    "a task's payload now passed": (filled(TASK_END, "", "%p"), []),
}


@pytest.mark.parametrize(("texts", "expected"), WRITTEN.values(), ids=WRITTEN)
def test_edits_of_assembly(texts, expected):
    for form in (str, stripped):
        diff = diff_text(*map(form, texts))
        assert diff.verdict >= "code" and broken(diff) == expected
