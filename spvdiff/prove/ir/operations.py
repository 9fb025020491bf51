"""The operations on scalars: the types, the value and the precision of each.

Each gives a value for all operands. Where SPIR-V leaves one undefined, lowering says so with a
`Check`, or with the operations `undefined` and `unspecified`.

A value is written once, for any `Arithmetic`. The checker folds constants with Python's numbers,
and the evaluator passes arrays. An integer is its bits. The caller wraps or rounds the result.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Protocol, cast

from spvdiff.prove.ir.types import BOOL, Float, Type


class Numeric(Protocol):
    """A Python number, or an array with one number for each lane."""

    def __add__(self, other: "Numeric | int", /) -> "Numeric": ...
    def __sub__(self, other: "Numeric | int", /) -> "Numeric": ...
    def __mul__(self, other: "Numeric", /) -> "Numeric": ...
    def __truediv__(self, other: "Numeric", /) -> "Numeric": ...
    def __floordiv__(self, other: "Numeric", /) -> "Numeric": ...
    def __mod__(self, other: "Numeric", /) -> "Numeric": ...
    def __pow__(self, other: float, /) -> "Numeric": ...
    def __and__(self, other: "Numeric | int", /) -> "Numeric": ...
    def __or__(self, other: "Numeric", /) -> "Numeric": ...
    def __xor__(self, other: "Numeric | int", /) -> "Numeric": ...
    def __lshift__(self, other: "Numeric | int", /) -> "Numeric": ...
    def __rshift__(self, other: "Numeric | int", /) -> "Numeric": ...
    def __lt__(self, other: "Numeric | int", /) -> "Numeric": ...
    def __le__(self, other: "Numeric", /) -> "Numeric": ...
    def __neg__(self) -> "Numeric": ...
    def __abs__(self) -> "Numeric": ...


class Arithmetic(Protocol):
    """What an operation needs beyond Python's operators, for one type of operand."""

    operand: Type

    def where(self, condition: Numeric, a: Numeric, b: Numeric) -> Numeric: ...

    def signed(self, bits: Numeric) -> Numeric:
        """The number that an operand's bits stand for in two's complement."""

    def unsigned(self, number: Numeric) -> Numeric:
        """The bits of such a number."""

    def call(self, name: str, *operands: Numeric) -> Numeric:
        """A function that Python's `math` and numpy both have, or `equal` or `bit_count`."""


@dataclass(frozen=True, eq=False)
class Operation:
    """An operation.

    `signature` has a letter for the result, a colon, and one for each operand: `b` for a boolean,
    `i` for an integer, `f` for a float, `n` for an integer or a boolean and `a` for any type. The
    same letter is the same type, and a capital is another one. After `*`, anything may follow.

    `ulps` and `absolute` say how far a driver's result may be from the rounded one. An operation
    without `ulps` is exact.
    """

    name: str
    signature: str
    value: Callable[..., Numeric]
    is_commutative: bool = False
    ulps: float = 0
    absolute: float = 0

    def __repr__(self) -> str:
        return self.name


OPERATIONS: dict[str, Operation] = {}
ROUNDED = 1  # in ulps: either neighbour of the exact result


def _define(
    name: str,
    signature: str,
    value: Callable[..., Numeric] | None = None,
    *,
    commutes: bool = False,
    ulps: float = 0,
    absolute: float = 0,
) -> Operation:
    """Add an operation. Without a `value`, it is the function of its name."""
    value = value or (lambda m, *operands: m.call(name, *operands))
    OPERATIONS[name] = Operation(name, signature, value, commutes, ulps, absolute)
    return OPERATIONS[name]


def _magnitude(m: Arithmetic, bits: Numeric) -> Numeric:
    return m.unsigned(abs(m.signed(bits)))


def _signed_quotient(m: Arithmetic, a: Numeric, b: Numeric) -> Numeric:
    quotient = _magnitude(m, a) // _magnitude(m, b)
    return m.where(m.signed(a ^ b) < 0, -quotient, quotient)


def _signed_remainder(m: Arithmetic, a: Numeric, b: Numeric) -> Numeric:
    remainder = _magnitude(m, a) % _magnitude(m, b)
    return m.where(m.signed(a) < 0, -remainder, remainder)


def _count(m: Arithmetic, bits: Numeric) -> Numeric:
    """A shift's count, which is taken modulo the width."""
    return bits & m.operand.width - 1


def _bit_length(m: Arithmetic, bits: Numeric) -> Numeric:
    for shift in (1, 2, 4, 8, 16, 32)[: m.operand.width.bit_length() - 1]:
        bits = bits | bits >> shift
    return m.call("bit_count", bits)


def _reversed(m: Arithmetic, bits: Numeric) -> Numeric:
    for shift in (1, 2, 4, 8, 16, 32)[: m.operand.width.bit_length() - 1]:
        low_halves = m.operand.mask // ((1 << shift) + 1)
        bits = (bits & low_halves) << shift | bits >> shift & low_halves
    return bits


