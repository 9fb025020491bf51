"""`--fail-on unproved` passes only what is proved in full, and has no say on an added file."""

import pytest

from tests.support import run
from tests.triage.support import LIT, folders, run_json
from tests.triage.test_proofs import NEW, OLD


@pytest.mark.parametrize("command", ["old/a new/a", "old new", "steps old/a new/a"])
def test_a_proof_in_part_fails(tmp_path, command):
    def code(new, gate):
        folders(tmp_path, {"a": (OLD, NEW[new])})
        return run(*command.split(), "--fail-on", gate, cwd=tmp_path).returncode

    assert code("unobserved", "unproved") == 1
    assert code("unobserved", "differs") == code("added", "unproved") == 0


def test_junit_says_why(tmp_path):
    trees = folders(tmp_path, {"a": (OLD, NEW["unobserved"])})
    assert (
        '<failure type="same in part"' in run(*trees, "--fail-on=unproved", "--format=junit").stdout
    )


def test_an_added_file_has_no_outcome(tmp_path):
    trees = folders(tmp_path, {"a": (None, LIT)})
    report = run_json("diff", *trees, "--prove")
    assert "outcomes" not in report and "proof" not in report["files"][0]
    for flags in ([], ["--group", report["groups"][0]["id"]], ["--format=markdown"]):
        done = run(*trees, "--fail-on=unproved", *flags)
        assert done.returncode == 0 and "undecided" not in done.stdout
