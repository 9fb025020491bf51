"""Descriptors, push constants, specialization constants, payloads and linkage."""

import pytest

from tests.interface.building import (
    bound,
    buffer,
    edited,
    said,
    shader,
    stripped,
    struct,
    variable,
)

IMAGE = "%type = OpTypeImage %float "
DATA = struct("Data", "float a 0", "float b 4")
COUNT = """OpName %n "N"
OpDecorate %n SpecId 3
%n = OpSpecConstant %uint 4
%twice = OpSpecConstantOp %uint IMul %n %u2
%array = OpTypeArray %texture %twice"""


@pytest.mark.parametrize(
    ("type_", "noun", "spelling"),
    [
        ("%type = OpTypeSampledImage %texture", "combined image sampler", "sampler2D, "),
        ("%type = OpTypeSampler", "sampler", ""),
        (IMAGE + "Cube 0 1 0 1 Unknown", "sampled image", "textureCubeArray, "),
        (IMAGE + "3D 0 0 0 2 Rgba8", "storage image", "rgba8 image3D, "),
        (IMAGE + "Buffer 0 0 0 1 Unknown", "uniform texel buffer", "textureBuffer, "),
        (IMAGE + "Buffer 0 0 0 2 R32f", "storage texel buffer", "r32f imageBuffer, "),
        (IMAGE + "SubpassData 0 0 1 2 Unknown", "input attachment", "subpassInputMS, "),
        (
            "%type = OpTypeAccelerationStructureKHR",
            "acceleration structure",
            "accelerationStructureKHR, ",
        ),
        ("%type = OpTypeMatrix %vec3 2", "uniform", "mat2x3, "),
    ],
)
def test_each_kind_of_descriptor(type_, noun, spelling):
    index = ["InputAttachmentIndex 0"] * (noun == "input attachment")
    assert said(shader(), shader(type_, bound("x", "type", 1, *index))) == [
        f"descriptor: {noun} x added ({spelling}set 0, binding 1)"
    ]


def test_moves():
    text = buffer("float a 0")
    assert edited(text, "Binding 2", "Binding 3") == [
        "descriptor: uniform buffer ubo moved from binding 2 to 3 in set 0"
    ]
    assert edited(stripped(text), "DescriptorSet 0", "DescriptorSet 1") == [
        "descriptor: uniform buffer moved from set 0, binding 2 to set 1, binding 2"
    ]


def test_an_added_block_lists_its_members():
    assert said(shader(), buffer("mat4 view 0", "vec4 tint 64")) == [
        "descriptor: uniform buffer ubo added (set 0, binding 2), with mat4 view and vec4 tint"
    ]


def test_buffer_block_is_a_storage_buffer():
    uniform = buffer("float a 0")
    old_style = uniform.replace("%Block Block", "%Block BufferBlock")
    assert said(old_style, buffer("float a 0", storage="StorageBuffer")) == []
    assert said(uniform, old_style) == [
        "descriptor: uniform buffer ubo (set 0, binding 2) became a storage buffer"
    ]


def test_access_on_the_variable_or_on_every_member():
    def storage(*members):
        return buffer(*members, storage="StorageBuffer")

    plain = storage("float a 0", "float b 4")
    on_variable = shader(DATA, bound("ubo", "Data", 2, "NonWritable", storage="StorageBuffer"))
    on_all = storage("float a 0; NonWritable", "float b 4; NonWritable")
    assert said(on_variable, on_all) == []
    assert said(plain, on_all) == [
        "descriptor: storage buffer ubo (set 0, binding 2) is now read-only"
    ]
    assert said(storage("float a 0", "float b 4; NonReadable"), plain) == [
        "layout: storage buffer ubo (set 0, binding 2): member b is no longer write-only"
    ]
    assert said(buffer("float a 0"), buffer("float a 0; NonWritable")) == []


@pytest.mark.parametrize(
    ("array", "count"),
    [("OpTypeArray %texture %u3", "3"), ("OpTypeRuntimeArray %texture", "unbounded")],
)
def test_count(array, count):
    one = shader(bound("t", "texture", 0))
    assert said(one, shader(f"%array = {array}", bound("t", "array", 0))) == [
        f"descriptor: sampled image t (set 0, binding 0) changed count from 1 to {count}"
    ]
    assert said(one, shader("%array = OpTypeArray %texture %u1", bound("t", "array", 0))) == []


