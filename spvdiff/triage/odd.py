"""Which of the files that share an edit are odd: a few that break with what the rest agree on.

3 files with `* 0.5`, 1 with `* 5.0`          the 1 is odd
7 with `* 0.5`, 2 with `* 5.0`                both are odd
3 with `* 0.5`, 3 with `* 0.25`, 1 with 5.0   the 1 is odd
2 with `* 0.5`, 2 with `* 5.0`                none is, and the report lists both values
5 with `* 0.5`, 3 with a factor of their own  none is: here a factor of one's own is usual
"""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from math import isqrt

Texts = frozenset[str]


def odd_ones(sizes: Mapping[Texts, int], margin: int) -> dict[Texts, Texts]:
    """Finds the odd sets of texts, each with the texts that set it apart.

    `sizes` gives the number of files that have exactly each set.

    A set is odd if it has a rare text, or lacks one that all the others have. Every text that is
    not rare must be in `margin` times as many files as a rare one.
    """
    total = sum(sizes.values())
    holders: Counter[str] = Counter()
    for texts, size in sizes.items():
        holders.update(dict.fromkeys(texts, size))
    counts = sorted(set(holders.values()))
    odd: dict[Texts, Texts] = {}
    for rare, usual in pairwise(counts):
        if rare > isqrt(total):
            break
        if usual >= margin * rare:
            found = {
                s: own for s in sizes if (own := frozenset(t for t in s if holders[t] <= rare))
            }
            odd = found if _are_few(found, sizes, total) else odd
    largest = max(sizes, key=sizes.__getitem__)
    others = {texts: texts for texts in sizes if texts is not largest}
    is_outvoted = sizes[largest] >= margin * (total - sizes[largest])
    return others | odd if is_outvoted and _are_few(others, sizes, total) else odd


def _are_few(odd: Mapping[Texts, Texts], sizes: Mapping[Texts, int], total: int) -> bool:
    """Whether the odd files are few enough: a third if they are alike, or else a tenth."""
    count = sum(sizes[texts] for texts in odd)
    return count <= min(isqrt(total), total // (3 if len(set(odd.values())) == 1 else 10))
