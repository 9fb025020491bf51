"""`--fail-on breaking` and `--allow`."""

import json
from xml.etree import ElementTree

import pytest

from tests.support import module, run
from tests.triage.support import write

PLAIN = module()
NEEDS_MORE = module(head="OpCapability Int64")
MIXED = module(head="OpCapability Float64")


@pytest.mark.parametrize(
    ("old", "new", "flags", "code"),
    [
        (PLAIN, NEEDS_MORE, "--fail-on breaking", 1),
        (NEEDS_MORE, PLAIN, "--fail-on breaking", 0),
        (NEEDS_MORE, PLAIN, "--fail-on interface", 1),
        (PLAIN, NEEDS_MORE, "--fail-on breaking --allow capability", 0),
        (PLAIN, NEEDS_MORE, "--fail-on interface --allow capability", 0),
        (PLAIN, NEEDS_MORE, "--fail-on breaking --allow version", 1),
        (PLAIN, NEEDS_MORE, "--fail-on code --allow capability", 1),
        (PLAIN, NEEDS_MORE, "--allow capabilities", 2),
    ],
    ids=lambda value: value if len(str(value)) < 50 else "",
)
def test_two_files(tmp_path, old, new, flags, code):
    (tmp_path / "old").write_text(old)
    (tmp_path / "new").write_text(new)
    assert run("old", "new", *flags.split(), cwd=tmp_path).returncode == code


@pytest.fixture
def trees(tmp_path):
    gone = module("%x = OpIAdd %uint %u1 %u2\n" + "OpNop\n" * 80)
    write(
        tmp_path / "old", {"less.spvasm": NEEDS_MORE, "z.spvasm": NEEDS_MORE, "gone.spvasm": gone}
    )
    write(tmp_path / "new", {"less.spvasm": PLAIN, "z.spvasm": MIXED, "came.spvasm": PLAIN})
    return lambda *flags: run("old", "new", "--fail-on=breaking", *flags, cwd=tmp_path)


def test_trees_fail_for_breaking_changes_and_removed_files(trees):
    done = trees("--format=junit")
    cases = ElementTree.fromstring(done.stdout).findall(".//testcase[failure]")
    assert (done.returncode, [case.get("name") for case in cases]) == (
        1,
        ["gone.spvasm", "z.spvasm"],
    )
    assert trees("--allow=capability").returncode == 1
    assert trees("--allow=capability", "--allow=module").returncode == 0


@pytest.mark.parametrize("format_name", ["unified", "markdown", "html", "json", "junit"])
def test_breaking_changes_come_first(trees, format_name):
    text = trees(f"--format={format_name}", "--include=z.*").stdout
    assert text.index("capability Float64 added") < text.index("capability Int64 removed")


def test_groups_that_break_come_first(trees):
    first = json.loads(trees("--format=json").stdout)["groups"][0]
    assert first["files"] == ["z.spvasm"]
    assert [change["impact"] for change in first["interface"]] == ["breaking", "compatible"]


@pytest.mark.parametrize(
    ("flags", "warnings"),
    [
        ("--fail-on=code", 1),
        ("--fail-on=never", 1),
        ("--fail-on=code --quiet", 0),
        ("--fail-on=interface", 0),
        ("--fail-on=breaking", 0),
    ],
)
def test_allow_warns_once_where_it_can_have_no_effect(trees, flags, warnings):
    said = trees("--allow=capability", *flags.split()).stderr
    assert said.count("warning: --allow has no effect with --fail-on") == warnings
