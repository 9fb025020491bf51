"""Version, capabilities, extensions, memory model, and whole modules."""

import json

import pytest

from tests.interface.building import buffer, edited, said, shader, variable
from tests.support import diff_text, run

BASE = shader()


def test_version():
    assert edited("; SPIR-V\n; Version: 1.3\n" + BASE, "1.3", "1.5") == [
        "version: SPIR-V version changed from 1.3 to 1.5"
    ]


def test_capabilities_and_extensions():
    old = shader(head="OpCapability Float64")
    new = shader(head='OpCapability Int64\nOpExtension "SPV_KHR_ray_query"')
    assert said(old, new) == [
        "capability: capability Int64 added",
        "extension: extension SPV_KHR_ray_query added",
        "capability: capability Float64 removed",
    ]


def test_an_implied_capability_asks_nothing_new():
    old = shader(head="OpCapability GeometryPointSize")
    new = old.replace("OpCapability Shader", "OpCapability Geometry\nOpCapability Matrix")
    assert said(old, new) == said(new, old) == []


def test_memory_model():
    assert edited(BASE, "Logical GLSL450", "PhysicalStorageBuffer64 Vulkan") == [
        "memory-model: addressing model changed from Logical to PhysicalStorageBuffer64",
        "memory-model: memory model changed from GLSL450 to Vulkan",
    ]


@pytest.mark.parametrize(
    "code",
    [
        "OpMemoryBarrier %scope %semantics",
        "OpControlBarrier %workgroup %scope %semantics",
        "%count = OpAtomicIIncrement %uint %counter %scope %semantics",
    ],
)
@pytest.mark.parametrize(
    ("scope", "head", "impact"),
    [
        (1, "", "breaking"),
        (1, "OpCapability VulkanMemoryModelDeviceScope", "compatible"),
        (2, "", "compatible"),
    ],
)
def test_leaving_the_vulkan_memory_model_breaks_only_with_device_scope(code, scope, head, impact):
    def scoped(value, **parts):
        constants = {"scope": value, "workgroup": 2, "semantics": 0}
        lines = (f"%{name} = OpConstant %uint {n}" for name, n in constants.items())
        return shader(*lines, variable("counter", "Workgroup", "uint"), body=code, **parts)

    old = scoped(5, head=f"OpCapability VulkanMemoryModel\n{head}").replace("GLSL450", "Vulkan")
    changes = diff_text(old, scoped(scope)).interface
    assert [change.impact for change in changes if change.kind == "memory-model"] == [impact]


@pytest.mark.parametrize(
    "head",
    [
        "OpCapability Shader",
        '%glsl = OpExtInstImport "GLSL.std.450"',
        'OpExtension "SPV_KHR_non_semantic_info"\n'
        '%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"',
    ],
)
def test_what_asks_nothing_new_of_the_device(head):
    assert said(BASE, shader(head=head, body="%sum = OpIAdd %uint %u1 %u2")) == []


def test_a_whole_module_is_one_change():
    text = buffer("float a 0")
    for old, new, verb in (("", text, "added"), (text, "", "removed")):
        assert [(change.kind, change.message) for change in diff_text(old, new).interface] == [
            ("module", f"module {verb}, with compute entry point main")
        ]


def test_the_given_grammar_says_which_capabilities_are_implied(tmp_path):
    capabilities = [
        {"enumerant": "Int64", "value": 11},
        {"enumerant": "FutureEXT", "value": 9999, "capabilities": ["Int64"]},
    ]
    grammar = {
        "major_version": 1,
        "minor_version": 9,
        "revision": 1,
        "instructions": [
            {"opname": "OpCapability", "opcode": 17, "operands": [{"kind": "Capability"}]}
        ],
        "operand_kinds": [
            {"category": "ValueEnum", "kind": "Capability", "enumerants": capabilities}
        ],
    }
    (tmp_path / "spirv.core.grammar.json").write_text(json.dumps(grammar))
    (tmp_path / "old").write_text("OpCapability FutureEXT\n")
    (tmp_path / "new").write_text("OpCapability FutureEXT\nOpCapability Int64\n")
    gate = ["old", "new", "--fail-on=breaking"]
    assert run(*gate, cwd=tmp_path).returncode == 1
    assert run(*gate, "--grammar=.", cwd=tmp_path).returncode == 0
