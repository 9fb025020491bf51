"""Every instruction that computes, in the evaluator and on lavapipe.

On every row, what the evaluator knows must be what the driver gives. On the ordinary rows it must
also know every result, and closely. `batches` explains how a case is written.
"""

import math
import random
from itertools import product

import numpy as np
import pytest

from spvdiff.analysis.effects import MAY_BE_UNDEFINED
from spvdiff.prove.ir.code import Check
from spvdiff.prove.ir.types import F16, F32, F64
from spvdiff.prove.lower.instructions.arithmetic import ARITHMETIC
from spvdiff.prove.lower.instructions.composites import COMPOSITES
from spvdiff.prove.lower.instructions.conversions import CONVERSIONS
from spvdiff.prove.lower.instructions.glsl import GLSL
from tests.prove.batches import Batch, name_of
from tests.prove.evaluation import Evaluator
from tests.support import needs

FLOATS = {16: F16, 32: F32, 64: F64}
ORDINARY = 8  # rows, which come first
ORDERS = ("Equal", "NotEqual", "LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual")


def each(names, signature):
    return [f"{name} {signature}" for name in names.split()]


LESS, ODD = "[OpULessThan:bool:a:b]", "[OpSLessThan:bool:c:d]"
BOTH = "[OpULessThan:bool2:ab:cd]"
INTEGER_CASES = [
    *each("OpIAdd OpISub OpIMul OpUDiv OpUMod OpSDiv OpSRem OpSMod", "i a b"),
    *each("OpBitwiseAnd OpBitwiseOr OpBitwiseXor SMin SMax UMin UMax", "i a b"),
    *each("OpShiftLeftLogical OpShiftRightLogical OpShiftRightArithmetic", "i a b"),
    "OpShiftRightArithmetic i a [OpBitwiseAnd:i:b:c]",
    *each("OpSNegate OpNot SAbs SSign OpCopyObject", "i a"),
    *each("SClamp UClamp", "i a b c"),
    *each("OpIAddCarry OpISubBorrow OpUMulExtended OpSMulExtended", "i+i a b"),
    *each("OpIEqual OpINotEqual", "bool a b"),
    *(f"Op{sign}{order} bool a b" for sign in "SU" for order in ORDERS[2:]),
    *each("OpLogicalEqual OpLogicalNotEqual OpLogicalAnd OpLogicalOr", f"bool {LESS} {ODD}"),
    f"OpLogicalNot bool {LESS}",
    *each("OpAny OpAll", f"bool {BOTH}"),
    f"OpSelect i {LESS} c d",
    f"OpSelect i2 {BOTH} ab dc",
    *(f"OpConvert{sign}ToF f{width} a" for sign in "SU" for width in FLOATS),
]
INTEGER_CASES_AT = {
    8: [
        *each("OpSDot OpUDot OpSUDot", "i32 abcd dcab"),
        *each("OpSDotAccSat OpUDotAccSat OpSUDotAccSat", "i16 ab ba [OpSConvert:i16:c]"),
        "OpBitcast i32 abcd",
    ],
    16: [*each("OpSDot OpUDot OpSUDot", "i64 ab cd"), "OpBitcast f16 c", "OpBitcast i8x4 ab"],
    32: [
        *each("OpBitCount OpBitReverse FindILsb FindSMsb FindUMsb", "i a"),
        *each("OpBitFieldSExtract OpBitFieldUExtract", "i d a b"),
        "OpBitFieldInsert i c d a b",
        *each("OpSDot OpUDot OpSUDot", "i a d =PackedVectorFormat4x8Bit"),
        *each("OpSDotAccSat OpUDotAccSat OpSUDotAccSat", "i d b a =PackedVectorFormat4x8Bit"),
        *each("UnpackSnorm4x8 UnpackUnorm4x8", "f32x4 d"),
        *each("UnpackSnorm2x16 UnpackUnorm2x16", "f32x2 d"),
        "UnpackHalf2x16 f32x2 e",
        "PackDouble2x32 f64 ae",
        "OpBitcast f32 e",
        "OpBitcast i [OpBitcast:f32:a]",
        "OpBitcast i64 ab",
        "OpIAddCarry i2+i2 ab cd",
        "OpCompositeConstruct i4 a bc d",
        "OpCompositeExtract i abc =2",
        "OpCompositeInsert i3 d abc =1",
        "OpVectorShuffle i3 ab cde =4 =0 =2",
        "OpVectorExtractDynamic i bcde a",
        "OpVectorInsertDynamic i4 bcde a a",
    ],
    64: ["OpBitcast f64 e", "OpBitcast i16x4 d"],
}
FLOAT_CASES = [
    *each("OpFAdd OpFSub OpFMul OpFDiv OpFRem OpFMod FMin FMax NMin NMax Step", "f a b"),
    *each("OpFNegate Round RoundEven Trunc Floor Ceil Fract FAbs FSign Sqrt InverseSqrt", "f a"),
    *each("FClamp NClamp FMix Fma", "f a b c"),
    "SmoothStep f a c b",
    *each("OpIsNan OpIsInf", "bool a"),
    *(f"OpF{kind}{order} bool a b" for kind in ("Ord", "Unord") for order in ORDERS),
    *(f"OpConvertFTo{sign} i{width} a" for sign in "SU" for width in (8, 16, 32, 64)),
    "ModfStruct f+f a",
    "Modf f b &f",
    "FrexpStruct f+i32 a",
    "Frexp f b &i32",
    "Ldexp f a [OpConvertFToS:i32:b]",
    "Ldexp f a [OpConvertFToS:i32:d]",
    "OpDot f abc def",
    "OpVectorTimesScalar f2 ac b",
    *each("Length Normalize", "f a"),
    "Length f abc",
    "Distance f ab de",
    "Normalize f2 ab",
    "Cross f3 abd fea",
    "FaceForward f2 ab cd ef",
    "Reflect f2 ab cd",
    "Refract f2 ab cb a",
    "Determinant f da,be",
    # What follows an inexact result has to allow for its error.
    "OpFSub f [OpFAdd:f:a:b] a",
    "OpFDiv f c [OpFSub:f:a:b]",
    "Floor f [OpFDiv:f:a:b]",
    "FMin f a [OpFMul:f:b:c]",
    "OpConvertFToU i32 [OpFMul:f:a:b]",
]
TRANSCENDENTAL = [
    *each("Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Atanh", "f a"),
    *each("Exp Exp2 Log Log2", "f a"),
    "Acosh f d",
    *each("Atan2 Pow", "f a b"),
]
FLOAT_CASES_AT = {
    16: [*TRANSCENDENTAL, "OpBitcast i a"],
    32: [
        *TRANSCENDENTAL,
        "OpBitcast i a",
        "OpQuantizeToF16 f a",
        *each("PackSnorm4x8 PackUnorm4x8", "i abcd"),
        *each("PackSnorm2x16 PackUnorm2x16 PackHalf2x16", "i ab"),
    ],
    64: ["OpBitcast i a", "UnpackDouble2x32 i32x2 a"],
}
MATRIX_CASES = [
    "OpMatrixTimesScalar m22 ab,cd e",
    "OpMatrixTimesVector f3 abc,def ba",
    "OpVectorTimesMatrix f2 fab abc,def",
    "OpMatrixTimesMatrix m22 ab,cd,ef abc,fed",
    "OpOuterProduct m23 abc de",
    "OpTranspose m32 abc,def",
    "OpCompositeExtract f abc,def =1 =0",
    "Determinant f dab,aeb,baf",
    "Determinant f daba,aeab,bafa,abad",
    "MatrixInverse m22 da,be",
    "MatrixInverse m33 dab,aeb,baf",
]
# lavapipe has no instruction for these. `test_numbers` and `test_kernels` have them.
NOT_ON_THE_DEVICE = """OpSatConvertSToU OpSatConvertUToS OpLessOrGreater OpOrdered OpUnordered
    OpIsFinite OpIsNormal OpSignBitSet OpFmaKHR OpExpectKHR OpCompositeConstructReplicateEXT
    OpUndef"""
