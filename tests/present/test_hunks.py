"""Hunks: their ranges, headings, names, highlights and marks."""

import pytest

import spvdiff
from tests.support import SHADERS, changes, diff_binaries, module

OLD, NEW = SHADERS / "lit.spv", SHADERS / "lit-edited.spvasm"


@pytest.mark.parametrize("context", [0, 1, 3, 10])
def test_ranges_count_lines_of_the_two_listings(context):
    (whole,) = spvdiff.diff(OLD, NEW, full=True).hunks
    old, new = ([line.text for line in whole.lines if line.mark != mark] for mark in "+-")
    for hunk in reversed(spvdiff.diff(OLD, NEW, context=context).hunks):
        start = hunk.old_start - bool(hunk.old_count)
        assert old[start:][: hunk.old_count] == [x.text for x in hunk.lines if x.mark != "+"]
        old[start : start + hunk.old_count] = [x.text for x in hunk.lines if x.mark != "-"]
        assert all(new[x.new_number - 1] == x.text for x in hunk.lines if x.mark != "-")
    assert old == new


def test_headings_name_the_place_and_the_line_of_the_new_file():
    hunks = spvdiff.diff(OLD, NEW).hunks
    assert [hunk.heading for hunk in hunks] == [
        "decorations, line 42",
        "types and globals, line 56",
        "ripple, block %11, line 180 | return 0.5 + 0.5 * sin(x * 3.0 - scene.time);",
        "shade, block %68, line 221 | sum += vec3(sqrt(facing) * scene.lights[i].w);",
    ]
    assert "Sqrt" in NEW.read_text().splitlines()[hunks[-1].input_line - 1]


def test_only_the_changed_operand_is_highlighted():
    old, new = (
        x for x in spvdiff.diff(OLD, NEW, functions="ripple").hunks[0].lines if x.mark != " "
    )
    assert old.paired and new.paired
    assert [x.text[a:b] for x in (old, new) for a, b in x.highlights] == ["%float_2", "%float_3"]


def test_a_shifted_name_suffix_is_no_change():
    def with_parameters(*values):
        return module(
            "".join(f"%v{n} = OpVariable %p Function\n" for n in values)
            + "".join(f"OpStore %v{n} %u{n}\n" for n in values),
            annotations="".join(f'OpName %v{n} "param"\n' for n in values),
            declarations="%p = OpTypePointer Function %uint",
        )

    assert changes(diff_binaries(with_parameters(2, 3), with_parameters(1, 2, 3))) == [
        '+OpName %param_1 "param"',
        "+%param_1 = OpVariable %_ptr_Function_uint Function",
        "+OpStore %param_1 %uint_1",
    ]


def test_a_name_made_from_a_changed_definition_tells_both_sides():
    declarations = "%a = OpTypeArray %float {}\n%s = OpTypeStruct %a"
    old, new = (module(declarations=declarations.format(n)) for n in ("%u2", "%u3"))
    assert (
        changes(diff_binaries(old, new))[1]
        == "+%_arr_float_uint_2_to_3 = OpTypeArray %float %uint_3"
    )


def test_moved_code_is_marked():
    moved, others = "%50 = OpNot %uint %u1\n", "%51 = OpNot %uint %u2\n%52 = OpNot %uint %u3\n"
    diff = diff_binaries(module(moved + others), module(others + moved + "OpNop"))
    marks = [(x.mark, x.moved) for hunk in diff.hunks for x in hunk.lines if x.mark != " "]
    assert marks == [("-", True), ("+", True), ("+", False)]


def test_a_function_glob_narrows_hunks_but_not_the_verdict():
    diff = spvdiff.diff(OLD, NEW, functions=["sh*"])
    assert [hunk.function for hunk in diff.hunks] == [f.name for f in diff.functions] == ["shade"]
    assert diff.verdict == "interface"
    assert spvdiff.diff(OLD, NEW, functions=["nope"]).notes == ("no function matches nope",)


def test_modules_are_paired_wherever_they_stand():
    def golden(*modules):
        return "".join(
            f"; SPIR-V\n; Version: 1.3\n{module(body)}".replace('"main"', f'"{name}"')
            for name, body in modules
        )

    old = golden(("a", ""), ("b", "OpNop"), ("gone", "%x = OpNot %uint %u1"))
    assert (
        diff_binaries(
            old, golden(("gone", "%x = OpNot %uint %u1"), ("a", ""), ("b", "OpNop"))
        ).verdict
        == "equivalent"
    )
    diff = diff_binaries(old, golden(("b", "OpNop\nOpNop"), ("a", "")))
    assert [hunk.module for hunk in diff.hunks] == [
        "module 1 (GLCompute b)",
        "old module 3 (GLCompute gone)",
    ]
    assert (diff.verdict, diff.added) == ("interface", 1)


@pytest.mark.parametrize("content", [b"caf\xe9\nau lait", b"\x1b[2J"])
def test_a_full_raw_diff_rebuilds_a_string_that_cannot_be_printed(content):
    new = module(annotations='%9 = OpString "@"').encode().replace(b"@", content)
    (hunk,) = spvdiff.diff(module().encode(), new, full=True, raw_id=True).hunks
    text = "\n".join(line.text for line in hunk.lines)
    assert text.isascii() and "\x1b" not in text
    assert spvdiff.diff(text.encode(), new).verdict == "equivalent"
    assert hunk.lines[-1].new_number == hunk.new_count


def test_full_prints_all_of_a_chosen_function():
    (hunk,) = spvdiff.diff(OLD, NEW, functions=["shade"], full=True).hunks
    assert " OpFunction " in hunk.lines[0].text
    assert hunk.lines[-1].text == "OpFunctionEnd"
    assert {line.function for line in hunk.lines} == {"shade"}
