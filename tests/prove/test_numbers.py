"""The evaluator's numbers against exact arithmetic, where a driver cannot be the judge."""

import math
import operator
import random
from fractions import Fraction
from math import inf, nan

import numpy as np
import pytest

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import PLAIN
from spvdiff.prove.ir.types import BOOL, F16, F32, F64, I8, I32, I64, Float
from spvdiff.prove.ir.verifier import fits
from spvdiff.prove.lower.instructions.arithmetic import ARITHMETIC
from spvdiff.prove.run.evaluator.drivers import COPIES, Drivers
from spvdiff.prove.run.numbers import AsWritten, from_bits, rounded, to_bits, unsigned
from tests.prove.evaluation import TYPES
from tests.prove.tables import UNDEFINED_BEHAVIOUR, UNDEFINED_VALUE, by_drivers, call

BFLOAT, E5M2, E4M3 = (TYPES[name] for name in ("bf16", "e5m2", "e4m3"))


@pytest.fixture(autouse=True)
def _without_warnings():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize(("short", "long"), [(BFLOAT, F32), (E5M2, F16)])
def test_a_short_float_is_the_top_of_a_longer_one(short, long):
    every = np.arange(0, 1 << short.width, 1 + short.width // 16 * 60, dtype=unsigned(short.size))
    for bits, number in zip(every.tolist(), from_bits(every, short).tolist(), strict=True):
        assert repr(number) == repr(short.number(bits)) == repr(long.number(bits << short.width))
        assert math.isnan(number) or short.bits(number) == to_bits(np.array(number), short) == bits


def test_e4m3_has_no_infinity():
    numbers = [E4M3.number(bits) for bits in (0x01, 0x08, 0x38, 0x78, 0x7E, 0xFE)]
    assert numbers == [2**-9, 2**-6, 1, 256, 448, -448]
    assert math.isnan(E4M3.number(0x7F))
    assert math.isnan(E4M3.number(E4M3.bits(500))) and math.isnan(E4M3.number(E4M3.bits(nan)))
    assert math.isnan(call("OpFConvert", "e4m3", "f32", 500))


@pytest.mark.parametrize("type_", [E4M3, E5M2, BFLOAT, F16, F32, F64], ids=repr)
def test_rounding_goes_to_the_nearest_and_then_to_even(type_):
    rng, last = random.Random(0), type_.form.overflow - 2
    normal = 1 << type_.form.fraction_bits
    for bits in [0, 1, normal - 1, normal, last, *(rng.randrange(last) for _ in range(30))]:
        low, high = type_.number(bits), type_.number(bits + 1)
        tie, nudge = (Fraction(low) + Fraction(high)) / 2, Fraction(high - low) / 2**20
        even = high if bits % 2 else low
        near = tie - nudge, tie, tie + nudge, -tie
        assert [type_.number(type_.bits(x)) for x in near] == [low, even, high, -even]
        if type_ is not F64:
            assert rounded(np.array(near, float), type_).tolist() == [low, even, high, -even]


@pytest.mark.parametrize("type_", [E5M2, BFLOAT, F16, F32, F64], ids=repr)
def test_rounding_overflows_from_halfway_past_the_largest(type_):
    largest = Fraction(type_.largest)
    tie = largest + type_.spacing(largest) / 2
    assert [type_.number(type_.bits(x)) for x in (tie - 1, tie, -tie)] == [type_.largest, inf, -inf]


def test_a_long_integer_is_rounded_once():
    """Through a double, it would become a tie and go down."""
    assert call("OpConvertUToF", "f32", "u64", 2**60 + 2**36 + 1) == 2**60 + 2**37
    assert call("OpConvertUToF", "f64", "u64", 2**63) == 2**63


@pytest.mark.parametrize("name", ["Fma", "OpFmaKHR"])
@pytest.mark.parametrize("type_", ["bf16", "f16", "f32", "f64"])
def test_fma_is_rounded_once_and_may_be_rounded_twice(name, type_):
    step = TYPES[type_].epsilon
    case = name, type_, type_, 8 + 8 * step, 8 - 8 * step, -64
    assert call(*case, in_shader=True) == -64 * step**2
    assert type_ == "bf16" or 0 in by_drivers(*case, in_shader=True)


OPERATORS = {op.FADD: operator.add, op.FSUB: operator.sub, op.FMUL: operator.mul}
OPERATORS |= {op.FDIV: operator.truediv, op.FMIN: min, op.FMAX: max}


def as_a_driver_may(type_, number, rng):
    """Rounded up or down."""
    spacing = type_.spacing(number)
    return rng.choice((math.floor, math.ceil))(number / spacing) * spacing


@pytest.mark.parametrize("type_", [BFLOAT, F16, F32], ids=repr)
def test_the_spread_of_a_chain_is_about_the_error_that_a_driver_may_have(type_):
    rng, drivers = random.Random(type_.width), Drivers(np.arange(COPIES), set(), False, 1)
    within = tight = 0
    for _ in range(300):
        numbers = [type_.number(type_.bits(rng.uniform(0.5, 2))) for _ in range(7)]
        ours, theirs = np.array(numbers[0]), Fraction(numbers[0])
        for number in numbers[1:]:
            operation, exact = rng.choice(list(OPERATORS.items()))
            ours = drivers.function(operation, type_, type_, PLAIN)(ours, np.array(number))
            theirs = as_a_driver_may(type_, exact(theirs, Fraction(number)), rng)
        spread = np.abs(ours - ours[0]).max()
        within += abs(theirs - Fraction(ours[0])) <= 4 * spread
        tight += spread <= 64 * type_.epsilon * max(abs(ours[0]), 1)
    assert within >= 297 and tight >= 297


@pytest.mark.parametrize("type_", ["f16", "f32", "f64"])
def test_exact_arithmetic_stays_exact(type_):
    for name, expected in {"OpFAdd": 7, "OpFSub": -1, "OpFMul": 12, "OpFDiv": 0.75}.items():
        assert set(by_drivers(name, type_, type_, 3, 4, in_shader=True)) == {expected}


def some_bits(type_, rng):
    if isinstance(type_, Float):
        return type_.bits(rng.choice((0, 1, -2, 0.5, 2.5, -3.5, 96, rng.uniform(-9, 9))))
    return rng.choice((0, 1, 5, -1, type_.sign, rng.getrandbits(type_.width))) & type_.mask


def test_constants_fold_to_what_a_run_gives():
    """The prover folds with Python's numbers, and the evaluator uses arrays."""
    rng, folded, types = random.Random(0), set(), (BOOL, I8, I32, I64, F16, F32, F64)
    for operation in op.OPERATIONS.values():
        letters = operation.signature.replace(":", "").rstrip("*")
        for _ in range(600):
            chosen = {letter: rng.choice(types) for letter in letters}
            result, *operands = map(chosen.get, letters)
            if not fits(operation, result, *operands) or (
                operation is op.LDEXP and operands[1] is not I32
            ):
                continue
            bits = [some_bits(type_, rng) for type_ in operands]
            expected = op.fold(operation, result, operands, bits)
            if operation in (op.FTOU, op.FTOS) and not 0 <= operands[0].number(bits[0]) < 128:
                continue  # which lowering rules out
            if expected is not None:
                arrays = [
                    from_bits(np.array([n], unsigned(t.size)), t)
                    for t, n in zip(operands, bits, strict=True)
                ]
                function = AsWritten().function(operation, result, operands[0], PLAIN)
                assert to_bits(function(*arrays), result) == expected, (operation, operands, bits)
                folded.add(operation)
    exact = {each for each in op.OPERATIONS.values() if not each.ulps}
    assert exact - folded == {op.RELAX, op.UNDEFINED, op.UNSPECIFIED}


@pytest.mark.parametrize(
    ("operation", "type_", "a", "b"),
    [
        (op.FADD, F32, 2.0**100, 1),
        (op.FMUL, F64, 0.1, 10),
        (op.FMUL, F64, 2.0**-600, 2.0**-600),
        (op.FDIV, F64, 2.0**-600, 2.0**600),
        (op.FDIV, F32, 6, 3),
        (op.FMUL, F32, 2.0**-100, 2.0**-30),
    ],
    ids=repr,
)
def test_what_a_driver_may_round_or_flush_is_not_folded(operation, type_, a, b):
    assert op.fold(operation, type_, [type_] * 2, [type_.bits(a), type_.bits(b)]) is None


def test_the_precision_that_vulkan_states():
    def results(name, type_, *operands):
        return by_drivers(name, type_, type_, *operands, in_shader=True)

    assert {0, 2.0**-130} <= set(results("OpFMul", "f32", 2.0**-100, 2.0**-30))  # flushed
    assert np.ptp(results("OpFDiv", "f64", 1, 3)) > F32.epsilon / 12
    assert np.isnan(results("Tanh", "f32", 100)).any()  # exp overflows
    assert np.ptp(results("Atan", "f16", 1)) < 0.03
    assert np.ptp(results("Sin", "f32", 0)) > 2.0**-13
    assert np.ptp(results("Sin", "f32", 1e6)) > 0.1
    assert {inf, F32.largest} <= set(results("OpFMul", "f32", F32.largest, 2))  # it may saturate


@pytest.mark.parametrize(
    ("name", "type_", "numbers"),
    [
        (
            "OpConvertFToU",
            "u8",
            {2.5: 2, -0.5: 0, 255.5: 255, -1: None, 256: None, inf: None, nan: None},
        ),
        ("OpConvertFToS", "i8", {-128.5: -128, -129: None, 127.5: 127, 128: None}),
        ("OpConvertFToS", "i64", {-(2.0**63): -(2**63), -3: -3, 2.0**63: None}),
        ("OpConvertFToU", "u64", {2.0**63: 2**63, 2.0**64: None}),
    ],
)
def test_a_conversion_out_of_range_is_undefined(name, type_, numbers):
    for number, expected in numbers.items():
        assert call(name, type_, "f32", number) == (
            UNDEFINED_BEHAVIOUR if expected is None else expected
        )


def test_either_operand_may_be_the_minimum_with_a_nan():
    assert {*map(repr, by_drivers("FMin", "f32", "f32", nan, 1).tolist())} == {"nan", "1.0"}
    assert set(by_drivers("NMin", "f32", "f32", nan, 1)) == {1}


def test_a_subnormal_keeps_its_bits_while_it_is_copied():
    assert set(by_drivers("OpBitcast", "u32", "f32", 5 * 2.0**-149, in_shader=True)) == {5}


def test_signed_remainders_of_negative_numbers_are_known_only_in_kernels():
    pairs = [(7, 3), (-7, 3), (7, -3), (-7, -3)]
    for name, expected in {"OpSRem": [1, -1, 1, -1], "OpSMod": [1, 2, -2, -1]}.items():
        assert [set(by_drivers(name, "i32", "i32", *pair)) for pair in pairs] == [
            {n} for n in expected
        ]
        in_shader = (by_drivers(name, "i32", "i32", *pair, in_shader=True) for pair in pairs)
        assert [len(set(results)) > 1 for results in in_shader] == [False, True, True, True]


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        *((n, (1, 0), UNDEFINED_BEHAVIOUR) for n in ("OpUDiv", "OpUMod", "OpSDiv", "OpSRem")),
        *((n, (-128, -1), UNDEFINED_BEHAVIOUR) for n in ("OpSDiv", "OpSRem", "OpSMod")),
        *((n, (1, 8), UNDEFINED_VALUE) for n in ARITHMETIC if n.startswith("OpShift")),
        *((n, (1, 4, 5), UNDEFINED_VALUE) for n in ("OpBitFieldSExtract", "OpBitFieldUExtract")),
        ("OpBitFieldInsert", (1, 1, 8, 1), UNDEFINED_VALUE),
        ("SClamp", (0, 1, -1), UNDEFINED_VALUE),
        ("UClamp", (0, -1, 1), UNDEFINED_VALUE),
        ("OpSDotAccSat", ((100, 100), (2, -2), 0), UNDEFINED_VALUE),
        ("OpUDotAccSat", ((255, 1), (2, 1), 0), UNDEFINED_VALUE),
        ("OpVectorExtractDynamic", ((1, 2), 2), UNDEFINED_BEHAVIOUR),
    ],
)
def test_what_the_specification_leaves_open(name, operands, expected):
    types = ["i8x2" if type(operand) is tuple else "i8" for operand in operands]
    assert call(name, "i8", types, *operands) == expected


