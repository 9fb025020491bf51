"""Sparse memory against an array of bytes, and the races that it must notice."""

import random
from types import SimpleNamespace

import pytest
from spvdiff.prove.memory import Memory, SharedMemory
from spvdiff.prove.values import Doubt, Stop

from tests.prove.tables import U8, U16, U32, U64


@pytest.mark.parametrize("types", [[U32], [U32, U64], [U8, U16, U32, U64]])
def test_memory_is_an_array_of_bytes(types):
    rng = random.Random(0)
    for _ in range(40):
        start = rng.randbytes(32)
        data, step = bytearray(start), rng.choice((1, 4))
        memory = Memory(lambda at, s, start=start: int.from_bytes(start[at:][: s.size], "little"))
        for _ in range(20):
            scalar, at = rng.choice(types), rng.randrange(0, 24, step)
            if rng.random() < 0.5:
                data[at : at + scalar.size] = rng.randbytes(scalar.size)
                memory.write(at, scalar, int.from_bytes(data[at:][: scalar.size], "little"))
            else:
                assert memory.read(at, scalar) == int.from_bytes(data[at:][: scalar.size], "little")


def races(written, read):
    """Whether one invocation's write and another's read do. Each is an offset and a type."""
    schedule = SimpleNamespace(current=0, epoch=0, is_atomic=False, is_helper=False)
    memory = SharedMemory(lambda offset, scalar: 0, (), schedule)
    memory.write(*written, 1)
    schedule.current = 1
    try:
        memory.read(*read)
    except Stop as stop:
        return stop.doubt is Doubt.RACE
    return False


@pytest.mark.parametrize(
    ("a", "b", "overlap"),
    [
        ((0, U32), (0, U32), True),
        ((0, U32), (3, U8), True),
        ((8, U64), (12, U32), True),
        ((2, U32), (4, U32), True),
        ((0, U32), (4, U8), False),
        ((0, U8), (1, U8), False),
    ],
)
def test_accesses_race_where_they_overlap(a, b, overlap):
    assert races(a, b) == races(b, a) == overlap
