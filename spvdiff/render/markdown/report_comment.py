"""A `Report` as a comment: the verdict, errors, breaks, differences, then the groups.

A few groups are in view. Many are folded, under tables of the edits and the groups.
"""

from spvdiff.base.text import plural
from spvdiff.render import cost
from spvdiff.render.interface import ImpactSection
from spvdiff.render.markdown import blocks
from spvdiff.render.markdown.fitting import Limits, fit
from spvdiff.render.markdown.group_section import GroupSection, tally_item
from spvdiff.render.markdown.literal import cell, code
from spvdiff.render.report_summary import (
    FEW_GROUPS,
    Finding,
    breaking_files,
    edit_title,
    file_counts,
    file_title,
    files_to_name,
    findings,
    group_status,
    legend,
    needs_edit_table,
    not_compared,
    proof_counts,
    table_edits,
    tallied_sections,
)
from spvdiff.render.view import View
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
    proofs = [*map(_finding, findings(report))]
    interface = [
        ImpactSection(title, is_breaking, [*map(tally_item, tallies)])
        for title, is_breaking, tallies in tallied_sections(report.files, view.gate)
    ]
    has_table = view.stat or needs_edit_table(report)
    listed, other_edits = table_edits(report.edits if has_table else ())
    edits = [blocks.row(cell(e.id), f"{len(e.files):,}", cell(edit_title(e))) for e in listed]
    rows = [*map(_row, report.groups)]
    sections = [GroupSection(group, report.diffs, view) for group in report.groups]
    counts = cost.tree_table(cost.of_report(report)) if view.cost else None
    warnings = [*map(code, report.warnings)]

    def draw(most: Limits) -> list[str]:
        shown = sections[: most["examples"]]
        is_in_view = not view.stat and len(shown) == len(sections) <= FEW_GROUPS
        breaking, compatible = blocks.interface(interface, most["interface"])
        has_patterns = not is_in_view or any(s.has_patterns(most) for s in sections)
        key = legend(report.edits) if most["edits"] and (edits or has_patterns) else ""
        return [
            *blocks.bullets("Could not be compared:", errors, most["errors"], "error"),
            *breaking,
            *blocks.proofs(proofs, most["proofs"]),
            *blocks.bullets("Skipped:", skipped, most["skipped"], "skipped file"),
            *compatible,
            *blocks.table(_EDITS_HEAD, edits, most["edits"], "edit"),
            *([f"_{other_edits}._"] if other_edits and edits and most["edits"] else []),
            *blocks.table(_HEAD, [] if is_in_view else rows, most["rows"], "group"),
            *([code(key)] if key and not is_in_view else []),
            *([_HOW_TO_GO_ON] if shown and not is_in_view else []),
            *(b for s in shown for b in (s.in_view(most) if is_in_view else s.folded(most))),
            *([code(key)] if key and is_in_view else []),
            *blocks.left_out(len(sections) - len(shown), "example"),
            *blocks.cost(counts, most["cost"]),
            *blocks.bullets("Warnings:", warnings, most["warnings"], "warning"),
        ]

    headline = "; ".join([_headline(report), *not_compared(report)])
    return fit(headline, draw, _STEPS, view.max_length, _has_news(report))


def _finding(finding: Finding) -> str:
    count, example = len(finding.files), code(file_title(finding.files[0]))
    subject = f"{count:,} files, such as {example}" if count > 1 else example
    return blocks.proof_item(finding.proof, subject)


def _row(group: Group) -> str:
    is_named = len(group.files) == 1 or group.odd_files
    change = cell(group.summary) + (f" ({cell(files_to_name(group))})" if is_named else "")
    verdict = "; ".join(filter(None, (group.verdict, group_status(group))))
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
