"""Opcodes that are newer than the grammar, and the several names of one thing."""

import json
import struct

import pytest

from tests.interface.building import gate
from tests.support import ROOT, module

CORE = json.loads((ROOT / "spvdiff" / "spirv" / "tables" / "core.json").read_text())
FUTURE, FUTURE_TYPE = 9998, 9999
MAIN = int.from_bytes(b"main", "little"), 0


def binary(first_id, *, binding=0, width=16, calls=1):
    """A compute shader with a descriptor of an unknown type, which only an unknown opcode uses."""
    main, void, function, float_, future, pointer, thing, entry, *results = range(first_id, 200)
    instructions = [
        (17, 1),  # OpCapability Shader
        (14, 0, 1),  # OpMemoryModel Logical GLSL450
        (15, 5, main, *MAIN),  # OpEntryPoint GLCompute
        (71, thing, 33, binding),  # OpDecorate Binding
        (19, void),
        (33, function, void),
        (22, float_, 32),
        (FUTURE_TYPE, future, float_, width),
        (32, pointer, 0, future),  # OpTypePointer UniformConstant
        (59, pointer, thing, 0),  # OpVariable
        (54, void, main, 0, function),
        (248, entry),
    ]
    for result, negated in zip(results[: 2 * calls : 2], results[1::2], strict=False):
        instructions += [(FUTURE, float_, result, thing), (127, float_, negated, result)]
    instructions += [(253,), (56,)]  # OpReturn, OpFunctionEnd
    words = [0x07230203, 0x10000, 0, 200, 0]
    for opcode, *operands in instructions:
        words += [(len(operands) + 1) << 16 | opcode, *operands]
    return struct.pack(f"<{len(words)}I", *words)


@pytest.mark.parametrize("first_id", [1, 3, 10, 100])
def test_what_an_unknown_opcode_defines_is_defined(tmp_path, first_id):
    done = gate(tmp_path, binary(1), binary(first_id, calls=2), "--stat")
    assert done.returncode == 0 and "the interface is the same" in done.stdout


@pytest.mark.parametrize("first_id", [1, 100])
@pytest.mark.parametrize(
    ("new", "message"),
    [({"binding": 1}, "moved from binding 0 to 1"), ({"width": 8000}, "changed type (unknown)")],
)
def test_what_only_an_unknown_opcode_uses_or_declares_counts(tmp_path, first_id, new, message):
    done = gate(tmp_path, binary(1), binary(first_id, **new))
    assert done.returncode == 1 and message in done.stdout


def test_a_first_use_by_an_unknown_opcode_needs_the_descriptor(tmp_path):
    done = gate(tmp_path, binary(1, calls=0), binary(100))
    assert done.returncode == 1 and "is now used; it must now be bound" in done.stdout


def test_the_names_of_one_capability_and_of_its_opcodes(tmp_path):
    old = module("OpControlBarrierWaitINTEL %u2 %u2 %u1", head="OpCapability SplitBarrierINTEL")
    done = gate(tmp_path, old, old.replace("INTEL", "EXT"), "--fail-on=code")
    assert (done.returncode, done.stdout) == (0, "")


def test_every_alias_is_its_main_name(tmp_path):
    uses = {
        "Capability": "OpCapability {}",
        "BuiltIn": "OpDecorate %x BuiltIn {}",
        "StorageClass": "OpTypeForwardPointer %x {}",
        "ExecutionModel": 'OpEntryPoint {} %x "x"',
        "MemoryModel": "OpMemoryModel Logical {}",
        "AddressingModel": "OpMemoryModel {} Simple",
        "Decoration": "OpDecorate %x {}",
        "ExecutionMode": "OpExecutionMode %x {}",
        "MemoryAccess": "OpStore %x %x Volatile|{}",
        "ImageOperands": "OpImageWrite %x %x %x {}|Nontemporal",
    }
    old, new = [], []
    for kind, use in uses.items():
        for names, parameters, *_ in CORE["kinds"][kind][1].values():
            main, *aliases = names.split()
            for alias in () if parameters else aliases:
                old.append(use.format(main))
                new.append(use.format(alias))
    assert len(old) > 100
    assert gate(tmp_path, "\n".join(old), "\n".join(new), "--fail-on=code").returncode == 0


def test_a_capability_is_had_in_the_ways_of_all_its_names(tmp_path):
    done = gate(tmp_path, module(), module(head="OpCapability ShaderViewportIndexLayerNV"))
    assert "VK_EXT_shader_viewport_index_layer or VK_NV_viewport_array2" in done.stdout


def test_a_grammar_that_renames_a_capability_changes_no_rule(tmp_path):
    renamed = {"enumerant": "Double", "aliases": ["Float64"], "value": 10}
    operands = [{"kind": "Capability"}]
    grammar = {
        "major_version": 1,
        "minor_version": 9,
        "revision": 1,
        "instructions": [
            {"opname": "OpNeeds", "aliases": ["OpCapability"], "opcode": 17, "operands": operands}
        ],
        "operand_kinds": [{"category": "ValueEnum", "kind": "Capability", "enumerants": [renamed]}],
    }
    (tmp_path / "spirv.core.grammar.json").write_text(json.dumps(grammar))
    done = gate(
        tmp_path, "OpCapability Other\n", "OpCapability Other\nOpNeeds Double\n", "--grammar=."
    )
    assert done.returncode == 1 and "Float64 added; it needs shaderFloat64" in done.stdout
