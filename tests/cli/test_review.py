"""Deciding by edit: `--edit` and `--reviewed`."""

import pytest

from tests.support import run
from tests.triage.support import (
    AFTER,
    BEFORE,
    GOLDENS,
    contents,
    folders,
    run_json,
    run_printed,
    scaled,
)

BOTH = AFTER.replace("OpISub", "OpUMod")
OTHER = BEFORE.replace("OpISub", "OpUMod")


@pytest.fixture
def trees(tmp_path):
    news = {"a": AFTER, "b": AFTER, "both": BOTH, "other": OTHER, "same": BEFORE}
    return folders(tmp_path, {name: (BEFORE, new) for name, new in news.items()})


@pytest.fixture
def common(trees):
    edit, _ = run_json("diff", *trees)["edits"]
    assert (edit["pattern"], edit["files"]) == ("$1 + $2 -> $1 * $2", ["a", "b", "both"])
    return edit["id"]


def changed(folder):
    return sorted(name for name, data in contents(folder).items() if data != BEFORE.encode())


def test_an_edit_narrows_the_report(trees, common):
    assert run(*trees, "--edit", common, "--list").stdout.split() == ["a", "b", "both"]


def test_a_reviewed_edit_no_longer_decides_the_groups(trees, common):
    report = run_json("diff", *trees, "--reviewed", common)
    assert sorted(group["files"] for group in report["groups"]) == [["a", "b"], ["both", "other"]]
    assert [common in file["edits"] for file in report["files"]] == [1, 1, 1, 0, 0]


def test_accept_takes_the_files_that_have_no_other_edit(trees, common):
    digests = [
        group["digest"] for group in run_json("diff", *trees, "--reviewed", common)["groups"]
    ]
    done = run("accept", *trees, "--reviewed", common, *(f"--expect={d}" for d in digests))
    assert done.returncode == 0
    assert changed(trees[0]) == ["a", "b"]


def test_the_printed_command_takes_just_its_regrouped_files(tmp_path):
    news = {"a": scaled(7), "b": scaled(7), "both": scaled(8), "other": scaled()}
    news |= {name: news[name].replace("OpISub", "OpUMod") for name in ("both", "other")}
    trees = folders(tmp_path, {name: (scaled(), new) for name, new in news.items()})
    common = run_json("diff", *trees)["edits"][0]["id"]

    def changed(folder):
        return sorted(name for name, data in contents(folder).items() if data != scaled().encode())

    report = run(*trees, "--reviewed", common).stdout
    run_printed(report, trees[0])
    assert changed(trees[0]) == ["other"]  # in `both`, the reviewed edit has another factor
    run_printed(report, trees[0], "to accept it alone: ")
    assert changed(trees[0]) == ["both", "other"]


@pytest.mark.parametrize("flags", ["--edit 0000 --up-to code", "--reviewed 0000"])
def test_an_unknown_edit_is_refused(trees, flags):
    done = run("accept", *trees, *flags.split())
    assert (done.returncode, changed(trees[0])) == (2, []) and "no such edit" in done.stderr


def test_a_comment_counts_files_that_were_only_respelled(tmp_path):
    trees = folders(tmp_path, {"a": (BEFORE, BEFORE + "; why\n"), "b": (BEFORE, BEFORE)})
    assert "(1 file changed only in spelling" in run(*trees, "--format=markdown").stdout


def test_a_file_that_is_odd_in_a_reviewed_edit_is_still_named():
    trees = GOLDENS / "old", GOLDENS / "new"
    edit = run_json("diff", *trees)["edits"][0]["id"]
    assert (
        "only reviewed edits  [odd: haze.spv]" in run(*trees, "--stat", "--reviewed", edit).stdout
    )
