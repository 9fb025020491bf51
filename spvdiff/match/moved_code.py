"""Following code that left its function: into a new helper, out of a removed one, or anywhere."""

from collections.abc import Iterator, Mapping
from itertools import count

from spvdiff.align.blocks import layouts_with_helpers
from spvdiff.align.by_key import pair_unique
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.base.graphs import preorder
from spvdiff.match.ballot import pair_aligned
from spvdiff.match.bodies import Body
from spvdiff.match.functions import Outlines
from spvdiff.match.keys import plain_tokens
from spvdiff.match.matching import Matching
from spvdiff.match.residual import FunctionSide, Labels
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.module import Function

_SHORTEST_STRETCH = 6  # instructions; fewer are alike by chance
_LEAST_SHARE = 0.1  # of the helpers' instructions that must become context
_CHANCE_GAIN = 4  # lines; a label and a return look alike in any two functions
_MOST_TRIED_ALONE = 6

_Stretch = tuple[int, list[Instruction]]  # with its function, as an old id if it has one


def follow_extracted_code(
    matching: Matching, outlines: tuple[Outlines, Outlines], bodies: dict[int, Body], labels: Labels
) -> None:
    """Follow code that moved from a function into new helpers, or was inlined from removed ones.

    The function is matched again, this time against its partner and the helpers in a row, which is
    how the diff will list them. That is kept if enough of the helpers' code turns out to be old.
    """
    unmatched = [
        {id_: f for id_, f in side.functions.items() if id_ not in paired}
        for side, paired in ((matching.old, matching.to_new), (matching.new, matching.to_old))
    ]
    for side in (NEW, OLD):
        if not unmatched[side]:
            continue
        for id_, body in bodies.items():
            sides = body.old, body.new
            if body.residual.cost and len(body.old.functions) == len(body.new.functions):
                caller = sides[side].functions[0]
                helpers = _take_callees(caller.id, outlines[side], unmatched[side])
                bodies[id_] = _best_layout(matching, body, side, helpers, labels)


def _take_callees(
    caller: int, outlines: Outlines, unmatched: dict[int, Function]
) -> list[Function]:
    """The unmatched functions that a caller leads to. Each is given to one caller only."""

    def callees(id_: int) -> list[int]:
        return [callee for callee in outlines.calls.callees(id_) if callee in unmatched]

    return [unmatched.pop(id_) for id_ in preorder(callees(caller), callees)]


def _best_layout(
    matching: Matching, body: Body, side: int, helpers: list[Function], labels: Labels
) -> Body:
    caller = (body.old, body.new)[side].functions[0]
    groups = [helpers] if helpers else []
    if 1 < len(helpers) <= _MOST_TRIED_ALONE:
        groups += [[helper] for helper in helpers]
    displaced = sum(len(gap[1 - side]) for gap in body.residual.gaps)  # what the helpers may hold
    best, best_gain = body, 0.0
    if groups:
        matching.pinned |= body.solid_results() & body.old.locals
    for group in groups:
        size = sum(len(helper.instructions) for helper in group)
        for layout in layouts_with_helpers(caller, group):
            least = max(best_gain, 2 * _LEAST_SHARE * size, _CHANCE_GAIN)
            if 2 * displaced <= least:
                continue
            work = size + len(caller.instructions)
            if not matching.effort.is_left(work // 2):
                return best
            matching.effort.spend(work)
            mark = matching.mark()
            for id_ in (best.old.locals | body.old.locals) - matching.pinned:
                matching.set_partner(id_, None)
            joined = FunctionSide((matching.old, matching.new)[side], caller, layout)
            sides = (body.old, joined) if side == NEW else (joined, body.new)
            attempt = Body(matching, *sides, labels)
            attempt.match()
            gain = body.residual.cost + size - attempt.residual.cost
            if side == OLD:  # the helpers' own names were lost before, too
                gain += 2 * sum(
                    len(matching.old.annotations.get(id_, ()))
                    for id_ in joined.locals - body.old.locals
                )
            if gain > least:
                best, best_gain = attempt, gain
            else:
                matching.roll_back(mark)
    return best


def pair_code_moved_between_functions(
    matching: Matching, outlines: tuple[Outlines, Outlines], bodies: Mapping[int, Body]
) -> None:
    """Pair stretches of code that left one function and turn up in another.

    They stay removed and added, but under the same ids, which lets the diff call them moved.
    """
    old, new = (list(_lost_stretches(matching, outlines[s], bodies, s)) for s in (OLD, NEW))
    homes = {home for home, _ in old + new}
    if not old or not new or len(homes) < 2:
        return
    work = sum(len(code) for _, code in old + new)
    if not matching.effort.is_left(work):
        return
    matching.effort.spend(work)
    old_globals = {id_: id_ for id_ in matching.old.globals if id_ in matching.to_new}
    new_globals = {matching.to_new[id_]: id_ for id_ in old_globals}
    for (i, at), (j, to) in pair_unique(_windows(old, old_globals), _windows(new, new_globals)):
        before, after = (
            old[i][1][at : at + _SHORTEST_STRETCH],
            new[j][1][to : to + _SHORTEST_STRETCH],
        )
        if old[i][0] != new[j][0]:
            pair_aligned(matching, before, after, ([], []))


def _lost_stretches(
    matching: Matching, outlines: Outlines, bodies: Mapping[int, Body], side: int
) -> Iterator[_Stretch]:
    """Code with no equal in its own function's partner, and functions that have no partner."""
    listed = {f.id for body in bodies.values() for f in (body.old, body.new)[side].functions}
    paired = (matching.to_new, matching.to_old)[side]
    stretches = [(id_, gap[side]) for id_, body in bodies.items() for gap in body.residual.gaps]
    for id_ in outlines.side.functions:
        if id_ not in paired and id_ not in listed:
            code = [i for i in outlines.code(id_) if i.form.category != "Function"]
            stretches.append((id_ if side == OLD else -id_, code))
    return (stretch for stretch in stretches if len(stretch[1]) >= _SHORTEST_STRETCH)


def _windows(
    stretches: list[_Stretch], labels: Mapping[int, int]
) -> Iterator[tuple[tuple[int, ...], tuple[int, int]]]:
    """The tokens of every run of the shortest length, with where it starts."""
    for n, (_, code) in enumerate(stretches):
        tokens = plain_tokens(code, labels)
        windows = zip(*(tokens[k:] for k in range(_SHORTEST_STRETCH)), strict=False)
        yield from ((window, (n, at)) for window, at in zip(windows, count()))
