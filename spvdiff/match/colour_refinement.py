"""Breaking ties among look-alikes by colour refinement (Weisfeiler-Leman).

Take two unused twin structs, each with a pointer type of its own. Either pairing of the structs is
right, but the pointers must then follow suit. So unmatched ids are coloured by their definitions
and uses until the colours settle; one pair is fixed in each connected group; and that repeats.
"""

from collections import Counter
from collections.abc import Container, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from spvdiff.align.by_key import bucket
from spvdiff.match.functions import Outlines
from spvdiff.match.matching import Matching

_MOST_REFINEMENTS = 12


class _Fact(NamedTuple):
    """An instruction, or a whole function, that mentions an unmatched id."""

    code: int
    ids: tuple[int, ...]  # in fixed places
    loose_ids: tuple[int, ...] = ()  # in no order


def break_ties(matching: Matching, old: Outlines, new: Outlines) -> None:
    """Pair one more set of look-alikes. Call again until that changes nothing."""
    colours = _first_colours(old, matching.to_new), _first_colours(new, matching.to_old)
    if set(colours[0].values()).isdisjoint(colours[1].values()):
        return
    old_fixed = dict(zip(matching.to_new, matching.to_new, strict=True))
    sides = _Graph(old, old_fixed, colours[0]), _Graph(new, matching.to_old, colours[1])
    old_groups, new_groups = (side.groups() for side in sides)
    for side, groups in zip(sides, (old_groups, new_groups), strict=True):
        sizes = Counter(groups.values())  # or one long cycle would look like two short ones
        side.colours = {id_: hash((sizes[groups[id_]], c)) for id_, c in side.colours.items()}
    count = 0
    for _ in range(_MOST_REFINEMENTS):
        for side in sides:
            side.refine()
        before, count = count, len({c for side in sides for c in side.colours.values()})
        if count == before:
            break
    old_classes, new_classes = (side.classes() for side in sides)
    decided: set[int] = set()
    for colour, old_ids in old_classes.items():
        new_ids = new_classes.get(colour, [])
        if len(old_ids) == len(new_ids) == 1:
            matching.pair(old_ids[0], new_ids[0])
            continue
        open_old = (id_ for id_ in old_ids if old_groups[id_] not in decided)
        open_new = (id_ for id_ in new_ids if -new_groups[id_] not in decided)
        for a, b in zip(open_old, open_new, strict=False):
            matching.pair(a, b)
            decided.update((old_groups[a], -new_groups[b]))


def _first_colours(outlines: Outlines, paired: Container[int]) -> dict[int, int]:
    side = outlines.side
    colours = {id_: side.named[id_] for id_ in side.globals if id_ not in paired}
    colours |= {f: outlines.fingerprint(f) for f in side.functions if f not in paired}
    unseen = side.module.only_used - side.module.undefined.keys()
    return colours | {id_: 1 for id_ in sorted(unseen) if id_ not in paired}


class _Graph:
    def __init__(
        self, outlines: Outlines, fixed: Mapping[int, int], colours: dict[int, int]
    ) -> None:
        self._outlines = outlines
        self._fixed = fixed
        self.colours = colours

    @cached_property
    def _facts(self) -> list[_Fact]:
        facts = _facts(self._outlines, self._fixed)
        return [f for f in facts if not self.colours.keys().isdisjoint(f.ids + f.loose_ids)]

    def refine(self) -> None:
        colours, fixed = self.colours, self._fixed
        roles: dict[int, list[int]] = {id_: [] for id_ in colours}
        for code, ids, loose_ids in self._facts:
            seen = [colours.get(id_) or fixed.get(id_, 0) for id_ in ids]
            seen += sorted(colours.get(id_) or fixed.get(id_, 0) for id_ in loose_ids)
            whole = hash((code, *seen))
            for place, id_ in enumerate(ids + loose_ids):
                if id_ in roles:
                    roles[id_].append(hash((whole, min(place, len(ids)))))
        self.colours = {id_: hash((colours[id_], *sorted(played))) for id_, played in roles.items()}

    def classes(self) -> dict[int, list[int]]:
        return bucket((colour, id_) for id_, colour in self.colours.items())

    def groups(self) -> dict[int, int]:
        """The connected components, by union-find: each unmatched id with its representative."""
        leaders = {id_: id_ for id_ in self.colours}

        def leader(id_: int) -> int:
            while leaders[id_] != id_:
                leaders[id_] = leaders[leaders[id_]]
                id_ = leaders[id_]
            return id_

        for fact in self._facts:
            unmatched = [id_ for id_ in fact.ids if id_ in leaders]
            for id_ in unmatched[1:]:
                leaders[leader(id_)] = leader(unmatched[0])
        return {id_: leader(id_) for id_ in self.colours}


def _facts(outlines: Outlines, fixed: Mapping[int, int]) -> Iterator[_Fact]:
    side = outlines.side
    for i in side.module.globals:
        fixed_count = 1 if i.form.group_width else len(i.ids)
        yield _Fact(i.form.hash, (i.result, *i.ids[:fixed_count]), i.ids[fixed_count:])
    for id_, function in side.functions.items():
        if id_ not in fixed:
            used = [u for i in outlines.code(id_) for u in i.ids]
            outside = [u for u in used if u in side.globals or u in side.functions]
            reorderable = [u for i in function.instructions if i.form.is_reorderable for u in i.ids]
            yield _Fact(outlines.fingerprint(id_), (id_, *outside), tuple(reorderable))
            continue
        if not all(callee in fixed for callee in outlines.calls.callees(id_)):
            calls = (i for i in outlines.code(id_) if i.form.name == "OpFunctionCall")
            yield from (_Fact(call.form.hash, (call.result, *call.ids[:2])) for call in calls)
        for label, instructions in function.blocks:  # unused variables and phis are still unmatched
            for i in instructions:
                if i.form.is_reorderable and i.result not in fixed:
                    yield _Fact(i.form.hash, (label,), i.ids)
