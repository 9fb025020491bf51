"""What proofs do to edits, groups, accepting, goldens and steps."""

import json

import pytest
from click.testing import CliRunner

from spvdiff.base.options import Options
from spvdiff.cli.group import main
from spvdiff.goldens.update import update_golden
from spvdiff.lift.local import LocalTrees
from spvdiff.pipeline import compare, read
from spvdiff.read.inputs import load
from spvdiff.results.proof import Proof
from spvdiff.spirv.grammar import load_grammar
from spvdiff.testing import assert_equivalent
from spvdiff.triage.edits.file_edits import find_edits
from tests.support import module
from tests.triage.support import contents, folders, triage, write

INTERFACE = """OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpMemberDecorate %Data 1 Offset 4
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
"""
DECLARATIONS = """%u0 = OpConstant %uint 0
%two = OpConstant %float 2
%three = OpConstant %float 3
%Data = OpTypeStruct %uint %float
%pd = OpTypePointer StorageBuffer %Data
%pu = OpTypePointer StorageBuffer %uint
%pf = OpTypePointer StorageBuffer %float
%data = OpVariable %pd StorageBuffer
"""


def kernel(integer="OpIMul %uint %n %u2", real="%f %two %three", *, more="", **extra):
    """It doubles an integer, and multiplies three floats from the left."""
    first, second, third = real.split()
    body = f"""%pn = OpAccessChain %pu %data %u0
    %n = OpLoad %uint %pn
    %doubled = {integer}
    OpStore %pn %doubled
    %px = OpAccessChain %pf %data %u1
    %f = OpLoad %float %px
    %part = OpFMul %float {first} {second}
    %product = OpFMul %float %part {third}
    OpStore %px %product
    {more}"""
    declarations = DECLARATIONS + extra.get("declarations", "")
    annotations = extra.get("annotations", "") + "\n" + INTERFACE
    return module(body, declarations=declarations, annotations=annotations)


ADDING = "OpIAdd %uint %n %n"
OLD = kernel()
NEW = {
    "added": kernel(ADDING),
    "shifted": kernel("OpShiftLeftLogical %uint %n %u1"),
    "unobserved": kernel(ADDING, more="%unused = OpNot %uint %n"),
    "reassociated": kernel(real="%two %three %f"),
    "wrong": kernel("OpIMul %uint %n %u3"),
}


@pytest.fixture
def trees(tmp_path):
    return folders(tmp_path, {name: (OLD, new) for name, new in NEW.items()})


def command(*words):
    return CliRunner().invoke(main, [*map(str, words), "-j1"])


def test_proved_files_share_one_edit_however_they_were_rewritten(tmp_path):
    report = triage(tmp_path, {name: (OLD, new) for name, new in NEW.items()}, prove=True)
    groups = {tuple(file.path for file in g.files): g.edits for g in report.groups}
    assert report.groups[0].example.path == "wrong"
    assert groups.pop(("reassociated",))[0].startswith("proved close (")
    assert groups == {
        ("wrong",): ("2u -> 3u (in *)",),
        ("added", "shifted"): ("proved the same",),
        ("unobserved",): ("$1 * 2u -> $1 + $1", "+ uint unused = ~n;"),
    }


@pytest.mark.parametrize(
    ("new", "edit"),
    [
        (kernel(ADDING, annotations='OpName %data "a"'), '+ name "a"'),
        (kernel(ADDING).replace("OpMemoryModel", "OpCapability Int64\nOpMemoryModel"), "Int64"),
    ],
    ids=["name", "capability"],
)
def test_a_proof_speaks_only_for_code(tmp_path, new, edit):
    (group,) = triage(tmp_path, {"a": (OLD, new)}, prove=True).groups
    (other,) = set(group.edits) - {"proved the same"}
    assert len(group.edits) == 2 and edit in other


