"""A `Series` as one HTML file: the list of steps, and beside it their diffs."""

from spvdiff.render import steps_summary
from spvdiff.render.html.page import fill
from spvdiff.render.html.page_listing import MOST_FOLDED_ROWS, PageListing
from spvdiff.render.view import View
from spvdiff.results.steps import Series


def render(series: Series, view: View) -> str:
    diffs = {step.number: step.diff for step in series.steps if step.diff}
    if series.parting:
        diffs = {0: series.parting.diff}
    share = MOST_FOLDED_ROWS // max(len(diffs), 1)
    titles = {step.number: f"{step.number}. {step.name}" for step in series.steps}
    listings = {
        n: PageListing(diff, view, f"p{n}-", share, titles.get(n, "")) for n, diff in diffs.items()
    }
    return fill(
        "steps_page.html",
        result=series,
        listings=listings,
        view=view,
        words=steps_summary,
        has_statements=any(listing.statement_parts for listing in listings.values()),
    )
