"""`--validate`: a module that spirv-val accepted, and now rejects, is a breaking change."""

import json
import subprocess

import pytest

import spvdiff
from tests.support import module, needs, run

spirv_tools = needs("spirv-val", "spirv-as")
HEADER = "; SPIR-V\n; Version: 1.3\n"
VALID = HEADER + module("%sum = OpIAdd %uint %u1 %u2")
EDITED = VALID.replace("%u1 %u2\n", "%u1 %u3\n")
INVALID = VALID.replace("OpIAdd", "OpFAdd")
SAID = "the module is now invalid: Expected floating scalar or vector type as Result Type: FAdd"


def assembled(text):
    command = ["spirv-as", "--target-env", "spv1.3", "-", "-o", "-"]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


def write(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.spvasm").write_text(text)


@spirv_tools
@pytest.mark.parametrize("form", [str.encode, assembled])
def test_a_module_becomes_invalid(form):
    assert spvdiff.diff(form(VALID), form(INVALID)).verdict == "code"
    assert spvdiff.diff(form(VALID), form(EDITED), validate=True).verdict == "code"
    (change,) = spvdiff.diff(form(VALID), form(INVALID), validate=True).interface
    assert (change.kind, change.impact) == ("validity", "breaking")
    assert change.message.startswith(SAID)


@spirv_tools
def test_one_that_was_invalid_before_is_a_warning():
    diff = spvdiff.diff(INVALID.encode(), INVALID.replace("%u2\n", "%u3\n").encode(), validate=True)
    assert not diff.interface and "is invalid, as it was before" in diff.warnings[0]


@spirv_tools
def test_the_target_environment_counts():
    new = VALID.replace("Version: 1.3", "Version: 1.5").encode()
    for environment, kinds in (("vulkan1.1", {"validity", "version"}), ("vulkan1.2", {"version"})):
        diff = spvdiff.diff(VALID.encode(), new, target_env=environment)
        assert {change.kind for change in diff.interface} == kinds
    with pytest.raises(spvdiff.InputError, match="Unrecognized target env: metal"):
        spvdiff.diff(new, new, target_env="metal")


@spirv_tools
@pytest.mark.parametrize("listed", ["", "%kept"])
def test_text_without_a_version_may_be_of_any(listed):
    """Only from SPIR-V 1.4 on does an entry point list such a variable."""
    declared = "%pointer = OpTypePointer Private %uint\n%kept = OpVariable %pointer Private"
    body = "OpStore %kept %u1\n%sum = OpIAdd %uint %u1 %u2"
    old = module(body, declarations=declared, interface=listed)
    (change,) = spvdiff.diff(
        old.encode(), old.replace("OpIAdd", "OpFAdd").encode(), target_env="vulkan1.2"
    ).interface
    assert change.message.startswith(SAID)


@spirv_tools
def test_in_a_tree(tmp_path):
    write(tmp_path / "old", a=VALID, b=VALID)
    write(tmp_path / "new", a=INVALID, b=EDITED, c=module("%x = OpFNegate %uint %u1"))
    done = run("old", "new", "--validate", "--fail-on=breaking", "--format=json", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert [file["verdict"] for file in report["files"]] == ["interface", "code", "added"]
    assert report["warnings"][0].startswith("new/c.spvasm is invalid: ")
    accepted = run(*report["groups"][0]["command"].split()[1:], cwd=tmp_path)
    assert accepted.returncode == 0 and (tmp_path / "old/a.spvasm").read_text() == INVALID


@spirv_tools
def test_steps_names_the_pass(tmp_path):
    later = INVALID.replace("%u1 %u2\n", "%u2 %u2\n")
    write(tmp_path, **{"1-in": VALID, "2-fold": EDITED, "3-retype": INVALID, "4-more": later})
    done = run("steps", tmp_path, "--validate", "--fail-on=breaking")
    (line,) = (line for line in done.stdout.splitlines() if "invalid" in line)
    assert done.returncode == 1 and not done.stderr
    assert line.startswith("after step 2, ") and "retype" in line and SAID in line


@pytest.mark.parametrize("inputs", [("old/a.spvasm", "new/a.spvasm"), ("old", "new")])
def test_without_the_program(tmp_path, inputs):
    write(tmp_path / "old", a=VALID)
    write(tmp_path / "new", a=VALID)
    done = run(*inputs, "--validate", cwd=tmp_path, env={"PATH": str(tmp_path / "empty")})
    assert done.returncode == 2
    assert done.stderr == (
        "spvdiff: --validate: spirv-val is not on the PATH; it is part of SPIRV-Tools\n"
    )
