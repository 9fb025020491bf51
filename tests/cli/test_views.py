"""`--view` in each command and format."""

import json
import shutil
import subprocess

import pytest

import spvdiff
from spvdiff.testing import assert_equivalent
from tests.support import SHADERS, TESTDATA, needs, run

OLD, NEW = SHADERS / "lit.spv", SHADERS / "lit-edited.spv"
STATEMENT = "+            sum += vec3(sqrt(facing) * scene.lights[i].w);\n"
INSTRUCTION = "%160 = OpExtInst %float %1 Sqrt %70"


@pytest.mark.parametrize(
    ("flags", "default", "shows_statements"),
    [
        ([], "", False),
        (["-s"], "", True),
        (["--view", "statements"], "instructions", True),
        ([], "statements", True),
        (["--view", "instructions"], "statements", False),
    ],
)
def test_the_flag_outranks_the_environment(flags, default, shows_statements):
    done = run(OLD, NEW, *flags, env={"SPVDIFF_VIEW": default})
    assert done.returncode == 1
    assert (STATEMENT in done.stdout) is shows_statements
    assert (INSTRUCTION in done.stdout) is not shows_statements


def test_an_unknown_view_is_refused():
    done = run(OLD, NEW, env={"SPVDIFF_VIEW": "glsl"})
    assert done.returncode == 2 and "'glsl'" in done.stderr
    with pytest.raises(ValueError, match="view must be"):
        spvdiff.diff(OLD, NEW, view="glsl")


def test_show():
    assert "\n" + STATEMENT[1:] in run("show", "-s", NEW).stdout


def test_side_by_side():
    assert "sqrt(facing)" in run(OLD, NEW, "-s", "-y").stdout


def test_json_gains_statements_and_keeps_the_rest():
    plain, asked = (json.loads(run(OLD, NEW, "--format=json", *x).stdout) for x in ([], ["-s"]))
    assert [hunk["function"] for hunk in asked.pop("statements")] == [None, "ripple", "shade"]
    assert asked | {"notes": []} == plain


def test_markdown_has_one_diff():
    text = run(OLD, NEW, "--format=markdown").stdout
    assert STATEMENT in text and INSTRUCTION not in text
    text = run(OLD, NEW, "--format=markdown", "--view=instructions").stdout
    assert INSTRUCTION in text and STATEMENT not in text


def test_folders_keep_their_groups():
    folders = TESTDATA / "goldens" / "old", TESTDATA / "goldens" / "new"
    plain, asked = (spvdiff.diff_trees(*folders, view=x) for x in ("instructions", "statements"))
    assert [(g.id, g.files) for g in asked.groups] == [(g.id, g.files) for g in plain.groups]
    assert all(group.diff.statements for group in asked.groups if group.diff)
    assert " = Op" not in run(*folders, "-s").stdout


@needs("git")
def test_git_and_its_driver(tmp_path):
    shutil.copy(OLD, tmp_path / "a.spv")
    for command in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True)
    shutil.copy(NEW, tmp_path / "a.spv")
    assert STATEMENT in run("git", "-s", cwd=tmp_path).stdout
    sides = [word for side in (OLD, NEW) for word in (side, "0" * 40, "100644")]
    assert STATEMENT in run("git-driver", "-s", "a.spv", *sides).stdout


def test_a_failed_assertion():
    with pytest.raises(AssertionError) as failure:
        assert_equivalent(NEW, OLD, view="statements")
    assert STATEMENT in str(failure.value)
