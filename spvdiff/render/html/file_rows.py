"""The files of a triage page: the diff that each one shows, and which ticks may take it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from spvdiff.render.html.edit_lines import line_of
from spvdiff.render.html.page_listing import MOST_FOLDED_ROWS, PageListing
from spvdiff.render.report_summary import Diffs, shows_every_value
from spvdiff.render.view import View
from spvdiff.results.gate import is_breaking
from spvdiff.results.proof import is_proved
from spvdiff.results.report import Edit, FileChange, Group, OddFile, Report

TickKind = Literal["file", "group", "edit", "proof"]


class FileRow(NamedTuple):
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
        line = line_of(edit, row.listing.diff, is_only_edit=len(row.file.edits) == 1)
        return row.listing.row_anchor(line) if line else row.anchor

    def _add(self, group: Group) -> None:
        report = self._report
        share = MOST_FOLDED_ROWS // len(report.groups)
        odd = {found.file: found for found in group.odd}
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
