"""The command that a report prints for each group takes what was reviewed, and only that."""

import json
import os
import subprocess
import sys

import pytest

from spvdiff.cli.printed_commands import _for_a_shell, _for_cmd
from tests.support import needs, run
from tests.triage.support import AFTER, BEFORE, LIT, contents, folders, run_printed, write

REBUILT = AFTER + "; built again\n"


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    done = subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)
    return done.stdout.decode()


def test_odd_folders_and_the_flags_that_chose_the_group_are_carried_over(tmp_path):
    old, new = "-it's $(old)", "new; &" if os.name == "nt" else "new; *"
    write(tmp_path / old, {"a.x": BEFORE, "left.x": BEFORE, "unbuilt.x": BEFORE})
    write(tmp_path / new, {"a.y": AFTER, "left.y": AFTER})
    flags = ["--suffixes", ".x", ".y", "--exclude", "left*", "--ignore-debug", "--partial"]
    report = run("diff", *flags, "--", old, new, cwd=tmp_path).stdout
    assert "1 file (1 code)" in report
    assert run_printed(report, tmp_path).stdout.endswith("updated 1 file\n")
    assert (tmp_path / old / "a.x").read_text() == AFTER


@pytest.mark.parametrize(
    "since",
    [{"new/b": REBUILT}, {"old/b": BEFORE + "; edited\n"}, {"old/c": BEFORE, "new/c": AFTER}],
)
def test_nothing_is_written_if_the_group_changed_since_the_report(tmp_path, since):
    old, new = folders(tmp_path, {"a": (BEFORE, AFTER), "b": (BEFORE, AFTER)})
    report = run(old, new).stdout
    goldens = contents(write(tmp_path, since) / "old")
    done = run_printed(report, tmp_path)
    assert (done.returncode, contents(old)) == (2, goldens)
    assert "review it again" in done.stderr


def test_the_command_for_removed_files_deletes_them(tmp_path):
    old, new = folders(tmp_path, {"a": (BEFORE, None), "b": (LIT, LIT)})
    run_printed(run(old, new).stdout, tmp_path)
    assert list(contents(old)) == ["b"]


@pytest.mark.parametrize("flags", [[], ["--up-to", "code"]])
def test_a_digest_that_would_check_nothing_is_refused(tmp_path, flags):
    old, new = folders(tmp_path, {"a": (BEFORE, AFTER)})
    assert run("accept", old, new, *flags, "--expect", "0").returncode == 2
    assert run(old, new, "--expect", "0").returncode == 2
    assert (old / "a").read_text() == BEFORE


@pytest.mark.parametrize("name", ["unified", "markdown", "html", "json", "junit"])
def test_every_format_has_the_command(tmp_path, name):
    folders(tmp_path, {"a": (BEFORE, AFTER)})
    assert (
        "spvdiff accept old new --group "
        in run("old", "new", "--format", name, cwd=tmp_path).stdout
    )


@needs("git")
def test_a_report_of_the_working_tree_stages_from_any_folder(tmp_path):
    git(write(tmp_path, {"sub/*.spvasm": BEFORE, "sub/other.spvasm": BEFORE}), "init", "-q")
    git(tmp_path, "add", ".")
    write(tmp_path, {"sub/*.spvasm": AFTER, "sub/other.spvasm": BEFORE + "; a comment\n"})
    here = tmp_path / "sub"
    report = run("git", "--", ".", cwd=here).stdout
    write(here, {"*.spvasm": REBUILT})
    run_printed(report, here)
    assert len(git(tmp_path, "diff", "--name-only").split()) == 2
    write(here, {"*.spvasm": AFTER})
    run_printed(report, here)
    assert git(tmp_path, "diff", "--name-only") == "sub/other.spvasm\n"


@needs("git")
def test_a_report_of_two_revisions_stages_from_the_second(tmp_path):
    git(tmp_path, "init", "-q")
    for name, text in (("before", BEFORE), ("after", AFTER)):
        git(write(tmp_path, {"a.spvasm": text}), "add", ".")
        git(tmp_path, "commit", "-qm", name)
        git(tmp_path, "tag", name)
    assert "to accept" not in run("git", "before..HEAD", cwd=tmp_path).stdout
    git(tmp_path, "checkout", "-q", "before")
    run_printed(run("git", "before..after", cwd=tmp_path).stdout, tmp_path)
    assert git(tmp_path, "diff", "--cached", "after") == ""


def test_quoting_for_windows():
    words = ["C:\\out\\a.spv", "a&b", "my files\\"]
    assert [*map(_for_cmd, words)] == ["C:\\out\\a.spv", '"a&b"', '"my files\\\\"']
    assert _for_cmd('cc "-DA=a&b" \\"') == '"cc ""-DA=a&b"" \\\\"""'


def test_this_system_s_shell_gives_back_each_word():
    words = ["a&b", "my files\\", 'cc "-DA=a&b" {input}', 'a\\"b', "it's", "^*", ""]
    program = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]
    done = subprocess.run(_for_a_shell(program + words), shell=True, capture_output=True)
    assert json.loads(done.stdout) == words
