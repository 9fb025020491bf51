"""Ctrl-C ends every command with exit code 130 and nothing written, wherever it strikes."""

import pytest

from tests.cli.hooks import run_with
from tests.cli.terminal import posix_only
from tests.support import needs
from tests.triage.support import Repository, contents, folders, run_json, write
from tests.triage.test_proofs import kernel

pytestmark = posix_only

# Only z3 can tell that n + 3 is (n & 3) + (n | 3).
OLD = kernel("OpIAdd %uint %n %u3")
NEW = kernel(
    "OpBitwiseAnd %uint %n %u3\n%or = OpBitwiseOr %uint %n %u3\n%sum = OpIAdd %uint %doubled %or"
).replace("%pn %doubled", "%pn %sum")

# The signal comes just as z3 is asked. A command's own process is the leader of its group.
DURING_A_PROOF = """
def to_the_group():
    os.killpg(0, signal.SIGINT)

def to_the_parent():
    os.kill(os.getpgrp(), signal.SIGINT)

def in_a_finalizer():  # where Python drops the exception
    type("Term", (), {"__del__": lambda _: to_the_group()})()

def in_ctypes():  # which raises another in its place
    absolute = ctypes.CDLL(None).abs
    absolute.argtypes = [type("Argument", (), {"from_param": lambda _: to_the_group()})]
    absolute(1)

@before("z3:SolverFor")
def _(*_):
    if not os.path.exists(sent := os.getcwd() + "-sent"):
        Path(sent).touch()
        %s()
"""
PAIRS = {"a": (OLD, NEW), "b": (OLD, NEW + "; again\n")}
ACCEPT = "accept old new --up-to code --prove"


@pytest.mark.parametrize(
    ("command", "how"),
    [
        (f"{ACCEPT} -j2", "to_the_group"),
        (f"{ACCEPT} -j2", "to_the_parent"),
        (f"{ACCEPT} -j1", "in_a_finalizer"),
        (f"{ACCEPT} -j1", "in_ctypes"),
        ("old new --fail-on differs -j1 -o report", "in_a_finalizer"),
        ("old/a new/a --fail-on differs", "in_a_finalizer"),
        ("old/a new/a --prove -o report", "in_ctypes"),
        ("steps old/a new/a new/b --prove -o report", "in_a_finalizer"),
    ],
)
def test_during_a_proof(tmp_path, command, how):
    folders(tmp_path, PAIRS)
    before = contents(write(tmp_path, {"report": "of an earlier run"}))
    done = run_with(DURING_A_PROOF % how, tmp_path, *command.split())
    assert (done.returncode, done.stdout, done.stderr.strip()) == (130, "", "")
    assert contents(tmp_path) == before


@needs("git")
def test_nothing_is_staged(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"a": OLD})
    write(tmp_path, {"a": NEW})
    (group,) = run_json("git", "--prove", cwd=tmp_path)["groups"]
    done = run_with(DURING_A_PROOF % "in_a_finalizer", tmp_path, *group["command"].split()[1:])
    assert (done.returncode, repository.git("diff", "--cached")) == (130, "")


def test_during_a_write(tmp_path):
    folders(tmp_path, PAIRS)
    before = contents(tmp_path)
    hooks = 'before("os:fsync")(lambda _: os.killpg(0, signal.SIGINT))'
    done = run_with(hooks, tmp_path, "accept", "old", "new", "--up-to=code")
    assert (done.returncode, contents(tmp_path)) == (130, before)
