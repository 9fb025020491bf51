"""A `Report` as one HTML file, in which a review is ticked off and ends in one command."""

from collections import defaultdict

from spvdiff.render import cost, report_summary
from spvdiff.render.html.file_rows import FileRows
from spvdiff.render.html.page import fill
from spvdiff.render.interface import with_ids
from spvdiff.render.view import View
from spvdiff.results.gate import is_breaking
from spvdiff.results.proof import differs, is_proved
from spvdiff.results.report import FileChange, Report


def render(report: Report, view: View) -> str:
    rows = FileRows(report, view)
    findings = report_summary.findings(report)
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
        differing=[finding for finding in findings if differs(finding.proof)],
        unsettled=[finding for finding in findings if not differs(finding.proof)],
        proved=[file for file in report.files if file.group and is_proved(file.proof)],
        cost=cost.tree_table(cost.of_report(report)) if view.cost else None,
    )


def _files_by_message(report: Report, view: View) -> dict[str, list[FileChange]]:
    """The files that have each interface change."""
    found = defaultdict(list)
    for file in report.files:
        for message in {change.message for change in with_ids(file.interface, view.gate)}:
            found[message].append(file)
    return found
