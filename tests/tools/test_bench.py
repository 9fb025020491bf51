"""The benchmark's workloads are what they claim to be, and its comparison leaves out noise."""

import json
import os
import subprocess
import sys

import pytest

import spvdiff
from tests.support import ROOT, SHADERS, needs
from tools.benchmark import workloads


def bench(*args):
    command = [sys.executable, ROOT / "tools" / "bench.py", *args]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


@pytest.mark.parametrize(
    ("kind", "lines"), [("straight", 8), ("unrolled", 8), ("branches", 8), ("functions", 5)]
)
def test_a_workload_diffs_to_just_its_edit(kind, lines):
    diff = spvdiff.diff(*(workloads.KINDS[kind](3000, edit) for edit in (False, True)))
    assert diff.removed + diff.added == lines


@needs("spirv-val")
@pytest.mark.parametrize("kind", workloads.KINDS)
def test_a_workload_is_valid(kind):
    done = subprocess.run(
        ["spirv-val", "-"], input=workloads.KINDS[kind](1000, True), capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(os.name != "posix", reason="the benchmark needs resource limits")
def test_saving_a_run_and_comparing_it(tmp_path):
    case = tmp_path / "pairs" / "lit"
    case.mkdir(parents=True)
    for side, name in (("old", "lit"), ("new", "lit-edited")):
        (case / f"{side}.spv").write_bytes((SHADERS / f"{name}.spv").read_bytes())
    before, after = tmp_path / "before.json", tmp_path / "after.json"
    flags = "--sizes", "", "--repeats", "1", "--no-peer", "--prove"
    assert "differs" in bench("run", *flags, "--save", before, case.parent)
    saved = json.loads(before.read_text())
    lit = saved["cases"]["pairs/lit"]
    assert lit["size"] == 9
    assert lit["prove"].keys() == {"seconds", "megabytes", "outcome", "finished"}
    assert {"read", "match", "compare", "render", "seconds", "megabytes"} < lit.keys()

    lit.update(size=10, megabytes=lit["megabytes"] * 3, seconds=lit["seconds"] * 1.01)
    lit["times"] = [lit["seconds"]]
    after.write_text(json.dumps(saved))
    rows = [
        row.split() for row in bench("compare", before, after).splitlines() if "pairs/lit" in row
    ]
    assert [(row[1], row[-1]) for row in rows] == [("megabytes", "+200.0%"), ("size", "+11.1%")]
