"""Two columns: they fit the terminal, lose nothing, and read without colour."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

import spvdiff
from spvdiff.render.formats import View
from spvdiff.render.terminal.side_by_side import hunk_lines, render, wrap
from tests.support import SHADERS, diff_binaries, module, run

LIT = SHADERS / "lit.spv", SHADERS / "lit-edited.spv"
ADD, MULTIPLY = (module(f"%x = {op} %uint %u1 %u2") for op in ("OpIAdd", "OpIMul"))


def unpainted(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def with_string(text):
    return module(annotations=f'OpSourceExtension "{text}"')


def columns(diff, view):
    """Each side's rows. No test here has a `|` in its text."""
    rows = [row for hunk in diff.hunks for row in list(hunk_lines(hunk, view))[1:] if "|" in row]
    assert len({cell_len(row.split("|")[0]) for row in rows}) == 1
    return tuple(zip(*(row.split("|") for row in rows), strict=True))


def test_a_changed_line_faces_its_new_self_and_the_operand_is_pointed_at():
    (hunk,) = diff_binaries(ADD, MULTIPLY, context=1).hunks
    assert list(hunk_lines(hunk, View(width=63)))[1:] == [
        "  %11 = OpLabel                |   %11 = OpLabel",
        "- %12 = OpIAdd %uint %uint_1   | + %12 = OpIMul %uint %uint_1",
        "        ^^^^^^                 |         ^^^^^^",
        "-     %uint_2                  | +     %uint_2",
        "  OpReturn                     |   OpReturn",
    ]


def test_colour_replaces_the_pointers_and_moves_nothing():
    diff = spvdiff.diff(*LIT)
    painted = render(diff, View(color=True))
    plain = [row for row in render(diff, View()).splitlines() if "^" not in row]
    assert unpainted(painted).splitlines() == plain
    assert "\x1b[1;7;32m%float_3\x1b[0m" in painted


@pytest.mark.parametrize("width", [20, 41, 80, 103, 200])
@pytest.mark.parametrize("view", [View(), View(color=True), View(stat=True, with_id_map=True)])
def test_every_line_fits(width, view):
    text = unpainted(render(spvdiff.diff(*LIT, full=True), view._replace(width=width)))
    assert 0 < max(map(cell_len, text.splitlines())) <= width


@pytest.mark.parametrize(("width", "nearest"), [(-1, 20), (0, 20), (10**9, 1000)])
def test_a_width_that_makes_no_sense_counts_as_the_nearest_that_does(width, nearest):
    diff = diff_binaries(ADD, MULTIPLY)
    assert render(diff, View(width=width)) == render(diff, View(width=nearest)) != ""


@given(st.text("ab 光é\u0301\t\n🙂", max_size=120), st.integers(20, 140))
def test_wide_characters_tabs_and_line_ends_wrap_and_nothing_is_lost(text, width):
    diff = diff_binaries(with_string("old"), with_string(text), context=0)
    _, right = columns(diff, View(width=width))
    assert max(map(cell_len, render(diff, View(width=width)).splitlines())) <= width
    assert "".join(text.split()) in re.sub(r"[\s\d+^]", "", "".join(right))


@given(st.text("ab 光", max_size=60), st.integers(2, 12))
def test_wrapping_keeps_every_character(text, width):
    parts = [text[part] for part in wrap(text, width, width)]
    assert "".join(parts) == text
    assert max(map(cell_len, parts)) <= width


def test_pointers_line_up_under_wide_characters():
    left, _ = columns(
        diff_binaries(with_string("光光"), with_string("x"), context=0), View(width=80)
    )
    assert left[1].rstrip() == " " * left[0].index('"') + "^" * 6


def test_each_line_of_a_long_string_has_its_number():
    diff = diff_binaries(module(), with_string("one\r\ntwo"), context=0)
    first = diff.hunks[0].new_start
    assert [row.split() for row in columns(diff, View())[1]] == [
        [str(first), "+", "OpSourceExtension", '"one'],
        [str(first + 1), "+", 'two"'],
    ]


def test_moved_code_says_so():
    one, two, three = (f"%x{n} = OpIAdd %uint %u{n} %u{n}\n" for n in (1, 2, 3))
    diff = diff_binaries(module(one + two + three), module(two + three + one))
    for side in columns(diff, View()):
        (moved,) = (row for row in side if "; moved" in row)
        assert "%uint_1 %uint_1" in moved


@pytest.mark.parametrize("indent", [True, False])
def test_opcodes_line_up_unless_indenting_is_off(indent):
    left, _ = columns(diff_binaries(ADD, MULTIPLY, context=1), View(indent=indent))
    assert (len({row.index("Op") for row in left if "Op" in row}) == 1) is indent


def test_stat_and_id_map():
    text = render(spvdiff.diff(*LIT), View(stat=True, with_id_map=True))
    assert "# id map" in text and "% similar" in text and "@@" not in text


def test_no_difference_prints_nothing():
    assert render(diff_binaries(ADD, ADD), View()) == ""


def test_the_command_takes_the_width_from_the_terminal_and_loads_no_library_it_can_spare():
    done = run("-y", *LIT, env={"COLUMNS": "90", "PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 1
    rows = [row for row in done.stdout.splitlines() if " | " in row and not row.startswith("@@")]
    assert {row.index(" | ") for row in rows} == {43}
    assert not re.search(r"\| +(rich|jinja2)$", done.stderr, re.MULTILINE)
