"""Running a triage for a command: what it could not compare, and which files may be accepted.

A file is accepted only with the digest from a report that showed it.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

import click

from spvdiff.base.interrupts import stop_if_interrupted
from spvdiff.base.options import STATEMENTS
from spvdiff.cli.choosing import ChosenFiles, check_digests, choose, files_of, review
from spvdiff.cli.output import Output, progress_bar, say
from spvdiff.cli.printed_commands import Commands
from spvdiff.cli.settings import Settings
from spvdiff.cli.tree_flags import TreeFlags
from spvdiff.render.formats import View
from spvdiff.render.report_summary import file_title, skipped_lines
from spvdiff.render.terminal import unified
from spvdiff.render.terminal.report_text import describe
from spvdiff.results.report import FileChange, Report
from spvdiff.triage.running.run import Triage
from spvdiff.triage.running.workers import Workers, core_count
from spvdiff.triage.trees.folders import folder_trees
from spvdiff.triage.trees.tree import Selection, Trees

_MOST_SOURCES = 5  # in warnings


def selection(tree: TreeFlags) -> Selection:
    return Selection(tree.include, tree.exclude, tree.partial)


def folders(old: str, new: str | None, tree: TreeFlags, settings: Settings) -> Trees:
    if new is None and not tree.suffixes:
        raise click.UsageError("Give two folders, or one folder and --suffixes.")
    new = old if new is None else new
    name_of = partial(settings.name_of, others=(old, new))
    return folder_trees(old, new, selection(tree), tree.suffixes, name_of)


@contextmanager
def triaged(
    trees: Trees, tree: TreeFlags, settings: Settings, failed: Mapping[str, str] | None = None
) -> Iterator[tuple[Triage, Report]]:
    """Compares and groups the files. The triage can give their diffs until the block ends."""
    with Workers(tree.jobs or core_count()) as workers:
        triage = Triage(trees, settings.options, workers, review(tree), failed)
        with progress_bar("Comparing", quiet=settings.output.quiet) as progress:
            report = triage.report(progress)
        stop_if_interrupted()
        for warning in report.warnings:
            settings.output.warn(warning)
        yield triage, report


def tell_errors(report: Report) -> None:
    for file in report.errors:
        say(f"spvdiff: {file.error}")


def tell_skipped(report: Report, output: Output) -> None:
    for line in skipped_lines(report, _MOST_SOURCES):
        output.warn(f"skipped {line}")


def reviewed_files(
    triage: Triage, report: Report, tree: TreeFlags, settings: Settings, commands: Commands
) -> list[FileChange] | None:
    """The chosen files, if `--expect` vouches for them. A wrong digest raises `InputError`.

    Without `--expect` it gives None, having shown the files and the command that would take them.
    """
    choices = choose(report, tree)
    if tree.expect:
        check_digests(choices, tree.expect)
    elif any(choice.files for choice in choices):
        for text in _shown(triage, choices):
            say(text)
        say("spvdiff: nothing was accepted: without --expect, a file may be newer than your review")
        say(f"to accept what is shown above: {commands.accept(choices)}")
        return None
    return files_of(choices, settings.output)


def _shown(triage: Triage, choices: Sequence[ChosenFiles]) -> Iterator[str]:
    """The text to review: each group with all its values, and the diffs that show the rest."""
    options = triage.options._replace(view=STATEMENTS, functions=())
    for _, files, _, group in choices:
        if group:
            yield from describe(group, View(), whole=True)
        if group and not group.needs_every_diff:
            yield from (f"  file: {file_title(file)}" for file in files)
            files = (group.example,) if files else ()
        for file, diff in zip(files, triage.diffs(files, options), strict=True):
            yield f"\n== {file_title(file)}\n{unified.render(diff, View())}"
