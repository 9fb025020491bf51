"""`spvdiff git`."""

import click

from spvdiff.base.errors import InputError
from spvdiff.base.text import plural
from spvdiff.cli import tree_flags
from spvdiff.cli.flags import EVERY_COMPARISON, Flags, GroupedHelp, format_flags, with_flags
from spvdiff.cli.output import SAME, TROUBLE
from spvdiff.cli.printed_commands import Commands, for_git
from spvdiff.cli.reporting import print_report
from spvdiff.cli.settings import Settings, from_flags
from spvdiff.cli.tree_flags import TreeFlags
from spvdiff.cli.triaging import reviewed_files, selection, tell_errors, tell_skipped, triaged
from spvdiff.render.formats import REPORT_FORMATS
from spvdiff.render.report_summary import file_title
from spvdiff.triage.git.entries import Entries, all_entries
from spvdiff.triage.git.revisions import Revision, sides
from spvdiff.triage.git.staging import can_stage, stage
from spvdiff.triage.git.trees import git_trees
from spvdiff.triage.trees.files import pair_of
from spvdiff.triage.trees.tree import Trees

_PATHS = "spvdiff.paths"


class _WithPaths(GroupedHelp):
    """A command that takes what follows `--` as paths. click alone would drop the `--`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        ctx.meta[_PATHS] = args[at + 1 :]
        return super().parse_args(ctx, args[:at])


@click.command("git", cls=_WithPaths, short_help="Compare what `git diff` would.")
@click.argument("revisions", nargs=-1, metavar="[REV | A..B | A...B] [-- PATH...]")
@click.option("--staged", "--cached", is_flag=True, help="Compare the index with HEAD, or REV.")
@click.option("--relative", is_flag=True, help="Only this folder, with paths that start from it.")
@click.option("--fetch-lfs", is_flag=True, help="Fetch the changed files' Git LFS objects first.")
@click.option("--accept", is_flag=True, help="Stage the chosen files; needs --expect.")
@with_flags(
    format_flags(REPORT_FORMATS),
    tree_flags.CHOOSING,
    tree_flags.ACCEPTING,
    tree_flags.LISTING,
    tree_flags.SOURCES,
    *EVERY_COMPARISON,
)
@click.pass_context
def command(
    ctx: click.Context,
    /,
    revisions: tuple[str, ...],
    staged: bool,
    relative: bool,
    fetch_lfs: bool,
    accept: bool,
    flags: Flags,
    tree: TreeFlags,
) -> int:
    """Triage the SPIR-V that changed in a repository. The arguments mean what `git diff`'s do.

    \b
    Examples:
      spvdiff git
      spvdiff git main...HEAD -- shaders/
      spvdiff git main...HEAD --sources --prove
      spvdiff git --accept --group 5d1c09a3be --expect 0f3a71c2d94be865
    """
    if accept:
        _check_accept_flags(flags, tree)
    elif tree.files:
        raise click.UsageError("--file needs --accept.")
    settings, paths = from_flags(flags), ctx.meta[_PATHS]
    compared = sides(revisions, staged=staged)
    is_stageable = can_stage(compared[1])
    switches = {"--staged": staged, "--relative": relative, "--fetch-lfs": fetch_lfs}
    arguments = [*(flag for flag, is_on in switches.items() if is_on), *revisions]
    commands = for_git(arguments, paths, tree, settings, can_stage=is_stageable)
    before = all_entries(compared[0]) if accept and is_stageable else {}
    with git_trees(
        revisions,
        paths,
        selection(tree),
        staged=staged,
        relative=relative,
        fetch_lfs_up_to=flags.max_size if fetch_lfs else None,
    ) as trees:
        if not accept:
            return print_report(trees, tree, settings, commands)
        if sides(revisions, staged=staged) != compared:
            raise InputError(" ".join(revisions), "it moved while it was read: run this again")
        return _accept(trees, compared, before, tree, settings, commands, relative=relative)


def _check_accept_flags(flags: Flags, tree: TreeFlags) -> None:
    if not (tree.groups or tree.files or tree.reviewed):
        raise click.UsageError("Say what to accept, with --group, --file or --reviewed.")
    if tree.sources or flags.compile:
        raise click.UsageError("--accept stages SPIR-V, and takes no --sources or --compile.")
    if flags.output or flags.format_name != "unified" or tree.list_paths or tree.nul:
        raise click.UsageError("--accept writes no report, and takes no -o, --format or --list.")


def _accept(
    trees: Trees,
    compared: tuple[Revision, Revision],
    before: Entries,
    tree: TreeFlags,
    settings: Settings,
    commands: Commands,
    *,
    relative: bool,
) -> int:
    old, new = compared
    if not can_stage(new):
        cause = "nothing to accept: the new side must be the working tree or another whole revision"
        raise InputError(new.name, cause)
    with triaged(trees, tree, settings) as (triage, report):
        tell_errors(report)
        tell_skipped(report, settings.output)
        files = reviewed_files(triage, report, tree, settings, commands)
        if files is None:
            return TROUBLE

    def check_unchanged() -> None:
        for file in files:
            triage.reload(file)

    paths = {path for pair in map(pair_of, files) for path in (pair.old, pair.new) if path}
    stage(paths, old, new, before, check_unchanged, relative=relative)
    settings.output.write("".join(f"staged {file_title(file)}\n" for file in files))
    settings.output.write(f"staged {plural(len(files), 'file')}\n")
    return TROUBLE if report.errors else SAME
