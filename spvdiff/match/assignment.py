"""Choosing the one-to-one pairs with the best total score."""

from collections import defaultdict
from collections.abc import Mapping

from spvdiff.align.sequences import Budget

_CLEAR_LEAD = 0.05  # over the runner-up, for a pair to be taken without solving anything
_MOST_CONTESTED = 1_000  # candidate pairs that the exact, cubic solver is given
_SCORE_STEPS = 10_000  # the solver is exact on integers

IdPair = tuple[int, int]


def assign(scores: Mapping[IdPair, float], budget: Budget) -> list[IdPair]:
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    rivals: defaultdict[tuple[int, int], list[IdPair]] = defaultdict(list)
    for pair in ranked:
        for end in enumerate(pair):
            rivals[end].append(pair)
    chosen: list[IdPair] = []
    taken: set[tuple[int, int]] = set()

    def is_open(pair: IdPair) -> bool:
        return taken.isdisjoint(enumerate(pair))

    def take(pair: IdPair) -> None:
        chosen.append(pair)
        taken.update(enumerate(pair))

    for pair in filter(is_open, ranked):
        best = [
            next((p for p in rivals[end] if p != pair and is_open(p)), None)
            for end in enumerate(pair)
        ]
        close = [p for p in best if p and scores[p] > scores[pair] - _CLEAR_LEAD]
        # With rivals at only one end, nothing is gained by giving way to a lower score.
        if not close or (None in best and scores[close[0]] <= scores[pair]):
            take(pair)
    contested = list(filter(is_open, ranked))
    if len(contested) > _MOST_CONTESTED:
        budget.cut_short = True
        for pair in filter(is_open, contested):
            take(pair)
    elif contested:
        chosen += _solve({pair: scores[pair] for pair in contested})
    return chosen


def _solve(scores: Mapping[IdPair, float]) -> list[IdPair]:
    import networkx  # slow to import, and rarely needed

    graph: networkx.Graph[int] = networkx.Graph()
    for (old, new), score in scores.items():
        graph.add_edge(old, ~new, weight=round(score * _SCORE_STEPS))
    return sorted((max(edge), ~min(edge)) for edge in networkx.max_weight_matching(graph))
