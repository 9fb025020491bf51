"""A few files that break with the rest are odd. Variety is not."""

from collections import Counter

import pytest

from spvdiff.triage.groups.odd import odd_ones


@pytest.mark.parametrize(
    ("files", "odd"),
    [
        ("a a b", "b"),
        ("a a a a a a a b b", "b"),
        ("a a a b b b c", "c"),
        ("a a b b", ""),
        ("a a a a a b c d", ""),
        ("a " * 18 + "b c", "b c"),
        ("a ab b ab a b ac", "ac"),
        ("ab ab ab a", "a"),
    ],
)
def test_who_is_odd(files, odd):
    sizes = Counter(map(frozenset, files.split()))
    assert set(odd_ones(sizes, 2)) == set(map(frozenset, odd.split()))
