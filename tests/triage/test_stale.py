"""A source that changed, beside a module that did not."""

import subprocess

import pytest

import spvdiff
from tests.support import SHADERS, needs, run

MODULE, EDITED = ((SHADERS / name).read_bytes() for name in ("lit.spv", "lit-edited.spv"))


def warnings(folder, source, modules, rebuilt=()):
    for side in ("old", "new"):
        (folder / side).mkdir()
        (folder / side / source).write_text(f"// {side}\n")
        for name in modules:
            is_rebuilt = side == "new" and name in rebuilt
            (folder / side / name).write_bytes(EDITED if is_rebuilt else MODULE)
    return spvdiff.diff_trees(folder / "old", folder / "new").warnings


@pytest.mark.parametrize(
    ("source", "module"),
    [
        ("blur.frag", "blur.frag.spv"),
        ("blur.frag", "blur_frag.spv"),
        ("blur.comp", "blur.spv"),
        ("blur.frag.glsl", "blur.frag.spv"),
        ("blur.slang", "blur.vert.spv"),
    ],
)
def test_the_module_of_a_source(tmp_path, source, module):
    assert warnings(tmp_path, source, [module]) == (
        f"{source} changed and {module} did not: the shader may not have been rebuilt",
    )


@pytest.mark.parametrize(
    ("source", "modules", "rebuilt"),
    [
        ("blur.frag", ["blur.frag.spv"], ["blur.frag.spv"]),
        ("blur.frag", ["blur.vert.spv", "glow.frag.spv"], []),
        ("blur.slang", ["blur.vert.spv", "blur.frag.spv"], ["blur.frag.spv"]),
        ("blur.txt", ["blur.spv"], []),
    ],
)
def test_nothing_suggests_a_missed_build(tmp_path, source, modules, rebuilt):
    assert warnings(tmp_path, source, modules, rebuilt) == ()


@needs("git")
def test_the_comment_on_a_commit_says_so(tmp_path):
    (tmp_path / "blur.frag").write_text("// old\n")
    (tmp_path / "blur.frag.spv").write_bytes(MODULE)
    identity = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for arguments in (["init"], ["add", "."], ["commit", "-m", "first"]):
        subprocess.run(
            ["git", *identity, *arguments], cwd=tmp_path, check=True, capture_output=True
        )
    (tmp_path / "blur.frag").write_text("// new\n")
    done = run("git", "--format=markdown", "--fail-on=breaking", cwd=tmp_path)
    assert done.returncode == 0 and "no changes" not in done.stdout
    assert "1 shader may not have been rebuilt" in done.stdout
    assert "blur.frag changed and blur.frag.spv did not" in done.stdout
