"""`spvdiff steps`."""

import os
import re
from collections.abc import Sequence

import click

from spvdiff.cli.flags import EVERY_COMPARISON, Flags, GroupedHelp, format_flags, with_flags
from spvdiff.cli.output import DIFFERENT, SAME
from spvdiff.cli.settings import Settings, from_flags, load_arguments
from spvdiff.render.formats import STEPS_FORMATS, render_steps
from spvdiff.results.gate import Gate
from spvdiff.results.steps import Series
from spvdiff.steps.follow import StepFilter, follow
from spvdiff.steps.parting import against_other
from spvdiff.steps.runs import PassRun, folder_files, from_inputs

_INPUT = click.Path(readable=False, allow_dash=True)


def _pattern(
    ctx: click.Context, param: click.Parameter, value: str | None
) -> re.Pattern[str] | None:
    try:
        return None if value is None else re.compile(value)
    except (re.error, OverflowError, RecursionError) as error:
        raise click.BadParameter(str(error)) from None


@click.command("steps", cls=GroupedHelp, short_help="Show which pass of spirv-opt changed what.")
@click.argument("inputs", nargs=-1, required=True, type=_INPUT, metavar="LOG | FILE... | FOLDER")
@click.option(
    "--step",
    "chosen",
    metavar="N|NAME",
    multiple=True,
    help="Show this step's diff. May be repeated.",
)
@click.option(
    "--grep",
    metavar="REGEX",
    callback=_pattern,
    help="Only steps with a changed line that matches.",
)
@click.option(
    "--against", metavar="OTHER", type=_INPUT, help="Show where another run parts from it."
)
@with_flags(format_flags(STEPS_FORMATS), *EVERY_COMPARISON)
def command(
    inputs: tuple[str, ...],
    chosen: tuple[str, ...],
    grep: re.Pattern[str] | None,
    against: str | None,
    flags: Flags,
) -> int:
    """List the steps that changed a module: in a log of `spirv-opt --print-all`, or in files.

    \b
    Examples:
      spirv-opt -O --print-all in.spv -o out.spv 2> log.txt
      spvdiff steps log.txt --grep OpControlBarrier
      spvdiff steps log.txt --step ssa-rewrite -s
      spvdiff steps log.txt --prove
      spvdiff steps good.txt --against bad.txt
    """
    if against and (chosen or grep):
        raise click.UsageError("--against shows one diff, and takes no --step or --grep.")
    settings = from_flags(flags)
    options, view, format_name = settings.options, settings.view, settings.format_name
    run = _load(inputs, settings)
    with settings.proof_progress() as progress:
        if against:
            other = _load([against], settings)
            series = against_other(run, other, options, progress, with_steps=format_name == "json")
        else:
            with_diffs = bool(chosen) or (format_name in ("html", "markdown") and not view.stat)
            series = follow(run, StepFilter(chosen, grep, with_diffs), options, progress)
    for warning in series.warnings:
        settings.output.warn(warning)
    settings.output.write(render_steps(series, format_name, view))
    return DIFFERENT if _fails(series, view.gate) else SAME


def _fails(series: Series, gate: Gate) -> bool:
    if series.parting:
        diff = series.parting.diff
        return gate.fails(diff.verdict, diff.interface, diff.proof)
    if series.is_against:
        return gate.fails(series.verdict, ())
    return any(gate.fails(step.verdict, step.interface, step.proof) for step in series.steps)


def _load(paths: Sequence[str], settings: Settings) -> PassRun:
    if len(paths) == 1 and os.path.isdir(paths[0]):
        paths = folder_files(paths[0], settings.options)
    return from_inputs(load_arguments(paths, settings), settings.options)
