"""Pairing the functions that changed, by how alike they are and where they are called."""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import product
from typing import NamedTuple

from spvdiff.align.by_key import bucket
from spvdiff.align.sequences import common_runs, gaps, similarity
from spvdiff.analysis.cfg import control_flow
from spvdiff.match.assignment import IdPair, assign
from spvdiff.match.functions import Outlines
from spvdiff.match.matching import Matching

_ALL_PAIRS_UP_TO = 900
_RARE = 3  # a token in at most this many functions of a side puts them on the shortlist
_SHORTLIST = 3
# The parts of a score. Similarity adds up to 1; the rest is evidence on top.
_TOKEN_WEIGHT, _OPCODE_WEIGHT, _GRAPH_WEIGHT = 0.55, 0.3, 0.15
_CALL_SITE_BONUS, _CALLEE_BONUS, _PLACE_BONUS = 0.45, 0.1, 0.1
_DOMINATOR_WEIGHT = 0.3  # taken off for other nesting, where rivals score within this of each other
_LEAST_SCORE = 0.5  # the least score of a pair


class _Profile(NamedTuple):
    tokens: list[int]
    opcodes: list[int]
    graph: list[int]  # each block's numbers of successors and merges
    callees: set[int]  # as old ids


def pair_similar_functions(
    matching: Matching, old: Outlines, new: Outlines, same_call_site: Collection[IdPair]
) -> None:
    old_ids = [id_ for id_ in matching.old.functions if id_ not in matching.to_new]
    new_ids = [id_ for id_ in matching.new.functions if id_ not in matching.to_old]
    if not old_ids or not new_ids:
        return
    only = old_ids[0], new_ids[0]
    if len(old_ids) == len(new_ids) == 1 and only in same_call_site:
        branch_alike = _branching(old, only[0]) == _branching(new, only[1])
        if branch_alike or only in _in_same_place(matching, old, new):
            matching.pair(*only)  # that scores enough by itself, and has no rival
            return
    same_place = _in_same_place(matching, old, new)
    numbers: dict[object, int] = {}
    before = {id_: _profile(old, id_, numbers, None) for id_ in old_ids}
    after = {id_: _profile(new, id_, numbers, matching.to_old) for id_ in new_ids}
    if len(old_ids) * len(new_ids) <= _ALL_PAIRS_UP_TO:
        shortlist = list(product(old_ids, new_ids))
    else:
        shortlist = [*same_call_site, *same_place, *_sharing_rare_tokens(before, after)]
    scores = {}
    for pair in dict.fromkeys(shortlist):
        a, b = before.get(pair[0]), after.get(pair[1])
        if a and b:
            score = (
                _TOKEN_WEIGHT * similarity(a.tokens, b.tokens)
                + _OPCODE_WEIGHT * similarity(a.opcodes, b.opcodes)
                + _GRAPH_WEIGHT * similarity(a.graph, b.graph)
            )
            if pair in same_call_site:
                score += _CALL_SITE_BONUS
            if a.callees & b.callees:
                score += _CALLEE_BONUS
            if pair in same_place:
                score += _PLACE_BONUS
            if score >= _LEAST_SCORE:
                scores[pair] = score
    for old_id, new_id in _contested(scores):
        nesting = old.dominator_depths(old_id), new.dominator_depths(new_id)
        scores[old_id, new_id] -= _DOMINATOR_WEIGHT * (1 - similarity(*nesting))
    for pair in assign(scores, matching.budget):
        matching.pair(*pair)


def _contested(scores: dict[IdPair, float]) -> list[IdPair]:
    """The pairs that are among several best for one of their functions."""
    contested: dict[IdPair, None] = {}
    for rivals in bucket((end, pair) for pair in scores for end in enumerate(pair)).values():
        least = max(map(scores.__getitem__, rivals)) - _DOMINATOR_WEIGHT
        best = [pair for pair in rivals if scores[pair] > least]
        if len(best) > 1:
            contested |= dict.fromkeys(best)
    return list(contested)


def _branching(outlines: Outlines, id_: int) -> list[int]:
    """A number for each block of a function, made of its counts of successors and merges."""
    function = outlines.side.functions[id_]
    graph = control_flow(function)
    exits = [graph[block.label] for block in outlines.side.blocks(function)]
    return [3 * len(successors) + len(merges) for successors, merges in exits]


def _profile(
    outlines: Outlines, id_: int, numbers: dict[object, int], to_old: dict[int, int] | None
) -> _Profile:
    callees = outlines.calls.callees(id_)
    return _Profile(
        [numbers.setdefault(token, len(numbers)) for token in outlines.tokens(id_)],
        [numbers.setdefault(i.form.operation, len(numbers)) for i in outlines.code(id_)],
        _branching(outlines, id_),
        set(callees) if to_old is None else {to_old[c] for c in callees if c in to_old},
    )


def _in_same_place(matching: Matching, old: Outlines, new: Outlines) -> dict[IdPair, None]:
    """Unmatched functions that stand between the same paired ones, in call order."""
    before, after = (list(dict.fromkeys([*o.call_order, *o.side.functions])) for o in (old, new))
    runs = common_runs(before, [matching.to_old.get(id_) for id_ in after])
    return {
        (before[i], after[j]): None
        for left, right in gaps(runs, len(before), len(after))
        for i, j in (
            *zip(left, right, strict=False),
            *zip(reversed(left), reversed(right), strict=False),
        )
    }


def _sharing_rare_tokens(old: dict[int, _Profile], new: dict[int, _Profile]) -> list[IdPair]:
    holders: defaultdict[int, list[int]] = defaultdict(list)
    for id_, profile in new.items():
        for token in dict.fromkeys(profile.tokens):
            holders[token].append(id_)
    pairs = []
    for id_, profile in old.items():
        rare = (holders[t] for t in dict.fromkeys(profile.tokens) if len(holders[t]) <= _RARE)
        shared = Counter(holder for group in rare for holder in group)
        pairs += [(id_, holder) for holder, _ in shared.most_common(_SHORTLIST)]
    return pairs
