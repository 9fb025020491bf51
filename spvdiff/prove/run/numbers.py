"""The arithmetic of a run: as the module is written, or as one of many drivers might do it."""

import math
from collections.abc import Callable, Set
from functools import cache, partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.code import Mode
from spvdiff.prove.ir.operations import Operation
from spvdiff.prove.ir.types import BOOL, F16, F32, F64, Float, Type

Array = NDArray[Any]  # its dtype follows from an IR type. Without dimensions, all lanes are alike
Function = Callable[..., Array]

_IEEE = (F16, F32, F64)
_NUMPY_NAMES = {"bit_count": "bitwise_count"}

# The copies of an input that drivers run: one that is exact, some that only fill undefined values
# in other ways, some that round in other ways, and some that take every freedom that Vulkan gives.
EXACT, FILLING, ROUNDING, LOOSE = slice(1), slice(1, 4), slice(4, 8), slice(8, 16)
COPIES = LOOSE.stop


def mixed(words: Array) -> Array:
    """Hash 64-bit words."""
    words = (words ^ words >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> 27) * np.uint64(0x94D049BB133111EB)
    return cast(Array, words ^ words >> 31)


@cache
def unsigned(size: int) -> np.dtype[Any]:
    return np.dtype(f"<u{size}")


@cache
def dtype_of(type_: Type) -> np.dtype[Any]:
    """What holds a type as it is written. A float that numpy lacks is held as a single."""
    if type_ is BOOL:
        return np.dtype(bool)
    if isinstance(type_, Float):
        return np.dtype(f"<f{type_.size}" if type_ in _IEEE else "<f4")
    return unsigned(type_.size)


@cache
def _every_number(type_: Float) -> Array:
    return np.array([type_.number(bits) for bits in range(type_.mask + 1)], np.float32)


def rounded(values: Array, type_: Type) -> Array:
    """Values as a type holds them."""
    if not isinstance(type_, Float) or type_ in _IEEE:
        return values.astype(dtype_of(type_), copy=False)
    exponent = np.maximum(np.frexp(values.astype(float))[1] - 1, 1 - type_.form.bias)
    step = np.ldexp(1.0, exponent - type_.form.fraction_bits)
    nearest = np.rint(values / step) * step
    beyond = np.copysign(np.inf if type_.form.has_infinity else np.nan, nearest)
    return np.asarray(np.where(abs(nearest) > type_.largest, beyond, nearest), np.float32)


def to_bits(values: Array, type_: Type) -> Array:
    if type_ is BOOL:
        return values.astype(np.uint32)
    values = rounded(values, type_)
    if not isinstance(type_, Float) or type_ in _IEEE:
        return values.view(unsigned(type_.size))
    magnitude = np.searchsorted(_every_number(type_)[: type_.sign], abs(values))
    return cast(Array, magnitude + np.signbit(values) * type_.sign).astype(unsigned(type_.size))


def from_bits(bits: Array, type_: Type) -> Array:
    if type_ is BOOL:
        return cast(Array, bits != 0)
    if isinstance(type_, Float) and type_ not in _IEEE:
        return _every_number(type_)[bits]
    return bits.view(dtype_of(type_))


def signed(bits: Array) -> Array:
    return bits.view(f"<i{bits.itemsize}")


class _Arrays:
    """The `Arithmetic` of arrays."""

    def __init__(self, operand: Type) -> None:
        self.operand = operand

    where = staticmethod(np.where)
    signed = staticmethod(signed)

    def unsigned(self, number: Array) -> Array:
        return number.view(unsigned(number.itemsize))

    def call(self, name: str, *operands: Array) -> Array:
        if name in ("erf", "erfc"):
            return cast(Array, np.vectorize(getattr(math, name), otypes=[float])(*operands))
        if name == "ldexp":
            return np.ldexp(operands[0], signed(operands[1]))
        return cast(Array, getattr(np, _NUMPY_NAMES.get(name, name))(*operands))


class AsWritten:
    """Rounds every result to its type, and `RelaxedPrecision` to 16 bits."""

    def __init__(self) -> None:
        self._functions: dict[tuple[Operation, Type, Type, bool], Function] = {}

    def held(self, values: Array, type_: Type) -> Array:
        """Values of a type, in the form in which a run holds them."""
        return rounded(values, type_)

    def garbage(self, type_: Type, salt: int) -> Array:
        """What an undefined value is."""
        return self.held(np.zeros((), dtype_of(type_)), type_)

    def blurred(self, values: Array, error: Array | float, lanes: Array) -> Array:
        """Floats of some lanes, which a driver may compute with this absolute error."""
        return values

    def function(self, operation: Operation, result: Type, operand: Type, mode: Mode) -> Function:
        key = operation, result, operand, mode.is_precise
        if key not in self._functions:
            self._functions[key] = self._function(*key)
        return self._functions[key]

    def _function(
        self, operation: Operation, result: Type, operand: Type, is_precise: bool
    ) -> Function:
        value = cast(Function, partial(operation.value, _Arrays(operand)))
        if operation is op.BITCAST:
            return lambda x: self.held(from_bits(to_bits(x, operand), result), result)
        if operation is op.RELAX and result is F32:
            return lambda x: x.astype(np.float16).astype(np.float32)
        if operation is op.FMA:
            return lambda a, b, c: rounded(value(a.astype(float), b, c), result)
        if operation.signature in ("i:ii", "n:nn", "b:ii", "b:ff") and operation is not op.ASHR:
            return value
        return lambda *operands: self.held(value(*operands), result)


