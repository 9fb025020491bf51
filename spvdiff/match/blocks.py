"""Pairing the blocks of two functions by their place in the control-flow graph.

Uses alone mislead. When a block is split, or a case is added to a `switch`, giving its label to
another block may save a line. But a label belongs to where a block starts and how it is reached.

A pair of blocks is sure if they start alike and no edge says otherwise. The rest are in doubt, and
are scored by their incoming edges, dominators, successors and instructions.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from itertools import product

from spvdiff.align.by_key import bucket, pair_unique
from spvdiff.align.sequences import similarity
from spvdiff.analysis.cfg import Exits, control_flow, immediate_dominators
from spvdiff.match.assignment import IdPair, assign
from spvdiff.match.matching import Matching
from spvdiff.match.residual import FunctionSide
from spvdiff.spirv.instruction import Instruction, Literal
from spvdiff.spirv.opcodes import CONDITIONAL_BRANCHES

# The parts of a score.
_EDGE_WEIGHT = 1.0  # the same case value, arm, merge or continue edge leads to both
_PREDECESSOR_WEIGHT = 0.5
_DOMINATOR_WEIGHT = 0.2
_SUCCESSOR_WEIGHT = 0.15
_START_WEIGHT = 0.8  # their first paired results are partners
_INSTRUCTION_WEIGHT = 0.5
_LEAST_SCORE = 0.55
_ALL_PAIRS_UP_TO = 400
_MOST_RIVALS = 8  # blocks that share an edge or a start, for that to put them on the shortlist
_ROUNDS = 3  # each of which knows the neighbours that the one before paired

_Edge = tuple[Hashable, int]  # a role such as "true" or a case value, and what it hangs on


class _BlockGraph:
    """One function's blocks and edges. Ids are given as old ids, or None if unmatched."""

    def __init__(self, side: FunctionSide, as_old: Callable[[int], int | None]) -> None:
        self._side = side
        self._as_old = as_old
        self.code = {
            label: [i for i in instructions[1:] if not (i.form.is_debug or i.form.is_reorderable)]
            for label, instructions in side.blocks
        }
        self.edges: dict[int, list[_Edge]] = {label: [] for label in self.code}
        for label, code in self.code.items():
            for target, edge in _labelled_edges(label, code[-2:]):
                self.edges.get(target, []).append(edge)

    def incoming(self, label: int) -> set[_Edge]:
        """The edges into a block whose source block or condition is already paired."""
        known = ((role, self._as_old(id_)) for role, id_ in self.edges[label])
        return {(role, id_) for role, id_ in known if id_}

    def start(self, label: int) -> int | None:
        return next(filter(None, (self._as_old(i.result) for i in self.code[label])), None)

    def tokens(self, label: int) -> list[int]:
        return [
            hash((i.form.hash, *[self._as_old(u) or 0 for u in i.ids])) for i in self.code[label]
        ]

    def dominator(self, label: int) -> int | None:
        return self._as_old(self._dominators.get(label, -1))

    def successors(self, label: int) -> set[int]:
        return set(filter(None, map(self._as_old, self._graph[label].successors)))

    @cached_property
    def _graph(self) -> dict[int, Exits]:
        return {k: v for f in self._side.functions for k, v in control_flow(f).items()}

    @cached_property
    def _dominators(self) -> dict[int, int]:
        graphs = (control_flow(function) for function in self._side.functions if function.blocks)
        return {k: v for graph in graphs for k, v in immediate_dominators(graph).items()}


def _labelled_edges(label: int, last: list[Instruction]) -> Iterator[tuple[int, _Edge]]:
    """The edges that leave a block, each keyed by the block and also by any condition."""
    anchors = [label]
    if last and last[-1].form.name in CONDITIONAL_BRANCHES:
        anchors += last[-1].ids[:1]
    for instruction in last:
        roles: list[Hashable] = []
        targets = instruction.ids
        match instruction.form.name:
            case "OpBranch":
                roles = ["branch"]
            case "OpSelectionMerge" | "OpLoopMerge":
                roles = ["merge", "continue"]
            case "OpBranchConditional":
                roles, targets = ["true", "false"], targets[1:]
            case "OpSwitch":
                values = sorted(p.text for p in instruction.form.parts if isinstance(p, Literal))
                roles, targets = ["default", *values], targets[1:]
        for role, target in zip(roles, targets, strict=False):
            yield from ((target, (role, anchor)) for anchor in anchors)


