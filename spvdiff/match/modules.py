"""Pairing the modules of two files: by name, then by content, entry points and likeness."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

from spvdiff.align.by_key import pair_in_order, pair_unique
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.align.sequences import Budget
from spvdiff.match.assignment import assign
from spvdiff.spirv.module import Part

_RELATED = 0.5  # the least likeness of two modules with no entry point in common
_SHARED_ENTRY_POINT = 1.0
_SAME_PLACE = 0.06
_NEIGHBOURS = 16  # places either way that a module is looked for, in a file with very many


def pair_modules(
    old: Sequence[Part], new: Sequence[Part], budget: Budget
) -> list[tuple[int | None, int | None]]:
    """Pair the modules of two files, as (old index, new index).

    The pairs keep the old order, and each added module comes after the one that it follows.
    """
    partners = {0: 0} if len(old) == len(new) == 1 else _partners(old, new, budget)
    of_new = {j: i for i, j in partners.items()}
    added: defaultdict[int, list[tuple[int | None, int | None]]] = defaultdict(list)
    before = -1
    for j in range(len(new)):
        before = of_new.get(j, before)
        if j not in of_new:
            added[before].append((None, j))
    pairs = added[-1]
    for i in range(len(old)):
        pairs += [(i, partners.get(i)), *added[i]]
    return pairs


def _partners(old: Sequence[Part], new: Sequence[Part], budget: Budget) -> dict[int, int]:
    bags = [
        [Counter(i.form.hash for i in m.module.instructions) for m in side] for side in (old, new)
    ]
    entries = [[{e[:2] for e in m.module.entry_points} for m in side] for side in (old, new)]
    partners = dict(pair_unique(*(zip(_names(side), count()) for side in (old, new))))
    # Of the rest, modules with equal contents pair in order, wherever they stand.
    keyed = (
        [(frozenset(bag.items()), n) for n, bag in enumerate(side) if n not in taken]
        for side, taken in zip(bags, (set(partners), set(partners.values())), strict=True)
    )
    partners |= pair_in_order(*keyed)
    old_rest = [i for i in range(len(old)) if i not in partners]
    new_rest = sorted(set(range(len(new))) - set(partners.values()))
    scores = {}
    for at, i in enumerate(old_rest):
        for j in new_rest[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]:
            a, b = bags[OLD][i], bags[NEW][j]
            score = 2 * (a & b).total() / max(a.total() + b.total(), 1)
            if entries[OLD][i] & entries[NEW][j]:
                score += _SHARED_ENTRY_POINT
            if score >= _RELATED:
                scores[i, j] = score + _SAME_PLACE if i == j else score
    return partners | dict(assign(scores, budget))


def _names(parts: Sequence[Part]) -> list[str | None]:
    """Each module's name, or else the line of text above it if every module has one."""
    has_headings = len(parts) > 1 and all(part.text for part in parts)
    return [part.name or (part.text[-1] if has_headings else None) for part in parts]
