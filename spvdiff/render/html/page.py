"""The pages for a diff, a series of steps and a failure, and filling in a template.

A page is one file that needs nothing else. All text is escaped; only our own style sheets and
script are not.
"""

import re
from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from spvdiff.base.text import in_module, plural
from spvdiff.render import cost, proof, steps_summary
from spvdiff.render.formats import View
from spvdiff.render.html.page_listing import MOST_FOLDED_ROWS, PageListing
from spvdiff.render.interface import sections
from spvdiff.results.diff import Diff, Line
from spvdiff.results.gate import is_breaking
from spvdiff.results.proof import differs
from spvdiff.results.steps import Series
from spvdiff.results.verdict import MEANINGS


def render_diff(diff: Diff, view: View) -> str:
    listing = PageListing(diff, view)
    has_statements = bool(listing.statement_parts)
    return fill(
        "diff_page.html", result=diff, listing=listing, view=view, has_statements=has_statements
    )


def render_steps(series: Series, view: View) -> str:
    """The list of steps, and beside it their diffs."""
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


_PACKAGE = "spvdiff.render.html"
_STYLES = "page", "listing", "graph", "triage", "steps"
_SCRIPTS = (
    "common",
    "places",
    "filter",
    "history",
    "views",
    "tools",
    "ids",
    "graphs",
    "copying",
    "step_search",
    "file_search",
    "command",
    "ticks",
    "edit_at_hand",
)


def render_failure(message: str) -> str:
    return fill("failure_page.html", message=message)


def fill(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    style = _inline(f"styles/{name}.css" for name in _STYLES)
    script = _inline(f"scripts/{name}.js" for name in _SCRIPTS)
    # The browser loads nothing, and runs nothing but this style and this script.
    policy = (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    environment.globals.update(
        style=style,
        script=script,
        policy=Markup(policy),
        meanings=MEANINGS,
        plural=plural,
        in_module=in_module,
        name_pieces=_name_pieces,
        line_classes=_line_classes,
        cost_caveat=cost.CAVEAT,
        cost_table=cost.table,
        proof_words=proof,
        interface_sections=sections,
    )
    environment.filters["thousands"] = "{:,}".format
    environment.filters["digest"] = _digest
    environment.tests.update(breaking=is_breaking, differing=differs)
    return environment


def _line_classes(line: Line) -> str:
    """The CSS classes of a line's cell."""
    classes = ["moved"] if line.moved else []
    if line.kind not in ("instruction", "statement"):
        classes += ["flush", "prose"]
    elif "\n" in line.text:
        classes.append("flush")
    if line.kind == "statement":
        classes.append("glsl")
    return " ".join(classes)


def _name_pieces(name: str, other: str) -> list[tuple[str, bool]]:
    """A path in pieces, each with whether a narrow header must keep it.

    It keeps the file's name, and the folders in which the path differs from the other.
    """
    parts, others = (re.split(r"(?<=[/\\:])", path) for path in (name, other))
    shortest = min(len(parts), len(others))
    start = next((n for n in range(shortest) if parts[n] != others[n]), shortest - 1)
    shared_end = next((n for n in range(shortest) if parts[-1 - n] != others[-1 - n]), shortest)
    end = max(len(parts) - shared_end, start + 1)
    kept = {*range(start, end), len(parts) - 1}
    runs = groupby(enumerate(parts), lambda numbered: numbered[0] in kept)
    return [("".join(part for _, part in run), is_kept) for is_kept, run in runs]


def _inline(names: Iterable[str]) -> Markup:
    folder = files(_PACKAGE) / "templates"
    return Markup("".join((folder / name).read_text("utf-8") for name in names))


def _digest(text: str) -> str:
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()
