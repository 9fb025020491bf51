"""`spvdiff accept`."""

from collections import Counter

import click

from spvdiff.base.errors import InputError
from spvdiff.base.text import one_line, plural
from spvdiff.cli import tree_flags
from spvdiff.cli.choosing import choose, files_of
from spvdiff.cli.flags import COMPARING, PROVING, QUIET, READING, Flags, GroupedHelp, with_flags
from spvdiff.cli.output import SAME, TROUBLE, Output, say
from spvdiff.cli.printed_commands import for_folders
from spvdiff.cli.settings import from_flags
from spvdiff.cli.tree_flags import TreeFlags
from spvdiff.cli.triaging import folders, reviewed_files, tell_errors, tell_skipped, triaged
from spvdiff.results.proof import differs
from spvdiff.results.report import FileChange, Report
from spvdiff.results.verdict import Verdict
from spvdiff.triage.trees.accept import Acceptor

_DONE = {"update": "updated", "add": "added", "delete": "deleted", "keep": "kept"}
_FOLDER = click.Path(exists=True, file_okay=False)


@click.command("accept", cls=GroupedHelp, short_help="Copy some of the new files over the goldens.")
@click.argument("old_dir", type=_FOLDER)
@click.argument("new_dir", type=_FOLDER, required=False)
@click.option(
    "--up-to",
    type=click.Choice([*map(str, Verdict)]),
    help="Take every file with this verdict or a milder one.",
)
@click.option("--delete", is_flag=True, help="Also delete goldens that were removed or renamed.")
@click.option("-n", "--dry-run", is_flag=True, help="Say what would be done, and do nothing.")
@with_flags(
    tree_flags.CHOOSING,
    tree_flags.ACCEPTING,
    tree_flags.PAIRING,
    COMPARING,
    PROVING,
    READING,
    QUIET,
)
def command(
    old_dir: str,
    new_dir: str | None,
    up_to: str | None,
    delete: bool,
    dry_run: bool,
    flags: Flags,
    tree: TreeFlags,
) -> int:
    """Copy the chosen files from NEW_DIR over the goldens in OLD_DIR, byte for byte.

    \b
    Examples:
      spvdiff accept goldens/ actual/ --up-to debug
      spvdiff accept goldens/ actual/ --group 5d1c09a3be --expect 0f3a71c2d94be865
      spvdiff accept goldens/ actual/ --group 5d1c09a3be:1-41+43-700 --dry-run
    """
    _check_choice(up_to, tree)
    settings = from_flags(flags)
    trees = folders(old_dir, new_dir, tree, settings)
    with triaged(trees, tree, settings) as (triage, report):
        tell_errors(report)
        tell_skipped(report, settings.output)
        chosen: list[FileChange] | None
        if up_to:
            chosen = _files_up_to(report, Verdict(up_to), settings.output)
        elif dry_run and not tree.expect:
            chosen = files_of(choose(report, tree), settings.output)
        else:
            commands = for_folders(old_dir, new_dir, tree, settings)
            chosen = reviewed_files(triage, report, tree, settings, commands)
    if chosen is None:
        return TROUBLE
    acceptor = Acceptor(trees, settings.options.max_size, delete, dry_run)
    succeeded = _accept(chosen, acceptor, settings.output)
    return SAME if succeeded and not report.errors else TROUBLE


def _check_choice(up_to: str | None, tree: TreeFlags) -> None:
    is_chosen = tree.groups or tree.files or tree.reviewed
    if not (up_to or is_chosen):
        raise click.UsageError("Say what to accept, with --group, --file, --reviewed or --up-to.")
    if up_to and (is_chosen or tree.expect):
        raise click.UsageError(
            "--up-to cannot be combined with --group, --file, --reviewed or --expect: "
            "run it as a command of its own."
        )


def _files_up_to(report: Report, verdict: Verdict, output: Output) -> list[FileChange]:
    """The files with this verdict or a milder one. Warns of each that `--prove` holds back."""
    mild = [file for file in report.files if not file.error and file.severity <= verdict]
    for file in mild:
        if differs(file.proof):
            output.warn(f"left out {file.path}, which computes something else")
    return [file for file in mild if not differs(file.proof)]


def _accept(files: list[FileChange], acceptor: Acceptor, output: Output) -> bool:
    def verb(action: str) -> str:
        return f"would {action}" if acceptor.dry_run else _DONE[action]

    done: Counter[str] = Counter()
    succeeded = True
    for step in acceptor.accept(files):
        if isinstance(step, InputError):
            say(f"spvdiff: {step}")
            succeeded = False
        else:
            done[step.action] += 1
            output.write(f"{verb(step.action)} {one_line(acceptor.trees.old.prefix + step.path)}\n")
    totals = [f"{verb(action)} {plural(done[action], 'file')}" for action in _DONE if done[action]]
    hint = " that only --delete deletes" if done["keep"] else ""
    output.write(f"{', '.join(totals) or 'nothing changed'}{hint}\n")
    return succeeded
