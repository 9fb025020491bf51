"""Scalars as arrays, and their arithmetic as the module is written."""

import math
from collections.abc import Callable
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


def mixed(words: Array) -> Array:
    """Hash 64-bit words."""
    words = (words ^ words >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> 27) * np.uint64(0x94D049BB133111EB)
    return cast(Array, words ^ words >> 31)


def ranks_among_equals(keys: Array) -> Array:
    """For each of some sorted keys, how many equal ones come before it."""
    return np.arange(len(keys)) - np.searchsorted(keys, keys)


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
    return np.where(np.signbit(values), magnitude + type_.sign, magnitude).astype(
        unsigned(type_.size)
    )


def from_bits(bits: Array, type_: Type) -> Array:
    if type_ is BOOL:
        return cast(Array, bits != 0)
    if isinstance(type_, Float) and type_ not in _IEEE:
        return _every_number(type_)[bits]
    return bits.view(dtype_of(type_))


def signed(bits: Array) -> Array:
    return bits.view(f"<i{bits.itemsize}")


def _halves(x: Array) -> tuple[Array, Array]:
    """Split doubles into two parts that each have half of the digits."""
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high


def _fused(type_: Type, a: Array, b: Array, c: Array) -> Array:
    """`a * b + c` as doubles, without the loss from rounding the product (Dekker, 1971)."""
    product = a.astype(float) * b
    if type_ is not F64:
        return cast(Array, product + c)
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    lost = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    total: Array = product + c
    return np.where(np.isfinite(lost) & (lost != 0), total + lost, total)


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


def unrounded(operation: Operation, operand: Type) -> Function:
    """An operation on arrays, before its result is rounded or wrapped."""
    if operation is op.FMA:
        return partial(_fused, operand)
    if operation is op.FTOS:  # a negative float has no portable cast to an unsigned type
        return lambda x: x.astype(np.int64)
    return cast(Function, partial(operation.value, _Arrays(operand)))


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
        if not (function := self._functions.get(key)):
            function = self._functions[key] = self._function(*key)
        return function

    def _function(
        self, operation: Operation, result: Type, operand: Type, is_precise: bool
    ) -> Function:
        value = unrounded(operation, operand)
        if operation is op.BITCAST:
            return lambda x: self.held(from_bits(to_bits(x, operand), result), result)
        if operation is op.RELAX and result is F32:
            return lambda x: x.astype(np.float16).astype(np.float32)
        if operation.signature in ("i:ii", "n:nn", "b:ii", "b:ff") and operation is not op.ASHR:
            return value
        return lambda *operands: self.held(value(*operands), result)
