"""A `Diff` as one HTML file that needs nothing else."""

from spvdiff.render.html.page import fill
from spvdiff.render.html.page_listing import PageListing
from spvdiff.render.view import View
from spvdiff.results.diff import Diff


def render(diff: Diff, view: View) -> str:
    return fill("diff_page.html", result=diff, listing=PageListing(diff, view), view=view)
