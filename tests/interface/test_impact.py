"""What breaks, whom it affects, and the facts, on shaders that glslang compiles."""

import pytest

import spvdiff
from spvdiff import InterfaceFacts
from tests.interface.building import bound, buffer, heap_shader, shader, variable
from tests.support import compiled, diff_text, needs

pytestmark = needs("glslang")

COLOR = "layout(location = 0) out vec4 color;\n"
TEXTURES = (
    COLOR + "layout(binding = 0) uniform sampler2D a; layout(binding = 1) uniform sampler2D b;"
)


def changes(stage, old, new):
    return spvdiff.diff(compiled(old, stage=stage), compiled(new, stage=stage)).interface


def told(stage, old, new):
    return [f"{c.impact} {c.affects}: {c.message}" for c in changes(stage, old, new)]


def impacts(stage, old, new):
    return {(change.impact, change.affects) for change in changes(stage, old, new)}


def uniforms(members, read, structs=""):
    block = f"layout(binding = 0) uniform U {{ {members} }} u;"
    return f"{COLOR}{structs}\n{block} void main() {{ color = vec4({read}); }}"


def test_a_declared_descriptor_starts_and_stops_being_used():
    one = TEXTURES + "void main() { color = texture(a, vec2(0)); }"
    both = one.replace("); }", ") + texture(b, vec2(0)); }")
    subject = "combined image sampler b (set 0, binding 1)"
    assert told("frag", one, both) == [
        f"breaking application: {subject} is now used; it must now be bound"
    ]
    assert told("frag", both, one) == [f"compatible application: {subject} is no longer used"]


def test_only_a_used_descriptor_breaks_by_moving():
    old = TEXTURES + "void main() { color = texture(a, vec2(0)); }"
    for binding, impact in (("binding = 0", "breaking"), ("binding = 1", "compatible")):
        assert impacts("frag", old, old.replace(binding, "binding = 5")) == {
            (impact, "application")
        }


def test_vulkan_counts_a_listed_descriptor_as_used():
    (change,) = diff_text(shader(), shader(bound("t", "texture", 0), interface="%t")).interface
    assert change.impact == "breaking"


def test_a_push_constant_block_grows_and_shrinks():
    old = COLOR + "layout(push_constant) uniform P { mat4 a; } p; void main() { color = p.a[0]; }"
    new = old.replace("a; }", "a; vec2 b; }")
    size, member = changes("frag", old, new)
    assert size.message == (
        "push constant block p changed size from 64 to 72 bytes; the push constant range must grow"
    )
    assert (size.impact, size.old.size, size.new.size) == ("breaking", 64, 72)
    assert member.old is None
    assert member.new == InterfaceFacts(name="p", member="b", offset=64, size=8, type="vec2")
    assert impacts("frag", new, old) == {("compatible", "application")}


def test_each_member_of_a_long_shift_has_its_facts():
    members = " ".join(f"float m{name};" for name in "abcdefghij")
    found = changes("frag", uniforms(members, "u.ma"), uniforms("float z; " + members, "u.ma"))
    moves = [(c.old.offset, c.new.offset) for c in found if c.old and c.old.member]
    assert moves == [(offset, offset + 4) for offset in range(0, 40, 4)]


@pytest.mark.parametrize(
    ("stage", "declaration", "added", "removed", "affects"),
    [
        ("vert", "in vec2 v;", "breaking", "compatible", "application"),
        ("frag", "in vec2 v;", "breaking", "compatible", "stage"),
        ("vert", "out vec2 v;", "compatible", "breaking", "stage"),
        ("frag", "out vec2 v;", "breaking", "breaking", "application"),
    ],
)
def test_inputs_and_outputs(stage, declaration, added, removed, affects):
    old, new = "void main() {}", f"layout(location = 1) {declaration} void main() {{}}"
    assert impacts(stage, old, new) == {(added, affects)}
    assert impacts(stage, new, old) == {(removed, affects)}


