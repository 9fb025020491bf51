"""What `--group`, `--file` and `--reviewed` choose from a report, and `--expect`'s check of it."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from spvdiff.base.errors import InputError
from spvdiff.base.text import plural
from spvdiff.cli.output import Output
from spvdiff.cli.tree_flags import TreeFlags
from spvdiff.results.report import FileChange, Group, Report, usual_files
from spvdiff.triage.groups.grouping import digest_of
from spvdiff.triage.groups.review import Review

_WHY_MISSING = "it is accepted already, or the files or the flags have changed"
_NOT_AS_REPORTED = "its files are not those of the report: review it again"
_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


class ChosenFiles(NamedTuple):
    """A group without its odd files, some of those, or one file."""

    name: str  # as `--group` or `--file` takes it
    files: tuple[FileChange, ...]
    digest: str
    group: Group | None = None


def review(tree: TreeFlags) -> Review:
    return Review(frozenset(tree.edit), frozenset(tree.reviewed))


def choice_of_group(group: Group) -> ChosenFiles:
    return ChosenFiles(group.id, usual_files(group), group.digest, group)


def choice_of_file(file: FileChange) -> ChosenFiles:
    return ChosenFiles(file.path, (file,), digest_of([file]))


def choose(report: Report, tree: TreeFlags) -> list[ChosenFiles]:
    """The files to accept. `--reviewed` chooses them only if no group or file is named."""
    if not (tree.groups or tree.files):
        return [choice_of_group(g) for g in report.groups if review(tree).is_done(g.example)]
    whole = named_groups(report, [name for name in tree.groups if ":" not in name])
    parts = [_part_of_group(report, name) for name in tree.groups if ":" in name]
    return [*map(choice_of_group, whole), *parts, *_named_files(report, tree.files)]


def named_groups(report: Report, ids: Collection[str]) -> list[Group]:
    known = {group.id for group in report.groups}
    for id_ in ids:
        if id_ not in known:
            raise InputError(id_, f"no such group: {_WHY_MISSING}")
    return [group for group in report.groups if group.id in ids]


def _part_of_group(report: Report, name: str) -> ChosenFiles:
    """The files of `--group ID:1-3+7`, by their positions in what `--group ID --list` prints.

    The digest is that of the whole group, so it also vouches for the positions.
    """
    id_, _, ranges = name.partition(":")
    (group,) = named_groups(report, [id_])
    files = usual_files(group)
    positions: set[int] = set()
    for text in ranges.split("+"):
        match = _RANGE.fullmatch(text)
        if not match:
            raise InputError(name, "after the colon come positions, as in 1-3+7")
        first, last = int(match[1]), int(match[2] or match[1])
        if not 1 <= first <= last <= len(files):
            raise InputError(
                name, f"{text} is no range of the group's {plural(len(files), 'file')}"
            )
        positions.update(range(first - 1, last))
    return ChosenFiles(name, tuple(files[n] for n in sorted(positions)), group.digest, group)


def _named_files(report: Report, names: Sequence[str]) -> Iterable[ChosenFiles]:
    """Finds the files of `--file`, each by its path or its digest."""
    if not names:
        return []
    choices = [choice_of_file(file) for file in report.files if file.group]
    known = {name: c for c in choices for name in (c.files[0].real_path, c.digest)}
    chosen = []
    for name in names:
        choice = known.get(name.replace(os.sep, "/"))
        if not choice:
            raise InputError(name, f"no such changed file: {_WHY_MISSING}")
        chosen.append(choice)
    return chosen


def check_digests(choices: Sequence[ChosenFiles], digests: Sequence[str]) -> None:
    """Raises `InputError` unless each choice has one of the digests."""
    if not choices:
        raise InputError(f"--expect {digests[0]}", _NOT_AS_REPORTED)
    for choice in choices:
        if choice.files and choice.digest not in digests:
            raise InputError(choice.name, _NOT_AS_REPORTED)


def files_of(choices: Sequence[ChosenFiles], output: Output) -> list[FileChange]:
    """The chosen files, by path. Warns of each odd file that stays behind."""
    files = {file.real_path: file for choice in choices for file in choice.files}
    for odd in (odd for choice in choices if choice.group for odd in choice.group.odd):
        if odd.file.real_path not in files:
            output.warn(f"left out {odd.file.path}, which is odd: {'; '.join(odd.values)}")
    return [files[path] for path in sorted(files)]


def only_groups(report: Report, groups: Sequence[Group]) -> Report:
    ids = {group.id for group in groups}
    edits = (
        replace(edit, files=tuple(file for file in edit.files if file.group in ids))
        for edit in report.edits
    )
    return replace(
        report,
        edits=tuple(edit for edit in edits if edit.files),
        files=tuple(file for file in report.files if file.group in ids),
        groups=tuple(groups),
    )
