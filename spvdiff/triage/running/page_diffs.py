"""Choosing the files whose diffs a page holds beside its examples."""

from spvdiff.results.report import FileChange, Report

MOST_FILES = 300
MOST_INSTRUCTIONS = 20_000  # removed and added


def within_budget(report: Report) -> list[FileChange]:
    """The files whose diffs fit: odd files and further examples first, then the smallest."""
    odd = {file for group in report.groups for file in (*group.odd_files, *group.more_examples)}
    others = (f for g in report.groups for f in g.files if not (g.diff and f == g.example))
    ranked = sorted(others, key=lambda file: (file not in odd, file.removed + file.added))
    chosen, left = [], MOST_INSTRUCTIONS
    for file in ranked[:MOST_FILES]:
        if file.removed + file.added <= left:
            left -= file.removed + file.added
            chosen.append(file)
    return chosen
