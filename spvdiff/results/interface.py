"""What a comparison says about the interface. Strings are safe to print, as in a `Diff`."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from spvdiff.results.internal import INTERNAL

Impact = Literal["breaking", "compatible"]
Audience = Literal["application", "device", "stage"]


@dataclass(frozen=True, kw_only=True)
class InterfaceFacts:
    """One side of an interface change. What does not apply, or is not known, is None."""

    name: str | None = None
    member: str | None = None  # its path, as in `lights[].color`
    set: int | None = None
    binding: int | None = None
    location: int | None = None
    component: int | None = None
    offset: int | None = None  # in bytes, as are the next two
    size: int | None = None
    stride: int | None = None
    type: str | None = None
    value: str | None = None  # whatever else changed, such as a version or a count


@dataclass(frozen=True, kw_only=True)
class InterfaceChange:
    """A change that the application, the device or another stage can see."""

    kind: str
    message: str
    module: str | None = None
    impact: Impact = "breaking"
    affects: Audience = "application"
    old: InterfaceFacts | None = None  # None for what was added
    new: InterfaceFacts | None = None
    # An earlier message covers this change too, so reports for people leave it out.
    is_summed_up: bool = field(default=False, repr=False, metadata=INTERNAL)


def urgency(change: InterfaceChange) -> int:
    """Breaking changes come first, by whom they affect."""
    audiences = get_args(Audience)
    return audiences.index(change.affects) if change.impact == "breaking" else len(audiences)
