"""`spvdiff OLD_DIR NEW_DIR`."""

import os
import re
import signal

import pytest

from tests.cli.terminal import at_terminal, posix_only, read_screen, shown_at_terminal
from tests.support import run
from tests.triage.support import (
    AFTER,
    BEFORE,
    GOLDENS,
    LIT,
    folders,
    renumbered,
    run_json,
    verdicts,
    write,
)

TREES = GOLDENS / "old", GOLDENS / "new"


@pytest.fixture(scope="module")
def largest():
    return run_json("diff", *TREES)["groups"][-1]


@pytest.mark.parametrize(
    ("new", "flags", "code"),
    [
        (renumbered(BEFORE), [], 0),
        (AFTER, [], 1),
        (AFTER, ["--fail-on", "interface"], 0),
        (None, ["--fail-on", "interface"], 1),
        (LIT[:50], ["--fail-on", "never"], 2),
    ],
    ids=range(5),
)
def test_exit_code_and_quiet(tmp_path, new, flags, code):
    done = run(*folders(tmp_path, {"a": (BEFORE, new)}), "-q", *flags)
    assert (done.returncode, done.stdout, bool(done.stderr)) == (code, "", code == 2)


@pytest.mark.parametrize(
    "flags",
    ["--full", "-U0 --raw-id", "--no-header --function nothing", "-y", "--format html", "--stat"],
)
def test_group_ids_do_not_depend_on_display_flags(flags, largest):
    assert largest["id"] in run(*TREES, *flags.split()).stdout


def test_one_group_shows_every_diff(largest):
    shown = run(*TREES, "--group", largest["id"]).stdout
    assert re.findall(r"^\+\+\+ .*/(.*)", shown, re.M) == ["dim.spv", "fade.spv", "haze.spv"]
    assert list(verdicts(run_json("diff", *TREES, "--group", largest["id"]))) == largest["files"]


def test_an_unknown_group():
    done = run(*TREES, "--group", "abc")
    assert done.returncode == 2 and "abc: no such group" in done.stderr


def test_listing(largest):
    group = run(*TREES, "--list", "--group", largest["id"])
    assert group.stdout == "dim.spv\nfade.spv\n" and "left out haze.spv" in group.stderr
    changed = ["dim", "edge", "fade", "grey", "haze", "sky"]
    assert run(*TREES, "--list", "-z").stdout == "".join(f"{name}.spv\0" for name in changed)


@posix_only
def test_only_nul_listing_leaves_a_path_as_it_is(tmp_path):
    trees = folders(tmp_path, {"é\n\x1b": (BEFORE, AFTER)})
    assert run(*trees, "-z").stdout == "é\n\x1b\0"
    assert run(*trees, "--list").stdout == "é\\x0a\\x1b\n"
    assert b"\x1b" not in shown_at_terminal(*trees, "-z")


def test_one_folder_with_suffixes(tmp_path):
    write(tmp_path, {"a.expected": BEFORE, "a.actual": AFTER})
    report = run_json("diff", tmp_path, "--suffixes", ".expected", ".actual")
    assert verdicts(report) == {"a.actual": "code"}


def test_a_missing_folder(tmp_path):
    done = run(tmp_path, tmp_path / "nowhere")
    assert done.returncode == 2 and "nowhere" in done.stderr


@posix_only
def test_a_person_is_told_of_an_error_once(tmp_path):
    assert shown_at_terminal(*folders(tmp_path, {"bad": (LIT, LIT[:50])})).count(b"new/bad") == 1


@posix_only
@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_stopping_a_run_leaves_no_worker_behind(tmp_path, how):
    trees = folders(tmp_path, {str(n): (f"{BEFORE}; {n}\n", AFTER) for n in range(1500)})
    with at_terminal(*trees, "-j2") as (process, screen):
        assert b"/1500" in read_screen(screen, until=b"/1500")
        if how == "kill":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)
        rest = read_screen(screen)
        assert process.wait() == (-signal.SIGKILL if how == "kill" else 130)
    assert b"Traceback" not in rest and b"group" not in rest
    assert how == "kill" or b"\x1b[?25h" in rest  # the cursor is shown again
