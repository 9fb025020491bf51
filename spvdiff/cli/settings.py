"""What the shared flags come to: how to compare, how to show it, and where to write it."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from spvdiff.base.given import is_file, read_given
from spvdiff.base.options import INSTRUCTIONS, STATEMENTS, WHOLE_LISTING, Options, Progress
from spvdiff.cli.flags import Flags
from spvdiff.cli.output import Output, progress_bar
from spvdiff.compile import with_sources_compiled
from spvdiff.read.inputs import Input, load, load_stream
from spvdiff.render.formats import TERMINAL_FORMATS, View
from spvdiff.results.gate import Gate

PUBLISHED_FORMATS = ("markdown", "html", "junit")


class Settings(NamedTuple):
    options: Options
    view: View
    output: Output
    format_name: str
    given: tuple[str, ...]  # as the flags spell it
    is_view_chosen: bool  # by `--view` or its variable

    @property
    def is_published(self) -> bool:
        return self.format_name in PUBLISHED_FORMATS

    def name_of(self, path: str, others: Sequence[str] = ()) -> str:
        """What the output calls a file or a folder of the command line, beside the others."""
        if not self.is_published:
            return path
        from spvdiff.cli.published import published_name  # loads pathlib

        return published_name(path, others)

    def proof_progress(self) -> AbstractContextManager[Progress | None]:
        """A progress bar for work that is long only if it includes proofs."""
        return progress_bar("Proving", quiet=self.output.quiet or not self.options.prove)


def from_flags(flags: Flags) -> Settings:
    format_name = "side-by-side" if flags.side_by_side else flags.format_name
    default_view = STATEMENTS if format_name in ("html", "markdown") else INSTRUCTIONS
    is_page = format_name == "html"  # which folds its own context, and draws the graphs
    gate = Gate(flags.fail_on, frozenset(flags.allow))
    given, given_is_whole = read_given(flags.given)
    options = Options(
        view=STATEMENTS if flags.statements else flags.view or default_view,
        expanded=format_name in ("html", "json"),
        both_views=format_name not in TERMINAL_FORMATS,
        context=WHOLE_LISTING if is_page else flags.context,
        full=flags.full,
        raw_id=flags.raw_id,
        comment=flags.comment,
        header=not flags.no_header,
        functions=flags.functions,
        ignore_debug=flags.ignore_debug,
        ignore_set_binding=flags.ignore_set_binding,
        ignore_location=flags.ignore_location,
        grammar=flags.grammar,
        max_size=flags.max_size,
        compile=flags.compile,
        compile_timeout=flags.compile_timeout,
        cost=flags.cost,
        graphs=is_page,
        prove=flags.prove or bool(flags.given) or gate.needs_proof,
        prove_budget=flags.prove_budget,
        tolerance=flags.tolerance,
        given=given,
        given_is_whole=given_is_whole,
        validate=flags.validate or bool(flags.target_env),
        target_env=flags.target_env,
    )
    color = False if flags.no_color else flags.color or None
    output = Output(None if flags.output == "-" else flags.output, flags.quiet, color)
    output.refuse_to_overwrite(filter(is_file, flags.given))
    view = View(
        color=output.uses_color,
        width=output.width,
        indent=not flags.no_indent,
        stat=flags.stat,
        with_id_map=flags.with_id_map,
        cost=flags.cost,
        max_length=flags.max_length,
        gate=gate,
    )
    return Settings(options, view, output, format_name, flags.given, bool(flags.view))


def load_arguments(paths: Sequence[str], settings: Settings) -> Sequence[Input]:
    """Loads the files of the command line, and compiles the sources. `-` is standard input."""
    settings.output.refuse_to_overwrite(paths)
    inputs = [_load(path, settings, paths) for path in paths]
    return with_sources_compiled(inputs, [p if p != "-" else None for p in paths], settings.options)


def _load(path: str, settings: Settings, others: Sequence[str]) -> Input:
    max_size = settings.options.max_size
    if path == "-":
        return load_stream(sys.stdin.buffer, "standard input", max_size)
    return Input(settings.name_of(path, others), load(path, path, max_size).data)
