"""A `Report` as a comment: the verdict, interface changes, the edits, the groups, then examples."""

from collections.abc import Iterator, Mapping

from spvdiff.base.text import plural
from spvdiff.render import cost
from spvdiff.render.interface import ImpactSection
from spvdiff.render.markdown import blocks
from spvdiff.render.markdown.fitting import Limits, fit
from spvdiff.render.markdown.literal import cell, code, command, html_code
from spvdiff.render.report_summary import (
    Diffs,
    breaking_files,
    can_be_accepted,
    edit_title,
    file_counts,
    file_title,
    files_to_name,
    group_outcomes,
    legend,
    not_compared,
    odd_title,
    outcome_aside,
    proof_counts,
    shows_every_value,
    tallied_sections,
    unproved_files,
)
from spvdiff.render.unified import shown_hunks
from spvdiff.render.view import View
from spvdiff.results.diff import Diff
from spvdiff.results.report import FileChange, Group, Report, Tally
from spvdiff.results.verdict import MEANINGS, Verdict

# What gives way, in order, and down to how many items. "Listed" are a group's edits and values.
_STEPS = (
    ("instructions", 0),
    ("proofs", 50),
    ("files", 3),
    ("listed", 10),
    ("lines", 60),
    ("warnings", 3),
    ("listed", 3),
    ("lines", 20),
    ("commands", 0),
    ("files", 0),
    ("listed", 0),
    ("lines", 10),
    ("edits", 20),
    ("examples", 10),
    ("interface", 50),
    ("proofs", 20),
    ("skipped", 20),
    ("errors", 20),
    ("examples", 0),
    ("cost", 0),
    ("rows", 20),
    ("interface", 10),
    ("proofs", 5),
    ("skipped", 5),
    ("errors", 5),
    ("warnings", 0),
    ("rows", 0),
    ("edits", 0),
    ("interface", 0),
    ("proofs", 0),
    ("skipped", 0),
    ("errors", 0),
)
_HEAD = "| Group | Verdict | Files | Change |\n|---|---|--:|---|"
_EDITS_HEAD = "| Edit | Files | Pattern |\n|---|--:|---|"
_MOST_LISTED = 50  # however much room there is


def render(report: Report, view: View) -> str:
    errors = [code(file.error or file.path) for file in report.errors]
    skipped = [f"{code(file.path)}: {code(file.reason)}" for file in report.skipped]
    proofs = [blocks.proof_item(p, code(file_title(file))) for file, p in unproved_files(report)]
    interface = [
        ImpactSection(title, is_breaking, [*map(_tally, tallies)])
        for title, is_breaking, tallies in tallied_sections(report.files, view.gate)
    ]
    edits = [blocks.row(cell(e.id), f"{len(e.files):,}", cell(edit_title(e))) for e in report.edits]
    rows = [*map(_row, report.groups)]
    examples = [_Example(group, report.diffs, view) for group in report.groups]
    counts = cost.tree_table(cost.of_report(report)) if view.cost else None
    warnings = [*map(code, report.warnings)]

    def draw(most: Limits) -> list[str]:
        shown = examples[: most["examples"]]
        return [
            *blocks.bullets("Could not be compared:", errors, most["errors"], "error"),
            *blocks.bullets("Skipped:", skipped, most["skipped"], "skipped file"),
            *blocks.proofs(proofs, most["proofs"]),
            *blocks.interface(interface, most["interface"]),
            *blocks.table(_EDITS_HEAD, edits, most["edits"], "edit"),
            *([code(key)] if (key := legend(report.edits[: most["edits"]])) else []),
            *blocks.table(_HEAD, rows, most["rows"], "group"),
            *blocks.cost(counts, most["cost"]),
            *(block for example in shown for block in example.draw(most)),
            *blocks.left_out(len(examples) - len(shown), "example"),
            *blocks.bullets("Warnings:", warnings, most["warnings"], "warning"),
        ]

    headline = "; ".join([_headline(report), *not_compared(report)])
    return fit(headline, draw, _STEPS, view.max_length, _has_news(report))


def _row(group: Group) -> str:
    is_named = len(group.files) == 1 or group.odd_files
    change = cell(group.summary) + (f" ({cell(files_to_name(group))})" if is_named else "")
    verdict = "; ".join(filter(None, (group.verdict, group_outcomes(group))))
    return blocks.row(cell(group.id), verdict, f"{len(group.files):,}", change)


def _has_news(report: Report) -> bool:
    """Whether to open a comment. `equivalent` counts, since a reviewer sees changed bytes."""
    return report.verdict != Verdict.IDENTICAL


