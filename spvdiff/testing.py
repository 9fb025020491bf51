"""Assertions for tests that keep SPIR-V goldens. They need no particular test framework."""

import os
from typing import Any

from spvdiff.goldens import comparing as _comparing

__all__ = ["assert_equivalent"]


def assert_equivalent(
    actual: str | os.PathLike[str] | bytes, expected: str | os.PathLike[str] | bytes, **options: Any
) -> None:
    """Raise `AssertionError`, with the diff, unless only ids and free order differ.

    Each side is a path, a file's bytes, or a string of several lines, which is taken as the text of
    a file. The options are those of `spvdiff.diff`. Bad input raises `spvdiff.InputError`, as
    do two empty sides.

    With `prove=True` it also passes if both are proved the same, with nothing unobserved and no
    breaking change.
    """
    __tracebackhide__ = True
    if diff := _comparing.failing_diff(actual, expected, options):
        raise AssertionError(_comparing.failure_text(diff))