def _extreme(m: Arithmetic, a: Numeric, b: Numeric, *, is_least: bool, keeps_nan: bool) -> Numeric:
    prefers_a = a < b if is_least else b < a
    return m.where(prefers_a | m.call("isnan", a if keeps_nan else b), a, b)


def _same(m: Arithmetic, a: Numeric) -> Numeric:
    return a


ADD = _define("add", "i:ii", lambda m, a, b: a + b, commutes=True)
SUB = _define("sub", "i:ii", lambda m, a, b: a - b)
MUL = _define("mul", "i:ii", lambda m, a, b: a * b, commutes=True)
UDIV = _define("udiv", "i:ii", lambda m, a, b: a // b)
UREM = _define("urem", "i:ii", lambda m, a, b: a % b)
SDIV = _define("sdiv", "i:ii", _signed_quotient)
SREM = _define("srem", "i:ii", _signed_remainder)
AND = _define("and", "n:nn", lambda m, a, b: a & b, commutes=True)
OR = _define("or", "n:nn", lambda m, a, b: a | b, commutes=True)
XOR = _define("xor", "n:nn", lambda m, a, b: a ^ b, commutes=True)
SHL = _define("shl", "i:ii", lambda m, a, b: a << _count(m, b))
LSHR = _define("lshr", "i:ii", lambda m, a, b: a >> _count(m, b))
ASHR = _define("ashr", "i:ii", lambda m, a, b: m.signed(a) >> m.signed(_count(m, b)))
BIT_COUNT = _define("bit_count", "i:i")
BIT_LENGTH = _define("bit_length", "i:i", _bit_length)
BIT_REVERSE = _define("bit_reverse", "i:i", _reversed)
EQ = _define("eq", "b:ii", lambda m, a, b: m.call("equal", a, b), commutes=True)
ULT = _define("ult", "b:ii", lambda m, a, b: a < b)
SLT = _define("slt", "b:ii", lambda m, a, b: m.signed(a) < m.signed(b))
ZEXT = _define("zext", "I:i", _same)  # it also truncates
SEXT = _define("sext", "I:i", lambda m, a: m.signed(a))
SELECT = _define("select", "a:baa", lambda m, condition, a, b: m.where(condition, a, b))

FADD = _define("fadd", "f:ff", lambda m, a, b: a + b, commutes=True, ulps=ROUNDED)
FSUB = _define("fsub", "f:ff", lambda m, a, b: a - b, ulps=ROUNDED)
FMUL = _define("fmul", "f:ff", lambda m, a, b: a * b, commutes=True, ulps=ROUNDED)
FDIV = _define("fdiv", "f:ff", lambda m, a, b: a / b, ulps=2.5)
FMA = _define("fma", "f:fff", lambda m, a, b, c: a * b + c, ulps=ROUNDED)
FMOD = _define("fmod", "f:ff")
FNEG = _define("fneg", "f:f", lambda m, a: -a)
FABS = _define("fabs", "f:f", lambda m, a: abs(a))
# For a NaN, a driver's `fmin` may give either operand, and its `nmin` gives the other.
FMIN = _define("fmin", "f:ff", partial(_extreme, is_least=True, keeps_nan=True), commutes=True)
FMAX = _define("fmax", "f:ff", partial(_extreme, is_least=False, keeps_nan=True), commutes=True)
NMIN = _define("nmin", "f:ff", partial(_extreme, is_least=True, keeps_nan=False), commutes=True)
NMAX = _define("nmax", "f:ff", partial(_extreme, is_least=False, keeps_nan=False), commutes=True)
FEQ = _define("feq", "b:ff", lambda m, a, b: m.call("equal", a, b), commutes=True)
FLT = _define("flt", "b:ff", lambda m, a, b: a < b)
FLE = _define("fle", "b:ff", lambda m, a, b: a <= b)
ORDERED = _define("ordered", "b:ff", lambda m, a, b: (a <= b) | (b <= a), commutes=True)
IS_NAN = _define("isnan", "b:f")
FLOOR, CEIL, TRUNC, RINT = (_define(name, "f:f") for name in ("floor", "ceil", "trunc", "rint"))
LDEXP = _define("ldexp", "f:fi", lambda m, a, n: m.call("ldexp", a, n), ulps=ROUNDED)
SQRT = _define("sqrt", "f:f", ulps=5)
RSQRT = _define("rsqrt", "f:f", lambda m, a: m.call("sqrt", a) ** -1, ulps=2)
SIN, COS = (_define(name, "f:f", ulps=4, absolute=2.0**-11) for name in ("sin", "cos"))
for _name in ("tan", "asin", "acos", "atan"):
    _define(_name, "f:f", ulps=4096, absolute=2.0**-11)
ATAN2 = _define("atan2", "f:ff", ulps=4096)
for _name in ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "erfc"):
    _define(_name, "f:f", ulps=32, absolute=2.0**-21)
