"""Interface changes for people: in sections by their impact, the breaking ones first."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

from spvdiff.base.text import plural
from spvdiff.results.gate import Gate
from spvdiff.results.interface import InterfaceChange, urgency

_Item = TypeVar("_Item")
_AUDIENCES = {"application": "the application", "device": "the device", "stage": "another stage"}


class ImpactSection(NamedTuple, Generic[_Item]):
    title: str
    is_breaking: bool
    items: list[_Item]


def with_ids(changes: Iterable[InterfaceChange], gate: Gate) -> tuple[InterfaceChange, ...]:
    """Add to each breaking change how to approve it, if such changes fail the run."""

    def with_hint(change: InterfaceChange) -> InterfaceChange:
        hint = "allowed" if gate.allows(change) else f"to approve: --allow {change.id}"
        is_hidden = change.is_summed_up and change.kind != "module"
        return replace(change, message=f"{change.message} [{hint}]", is_summed_up=is_hidden)

    return tuple(with_hint(c) if c.id and gate.is_about_interface else c for c in changes)


def sections(changes: Iterable[InterfaceChange], gate: Gate) -> list[ImpactSection[str]]:
    """The messages of one diff's interface changes, in sections."""
    return sections_by_impact(
        (c, f"{c.module}: {c.message}" if c.module else c.message)
        for c in with_ids(changes, gate)
        if not c.is_summed_up
    )


def sections_by_impact(
    ordered: Iterable[tuple[InterfaceChange, _Item]],
) -> list[ImpactSection[_Item]]:
    """Cuts items into sections by their changes, which must come in order of urgency."""
    by_impact = []
    for _, run in groupby(ordered, lambda both: urgency(both[0])):
        changes, items = zip(*run, strict=True)
        first = changes[0]
        is_breaking = first.impact == "breaking"
        title = plural(len(items), f"{first.impact} interface change")
        whom = f", for {_AUDIENCES[first.affects]}" if is_breaking else ""
        by_impact.append(ImpactSection(title + whom, is_breaking, list(items)))
    return by_impact
