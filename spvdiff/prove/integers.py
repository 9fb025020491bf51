"""Integers of any width, and the operations on them under the specification's names."""

from collections.abc import Callable

from spvdiff.prove.layouts import Scalar
from spvdiff.prove.values import UNDEFINED, Doubt, Unknown, Value

DIVISION_BY_ZERO = Unknown(Doubt.UNDEFINED_BEHAVIOUR, "a division by zero, or one that overflows")
NEGATIVE_REMAINDER = Unknown(
    Doubt.NOT_MODELLED, "a remainder with a negative operand, which not all Vulkan devices define"
)


class Integers(Scalar):
    """An integer type. A value of it is its bits, as an unsigned number."""

    def __init__(self, width: int, is_signed: bool, *, in_kernel: bool = False) -> None:
        self.width = width
        self.is_signed = is_signed  # which only says how to spell one
        self.in_kernel = in_kernel
        self.size = -(-width // 8)
        self.mask = (1 << width) - 1
        self.sign = 1 << width - 1

    def signed(self, bits: int) -> int:
        return (bits ^ self.sign) - self.sign

    def limits(self, *, signed: bool) -> tuple[int, int]:
        return (-self.sign, self.sign - 1) if signed else (0, self.mask)

    def saturate(self, number: int, *, signed: bool) -> int:
        low, high = self.limits(signed=signed)
        return min(max(number, low), high) & self.mask

    def decode(self, bits: int) -> Value:
        return bits & self.mask

    def encode(self, value: Value) -> int:
        return int(value)

    def spell(self, value: Value) -> str:
        return str(self.signed(value) if self.is_signed else value)


def _signed_division(finish: Callable[[int, int], int]) -> Callable[..., Value]:
    def divide(r: Integers, s: Integers, a: int, b: int) -> Value:
        if not b or (a, b) == (s.sign, s.mask):
            return DIVISION_BY_ZERO
        return finish(s.signed(a), s.signed(b)) & r.mask

    return divide


def _signed_remainder(finish: Callable[[int, int], int]) -> Callable[..., Value]:
    """Make the function for a signed remainder.

    SPIR-V defines it for negative operands, but a Vulkan driver may give anything for them.
    """
    divide = _signed_division(finish)

    def remainder(r: Integers, s: Integers, a: int, b: int) -> Value:
        found = divide(r, s, a, b)
        is_open = (a | b) & s.sign and not r.in_kernel and found is not DIVISION_BY_ZERO
        return NEGATIVE_REMAINDER if is_open else found

    return remainder


def _quotient(a: int, b: int) -> int:
    """The quotient, rounded toward zero."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _field(r: Integers, base: int, offset: int, count: int, *, signed: bool) -> Value:
    if offset + count > r.width:
        return UNDEFINED
    field = base >> offset & (1 << count) - 1
    is_negative = signed and count and field >> count - 1
    return (field - (1 << count)) & r.mask if is_negative else field


def _insert(r: Integers, _: Integers, base: int, insert: int, offset: int, count: int) -> Value:
    if offset + count > r.width:
        return UNDEFINED
    field = (1 << count) - 1 << offset
    return base & ~field | insert << offset & field


def clamp(r: Integers, x: int, low: int, high: int) -> Value:
    return min(max(x, low), high) & r.mask if low <= high else UNDEFINED


# Each takes the result's type, the first operand's type, and the operands.
INTEGER_OPERATIONS: dict[str, Callable[..., Value]] = {
    "OpIAdd": lambda r, s, a, b: a + b & r.mask,
    "OpISub": lambda r, s, a, b: a - b & r.mask,
    "OpIMul": lambda r, s, a, b: a * b & r.mask,
    "OpSNegate": lambda r, s, a: -a & r.mask,
    "OpUDiv": lambda r, s, a, b: a // b if b else DIVISION_BY_ZERO,
    "OpUMod": lambda r, s, a, b: a % b if b else DIVISION_BY_ZERO,
    "OpSDiv": _signed_division(_quotient),
    "OpSRem": _signed_remainder(lambda a, b: a - b * _quotient(a, b)),
    "OpSMod": _signed_remainder(lambda a, b: a % b),
    "OpShiftLeftLogical": lambda r, s, a, b: a << b & r.mask if b < r.width else UNDEFINED,
    "OpShiftRightLogical": lambda r, s, a, b: a >> b if b < r.width else UNDEFINED,
    "OpShiftRightArithmetic": (
        lambda r, s, a, b: s.signed(a) >> b & r.mask if b < r.width else UNDEFINED
    ),
    "OpBitwiseAnd": lambda r, s, a, b: a & b,
    "OpBitwiseOr": lambda r, s, a, b: a | b,
    "OpBitwiseXor": lambda r, s, a, b: a ^ b,
    "OpNot": lambda r, s, a: a ^ r.mask,
    "OpBitCount": lambda r, s, a: a.bit_count(),
    "OpBitReverse": lambda r, s, a: int(f"{a:0{r.width}b}"[::-1], 2),
    "OpBitFieldInsert": _insert,
    "OpBitFieldSExtract": lambda r, s, a, offset, count: _field(r, a, offset, count, signed=True),
    "OpBitFieldUExtract": lambda r, s, a, offset, count: _field(r, a, offset, count, signed=False),
    "OpUConvert": lambda r, s, a: a & r.mask,
    "OpSConvert": lambda r, s, a: s.signed(a) & r.mask,
    "OpSatConvertSToU": lambda r, s, a: r.saturate(s.signed(a), signed=False),
    "OpSatConvertUToS": lambda r, s, a: r.saturate(a, signed=True),
    "OpIEqual": lambda r, s, a, b: a & s.mask == b,
    "OpINotEqual": lambda r, s, a, b: a & s.mask != b,
    "OpULessThan": lambda r, s, a, b: a < b,
    "OpULessThanEqual": lambda r, s, a, b: a <= b,
    "OpUGreaterThan": lambda r, s, a, b: a > b,
    "OpUGreaterThanEqual": lambda r, s, a, b: a >= b,
    "OpSLessThan": lambda r, s, a, b: a ^ s.sign < b ^ s.sign,
    "OpSLessThanEqual": lambda r, s, a, b: a ^ s.sign <= b ^ s.sign,
    "OpSGreaterThan": lambda r, s, a, b: a ^ s.sign > b ^ s.sign,
    "OpSGreaterThanEqual": lambda r, s, a, b: a ^ s.sign >= b ^ s.sign,
    "OpLogicalEqual": lambda r, s, a, b: a == b,
    "OpLogicalNotEqual": lambda r, s, a, b: a != b,
    "OpLogicalNot": lambda r, s, a: not a,
}
# Each gives the two members of a struct.
WIDE_OPERATIONS: dict[str, Callable[[Integers, int, int], int]] = {
    "OpIAddCarry": lambda s, a, b: a + b,
    "OpISubBorrow": lambda s, a, b: (a - b & s.mask) | (a < b) << s.width,
    "OpUMulExtended": lambda s, a, b: a * b,
    "OpSMulExtended": lambda s, a, b: s.signed(a) * s.signed(b),
}
