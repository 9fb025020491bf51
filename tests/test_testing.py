"""`assert_equivalent`, and the pytest plugin in a real pytest run."""

from zlib import crc32

import pytest

import spvdiff
from spvdiff.testing import assert_equivalent
from tests.support import SHADERS, run, run_pytest
from tests.triage.support import (
    AFTER,
    BEFORE,
    LIT,
    OTHERWISE,
    contents,
    folders,
    renumbered,
    run_printed,
    shader,
    write,
)

SUITE = """
from pathlib import Path
import pytest

def test_named(spirv_golden):
    spirv_golden(Path("out/a"), "kept/a.spvasm")

@pytest.mark.parametrize("name", ["b/", "b?"])
def test_unnamed(spirv_golden, name):
    spirv_golden(Path("out/b").read_bytes())
    spirv_golden(Path("out/c").read_text())
"""
GROUPED = """
from pathlib import Path
import pytest

@pytest.mark.xdist_group("gpu")
@pytest.mark.parametrize("name", "abcd")
def test_it(spirv_golden, name):
    spirv_golden(Path("out", name))
"""


def test_any_form_of_the_same_module_passes():
    assert_equivalent(LIT, SHADERS / "lit.spvasm")
    assert_equivalent(renumbered(BEFORE), BEFORE.encode())
    assert_equivalent(shader(annotations='OpName %a "a"'), BEFORE, ignore_debug=True)


def test_a_failure_shows_the_diff_from_expected_to_actual():
    with pytest.raises(
        AssertionError, match=r"(?s)^code.*--- expected\n\+\+\+ actual\n.*\+ .*OpIMul"
    ):
        assert_equivalent(AFTER, BEFORE)


def test_damage_is_not_a_difference():
    with pytest.raises(spvdiff.InputError):
        assert_equivalent(LIT[:50], LIT)


@pytest.mark.parametrize("empty", [b"", "\n", "; SPIR-V\n; Version: 1.3\n"])
def test_two_empty_sides_are_an_error(tmp_path, empty):
    with pytest.raises(spvdiff.InputError, match="both are empty"):
        assert_equivalent(empty, empty)
    write(tmp_path, {"a": empty})
    done = run("a", "a", cwd=tmp_path)
    assert done.returncode == 2 and "both are empty" in done.stderr


def test_keeping_goldens(tmp_path):
    write(tmp_path, {"test_it.py": SUITE, "out/a": BEFORE, "out/b": LIT, "out/c": BEFORE})
    missing = run_pytest(tmp_path).stdout
    assert "3 failed" in missing and "Run pytest --spvdiff-update" in missing
    assert run_pytest(tmp_path, "--spvdiff-update").stdout.count("spvdiff: wrote") == 5
    goldens = contents(tmp_path / "goldens")
    assert sorted(name.rpartition(".")[2] for name in goldens) == ["spv"] * 2 + ["spvasm"] * 2

    write(tmp_path, {"out/a": AFTER, "out/c": renumbered(BEFORE)})
    changed = run_pytest(tmp_path, fresh=True).stdout
    assert "1 failed, 2 passed" in changed and "OpIMul" in changed
    assert run_pytest(tmp_path, "--spvdiff-update").stdout.count("spvdiff: wrote") == 1
    assert (tmp_path / "kept/a.spvasm").read_text() == AFTER

    write(tmp_path, {"out/b": LIT[:50]})
    assert "2 failed, 1 passed" in run_pytest(tmp_path, "--spvdiff-update").stdout
    assert contents(tmp_path / "goldens") == goldens


@pytest.mark.parametrize("empty", [b"", b"\n", b"; SPIR-V\n; Version: 1.0\n"])
def test_empty_output_never_becomes_a_golden(tmp_path, empty):
    write(tmp_path, {"test_it.py": SUITE, "out/a": empty, "out/b": empty, "kept/a.spvasm": BEFORE})
    report = run_pytest(tmp_path, "--spvdiff-update").stdout
    assert "3 failed" in report and "is empty" in report and "spvdiff: wrote" not in report
    assert (tmp_path / "kept/a.spvasm").read_text() == BEFORE


def test_output_that_was_cut_short_never_becomes_a_golden(tmp_path):
    text = (SHADERS / "lit.spvasm").read_text()
    first_function = text[: text.index("OpFunctionEnd") + len("OpFunctionEnd\n")]
    cuts = {
        "words": (LIT, LIT[:28]),
        "function": (LIT, LIT[: LIT.index(b"\x38\0\1\0") + 4]),
        "line": (text, "OpCapability Shader\n"),
        "model": (text, text[: text.index("OpEntryPoint")]),
        "text": (text, first_function),
        "new": (None, first_function),
    }
    snippets = {
        "edited": ("%a = OpIAdd %t %x %y", "%a = OpISub %t %x %y"),
        "first": (None, "OpNop"),
    }
    goldens, _ = folders(tmp_path, cuts | snippets)
    expected = contents(goldens) | {name: new.encode() for name, (_, new) in snippets.items()}
    suite = """import os, pytest
@pytest.mark.parametrize("name", os.listdir("new"))
def test_it(spirv_golden, name):
    spirv_golden(f"new/{name}", f"old/{name}")
"""
    report = run_pytest(write(tmp_path, {"test_it.py": suite}), "--spvdiff-update").stdout
    assert "6 failed, 2 passed" in report and "cut short" in report
    assert contents(goldens) == expected


