"""The quick look at a diff never skips an interface change that the full analysis would find."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spvdiff import pipeline
from spvdiff.base.options import Options
from spvdiff.interface.changes import interface_changes
from spvdiff.interface.relevance import affects_interface
from spvdiff.read.inputs import Input
from spvdiff.spirv.grammar import load_grammar
from tests.interface.building import shader
from tests.scrambling import mutate, parse, spell, without_names
from tests.support import SHADERS, diff_text

LIT = parse((SHADERS / "lit.spvasm").read_text())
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


def compared(old, new):
    documents = (pipeline.read(Input("x", text.encode()), Options()) for text in (old, new))
    return pipeline.compare(*documents, Options()).parts[0].modules


@pytest.mark.parametrize("module", [LIT, without_names(LIT)], ids=["named", "stripped"])
@given(st.integers(0, 2**32))
def test_a_skipped_diff_has_no_interface_change(module, seed):
    diff = compared(spell(module), spell(mutate(module, random.Random(seed))))
    if diff.verdict >= "code" and not affects_interface(diff):
        assert interface_changes(diff.space, load_grammar()) == []


def test_an_unchanged_product_of_a_retyped_matrix_needs_another_feature():
    old, new = (shader(MATRICES, body=PRODUCT.format(t)) for t in ("%int_matrix", "%float_matrix"))
    (needed,) = (change for change in diff_text(old, new).interface if change.id)
    assert needed.new.name.startswith("the product 2 x 2 float")


def test_other_uses_of_nameless_kernel_parameters_are_looked_into():
    assert affects_interface(compared(KERNEL, KERNEL.replace("OpStore %3", "OpStore %2")))


def test_other_code_beside_cooperative_matrices_is_skipped():
    body = PRODUCT.format("%int_matrix") + "\n%y = OpIAdd %uint %u1 %u2"
    old = shader(MATRICES, body=body)
    assert not affects_interface(compared(old, old.replace("OpIAdd", "OpISub")))


def test_a_source_extension_beside_changed_code_is_skipped():
    body = "%y = OpIAdd %uint %u1 %u2"
    old, new = shader(body=body), shader(body=body.replace("OpIAdd", "OpISub"))
    lines = new.splitlines()
    lines.insert(next(n for n, x in enumerate(lines) if "OpType" in x), 'OpSourceExtension "GL_x"')
    diff = compared(old, "\n".join(lines))
    assert len(diff.changed) == 2 and not affects_interface(diff)
