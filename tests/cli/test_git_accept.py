"""`spvdiff git --accept`, as a report prints it."""

import pytest

from tests.cli.terminal import posix_only
from tests.support import as_binary, needs
from tests.triage.support import (
    AFTER,
    BEFORE,
    LIT,
    OTHERWISE,
    Repository,
    contents,
    run_printed,
    scaled,
    write,
)

pytestmark = needs("git")


def branches(path, before, after):
    """A repository on `main`, with a branch `topic`. None removes a file."""
    repository = Repository(path)
    repository.commit(before)
    repository.git("switch", "-qc", "topic")
    repository.git("rm", "-q", "--ignore-unmatch", "-", *(n for n in after if after[n] is None))
    repository.commit(after)
    repository.git("switch", "-q", "main")
    return repository


def state(repository):
    files = {n: data for n, data in contents(repository.path).items() if not n.startswith(".git/")}
    return files, repository.git("ls-files", "--stage")


def test_a_rename_leaves_one_file(tmp_path):
    repository = branches(tmp_path, {"d/a.spv": LIT}, {"d/a.spv": None, "d/b.spv": LIT})
    report = repository.spvdiff("main..topic", "--relative", within="d").stdout
    assert "|" not in report
    assert run_printed(report, tmp_path / "d").stdout.startswith("staged a.spv -> b.spv\n")
    assert repository.git("ls-files") == "d/b.spv\n" and repository.git("diff", "topic") == ""


@pytest.mark.parametrize(
    "commands",
    [
        [],
        [["add", "b"]],
        [["commit", "-qam", "Later"]],
        [["update-index", "--assume-unchanged", "b"]],
    ],
    ids=["edited", "staged", "committed", "hidden from git"],
)
def test_an_edit_is_never_overwritten(tmp_path, commands):
    repository = branches(tmp_path, dict.fromkeys("ab", BEFORE), dict.fromkeys("ab", AFTER))
    report = repository.spvdiff("main...topic").stdout
    write(tmp_path, {"b": OTHERWISE})
    for command in commands:
        repository.git(*command)
    before = state(repository)
    done = run_printed(report, tmp_path)
    assert (done.returncode, state(repository)) == (2, before)
    assert "b: nothing was accepted" in done.stderr


@pytest.mark.parametrize("untracked", ["d/new.spv", "d"])
def test_nor_is_an_untracked_file(tmp_path, untracked):
    repository = branches(tmp_path, {"a": BEFORE}, {"d/new.spv": as_binary(AFTER)})
    write(tmp_path, {untracked: "mine"})
    done = run_printed(repository.spvdiff("main..topic").stdout, tmp_path)
    assert (done.returncode, (tmp_path / untracked).read_text()) == (2, "mine")


def test_nor_is_a_version_that_only_the_index_has(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"a": BEFORE})
    write(tmp_path, {"a": OTHERWISE})
    repository.git("add", "a")
    write(tmp_path, {"a": AFTER})
    done = run_printed(repository.spvdiff("HEAD").stdout, tmp_path)
    assert (done.returncode, repository.git("show", ":a")) == (2, OTHERWISE)


def test_a_branch_that_moved_since_the_report_is_refused(tmp_path):
    repository = branches(tmp_path, {"a": BEFORE}, {"a": AFTER})
    report = repository.spvdiff("main..topic").stdout
    repository.git("switch", "-q", "topic")
    repository.commit({"a": AFTER + "; built again\n"})
    repository.git("switch", "-q", "main")
    done = run_printed(report, tmp_path)
    assert (done.returncode, repository.git("status", "--short")) == (2, "")


def test_an_odd_file_is_staged_only_alone(tmp_path):
    repository = Repository(tmp_path)
    repository.commit(dict.fromkeys("abcd", scaled()))
    write(tmp_path, dict.fromkeys("abc", scaled(50)) | {"d": scaled(77)})
    report = repository.spvdiff().stdout
    group = report.partition("== group ")[2].partition(":")[0]
    assert repository.spvdiff("--group", group, "-z").stdout == "a\0b\0c\0"
    assert repository.spvdiff("--accept", "--group", group).returncode == 2
    assert repository.git("diff", "--cached") == ""
    run_printed(report, tmp_path)
    assert repository.git("diff", "--name-only") == "d\n"
    run_printed(report, tmp_path, "to accept it alone: ")
    assert repository.git("diff", "--name-only") == ""


def test_a_removed_file_is_staged_as_removed(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"a": BEFORE})
    (tmp_path / "a").unlink()
    run_printed(repository.spvdiff().stdout, tmp_path)
    assert repository.git("status", "--short") == "D  a\n"


@posix_only
def test_a_link_is_refused(tmp_path):
    repository = Repository(tmp_path)
    (tmp_path / "current").symlink_to("a")
    repository.commit({"a": BEFORE, "b": AFTER})
    (tmp_path / "current").unlink()
    (tmp_path / "current").symlink_to("b")
    done = run_printed(repository.spvdiff().stdout, tmp_path)
    assert done.returncode == 2 and "symbolic link" in done.stderr


@pytest.mark.parametrize(
    "flags",
    ["--accept", "--file a", "--accept --file a -o out", "--accept --file a main..HEAD"],
)
def test_misuse_stages_nothing(tmp_path, flags):
    repository = Repository(tmp_path)
    repository.commit({"a": BEFORE})
    write(tmp_path, {"a": AFTER})
    assert repository.spvdiff(*flags.split()).returncode == 2
    assert repository.git("diff", "--cached") == ""


@pytest.mark.parametrize("revisions", [[], ["main..topic"]])
def test_removing_a_file_does_not_take_the_folder_that_replaced_it(tmp_path, revisions):
    repository = branches(tmp_path, {"a": BEFORE}, {"a": None, "a/notes": "unreviewed"})
    if not revisions:
        (tmp_path / "a").unlink()
        write(tmp_path, {"a/notes": "unreviewed"})
    done = run_printed(repository.spvdiff(*revisions).stdout, tmp_path)
    assert (done.returncode, repository.git("ls-files")) == (2, "a\n")
