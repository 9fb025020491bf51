"""What proofs do to edits, groups, accepting and goldens."""

import json
import shlex

import pytest
from click.testing import CliRunner

import spvdiff.present.proof
from spvdiff.cli.group import main
from spvdiff.goldens.update import update_golden
from spvdiff.lift.module import ModuleLifter
from spvdiff.prove.verdict import Finding
from spvdiff.results.proof import Proof
from spvdiff.testing import assert_equivalent
from tests.triage.support import BEFORE, contents, folders, scaled, shader, triage

OUTCOMES = {
    "OpIMul": Proof(outcome="same", reason="proved"),
    "OpBitwiseOr": Proof(outcome="same", reason="proved"),
    "OpBitwiseXor": Proof(outcome="same", reason="proved", unobserved=2),
    "OpUMod": Proof(outcome="close", reason="reassociation"),
    "OpSMod": Proof(outcome="close", reason="contraction"),
    "OpSDiv": Proof(outcome="differs", reason="found"),
}


@pytest.fixture(autouse=True)
def prover(monkeypatch):
    def prove(diff, *_):
        names = (i.form.name for i in diff.new.instructions)
        return Finding(next(OUTCOMES[name] for name in names if name in OUTCOMES))

    monkeypatch.setattr(spvdiff.present.proof, "prove_modules", prove)


def groups(report):
    return {tuple(file.path for file in g.files): g.edits for g in report.groups}


def command(*words):
    return CliRunner().invoke(main, [*map(str, words), "-j1"])


def test_proved_files_share_one_edit_however_they_were_rewritten(tmp_path):
    pairs = {name: (BEFORE, shader(name)) for name in OUTCOMES} | {"scaled": (BEFORE, scaled(7))}
    report = triage(tmp_path, pairs, prove=True)
    assert groups(report) == {
        ("OpSDiv",): ("$1 + $2 -> sdiv($1, $2)",),
        ("OpBitwiseOr", "OpIMul", "scaled"): ("proved the same",),
        ("OpSMod", "OpUMod"): ("proved close",),
        ("OpBitwiseXor",): ("$1 + $2 -> $1 ^ $2",),
    }
    assert report.groups[0].example.path == "OpSDiv"
    (close,) = (group for group in report.groups if group.edits == ("proved close",))
    assert [value.text for value in close.variations[0].values] == ["contraction", "reassociation"]


@pytest.mark.parametrize(
    ("new", "edit"),
    [
        (shader("OpIMul", annotations='OpName %a "a"'), '+ name "a"'),
        (shader("OpIMul").replace("OpMemoryModel", "OpCapability Int64\nOpMemoryModel"), "Int64"),
        (shader("OpIMul", annotations="OpDecorate %x NonUniform"), "nonuniform"),
        (shader("OpIMul", declarations="%k = OpConstant %uint 77"), "77u"),
        (shader("OpIMul").replace("LocalSize 1", "LocalSize 2"), "LocalSize"),
    ],
    ids=["name", "capability", "qualifier", "unused constant", "mode"],
)
def test_a_proof_speaks_only_for_code(tmp_path, new, edit):
    (group,) = triage(tmp_path, {"a": (BEFORE, new)}, prove=True).groups
    (other,) = set(group.edits) - {"proved the same"}
    assert len(group.edits) == 2 and edit in other


def test_private_variables_are_code_and_no_proved_code_is_lifted(tmp_path, monkeypatch):
    new = shader("OpIMul", more="OpStore %c %x", declarations="%c = OpVariable %ptr Private")
    monkeypatch.delattr(ModuleLifter, "function")
    done = command(*folders(tmp_path, {"a": (BEFORE, new)}), "--prove", "--format=json")
    assert [edit["pattern"] for edit in json.loads(done.stdout)["edits"]] == ["proved the same"]


@pytest.mark.parametrize("name", ["unified", "markdown", "html", "junit"])
def test_every_format_says_what_a_proof_leaves_unobserved(tmp_path, name):
    trees = folders(tmp_path, {"a": (BEFORE, shader("OpBitwiseXor"))})
    text = command(*trees, "--prove", "--format", name).stdout
    assert "it says nothing about 2 changed instructions" in text and "proved the same" not in text


def test_a_comment_leads_with_the_outcomes(tmp_path):
    trees = folders(tmp_path, {name: (BEFORE, shader(name)) for name in OUTCOMES})
    text = command(*trees, "--prove", "--format=markdown").stdout
    assert "**SPIR-V: 1 differs, 2 close, 1 same in part, 2 same**; " in text.splitlines()[2]


def test_only_its_own_command_accepts_a_file_that_differs(tmp_path):
    old, new = folders(tmp_path, {name: (BEFORE, shader(name)) for name in OUTCOMES})
    report = json.loads(command(old, new, "--prove", "--format=json").stdout)
    differing, *others = report["groups"]
    reviewed = [f"--reviewed={edit['id']}" for edit in report["edits"]]
    planned = command("accept", old, new, "--prove", "--dry-run", *reviewed)
    assert "would update 5 files" in planned.stdout and "left out OpSDiv" in planned.stderr
    assert differing["command"] is None
    for group in others:
        assert command(*shlex.split(group["command"])[1:]).exit_code == 0
    assert [name for name, data in contents(old).items() if data == BEFORE.encode()] == ["OpSDiv"]
    command(*shlex.split(differing["odd"][0]["command"])[1:])
    assert contents(old) == contents(new)


def test_a_golden_stands_for_what_is_proved_the_same_in_full(tmp_path):
    assert_equivalent(shader("OpIMul"), BEFORE, prove=True)
    for name in ("OpBitwiseXor", "OpUMod", "OpSDiv"):
        with pytest.raises(AssertionError, match=f"# {OUTCOMES[name].outcome}: "):
            assert_equivalent(shader(name), BEFORE, prove=True)
    with pytest.raises(AssertionError, match="breaking"):
        assert_equivalent(shader("OpIMul").replace('"main"', '"other"'), BEFORE, prove=True)
    golden = tmp_path / "golden.spvasm"
    golden.write_text(BEFORE)
    assert not update_golden(golden, shader("OpIMul").encode(), {"prove": True})
    assert update_golden(golden, shader("OpUMod").encode(), {"prove": True})
