"""The summary against `spirv-cross --reflect`, on edits of one shader that uses all it declares."""

import json
import subprocess
from functools import cache

import pytest

import spvdiff
from tests.support import compiled, needs

pytestmark = needs("glslang", "spirv-cross")

SOURCE = """
struct Light { vec3 direction; float range; vec2 cone; };
layout(set = 0, binding = 0) uniform Scene {
    mat4 view; float exposure; Light lights[3]; vec2 jitter; mat3 normals; float fog;
} scene;
layout(set = 1, binding = 2, std430) readonly buffer Bones { vec2 scale; mat2 bones[]; } skin;
layout(push_constant) uniform Draw { uint index; vec4 tint; } draw;
layout(set = 2, binding = 1) uniform sampler2D height;
layout(location = 0) in vec3 position;
layout(location = 3) in vec2 uv;
layout(location = 1) out vec4 shade;
void main() {
    Light light = scene.lights[draw.index];
    shade = draw.tint * light.range * scene.fog + textureLod(height, uv, 0) * skin.bones[1][0].x;
    gl_Position = scene.view * vec4(position, scene.exposure);
}
"""
EDITS = [
    ("set = 0, binding = 0", "set = 0, binding = 7"),
    ("set = 2, binding = 1", "set = 3, binding = 1"),
    ("set = 1, binding = 2", "set = 2, binding = 0"),
    ("location = 3", "location = 4"),
    ("location = 1) out", "location = 2) out"),
    ("mat4 view; float exposure;", "float exposure; mat4 view;"),
    ("mat4 view;", "vec4 first; mat4 view;"),
    ("float range; vec2 cone;", "vec2 cone; float range;"),
    ("vec2 cone;", "vec2 cone; vec4 extra;"),
    ("vec3 direction;", "dvec3 direction;"),
    ("lights[3]", "lights[5]"),
    ("lights[3]", "lights[2]"),
    ("vec2 jitter;", ""),
    ("mat3 normals;", "mat4x3 normals;"),
    ("float fog;", "float fog; vec4 last;"),
    ("std430", "std140"),
    ("vec2 scale;", "vec4 scale;"),
    ("uint index; vec4 tint;", "vec4 tint; uint index;"),
    ("vec4 tint;", "layout(offset = 32) vec4 tint;"),
]
_FACTS = {
    "set": "set",
    "binding": "binding",
    "location": "location",
    "offset": "offset",
    "block_size": "size",
    "array_stride": "stride",
    "matrix_stride": "stride",
}
_VARIABLES = {"Scene": "scene", "Bones": "skin"}  # it names a buffer by its block


@cache
def reflected(module):
    """By variable, member and key."""
    command = ["spirv-cross", "-", "--reflect"]
    found = json.loads(
        subprocess.run(command, input=module, capture_output=True, check=True).stdout
    )
    numbers = {}

    def walk(name, path, entry):
        numbers.update({(name, path, key): entry[key] for key in _FACTS if key in entry})
        for member in found["types"].get(entry["type"], {}).get("members", ()):
            prefix = path + "[]" * ("array" in entry) + "." if path else ""
            walk(name, prefix + member["name"], member)

    for kind in ("ubos", "ssbos", "push_constants", "textures", "inputs", "outputs"):
        for entry in found[kind]:
            walk(_VARIABLES.get(entry["name"], entry["name"]), None, entry)
    return numbers


@pytest.mark.parametrize(("before", "after"), EDITS)
def test_each_number_that_differs_is_breaking(before, after):
    assert before in SOURCE
    old, new = (compiled(text, stage="vert") for text in (SOURCE, SOURCE.replace(before, after)))
    told = {
        (c.new.name, c.new.member, fact, getattr(c.old, fact), getattr(c.new, fact)): c.impact
        for c in reversed(spvdiff.diff(old, new).interface)
        if c.old and c.new
        for fact in _FACTS.values()
    }
    first, second = reflected(old), reflected(new)
    differing = [key for key in first if first[key] != second.get(key, first[key])]
    assert differing
    for name, member, key in differing:
        numbers = first[name, member, key], second[name, member, key]
        has_shrunk = key == "block_size" and numbers[1] < numbers[0]  # those bytes are not in use
        impact = told[name, member, _FACTS[key], *numbers]
        assert impact == ("compatible" if has_shrunk else "breaking")
