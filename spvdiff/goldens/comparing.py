"""Comparing an output with its golden, for `spvdiff.testing` and the pytest plugin."""

from typing import Any

import spvdiff
from spvdiff.read.inputs import Source, as_source
from spvdiff.render.terminal.unified import verdict_line
from spvdiff.results.diff import Diff
from spvdiff.results.gate import BREAKING, Gate
from spvdiff.results.verdict import Verdict


def failing_diff(actual: Source, golden: Source, options: dict[str, Any]) -> Diff | None:
    """The diff from the golden to the output, or None if the output may stand for the golden.

    `options` are keywords of `spvdiff.diff`.
    """
    old, new = as_source(golden), as_source(actual)
    diff = spvdiff.diff(old, new, **options)
    if _passes(diff):
        return None
    if isinstance(old, bytes):
        diff.old_name = "expected"
    if isinstance(new, bytes):
        diff.new_name = "actual"
    return diff


def failure_text(diff: Diff) -> str:
    """The message of a failed assertion: the verdict, and then the diff."""
    from spvdiff.render.formats import View
    from spvdiff.render.terminal import unified  # a test that passes renders nothing

    return f"{verdict_line(diff)}\n{unified.render(diff, View())}".rstrip()


def _passes(diff: Diff) -> bool:
    """Whether both are equivalent, or else proved the same in full and with no breaking change."""
    if diff.verdict <= Verdict.EQUIVALENT:
        return True
    is_same = diff.proof is not None and diff.proof.outcome == "same" and not diff.proof.unobserved
    return is_same and not Gate(BREAKING).fails(diff.verdict, diff.interface)