def test_goldens_that_differ_only_in_letter_case_are_an_error(tmp_path):
    suite = SUITE.replace('["b/", "b?"]', '["rgb", "RGB", "other"]')
    write(tmp_path, {"test_it.py": suite, "out/a": BEFORE, "out/b": LIT, "out/c": BEFORE})
    report = run_pytest(tmp_path, "--spvdiff-update").stdout
    assert "2 failed, 2 passed" in report and "differ only in letter case" in report


@pytest.mark.parametrize("flags", [[], ["-n2", "--dist=loadgroup"]])
def test_failures_end_in_one_triage_whose_command_accepts_them(tmp_path, flags):
    write(tmp_path, {"test_it.py": GROUPED, **{f"out/{n}": BEFORE for n in "abcd"}})
    run_pytest(tmp_path, "--spvdiff-update")
    write(tmp_path, {f"out/{n}": AFTER for n in "abcd"})
    report = run_pytest(tmp_path, "--spvdiff-actual=kept here", "-k", "not [d]", *flags).stdout
    assert "3 failed" in report and "code: 3 files (3 code); 1 group" in report
    assert report.count("x * 1u") == 1
    assert (tmp_path / "kept here/goldens/test_it/test_it[a].spvasm").read_text() == AFTER
    assert run_printed(report, tmp_path).returncode == 0
    assert "1 failed, 3 passed" in run_pytest(tmp_path, *flags).stdout


@pytest.fixture
def failing(tmp_path):
    """A suite whose four tests fail."""
    goldens = {f"goldens/test_it/test_it[{n}].spvasm": BEFORE for n in "abcd"}
    write(tmp_path, {"test_it.py": GROUPED, **goldens, **{f"out/{n}": AFTER for n in "abcd"}})
    return tmp_path


@pytest.mark.parametrize("flags", [[], ["-n2"]])
def test_an_earlier_runs_outputs_are_gone_and_other_files_stay(failing, flags):
    write(failing, {"kept/notes.txt": "mine"})
    assert "4 failed" in run_pytest(failing, "--spvdiff-actual=kept", *flags).stdout
    write(failing, {"out/a": BEFORE})
    report = run_pytest(failing, "--spvdiff-actual=kept", "-k", "[b]").stdout
    assert "1 failed" in report and "1 file (1 code)" in report
    outputs = {"goldens/test_it/test_it[b].spvasm", "notes.txt", ".spvdiff-outputs"}
    assert set(contents(failing / "kept")) == outputs
    assert run_printed(report, failing).returncode == 0
    assert "2 failed, 2 passed" in run_pytest(failing).stdout


@pytest.mark.parametrize(
    ("name", "content"),
    [("test_it[a].spvasm", OTHERWISE), ("test_it[a].spvasm", "SKIP"), ("mine.bin", LIT)],
    ids=["edited output", "text at a golden's path", "other shader"],
)
def test_a_file_that_is_no_output_stops_the_run_and_stays(failing, name, content):
    run_pytest(failing, "--spvdiff-actual=kept")
    before = contents(write(failing / "kept", {f"goldens/test_it/{name}": content}))
    done = run_pytest(failing, "--spvdiff-actual=kept")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR and name in done.stderr
    assert contents(failing / "kept") == before


@pytest.mark.parametrize("name", ["test_it[a]", f"test_it[a]_gpu-{crc32(b'test_it[a]@gpu'):08x}"])
def test_a_golden_is_found_when_xdist_puts_the_group_in_the_id(tmp_path, name):
    older_xdist = """from pytest import Function
Function.nodeid = property(lambda test, own=Function.nodeid: own.fget(test) + "@gpu")"""
    files = {"conftest.py": older_xdist, "test_it.py": GROUPED, "out/a": BEFORE}
    write(tmp_path, files | {f"goldens/test_it/{name}.spvasm": BEFORE})
    assert "1 passed" in run_pytest(tmp_path, "-k", "[a]").stdout


def test_a_run_that_does_not_use_the_plugin_loads_next_to_nothing(tmp_path):
    test = """import sys
def test_it():
    assert "spvdiff.pytest_plugin" in sys.modules
    heavy = {"spvdiff.spirv", "spvdiff.render", "spvdiff.results.report", "click", "rapidfuzz"}
    assert not heavy & set(sys.modules)
"""
    assert "1 passed" in run_pytest(write(tmp_path, {"test_it.py": test}), fresh=True).stdout


def test_a_check_leaves_the_garbage_collector_as_it_was(tmp_path):
    test = """import gc, pytest, spvdiff
def test_it(spirv_golden):
    gc.set_threshold(123, 4, 5)
    with pytest.raises(spvdiff.InputError):
        spirv_golden("cut.spv", "cut.spv")
    assert gc.get_threshold() == (123, 4, 5)
"""
    write(tmp_path, {"test_it.py": test, "cut.spv": LIT[:50]})
    assert "1 passed" in run_pytest(tmp_path).stdout


def test_every_public_name_is_there():
    assert all(hasattr(spvdiff, name) for name in spvdiff.__all__)
    assert not hasattr(spvdiff, "nothing")