def pair_blocks(matching: Matching, before: FunctionSide, after: FunctionSide) -> None:
    """Pair the blocks that are in doubt, and pin those pairs."""

    def paired(id_: int) -> int | None:
        return id_ if id_ in matching.to_new else None

    old, new = _BlockGraph(before, paired), _BlockGraph(after, matching.to_old.get)
    old_doubtful, new_doubtful = _in_doubt(matching, old, new)
    if not old_doubtful or not new_doubtful:
        return
    earlier = {a: matching.to_new[a] for a in old_doubtful if a in matching.to_new}
    for _ in range(_ROUNDS):
        candidates = _shortlist(old, old_doubtful, new, new_doubtful)
        if not matching.effort.is_left(len(candidates)):
            break
        matching.effort.spend(len(candidates))
        scores = {pair: _score(old, pair[0], new, pair[1]) for pair in candidates}
        scores = {pair: score for pair, score in scores.items() if score >= _LEAST_SCORE}
        chosen = dict(assign(scores, matching.budget))
        for a, b in chosen.items():
            matching.pair(a, b)
        if chosen == earlier:
            break
        earlier = chosen
    matching.pinned.update(a for a, b in earlier.items() if matching.to_new.get(a) == b)


def _in_doubt(
    matching: Matching, old: _BlockGraph, new: _BlockGraph
) -> tuple[list[int], list[int]]:
    keyed = ([(edge, label) for label in g.code for edge in g.incoming(label)] for g in (old, new))
    by_edge = bucket(pair_unique(*keyed))
    claimed = {b for targets in by_edge.values() for b in targets}

    def is_sure(a: int) -> bool:
        b = matching.to_new.get(a)
        if b not in new.code or b is None:
            return False
        targets = by_edge.get(a, [])
        starts = old.start(a), new.start(b)
        if starts[0] == starts[1]:
            return b in targets or bool(starts[0] and not targets and b not in claimed)
        return set(targets) == {b}

    sure = {a for a in old.code if a in matching.pinned or is_sure(a)}
    taken = {matching.to_new.get(a) for a in sure}
    return [a for a in old.code if a not in sure], [b for b in new.code if b not in taken]


def _shortlist(
    old: _BlockGraph, old_labels: list[int], new: _BlockGraph, new_labels: list[int]
) -> list[IdPair]:
    if len(old_labels) * len(new_labels) <= _ALL_PAIRS_UP_TO:
        return list(product(old_labels, new_labels))

    def keys(graph: _BlockGraph, label: int) -> list[Hashable]:
        return [*sorted(graph.incoming(label)), graph.start(label)]

    holders = bucket((key, b) for b in new_labels for key in keys(new, b) if key)
    groups = ((a, holders.get(key, [])) for a in old_labels for key in keys(old, a))
    pairs = ((a, b) for a, rivals in groups if len(rivals) <= _MOST_RIVALS for b in rivals)
    return list(dict.fromkeys(pairs))


def _score(old: _BlockGraph, a: int, new: _BlockGraph, b: int) -> float:
    roles = {role for role, _ in old.incoming(a) & new.incoming(b)}
    before, after = old.tokens(a), new.tokens(b)
    numbers = {token: n for n, token in enumerate(before + after)}
    start, dominator = old.start(a), old.dominator(a)
    score = 0.0
    if roles - {"branch"}:
        score += _EDGE_WEIGHT
    if "branch" in roles:
        score += _PREDECESSOR_WEIGHT
    if dominator is not None and dominator == new.dominator(b):
        score += _DOMINATOR_WEIGHT
    if old.successors(a) & new.successors(b):
        score += _SUCCESSOR_WEIGHT
    if start is not None and start == new.start(b):
        score += _START_WEIGHT
    alike = similarity([numbers[t] for t in before], [numbers[t] for t in after])
    return score + _INSTRUCTION_WEIGHT * alike