@pytest.mark.parametrize(
    ("less", "more"),
    [
        (shader(), shader(head="OpCapability Int64")),
        (shader(), shader(head='OpExtension "SPV_KHR_ray_query"')),
        (shader(), shader().replace("GLSL450", "Vulkan")),
        ("; SPIR-V\n; Version: 1.9\n" + shader(), "; SPIR-V\n; Version: 1.10\n" + shader()),
    ],
)
def test_asking_more_of_the_device_breaks_and_asking_less_does_not(less, more):
    for old, new, impact in ((less, more, "breaking"), (more, less, "compatible")):
        (change,) = diff_text(old, new).interface
        assert (change.impact, change.affects) == (impact, "device")


@pytest.mark.parametrize(
    ("length", "impact"), [(8, "compatible"), (1024, "compatible"), (1025, "breaking")]
)
def test_workgroup_memory(length, impact):
    old = "shared vec3 s[16]; shared float unused[9]; void main() { s[0] = vec3(1); }"
    (change,) = changes("comp", old, old.replace("[16]", f"[{length}]"))
    assert (change.kind, change.impact, change.affects) == ("workgroup-memory", impact, "device")
    assert (change.old.size, change.new.size) == (256, 16 * length)


@pytest.mark.parametrize(("length", "impact"), [(1022, "compatible"), (1023, "breaking")])
def test_padding_counts_against_workgroup_memory(length, impact):
    old = "shared vec4 s[16]; shared float a, b; void main() { s[0] = vec4(a + b); }"
    (change,) = changes("comp", old, old.replace("[16]", f"[{length}]"))
    assert (change.new.size, change.impact) == (16 * length + 8, impact)


def test_a_sampler_becomes_a_comparison_sampler_inside_a_helper():
    old = f"""{COLOR}layout(binding = 0) uniform texture2D t; layout(binding = 1) uniform sampler s;
    float look(sampler with) {{ return texture(sampler2D(t, with), vec2(0)).x; }}
    void main() {{ color = vec4(look(s)); }}"""
    new = old.replace("sampler2D(t, with), vec2(0)).x", "sampler2DShadow(t, with), vec3(0))")
    assert (
        "breaking application: sampler s (set 0, binding 1) is now used for depth comparison; "
        "the sampler must now compare"
    ) in told("frag", old, new)


def test_an_image_and_a_sampler_at_one_binding_are_a_combined_one():
    main = " void main() { color = texture(@, vec2(0)); }"
    combined = COLOR + "layout(binding = 0) uniform sampler2D s;" + main.replace("@", "s")
    split = "layout(binding = 0) uniform texture2D t; layout(binding = 0) uniform sampler s;"
    split = COLOR + split + main.replace("@", "sampler2D(t, s)")
    assert told("frag", combined, split) == told("frag", split, combined) == []
    apart = split.replace("0) uniform sampler", "1) uniform sampler")
    assert ("breaking", "application") in impacts("frag", combined, apart)


PLAIN = uniforms("mat4 proj; vec3 eye; float fog;", "u.fog")


@pytest.mark.parametrize(
    ("members", "read", "structs"),
    [
        ("M proj; vec3 eye; float fog;", "u.fog", "struct M { vec4 data[4]; };"),
        ("M proj; vec3 eye; float fog;", "u.fog", "struct M { vec4 a, b, c, d; };"),
        ("vec4 p0, p1, p2, p3; vec3 eye; float fog;", "u.fog", ""),
        ("S all;", "u.all.fog", "struct S { mat4 proj; vec3 eye; float fog; };"),
        ("mat4 proj; S rest;", "u.rest.fog", "struct S { vec3 eye; float fog; };"),
        ("W w;", "u.w.s.f", "struct M { vec4 d[4]; }; struct S { M m; vec3 e; float f; };"
         " struct W { S s; };"),
    ],
)  # fmt: skip
def test_the_same_bytes_declared_another_way(members, read, structs):
    other = uniforms(members, read, structs)
    assert told("frag", PLAIN, other) == told("frag", other, PLAIN) == []
    slipped = other.replace("vec3 e", "ivec3 e")
    assert impacts("frag", PLAIN, slipped) >= {("breaking", "application")}


