"""`spvdiff accept`."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from spvdiff.base.errors import InputError
from spvdiff.base.text import one_line, plural
from spvdiff.cli import flags, tree_flags
from spvdiff.cli.help import GroupedHelp
from spvdiff.cli.output import SAME, TROUBLE, Output, say
from spvdiff.cli.settings import from_flags
from spvdiff.results.report import FileChange
from spvdiff.results.verdict import Verdict

if TYPE_CHECKING:
    from spvdiff.triage.accept import Acceptor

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
@flags.flags(tree_flags.CHOOSING, tree_flags.PAIRING, flags.COMPARING, flags.READING, flags.QUIET)
def command(
    old_dir: str, new_dir: str | None, up_to: str | None, delete: bool, dry_run: bool, **values: Any
) -> int:
    """Copy the chosen files from NEW_DIR over the goldens in OLD_DIR, byte for byte.

    \b
    Examples:
      spvdiff accept goldens/ actual/ --up-to debug
      spvdiff accept goldens/ actual/ --group 5d1c09a3be --expect 0f3a71c2d94be865
    """
    from spvdiff.cli.reporting import (
        folders,
        only_groups,
        review,
        run_triage,
        tell_errors,
        tell_skipped,
    )
    from spvdiff.triage.accept import Acceptor
    from spvdiff.triage.examine import Wanted

    if not (up_to or values["groups"] or values["reviewed"]):
        raise click.UsageError("Say what to accept, with --group, --reviewed or --up-to.")
    if up_to and values["expect"]:
        raise click.UsageError("--expect covers groups, and not the files of --up-to.")
    settings = from_flags(values)
    trees = folders(old_dir, new_dir, values)
    _, report = run_triage(trees, settings, values, Wanted())
    tell_errors(report)
    tell_skipped(report, settings.output)
    groups = {group.id for group in only_groups(report, values["groups"], values["expect"]).groups}
    read = review(values)
    chosen = [
        file
        for file in report.files
        if file.group in groups
        or (not groups and read.is_done(file))
        or (up_to and not file.error and file.severity <= up_to)
    ]
    acceptor = Acceptor(trees, settings.options.max_size, delete, dry_run)
    succeeded = _accept(chosen, acceptor, settings.output)
    return SAME if succeeded and not report.errors else TROUBLE


def _accept(files: list[FileChange], acceptor: "Acceptor", output: Output) -> bool:
    def verb(action: str) -> str:
        return f"would {action}" if acceptor.dry_run else _DONE[action]

    done: Counter[str] = Counter()
    succeeded = True
    # A removed file may be in the way of an added one: a folder, or its name in another case.
    for file in sorted(files, key=lambda file: file.verdict != "removed"):
        try:
            for action, path in acceptor.accept(file):
                done[action] += 1
                output.write(f"{verb(action)} {one_line(acceptor.trees.old.prefix + path)}\n")
        except InputError as error:
            say(f"spvdiff: {error}")
            succeeded = False
    totals = [f"{verb(action)} {plural(done[action], 'file')}" for action in _DONE if done[action]]
    hint = " that only --delete deletes" if done["keep"] else ""
    output.write(f"{', '.join(totals) or 'nothing changed'}{hint}\n")
    return succeeded
