"""The rule of accepting: a file is taken only with the digest from a report that showed it."""

from collections.abc import Iterator, Sequence

from spvdiff.base.options import STATEMENTS
from spvdiff.cli.choosing import ChosenFiles, check_digests, choose, files_of
from spvdiff.cli.commands import Commands
from spvdiff.cli.output import say
from spvdiff.cli.settings import Settings
from spvdiff.cli.values import TreeFlags
from spvdiff.render.report_summary import file_title
from spvdiff.render.terminal import unified
from spvdiff.render.terminal.report_text import describe
from spvdiff.render.view import View
from spvdiff.results.report import FileChange, Report
from spvdiff.triage.running.run import Triage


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
