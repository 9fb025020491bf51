"""`spvdiff accept`."""

import os
import shutil
import signal

import pytest

from tests.cli.terminal import posix_only, start
from tests.support import run
from tests.triage.support import (
    AFTER,
    BEFORE,
    GOLDENS,
    LIT,
    contents,
    folders,
    run_json,
    write,
)

# The command, killed when its third file is written but not yet in place.
KILLED_HALFWAY = """
import itertools, os, signal
from spvdiff.cli.main import run
calls = itertools.count(1)
os.fsync = lambda _: next(calls) == 3 and os.kill(os.getpid(), signal.SIGKILL)
run()
"""


@pytest.fixture
def goldens(tmp_path):
    return shutil.copytree(GOLDENS / "old", tmp_path / "goldens")


def accepted(goldens):
    """The files that changed, each of which must now be the new one."""
    old, new, now = map(contents, (GOLDENS / "old", GOLDENS / "new", goldens))
    assert now.keys() == old.keys()
    changed = sorted(name for name in now if now[name] != old[name])
    assert all(now[name] == new[name] for name in changed)
    return " ".join(name.removesuffix(".spv") for name in changed)


def test_a_group(goldens):
    groups = run_json("diff", goldens, GOLDENS / "new")["groups"]
    chosen = "--group", groups[-1]["id"], "--expect", groups[-1]["digest"]
    done = run("accept", goldens, GOLDENS / "new", *chosen)
    assert (done.returncode, accepted(goldens)) == (0, "dim fade")
    assert done.stdout.endswith("fade.spv\nupdated 2 files\n")
    assert "left out haze.spv, which is odd: $1 / 4.0 -> $1 * 0.25" in done.stderr
    chosen = "--file", "haze.spv", "--expect", groups[-1]["odd"][0]["digest"]
    assert run("accept", goldens, GOLDENS / "new", *chosen).returncode == 0
    assert accepted(goldens) == "dim fade haze"
    remaining = run_json("diff", goldens, GOLDENS / "new")["groups"]
    assert [group["id"] for group in remaining] == [group["id"] for group in groups[:-1]]


@pytest.mark.parametrize("separator", sorted({"/", os.sep}))
def test_a_file_is_named_with_either_separator(tmp_path, separator):
    old, new = folders(tmp_path, {"sub/a": (BEFORE, AFTER)})
    done = run("accept", old, new, "--file", f"sub{separator}a", "--dry-run")
    assert done.returncode == 0 and done.stdout.endswith("would update 1 file\n")


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        ("equivalent", "invert square"),
        ("debug", "grey invert square"),
        ("code", "dim edge fade grey haze invert square"),
    ],
)
def test_up_to_a_verdict(goldens, verdict, expected):
    done = run("accept", goldens, GOLDENS / "new", "--up-to", verdict)
    assert accepted(goldens) == expected and "copy.spv" not in done.stdout


def test_up_to_leaves_out_a_file_that_was_shown_to_differ(goldens):
    done = run("accept", goldens, GOLDENS / "new", "--up-to", "code", "--prove")
    assert (done.returncode, accepted(goldens)) == (0, "dim fade grey haze invert square")
    assert done.stderr == "spvdiff: warning: left out edge.spv, which computes something else\n"


@pytest.mark.parametrize("dry_run", [[], ["--dry-run"]])
@pytest.mark.parametrize("flag", ["--group", "--file", "--reviewed", "--expect"])
def test_up_to_takes_no_other_choice(goldens, flag, dry_run):
    done = run("accept", goldens, GOLDENS / "new", "--up-to=debug", flag, "x", *dry_run)
    assert (done.returncode, done.stdout, accepted(goldens)) == (2, "", "")
    assert "--up-to cannot be combined" in done.stderr


def test_a_digest_guards_the_list_of_a_group(goldens):
    group = run_json("diff", goldens, GOLDENS / "new")["groups"][-1]
    flags = "--group", group["id"], "--expect", group["digest"], "--list"
    assert run(goldens, GOLDENS / "new", *flags).stdout == "dim.spv\nfade.spv\n"
    shutil.copy(GOLDENS / "new/dim.spv", goldens)
    done = run(goldens, GOLDENS / "new", *flags)
    assert (done.returncode, done.stdout) == (2, "")


@pytest.mark.parametrize(("flags", "code"), [("--up-to code --dry-run", 0), ("", 2)])
def test_nothing_is_written(goldens, flags, code):
    done = run("accept", goldens, GOLDENS / "new", *flags.split())
    assert (done.returncode, accepted(goldens)) == (code, "")
    assert code or done.stdout.endswith("would update 7 files\n")