def test_a_wrapper_hides_no_change_of_stride():
    old = uniforms("L lights[3];", "u.lights[1].a", "struct L { vec4 a; };")
    structs = "struct L { vec4 a; vec4 b; }; struct Array { L data[3]; };"
    _, stride, added = changes(
        "frag", old, uniforms("Array lights;", "u.lights.data[1].a", structs)
    )
    assert (stride.old.stride, stride.new.stride, stride.impact) == (16, 32, "breaking")
    assert (added.old, added.new.member) == (None, "lights[].b")


def test_columns_at_another_stride_are_not_the_matrix():
    columns = "%columns = OpTypeArray %vec2 %u2\nOpDecorate %columns ArrayStride 16"
    old = buffer("mat2 m 0; MatrixStride 8", before="%mat2 = OpTypeMatrix %vec2 2")
    change = diff_text(old, buffer("columns m 0", before=columns)).interface[-1]
    assert "m changed matrix stride from 8 to 16" in change.message


@pytest.mark.parametrize(
    ("old", "new", "impact", "said"),
    [
        ("u.m * v", "v * u.m", "compatible", "its uses are transposed too"),
        ("u.m * u.m * v", "v * u.m * u.m", "compatible", "its uses are transposed too"),
        ("u.m * v", "transpose(u.m) * v", "compatible", "its uses are transposed too"),
        ("mat3(u.m) * v.xyz, 1", "v.xyz * mat3(u.m), 1", "compatible", "uses are transposed"),
        ("apply(u.m)", "apply(transpose(u.m))", "compatible", "its uses are transposed too"),
        ("u.m * v + u.m[3]", "v * u.m + u.m[3]", "breaking", "check its other uses"),
        ("u.m * v", "u.m * v", "breaking", "the data must be transposed"),
        ("v", "v", "compatible", "it is not used"),
    ],
)
def test_row_major(old, new, impact, said):
    helper = "layout(location = 0) in vec4 v; vec4 apply(mat4 m) { return m * v; }"
    before = uniforms("mat4 m; float k;", f"{old}) * (u.k", helper)
    after = uniforms("layout(row_major) mat4 m; float k;", f"{new}) * (u.k", helper)
    (change,) = changes("frag", before, after)
    assert change.impact == impact
    assert "m is now row-major; " in change.message and said in change.message


def test_a_buffer_reached_through_a_descriptor_heap():
    old = heap_shader("uint count 0")
    stats, moved = "storage buffer Stats", "moved from offset 0 to 8"
    for before, after, said in (
        ("Offset 0", "Offset 8", f"{stats} (resource heap offset 32): member count {moved}"),
        ("Stride 32", "Stride 64", f"{stats} moved from resource heap offset 32 to 64"),
    ):
        change = diff_text(old, old.replace(before, after)).interface[-1]
        assert (change.impact, change.message) == ("breaking", said)


REFERENCE = """#extension GL_EXT_buffer_reference2 : require
layout(buffer_reference, buffer_reference_align = 16) buffer R { vec4 pos; vec4 vel; float age; };
layout(push_constant) uniform P { R r; int i; };
void main() { r[i].pos = vec4(1); }"""


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("float age;", "", "buffer reference R changed stride from 48 to 32 bytes"),
        ("align = 16", "align = 64", "buffer reference R changed stride from 48 to 64 bytes"),
    ],
)
def test_the_stride_of_an_indexed_buffer_reference(old, new, said):
    assert f"breaking application: {said}" in told("comp", REFERENCE, REFERENCE.replace(old, new))


def test_a_buffer_reference_may_shrink_if_no_stride_changes():
    plain, padded = REFERENCE.replace("r[i]", "r"), REFERENCE.replace("age;", "age, mass;")
    for old, new in ((plain, plain.replace("float age;", "")), (padded, REFERENCE)):
        assert impacts("comp", old, new) == {("compatible", "application")}


