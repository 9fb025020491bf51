"""A `Report` as one HTML file, in which a review is ticked off and ends in one command."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from spvdiff.render import cost, report_summary
from spvdiff.render.html.file_rows import FileRows
from spvdiff.render.html.page import fill
from spvdiff.render.interface import with_ids
from spvdiff.render.view import View
from spvdiff.results.gate import is_breaking
from spvdiff.results.proof import Proof, differs, is_proved
from spvdiff.results.report import FileChange, Report


class Finding(NamedTuple):
    """An input on which files differ, or a reason why they are not proved."""

    proof: Proof
    files: list[FileChange]


def render(report: Report, view: View) -> str:
    rows = FileRows(report, view)
    findings = _findings(report)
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


def _findings(report: Report) -> list[Finding]:
    """Each input or reason once, with the files that have it. The commonest come first."""
    alike = defaultdict(list)
    for file, proof in report_summary.unproved_files(report):
        alike[proof.outcome, proof.reason, proof.input, proof.results].append((file, proof))
    findings = []
    for pairs in alike.values():
        files, proofs = zip(*pairs, strict=True)
        proof = replace(proofs[0], unobserved=sum(proof.unobserved for proof in proofs))
        if len({(other.module, other.entry_point) for other in proofs}) > 1:
            proof = replace(proof, module=None, entry_point=None)
        findings.append(Finding(proof, list(files)))
    return sorted(findings, key=lambda finding: -len(finding.files))


def _files_by_message(report: Report, view: View) -> dict[str, list[FileChange]]:
    """The files that have each interface change."""
    found = defaultdict(list)
    for file in report.files:
        for message in {change.message for change in with_ids(file.interface, view.gate)}:
            found[message].append(file)
    return found
