"""What glslang really writes."""

import pytest

import spvdiff
from tests.support import compiled, needs

pytestmark = needs("glslang")

SOURCE = """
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


def built(source, *flags):
    return compiled(source, *flags, stage="vert")


def messages(old, new):
    return [change.message for change in spvdiff.diff(old, new).interface]


def test_a_member_moves_to_a_block_of_its_own():
    block = "layout(binding = 3) uniform Cascades { mat4 matrices[4]; } cascades;\nvoid main"
    new = SOURCE.replace("mat4 cascades[4];", "").replace("void main", block)
    scene = "uniform buffer scene (set 0, binding 2): member "
    assert messages(built(SOURCE), built(new)) == [
        scene + "view moved from offset 256 to 0",
        scene + "light moved from offset 320 to 64",
        "uniform buffer scene (set 0, binding 2) changed size from 332 to 76 bytes",
        scene + "cascades removed (mat4[4], offset 0)",
        "uniform buffer cascades added (set 0, binding 3), with mat4[4] matrices; it is not used",
    ]


def test_another_target_changes_only_the_version():
    assert messages(built(SOURCE), built(SOURCE, "--target-env", "vulkan1.3")) == [
        "SPIR-V version changed from 1.0 to 1.6; it needs Vulkan 1.3"
    ]


@pytest.mark.parametrize("flag", ["-g0", "-gVS"])
def test_an_edit_with_more_or_less_debug_information(flag):
    new = built(SOURCE.replace("= 1;", "= 2;"), flag)
    assert spvdiff.diff(built(SOURCE), new).verdict == "code"


def test_only_the_first_use_of_a_buffer_is_an_interface_change():
    unused, once, twice = (
        built(SOURCE.replace("weights[0]", f"{a} + {b}"))
        for a, b in (("1.0", "position.x"), ("weights[0]", "1.0"), ("weights[0]", "weights[1]"))
    )
    assert messages(once, twice) == messages(twice, once) == []
    assert messages(unused, once) == [
        "storage buffer Weights (set 0, binding 1) is now used; it must now be bound"
    ]