def test_images():
    text = shader(IMAGE + "2D 0 0 0 2 Rgba8", bound("t", "type", 0, "InputAttachmentIndex 1"))
    prefix = "descriptor: storage image t (set 0, binding 0) changed "
    assert edited(text, "Rgba8", "R32f") == [prefix + "type from rgba8 image2D to r32f image2D"]
    assert edited(text, "Index 1", "Index 2") == [prefix + "input attachment index from 1 to 2"]
    assert edited(text, "2D 0 0 0 2", "2D 2 0 0 2") == []


def test_a_decoration_group_is_its_decorations():
    group = "OpDecorate %g Binding 1\n%g = OpDecorationGroup\nOpGroupDecorate %g %t"
    grouped = shader(group, variable("t", "UniformConstant", "texture", "DescriptorSet 0"))
    assert said(shader(bound("t", "texture", 1)), grouped) == []
    assert edited(grouped, "Binding 1", "Binding 2") == [
        "descriptor: sampled image t moved from binding 1 to 2 in set 0"
    ]


@pytest.mark.parametrize("decoration", ["RelaxedPrecision", "Restrict", "Coherent"])
def test_promises_to_the_compiler(decoration):
    assert (
        said(shader(bound("t", "texture", 0)), shader(bound("t", "texture", 0, decoration))) == []
    )


@pytest.mark.parametrize("storage", ["Private", "Workgroup"])
def test_the_shaders_own_variables(storage):
    assert edited(shader(DATA, variable("v", storage, "Data")), "%float %float", "%int %int") == []


@pytest.mark.parametrize(
    ("storage", "kind", "noun", "member_kind"),
    [
        ("PushConstant", "push-constant", "push constant block", "layout"),
        ("ShaderRecordBufferKHR", "shader-record", "shader record", "layout"),
        ("IncomingRayPayloadKHR", "payload", "incoming ray payload", "payload"),
        ("TaskPayloadWorkgroupEXT", "payload", "task payload", "payload"),
    ],
)
def test_blocks_without_a_binding(storage, kind, noun, member_kind):
    text = shader(DATA, variable("v", storage, "Data"))
    assert said(text, shader()) == [f"{kind}: {noun} v removed"]
    assert edited(text, "%float %float", "%float %int") == [
        f"{member_kind}: {noun} v: member b changed type from float to int"
    ]


def test_a_push_constant_has_no_set():
    text = shader(DATA, variable("v", "PushConstant", "Data", "DescriptorSet 0"))
    assert edited(text, "OpDecorate %v DescriptorSet 0", "") == []


def test_a_payload_has_no_location_or_offsets():
    text = shader(DATA, variable("v", "RayPayloadKHR", "Data", "Location 0"))
    assert edited(text, "Location 0", "Location 1") == edited(text, "Offset 4", "Offset 8") == []


def test_specialization_constants_do_not_cascade_into_what_they_size():
    text = shader(COUNT, bound("t", "array", 0))
    prefix = "specialization-constant: specialization constant N "
    assert edited(text, "%uint 4", "%uint 8") == [prefix + "(id 3) changed default from 4 to 8"]
    assert edited(text, "SpecId 3", "SpecId 5") == [prefix + "moved from id 3 to 5"]
    assert edited(text, "%n %u2", "%n %u3") == [
        "descriptor: sampled image t (set 0, binding 0) changed count from (N * 2) to (N * 3)"
    ]


@pytest.mark.parametrize(
    ("constant", "facts"),
    [
        ("OpSpecConstant %float 0.1", "float, id 1, default 0.1"),
        ("OpSpecConstant %float 3.40282347e+38", "float, id 1, default 3.4028235e+38"),
        ("OpSpecConstantTrue %bool", "bool, id 1, default true"),
    ],
)
def test_an_added_specialization_constant(constant, facts):
    assert said(shader(), shader(f"OpDecorate %c SpecId 1\n%c = {constant}")) == [
        f"specialization-constant: specialization constant added ({facts})"
    ]


def test_linkage():
    text = shader(
        'OpDecorate %f LinkageAttributes "scale" Export\n%type = OpTypeFunction %void %float',
        functions="%f = OpFunction %void None %type\nOpFunctionEnd",
    )
    assert edited(text, "%void %float", "%void %vec2") == [
        "linkage: exported function scale changed type from void(float) to void(vec2)"
    ]
    assert edited(text, '"scale"', '"grow"') == [
        "linkage: exported function scale removed (void(float))",
        "linkage: exported function grow added (void(float))",
    ]
