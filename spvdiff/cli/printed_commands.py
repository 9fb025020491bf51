"""The commands that accept and show a report's files, spelled for a shell."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from spvdiff.base.given import is_file
from spvdiff.base.options import DEFAULT_COMPILE_TIMEOUT, DEFAULT_MAX_SIZE, DEFAULT_TOLERANCE
from spvdiff.base.text import one_line
from spvdiff.cli.choosing import ChosenFiles, choice_of_file, choice_of_group
from spvdiff.cli.published import portable_path, without_machine_paths
from spvdiff.cli.settings import Settings
from spvdiff.cli.tree_flags import TreeFlags
from spvdiff.results.report import AcceptCommand, FileChange, Group, Report

_PLAIN_ON_WINDOWS = re.compile(r"[\w./\\:=+-]+")
_PLAIN_IN_EVERY_SHELL = re.compile(r"\w[\w./+-]*", re.ASCII)


class Commands(NamedTuple):
    """The words that come before and after those that choose a group or a file."""

    accepting: Sequence[str] | None  # None if there is nowhere to take the files to
    showing: Sequence[str]
    ending: Sequence[str] = ()
    needs_delete: bool = False  # whether only `--delete` removes a file

    def accept(self, choices: Sequence[ChosenFiles]) -> str | None:
        files = [file for choice in choices for file in choice.files]
        if self.accepting is None or not files:
            return None
        words = [word for choice in choices for word in _choosing(choice)]
        if any(map(self._deletes, files)):
            words.append("--delete")
        return _for_a_shell([*self.accepting, *words, *self.ending])

    def added_to(self, report: Report) -> Report:
        groups = tuple(map(self._added_to_group, report.groups))
        return replace(report, groups=groups, accept=self._pieces(report))

    def _deletes(self, file: FileChange) -> bool:
        return self.needs_delete and (file.verdict == "removed" or bool(file.old_path))

    def _pieces(self, report: Report) -> AcceptCommand | None:
        if self.accepting is None:
            return None
        files = [file for file in report.files if file.group]
        return AcceptCommand(
            start=_for_a_shell(self.accepting),
            groups={g.id: _for_a_shell(_choosing(choice_of_group(g))) for g in report.groups},
            files={file: _for_a_shell(_choosing(choice_of_file(file))) for file in files},
            deleting=frozenset(filter(self._deletes, files)),
            end=_for_a_shell(self.ending),
        )

    def _added_to_group(self, group: Group) -> Group:
        return replace(
            group,
            command=self.accept([choice_of_group(group)]),
            show_command=_for_a_shell([*self.showing, "--group", group.id, *self.ending]),
            odd=tuple(o._replace(command=self.accept([choice_of_file(o.file)])) for o in group.odd),
        )


def for_folders(old: str, new: str | None, tree: TreeFlags, settings: Settings) -> Commands:
    given = ((old, "OLD_DIR"), (new, "NEW_DIR"))
    folders = (_path(path, placeholder, settings) for path, placeholder in given if path)
    words = [*(f"./{f}" if f.startswith("-") else f for f in folders), *_grouping(tree, settings)]
    showing = ["spvdiff", "diff", "-s", *words]
    return Commands(["spvdiff", "accept", *words], showing, needs_delete=True)


def for_git(
    arguments: Sequence[str],
    paths: Sequence[str],
    tree: TreeFlags,
    settings: Settings,
    *,
    can_stage: bool,
) -> Commands:
    """The commands for a repository. `arguments` are the revisions and the flags about git."""
    words = ["spvdiff", "git", *arguments, *_grouping(tree, settings)]
    # An absolute pathspec lies in the repository, so its relative form tells nothing else.
    paths = [os.path.relpath(p) if settings.is_published and os.path.isabs(p) else p for p in paths]
    ending = ["--", *paths] if paths else []
    return Commands([*words, "--accept"] if can_stage else None, [*words, "-s"], ending)


def _path(path: str, placeholder: str, settings: Settings) -> str:
    if not settings.is_published:
        return path
    return portable_path(path) or placeholder


def _grouping(tree: TreeFlags, settings: Settings) -> Iterator[str]:
    """The flags that lead to the same groups again."""
    options = settings.options
    if tree.suffixes:
        yield from ("--suffixes", *tree.suffixes)
    for flag, values in (
        ("--include", tree.include),
        ("--exclude", tree.exclude),
        ("--edit", tree.edit),
        ("--reviewed", tree.reviewed),
    ):
        yield from (f"{flag}={value}" for value in values)
    if tree.partial:
        yield "--partial"
    if tree.sources:
        yield "--sources"
    for glob, command in options.compile:
        shown = without_machine_paths(command, ()) if settings.is_published else command
        yield from ("--compile", glob, shown)
    if options.compile_timeout != DEFAULT_COMPILE_TIMEOUT:
        yield f"--compile-timeout={options.compile_timeout:g}"
    if options.prove:
        yield "--prove"
        if options.prove_budget != 1:
            yield f"--prove-budget={options.prove_budget}"
        if options.tolerance != DEFAULT_TOLERANCE:
            yield f"--tolerance={options.tolerance}"
        for word in settings.given:
            yield f"--given={_path(word, 'INPUT.json', settings) if is_file(word) else word}"
    if options.ignore_debug:
        yield "--ignore-debug"
    if options.ignore_set_binding:
        yield "--ignore-set-binding"
    if options.ignore_location:
        yield "--ignore-location"
    if options.validate:
        yield f"--target-env={options.target_env}" if options.target_env else "--validate"
    if options.grammar:
        yield f"--grammar={_path(options.grammar, 'GRAMMAR_DIR', settings)}"
    if options.max_size != DEFAULT_MAX_SIZE:
        yield f"--max-size={options.max_size}"


def _choosing(choice: ChosenFiles) -> list[str]:
    """The flags that choose these files. A path that needs quoting is given by its digest."""
    if choice.group:
        return ["--group", choice.name, "--expect", choice.digest]
    name = choice.name if _PLAIN_IN_EVERY_SHELL.fullmatch(choice.name) else choice.digest
    return ["--file", name, "--expect", choice.digest]


def _for_a_shell(words: Iterable[str]) -> str:
    return one_line(" ".join(map(_for_cmd if os.name == "nt" else shlex.quote, words)))


def _for_cmd(word: str) -> str:
    """Quotes a word for Windows. `subprocess.list2cmdline` would leave `&` bare."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    # Backslashes are doubled before a quote. So is a quote, since cmd.exe knows no other escape.
    return '"' + re.sub(r'\\+(?="|$)|"', r"\g<0>\g<0>", word) + '"'
