"""The longest rising selection from a sequence, found by patience sorting."""

from bisect import bisect_right
from collections.abc import Sequence


def longest_non_decreasing(numbers: Sequence[int]) -> list[int]:
    """The indexes of a longest subsequence of the numbers that never falls."""
    ends: list[int] = []
    depths = []
    for number in numbers:
        depth = bisect_right(ends, number)
        ends[depth : depth + 1] = [number]
        depths.append(depth)
    chain: list[int] = []
    for index in reversed(range(len(numbers))):
        if depths[index] == len(ends) - len(chain) - 1:
            chain.append(index)
    return chain[::-1]
