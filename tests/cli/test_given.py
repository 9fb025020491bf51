"""`--given` and `--tolerance`, as far as the commands and the library have a part in them."""

import pytest

import spvdiff
from tests.support import compiled, needs, run, run_pytest
from tests.triage.support import LIT, folders, write

pytestmark = needs("glslang")


def kernel(value):
    source = "layout(binding = 0) buffer B { int v[]; } data; void main() { data.v[0] = %s; }"
    return compiled(source % value, stage="comp")


def test_the_printed_commands_repeat_both(tmp_path):
    folders(tmp_path, {f"{n}.spv": (kernel("data.v[1]"), kernel(n)) for n in range(10, 19)})
    report = run("old", "new", "--given=data.v[1]=1..5", "--tolerance=0", cwd=tmp_path).stdout
    assert "old new --prove --tolerance=0.0 '--given=data.v[1]=1..5' --group " in report


def test_the_triage_of_a_pytest_run_keeps_to_them(tmp_path):
    test = """def test_it(spirv_golden):
        spirv_golden("new.spv", "goldens/a.spv", given=["data.v[1]=3"], tolerance=0.5)"""
    write(
        tmp_path, {"test_it.py": test, "goldens/a.spv": kernel("data.v[1]"), "new.spv": kernel(7)}
    )
    report = run_pytest(tmp_path, "--spvdiff-actual=kept").stdout
    assert "--prove --tolerance=0.5 '--given=data.v[1]=3'" in report


@pytest.fixture
def pairs(monkeypatch):
    """Two shaders. One changed, and its proof says which inputs it has."""
    proof = spvdiff.Proof(outcome="same", reason="", input_names=("data.v[1]", "data.v[2]", "n"))
    monkeypatch.setattr("spvdiff.present.proof.prove_documents", lambda *_: proof)
    other = compiled("layout(constant_id = 0) const int SIZE = 1; void main() {}")
    return {"a.spv": (kernel("data.v[1]"), kernel("data.v[2]")), "b.spv": (other, other)}


def test_an_unknown_name_is_an_error_with_the_nearest(pairs):
    assert spvdiff.diff(*pairs["a.spv"], given="n=1").proof
    with pytest.raises(spvdiff.InputError, match=r"names are data.v\[1\], data.v\[2\]$"):
        spvdiff.diff(*pairs["a.spv"], given=["n=1", "date.v[1]=1"])


def test_a_name_may_be_that_of_a_shader_that_did_not_change(tmp_path, pairs):
    trees = folders(tmp_path, pairs)
    assert spvdiff.diff_trees(*trees, given="SIZE=2").verdict == "code"
    with pytest.raises(spvdiff.InputError, match="--given SIZ: no compared module has this input"):
        spvdiff.diff_trees(*trees, given="SIZ=2")


@pytest.mark.parametrize("tolerance", ["-1", "1.5", "nan"])
def test_a_tolerance_is_from_0_to_1(tolerance):
    done = run("a", "b", f"--tolerance={tolerance}")
    assert done.returncode == 2 and "--tolerance" in done.stderr
    with pytest.raises(ValueError, match="tolerance"):
        spvdiff.diff(LIT, LIT, tolerance=float(tolerance))


def test_a_name_that_no_module_has(tmp_path):
    old, new = folders(tmp_path, {"a.spv": (kernel("data.v[1]"), kernel("data.v[2]"))})
    files = old / "a.spv", new / "a.spv"
    for command in (files, (old, new), ("steps", *files)):
        done = run(*command, "--given=date.v[1]=1")
        assert done.returncode == 2
        assert "--given date.v[1]: no compared module has this input; the nearest" in done.stderr
    with pytest.raises(spvdiff.InputError, match=r"names are data\.v"):
        spvdiff.diff(*files, given="date.v[1]=1")


def test_a_digest_covers_what_the_outcome_depends_on(tmp_path):
    trees = folders(tmp_path, {"a.spv": (kernel("data.v[1] * 2"), kernel("data.v[1] << 1"))})
    choices = {}, {"given": "data.v[1]=1"}, {"given": "data.v[1]=2"}, {"tolerance": 0.5}
    reports = (spvdiff.diff_trees(*trees, prove=True, **choice) for choice in choices)
    assert len({report.groups[0].digest for report in reports}) == len(choices)
