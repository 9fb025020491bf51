"""A change of code alone can change the interface, and most do not."""

import random

import pytest

from spvdiff.compare.space import CommonSpace
from spvdiff.interface import changes
from spvdiff.interface.code import look_alike
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Module
from tests.interface.building import bound, gate, parse, shader, stripped, struct, variable
from tests.support import TESTDATA, diff_text

MATRICES = """%int_matrix = OpTypeCooperativeMatrixKHR %int %u3 %u2 %u2 %u2
%float_matrix = OpTypeCooperativeMatrixKHR %float %u3 %u2 %u2 %u2
%any = OpUndef %int_matrix"""
PRODUCT = "%a = OpBitcast {} %any\n%x = OpCooperativeMatrixMulAddKHR %int_matrix %a %any %any"
KERNEL = """OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %1 "copy"
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%pointer = OpTypePointer CrossWorkgroup %uint
%type = OpTypeFunction %void %pointer %pointer
%1 = OpFunction %void None %type
%2 = OpFunctionParameter %pointer
%3 = OpFunctionParameter %pointer
%4 = OpLabel
%5 = OpLoad %uint %2
OpStore %3 %5
OpReturn
OpFunctionEnd
"""


def test_an_unchanged_product_of_a_retyped_matrix_needs_another_feature():
    old, new = (shader(MATRICES, body=PRODUCT.format(t)) for t in ("%int_matrix", "%float_matrix"))
    (needed,) = (change for change in diff_text(old, new).interface if change.id)
    assert needed.new.name.startswith("the product 2 x 2 float")


def test_nameless_kernel_parameters_that_trade_uses():
    new = KERNEL.replace("OpLoad %uint %2", "OpLoad %uint %3").replace("OpStore %3", "OpStore %2")
    assert {(c.kind, c.impact) for c in diff_text(KERNEL, new).interface} == {
        ("kernel-parameter", "breaking")
    }


def test_other_code_beside_cooperative_matrices_is_only_code():
    body = PRODUCT.format("%int_matrix") + "\n%y = OpIAdd %uint %u1 %u2"
    old = shader(MATRICES, body=body)
    assert diff_text(old, old.replace("OpIAdd", "OpISub")).verdict == "code"


def test_a_rule_sees_a_change_of_any_opcode(tmp_path):
    """Only a conversion changes, and the unchanged instruction after it then needs a feature."""
    body = "%wide = OpUConvert {} %u1\n%count = OpBitCount %uint %wide"
    old, new = (shader("%ulong = OpTypeInt 64 0", body=body.format(t)) for t in ("%uint", "%ulong"))
    done = gate(tmp_path, old, new)
    assert done.returncode == 1 and "maintenance9, for OpBitCount on 64 bits" in done.stdout


def test_plain_code_and_its_new_constants_run_no_rule(monkeypatch):
    monkeypatch.delattr(changes, "interface_changes")
    old = shader(bound("image", "texture", 0), body="%y = OpIAdd %uint %u1 %u2")
    new = shader(
        bound("image", "texture", 0), "%u9 = OpConstant %uint 9", body="%y = OpISub %uint %u1 %u9"
    )
    assert diff_text(old, new).verdict == "code"


def test_a_nameless_member_that_trades_uses_with_a_named_one():
    block = struct("Block", "float a 0", "float b 4").replace('OpMemberName %Block 1 "b"', "")
    declared = block, "OpDecorate %Block Block", bound("ubo", "Block", 0, storage="Uniform")
    body = """%whole = OpLoad %Block %ubo
    %a = OpCompositeExtract %float %whole {}
    %b = OpCompositeExtract %float %whole {}
    %x = OpFNegate %float %a
    %y = OpConvertFToU %uint %b"""
    old, new = (shader(*declared, body=body.format(*order)) for order in ("01", "10"))
    assert diff_text(old, new).verdict == "interface"


@pytest.mark.parametrize("form", [str, stripped])
def test_the_rules_find_nothing_in_modules_that_look_alike(form):
    """Each edit takes an instruction out, or gives it another operand of the same type."""
    lines = (TESTDATA / "shaders/lit.spvasm").read_text().splitlines()
    old, rng = parse(form("\n".join(map(str.strip, lines)))), random.Random(0)
    code = [i for f in old.functions for block in f.blocks for i in block.instructions[1:] if i.ids]
    skipped = 0
    for _ in range(150):
        edited = rng.choice(code)
        ids, at = list(edited.ids), rng.randrange(len(edited.ids))
        ids[at] = rng.choice([i for i in old.ids if old.type_of(i) == old.type_of(ids[at])])
        made = rng.choice([[], [Instruction(edited.form, edited.result, tuple(ids))]])
        instructions = [i for was in old.instructions for i in (made if was is edited else [was])]
        space = CommonSpace(old, Module(old.header, instructions), {i: i for i in old.ids})
        if look_alike(space):
            skipped += 1
            assert not changes.interface_changes(space, load_grammar())
    assert (skipped > 20) == (form is str)  # without names, only the rules can tell


def test_an_index_of_a_built_in_that_is_no_longer_a_constant():
    """The access is written as before, so only its index shows that it may reach more."""
    block = struct("PerVertex", "vec4 a; BuiltIn Position", "float b; BuiltIn PointSize")
    declared = block, variable("out", "Output", "PerVertex"), "%to = OpTypePointer Output %vec4"
    access = "%at = OpAccessChain %to %out %index"
    old = shader(*declared, "%index = OpConstant %int 0", body=access)
    new = shader(*declared, body=f"%index = OpBitcast %int %u1\n{access}")
    before, after = parse(old), parse(new)
    ids = {name: id_ for id_, name in before.id_spellings.items()}
    assert not look_alike(
        CommonSpace(before, after, {id_: ids[name] for id_, name in after.id_spellings.items()})
    )
