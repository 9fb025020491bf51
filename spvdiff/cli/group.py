"""The `spvdiff` command line: choosing a subcommand, which is `diff` unless another is named."""

import os
import re
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Each is the `command` of a module in `subcommands/`, loaded only when it runs.
_COMMANDS = ("diff", "show", "git", "steps", "accept", "comment", "git-driver")
_OWN_FLAGS = ("-h", "--help", "--version")
_CLOSE_ENOUGH = 70  # percent, for a word to be taken for a mistyped command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*_COMMANDS, *_OWN_FLAGS):
            if not ctx.resilient_parsing:
                _reject_mistyped_command(args[0], ctx)
            args = ["diff", *args]
        return super().parse_args(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        """Completes the first word, which may be a command, a file or a flag of `diff`."""
        from click.shell_completion import CompletionItem

        words = super().shell_complete(ctx, incomplete)
        if incomplete.startswith("-"):
            diff = _load("diff")
            return words + diff.shell_complete(
                click.Context(diff, help_option_names=[]), incomplete
            )
        if not words:
            return [CompletionItem(incomplete, type="file")]
        # A shell offers its own file names or our words, never both.
        names = (f"{entry.name}/" if entry.is_dir() else entry.name for entry in os.scandir())
        files = (n for n in names if n.startswith(incomplete) and re.fullmatch(r"\w[\w./+-]*", n))
        return words + [CompletionItem(name) for name in sorted(files)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Lists the commands, and then the flags of `diff`, which is the default one."""
        self.format_commands(ctx, formatter)
        _load("diff").format_options(ctx, formatter)


def _load(name: str) -> click.Command:
    command: click.Command = import_module(
        f"spvdiff.cli.subcommands.{name.replace('-', '_')}"
    ).command
    return command


def _reject_mistyped_command(word: str, ctx: click.Context) -> None:
    if word.replace("-", "").isalpha() and word[0] != "-" and not os.path.lexists(word):
        from rapidfuzz import fuzz

        meant = max(_COMMANDS, key=lambda command: fuzz.ratio(word, command))
        if fuzz.ratio(word, meant) >= _CLOSE_ENOUGH:
            raise click.UsageError(
                f"No such file or command '{word}'. Did you mean '{meant}'?", ctx
            )


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    subcommand_metavar="OLD NEW | COMMAND [ARGS]...",
)
@click.version_option(package_name="spvdiff", message="spvdiff %(version)s")
def main() -> None:
    """A structural diff for SPIR-V: shows what changed, whatever was renumbered or reordered.

    Exits 0 if the inputs are equivalent, 1 if they differ, and 2 on trouble.

    \b
    Examples:
      spvdiff -s old.spv new.spv
      spvdiff goldens/ actual/
      spvdiff git main...HEAD --fail-on breaking
    """


def named_command(arguments: Sequence[str]) -> tuple[click.Command, Sequence[str]]:
    """The subcommand that a command line runs, and its own arguments."""
    if arguments and arguments[0] in _COMMANDS:
        return _load(arguments[0]), arguments[1:]
    return _load("diff"), arguments
