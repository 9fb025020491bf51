"""Fixtures for all tests."""

import gc
import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process would compile the package anew
pytest.register_assert_rewrite("tests.support")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Or every full collection would go through all the libraries again."""
    gc.freeze()
    gc.set_threshold(50_000)
