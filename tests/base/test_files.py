"""Atomic writes, and read-only files."""

import os
import stat
import subprocess
import sys

import pytest

from spvdiff.base.files import write_atomically
from tests.triage.support import AFTER, BEFORE, LIT, contents, folders

# The command, under Windows' rule that a read-only file cannot be replaced or deleted.
AS_ON_WINDOWS = """
import os, runpy, sys

def check(event, arguments):
    if event in ("os.rename", "os.remove"):
        path = arguments[event == "os.rename"]
        is_read_only = os.path.exists(path) and not os.stat(path).st_mode & 0o200
        if is_read_only or os.path.basename(path) == "in-use.spv":
            raise PermissionError(13, "Access is denied")

sys.addaudithook(check)
runpy.run_module("spvdiff", run_name="__main__")
"""


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("disk full")

    (tmp_path / "a").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        write_atomically(tmp_path / "a", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"old"}


def test_read_only_goldens_are_accepted_under_the_rules_of_windows(tmp_path):
    pairs = {"a.spvasm": (BEFORE, AFTER), "gone.spv": (LIT, None), "in-use.spv": (BEFORE, AFTER)}
    old, _ = folders(tmp_path, pairs)
    for path in old.iterdir():
        path.chmod(0o444)
    accept = ["accept", "old", "new", "--up-to=interface", "--delete"]
    done = subprocess.run(
        [sys.executable, "-c", AS_ON_WINDOWS, *accept], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 2 and "in-use.spv: cannot write: Access is denied" in done.stderr
    assert contents(old) == {"a.spvasm": AFTER.encode(), "in-use.spv": BEFORE.encode()}
    assert {stat.S_IMODE(path.stat().st_mode) for path in old.iterdir()} == {0o444}
