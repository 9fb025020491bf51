"""Comparing two types by their bytes, down through their arrays, pointers and members.

Each pair of structs is walked once, so a change to a struct that is used in many places is reported
once, and the other places refer to it.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import groupby
from typing import NamedTuple

from spvdiff.align.correspondence import MemberMaps
from spvdiff.analysis.byte_layout import Placed
from spvdiff.interface import wording
from spvdiff.interface.comparison.matrices import matrix_changes
from spvdiff.interface.comparison.pairing import moved_by_use, pair_member_items, shift
from spvdiff.interface.comparison.wrappers import Field, Flattener, fields, unwrapped
from spvdiff.interface.impact import (
    BREAKING,
    BY_USE,
    COMPATIBLE,
    FEWER_COMPONENTS,
    Assessment,
    Phrase,
)
from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.members import located_members, members
from spvdiff.interface.model.module import Item, ModuleInterface, integer
from spvdiff.interface.model.roles import Node
from spvdiff.spirv.glsl import NAME_WIDTH, brief
from spvdiff.spirv.types import ARRAYS, POINTER, STRUCT, Vector

_LAYERS = (*ARRAYS, POINTER)
_MOST_LAYERS = 8  # looked through before it is checked whether they were seen before
_LONGEST_SHIFT_LISTED = 6  # members in a row that moved equally far; more are summed up
# Types can be shared so that there are far more pairs of them than types. After this many members
# for each one declared, shapes alone are compared.
_VISITS_PER_MEMBER = 8
_SPARE_VISITS = 10_000


class Subobject(NamedTuple):
    """The old or the new type in a comparison, with the member that holds it."""

    placed: Placed
    member: Item | None  # that it is, or lies in; None for the item itself


class _Visit(NamedTuple):
    old: Subobject
    new: Subobject
    ignored: frozenset[str]
    path: str  # of a member, as in `lights[].color`; empty for the item itself

    def at(self, old: Placed, new: Placed) -> "_Visit":
        return self._replace(
            old=Subobject(old, self.old.member), new=Subobject(new, self.new.member)
        )

    def says(self, phrase: Phrase) -> "LayoutChange":
        return LayoutChange(self.path, phrase, self.old, self.new)


class LayoutChange(NamedTuple):
    path: str
    phrase: Phrase
    old: Subobject | None
    new: Subobject | None
    is_summed_up: bool = False


_Steps = Iterator["LayoutChange | _Steps"]


class LayoutComparison:
    def __init__(self, old: ModuleInterface, new: ModuleInterface, member_maps: MemberMaps) -> None:
        self._member_maps = member_maps
        self._old, self._new = old, new
        self._reported: dict[Hashable, Phrase | None] = {}  # for each pair walked, a reference
        declared = sum(len(m) for side in (old, new) for m in side.types.structs.values())
        self._visits_left = _SPARE_VISITS + _VISITS_PER_MEMBER * declared
        self._changes: list[LayoutChange] = []
        self._items: tuple[Item, Item]

    def compare(self, old: Item, new: Item) -> list[LayoutChange]:
        self._changes, self._items = [], (old, new)
        parts = Subobject(Placed(old.type), None), Subobject(Placed(new.type), None)
        stack = [self._types(_Visit(*parts, old.ignored | new.ignored, ""))]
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
        layers: list[LayoutChange] = []
        is_alike = True
        start = visit = self._unwrapped(visit)
        for _ in range(_MOST_LAYERS):
            first, second = visit.old.placed, visit.new.placed
            if old.types.opcode(first.type) not in _LAYERS:
                break
            if new.types.opcode(second.type) not in _LAYERS:
                break
            is_alike &= _layer(old, first.type) == _layer(new, second.type)
            is_pointer = new.types.opcode(second.type) == POINTER
            strides = old.traits(first.type), new.traits(second.type)
            # A pointer needs a stride only if code steps it, and some compilers always state one.
            if "ArrayStride" not in visit.ignored and (all(strides) or not is_pointer):
                layers += map(visit.says, wording.trait_changes(*strides))
            if is_pointer:
                visit = visit._replace(ignored=qualifiers.ACCESS)
            elif visit.path:
                visit = visit._replace(path=_shortened(visit.path + "[]"))
            visit = self._unwrapped(visit.at(_inside(old, first), _inside(new, second)))
        first, second = visit.old.placed, visit.new.placed
        opcodes = {old.types.opcode(first.type), new.types.opcode(second.type)}
        is_deeper = opcodes == {STRUCT} or opcodes <= {*_LAYERS}
        matrices = None if is_deeper else matrix_changes(old, new, first, second, visit.ignored)
        if not is_deeper and matrices is None:
            is_alike &= old.shapes.of(first.type) == new.shapes.of(second.type)
        if not is_alike:
            texts = (
                old.speller.spell(start.old.placed.type),
                new.speller.spell(start.new.placed.type),
            )
            assessment = FEWER_COMPONENTS if self._reads_fewer_components() else BREAKING
            yield start.says(Phrase(f"changed type{wording.from_to(*texts)}", assessment))
        yield from layers
        yield from map(visit._replace(path=start.path).says, matrices or ())
        if is_deeper:
            yield self._once(visit, opcodes == {STRUCT})

    def _reads_fewer_components(self) -> bool:
        """Whether the item is a vertex attribute, and is now the start of the vector it was."""
        old, new = self._items
        if (new.kind, new.affects) != ("input", "application"):
            return False
        before, after = self._old.types[old.type], self._new.types[new.type]
        element, size = after if isinstance(after, Vector) else (new.type, 1)
        return (
            isinstance(before, Vector)
            and size < before.size
            and self._old.shapes.of(before.element) == self._new.shapes.of(element)
        )

    def _unwrapped(self, visit: _Visit) -> _Visit:
        """Take off the wrapper structs, if only one side is a struct."""
        first, second = visit.old.placed, visit.new.placed
        if (self._old.types.opcode(first.type) == STRUCT) == (
            self._new.types.opcode(second.type) == STRUCT
        ):
            return visit
        first = unwrapped(self._old, first, visit.ignored)
        second = unwrapped(self._new, second, visit.ignored)
        return visit.at(first, second)

    def _once(self, visit: _Visit, structs: bool) -> _Steps:
        old, new = visit.old.placed.type, visit.new.placed.type
        key = old, new, visit.ignored, () if visit.path else self._first_locations(visit)
        if key in self._reported:
            if reference := self._reported[key]:
                yield visit.says(reference)
            return
        if self._visits_left < 0:
            if self._old.shapes.of(old) != self._new.shapes.of(new):
                yield visit.says(Phrase("changed layout", BREAKING))
            return
        self._visits_left -= 1 + len(self._old.types.members(old) + self._new.types.members(new))
        self._reported[key] = None
        count = len(self._changes)
        yield self._members(visit) if structs else self._types(visit)
        if inside := self._changes[count:]:
            item = self._items[1]
            where = wording.title(item) if item.name else wording.subject(item)
            where = f"member {visit.path} of {where}" if visit.path else where
            assessment = Assessment(any(change.phrase.assessment.is_breaking for change in inside))
            self._reported[key] = Phrase(f"changed in the same way as {where}", assessment)

    def _first_locations(self, visit: _Visit) -> tuple[int, ...]:
        """Where two blocks of inputs or outputs start, if any member states a location."""
        inside = members(self._old, visit.old.placed.type, visit.ignored)[:1]
        inside += members(self._new, visit.new.placed.type, visit.ignored)[:1]
        if not any("Location" in member.place for member in inside):
            return ()
        return tuple(integer(item.place.get("Location")) or 0 for item in self._items)

    def _fields(self, visit: _Visit) -> tuple[list[Field], list[Field]]:
        old, new, ignored = visit.old.placed.type, visit.new.placed.type, visit.ignored
        if not visit.path and (first := self._first_locations(visit)):
            before = located_members(self._old, old, ignored, first[0])
            after = located_members(self._new, new, ignored, first[1])
        else:
            before, after = members(self._old, old, ignored), members(self._new, new, ignored)
        return fields(old, before), fields(new, after)

    def _members(self, visit: _Visit) -> _Steps:
        old, new = self._old, self._new
        structs = visit.old.placed.type, visit.new.placed.type
        stated = self._fields(visit)
        flattener = Flattener(old, new, visit.ignored)
        flat = flattener.flatten(*stated)
        before, after = map(dict, flat)
        traits = old.traits(structs[0]), new.traits(structs[1])
        yield from map(visit.says, wording.trait_changes(*traits))
        nested = {m for m in before if old.types.members(old.types.peel(m.type, _LAYERS)[1])}
        nested |= {m for m in after if new.types.members(new.types.peel(m.type, _LAYERS)[1])}
        is_mapped = structs[0] == structs[1] and flat == stated
        known = self._member_maps.get(structs[0]) if is_mapped else None
        moved = moved_by_use(old, new, _nodes(before), _nodes(after))
        pairs = pair_member_items(list(before), list(after), nested, known, moved)
        keys = {m: flattener.content_key(old, Field(m, before[m])) for m in pairs.old}
        keys |= {m: flattener.content_key(new, Field(m, after[m])) for m in pairs.new}
        pairs.by(lambda member: bool(member.place) and keys[member])
        pairs.by(lambda member: len(before) == len(after) == 1 and (member.address,))
        # Another stage must declare the same members, but memory may hold more than is read.
        is_memory = self._items[1].kind in qualifiers.IN_MEMORY
        for member in pairs.old:
            text = f"removed{wording.particulars(old, member)}"
            phrase = Phrase(text, COMPATIBLE if is_memory else BREAKING)
            yield LayoutChange(
                _path(visit, member), phrase, Subobject(before[member], member), None
            )
        by_use = {member for _, member in moved}
        moves, summed_up = _moves(list(after), pairs.old_of)
        for member, placed in after.items():
            if not (was := pairs.old_of.get(member)):
                phrase = Phrase(f"added{wording.particulars(new, member)}", BREAKING)
                yield LayoutChange(_path(visit, member), phrase, None, Subobject(placed, member))
                continue
            path = _path(visit, was if was.name and not member.name else member)
            parts = Subobject(before[was], was), Subobject(placed, member)
            if moves[member]:
                assessment = BY_USE if member in by_use else BREAKING
                phrase = Phrase(
                    moves[member], assessment, move=(_whereabouts(was), _whereabouts(member))
                )
                yield LayoutChange(path, phrase, *parts, member in summed_up)
            elif (
                len(after) == 1 and new.types.members(member.type) and not (member.name or was.name)
            ):
                path = visit.path  # a wrapper's only member needs no number
            yield self._member(was, member, _Visit(*parts, visit.ignored, path))

    def _member(self, old: Item, new: Item, visit: _Visit) -> _Steps:
        yield self._types(visit)
        traits = (
            {name: value for name, value in item.traits.items() if name not in qualifiers.STRIDES}
            for item in (old, new)
        )
        yield from map(visit.says, wording.trait_changes(*traits))


def _nodes(members_: dict[Item, Placed]) -> dict[Item, list[Node]]:
    """The members that code can be seen to use. Parts of one array or matrix are used as one."""
    counts = Counter(placed.member for placed in members_.values())
    return {m: [p.member] for m, p in members_.items() if p.member and counts[p.member] == 1}


def _moves(after: list[Item], old_of: dict[Item, Item]) -> tuple[dict[Item, str], set[Item]]:
    """Describe each member's move. Also gives the members that an earlier message covers."""
    moves: dict[Item, str] = {}
    summed_up: set[Item] = set()
    for moved, group in groupby(after, lambda m: shift(old_of[m], m) if m in old_of else 0):
        run = [member for member in group if member in old_of]
        moves |= {member: _move(old_of[member], member) for member in run}
        if moved and len(run) > _LONGEST_SHIFT_LISTED and all(len(m.place) == 1 for m in run):
            summed_up.update(run[1:])
            moves[run[0]] += f", and the next {len(run) - 1:,} are also {wording.distance(moved)}"
    return moves, summed_up


def _move(old: Item, new: Item) -> str:
    """Describe how a member moved.

    Members without offsets or locations, as in a payload, are matched in their order.
    """
    if old.place or new.place or old.id == new.id:
        return wording.move(old.place, new.place)
    return f"moved from position {old.id} to {new.id}"


def _whereabouts(member: Item) -> Hashable:
    """A key for a member's place, which means the same in every module."""
    return tuple((name, trait.value) for name, trait in member.place.items()) or member.id


def _layer(side: ModuleInterface, type_: int) -> Hashable:
    """A key for an array's length or a pointer's storage class, without its element type."""
    layer = side.module.declarations[type_]
    return layer.form.key, *map(side.shapes.of, layer.ids[1:])


def _inside(side: ModuleInterface, layer: Placed) -> Placed:
    return layer._replace(type=next(iter(side.module.declarations[layer.type].ids), 0))


def _path(visit: _Visit, member: Item) -> str:
    name = brief(member.name) or str(member.id)
    return _shortened(f"{visit.path}.{name}") if visit.path else name


def _shortened(path: str) -> str:
    half = NAME_WIDTH // 2
    return path if len(path) <= NAME_WIDTH + 3 else f"{path[:half]}...{path[-half:]}"
