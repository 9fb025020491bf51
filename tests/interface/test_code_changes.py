"""A change of code alone can change the interface, and most do not."""

from tests.interface.building import gate, shader
from tests.support import diff_text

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
