"""Comparing the results of two runs. A difference counts only if neither side is in doubt."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from spvdiff.prove.bindings import OUTPUTS
from spvdiff.prove.floats import INF, Floats
from spvdiff.prove.inputs import Resource
from spvdiff.prove.layouts import Scalar
from spvdiff.prove.memory import Cell, Memory, Pointer
from spvdiff.prove.operations import reinterpret
from spvdiff.prove.stage_effects import END_OF_PRIMITIVE
from spvdiff.prove.state import Event, Execution
from spvdiff.prove.type_layouts import VERTEX_STRIDE
from spvdiff.prove.values import ROUNDED, UNDEFINED, Doubt, Float, Unknown, Value

OPEN = (Doubt.UNDEFINED, Doubt.UNDEFINED_BEHAVIOUR)
# Outputs that have a meaning even if they are not written.
_WITH_DEFAULTS = {
    "PointSize",
    "FragDepth",
    "SampleMask",
    "Layer",
    "ViewportIndex",
    "FragStencilRefEXT",
}
_WITH_DEFAULTS |= {"ClipDistance", "CullDistance", "PrimitiveShadingRateKHR", "CullPrimitiveEXT"}
_MARGIN = 2  # times the errors of two floats, that they must be apart


class Place(NamedTuple):
    """Where a result is: in a memory, in an event, or neither."""

    resource: Resource = ()
    key: Hashable = None  # an offset, or a name
    event: str = ""


class Disagreement(NamedTuple):
    place: Place
    old: str
    new: str
    is_undefined: bool = False  # NEW leaves it open, so any value that it may take must be tried


def disagree(old: Value, new: Value, scalar: Scalar) -> bool | Unknown:
    """Whether two scalars differ, or the doubt that keeps one from saying so."""
    for value in (old, new):
        if type(value) is Unknown:
            return value
    if type(old) is Pointer:
        return bool(old.offset != new.offset)
    if type(old) is not Float or not isinstance(scalar, Floats):
        return bool(old != new)
    if old.value == new.value or (old.value != old.value and new.value != new.value):
        return False
    error = _MARGIN * (old.error + new.error) + scalar.least_normal
    return ROUNDED if error == INF or abs(old.value - new.value) <= error else True


class Comparison:
    def __init__(self, old: Execution, new: Execution) -> None:
        self._places = old.program.common.places
        self.doubts: list[Unknown] = []  # about results that could not be compared
        self.disagreements = list(self._compare(old, new))

    def _compare(self, old: Execution, new: Execution) -> Iterator[Disagreement]:
        if old.is_discarded != new.is_discarded:
            was, now = ("discarded" if side.is_discarded else "kept" for side in (old, new))
            yield Disagreement(Place(key="the fragment"), was, now)
        has_outputs = not (
            old.is_discarded or new.is_discarded or old.program.entry.model == "Geometry"
        )
        for resource in old.memories | new.memories:
            if resource != OUTPUTS or has_outputs:
                yield from self._memories(resource, old, new)
        for index in sorted(old.events | new.events):
            yield from self._events(
                *(_normalised(side.events.get(index, [])) for side in (old, new))
            )

    def _memories(
        self, resource: Resource, old: Execution, new: Execution
    ) -> Iterator[Disagreement]:
        """Compare what both runs left in a resource.

        A module that has no variable for a resource leaves it as it was.
        """
        source = (old.memories | new.memories)[resource].source
        before, after = (side.memories.get(resource) or Memory(source) for side in (old, new))
        places = {
            (offset, cell[0].size): cell[0]
            for side in (after, before)
            for offset, cell in side.cells.items()
        }
        for (offset, _), scalar in sorted(places.items()):
            if offset not in after.cells and self._has_default(resource, offset):
                continue
            cells = [(scalar, side.read(offset, scalar)) for side in (before, after)]
            yield from self._cells(Place(resource, offset), *cells)

    def _events(self, old: list[Event], new: list[Event]) -> Iterator[Disagreement]:
        for n in range(max(len(old), len(new))):
            was, now = (
                events[n] if n < len(events) else Event("nothing", {}) for events in (old, new)
            )
            if was.title != now.title:
                yield Disagreement(Place(key=f"effect {n + 1}"), was.title, now.title)
                return
            for key, cell in was.cells.items():
                if key not in now.cells and self._has_default(was.resource, key):
                    continue
                place = Place(was.resource, key, f"effect {n + 1} ({was.title})")
                yield from self._cells(place, cell, now.cells.get(key, (cell[0], UNDEFINED)))

    def _has_default(self, resource: Resource, key: Hashable) -> bool:
        """Whether it is an output that NEW need not write. If so, that is noted as a doubt."""
        if resource != OUTPUTS or not isinstance(key, int):
            return False
        name = self._places.find(key % VERTEX_STRIDE)[0]
        if name in _WITH_DEFAULTS:
            self.doubts.append(Unknown(Doubt.NOT_MODELLED, f"the default of {name}"))
        return name in _WITH_DEFAULTS

    def _cells(self, place: Place, old: Cell, new: Cell) -> Iterator[Disagreement]:
        scalar, was = old
        if type(was) is Unknown and was.doubt in OPEN:
            return  # anything will do
        if new[0].size != scalar.size and type(new[1]) is not Unknown:
            self.doubts.append(Unknown(Doubt.NOT_MODELLED, "a result that changed its width"))
            return
        now = reinterpret(new[1], new[0], scalar)
        found = disagree(was, now, scalar)
        is_firm = type(was) is not Unknown and getattr(was, "error", 0) < INF
        if isinstance(found, Unknown) and found.doubt in OPEN and is_firm:
            yield Disagreement(place, scalar.spell(was), "undefined", is_undefined=True)
        elif isinstance(found, Unknown):
            self.doubts.append(found)
        elif found:
            yield Disagreement(place, scalar.spell(was), scalar.spell(now))


def _normalised(events: list[Event]) -> list[Event]:
    """The events without a primitive's end that is empty, or that the shader's end implies."""
    titles = [END_OF_PRIMITIVE, *(event.title for event in events)]
    kept = [
        e
        for e, before in zip(events, titles, strict=False)
        if not e.title == before == END_OF_PRIMITIVE
    ]
    return kept[:-1] if kept and kept[-1].title == END_OF_PRIMITIVE else kept
