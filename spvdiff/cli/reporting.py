"""Printing the report of a triage: as a list of paths, as every diff of a group, or in a format."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import click

from spvdiff.base.options import DEFAULT_CONTEXT, STATEMENTS
from spvdiff.cli import choosing
from spvdiff.cli.output import DIFFERENT, SAME, TROUBLE, progress_bar, say
from spvdiff.cli.printed_commands import Commands
from spvdiff.cli.settings import Settings
from spvdiff.cli.tree_flags import TreeFlags
from spvdiff.cli.triaging import tell_errors, tell_skipped, triaged
from spvdiff.render.formats import TERMINAL_FORMATS, render_diff, render_report
from spvdiff.render.report_summary import Diffs, file_title
from spvdiff.render.terminal.report_text import cost_lines, describe
from spvdiff.results.report import FileChange, Report
from spvdiff.results.verdict import Verdict
from spvdiff.triage.running.diffs import within_budget, without_failing_diffs
from spvdiff.triage.running.run import Triage
from spvdiff.triage.running.workers import core_count
from spvdiff.triage.trees.tree import Trees


def print_report(trees: Trees, tree: TreeFlags, settings: Settings, commands: Commands) -> int:
    """Triages the trees and prints the report. Gives the exit code."""
    if tree.sources or settings.options.compile:
        from spvdiff.triage.trees.compiled import compiled_trees

        with progress_bar("Compiling", quiet=settings.output.quiet) as progress:
            trees = compiled_trees(trees, settings.options, tree.jobs or core_count(), progress)
        commands = commands._replace(accepting=None)
    attempt = partial(_print_report, trees, tree, settings, commands)
    # The diffs of `--group` are printed as they come, so that report cannot start again.
    return attempt({}) if tree.groups else without_failing_diffs(attempt)


def _print_report(
    trees: Trees, tree: TreeFlags, settings: Settings, commands: Commands, failed: Mapping[str, str]
) -> int:
    output, is_for_a_terminal = settings.output, settings.format_name in TERMINAL_FORMATS
    is_list = tree.list_paths or tree.nul
    if is_list and not is_for_a_terminal:
        raise click.UsageError(f"--list has no {settings.format_name} format.")
    if tree.expect and not tree.groups:
        raise click.UsageError("--expect needs --group.")
    has_every_diff = is_for_a_terminal and bool(tree.groups) and not is_list
    if not settings.is_view_chosen and not has_every_diff:  # examples are statements
        settings = settings._replace(options=settings.options._replace(view=STATEMENTS))
    with triaged(trees, tree, settings, failed) as (triage, whole):
        output.refuse_to_overwrite(triage.paths_on_disk())
        report = _narrowed(whole, tree)
        if not settings.options.functions:  # which would keep some of a file's changes out of view
            report = commands.added_to(report)
        # A person at a terminal reads the errors in the report, and need not be told twice.
        is_overview = is_for_a_terminal and not is_list and not has_every_diff
        if not (is_overview and output.is_terminal and not output.quiet):
            tell_errors(whole)
        if is_list or has_every_diff:
            tell_skipped(whole, output)
        if is_list:
            files = _listed(report, tree, settings)
            output.write(_paths(files, nul=tree.nul and not output.is_terminal))
        elif has_every_diff:
            output.write_each(_every_diff(triage, report, settings))
        elif output.path or not output.quiet:
            shown = _with_diffs(triage, report, settings, of_every_file=bool(tree.groups))
            output.write(render_report(shown, settings.format_name, settings.view))
        gate = settings.view.gate
        if whole.errors:
            return TROUBLE
        if gate.fails_on_breaking and not triage.has_spirv():
            cause = "none of the selected files holds SPIR-V. Add --sources to compile shaders"
            say(f"spvdiff: --fail-on {gate.level} checked nothing: {cause}")
            return TROUBLE
    fails = gate.fails(Verdict.IDENTICAL, ()) or any(map(gate.fails_file, report.files))
    return DIFFERENT if fails else SAME


def _narrowed(report: Report, tree: TreeFlags) -> Report:
    if not tree.groups:
        return report
    groups = choosing.named_groups(report, tree.groups)
    if tree.expect:
        choosing.check_digests([*map(choosing.choice_of_group, groups)], tree.expect)
    return choosing.only_groups(report, groups)


def _listed(report: Report, tree: TreeFlags, settings: Settings) -> Sequence[FileChange]:
    """The files of `--list`. A group's list may be piped into an accept, so it has no odd file."""
    if not tree.groups:
        return [file for file in report.files if file.group or file.error]
    return choosing.files_of([*map(choosing.choice_of_group, report.groups)], settings.output)


def _paths(files: Iterable[FileChange], *, nul: bool) -> str:
    if nul:  # as the file system has them, whatever its encoding
        paths = (os.fsencode(file.real_path).decode(errors="surrogateescape") for file in files)
        return "".join(path + "\0" for path in paths)
    return "".join(file.path + "\n" for file in files)


def _with_diffs(
    triage: Triage, report: Report, settings: Settings, *, of_every_file: bool
) -> Report:
    """Adds the diffs that the format shows: examples, and for a page a short one of each file."""
    format_name, is_stat = settings.format_name, settings.view.stat
    if format_name == "json" or (is_stat and format_name in TERMINAL_FORMATS):
        return report
    report = triage.with_examples(report)
    if format_name != "html" or is_stat:
        return report
    files = report.files if of_every_file else within_budget(report)
    short = settings.options._replace(context=DEFAULT_CONTEXT, graphs=False)
    return replace(report, diffs=dict(zip(files, triage.diffs(files, short), strict=True)))


def _every_diff(triage: Triage, report: Report, settings: Settings) -> Iterator[str]:
    view = settings.view
    for group in report.groups:
        lines = describe(group, view, whole=True, diffs=Diffs.NONE if view.stat else Diffs.ALL)
        yield "".join(line + "\n" for line in lines)
        for file, diff in zip(group.files, triage.diffs(group.files, triage.options), strict=True):
            yield f"\n== {file_title(file)}\n{render_diff(diff, settings.format_name, view)}"
        if group.command and len(group.files) > 1 and not view.stat:  # the first has scrolled away
            yield f"\nto accept: {group.command}\n"
    yield from (line + "\n" for line in cost_lines(report, view))
