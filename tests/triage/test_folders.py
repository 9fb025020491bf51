"""Which files of two folders are compared, and what becomes of the odd ones."""

import os
import sys

import pytest

import spvdiff
from tests.support import module
from tests.triage.support import (
    AFTER,
    BEFORE,
    LFS_POINTER,
    LIT,
    LIT_EDITED,
    folders,
    renumbered,
    triage,
    verdicts,
    write,
)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def test_spirv_is_found_by_content(tmp_path):
    report = triage(
        tmp_path,
        {
            "deep/er/golden.txt": (BEFORE, AFTER),
            "same.bin": (LIT, LIT),
            "notes.txt": ("one", "two"),
            "same.png": (b"\x89PNG\0", b"\x89PNG\0"),
            "new.png": (None, b"\x89PNG\0"),
            ".git/blob": (BEFORE, AFTER),
            ".spvdiff-0123.tmp": (LIT, None),
        },
    )
    assert verdicts(report) == {"deep/er/golden.txt": "code", "same.bin": "identical"}
    assert (report.verdict, report.counts) == ("code", {"code": 1, "identical": 1})


def test_equal_bytes_are_not_parsed(tmp_path):
    assert verdicts(triage(tmp_path, {"a.spv": (LIT[:50], LIT[:50])})) == {"a.spv": "identical"}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a.spv", LIT, LIT[:50]),
        ("a.spv", LIT, b""),
        ("a.spv", LIT, "not a module\n"),
        ("a.spv", None, LIT[:50]),
        ("a.spvasm", LFS_POINTER, LFS_POINTER.replace("96", "97")),
        ("a.spvasm", BEFORE, BEFORE + "OpStore %a %b %c ="),
        ("a.out", LIT, LFS_POINTER),
        ("a.out", LIT, LIT[:3]),
        ("a.out", BEFORE, ""),
        ("a.out", BEFORE, "; SPIR-V\n; Versi"),
        ("a.out", BEFORE, BEFORE.partition("OpStore")[0]),
        ("a.out", b"\xde\xad\0\1" * 9, LIT),
    ],
    ids=range(12),
)
def test_damage_is_an_error_row_and_the_run_goes_on(tmp_path, name, old, new):
    report = triage(tmp_path, {name: (old, new), "b": (BEFORE, AFTER)})
    assert (verdicts(report), report.verdict) == ({name: "error", "b": "code"}, "error")
    assert name in report.errors[0].error and "internal" not in report.errors[0].error


def test_a_file_that_is_too_large(tmp_path):
    pairs = {"a": (LIT, LIT + LIT), "b": ("x", "y" * 9999)}
    report = triage(tmp_path, pairs, max_size=len(LIT))
    assert verdicts(report) == {"a": "error"}
    assert "--max-size" in report.errors[0].error and "--max-size" in report.skipped[0].reason


def test_a_golden_that_loses_its_module(tmp_path):
    pairs = {"a.out": (BEFORE, "SKIP: FAILED\n"), "b.spvasm": (module(), "SKIP: FAILED\nwhy\n")}
    (group,) = triage(tmp_path, pairs).groups
    assert group.summary.startswith("module removed")
    assert len(group.files) == 2 and group.verdict >= "code"


def test_text_is_compared_only_when_asked_for(tmp_path):
    pairs = {"a.out": ("ERROR: 0:3: no\n", "ERROR: 0:4: no\n"), "b.out": ("", "ERROR\n")}
    assert triage(tmp_path, pairs).files == ()
    report = triage(tmp_path, pairs, include="*.out")
    assert (verdicts(report), len(report.groups)) == ({"a.out": "text", "b.out": "text"}, 2)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"include": ["*.a"]}, "d/e/z.a d/y.a x.a"),
        ({"include": ["**/x.*", "d/e"]}, "d/e/z.a d/x.b x.a"),
        ({"include": ["./d/*.a"]}, "d/e/z.a d/y.a"),
        ({"exclude": ["e/"]}, "d/x.b d/y.a x.a"),
        ({"exclude": ["/x.*"]}, "d/e/z.a d/x.b d/y.a"),
        ({"include": ["*.a"], "exclude": ["d"]}, "x.a"),
    ],
)
def test_globs(tmp_path, options, expected):
    pairs = dict.fromkeys(["x.a", "d/x.b", "d/y.a", "d/e/z.a"], (LIT, LIT))
    assert " ".join(verdicts(triage(tmp_path, pairs, **options))) == expected


