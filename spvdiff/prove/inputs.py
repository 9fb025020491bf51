"""The input of one run, which both modules get. A value is chosen when it is first read.

An input is bytes at an offset of a resource, as the outside sees it, so names and types play no
part in what the two modules share.
"""

import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from spvdiff.prove.floats import INF, Floats
from spvdiff.prove.integers import Integers
from spvdiff.prove.layouts import Scalar
from spvdiff.spirv.instruction import stable_hash

Resource = tuple[Any, ...]  # its kind, then whatever tells it from others of the kind
CHOICE = "choice"  # the kind of a number that is in no memory, such as the size of an image

_SMALL_FLOATS = (0.0, 1.0, -1.0, 0.5, 2.0, -2.0, 3.0, 0.25, -0.5, 4.0, 10.0, 1.5)
_RANGES = ((0.1, 1.0), (-1.0, 1.0), (-1.0, 1.0), (0.0, 2.0), (-4.0, 4.0), (0.0, 0.3))
_NUMBERS = Integers(64, False)
_ADDRESS_BITS = 32  # of the room after each address


class Slot(NamedTuple):
    resource: Resource
    offset: int
    size: int


class Reading(NamedTuple):
    """What a run was given for a slot."""

    bits: int
    scalar: Scalar  # as the first to read it took it
    choices: Sequence[int] = ()  # all that it may be, if it is not free


Assignment = Mapping[Slot, int]


class Constants(NamedTuple):
    """The numbers that the two modules mention. Inputs near them reach their branches."""

    integers: Sequence[int]
    floats: Sequence[float]


class Drawer:
    """Draws the values of one run, with its own mix of small, edge and mentioned numbers."""

    def __init__(self, rng: random.Random, constants: Constants, wildness: float) -> None:
        self.rng = rng
        self._constants = constants
        self._wildness = wildness  # the share of the values that are not small
        self._most = rng.choice((2, 4, 4, 9, 9, 16))
        self._low, self._high = rng.choice(_RANGES)

    def bits(self, scalar: Scalar) -> int:
        if isinstance(scalar, Floats):
            return scalar.bits(self._float(scalar))
        return (
            self._integer(scalar) & scalar.mask
            if isinstance(scalar, Integers)
            else self.rng.randrange(2)
        )

    def _integer(self, scalar: Integers) -> int:
        rng = self.rng
        if rng.random() >= self._wildness:
            return rng.randrange(self._most)
        roll = rng.random()
        if roll < 0.45 and self._constants.integers:
            return rng.choice(self._constants.integers) + rng.choice((0, 0, 0, 1, -1))
        if roll < 0.75:
            return rng.choice((-1, -1, -2, -3, -8, scalar.sign, scalar.sign - 1, 31, 32, 255))
        return rng.getrandbits(rng.choice((5, 8, scalar.width, scalar.width)))

    def _float(self, scalar: Floats) -> float:
        rng = self.rng
        if rng.random() >= self._wildness:
            return round(rng.uniform(self._low, self._high), 3)
        roll = rng.random()
        if roll < 0.45 and self._constants.floats:
            return rng.choice(self._constants.floats) * rng.choice((1, 1, 1, 1.01, 0.99, -1))
        if roll > 0.95 and scalar.keeps_specials:
            return rng.choice((INF, -INF, INF - INF))
        return rng.choice(_SMALL_FLOATS) if roll < 0.8 else round(rng.uniform(-100, 100), 1)


class Inputs:
    """The input values of one run.

    `given` has the values that are settled. Others come from the `drawer`, or are zero.
    """

    def __init__(self, given: Assignment, drawer: Drawer | None = None) -> None:
        self._given = given
        self._drawer = drawer
        self._bytes: dict[tuple[Resource, int], int] = {}
        self.readings: dict[Slot, Reading] = {}

    @property
    def assignment(self) -> dict[Slot, int]:
        return {slot: reading.bits for slot, reading in self.readings.items()}

    def read(
        self,
        resource: Resource,
        offset: int,
        scalar: Scalar,
        *,
        is_address: bool = False,
        usual: int = -1,
    ) -> int:
        """The bits at a place. A byte is the same for every reader, whatever its type.

        Half of the runs that draw them take the `usual` bits, if there are any.
        """
        slot = Slot(resource, offset, scalar.size)
        if found := self.readings.get(slot):
            return found.bits
        if is_address:  # far from every other, so that no two overlap
            bits = (stable_hash(repr(slot)) & 0xFFFFFF | 1) << _ADDRESS_BITS
        else:
            bits = self._given.get(slot, -1)
        if bits < 0 <= usual and self._drawer and self._drawer.rng.random() < 0.5:
            bits = usual
        if bits < 0:
            bits = self._drawer.bits(scalar) if self._drawer else 0
        data = enumerate(bits.to_bytes(scalar.size, "little"), offset)
        bits = int.from_bytes([self._bytes.setdefault((resource, n), b) for n, b in data], "little")
        self.readings[slot] = Reading(bits, scalar, [bits] if is_address else ())
        return bits

    def choose(self, what: Resource, choices: Sequence[int]) -> int:
        """Choose one of a few numbers, the first being the simplest. Later calls get the same."""
        slot = Slot((CHOICE, *what), 0, 0)
        if slot not in self.readings:
            number = self._given.get(slot)
            if number not in choices:
                number = self._drawer.rng.choice(choices) if self._drawer else choices[0]
            self.readings[slot] = Reading(number or 0, _NUMBERS, choices)
        return self.readings[slot].bits
