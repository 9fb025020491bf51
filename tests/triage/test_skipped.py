"""A changed file that seems to hold SPIR-V is compared, or it is named."""

import gzip
import json
from xml.etree import ElementTree

import pytest

import spvdiff
from spvdiff.render.formats import REPORT_FORMATS, View, render_report
from spvdiff.render.markdown.fitting import has_news
from tests.support import SHADERS, module, needs_links, run
from tests.triage.support import write

OLD, NEW = ((SHADERS / name).read_bytes() for name in ("lit.spv", "lit-edited.spv"))
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n"
UNREADABLE = {
    "gzip": (gzip.compress(b"a texture"), gzip.compress(b"another")),
    "Git LFS": (POINTER.format("0" * 64), POINTER.format("1" * 64)),
    "'$2'": ('a = R"(%x = OpLoad %t $1)";', 'a = R"(%x = OpLoad %t $2)";'),
    "ordinary strings": ('"OpMemoryModel Logical Simple\\n"', '"OpMemoryModel Logical GLSL450\\n"'),
    "expected a number": (
        "int a[] = {0x07230203, 1, 0, kOld};",
        "int a[] = {0x07230203, 1, 0, kNew};",
    ),
}


def report_of(tmp_path, old, new, **options):
    write(tmp_path / "old", old)
    write(tmp_path / "new", new)
    return spvdiff.diff_trees(tmp_path / "old", tmp_path / "new", **options)


@pytest.mark.parametrize("cause", UNREADABLE)
def test_what_cannot_be_read_is_skipped_unless_it_should_be_readable(tmp_path, cause):
    old, new = UNREADABLE[cause]
    report = report_of(tmp_path, {"a.dat": old, "same": old}, {"a.dat": new, "same": old})
    (skipped,) = report.skipped
    assert skipped.path == "a.dat" and cause in skipped.reason and not report.errors
    if cause not in ("'$2'", "ordinary strings"):  # those are compared as text then
        assert report_of(tmp_path, {}, {}, include=["a.dat"]).verdict == "error"
        assert report_of(tmp_path, {"a.dat": OLD}, {}).verdict == "error"
    assert report_of(tmp_path, {"b.spv": old}, {"b.spv": new}).verdict == "error"


def test_a_test_that_quotes_a_module_is_never_an_error(tmp_path):
    good = f'a = R"({module()})";'
    broken = good + "\nint b[] = {0x07230203, kBad};"
    report = report_of(tmp_path, {"a.cpp": good}, {"a.cpp": broken.replace("%fn\n", "$1\n")})
    assert not report.errors and report.files


@needs_links
def test_dangling_links_under_any_name(tmp_path):
    report_of(tmp_path, {"x": ""}, {"x": ""})
    for side, target in (("old", "gone"), ("new", "lost")):
        (tmp_path / side / "moved").symlink_to(target)
        (tmp_path / side / "same").symlink_to("nowhere")
    (skipped,) = report_of(tmp_path, {}, {}).skipped
    assert (skipped.path, skipped.reason) == (
        "moved",
        "a symbolic link that leads to no file: lost",
    )


@pytest.fixture
def report(tmp_path):
    old, new = UNREADABLE["gzip"]
    return report_of(
        tmp_path, {"pack.z": old, "a.txt": "a"}, {"pack.z": new, "a.txt": "b", "c": "c"}
    )


@pytest.mark.parametrize("format_name", REPORT_FORMATS)
def test_every_format_names_a_skipped_file(report, format_name):
    text = render_report(report, format_name, View())
    assert "pack.z" in text and "gzip data" in text
    if format_name == "json":
        assert (json.loads(text)["skipped"][0]["path"], json.loads(text)["other_files"]) == (
            "pack.z",
            2,
        )
    elif format_name == "junit":
        assert ElementTree.fromstring(text).find(".//testcase[skipped]").get("name") == "pack.z"
    else:
        assert "1 file skipped; 2 other changed files not looked into" in text
    assert format_name != "markdown" or has_news(text)


def test_a_skipped_file_is_no_cause_for_failure(report, tmp_path):
    done = run("old", "new", "--list", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "") and "skipped pack.z: " in done.stderr


@needs_links
def test_folders_that_link_to_each_other_are_not_walked_in_every_order(tmp_path):
    count = 12
    report_of(tmp_path, *({f"d{n}/a.spv": OLD for n in range(count)} for _ in range(2)))
    for side in ("old", "new"):
        for n in range(count):
            for other in range(count):
                (tmp_path / side / f"d{n}/to{other}").symlink_to(f"../d{other}")
    report = report_of(tmp_path, {}, {})
    assert (len(report.files), report.skipped) == (count * count, ())


@needs_links
def test_a_link_behind_a_link_is_followed_if_it_leads_elsewhere(tmp_path):
    report_of(tmp_path, {"x": ""}, {"x": ""})
    for side, target in (("old", "a"), ("new", "b")):
        outside = tmp_path / f"outside-{side}"
        for name in "ab":
            (outside / name).mkdir(parents=True)
            (outside / name / "shader.spv").write_bytes(OLD if name == "a" else NEW)
        (outside / "moved").symlink_to(target)
        (outside / "same").symlink_to("a")
        (tmp_path / side / "lib").symlink_to(outside)
    report = report_of(tmp_path, {}, {})
    assert [file.path for file in report.files if file.group] == ["lib/moved/shader.spv"]
    assert not report.skipped
