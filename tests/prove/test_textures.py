"""Samples and gathers against lavapipe, and by hand what a compute shader cannot do."""

import struct

import numpy as np
import pytest

from spvdiff.prove.ir.code import INPUTS, OUTPUTS
from spvdiff.prove.ir.types import F32
from spvdiff.prove.run.inputs.regions import EXTENT, GRADIENT, SAMPLER, TEXELS, texel_offset
from tests.prove.device import Texture, lavapipe
from tests.prove.evaluation import Evaluator, binding, evaluate, every_way, stored
from tests.support import compiled, needs

pytestmark = needs("glslang")

POINTS = 48
# For each sampler: its view, its width, height and depth, its layers, and what is done with it.
# `p`, `q` and `r` are random vectors, `lod` is a level, `i` has small integers and `d` is a depth.
CASES = {
    "sampler1D": ("1D", (8, 1, 1), 1, ["textureLod(t, p.x, lod)", "textureGrad(t, p.x, q.x, r.x)"]),
    "sampler1DArray": ("1D_ARRAY", (4, 1, 1), 3, ["textureLodOffset(t, p.xy * 3, lod, -1)"]),
    "sampler2D": (
        *("2D", (8, 3, 1), 1),
        [
            *("textureLod(t, p.xy, lod)", "textureLodOffset(t, p.xy, lod, ivec2(2, -1))"),
            *("textureProjLod(t, vec3(p.xy, 1 + d), lod)", "textureGrad(t, p.xy, q.xy, r.xy)"),
            *("textureGather(t, p.xy, 2)", "textureGatherOffset(t, p.xy, i.xy - 1, 1)"),
            "textureGatherOffsets(t, p.xy, ivec2[](ivec2(1), ivec2(0), ivec2(-2, 1), ivec2(3, 0)))",
            *("texelFetch(t, i.xy, 0)", "texelFetchOffset(t, ivec2(i.x, 0), 1, ivec2(1, 0))"),
            "vec4(textureSize(t, 1), textureQueryLevels(t), 0)",
        ],
    ),
    "sampler2DArray": (
        *("2D_ARRAY", (4, 4, 1), 3),
        [
            *("textureLod(t, p.xyz * 3, lod)", "textureGather(t, p.xyz * 3, 3)"),
            *("texelFetch(t, i.xyz, 0)", "vec4(textureSize(t, 1), 0)"),
        ],
    ),
    "sampler3D": (
        *("3D", (4, 2, 8), 1),
        ["textureLod(t, p.xyz, lod)", "texelFetch(t, i.xyz, 0)", "vec4(textureSize(t, 1), 0)"],
    ),
    "samplerCube": (
        "CUBE",
        (4, 4, 1),
        6,
        ["textureLod(t, p.xyz - 0.5, lod)", "textureGather(t, p.xyz - 0.5)"],
    ),
    "samplerCubeArray": (
        *("CUBE_ARRAY", (2, 2, 1), 12),
        ["textureLod(t, p - 0.5, lod)", "vec4(textureSize(t, 0), 0)"],
    ),
    "sampler2DShadow": (
        *("2D", (4, 4, 1), 1),
        [
            *("vec4(textureLod(t, vec3(p.xy, d), lod))", "textureGather(t, p.xy, d)"),
            "vec4(textureProjLod(t, vec4(p.xy, d, 1 + d), 0))",
        ],
    ),
    "samplerCubeShadow": ("CUBE", (4, 4, 1), 6, ["textureGather(t, p.xyz - 0.5, d)"]),
}


def mipmaps(rng, size, layers, channels):
    levels = range(max(size).bit_length())
    shapes = ((layers, *(max(n >> level, 1) for n in size[::-1]), channels) for level in levels)
    return [rng.random(shape, np.float32) for shape in shapes]


