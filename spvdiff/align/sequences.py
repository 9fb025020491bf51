"""What two sequences have in common, in close to linear time.

Often, once equal ends are trimmed, the items that both have are already in the same order. If not,
they are numbered, so that equality is Python's and never rapidfuzz's, which goes by hash. A small
problem is solved exactly. A large one is cut into small ones: at the long equal stretches of a
banded alignment if the two are nearly equal, else at stretches that occur once on each side (as
patience diff does), else blindly into windows.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import compress, count, repeat
from operator import ne
from typing import NamedTuple, TypeVar

from spvdiff.align.by_key import pair_unique
from spvdiff.base.subsequences import longest_non_decreasing

_EXACT_CELLS = 3_000**2
_BAND = 1_500  # edits; more than this is not "nearly equal"
_ANCHOR_LENGTH = 12
_STRETCH_LENGTHS = (1, 4, 16)
_ITEMS_PER_ANCHOR = 100  # sparser anchors than this are taken for chance
_WINDOW = 2_500
_STEP = 1_000
_ONLY_IN_NEW = 0
_LONGEST_COMPARED = 2_000  # beyond this, sequences are compared as bags
_FEW_DIFFERENCES = 2  # more may be one insertion and one removal, with the rest shifted

_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)


class Run(NamedTuple):
    """Equal stretches: `old[old_at:][:length] == new[new_at:][:length]`."""

    old_at: int
    new_at: int
    length: int


class Budget:
    """Remembers whether any search was cut short to save time."""

    cut_short = False


def common_runs(
    old: Sequence[Hashable], new: Sequence[Hashable], *, budget: Budget | None = None
) -> list[Run]:
    """A longest common subsequence, or for large and very different inputs a long one."""
    if not old or not new:
        return []
    if old == new:
        return [Run(0, 0, len(old))]
    shorter = min(len(old), len(new))
    start = next(compress(count(), map(ne, old, new)), shorter)
    end = min(
        next(compress(count(), map(ne, reversed(old), reversed(new))), shorter), shorter - start
    )
    middle = []
    if start + end < shorter:
        middle = _search(old[start : len(old) - end], new[start : len(new) - end], budget)
    if start:
        middle = [Run(0, 0, start), *[Run(start + i, start + j, n) for i, j, n in middle]]
    return [*middle, Run(len(old) - end, len(new) - end, end)] if end else middle


def common_runs_by(
    old: Sequence[_Item],
    new: Sequence[_Item],
    keys: tuple[Callable[[Sequence[_Item]], list[_Key]], Callable[[Sequence[_Item]], list[_Key]]],
    budget: Budget | None,
) -> list[Run]:
    """Find common runs among items whose keys seldom repeat, and are too large to keep all at once.

    Both sides are walked in step, and aligned only a window at a time, around each difference.
    That is given up as soon as a window has no long run to go on from.
    """
    runs: list[Run] = []
    i = j = 0
    windows_left = min(len(old), len(new)) // (2 * _STEP)
    while windows_left > 1 or runs:
        before, after = keys[0](old[i : i + _STEP]), keys[1](new[j : j + _STEP])
        in_window = common_runs(before, after)
        is_last = i + _STEP >= len(old) and j + _STEP >= len(new)
        while in_window and not is_last and in_window[-1].length < _STEP // 4:
            in_window.pop()
        if before != after:
            windows_left -= 1
        if not is_last and (not in_window or windows_left < 0):
            break
        runs += (Run(i + a, j + b, length) for a, b, length in in_window)
        if is_last:
            return _merged(runs)
        i, j = runs[-1].old_at + runs[-1].length, runs[-1].new_at + runs[-1].length
    return common_runs(keys[0](old), keys[1](new), budget=budget)


def _merged(runs: list[Run]) -> list[Run]:
    merged: list[Run] = []
    for run in runs:
        i, j, length = merged[-1] if merged else (-1, -1, 0)
        if (i + length, j + length) == run[:2]:
            merged[-1] = Run(i, j, length + run.length)
        else:
            merged.append(run)
    return merged


def _search(old: Sequence[Hashable], new: Sequence[Hashable], budget: Budget | None) -> list[Run]:
    numbers: defaultdict[Hashable, int] = defaultdict(count(1).__next__)
    a = list(map(numbers.__getitem__, old))
    b = list(map(numbers.get, new, repeat(_ONLY_IN_NEW)))
    is_shared = list(map(set(b).__contains__, a))
    if list(compress(a, is_shared)) == list(filter(None, b)):
        return _joined(zip(compress(count(), is_shared), compress(count(), b), strict=True))
    if len(a) * len(b) <= _EXACT_CELLS:
        return _exact(a, b, 0, 0)
    anchors = _banded_anchors(a, b) or _unique_anchors(a, b)
    runs = list(anchors)
    for old_gap, new_gap in gaps(anchors, len(a), len(b)):
        windows = 1
        if len(old_gap) * len(new_gap) > _EXACT_CELLS:
            windows = max(len(old_gap), len(new_gap)) // _WINDOW + 1
            if budget:
                budget.cut_short = True
        for left, right in zip(_cut(old_gap, windows), _cut(new_gap, windows), strict=True):
            if left and right:
                runs += _exact(
                    a[left.start : left.stop], b[right.start : right.stop], left.start, right.start
                )
    return sorted(runs)


def gaps(runs: Iterable[Run], old_length: int, new_length: int) -> Iterator[tuple[range, range]]:
    """The ranges before each run, and after the last. Either side, or both, may be empty."""
    i = j = 0
    for old_at, new_at, length in runs:
        yield range(i, old_at), range(j, new_at)
        i, j = old_at + length, new_at + length
    yield range(i, old_length), range(j, new_length)


def align_in_levels(
    levels: Sequence[tuple[Sequence[Hashable], Sequence[Hashable]]], budget: Budget | None = None
) -> Iterator[Run]:
    """Align by the first level's keys, then what is left between by the next level's."""
    open_gaps = [(range(len(levels[0][0])), range(len(levels[0][1])))]
    for old, new in levels:
        remaining = []
        for left, right in open_gaps:
            before, after = old[left.start : left.stop], new[right.start : right.stop]
            if set(before).isdisjoint(after):
                remaining.append((left, right))
                continue
            runs = common_runs(before, after, budget=budget)
            yield from (Run(left.start + i, right.start + j, length) for i, j, length in runs)
            remaining += [
                (left[a.start : a.stop], right[b.start : b.stop])
                for a, b in gaps(runs, len(left), len(right))
                if a and b
            ]
        open_gaps = remaining


def index_pairs(runs: Iterable[Run]) -> list[tuple[int, int]]:
    """The old and new index of each item in the runs."""
    return [(i + n, j + n) for i, j, length in runs for n in range(length)]


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[range, range]]:
    """Where two short sequences differ: place by place, unless aligning finds more in common."""
    if len(old) == len(new):
        places = [range(n, n + 1) for n in range(len(old)) if old[n] != new[n]]
        if len(places) <= _FEW_DIFFERENCES:
            return list(zip(places, places, strict=True))
        runs = [Run(n, n, 1) for n in range(len(old)) if old[n] == new[n]]
        runs = max(runs, common_runs(old, new), key=lambda option: sum(r.length for r in option))
    else:
        runs = common_runs(old, new)
    return [gap for gap in gaps(runs, len(old), len(new)) if any(gap)]


def similarity(old: Sequence[int], new: Sequence[int]) -> float:
    """The share of two sequences of small numbers that they have in common."""
    if max(len(old), len(new)) <= _LONGEST_COMPARED:
        from rapidfuzz.distance import Indel

        return Indel.normalized_similarity(old, new)
    return 2 * (Counter(old) & Counter(new)).total() / (len(old) + len(new))


def _exact(a: list[int], b: list[int], old_at: int, new_at: int) -> list[Run]:
    from rapidfuzz.distance import Indel  # a small diff may never get here

    blocks = Indel.editops(a, b).as_matching_blocks()
    return [Run(old_at + block.a, new_at + block.b, block.size) for block in blocks if block.size]


def _banded_anchors(a: list[int], b: list[int]) -> list[Run]:
    from rapidfuzz.distance import Levenshtein

    distance = Levenshtein.distance(a, b, score_cutoff=_BAND, score_hint=32)
    if distance > _BAND:
        return []
    blocks = Levenshtein.editops(a, b, score_hint=distance).as_matching_blocks()
    return [Run(block.a, block.b, block.size) for block in blocks if block.size >= _ANCHOR_LENGTH]


def _unique_anchors(a: list[int], b: list[int]) -> list[Run]:
    for length in _STRETCH_LENGTHS:
        stretches = (map(hash, zip(*(s[n:] for n in range(length)), strict=False)) for s in (a, b))
        unique = pair_unique(*(zip(side, count()) for side in stretches))
        chain = [unique[n] for n in longest_non_decreasing([j for _, j in unique])]
        chain = [(i, j) for i, j in chain if a[i] == b[j]]  # whatever the hashes said
        if len(chain) * _ITEMS_PER_ANCHOR >= min(len(a), len(b)):
            return _joined(chain)
    return []


def _joined(pairs: Iterable[tuple[int, int]]) -> list[Run]:
    runs = []
    old_at = new_at = length = 0
    for i, j in pairs:
        if i - old_at != length or j - new_at != length:
            if length:
                runs.append(Run(old_at, new_at, length))
            old_at, new_at, length = i, j, 0
        length += 1
    return [*runs, Run(old_at, new_at, length)] if length else runs


def _cut(whole: range, pieces: int) -> list[range]:
    return [whole[len(whole) * n // pieces : len(whole) * (n + 1) // pieces] for n in range(pieces)]
