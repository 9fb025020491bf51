"""What the search finds in each stage, and what it must not call a difference."""

import pytest

from tests.prove.proofs import QUICK, proof, proof_of, shader
from tests.support import module, needs

pytestmark = needs("glslang")

GROUP = "layout(local_size_x = 4) in; shared int s[4]; ||| uint i = gl_LocalInvocationIndex;"
GEOMETRY = "layout(points) in; layout(points, max_vertices = 2) out; |||"
CONTROL = "layout(vertices = 2) out; |||"


@pytest.mark.parametrize(
    ("stage", "template", "old", "new", "result"),
    [
        ("vert", "gl_Position = vec4(gl_VertexIndex {} 2);", "+", "*", "gl_Position.x"),
        ("frag", "colour = texture(t, p.{});", "xy", "yx", "colour."),
        ("frag", "colour = {}(p);", "dFdx", "dFdy", "colour."),
        ("frag", "colour = vec4(int(gl_FragCoord.x) & {});", "7", "6", "colour."),
        ("frag", "if (k {} 3) discard; colour = p;", "<", "<=", "the fragment"),
        (
            "geom",
            GEOMETRY + "gl_Position = vec4(1); EmitVertex(); {}",
            "",
            "EmitVertex();",
            "effect 2",
        ),
        (
            "tesc",
            CONTROL + "gl_out[gl_InvocationID].gl_Position = gl_in[{}].gl_Position;",
            "0",
            "gl_InvocationID",
            "gl_out[1]",
        ),
        ("comp", GROUP + "s[i] = int(i); barrier(); b.v[i] = s[{}];", "i", "3u - i", "b.v[0]"),
        ("comp", GROUP + "{}(b.n, int(i));", "atomicAdd", "atomicOr", "b.n"),
        ("comp", "layout(constant_id = 4) const int N = 2; ||| b.n = N {} N;", "+", "*", "b.n"),
        ("comp", "b.n = a.v[{}];", "a.n & 7", "a.n", "the behaviour"),
        ("comp", "int x {}; if (a.n > 0) x = 1; b.n = x;", "= 5", "", "b.n"),
    ],
)
def test_a_difference_is_found_and_named(stage, template, old, new, result):
    found = proof_of(template.replace("{}", old), template.replace("{}", new), stage=stage)
    assert found.outcome == "differs"
    assert found.results[0].name.startswith(result)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (GROUP + "b.n = int(i);", GROUP + "b.n = int(3u - i);", "race"),
        (
            GROUP + "b.v[i] = atomicAdd(a.n, 1);",
            GROUP + "b.v[3u - i] = atomicAdd(a.n, 1);",
            "order",
        ),
        (
            "precise float r = a.x / a.y; b.x = r;",
            "precise float r = a.x * (1.0 / a.y); b.x = r;",
            "no difference",
        ),
        ("b.n = subgroupAdd(a.n);", "b.n = subgroupInclusiveAdd(a.n);", "no difference"),
        ("while (a.n == a.n) b.n = 1;", "while (a.n == a.n) b.n = 2;", "beyond the budget"),
        (
            "int t[1 << 24]; t[a.n] = 1; b.n = t[a.n];",
            "int t[1 << 24]; t[a.n] = 1; int u[1 << 24] = t; b.n = u[a.n];",
            "beyond the budget",
        ),
    ],
)
def test_a_doubt_is_no_difference(old, new, reason):
    found = proof_of(old, new, **QUICK)
    assert found.outcome == "undecided"
    assert reason in found.reason


@pytest.mark.parametrize(
    "body",
    [
        "%r = OpIAdd %uint %u1 %true\n%s = OpCompositeExtract %uint %r 3",
        "OpBranch %entry\n%next = OpLabel",
        "%r = OpFunctionCall %void %main",
        "%r = OpLoad %uint %u1",
    ],
)
def test_an_invalid_module_is_undecided(body):
    assert proof(module().encode(), module(body).encode(), **QUICK).outcome == "undecided"


def test_a_proof_is_the_same_every_time():
    old, new = (shader(f"b.u = a.u * {n}u == 77u ? 1u : 0u;") for n in (12345, 12347))
    assert proof(old, new) == proof(old, new)
    assert proof(old, new).outcome == "differs"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a.x + (a.y - a.x) * a.z", "mix(a.x, a.y, a.z)"),
        ("(a.x - a.y) * a.z", "a.x * a.z - a.y * a.z"),
    ],
)
def test_digits_that_only_large_inputs_lose_are_no_difference(old, new):
    found = proof_of(f"b.x = {old};", f"b.x = {new};")
    assert found.outcome == "undecided"
    assert found.reason.startswith("NEW is less precise on some kinds of input")


TABLES = """layout(binding = 3) uniform sampler2D images[40000];
layout(binding = 4) buffer C { float x; } buffers[40000];
layout(binding = 5) uniform D { float x; } uniforms[40000]; ||| """
LOOKUPS = ["textureLod(images[{}], vec2(0), 0.0).x", "buffers[{}].x", "uniforms[{}].x"]


@pytest.mark.parametrize(
    "value",
    [
        " + ".join(lookup.format("2000u + (a.u & 7u)") for lookup in LOOKUPS),
        *(lookup.format("39000u + (a.u & 7u)") for lookup in LOOKUPS[:2]),
        LOOKUPS[2].format(39000),
    ],
)
def test_a_late_descriptor_of_a_long_array_is_within_bounds(value):
    old, new = f"if (a.n > 0) b.x = {value};", f"float x = {value}; b.x = a.n > 0 ? x : b.x;"
    assert proof_of(TABLES + old, TABLES + new, prove_budget=0.02).outcome == "undecided"


@pytest.mark.parametrize("lookup", LOOKUPS)
def test_late_descriptors_are_told_apart(lookup):
    found = proof_of(*(f"{TABLES} b.x = {lookup.format(index)};" for index in (2000, 2001)))
    assert found.outcome == "differs" and found.results[0].name == "b.x"


def test_a_descriptor_beyond_its_array_is_a_difference():
    code = "layout(binding = 3) uniform sampler2D images[4]; ||| b.x = " + LOOKUPS[0] + ";"
    found = proof_of(code.format("a.u & 3u"), code.format("a.u"))
    assert found.outcome == "differs" and "undefined" in found.results[0].new


def with_image(format_, code):
    declared = f"layout(binding = 3, {format_})" if format_ else "layout(binding = 3) writeonly"
    return f"{declared} uniform image2D image; ||| const ivec2 at = ivec2(0); {code}"


@pytest.mark.parametrize("format_", ["rgba8", "rg16_snorm", "rgba16f"])
def test_a_texel_that_is_stored_back_is_no_difference(format_):
    old = "if (a.n > 0) imageStore(image, at, vec4(a.x));"
    new = "imageStore(image, at, a.n > 0 ? vec4(a.x) : imageLoad(image, at));"
    found = proof_of(with_image(format_, old), with_image(format_, new), prove_budget=0.05)
    assert found.outcome == "undecided" and found.reason.startswith("no difference")


@pytest.mark.parametrize("formats", [("rgba8", ""), ("", "rgba8"), ("r32f", "")])
def test_an_image_has_its_format_in_the_module_that_states_none(formats):
    old, new = (with_image(each, "imageStore(image, at, vec4(a.x));") for each in formats)
    assert proof_of(old, new, prove_budget=0.05).reason.startswith("no difference")
    assert proof_of(old, new.replace("a.x", "a.y")).outcome == "differs"
