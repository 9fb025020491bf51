"""Nothing in the current folder is run or imported."""

import os
import shutil
from pathlib import Path

import pytest

from spvdiff.base import programs
from tests.cli.terminal import posix_only, start
from tests.cli.test_interrupts import NEW, OLD
from tests.support import needs, run
from tests.triage.support import AFTER, BEFORE, GIT_ENV, LIT, LIT_EDITED, Repository, folders, write

AS_ON_MACOS = """
import multiprocessing
from spvdiff.__main__ import main

if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    main()
"""


def plant(folder, *names):
    """Programs that only leave a file `ran` in the current folder."""
    for name in names:
        (write(folder, {name: "#!/bin/sh\n: > ran\n"}) / name).chmod(0o755)


@posix_only
@needs("git", "spirv-val")
@pytest.mark.parametrize("entry", ["", "."])
def test_programs_come_from_the_path(tmp_path, entry):
    """With such an entry, POSIX searches as Windows always does."""
    Repository(tmp_path).commit({"a.spv": LIT})
    plant(write(tmp_path, {"a.spv": LIT_EDITED}), "git", "spirv-val")
    env = GIT_ENV | {"PATH": f"{entry}:{os.environ['PATH']}"}
    done = run("git", "--validate", cwd=tmp_path, env=env)
    assert done.returncode == 1 and "a.spv" in done.stdout
    done = run("git", cwd=tmp_path, env={"PATH": entry})
    assert (done.returncode, done.stderr) == (2, "spvdiff: git: not found on the PATH\n")
    assert not (tmp_path / "ran").exists()


def test_the_endings_of_windows(tmp_path, monkeypatch):
    plant(tmp_path, "git.exe", "val.bat", "first/git.bat", "second/git.exe", "second/as.cmd")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join(["first", "second", ""]))
    monkeypatch.setattr(programs, "_ENDINGS", (".exe", ".bat", ".cmd"))
    found = [programs.find_program(name) for name in ("git", "as", "val")]
    assert found == [str(tmp_path / "second/git.exe"), str(tmp_path / "second/as.cmd"), None]


def test_workers_that_are_not_forked_import_nothing_from_there(tmp_path):
    folders(tmp_path, {name: (f"{BEFORE}; {name * 50_000}\n", AFTER) for name in "ab"})
    write(tmp_path, {"selectors.py": "open('ran', 'w')", "bin/command": AS_ON_MACOS})
    command = start("old", "new", "-j2", "-q", cwd=tmp_path, program=["bin/command"])
    assert command.wait() == 1 and not (tmp_path / "ran").exists()


def test_z3_is_not_loaded_from_there(tmp_path):
    """Another library under its name would load, and then lack its functions."""
    import _ctypes

    import z3

    folders(tmp_path, {"a": (OLD, NEW)})
    for library in Path(z3.__file__).parent.glob("lib/libz3*"):
        shutil.copy(_ctypes.__file__, tmp_path / library.name)
    assert start("old/a", "new/a", "--fail-on=unproved", "-q", cwd=tmp_path).wait() == 0
