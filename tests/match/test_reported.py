"""What users have reported against spirv-diff: changes shown where there are none."""

import random
import struct

import pytest

import spvdiff
from spvdiff import Verdict
from tests.scrambling import parse, scramble, spell
from tests.support import SHADERS, changes, diff_text, module, run

CASES = {
    "undef": module(
        "%a = OpIAdd %uint %x %y",
        declarations="%x = OpUndef %uint\n%y = OpUndef %uint\n%z = OpUndef %float",
    ),
    "strings": module(
        "OpLine %b 1 1\n%p = OpExtInst %void %printf 1 %c %u1",
        head='%printf = OpExtInstImport "NonSemantic.DebugPrintf"',
        annotations='%a = OpString "a"\n%b = OpString "a"\n%c = OpString "%u"\n%d = OpString ""',
    ),
    "ray query": module(
        "%q = OpVariable %ptr Function\n%go = OpRayQueryProceedKHR %bool %q",
        declarations="""%query = OpTypeRayQueryKHR
            %ptr = OpTypePointer Function %query
            %scene = OpTypeAccelerationStructureKHR""",
    ),
    "cooperative matrix": module(
        "%m = OpCooperativeMatrixMulAddKHR %c %ua %ub %uc",
        declarations="""%a = OpTypeCooperativeMatrixKHR %float %u3 %u2 %u2 %u1
            %b = OpTypeCooperativeMatrixKHR %float %u3 %u2 %u2 %u2
            %c = OpTypeCooperativeMatrixKHR %float %u3 %u2 %u2 %u3
            %ua = OpUndef %a
            %ub = OpUndef %b
            %uc = OpUndef %c""",
    ),
    "recursive forward pointers": module(
        declarations="""OpTypeForwardPointer %pa PhysicalStorageBuffer
            OpTypeForwardPointer %pb PhysicalStorageBuffer
            OpTypeForwardPointer %pc PhysicalStorageBuffer
            %a = OpTypeStruct %pb %uint
            %b = OpTypeStruct %pa %uint
            %c = OpTypeStruct %pc %uint
            %pa = OpTypePointer PhysicalStorageBuffer %a
            %pb = OpTypePointer PhysicalStorageBuffer %b
            %pc = OpTypePointer PhysicalStorageBuffer %c"""
    ),
    "arrays sized by specialization constants": module(
        annotations="OpDecorate %n SpecId 0\nOpDecorate %m SpecId 1",
        declarations="""%n = OpSpecConstant %uint 4
            %m = OpSpecConstant %uint 4
            %sum = OpSpecConstantOp %uint IAdd %n %m
            %a = OpTypeArray %float %n
            %b = OpTypeArray %float %m
            %c = OpTypeArray %float %sum""",
    ),
    "specialization constants with no SpecId": module(
        "%r = OpISub %uint %n %m",
        declarations="%n = OpSpecConstant %uint 4\n%m = OpSpecConstant %uint 4\n"
        "%k = OpSpecConstantTrue %bool",
    ),
    "private variables told apart by their uses": module(
        "OpStore %a %u1\nOpStore %b %u2\nOpStore %c %u3\n%x = OpLoad %uint %b",
        declarations="%ptr = OpTypePointer Private %uint\n"
        + "".join(f"%{name} = OpVariable %ptr Private\n" for name in "abcd"),
    ),
    "undefined ids and duplicate types": module(
        "%a = OpIAdd %uint2 %nowhere %elsewhere\nOpStore %nowhere %a",
        declarations="%uint2 = OpTypeInt 32 0\n%uint3 = OpTypeInt 32 0",
        annotations='OpName %ghost "ghost"',
    ),
}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", CASES)
def test_no_false_change(name, seed):
    copy = spell(scramble(parse(CASES[name]), random.Random(seed)))
    diff = diff_text(CASES[name], copy)
    assert changes(diff) == []
    assert diff.verdict is Verdict.EQUIVALENT


