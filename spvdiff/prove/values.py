"""What the evaluator computes with.

A boolean is a `bool`, an integer its unsigned bits, a float a `Float` and a composite a tuple. Any
scalar may be `Unknown` instead. An operation on that gives it back, so doubt is never lost.
"""

from collections.abc import Iterator
from enum import IntEnum, auto
from typing import Any, NamedTuple

Value = Any


class Doubt(IntEnum):
    """Why a value or a run says nothing, from the least worth telling to the most."""

    ROUNDING = auto()
    UNDEFINED = auto()  # the specification leaves a value open
    UNDEFINED_BEHAVIOUR = auto()
    RACE = auto()
    BUDGET = auto()
    NOT_MODELLED = auto()
    INVALID = auto()


class Unknown:
    __slots__ = ("detail", "doubt")

    def __init__(self, doubt: Doubt, detail: str = "") -> None:
        self.doubt = doubt
        self.detail = detail


class Stop(Exception):
    """Ends a run that cannot go on."""

    def __init__(self, doubt: Doubt, detail: str = "") -> None:
        self.doubt = doubt
        self.detail = detail


UNDEFINED = Unknown(Doubt.UNDEFINED)
ROUNDED = Unknown(Doubt.ROUNDING)

# Where a float comes from, as bits.
FROM_INPUT = 1
COMPUTED = 2


class Float:
    """A float as IEEE 754 rounds it, and how far from that a driver's result may be.

    The result in real numbers is within `error` of `value` too. So two modules that would be equal
    without rounding give ranges that overlap. An infinite error means that nothing is promised, as
    for a NaN that the module lets the driver ignore.
    """

    __slots__ = ("error", "origin", "value")

    def __init__(self, value: float, error: float = 0.0, origin: int = 0) -> None:
        self.value = value
        self.error = error
        self.origin = origin

    def __repr__(self) -> str:
        return f"{self.value!r}±{self.error:.2g}"


class Handle(NamedTuple):
    """An image, a sampler or an acceleration structure."""

    resource: tuple[Any, ...]
    element: int  # in an array of descriptors
    sampler: "Handle | None" = None


def scalars_of(value: Value) -> Iterator[Value]:
    if type(value) is tuple:
        for part in value:
            yield from scalars_of(part)
    else:
        yield value


def first_unknown(value: Value) -> Unknown | None:
    return next((scalar for scalar in scalars_of(value) if type(scalar) is Unknown), None)


def known(value: Value) -> Value:
    """A scalar that decides what happens next, such as a condition or an index."""
    if type(value) is Unknown:
        raise Stop(value.doubt, value.detail)
    return value
