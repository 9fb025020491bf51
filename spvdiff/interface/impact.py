"""Whether a change can break a program that worked with the old module, and what must be done.

What is not known to be compatible is breaking.
"""

from collections.abc import Hashable
from typing import NamedTuple

from spvdiff.interface.model import qualifiers
from spvdiff.interface.model.module import Item, ItemTrait, integer
from spvdiff.interface.model.qualifiers import DescriptorType
from spvdiff.results.interface import Audience, InterfaceChange, InterfaceFacts


class Assessment(NamedTuple):
    """Whether a change is breaking."""

    is_breaking: bool
    consequence: str = ""  # where it is not obvious


class Phrase(NamedTuple):
    """What is said of one change, without its subject."""

    text: str
    assessment: Assessment
    values: tuple[str | None, str | None] = (None, None)  # old and new, if no other fact has them
    trait: str = ""  # the name of the one that changed
    move: Hashable = None  # of a member: from where to where


BREAKING, COMPATIBLE = Assessment(True), Assessment(False)
UNUSED = Assessment(False, "it is not used")
FEWER_COMPONENTS = Assessment(False, "the same attribute serves")
BY_USE = Assessment(True, "it has no name, so this goes by how the code uses it")
UNSUPPORTED = Assessment(True, "the device must support it")

_TO_PROVIDE = {
    "descriptor": "it must now be bound",
    "push-constant": "it must now be pushed",
    "shader-record": "the shader binding table must now hold it",
}


def of_addition(item: Item) -> Assessment:
    is_to_stage = item.affects == "stage"
    if item.kind == "input":
        return Assessment(
            True, "the stage before must write it" if is_to_stage else "it must be supplied"
        )
    if item.is_captured:
        return Assessment(True, "transform feedback captures it")
    if item.kind == "output":
        is_free = is_to_stage or "BuiltIn" in item.place
        return COMPATIBLE if is_free else Assessment(True, "it needs an attachment")
    if item.kind == "specialization-constant" or item.is_export:
        return COMPATIBLE
    if not item.place.keys().isdisjoint(qualifiers.HEAP_PLACES):
        return Assessment(True, "the heap must now hold it")
    return Assessment(True, _TO_PROVIDE.get(item.kind, ""))


def of_removal(item: Item) -> Assessment:
    if item.kind == "output" and item.affects == "stage":
        return Assessment(True, "the next stage may read it")
    is_needed = item.kind in ("output", "kernel-parameter") or item.must_stay
    return Assessment(is_needed or item.is_export)


def of_new_noun(old: Item, new: Item) -> Assessment:
    """Judge a change in an item's kind, such as the type of a descriptor.

    A combined descriptor also serves an image or a sampler alone.
    """
    is_half = old.noun == DescriptorType.COMBINED_IMAGE_SAMPLER and new.noun in qualifiers.HALVES
    return Assessment(False, "the same descriptor serves") if is_half else BREAKING


def of_trait(name: str, old: ItemTrait | None, new: ItemTrait | None) -> Assessment:
    if name in qualifiers.INTERPOLATION:
        return COMPATIBLE  # stages need not agree on it
    if name in qualifiers.ACCESS or name in ("Invariant", qualifiers.PASSED):
        return Assessment(new is None)
    if name == qualifiers.COMPARISON:
        return Assessment(True, f"the sampler must {'now' if new else 'no longer'} compare")
    if name == "count":
        return of_growth(integer(old), integer(new))
    if name == qualifiers.WRITTEN:
        is_fewer = (integer(new) or 0) < (integer(old) or 0)
        return Assessment(True, "the next stage may read the others" if is_fewer else "")
    if name == "default":
        return Assessment(True, "that matters unless the application sets it")
    return BREAKING


def of_growth(old: int | None, new: int | None) -> Assessment:
    return Assessment(old is None or new is None or new > old)


def change(
    kind: str,
    text: str,
    assessment: Assessment,
    old: InterfaceFacts | None,
    new: InterfaceFacts | None,
    affects: Audience = "application",
) -> InterfaceChange:
    return InterfaceChange(
        kind=kind,
        message=f"{text}; {assessment.consequence}" if assessment.consequence else text,
        impact="breaking" if assessment.is_breaking else "compatible",
        affects=affects,
        old=old,
        new=new,
    )
