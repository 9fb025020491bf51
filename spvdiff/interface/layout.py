"""Comparing two types, down through their arrays, pointers and members.

Each pair of structs is walked once, so a change to a struct that is used in many places is reported
once, and the other places refer to it.
"""

from collections.abc import Hashable, Iterator
from itertools import groupby
from typing import NamedTuple

from spvdiff.align.correspondence import MemberMaps
from spvdiff.interface import qualifiers, wording
from spvdiff.interface.members import located_members, members, unwrap
from spvdiff.interface.module import Item, ModuleInterface
from spvdiff.interface.pairing import pair_member_items, shift
from spvdiff.spirv.glsl import NAME_WIDTH, brief
from spvdiff.spirv.instruction import Instruction
from spvdiff.spirv.types import ARRAYS, POINTER, STRUCT

_LAYERS = (*ARRAYS, POINTER)
_LONGEST_SHIFT_LISTED = 6  # members in a row that moved equally far; more are summed up
_MOST_WRAPPERS = 4
# Types can be shared so that there are far more pairs of them than types. After this many members
# for each one declared, shapes alone are compared.
_VISITS_PER_MEMBER = 8
_SPARE_VISITS = 10_000


class _Visit(NamedTuple):
    old: int
    new: int
    ignored: frozenset[str]
    path: str  # of a member, as in `lights[].color`; empty for the item itself


class LayoutChange(NamedTuple):
    path: str
    phrase: str


_Steps = Iterator["LayoutChange | _Steps"]