for _name in ("exp", "exp2", "expm1", "cbrt"):
    _define(_name, "f:f", ulps=64)
for _name in ("log", "log2", "log10", "log1p"):
    _define(_name, "f:f", ulps=3, absolute=2.0**-21)
POW = _define("pow", "f:ff", ulps=256)
APPROXIMATE = _define("approximate", "f:f", _same, ulps=8192)

FCONVERT = _define("fconvert", "F:f", _same, ulps=ROUNDED)
UTOF = _define("utof", "f:i", _same, ulps=ROUNDED)
STOF = _define("stof", "f:i", lambda m, a: m.signed(a), ulps=ROUNDED)
FTOU, FTOS = (_define(n, "i:f", lambda m, a: m.call("trunc", a)) for n in ("ftou", "ftos"))
BITCAST = _define("bitcast", "A:a", _same)  # the caller passes the bits, and reads them anew

# A driver may keep as few as 16 bits of it.
RELAX = _define("relax", "a:a", _same)
# Any bits, and other ones at each use.
UNDEFINED = _define("undefined", "a:", lambda m: cast(Numeric, 0))
# Where the condition holds, a driver may give another value, which depends on the last operands.
UNSPECIFIED = _define("unspecified", "a:ba*", lambda m, condition, value, *operands: value)


class _Scalars:
    """The arithmetic of Python's numbers."""

    def __init__(self, operand: Type) -> None:
        self.operand = operand

    def where(self, condition: bool, a: float, b: float) -> float:
        return a if condition else b

    def signed(self, bits: int) -> int:
        return self.operand.signed(bits)

    def unsigned(self, number: int) -> int:
        return number & self.operand.mask

    def call(self, name: str, *operands: float) -> float:
        if name == "equal":
            return operands[0] == operands[1]
        if name == "isnan":
            return math.isnan(operands[0])
        if name == "bit_count":
            return int(operands[0]).bit_count()
        if name == "ldexp":
            return math.ldexp(operands[0], int(operands[1]) - (int(operands[1]) >> 31 << 32))
        if name in ("floor", "ceil", "trunc", "rint"):
            whole = round(operands[0]) if name == "rint" else getattr(math, name)(operands[0])
            return math.copysign(whole, operands[0])
        return float(getattr(math, name)(*operands))


def evaluate(operation: Operation, types: Sequence[Type], bits: Sequence[int]) -> float | None:
    """An operation's value for constants, before it is rounded or wrapped. None if it has none."""
    pairs = zip(types, bits, strict=True)
    numbers = [type_.number(n) if isinstance(type_, Float) else n for type_, n in pairs]
    try:
        return cast(float, operation.value(_Scalars(types[0]), *numbers))
    except (ArithmeticError, ValueError):
        return None


def on_integers(operation: Operation, result: Type, operand: Type) -> Callable[..., int]:
    """An operation as a function of bits. A division by zero gives zero."""
    arithmetic = _Scalars(operand)

    def apply(*bits: int) -> int:
        try:
            return int(cast(int, operation.value(arithmetic, *bits))) & result.mask
        except ZeroDivisionError:
            return 0

    return apply


def fold(
    operation: Operation, result: Type, types: Sequence[Type], bits: Sequence[int]
) -> int | None:
    """The bits of an operation's result for constants, if a driver has no choice of them."""
    if operation is BITCAST:
        return bits[0]
    if operation in (RELAX, UNDEFINED, UNSPECIFIED):
        return None
    for type_, n in zip(types, bits, strict=True):
        if isinstance(type_, Float) and not _is_ordinary(type_, type_.number(n)):
            return None
    number = evaluate(operation, types, bits)
    if number is None:
        return None
    if not isinstance(result, Float):
        return int(bool(number)) if result is BOOL else int(number) & result.mask
    if operation.ulps and not _is_exact(operation, result, types, bits, number):
        return None
    return result.bits(number) if _is_ordinary(result, number) else None


def _is_ordinary(type_: Float, number: float) -> bool:
    """Whether no driver may flush a number, or assume that it does not occur."""
    return not number or type_.least_normal <= abs(number) <= type_.largest


def _is_exact(
    operation: Operation, result: Float, types: Sequence[Type], bits: Sequence[int], number: float
) -> bool:
    """Whether an operation that rounds did not have to, in Python or in its own type."""
    if not result.holds(number):
        return False
    if operation in (FCONVERT, UTOF, STOF):
        return True
    if operation not in (FADD, FSUB, FMUL, FDIV):
        return False
    a, b = (Fraction(result.number(n)) for n in bits)
    is_scaling = operation is not FDIV or abs(math.frexp(b)[0]) == 0.5
    return is_scaling and operation.value(None, a, b) == Fraction(number)
