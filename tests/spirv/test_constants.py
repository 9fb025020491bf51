"""Every kind of constant, decoded."""

from spvdiff.spirv.constants import Composite, Null, SpecOperation, Undefined
from tests.support import module, parsed

MODULE = parsed(
    module(
        declarations="""%short = OpTypeInt 16 1
        %v2 = OpTypeVector %uint 2
        %minus = OpConstant %short -2
        %half = OpConstant %float 0.5
        %open = OpSpecConstant %uint 7
        %sum = OpSpecConstantOp %uint IAdd %open %u1
        %zero = OpConstantNull %v2
        %any = OpUndef %v2
        %pair = OpConstantComposite %v2 %u1
        OpConstantCompositeContinuedINTEL %u2
        %three = OpConstantComposite %v2 %u1 %u1 %u1
        %splat = OpConstantCompositeReplicateEXT %v2 %u3"""
    )
)
ID = {name: id_ for id_, name in MODULE.id_spellings.items()}
CONSTANTS = MODULE.constants


def test_a_number_has_as_many_bits_as_its_type():
    bits = [CONSTANTS[ID[name]].bits for name in ("minus", "half", "true", "open")]
    assert bits == [0xFFFE, 0x3F000000, 1, 7]
    assert [CONSTANTS.integer(ID[name]) for name in ("minus", "open")] == [-2, None]


def test_the_other_kinds():
    assert CONSTANTS[ID["sum"]] == SpecOperation(ID["uint"], "OpIAdd", [ID["open"], ID["u1"]])
    assert [type(CONSTANTS[ID[name]]) for name in ("zero", "any")] == [Null, Undefined]
    assert CONSTANTS[ID["pair"]] == Composite(ID["v2"], [ID["u1"], ID["u2"]])
    assert CONSTANTS[ID["v2"]] is None


def test_a_composite_must_fit_its_type():
    fits = [CONSTANTS.is_complete(CONSTANTS[ID[name]]) for name in ("pair", "splat", "three")]
    assert fits == [True, True, False]
