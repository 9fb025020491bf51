"""Writing never harms an input or a log, and a useless stream never changes the exit code."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, SHADERS, needs, run

pytestmark = needs("sh")


@pytest.fixture
def folder(tmp_path):
    for side, name in (("old", "lit.spv"), ("new", "lit-edited.spv")):
        (tmp_path / side).mkdir()
        shutil.copy(SHADERS / name, tmp_path / side / "a.spv")
    (tmp_path / "link").symlink_to("new/a.spv")
    return tmp_path


def shell(command, folder):
    script = f'spvdiff() {{ "$0" -m spvdiff "$@"; }}; {command}'
    env = {**os.environ, "PYTHONPATH": str(ROOT)}
    return subprocess.run(
        ["sh", "-c", script, sys.executable], cwd=folder, env=env, capture_output=True
    )


@pytest.mark.parametrize(
    "command",
    [
        "old/a.spv new/a.spv -o link",
        "old/a.spv - -o new/a.spv < link",
        "show link -o new/a.spv",
        "old new -o new/a.spv",
    ],
)
def test_an_input_is_never_written_over(folder, command):
    done = shell("spvdiff " + command, folder)
    assert done.returncode == 2 and b"one of the inputs" in done.stderr
    assert (folder / "link").read_bytes() == (SHADERS / "lit-edited.spv").read_bytes()


def test_dev_stdout_keeps_a_log(folder):
    shell(
        "echo first > log; spvdiff old/a.spv link -o /dev/stdout >> log; echo last >> log", folder
    )
    lines = (folder / "log").read_text().splitlines()
    assert (lines[0], lines[-1]) == ("first", "last") and "--- old/a.spv" in lines


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("stream", ["2>&-", "2>/dev/full"])
@pytest.mark.parametrize(("files", "code"), [("link link", 0), ("link missing", 2), ("--bad", 2)])
def test_a_closed_or_full_standard_error(folder, stream, files, code):
    done = shell(f"spvdiff {files} {stream}", folder)
    assert (done.returncode, done.stdout) == (code, b"")


@pytest.mark.parametrize("flags", [("--color", "--no-color"), ("--no-color", "--color")])
def test_no_color_prevails(folder, flags):
    text = run("old/a.spv", "link", *flags, cwd=folder).stdout
    assert "Binding" in text and "\x1b" not in text