def test_a_glob_that_chooses_nothing_is_an_error(tmp_path):
    with pytest.raises(spvdiff.InputError, match=r"--include \*\.svp: it matches no file"):
        triage(tmp_path, {"a.spv": (LIT, LIT)}, include=["*.spv", "*.svp"])


def test_added_and_removed(tmp_path):
    report = triage(tmp_path, {"gone": (BEFORE, None), "come": (None, LIT)})
    assert verdicts(report) == {"come": "added", "gone": "removed"}
    assert [(g.summary, g.diff) for g in report.groups] == [
        ("file removed", None),
        ("file added; module added, with many operations (for the fragment stage)", None),
    ]
    assert report.verdict == "interface"


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [(LIT, LIT, "identical"), (BEFORE, renumbered(BEFORE), "equivalent"), (BEFORE, AFTER, "code")],
    ids=range(3),
)
def test_a_rename_is_noticed(tmp_path, old, new, verdict):
    report = triage(tmp_path, {"a": (old, None), "d/b": (None, new)})
    (file,) = report.files
    assert (file.old_path, file.path, file.verdict) == ("a", "d/b", verdict)
    assert "file renamed" in report.groups[0].edits and report.verdict >= "text"


def test_twins_that_move_keep_their_names(tmp_path):
    pairs = {"1/a": (LIT, None), "1/b": (LIT, None), "0/b": (None, LIT), "2/a": (None, LIT_EDITED)}
    renames = {file.old_path: file.path for file in triage(tmp_path, pairs).files}
    assert renames == {"1/a": "2/a", "1/b": "0/b"}


@pytest.mark.parametrize("suffixes", [(".expected", ".actual"), (".txt", ".new.txt"), ("", ".new")])
def test_files_side_by_side(tmp_path, suffixes):
    old, new = suffixes
    write(tmp_path, {f"a{old}": BEFORE, f"a{new}": AFTER, f"b{old}": LIT})
    report = spvdiff.diff_trees(tmp_path, tmp_path, suffixes=suffixes)
    assert verdicts(report) == {f"a{new}": "code", f"b{old}": "removed"}
    assert report.files[0].old_path is None


def test_one_tree_inside_the_other(tmp_path):
    write(tmp_path, {"a": BEFORE, "out/a": AFTER})
    assert verdicts(spvdiff.diff_trees(tmp_path, tmp_path / "out")) == {"a": "code"}


def test_a_missing_folder(tmp_path):
    with pytest.raises(spvdiff.InputError, match="nowhere"):
        spvdiff.diff_trees(tmp_path, tmp_path / "nowhere")


@posix_only
def test_links_and_pipes(tmp_path):
    old, new = folders(tmp_path, {"d/a": (BEFORE, None), "b.spv": (LIT, None), "c": (LIT, None)})
    (new / "d").symlink_to(write(tmp_path / "elsewhere", {"a": AFTER}))
    (new / "loop").symlink_to(new)
    (new / "self").symlink_to("self")
    (new / "b.spv").symlink_to("nowhere")
    os.mkfifo(new / "c")
    assert verdicts(spvdiff.diff_trees(old, new)) == {"b.spv": "error", "c": "error", "d/a": "code"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs any bytes in a file name")
def test_paths_are_safe_to_print(tmp_path):
    name = os.fsdecode(b"a\x1b[2J\n\xff")
    report = triage(tmp_path, {name: (BEFORE, AFTER)})
    assert (report.files[0].path, report.files[0].real_path) == (r"a\x1b[2J\x0a\xff", name)
    assert report.groups[0].diff.new_name.isprintable()
