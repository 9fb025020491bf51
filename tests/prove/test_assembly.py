"""Proofs of pairs that no compiler of GLSL would write."""

import pytest

from tests.prove.proofs import QUICK, proof
from tests.support import module


def stored(code, *, annotations="", declarations="", functions=""):
    """A module whose code gives `%r` from `%x` and `%y`, and stores it in a buffer."""
    return module(
        f"""%v = OpVariable %local Function
        %p = OpAccessChain %member %b %u0
        %q = OpAccessChain %member %c %u0
        %x = OpLoad %uint %p
        %y = OpLoad %uint %q
        {code}
        OpStore %p %r""",
        annotations=f"""OpDecorate %B BufferBlock
        OpMemberDecorate %B 0 Offset 0
        OpDecorate %b DescriptorSet 0
        OpDecorate %c DescriptorSet 0
        OpDecorate %b Binding 0
        OpDecorate %c Binding 1
        {annotations}""",
        declarations=f"""%u0 = OpConstant %uint 0
        %B = OpTypeStruct %uint
        %block = OpTypePointer Uniform %B
        %member = OpTypePointer Uniform %uint
        %local = OpTypePointer Function %uint
        %b = OpVariable %block Uniform
        %c = OpVariable %block Uniform
        {declarations}""",
        functions=functions,
    )


def outcome(old, new):
    return proof(old.encode(), new.encode(), **QUICK).outcome


def test_aliased_bindings_may_overlap():
    old, new = "OpStore %q %u1\n%r = OpLoad %uint %p", "%r = OpLoad %uint %p\nOpStore %q %u1"
    aliased = "OpDecorate %b Aliased\nOpDecorate %c Aliased"
    assert outcome(stored(old), stored(new)) == "same"
    assert (
        outcome(stored(old, annotations=aliased), stored(new, annotations=aliased)) == "undecided"
    )


def test_a_promise_not_to_wrap_may_go_but_not_come():
    plain, promising = (
        stored("%r = OpIAdd %uint %x %y", annotations=a) for a in ("", "OpDecorate %r NoSignedWrap")
    )
    assert outcome(promising, plain) == "same"
    assert outcome(plain, promising) != "same"


def test_a_decoration_that_is_missing_is_not_zero():
    whole = stored("%r = OpIAdd %uint %x %y")
    assert outcome(whole, whole.replace("OpDecorate %b DescriptorSet 0", "")) == "undecided"


def test_a_function_that_gets_one_variable_twice_is_proved_in_its_caller():
    def calling(first, second):
        return stored(
            "%z = OpFunctionCall %void %f %v %v\n%r = OpLoad %uint %v",
            declarations="%two = OpTypeFunction %void %local %local",
            functions=f"""%f = OpFunction %void None %two
            %m = OpFunctionParameter %local
            %n = OpFunctionParameter %local
            %start = OpLabel
            {first}
            {second}
            OpReturn
            OpFunctionEnd""",
        )

    stores = "OpStore %m %u1", "OpStore %n %u2"
    assert outcome(calling(*stores), calling(*stores[::-1])) == "differs"


def test_a_word_of_an_unknown_opcode_may_be_any_id():
    def hiding(value):
        code = "!0x0002EA60 !9\n%r = OpCopyObject %uint %x"
        return stored(code, declarations=f"%9 = OpConstant %uint {value}")

    assert outcome(hiding(77), hiding(78)) == "undecided"


@pytest.mark.parametrize(
    ("code", "first", "expected"),
    [
        ("OpIAdd %uint %x %x", "u1", "same"),
        ("OpIAdd %uint %x %u2", "u1", "undecided"),
        ("OpIAdd %uint %x %x", "u2", "undecided"),
    ],
)
def test_a_library_is_proved_function_by_function(code, first, expected):
    def library(code, first):
        return f"""OpCapability Shader
        OpCapability Linkage
        OpMemoryModel Logical GLSL450
        %uint = OpTypeInt 32 0
        %type = OpTypeFunction %uint
        %private = OpTypePointer Private %uint
        %u1 = OpConstant %uint 1
        %u2 = OpConstant %uint 2
        %g = OpVariable %private Private %{first}
        %f = OpFunction %uint None %type
        %start = OpLabel
        %x = OpLoad %uint %g
        %r = {code}
        OpReturnValue %r
        OpFunctionEnd"""

    assert outcome(library("OpIMul %uint %x %u2", "u1"), library(code, first)) == expected


def test_only_old_may_store_a_struct_as_another_with_the_same_members():
    def storing(type_):
        code = f"""%made = OpCompositeConstruct %{type_} %x
        OpStore %s %made
        %whole = OpLoad %S %s
        %r = OpCompositeExtract %uint %whole 0"""
        declarations = """%S = OpTypeStruct %uint
        %T = OpTypeStruct %uint
        %to_S = OpTypePointer Private %S
        %s = OpVariable %to_S Private"""
        return stored(code, declarations=declarations)

    assert outcome(storing("T"), storing("S")) == "same"
    assert "NEW is not valid" in proof(storing("S").encode(), storing("T").encode()).reason


def test_an_initializer_that_is_spelled_otherwise_is_covered_though_nothing_reads_it():
    text = stored(
        "OpStore %v %x\n%r = OpLoad %uint %v", declarations="%null = OpConstantNull %uint"
    )
    old, new = (text.replace("%local Function", f"%local Function {x}") for x in ("%u0", "%null"))
    proved = proof(old.encode(), new.encode())
    assert (proved.outcome, proved.unobserved) == ("same", 0)


def test_unchanged_code_may_use_a_variable_that_has_no_model():
    heap = """%untyped = OpTypeUntypedPointerKHR UniformConstant
    %heap = OpUntypedVariableKHR %untyped UniformConstant"""
    code = "%e = OpUntypedAccessChainKHR %untyped %B %heap %u0\n%r = OpLoad %uint %e"
    old = stored(code, declarations=heap)
    new = stored(code, declarations=f"{heap}\n%unused = OpTypeInt 16 0")
    assert outcome(old, new) == "same"
    assert outcome(old, new.replace("OpLoad %uint %e", "OpLoad %uint %e Volatile")) == "undecided"


def test_only_old_may_pass_a_struct_as_another_with_the_same_members():
    def passing(type_):
        code = f"""%made = OpCompositeConstruct %{type_} %x
        OpStore %s %made
        %r = OpFunctionCall %uint %first %s"""
        declarations = """%S = OpTypeStruct %uint
        %T = OpTypeStruct %uint
        %to_S = OpTypePointer Function %S
        %to_T = OpTypePointer Function %T
        %of_S = OpTypeFunction %uint %to_S"""
        function = """%first = OpFunction %uint None %of_S
        %struct = OpFunctionParameter %to_S
        %start = OpLabel
        %at = OpAccessChain %local %struct %u0
        %held = OpLoad %uint %at
        OpReturnValue %held
        OpFunctionEnd"""
        text = stored(code, declarations=declarations, functions=function)
        return text.replace("%v = OpVariable %local", f"%s = OpVariable %to_{type_}")

    assert outcome(passing("T"), passing("S")) == "same"
    assert "NEW is not valid" in proof(passing("S").encode(), passing("T").encode()).reason