IN_THE_LAYOUT_TESTS = ["OpCopyLogical"]


def integer_cases(width):
    others = [other for other in (8, 16, 32, 64) if other != width]
    conversions = [f"Op{sign}Convert i{other} a" for sign in "SU" for other in others]
    return INTEGER_CASES + INTEGER_CASES_AT[width] + conversions


def float_cases(width):
    conversions = [f"OpFConvert f{other} a" for other in FLOATS if other != width]
    return FLOAT_CASES + FLOAT_CASES_AT[width] + conversions


def integer_rows(width):
    rng, sign = random.Random(width), 1 << width - 1
    one = FLOATS[max(width, 16)].bits(1.0)  # so that `e` is also the bits of ordinary floats
    ordinary = [
        (
            rng.randint(1, 3),
            rng.randint(4, 7),
            rng.randint(20, 100),
            -rng.randint(2, 99),
            one + one // 64 + (one >> 16) + n,
        )
        for n in range(ORDINARY)
    ]
    edges = [0, 1, 2, 7, width - 1, width, -1, -2, -7, sign, sign - 1, sign + 1]
    pairs = [(a, b, *rng.choices(edges, k=3)) for a, b in product(edges, edges)]
    drawn = [[rng.getrandbits(rng.choice((4, width, width))) for _ in range(5)] for _ in range(80)]
    return [[n % (1 << width) for n in row] for row in ordinary + pairs + drawn]


