"""Inputs, outputs, built-ins and kernel parameters."""

import pytest

from tests.interface.building import edited, said, shader, struct, variable
from tests.support import diff_text

WRITE = """%p = OpAccessChain %any %v %u0"""
POINTER = "%any = OpTypePointer Output %vec4"


def stage(storage, type_, *decorations, before="", body="", model="GLCompute"):
    text = shader(before, variable("v", storage, type_, *decorations), interface="%v", body=body)
    return text.replace("GLCompute", model)


def test_inputs_and_outputs():
    text = stage("Input", "vec2", "Location 1")
    assert said(shader(), text) == ["input: input v added (vec2, location 1)"]
    assert said(text, stage("Input", "vec3", "Location 2")) == [
        "input: input v moved from location 1 to 2",
        "input: input v (location 2) changed type from vec2 to vec3",
    ]
    assert said(
        stage("Output", "vec2", "Location 1"), stage("Output", "vec2", "Location 1", "Component 2")
    ) == ["output: output v moved from location 1 to location 1, component 2"]


@pytest.mark.parametrize("decoration", ["Component 0", "Index 0", "RelaxedPrecision"])
def test_decorations_that_say_nothing(decoration):
    old = stage("Output", "vec2", "Location 1")
    assert said(old, stage("Output", "vec2", "Location 1", decoration)) == []


def test_an_unknown_decoration_counts():
    old = stage("Output", "vec2", "Location 1")
    assert said(old, stage("Output", "vec2", "Location 1", "!99999")) == [
        "output: output v (location 1) is now decorated !99999"
    ]


def test_an_input_that_no_entry_point_lists_counts_only_if_used():
    unused = shader(variable("v", "Input", "vec2", "Location 1"))
    assert said(unused, shader()) == []
    used = shader(variable("v", "Input", "vec2", "Location 1"), body="%x = OpLoad %vec2 %v")
    assert said(used, shader()) == ["input: input v removed (vec2, location 1)"]


def test_built_ins():
    text = stage("Input", "int", "BuiltIn SampleId")
    assert said(text, stage("Input", "uint", "BuiltIn SampleId", "Flat")) == []
    assert edited(text, "SampleId", "FrontFacing") == []
    assert edited(text, "SampleId", "Layer") == ["input: built-in input Layer added"]


@pytest.mark.parametrize(
    ("model", "storage", "expected"),
    [
        ("Fragment", "Input", ["input: input v (location 1) is now flat"]),
        ("Vertex", "Output", []),
    ],
)
def test_only_a_fragment_input_says_how_to_interpolate(model, storage, expected):
    old, new = (stage(storage, "vec2", "Location 1", *d, model=model) for d in ([], ["Flat"]))
    assert said(old, new) == expected


@pytest.mark.parametrize(
    ("model", "storage", "decorations", "counts"),
    [
        ("TessellationControl", "Input", [], False),
        ("TessellationEvaluation", "Input", [], False),
        ("TessellationEvaluation", "Input", ["Patch"], True),
        ("Geometry", "Output", [], True),
        ("MeshEXT", "Output", [], False),
        ("Fragment", "Input", ["PerVertexKHR"], False),
        ("Fragment", "Input", [], True),
    ],
)
def test_the_outer_length_of_a_per_vertex_array(model, storage, decorations, counts):
    array = "%a = OpTypeArray %vec2 %u2"
    text = stage(storage, "a", "Location 0", *decorations, before=array, model=model)
    assert bool(edited(text, "%vec2 %u2", "%vec2 %u3")) == counts
    assert edited(text, "%vec2 %u2", "%vec3 %u2")


def test_the_number_of_clip_distances():
    text = stage("Output", "a", "BuiltIn ClipDistance", before="%a = OpTypeArray %float %u2")
    assert edited(text, "%float %u2", "%float %u3") == [
        "output: built-in output ClipDistance changed count from 2 to 3"
    ]


def test_gl_per_vertex_is_the_members_that_are_used():
    block = struct("PerVertex", "vec4 p; BuiltIn Position", "float s; BuiltIn PointSize")
    text = stage("Output", "PerVertex", before=f"{block}\n{POINTER}", body=WRITE)
    assert said(text, stage("Output", "vec4", "BuiltIn Position")) == []
    assert edited(text, WRITE, f"{WRITE}\n%q = OpAccessChain %any %v %u1") == [
        "output: built-in output PointSize added"
    ]


def test_locations_and_interpolation_on_a_block_or_on_its_members():
    def block(*members, decorations=()):
        return stage("Output", "B", *decorations, before=struct("B", *members))

    whole = block("mat4 m", "vec2 uv", decorations=["Location 1", "Flat"])
    assert said(whole, block("mat4 m; Location 1; Flat", "vec2 uv; Location 5; Flat")) == []
    assert said(whole, block("mat4 m; Location 1; Flat", "vec2 uv; Location 6; Flat")) == [
        "output: output v (location 1): member uv moved from location 5 to 6"
    ]


def test_strides_mean_nothing_in_an_input():
    text = stage(
        "Input",
        "a",
        "Location 0",
        before="%a = OpTypeArray %float %u2\nOpDecorate %a ArrayStride 4",
    )
    assert edited(text, "OpDecorate %a ArrayStride 4", "") == []


def test_kernel_parameters():
    text = shader('OpName %out "out"\n%ptr = OpTypePointer CrossWorkgroup %float')
    text = text.replace("GLCompute", "Kernel")
    text = text.replace("%entry =", "%out = OpFunctionParameter %ptr\n%entry =")
    assert edited(text, "%out =", "%n = OpFunctionParameter %uint\n%out =") == [
        "kernel-parameter: kernel parameter added (uint, position 0)",
        "kernel-parameter: kernel parameter out moved from position 0 to 1",
    ]
    assert edited(text, "CrossWorkgroup", "Workgroup") == [
        "kernel-parameter: kernel parameter out (position 0) changed type "
        "from global float* to local float*"
    ]
    assert edited(text, 'OpName %out "out"', "OpDecorate %out FuncParamAttr NoAlias") == []


def test_depth_replacing_may_come_and_go_only_with_the_depth_output():
    def impacts(old, new):
        return [c.impact for c in diff_text(old, new).interface if c.kind == "execution-mode"]

    def replacing(text):
        mode = "OpExecutionMode %main DepthReplacing\n"
        return text.replace("OpExecutionMode", mode + "OpExecutionMode", 1)

    depth = stage("Output", "float", "BuiltIn FragDepth", model="Fragment")
    colour = stage("Output", "float", "Location 0", model="Fragment")
    assert impacts(replacing(depth), depth) == ["breaking"]
    assert impacts(depth, replacing(depth)) == ["compatible"]
    assert impacts(replacing(colour), colour) == ["compatible"]
    assert impacts(colour, replacing(colour)) == ["breaking"]
