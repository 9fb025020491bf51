"""The first alignment of two instruction sequences, before their own ids are paired.

Instructions can align only if their plain tokens are equal, and most code has many equal ones:
think of all its loads. So the alignment is weighted, and a pair counts for more the more its
surroundings agree: what computes its operands, what uses its result, which variables it touches.
That is too slow for a long function, where it is used only between the long equal stretches.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress
from operator import eq
from typing import NamedTuple

from spvdiff.align.by_key import pair_unique
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.align.sequences import Run, common_runs, gaps
from spvdiff.match.keys import Tokens, deeper_tokens, plain_tokens
from spvdiff.match.matching import Effort
from spvdiff.spirv.instruction import Instruction

_SURE_RUN = 40  # equal tokens in a row that need no second look, but for a margin at each end
_MARGIN = 12
_MOST_CANDIDATES = 60_000  # that one stretch may weigh
_CANDIDATES_PER_EFFORT = 8
# What a pair weighs beyond 1 if it agrees in each of these, in the order that `_views` gives them.
_BONUS_BY_VIEW = {
    "variables": 1.0,
    "variables and first user": 0.5,
    "variables and operands": 0.5,
    "variables, operands and first user": 0.2,
    "operands": 0.5,
    "first user": 0.5,
}
_BONUSES = tuple(_BONUS_BY_VIEW.values())
_OPERANDS_VIEW = list(_BONUS_BY_VIEW).index("variables and operands")


class Code(NamedTuple):
    instructions: list[Instruction]
    tokens: Tokens
    variables: Mapping[int, int]  # labels for the variables that are paired


_Chain = tuple[int, int, "_Chain"] | None  # its last old and new place, and what comes before


def align_by_context(old: Code, new: Code, effort: Effort) -> tuple[list[Run], list[Run]]:
    """Runs of instructions with equal tokens: those in order, and those that moved."""
    strict = (_with_variables(side, range(len(side.tokens))) for side in (old, new))
    whole = common_runs(*strict, budget=effort.budget)
    sure = [
        Run(i + _MARGIN, j + _MARGIN, length - 2 * _MARGIN)
        for i, j, length in whole
        if length >= _SURE_RUN
    ]
    runs = list(sure)
    skipped: tuple[dict[int, int], dict[int, int]] = {}, {}  # places, with a strong token
    for parts in gaps(sure, len(old.tokens), len(new.tokens)):
        left, right = parts
        a, b = old.tokens[left.start : left.stop], new.tokens[right.start : right.stop]
        places = defaultdict(list)
        for j in reversed(range(len(b))):
            places[b[j]].append(j)
        candidates = [places.get(token, []) for token in a]
        count = sum(map(len, candidates))
        work = len(a) + len(b) + count // _CANDIDATES_PER_EFFORT
        if a == b and len(a) <= _MARGIN:
            runs.append(Run(left.start, right.start, len(a)))
        elif count <= _MOST_CANDIDATES and effort.is_left(work):
            effort.spend(work)
            views = _views(old, left), _views(new, right)
            aligned = _heaviest(candidates, *views)
            runs += [Run(left.start + i, right.start + j, 1) for i, j, _ in aligned]
            for gap in gaps(aligned, len(a), len(b)):
                for side in (OLD, NEW):
                    skipped[side].update(
                        (parts[side][n], views[side][n][_OPERANDS_VIEW]) for n in gap[side]
                    )
        elif not sure:
            runs += whole
        else:
            aligned = common_runs(a, b, budget=effort.budget)
            runs += [Run(left.start + i, right.start + j, length) for i, j, length in aligned]
    moved = pair_unique(*(zip(side.values(), side, strict=True) for side in skipped))
    return runs, [Run(i, j, 1) for i, j in moved]


def _views(code: Code, part: range) -> list[tuple[int, ...]]:
    """For each instruction, tokens that take in more and more of its surroundings."""
    instructions = code.instructions[part.start : part.stop]
    plain = code.tokens[part.start : part.stop]
    named = _with_variables(code, part)
    deeper = deeper_tokens(instructions, named)
    users = _first_users(instructions)
    return list(
        zip(
            named,
            _with_users(users, named),
            deeper,
            _with_users(users, deeper),
            deeper_tokens(instructions, plain) if code.variables else deeper,
            _with_users(users, plain),
            strict=True,
        )
    )


def _with_variables(code: Code, part: range) -> Tokens:
    plain = code.tokens[part.start : part.stop]
    if not code.variables:
        return plain
    touched = plain_tokens(code.instructions[part.start : part.stop], code.variables)
    return list(map(hash, zip(plain, touched, strict=True)))


def _first_users(instructions: Sequence[Instruction]) -> list[tuple[int, int] | None]:
    """For each instruction, the first one to use its result, and as which operand."""
    users: dict[int, tuple[int, int]] = {}
    for at, instruction in enumerate(instructions):
        for id_ in instruction.ids:
            if id_ not in users:
                users[id_] = at, instruction.ids.index(id_)
    return [users.get(i.result) for i in instructions]


def _with_users(users: list[tuple[int, int] | None], tokens: Tokens) -> Tokens:
    """Each token together with that of the first instruction to use its result."""
    return [
        hash((token, tokens[user[0]], user[1])) if user else token
        for user, token in zip(users, tokens, strict=True)
    ]


def _heaviest(
    candidates: Sequence[Sequence[int]],
    old: list[tuple[int, ...]],
    new: list[tuple[int, ...]],
) -> list[Run]:
    """A heaviest common subsequence (Jacobson and Vo). Candidates are in falling order."""
    # The best chain so far that ends at each new place; a later end is kept only if heavier.
    ends, weights = [-1], [0.0]
    chains: list[_Chain] = [None]
    for i, places in enumerate(candidates):
        for j in places:
            at = stop = bisect_left(ends, j)
            weight = weights[at - 1] + 1 + sum(compress(_BONUSES, map(eq, old[i], new[j])))
            if at < len(ends) and ends[at] == j and weights[at] >= weight:
                continue
            while stop < len(ends) and weights[stop] <= weight:
                stop += 1
            ends[at:stop] = [j]
            weights[at:stop] = [weight]
            chains[at:stop] = [(i, j, chains[at - 1])]
    runs = []
    chain = chains[-1]
    while chain:
        i, j, chain = chain
        runs.append(Run(i, j, 1))
    return runs[::-1]
