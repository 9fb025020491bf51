"""Random input values. Each follows from its input's seed and its place, so none is stored.

An input has a style for its floats, one for its lone integers and one for those in arrays. A
member may have a style of its own, so that one vector is zero, or one position is far away.
"""

import math
from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from spvdiff.prove.ir.types import BOOL, Float, Type
from spvdiff.prove.lower.source import Bound
from spvdiff.prove.run.numbers import Array, from_bits, mixed, signed, to_bits, unsigned

_ROW = 512  # values in each style
_SHORT_FLOATS = (0, 1, -1, 0.5, 2, -2, 3, 0.25, -0.5, 4, 10, 1.5)
# The least and the largest value, and the digits after the point.
_RANGES = (
    *[(0.05, 1, 3), (-1, 1, 3)] * 3,
    *((0, 2, 3), (-4, 4, 2), (0, 0.3, 3), (0.4, 0.6, 3), (1, 10, 2), (0.9, 1, 4)),
    *((0, 0, 0), (0, 0, 0), (1, 1, 0), (0, 0.02, 5), (0, 100, 1), (-300, 300, 1)),
    *((0.7, 0.7005, 6), (3, 3.002, 6), (50, 50.2, 3), (1000, 1001, 3), (10000, 10002, 3)),
)
_USUAL_FLOATS = 12  # the styles that are not extreme come first
_SPANS = ((0, 2), (0, 4), (1, 5), (1, 3), (0, 9), (1, 17), (1, 2), (0, 1), (1, 70), (1, 300))
_USUAL_INTEGERS = 7
_SHARES = (0, 0, 16, 40, 40, 80, 128, 256)  # of 256 members, that have a style of their own
_REACHES = (4, 64, 65536)  # from zero, of the values that are drawn within a bound
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class InputField(NamedTuple):
    """The scalars of an input that are drawn alike: one member, in all elements of its arrays."""

    type: Type
    member: int  # tells it from others
    is_in_array: bool = False
    choices: Sequence[int] = ()  # the only bits that it may have, the simplest first
    may_be_special: bool = False  # an infinity or a NaN
    is_slight: bool = False  # it is small, and often zero

    @property
    def simplest(self) -> int:
        """The bits that an input without a seed has."""
        return self.choices[0] if self.choices else 0


def bounded(bound: Bound, bits: Array, words: Array, choices: Sequence[int]) -> Array:
    """Replace the values outside a bound. `words` are random, or 0 to ask for the simplest."""
    if bound.is_fixed:
        return np.full_like(bits, bound.bits)
    type_, low, high = bound.scalar.type, bound.low, bound.high
    simplest = min(max(0, low), high)
    numbers = [simplest]
    for reach in _REACHES:
        first, last = max(low, simplest - reach), min(high, simplest + reach)
        numbers += [first, last, *(first + (last - first) * n / 16 for n in range(1, 16))]
    if isinstance(type_, Float):
        others, now = [*map(type_.bits, numbers)], from_bits(bits, type_)
    else:
        others = [min(max(int(n), int(low)), int(high)) & type_.mask for n in numbers]
        now = signed(bits) if low < 0 else bits
    table = np.array([*filter(bound.holds, choices)] or others, bits.dtype)
    return np.where((low <= now) & (now <= high), bits, table[words % len(table)])


