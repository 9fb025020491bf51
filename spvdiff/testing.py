"""Assertions for tests that keep SPIR-V goldens. They need no particular test framework."""

import os
from typing import Any

import spvdiff
from spvdiff.goldens.passing import passes as _passes
from spvdiff.read.inputs import as_source as _as_source
from spvdiff.render.summary import verdict_line as _verdict_line
from spvdiff.render.terminal import unified as _unified
from spvdiff.render.view import View as _View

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
    old, new = _as_source(expected), _as_source(actual)
    diff = spvdiff.diff(old, new, **options)
    if not _passes(diff):
        diff.old_name = "expected" if isinstance(old, bytes) else diff.old_name
        diff.new_name = "actual" if isinstance(new, bytes) else diff.new_name
        raise AssertionError(f"{_verdict_line(diff)}\n{_unified.render(diff, _View())}".rstrip())
