"""Embedded source in a review, where it mostly repeats what the changed statements say."""

from collections.abc import Iterable
from dataclasses import replace

from spvdiff.results.diff import Diff, Line, StatementHunk


def without_echoes(diff: Diff) -> Diff:
    """Shortens the hunks of embedded source in a diff that also has changed statements.

    They lose the context around their changes. One whose changed lines are all among the changed
    statements keeps only its heading.
    """
    hunks = diff.statements or ()
    told = _changes(line for hunk in hunks for line in hunk.lines if line.kind == "statement")
    if not told:
        return diff
    return replace(diff, statements=tuple(_shortened(hunk, told) for hunk in hunks))


def _shortened(hunk: StatementHunk, told: set[tuple[str, str]]) -> StatementHunk:
    changed = [n for n, line in enumerate(hunk.lines) if line.mark != " "]
    if not changed or any(hunk.lines[n].kind != "source" for n in changed):
        return hunk
    if _changes(hunk.lines) <= told:
        return replace(hunk, heading=f"{hunk.heading}: changed like the statements", lines=())
    return replace(hunk, lines=hunk.lines[changed[0] : changed[-1] + 1])


def _changes(lines: Iterable[Line]) -> set[tuple[str, str]]:
    return {(line.mark, line.text.strip()) for line in lines if line.mark != " "}