def test_gaps_in_ids():
    dense = "%1 = OpTypeInt 32 0\n%2 = OpConstant %1 7\n%3 = OpTypeArray %1 %2"
    sparse = (
        "%900 = OpTypeInt 32 0\n%4000000000 = OpConstant %900 7\n%17 = OpTypeArray %900 %4000000000"
    )
    diff = diff_text(dense, sparse)
    assert diff.verdict is Verdict.EQUIVALENT
    assert diff.id_maps[0].matched == {1: 900, 2: 4_000_000_000, 3: 17}


def test_an_unnamed_function_keeps_its_id_when_its_signature_changes():
    def with_parameters(*names):
        return module(
            f"%call = OpFunctionCall %uint %helper {' '.join('%u1' for _ in names)}",
            declarations=f"%type = OpTypeFunction %uint {' '.join('%uint' for _ in names)}",
            functions="%helper = OpFunction %uint None %type\n"
            + "".join(f"%{name} = OpFunctionParameter %uint\n" for name in names)
            + """%start = OpLabel
            %twice = OpIAdd %uint %x %x
            %cubed = OpIMul %uint %twice %u3
            OpReturnValue %cubed
            OpFunctionEnd""",
        )

    diff = diff_text(with_parameters("x"), with_parameters("x", "y"))
    assert [line[0] + line.split()[2] for line in changes(diff)] == [
        "-OpTypeFunction",
        "+OpTypeFunction",
        "-OpFunctionCall",
        "+OpFunctionCall",
        "+OpFunctionParameter",
    ]


def test_an_id_that_is_both_a_function_and_a_type():
    new = module().replace("%main", "%uint")
    for diff in (diff_text(module(), new), diff_text(new, module())):
        assert diff.verdict >= Verdict.CODE


@pytest.mark.parametrize("opcode", ["OpDecorateNew", "OpMemberDecorateNew", "OpExecutionModeNew"])
@pytest.mark.parametrize("operands", ["", "16", "%uint", "16 %uint"])
def test_an_unknown_opcode_that_is_named_like_an_annotation(opcode, operands):
    diff = diff_text(module(), module(annotations=f"{opcode} {operands}"))
    assert (diff.removed, diff.added) == (0, 1)


def test_an_edit_at_the_bottom_of_one_of_two_deep_twin_types():
    def chains(bottom):
        lines = [f"%a0 = OpTypeStruct {bottom}", "%b0 = OpTypeStruct %uint"]
        lines += [f"%{c}{n + 1} = OpTypeStruct %{c}{n}" for n in range(60) for c in "ab"]
        return module(declarations="\n".join(lines))

    new = spell(scramble(parse(chains("%uint")), random.Random(1)))
    assert len(changes(diff_text(chains("%float"), new))) == 2


@pytest.mark.parametrize("opcode", [54, 245], ids=["OpFunction", "OpPhi"])
def test_a_result_with_the_id_zero(opcode):
    data = (SHADERS / "lit.spv").read_bytes()
    words = list(struct.unpack(f"<{len(data) // 4}I", data))
    at = 5
    while words[at] & 0xFFFF != opcode:
        at += words[at] >> 16
    words += [3 << 16 | 1, *words[at + 1 : at + 3]]  # OpUndef keeps its old id defined
    words[at + 2] = 0
    damaged = struct.pack(f"<{len(words)}I", *words)
    edited = (SHADERS / "lit-edited.spv").read_bytes()
    for old, new in ((damaged, data), (data, damaged), (damaged, edited)):
        assert spvdiff.diff(old, new).verdict >= Verdict.CODE


@pytest.mark.parametrize("label", ["%99", "%100", "%105", "%106"])
def test_a_label_with_the_id_of_another_function(label):
    text = run("show", "--raw-id", SHADERS / "lit.spv").stdout
    damaged = text.replace(f"{label} = ", "%16 = ").replace("%53 %54", "%53 %5374")
    assert diff_text(damaged, text).verdict >= Verdict.CODE
    assert diff_text(text, damaged).verdict >= Verdict.CODE