@pytest.mark.parametrize(
    "added",
    ["xfb_offset = 16) out vec2 b;", "xfb_buffer = 0) out B { layout(xfb_offset = 16) vec2 b; };"],
)
def test_an_output_that_transform_feedback_newly_captures(added):
    old = "layout(location = 0, xfb_offset = 0, xfb_stride = 32) out vec4 a; void main() {}"
    (change,) = changes("vert", old, f"layout(location = 1, {added}" + old)
    assert (change.impact, change.affects) == ("breaking", "application")
    assert change.message.endswith("transform feedback captures it")


def test_fewer_clip_distances_may_be_read_but_not_written():
    written = "out float gl_ClipDistance[2]; void main() { gl_ClipDistance[0] = 1; }"
    assert impacts("vert", written, written.replace("[2]", "[1]")) == {("breaking", "stage")}
    read = "in float gl_ClipDistance[2]; void main() { float d = gl_ClipDistance[0]; }"
    assert impacts("frag", read, read.replace("[2]", "[1]")) == {("compatible", "stage")}


@pytest.mark.parametrize(
    ("stage", "type_", "impact"),
    [
        ("vert", "vec2", "compatible"),
        ("vert", "float", "compatible"),
        ("vert", "vec4", "breaking"),
        ("vert", "ivec2", "breaking"),
        ("frag", "vec2", "breaking"),
    ],
)
def test_only_a_vertex_attribute_may_be_read_with_fewer_components(stage, type_, impact):
    old = "layout(location = 0) in vec3 v; void main() {}"
    assert [c.impact for c in changes(stage, old, old.replace("vec3", type_))] == [impact]


def test_members_that_stay_in_place_inside_a_new_array():
    old = uniforms("vec4 pos0; vec3 tint0; vec4 pos1; vec3 tint1;", "u.pos1")
    light = "struct L { vec4 pos; vec3 tint; };"
    assert not [
        c
        for c in changes("frag", old, uniforms("L lights[2];", "u.lights[1].pos", light))
        if c.old.member
    ]
    more = changes("frag", old, uniforms("L lights[3];", "u.lights[1].pos", light))
    assert [(c.old and c.old.member, c.new.member, c.new.offset) for c in more[1:]] == [
        (None, "lights[2...]", 64)
    ]


def test_the_members_of_a_block_between_stages_trade_places():
    old = "layout(location = 0) out B { vec3 a; vec3 b; } v; void main() { v.a = vec3(1); }"
    assert told("vert", old, old.replace("vec3 a; vec3 b;", "vec3 b; vec3 a;")) == [
        "breaking stage: output v (location 0): member b moved from position 1 to 0",
        "breaking stage: output v (location 0): member a moved from position 0 to 1",
    ]


@pytest.mark.parametrize(
    ("storage", "impact"),
    [
        ("RayPayloadKHR", "compatible"),
        ("CallableDataKHR", "compatible"),
        ("IncomingRayPayloadKHR", "breaking"),
        ("IncomingCallableDataKHR", "breaking"),
        ("HitAttributeKHR", "breaking"),
        ("HitObjectAttributeNV", "breaking"),
    ],
)
def test_only_an_outgoing_payload_may_be_removed(storage, impact):
    (change,) = diff_text(shader(variable("p", storage, "vec4")), shader()).interface
    assert change.impact == impact


@pytest.mark.parametrize(
    ("head", "impact"), [("", "compatible"), ("OpCapability Kernel", "breaking")]
)
def test_only_opencl_refuses_a_value_for_a_removed_specialization_constant(head, impact):
    old = shader("OpDecorate %n SpecId 3\n%n = OpSpecConstant %uint 4", head=head)
    (change,) = diff_text(old, shader(head=head)).interface
    assert (change.kind, change.impact) == ("specialization-constant", impact)


@pytest.mark.parametrize(
    "mode",
    [
        *("DepthGreater", "DepthLess", "DepthUnchanged", "ContractionOff"),
        *("LocalSizeHint 8 1 1", "VecTypeHint 5"),
    ],
)
def test_a_mode_for_the_compiler_may_come_and_go(mode):
    stated = shader().replace("OpExecutionMode", f"OpExecutionMode %main {mode}\nOpExecutionMode")
    for old, new in ((shader(), stated), (stated, shader())):
        assert [c.impact for c in diff_text(old, new).interface] == ["compatible"]
