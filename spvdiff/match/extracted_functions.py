"""Following code that moved from a function into new helpers, or was inlined from removed ones.

The function is matched again, this time against its partner and the helpers in a row, which is how
the diff will list them. That is kept if enough of the helpers' code turns out to be old.
"""

from spvdiff.align.blocks import layouts_with_helpers
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.base.graphs import preorder
from spvdiff.match.bodies import Body
from spvdiff.match.functions import Outlines
from spvdiff.match.matching import Matching
from spvdiff.match.residual import FunctionSide, Labels
from spvdiff.spirv.module import Function

_LEAST_SHARE = 0.1  # of the helpers' instructions that must become context
_CHANCE_GAIN = 4  # lines; a label and a return look alike in any two functions
_MOST_TRIED_ALONE = 6


def follow_moved_code(
    matching: Matching, outlines: tuple[Outlines, Outlines], bodies: dict[int, Body], labels: Labels
) -> None:
    unmatched = [
        {id_: f for id_, f in side.functions.items() if id_ not in paired}
        for side, paired in ((matching.old, matching.to_new), (matching.new, matching.to_old))
    ]
    for side in (NEW, OLD):
        for id_, body in bodies.items() if unmatched[side] else ():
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