class LayoutComparison:
    def __init__(self, old: ModuleInterface, new: ModuleInterface, member_maps: MemberMaps) -> None:
        self._member_maps = member_maps
        self._old, self._new = old, new
        self._reported: dict[
            Hashable, str
        ] = {}  # for each pair walked, where its changes were reported
        declared = sum(len(m) for side in (old, new) for m in side.types.structs.values())
        self._visits_left = _SPARE_VISITS + _VISITS_PER_MEMBER * declared
        self._changes: list[LayoutChange] = []
        self._items: tuple[Item, Item]

    def compare(self, old: Item, new: Item) -> list[LayoutChange]:
        self._changes, self._items = [], (old, new)
        stack = [self._types(_Visit(old.type, new.type, old.ignored | new.ignored, ""))]
        while stack:
            step = next(stack[-1], None)
            if step is None:
                stack.pop()
            elif isinstance(step, LayoutChange):
                self._changes.append(step)
            else:
                stack.append(step)
        return self._changes

    def _types(self, visit: _Visit) -> _Steps:
        old, new = self._old, self._new
        if old.types.opcode(visit.old) == STRUCT or new.types.opcode(visit.new) == STRUCT:
            visit = self._unwrapped(visit)
        (outer, before), (layers, after) = (
            old.types.peel(visit.old, _LAYERS),
            new.types.peel(visit.new, _LAYERS),
        )
        structs = old.types.opcode(before) == new.types.opcode(after) == STRUCT
        deeper = structs or (
            old.types.opcode(before) in _LAYERS and new.types.opcode(after) in _LAYERS
        )
        alike = deeper or old.shapes.of(before) == new.shapes.of(after)
        if not alike or [_layer(old, i) for i in outer] != [_layer(new, i) for i in layers]:
            texts = old.speller.spell(visit.old), new.speller.spell(visit.new)
            yield LayoutChange(visit.path, f"changed type{wording.from_to(*texts)}")
        path, ignored = visit.path, visit.ignored
        for first, second in zip(outer, layers, strict=True) if len(outer) == len(layers) else ():
            strides = old.traits(first.result), new.traits(second.result)
            if "ArrayStride" not in ignored:
                yield from (
                    LayoutChange(path, phrase) for phrase in wording.trait_changes(*strides)
                )
            if second.form.name == POINTER:
                ignored = frozenset()
            elif path:
                path = _shortened(path + "[]")
        if deeper:
            yield self._once(_Visit(before, after, ignored, path), structs)

    def _unwrapped(self, visit: _Visit) -> _Visit:
        """Without the structs that are all that tells two types apart."""
        chains = [visit.old], [visit.new]
        for side, chain in zip((self._old, self._new), chains, strict=True):
            while len(chain) <= _MOST_WRAPPERS and (
                inner := unwrap(side, chain[-1], visit.ignored)
            ):
                chain.append(inner)
        if len(chains[0]) == len(chains[1]):
            return visit
        old, new = chains[0][-1], chains[1][-1]
        side, bare = (self._old, old) if len(chains[0]) < len(chains[1]) else (self._new, new)
        # A struct that holds another may be the wrapper itself, with more members.
        is_flat = not any(map(side.types.members, side.types.members(bare)))
        are_contents = is_flat and self._old.types.members(old) and self._new.types.members(new)
        if are_contents or self._old.shapes.of(old) == self._new.shapes.of(new):
            return visit._replace(old=old, new=new)
        return visit

    def _once(self, visit: _Visit, structs: bool) -> _Steps:
        key = visit[:3], () if visit.path else self._first_locations(visit)
        if key in self._reported:
            if self._reported[key]:
                yield LayoutChange(visit.path, f"changed in the same way as {self._reported[key]}")
            return
        if self._visits_left < 0:
            if self._old.shapes.of(visit.old) != self._new.shapes.of(visit.new):
                yield LayoutChange(visit.path, "changed layout")
            return
        self._visits_left -= 1 + len(
            self._old.types.members(visit.old) + self._new.types.members(visit.new)
        )
        self._reported[key] = ""
        count = len(self._changes)
        yield self._members(visit) if structs else self._types(visit)
        if len(self._changes) > count:
            item = self._items[1]
            where = wording.title(item) if item.name else wording.subject(item)
            self._reported[key] = f"member {visit.path} of {where}" if visit.path else where

    def _first_locations(self, visit: _Visit) -> tuple[int, ...]:
        """Where two blocks of inputs or outputs start, if any member states a location."""
        inside = members(self._old, visit.old, visit.ignored)[:1]
        inside += members(self._new, visit.new, visit.ignored)[:1]
        if not any("Location" in member.place for member in inside):
            return ()
        stated = [item.place.get("Location") for item in self._items]
        return tuple(int(at.text) if at and at.text.isdecimal() else 0 for at in stated)

    def _members(self, visit: _Visit) -> _Steps:
        old, new = self._old, self._new
        if not visit.path and (first := self._first_locations(visit)):
            before = located_members(old, visit.old, visit.ignored, first[0])
            after = located_members(new, visit.new, visit.ignored, first[1])
        else:
            before = members(old, visit.old, visit.ignored)
            after = members(new, visit.new, visit.ignored)
        traits = old.traits(visit.old), new.traits(visit.new)
        yield from (LayoutChange(visit.path, phrase) for phrase in wording.trait_changes(*traits))
        structs = {m for m in before if old.types.members(old.types.peel(m.type, _LAYERS)[1])}
        structs |= {m for m in after if new.types.members(new.types.peel(m.type, _LAYERS)[1])}
        known = self._member_maps.get(visit.old) if visit.old == visit.new else None
        pairs = pair_member_items(before, after, structs, known)
        for member in pairs.old:
            yield LayoutChange(_path(visit, member), f"removed{wording.particulars(old, member)}")
        moves = _moves(after, pairs.old_of)
        for member in after:
            if not (was := pairs.old_of.get(member)):
                yield LayoutChange(_path(visit, member), f"added{wording.particulars(new, member)}")
                continue
            path = _path(visit, was if was.name and not member.name else member)
            if moves.get(member):
                yield LayoutChange(path, moves[member])
            elif (
                len(after) == 1 and new.types.members(member.type) and not (member.name or was.name)
            ):
                path = visit.path  # a wrapper's only member needs no number
            yield self._member(was, member, _Visit(was.type, member.type, visit.ignored, path))

    def _member(self, old: Item, new: Item, visit: _Visit) -> _Steps:
        yield self._types(visit)
        before, after = old.traits, new.traits
        if ("MatrixStride" in before) != ("MatrixStride" in after) and old.shape != new.shape:
            # One of them is no matrix, which its type has just said.
            before, after = (
                {k: v for k, v in traits.items() if k not in qualifiers.MATRIX_LAYOUT}
                for traits in (before, after)
            )
        yield from (
            LayoutChange(visit.path, phrase) for phrase in wording.trait_changes(before, after)
        )


def _moves(after: list[Item], old_of: dict[Item, Item]) -> dict[Item, str]:
    """What to say of each member's place. Of many that moved together, the first speaks for all."""
    moves: dict[Item, str] = {}
    for moved, group in groupby(after, lambda m: shift(old_of[m], m) if m in old_of else 0):
        run = [member for member in group if member in old_of]
        moves |= {member: wording.move(old_of[member].place, member.place) for member in run}
        if moved and len(run) > _LONGEST_SHIFT_LISTED and all(len(m.place) == 1 for m in run):
            moves |= dict.fromkeys(run[1:], "")
            moves[run[0]] += f", and the next {len(run) - 1:,} are also {wording.distance(moved)}"
    return moves


def _layer(side: ModuleInterface, layer: Instruction) -> Hashable:
    """An array's length or a pointer's storage class."""
    return layer.form.key, *map(side.shapes.of, layer.ids[1:])


def _path(visit: _Visit, member: Item) -> str:
    name = brief(member.name) or str(member.id)
    return _shortened(f"{visit.path}.{name}") if visit.path else name


def _shortened(path: str) -> str:
    half = NAME_WIDTH // 2
    return path if len(path) <= NAME_WIDTH + 3 else f"{path[:half]}...{path[-half:]}"
