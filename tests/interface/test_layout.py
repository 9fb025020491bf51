"""The members of blocks: offsets, strides, types, nesting and pointers."""

import pytest

from tests.interface.building import buffer, edited, said, shader, stripped, struct

LIGHTS = (
    struct("Light", "vec4 color 0", "float range 16")
    + """
%lights = OpTypeArray %Light %u2
OpDecorate %lights ArrayStride 32"""
)


def members(changes):
    prefix = "layout: uniform buffer ubo (set 0, binding 2): member "
    return [
        change.replace(prefix, "").replace(prefix.replace(" ubo", ""), "")
        for change in changes
        if "changed size" not in change and not change.startswith("feature")
    ]


def test_one_removed_member_is_a_removal_and_shifts():
    old = buffer("vec4 a 0", "vec4 b 16", "vec2 c 32", "vec4 d 48", "vec4 e 64")
    new = buffer("vec4 a 0", "vec2 c 16", "vec4 d 32", "vec4 e 48")
    shifts = [f"moved from offset {at} to {at - 16}" for at in (32, 48, 64)]
    for texts, names in (((old, new), "bcde"), ((stripped(old), stripped(new)), "1123")):
        phrases = ["removed (vec4, offset 16)", *shifts]
        assert members(said(*texts)) == [f"{n} {p}" for n, p in zip(names, phrases, strict=True)]


def test_many_equal_shifts_are_summed_up():
    old = buffer(*(f"float {name} {4 * n}" for n, name in enumerate("abcdefghij")))
    new = buffer(*(f"float {name} {4 * n}" for n, name in enumerate("zabcdefghij")))
    assert members(said(old, new)) == [
        "z added (float, offset 0)",
        "a moved from offset 0 to 4, and the next 9 are also 4 bytes later",
    ]


def test_swapped_members_of_one_type():
    body = "%sum = OpIAdd %uint %u1 %u2\nOpReturn"
    new = buffer("float b 0", "float a 4").replace("OpReturn", body)
    assert members(said(buffer("float a 0", "float b 4"), new)) == [
        "b moved from offset 4 to 0",
        "a moved from offset 0 to 4",
    ]


def test_members_named_by_their_index_do_not_cascade():
    old = buffer("int _m0 0", "vec2 _m1 8", "vec4 _m2 16")
    assert members(said(old, buffer("vec2 _m0 8", "vec4 _m1 16"))) == [
        "_m0 removed (int, offset 0)"
    ]


def test_renamed_or_reordered_members_at_the_same_offsets():
    assert said(buffer("float a 0", "int b 4"), buffer("int count 4", "float a 0")) == []


def test_matrices():
    text = buffer("mat4 m 0; ColMajor; MatrixStride 16")
    assert members(edited(text, "ColMajor", "RowMajor")) == ["m is now row-major"]
    assert members(edited(text, "Stride 16", "Stride 32")) == [
        "m changed matrix stride from 16 to 32"
    ]
    assert members(said(text, buffer("vec4 m 0"))) == ["m changed type from mat4 to vec4"]
    assert said(buffer("vec4 m 0"), buffer("vec4 m 0; RowMajor")) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Offset 16", "Offset 20", ["lights[].range moved from offset 16 to 20"]),
        ("Stride 32", "Stride 48", ["lights changed array stride from 32 to 48"]),
        ("%Light %u2", "%Light %u3", ["lights changed type from Light[2] to Light[3]"]),
        (
            "OpTypeArray %Light %u2",
            "OpTypeRuntimeArray %Light",
            ["lights changed type from Light[2] to Light[]"],
        ),
        (
            "%lights = OpTypeArray %Light %u2",
            "%two = OpConstant %int 2\n%lights = OpTypeArray %Light %two",
            [],
        ),
    ],
)
def test_nested(old, new, expected):
    assert members(edited(buffer("lights lights 0", before=LIGHTS), old, new)) == expected


def test_a_struct_that_no_interface_uses():
    assert edited(buffer("float a 0", before=LIGHTS), "Offset 16", "Offset 20") == []


def test_a_type_declared_twice():
    before = LIGHTS + "\n" + struct("Twin", "vec4 color 0", "float range 16")
    assert said(*(buffer("Light a 0", f"{t} b 32", before=before) for t in ("Light", "Twin"))) == []


def test_a_shared_struct_is_told_once():
    text = buffer("Light sun 0", "Light moon 32", before=LIGHTS)
    assert members(edited(text, "Offset 16", "Offset 20")) == [
        "sun.range moved from offset 16 to 20",
        "moon changed in the same way as member sun of uniform buffer ubo",
    ]


def test_a_wrapper_is_no_change():
    wrapped = buffer("Light inner 0", before=LIGHTS)
    assert said(buffer("vec4 color 0", "float range 16"), wrapped) == []
    assert members(said(wrapped, buffer("vec4 color 0", "float range 20"))) == [
        "range moved from offset 16 to 20"
    ]
    assert members(said(wrapped, buffer("int n 0", "Light inner 16", before=LIGHTS))) == [
        "n added (int, offset 0)",
        "inner moved from offset 0 to 16",
    ]


def test_a_linked_list():
    node = "\n".join(
        [
            "OpTypeForwardPointer %link PhysicalStorageBuffer",
            struct("Node", "link next 0", "float value 8"),
            "%link = OpTypePointer PhysicalStorageBuffer %Node",
        ]
    )
    assert members(edited(buffer("link head 0", before=node), "%link %float", "%link %int")) == [
        "head.value changed type from float to int"
    ]


def test_a_struct_reached_by_casting_an_address():
    pointer = LIGHTS + "\n%pointer = OpTypePointer PhysicalStorageBuffer %Light"
    text = shader(pointer, body="%light = OpConvertUToPtr %pointer %u1")
    assert edited(text, "Offset 16", "Offset 20") == [
        "layout: buffer reference Light changed size from 20 to 24 bytes",
        "layout: buffer reference Light: member range moved from offset 16 to 20",
    ]
    assert said(shader(pointer), text) == []
