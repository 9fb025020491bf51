"""The features that an index into an array of descriptors needs, through the command."""

import pytest

from tests.interface.building import bound, gate, shader
from tests.support import compiled, needs

glslang = needs("glslang")
SOURCE = """layout(push_constant) uniform Push {{ int index; }} push;
layout(constant_id = 0) const int CHOSEN = 1;
layout(binding = 1) uniform texture2D single;
layout(location = 0) out vec4 color;
layout(binding = 0) {} all[4];
void main() {{ color = float(push.index) * {}; }}
"""
KINDS = {
    "uniform sampler2D": ("texture(all[INDEX], vec2(0))", "SampledImage"),
    "uniform sampler": ("texture(sampler2D(single, all[INDEX]), vec2(0))", "SampledImage"),
    "layout(rgba8) readonly uniform image2D": ("imageLoad(all[INDEX], ivec2(0))", "StorageImage"),
    "uniform Block { vec4 v[4]; }": ("all[INDEX].v[0]", "UniformBuffer"),
    "readonly buffer Block { vec4 v; }": ("all[INDEX].v", "StorageBuffer"),
}
SECOND = "%u4 = OpConstant %uint 4\n%all = OpTypeArray %element %u4"
INDEXED = """%computed = OpIAdd %uint %u1 %u1
%one = OpAccessChain %one_pointer %things %u1"""


def built(declaration, use, index, *flags):
    return compiled(SOURCE.format(declaration, use.replace("INDEX", index)), *flags)


def indexing(element, *pieces, head=""):
    """Two modules, in which a constant index into an array of `element` becomes a computed one."""
    types = f"%element = {element}\n{SECOND}\n%one_pointer = OpTypePointer UniformConstant %element"
    old = shader(types, bound("things", "all", 0), *pieces, body=INDEXED, head=head)
    return old, old.replace("%things %u1", "%things %computed")


@glslang
@pytest.mark.parametrize("target", ["vulkan1.0", "vulkan1.2"])
@pytest.mark.parametrize("declaration", KINDS)
def test_a_computed_index_needs_the_feature(tmp_path, declaration, target):
    use, stem = KINDS[declaration]
    old, new = (built(declaration, use, i, "--target-env", target) for i in ("0", "push.index"))
    done = gate(tmp_path, old, new)
    assert done.returncode == 1
    assert f"must now support shader{stem}ArrayDynamicIndexing, for a computed" in done.stdout
    assert gate(tmp_path, new, old).returncode == 0


@glslang
@pytest.mark.parametrize("use", ["all[CHOSEN + 1].v[0]", "all[1].v[push.index]"])
def test_a_constant_index_or_one_inside_a_buffer_needs_none(tmp_path, use):
    block = "uniform Block { vec4 v[4]; }"
    done = gate(tmp_path, built(block, "all[0].v[0]", ""), built(block, use, ""))
    assert done.returncode == 0 and "\n+" in done.stdout


@pytest.mark.parametrize(
    ("element", "stem"),
    [
        ("OpTypeImage %float Buffer 0 0 0 1 Unknown", "UniformTexelBuffer"),
        ("OpTypeImage %float Buffer 0 0 0 2 R32f", "StorageTexelBuffer"),
        ("OpTypeImage %float SubpassData 0 0 0 2 Unknown", "InputAttachment"),
        ("OpTypeImage %float 3D 0 0 0 1 Unknown", "SampledImage"),
        ("OpTypeTensorARM %float", "StorageTensor"),
    ],
)
def test_each_kind_has_its_feature(tmp_path, element, stem):
    done = gate(tmp_path, *indexing(element))
    assert done.returncode == 1 and f"support shader{stem}ArrayDynamicIndexing" in done.stdout


def test_what_is_always_supported_or_was_declared(tmp_path):
    image = "OpTypeImage %float 2D 0 1 0 1 Unknown"
    for modules in (
        indexing("OpTypeAccelerationStructureKHR"),
        indexing(image, "OpDecorate %things WeightTextureQCOM"),
        indexing(image, head="OpCapability SampledImageArrayDynamicIndexing"),
    ):
        done = gate(tmp_path, *modules, "--stat")
        assert done.returncode == 0 and "the interface is the same" in done.stdout


def test_declaring_the_capability_of_an_index_that_was_computed_before(tmp_path):
    _, old = indexing("OpTypeSampler")
    _, new = indexing("OpTypeSampler", head="OpCapability SampledImageArrayDynamicIndexing")
    done = gate(tmp_path, old, new)
    assert done.returncode == 0 and "ArrayDynamicIndexing anyway" in done.stdout


def test_a_non_uniform_index_needs_a_second_feature(tmp_path):
    _, old = indexing("OpTypeSampler")
    _, new = indexing("OpTypeSampler", "OpDecorate %one NonUniform")
    done = gate(tmp_path, old, new)
    assert done.returncode == 1 and "shaderSampledImageArrayNonUniformIndexing" in done.stdout
