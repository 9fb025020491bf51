"""What the shared flags come to: how to compare, how to show it, and where to write it."""

import sys
from typing import Any, NamedTuple

from spvdiff.base.options import INSTRUCTIONS, STATEMENTS, WHOLE_LISTING, Options
from spvdiff.cli.output import Output
from spvdiff.read.inputs import Input, load, load_stream
from spvdiff.render.view import View
from spvdiff.results.gate import Gate


class Settings(NamedTuple):
    options: Options
    view: View
    output: Output
    format_name: str


def from_flags(values: dict[str, Any]) -> Settings:
    """From the values of whichever shared flags a command has."""
    format_name = (
        "side-by-side" if values.get("side_by_side") else values.get("format_name", "unified")
    )
    default_view = STATEMENTS if format_name in ("html", "markdown") else INSTRUCTIONS
    options = Options(
        **{name: values[name] for name in Options._fields if name in values}
    )._replace(
        view=STATEMENTS if values.get("statements") else values.get("view") or default_view,
        expanded=format_name in ("html", "json"),
        header=not values.get("no_header"),
    )
    if format_name == "html":  # the page folds its own context, and draws the graphs
        options = options._replace(context=WHOLE_LISTING, graphs=True)
    path = values.get("output")
    color = False if values.get("no_color") else values.get("color") or None
    output = Output(None if path == "-" else path, values.get("quiet", False), color)
    view = View(
        color=output.uses_color,
        width=output.width,
        indent=not values.get("no_indent"),
        gate=Gate(values.get("fail_on", Gate().level), frozenset(values.get("allow", ()))),
        **{
            name: values[name]
            for name in ("stat", "with_id_map", "cost", "max_length")
            if name in values
        },
    )
    return Settings(options, view, output, format_name)


def load_argument(path: str, options: Options) -> Input:
    """A file named on the command line; `-` is standard input."""
    if path == "-":
        return load_stream(sys.stdin.buffer, "standard input", options.max_size)
    return load(path, path, options.max_size)
