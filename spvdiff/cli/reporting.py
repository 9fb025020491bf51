"""What the commands that compare many files share: running the triage and printing its report."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import click

from spvdiff.base.errors import InputError
from spvdiff.base.options import STATEMENTS
from spvdiff.cli.commands import CommandsFor
from spvdiff.cli.output import DIFFERENT, SAME, TROUBLE, Output, say
from spvdiff.cli.progress import progress_bar
from spvdiff.cli.settings import Settings
from spvdiff.render.formats import TERMINAL_FORMATS, render_diff, render_report
from spvdiff.render.report_summary import file_title
from spvdiff.render.report_text import cost_lines, describe
from spvdiff.results.report import Report
from spvdiff.results.verdict import Verdict
from spvdiff.triage.examine import Wanted
from spvdiff.triage.folders import folder_trees
from spvdiff.triage.page_diffs import within_budget
from spvdiff.triage.review import Review
from spvdiff.triage.run import Triage, pair_of
from spvdiff.triage.trees import Selection, Trees
from spvdiff.triage.workers import Workers, core_count


def selection(values: dict[str, Any]) -> Selection:
    return Selection(values["include"], values["exclude"], values.get("partial", False))


def review(values: dict[str, Any]) -> Review:
    return Review(frozenset(values["edit"]), frozenset(values["reviewed"]))


def folders(old: str, new: str | None, values: dict[str, Any]) -> Trees:
    if new is None and not values["suffixes"]:
        raise click.UsageError("Give two folders, or one folder and --suffixes.")
    return folder_trees(old, old if new is None else new, selection(values), values["suffixes"])


def run_triage(
    trees: Trees, settings: Settings, values: dict[str, Any], wanted: Wanted
) -> tuple[Triage, Report]:
    jobs = values["jobs"] or core_count()
    with Workers(jobs) as workers, progress_bar(quiet=settings.output.quiet) as progress:
        triage = Triage(trees, settings.options, workers, wanted, review(values))
        report = triage.report(progress)
    for warning in report.warnings:
        settings.output.warn(warning)
    return triage, report


def only_groups(report: Report, ids: Sequence[str], digests: Sequence[str]) -> Report:
    """If any digest is given, each group must have one of them."""
    if digests and not ids:
        raise click.UsageError("--expect needs --group.")
    groups = {group.id: group for group in report.groups}
    for id_ in ids:
        if id_ not in groups:
            cause = "no such group: it is accepted already, or the files or the flags have changed"
            raise InputError(id_, cause)
        if digests and groups[id_].digest not in digests:
            raise InputError(id_, "the group's files are not those of the report: review it again")
    edits = (
        replace(edit, files=tuple(file for file in edit.files if file.group in ids))
        for edit in report.edits
    )
    return replace(
        report,
        edits=tuple(edit for edit in edits if edit.files),
        files=tuple(file for file in report.files if file.group in ids),
        groups=tuple(group for group in report.groups if group.id in ids),
    )


def tell_errors(report: Report) -> None:
    for file in report.errors:
        say(f"spvdiff: {file.error}")


def tell_skipped(report: Report, output: Output) -> None:
    for file in report.skipped:
        output.warn(f"skipped {file.path}: {file.reason}")


def print_report(
    trees: Trees, settings: Settings, values: dict[str, Any], commands_for: CommandsFor
) -> int:
    """Gives the exit code."""
    output, format_name = settings.output, settings.format_name
    listing = values["list_paths"] or values["nul"]
    if listing and format_name not in TERMINAL_FORMATS:
        raise click.UsageError(f"--list has no {format_name} format.")
    for_reading = format_name in TERMINAL_FORMATS and not listing
    is_written = bool(output.path or not output.quiet)
    groups, digests = values["groups"], values["expect"]
    needs_no_diff = (
        listing or format_name == "json" or (for_reading and (settings.view.stat or groups))
    )
    if not values["view"] and not (for_reading and groups):  # examples are statements
        settings = settings._replace(options=settings.options._replace(view=STATEMENTS))
    briefs = format_name == "html" and is_written and not settings.view.stat
    wanted = Wanted(
        examples=is_written and not needs_no_diff,
        groups=groups if (for_reading and is_written) or briefs else (),
        briefs=briefs,
    )
    triage, whole = run_triage(trees, settings, values, wanted)
    output.spare(_inputs(trees, whole))
    report = only_groups(whole, groups, digests) if groups or digests else whole
    report = _with_commands(report, commands_for)
    if briefs:
        diffs = triage.diffs if groups else within_budget(report, triage.diffs)
        report = replace(report, diffs=diffs)
    # Errors are told once to a person, and never kept from one.
    if not (for_reading and not groups and output.is_terminal and not output.quiet):
        tell_errors(whole)
    if listing or (for_reading and groups):
        tell_skipped(whole, output)
    if listing:
        output.write(_paths(report, nul=values["nul"] and not output.is_terminal))
    elif for_reading and groups:
        output.write_each(_every_diff(triage, report, settings))
    elif is_written:
        output.write(render_report(report, format_name, settings.view))
    if whole.errors:
        return TROUBLE
    gate = settings.view.gate
    fails = gate.fails(Verdict.IDENTICAL, ()) or any(map(gate.fails_file, report.files))
    return DIFFERENT if fails else SAME


def _inputs(trees: Trees, report: Report) -> Iterator[str]:
    for file in report.files:
        for tree, path in zip((trees.old, trees.new), pair_of(file), strict=False):
            if tree.folder is not None and isinstance(path, str):
                yield os.path.join(tree.folder, path)


def _with_commands(report: Report, commands_for: CommandsFor) -> Report:
    found = ((group, commands_for(group)) for group in report.groups)
    groups = (replace(group, command=accept, show_command=show) for group, (accept, show) in found)
    return replace(report, groups=tuple(groups))


def _paths(report: Report, *, nul: bool) -> str:
    changed = [file for file in report.files if file.group or file.error]
    if nul:  # as the file system has them, whatever its encoding
        paths = (os.fsencode(file.real_path).decode(errors="surrogateescape") for file in changed)
        return "".join(path + "\0" for path in paths)
    return "".join(file.path + "\n" for file in changed)


def _every_diff(triage: Triage, report: Report, settings: Settings) -> Iterator[str]:
    for group in report.groups:
        yield "".join(line + "\n" for line in describe(group, settings.view, whole=True))
        for file in group.files:
            text = render_diff(triage.diffs[file], settings.format_name, settings.view)
            yield f"\n== {file_title(file)}\n{text}"
    yield from (line + "\n" for line in cost_lines(report, settings.view))
