"""Common subsequences: always true, and longest unless the search says it was cut short."""

import random

import pytest
from rapidfuzz.distance import LCSseq

from spvdiff.align.sequences import Budget, common_runs


def length_of_valid(runs, old, new):
    i = j = 0
    for old_at, new_at, length in runs:
        assert old_at >= i and new_at >= j
        i, j = old_at + length, new_at + length
        assert old[old_at:i] == new[new_at:j]
    return sum(run.length for run in runs)


def test_equal_hashes_are_not_equal_items():
    assert common_runs([-1, "a"], [-2, 97]) == []


@pytest.mark.parametrize(
    ("size", "alphabet", "edits"), [(60, 3, 20), (9000, 5, 30), (9000, 10**6, 2500)]
)
def test_it_finds_the_longest(size, alphabet, edits):
    rng = random.Random(size)
    old = [rng.randrange(alphabet) for _ in range(size)]
    new = list(old)
    for _ in range(edits):
        at = rng.randrange(len(new))
        new[at : at + rng.randrange(3)] = [rng.randrange(alphabet)]
    budget = Budget()
    assert length_of_valid(common_runs(old, new, budget=budget), old, new) == LCSseq.similarity(
        old, new
    )
    assert not budget.cut_short


def test_large_unrelated_sequences_are_cut_short():
    rng = random.Random(1)
    old, new = ([rng.randrange(3) for _ in range(8000)] for _ in range(2))
    budget = Budget()
    assert length_of_valid(common_runs(old, new, budget=budget), old, new) > 5000
    assert budget.cut_short
