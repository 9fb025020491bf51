"""After exit code 2, the file of `-o` holds no earlier run's report, and no input is harmed."""

import json
import os
from xml.etree import ElementTree

import pytest

from spvdiff.render.formats import REPORT_FORMATS
from spvdiff.render.markdown.fitting import has_news
from tests.support import needs, run
from tests.triage.support import AFTER, BEFORE, LFS_POINTER, LIT, Repository, contents, folders


@pytest.fixture
def folder(tmp_path):
    array = "unsigned a[] = {" + ", ".join(hex(w) for w in memoryview(LIT).cast("I")) + "};"
    pairs = {"a": (BEFORE, AFTER), "a.h": (array, array), "log.txt": ("a", "b")}
    folders(tmp_path, pairs | {"wall.png": (None, LFS_POINTER)})
    return tmp_path


@pytest.mark.parametrize("format_name", REPORT_FORMATS)
def test_each_format_reports_the_failure(folder, format_name):
    flags = "--format", format_name, "-o", "report", "--full"
    assert run("old", "new", *flags, cwd=folder).returncode == 1
    assert run("old", "<gone>", *flags, cwd=folder).returncode == 2
    text = (folder / "report").read_text()
    with pytest.raises(OSError) as missing:  # to Windows, the name itself is wrong
        os.stat(folder / "<gone>")
    assert missing.value.strerror in text and "OpIMul" not in text
    if format_name == "json":
        assert json.loads(text)["verdict"] == "error"
    elif format_name == "junit":
        assert ElementTree.fromstring(text).get("errors") == "1"
    elif format_name == "html":
        assert "&lt;gone&gt;" in text
    assert has_news(text)


@pytest.mark.parametrize(
    "command",
    [
        "old/a missing",
        "old/a",
        "old new --fail-on braking",
        "--no-such-flag old new",
        "old new --include *.svp",
        "old new --group 0",
        "steps old/log.txt",
        pytest.param("git nope", marks=needs("git")),
    ],
)
def test_every_kind_of_failure(folder, command):
    if command.startswith("git"):
        Repository(folder)
    flags = "--format=markdown", "-oreport.md"
    run("old/a", "old/a", *flags, cwd=folder)
    assert not has_news((folder / "report.md").read_text())
    assert run(*command.split(), *flags, cwd=folder).returncode == 2
    assert "the comparison failed" in (folder / "report.md").read_text()


@pytest.mark.parametrize(
    "command",
    [
        "missing old/log.txt -o old/log.txt",
        "old/log.txt new/a --bad -o old/log.txt",
        "-o old/a new/a",
        "-o old/a.h new/a.h",
        "old missing -o old/a",
        "old missing --include *.txt -o old/log.txt",
        "old new --include log.txt -o new/log.txt",
        "old new -o new/wall.png",
        "steps missing --against old/log.txt -o old/log.txt",
    ],
)
def test_an_input_is_not_replaced(folder, command):
    before = contents(folder)
    assert (run(*command.split(), cwd=folder).returncode, contents(folder)) == (2, before)
