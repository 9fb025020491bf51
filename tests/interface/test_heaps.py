"""Descriptors that code takes from a heap, through the command."""

import pytest

from tests.interface.building import gate, shader, struct
from tests.support import compiled, needs

glslang = needs("glslang", "spirv-opt")
SOURCE = """#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_structured_descriptor_heap : require
#extension GL_EXT_nonuniform_qualifier : require
layout(push_constant) uniform Push { int first; } push;
layout(descriptor_heap) uniform texture2D textures[];
layout(descriptor_heap) uniform sampler samplers[];
layout(descriptor_heap, r32ui) uniform uimage2D counts[];
layout(descriptor_heap) uniform Light { vec4 tint; } lights[];
layout(descriptor_heap) readonly buffer Fog { float density; } fogs[];
layout(location = 0) out vec4 color;
vec4 fetch(int slot) { return texture(sampler2D(textures[slot], samplers[1]), vec2(0.5)); }
void main() {
    color = fetch(3) + fetch(push.first + 2) * lights[0].tint * fogs[6].density;
    color.x += sqrt(texelFetch(sampler2D(textures[8], samplers[1]), ivec2(1), 0).x);
    color.y *= texture(sampler2D(textures[9], samplers[1]), color.zw).y;
    color.z += imageLoad(counts[7], ivec2(0)).x;
}
"""
MATERIAL = """#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_structured_descriptor_heap : require
#extension GL_EXT_samplerless_texture_functions : require
layout(heap_offset = 64) resourceheap Material { float gain; texture2D maps[2]; } material;
layout(location = 0) out vec4 color;
void main() { color = material.gain * texelFetch(material.maps[1], ivec2(0), 0); }
"""


def built(source, **options):
    return compiled(source, "--target-env", "vulkan1.3", **options)


def edited(source, *edits):
    for before, after in zip(edits[::2], edits[1::2], strict=True):
        assert before in source
        source = source.replace(before, after)
    return source


@glslang
@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (("uniform Light", "readonly buffer Light"), "heap slot 0) became a storage buffer"),
        (("lights[0]", "lights[2]"), "uniform buffer Light moved from resource heap slot 0 to 2"),
        (("samplers[1]", "samplers[4]"), "sampler moved from sampler heap slot 1 to 4"),
        (("fetch(3)", "fetch(4)"), "sampled image moved from resource heap slot 3 to 4"),
        (("first + 2", "first - 1"), "moved from resource heap slot i + 2 to i - 1"),
        (("lights[0]", "lights[push.first]"), "Light moved from resource heap slot 0 to i"),
        (
            ("[8]", "[T]", "[9]", "[8]", "[T]", "[9]"),
            "sampled image moved from resource heap slot 8 to 9",
        ),
        (("r32ui", "r16ui"), "(resource heap slot 7) changed type from r32ui uimage2D to r16ui"),
        (("readonly ", ""), "Fog (resource heap slot 6) is no longer read-only"),
        (("vec4 tint", "vec4 place; vec4 tint"), "member tint moved from offset 0 to 16"),
        (("color.z +=", "color += lights[5].tint; color.z +="), "the heap must now hold it"),
        (
            ("heap) uniform Light", "heap, heap_offset = 64) uniform Light"),
            "Light moved from resource heap slot 0 to resource heap offset 64",
        ),
        (
            ("imageLoad(counts[7], ivec2(0)).x", "imageAtomicAdd(counts[7], ivec2(0), 1)"),
            "the device must now support fragmentStoresAndAtomics",
        ),
        (
            ("2D(textures[9]", "2DShadow(textures[9]", "color.zw).y", "color.xyz)"),
            "sampler (sampler heap slot 1) is now used for depth comparison",
        ),
    ],
)
def test_what_the_application_must_follow(tmp_path, edits, message):
    done = gate(tmp_path, built(SOURCE), built(edited(SOURCE, *edits)))
    assert done.returncode == 1 and message in done.stdout