WRAPPING = {
    "OpIAdd": operator.add,
    "OpISub": operator.sub,
    "OpIMul": operator.mul,
    "OpShiftLeftLogical": operator.lshift,
}


@pytest.mark.parametrize("name", WRAPPING)
@pytest.mark.parametrize("width", [8, 64])
def test_an_overflow_that_a_decoration_rules_out_is_undefined(name, width):
    rng, sign = random.Random(name), 1 << width - 1
    for type_, decoration, low in (("i", "NoSignedWrap", -sign), ("u", "NoUnsignedWrap", 0)):
        edges = [low, low + 1, low + sign - 1, low + sign, low + sign + 2, low + 2 * sign - 1]
        for _ in range(8):
            a, b = rng.choice(edges), rng.choice((0, 1, width - 1) if "Shift" in name else edges)
            exact, word = WRAPPING[name](a, b), f"{type_}{width}"
            expected = exact if low <= exact < low + 2 * sign else UNDEFINED_BEHAVIOUR
            assert call(name, word, word, a, b, decorations=[decoration]) == expected


def test_one_operand_may_decide_a_logical_operation():
    unknown = (UNDEFINED_VALUE,) * 2
    assert call("OpLogicalAnd", "boolx2", "boolx2", (False, True), unknown) == (
        False,
        UNDEFINED_VALUE,
    )
    assert call("OpLogicalOr", "boolx2", "boolx2", unknown, (False, True)) == (
        UNDEFINED_VALUE,
        True,
    )
    assert call("OpAny", "bool", "boolx2", (UNDEFINED_VALUE, True)) is True
    assert call("OpAll", "bool", "boolx2", (UNDEFINED_VALUE, True)) is UNDEFINED_VALUE
    assert call("OpSelect", "u8", ["bool", "u8", "u8"], True, 3, UNDEFINED_VALUE) == 3


def test_instructions_that_only_copy():
    assert call("OpExpectKHR", "u32", "u32", 3, 4) == 3
    assert call("OpCompositeConstructReplicateEXT", "u32x3", "u32", 7) == (7, 7, 7)
    shuffled = call("OpVectorShuffle", "u32x2", "u32x2", (1, 2), (3, 4), "0xFFFFFFFF", "3")
    assert shuffled == (UNDEFINED_VALUE, 4)
