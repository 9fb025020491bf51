"""No command takes an odd file with its group, nor any file with a value that was not shown."""

import re

import pytest

from tests.support import run
from tests.triage.support import (
    contents,
    folders,
    run_json,
    run_printed,
    scaled,
)


def goldens(tmp_path, factors):
    return folders(tmp_path, {f"f{n}": (scaled(), scaled(k)) for n, k in enumerate(factors)})


def left(old, new):
    return sorted(name for name, data in contents(old).items() if data != contents(new)[name])


@pytest.mark.parametrize(
    ("factors", "odd"),
    [
        ([50, 50, 50, 77], ["f3"]),
        ([77, 77] + [50] * 4, ["f0", "f1"]),
        ([77, 77, 77] + [50] * 9, ["f0", "f1", "f2"]),
        ([77] + [50, 60] * 3, ["f0"]),
        ([50, 50, 77, 77], []),
        ([50, 60, 70], []),
    ],
)
def test_a_small_minority_is_odd_and_stays_behind(tmp_path, factors, odd):
    trees = goldens(tmp_path, factors)
    (group,) = run_json("diff", *trees)["groups"]
    assert (group["odd_files"], len(group["files"])) == (odd, len(factors))
    assert group["example"] not in odd
    assert run_printed(run(*trees).stdout, tmp_path).returncode == 0
    assert left(*trees) == odd


@pytest.mark.parametrize("labels", [(": ", " it alone: "), (" it alone: ", ": ")])
def test_an_odd_file_has_a_command_of_its_own_before_or_after_its_groups(tmp_path, labels):
    trees = goldens(tmp_path, [50, 50, 50, 77])
    report = run(*trees).stdout
    assert "f3: $1 / 9u -> $1 * 77u\n" in report
    for label, count in zip(labels, (3 if "alone" in labels[0] else 1, 0), strict=True):
        assert run_printed(report, tmp_path, "to accept" + label).returncode == 0
        assert len(left(*trees)) == count


def test_a_path_that_a_shell_might_read_stays_out_of_the_command(tmp_path):
    pairs = dict.fromkeys("abc", (scaled(), scaled(50))) | {"%x% & $(y)": (scaled(), scaled(77))}
    trees = folders(tmp_path, pairs)
    (odd,) = run_json("diff", "old", "new", cwd=tmp_path)["groups"][0]["odd"]
    assert re.fullmatch(r"[\w -]+", odd["command"])
    run_printed(odd["command"].replace("spvdiff", "!spvdiff"), tmp_path, "!")
    assert left(*trees) == ["a", "b", "c"]


def test_reviewing_an_edit_does_not_take_its_odd_file(tmp_path):
    """Among all the files with the edit, `f3` would be one of two large halves."""
    trees = goldens(tmp_path, [50, 50, 50, 77])
    folders(tmp_path, {f"g{n}": (scaled(), scaled(77, "OpNoLine")) for n in range(3)})
    edit = run_json("diff", *trees)["edits"][0]["id"]
    refusal = run("accept", *trees, "--reviewed", edit).stderr
    run_printed(refusal, tmp_path, "shown above: ")
    assert left(*trees) == ["f3", "g0", "g1", "g2"]


@pytest.mark.parametrize("flag", ["--group", "--reviewed", "--file"])
def test_without_a_digest_the_files_are_shown_and_not_taken(tmp_path, flag):
    trees = goldens(tmp_path, [50, 50])
    report = run_json("diff", *trees)
    name = {"--group": report["groups"][0]["id"], "--reviewed": report["edits"][0]["id"]}
    goldens(tmp_path, [77, 77])
    refused = run("accept", *trees, flag, name.get(flag, "f0"))
    assert (refused.returncode, left(*trees)) == (2, ["f0", "f1"]) and "* 77u" in refused.stderr
    assert run_printed(refused.stderr, tmp_path, "shown above: ").returncode == 0
    assert left(*trees) == ["f1"] * (flag == "--file")


def test_a_digest_that_nothing_has_is_refused(tmp_path):
    trees = folders(tmp_path, {"a": (scaled(), scaled(50, "OpNoLine"))})
    edit = run_json("diff", *trees)["edits"][0]["id"]
    done = run("accept", *trees, "--reviewed", edit, "--expect", "0")
    assert done.returncode == 2 and "review it again" in done.stderr


@pytest.mark.parametrize("format_name", ["unified", "markdown"])
def test_a_report_that_cuts_the_values_short_leads_to_one_that_does_not(tmp_path, format_name):
    factors = range(100, 160)
    trees = goldens(tmp_path, factors)
    report = run("old", "new", "--format", format_name, cwd=tmp_path).stdout
    assert "spvdiff accept" not in report and "--expect" not in report
    whole = run_printed(report.replace("spvdiff diff", "!spvdiff diff"), tmp_path, "!").stdout
    assert all(f"* {factor}u" in whole for factor in factors)
    run_printed(whole, tmp_path)
    assert left(*trees) == []


@pytest.mark.parametrize("format_name", ["unified", "markdown"])
def test_so_does_one_that_cuts_the_only_diff_with_a_value(tmp_path, format_name):
    many = "\n".join(f"%n{n} = OpIMul %uint %x %k{n}\nOpStore %a %n{n}" for n in range(1000, 1100))
    constants = "\n".join(f"%k{n} = OpConstant %uint {n}" for n in range(1000, 1100))
    folders(tmp_path, {"a": (scaled(), scaled(None, many, constants))})
    report = run("old", "new", "--format", format_name, "--max-length=2500", cwd=tmp_path).stdout
    assert "1099" not in report and "spvdiff accept" not in report and "spvdiff diff" in report


def test_a_report_of_some_functions_has_no_command(tmp_path):
    report = run(*goldens(tmp_path, [50]), "--function", "other").stdout
    assert "== group" in report and "--expect" not in report


def test_the_values_of_a_reviewed_edit_are_shown_again_beside_its_command(tmp_path):
    trees = goldens(tmp_path, [50] * 3)
    edit = run_json("diff", *trees)["edits"][0]["id"]
    goldens(tmp_path, [50, 60, 70])
    report = run(*trees, "--reviewed", edit).stdout
    assert "to accept: " in report and all(f"* {factor}u" in report for factor in (50, 60, 70))
