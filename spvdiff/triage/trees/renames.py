"""Pairing removed files with the added files that they became.

The measure is the share of instructions in common, ids and order aside: a renumbered binary has few
bytes in common with its old self.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from posixpath import basename
from typing import NamedTuple

from spvdiff.align.by_key import bucket, pair_in_order

_ALIKE = 0.9  # small shaders share much just by being shaders
_ALIKE_WITH_ONE_NAME = 0.5
_MOST_COMPARISONS = 250_000  # of every file with every other; beyond it, only the sure pairs


class Fingerprint(NamedTuple):
    digest: bytes  # of its bytes
    contents: Sequence[int]  # sorted


_Files = dict[str, Fingerprint]
# From the surest sign to the least sure.
_KEYS: tuple[Callable[[str, Fingerprint], Hashable], ...] = (
    lambda path, fingerprint: (fingerprint.digest, basename(path)),
    lambda path, fingerprint: (hash(tuple(fingerprint.contents)), basename(path)),
    lambda path, fingerprint: fingerprint.digest,
    lambda path, fingerprint: hash(tuple(fingerprint.contents)),
)


def find_renames(
    removed: Mapping[str, Fingerprint], added: Mapping[str, Fingerprint]
) -> dict[str, str]:
    """Maps the old path of each renamed file to its new path."""
    old, new = dict(sorted(removed.items())), dict(sorted(added.items()))
    renames = {}

    def take(candidates: list[tuple[str, str]]) -> None:
        for before, after in candidates:
            if before in old and after in new:
                renames[before] = after
                del old[before], new[after]

    for key in _KEYS:
        keyed = (
            [(key(path, fingerprint), path) for path, fingerprint in side.items()]
            for side in (old, new)
        )
        take(list(pair_in_order(*keyed)))
    namesakes = bucket((basename(path), path) for path in new)
    for name, paths in bucket((basename(path), path) for path in old).items():
        before, after = {p: old[p] for p in paths}, {p: new[p] for p in namesakes.get(name, ())}
        take(_most_alike(before, after, _ALIKE_WITH_ONE_NAME))
    take(_most_alike(old, new, _ALIKE))
    return renames


def _most_alike(old: _Files, new: _Files, least: float) -> list[tuple[str, str]]:
    if not 0 < len(old) * len(new) <= _MOST_COMPARISONS:
        return []
    from rapidfuzz.distance import Indel  # few triages get here

    scored = [
        (-score, before, after)
        for before, (_, was) in old.items()
        for after, (_, now) in new.items()
        if (score := Indel.normalized_similarity(was, now, score_cutoff=least))
    ]
    return [(before, after) for _, before, after in sorted(scored)]
