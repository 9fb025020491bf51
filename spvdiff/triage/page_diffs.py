"""The diffs that a page holds beside its examples. Which fit is known only after the triage."""

from collections.abc import Mapping

from spvdiff.results.diff import Diff
from spvdiff.results.report import FileChange, Report

MOST_FILES = 300
MOST_INSTRUCTIONS = 20_000  # removed and added
MOST_HELD = 10 * MOST_INSTRUCTIONS  # while the triage runs


def within_budget(report: Report, diffs: Mapping[FileChange, Diff]) -> dict[FileChange, Diff]:
    """Odd files first, then the smallest diffs."""
    odd = {file for group in report.groups for file in group.odd_files}
    others = (f for g in report.groups for f in g.files if not (g.diff and f == g.example))
    ranked = sorted(others, key=lambda file: (file not in odd, file.removed + file.added))
    chosen, left = {}, MOST_INSTRUCTIONS
    for file in ranked[:MOST_FILES]:
        if file in diffs and file.removed + file.added <= left:
            left -= file.removed + file.added
            chosen[file] = diffs[file]
    return chosen
