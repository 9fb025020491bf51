"""A `Diff` as one HTML file that needs nothing else."""

from spvdiff.render.html.page import fill
from spvdiff.render.html.page_listing import PageListing
from spvdiff.render.view import View
from spvdiff.results.diff import Diff


def render(diff: Diff, view: View) -> str:
    listing = PageListing(diff, view)
    has_statements = bool(listing.statement_parts)
    return fill(
        "diff_page.html", result=diff, listing=listing, view=view, has_statements=has_statements
    )