def _headline(report: Report) -> str:
    if report.verdict == Verdict.IDENTICAL:
        respelled = sum(len(set(file.checksums)) > 1 for file in report.files)
        aside = f" ({plural(respelled, 'file')} changed only in spelling or comments)"
        return "**SPIR-V: no changes**" + aside * bool(respelled)
    if report.verdict == "skipped":
        if all(file.is_source for file in report.skipped):
            return "**SPIR-V: a source changed, but no compared module did**"
        return "**SPIR-V: not every changed file was looked into**"
    counts = report.counts
    worst = next(iter(counts))
    if worst == "error":
        meaning = "not every file could be compared"
    elif not isinstance(worst, Verdict):
        meaning = "files were " + " and ".join(v for v in ("added", "removed") if v in counts)
    else:
        meaning = MEANINGS[worst] if worst == report.verdict else "files were renamed"
    files = plural(len(report.files), "file")
    lead = f"**SPIR-V: {meaning}**"
    if outcomes := proof_counts(report):
        lead = f"**SPIR-V: {outcomes}**; {meaning}"
    return f"{lead} ({files}: {file_counts(report)}{breaking_files(report)})"


def _tally(tally: Tally) -> str:
    several = f"{tally.files:,} files, such as " if tally.files > 1 else ""
    return f"{code(tally.text)} in {several}{code(tally.example)}"


class _Example:
    """A group's folded section. It is spelled once, and drawn at many sizes."""

    def __init__(self, group: Group, diffs: Mapping[FileChange, Diff], view: View) -> None:
        example, diff = group.example, group.diff
        alone = len(group.files) == 1
        rest = "" if alone else f" and {plural(len(group.files) - 1, 'more file')}"
        self._title = f"{html_code(group.id)}: {html_code(file_title(example))}{rest}"
        unsaid = any(edit not in group.summary for edit in group.edits)
        self._edits = [*map(code, group.edits)] if unsaid else []
        self._variations = [
            (
                f"The {variation.aspect} of {code(variation.edit)} differ:",
                [*map(_tally, variation.values)],
            )
            for variation in group.variations
        ]
        which = "" if alone else " in this file, the group's smallest diff"
        self._caption = code(group.summary) + blocks.counts(example.removed, example.added, which)
        self._caption += blocks.outcome(example.proof)
        self._lines = blocks.diff_lines(shown_hunks(diff) if diff else (), view)
        self._instructions = blocks.diff_lines(diff.hunks if diff and diff.statements else (), view)
        self._more = [
            (code(file_title(file)), blocks.diff_lines(shown_hunks(diffs[file]), view))
            for file in group.more_examples
            if file in diffs
        ]
        self._notes = blocks.notes(diff) if diff else []
        self._group, self._is_stat = group, view.stat
        self._others = [code(file_title(f)) + outcome_aside(f) for f in group.files if f != example]

    def draw(self, most: Limits) -> list[str]:
        listed = min(most["listed"], _MOST_LISTED)
        has_example = not self._is_stat and blocks.is_whole(self._lines, most["lines"])
        has_example &= all(blocks.is_whole(lines, most["lines"]) for _, lines in self._more)
        body = [
            self._caption,
            *blocks.diff_block(self._lines, most["lines"]),
            *blocks.instructions_below(self._instructions, most["instructions"]),
            *self._more_examples(most["lines"]),
            *blocks.bullets("Notes:", self._notes, listed, "note"),
            *blocks.bullets("Kinds of edit:", self._edits, listed, "edit"),
        ]
        for title, values in self._variations[:listed]:
            body += blocks.bullets(title, values, listed, "value")
        body += blocks.left_out(len(self._variations) - listed, "other list")
        files = min(most["files"], _MOST_LISTED)
        body += blocks.bullets("Other files:", self._others, files, "file")
        if most["commands"]:
            sizes = [
                len(self._edits),
                len(self._variations),
                *(len(v) for _, v in self._variations),
            ]
            # Of files that only came, went or moved, the names are all that there is to review.
            has_names = bool(self._group.diff) or len(self._others) <= files
            is_uncut = has_names and max(sizes) <= listed
            diffs = Diffs.EXAMPLE if has_example else Diffs.NONE
            body += self._commands(is_uncut and shows_every_value(self._group, diffs), files)
        return blocks.details(self._title, body)

    def _more_examples(self, most_lines: int) -> Iterator[str]:
        for title, lines in () if self._is_stat else self._more:
            yield f"{title} has other kinds of statement:"
            yield from blocks.diff_block(lines, most_lines)

    def _commands(self, may_accept: bool, most_odd: int) -> list[str]:
        group = self._group
        if not can_be_accepted(group):
            return []
        if not may_accept:
            return ["To see all of it, and how to accept it:", command(group.show_command or "")]
        found = []
        for odd in group.odd[:most_odd]:
            found += [f"Odd, and accepted only alone: {code(odd_title(odd))}"]
            found += [command(odd.command or "")]
        found += blocks.left_out(len(group.odd) - most_odd, "odd file")
        which = " all but the odd files" * bool(group.odd)
        return found + ([f"To accept{which}:", command(group.command)] if group.command else [])
