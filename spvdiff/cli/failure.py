"""Leaving a report of a failure in the file of `-o`, so that no later step takes an older one's.

The failure may be that the command line cannot be parsed, so this reads it again, leniently.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from spvdiff.base.options import DEFAULT_MAX_SIZE
from spvdiff.cli.output import Output
from spvdiff.cli.published import without_machine_paths
from spvdiff.cli.settings import PUBLISHED_FORMATS
from spvdiff.read.sniff import looks_like_spirv
from spvdiff.render.formats import render_failure
from spvdiff.triage.trees.shaders import has_shader_format, has_spirv_suffix
from spvdiff.triage.trees.tree import Pair, Selection, read_start

_HUNK = b"@@ "  # a diff may quote enough assembly to look like a module


class _Request(NamedTuple):
    path: str
    format_name: str
    inputs: list[str]  # whatever may name a file or a folder
    include: tuple[str, ...]
    suffixes: tuple[str, ...]


def leave_report(
    command: click.Command, arguments: Sequence[str], message: str, *, is_misuse: bool
) -> None:
    """Writes the failure where the command was to write its report, unless that may be an input.

    A command line that makes no sense creates no file, but does replace an old report.
    Raises `InputError` if the file is named as an input, or cannot be written.
    """
    request = _request(command, arguments)
    if not request or (is_misuse and not os.path.exists(request.path)):
        return
    if request.format_name in PUBLISHED_FORMATS:
        message = without_machine_paths(message, [*request.inputs, request.path])
    output = Output(request.path)
    output.refuse_to_overwrite(request.inputs)
    if not _may_be_an_input(request):
        output.write(render_failure(message, request.format_name))


def _request(command: click.Command, arguments: Sequence[str]) -> _Request | None:
    options = (
        click.Option([*o.opts, o.name], is_flag=o.is_flag, nargs=o.nargs, multiple=o.multiple)
        for o in command.params
        if isinstance(o, click.Option) and o.name
    )
    lenient = click.Command(None, params=[*options, click.Argument(["words"], nargs=-1)])
    values = lenient.make_context(
        None, list(arguments), resilient_parsing=True, ignore_unknown_options=True
    ).params
    if "format_name" not in values or values.get("output") in (None, "-"):
        return None
    return _Request(
        values["output"],
        "side-by-side" if values["side_by_side"] else values["format_name"] or "unified",
        [
            *(values["words"] or ()),
            *(values.get("given") or ()),
            *filter(None, map(values.get, ("against", "grammar"))),
        ],
        values.get("include") or (),
        values.get("suffixes") or (),
    )


def _may_be_an_input(request: _Request) -> bool:
    """Whether the file is a shader, or one that a triage would compare whatever it holds."""
    path = request.path
    if not os.path.isfile(path):
        return False
    data = read_start(path, path, DEFAULT_MAX_SIZE)
    if has_spirv_suffix(os.path.realpath(path)) or has_shader_format(data):
        return True
    if looks_like_spirv(data) and _HUNK not in data:
        return True
    # Where a glob starts from is not known in a repository, so each folder above is tried.
    parts = Path(path).resolve().parts
    endings = ("/".join(parts[n:]) for n in range(1, len(parts)))
    wanted = (Selection(request.include).wants(Pair(ending, None)) for ending in endings)
    return path.endswith(request.suffixes) or (bool(request.include) and any(wanted))
