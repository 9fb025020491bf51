"""The evaluator's numbers against exact arithmetic, where a driver cannot be the judge."""

import math
import operator
import random
from fractions import Fraction
from math import inf, nan

import pytest
from spvdiff.prove.floats import DOUBLE, HALF, SINGLE, Floats
from spvdiff.prove.glsl_std import GLSL_STD
from spvdiff.prove.integers import NEGATIVE_REMAINDER, Integers
from spvdiff.prove.operations import CORE, Site
from spvdiff.prove.values import COMPUTED, ROUNDED, UNDEFINED, Doubt, Float

from spvdiff.spirv.numbers import float_type
from tests.prove.tables import BOOL, F32, I8, I32, U8, U32, call, plain, vector

TABLE = CORE | GLSL_STD
BFLOAT, E5M2, E4M3 = (
    Floats(float_type(width, encoding).floating)
    for width, encoding in ((16, "BFloat16KHR"), (8, "Float8E5M2EXT"), (8, "Float8E4M3EXT"))
)


def constant(name, floats, *numbers):
    return call(TABLE[name], floats, floats, *(floats.exact(floats.round(n)) for n in numbers))


def contains(found, number):
    return found.error == inf or abs(Fraction(found.value) - Fraction(number)) <= found.error


@pytest.mark.parametrize(("short", "long"), [(BFLOAT, SINGLE), (E5M2, HALF)])
def test_a_short_float_is_the_top_of_a_longer_one(short, long):
    for bits in range(0, 1 << short.width, 1 + short.width // 16 * 60):
        number = short.number(bits)
        assert repr(number) == repr(long.number(bits << short.width))
        assert math.isnan(number) or short.bits(number) == bits


def test_e4m3_has_no_infinity():
    numbers = [E4M3.number(bits) for bits in (0x01, 0x08, 0x38, 0x78, 0x7E, 0xFE)]
    assert numbers == [2**-9, 2**-6, 1, 256, 448, -448]
    assert math.isnan(E4M3.number(0x7F))
    assert call(CORE["OpFConvert"], E4M3, SINGLE, 500).error == inf


@pytest.mark.parametrize("floats", [E4M3, E5M2, BFLOAT, HALF, SINGLE, DOUBLE])
def test_rounding_goes_to_the_nearest_and_then_to_even(floats):
    rng, last = random.Random(0), floats.form.overflow - 2
    normal = 1 << floats.form.fraction_bits
    for bits in [0, 1, normal - 1, normal, last, *(rng.randrange(last) for _ in range(30))]:
        low, high = floats.number(bits), floats.number(bits + 1)
        tie, nudge = (Fraction(low) + Fraction(high)) / 2, Fraction(high - low) / 2**70
        even = high if bits % 2 else low
        found = [floats.round_exactly(x) for x in (tie - nudge, tie, tie + nudge, -tie)]
        assert found == [low, even, high, -even]
        assert floats is DOUBLE or floats.round(float(tie)) == even


@pytest.mark.parametrize("floats", [E5M2, BFLOAT, HALF, SINGLE, DOUBLE])
def test_rounding_overflows_from_halfway_past_the_largest(floats):
    largest = Fraction(floats.largest)
    tie = largest + floats.spacing(largest) / 2
    assert [floats.round_exactly(x) for x in (tie - 1, tie, -tie)] == [floats.largest, inf, -inf]


def test_a_long_integer_is_rounded_once():
    """Through a double, it would become a tie and go down."""
    assert SINGLE.from_integer(2**60 + 2**36 + 1).value == 2**60 + 2**37
    assert contains(DOUBLE.from_integer(2**53 + 1), 2**53 + 1)
    assert DOUBLE.from_integer(2**63).error == 0


@pytest.mark.parametrize("name", ["Fma", "OpFmaKHR"])
@pytest.mark.parametrize("floats", [BFLOAT, HALF, SINGLE, DOUBLE])
def test_fma_is_rounded_once_and_may_be_rounded_twice(name, floats):
    step = floats.epsilon
    found = constant(name, floats, 8 + 8 * step, 8 - 8 * step, -64)
    assert found.value == -64 * step**2
    assert contains(found, 0)


OPERATORS = {
    "OpFAdd": operator.add,
    "OpFSub": operator.sub,
    "OpFMul": operator.mul,
    "OpFDiv": operator.truediv,
    "OpFMod": operator.mod,
    "FMin": min,
    "FMax": max,
}


def as_a_driver_may(floats, number, rng):
    """Rounded up or down, and perhaps flushed."""
    if abs(number) < floats.least_normal and rng.random() < 0.5:
        return Fraction(0)
    spacing = floats.spacing(number)
    return rng.choice((math.floor, math.ceil))(number / spacing) * spacing


@pytest.mark.parametrize("floats", [BFLOAT, HALF, SINGLE, DOUBLE])
def test_the_bound_of_a_chain_holds_the_exact_result_and_a_drivers(floats):
    rng, bounded = random.Random(floats.width), 0
    for _ in range(250):
        scale = rng.choice((1, 1, 8, floats.form.bias - 2))
        numbers = [
            floats.round(
                rng.choice((1, -3, rng.uniform(-2, 2))) * 2.0 ** rng.randint(-scale, scale)
            )
            for _ in range(3)
        ]
        pool = [(floats.exact(n, rng.randrange(2)), Fraction(n), Fraction(n)) for n in numbers]
        for name, f in rng.choices(list(OPERATORS.items()), k=6):
            ours, exact, theirs = zip(pool[-1], rng.choice(pool), strict=True)
            found = call(TABLE[name], floats, floats, *ours)
            if found.error < inf:
                pool.append((found, f(*exact), as_a_driver_may(floats, f(*theirs), rng)))
                assert contains(found, pool[-1][1]) and contains(found, pool[-1][2]), (name, ours)
                bounded += found.error < abs(found.value) / 8
    assert bounded > 600


FUNCTIONS = """sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 log log2 sqrt
    floor ceil trunc atan2 pow"""


@pytest.mark.parametrize("name", FUNCTIONS.split())
def test_the_bound_of_a_function_holds_over_its_operands_ranges(name):
    rng, bounded = random.Random(name), 0
    for _ in range(80):
        operands = [
            Float(SINGLE.round(rng.uniform(-1.5, 3)), rng.choice((1e-4, 0.01, 0.5)), COMPUTED)
            for _ in range(1 + (name in ("atan2", "pow")))
        ]
        found = call(GLSL_STD[name.capitalize()], SINGLE, SINGLE, *operands)
        if found.error < inf:
            bounded += 1
            for _ in range(4):
                point = [x.value + x.error * rng.choice((-1, 1, rng.random())) for x in operands]
                assert contains(found, getattr(math, name)(*point)), operands
    assert bounded > 15


@pytest.mark.parametrize("floats", [HALF, SINGLE, DOUBLE])
def test_exact_arithmetic_on_constants_stays_exact(floats):
    for name, expected in {"OpFAdd": 7, "OpFSub": -1, "OpFMul": 12, "OpFDiv": 0.75}.items():
        found = constant(name, floats, 3, 4)
        assert (found.value, found.error) == (expected, 0)


@pytest.mark.parametrize(
    ("name", "floats", "a", "b"),
    [
        ("OpFAdd", SINGLE, 2.0**100, 1),
        ("OpFMul", DOUBLE, 0.1, 10),
        ("OpFMul", DOUBLE, 2.0**-600, 2.0**-600),
        ("OpFDiv", DOUBLE, 2.0**-600, 2.0**600),
    ],
)
def test_what_a_double_cannot_hold_is_not_exact(name, floats, a, b):
    assert contains(constant(name, floats, a, b), OPERATORS[name](Fraction(a), Fraction(b)))


def test_the_precision_that_vulkan_states():
    assert contains(constant("OpFMul", SINGLE, 2.0**-100, 2.0**-30), 0)  # flushed
    assert contains(constant("OpFDiv", DOUBLE, 1, 3), SINGLE.round(1 / 3))
    assert constant("OpFDiv", SINGLE, 2.0**127, 1.5 * 2.0**126).error == inf
    assert constant("Tanh", SINGLE, 100).error == inf  # exp overflows
    assert constant("Atan", HALF, 1).error < 0.01
    assert call(CORE["OpFMul"], F32, F32, SINGLE.largest, 2).error == inf  # it may saturate


@pytest.mark.parametrize(
    ("number", "error", "expected"),
    [(2.5, 0.25, 2), (-0.5, 0.25, 0), (3, 0.1, ROUNDED), (0, 1, ROUNDED), (255.5, 1, ROUNDED)],
)
def test_a_conversion_that_rounding_decides_is_not_undefined(number, error, expected):
    assert call(CORE["OpConvertFToU"], U8, SINGLE, Float(number, error)) == expected


@pytest.mark.parametrize("number", [-1, 256, inf, nan])
def test_a_conversion_out_of_range_is_undefined(number):
    assert call(CORE["OpConvertFToU"], U8, F32, number).doubt is Doubt.UNDEFINED_BEHAVIOUR


def test_either_operand_may_be_the_minimum_with_a_nan():
    assert call(GLSL_STD["FMin"], F32, F32, nan, Float(1.0, 1e-6)).error == inf
    assert call(GLSL_STD["NMin"], F32, F32, nan, Float(1.0, 1e-6)).error == 1e-6


def test_a_subnormal_keeps_its_bits_only_while_it_is_copied():
    copied = call(CORE["OpBitcast"], SINGLE, U32, 5)
    assert call(CORE["OpBitcast"], U32, SINGLE, copied) == 5
    least = call(GLSL_STD["FMin"], SINGLE, SINGLE, copied, 1)
    assert call(CORE["OpBitcast"], U32, SINGLE, least) is ROUNDED


def test_the_length_of_what_may_be_zero_is_bounded():
    assert call(GLSL_STD["Length"], SINGLE, SINGLE, Float(0.0, 1e-6)).error < 2e-6


def test_signed_remainders_of_negative_numbers_are_known_only_in_kernels():
    pairs, in_shader = [(7, 3), (-7, 3), (7, -3), (-7, -3)], Integers(32, True)
    for name, expected in {"OpSRem": [1, -1, 1, -1], "OpSMod": [1, 2, -2, -1]}.items():
        assert [plain(I32, call(CORE[name], I32, I32, *pair)) for pair in pairs] == expected
        found = [call(CORE[name], in_shader, in_shader, *pair) for pair in pairs]
        assert found == [1, *[NEGATIVE_REMAINDER] * 3]


@pytest.mark.parametrize(
    ("name", "operands", "doubt"),
    [
        *((n, (1, 0), Doubt.UNDEFINED_BEHAVIOUR) for n in ("OpUDiv", "OpUMod", "OpSDiv", "OpSRem")),
        *((n, (-128, -1), Doubt.UNDEFINED_BEHAVIOUR) for n in ("OpSDiv", "OpSRem", "OpSMod")),
        *((n, (1, 8), Doubt.UNDEFINED) for n in CORE if n.startswith("OpShift")),
        *((n, (1, 4, 5), Doubt.UNDEFINED) for n in ("OpBitFieldSExtract", "OpBitFieldUExtract")),
        ("OpBitFieldInsert", (1, 1, 8, 1), Doubt.UNDEFINED),
        ("SClamp", (0, 1, -1), Doubt.UNDEFINED),
        ("UClamp", (0, -1, 1), Doubt.UNDEFINED),
        ("OpSDotAccSat", ((100, 100), (2, -2), 0), Doubt.UNDEFINED),
        ("OpUDotAccSat", ((255, 1), (2, 1), 0), Doubt.UNDEFINED),
    ],
)
def test_what_the_specification_leaves_open(name, operands, doubt):
    assert call(TABLE[name], I8, I8, *operands).doubt is doubt


def test_one_operand_may_decide_a_logical_operation():
    pair = vector(BOOL, 2)
    assert call(CORE["OpLogicalAnd"], pair, pair, (False, True), (ROUNDED,) * 2) == (False, ROUNDED)
    assert call(CORE["OpLogicalOr"], pair, pair, (ROUNDED,) * 2, (False, True)) == (ROUNDED, True)
    assert call(CORE["OpAny"], BOOL, pair, (UNDEFINED, True)) is True
    assert call(CORE["OpAll"], BOOL, pair, (UNDEFINED, True)) is UNDEFINED


def test_instructions_that_only_copy():
    assert call(CORE["OpExpectKHR"], U32, U32, 3, 4) == 3
    assert call(CORE["OpCompositeConstructReplicateEXT"], vector(U32, 3), U32, 7) == (7, 7, 7)
    pair = vector(U32, 2)
    shuffle = CORE["OpVectorShuffle"](Site(pair, [pair, pair], [0xFFFFFFFF, 3]))
    assert shuffle((1, 2), (3, 4)) == (UNDEFINED, 4)
