"""Comparing two files, and printing the result."""

from spvdiff.cli.output import DIFFERENT, SAME
from spvdiff.cli.settings import Settings, load_argument
from spvdiff.pipeline import diff_inputs
from spvdiff.render.formats import render_diff
from spvdiff.render.summary import verdict_line


def compare_files(old: str, new: str, settings: Settings) -> int:
    """Gives the exit code."""
    settings.output.spare((old, new))
    inputs = load_argument(old, settings.options), load_argument(new, settings.options)
    diff = diff_inputs(*inputs, settings.options)
    for warning in diff.warnings:
        settings.output.warn(warning)
    text = render_diff(diff, settings.format_name, settings.view)
    settings.output.write(text)
    if not text:
        settings.output.tell_a_person("; ".join([verdict_line(diff), *diff.notes]))
    return DIFFERENT if settings.view.gate.fails(diff.verdict, diff.interface) else SAME
