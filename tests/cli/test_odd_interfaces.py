"""A file whose interface change is unlike those of the rest is odd."""

import pytest

from tests.support import run
from tests.triage.support import contents, folders, run_json, shader


def with_buffer(name, binding, operation="OpIAdd"):
    return shader(
        operation,
        more="%p = OpAccessChain %in_block %resource %u0\n%loaded = OpLoad %uint %p",
        declarations="""%Block = OpTypeStruct %uint
        %u0 = OpConstant %uint 0
        %to_block = OpTypePointer Uniform %Block
        %in_block = OpTypePointer Uniform %uint
        %resource = OpVariable %to_block Uniform""",
        annotations=f"""OpName %resource "{name}"
        OpDecorate %Block Block
        OpMemberDecorate %Block 0 Offset 0
        OpDecorate %resource DescriptorSet 0
        OpDecorate %resource Binding {binding}""",
    )


def moving(names):
    return {str(n): (with_buffer(name, 1), with_buffer(name, 2)) for n, name in enumerate(names)}


def left(old, new):
    return "".join(
        sorted(name for name, data in contents(old).items() if data != contents(new)[name])
    )


@pytest.mark.parametrize(
    ("names", "odd"), [("aaaaab", "5"), ("aaaaabc", "56"), ("aaabbb", ""), ("abcdef", "")]
)
def test_the_command_of_a_group_leaves_it(tmp_path, names, odd):
    trees = folders(tmp_path, moving(names))
    (group,) = run_json("diff", "old", "new", cwd=tmp_path)["groups"]
    done = run(*group["command"].split()[1:], cwd=tmp_path)
    assert (done.returncode, left(*trees)) == (0, odd)
    assert ("is odd: uniform buffer b moved from binding 1 to 2" in done.stderr) == bool(odd)


@pytest.mark.parametrize(("name", "is_odd"), [("a", False), ("b", True)])
def test_another_reviewed_edit_does_not_hide_it(tmp_path, name, is_odd):
    other = {"other": (with_buffer(name, 1), with_buffer(name, 2, "OpIMul"))}
    trees = folders(tmp_path, moving("aaaaa") | other)
    reviewed = [f"--reviewed={edit['id']}" for edit in run_json("diff", *trees)["edits"]]
    done = run("accept", *trees, *reviewed, "--dry-run")
    assert f"would update {6 - is_odd} files" in done.stdout
