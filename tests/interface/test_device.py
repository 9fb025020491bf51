"""What a change asks of a Vulkan device: capabilities, extensions, features and limits."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import spvdiff
from tests.interface.building import shader
from tests.support import ROOT, compiled, diff_text, needs

glslang = needs("glslang")
COLOR = "layout(location = 0) out vec4 color; layout(binding = 0) uniform sampler2D t;"


def told(diff, *kinds):
    return [f"{c.impact}: {c.message}" for c in diff.interface if c.kind in (kinds or [c.kind])]


def built(old, new, stage="comp"):
    flags = "--target-env", "vulkan1.2"
    return spvdiff.diff(*(compiled(source, *flags, stage=stage) for source in (old, new)))


def declaring(version, *heads):
    return f"; SPIR-V\n; Version: {version}\n" + shader(head="\n".join(heads))


@pytest.mark.parametrize(
    ("version", "had", "added", "impact", "reason"),
    [
        ("1.0", "", "ImageQuery", "compatible", "every Vulkan device has it"),
        ("1.0", "", "Float64", "breaking", "it needs shaderFloat64"),
        ("1.0", "", "DeviceGroup", "breaking", "it needs Vulkan 1.1 or VK_KHR_device_group"),
        ("1.3", "", "DeviceGroup", "compatible", "VK_KHR_device_group anyway"),
        ("1.4", "", "ShaderNonUniform", "breaking", "Vulkan 1.2 or VK_EXT_descriptor_indexing"),
        ("1.5", "", "ShaderNonUniform", "compatible", "VK_EXT_descriptor_indexing anyway"),
        ("1.3", "", "GroupNonUniform", "compatible", "BASIC_BIT anyway"),
        ("1.6", "", "GroupNonUniformVote", "breaking", "VK_SUBGROUP_FEATURE_VOTE_BIT"),
        ("1.6", "", "DemoteToHelperInvocation", "breaking", "shaderDemoteToHelperInvocation"),
        ("1.0", "SampleRateShading", "InterpolationFunction", "compatible", "Shading anyway"),
        ("1.0", "TessellationPointSize", "GeometryPointSize", "breaking", "needs geometryShader"),
        ("1.0", "", "Linkage", "breaking", "the device must support it"),
        ("1.0", "Kernel", "ImageQuery", "breaking", "the device must support it"),
    ],
)
def test_an_added_capability(version, had, added, impact, reason):
    old = [f"OpCapability {had}"] * bool(had)
    new = declaring(version, *old, f"OpCapability {added}")
    (change,) = diff_text(declaring(version, *old), new).interface
    assert change.impact == impact and change.message.endswith(reason)


@pytest.mark.parametrize(("version", "impact"), [("1.0", "breaking"), ("1.3", "compatible")])
def test_an_extension_that_became_core(version, impact):
    new = declaring(version, 'OpExtension "SPV_KHR_storage_buffer_storage_class"')
    (change,) = diff_text(declaring(version), new).interface
    assert change.impact == impact and "Vulkan 1.1" in change.message


@pytest.mark.parametrize(
    ("old", "new", "impact"),
    [("1.0", "1.1", "breaking"), ("1.1", "1.3", "compatible"), ("1.4", "1.5", "breaking")],
)
def test_a_version_counts_by_the_vulkan_that_it_needs(old, new, impact):
    assert [c.impact for c in diff_text(declaring(old), declaring(new)).interface] == [impact]


ATOMICS = """#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_null_initializer : require
#extension GL_EXT_shader_realtime_clock : require
#extension GL_ARB_shader_clock : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(binding = 0) buffer B { uint64_t wide; float real; uint n; };
shared uint64_t near; shared float far;
void main() { near = wide; far = real; @; }"""


@glslang
@pytest.mark.parametrize(
    ("old", "new", "feature"),
    [
        ("atomicAdd(wide, 1ul)", "atomicAdd(near, 1ul)", "shaderSharedInt64Atomics"),
        ("atomicAdd(near, 1ul)", "atomicMax(wide, 1ul)", "shaderBufferInt64Atomics"),
        ("atomicAdd(real, 1.0)", "atomicAdd(far, 1.0)", "shaderSharedFloat32AtomicAdd"),
        ("n = 1", "atomicExchange(real, 1.0)", "shaderBufferFloat32Atomics"),
        ("n = subgroupAdd(n)", "wide = subgroupAdd(wide)", "shaderSubgroupExtendedTypes"),
        (
            "n = subgroupBroadcast(n, 1)",
            "n = subgroupBroadcast(n, n)",
            "subgroupBroadcastDynamicId",
        ),
        ("wide = clockARB()", "wide = clockRealtimeEXT()", "shaderDeviceClock"),
    ],
)
def test_code_that_needs_a_feature(old, new, feature):
    diff = built(ATOMICS.replace("@", old), ATOMICS.replace("@", new))
    broken = [(c.kind, c.affects, c.new.name) for c in diff.interface if c.impact == "breaking"]
    assert broken == [("feature", "device", feature)]


@glslang
def test_a_feature_that_was_needed_before_is_no_change():
    old = ATOMICS.replace("@", "atomicAdd(near, 1ul)")
    assert built(old, old.replace("atomicAdd", "atomicMax")).verdict == "code"


@glslang
def test_initialized_workgroup_memory():
    old = ATOMICS.replace("@", "")
    new = old.replace("float far;", "float far = {};")
    feature = "shaderZeroInitializeWorkgroupMemory"
    assert told(built(old, new)) == [
        f"breaking: the device must now support {feature}, for initialized workgroup memory"
    ]
    assert told(built(new, old)) == [f"compatible: the device need no longer support {feature}"]


@glslang
@pytest.mark.parametrize(
    ("stage", "feature"),
    [("frag", "fragmentStoresAndAtomics"), ("vert", "vertexPipelineStoresAndAtomics")],
)
def test_a_writable_buffer_outside_a_compute_shader(stage, feature):
    old = "layout(binding = 0) readonly buffer B { float f; }; void main() { float g = f; }"
    (said,) = told(built(old, old.replace("readonly", ""), stage), "feature")
    assert feature in said
    assert not told(built(old, old.replace("readonly", "")), "feature")


def test_small_types_in_a_buffer_need_a_feature_whatever_the_capabilities():
    old = shader("%half = OpTypeFloat 16", head="OpCapability Float16")
    new = old.replace("%main =", "%p = OpTypePointer PushConstant %half\n%main =")
    new = new.replace(
        "OpReturn\n", "%x = OpUndef %p\n%y = OpAtomicLoad %uint %x %u1 %u0\nOpReturn\n"
    )
    assert [c.new.name for c in diff_text(old, new).interface] == ["storagePushConstant16"]


@glslang
@pytest.mark.parametrize(
    ("old", "new", "limit"),
    [
        ("location = 1) out vec4 v", "location = 15) out vec4 v", None),
        ("location = 1) out vec4 v", "location = 16) out vec4 v", "68"),
        ("location = 1) out vec4 v", "location = 13) out mat4 v", "68"),
        ("location = 1) out vec4 v", "location = 12) out dvec3 v[3]", "72"),
        ("location = 20) out vec4 v", "location = 18) out vec4 v", None),
    ],
)
def test_locations_beyond_what_every_device_has(old, new, limit):
    diff = built(*(f"layout({text}; void main() {{}}" for text in (old, new)), "vert")
    found = [(c.new.name, c.new.value) for c in diff.interface if c.kind == "limit"]
    assert found == [("maxVertexOutputComponents", limit)] * bool(limit)


@glslang
def test_a_gather_offset_beyond_what_every_device_has():
    old = COLOR + "void main() { color = textureGatherOffset(t, vec2(0), ivec2(-8, 7)); }"
    assert told(built(old, old.replace("7", "5"), "frag")) == []
    assert told(built(old, old.replace("-8", "-9"), "frag")) == [
        "breaking: the device must now have a minTexelGatherOffset of -9, for OpImageGather"
    ]


def test_the_table_is_what_the_registry_says(tmp_path):
    registry = os.environ.get("SPVDIFF_VULKAN_REGISTRY")
    if not registry and not os.environ.get("SPVDIFF_TEST_ALL"):
        pytest.skip("needs SPVDIFF_VULKAN_REGISTRY, the path of a vk.xml")
    made = tmp_path / "vulkan.json"
    tool = ROOT / "tools" / "make_vulkan_table.py"
    subprocess.run([sys.executable, tool, registry, "--output", made], check=True)
    committed = Path(spvdiff.__file__).with_name("interface") / "device" / "vulkan.json"
    assert json.loads(made.read_text()) == json.loads(committed.read_text())


def test_the_page_is_what_the_rules_say():
    tool = runpy.run_path(str(ROOT / "tools" / "make_device_page.py"))
    page = tool["PAGE"].read_text(encoding="utf-8")
    assert page == tool["page"](), "run tools/make_device_page.py"
    assert "\n|  |" not in page, "a rule has no docstring"
