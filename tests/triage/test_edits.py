"""An edit is one rewrite, however it is placed, and a slip in it stands out."""

import re
import subprocess

import pytest

import spvdiff
from tests.lift.support import shader
from tests.support import compiled, module, needs
from tests.triage.support import folders, triage

pytestmark = needs("glslang")


def report_of(tmp_path, *bodies):
    pairs = {f"{n}.spv": [compiled(shader(x)) for x in pair] for n, pair in enumerate(bodies)}
    return triage(tmp_path, pairs)


@pytest.mark.parametrize(
    ("old", "new", "pattern"),
    [
        ("o = sin(v) * o;", "o = sin(abs(v)) * o;", "$1 -> abs($1)"),
        ("o = v - o * o;", "o = o * o - v;", "$1 - $2 -> $2 - $1"),
        ("o.x = v.x - v.y;", "o.x = v.y - v.x;", "$1 - $2 -> $2 - $1"),
        ("o.x = b.a[n];", "o.x = b.a[n & 7];", "$1 -> $1 & 7"),
        ("o = v;", "if (n < 4) o = v;", "+ if (n < 4) { ... }"),
        ("o = v;", "if (n < 4) {} else o = v;", "+ if (n < 4) { } else { ... }"),
        ("o = v; b.a[0] = v.x;", "o = v;", "- b.a[0] = v.x;"),
        ("o = v; b.a[0] = 1.0;", "b.a[0] = 1.0; o = v;", "statement moved"),
    ],
)
def test_patterns(tmp_path, old, new, pattern):
    keep = "o.w = float(n) + b.a[0];"
    (edit,) = report_of(tmp_path, (old + keep, new + keep)).edits
    assert edit.pattern.startswith(pattern)


def test_types_widths_and_the_operation_around_do_not_split_a_group(tmp_path):
    bodies = ["o = sin({});", "v"], ["o.xy = cos({});", "v.zw"], ["o.x = float(2 * {});", "n"]
    report = report_of(tmp_path, *([b.format(x), b.format(f"abs({x})")] for b, x in bodies))
    assert [(e.pattern, len(e.files)) for e in report.edits] == [("$1 -> abs($1)", 3)]
    assert len(report.groups) == 1 and not report.groups[0].odd_files


def test_a_temporary_for_want_of_room_is_part_of_its_edit(tmp_path):
    long = " + ".join(["texture(s, v.xy) * b.a[n]"] * 3)
    bodies = (f"o = {rest} + {{}};" for rest in ("o", long))
    report = report_of(tmp_path, *([b.format("v"), b.format("max(v * v, o - v)")] for b in bodies))
    assert len(report.edits) == 1


@pytest.mark.parametrize(
    "slip", ["n > 4) o = v;", "n < 5) o = v;", "n < 4) {} else o = v;", "k < 4) o = v;"]
)
def test_a_slip_in_an_added_check_stands_out(tmp_path, slip):
    start = "int k = n + 4 + 5;"
    news = [f"{start} if ({rest}" for rest in (*["n < 4) o = v;"] * 4, slip)]
    report = report_of(tmp_path, *((start + "o = v;", new) for new in news))
    named = [f for g in report.groups for f in (g.odd_files if g.files[1:] else g.files)]
    assert [file.path for file in named] == ["4.spv"]


def test_text_that_quotes_its_own_name_and_ids_is_one_edit(tmp_path):
    names = {"abs/1f66c4": "%res", "sin/a2b9d0": "%x_1", "blur": "%12"}
    pairs = {
        f"{name}.txt": ("ok\n", f"out/{name}.wgsl:3: {id_} in f_{name[-6:]} is bad\n")
        for name, id_ in names.items()
    }
    report = spvdiff.diff_trees(*folders(tmp_path, pairs), include=["*.txt"])
    assert [len(group.files) for group in report.groups] == [3]


@pytest.mark.parametrize(
    "slip", ["if (n < 4) { o = v; b.a[0] = 1.0; }", "if (n < 4) { b.a[0] = 1.0; } o = v;"]
)
def test_a_check_around_other_statements_stands_out(tmp_path, slip):
    news = [*["if (n < 4) { o = v; } b.a[0] = 1.0;"] * 3, slip]
    report = report_of(tmp_path, *(("o = v; b.a[0] = 1.0;", new) for new in news))
    named = [f for g in report.groups for f in (g.odd_files if g.files[1:] else g.files)]
    assert [file.path for file in named] == ["3.spv"]


def test_a_new_name_does_not_hide_a_new_type(tmp_path):
    old, new = (
        compiled(shader(f"o.x = {name}[n];", f"float {name}[{length}];"))
        for name, length in (("was", 2), ("now", 3))
    )
    patterns = [edit.pattern for edit in triage(tmp_path, {"a": (old, new)}).edits]
    assert patterns[0] == "float[2] -> float[3]"


@pytest.mark.parametrize(
    ("code", "keyword", "other"),
    [
        ("%x = OpGroupNonUniformIAdd %uint %u3 Reduce %u1", "Reduce", "InclusiveScan"),
        ("%x = OpCooperativeMatrixLoadKHR %float %u1 %u2 %u3 Volatile", "Volatile", "None"),
        ("OpCopyMemory %u1 %u2 Volatile\nOpCopyMemory %u2 %u3 Volatile", "Volatile", "Nontemporal"),
    ],
)
def test_a_changed_keyword_is_one_edit(tmp_path, code, keyword, other):
    sides = [module(c).encode() for c in (code, code.replace(keyword, other))]
    (edit,) = triage(tmp_path, {"a.spvasm": sides}).edits
    assert edit.pattern.startswith(f"{keyword} -> {other} (in ")


@needs("spirv-opt")
def test_a_variable_that_is_assigned_twice_does_not_go_by_one_of_its_values(tmp_path):
    old = compiled(shader("o.x = f(v.x);", "float f(float x) { if (x < 0) return 0; return x; }"))
    command = ["spirv-opt", "--merge-return", "-", "-o", "-"]
    new = subprocess.run(command, input=old, capture_output=True, check=True).stdout
    (group,) = triage(tmp_path, {"a.spv": (old, new)}).groups
    assert any(re.search(r"(\$\d) = \$\d; .* \1 = 0\.0;", pattern) for pattern in group.edits)
