"""Why a run on an input, or one of its values, says nothing."""

from enum import IntEnum, auto
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from spvdiff.prove.ir.code import IrStatement
from spvdiff.prove.run.numbers import Array

# What may be wrong with a value, as bits. An operation passes them on.
UNDEFINED = np.uint8(1)
UNKNOWN = np.uint8(2)  # it has no model
UNORDERED = np.uint8(4)  # it rests on the order of atomics
ABSENT = np.uint8(8)  # an output that the module does not have
SOUND = np.uint8(0)

Taint = Array | None  # those bits for each lane


def joined(*taints: Array | np.uint8 | None) -> Array:
    """All that some taints say. Without any, it is sound."""
    given = (taint for taint in taints if taint is not None)
    return np.asarray(reduce(or_, given, SOUND))


def tainted(where: Array, bits: Array | np.uint8) -> Array:
    """A taint that has these bits in some lanes, and is sound in the others."""
    return np.where(where, bits, SOUND)


class FaultCause(IntEnum):
    """From the least worth telling to the most."""

    IMPOSSIBLE = auto()  # no device gives this input
    UNDEFINED = auto()
    RACE = auto()
    ORDER = auto()
    BUDGET = auto()
    NOT_MODELLED = auto()


class Fault(NamedTuple):
    """What ended a run. A race also has the `earlier` access."""

    cause: FaultCause
    reason: str
    statement: IrStatement | None = None
    earlier: IrStatement | None = None

    @property
    def is_undefined(self) -> bool:
        return self.cause in (FaultCause.UNDEFINED, FaultCause.RACE)
