"""The commands that take and show a group's files, as a report prints them."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from spvdiff.base.options import DEFAULT_MAX_SIZE
from spvdiff.base.text import one_line
from spvdiff.results.report import Group
from spvdiff.triage.git.revisions import WORKING_TREE
from spvdiff.triage.trees import Trees

_SWITCHES = ("partial", "ignore_debug", "ignore_set_binding", "ignore_location")
_PATHS_FROM_A_PIPE = ("--pathspec-from-file=-", "--pathspec-file-nul")
_PLAIN_ON_WINDOWS = re.compile(r"[\w./\\:=+-]+")


class Commands(NamedTuple):
    accept: str | None
    show: str


CommandsFor = Callable[[Group], Commands]


def for_folders(old: str, new: str | None, values: dict[str, Any]) -> CommandsFor:
    folders = [f"./{path}" if path.startswith("-") else path for path in (old, new) if path]

    def commands(group: Group) -> Commands:
        deletes = group.verdict == "removed" or bool(group.example.old_path)
        words = [*folders, *_choosing(group, values)]
        return Commands(
            _for_a_shell(["spvdiff", "accept", *words] + ["--delete"] * deletes),
            _for_a_shell(["spvdiff", "diff", "-s", *words]),
        )

    return commands


def for_git(
    trees: Trees, revisions: Sequence[str], paths: Sequence[str], values: dict[str, Any]
) -> CommandsFor:
    """Files that are in the index or the current commit need no staging; `REV:PATH` has none."""
    source = trees.new.name
    git = ["git", *(["-C", trees.top] if trees.top else []), "--literal-pathspecs"]
    restore = ["restore", f"--source={source}", "--staged", "--worktree"]
    stage = [*git, *(["add"] if source == WORKING_TREE else restore), *_PATHS_FROM_A_PIPE]

    def commands(group: Group) -> Commands:
        words = ["spvdiff", "git", *(f"--{n}" for n in ("staged", "relative") if values[n])]
        words += [*revisions, *_choosing(group, values)]
        listing, show = (
            _for_a_shell([*words, flag, *(["--", *paths] if paths else [])])
            for flag in ("-z", "-s")
        )
        is_staged = values["staged"] or source == "HEAD" or ":" in source
        return Commands(None if is_staged else f"{listing} | {_for_a_shell(stage)}", show)

    return commands


def _choosing(group: Group, values: dict[str, Any]) -> Iterator[str]:
    """The flags that find the same group again, and refuse it if its files have changed."""
    if values.get("suffixes"):
        yield from ("--suffixes", *values["suffixes"])
    for name in ("include", "exclude", "edit", "reviewed"):
        yield from (f"--{name}={value}" for value in values[name])
    yield from ("--" + name.replace("_", "-") for name in _SWITCHES if values.get(name))
    if values["grammar"]:
        yield f"--grammar={values['grammar']}"
    if values["max_size"] != DEFAULT_MAX_SIZE:
        yield f"--max-size={values['max_size']}"
    yield from ("--group", group.id, "--expect", group.digest)


def _for_a_shell(words: Iterable[str]) -> str:
    return one_line(" ".join(map(_for_cmd if os.name == "nt" else shlex.quote, words)))


def _for_cmd(word: str) -> str:
    """`subprocess.list2cmdline` would leave `&` bare. No Windows path holds a quote."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word) + '"'
