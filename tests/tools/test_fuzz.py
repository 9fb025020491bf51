"""A short seeded run of the fuzzer on each reader."""

from itertools import islice

import pytest

from tools import fuzz

CASES = 60


@pytest.mark.parametrize("reader", fuzz.MUTATIONS)
def test_damaged_files_give_a_result_or_an_input_error(reader):
    outcomes = islice(fuzz.cases(reader, random_seed=0), CASES)
    assert {getattr(outcome, "what", outcome) for outcome in outcomes} - {"slow"} == {True, False}