class Drivers(AsWritten):
    """Computes in double precision, and each lane adds the errors of its driver.

    `copies` says which of the `COPIES` each lane belongs to. An error follows from the value, so
    that a driver gives the same result for the same computation. `kept` has the float types whose
    infinities and NaNs must be preserved.
    """

    def __init__(self, copies: Array, kept: Set[Type], is_kernel: bool, seed: int) -> None:
        super().__init__()
        self._copies = copies
        self.kept = kept
        self._is_kernel = is_kernel
        # Two copies in a row have opposite errors.
        self._factor = mixed((copies // 2 + COPIES * seed + 1).astype(np.uint64)) | 1
        self._rounds = np.where(copies % 2, 2.0**-63, -(2.0**-63)) * (copies >= ROUNDING.start)
        self._is_loose = copies >= LOOSE.start
        self._strays = self._rounds * self._is_loose
        self._zero = np.where(self._is_loose & (copies % 2 == 1), -1.0, 1.0)
        self.special: Array = np.zeros(
            len(copies), bool
        )  # where the latest operation gave no number
        self.has_special = False

    def held(self, values: Array, type_: Type) -> Array:
        return values.astype(float) if isinstance(type_, Float) else rounded(values, type_)

    def garbage(self, type_: Type, salt: int) -> Array:
        words = mixed(self._factor + self._copies.astype(np.uint64) + np.uint64(salt))
        if isinstance(type_, Float):
            choices = [0.0, 1.0, -1.0, (words >> 40) / 2.0**20 - 8]
        else:
            choices = [0, 1, np.uint64(type_.mask), words >> 8 & np.uint64(type_.mask)]
        values = np.choose(
            self._copies % 4,
            np.broadcast_arrays(
                *(np.asarray(x, float if isinstance(type_, Float) else np.uint64) for x in choices)
            ),
        )
        return self.held(values, type_)

    def _noise(self, values: Array, factor: Array) -> Array:
        """A number of up to 2^63 in size for each lane."""
        return cast(Array, (np.abs(values).view(np.uint64) * factor).view(np.int64))

    def blurred(self, values: Array, error: Array | float, lanes: Array) -> Array:
        noise = self._noise(values + math.pi, self._factor[lanes])
        return cast(Array, values + noise * self._strays[lanes] * error)

    def _function(
        self, operation: Operation, result: Type, operand: Type, is_precise: bool
    ) -> Function:
        value = cast(Function, partial(operation.value, _Arrays(operand)))
        if operation is op.UNSPECIFIED:
            return partial(self._unspecified, result)
        if operation is op.RELAX and result is F32:
            return lambda x: self._erring(op.FCONVERT, F16, x)
        if not operation.ulps or not isinstance(result, Float):
            return super()._function(operation, result, operand, is_precise)
        if is_precise and operation.ulps == op.ROUNDED:
            return lambda *xs: self._settled(
                rounded(value(*xs), result).astype(float), result, True
            )
        if operation is op.FDIV:
            return lambda a, b: self._erring(
                operation, result, a / b, np.abs(np.frexp(b)[0]) != 0.5
            )
        return lambda *operands: self._erring(operation, result, value(*operands).astype(float))

    def _unspecified(self, type_: Type, condition: Array, value: Array, *_: Array) -> Array:
        if not condition.any():
            return value
        return np.where(condition & self._is_loose, self.garbage(type_, 0), value)

    def _erring(
        self, operation: Operation, type_: Float, exact: Array, may_err: Array | bool = True
    ) -> Array:
        """A result with the errors of rounding it, and with those that the operation may have."""
        size, noise = np.abs(exact), self._noise(exact, self._factor)
        is_rounded = exact != rounded(exact, F32 if type_ is F64 else type_)
        error = np.maximum(size, type_.least_normal) * is_rounded * (self._rounds * type_.epsilon)
        if operation.ulps > op.ROUNDED:
            # Vulkan asks no more of a double than of a single, and far less of a half.
            ulps = min(operation.ulps * F32.epsilon, 2.0**-11) + 3 * type_.epsilon
            absolute = operation.absolute * (16 if type_.width < 32 else 1)
            if operation in (op.SIN, op.COS):
                absolute *= 2  # whose error grows beyond pi
            error = error + (size * ulps + absolute) * may_err * self._strays
        result = np.where(size < np.inf, exact + noise * error, exact)
        if (size < type_.least_normal).any():  # it may be flushed, and a zero may have either sign
            result = np.where(
                (size < type_.least_normal) & self._is_loose, result * 0 * self._zero, result
            )
        return self._settled(result, type_, operation.ulps == op.ROUNDED or self._is_kernel)

    def _settled(self, result: Array, type_: Float, is_ieee: bool) -> Array:
        """A result that may be no number, which a driver need not preserve."""
        is_special = ~(np.abs(result) <= type_.largest)
        if not is_special.any():
            return result
        self.special, self.has_special = is_special, True
        result = np.where(is_special & (self._copies >= ROUNDING.start), result * np.inf, result)
        if is_ieee and type_ in self.kept:
            return result
        other = np.where(
            np.isnan(result),
            self.garbage(type_, 0),
            np.copysign(type_.largest, result * self._zero),
        )
        return np.where(is_special & self._is_loose, other, result)
