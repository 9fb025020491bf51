"""Which of the files that share an edit are odd: a small minority with values of their own.

3 files with `* 0.5`, 1 with `* 5.0`          the 1 is odd
7 with `* 0.5`, 2 with `* 5.0`                both are odd
3 with `* 0.5`, 3 with `* 0.25`, 1 with 5.0   the 1 is odd
2 with `* 0.5`, 2 with `* 5.0`                none is, and the report lists both values
"""

from collections import Counter
from collections.abc import Collection
from math import isqrt


def largest_odd_size(sizes: Collection[int]) -> int:
    """Given how many files have each set of values, the most that odd files may share one.

    It is at most half the largest size, and at most the square root of the number of files. The
    odd files together, taken from the rarest up, are at most a third of all.
    """
    total = sum(sizes)
    limit = min(max(sizes) // 2, isqrt(total))
    largest = odd = 0
    for size, count in sorted(Counter(sizes).items()):
        odd += size * count
        if size > limit or 3 * odd > total:
            break
        largest = size
    return largest