class Draws:
    """`integers` and `floats` are numbers that the modules mention, and so may test for."""

    def __init__(self, integers: Sequence[int], floats: Sequence[float], kept: Set[Type]) -> None:
        self._integers = [*integers, *(int(x) for x in floats if x == int(x) and abs(x) < 2**24)]
        self._floats = [*(x for x in floats if abs(x) < 1e5)] or [1.0]
        self._kept = kept
        self._tables: dict[tuple[Type, bool], Array] = {}

    @property
    def integers(self) -> Sequence[int]:
        return self._integers or [1]

    def bits(
        self, field: InputField, seeds: Array, salts: Array, cases: Array, offsets: Array
    ) -> Array:
        """The bits at some offsets of some inputs. An input whose seed is 0 has the simplest.

        Its seed decides its styles, and its salt which values of those it has.
        """
        of_member = mixed(seeds + np.uint64(field.member))
        if field.choices:
            table = np.array([field.choices], unsigned(field.type.size))
            rows = np.zeros(len(seeds), np.int64)
        else:
            table = self._table(field)
            rows = self._styles(field, seeds, of_member, len(table))
        # Some inputs have one value throughout a member, or one choice for all that is alike.
        is_alike = seeds >> 56 < (128 if field.choices else 16)
        keys = np.where(is_alike, seeds, of_member) + salts
        strides = np.where(is_alike, np.uint64(0), _GOLDEN)
        picks = mixed(keys[cases] + offsets.astype(np.uint64) * strides[cases]) >> 20
        bits = table[rows[cases], (picks % table.shape[1]).astype(np.int64)]
        if field.is_slight:
            bits = to_bits(bits.view(f"<f{field.type.size}") / 16, field.type)
            bits[(seeds >> 8 & 1 == 0)[cases]] = 0
        if not seeds.all():
            bits[seeds[cases] == 0] = field.simplest
        return np.asarray(bits)

    def _styles(self, field: InputField, seeds: Array, of_member: Array, count: int) -> Array:
        """The style of a member in each input."""
        is_float = isinstance(field.type, Float)
        if is_float:
            salt, usual, usual_eighths = 1, _USUAL_FLOATS, 6
        elif field.is_in_array:
            salt, usual, usual_eighths = 3, _USUAL_INTEGERS, 3
        else:
            salt, usual, usual_eighths = 2, _USUAL_INTEGERS, 6
        common = mixed(seeds + np.uint64(salt))
        is_usual = common >> 32 & 7 < usual_eighths
        rows = np.where(is_usual, common % usual, common % count)
        is_own = of_member >> 32 & 255 < np.array(_SHARES, np.uint64)[seeds >> 12 & 7]
        # In half of the inputs, the members that have their own style share it.
        own = np.where(seeds >> 16 & 1, of_member, common >> 40) % count
        rows = np.where(is_own, own, rows)
        if not is_float and field.is_in_array and field.type.width < 32:
            rows = np.where(seeds >> 20 & 3, count - 1, rows)  # packed data
        return rows.astype(np.int64)

    def _table(self, field: InputField) -> Array:
        key = field.type, field.may_be_special and field.type in self._kept
        if key not in self._tables:
            self._tables[key] = self._make_table(*key)
        return self._tables[key]

    def _make_table(self, type_: Type, has_specials: bool) -> Array:
        words = mixed(np.arange(1, _ROW + 1, dtype=np.uint64) * _GOLDEN)
        if isinstance(type_, Float):
            shares = (words >> 11) / 2.0**53
            rows = [np.round(low + (high - low) * shares, digits) for low, high, digits in _RANGES]
            close = [x * factor for factor in (1, 1, 1.01, 0.99, -1) for x in self._floats]
            listed = [_SHORT_FLOATS, close, (*_SHORT_FLOATS, *self._floats), (0, 1), (0, 0.5, 1)]
            if has_specials:
                listed += [(0, 1, math.inf, -math.inf, math.nan)] * 2
            rows += [np.array(values, float)[words % len(values)] for values in listed]
            table = np.array(rows)
            limited = np.clip(table, -type_.largest, type_.largest)
            return to_bits(np.where(np.isfinite(table), limited, table), type_)
        if type_ is BOOL:
            return np.array([words & 1] * _USUAL_INTEGERS, np.uint32)
        rows = [low + words % (high - low) for low, high in _SPANS]
        near = [n + step for step in (0, 0, 1, -1) for n in self.integers]
        edges = (-1, -1, -2, -3, -8, type_.sign, type_.sign - 1, 31, 32, 255, 0, 1)
        for numbers in ([1 << n for n in range(10)], range(-3, 4), near, near, edges):
            bits = np.array([n & type_.mask for n in numbers], np.uint64)
            rows.append(bits[words % len(bits)])
        return np.array([*rows, words, words], np.uint64).astype(unsigned(type_.size))
