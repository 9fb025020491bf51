"""Making the public `Diff`: the listings of each pair of modules, one after another."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from spvdiff.align.correspondence import NEW, OLD
from spvdiff.base.options import DEFAULT_CONTEXT, STATEMENTS, WHOLE_LISTING, Options
from spvdiff.base.text import in_module, one_line, plural
from spvdiff.compare.documents import DocumentDiff, PartDiff
from spvdiff.compare.module_diff import ModuleDiff
from spvdiff.compare.rows import Row
from spvdiff.compare.text import TextDiff
from spvdiff.present.functions import function_changes, rows_outside, select_functions
from spvdiff.present.hunks import HunkPlace, Stretch
from spvdiff.present.listing import Listing
from spvdiff.present.places import height, instructions_of
from spvdiff.present.summary import (
    FOLDED,
    Summary,
    budget_notes,
    comparison_notes,
    fold_notes,
    module_notes,
)
from spvdiff.present.text import header_diff, text_diff_lines, text_hunks
from spvdiff.results.diff import Diff, FunctionChange, Hunk, IdMap, LineKind, StatementHunk

if TYPE_CHECKING:
    from spvdiff.results.proof import Proof

_MOST_ROWS_LISTED_WHOLE = 250_000  # a page leaves out nearly all of so many anyway


def present(
    diff: DocumentDiff, summary: Summary, options: Options, proof: Proof | None = None
) -> Diff:
    """Makes the public `Diff` of a comparison, as the display options ask."""
    writer = _Writer(options)
    parting_rows = dict([proof.parting_row] if proof and proof.parting_row else [])
    for index, part in enumerate(diff.parts):
        at = parting_rows.get(index)
        writer.add_part(part, None if at is None else part.modules.rows[at])
    writer.add_trailing_text(diff.trailing_text)
    notes = [*comparison_notes(diff), *writer.notes]
    if not options.full:
        notes += fold_notes(diff)
    if counts := [plural(count, noun) for noun, count in writer.folded.items() if count]:
        notes.append(f"folded: {', '.join(counts)} (--full shows all)")
    if options.functions and not writer.has_selected:
        notes.append(f"no function matches {' or '.join(options.functions)}")
    return Diff(
        old_name=one_line(diff.old.name),
        new_name=one_line(diff.new.name),
        **summary._asdict(),
        hunks=tuple(writer.hunks),
        functions=tuple(writer.functions),
        notes=tuple(dict.fromkeys(map(one_line, [*notes, *budget_notes(diff)]))),
        statements=tuple(writer.statements) if options.view == STATEMENTS else None,
        id_maps=tuple(map(_id_map, diff.parts)),
        proof=proof,
    )


def _has_source(diff: ModuleDiff) -> bool:
    return any(map(diff.source_change, diff.changed))


def _id_map(part: PartDiff) -> IdMap:
    space = part.modules.space
    return IdMap(
        old_module=part.old_index,
        new_module=part.new_index,
        matched=space.matched,
        fresh=space.fresh,
    )


class _Writer:
    """Gathers hunks, numbering the lines of the two listings as it goes."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._lines = (0, 0)
        self.hunks: list[Hunk] = []
        self.functions: list[FunctionChange] = []
        self.notes: list[str] = []
        self.statements: list[StatementHunk] = []
        self.folded: Counter[str] = Counter()  # the rows that the statement view folds, by noun
        self.has_selected = False

    def add_part(self, part: PartDiff, parting: Row | None) -> None:
        """Adds the hunks of one pair of modules.

        `parting` is the row at which the runs part. It is shown even if it did not change.
        """
        options, diff = self._options, part.modules
        if options.context == WHOLE_LISTING and len(diff.rows) > _MOST_ROWS_LISTED_WHOLE:
            options = options._replace(context=DEFAULT_CONTEXT, graphs=False)
        listing = Listing(diff, options, parting)
        if part.is_paired:
            self.notes += (in_module(part.label, note) for note in module_notes(diff, listing))
        hidden = set() if options.full else diff.caused_by(*FOLDED) - {parting}
        selected = None
        if options.functions:
            selected = select_functions(diff, listing.function_names, options.functions)
            hidden |= rows_outside(diff, selected)
            self.has_selected |= bool(selected)
        drawn = [row for row in diff.changed if row not in hidden] if options.graphs else []
        functions = function_changes(diff, listing, part.label, drawn)
        self.functions += [f for id_, f in functions if selected is None or id_ in selected]

        opening, first_hunk = Stretch(*self._lines), len(self.hunks)
        self._add_text(opening, part.text, "text")
        if options.header:
            self._add_text(opening, header_diff(part), "header")
        # The statement view takes changes of embedded source from the hunks of instructions.
        is_listed = options.view != STATEMENTS or options.both_views or _has_source(diff)
        stretches = listing.stretches(opening, self._lines, hidden) if is_listed else [opening]
        for stretch in stretches:
            self.hunks += stretch.hunks(
                options.context, part.label, even_unchanged=listing.is_whole
            )
        if options.view == STATEMENTS:
            from spvdiff.present.statements.view import StatementView

            view = StatementView(part, listing, options, selected, self._lines)
            self.statements += (*text_hunks(self.hunks[first_hunk:]), *view.hunks)
            self.folded.update(view.folded)
            self.notes += view.notes
        self._count_lines(*(height(instructions_of(diff.rows, side)) for side in (OLD, NEW)))

    def add_trailing_text(self, text: TextDiff) -> None:
        closing = Stretch(*self._lines)
        self._add_text(closing, text, "text")
        hunks = list(closing.hunks(self._options.context, None, even_unchanged=self._options.full))
        self.hunks += hunks
        if self._options.view == STATEMENTS:
            self.statements += text_hunks(hunks)

    def _add_text(self, stretch: Stretch, text: TextDiff, kind: LineKind) -> None:
        if not self._options.functions:
            stretch.add(text_diff_lines(text, kind, *self._lines), HunkPlace(kind))
        self._count_lines(len(text.old), len(text.new))
        if not stretch.lines:
            stretch.lines_before = self._lines

    def _count_lines(self, old: int, new: int) -> None:
        self._lines = (self._lines[0] + old, self._lines[1] + new)
