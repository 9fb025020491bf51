"""The benchmark's workloads are what they claim to be, and its comparison leaves out noise."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import spvdiff
from tests.support import ROOT, SHADERS, TESTDATA, needs
from tools.benchmark import workloads

posix_only = pytest.mark.skipif(os.name != "posix", reason="the benchmark needs resource limits")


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


@posix_only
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
    assert lit["prove"].keys() == {"seconds", "multiple", "megabytes", "outcomes", "finished"}
    assert lit["prove"]["outcomes"] == {"differs": 1}
    assert {"read", "match", "compare", "render", "seconds", "megabytes"} < lit.keys()

    lit.update(size=10, megabytes=lit["megabytes"] * 3, seconds=lit["seconds"] * 1.01)
    lit["times"] = [lit["seconds"]]
    after.write_text(json.dumps(saved))
    rows = [
        row.split() for row in bench("compare", before, after).splitlines() if "pairs/lit" in row
    ]
    assert [(row[1], row[-1]) for row in rows] == [("megabytes", "+200.0%"), ("size", "+11.1%")]


def measured(folder, *flags):
    """The table that a run on the folder prints, and its cases."""
    saved = folder / "run.json"
    printed = bench("run", "--sizes", "", "--repeats", "1", *flags, "--save", saved, folder)
    return printed, json.loads(saved.read_text())["cases"]


def write_trees(case, **files):
    for name, sources in files.items():
        for side, source in zip(("old", "new"), sources, strict=True):
            (case / side).mkdir(parents=True, exist_ok=True)
            shutil.copy(source, case / side / f"{name}.spv")


LIT = SHADERS / "lit.spv", SHADERS / "lit-edited.spv"


@posix_only
def test_the_proofs_of_trees_are_counted_and_timed(tmp_path):
    write_trees(tmp_path / "trees" / "lit", lit=LIT)
    printed, cases = measured(tmp_path, "--no-peer", "--prove")
    for name, files in (("trees/lit", 1), ("trees/lit x10", 10)):
        proof = cases[name]["prove"]
        assert proof["outcomes"] == {"differs": files}
        assert f" {files} differs" in printed
        assert f" {proof['multiple']:.2f}x" in printed


@posix_only
@needs("glslang")
def test_whole_proofs_are_timed_and_their_runs_counted(tmp_path):
    (tmp_path / "lit").mkdir()
    for name, source in (("base", "lit"), ("edited", "lit-edited")):
        shutil.copy(SHADERS / f"{source}.frag", tmp_path / "lit" / f"{name}.frag")
    printed = bench("prove", "--save", tmp_path / "run.json", tmp_path)
    cases = json.loads((tmp_path / "run.json").read_text())["cases"]
    assert cases["taps-32"]["runs"] > 1000 and cases["lit/edited"]["outcome"] == "differs"
    assert f"the median pair takes {cases['lit/edited']['seconds']:.2f} s" in printed


@posix_only
@needs("spirv-diff")
def test_a_peer_that_failed_is_not_compared_with(tmp_path):
    listing = TESTDATA / "forms" / "blur.out"  # glslang's, which only spvdiff reads
    write_trees(tmp_path / "trees" / "good", lit=LIT)
    shutil.copy(LIT[0], tmp_path / "trees" / "good" / "old" / "removed.spv")
    write_trees(tmp_path / "trees" / "bad", lit=LIT, blur=(listing, listing))
    (tmp_path / "pairs" / "bad").mkdir(parents=True)
    for side in ("old", "new"):
        shutil.copy(listing, tmp_path / "pairs" / "bad" / f"{side}.out")
    workloads.write_log(tmp_path / "steps" / "bad", 100)
    shutil.copy(listing, tmp_path / "steps" / "bad" / "dumps" / "00.spv")

    printed, cases = measured(tmp_path)
    finished = {name: case["peer"]["finished"] for name, case in cases.items() if "peer" in case}
    assert finished == {
        "pairs/bad": False,
        "steps/bad": False,
        "trees/bad": False,
        "trees/good": True,
    }
    assert "pairs/bad: spirv-diff failed, or" in printed
    assert "steps/bad: spirv-diff failed on 1 of 50 pairs" in printed
    assert "trees/bad: spirv-diff failed on 1 of 2 pairs" in printed
    rows = {row.split()[0]: row.split() for row in printed.splitlines() if " failed " in row}
    assert [rows[f"{kind}/bad"][-1] for kind in ("pairs", "steps", "trees")] == ["failed"] * 3
