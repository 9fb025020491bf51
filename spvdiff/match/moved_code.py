"""Pairing stretches of code that left one function and turn up in another.

They stay removed and added, but under the same ids, which is what lets the diff call them moved.
"""

from collections.abc import Iterator, Mapping
from itertools import count

from spvdiff.align.by_key import pair_unique
from spvdiff.align.correspondence import NEW, OLD
from spvdiff.match.aligned import pair_aligned
from spvdiff.match.bodies import Body
from spvdiff.match.functions import Outlines
from spvdiff.match.matching import Matching
from spvdiff.match.tokens import plain_tokens
from spvdiff.spirv.instruction import Instruction

_SHORTEST_STRETCH = 6  # instructions; fewer are alike by chance

_Stretch = tuple[int, list[Instruction]]  # with its function, as an old id if it has one


def pair_code_moved_between_functions(
    matching: Matching, outlines: tuple[Outlines, Outlines], bodies: Mapping[int, Body]
) -> None:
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
