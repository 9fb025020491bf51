"""A `Report` as a comment: the verdict, errors, breaks, differences, then the groups.

A few groups are in view. Many are folded, under tables of the edits and the groups.
"""

from spvdiff.base.text import plural
from spvdiff.render import cost
from spvdiff.render.formats import View
from spvdiff.render.interface import ImpactSection
from spvdiff.render.markdown import blocks
from spvdiff.render.markdown.fitting import Limits, fit
from spvdiff.render.markdown.group_section import GroupSection, tally_item
from spvdiff.render.markdown.literal import cell, code
from spvdiff.render.report_summary import (
    FEW_GROUPS,
    SharedOutcome,
    breaking_files,
    edit_title,
    file_counts,
    file_title,
    files_to_name,
    legend,
    needs_edit_table,
    not_compared,
    proof_counts,
    shared_outcomes,
    table_edits,
    tallied_sections,
    verdict_and_status,
)
from spvdiff.results.report import Group, Report
from spvdiff.results.verdict import MEANINGS, Verdict

# What gives way, in order, and down to how many items. "Listed" are a group's edits and values.
_STEPS = (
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
_HOW_TO_GO_ON = "Open each group to review it. The most urgent come first."
_EDITS_HEAD = "| Edit | Files | Pattern |\n|---|--:|---|"


def render(report: Report, view: View) -> str:
    errors = [code(file.error or file.path) for file in report.errors]
    skipped = [f"{code(file.path)}: {code(file.reason)}" for file in report.skipped]
    proofs = [*map(_outcome_item, shared_outcomes(report))]
    interface = [
        ImpactSection(title, is_breaking, [*map(tally_item, tallies)])
        for title, is_breaking, tallies in tallied_sections(report.files, view.gate)
    ]
    has_table = view.stat or needs_edit_table(report)
    listed, other_edits = table_edits(report.edits if has_table else ())
    edits = [blocks.row(cell(e.id), f"{len(e.files):,}", cell(edit_title(e))) for e in listed]
    rows = [*map(_row, report.groups)]
    sections = [GroupSection(group, report.diffs, view) for group in report.groups]
    counts = cost.report_table(report) if view.cost else None
    warnings = [*map(code, report.warnings)]

    def draw(most: Limits) -> list[str]:
        shown = sections[: most["examples"]]
        is_in_view = not view.stat and len(shown) == len(sections) <= FEW_GROUPS
        breaking, compatible = blocks.interface(interface, most["interface"])
        has_patterns = not is_in_view or any(s.has_patterns(most) for s in sections)
        key = legend(report.edits) if most["edits"] and (edits or has_patterns) else ""
        legend_block = [code(key)] if key else []
        parts = blocks.bullets("Could not be compared:", errors, most["errors"], "error")
        parts += breaking
        parts += blocks.proofs(proofs, most["proofs"])
        parts += blocks.bullets("Skipped:", skipped, most["skipped"], "skipped file")
        parts += compatible
        parts += blocks.table(_EDITS_HEAD, edits, most["edits"], "edit")
        if other_edits and edits and most["edits"]:
            parts.append(f"_{other_edits}._")
        if is_in_view:
            parts += (block for section in shown for block in section.in_view(most))
            parts += legend_block
        else:
            parts += blocks.table(_HEAD, rows, most["rows"], "group") + legend_block
            if shown:
                parts.append(_HOW_TO_GO_ON)
            parts += (block for section in shown for block in section.folded(most))
        parts += blocks.left_out(len(sections) - len(shown), "example")
        parts += blocks.cost(counts, most["cost"])
        return parts + blocks.bullets("Warnings:", warnings, most["warnings"], "warning")

    headline = "; ".join([_headline(report), *not_compared(report)])
    # `equivalent` is news too, since a reviewer sees changed bytes.
    return fit(headline, draw, _STEPS, view.max_length, report.verdict != Verdict.IDENTICAL)


def _outcome_item(outcome: SharedOutcome) -> str:
    count, example = len(outcome.files), code(file_title(outcome.files[0]))
    subject = f"{count:,} files, such as {example}" if count > 1 else example
    return blocks.proof_item(outcome.proof, subject)


def _row(group: Group) -> str:
    is_named = len(group.files) == 1 or group.odd_files
    change = cell(group.summary) + (f" ({cell(files_to_name(group))})" if is_named else "")
    verdict = verdict_and_status(group)
    return blocks.row(cell(group.id), verdict, f"{len(group.files):,}", change)


def _headline(report: Report) -> str:
    if report.verdict == Verdict.IDENTICAL:
        respelled = sum(len(set(file.checksums)) > 1 for file in report.files)
        aside = f" ({plural(respelled, 'file')} changed only in spelling or comments)"
        return "**SPIR-V: no changes**" + (aside if respelled else "")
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
