"""When an output may stand for its golden."""

from spvdiff.results.diff import Diff
from spvdiff.results.gate import BREAKING, Gate
from spvdiff.results.verdict import Verdict


def passes(diff: Diff) -> bool:
    """Whether both are equivalent, or else proved the same in full and with no breaking change."""
    if diff.verdict <= Verdict.EQUIVALENT:
        return True
    is_same = diff.proof is not None and diff.proof.outcome == "same" and not diff.proof.unobserved
    return is_same and not Gate(BREAKING).fails(diff.verdict, diff.interface)
