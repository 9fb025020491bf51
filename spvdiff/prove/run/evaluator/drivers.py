"""The arithmetic of drivers: exact results, with the errors and freedoms that Vulkan allows."""

import math
from collections.abc import Set
from functools import partial
from typing import cast

import numpy as np

from spvdiff.prove.ir import operations as op
from spvdiff.prove.ir.operations import Operation
from spvdiff.prove.ir.types import F16, F32, F64, Float, Type
from spvdiff.prove.run.numbers import Array, AsWritten, Function, mixed, rounded, unrounded

# The copies of an input that drivers run: one that is exact, some that only fill undefined values
# in other ways, some that round in other ways, and some that take every freedom that Vulkan gives.
FILLING, ROUNDING, LOOSE = slice(1, 4), slice(4, 8), slice(8, 16)
COPIES = LOOSE.stop
_NAIVE = COPIES - 2  # from here on, they use the formulas below and never hide a NaN

# What Vulkan lets a driver compute in place of an operation, with each step rounded.
_FORMULAS: dict[str, Function] = {
    "fma": lambda a, b, c: a * b + c,
    "pow": lambda x, y: np.exp2(y * np.log2(x)),
    "atan2": lambda y, x: np.where((y == 0) & (x == 0), np.nan, np.atan2(y, x)),
    "sinh": lambda x: (np.exp(x) - np.exp(-x)) / 2,
    "cosh": lambda x: (np.exp(x) + np.exp(-x)) / 2,
    "tanh": lambda x: (np.exp(x) - np.exp(-x)) / (np.exp(x) + np.exp(-x)),
    "asinh": lambda x: np.log(x + np.sqrt(x * x + 1)),
    "acosh": lambda x: np.log(x + np.sqrt(x * x - 1)),
    "atanh": lambda x: np.log((1 + x) / (1 - x)) / 2,
}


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
        signs = np.where(copies % 2, 1, -1)
        self._rounds = np.where(copies >= ROUNDING.start, signs * 2.0**-63, 0)
        self._is_loose = copies >= LOOSE.start
        self._is_naive = (copies >= _NAIVE) & (not is_kernel)
        self._strays = np.where(self._is_loose, self._rounds, 0)
        self._zero = np.where(self._is_loose & (copies % 2 == 1), -1.0, 1.0)
        self.special: Array = np.zeros(len(copies), bool)  # the latest infinities and NaNs
        self.has_special = False

    def held(self, values: Array, type_: Type) -> Array:
        return values.astype(float) if isinstance(type_, Float) else rounded(values, type_)

    def garbage(self, type_: Type, salt: int) -> Array:
        words = mixed(self._factor + self._copies.astype(np.uint64) + np.uint64(salt))
        if isinstance(type_, Float):
            usual, drawn = np.array([0.0, 1.0, -1.0, 0.0]), (words >> 40) / 2.0**20 - 8
        else:
            usual, drawn = np.array([0, 1, type_.mask, 0], np.uint64), words >> 8 & type_.mask
        choice = self._copies % 4
        return self.held(np.where(choice < 3, usual[choice], drawn), type_)

    def _noise(self, values: Array, factor: Array) -> Array:
        """A number of up to 2^63 in size for each lane."""
        return cast(Array, ((np.abs(values).view(np.uint64) + 1) * factor).view(np.int64))

    def blurred(self, values: Array, error: Array | float, lanes: Array) -> Array:
        noise = self._noise(values + math.pi, self._factor[lanes])
        return cast(Array, values + noise * self._strays[lanes] * error)

    def _function(
        self, operation: Operation, result: Type, operand: Type, is_precise: bool
    ) -> Function:
        if operation is op.UNSPECIFIED:
            return partial(self._unspecified, result)
        if operation is op.RELAX and result is F32:
            return lambda x: self._erring(op.FCONVERT, F16, x)
        if operation in (op.FMIN, op.FMAX):  # for a NaN, they may give either operand
            usual = unrounded(operation, operand)
            other = unrounded(op.NMIN if operation is op.FMIN else op.NMAX, operand)
            return lambda a, b: np.where(self._is_naive, other(a, b), usual(a, b))
        if not operation.ulps or not isinstance(result, Float):
            return super()._function(operation, result, operand, is_precise)
        value = unrounded(operation, operand)
        if operation.name in _FORMULAS and not (is_precise and operation is op.FMA):
            value = partial(self._by_formula, value, _FORMULAS[operation.name], result)
        if operation.ulps > op.ROUNDED:
            return partial(self._approximate, operation, value, result)
        if is_precise:
            return lambda *operands: self._precise(result, value(*operands))
        if operation in (op.FADD, op.FSUB):
            return partial(self._sum, operation, result)
        return lambda *operands: self._erring(operation, result, value(*operands).astype(float))

    def _sum(self, operation: Operation, type_: Float, a: Array, b: Array) -> Array:
        """A sum or a difference. It is also rounded if a term is too small to show in a double."""
        b = -b if operation is op.FSUB else b
        exact = a + b
        has_lost = (exact - a != b) | (exact - b != a)
        return self._erring(operation, type_, exact, is_rounded=has_lost)

    def _by_formula(
        self, value: Function, formula: Function, type_: Float, *operands: Array
    ) -> Array:
        naive = formula(*(rounded(x, type_) for x in operands))
        return np.where(self._is_naive, naive, value(*operands))

    def _approximate(
        self, operation: Operation, value: Function, type_: Float, *operands: Array
    ) -> Array:
        """The result of an operation that may be further off than by rounding."""
        operands = tuple(self._flushed(x, type_) for x in operands)
        exact = value(*operands).astype(float)
        # Vulkan asks no more of a double than of a single, and far less of a half.
        relative = operation.ulps * F32.epsilon + 3 * type_.epsilon
        absolute: Array | float = operation.absolute * (16 if type_.width < 32 else 1)
        if operation.name in ("sin", "cos", "tan"):  # whose error grows beyond pi
            absolute = 2 * absolute + np.abs(operands[0]) * 4 * max(type_.epsilon, F32.epsilon)
        if operation.name == "tan":  # as a quotient of the other two
            absolute = absolute * (1 + np.minimum(exact**2, type_.largest))
        error = np.abs(exact) * relative + absolute
        if operation is op.FDIV:
            error = error * (np.abs(np.frexp(operands[1])[0]) != 0.5)
        return self._erring(operation, type_, exact, error)

    def _flushed(self, values: Array, type_: Float) -> Array:
        """Values of which the subnormal ones may be zero. A zero may have either sign."""
        is_tiny = np.abs(values) < type_.least_normal
        if not is_tiny.any():
            return values
        return np.where(is_tiny & self._is_loose, values * 0 * self._zero, values)

    def _precise(self, type_: Float, exact: Array) -> Array:
        return self._settled(rounded(exact, type_).astype(float), type_, is_ieee=True)

    def _unspecified(self, type_: Type, condition: Array, value: Array, *_: Array) -> Array:
        if not condition.any():
            return value
        other = self.garbage(type_, 0)
        if isinstance(type_, Float):
            other = np.where(self._is_naive, np.nan, other)
        return np.where(condition & self._is_loose, other, value)

    def _erring(
        self,
        operation: Operation,
        type_: Float,
        exact: Array,
        further: Array | None = None,
        is_rounded: Array | bool = False,
    ) -> Array:
        """A result with the errors of rounding it, and in loose drivers with `further` ones."""
        size, noise = np.abs(exact), self._noise(exact, self._factor)
        is_rounded = is_rounded | (exact != rounded(exact, F32 if type_ is F64 else type_))
        unit = max(type_.epsilon, 2 * F64.epsilon)  # a double would round less away
        error = np.maximum(size, type_.least_normal) * is_rounded * (self._rounds * unit)
        if further is not None:
            error = error + further * self._strays
        result = self._flushed(np.where(size < np.inf, exact + noise * error, exact), type_)
        return self._settled(result, type_, is_ieee=operation.ulps == op.ROUNDED or self._is_kernel)

    def _settled(self, result: Array, type_: Float, *, is_ieee: bool) -> Array:
        """A result that may be no number, which a driver need not preserve."""
        is_special = ~(np.abs(result) <= type_.largest)
        if not is_special.any():
            return result
        self.special, self.has_special = is_special, True
        result = np.where(is_special & (self._copies >= ROUNDING.start), result * np.inf, result)
        if is_ieee and type_ in self.kept:
            return result
        saturated = np.copysign(type_.largest, result * self._zero)
        other = np.where(np.isnan(result), self.garbage(type_, 0), saturated)
        return np.where(is_special & self._is_loose & ~self._is_naive, other, result)
