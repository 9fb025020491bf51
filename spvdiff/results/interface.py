"""What a comparison says about the interface. Strings are safe to print, as in a `Diff`."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, get_args

from spvdiff.results import ID_DIGITS, INTERNAL

Impact = Literal["breaking", "compatible"]
Audience = Literal["application", "device", "stage"]
Place = tuple[int | str, int]  # a location or the name of a built-in, and a component
StageKey = tuple[str, str]  # an entry point's execution model and name


class Crossing(NamedTuple):
    """Which input or output between two stages a change is about. Not public."""

    old: Place | None
    new: Place | None
    move: Hashable  # from where to where a member of it moved, if that is the change
    is_open: bool  # it is breaking, unless the stages on the other side fit
    statement: str  # its message, without the consequence at the end
    stages: tuple[StageKey, ...] = ()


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
    id: str | None = None  # of a breaking change: what `--allow` takes
    message: str
    module: str | None = None
    impact: Impact = "breaking"
    affects: Audience = "application"
    old: InterfaceFacts | None = None  # None for what was added
    new: InterfaceFacts | None = None
    # An earlier message or the verdict covers this change, so reports for people leave it out.
    is_summed_up: bool = field(default=False, repr=False, metadata=INTERNAL)
    crossing: Crossing | None = field(default=None, repr=False, metadata=INTERNAL)
    # What an earlier release said instead, if anything. `--allow` takes the id of that too.
    released_message: str = field(default="", repr=False, metadata=INTERNAL)


def urgency(change: InterfaceChange) -> int:
    """A sort key that puts breaking changes first, ordered by whom they affect."""
    audiences = get_args(Audience)
    return audiences.index(change.affects) if change.impact == "breaking" else len(audiences)


def finished(changes: Iterable[InterfaceChange]) -> tuple[InterfaceChange, ...]:
    """The changes in order of urgency, with an id for each breaking one.

    An id depends only on what the change says. One that is summed up shares the id before it, since
    people are not shown it.
    """
    ordered: list[InterfaceChange] = []
    for change in sorted(changes, key=urgency):
        if change.impact != "breaking":
            ordered.append(replace(change, id=None))
        elif change.is_summed_up and ordered:
            last = ordered[-1]
            ordered.append(replace(change, id=last.id, released_message=last.released_message))
        else:
            ordered.append(replace(change, id=_id_of(change, change.message)))
    return tuple(ordered)


def released_id(change: InterfaceChange) -> str | None:
    """The id that an earlier release gave a change that it worded otherwise."""
    return _id_of(change, change.released_message) if change.released_message else None


def _id_of(change: InterfaceChange, message: str) -> str:
    from hashlib import blake2b  # loads OpenSSL, which costs a small diff a seventh of its memory

    said = "\0".join((change.kind, change.module or "", message))
    return blake2b(said.encode(), digest_size=ID_DIGITS // 2).hexdigest()


def file_removed(path: str) -> tuple[InterfaceChange, ...]:
    """The interface change for a file that only the old tree has.

    People are not shown it, since the verdict `removed` says as much.
    """
    removal = InterfaceChange(
        kind="module", message=f"file {path} removed", old=InterfaceFacts(), is_summed_up=True
    )
    return finished([removal])


def depends_on_partners(changes: Iterable[InterfaceChange]) -> bool:
    """Whether a linked stage can affect the impact of any of these changes."""
    return any(change.crossing and change.crossing.is_open for change in changes)
