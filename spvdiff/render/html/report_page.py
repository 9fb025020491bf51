"""A `Report` as one HTML file: an index of the groups, and a section with each one's example."""

from spvdiff.render import cost, unified
from spvdiff.render.html.page import fill
from spvdiff.render.html.page_listing import MOST_FOLDED_ROWS, PageListing
from spvdiff.render.report_summary import (
    Diffs,
    can_be_accepted,
    edit_title,
    files_to_name,
    not_compared,
    own_edits,
    shows_every_value,
    unproved_files,
)
from spvdiff.render.view import View
from spvdiff.results.report import Group, Report

_OPEN_PROOFS = 5  # further ones are folded


def render(report: Report, view: View) -> str:
    share = MOST_FOLDED_ROWS // max(len(report.groups), 1)
    groups = [
        (group, group.diff and PageListing(group.diff, view, f"g{n}-", share))
        for n, group in enumerate(report.groups)
    ]
    has_statements = any(listing and listing.statement_parts for _, listing in groups)
    plain = view._replace(color=False)
    diffs = {file: [*unified.marked_lines(diff, plain)] for file, diff in report.diffs.items()}
    may_accept = {group.id for group in report.groups if _shows_every_value(group, report, view)}
    return fill(
        "report_page.html",
        result=report,
        groups=groups,
        diffs=diffs,
        may_accept=may_accept,
        can_be_accepted=can_be_accepted,
        cost=cost.tree_table(cost.of_report(report)) if view.cost else None,
        view=view,
        has_statements=has_statements,
        edit_title=edit_title,
        files_to_name=files_to_name,
        not_compared=not_compared,
        own_edits=own_edits,
        unproved=unproved_files(report),
        open_proofs=_OPEN_PROOFS,
    )


def _shows_every_value(group: Group, report: Report, view: View) -> bool:
    """Whether the page may print the group's commands. It cuts no list, but may lack a diff."""
    if view.stat:
        return shows_every_value(group, Diffs.NONE)
    has_all = all(file in report.diffs or file == group.example for file in group.files)
    return shows_every_value(group, Diffs.ALL if has_all else Diffs.EXAMPLE)
