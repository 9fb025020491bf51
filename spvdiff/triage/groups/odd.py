"""Which of the files that share an edit are odd: a few that break with what the rest agree on.

3 files with `* 0.5`, 1 with `* 5.0`          the 1 is odd
7 with `* 0.5`, 2 with `* 5.0`                both are odd
3 with `* 0.5`, 3 with `* 0.25`, 1 with 5.0   the 1 is odd
2 with `* 0.5`, 2 with `* 5.0`                none is, and the report lists both values
5 with `* 0.5`, 3 with a factor of their own  none is: here a factor of one's own is usual
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from math import isqrt

from spvdiff.align.by_key import bucket
from spvdiff.results.report import FileChange

Texts = frozenset[str]


def odd_ones(sizes: Mapping[Texts, int], margin: int, share: int = 10) -> dict[Texts, Texts]:
    """Finds the odd sets of texts, each with the texts that set it apart.

    `sizes` gives the number of files that have exactly each set.

    A set is odd if it has a rare text, or lacks one that all the others have. Every text that is
    not rare must be in `margin` times as many files as a rare one. Odd files that are not alike
    are at most one in `share`.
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
            candidates = {
                s: own for s in sizes if (own := frozenset(t for t in s if holders[t] <= rare))
            }
            odd = candidates if _are_few(candidates, sizes, share) else odd
    largest = max(sizes, key=sizes.__getitem__)
    others = {texts: texts for texts in sizes if texts is not largest}
    is_outvoted = sizes[largest] >= margin * (total - sizes[largest])
    return others | odd if is_outvoted and _are_few(others, sizes, share) else odd


def _are_few(odd: Mapping[Texts, Texts], sizes: Mapping[Texts, int], share: int) -> bool:
    """Whether the odd files are few enough: a third if they are alike, or else one in `share`."""
    count, total = sum(sizes[texts] for texts in odd), sum(sizes.values())
    return count <= min(isqrt(total), total // (3 if len(set(odd.values())) == 1 else share))


def odd_interfaces(files: Iterable[FileChange]) -> dict[str, Texts]:
    """Finds the files whose interface changes are unlike the rest, with what sets each apart."""
    having = bucket((interface_changes(file), file.path) for file in files)
    sizes = {texts: len(paths) for texts, paths in having.items()}
    # Unlike values, these do not differ by chance, so a third of the files may each have their own.
    odd = odd_ones(sizes, margin=2, share=3)
    return {path: unusual for texts, unusual in odd.items() for path in having[texts]}


def interface_changes(file: FileChange) -> Texts:
    said = [change.message for change in file.interface if not change.is_summed_up]
    return frozenset(said or ["no interface change"])
