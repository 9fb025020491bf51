"""A file that ends its process, or uses up the memory, costs only its own result."""

import json
import os
import sys

import pytest

from tests.cli.hooks import run_with
from tests.support import needs_links, run
from tests.triage.support import AFTER, BEFORE, OTHERWISE, folders, verdicts, write

# 9 is SIGKILL, and on Windows the exit code.
KILLING = """
@before(%r)
def _(first, *_):
    if "bad" in getattr(first, "old", first).name:
        os.kill(os.getpid(), 9)
"""
KILLING_ONCE = """
@before("spvdiff.triage.running.examine:find_edits")
def _(*_):
    if not os.path.exists("killed"):
        Path("killed").touch()
        os.kill(os.getpid(), 9)
"""
# The memory is never given back, so that the next file's import of a library fails.
USING_UP_THE_MEMORY = """
import resource

kept = []

@before("spvdiff.triage.running.examine:find_edits")
def _(diff, *_):
    if "bad" in diff.old.name:
        size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + (30 << 20), resource.RLIM_INFINITY))
        kept.append(bytes(20 << 20))
        try:
            bytes(1 << 30)
        finally:
            resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
    if kept:
        raise ImportError("failed to map segment from shared object")
"""
PADDING = "; " + "x" * 10_000 + "\n"  # so that there are several batches
GOOD = {name: (f"{BEFORE}; {name}\n{PADDING}", AFTER) for name in "acdefghijklmnopq"}


@pytest.fixture
def trees(tmp_path):
    folders(tmp_path, GOOD | dict.fromkeys(["bad", "its bad twin"], (BEFORE, OTHERWISE)))
    return tmp_path


def errors(done):
    report = json.loads(done.stdout)
    assert verdicts(report).items() >= dict.fromkeys(GOOD, "code").items()
    return {file["path"]: file["error"] for file in report["files"] if file["error"]}


def test_a_file_that_kills_its_worker(trees):
    hooks = KILLING % "spvdiff.triage.running.examine:find_edits"
    done = run_with(hooks, trees, "old", "new", "-j2", "--format=json")
    assert done.returncode == 2 and errors(done).keys() == {"bad", "its bad twin"}
    how = "with exit code" if os.name == "nt" else "by signal"
    assert f"spvdiff: bad: the process that compared it ended {how} 9" in done.stderr


def test_a_file_that_kills_its_worker_only_when_it_is_shown(trees):
    (trees / "old/its bad twin").unlink()
    (trees / "new/its bad twin").unlink()
    done = run_with(
        KILLING % "spvdiff.triage.running.diffs:diff_documents", trees, "old", "new", "-j2"
    )
    assert done.returncode == 2 and "17 files (1 error, 16 code); 1 group" in done.stdout
    assert "error: bad: " in done.stdout


def test_a_worker_that_is_killed_by_chance_costs_nothing(trees):
    done = run_with(KILLING_ONCE, trees, "old", "new", "-j2")
    assert (done.returncode, done.stdout) == (1, run("old", "new", cwd=trees).stdout)
    assert (trees / "killed").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
@pytest.mark.parametrize("jobs", ["-j1", "-j2"])
def test_a_lack_of_memory_does_not_harm_the_next_file(tmp_path, jobs):
    good = dict(list(GOOD.items())[:7])
    folders(tmp_path, good | {"bad": (BEFORE, OTHERWISE)})
    done = run_with(USING_UP_THE_MEMORY, tmp_path, "old", "new", jobs, "--stat")
    assert (done.returncode, done.stderr) == (2, "spvdiff: bad: out of memory\n")
    assert "8 files (1 error, 7 code)" in done.stdout


@needs_links
@pytest.mark.parametrize("linked", [["old"], ["new"], ["old", "new"]])
def test_nine_folders_that_each_link_to_all_nine(tmp_path, linked):
    folders(tmp_path, {f"d{n}/a": (BEFORE, BEFORE) for n in range(9)})
    write(tmp_path, {"new/d4/a": AFTER})
    for turn, side in enumerate(linked):  # so that the links of the two sides differ
        for n in range(9):
            for other in range(9):
                (tmp_path / side / f"d{n}/to{other}").symlink_to(f"../d{(other + turn) % 9}")
    done = run_with("", tmp_path, "old", "new", "--format=json", "-j1")
    found = verdicts(json.loads(done.stdout))
    assert (done.returncode, found["d4/a"]) == (1, "code") and len(found) < 9**4
