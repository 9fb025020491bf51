"""A `Report` as one HTML file, in which a review is ticked off and ends in one command."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from rapidfuzz.distance import LCSseq

from spvdiff.render import cost, report_summary
from spvdiff.render.formats import View
from spvdiff.render.html.page import fill
from spvdiff.render.html.page_listing import MOST_FOLDED_ROWS, PageListing
from spvdiff.render.interface import with_ids
from spvdiff.render.report_summary import Diffs, shows_every_value
from spvdiff.results.diff import Diff, Hunk, Line, StatementHunk
from spvdiff.results.gate import is_breaking
from spvdiff.results.proof import differs, is_proved
from spvdiff.results.report import Edit, FileChange, Group, OddFile, Report

TickKind = Literal["file", "group", "edit", "proof"]

_BLANK = re.compile(r"\$[0-9]+|#|\bT\b|\b_\b|\.\.\.|^[-+] | -> |\banother\b| \(in .*")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\w\s,;]")  # `OpName` has two


def render(report: Report, view: View) -> str:
    rows = FileRows(report, view)
    outcomes = report_summary.shared_outcomes(report)
    return fill(
        "report_page.html",
        result=report,
        view=view,
        words=report_summary,
        rows=rows,
        has_statements=rows.has_statements,
        checksums=[checksum for file in report.files for checksum in file.checksums],
        edit_ids={edit.id for edit in report.edits},
        breaking=[file for file in report.files if is_breaking(file)],
        files_by_message=_files_by_message(report, view),
        differing=[each for each in outcomes if differs(each.proof)],
        unsettled=[each for each in outcomes if not differs(each.proof)],
        proved=[file for file in report.files if file.group and is_proved(file.proof)],
        cost=cost.report_table(report) if view.cost else None,
    )


class FileRow(NamedTuple):
    """A file on the page: the diff that it shows, and which ticks may take it."""

    file: FileChange
    number: int
    listing: PageListing | None = None
    odd: OddFile | None = None
    is_example: bool = False  # its diff is open from the start
    taken_by: tuple[TickKind, ...] = ()  # empty unless the page shows all of its values

    @property
    def anchor(self) -> str:
        return f"f{self.number}"


class FileRows:
    """The rows of a triage page, one for each file of the report."""

    def __init__(self, report: Report, view: View) -> None:
        self._report, self._view = report, view
        self._rows = {file: FileRow(file, n) for n, file in enumerate(report.files)}
        self._by_path = {file.path: file for file in report.files}
        self._standing_out = {path for edit in report.edits for path in edit.odd}
        # The ids of the groups that the page may give a command for.
        self.shown_whole = {group.id for group in report.groups if self._shows_every_value(group)}
        for group in report.groups:
            self._add(group)
        self.has_statements = any(r.listing and r.listing.statement_parts for r in self.of())

    def __getitem__(self, file: FileChange) -> FileRow:
        return self._rows[file]

    def of(self, files: Iterable[FileChange] | None = None) -> list[FileRow]:
        return [*self._rows.values()] if files is None else [self._rows[file] for file in files]

    def at(self, path: str) -> FileRow:
        return self._rows[self._by_path[path]]

    def taken_by(self, kind: TickKind, files: Iterable[FileChange]) -> list[FileChange]:
        """Those of the files that a tick of this kind may take."""
        return [file for file in files if kind in self._rows[file].taken_by]

    def example_anchor(self, edit: Edit) -> str:
        """Where an edit is best seen: in a file on the page that is not odd, and has few others."""

        def clutter(row: FileRow) -> tuple[bool, bool, int, int]:
            file = row.file
            is_odd = bool(row.odd) or file.path in edit.odd
            return not row.listing, is_odd, len(file.edits), file.removed + file.added

        row = min(self.of(edit.files), key=clutter)
        if not row.listing or self._view.stat:
            return row.anchor
        line = _line_of(edit, row.listing.diff, is_only_edit=len(row.file.edits) == 1)
        return row.listing.row_anchor(line) if line else row.anchor

    def _add(self, group: Group) -> None:
        report = self._report
        share = MOST_FOLDED_ROWS // len(report.groups)
        odd = {each.file: each for each in group.odd}
        for file in group.files:
            row = self._rows[file]
            is_first = bool(group.diff) and file == group.example
            diff = group.diff if is_first else report.diffs.get(file)
            self._rows[file] = row._replace(
                listing=PageListing(diff, self._view, f"{row.anchor}-", share) if diff else None,
                odd=odd.get(file),
                is_example=is_first or (bool(diff) and file in group.more_examples),
                taken_by=self._ticks(file, is_odd=file in odd, has_diff=bool(diff)),
            )

    def _ticks(self, file: FileChange, *, is_odd: bool, has_diff: bool) -> tuple[TickKind, ...]:
        """The kinds of tick that may take a file. Edits take what `--reviewed` would."""
        if file.group not in self.shown_whole:
            return ("file",) if has_diff and not self._view.stat else ()
        if is_odd:
            return ("file",)
        kinds: list[TickKind] = ["file", "group"]
        if file.path not in self._standing_out:
            kinds.append("edit")
        if is_proved(file.proof) and not is_breaking(file):
            kinds.append("proof")
        return tuple(kinds)

    def _shows_every_value(self, group: Group) -> bool:
        """Whether the page shows all of a group's values. It cuts no list, but may lack a diff."""
        if self._view.stat or not all(f in self._report.diffs for f in group.more_examples):
            return shows_every_value(group, Diffs.NONE)
        has_all = all(file in self._report.diffs or file == group.example for file in group.files)
        return shows_every_value(group, Diffs.ALL if has_all else Diffs.EXAMPLE)


def _files_by_message(report: Report, view: View) -> dict[str, list[FileChange]]:
    """The files that have each interface change."""
    files = defaultdict(list)
    for file in report.files:
        for message in {change.message for change in with_ids(file.interface, view.gate)}:
            files[message].append(file)
    return files


def _line_of(edit: Edit, diff: Diff, *, is_only_edit: bool) -> Line | None:
    """The changed line that is most like an edit. None if there is nothing to go by.

    An edit does not record where it was found, so this goes by the words of its pattern:

    $1 * $2 -> bitcast<T>($1) * $2    - x = a + b;
                                      + x = bitcast<int>(a) + b;
                                      - y = a * b;                  <- has the most words in common
                                      + y = bitcast<int>(a) * b;
    """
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