@pytest.mark.parametrize(
    ("new", "edit"),
    [
        (kernel(ADDING, declarations="%k = OpConstant %uint 77"), "+ const T $1 = #;"),
        (kernel(ADDING, annotations="OpDecorate %n NonUniform"), "+ qualifier nonuniform"),
        (kernel(ADDING).replace("LocalSize 1", "LocalSize 2"), "LocalSize"),
    ],
    ids=["unused constant", "qualifier", "mode"],
)
def test_no_proof_could_speak_for_other_declarations(new, edit):
    documents = (read(load(text.encode(), "", 10**6), Options()) for text in (OLD, new))
    proof = Proof(outcome="same", reason="")
    edits = find_edits(compare(*documents, Options()), load_grammar(), "", proof)
    (other,) = {kind.words for kind in edits} - {"proved the same"}
    assert len(edits) == 2 and edit in other


def test_no_proved_code_is_lifted(tmp_path, monkeypatch):
    monkeypatch.delattr(LocalTrees, "tree")
    done = command(*folders(tmp_path, {"a": (OLD, NEW["added"])}), "--prove", "--format=json")
    assert [edit["pattern"] for edit in json.loads(done.stdout)["edits"]] == ["proved the same"]


@pytest.mark.parametrize("name", ["unified", "markdown", "html", "junit"])
def test_every_format_says_what_a_proof_leaves_unobserved(tmp_path, name):
    trees = folders(tmp_path, {"a": (OLD, NEW["unobserved"])})
    text = command(*trees, "--prove", "--format", name).stdout
    assert "it says nothing about 1 changed instruction" in text and "proved the same" not in text


def test_a_comment_leads_with_the_outcomes(trees):
    text = command(*trees, "--prove", "--format=markdown").stdout
    assert "**SPIR-V: 1 differs, 1 close, 1 same in part, 2 same**; " in text.splitlines()[2]


def test_only_its_own_command_accepts_a_file_that_differs(trees):
    old, new = trees
    report = json.loads(command(old, new, "--prove", "--format=json").stdout)
    differing, *others = report["groups"]
    reviewed = [f"--reviewed={edit['id']}" for edit in report["edits"]]
    planned = command("accept", old, new, "--prove", "--dry-run", *reviewed)
    assert "would update 4 files" in planned.stdout and "left out wrong" in planned.stderr
    assert differing["command"] is None
    for group in others:
        assert command(*group["command"].split()[1:]).exit_code == 0
    assert [name for name, data in contents(old).items() if data == OLD.encode()] == ["wrong"]
    command(*differing["odd"][0]["command"].split()[1:])
    assert contents(old) == contents(new)


def test_a_golden_stands_for_what_is_proved_the_same_in_full(tmp_path):
    assert_equivalent(NEW["added"], OLD, prove=True)
    for name, outcome in (("unobserved", "same"), ("reassociated", "close"), ("wrong", "differs")):
        with pytest.raises(AssertionError, match=f"# {outcome}: "):
            assert_equivalent(NEW[name], OLD, prove=True)
    with pytest.raises(AssertionError, match="breaking"):
        needy = NEW["added"].replace("OpMemoryModel", "OpCapability Int64\nOpMemoryModel")
        assert_equivalent(needy, OLD, prove=True)
    golden = tmp_path / "golden.spvasm"
    golden.write_text(OLD)
    assert not update_golden(golden, NEW["added"].encode(), {"prove": True})
    assert update_golden(golden, NEW["reassociated"].encode(), {"prove": True})


def test_each_step_has_its_outcome(tmp_path):
    states = OLD, NEW["reassociated"], OLD, NEW["shifted"], NEW["wrong"]
    folder = write(tmp_path, {f"{n}.spvasm": state for n, state in enumerate(states)})
    done = CliRunner().invoke(main, ["steps", str(folder), "--prove", "--format=json"])
    outcomes = [step["proof"]["outcome"] for step in json.loads(done.stdout)["steps"]]
    assert outcomes == ["close", "close", "same", "differs"]
