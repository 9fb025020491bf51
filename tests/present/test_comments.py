"""Names and comments that say what operands are."""

import json

import spvdiff
from tests.support import TESTDATA, changes, commented, diff_binaries, diff_text, module, run

MEMBER = [TESTDATA / "edits" / "member" / f"{side}.spv" for side in ("old", "new")]
IMAGE = """%image = OpTypeImage %float 2D 0 0 0 1 Unknown
    %p = OpTypePointer UniformConstant %image
    %100 = OpVariable %p UniformConstant"""


def chain_lines(diff):
    return [line for line in commented(diff) if "OpAccessChain" in line]


def test_a_changed_line_says_what_it_indexes():
    assert chain_lines(spvdiff.diff(*MEMBER)) == [
        "+%59 = OpAccessChain %_ptr_Uniform_v4float %camera %int_1 ; camera.tint"
    ]


def test_raw_ids_have_comments_only_when_asked_and_then_with_names():
    assert chain_lines(spvdiff.diff(*MEMBER, raw_id=True)) == ["+%59 = OpAccessChain %58 %23 %37"]
    (line,) = chain_lines(spvdiff.diff(*MEMBER, raw_id=True, comment=True))
    assert line.endswith("; camera.tint; %58 = _ptr_Uniform_v4float; %23 = camera; %37 = int_1")
    assert "; camera.tint; " in run(*MEMBER, "--raw-id", "--comment").stdout


def test_json_keeps_the_comment_out_of_the_text():
    hunks = json.loads(run(*MEMBER, "--format", "json").stdout)["hunks"]
    (line,) = (x for hunk in hunks for x in hunk["lines"] if x["comment"] == "camera.tint")
    assert ";" not in line["text"]


def test_a_variable_without_a_name_is_told_by_its_place():
    place = "OpDecorate %100 DescriptorSet 1\nOpDecorate %100 Binding 2"
    old, new = (
        module(body, annotations=place, declarations=IMAGE)
        for body in ("", "%101 = OpLoad %image %100")
    )
    assert commented(diff_text(old, new))[0].endswith("%100 ; set 1, binding 2")


def test_ids_keep_the_names_that_assembly_gave_them():
    old, new = (
        module(f"%twice = OpIAdd %uint %u1 %u1\n%result = OpNot %uint {x}")
        for x in ("%twice", "%u1")
    )
    assert changes(diff_text(old, new)) == [
        "-%result = OpNot %uint %twice",
        "+%result = OpNot %uint %u1",
    ]


def test_a_name_that_means_two_things_is_told_apart():
    old, new = (
        module("%x = OpNot %uint %c", declarations=f"%c = OpConstant %uint {n}") for n in (7, 8)
    )
    assert changes(diff_text(old, new))[-2:] == ["-%x = OpNot %uint %c", "+%x = OpNot %uint %c_new"]


def test_a_renamed_thing_has_both_names():
    def shader(name, operand):
        body = f"%{name} = OpIAdd %uint %u1 %u2\n%x = OpIMul %uint %{name} {operand}"
        return module(body, annotations=f'OpName %{name} "{name}"')

    pair = shader("sum", "%u1"), shader("total", "%u2")
    without_names = (text.replace("OpName", "; OpName") for text in pair)
    for diff in (diff_text(*pair), diff_binaries(*pair), diff_text(*without_names)):
        assert "%sum_to_total " in changes(diff)[-1]
