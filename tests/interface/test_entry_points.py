"""Entry points, execution modes, workgroup sizes, and who uses what."""

import pytest

from tests.interface.building import bound, edited, said, shader, variable
from tests.support import diff_text

BASE = shader()
SIZE = "OpExecutionMode %main LocalSize 1 1 1"
BUILT_IN_SIZE = """OpDecorate %size BuiltIn WorkgroupSize
%size = OpConstantComposite %uvec3 %u1 %u1 %u1"""


def with_second(*pieces, uses="", interface="", **parts):
    function = f"%other = OpFunction %void None %fn\n%l = OpLabel\n{uses}\nOpReturn\nOpFunctionEnd"
    text = shader(*pieces, functions=function, interface=interface, **parts)
    return text.replace(SIZE, f'OpEntryPoint Fragment %other "other" {interface}\n{SIZE}')


def test_a_renamed_entry_point():
    assert edited(BASE, '"main"', '"run"') == [
        "entry-point: compute entry point main renamed to run"
    ]


def test_an_added_entry_point_does_not_list_its_inputs():
    uv = variable("uv", "Input", "vec2", "Location 0")
    old, new = shader(uv, interface="%uv"), with_second(uv, interface="%uv")
    assert said(old, new) == ["entry-point: fragment entry point other added"]
    assert said(new, old) == ["entry-point: fragment entry point other removed"]


def test_execution_modes():
    old = BASE.replace(SIZE, "OpExecutionMode %main Xfb\nOpExecutionMode %main Invocations 2")
    new = old.replace("Xfb", "DenormPreserve 16").replace("Invocations 2", "Invocations 4")
    prefix = "execution-mode: compute entry point main: execution mode "
    assert said(old, new) == [
        prefix + "Invocations changed from 2 to 4",
        prefix + "Xfb removed",
        prefix + "DenormPreserve 16 added",
    ]


@pytest.mark.parametrize(
    "new",
    [
        BASE.replace("LocalSize 1", "LocalSize 2"),
        shader(BUILT_IN_SIZE.replace("%uvec3 %u1", "%uvec3 %u2")),
    ],
)
def test_workgroup_size(new):
    assert said(BASE, new) == [
        "workgroup-size: compute entry point main: workgroup size changed from 1 1 1 to 2 1 1"
    ]


def test_the_same_workgroup_size_said_another_way():
    assert said(BASE, shader(BUILT_IN_SIZE).replace("LocalSize 1", "LocalSize 64")) == []


def test_a_workgroup_size_by_ids_needs_a_feature():
    by_ids = BASE.replace(SIZE, "OpExecutionModeId %main LocalSizeId %u1 %u1 %u1")
    assert said(BASE, by_ids) == [
        "feature: the device must now support maintenance4, for LocalSizeId"
    ]
    assert edited(by_ids, "LocalSizeId %u1", "LocalSizeId %u2") == [
        "workgroup-size: compute entry point main: workgroup size changed from 1 1 1 to 2 1 1"
    ]


def test_a_shared_input_is_told_once():
    text = with_second(variable("uv", "Input", "vec2", "Location 0"), interface="%uv")
    assert edited(text, "Location 0", "Location 1") == [
        "input: compute entry point main and fragment entry point other: "
        "input uv moved from location 0 to 1"
    ]


def test_another_entry_point_starts_to_use_a_descriptor():
    image, load = bound("image", "texture", 1), "%x = OpLoad %texture %image"
    old = with_second(image, uses=load)
    new = with_second(image, uses=load, body="%call = OpFunctionCall %void %other")
    assert said(old, new) == [
        "descriptor: sampled image image (set 0, binding 1) is now used by compute entry point main"
    ]


def test_each_entry_point_gets_its_own_declaration_of_a_descriptor():
    image, twin = bound("image", "texture", 1), bound("twin", "texture", 1)
    body = "%y = OpLoad %texture %image"
    old = with_second(image, body=body, uses="%x = OpLoad %texture %image")
    assert said(old, with_second(image, twin, body=body, uses="%x = OpLoad %texture %twin")) == []


def test_listing_a_descriptor_as_spir_v_1_4_does():
    image = bound("image", "texture", 1)
    assert said(shader(image), shader(image, interface="%image")) == []


@pytest.mark.parametrize(("value", "outcome"), [("u1", "same"), ("u2", "differs")])
def test_a_proof_pairs_the_only_entry_points_of_a_stage(value, outcome):
    data = "OpDecorate %Data Block\nOpMemberDecorate %Data 0 Offset 0\n%Data = OpTypeStruct %uint"
    old = shader(
        data,
        variable("data", "StorageBuffer", "Data", "DescriptorSet 0", "Binding 0"),
        'OpName %main "first"\nOpName %other "second"\n%to = OpTypePointer StorageBuffer %uint',
        body="%p = OpAccessChain %to %data %u0\nOpStore %p %u1",
        functions="%other = OpFunction %void None %fn\n%start = OpLabel\n"
        f"%q = OpAccessChain %to %data %u0\nOpStore %q %{value}\nOpReturn\nOpFunctionEnd",
    )
    new = old.replace('%main "main"', '%other "other"').replace("Mode %main", "Mode %other")
    assert diff_text(old, new, prove=True).proof.outcome == outcome
