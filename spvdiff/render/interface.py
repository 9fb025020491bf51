"""Interface changes for people: in sections by their impact, the breaking ones first."""

from collections.abc import Iterable
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

from spvdiff.base.text import plural
from spvdiff.results.interface import InterfaceChange, urgency

_Item = TypeVar("_Item")
_AUDIENCES = {"application": "the application", "device": "the device", "stage": "another stage"}


class ImpactSection(NamedTuple, Generic[_Item]):
    title: str
    is_breaking: bool
    items: list[_Item]


def sections(changes: Iterable[InterfaceChange]) -> list[ImpactSection[str]]:
    """The messages of one diff's interface changes, in sections."""
    return sections_by_impact(
        (c, f"{c.module}: {c.message}" if c.module else c.message)
        for c in changes
        if not c.is_summed_up
    )


def sections_by_impact(
    ordered: Iterable[tuple[InterfaceChange, _Item]],
) -> list[ImpactSection[_Item]]:
    found = []
    for _, run in groupby(ordered, lambda both: urgency(both[0])):
        changes, items = zip(*run, strict=True)
        first = changes[0]
        is_breaking = first.impact == "breaking"
        title = plural(len(items), f"{first.impact} interface change")
        whom = f", for {_AUDIENCES[first.affects]}" if is_breaking else ""
        found.append(ImpactSection(title + whom, is_breaking, list(items)))
    return found
