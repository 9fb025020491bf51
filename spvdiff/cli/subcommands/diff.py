"""`spvdiff OLD NEW`."""

import os

import click

from spvdiff.cli import tree_flags
from spvdiff.cli.flags import EVERY_COMPARISON, Flags, GroupedHelp, format_flags, with_flags
from spvdiff.cli.output import DIFFERENT, SAME
from spvdiff.cli.settings import Settings, from_flags, load_arguments
from spvdiff.cli.tree_flags import TreeFlags
from spvdiff.pipeline import diff_inputs
from spvdiff.render.formats import DIFF_FORMATS, REPORT_FORMATS, render_diff
from spvdiff.render.terminal.unified import verdict_line

_FILE = click.Path(readable=False, allow_dash=True)
_FOR_FOLDERS = (
    "include",
    "exclude",
    "partial",
    "groups",
    "edit",
    "reviewed",
    "expect",
    "list_paths",
    "nul",
)


@click.command(
    "diff", cls=GroupedHelp, short_help="Compare two files or two folders (the default command)."
)
@click.argument("old", type=_FILE)
@click.argument("new", type=_FILE, required=False, metavar="NEW")
@with_flags(
    format_flags(DIFF_FORMATS | REPORT_FORMATS),
    *EVERY_COMPARISON,
    tree_flags.CHOOSING,
    tree_flags.PAIRING,
    tree_flags.SOURCES,
    tree_flags.LISTING,
)
@click.pass_context
def command(ctx: click.Context, /, old: str, new: str | None, flags: Flags, tree: TreeFlags) -> int:
    """Compare two files of SPIR-V or shader source, or triage two folders. `-` is standard input.

    \b
    Examples:
      spvdiff old.spv new.spv
      spvdiff old.spvasm new.spv --format html -o report.html
      spvdiff old.spv new.spv -s --prove
      spvdiff old.frag new.frag -s
      spvdiff goldens/ actual/
      spvdiff tests/ --suffixes .expected .actual
    """
    settings = from_flags(flags)
    if not tree.suffixes:
        if new is None:
            raise click.UsageError("Missing argument 'NEW'.")
        if files := _two_files(old, new):
            _reject_folder_flags(ctx, settings)
            return _compare_files(*files, settings)
    # Two files need none of the triage.
    from spvdiff.cli.printed_commands import for_folders
    from spvdiff.cli.reporting import print_report
    from spvdiff.cli.triaging import folders

    trees = folders(old, new, tree, settings)
    return print_report(trees, tree, settings, for_folders(old, new, tree, settings))


def _compare_files(old: str, new: str, settings: Settings) -> int:
    """Prints the diff of two files. Gives the exit code."""
    before, after = load_arguments([old, new], settings)
    with settings.proof_progress() as progress:
        diff = diff_inputs(before, after, settings.options, progress)
    for warning in diff.warnings:
        settings.output.warn(warning)
    text = render_diff(diff, settings.format_name, settings.view)
    settings.output.write(text)
    if not text:
        settings.output.tell_a_person("; ".join([verdict_line(diff), *diff.notes]))
    return DIFFERENT if settings.view.gate.fails(diff.verdict, diff.interface, diff.proof) else SAME


def _two_files(old: str, new: str) -> tuple[str, str] | None:
    """The two files, or None for folders. A folder beside a file stands for its namesake there."""
    if old == new == "-":
        raise click.UsageError("Only one of OLD and NEW can be standard input.")
    old_is_folder, new_is_folder = (path != "-" and os.path.isdir(path) for path in (old, new))
    if not old_is_folder and not new_is_folder:
        return old, new
    if old_is_folder and os.path.isfile(new):
        return os.path.join(old, os.path.basename(new)), new
    if new_is_folder and os.path.isfile(old):
        return old, os.path.join(new, os.path.basename(old))
    return None


def _reject_folder_flags(ctx: click.Context, settings: Settings) -> None:
    given = [p.opts[0] for p in ctx.command.params if p.name in _FOR_FOLDERS and ctx.params[p.name]]
    if settings.format_name not in DIFF_FORMATS:
        given.append(f"--format {settings.format_name}")
    if given:
        raise click.UsageError(f"{given[0]} is for comparing folders.")
