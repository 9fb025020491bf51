"""Filling in a template. All text is escaped; only our own style sheets and script are not."""

import re
from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from spvdiff.base.text import plural
from spvdiff.render import cost, proof
from spvdiff.render.interface import sections
from spvdiff.render.report_summary import tallied_sections
from spvdiff.render.summary import in_module
from spvdiff.results.gate import is_breaking
from spvdiff.results.proof import differs
from spvdiff.results.verdict import MEANINGS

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
        cost_caveat=cost.CAVEAT,
        cost_table=cost.table,
        proof_words=proof,
        interface_sections=sections,
        tallied_sections=tallied_sections,
    )
    environment.filters["thousands"] = "{:,}".format
    environment.filters["digest"] = _digest
    environment.tests.update(breaking=is_breaking, differing=differs)
    return environment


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
