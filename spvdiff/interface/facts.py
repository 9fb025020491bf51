"""Describing each side of a change as fields, so that no program has to parse its message."""

from dataclasses import replace

from spvdiff.analysis.byte_layout import Placed
from spvdiff.base.text import one_line
from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.module import Item, ModuleInterface, integer
from spvdiff.results.interface import InterfaceFacts

_OTHER_PLACES = ("SpecId", "position", *qualifiers.HEAP_PLACES)  # which have no field of their own


def named(name: str | None, value: str | None = None) -> InterfaceFacts:
    return InterfaceFacts(name=_safe(name), value=_safe(value))


def of_item(side: ModuleInterface, item: Item) -> InterfaceFacts:
    identity = (item.place[name].text for name in qualifiers.IDENTITIES if name in item.place)
    is_in_memory = item.kind in qualifiers.IN_MEMORY
    return InterfaceFacts(
        name=_safe(next(identity, item.name)),
        set=integer(item.place.get("DescriptorSet")),
        binding=integer(item.place.get("Binding")),
        location=integer(item.place.get("Location")),
        component=integer(item.place.get("Component")),
        offset=integer(item.place.get("Offset")),
        size=side.sizes.of(Placed(item.type)) if is_in_memory else None,
        type=_safe(side.speller.spell(item.type)) if item.type else None,
        value=next((item.place[p].text for p in _OTHER_PLACES if p in item.place), None),
    )


def of_part(
    side: ModuleInterface, whole: InterfaceFacts, path: str, member: Item | None, placed: Placed
) -> InterfaceFacts:
    """The facts about a member, or about an array or matrix that lies in one."""
    place = member.place if member else {}
    location = integer(place.get("Location"))
    offset = integer(place.get("Offset")) if member else whole.offset
    return replace(
        whole,
        member=_safe(path),
        location=whole.location if location is None else location,
        component=integer(place.get("Component")) or whole.component,
        offset=offset,
        size=None if offset is None and whole.size is None else side.sizes.of(placed),
        stride=side.sizes.stride(placed),
        type=_safe(side.speller.spell(placed.type)),
    )


def with_value(facts: InterfaceFacts | None, value: str | None) -> InterfaceFacts | None:
    return replace(facts, value=_safe(value)) if facts and value is not None else facts


def _safe(text: str | None) -> str | None:
    return one_line(text) if text else None
