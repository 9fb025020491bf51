"""What is known by its name: ids without a definition, modules in a file, and drivers' strings."""

import struct

import pytest

import spvdiff
from spvdiff import Verdict
from tests.support import TESTDATA, changes, diff_text, module

DAY, NIGHT = ((TESTDATA / "goldens" / side / "dim.spv").read_bytes() for side in ("old", "new"))


def array(name, data):
    words = ", ".join(f"{word:#010x}" for (word,) in struct.iter_unpack("<I", data))
    return f"static const uint32_t {name}[] = {{\n{words}\n}};\n"


@pytest.mark.parametrize(("was", "now"), [("%float_1", "%float_2"), ("%7", "%8"), ("%x", "%y")])
def test_an_id_without_a_definition_is_known_by_its_name(was, now):
    old, new = (
        f"%5 = OpLoad %float %p\n%6 = OpFMul %float %5 {id_}\nOpStore %o %6" for id_ in (was, now)
    )
    removed, added = changes(diff_text(old, new))
    assert removed == f"-%6 = OpFMul %float %5 {was}"
    assert added == f"+%6 = OpFMul %float %5 {now}" or now[1:].isdigit()
    assert diff_text(old, old.replace("%6", "%60")).verdict is Verdict.EQUIVALENT


def test_two_undefined_ids_that_trade_places():
    assert diff_text("%1 = OpFSub %float %a %b", "%1 = OpFSub %float %b %a").verdict is Verdict.CODE


def amber(name, data):
    shader = module(f"%x = OpNot %uint %u{1 + (data is DAY)}")
    return f"SHADER compute {name} SPIRV-ASM\n{shader}END\n"


FILES = {
    "arrays": (lambda a, b: array("day", a) + array("night", b), ["day", "night"]),
    "conditions": (
        lambda a, b: f"#ifdef DAY\n{array('code', a)}#else\n{array('code', b)}#endif\n",
        ["code [#ifdef DAY]", "code [#ifdef DAY, #else]"],
    ),
    "amber": (lambda a, b: "#!amber\n" + amber("day", a) + amber("night", b), ["day", "night"]),
}


@pytest.mark.parametrize("kind", FILES)
def test_named_modules_that_trade_contents_differ(kind):
    make, names = FILES[kind]
    diff = diff_text(make(DAY, NIGHT), make(NIGHT, DAY))
    assert diff.verdict is Verdict.CODE
    assert list(dict.fromkeys(hunk.module.partition(" (")[0] for hunk in diff.hunks)) == names


def test_named_arrays_in_another_order_are_equivalent():
    arrays = array("day", DAY), array("night", NIGHT)
    assert diff_text("".join(arrays), "".join(arrays[::-1])).verdict is Verdict.EQUIVALENT


def test_arrays_that_take_new_names_differ():
    old, new = (array(a, DAY) + array(b, NIGHT) for a, b in ("ab", "cd"))
    assert changes(diff_text(old, new)) == ["-a", "+c", "-b", "+d"]


def test_a_preprocessor_line_is_text_between_source_files_only():
    old, new = (f"#define BINDING {n}\n{array('code', DAY)}" for n in (0, 3))
    diff = diff_text(old, new)
    assert (diff.verdict, changes(diff)) == ("text", ["-#define BINDING 0", "+#define BINDING 3"])
    assert spvdiff.diff(old.encode(), DAY).verdict is Verdict.IDENTICAL


def test_the_other_branch_of_if_0_is_read():
    text = f"#if 0\n{array('code', NIGHT)}#else\n{array('code', DAY)}#endif\n"
    assert spvdiff.diff(text.encode(), DAY).verdict is Verdict.IDENTICAL


@pytest.mark.parametrize("prefix", ["kernel_arg_type", "kernel_arg_type_qual"])
def test_strings_that_drivers_read_are_not_debug_information(prefix):
    old, new = (module(annotations=f'%s = OpString "{prefix}.main.{t},"') for t in ("int", "uint"))
    assert diff_text(old, new, ignore_debug=True).verdict is Verdict.CODE
