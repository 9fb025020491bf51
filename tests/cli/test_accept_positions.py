"""Accepting some of a group's files by their positions: `--group ID:1-3+7`."""

import pytest

from tests.support import needs, run
from tests.triage.support import Repository, contents, folders, run_json, run_printed, scaled, write

NEW = dict.fromkeys("acdef", scaled(2)) | {"b": scaled(7)}  # `b` is odd, and has no position


@pytest.fixture
def trees(tmp_path):
    return folders(tmp_path, {name: (scaled(), new) for name, new in NEW.items()})


def choosing(report, positions):
    (group,) = report["groups"]
    return "--group", f"{group['id']}:{positions}", "--expect", group["digest"]


def changed(folder):
    return sorted(name for name, data in contents(folder).items() if data != scaled().encode())


def test_positions_count_the_files_that_are_not_odd(trees):
    assert run("accept", *trees, *choosing(run_json("diff", *trees), "2-3+5+3")).returncode == 0
    assert changed(trees[0]) == ["c", "d", "f"]


def test_nothing_is_taken_once_the_positions_have_shifted(trees):
    flags = choosing(run_json("diff", *trees), "2")
    write(trees[1], {"a": scaled()})
    done = run("accept", *trees, *flags)
    assert done.returncode == 2 and "review it again" in done.stderr and not changed(trees[0])


@pytest.mark.parametrize("positions", ["", "0", "6", "3-2", "1+", "1,2", "x", "9" * 20])
def test_bad_positions_are_refused(trees, positions):
    done = run("accept", *trees, *choosing(run_json("diff", *trees), positions))
    assert done.returncode == 2 and not changed(trees[0])
    assert "come positions" in done.stderr or "no range of the group's 5 files" in done.stderr


def test_without_a_digest_the_example_and_the_command_for_those_files_are_shown(trees, tmp_path):
    shown = run("accept", *trees, *choosing(run_json("diff", *trees), "4")[:2]).stderr
    assert "\n== a\n" in shown and not changed(trees[0])
    assert run_printed(shown, tmp_path, "to accept what is shown above: ").returncode == 0
    assert changed(trees[0]) == ["e"]


@needs("git")
def test_in_a_repository_they_are_staged(tmp_path, trees):
    repository = Repository(tmp_path / "repository")
    repository.commit(dict.fromkeys(NEW, scaled()))
    write(repository.path, NEW)
    done = repository.spvdiff("--accept", *choosing(run_json("diff", *trees), "1+5"))
    assert done.returncode == 0
    assert repository.git("diff", "--staged", "--name-only").split() == ["a", "f"]
