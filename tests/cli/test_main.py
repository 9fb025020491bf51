"""Choosing a command, help, and shell completion."""

import re
import shlex
from importlib.metadata import version

import click
import pytest

from spvdiff.cli.group import main
from tests.support import SHADERS, run
from tests.triage.support import LIT, write

CONTEXT = click.Context(main)
COMMANDS = main.list_commands(CONTEXT)


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_every_help_has_an_example(command):
    done = run(*command.split(), "--help")
    assert done.returncode == 0
    assert "spvdiff " in done.stdout.partition("Example")[2].partition("Options:")[0]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_every_flag_once(command):
    text = run(command, "--help").stdout
    flags = [p.opts[0] for p in main.get_command(CONTEXT, command).params if p.opts[0][0] == "-"]
    assert [len(re.findall(rf"(?m)^  {flag}[ ,]", text)) for flag in flags] == [1] * len(flags)


def test_help_leads_with_the_common_flags():
    first = run("--help").stdout.partition("Options:\n")[2].partition("\n\n")[0]
    assert re.findall(r"(?m)^  (-[\w-]+)", first)[:3] == ["-s", "-y", "--format"]
    assert "--raw-id" not in first


def test_diff_is_the_default_command():
    files = SHADERS / "lit.spv", SHADERS / "lit-edited.spv"
    assert run(*files).stdout == run("diff", *files).stdout != ""


def test_version():
    assert run("--version").stdout == f"spvdiff {version('spvdiff')}\n"


def test_no_arguments():
    done = run()
    assert done.returncode == 2 and "Usage:" in done.stderr


def test_a_mistyped_command(tmp_path):
    done = run("acept", "a", "b", cwd=tmp_path)
    assert done.returncode == 2 and "Did you mean 'accept'?" in done.stderr


def test_a_file_is_never_a_mistyped_command(tmp_path):
    write(tmp_path, {"acept": LIT, "git": LIT})
    assert run("acept", "git", cwd=tmp_path).returncode == 0
    assert run("diff", "git", "acept", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ac", ["plain,accept", "plain,actual/"]),
        ("ol", ["file,ol"]),
        ("actual/a", ["file,actual/a"]),
        ("old.spv ne", ["file,ne"]),
        ("-y old.spv ''", ["file,"]),
        ("--fail", ["plain,--fail-on"]),
        ("old.spv new.spv --format j", ["plain,json", "plain,junit"]),
        ("git --sta", ["plain,--staged", "plain,--stat", "plain,--statements"]),
        ("accept go", ["dir,go"]),
    ],
)
def test_completion(tmp_path, line, expected):
    write(tmp_path, {"actual/a.spv": LIT, "old.spv": LIT})
    env = {
        "_SPVDIFF_COMPLETE": "bash_complete",
        "COMP_WORDS": f"spvdiff {line}",
        "COMP_CWORD": str(len(shlex.split(line))),
    }
    assert run(cwd=tmp_path, env=env).stdout.split() == expected