def as_resources(texture, number):
    """The regions of a texture for the evaluator. Its texels are by their offsets."""
    layers, depth, height, width, _ = texture.levels[0].shape
    texels, region = {}, binding(number)
    for level, array in enumerate(texture.levels):
        for layer, z, y, x in np.ndindex(array.shape[:4]):
            texels[texel_offset(x, y, z + layer, level)] = array[layer, z, y, x].tobytes()
    third = max(depth, layers // 6 if texture.view.startswith("CUBE") else layers)
    return {
        (TEXELS, *region): texels,
        (EXTENT, *region): struct.pack("<4I", width, height, third, len(texture.levels) > 1),
        (SAMPLER, *region): struct.pack("<2I", texture.is_nearest, texture.repeats),
    }


@pytest.mark.parametrize("sampler", CASES)
def test_against_lavapipe(sampler):
    device, rng = lavapipe(), np.random.default_rng(0)
    view, size, layers, expressions = CASES[sampler]
    stores = "".join(f"results[n][{k}] = {text};\n" for k, text in enumerate(expressions))
    source = f"""layout(local_size_x = {POINTS}) in;
        layout(binding = 0) readonly buffer In {{ vec4 given[][3]; }};
        layout(binding = 1) buffer Out {{ vec4 results[][{len(expressions)}]; }};
        layout(binding = 2) uniform {sampler} t;
        void main() {{
            uint n = gl_LocalInvocationIndex;
            vec4 p = given[n][0] * 2 - 0.5, q = given[n][1] / 2, r = given[n][2] / 2;
            float lod = q.w * 10 - 1, d = r.w * 2;
            ivec3 i = ivec3(n % 3, n / 3 % 2, n / 6 % 3);
            {stores}
        }}"""
    code, count = compiled(source, stage="comp"), 4 * POINTS * len(expressions)
    evaluator, points = Evaluator(code), rng.random((POINTS, 12), np.float32).tobytes()
    levels = mipmaps(rng, size, layers, 1 if "Shadow" in sampler else 4)
    for is_nearest, repeats in ((False, False), (False, True), (True, True)):
        texture, results = (
            Texture(view, levels, is_nearest, repeats),
            device.buffer(bytes(4 * count)),
        )
        device.run(code, [device.buffer(points), results, texture])
        runs = evaluator.runs({binding(0): points, **as_resources(texture, 2)})
        ours = every_way(runs, binding(1), F32, 4 * np.arange(count))
        theirs = np.frombuffer(results.bytes[:], np.float32)
        assert ours.is_known.all()
        is_near = (np.abs(ours.written - theirs) < 1e-4).reshape(POINTS, -1, 4)
        is_allowed = ours.allow(theirs).reshape(POINTS, -1, 4)
        for k, text in enumerate(expressions):  # a driver only estimates the level of gradients
            assert (is_allowed if "Grad" in text else is_near)[:, k].all(), (text, texture[2:])


def shaded(body, *, slopes=(1 / 8, 1 / 8), sampler="sampler2D"):
    """The colour of a fragment. Each texel of the texture has the number of its level.

    The texture has 8 by 8 texels, and `slopes` says how `p.x` and `p.y` change with a pixel.
    """
    code = compiled(f"""#extension GL_ARB_sparse_texture2 : require
        #extension GL_ARB_sparse_texture_clamp : require
        layout(binding = 0) uniform {sampler} t;
        layout(location = 0) in vec3 p;
        layout(location = 0) out vec4 colour;
        void main() {{ {body} }}""")
    layers = 6 if "Cube" in sampler else 1
    levels = [np.full((layers, 1, 8 >> n, 8 >> n, 4), n, np.float32) for n in range(4)]
    resources = as_resources(Texture("CUBE" if "Cube" in sampler else "2D", levels), 0)
    resources[INPUTS] = struct.pack("<3f", 0, 0, 1)
    resources[GRADIENT, 0] = struct.pack("<3f", slopes[0], 0, 0)
    resources[GRADIENT, 1] = struct.pack("<3f", 0, slopes[1], 0)
    return [*stored(evaluate(code, resources), OUTPUTS).values()]


@pytest.mark.parametrize(
    ("expression", "slopes", "level"),
    [
        ("texture(t, p.xy)", (1 / 8, 1 / 8), 0),
        ("texture(t, p.xy)", (1 / 8, 1 / 2), 2),
        ("texture(t, p.xy)", (4, 0), 3),
        ("texture(t, p.xy)", (0, 0), 0),
        ("texture(t, p.xy, 0.5)", (1 / 4, 0), 1.5),
        ("textureOffset(t, p.xy, ivec2(1), -1)", (1 / 2, 0), 1),
        ("textureProj(t, vec3(p.xy, 2))", (1 / 2, 0), 1),
        ("textureClampARB(t, p.xy, 1.25)", (1 / 8, 0), 1.25),
        ("textureGather(t, p.xy)", (1, 1), 0),
    ],
)
def test_the_implicit_level(expression, slopes, level):
    assert shaded(f"colour = {expression};", slopes=slopes) == [level] * 4


def test_the_level_of_a_cube_follows_from_the_change_on_its_face():
    assert shaded("colour = texture(t, p);", slopes=(1, 0), sampler="samplerCube") == [2] * 4
    along = "colour = textureGrad(t, p, p, vec3(0));"  # which stays at one texel
    assert shaded(along, sampler="samplerCube") == [0] * 4


def test_the_query_of_a_level():
    assert shaded("colour.xy = textureQueryLod(t, p.xy);", slopes=(4, 0))[:2] == [3, 5]
    assert shaded("colour.xy = textureQueryLod(t, p.xy);", slopes=(0, 0))[:2] == [None] * 2


def test_a_sparse_texture_is_resident():
    body = "colour.x = float(sparseTexelsResidentARB(sparseTextureLodARB(t, p.xy, 2, colour)));"
    assert shaded(body) == [1, 2, 2, 2]


def test_derivatives():
    body = "colour = vec4(dFdx(p.x), dFdyFine(p.y * 3), dFdyCoarse(p.x), fwidth(p.x - p.y));"
    assert shaded(body, slopes=(0.5, 0.25)) == [0.5, 0.75, 0, 0.75]


def test_a_derivative_needs_the_whole_quad():
    assert shaded("if (p.x == 0) colour = texture(t, p.xy);") == [None] * 4
    assert shaded("if (p.x > 0) discard; colour = dFdx(p.xxxx);") == [None] * 4
    assert shaded("if (p.z > 0) colour = texture(t, p.xy);") == [0] * 4


def test_a_built_in_has_no_slope():
    assert shaded("colour.x = dFdx(gl_ClipDistance[0] + gl_FragCoord.x);")[0] == 1


@pytest.mark.parametrize(
    ("declaration", "texel", "expected"),
    [
        ("rgba32f) uniform image2D", "vec4(0.1, -2, 3, 4)", [np.float32(0.1), -2, 3, 4]),
        ("rg16f) uniform image2D", "vec4(2049, 1, 3, 4)", [2048, 1, 0, 1]),
        ("rgba8) uniform image2D", "vec4(0.201, -2, 3, 1)", [np.float32(0.2), 0, 1, 1]),
        ("r8_snorm) uniform image2D", "vec4(-3)", [-1, 0, 0, 1]),
        ("r8i) uniform iimage2D", "ivec4(-128)", [-128, 0, 0, 1]),
        ("r8ui) uniform uimage2D", "uvec4(256)", [None] * 4),
    ],
)
def test_a_storage_image_keeps_what_its_format_does(declaration, texel, expected):
    source = f"""layout(binding = 0, {declaration} t;
        layout(binding = 1) buffer Out {{ vec4 result; }};
        void main() {{
            imageStore(t, ivec2(0), {texel});
            result = vec4(imageLoad(t, ivec2(0)));
        }}"""
    assert [*stored(evaluate(compiled(source, stage="comp"), {}), binding(1)).values()] == expected