def float_rows(width):
    """Ordinary operands have few digits, so that every width holds them."""
    rng, floats = random.Random(width), FLOATS[width]
    ranges = [(9, 15), (17, 22), (25, 30), (49, 63), (70, 90), (100, 120)]
    ordinary = [[(rng.randint(*ends) | 1) / 32 for ends in ranges] for _ in range(ORDINARY)]
    largest, least = floats.number(floats.form.overflow - 1), floats.least_normal
    edges = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, least, least / 4, largest, -largest]
    edges += [math.inf, -math.inf, math.nan]
    pairs = [(a, b, *rng.choices(edges, k=4)) for a, b in product(edges, edges)]
    near = [1.5, 2.5, -0.5, 0.5 - floats.epsilon / 4, 1 - floats.epsilon / 2, 1 + floats.epsilon]
    near += [math.pi, math.pi / 2, -least / 2, 127.5, 255.0, 256.0, -129.0, 100.0, -100.0, 65520.0]
    near += [2.0**n for n in (-20, -14, 15, 31, 32, 63, 64)] + [1 / floats.epsilon + 1]
    singles = [(a, *rng.choices(near, k=2), a, *rng.choices(near, k=2)) for a in near]
    drawn = [[rng.uniform(-most, most) for _ in range(6)] for most in (1, 4, 40) * 20]
    rows = [list(map(floats.bits, row)) for row in ordinary + pairs + singles + drawn]
    return rows + [[rng.getrandbits(width) for _ in range(6)] for _ in range(30)]


def is_a_fault_of_lavapipe(outcome, first):
    """Mesa 22.3 rounds a double that is halfway toward zero, where RoundEven must go to even."""
    return (name_of(outcome.case) == "RoundEven") & (outcome.type is F64) & (first % 1 == 0.5)


def may_overflow_in_another_order(outcome, table):
    """A driver may regroup the sums in a product of matrices. The evaluator's drivers do not."""
    return (outcome.case in MATRIX_CASES) & (np.abs(table).max(axis=1) == F32.largest)


def is_tight(outcome, width):
    """The loosest that Vulkan allows is 2^-11 for a sine, and 2^-7 in half precision."""
    written, spread, is_known = outcome.ours
    share = 0.1 if 16 in (width, outcome.type.width) else 0.002
    return is_known & (spread <= share * np.maximum(np.abs(written.astype(float)), 1))


def faults(cases, kind, width, rows, **options):
    """For each case that has one, the first wrong or vague result."""
    numbers = [list(map(FLOATS[width].number, row)) for row in rows] if kind == "f" else rows
    table, found = np.array(numbers, float), {}
    for outcome in Batch(cases, kind, width, len(rows[0]), **options).run(rows):
        with np.errstate(all="ignore"):
            is_right = outcome.ours.allow(outcome.theirs) | may_overflow_in_another_order(
                outcome, table
            )
            is_right |= is_a_fault_of_lavapipe(outcome, table[:, 0])
            is_right[:ORDINARY] &= is_tight(outcome, width)[:ORDINARY]
        for n in np.flatnonzero(~is_right)[:1]:
            ours = f"{outcome.ours.written[n]} within {outcome.ours.spread[n]}"
            found[outcome.case] = f"of {numbers[n]}: {ours}, but lavapipe's is {outcome.theirs[n]}"
    return found


def test_every_entry_has_a_case():
    cases = [*MATRIX_CASES]
    cases += [case for width in INTEGER_CASES_AT for case in integer_cases(width)]
    cases += [case for width in FLOATS for case in float_cases(width)]
    tested = {*map(name_of, cases), *NOT_ON_THE_DEVICE.split(), *IN_THE_LAYOUT_TESTS}
    assert tested == {*ARITHMETIC, *CONVERSIONS, *COMPOSITES, *GLSL, "OpBitcast"}


@pytest.mark.parametrize(
    ("cases", "kind"), [(integer_cases(32), "i"), (float_cases(32) + MATRIX_CASES, "f")], ids="if"
)
def test_what_may_be_moved_is_what_lowering_takes_to_be_defined(cases, kind):
    plan = Evaluator(Batch(cases, kind, 32, 6).text(1).encode()).plan
    statements = [s for s in plan.program.statements() if s.origin]
    checked = {s.origin for s in statements if isinstance(s, Check)}
    computing = {s.origin for s in statements if s.origin.form.operation in map(name_of, cases)}
    guarded = {i for i in computing if plan.source.effects.of(i).traits & MAY_BE_UNDEFINED}
    assert guarded == checked & computing != set()


@needs("spirv-as", "spirv-val")
@pytest.mark.parametrize("width", INTEGER_CASES_AT)
def test_integers(width):
    assert not faults(integer_cases(width), "i", width, integer_rows(width))


@needs("spirv-as", "spirv-val")
@pytest.mark.parametrize("preserve", [False, True], ids=["default", "preserve"])
@pytest.mark.parametrize("width", FLOATS)
def test_floats(width, preserve):
    rows = float_rows(width)
    if not preserve:  # then no input has an infinity or a NaN
        rows = [row for row in rows if all(math.isfinite(FLOATS[width].number(x)) for x in row)]
    assert not faults(float_cases(width), "f", width, rows, preserve=preserve)


@needs("spirv-as", "spirv-val")
@pytest.mark.parametrize("width", FLOATS)
def test_matrices(width):
    rows = float_rows(width)
    assert not faults(MATRIX_CASES, "f", width, rows[:ORDINARY] + rows[::5], preserve=True)
