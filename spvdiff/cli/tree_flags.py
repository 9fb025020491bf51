"""The flags of the commands that compare many files. Loading this loads nothing of the triage."""

from typing import NamedTuple

import click


class TreeFlags(NamedTuple):
    """The values of these flags: which files to compare, show or accept."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    sources: bool = False
    partial: bool = False
    suffixes: tuple[str, str] | None = None
    jobs: int | None = None
    groups: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    edit: tuple[str, ...] = ()
    reviewed: tuple[str, ...] = ()
    expect: tuple[str, ...] = ()
    list_paths: bool = False
    nul: bool = False


CHOOSING = [
    click.option(
        "--include",
        metavar="GLOB",
        multiple=True,
        help="Compare only these files, even if they hold just text. May be repeated.",
    ),
    click.option(
        "--exclude", metavar="GLOB", multiple=True, help="Leave these out. May be repeated."
    ),
    click.option(
        "-j",
        "--jobs",
        metavar="N",
        type=click.IntRange(1),
        help="Compare files in this many processes.  [default: one a core]",
    ),
    click.option(
        "--group",
        "groups",
        metavar="ID",
        multiple=True,
        help="Take only this group; its odd files are not accepted or listed. May be repeated.",
    ),
    click.option(
        "--edit",
        metavar="ID",
        multiple=True,
        help="Take only the files that have this edit. May be repeated.",
    ),
    click.option(
        "--reviewed",
        metavar="ID",
        multiple=True,
        help="Take this edit as read, and group by the others. May be repeated.",
    ),
    click.option(
        "--expect",
        metavar="DIGEST",
        multiple=True,
        help="Stop unless the chosen files are those of the report that gave this digest.",
    ),
]
ACCEPTING = [
    click.option(
        "--file",
        "files",
        metavar="PATH",
        multiple=True,
        help="Accept this one file, such as an odd one. May be repeated.",
    ),
]
PAIRING = [
    click.option(
        "--partial", is_flag=True, help="NEW has only some of the files; the rest are not removed."
    ),
    click.option(
        "--suffixes",
        nargs=2,
        metavar="OLD NEW",
        help="Pair files by these two endings; one folder is then enough.",
    ),
]
SOURCES = [
    click.option(
        "--sources",
        is_flag=True,
        help="Compile the GLSL, HLSL and Slang of both trees. --compile implies it.",
    ),
]
LISTING = [
    click.option("--list", "list_paths", is_flag=True, help="Print only the changed files' paths."),
    click.option("-z", "nul", is_flag=True, help="As --list, with a NUL after each path."),
]
