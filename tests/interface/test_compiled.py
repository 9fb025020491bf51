"""What glslang really writes."""

import subprocess

import pytest

import spvdiff
from tests.support import needs

pytestmark = needs("glslang")

SOURCE = """#version 460
layout(set = 0, binding = 2) uniform Scene { mat4 cascades[4]; mat4 view; vec3 light; } scene;
layout(binding = 1) readonly buffer Weights { float weights[]; };
layout(location = 0) in vec4 position;
layout(location = 0) out Varyings { vec3 light; flat int layer; } result;
void main() {
    result.light = scene.light * weights[0];
    result.layer = 1;
    gl_Position = scene.view * position;
}
"""


@pytest.fixture
def compiled(tmp_path):
    def compile_(source, *flags):
        (tmp_path / "s.vert").write_text(source)
        subprocess.run(["glslang", "-V", *flags, "s.vert", "-o", "s.spv"], cwd=tmp_path, check=True)
        return (tmp_path / "s.spv").read_bytes()

    return compile_


def messages(old, new):
    return [change.message for change in spvdiff.diff(old, new).interface]


def test_a_member_moves_to_a_block_of_its_own(compiled):
    block = "layout(binding = 3) uniform Cascades { mat4 matrices[4]; } cascades;\nvoid main"
    new = SOURCE.replace("mat4 cascades[4];", "").replace("void main", block)
    scene = "uniform buffer scene (set 0, binding 2): member "
    assert messages(compiled(SOURCE), compiled(new)) == [
        scene + "view moved from offset 256 to 0",
        scene + "light moved from offset 320 to 64",
        "uniform buffer scene (set 0, binding 2) changed size from 332 to 76 bytes",
        scene + "cascades removed (mat4[4], offset 0)",
        "uniform buffer cascades added (set 0, binding 3), with mat4[4] matrices; it is not used",
    ]


def test_another_target_changes_only_the_version(compiled):
    assert messages(compiled(SOURCE), compiled(SOURCE, "--target-env", "vulkan1.3")) == [
        "SPIR-V version changed from 1.0 to 1.6; it needs Vulkan 1.3"
    ]


@pytest.mark.parametrize("flag", ["-g0", "-gVS"])
def test_an_edit_with_more_or_less_debug_information(compiled, flag):
    new = compiled(SOURCE.replace("= 1;", "= 2;"), flag)
    assert spvdiff.diff(compiled(SOURCE), new).verdict == "code"


def test_only_the_first_use_of_a_buffer_is_an_interface_change(compiled):
    unused, once, twice = (
        compiled(SOURCE.replace("weights[0]", f"{a} + {b}"))
        for a, b in (("1.0", "position.x"), ("weights[0]", "1.0"), ("weights[0]", "weights[1]"))
    )
    assert messages(once, twice) == messages(twice, once) == []
    assert messages(unused, once) == [
        "storage buffer Weights (set 0, binding 1) is now used; it must now be bound"
    ]
