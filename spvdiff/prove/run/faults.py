"""Why a run on an input, or one of its values, says nothing."""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from spvdiff.prove.ir.code import Statement

# What may be wrong with a value, as bits. An operation passes them on.
UNDEFINED = np.uint8(1)
UNKNOWN = np.uint8(2)  # it has no model
UNORDERED = np.uint8(4)  # it rests on the order of atomics
ABSENT = np.uint8(8)  # an output that the module does not have
SOUND = np.uint8(0)


class Cause(IntEnum):
    """From the least worth telling to the most."""

    IMPOSSIBLE = auto()  # no device gives this input
    UNDEFINED = auto()
    RACE = auto()
    ORDER = auto()
    BUDGET = auto()
    NOT_MODELLED = auto()


class Fault(NamedTuple):
    """What ended a run. A race also has the `earlier` access."""

    cause: Cause
    reason: str
    statement: Statement | None = None
    earlier: Statement | None = None

    @property
    def is_undefined(self) -> bool:
        return self.cause in (Cause.UNDEFINED, Cause.RACE)
