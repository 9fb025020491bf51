"""A report tells nothing of files outside the trees, nor a published one of the machine's paths."""

import pytest

from spvdiff.cli.settings import PUBLISHED_FORMATS
from spvdiff.render.formats import REPORT_FORMATS
from tests.cli.terminal import posix_only
from tests.support import needs, run
from tests.triage.support import (
    AFTER,
    BEFORE,
    LIT,
    Repository,
    contents,
    folders,
    run_json,
    verdicts,
    write,
)

SECRET = "TOKEN=hunter2\n"


@posix_only
@pytest.mark.parametrize("format_name", REPORT_FORMATS)
def test_what_a_link_leads_to_outside_is_not_printed(tmp_path, format_name):
    _, new = folders(tmp_path, dict.fromkeys(("a.spvasm", "b", "d/e", "git"), (BEFORE, None)))
    write(tmp_path, {"private.env": SECRET, "private/e": SECRET, "new/.git/config": SECRET})
    links = {"a.spvasm": "../private.env", "b": "../private.env", "d": "../private"}
    for name, target in (links | {"git": ".git/config", "added.spvasm": "b"}).items():
        (new / name).symlink_to(target)
    done = run("old", "new", "--format", format_name, cwd=tmp_path)
    assert done.returncode == 2 and "hunter2" not in done.stdout + done.stderr
    assert done.stderr.count("leads out of the compared trees") == 5
    run("accept", "old", "new", "--up-to", "interface", cwd=tmp_path)
    assert set(contents(tmp_path / "old").values()) == {BEFORE.encode()}


@posix_only
@needs("git")
def test_nor_what_a_link_in_a_working_tree_leads_to(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"a.spvasm": BEFORE})
    (write(tmp_path, {"untracked.env": SECRET}) / "a.spvasm").unlink()
    (tmp_path / "a.spvasm").symlink_to("untracked.env")
    done = repository.spvdiff("--format=markdown")
    assert done.returncode == 2 and "hunter2" not in done.stdout + done.stderr


@posix_only
def test_links_to_shaders_outside_and_to_text_inside_are_followed(tmp_path):
    old, new = folders(tmp_path, {"a": (BEFORE, None), "b": (BEFORE, None), "skip": ("SKIP",) * 2})
    write(tmp_path, {"cache/a": AFTER, "cache/notes": SECRET})
    for name, target in {"a": tmp_path / "cache/a", "b": "skip", "n": "../cache/notes"}.items():
        (new / name).symlink_to(target)
    assert verdicts(run_json("diff", old, new)) == {"a": "code", "b": "interface"}


@pytest.mark.parametrize("format_name", PUBLISHED_FORMATS)
@pytest.mark.parametrize("cwd", ["home of alice", "elsewhere"])
def test_no_absolute_path_is_published(tmp_path, format_name, cwd):
    root = tmp_path / "home of alice"
    old, new = folders(root, {"a": (BEFORE, AFTER), "bad.spv": (LIT, LIT[:50])})
    commands = [[old, new], [old, new / "missing"]]
    if format_name != "junit":
        commands += [[old / "a", new / "a"], ["steps", old / "a", new / "a"]]
    reports = []
    for command in commands:
        run(*command, "--format", format_name, "-o", root / "out", cwd=write(tmp_path / cwd, {}))
        reports.append((root / "out").read_text())
    assert not [report for report in reports if "alice" in report or tmp_path.name in report]
    folders_named = "OLD_DIR NEW_DIR" if cwd == "elsewhere" else "old new"
    assert f"spvdiff accept {folders_named} --group" in reports[0]