def test_only_delete_deletes(tmp_path):
    old, new = folders(tmp_path, {"gone": (LIT, None), "a": (BEFORE, None), "d/e/b": (None, AFTER)})
    before = contents(old)
    run("accept", old, new, "--up-to", "interface", "--delete", "--dry-run")
    assert contents(old) == before and not (old / "d").exists()
    done = run("accept", old, new, "--up-to", "interface")
    assert contents(old) == before | contents(new) and "--delete" in done.stdout
    run("accept", old, new, "--up-to", "code", "--delete")
    assert contents(old) == before | contents(new)
    run("accept", old, new, "--up-to", "interface", "--delete")
    assert contents(old) == contents(new)


@pytest.mark.parametrize("data", [AFTER, LIT], ids=["replaced", "renamed"])
@pytest.mark.parametrize(("was", "now"), [("a", "a/b/c"), ("a/b/c", "a")])
def test_a_file_and_a_folder_trade_places(tmp_path, was, now, data):
    old, new = folders(tmp_path, {was: (LIT, None), now: (None, data)})
    accept = "accept", old, new, "--up-to", "interface"
    for refused in (run(*accept, "--dry-run"), run(*accept)):
        assert refused.returncode == 2 and f"{was} is in its way" in refused.stderr
    assert run(*accept, "--delete", "--dry-run").returncode == 0
    assert contents(old) == {was: LIT}
    assert (run(*accept, "--delete").returncode, contents(old)) == (0, contents(new))


def test_a_golden_moves_out_of_a_folder_that_becomes_a_file(tmp_path):
    old, new = folders(tmp_path, {"a/b": (LIT, None), "c/b": (None, LIT), "a": (None, AFTER)})
    done = run("accept", old, new, "--up-to", "interface", "--delete")
    assert (done.returncode, contents(old)) == (0, contents(new))


def test_a_folder_with_another_file_is_not_replaced(tmp_path):
    old, new = folders(tmp_path, {"a/b": (LIT, None), "a/notes": ("mine", None), "a": (None, LIT)})
    before = contents(old)
    done = run("accept", old, new, "--up-to", "interface", "--delete")
    assert (done.returncode, contents(old)) == (2, before)


def test_a_damaged_file_is_never_accepted(tmp_path):
    old, new = folders(tmp_path, {"a": (LIT, LIT[:50]), "b": (BEFORE, AFTER)})
    done = run("accept", old, new, "--up-to", "interface")
    assert (done.returncode, contents(old)) == (2, {"a": LIT, "b": AFTER.encode()})


def test_side_by_side(tmp_path):
    write(tmp_path, {"a.expected": BEFORE, "a.actual": AFTER, "b.actual": LIT})
    run(
        "accept", tmp_path, "--suffixes", ".expected", ".actual", "--up-to", "interface", "--delete"
    )
    now = contents(tmp_path)
    assert (now["a.expected"], now["b.expected"], len(now)) == (AFTER.encode(), LIT, 4)


@posix_only
def test_nothing_is_written_or_deleted_through_a_link(tmp_path):
    outside = write(tmp_path / "outside", {"a": BEFORE, "gone": LIT})
    old, new = folders(tmp_path, {"plain": (BEFORE, AFTER)})
    write(new, {"file": AFTER, "folder/a": AFTER, "folder/d/new": AFTER, "dangling/a": AFTER})
    (old / "file").symlink_to(outside / "a")
    (old / "folder").symlink_to(outside)
    (old / "dangling").symlink_to(outside / "absent")
    done = run("accept", old, new, "--up-to", "interface", "--delete")
    assert (done.returncode, done.stderr.count("behind a symbolic link")) == (2, 5)
    assert contents(outside) == {"a": BEFORE.encode(), "gone": LIT} and (old / "file").is_symlink()
    assert len(list(outside.iterdir())) == 2 and (old / "plain").read_text() == AFTER


@posix_only
def test_the_old_folder_may_be_a_link_and_modes_are_kept(tmp_path):
    old, new = folders(tmp_path, {"a": (BEFORE, AFTER)})
    (old / "a").chmod(0o640)
    (tmp_path / "link").symlink_to(old)
    assert run("accept", tmp_path / "link", new, "--up-to", "code").returncode == 0
    assert ((old / "a").read_text(), (old / "a").stat().st_mode & 0o777) == (AFTER, 0o640)


@posix_only
def test_killed_halfway(tmp_path):
    old, new = folders(tmp_path, dict.fromkeys("abcde", (BEFORE, AFTER)))
    args = "accept", old, new, "--up-to", "interface", "-q"
    assert start(*args, program=("-c", KILLED_HALFWAY)).wait() == -signal.SIGKILL
    assert [(old / name).read_text() for name in "abcde"] == [AFTER] * 2 + [BEFORE] * 3
    assert (run(*args).returncode, run(old, new).returncode) == (0, 0)
