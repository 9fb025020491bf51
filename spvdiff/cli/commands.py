"""The command that takes a group's files, as a report prints it."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from spvdiff.base.options import DEFAULT_MAX_SIZE
from spvdiff.base.text import one_line
from spvdiff.results.report import Group
from spvdiff.triage.git import WORKING_TREE
from spvdiff.triage.trees import Trees

CommandFor = Callable[[Group], str]

_SWITCHES = ("partial", "ignore_debug", "ignore_set_binding", "ignore_location")
_PATHS_FROM_A_PIPE = ("--pathspec-from-file=-", "--pathspec-file-nul")
_PLAIN_ON_WINDOWS = re.compile(r"[\w./\\:=+-]+")


def accepting(old: str, new: str | None, values: dict[str, Any]) -> CommandFor:
    folders = [f"./{path}" if path.startswith("-") else path for path in (old, new) if path]

    def command(group: Group) -> str:
        deletes = group.verdict == "removed" or bool(group.example.old_path)
        words = ["spvdiff", "accept", *folders, *_choosing(group, values)]
        return _for_a_shell(words + ["--delete"] * deletes)

    return command


def staging(
    trees: Trees, revisions: Sequence[str], paths: Sequence[str], values: dict[str, Any]
) -> CommandFor | None:
    """None if the new files are those of the current commit."""
    source = trees.new.name
    if source == "HEAD":
        return None
    git = ["git", *(["-C", trees.top] if trees.top else []), "--literal-pathspecs"]
    restore = ["restore", f"--source={source}", "--staged", "--worktree"]
    stage = [*git, *(["add"] if source == WORKING_TREE else restore), *_PATHS_FROM_A_PIPE]

    def command(group: Group) -> str:
        words = ["spvdiff", "git", *revisions, *_choosing(group, values), "-z"]
        return f"{_for_a_shell([*words, '--', *paths] if paths else words)} | {_for_a_shell(stage)}"

    return command


def _choosing(group: Group, values: dict[str, Any]) -> Iterator[str]:
    """The flags that find the same group again, and refuse it if its files have changed."""
    if values.get("suffixes"):
        yield from ("--suffixes", *values["suffixes"])
    for name in ("include", "exclude"):
        yield from (f"--{name}={glob}" for glob in values[name])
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
