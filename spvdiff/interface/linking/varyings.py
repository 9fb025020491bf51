"""What each stage of a file reads from the one before and writes for the next, old and new.

These records are small and hold no module, so that those of a whole folder can be linked.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from spvdiff.align.by_key import bucket
from spvdiff.align.by_name import pair_entry_points
from spvdiff.compare.documents import DocumentDiff
from spvdiff.interface.comparison.entry_points import title
from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.module import Item, ModuleInterface, integer
from spvdiff.interface.model.stages import StageInterfaces
from spvdiff.results.interface import Crossing, InterfaceChange, Place, StageKey
from spvdiff.spirv.module import Document, EntryPoint, Module
from spvdiff.spirv.types import Scalar

_MOST_DISTANCES = 64


class VaryingSlot(NamedTuple):
    """One component of a varying, with all that two stages must agree on."""

    place: Place
    type: Scalar | None  # None for a built-in
    rates: frozenset[str]


class Varying(NamedTuple):
    place: Place
    slots: frozenset[VaryingSlot]
    was: Place | None  # of a new one: its old place, unless it was added
    moves: frozenset[Hashable]  # of its members


class Varyings(NamedTuple):
    """The inputs or the outputs of a stage."""

    old: tuple[Varying, ...]
    new: tuple[Varying, ...]


class Stage(NamedTuple):
    path: str  # of its file
    module: str | None  # as in an `InterfaceChange`
    key: StageKey
    title: str
    inputs: Varyings
    outputs: Varyings


def stages_in(path: str, diff: DocumentDiff, changes: Sequence[InterfaceChange]) -> list[Stage]:
    """The graphics stages of a changed file."""
    by_module = bucket((change.module, change) for change in changes)
    return [
        stage
        for _, _, label, _, modules in diff.parts
        for stage in _stages(path, label, modules.old, modules.new, by_module.get(label, ()))
    ]


def unchanged_stages(path: str, document: Document) -> list[Stage]:
    modules = (part.module for part in document.parts)
    return [stage for module in modules for stage in _stages(path, None, module, module, ())]


def _stages(
    path: str, label: str | None, old: Module, new: Module, changes: Iterable[InterfaceChange]
) -> Iterator[Stage]:
    """The graphics stages of the new module. The changes say which varying is which."""
    crossings = bucket(
        ((key, change.kind), change.crossing)
        for change in changes
        if change.crossing
        for key in change.crossing.stages
    )
    before = StageInterfaces(ModuleInterface(old, {}))
    after = before if new is old else StageInterfaces(ModuleInterface(new, {}))
    old_of = pair_entry_points(old, new).old_of
    for entry in dict.fromkeys(new.entry_points):
        if entry.model in qualifiers.GRAPHICS:
            key = entry.model, entry.name
            inputs, outputs = (
                Varyings(
                    _varyings(before, old_of.get(entry), kind, ()),
                    _varyings(after, entry, kind, crossings.get((key, kind), ())),
                )
                for kind in ("input", "output")
            )
            yield Stage(path, label, key, title(entry), inputs, outputs)


def _varyings(
    stages: StageInterfaces, entry: EntryPoint | None, kind: str, crossings: Sequence[Crossing]
) -> tuple[Varying, ...]:
    if not entry:
        return ()
    by_place = bucket((crossing.new, crossing) for crossing in crossings)
    varyings = []
    for item in stages.of(entry):
        if item.kind == kind and (place := item.varying_place):
            own = by_place.get(place, [])
            slots = frozenset(_slots(stages.side, item, place))
            moves = frozenset(crossing.move for crossing in own if crossing.move)
            varyings.append(Varying(place, slots, own[0].old if own else place, moves))
    return tuple(varyings)


def _slots(side: ModuleInterface, item: Item, place: Place) -> list[VaryingSlot]:
    """The slots that a varying takes.

    A built-in has its name for a location, and a slot for each distance.
    """
    rates = qualifiers.RATES.intersection(item.traits)
    if "BuiltIn" not in item.place:
        return [VaryingSlot((c.location, c.number), c.type, rates) for c in side.components(item)]
    count = integer(item.traits.get("count") or item.traits.get(qualifiers.WRITTEN)) or 1
    return [VaryingSlot((place[0], n), None, rates) for n in range(min(count, _MOST_DISTANCES))]
