"""Choosing a command, help, and shell completion."""

import shlex

import click
import pytest

from spvdiff.cli.group import main
from tests.support import run
from tests.triage.support import LIT, write

CONTEXT = click.Context(main)
COMMANDS = main.list_commands(CONTEXT)


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_every_help_has_an_example(command):
    done = run(*command.split(), "--help")
    assert done.returncode == 0
    assert "spvdiff " in done.stdout.partition("Example")[2].partition("Options:")[0]


def test_version():
    assert run("--version").stdout.startswith("spvdiff 1.")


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
