"""`spvdiff git-driver`: git's external diff protocol.

git passes PATH, then FILE HEX MODE for each side, then for a rename NEW_PATH and its own header
lines. For an unmerged file it passes only PATH. Any exit code but 0 makes it give up.
"""

import os
import re
from pathlib import Path

import click

from spvdiff.base.errors import InputError
from spvdiff.base.text import one_line
from spvdiff.cli.flags import (
    COMPARING,
    READING,
    SHOWING,
    SPELLING,
    Flags,
    GroupedHelp,
    format_flags,
    with_flags,
)
from spvdiff.cli.settings import Settings, from_flags
from spvdiff.pipeline import diff_documents
from spvdiff.read.inputs import Input, load
from spvdiff.render.formats import TERMINAL_FORMATS, render_diff
from spvdiff.render.terminal.paint import ATTENTION, FILE, NOTE, painter
from spvdiff.render.terminal.unified import verdict_line
from spvdiff.triage.git.process import git
from spvdiff.triage.trees.files import Loaded, read_sides
from spvdiff.triage.trees.shaders import has_spirv_suffix
from spvdiff.triage.trees.tree import Pair

_ABSENT = "."  # as a mode
_MODE = re.compile(r"[0-7]{6}|\.")
_COUNTS = (9, 8, 7)  # of arguments; a rename may come without header lines
_OLD, _NEW, _NEW_PATH = slice(1, 4), slice(4, 7), 7


class _Driver(GroupedHelp):
    """A command that never takes git's arguments for flags, however a file is named."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        count = next((n for n in _COUNTS if len(args) >= n and _has_modes(args[-n:])), 0)
        if not count and "GIT_DIFF_PATH_TOTAL" in os.environ:
            count = 1
        if count and args[-count - 1 : -count] != ["--"]:
            args = [*args[:-count], "--", *args[-count:]]
        return super().parse_args(ctx, args)


def _has_modes(arguments: list[str]) -> bool:
    return all(_MODE.fullmatch(arguments[side][-1]) for side in (_OLD, _NEW))


@click.command("git-driver", cls=_Driver, short_help="Be git's external diff for SPIR-V files.")
@click.argument("arguments", nargs=-1, metavar="PATH [FILE HEX MODE FILE HEX MODE [PATH TEXT]]")
@click.option("--install", is_flag=True, help="Have this repository use it for .spv files.")
@with_flags(
    format_flags(TERMINAL_FORMATS),
    SHOWING,
    SPELLING,
    COMPARING,
    READING,
)
def command(arguments: tuple[str, ...], install: bool, flags: Flags) -> None:
    """Print one file's diff for `git diff`, which supplies the arguments. Exits 0 in any case.

    \b
    Example, to set it up:
      spvdiff git-driver --install
    """
    if install:
        if arguments:
            raise click.UsageError("--install takes no arguments.")
        from_flags(flags).output.write("".join(one_line(x) + "\n" for x in _install_driver()))
        return
    if len(arguments) not in (1, *_COUNTS):
        raise click.UsageError(f"git passes 1, 7 or 9 arguments, not {len(arguments)}.")
    settings = from_flags(flags)
    paint = painter(settings.view.color)
    if len(arguments) == 1:
        settings.output.write(paint(one_line(f"* Unmerged path {arguments[0]}"), FILE) + "\n")
        return
    paths = arguments[0], arguments[_NEW_PATH if len(arguments) > _NEW_PATH else 0]
    lines = [paint(one_line(f"spvdiff a/{paths[0]} b/{paths[1]}"), FILE)]
    modes = arguments[_OLD][-1], arguments[_NEW][-1]
    if modes[0] != modes[1] and _ABSENT not in modes:
        lines.append(paint(one_line(f"# mode changed from {modes[0]} to {modes[1]}"), NOTE))
    try:
        text = _diff_text(arguments, paths, settings)
    except InputError as error:
        text = paint(f"# error: {error}", ATTENTION) + "\n"
    settings.output.write("".join(line + "\n" for line in lines) + text)


def _diff_text(arguments: tuple[str, ...], paths: tuple[str, str], settings: Settings) -> str:
    def side(name: str, file: str, _hex: str, mode: str) -> Input | None:
        if mode == _ABSENT or file == "/dev/null":
            return None
        try:
            return Input(name, load(file, name, settings.options.max_size).data)
        except InputError as error:  # the name of git's temporary file would mean nothing
            raise InputError(name, error.cause) from None

    old, new = side(f"a/{paths[0]}", *arguments[_OLD]), side(f"b/{paths[1]}", *arguments[_NEW])
    file = Loaded(Pair(*paths), old, new, any(map(has_spirv_suffix, paths)), included=True)
    documents = read_sides(file, settings.options)
    assert documents  # since it is included
    diff = diff_documents(*documents, settings.options)
    for warning in diff.warnings:
        settings.output.warn(warning)
    text = render_diff(diff, settings.format_name, settings.view)
    return text or painter(settings.view.color)(f"# {verdict_line(diff)}", NOTE) + "\n"


_SETTING, _COMMAND = "diff.spirv.command", "spvdiff git-driver"
_ATTRIBUTE = b"*.spv diff=spirv"


def _install_driver() -> list[str]:
    """Add what is missing, and return a line about each of the two settings.

    The attribute goes in the clone's `info/attributes`. That overrides the `diff=lfs` in
    `.gitattributes`, and `git lfs track` does not rewrite it.
    """
    attributes = Path(git("rev-parse", "--git-path", "info/attributes").rstrip("\n"))
    command = git("config", _SETTING, may_fail=True).rstrip("\n")
    if not command:
        git("config", _SETTING, _COMMAND)
    text = attributes.read_bytes() if attributes.exists() else b""
    if _ATTRIBUTE not in text.splitlines():
        attributes.parent.mkdir(exist_ok=True)
        with attributes.open("ab") as file:
            if text and not text.endswith(b"\n"):
                file.write(b"\n")
            file.write(_ATTRIBUTE + b"\n")
    return [f"{_SETTING}: {command or _COMMAND}", f"{attributes.as_posix()}: {_ATTRIBUTE.decode()}"]
