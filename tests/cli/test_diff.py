"""`spvdiff OLD NEW` on two files: exit codes, and where the output goes."""

import os
import subprocess

import pytest

from tests.cli.terminal import posix_only, shown_at_terminal, start
from tests.support import run
from tests.triage.support import AFTER, BEFORE, LIT, renumbered, shader, write

NEWS = {
    "identical": BEFORE,
    "equivalent": renumbered(BEFORE),
    "debug": shader(annotations='OpName %a "größe→"'),
    "code": AFTER,
    "interface": BEFORE.replace("LocalSize 1 1 1", "LocalSize 8 1 1"),
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"old": BEFORE, "damaged": LIT[:50], **NEWS}))


@pytest.mark.parametrize(
    ("new", "fail_on", "code"),
    [
        ("identical", None, 0),
        ("equivalent", None, 0),
        ("debug", None, 1),
        ("equivalent", "equivalent", 1),
        ("debug", "code", 0),
        ("code", "code", 1),
        ("code", "interface", 0),
        ("interface", "interface", 1),
        ("interface", "never", 0),
    ],
)
def test_exit_code(new, fail_on, code):
    done = run("old", new, *["--fail-on", fail_on] * bool(fail_on))
    assert (done.returncode, done.stderr) == (code, "")
    assert bool(done.stdout) == (new not in ("identical", "equivalent"))


@pytest.mark.parametrize("bad", ["damaged", "missing"])
def test_trouble_is_one_line_and_exit_2_whatever_the_flags(bad):
    done = run("old", bad, "-q", "--fail-on", "never")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert done.stderr.startswith(f"spvdiff: {bad}: ")


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["old"], "Missing argument 'NEW'"),
        (["-", "-"], "standard input"),
        (["old", "code", "--list"], "--list is for comparing folders"),
        (["old", "code", "--format", "junit"], "junit is for comparing folders"),
        (["old", "code", "--max-size", "big"], "200M"),
    ],
)
def test_misuse(args, complaint):
    done = run(*args)
    assert done.returncode == 2 and complaint in done.stderr


def test_quiet():
    done = run("old", "code", "-q")
    assert (done.returncode, done.stdout, done.stderr) == (1, "", "")


def test_output_file(tmp_path):
    done = run("old", "code", "-o", "out", "-q")
    assert (done.returncode, done.stdout) == (1, "")
    written = (tmp_path / "out").read_text()
    assert written == run("old", "code", "-o", "-").stdout
    assert run("old", "damaged", "-o", "out").returncode == 2
    assert (tmp_path / "out").read_text().startswith("error: damaged: ")


def test_an_output_file_that_cannot_be_written():
    done = run("old", "code", "-o", "nowhere/out")
    assert done.returncode == 2 and "nowhere/out: cannot write" in done.stderr


def test_standard_input():
    done = run("old", "-", stdin=AFTER.encode())
    assert done.returncode == 1 and "+++ standard input" in done.stdout


def test_a_folder_beside_a_file_stands_for_its_namesake():
    write("folder", {"code": BEFORE})
    assert f"--- {os.path.join('folder', 'code')}\n" in run("folder", "code").stdout
    assert f"+++ {os.path.join('folder', 'code')}\n" in run("code", "folder").stdout


def test_a_pipe_gets_colour_only_when_asked():
    assert "\x1b" not in run("old", "code").stdout
    assert "\x1b[" in run("old", "code", "--color", env={"NO_COLOR": "1"}).stdout


@posix_only
@pytest.mark.parametrize(
    ("flags", "env", "coloured"),
    [
        ([], {}, True),
        ([], {"NO_COLOR": ""}, True),
        ([], {"NO_COLOR": "1"}, False),
        ([], {"TERM": "dumb"}, False),
        (["--no-color"], {}, False),
    ],
)
def test_colour_at_a_terminal(flags, env, coloured):
    shown = shown_at_terminal("old", "code", *flags, env=env)
    assert b"OpIMul" in shown and (b"\x1b[" in shown) == coloured


@posix_only
def test_a_person_is_told_the_verdict_of_an_empty_diff():
    assert shown_at_terminal("old", "equivalent") == b"equivalent: only ids and free order differ\n"
    assert shown_at_terminal("old", "equivalent", "-q") == b""


@posix_only
def test_a_console_that_is_not_utf_8():
    shown = shown_at_terminal("old", "debug", "--no-color", env={"PYTHONIOENCODING": "cp1252"})
    assert b'"gr\xf6\xdfe\\u2192"' in shown


@pytest.mark.skipif(os.name != "nt", reason="needs a Windows console")
def test_a_windows_console_is_made_to_show_colour(tmp_path):
    program = """import ctypes, msvcrt, pathlib
from spvdiff.cli.main import run_command
run_command()
console, mode = ctypes.c_void_p(msvcrt.get_osfhandle(1)), ctypes.c_ulong()
ctypes.windll.kernel32.GetConsoleMode(console, ctypes.byref(mode))
pathlib.Path("mode").write_text(str(mode.value))
"""
    own_console = subprocess.CREATE_NO_WINDOW
    assert start("old", "code", program=("-c", program), creationflags=own_console).wait() == 0
    assert int((tmp_path / "mode").read_text()) & 4  # ENABLE_VIRTUAL_TERMINAL_PROCESSING


def test_a_pipe_gets_utf_8_whatever_the_locale():
    assert '"größe→"' in run("old", "debug", env={"PYTHONIOENCODING": "ascii"}).stdout
    assert run("old", "größe→", env={"PYTHONIOENCODING": "cp1252"}).stderr.startswith(
        "spvdiff: größe→: "
    )


def test_a_closed_pipe_is_no_trouble():
    reader, writer = os.pipe()
    os.close(reader)
    with start("old", "code", stdout=writer, stderr=subprocess.PIPE) as process:
        os.close(writer)
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_a_small_piped_diff_loads_nothing_heavy():
    done = run("old", "code", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "spvdiff.pipeline" in loaded
    heavy = {"rich", "networkx", "jinja2", "httpx", "spvdiff.triage", "spvdiff.results.report"}
    assert not loaded & heavy
    assert not loaded & {"spvdiff.prove", "spvdiff.present.proof"}
    assert not loaded & {"pathlib", "click.shell_completion"}