@glslang
@pytest.mark.parametrize(
    "edits",
    [
        ("vec2(0.5)", "vec2(0.25)"),
        ("color.z +=", "color *= lights[0].tint; color.z +="),
        ("fetch(3) + ", ""),
        ("lights[0]", "lights[zero]", "void main() {", "void main() { int zero = 0;"),
        ("first + 2", "first + 3 - 1"),
        ("Light", "Lamp", "vec2(0.5)", "vec2(1)"),
    ],
    ids=["code", "read again", "no longer read", "by a variable", "the same sum", "renamed"],
)
def test_what_the_same_heap_serves(tmp_path, edits):
    done = gate(tmp_path, built(SOURCE), built(edited(SOURCE, *edits)))
    assert done.returncode == 0 and "\n+" in done.stdout


@glslang
def test_an_optimiser_changes_no_place(tmp_path):
    loop = "for (int n = 0; n < push.first; n++) color += fetch(n + 16); color.z +="
    source = edited(SOURCE, "color.z +=", loop)
    passes = "--inline-entry-points-exhaustive", "--eliminate-dead-functions", "--ssa-rewrite"
    done = gate(tmp_path, built(source), built(source, optimise=passes), "--stat")
    assert done.returncode == 0 and "the interface is the same" in done.stdout


@glslang
@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (("maps[1]", "maps[0]"), "+ sizeof(image) + 64 to offsetof(Material, 1) + 64"),
        (("= 64", "= 128"), "heap value moved from resource heap offset 64 to 128"),
        (("float gain", "vec4 gain"), "moved (resource heap offset offsetof("),
        (("float gain", "int gain"), "(resource heap offset 64) changed type from float to int"),
    ],
)
def test_a_struct_in_a_heap(tmp_path, edits, message):
    done = gate(tmp_path, built(MATERIAL), built(edited(MATERIAL, *edits)))
    assert done.returncode == 1 and message in done.stdout


HEAP = """OpDecorate %heap BuiltIn ResourceHeapEXT
%constant = OpTypeUntypedPointerKHR UniformConstant
OpDecorate %constant ArrayStride 16
%storage = OpTypeUntypedPointerKHR StorageBuffer
%heap = OpUntypedVariableKHR %constant UniformConstant
%buffer = OpTypeBufferEXT StorageBuffer"""
UNTYPED = """%descriptor = OpUntypedPtrAccessChainKHR %constant %buffer %heap %u2
%base = OpBufferPointerEXT %storage %descriptor
%inner = OpUntypedAccessChainKHR %storage %Stats %base %u0
%other = OpUntypedAccessChainKHR %storage %View %inner %u0
%first = OpLoad %texture %heap"""


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (("%heap %u2", "%heap %u3"), "Stats moved from resource heap offset 32 to 48"),
        (("%View 0 Offset 4", "%View 0 Offset 8"), "heap buffer View: member low moved"),
        (("OpLoad %texture", "OpLoad %sampler"), "(resource heap slot 0) became a sampler"),
    ],
)
def test_untyped_pointers(tmp_path, edits, message):
    old = shader(HEAP, struct("Stats", "vec4 sums 0"), struct("View", "uint low 4"), body=UNTYPED)
    done = gate(tmp_path, old, edited(old, *edits))
    assert done.returncode == 1 and message in done.stdout


def test_a_block_that_is_declared_again_is_the_same(tmp_path):
    blocks = struct("Stats", "vec4 sums 0"), struct("Again", "vec4 sums 0")
    old = shader(HEAP, *blocks, struct("View", "uint low 4"), body=UNTYPED)
    again = "%again = OpUntypedAccessChainKHR %storage %Again %base %u0\n%first ="
    done = gate(tmp_path, old, old.replace("%first =", again), "--stat")
    assert done.returncode == 0 and "the interface is the same" in done.stdout


def test_pointers_in_a_cycle_and_very_many_places_end(tmp_path):
    lines = ["%p0 = OpPhi %constant %heap %entry %p40 %entry"]
    for n in range(40):
        lines.append(f"%i{n} = OpSelect %uint %true %u0 %c{n}")
        lines.append(f"%p{n + 1} = OpUntypedPtrAccessChainKHR %constant %buffer %p{n} %i{n}")
    constants = "\n".join(f"%c{n} = OpConstant %uint {2 ** (n % 31) + n}" for n in range(40))
    body = "\n".join([*lines, "%image = OpLoad %texture %p40"])
    old = shader(HEAP, constants, body=body)
    assert gate(tmp_path, old, old.replace("ArrayStride 16", "ArrayStride 17")).returncode == 1
