"""Running a triage for a command, and telling of the files that it could not compare."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import click

from spvdiff.base.interrupts import stop_if_interrupted
from spvdiff.cli.output import Output, say
from spvdiff.cli.progress import progress_bar
from spvdiff.cli.settings import Settings
from spvdiff.cli.values import TreeFlags
from spvdiff.render.report_summary import skipped_lines
from spvdiff.results.report import Report
from spvdiff.triage.groups.review import Review
from spvdiff.triage.running.run import Triage
from spvdiff.triage.running.workers import Workers, core_count
from spvdiff.triage.trees.folders import folder_trees
from spvdiff.triage.trees.tree import Selection, Trees

_MOST_SOURCES = 5  # in warnings


def selection(tree: TreeFlags) -> Selection:
    return Selection(tree.include, tree.exclude, tree.partial)


def review(tree: TreeFlags) -> Review:
    return Review(frozenset(tree.edit), frozenset(tree.reviewed))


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
