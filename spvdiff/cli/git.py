"""`spvdiff git`."""

from typing import Any

import click

from spvdiff.cli import flags, tree_flags
from spvdiff.cli.help import GroupedHelp
from spvdiff.cli.settings import from_flags
from spvdiff.render.formats import REPORT_FORMATS

_PATHS = "spvdiff.paths"


class _WithPaths(GroupedHelp):
    """What follows `--` is paths. click itself would drop the `--` and forget where it was."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        ctx.meta[_PATHS] = args[at + 1 :]
        return super().parse_args(ctx, args[:at])


@click.command("git", cls=_WithPaths, short_help="Compare what `git diff` would.")
@click.argument("revisions", nargs=-1, metavar="[REV | A..B | A...B] [-- PATH...]")
@click.option("--staged", "--cached", is_flag=True, help="Compare the index with HEAD, or REV.")
@click.option("--relative", is_flag=True, help="Only this folder, with paths that start from it.")
@click.option("--fetch-lfs", is_flag=True, help="Fetch the changed files' Git LFS objects first.")
@flags.flags(
    flags.format_flags(REPORT_FORMATS),
    tree_flags.CHOOSING,
    tree_flags.LISTING,
    *flags.EVERY_COMPARISON,
)
@click.pass_context
def command(ctx: click.Context, /, revisions: tuple[str, ...], **values: Any) -> int:
    """Triage the SPIR-V that changed in a repository. The arguments mean what `git diff`'s do.

    \b
    Examples:
      spvdiff git
      spvdiff git main...HEAD -- shaders/
    """
    from spvdiff.cli.commands import for_git
    from spvdiff.cli.reporting import print_report, selection
    from spvdiff.triage.git.trees import git_trees

    paths = ctx.meta[_PATHS]
    how = {name: values[name] for name in ("staged", "relative")}
    how["fetch_lfs_up_to"] = values["max_size"] if values["fetch_lfs"] else None
    with git_trees(revisions, paths, selection(values), **how) as trees:
        commands_for = for_git(trees, revisions, paths, values)
        return print_report(trees, from_flags(values), values, commands_for)
