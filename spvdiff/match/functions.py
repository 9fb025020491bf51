"""Pairing functions on sure evidence: entry points, names, equal bodies, and call order."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import cached_property
from itertools import repeat

from spvdiff.align.sequences import common_runs, gaps, index_pairs
from spvdiff.analysis.calls import CallGraph
from spvdiff.analysis.cfg import control_flow, immediate_dominators
from spvdiff.match import keys
from spvdiff.match.keys import Tokens, deeper_tokens, plain_tokens
from spvdiff.match.matching import Matching
from spvdiff.match.side import ModuleSide
from spvdiff.spirv.instruction import Instruction, operand_ids
from spvdiff.spirv.module import EntryPoint


class Outlines:
    """One side's functions, as far as they can be described without ids."""

    def __init__(self, side: ModuleSide) -> None:
        self.side = side
        self._code: dict[int, list[Instruction]] = {}
        self._fingerprints: dict[int, int] = {}
        self._depths: dict[int, list[int]] = {}

    def code(self, id_: int) -> list[Instruction]:
        if id_ not in self._code:
            function = self.side.functions[id_]
            instructions = function.instructions
            if len(function.blocks) > 1:
                instructions = function.in_order(self.side.blocks(function))
            self._code[id_] = [
                i for i in instructions if not (i.form.is_reorderable or i.form.is_debug)
            ]
        return self._code[id_]

    def tokens(self, id_: int) -> Tokens:
        """A function's tokens. They are not cached, since few are needed again."""
        return plain_tokens(self.code(id_), self.side.decorated)

    def outline(self, id_: int) -> int:
        """A hash that is equal for functions with equal tokens, and quicker to compute."""
        code = self.code(id_)
        labels = map(self.side.decorated.get, operand_ids(code), repeat(0))
        return hash((*[i.form.hash for i in code], *labels))

    def fingerprint(self, id_: int) -> int:
        if id_ not in self._fingerprints:
            self._fingerprints[id_] = hash(tuple(deeper_tokens(self.code(id_), self.tokens(id_))))
        return self._fingerprints[id_]

    def dominator_depths(self, id_: int) -> list[int]:
        """Each block's depth in the dominator tree, in structured order."""
        if id_ not in self._depths:
            function = self.side.functions[id_]
            blocks = self.side.blocks(function)
            dominators = immediate_dominators(control_flow(function)) if len(blocks) > 1 else {}
            depths: dict[int, int] = {}
            for label, _ in blocks:
                depths[label] = depths.get(dominators.get(label, 0), 0) + 1
            self._depths[id_] = list(depths.values())
        return self._depths[id_]

    @cached_property
    def calls(self) -> CallGraph:
        return CallGraph(self.side.module, lambda function: operand_ids(self.code(function.id)))

    @cached_property
    def call_order(self) -> list[int]:
        """The functions in the order that a walk from the entry points first meets them."""
        roots = [entry.function for entry in sorted(self.side.module.entry_points)]
        return self.calls.reachable(roots)


def pair_certain_functions(matching: Matching, old: Outlines, new: Outlines) -> None:
    ids = matching.old.functions, matching.new.functions

    def outline(side: ModuleSide, id_: int) -> Hashable:
        return (old if side is matching.old else new).outline(id_)

    def fingerprint(side: ModuleSide, id_: int) -> Hashable:
        return (old if side is matching.old else new).fingerprint(id_)

    _pair_entry_points(matching, lambda entry: entry[:2])
    keys.pair_by_own_names(matching, *ids)
    before, after = (
        Counter(keys.full_name(side, f) for f in side.functions)
        for side in (matching.old, matching.new)
    )
    if before == after:  # no function came or went, so no series of names has shifted
        matching.pair_unique(*ids, keys.full_name)
    for key in (outline, fingerprint):
        matching.pair_unique(*ids, key)
    matching.pair_unique(*ids, lambda side, id_: (keys.name(side, id_), fingerprint(side, id_)))
    lone_old = [id_ for id_ in ids[0] if id_ not in matching.to_new]
    lone_new = [id_ for id_ in ids[1] if id_ not in matching.to_old]
    lone_bodies = set(map(old.fingerprint, lone_old)) if lone_new else set()
    if lone_bodies and not lone_bodies.isdisjoint(map(new.fingerprint, lone_new)):
        _pair_look_alikes_in_call_order(matching, old, new)
    matching.pair_unique(*ids, keys.full_name)
    matching.pair_unique(*ids, keys.name)
    _pair_entry_points(matching, lambda entry: entry[:1])
    _pair_entry_points(matching, lambda entry: entry[1:2])


def _pair_entry_points(matching: Matching, key: Callable[[EntryPoint], Hashable]) -> None:
    keyed: dict[ModuleSide, dict[int, Hashable]] = {}
    for side in (matching.old, matching.new):
        entries = sorted(side.module.entry_points)
        keyed[side] = {e.function: key(e) for e in entries if e.function in side.functions}
    matching.pair_unique(
        keyed[matching.old], keyed[matching.new], lambda side, id_: keyed[side][id_]
    )


def _pair_look_alikes_in_call_order(matching: Matching, old: Outlines, new: Outlines) -> None:
    """Pair equal bodies by aligning them in call order, to find where one was inserted."""
    paired = common_runs(old.call_order, [matching.to_old.get(id_) for id_ in new.call_order])
    for left, right in gaps(paired, len(old.call_order), len(new.call_order)):
        old_ids = [id_ for n in left if (id_ := old.call_order[n]) not in matching.to_new]
        new_ids = [id_ for n in right if (id_ := new.call_order[n]) not in matching.to_old]
        before, after = list(map(old.fingerprint, old_ids)), list(map(new.fingerprint, new_ids))
        runs = common_runs(before, after, budget=matching.budget)
        places = index_pairs(runs)
        if len(before) == len(after):  # an edit to one of two equal bodies shifts nothing
            in_place = [(n, n) for n in range(len(before)) if before[n] == after[n]]
            places = max(in_place, places, key=len)
        for i, j in places:
            matching.pair(old_ids[i], new_ids[j])
