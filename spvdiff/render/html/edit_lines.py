"""Finding the line of a diff that shows an edit.

An edit does not record where it was found, so this goes by the words of its pattern:

$1 * $2 -> bitcast<T>($1) * $2      - x = a + b;
                                    + x = bitcast<int>(a) + b;
                                    - y = a * b;                  <- has the most words in common
                                    + y = bitcast<int>(a) * b;
"""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import LCSseq

from spvdiff.results.diff import Diff, Hunk, Line, StatementHunk
from spvdiff.results.report import Edit

_BLANK = re.compile(r"\$[0-9]+|#|\bT\b|\b_\b|\.\.\.|^[-+] | -> |\banother\b| \(in .*")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\w\s,;]")  # `OpName` has two


def line_of(edit: Edit, diff: Diff, *, is_only_edit: bool) -> Line | None:
    """The changed line that is most like an edit. None if there is nothing to go by."""
    pattern = _words(_BLANK.sub(" ", edit.pattern))
    example = _words(_BLANK.sub(" ", edit.aside))
    mark = edit.pattern[0] if edit.pattern.startswith(("- ", "+ ")) else None

    def likeness(change: Sequence[Line]) -> int:
        whole = _words(" ".join(line.text for line in change))
        changed = _words(" ".join(map(_changed_text, change)))
        score = sum(LCSseq.similarity(a, b) for a in (pattern, example) for b in (whole, changed))
        if mark and len(change) == 1:  # a line that only came or went
            return score * 2 if change[0].mark == mark else 0
        return score

    hunks: Sequence[Hunk | StatementHunk] = diff.statements or diff.hunks
    changes = (change for hunk in hunks for change in _changes(hunk.lines))
    best = max(changes, key=likeness, default=None)
    return best[0] if best and (is_only_edit or likeness(best)) else None


def _changes(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    """Each changed line: alone, or with its new version."""
    for n, line in enumerate(lines):
        if line.paired and line.mark == "-":
            yield lines[n : n + 2]
        elif not line.paired and line.mark != " ":
            yield [line]


def _changed_text(line: Line) -> str:
    if not line.paired:
        return line.text
    return " ".join(line.text[start:end] for start, end in line.highlights)


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]
